//! The system call that a thread is blocked in; see proc_pid_syscall(5).

use std::fs::File;
use std::os::unix::fs::FileExt;

use libc::{c_int, c_long};

use crate::launch::os::{self, proc};
use crate::model::Nanos;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    /// On a processor, or waiting for one.
    Running,
    /// With its id, unless any child will do.
    Child(Option<u32>),
    Signal,
    Sleep,
    /// It goes on with a wait that a stop has interrupted.
    Resumed,
    /// Each has a descriptor.
    Reading(u32),
    Writing(u32),
    Locking(u32),
    Accepting,
    /// The number is the thread's id, if the C library waits on that.
    Joining(u32),
    /// On several descriptors or on a futex, so the call does not say for what. It may have a time-out.
    Events(Option<Nanos>),
    /// Any other call, or a page fault.
    Other,
    /// The system does not let coldstart see it.
    Hidden,
}

/// Only older architectures have these calls. No call has a number below -1.
const OLD_CALLS: [c_long; 5] = cfg_select! {
    target_arch = "x86_64" => {
        [libc::SYS_epoll_wait, libc::SYS_pause, libc::SYS_poll, libc::SYS_select, libc::SYS_vfork]
    }
    _ => [-2, -3, -4, -5, -6],
};
pub(super) const EPOLL_WAIT: c_long = OLD_CALLS[0];
const PAUSE: c_long = OLD_CALLS[1];
pub(super) const POLL: c_long = OLD_CALLS[2];
pub(super) const SELECT: c_long = OLD_CALLS[3];
const VFORK: c_long = OLD_CALLS[4];

/// As the kernel words it, which is cheap to hold against the last. None where that is refused.
pub fn text(pid: u32, thread: u32) -> Option<String> {
    proc::short(pid, &format!("task/{thread}/syscall"))
}

/// The number of a call that has not returned, and its first arguments.
pub(super) fn parts(text: &str) -> Option<(c_long, [u64; 5])> {
    let mut words = text.split_ascii_whitespace();
    let number = words.next()?.parse().ok()?;
    let numbers = words.filter_map(|it| u64::from_str_radix(it.get(2..)?, 16).ok());
    match Vec::from_iter(numbers)[..] {
        // A program of 32 bits has other numbers for its calls.
        [.., stack, _] if usize::BITS == 64 && (1..1 << 32).contains(&stack) => None,
        [a, b, c, d, e, _, _, _] => Some((number, [a, b, c, d, e])),
        _ => None,
    }
}

impl Call {
    pub fn of(pid: u32, text: Option<&str>) -> Self {
        let Some(text) = text else { return Self::Hidden };
        match parts(text) {
            Some((number, arguments)) => Self::with(pid, number, arguments),
            None if text.starts_with("-1") => Self::Other,
            None if text.starts_with(|it: char| it.is_ascii_digit()) => Self::Hidden,
            None => Self::Running,
        }
    }

    fn with(pid: u32, number: c_long, arguments: [u64; 5]) -> Self {
        let [first, second, third, fourth, _] = arguments;
        let (descriptor, positive) = (first as u32, |it: u64| (it as i32 > 0).then_some(it as u32));
        let millis = |it| positive(it).map(|it| Nanos::from_millis(it.into()));
        match number {
            libc::SYS_wait4 => Self::Child(positive(first)),
            libc::SYS_waitid => {
                Self::Child(positive(second).filter(|_| first as libc::idtype_t == libc::P_PID))
            }
            VFORK | libc::SYS_clone | libc::SYS_clone3 => Self::Child(None),
            PAUSE | libc::SYS_rt_sigsuspend | libc::SYS_rt_sigtimedwait => Self::Signal,
            libc::SYS_nanosleep | libc::SYS_clock_nanosleep => Self::Sleep,
            libc::SYS_restart_syscall => Self::Resumed,
            libc::SYS_read
            | libc::SYS_readv
            | libc::SYS_pread64
            | libc::SYS_preadv
            | libc::SYS_recvfrom
            | libc::SYS_recvmsg
            | libc::SYS_recvmmsg
            | libc::SYS_getdents64
            | libc::SYS_splice => Self::Reading(descriptor),
            libc::SYS_write
            | libc::SYS_writev
            | libc::SYS_pwrite64
            | libc::SYS_pwritev
            | libc::SYS_sendto
            | libc::SYS_sendmsg
            | libc::SYS_connect
            | libc::SYS_fsync
            | libc::SYS_fdatasync
            | libc::SYS_fallocate
            | libc::SYS_ftruncate => Self::Writing(descriptor),
            libc::SYS_flock => Self::Locking(descriptor),
            libc::SYS_fcntl if matches!(second as c_int, libc::F_SETLKW | libc::F_OFD_SETLKW) => {
                Self::Locking(descriptor)
            }
            libc::SYS_accept | libc::SYS_accept4 => Self::Accepting,
            SELECT | libc::SYS_pselect6 if descriptor == 0 => Self::Sleep,
            POLL | libc::SYS_ppoll if second as u32 == 0 => Self::Sleep,
            POLL | libc::SYS_ppoll => {
                let timeout = if number == POLL { millis(third) } else { timespec(pid, third) };
                let only = (second as u32 == 1).then(|| polled(pid, first)).flatten();
                only.unwrap_or(Self::Events(timeout))
            }
            SELECT | libc::SYS_pselect6 => Self::Events(None),
            EPOLL_WAIT | libc::SYS_epoll_pwait => Self::Events(millis(fourth)),
            libc::SYS_epoll_pwait2 => Self::Events(timespec(pid, fourth)),
            // The kernel itself ends a join, so that futex is not private to the process.
            libc::SYS_futex if second as c_int & libc::FUTEX_PRIVATE_FLAG == 0 => {
                Self::Joining(third as u32)
            }
            libc::SYS_futex => {
                Self::Events(futex_timeout(pid, second as c_int, fourth).filter(|it| *it > SHORT))
            }
            libc::SYS_io_uring_enter => Self::Events(None),
            _ => Self::Other,
        }
    }
}

pub(super) fn memory(pid: u32, address: u64, length: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; length];
    let file = (address != 0).then(|| File::open(proc::path(pid, "mem")))?.ok()?;
    file.read_exact_at(&mut bytes, address).ok().map(|()| bytes)
}

/// Of a `struct timespec`.
pub(super) fn timespec(pid: u32, address: u64) -> Option<Nanos> {
    let bytes = memory(pid, address, 16)?;
    let [seconds, nanos] = [0, 1].map(|at| i64::from_ne_bytes(bytes.as_chunks().0[at]));
    Some(Nanos::from_secs(seconds) + Nanos(nanos))
}

/// A time-out below this is that of a runtime's own lock, such as Python's, and no sleep.
const SHORT: Nanos = Nanos::from_millis(20);

/// What is left of it.
pub(super) fn futex_timeout(pid: u32, operation: c_int, address: u64) -> Option<Nanos> {
    let now = match operation & !libc::FUTEX_PRIVATE_FLAG {
        libc::FUTEX_WAIT => Nanos::ZERO,
        libc::FUTEX_WAIT_BITSET => os::now(),
        _ => Nanos::since_1970(),
    };
    timespec(pid, address).map(|time| time.since(now))
}

/// Of a `struct pollfd`. An `eventfd` or the like says no more than a poll on several does.
fn polled(pid: u32, address: u64) -> Option<Call> {
    let [a, b, c, d, e, f] = *memory(pid, address, 6)?.first_chunk()?;
    let (descriptor, events) = (u32::from_ne_bytes([a, b, c, d]), i16::from_ne_bytes([e, f]));
    let call = if events & libc::POLLOUT == 0 { Call::Reading } else { Call::Writing };
    super::descriptors::target(pid, descriptor).map(|_| call(descriptor))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(number: c_long, first: i64, second: i64) -> Call {
        let rest = "0x0 0xfa 0x0 0x0 0x7ffd00001000 0x7f0000001000";
        Call::of(0, Some(&format!("{number} {first:#x} {second:#x} {rest}\n")))
    }

    #[test]
    fn a_call_is_known_by_its_number_and_arguments() {
        assert_eq!(of(libc::SYS_wait4, -1, 0), Call::Child(None));
        assert_eq!(of(libc::SYS_wait4, 0xffff_ffff, 0), Call::Child(None));
        assert_eq!(of(libc::SYS_wait4, 77, 0), Call::Child(Some(77)));
        assert_eq!(of(libc::SYS_pselect6, 0, 0), Call::Sleep);
        assert_eq!(of(libc::SYS_fcntl, 9, libc::F_SETLKW.into()), Call::Locking(9));
        assert_eq!(of(libc::SYS_fcntl, 9, libc::F_GETFL.into()), Call::Other);
        assert_eq!(of(libc::SYS_epoll_pwait, 3, 0), Call::Events(Some(Nanos::from_millis(250))));
        assert_eq!(Call::of(0, Some("running\n")), Call::Running);
        assert_eq!(Call::of(0, Some("-1 0x7ffd00001000 0x7f0000001000\n")), Call::Other);
        assert_eq!(Call::of(0, None), Call::Hidden);
    }
}
