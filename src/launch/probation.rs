//! Whether a program stays up after its sign of ready. None of this wait is part of its time.

use super::traces::Living;
use super::watch::Watch;
use super::{Program, Result, interrupt, os, ports};
use crate::model::{Extent, Nanos};

/// Each start of a server pays it, so it is short. What the program computes meanwhile is added.
pub const MOMENT: Nanos = Nanos::from_millis(500);

pub struct Probation {
    began: Nanos,
    had_worked: Nanos,
    /// The processes that listened, where a port was the sign.
    servers: Option<Vec<u32>>,
}

pub struct Fault {
    pub at: Nanos,
    /// Where neither an exit status nor an exception tells.
    pub reason: Option<String>,
}

impl Probation {
    pub fn begin(program: &Program, living: &Living, is_by_port: bool) -> Self {
        let servers = is_by_port.then(|| living.servers.clone());
        Self { began: os::now(), had_worked: worked(program), servers }
    }

    /// Before the program is stopped, so that nothing is held against it that coldstart caused.
    pub fn fault(
        self,
        program: &Program,
        watch: &mut Watch,
        extent: &Extent,
    ) -> Result<Option<Fault>> {
        let failed_at = |watch: &Watch| {
            let exit = watch.exit.filter(|(status, _)| !status.success()).map(|(_, at)| at);
            watch.log().failure_after_ready(extent).into_iter().chain(exit).min()
        };
        watch.turn()?;
        while failed_at(watch).is_none() && !watch.is_gone() && !interrupt::is_requested() {
            let worked = (worked(program) - self.had_worked).max(Nanos::ZERO);
            let left = self.began + (MOMENT + worked).min(Extent::LONGEST_PROBATION) - os::now();
            if left <= Nanos::ZERO {
                break;
            }
            watch.wait_while(left, |it| failed_at(it).is_none())?;
        }
        let living = program.family.pids();
        if !living.contains(&program.pid()) {
            // Its status may still be on the way.
            watch.wait_while(MOMENT, |it| it.exit.is_none())?;
        }
        let is_lost = self.servers.is_some_and(|it| are_lost(&it, &living, program, watch));
        watch.catch_up()?;
        let reason = Some("The process that listened has ended.".to_owned());
        Ok(match failed_at(watch) {
            Some(at) => Some(Fault { at: at.max(extent.end), reason: None }),
            None => is_lost.then(|| Fault { at: os::now(), reason }),
        })
    }
}

/// How a server in the background ends is not known. Only a command that has waited for it can vouch for it.
fn are_lost(servers: &[u32], living: &[u32], program: &Program, watch: &Watch) -> bool {
    let was_awaited = watch.survivors.is_none() || servers.contains(&program.pid());
    let is_vouched_for = was_awaited && watch.exit.is_some_and(|(status, _)| status.success());
    let have_ended = !servers.is_empty() && !servers.iter().any(|pid| living.contains(pid));
    // A daemon may have handed its port to a child.
    !is_vouched_for && (living.is_empty() || (have_ended && !ports::is_any_held_by(living)))
}

/// How long the first threads of its processes have wanted a processor. A JVM's compiler is never done so soon.
fn worked(program: &Program) -> Nanos {
    let readings = program.family.pids().into_iter().filter_map(os::reading);
    readings.map(|it| it.cpu + it.queued.unwrap_or_default()).sum()
}
