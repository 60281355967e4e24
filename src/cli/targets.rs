//! `--target`: one service of a repository that has several, or all of them into one summary.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Result, bail};
use clap::ArgMatches;

use super::commands::command::{Definition, Scope, TARGET};
use super::config::command_line::{CommandLine, OUTPUT_FLAGS};
use super::config::file::TARGET_NAME;
use super::config::layers::{self, Layers};
use super::exit::Exit;
use super::invocation::OpenLauncher;
use super::output::console;
use super::output::destination::{Role, TargetOutput};
use crate::launch::{LaunchError, interrupt};
use crate::model::secrets;
use crate::render::reports::targets::{Target, TargetsReport};
use crate::replace;

/// The flags of the files that two targets cannot share.
const OWN_FILES: [&str; 3] = ["baseline", "save", "status-file"];

pub enum Wanted {
    One(Layers),
    /// Also a lone target that was not named, so that a second does not change the shape of the JSON.
    Summary(Vec<Layers>),
}

pub fn wanted(command: &Definition, line: &CommandLine, layers: &Layers) -> Result<Wanted> {
    let matches = line.resolve(layers, |long| long == TARGET)?;
    let named = matches.try_get_many::<String>(TARGET).ok().flatten();
    let mut chosen: Vec<Layers> = Vec::new();
    for name in named.into_iter().flatten() {
        let one = layers.with_target(name.trim())?;
        chosen.extend(chosen.iter().all(|it| it.target() != one.target()).then_some(one));
    }
    let all = layers.targets();
    let is_open =
        !all.is_empty() && !line.has_operand() && layers::variable(layers::COMMAND).is_none();
    Ok(match chosen.len() {
        0 if is_open && command.scope == Scope::AllTargets => {
            Wanted::Summary(all.iter().map(|name| layers.with_target(name)).collect::<Result<_>>()?)
        }
        0 if is_open && all.len() > 1 && command.scope == Scope::OnlyTarget => {
            bail!("{} takes one target\nName it with --target: {}.", command.name, all.join(", "))
        }
        0 if is_open && command.scope == Scope::OnlyTarget => {
            Wanted::One(layers.with_target(all[0])?)
        }
        0 => Wanted::One(layers.clone().without_target()),
        1 => Wanted::One(chosen.remove(0)),
        _ => Wanted::Summary(chosen),
    })
}

/// A target that fails, in whatever way, does not stop the rest. The exit code is the highest.
pub fn summarize(
    command: &Definition,
    line: &CommandLine,
    shared: &Layers,
    chosen: &[Layers],
    open_launcher: OpenLauncher,
) -> Result<Exit> {
    let matches = line.resolve(shared, |long| OUTPUT_FLAGS.contains(&long))?;
    let destination = command.destination(&matches, Role::Summary)?;
    destination.check_writable()?;
    let resolved: Vec<_> = chosen.iter().map(|layers| line.resolve(layers, |_| true)).collect();
    check_apart(chosen, &resolved)?;

    let (mut targets, mut kept, mut worst) = (Vec::new(), Vec::new(), Exit::Done);
    for (number, (layers, matches)) in chosen.iter().zip(resolved).enumerate() {
        let name = layers.target().unwrap_or_default().to_owned();
        let output = Rc::new(RefCell::new(TargetOutput::default()));
        let role = Role::Part {
            target: name.clone(),
            shared: destination.files(),
            output: output.clone(),
        };
        let result = if interrupt::is_requested() {
            Err(LaunchError::Interrupted.into())
        } else {
            console::note(&format!("{name} ({} of {})", number + 1, chosen.len()));
            matches
                .and_then(|matches| command.run(&line.cli, &matches, layers, role, open_launcher))
        };
        let (exit, error) = match result {
            Ok(exit) => (exit, None),
            Err(error) => (Exit::of(&error), Some(secrets::mask_message(&format!("{error:#}")))),
        };
        if let Some(error) = error.as_ref().filter(|_| exit != Exit::Interrupted) {
            console::error(&format!("{name}: {error}"));
        }
        let output = output.take();
        kept.extend(output.kept);
        worst = worst.max(exit);
        targets.push(Target { name, exit_code: exit as u8, error, delivered: output.delivered });
    }
    destination.check(&kept)?;
    destination.deliver(&TargetsReport::of(&line.name, targets))?;
    Ok(worst)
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
            if let Some((twin, _)) =
                all[..at].iter().find(|(_, it)| file_of(it, flag).is_some_and(is_same))
            {
                bail!(
                    "--{flag}: {twin} and {name} would share {}\nPut {TARGET_NAME} in its name.",
                    file.display()
                );
            }
        }
    }
    Ok(())
}

fn file_of<'a>(matches: &'a ArgMatches, flag: &str) -> Option<&'a Path> {
    matches.try_get_raw(&flag.replace('-', "_")).ok()??.next().map(Path::new)
}
