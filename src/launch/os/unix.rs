//! What all Unix systems share.

use std::fs::File;
use std::io;
use std::net::{SocketAddr, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd, retry_on_intr};
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid,
};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions, Winsize};

use super::request::Request;
use crate::model::{Nanos, Usage};
use crate::runtime::trace::StackSignal;

pub const SHELL: &str = "sh";

pub fn pass_script<'a>(shell: &'a mut Command, script: &str) -> &'a mut Command {
    shell.args(["-c", script])
}

/// The clock of Java's `System.nanoTime`, Python's `time.monotonic_ns` and Node's `hrtime`.
pub fn now() -> Nanos {
    #[cfg(target_os = "macos")]
    const CLOCK: libc::clockid_t = libc::CLOCK_UPTIME_RAW;
    #[cfg(not(target_os = "macos"))]
    const CLOCK: libc::clockid_t = libc::CLOCK_MONOTONIC;
    let mut time = libc::timespec::default();
    // SAFETY: the pointer is to a live timespec, and the clock exists on this system.
    unsafe { libc::clock_gettime(CLOCK, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32).into()
}

pub fn in_own_group(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// The end to read, and the end for the program to write to.
pub fn output_channel(as_terminal: bool) -> io::Result<(File, OwnedFd)> {
    // Where there are no terminals to be had, a pipe serves all programs that flush.
    if let Some(Ok(terminal)) = as_terminal.then(terminal) {
        return Ok(terminal);
    }
    let (reader, writer) = io::pipe()?;
    Ok((OwnedFd::from(reader).into(), writer.into()))
}

fn terminal() -> io::Result<(File, OwnedFd)> {
    let ours = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    fcntl_setfd(&ours, FdFlags::CLOEXEC)?;
    pty::grantpt(&ours)?;
    pty::unlockpt(&ours)?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let theirs = rustix::fs::open(pty::ptsname(&ours, Vec::new())?, flags, Mode::empty())?;
    let mut modes = termios::tcgetattr(&theirs)?;
    modes.make_raw();
    termios::tcsetattr(&theirs, OptionalActions::Now, &modes)?;
    // Wide, so that a program which wraps its lines does not break the one that is looked for.
    let size = Winsize { ws_row: 50, ws_col: 500, ws_xpixel: 0, ws_ypixel: 0 };
    termios::tcsetwinsize(&theirs, size)?;
    Ok((ours.into(), theirs))
}

pub fn connect(address: &SocketAddr, timeout: Duration) -> io::Result<TcpStream> {
    TcpStream::connect_timeout(address, timeout)
}

/// With a reset, which leaves the port free for a server to bind.
pub fn close_at_once(stream: TcpStream) {
    let _ = rustix::net::sockopt::set_socket_linger(&stream, Some(Duration::ZERO));
}

fn pid_of(id: u32) -> Option<Pid> {
    // To `kill`, the group 1 is "every process".
    Pid::from_raw(id.try_into().ok().filter(|id| *id > 1)?)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn group_of(pid: u32) -> u32 {
    let group = pid_of(pid).and_then(|pid| rustix::process::getpgid(Some(pid)).ok());
    group.map_or(pid, |group| group.as_raw_nonzero().get() as u32)
}

pub(super) fn signal(pid: u32, request: Request) {
    let _ = pid_of(pid).map(|pid| kill_process(pid, signal_for(request)));
}

pub(super) fn signal_group(group: u32, request: Request) {
    let _ = pid_of(group).map(|group| kill_process_group(group, signal_for(request)));
}

fn signal_for(request: Request) -> Signal {
    match request {
        Request::Term => Signal::TERM,
        Request::Kill => Signal::KILL,
        Request::Pause => Signal::STOP,
        Request::Resume => Signal::CONT,
        Request::Stack(StackSignal::Urgent) => Signal::URG,
        Request::Stack(StackSignal::Interrupt) => Signal::INT,
        Request::Stack(StackSignal::Quit) => Signal::QUIT,
    }
}

/// Waits for a child to exit, and leaves it to be reaped.
pub fn await_exit(pid: u32) -> Option<ExitStatus> {
    let (pid, options) = (pid_of(pid)?, WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
    let status = retry_on_intr(|| waitid(WaitId::Pid(pid), options)).ok()??;
    let exited = status.exit_status().map(|code| code << 8);
    exited.or(status.terminating_signal()).map(ExitStatus::from_raw)
}

/// Reaps a child, and gives what it and the children that it waited for have used.
pub fn reap(child: &mut Child) -> Usage {
    // It has been stopped, unless it passed for a build daemon.
    let _ = child.kill();
    let (mut own, mut used) = (libc::rusage::default(), libc::rusage::default());
    // SAFETY: the pointers are to live structs, and no status is asked for.
    let reaped = unsafe {
        libc::getrusage(libc::RUSAGE_SELF, &mut own);
        libc::wait4(child.id() as libc::pid_t, std::ptr::null_mut(), 0, &mut used)
    };
    if reaped < 0 {
        return Usage::default();
    }
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    // On Linux a child's peak starts out as its parent's, so a figure below that is not its own.
    // The kernel's counts are rough, so nor is one just above it.
    let is_its_own =
        cfg!(target_os = "macos") || used.ru_maxrss > own.ru_maxrss + own.ru_maxrss / 8;
    Usage {
        cpu: Some((time(used.ru_utime) + time(used.ru_stime)).into()),
        peak_memory_bytes: is_its_own.then_some(used.ru_maxrss as u64 * unit),
    }
}

/// To follow "the program".
pub fn describe_exit(status: ExitStatus) -> String {
    match (status.code(), status.signal().unwrap_or_default()) {
        (Some(code), _) => format!("exited with status {code}"),
        (None, libc::SIGKILL) => {
            "was killed (signal 9), perhaps for using too much memory".to_owned()
        }
        (None, signal) => format!("was ended by signal {signal}"),
    }
}
