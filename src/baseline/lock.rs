//! Keeps two writers of one baseline apart. The system releases the lock when its holder dies.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::replace::folder_of;

/// The file itself cannot be locked, since each write puts a new one in its place. Its folder is,
/// which leaves nothing in the repository. Where a folder cannot be (Windows, NFS), a side file is.
pub fn beside(path: &Path) -> io::Result<File> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let locked = |file: File| file.lock().map(|()| file);
    File::open(folder_of(&path)).and_then(locked).or_else(|_| {
        let side = folder_of(&path).join(".coldstart.lock");
        File::options().create(true).truncate(false).write(true).open(side).and_then(locked)
    })
}
