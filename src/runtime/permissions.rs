//! Who may use the files of a probe, since a program may change its user. Only Unix has such modes.

use std::io;
use std::path::Path;

/// Whatever the umask.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    #[cfg(unix)]
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))?;
    Ok(())
}

/// Lets anyone read all that is inside the folder. What its links point to stays as it is.
pub fn publish_contents(folder: &Path) -> io::Result<()> {
    walkdir::WalkDir::new(folder).min_depth(1).into_iter().try_for_each(|entry| {
        let entry = entry?;
        match entry.file_type() {
            kind if kind.is_symlink() => Ok(()),
            kind => set_mode(entry.path(), if kind.is_dir() { 0o755 } else { 0o644 }),
        }
    })
}

/// Whether anyone may run this program, or pass through this folder.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn is_executable_by_all(path: &Path) -> bool {
    cfg_select! {
        unix => path.metadata().is_ok_and(|it| std::os::unix::fs::MetadataExt::mode(&it) & 1 != 0),
        _ => true,
    }
}

pub fn is_root() -> bool {
    cfg_select! {
        unix => rustix::process::geteuid().is_root(),
        _ => false,
    }
}
