//! Follows every thread from stop to stop, and passes on all that is meant for it.

use std::borrow::Cow;
use std::fs;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use procfs_core::process::{MMPermissions, MMapPath, MemoryMaps};

use super::calls::{self, Operand};
use super::ptrace::{self, Call, Stop, Tracee};
use super::tally::{Kind, Tally};
use crate::launch::os::access::User;
use crate::launch::os::{self, proc};

#[derive(Default)]
pub struct Tracing {
    pub tally: Tally,
    spared: Option<PathBuf>,
    /// Until its first exec, the command runs coldstart's code.
    has_begun: bool,
    threads: HashMap<Tracee, Thread>,
}

#[derive(Default)]
struct Thread {
    program: Option<Program>,
    /// The call that it is in.
    entered: Option<Entered>,
}

struct Entered {
    name: Cow<'static, str>,
    file: Option<PathBuf>,
    place: u64,
}

struct Program {
    name: Arc<str>,
    /// Its name, and where its code is.
    linker: Option<(Arc<str>, Range<u64>)>,
}

/// Until nothing is left to trace. While the lock is free, no stop has been taken and not answered.
pub fn follow(tracing: &Mutex<Tracing>) {
    while ptrace::await_stop() {
        let mut tracing = tracing.lock().unwrap_or_else(PoisonError::into_inner);
        for (tracee, stop) in ptrace::stops() {
            tracing.answer(tracee, stop);
        }
    }
}

impl Tracing {
    /// Calls on the files in that folder are not counted.
    pub fn sparing(spared: Option<PathBuf>) -> Self {
        Self { spared, ..Self::default() }
    }

    fn answer(&mut self, tracee: Tracee, stop: Stop) {
        match stop {
            Stop::Ended => return drop(self.threads.remove(&tracee)),
            Stop::Paused => return tracee.leave_paused(),
            Stop::Signal(signal) => return tracee.resume(signal),
            Stop::Exec => {
                let before = self.threads.remove(&tracee.before_exec().unwrap_or(tracee));
                let entered = before.and_then(|it| it.entered);
                self.threads.insert(tracee, Thread { program: None, entered });
                self.has_begun = true;
            }
            Stop::Call => match tracee.call() {
                Some(Call::Entry { arch, number, arguments, place }) => {
                    let name = calls::name(arch, number);
                    let file = file_of(tracee, &name, arguments);
                    self.threads.entry(tracee).or_default().entered =
                        Some(Entered { name, file, place });
                }
                Some(Call::Exit { error }) => self.count(tracee, error),
                None => {}
            },
            Stop::Other => {}
        }
        tracee.resume(0);
    }

    fn count(&mut self, tracee: Tracee, error: Option<i32>) {
        // A new thread may begin by returning from its parent's call.
        let Some(thread) = self.threads.get_mut(&tracee) else { return };
        let Some(Entered { name, file, place }) = thread.entered.take() else { return };
        let is_spared = file.as_ref().zip(self.spared.as_ref()).is_some_and(|(file, folder)| {
            // The command itself may be a shim in there.
            file.starts_with(folder) && name != "execve"
        });
        if !self.has_begun || is_spared {
            return;
        }
        let program = thread.program.get_or_insert_with(|| Program::of(tracee));
        let linker = program.linker_at(place, file.as_deref());
        let kind = Kind {
            program: linker.unwrap_or(&program.name).clone(),
            is_linker: linker.is_some(),
            call: name,
            error,
            folder: file.map(|file| file.parent().unwrap_or(&file).to_owned()),
        };
        self.tally.add(kind, os::now());
    }
}

impl Program {
    fn of(Tracee(id): Tracee) -> Self {
        let id = id as u32;
        let comm = || Some(fs::read_to_string(proc::path(id, "comm")).ok()?.trim_end().to_owned());
        let name = proc::executable_name(id).or_else(comm).unwrap_or_default();
        let maps = proc::read::<MemoryMaps>(id, "maps").into_iter().flatten();
        let linker = maps.filter(|it| it.perms.contains(MMPermissions::EXECUTE)).find_map(|map| {
            let MMapPath::Path(file) = &map.pathname else { return None };
            let name = file.file_name()?.to_str()?;
            let is_linker = name.starts_with("ld") && name.contains(".so");
            is_linker.then(|| (name.into(), map.address.0..map.address.1))
        });
        Self { name: name.into(), linker }
    }

    /// musl's linker is also its C library, and so makes every call.
    fn linker_at(&self, place: u64, file: Option<&Path>) -> Option<&Arc<str>> {
        let (name, code) = self.linker.as_ref()?;
        let is_library = || {
            file.and_then(Path::file_name).is_some_and(|it| it.to_string_lossy().contains(".so"))
        };
        (code.contains(&place) && (!name.contains("musl") || is_library())).then_some(name)
    }
}

/// As an absolute path. None for a socket or a pipe, and where the system does not tell.
fn file_of(tracee: Tracee, call: &str, arguments: [u64; 6]) -> Option<PathBuf> {
    let (path, from) = match calls::operand(call) {
        Operand::Path(at) => (tracee.path_at(arguments[at])?, libc::AT_FDCWD),
        Operand::PathAt(at) => (tracee.path_at(arguments[at])?, arguments[at - 1] as i32),
        Operand::Descriptor => (PathBuf::new(), arguments[0] as i32),
        Operand::None => return None,
    };
    let link = if from == libc::AT_FDCWD { "cwd".to_owned() } else { format!("fd/{from}") };
    let whole = match path.is_absolute() {
        true => path,
        false => target_of(tracee.0 as u32, &link)?.join(path),
    };
    whole.is_absolute().then(|| without_dots(&whole))
}

fn target_of(thread: u32, link: &str) -> Option<PathBuf> {
    let read = || fs::read_link(proc::path(thread, link));
    match read() {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            let _acting = User::of(thread)?.act();
            read().ok()
        }
        target => target.ok(),
    }
}

/// By its text alone, since it need not exist.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            part => plain.push(part),
        }
    }
    plain
}
