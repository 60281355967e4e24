//! One start of the copy, with a witness in it that tells what became of each deferred module.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use itertools::Itertools;

use super::editor::{Edited, Editor};
use super::imports::library_of;
use crate::model::launch::{Attach, Launch};
use crate::model::{Nanos, Run, secrets};
use crate::runtime::python::path::{PATH, before_path};
use crate::runtime::tuner::{Result, Starter};

/// The witness of a server goes on while that is being stopped.
const TO_EXAMINE: Nanos = Nanos::from_secs(120);

/// Where several processes tell of a module, the last of these counts.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// With the CPU time that importing it takes.
    Spared(Nanos),
    Loaded(String),
    HasEffect(String),
}

#[derive(Default)]
pub struct Seen {
    pub fates: BTreeMap<String, Fate>,
    /// The modules that were loaded from the copy.
    pub own: BTreeSet<String>,
    /// Those that were not loaded, and that a deferred import brings with it.
    pub spared: BTreeSet<String>,
}

pub fn start(editor: &Editor, edited: &Edited, starter: &mut dyn Starter) -> Result<(Run, Seen)> {
    start_with(editor.on_copy(edited), &editor.copy, editor, edited, starter)
}

/// The own modules that the user's own code imports with success. None if the witness has told nothing.
pub fn own_of_plain(
    plain: &Launch,
    editor: &Editor,
    edited: &Edited,
    starter: &mut dyn Starter,
) -> Result<Option<BTreeSet<String>>> {
    let (run, seen) = start_with(plain.clone(), &edited.root, editor, edited, starter)?;
    Ok((run.is_ready() && !seen.fates.is_empty()).then_some(seen.own))
}

/// `code` is the folder that the launch has its own code from.
fn start_with(
    mut launch: Launch,
    code: &Path,
    editor: &Editor,
    edited: &Edited,
    starter: &mut dyn Starter,
) -> Result<(Run, Seen)> {
    let folder = editor.folder.join("witness");
    let variables = [
        (PATH, before_path(&folder, &launch).unwrap_or_default()),
        ("COLDSTART_COPY", code.to_string_lossy().into_owned()),
        ("COLDSTART_DEFERRED", edited.deferred.iter().join(" ")),
    ];
    launch.settings.assignments.extend(variables.map(|(name, value)| (name.to_owned(), value)));
    (launch.settings.attach, launch.settings.grace) = (Attach::None, TO_EXAMINE);
    let file = folder.join("seen");
    let _ = fs::remove_file(&file);
    let (run, mut seen) = (starter.start(launch, "trying the patch")?, Seen::default());
    let text = fs::read_to_string(file).unwrap_or_default();
    for (kind, module, nanos, why) in text.lines().filter_map(|it| it.split('\t').collect_tuple()) {
        let fate = match kind {
            "spared" => {
                let brought = BTreeSet::from_iter(why.split(' ').map(str::to_owned));
                // A package that is not loaded either brings its own submodules when it is.
                let is_missed =
                    |it: &String| brought.contains(it) && !brought.contains(library_of(it));
                let missed = edited.implicit.iter().find(|it| is_missed(it.0));
                seen.spared.extend(brought);
                match missed {
                    Some((part, file)) => Fate::HasEffect(format!("it imports {part} for {file}")),
                    None => Fate::Spared(Nanos(nanos.parse().unwrap_or(0))),
                }
            }
            "loaded" => Fate::Loaded(secrets::masked(why)),
            "effect" => Fate::HasEffect(secrets::masked(why)),
            _ => {
                seen.own.insert(module.to_owned());
                continue;
            }
        };
        if seen.fates.get(module).is_none_or(|known| *known < fate) {
            seen.fates.insert(module.to_owned(), fate);
        }
    }
    Ok((run, seen))
}
