//! Which installed distribution a file is from.

use std::fs;
use std::path::Path;

use foldhash::HashMap;

use crate::runtime::trace::Home;

/// Of one folder on `sys.path`.
#[derive(Default)]
pub struct Distributions {
    all: Vec<Home>,
    by_file: HashMap<String, usize>,
}

impl Distributions {
    /// By each `RECORD`, which also parts a namespace that several share.
    pub fn of(folder: &str) -> Self {
        let mut found = Self::default();
        for info in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let is_info = info.extension().is_some_and(|it| it == "dist-info");
            let Some(home) = is_info.then(|| home(&info)).flatten() else { continue };
            let record = fs::read_to_string(info.join("RECORD")).unwrap_or_default();
            let files = record.lines().filter_map(|line| line.rsplitn(3, ',').last());
            let files =
                files.filter(|file| [".py", ".so", ".pyd"].iter().any(|end| file.ends_with(end)));
            found.by_file.extend(files.map(|file| (file.to_owned(), found.all.len())));
            found.all.push(home);
        }
        found
    }

    /// `file` is relative to the folder.
    pub fn home_of(&self, file: &str) -> Option<Home> {
        self.by_file.get(file).map(|at| self.all[*at].clone())
    }
}

fn home(info: &Path) -> Option<Home> {
    let metadata = fs::read_to_string(info.join("METADATA")).ok()?;
    let field =
        |name| metadata.lines().find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned()));
    Some(Home::Library(field("Name:")?, field("Version:")))
}
