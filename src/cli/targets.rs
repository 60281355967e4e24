//! `--target`: one service of a repository that has several, or all of them into one summary.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::rc::Rc;

use anyhow::{Result, bail};
use clap::ArgMatches;
use itertools::Itertools;

use super::commands::command::{Definition, Scope, TARGET};
use super::config::command_line::{CommandLine, OUTPUT_FLAGS};
use super::config::file::TARGET_NAME;
use super::config::layers::{self, Layers};
use super::config::project::Project;
use super::exit::Exit;
use super::inputs::{self, file_of};
use super::invocation::{Invocation, OpenLauncher};
use super::output::destination::{Role, TargetOutput};
use super::output::{console, stale};
use crate::launch::{LaunchError, interrupt};
use crate::model::secrets;
use crate::render::reports::targets::{Target, TargetsReport};
use crate::replace;

/// The flags of the files that two targets cannot share.
const OWN_FILES: [&str; 3] = ["baseline", "save", "status-file"];

/// A command line, with all that it takes to run it for any target.
pub struct Dispatch<'a> {
    pub command: &'a Definition,
    pub line: CommandLine,
    /// With no target chosen.
    pub shared: Layers,
    pub open_launcher: OpenLauncher<'a>,
    /// From then on, a report in one of its files is this command's own.
    pub has_destination: &'a Cell<bool>,
}

impl Dispatch<'_> {
    pub fn execute(&self, role: Role) -> Result<Exit> {
        let Self { command, line, shared, .. } = self;
        let matches = line.resolve(shared, |long| long == TARGET)?;
        let named = matches.try_get_many::<String>(TARGET).ok().flatten().unwrap_or_default();
        let mut named: Vec<_> = named.map(|name| shared.with_target(name.trim())).try_collect()?;
        named = named.into_iter().unique_by(|it| it.target().map(str::to_owned)).collect();
        let all = shared.targets();
        let is_open =
            !all.is_empty() && !line.has_operand() && layers::variable(layers::COMMAND).is_none();
        let layers = match named.len() {
            // Also a lone target, so that a second does not change the shape of the JSON.
            0 if is_open && command.scope == Scope::AllTargets => {
                return self.summarize(all.iter().map(|it| shared.with_target(it)).try_collect()?);
            }
            0 if is_open && command.scope == Scope::OnlyTarget && all.len() > 1 => {
                bail!("{} takes one target\nName it with --target: {}.", line.name, all.join(", "))
            }
            0 if is_open && command.scope == Scope::OnlyTarget => shared.with_target(all[0])?,
            0 => shared.clone().without_target(),
            1 => named.remove(0),
            _ => return self.summarize(named),
        };
        self.run(&line.resolve(&layers, |_| true)?, &layers, role)
    }

    fn run(&self, flags: &ArgMatches, layers: &Layers, role: Role) -> Result<Exit> {
        let (cli, open_launcher) = (&self.line.cli, self.open_launcher);
        let project = Project::of(layers);
        let destination = self.command.destination(flags, layers, role)?;
        inputs::spare(flags, &project, &destination)?;
        self.has_destination.set(true);
        (self.command.execute)(flags, &Invocation { cli, project, destination, open_launcher })
    }

    /// A target that fails, in whatever way, does not stop the rest. The exit code is the highest.
    fn summarize(&self, chosen: Vec<Layers>) -> Result<Exit> {
        let Self { command, line, shared, .. } = self;
        let matches = line.resolve(shared, |long| OUTPUT_FLAGS.contains(&long))?;
        let destination = command.destination(&matches, shared, Role::Summary)?;
        self.has_destination.set(true);
        // Not each target may be reached.
        let names = chosen.iter().filter_map(Layers::target).join(",");
        stale::clear_unparsed(&line.arguments, Some(names));
        destination.check_writable()?;
        let resolved: Vec<_> = chosen.iter().map(|layers| line.resolve(layers, |_| true)).collect();
        check_apart(&chosen, &resolved)?;

        let (mut targets, mut kept, mut worst) = (Vec::new(), Vec::new(), Exit::Done);
        for (number, (layers, matches)) in chosen.iter().zip(resolved).enumerate() {
            let name = layers.target().unwrap_or_default().to_owned();
            let output = Rc::new(RefCell::new(TargetOutput::default()));
            let role = Role::Part { shared: destination.files(), output: output.clone() };
            let result = if interrupt::is_requested() {
                Err(LaunchError::Interrupted.into())
            } else {
                console::note(&format!("{name} ({} of {})", number + 1, chosen.len()));
                matches.and_then(|matches| self.run(&matches, layers, role))
            };
            let exit = result.as_ref().map_or_else(Exit::of, |exit| *exit);
            let error = result.err().map(|error| secrets::mask_message(&format!("{error:#}")));
            if let Some(error) = error.as_ref().filter(|_| exit != Exit::Interrupted) {
                console::error(&format!("{name}: {error}"));
            }
            let TargetOutput { delivered, kept: its_data } = output.take();
            kept.extend(its_data);
            worst = worst.max(exit);
            targets.push(Target { name, exit_code: exit as u8, error, delivered });
        }
        destination.check(&kept)?;
        destination.deliver(&TargetsReport::of(&line.name, targets))?;
        Ok(worst)
    }
}

fn check_apart(chosen: &[Layers], resolved: &[Result<ArgMatches>]) -> Result<()> {
    let all = chosen.iter().zip(resolved);
    let all: Vec<_> =
        all.filter_map(|(it, matches)| it.target().zip(matches.as_ref().ok())).collect();
    for (at, (name, matches)) in all.iter().enumerate() {
        if matches.try_get_one("keep_running").ok().flatten() == Some(&true) {
            bail!("--keep-running keeps one program\nName it with --target.");
        }
        for flag in OWN_FILES {
            let Some(file) = file_of(matches, flag) else { continue };
            let is_same = |other: &Path| replace::is_same_file(other, file);
            let twin = all[..at].iter().find(|(_, it)| file_of(it, flag).is_some_and(is_same));
            if let Some((twin, _)) = twin {
                let sharing = format!("{twin} and {name} would share {}", file.display());
                bail!("--{flag}: {sharing}\nPut {TARGET_NAME} in its name.");
            }
        }
    }
    Ok(())
}
