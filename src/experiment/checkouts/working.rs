//! The user's checkout as it is, in a folder of its own: its commit, and what is not committed yet.

use std::path::Path;
use std::{fs, io};

use super::commit::check_out;
use super::git::{GitError, Result, git};

/// Without what git ignores, which no commit has either. Gives the number of files that differ from the commit.
pub fn copy_working_tree(source: &Path, tree: &Path) -> Result<usize> {
    check_out(source, &git(source, &["rev-parse", "--verify", "HEAD"])?, tree)?;
    let status = ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames"];
    let all = ["--untracked-files=all", "--ignore-submodules=none"];
    let listed = git(source, &[&status[..], &all].concat())?;
    let changes = Vec::from_iter(listed.split('\0').filter_map(|it| it.split_at_checked(3)));
    let failed = |place: &str, error| GitError(format!("{place}: {error}"));
    // All go first, since a folder may have taken the place of a file.
    for (_, place) in &changes {
        remove(&tree.join(place)).map_err(|it| failed(place, it))?;
    }
    for (_, place) in changes.iter().filter(|(status, _)| !status.contains('D')) {
        let (from, to) = (source.join(place), tree.join(place));
        if from.is_symlink() || !from.is_dir() {
            copy(&from, &to).map_err(|it| failed(place, it))?;
        } else if from.join(".git").exists() && git(&from, &["rev-parse", "HEAD"]).is_ok() {
            copy_working_tree(&from, &to)?;
        }
    }
    Ok(changes.len())
}

pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(it) if it.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    remove(to)?;
    #[cfg(unix)]
    if from.is_symlink() {
        return std::os::unix::fs::symlink(fs::read_link(from)?, to);
    }
    fs::copy(from, to).map(drop)
}
