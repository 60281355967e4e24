//! Stands in for a program that a script runs, to give it other arguments or variables than its neighbours get.
//!
//! A shim is coldstart's own binary, which replaces itself with the program. A shell script would
//! be slower, and would drop variables such as `spring.profiles.active`. It lies in a mirror, a
//! folder that repeats the program's path, so its own path tells it what to run.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

use super::permissions::{is_executable_by_all, set_mode};
use super::probe::Spawn;
use crate::model::launch::Launch;

const MIRROR: &str = "coldstart-mirror-";

pub struct Mirror {
    root: PathBuf,
}

impl Mirror {
    /// Has a shim for each of `programs`, and a link to each of `neighbours`. It fails on Windows,
    /// where no process can replace itself, and in a folder whose files cannot be run.
    pub fn of(
        folder: &Path,
        programs: &BTreeSet<PathBuf>,
        neighbours: &BTreeSet<PathBuf>,
    ) -> io::Result<Self> {
        if !cfg!(unix) || !programs.iter().chain(neighbours).all(|it| can_be_mirrored(it)) {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let real = Vec::from_iter(programs.iter().map(|it| it.canonicalize().ok()));
        let id =
            BuildHasherDefault::<DefaultHasher>::default().hash_one((programs, neighbours, real));
        let mirror = Self { root: folder.canonicalize()?.join(format!("{MIRROR}{id:x}")) };
        if !mirror.root.exists() {
            let remove = |_: &_| _ = fs::remove_dir_all(&mirror.root);
            mirror.fill(programs, neighbours).inspect_err(remove)?;
        }
        Ok(mirror)
    }

    fn fill(&self, programs: &BTreeSet<PathBuf>, neighbours: &BTreeSet<PathBuf>) -> io::Result<()> {
        // All folders come before any link, so that nothing is ever written through one.
        let folders = programs.iter().chain(neighbours).flat_map(|it| it.ancestors().skip(1));
        let folders = BTreeSet::from_iter(folders);
        for folder in &folders {
            fs::create_dir(self.image(folder))?;
            set_mode(&self.image(folder), 0o755)?;
        }
        let mut binary = env::current_exe()?;
        for program in programs {
            let (image, real) = (self.image(program), program.canonicalize()?);
            if program.is_symlink() && programs.contains(&real) {
                link(&self.image(&real), &image)?;
                continue;
            }
            if !is_executable_by_all(&binary) || fs::hard_link(&binary, &image).is_err() {
                fs::copy(&binary, &image)?;
                set_mode(&image, 0o755)?;
            }
            which::which(&image).map_err(io::Error::other)?;
            binary = image;
        }
        let mut others =
            neighbours.difference(programs).filter(|it| !folders.contains(it.as_path()));
        others.try_for_each(|it| link(it, &self.image(it)))
    }

    pub fn image(&self, path: &Path) -> PathBuf {
        OsString::from_iter([self.root.as_os_str(), path.as_os_str()]).into()
    }

    /// Puts the image of this program's folder just before that folder, so that no other name changes its meaning.
    pub fn put_on_path(&self, program: &Path, launch: &Launch, spawn: &mut Spawn) {
        let set = spawn.variables.iter().rfind(|(name, _)| *name == "PATH").map(|it| it.1.clone());
        let path = set.or(launch.settings.variable("PATH").map(Into::into)).unwrap_or_default();
        let mut folders = Vec::from_iter(env::split_paths(&path));
        if let Some(at) = folders.iter().position(|it| Some(it.as_path()) == program.parent()) {
            let image = self.image(&folders[at]);
            if !folders.contains(&image) {
                folders.insert(at, image);
                spawn.variables.extend(env::join_paths(folders).map(|path| ("PATH", path)));
            }
        }
    }
}

pub fn can_be_mirrored(path: &Path) -> bool {
    path.is_absolute() && path.components().all(|it| it != Component::ParentDir)
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn link(target: &Path, at: &Path) -> io::Result<()> {
    #[cfg(unix)]
    std::os::unix::fs::symlink(target, at)?;
    Ok(())
}

/// This process, where it has been started in a program's place.
pub struct Shim {
    pub program: PathBuf,
    /// Where the probes are.
    pub folder: PathBuf,
    /// The program's name, and its arguments.
    pub words: Vec<OsString>,
    /// What to set, or else to remove.
    pub variables: Vec<(OsString, Option<OsString>)>,
}

impl Shim {
    /// The program is to see nothing of the mirror: its flags go into baselines, and it may outlive the run.
    pub fn current() -> Option<Self> {
        let own = env::current_exe().ok()?;
        let is_root = |it: &&Path| {
            it.file_name().and_then(OsStr::to_str).is_some_and(|name| name.starts_with(MIRROR))
        };
        let root = own.ancestors().filter(is_root).last()?;
        let prefix = root.to_str()?;
        let restored = |text: &OsStr| {
            text.to_str()
                .filter(|it| it.contains(prefix))
                .map(|it| without_mirror(it, prefix).into())
        };
        let variables = env::vars_os().filter_map(|(name, it)| Some((name, Some(restored(&it)?))));
        Some(Self {
            program: Path::new("/").join(own.strip_prefix(root).ok()?),
            folder: root.parent()?.to_owned(),
            words: env::args_os().map(|word| restored(&word).unwrap_or(word)).collect(),
            variables: variables.collect(),
        })
    }

    /// Whether the command has replaced itself with this process, which is then no helper.
    pub fn is_the_command(&self) -> bool {
        let parent = cfg_select! {
            unix => std::os::unix::process::parent_id(),
            _ => 0,
        };
        env::var("COLDSTART_LAUNCH").is_ok_and(|it| it.starts_with(&format!("{parent}:")))
    }

    /// Returns only if the program cannot be run, with a shell's status for that.
    pub fn run(self) -> ExitCode {
        let mut command = Command::new(&self.program);
        command.args(&self.words[1..]);
        for (name, value) in self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let error: io::Error = cfg_select! {
            unix => {{
                use std::os::unix::process::CommandExt;
                command.arg0(&self.words[0]).exec()
            }}
            _ => io::ErrorKind::Unsupported.into(),
        };
        eprintln!("{}: {error}", self.program.display());
        ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
    }
}

/// An image that stands just before its original, as on the PATH, is left out.
fn without_mirror(text: &str, root: &str) -> String {
    let parts = Vec::from_iter(text.split(':'));
    let is_added = |at: usize| {
        parts[at].strip_prefix(root).is_some_and(|original| parts.get(at + 1) == Some(&original))
    };
    let kept = (0..parts.len()).filter(|at| !is_added(*at)).map(|at| parts[at].replace(root, ""));
    Vec::from_iter(kept).join(":")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_sees_its_paths_as_they_were() {
        for (given, seen) in [
            ("/a:/m/usr/bin:/usr/bin::/b", "/a:/usr/bin::/b"),
            ("/m/jdk/bin:/usr/bin", "/jdk/bin:/usr/bin"),
            ("-Dstore=/m/jdk/lib/cacerts", "-Dstore=/jdk/lib/cacerts"),
        ] {
            assert_eq!(without_mirror(given, "/m"), seen);
        }
    }
}
