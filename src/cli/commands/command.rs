//! What every command is.

use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches};

use crate::cli::config::layers::Layers;
use crate::cli::exit::Exit;
use crate::cli::invocation::Invocation;
use crate::cli::output::destination::{Destination, OutputFlags, Role};
use crate::cli::output::format::Extra;

pub const TARGET: &str = "target";
const ALL: &str = "all";

/// Its fields are its flags, and its doc comment is its help.
pub trait Command: Args {
    const NAME: &str;
    const SCOPE: Scope;
    /// The formats that it has beside text, JSON, Markdown and HTML.
    const FORMATS: &[Extra] = &[];
    /// The flags that most people need, with which its help begins.
    const COMMON: &[&str] = &[];
    /// Whether its report is cut to one screen, unless `--all` is given.
    const FITS_A_SCREEN: bool = false;

    fn execute(self, invocation: &Invocation) -> Result<Exit>;
}

/// What a command takes of `coldstart.toml`. One that takes targets also writes a report.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// All the targets, where nothing else is named.
    AllTargets,
    /// The only target, where nothing else is named.
    OnlyTarget,
    NamedTarget,
    Settings,
    /// A shell or a container runs it as it starts, in any folder and beside any `coldstart.toml`.
    Nothing,
}

/// A [`Command`] as a value, so that all can stand in one list.
pub struct Definition {
    pub name: &'static str,
    pub scope: Scope,
    formats: &'static [Extra],
    common: &'static [&'static str],
    fits_a_screen: bool,
    flags: fn(clap::Command) -> clap::Command,
    pub execute: fn(&ArgMatches, &Invocation) -> Result<Exit>,
}

impl Definition {
    pub const fn of<C: Command>() -> Self {
        Self {
            name: C::NAME,
            scope: C::SCOPE,
            formats: C::FORMATS,
            common: C::COMMON,
            fits_a_screen: C::FITS_A_SCREEN,
            flags: C::augment_args,
            execute: |flags, invocation| C::from_arg_matches(flags)?.execute(invocation),
        }
    }

    pub fn to_clap(&self) -> clap::Command {
        let command = (self.flags)(clap::Command::new(self.name));
        let target = Arg::new(TARGET).long(TARGET).value_name("NAME").help_heading(None);
        let target = match self.scope {
            Scope::Settings | Scope::Nothing => return command,
            Scope::AllTargets => target
                .value_name("NAME,...")
                .action(ArgAction::Append)
                .value_delimiter(',')
                .help("The targets of coldstart.toml to take [default: all, into one summary]"),
            _ => target.help("The target of coldstart.toml to take"),
        };
        let all = Arg::new(ALL).long(ALL).action(ArgAction::SetTrue);
        let all =
            self.fits_a_screen.then(|| all.help("Print every table, and not only one screen"));
        OutputFlags::augment_args(command).args(all).arg(target).mut_args(|it| self.placed(it))
    }

    fn placed(&self, flag: Arg) -> Arg {
        let is_general = flag.get_help_heading().is_none() && !flag.is_positional();
        match self.common.iter().position(|it| Some(*it) == flag.get_long()) {
            Some(at) => flag.help_heading(None).display_order(at),
            None if is_general && !self.common.is_empty() => flag.help_heading("Other options"),
            None => flag,
        }
    }

    pub fn destination(
        &self,
        flags: &ArgMatches,
        layers: &Layers,
        role: Role,
    ) -> Result<Destination> {
        let is_brief = self.fits_a_screen && !flags.get_flag(ALL);
        let flags = match self.scope {
            Scope::Settings | Scope::Nothing => OutputFlags::default(),
            _ => OutputFlags::from_arg_matches(flags)?,
        };
        Destination::new(&flags, self.formats, layers, role, is_brief)
    }
}
