//! What the tracer asks of the kernel; see ptrace(2).

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use libc::{c_int, c_long};
use rustix::io::retry_on_intr;
use rustix::process::{WaitId, WaitIdOptions, waitid};

/// The C libraries disagree on the type of a request, and musl's bindings lack some.
const PEEKDATA: c_long = 2;
const SYSCALL: c_long = 24;
const GETEVENTMSG: c_long = 0x4201;
const SEIZE: c_long = 0x4206;
const INTERRUPT: c_long = 0x4207;
const LISTEN: c_long = 0x4208;
const GET_SYSCALL_INFO: c_long = 0x420e;
const EVENT_STOP: c_int = 128;

const OPTIONS: c_int = libc::PTRACE_O_TRACESYSGOOD
    | libc::PTRACE_O_TRACEFORK
    | libc::PTRACE_O_TRACEVFORK
    | libc::PTRACE_O_TRACECLONE
    | libc::PTRACE_O_TRACEEXEC;

/// A thread, by its id.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tracee(pub i32);

pub enum Stop {
    /// It enters or leaves a system call.
    Call,
    /// It has replaced its program.
    Exec,
    /// This signal is about to be delivered.
    Signal(c_int),
    /// A signal has stopped its process.
    Paused,
    /// It is new, has made a thread or a process, or goes on after a pause.
    Other,
    Ended,
}

pub enum Call {
    /// `place` is the address of the instruction, and `arch` that of the call's numbering.
    Entry {
        arch: u32,
        number: u64,
        arguments: [u64; 6],
        place: u64,
    },
    Exit {
        error: Option<i32>,
    },
}

/// `struct ptrace_syscall_info`
#[repr(C)]
#[derive(Default)]
struct SyscallInfo {
    op: u8,
    _padding: [u8; 3],
    arch: u32,
    instruction: u64,
    _stack: u64,
    number_or_result: u64,
    arguments: [u64; 6],
}

impl Tracee {
    /// Without the option to kill it when the tracer ends.
    pub fn seize(self) -> io::Result<()> {
        self.tell(SEIZE, OPTIONS)?;
        self.tell(INTERRUPT, 0)?;
        // The stop is left for `stops` to take. Until then it shows whether the kernel tells of calls.
        await_stop();
        self.info().map(drop)
    }

    /// To its next stop. This fails only for one that was killed, whose end is reported next.
    pub fn resume(self, signal: c_int) {
        let _ = self.tell(SYSCALL, signal);
    }

    /// It stays paused, as it would untraced, until SIGCONT.
    pub fn leave_paused(self) {
        let _ = self.tell(LISTEN, 0);
    }

    pub fn call(self) -> Option<Call> {
        let SyscallInfo { op, arch, instruction, number_or_result, arguments, .. } =
            self.info().ok()?;
        let is_error = arguments[0].to_ne_bytes()[0] != 0;
        match op {
            1 => {
                Some(Call::Entry { arch, number: number_or_result, arguments, place: instruction })
            }
            2 => Some(Call::Exit { error: is_error.then(|| -(number_or_result as i64) as i32) }),
            _ => None,
        }
    }

    /// A thread that replaces the program takes over the id of the first.
    pub fn before_exec(self) -> Option<Self> {
        self.word(GETEVENTMSG, 0).map(|id| Self(id as i32))
    }

    /// Unlike `/proc/PID/mem`, this also works after a change of user. A word never crosses a page.
    pub fn path_at(self, address: u64) -> Option<PathBuf> {
        const WORD: usize = size_of::<usize>();
        let (mut bytes, skipped) = (Vec::new(), address as usize % WORD);
        for word in
            (address as usize - skipped..).step_by(WORD).take(libc::PATH_MAX as usize / WORD)
        {
            let word = self.word(PEEKDATA, word)?.to_ne_bytes();
            let part = &word[if bytes.is_empty() { skipped } else { 0 }..];
            bytes.extend(part.iter().take_while(|byte| **byte != 0));
            if part.contains(&0) {
                return Some(OsString::from_vec(bytes).into());
            }
        }
        None
    }

    fn tell(self, request: c_long, value: c_int) -> io::Result<()> {
        // SAFETY: these requests take no pointer.
        unsafe { self.request(request, 0, value as usize) }
    }

    fn word(self, request: c_long, address: usize) -> Option<usize> {
        let mut word = 0_usize;
        // SAFETY: these requests write one word.
        unsafe { self.request(request, address, &raw mut word as usize) }.ok().map(|()| word)
    }

    fn info(self) -> io::Result<SyscallInfo> {
        let (mut info, size) = (SyscallInfo::default(), size_of::<SyscallInfo>());
        // SAFETY: the kernel writes no more than the size that it is given.
        unsafe { self.request(GET_SYSCALL_INFO, size, &raw mut info as usize) }.map(|()| info)
    }

    /// # Safety
    ///
    /// Where the request writes to `data`, that must point to enough room.
    unsafe fn request(self, request: c_long, address: usize, data: usize) -> io::Result<()> {
        // SAFETY: passed on to the caller.
        let result =
            unsafe { libc::syscall(libc::SYS_ptrace, request, self.0 as c_long, address, data) };
        if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
    }
}

/// Waits until a stop can be taken. False once nothing is traced.
pub fn await_stop() -> bool {
    let options = WaitIdOptions::EXITED | WaitIdOptions::STOPPED | WaitIdOptions::NOWAIT;
    retry_on_intr(|| waitid(WaitId::All, options)).is_ok()
}

/// Takes all that there are. One by one, a thread that spins would be served first for ever.
pub fn stops() -> Vec<(Tracee, Stop)> {
    let next = || {
        let mut status = 0;
        // SAFETY: the pointer is to a live integer.
        let id = unsafe { libc::waitpid(-1, &mut status, libc::__WALL | libc::WNOHANG) };
        (id > 0).then(|| (Tracee(id), stop_of(status)))
    };
    std::iter::from_fn(next).collect()
}

fn stop_of(status: c_int) -> Stop {
    match (status >> 16, libc::WSTOPSIG(status)) {
        _ if !libc::WIFSTOPPED(status) => Stop::Ended,
        (0, signal) if signal == libc::SIGTRAP | 0x80 => Stop::Call,
        (0, signal) => Stop::Signal(signal),
        (libc::PTRACE_EVENT_EXEC, _) => Stop::Exec,
        (EVENT_STOP, signal) if signal != libc::SIGTRAP => Stop::Paused,
        _ => Stop::Other,
    }
}
