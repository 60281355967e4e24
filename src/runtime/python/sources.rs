//! What a Python file is called, and whose it is.

use foldhash::HashMap;

use super::distributions::{self, Distributions};
use super::imports;
use crate::runtime::modules::paths::relative;
use crate::runtime::trace::{Home, Load, Origin, Sources, Trace};

pub struct PythonSources {
    folder: String,
    stdlib: String,
    /// Of the modules that were imported: by file the name, and by name its file, or one inside it.
    names: HashMap<String, String>,
    files: HashMap<String, String>,
    /// By folder, where the program's files are at hand.
    installed: Option<HashMap<String, Distributions>>,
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
        Self { folder: fact("folder"), stdlib, names, files, installed }
    }

    fn installed(&mut self, root: &str, file: &str) -> Option<Home> {
        let known = self.installed.as_mut()?.entry(root.to_owned());
        known.or_insert_with(|| distributions::of(root)).get(file).map(|it| Home::clone(it))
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
        let depth = name.matches('.').count() + usize::from(file.ends_with("/__init__.py"));
        let root = file.rmatch_indices('/').nth(depth).map(|(at, _)| file.split_at(at + 1));
        let home = root.and_then(|(root, inside)| self.installed(root, inside));
        Origin { label: name.to_owned(), home: home.unwrap_or(Home::Own) }
    }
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

    fn own_imports(&mut self, trace: &Trace) -> Vec<[Origin; 2]> {
        let files = trace.loads.iter().flat_map(|it| [&it.importer, &it.file]).flatten();
        let mut all = Vec::new();
        for file in std::collections::BTreeSet::from_iter(files) {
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
