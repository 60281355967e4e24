//! Keeps a start to its own commit's code, where a path, a link or an install leads to the user's checkout or to
//! another commit's.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use regex::{Captures, Regex};

use crate::model::CodeFile;
use crate::model::launch::{ContainerRun, Launch, wrapper};
use crate::runtime::{self, command};

/// All paths are canonical. A place is the way to a file from the top of any checkout.
pub struct Paths {
    /// The user's checkout.
    top: PathBuf,
    /// The folder of the commits' checkouts.
    trees: PathBuf,
    /// Two of them, which tell the files that any has.
    ends: [PathBuf; 2],
    /// An absolute path within a word.
    pattern: Regex,
    /// When each commit was built, in that order.
    builds: Vec<(PathBuf, Range<SystemTime>)>,
    /// The places that go first on a search path, each with the name of its variable.
    searched: BTreeSet<(&'static str, PathBuf)>,
    /// Code of the user's that the commits do not all have, and that was therefore the same for each.
    pub borrowed: BTreeSet<PathBuf>,
    /// By checkout, the id of the image that its build left. The next build takes the image's name.
    pub images: BTreeMap<PathBuf, String>,
}

/// Whose code a start ran.
pub enum Ran {
    Own,
    /// Another's, but the next start will search this variable's new folder first.
    Redirected(&'static str),
    Another(PathBuf),
}

impl Paths {
    pub fn new(top: &Path, ends: [PathBuf; 2]) -> Self {
        let root = if cfg!(windows) { r"[A-Za-z]:[/\\]" } else { "/[^/]" };
        // Only the user's checkout is known to have spaces in it.
        let pattern =
            format!(r#"(?:{}|{root})[^\s:;,="'*]*"#, regex::escape(&top.to_string_lossy()));
        Self {
            top: canonical(top),
            trees: ends[0].parent().unwrap_or(top).to_owned(),
            ends,
            pattern: Regex::new(&pattern).expect("the path is escaped"),
            builds: Vec::new(),
            searched: BTreeSet::new(),
            borrowed: BTreeSet::new(),
            images: BTreeMap::new(),
        }
    }

    pub fn note_build(&mut self, tree: &Path, began: SystemTime) {
        self.builds.push((tree.to_owned(), began..SystemTime::now()));
    }

    /// The user's launch, with the commit's own files in place of the user's. Both ends must have been built.
    pub fn launch(&self, tree: &Path, given: &Launch) -> Launch {
        let mut launch = given.clone();
        launch.settings.image = self.images.get(tree).cloned();
        launch.command.iter_mut().for_each(|word| *word = self.moved(word, tree, true));
        for (name, value) in BTreeMap::from_iter(given.settings.all_variables()) {
            // Anywhere but on a search path the top stands for a workspace, with more in it than git has.
            let moved = self.moved(&value, tree, name.ends_with("PATH"));
            if moved != value {
                launch.settings.set(&name, moved);
            }
        }
        for (name, place) in &self.searched {
            let rest = launch.settings.variable(name).filter(|it| !it.is_empty());
            let all =
                [tree.join(place)].into_iter().chain(rest.iter().flat_map(std::env::split_paths));
            let joined = std::env::join_paths(all).ok().and_then(|it| it.into_string().ok());
            joined.into_iter().for_each(|value| launch.settings.set(name, value));
        }
        launch
    }

    fn moved(&self, text: &str, tree: &Path, moves_top: bool) -> String {
        let moved = |path: &str| {
            let top = Path::new(path).ancestors().find(|it| canonical(it) == self.top)?;
            let place = Path::new(path).strip_prefix(top).ok()?;
            let is_moved = (moves_top || place != Path::new("")) && self.both_ends_have(place);
            is_moved.then(|| format!("{}{}", tree.display(), &path[top.as_os_str().len()..]))
        };
        let each = |found: &Captures| moved(&found[0]).unwrap_or_else(|| found[0].to_owned());
        self.pattern.replace_all(text, each).into_owned()
    }

    /// Of their own, and not as a link to the user's. So all commits are treated alike.
    fn both_ends_have(&self, place: &Path) -> bool {
        self.ends.iter().map(|end| canonical(end)).all(|tree| {
            let file = tree.join(place).canonicalize();
            file.is_ok_and(|it| it.starts_with(&tree) || !it.starts_with(&self.top))
        })
    }

    /// `seen` is what the start was seen to run, beside what its command names.
    pub fn review(&mut self, tree: &Path, launch: &Launch, seen: &[CodeFile]) -> Ran {
        let own = canonical(tree);
        let has_run_its_own = seen.iter().any(|it| canonical(&it.path).starts_with(&own));
        let all = seen.iter().cloned().chain(command::code(launch).into_iter().map(CodeFile::at));
        let all = all.filter_map(|it| Some(CodeFile { path: it.path.canonicalize().ok()?, ..it }));
        let scripts = Vec::from_iter(command::scripts(launch).iter().map(|it| canonical(it)));
        let (mut ran, searched) = (Ran::Own, self.searched.clone());
        for CodeFile { path, search } in all.filter(|it| !it.path.starts_with(&own)) {
            let is_anothers = match self.place(&path) {
                Some((place, is_users)) if is_users && !self.both_ends_have(&place) => {
                    let only_starts_it = scripts.contains(&path) && has_run_its_own;
                    if !only_starts_it && !is_installed(&path, &self.top) {
                        self.borrowed.insert(path);
                    }
                    continue;
                }
                Some(_) => true,
                None => self.was_rebuilt(&path, tree) && !is_installed(&path, Path::new("/")),
            };
            let search = search.and_then(|(name, it)| Some((name, self.place(&canonical(&it))?.0)));
            match search.filter(|it| !searched.contains(it)) {
                Some(search) => {
                    ran = Ran::Redirected(search.0);
                    self.searched.insert(search);
                }
                None if is_anothers && matches!(ran, Ran::Own) => ran = Ran::Another(path),
                None => {}
            }
        }
        ran
    }

    /// With whether it is in the user's checkout. None outside all of them.
    fn place(&self, path: &Path) -> Option<(PathBuf, bool)> {
        let trees = canonical(&self.trees);
        match path.strip_prefix(&trees) {
            Ok(inside) => Some((inside.iter().skip(1).collect(), false)),
            Err(_) => Some((path.strip_prefix(&self.top).ok()?.to_owned(), true)),
        }
    }

    /// By a later build than that of this checkout, as where all build into one folder.
    fn was_rebuilt(&self, file: &Path, tree: &Path) -> bool {
        let mut later = self.builds.iter().skip_while(|(own, _)| own != tree).skip(1);
        let written = file.metadata().and_then(|it| it.modified());
        written.is_ok_and(|at| later.any(|(_, time)| time.contains(&at)))
    }
}

/// The files of that checkout which a start ran, or which its command or a script names.
pub fn places_used(tree: &Path, launch: &Launch, seen: &[CodeFile]) -> BTreeSet<PathBuf> {
    let (own, words) = (canonical(tree), [launch.command.clone(), command::words(launch)].concat());
    let folder = launch.settings.cwd.as_deref().unwrap_or(tree);
    // Any other word of a container's command names a file of its image.
    let mounted = ContainerRun::of(launch).map(|run| run.mounted().map(str::to_owned).collect());
    let (words, scripts) =
        mounted.map_or_else(|| (words, command::scripts(launch)), |it| (it, Vec::new()));
    let parts = words.iter().flat_map(|it| it.split(['=', ',', '@', '*']));
    let named = parts.flat_map(std::env::split_paths).filter(|it| it != Path::new(""));
    let all = named.map(|it| folder.join(it)).chain(seen.iter().map(|it| it.path.clone()));
    // By the folder, since the file may be a link to a shared one, as a virtual environment's Python is.
    let place = |file: PathBuf| {
        let whole = file.canonicalize().ok()?;
        let by_folder = || Some(canonical(file.parent()?).join(file.file_name()?));
        let inside = Some(whole).filter(|it| it.starts_with(&own)).or_else(by_folder)?;
        Some(inside.strip_prefix(&own).ok()?.to_owned())
    };
    all.chain(scripts).filter_map(place).collect()
}

fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Whether it belongs to a package, or to a runtime's installation such as a virtual environment, below `top`.
fn is_installed(file: &Path, top: &Path) -> bool {
    let is_runtime = |name: &str| {
        runtime::ALL.iter().any(|it| it.is_executable(name) || it.words().kind.name() == name)
    };
    let has_runtime = |folder: &Path| {
        let programs = ["bin", "Scripts"].map(|it| folder.join(it).read_dir());
        let mut programs = programs.into_iter().flatten().flatten().flatten();
        programs.any(|it| is_runtime(&wrapper::name_of(&it.file_name().to_string_lossy())))
    };
    let mut folders = file.ancestors().skip(1).take_while(|it| *it != top);
    folders.any(|it| it.ends_with("node_modules") || has_runtime(it))
}
