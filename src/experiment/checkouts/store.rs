//! A folder of checkouts, in which a built one stays for later checks. A build is used where it was made, since
//! many hold their own path.
//!
//! Beside each checkout is a file, whose lock says that it is in use, whose text says that it is built, and whose
//! time says when it was last used. The system releases a lock when its holder dies, and the next check clears up.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::working::remove;

/// Enough for the bases of a few branches, in a few services.
const MOST_KEPT: usize = 8;
const EXTENSION: &str = "state";

pub struct Store {
    folder: PathBuf,
    held: Vec<(PathBuf, File)>,
}

impl Store {
    pub fn open(within: &Path) -> io::Result<Self> {
        let folder = std::path::absolute(within.join("coldstart-builds"))?;
        fs::create_dir_all(&folder)?;
        // A CI server may cache only what is inside the checkout.
        fs::write(folder.join(".gitignore"), "*\n")?;
        Ok(Self { folder, held: Vec::new() })
    }

    /// Gives a folder, and whether it holds the build with that key. Otherwise it does not exist yet. All have
    /// paths of one length, by which a JVM's allocation moves.
    pub fn take(&mut self, key: Option<u64>) -> io::Result<(PathBuf, bool)> {
        let _turn = self.turn()?;
        // Another check may be using that build, and running it may write to it.
        let mut names = key.into_iter().chain(std::iter::repeat_with(|| fastrand::u64(..)));
        let (tree, file) = loop {
            let tree = self.folder.join(format!("{:016x}", names.next().unwrap_or_default()));
            let file = open(&tree.with_extension(EXTENSION))?;
            match file.try_lock() {
                Ok(()) => break (tree, file),
                Err(fs::TryLockError::WouldBlock) => {}
                Err(fs::TryLockError::Error(error)) => return Err(error),
            }
        };
        let is_built = file.metadata()?.len() > 0 && tree.is_dir();
        if !is_built {
            file.set_len(0)?;
            remove(&tree)?;
        }
        file.set_modified(SystemTime::now())?;
        self.held.push((tree.clone(), file));
        Ok((tree, is_built))
    }

    /// One that cannot be marked is merely built again.
    pub fn set_kept(&mut self, tree: &Path, is_kept: bool) {
        for (_, file) in self.held.iter_mut().filter(|(own, _)| own == tree) {
            let text: &[u8] = if is_kept { b"built\n" } else { b"" };
            _ = file.set_len(0).and_then(|()| file.rewind()).and_then(|()| file.write_all(text));
        }
    }

    /// While it is held, no other check takes or removes a checkout.
    fn turn(&self) -> io::Result<Turn> {
        let file = open(&self.folder.join("lock"))?;
        file.lock().map(|()| Turn(file))
    }

    fn clear_up(&self) -> io::Result<()> {
        let _turn = self.turn()?;
        let states = self.folder.read_dir()?.flatten().map(|it| it.path());
        let states = states.filter(|it| it.extension().is_some_and(|it| it == EXTENSION));
        let mut all = Vec::from_iter(states.filter_map(|it| Some((it.metadata().ok()?, it))));
        all.sort_by_key(|(about, _)| Reverse((about.len() > 0, about.modified().ok())));
        for (at, (about, state)) in all.iter().enumerate() {
            let is_free =
                || open(state).is_ok_and(|it| it.try_lock().is_ok() && it.unlock().is_ok());
            if (at >= MOST_KEPT || about.len() == 0) && is_free() {
                // Half a build must not pass for a whole one.
                File::create(state)?;
                _ = remove(&state.with_extension("")).and_then(|()| fs::remove_file(state));
            }
        }
        Ok(())
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.held.drain(..).for_each(|(_, file)| _ = file.unlock());
        _ = self.clear_up();
    }
}

struct Turn(File);

impl Drop for Turn {
    /// A child that is being spawned holds the file open for a moment.
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}

fn open(path: &Path) -> io::Result<File> {
    File::options().create(true).truncate(false).read(true).write(true).open(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives its folder, and whether it was there.
    fn build(store: &mut Store, key: u64) -> (PathBuf, bool) {
        let (tree, is_built) = store.take(Some(key)).unwrap();
        fs::create_dir_all(&tree).unwrap();
        store.set_kept(&tree, true);
        (tree, is_built)
    }

    #[test]
    fn a_build_in_use_is_neither_shared_nor_removed_and_an_unfinished_one_goes() {
        let folder = tempfile::tempdir().unwrap();
        let open = || Store::open(folder.path()).unwrap();
        let (tree, _) = build(&mut open(), 1);
        let mut one = open();
        assert_eq!(build(&mut one, 1), (tree.clone(), true));
        one.set_kept(&tree, false);
        let (other, is_built) = open().take(Some(1)).unwrap();
        assert!(other != tree && !is_built && tree.is_dir());
        assert_eq!(other.as_os_str().len(), tree.as_os_str().len());
        drop(one);
        assert!(!tree.exists());
    }

    #[test]
    fn only_the_latest_stay() {
        let folder = tempfile::tempdir().unwrap();
        let trees = Vec::from_iter((0..=MOST_KEPT as u64).map(|key| {
            let mut store = Store::open(folder.path()).unwrap();
            let (tree, _) = build(&mut store, key);
            let used = SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(key);
            store.held[0].1.set_modified(used).unwrap();
            tree
        }));
        assert!(!trees[0].exists() && trees[1..].iter().all(|it| it.is_dir()));
    }
}
