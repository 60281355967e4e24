//! A commit's files in a folder of their own.
//!
//! It is a repository that borrows the objects. A linked work tree would be entered in the user's repository, and so
//! would its submodules. `git clone` takes nothing from a clone that is both shallow and partial, nor from another
//! user's unless its `.git` is listed as safe too.

use std::fs;
use std::path::{Path, PathBuf};

use super::git::{GitError, Result, git, git_with};

/// For relative URLs of submodules, and for what a partial clone or LFS has yet to fetch.
const REMOTES: &str = r"^remote\..*\.(url|promisor|partialclonefilter)$";
/// What lets those fetches in. A CI system puts its token into the checkout's own settings.
const ACCESS: &str = r"^(http|credential|url)\.|^core\.sshcommand$";

/// `source` is the user's checkout, or the repository of one of its submodules.
pub fn check_out(source: &Path, hash: &str, tree: &Path) -> Result<()> {
    borrow(source, tree)?;
    for (key, value) in settings(source, &[], REMOTES) {
        git(tree, &["config", &key, &value])?;
    }
    let access = settings(source, &["--local", "--includes"], ACCESS);
    let checkout = ["checkout", "--quiet", "--no-recurse-submodules", "--detach", hash];
    git_with(&access, tree, &[&["-c", "core.hooksPath=/dev/null"][..], &checkout].concat())?;
    for (key, path) in settings(tree, &["--file=.gitmodules"], r"^submodule\..*\.path$") {
        let name = &key["submodule.".len()..key.len() - ".path".len()];
        let Ok(wanted) = git(tree, &["rev-parse", "--verify", &format!("HEAD:{path}")]) else {
            continue;
        };
        if let Some(local) = submodule(source, name, &path).filter(|it| has(it, &wanted)) {
            check_out(&local, &wanted, &tree.join(&path))?;
        } else {
            let update = ["submodule", "--quiet", "update", "--init", "--recursive", "--", &path];
            git_with(&access, tree, &update)
                .map_err(|error| GitError(format!("the submodule {path}: {error}")))?;
        }
    }
    Ok(())
}

/// By the files of gitrepository-layout(5). A build may take its version from the tags.
fn borrow(source: &Path, tree: &Path) -> Result<()> {
    let failed = |error| GitError(format!("{}: {error}", tree.display()));
    let place = |name| Ok(source.join(git(source, &["rev-parse", "--git-path", name])?));
    let format = git(source, &["rev-parse", "--show-object-format"])?;
    fs::create_dir_all(tree).map_err(failed)?;
    git(tree, &["-c", "init.defaultRefFormat=files", "init", "--object-format", &format])?;
    let list = ["for-each-ref", "--format=%(objectname) %(refname)"];
    let names = git(source, &[&list[..], &["refs/heads", "refs/remotes", "refs/tags"]].concat())?;
    for (file, text) in [
        ("objects/info/alternates", place("objects")?.to_string_lossy().into_owned()),
        ("shallow", fs::read_to_string(place("shallow")?).unwrap_or_default()),
        ("packed-refs", names),
    ] {
        if !text.is_empty() {
            let lines = format!("{}\n", text.trim_end());
            fs::write(tree.join(".git").join(file), lines).map_err(failed)?;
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
