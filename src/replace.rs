//! Replaces a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Finds out, before any long work, whether [`replace`] could write there.
pub fn check_writable(path: &Path) -> io::Result<()> {
    match target(path)? {
        Some(path) if nameless(&path).is_some() => Ok(()),
        Some(path) => beside(&path, |name| File::create_new(name)).map(drop),
        None => Ok(()),
    }
}

pub fn replace(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::new(file);
        write(&mut out)?;
        out.flush()
    };
    let Some(path) = target(path)? else {
        return fill(&File::options().append(true).open(path)?);
    };
    let complete = |file: &File| {
        fill(file)?;
        if let Ok(old) = fs::metadata(&path) {
            file.set_permissions(old.permissions())?;
        }
        file.sync_all()
    };
    let temporary = match nameless(&path) {
        Some(file) => complete(&file)
            .and_then(|()| beside(&path, |name| give_name(&file, name)))?
            .into_temp_path(),
        None => {
            let named = beside(&path, |name| File::create_new(name))?;
            complete(named.as_file())?;
            named.into_temp_path()
        }
    };
    Ok(temporary.persist(&path)?)
}

/// For whoever may read it.
pub fn make_executable(path: &Path) -> io::Result<()> {
    let permissions = fs::metadata(path)?.permissions();
    #[cfg(unix)]
    let permissions = {
        use std::os::unix::fs::PermissionsExt;
        fs::Permissions::from_mode(permissions.mode() | (permissions.mode() & 0o444) >> 2)
    };
    fs::set_permissions(path, permissions)
}

/// Whether two paths name one file, which need not exist yet.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    let resolve = |path: &Path| {
        let path = target(path).ok()??;
        Some(folder_of(&path).canonicalize().ok()?.join(path.file_name()?))
    };
    resolve(one).is_some_and(|one| Some(one) == resolve(other))
}

/// The file to rename onto: a link's target, so that the link survives. None for a device or a
/// pipe, which can only be written in place.
fn target(path: &Path) -> io::Result<Option<PathBuf>> {
    let is_descriptor =
        ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|p| path.starts_with(p));
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => Err(io::Error::other("it is a folder")),
        Ok(found) if found.is_file() && !is_descriptor => path.canonicalize().map(Some),
        Ok(_) => Ok(None),
        Err(_) if !folder_of(path).is_dir() => Err(io::Error::other("its folder does not exist")),
        Err(_) => Ok(Some(path.to_owned())),
    }
}

pub fn folder_of(path: &Path) -> &Path {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    folder.unwrap_or(Path::new("."))
}

fn beside<T>(
    path: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    // Not `tempfile_in`, whose files only their owner can read, and whose errors name them.
    tempfile::Builder::new().prefix(".coldstart-").make_in(folder_of(path), make)
}

/// A file beside `path` that goes with the process, however that ends, until it is given a name.
#[cfg(target_os = "linux")]
fn nameless(path: &Path) -> Option<File> {
    use std::os::unix::fs::OpenOptionsExt;
    let file = File::options().write(true).custom_flags(libc::O_TMPFILE).open(folder_of(path));
    file.ok().filter(|_| Path::new("/proc/self/fd").exists())
}

#[cfg(target_os = "linux")]
fn give_name(file: &File, name: &Path) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, linkat};
    let open = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file));
    Ok(linkat(CWD, open, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

#[cfg(not(target_os = "linux"))]
fn nameless(_path: &Path) -> Option<File> {
    None
}

#[cfg(not(target_os = "linux"))]
fn give_name(_file: &File, _name: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(target_os = "linux")]
    fn until_the_new_file_is_whole_the_folder_has_only_the_old_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report");
        let state =
            || (folder.path().read_dir().unwrap().count(), fs::read_to_string(&path).unwrap());
        fs::write(&path, "old").unwrap();
        let write = |out: &mut dyn Write| {
            out.write_all(b"new").and_then(|()| out.flush())?;
            assert_eq!(state(), (1, "old".into()));
            Ok(())
        };
        replace(&path, write).unwrap();
        assert_eq!(state(), (1, "new".into()));
    }
}
