//! The tracer's process, from both sides.
//!
//! Its standard input is a socket. On that the command tells its id, between fork and exec, and waits for a byte.
//! Later coldstart tells when the start ended. The answer is on standard output: the counts, or why there are none.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::{env, thread};

use rustix::process::{PTracer, Pid, set_ptracer};

use super::ptrace::Tracee;
use super::tracing::{self, Tracing};
use crate::launch::{LaunchError, Result, os};
use crate::model::{Nanos, Syscalls};

type Answer = std::result::Result<Syscalls, String>;

/// Dropping it ends the tracing.
pub struct Tracer {
    process: Child,
    orders: UnixStream,
    answer: Mutex<ChildStdout>,
}

impl Tracer {
    /// Has the command traced from its first instruction. Calls on the files in `own_folder` are coldstart's doing.
    pub fn before(command: &mut Command, hidden: &str, own_folder: &Path) -> Result<Self> {
        let start = || {
            let (orders, theirs) = UnixStream::pair()?;
            let mut helper = Command::new(env::current_exe()?);
            helper.arg(hidden).stdin(OwnedFd::from(theirs));
            helper.stdout(Stdio::piped()).stderr(Stdio::null());
            // Other users can read arguments, and the folder's name is what keeps them out of it.
            let mut process = os::in_own_group(helper.env(OWN_FOLDER, own_folder)).spawn()?;
            let answer = Mutex::new(process.stdout.take().expect("it is piped"));
            let tracer = Self { process, orders, answer };
            // Its own start must not be part of the program's.
            (&tracer.orders).read_exact(&mut [0])?;
            Ok((tracer.orders.try_clone()?, tracer))
        };
        let (socket, tracer) =
            start().map_err(|error| LaunchError::System("start the tracer", error))?;
        let pid = Pid::from_child(&tracer.process);
        let await_tracer = move || {
            // Yama lets only an ancestor trace, or a process that is named so. Without Yama this fails.
            let _ = set_ptracer(PTracer::ProcessID(pid));
            (&socket).write_all(&std::process::id().to_ne_bytes())?;
            (&socket).read_exact(&mut [0])
        };
        // SAFETY: between fork and exec it makes a few system calls, and allocates nothing.
        unsafe { command.pre_exec(await_tracer) };
        Ok(tracer)
    }

    /// Of a command that could not be started: why, if that was the tracing.
    pub fn refusal(&self) -> Option<LaunchError> {
        self.answer()?.err().map(LaunchError::Setting)
    }

    /// The calls until that instant. The program goes on untraced.
    pub fn finish(&self, end: Nanos) -> Result<Syscalls> {
        let _ = (&self.orders).write_all(&end.0.to_ne_bytes());
        let lost = || Err("--syscalls: the tracer ended before the start did".to_owned());
        self.answer().unwrap_or_else(lost).map_err(LaunchError::Setting)
    }

    fn answer(&self) -> Option<Answer> {
        let _ = self.orders.shutdown(Shutdown::Write);
        let mut answer = self.answer.lock().unwrap_or_else(PoisonError::into_inner);
        serde_json::from_reader(io::BufReader::new(&mut *answer)).ok()
    }
}

impl Drop for Tracer {
    fn drop(&mut self) {
        self.answer();
        let _ = self.process.wait();
    }
}

const OWN_FOLDER: &str = "COLDSTART_TRACER_SPARES";

/// The tracer's own `main`.
pub fn serve() {
    if let Ok(answer) = trace() {
        let _ = serde_json::to_writer(io::stdout(), &answer);
        let _ = io::stdout().flush();
    }
}

/// Fails where coldstart has gone, or wants no answer.
fn trace() -> io::Result<Answer> {
    let mut orders = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    orders.write_all(&[0])?;
    let mut pid = [0; 4];
    orders.read_exact(&mut pid)?;

    let own_folder = env::var_os(OWN_FOLDER).map(PathBuf::from);
    let state = Arc::new(Mutex::new(Tracing::sparing(own_folder)));
    let (sender, seized) = mpsc::channel();
    let shared = state.clone();
    // The kernel takes requests only from the thread that has attached.
    thread::spawn(move || {
        let _ = sender.send(Tracee(i32::from_ne_bytes(pid)).seize());
        tracing::follow(&shared);
    });
    if let Ok(Err(error)) = seized.recv() {
        return Ok(Err(explain(&error)));
    }
    let mut end = [0; 8];
    let order = orders.write_all(&[0]).and_then(|()| orders.read_exact(&mut end));

    let tracing = state.lock().unwrap_or_else(PoisonError::into_inner);
    let counts = order.map(|()| Ok(tracing.tally.until(Nanos(i64::from_ne_bytes(end)))));
    // No more stops are taken from the kernel, so no signal is lost with this process.
    std::mem::forget(tracing);
    counts
}

fn explain(error: &io::Error) -> String {
    match error.raw_os_error() {
        Some(libc::EIO) => "--syscalls needs Linux 5.3 or later".to_owned(),
        _ => format!(
            "--syscalls: the system refuses to let the program be traced: {error}\nA container \
             may need --cap-add SYS_PTRACE, and kernel.yama.ptrace_scope must be 0 or 1. It also \
             fails where coldstart itself is traced."
        ),
    }
}
