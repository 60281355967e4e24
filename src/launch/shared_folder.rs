//! The temporary folder that a program shares with coldstart.
//!
//! A program that root starts may become any user, and must still load its probe and write its
//! events. So anyone may pass through this folder, though no one else may list it. The probes' code is
//! public, since command lines name it. The files of a run are in a folder whose name is a secret,
//! which only the environment carries: unlike a command line, no other user can read that.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempDir};

use crate::replace::folder_of;
use crate::runtime;
use crate::runtime::permissions::{is_executable_by_all, is_root, publish_contents, set_mode};

const OWNER_ONLY: u32 = 0o700;
const UNLISTED: u32 = 0o711;
pub const WRITABLE: u32 = 0o622;
pub const READABLE_AND_WRITABLE: u32 = 0o666;

pub struct SharedFolder {
    folder: TempDir,
    /// For the files of runs. It must never stand on a command line.
    pub secret: PathBuf,
}

impl SharedFolder {
    /// With the probes installed.
    pub fn create() -> io::Result<Self> {
        let own = std::path::absolute(std::env::temp_dir())?;
        // Root's TMPDIR may be closed to others, as `pam_tmpdir` and macOS make it.
        let is_closed = is_root() && !own.ancestors().all(is_executable_by_all);
        // A JVM in the C locale finds no jar under other letters, and these end a path in a variable or a flag.
        let is_plain =
            own.to_str().is_some_and(|it| it.is_ascii() && !it.contains([':', '=', '"']));
        if cfg!(unix)
            && (is_closed || !is_plain)
            && let Ok(common) = Self::create_in("/tmp".as_ref())
        {
            return Ok(common);
        }
        Self::create_in(&own)
    }

    pub fn create_in(parent: &Path) -> io::Result<Self> {
        let folder = private_folder(parent)?;
        runtime::ALL.iter().try_for_each(|it| it.install(folder.path()))?;
        publish_contents(folder.path())?;
        let secret = folder.path().join(random_name()?);
        fs::create_dir(&secret)?;
        set_mode(&secret, if is_root() { UNLISTED } else { OWNER_ONLY })?;
        set_mode(folder.path(), UNLISTED)?;
        Ok(Self { folder, secret })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// The names of `tempfile` can be told from one another.
pub fn random_name() -> io::Result<String> {
    let mut random = [0; 16];
    getrandom::fill(&mut random).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(format!("{:032x}", u128::from_ne_bytes(random)))
}

pub fn private_folder(parent: &Path) -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(OWNER_ONLY));
    builder.prefix("coldstart-").tempdir_in(std::path::absolute(parent)?)
}

/// It has its mode by the time that a probe can find it.
pub fn create_file(path: &Path, mode: u32) -> io::Result<File> {
    let file = NamedTempFile::new_in(folder_of(path))?;
    set_mode(file.path(), mode)?;
    Ok(file.persist(path)?)
}
