//! The system calls of a start, as `--syscalls` counts them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::secrets;

/// Of all processes and threads: the calls that had returned when the start ended. Each list has its largest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Syscalls {
    pub count: u64,
    pub failed: u64,
    pub calls: Vec<CallCount>,
    /// Of the calls on a file. A folder has those below it that no other row has.
    pub folders: Vec<FolderCount>,
    /// Who made the most calls of one kind.
    pub callers: Vec<CallerCount>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CallCount {
    pub name: String,
    pub count: u64,
    pub failed: u64,
    /// The failures, by names such as `ENOENT`.
    pub errors: BTreeMap<String, u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FolderCount {
    pub path: String,
    pub count: u64,
    pub failed: u64,
    /// How many folders these calls were in.
    pub folders: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CallerCount {
    /// The name of its executable.
    pub program: String,
    /// It is the dynamic linker, in whichever process.
    pub linker: bool,
    /// Null for the calls, of any name, on a path that does not exist.
    pub call: Option<String>,
    pub count: u64,
    /// The deepest one that has most of them.
    pub folder: Option<String>,
}

impl Syscalls {
    pub fn masked(mut self) -> Self {
        let paths = self.folders.iter_mut().map(|it| &mut it.path);
        let names =
            (self.callers.iter_mut()).flat_map(|it| it.folder.iter_mut().chain([&mut it.program]));
        paths.chain(names).for_each(|text| *text = secrets::masked(text));
        self
    }
}
