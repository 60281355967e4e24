//! The threads of a process, as the scheduler has them.

use procfs_core::FromRead;
use procfs_core::process::Schedstat;

use crate::launch::os::proc;
use crate::model::Nanos;

/// In the order of their births.
pub fn all(pid: u32) -> impl Iterator<Item = u32> {
    proc::entries(pid, "task").filter_map(|path| path.file_name()?.to_str()?.parse().ok())
}

/// Its name, and the letter of proc_pid_stat(5) for its state.
pub fn state(pid: u32, thread: u32) -> Option<(String, char)> {
    let text = proc::short(pid, &format!("task/{thread}/stat"))?;
    let (name, rest) = text.split_once('(')?.1.rsplit_once(") ")?;
    Some((name.to_owned(), rest.chars().next()?))
}

/// By its `schedstat`: how long it has run, and how long it has waited for a processor.
pub fn times_in(text: &str) -> Option<(Nanos, Nanos)> {
    let times = Schedstat::from_read(text.as_bytes()).ok()?;
    Some((Nanos(times.sum_exec_runtime as i64), Nanos(times.run_delay as i64)))
}
