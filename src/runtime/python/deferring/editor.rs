//! Has the program's own Python parse its code, and move the imports in a copy of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::StepKind;
use crate::model::launch::Launch;
use crate::runtime::modules::plan::{self, Program};
use crate::runtime::python::path::{PATH, before_path};
use crate::runtime::tuner::{Result, Starter, failed};

const FILES: [(&str, &str); 6] = [
    ("defer.py", include_str!("../../../../remedies/python/defer.py")),
    ("bindings.py", include_str!("../../../../remedies/python/bindings.py")),
    ("editing.py", include_str!("../../../../remedies/python/editing.py")),
    ("project.py", include_str!("../../../../remedies/python/project.py")),
    ("unused.py", include_str!("../../../../remedies/python/unused.py")),
    ("witness/sitecustomize.py", include_str!("../../../../remedies/python/examining.py")),
];

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    /// Each own file, with the folder on the path that it was found in.
    code: Vec<(PathBuf, Option<PathBuf>)>,
    /// The modules that no other has imported, in their order.
    entries: Vec<String>,
    pub loaded: BTreeSet<String>,
    /// None for all that can be moved.
    pub only: Option<BTreeSet<String>>,
    pub never: BTreeSet<String>,
    /// After a start has failed: any annotation may be read, and any submodule may bring one that is implicit.
    pub is_careful: bool,
    /// Whether the imports of the program's own modules stay.
    pub keeps_own: bool,
    /// The own modules that the start no longer loads, and that need no change.
    pub untouched: BTreeSet<String>,
    /// Whether the copy has the tests too.
    is_whole: bool,
    patch: PathBuf,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Edited {
    /// What the copy is of, and where the patch applies.
    pub root: PathBuf,
    pub is_installed: bool,
    /// The folders of the copy that go first on the path.
    searched: Vec<PathBuf>,
    pub own: BTreeSet<String>,
    pub deferred: BTreeSet<String>,
    /// Submodules, each with a file that uses it and does not import it.
    pub implicit: BTreeMap<String, String>,
    pub obstacles: Vec<Obstacle>,
}

#[derive(Deserialize)]
pub struct Obstacle {
    pub module: String,
    pub why: String,
}

pub struct Editor<'a> {
    program: &'a Program,
    pub folder: &'a Path,
    pub copy: PathBuf,
    pub patch: PathBuf,
    pub job: Job,
}

impl<'a> Editor<'a> {
    pub fn new(program: &'a Program, folder: &'a Path) -> Result<Self> {
        fs::create_dir_all(folder.join("witness"))
            .and_then(|()| {
                FILES.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))
            })
            .map_err(failed("writing its tools"))?;
        let (run, patch) = (program.first.reported(), folder.with_extension("patch"));
        let is_outside = |label: &&str| run.loaded_outside.contains(*label);
        let modules = || run.steps.iter().filter(|it| it.kind == StepKind::Module);
        let entries = modules().filter(|it| it.parent().is_none()).map(|it| run.steps.label(it));
        let code = run.code.iter().filter(|it| it.path.extension().is_some_and(|it| it == "py"));
        let job = Job {
            code: code.map(|it| (it.path.clone(), it.search.clone().map(|it| it.1))).collect(),
            entries: entries.filter(|it| !is_outside(it)).map(str::to_owned).collect(),
            loaded: modules().map(|it| run.steps.label(it).to_owned()).collect(),
            is_whole: program.aids.verify.is_some(),
            patch: patch.clone(),
            ..Job::default()
        };
        Ok(Self { program, folder, copy: folder.join("copy"), patch, job })
    }

    /// That which has one of its scripts do the job as it is now.
    pub fn command(&self, script: &str) -> Result<Vec<String>> {
        let job = serde_json::to_vec(&self.job).map_err(failed("naming its files"))?;
        fs::write(self.folder.join("job.json"), job).map_err(failed("writing its job"))?;
        let paths =
            [&self.folder.join(script), self.folder].map(|it| it.to_string_lossy().into_owned());
        Ok([self.program.executable(), "-B".to_owned()].into_iter().chain(paths).collect())
    }

    /// Makes the copy and the patch anew.
    pub fn edit(&self, starter: &mut dyn Starter) -> Result<Edited> {
        let command = self.command("defer.py")?;
        plan::run_tool(command, &self.program.launch, "moving the imports", starter)?;
        let result =
            fs::read(self.folder.join("result.json")).map_err(failed("reading the result"))?;
        serde_json::from_slice(&result).map_err(failed("reading the result"))
    }

    /// The user's command, with the copy in place of the user's code.
    pub fn on_copy(&self, edited: &Edited) -> Launch {
        let (mut launch, here) = (self.program.launch.clone(), self.program.folder());
        let moved = |path: &Path| Some(self.copy.join(path.strip_prefix(&edited.root).ok()?));
        for word in launch.command.iter_mut().filter(|it| it.ends_with(".py")) {
            let script = here.join(&*word).canonicalize().ok().and_then(|it| moved(&it));
            script.into_iter().for_each(|it| *word = it.to_string_lossy().into_owned());
        }
        // The copy has nothing of what lies around the project.
        let leaves_project = |path: &str| {
            let ups = Path::new(path).components().filter(|it| *it == Component::ParentDir).count();
            here.ancestors().nth(ups).is_some_and(|it| !it.starts_with(&edited.root))
        };
        for word in &mut launch.command {
            let at = word.find("=../").map_or(0, |at| at + 1);
            if word[at..].starts_with("../") && leaves_project(&word[at..]) {
                word.insert_str(at, &here.join("").to_string_lossy());
            }
        }
        launch.settings.cwd = Some(moved(&here).filter(|it| it.is_dir()).unwrap_or(here));
        for folder in edited.searched.iter().rev() {
            let path = before_path(folder, &launch);
            launch.settings.assignments.extend(path.map(|it| (PATH.to_owned(), it)));
        }
        launch
    }
}
