//! Which Go programs of a command get the variable. Each that does prints its trace to standard error,
//! and so would hand it to a script that reads or stores that.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::binary;
use crate::model::launch::{Launch, wrapper};
use crate::runtime::command;
use crate::runtime::probe::Spawn;
use crate::runtime::script::{Scripts, value_of};
use crate::runtime::shim::{Mirror, Shim};

const VARIABLE: &str = "GODEBUG";
const SETTING: &str = "inittrace=1";

#[derive(Default)]
pub struct Reach {
    /// The binaries that the command names, and that are traced.
    pub files: BTreeSet<PathBuf>,
    pub is_direct: bool,
    /// Why one of those that it names is not.
    pub spared: Option<String>,
}

/// The go command would keep its compiler's lines in its cache, and the others only stand in for a container.
pub fn is_tool(file: &Path) -> bool {
    let name = wrapper::name_of(&file.to_string_lossy());
    name == "go" || wrapper::is_forwarder(&name)
}

impl Reach {
    pub fn give_variable(launch: &Launch, spawn: &mut Spawn) -> Self {
        let reach = match command::resolve(&launch.command[0], launch) {
            Some(file) if is_tool(&file) => Self::default(),
            Some(file) if binary::is_go(&file) => Self {
                files: file.canonicalize().into_iter().collect(),
                is_direct: true,
                spared: None,
            },
            _ => Self::of_scripts(launch, spawn).unwrap_or_default(),
        };
        if !reach.files.is_empty() {
            let own = launch.settings.variable(VARIABLE).map(|it| it + ",").unwrap_or_default();
            spawn.variables.push((VARIABLE, (own + SETTING).into()));
        }
        reach
    }

    fn of_scripts(launch: &Launch, spawn: &mut Spawn) -> Option<Self> {
        let scripts = Scripts::of(launch);
        let named = scripts.words().into_iter().flat_map(|word| {
            scripts.files(word).into_iter().filter(|it| binary::is_go(it)).map(move |it| (word, it))
        });
        let named = Vec::from_iter(named);
        if named.is_empty() || named.iter().any(|(_, file)| is_tool(file)) {
            return None;
        }
        let captured = scripts.captured();
        let (captured, mut others): (Vec<_>, Vec<_>) =
            named.into_iter().partition(|(word, _)| captured.contains(word));
        let spared = captured.first().map(|(_, file)| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            format!(
                "a script keeps the standard error of `{name}`, and would get its trace too. To see the \
                 inits, leave that standard error alone."
            )
        });
        // A shim keeps the variable from a helper that is found on the PATH.
        let mut shield = || {
            let mut names = captured.iter().map(|(word, _)| value_of(word));
            names.all(|it| !it.contains('/') && !scripts.hides(it)).then_some(())?;
            let helpers = BTreeSet::from_iter(captured.iter().map(|(_, file)| file.clone()));
            let mirror = Mirror::of(spawn.folder, &helpers, &BTreeSet::new()).ok()?;
            helpers.iter().for_each(|it| mirror.put_on_path(it, launch, spawn));
            Some(())
        };
        if !captured.is_empty() && !others.is_empty() && shield().is_none() {
            others.clear();
        }
        let files = others.iter().filter_map(|(_, file)| file.canonicalize().ok()).collect();
        Some(Self { files, is_direct: false, spared })
    }
}

pub fn take_variable_from(shim: &mut Shim) {
    let value = std::env::var(VARIABLE).unwrap_or_default();
    let own = Vec::from_iter(value.split(',').filter(|it| *it != SETTING)).join(",");
    shim.variables.push((VARIABLE.into(), Some(own.into()).filter(|_| value != SETTING)));
}
