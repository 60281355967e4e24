//! A commit's files in a folder of their own.
//!
//! It is a clone that borrows the objects. A linked work tree would be entered in the user's repository, and so
//! would its submodules.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::git::{GitError, Result, git};

/// `source` is the user's checkout, or the repository of one of its submodules.
pub fn check_out(source: &Path, hash: &str, tree: &Path) -> Result<()> {
    let clone =
        ["clone", "--quiet", "--shared", "--no-checkout", "--origin=origin", "--"].map(OsStr::new);
    git(Path::new("."), &[&clone[..], &[source.as_os_str(), tree.as_os_str()]].concat())?;
    // A shallow repository lends nothing, and gives only its branches.
    if !has(tree, hash) {
        git(tree, &["fetch", "--quiet", "--update-shallow", "origin", hash])?;
    }
    // For relative URLs of submodules, and for what a partial clone or LFS has yet to fetch.
    for (key, value) in settings(source, &[], r"^remote\..*\.(url|promisor|partialclonefilter)$") {
        git(tree, &["config", &key, &value])?;
    }
    let checkout = ["checkout", "--quiet", "--no-recurse-submodules", "--detach", hash];
    git(tree, &[&["-c", "core.hooksPath=/dev/null"][..], &checkout].concat())?;
    for (key, path) in settings(tree, &["--file=.gitmodules"], r"^submodule\..*\.path$") {
        let name = &key["submodule.".len()..key.len() - ".path".len()];
        let Ok(wanted) = git(tree, &["rev-parse", "--verify", &format!("HEAD:{path}")]) else {
            continue;
        };
        if let Some(local) = submodule(source, name, &path).filter(|it| has(it, &wanted)) {
            check_out(&local, &wanted, &tree.join(&path))?;
        } else {
            git(tree, &["submodule", "--quiet", "update", "--init", "--recursive", "--", &path])
                .map_err(|error| GitError(format!("the submodule {path}: {error}")))?;
        }
    }
    Ok(())
}

fn has(repository: &Path, hash: &str) -> bool {
    git(repository, &["cat-file", "-e", &format!("{hash}^{{commit}}")]).is_ok()
}

fn settings(repository: &Path, place: &[&str], pattern: &str) -> Vec<(String, String)> {
    let words = [&["config", "--null"], place, &["--get-regexp", pattern]].concat();
    let printed = git(repository, &words).unwrap_or_default();
    let pairs = printed.split('\0').filter_map(|setting| setting.split_once('\n'));
    pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}

/// The user's own copy, which spares the network.
fn submodule(source: &Path, name: &str, path: &str) -> Option<PathBuf> {
    let stored = git(source, &["rev-parse", "--git-path", &format!("modules/{name}")]).ok();
    let in_checkout = Some(source.join(path)).filter(|it| it.join(".git").exists());
    in_checkout.or(stored.map(|it| source.join(it)).filter(|it| it.is_dir()))
}
