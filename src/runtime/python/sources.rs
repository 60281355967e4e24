//! What a Python file is called, and whose it is.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::distributions::{self, Distributions};
use super::{imports, path, reloaders};
use crate::model::CodeFile;
use crate::runtime::modules::paths::relative;
use crate::runtime::trace::{Home, Load, Origin, Reloader, Sources, Trace};

pub struct PythonSources {
    folder: String,
    stdlib: String,
    /// Of the modules that were imported: by file the name, and by name its file, or one inside it.
    names: HashMap<String, String>,
    files: HashMap<String, String>,
    /// By folder, where the program's files are at hand.
    installed: Option<HashMap<String, Distributions>>,
    /// The folders that the distributions which were met are copies of.
    copied: BTreeSet<PathBuf>,
}

impl PythonSources {
    pub fn of(trace: &Trace, has_files: bool) -> Self {
        let fact = |key| trace.facts.get::<String>(key).unwrap_or_default();
        let with_files =
            || trace.loads.iter().filter_map(|it| Some((it.file.clone()?, it.name.clone())));
        let mut files: HashMap<_, _> = with_files().map(|(file, name)| (name, file)).collect();
        // A namespace package has no file of its own.
        for (file, name) in with_files() {
            for (end, _) in name.match_indices('.') {
                files.entry(name[..end].to_owned()).or_insert_with(|| file.clone());
            }
        }
        let (names, installed) = (with_files().rev().collect(), has_files.then(HashMap::default));
        let stdlib = fact("stdlib").replace('\\', "/") + "/";
        Self { folder: fact("folder"), stdlib, names, files, installed, copied: BTreeSet::new() }
    }

    fn installed(&mut self, root: &str, file: &str) -> Option<Home> {
        let known = self.installed.as_mut()?.entry(root.to_owned());
        let distribution = known.or_insert_with(|| distributions::of(root)).get(file)?;
        self.copied.extend(distribution.copy_of.clone());
        Some(distribution.home.clone())
    }

    /// `name` is known for what was imported.
    fn origin(&mut self, file: &str, name: Option<&str>) -> Origin {
        let file = file.replace('\\', "/");
        let label = |inside: &str| name.map_or_else(|| dotted(inside), str::to_owned);
        let end_of = |folder: &str| Some(file.rfind(folder)? + folder.len());
        if let Some(at) = end_of("/site-packages/").or_else(|| end_of("/dist-packages/")) {
            let (root, inside) = file.split_at(at);
            let top = inside.split(['/', '.']).next().unwrap_or(inside);
            let home =
                self.installed(root, inside).unwrap_or_else(|| Home::Library(top.into(), None));
            return Origin { label: label(inside), home };
        }
        let frozen = || file.strip_prefix("<frozen ")?.strip_suffix('>');
        if let Some(inside) = file.strip_prefix(&self.stdlib).or_else(frozen) {
            return Origin { label: label(inside), home: Home::Standard };
        }
        let Some(name) = name else {
            let is_text = file.starts_with('<');
            let label = if is_text { file } else { relative(&file, &self.folder) };
            return Origin { label, home: Home::Own };
        };
        // `pip install --target` puts distributions into any folder.
        let home = at_root(&file, name).and_then(|(root, inside)| self.installed(root, inside));
        Origin { label: name.to_owned(), home: home.unwrap_or(Home::Own) }
    }
}

/// Parts a module's file at the folder on `sys.path` that it was found in.
fn at_root<'a>(file: &'a str, name: &str) -> Option<(&'a str, &'a str)> {
    let depth = name.matches('.').count() + usize::from(Path::new(file).ends_with("__init__.py"));
    file.rmatch_indices(['/', '\\']).nth(depth).map(|(at, _)| file.split_at(at + 1))
}

/// The main script is only an importer.
fn files_of(trace: &Trace) -> BTreeSet<&String> {
    trace.loads.iter().flat_map(|it| [&it.importer, &it.file]).flatten().collect()
}

fn dotted(path: &str) -> String {
    path.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".")
}

impl Sources for PythonSources {
    fn of_load(&mut self, load: &Load) -> Origin {
        let home = match load.file.as_ref().or(self.files.get(&load.name)).cloned() {
            _ if load.has_failed => Home::Unknown,
            Some(file) => self.of_source(&file).home,
            None if load.end.is_none() => Home::Unknown,
            // It is built in, or a library has made it up, as `six.moves` is.
            None => {
                let top = load.name.split('.').next().and_then(|top| self.files.get(top)).cloned();
                top.map_or(Home::Standard, |file| self.of_source(&file).home)
            }
        };
        Origin { label: load.name.clone(), home }
    }

    fn of_source(&mut self, file: &str) -> Origin {
        self.origin(file, self.names.get(file).cloned().as_deref())
    }

    fn reloader(&self, other: &Trace) -> Option<Reloader> {
        reloaders::of(other)
    }

    fn own_code(&mut self, trace: &Trace) -> Vec<CodeFile> {
        let mut all = Vec::new();
        for file in files_of(trace) {
            if self.of_source(file).home == Home::Own {
                let root = self.names.get(file).and_then(|name| at_root(file, name));
                let search = root.map(|(root, _)| (path::PATH, root.into()));
                all.push(CodeFile { path: Path::new(&self.folder).join(file), search });
            }
        }
        all.into_iter().chain(self.copied.iter().map(CodeFile::at)).collect()
    }

    fn own_imports(&mut self, trace: &Trace) -> Vec<[Origin; 2]> {
        let mut all = Vec::new();
        for file in files_of(trace) {
            let by = self.of_source(file);
            let text = (by.home == Home::Own).then(|| std::fs::read_to_string(file).ok()).flatten();
            for name in imports::at_top_level(&text.unwrap_or_default()) {
                let mut longest_first =
                    std::iter::successors(Some(&*name), |it| Some(it.rsplit_once('.')?.0));
                if let Some(file) = longest_first.find_map(|it| self.files.get(it)).cloned() {
                    all.push([by.clone(), self.of_source(&file)]);
                }
            }
        }
        all
    }
}
