//! Reads a repository's history. Nothing here writes to it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use foldhash::HashMap;
use itertools::Itertools;

use crate::model::{Commit, secrets};

/// With these, git would work on the user's repository from any folder. A git hook has them set.
pub const LOCAL_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct GitError(pub String);

pub type Result<T> = std::result::Result<T, GitError>;

pub struct Repository {
    /// The top of the user's checkout.
    pub top: PathBuf,
}

/// Gives what it prints.
pub fn git(folder: &Path, words: &[impl AsRef<OsStr>]) -> Result<String> {
    git_with(&[], folder, words)
}

/// The settings hold for this command alone. They go through its environment, since one may be a token.
pub fn git_with(
    settings: &[(String, String)],
    folder: &Path,
    words: &[impl AsRef<OsStr>],
) -> Result<String> {
    const COUNT: &str = "GIT_CONFIG_COUNT";
    let mut command = Command::new("git");
    let inherited: usize = std::env::var(COUNT).ok().and_then(|it| it.parse().ok()).unwrap_or(0);
    for ((key, value), at) in settings.iter().zip(inherited..) {
        command.env(format!("GIT_CONFIG_KEY_{at}"), key).env(COUNT, (at + 1).to_string());
        command.env(format!("GIT_CONFIG_VALUE_{at}"), value);
    }
    let output = command.arg("-C").arg(folder).args(words).stdin(Stdio::null()).output();
    let output = output.map_err(|error| GitError(format!("cannot run git: {error}")))?;
    let [printed, complaint] =
        [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).trim_end().to_owned());
    let fault = || GitError(secrets::mask_message(&complaint).replace("fatal: ", "git: "));
    output.status.success().then_some(printed).ok_or_else(fault)
}

impl Repository {
    /// Also gives the way from its top to that folder.
    pub fn around(folder: &Path) -> Result<(Self, PathBuf)> {
        let top = git(folder, &["rev-parse", "--show-toplevel"])?.into();
        Ok((Self { top }, git(folder, &["rev-parse", "--show-prefix"])?.into()))
    }

    pub fn commit(&self, name: &str) -> Result<Commit> {
        let wanted = format!("{name}^{{commit}}");
        let hash = git(&self.top, &["rev-parse", "--verify", "--end-of-options", &wanted]);
        let found = hash.ok().and_then(|hash| self.log(&["--no-walk", &hash]).ok()?.pop());
        found.ok_or_else(|| GitError(format!("there is no commit `{name}`{}", self.if_shallow())))
    }

    fn if_shallow(&self) -> &'static str {
        match git(&self.top, &["rev-parse", "--is-shallow-repository"]).as_deref() {
            Ok("true") => "\nThis clone is shallow: `git fetch --unshallow` gets the rest.",
            _ => "",
        }
    }

    fn log(&self, which: &[&str]) -> Result<Vec<Commit>> {
        let words = [&["rev-list", "--format=%x00%H%x00%ct%x00%P%x00%s"], which, &["--"]].concat();
        let commit = |line: &str| {
            let ["", hash, time, parents, subject] = line.split('\0').collect_array()? else {
                return None;
            };
            let parents = parents.split_whitespace().map(str::to_owned).collect();
            let (subject, time) = (secrets::masked(subject), time.parse().ok()?);
            Some(Commit { hash: hash.to_owned(), subject, time, parents })
        };
        Ok(git(&self.top, &words)?.lines().filter_map(commit).collect())
    }

    /// From the one to the other, each a parent of the next: its first that leads there.
    pub fn line(&self, from: &Commit, to: &Commit) -> Result<Vec<Commit>> {
        let between = self.log(&["--ancestry-path", &format!("{}..{}", from.hash, to.hash)])?;
        let by_hash: HashMap<&str, &Commit> =
            between.iter().chain([from]).map(|it| (&*it.hash, it)).collect();
        let earlier =
            |it: &&Commit| it.parents.iter().find_map(|parent| by_hash.get(&**parent).copied());
        let mut line = Vec::from_iter(std::iter::successors(Some(to), earlier).cloned());
        line.reverse();
        if line.len() > 1 {
            return Ok(line);
        }
        if from == to {
            return Err(GitError(format!("both ends are the commit {}", from.short())));
        }
        let advice = match self.merge_base(from, to) {
            Some(base) if base == *to => "\nThe earlier one comes first.".to_owned(),
            Some(base) => format!("\nThe last commit that they share is {}.", base.short()),
            None => self.if_shallow().to_owned(),
        };
        Err(GitError(format!("{} is no ancestor of {}{advice}", from.short(), to.short())))
    }

    /// The last commit that the checkout shares with that branch or commit, and the name by which it was found.
    /// A CI server's clone has a branch only under the name of its remote.
    pub fn base_with(&self, name: &str) -> Result<(String, Commit)> {
        let head = self.commit("HEAD")?;
        let mut names = [name.to_owned(), format!("origin/{name}")].into_iter();
        let other = names.find_map(|name| Some((self.commit(&name).ok()?, name)));
        let lack = match other {
            None => format!("there is no branch or commit `{name}` here"),
            Some((other, name)) => match self.merge_base(&head, &other) {
                Some(base) => return Ok((name, base)),
                None if self.if_shallow().is_empty() => {
                    return Err(GitError(format!("the checkout shares no commit with {name}")));
                }
                None => format!("this clone is too shallow to have the merge base with {name}"),
            },
        };
        let (branch, is_whole) = (name.trim_start_matches("origin/"), self.if_shallow().is_empty());
        let fetch = if is_whole { "git fetch" } else { "git fetch --unshallow" };
        let is_branch =
            !branch.contains(['~', '^']) && !branch.chars().all(|it| it.is_ascii_hexdigit());
        let what = if is_branch {
            format!(" {branch}:refs/remotes/origin/{branch}")
        } else {
            String::new()
        };
        Err(GitError(format!(
            "{lack}\nGet it with `{fetch} origin{what}`. In CI, check out with `fetch-depth: 0` on GitHub, \
             or with `GIT_DEPTH: 0` on GitLab."
        )))
    }

    fn merge_base(&self, one: &Commit, other: &Commit) -> Option<Commit> {
        self.commit(&git(&self.top, &["merge-base", &one.hash, &other.hash]).ok()?).ok()
    }

    /// The lines that a merge brought to that parent of its own, each from where it had parted.
    pub fn branches(&self, merge: &Commit, parent: &Commit) -> Vec<Vec<Commit>> {
        let others = merge.parents.iter().filter(|it| **it != parent.hash);
        let tips = others.filter_map(|it| self.commit(it).ok());
        tips.filter_map(|tip| self.line(&self.merge_base(parent, &tip)?, &tip).ok()).collect()
    }
}
