//! The duties of a container's first process: signals go on to the program, and orphans are reaped.

use std::io::{self, IsTerminal};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};

use libc::c_int;
use procfs_core::process::Stat;
use rustix::process::{Pid, WaitOptions, waitpid};
use signal_hook::iterator::Signals;

use crate::launch::os::proc;
use crate::launch::{LaunchError, Result, interrupt};

/// These tell of coldstart's own process, or cannot be caught.
const OWN: [c_int; 13] = [
    libc::SIGABRT,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGKILL,
    libc::SIGPIPE,
    libc::SIGSEGV,
    libc::SIGSTOP,
    libc::SIGSYS,
    libc::SIGTRAP,
    libc::SIGTTIN,
    libc::SIGTTOU,
    libc::SIGXFSZ,
];

/// It holds the signals that come before the program is there.
pub struct Init(Signals);

impl Init {
    pub fn new() -> Result<Self> {
        let all = (1..32).chain(libc::SIGRTMIN()..=libc::SIGRTMAX()).filter(|it| !OWN.contains(it));
        Signals::new(all).map(Self).map_err(|error| LaunchError::System("catch signals", error))
    }

    /// `program` is a child, which the launcher reaps.
    pub fn serve(mut self, program: u32) {
        // SAFETY: it takes no pointer. The id is a child's, which stays its own until coldstart ends.
        let send = move |signal| unsafe { libc::kill(program as i32, signal) };
        if let Some(group) = Pid::from_raw(program as i32).filter(|_| io::stdin().is_terminal()) {
            // It is in a group of its own, and may have been stopped for reading the terminal.
            let _ = rustix::termios::tcsetpgrp(io::stdin(), group);
            send(libc::SIGCONT);
        }
        std::thread::spawn(move || {
            for signal in self.0.forever() {
                if [libc::SIGTERM, libc::SIGINT].contains(&signal) {
                    interrupt::request();
                }
                match signal {
                    libc::SIGCHLD if std::process::id() == 1 => reap_all_since(program),
                    libc::SIGCHLD => {}
                    _ => _ = send(signal),
                }
            }
        });
    }
}

/// An older child is a helper of coldstart's, which is waited for elsewhere.
fn reap_all_since(program: u32) {
    let age = |pid| proc::read::<Stat>(pid, "stat").map(|it| (it.starttime, pid));
    let since = age(program);
    for pid in
        proc::pids().filter(|pid| age(*pid) > since).filter_map(|it| Pid::from_raw(it as i32))
    {
        let _ = waitpid(Some(pid), WaitOptions::NOHANG);
    }
}

/// In one step, since a probe may be about to make the file again.
pub fn discard_writes_to(file: &Path) {
    let link = file.with_extension("null");
    let _ =
        std::os::unix::fs::symlink("/dev/null", &link).and_then(|()| std::fs::rename(link, file));
}

/// As an engine reports it.
pub fn code_of(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|it| 128 + it)).unwrap_or(1) as u8
}

/// Returns only if that fails.
pub fn replace_with(command: &mut Command) -> io::Error {
    command.exec()
}
