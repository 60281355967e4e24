//! The folder that `tune` makes things in. It clears the folder, so it takes none that is not its own.
//!
//! An earlier result stays whole until a new one is. An archive fits only the paths that it was trained with, so nothing
//! is moved: the new files are made in a folder within, and the script is the last to change.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::model::launch::Launch;
use crate::runtime::tuner::Tuner;

/// It also keeps some hundred megabytes out of a commit.
const MARKER: &str = ".gitignore";
const MARKER_TEXT: &str = "# Made by coldstart tune, which replaces its files here.\n*\n";

pub const SCRIPT: &str = "start.sh";
pub const DOCKERFILE: &str = "Dockerfile";
/// And a number.
const WITHIN: &str = "tuned-";

#[derive(Debug, thiserror::Error)]
pub enum TuneError {
    #[error("--out {}: {why}", folder.display())]
    Folder { folder: PathBuf, why: String },
    #[error("cannot write {}: {cause}", file.display())]
    Write { file: PathBuf, cause: io::Error },
    #[error(
        "the remedies are for a JVM, Python, Node or Go, and coldstart's probe ran in none of those\n{0}"
    )]
    NoRemedies(String),
}

pub struct Folder {
    /// Absolute, so that a command with it works from anywhere.
    pub top: PathBuf,
    /// Where this search makes things: the top, unless that has an earlier result.
    pub path: PathBuf,
    _lock: File,
}

impl Folder {
    pub fn claim(named: &Path, launch: &Launch) -> Result<Self, TuneError> {
        let refuse = |why: &str| TuneError::Folder { folder: named.into(), why: why.into() };
        let failed = |error: io::Error| refuse(&error.to_string());
        fs::create_dir_all(named).map_err(failed)?;
        let path = named.canonicalize().map_err(failed)?;
        if path.to_str().is_none() {
            return Err(refuse("its path is not UTF-8, so no command can name it"));
        }
        let marker = path.join(MARKER);
        let is_ours = fs::read_to_string(&marker).is_ok_and(|text| text == MARKER_TEXT);
        if !is_ours && fs::read_dir(&path).map_err(failed)?.next().is_some() {
            return Err(refuse(
                "it holds files that tune did not make\nName a new or empty folder.",
            ));
        }
        let cwd = launch.settings.cwd.clone().unwrap_or_default();
        let is_inside = |word: &str| {
            let file = cwd.join(word).canonicalize();
            file.is_ok_and(|file| file.is_file() && file.starts_with(&path))
        };
        let words = launch.words();
        let parts = words.iter().flat_map(|word| word.split(['=', ':', ' ']));
        if parts.chain(words.iter().map(String::as_str)).any(is_inside) {
            return Err(refuse(
                "the command uses a file in it, which tune would replace\nName another folder.",
            ));
        }
        let mut lock = File::options().append(true).create(true).open(&marker).map_err(failed)?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            return Err(refuse("another tune is at work in it"));
        }
        if !is_ours {
            lock.write_all(MARKER_TEXT.as_bytes()).map_err(failed)?;
        }
        let mut within = (2..).map(|number| path.join(format!("{WITHIN}{number}")));
        let own = path.join(SCRIPT).exists().then(|| within.find(|it| !it.exists())).flatten();
        own.iter().try_for_each(fs::create_dir).map_err(failed)?;
        Ok(Self { path: own.unwrap_or(path.clone()), top: path, _lock: lock })
    }

    pub fn has_earlier_result(&self) -> bool {
        self.path != self.top
    }

    /// Removes what this search has made, or what one left that did not end, but for these.
    pub fn clear_but(&self, kept: &[PathBuf], tuner: &dyn Tuner) -> Result<(), TuneError> {
        clear(&self.path, kept, tuner)
    }

    /// Once the script at the top is this search's.
    pub fn remove_earlier_result(&self, tuner: &dyn Tuner) -> Result<(), TuneError> {
        let kept = [self.path.clone(), self.top.join(SCRIPT), self.top.join(DOCKERFILE)];
        if self.has_earlier_result() { clear(&self.top, &kept, tuner) } else { Ok(()) }
    }
}

impl Drop for Folder {
    /// Only a folder that is empty goes.
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.path);
    }
}

/// A file that the user has put there stays.
fn clear(folder: &Path, kept: &[PathBuf], tuner: &dyn Tuner) -> Result<(), TuneError> {
    let failed = |cause| TuneError::Write { file: folder.to_owned(), cause };
    for entry in fs::read_dir(folder).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        let is_within = name.strip_prefix(WITHIN).is_some_and(|it| it.parse::<u32>().is_ok());
        let is_made = is_within || [SCRIPT, DOCKERFILE].contains(&&*name) || tuner.makes(&name);
        if is_made && !kept.contains(&path) {
            let remove = if path.is_dir() { fs::remove_dir_all } else { fs::remove_file };
            remove(path).map_err(failed)?;
        }
    }
    Ok(())
}
