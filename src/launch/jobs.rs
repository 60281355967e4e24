//! Tells the program from a one-shot job that a script runs before it, and that gives the same sign of ready.

use super::conclusion::End;
use super::probation::MOMENT;
use super::watch::{Ending, Watch};
use super::{Program, Result, interrupt, os, ports};
use crate::model::Nanos;
use crate::model::launch::wrapper::is_forwarder;
use crate::read::events::{EventLog, Process};

/// How long one that does not listen has to end, after its sign.
const LONGEST_JOB: Nanos = Nanos::from_secs(5);
const LOOK_EVERY: Nanos = Nanos::from_millis(25);

/// The process that gave the sign, if it has a start of its own and a script may go on after it.
pub fn suspect(program: &Program, log: &EventLog, end: &End) -> Option<u32> {
    let is_in_script = program.probes.direct().is_none() && program.protocol.is_none();
    let subject = log.subject(end.at).filter(|it| is_in_script && it.has_own_start())?;
    let pid = subject.local_pid().filter(|pid| *pid != program.pid())?;
    let is_living = end.living.lineage.iter().any(|it| it.0 == pid);
    let has_signed = match end.ending {
        Ending::ReadyReported => {
            subject.ready == Some(end.at) && (is_living || has_ended(program, pid))
        }
        _ if end.is_by_port => end.living.servers.contains(&pid),
        // A line of output does not say whose it is, so nothing else may have been running.
        _ => end.living.leaves() == [pid],
    };
    has_signed.then_some(pid)
}

/// Waits to see whether that process ends while the command goes on.
pub fn is_job(pid: u32, program: &Program, watch: &mut Watch) -> Result<bool> {
    let began = os::now();
    while !interrupt::is_requested() {
        if !program.family.pids().contains(&pid) {
            return Ok(!watch.is_gone());
        }
        let waited = os::now() - began;
        let serves = || ports::is_any_held_by(&[pid]);
        if watch.exit.is_some() || waited > LONGEST_JOB || (waited > MOMENT && serves()) {
            break;
        }
        watch.wait_while(LOOK_EVERY, |_| true)?;
    }
    Ok(false)
}

/// Those that were ready and are gone, in a start that went on without them.
pub fn passed(program: &Program, log: &EventLog) -> Vec<u32> {
    let were_ready = log.processes().iter().filter(|it| it.ready.is_some() && it.has_own_start());
    let pids = were_ready.filter_map(Process::local_pid);
    pids.filter(|pid| has_ended(program, *pid) && !program.family.is_gone()).collect()
}

/// An id from a container or a sandbox is no member's either. Those begin again at 1.
fn has_ended(program: &Program, pid: u32) -> bool {
    let family = &program.family;
    pid > program.pid() && !family.pids().contains(&pid) && !family.has_process(is_forwarder)
}
