//! Builds coldstart as it was at an earlier commit, and times that build beside this one.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::measure::{COLDSTART, in_project, median};

pub const RELEASE: &str = "7e77eb3";

pub struct Earlier {
    name: String,
    pub binary: PathBuf,
}

impl Earlier {
    /// `BESIDE` in the environment names another commit, or a binary.
    pub fn at(commit: &str) -> Self {
        let name = std::env::var("BESIDE").unwrap_or(commit.to_owned());
        let binary = if Path::new(&name).is_file() { name.clone().into() } else { built(&name) };
        Self { name, binary }
    }

    /// `seconds` measures the binary that it is given. The two take turns in going first, so that neither
    /// profits from the caches or a quiet spell.
    pub fn compare(&self, rounds: usize, seconds: impl Fn(&Path) -> f64) -> Ratios<'_> {
        let (ours, theirs) = (|| seconds(Path::new(COLDSTART)), || seconds(&self.binary));
        let ratio =
            |round| if round % 2 == 0 { ours() / theirs() } else { (theirs() / ours()).recip() };
        Ratios { to: &self.name, all: (0..rounds).map(ratio).collect() }
    }
}

/// This build's time over the earlier one's, for each round.
pub struct Ratios<'a> {
    to: &'a str,
    pub all: Vec<f64>,
}

impl fmt::Display for Ratios<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = || self.all.iter().copied();
        let [least, most] = [f64::min, f64::max].map(|pick| all().fold(self.all[0], pick));
        write!(f, "{:.2} times as long as {} ({least:.2} to {most:.2})", median(all()), self.to)
    }
}

/// Each commit is built once, and kept as `target/tmp/earlier/coldstart-HASH`.
fn built(commit: &str) -> PathBuf {
    let git = || {
        let mut git = Command::new("git");
        git.current_dir(in_project(""));
        git
    };
    let hash = output(git().args(["rev-parse", "--verify", &format!("{commit}^{{commit}}")]));
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("earlier");
    let binary = folder.join(format!("coldstart-{}", &hash[..7]));
    if !binary.exists() {
        eprintln!("building {commit}");
        fs::create_dir_all(&folder).unwrap();
        let source = tempfile::tempdir_in(&folder).unwrap();
        let archive = source.path().join("source.tar");
        output(git().args(["archive", &hash, "--output"]).arg(&archive));
        output(Command::new("tar").arg("-xf").arg(&archive).current_dir(&source));
        let build = ["build", "--release", "--locked", "--target-dir"];
        output(Command::new(env!("CARGO")).args(build).arg(&folder).current_dir(&source));
        fs::rename(folder.join("release/coldstart"), &binary).unwrap();
    }
    binary
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}
