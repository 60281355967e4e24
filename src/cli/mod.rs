//! The command line: the only part that knows all the others, and the one exit point.

mod commands;
mod config;
pub mod exit;
mod flags;
mod inputs;
mod invocation;
mod output;
mod schemas;
mod targets;

use std::cell::{Cell, RefCell};
use std::ffi::OsString;
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::Result;

use crate::launch::{LocalLauncher, syscalls, watchdog, wrapper};
use crate::render::reports::targets::Delivered;
use commands::command::{Definition, Scope};
use config::command_line::CommandLine;
use config::layers::Layers;
use exit::Exit;
use invocation::OpenLauncher;
use output::destination::Role;
use output::{console, stale};
pub use schemas::schemas;
use targets::Dispatch;

/// All the commands and flags.
pub fn definition() -> clap::Command {
    clap::Command::new("coldstart")
        .version(env!("CARGO_PKG_VERSION"))
        .about(
            "Tells where a program's start-up time goes: from process start, ranked by self time",
        )
        .after_help(
            "Example:\n  coldstart run -- java -jar app.jar\n\n\
             Any flag can also be set as COLDSTART_FLAG_NAME, or as flag-name in coldstart.toml.",
        )
        .max_term_width(110)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands(commands::ALL.iter().map(Definition::to_clap))
}

pub fn main() -> ExitCode {
    if let Some(failure) = crate::runtime::run_as_shim() {
        return failure;
    }
    let arguments: Vec<_> = std::env::args_os().collect();
    if arguments.get(1).is_some_and(|word| word == watchdog::COMMAND) {
        watchdog::keep_watch();
        return ExitCode::SUCCESS;
    }
    if arguments.get(1).is_some_and(|word| word == syscalls::COMMAND) {
        syscalls::serve();
        return ExitCode::SUCCESS;
    }
    if arguments.get(1).is_some_and(|word| word == wrapper::COMMAND) {
        return wrapper::obey().into();
    }
    let local: OpenLauncher =
        &|settings, console| Ok(Box::new(LocalLauncher::open(settings, console)?));
    let has_destination = Cell::new(false);
    let exit = execute(&arguments, local, Role::Alone, &has_destination).unwrap_or_else(|error| {
        let exit = error.downcast_ref().map_or_else(|| console::failure(&error), console::usage);
        if exit == Exit::Unusable && !has_destination.get() {
            stale::clear_unparsed(&arguments, None);
        }
        exit
    });
    ExitCode::from(exit as u8)
}

/// Runs a command line on any launcher, and gives its report where [`main`] would write it.
pub fn report_of(
    arguments: &[OsString],
    open_launcher: OpenLauncher,
) -> (Result<Exit>, Option<Delivered>) {
    let output = Rc::<RefCell<_>>::default();
    let role = Role::Part { shared: Vec::new(), output: output.clone() };
    (execute(arguments, open_launcher, role, &Cell::default()), output.take().delivered)
}

fn execute(
    arguments: &[OsString],
    open_launcher: OpenLauncher,
    role: Role,
    has_destination: &Cell<bool>,
) -> Result<Exit> {
    let line = CommandLine::parse(definition(), arguments.to_vec())?;
    let command = commands::ALL.iter().find(|command| command.name == line.name);
    let command = command.expect("the parser takes no other name");
    let shared = if command.scope == Scope::Nothing { Layers::default() } else { line.layers()? };
    Dispatch { command, line, shared, open_launcher, has_destination }.execute(role)
}
