//! How any commit is built and started.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::git::{self, LOCAL_VARIABLES, Repository};
use super::paths::Paths;
use crate::experiment::scheduler::{Result, Scheduler};
use crate::launch::LaunchError;
use crate::model::launch::Launch;
use crate::model::secrets;

/// It tells a build where the files are that git does not have.
pub const CHECKOUT_VARIABLE: &str = "COLDSTART_CHECKOUT";

/// The advice for a start that ran other code than its checkout's.
pub const OWN_CODE: &str = "Have --build make or install the program within each checkout, as `npm ci` or a new \
                            virtual environment does, and start it by a relative path.";

pub struct Setup {
    pub repository: Repository,
    /// Its folder is the user's, and is replaced by each commit's. It has no prepare hook.
    pub launch: Launch,
    pub build: Option<String>,
    pub prepare: Option<String>,
    /// The way from the top of a checkout to where all of them run.
    pub folder: PathBuf,
}

impl Setup {
    /// It must come before the launcher is opened.
    pub fn new(mut launch: Launch, build: Option<String>) -> git::Result<Self> {
        for name in LOCAL_VARIABLES.into_iter().filter(|name| std::env::var_os(name).is_some()) {
            // SAFETY: with no launcher open, the only other thread is one that waits for Ctrl-C.
            unsafe { std::env::remove_var(name) };
        }
        let (repository, folder) =
            Repository::around(launch.settings.cwd.as_deref().unwrap_or(Path::new(".")))?;
        let top = repository.top.to_string_lossy().into_owned();
        launch.settings.variables.push((CHECKOUT_VARIABLE.to_owned(), top));
        let prepare = launch.settings.hooks.prepare.take();
        build.iter().chain(&prepare).for_each(|script| secrets::remember_within(script));
        Ok(Self { repository, launch, build, prepare, folder })
    }

    /// `checked_out` is what came of putting the files there.
    pub fn build_in(
        &self,
        tree: &Path,
        checked_out: git::Result<()>,
        scheduler: &mut Scheduler,
        paths: &mut Paths,
    ) -> Result<()> {
        // A file's time is from a clock that may be a tick behind.
        let began = tree.metadata().and_then(|it| it.modified()).unwrap_or(SystemTime::now());
        let folder = tree.join(&self.folder);
        let checked_out = match checked_out {
            Err(error) => Err(format!("it cannot be checked out: {error}")),
            Ok(()) if folder.is_dir() => Ok(()),
            Ok(()) => Err(format!("it has no folder {}", self.folder.display())),
        };
        scheduler.checked("checkout", checked_out.map_err(LaunchError::Files))?;
        let built = scheduler.run_script("build", self.build.as_deref(), &folder);
        paths.note_build(tree, began);
        built?;
        paths.images.extend(scheduler.image(&self.launch)?.map(|id| (tree.to_owned(), id)));
        Ok(())
    }

    pub fn launch_in(&self, tree: &Path, paths: &Paths) -> Launch {
        let mut launch = paths.launch(tree, &self.launch);
        launch.settings.cwd = Some(tree.join(&self.folder));
        launch
    }
}
