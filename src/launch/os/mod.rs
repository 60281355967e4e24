//! All that launching needs from the operating system.

#[cfg(target_os = "linux")]
pub mod access;
mod account;
mod family;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod portable;
pub mod proc;
mod request;
mod scheduling;
#[cfg(target_os = "linux")]
pub mod sockets;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use crate::model::Nanos;
pub use account::{Account, reading};
pub use family::Family;
#[cfg(target_os = "linux")]
pub use linux::{cpu_time, is_of_run, time_of};
pub use proc::{executable, executable_name};

// How the processes of the machine are seen.
#[cfg(target_os = "linux")]
use linux as table;
#[cfg(not(target_os = "linux"))]
use portable as table;
// How one is started, waited for and signalled.
#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

pub use system::{
    SHELL, await_exit, close_at_once, connect, describe_exit, in_own_group, now, output_channel,
    pass_script, reap,
};
pub use table::{Confinement, RunTag, join_when_spawned, release_space};

/// Reads a process's files, as its user if they are closed to coldstart's own.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn as_its_user<T>(pid: u32, read: impl Fn() -> Option<T>) -> Option<T> {
    cfg_select! {
        target_os = "linux" => read().or_else(|| {
            let _acting = access::User::of(pid)?.act();
            read()
        }),
        _ => read(),
    }
}

/// What the wall clock is ahead of [`now`]. A reading that was held up is too small.
pub fn epoch() -> Nanos {
    let read = || Nanos::since_1970() - now();
    read().max(read())
}
