//! Whether a program stays up after its sign of ready. None of this wait is part of its time.

use super::watch::Watch;
use super::{Program, Result, interrupt, os, ports};
use crate::model::{Extent, Nanos};

/// Each start of a server pays it, so it is short. What the program computes meanwhile is added.
pub const MOMENT: Nanos = Nanos::from_millis(500);

pub struct Probation<'a> {
    program: &'a Program,
    pub began: Nanos,
    had_worked: Nanos,
}

pub struct Fault {
    pub at: Nanos,
    /// Where neither an exit status nor an exception tells.
    pub reason: Option<String>,
}

impl<'a> Probation<'a> {
    pub fn begin(program: &'a Program) -> Self {
        Self { program, began: os::now(), had_worked: worked(program) }
    }

    /// Before the program is stopped, so that nothing is held against it that coldstart caused.
    pub fn fault(
        &self,
        watch: &mut Watch,
        extent: &Extent,
        is_by_port: bool,
    ) -> Result<Option<Fault>> {
        let failed_at = |watch: &Watch| {
            let exit = watch.exit.filter(|(status, _)| !status.success()).map(|(_, at)| at);
            watch.log().failure_after_ready(extent).into_iter().chain(exit).min()
        };
        watch.turn()?;
        while failed_at(watch).is_none() && !watch.is_gone() && !interrupt::is_requested() {
            let worked = (worked(self.program) - self.had_worked).max(Nanos::ZERO);
            let left = self.began + (MOMENT + worked).min(Extent::LONGEST_PROBATION) - os::now();
            if left <= Nanos::ZERO {
                break;
            }
            watch.wait_while(left, |it| failed_at(it).is_none())?;
        }
        watch.catch_up()?;
        if let Some(at) = failed_at(watch) {
            return Ok(Some(Fault { at: at.max(extent.end), reason: None }));
        }
        let reason = || Some("The process that listened has ended.".to_owned());
        Ok((is_by_port && self.has_lost_its_server(watch))
            .then(|| Fault { at: os::now(), reason: reason() }))
    }

    /// How a server in the background ends is not known. Only a command that has waited for it can vouch for it.
    fn has_lost_its_server(&self, watch: &Watch) -> bool {
        let listening = watch.log().traces().iter().filter(|it| it.listen.is_some());
        let (servers, living) =
            (Vec::from_iter(listening.map(|it| it.pid)), self.program.family.pids());
        let was_awaited = watch.survivors.is_none() || servers.contains(&self.program.pid());
        let is_vouched_for = was_awaited && watch.exit.is_some_and(|(status, _)| status.success());
        let have_ended = !servers.is_empty() && !servers.iter().any(|pid| living.contains(pid));
        // A daemon may have handed its port to a child.
        !is_vouched_for && (living.is_empty() || (have_ended && !ports::is_any_held_by(&living)))
    }
}

/// How long the first threads of its processes have wanted a processor. A JVM's compiler is never done so soon.
fn worked(program: &Program) -> Nanos {
    let readings = program.family.pids().into_iter().filter_map(os::reading);
    readings.map(|it| it.cpu + it.queued.unwrap_or_default()).sum()
}
