//! Sums the processes of a run by their commands.

use std::ops::Range;

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::labels::Name;
use crate::model::system::{Leg, WaitKind};
use crate::model::{Nanos, Run};

/// All the processes that one parent ran with one command.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ProcessRow")]
pub struct ProcessRow {
    /// Of the program or the script.
    pub name: String,
    /// With secrets masked, and with `…` for the words that differ from one process to the next.
    pub command: String,
    /// What its steps are called.
    pub label: String,
    /// An index into `processes`.
    pub parent: Option<usize>,
    /// At least so many: the samples miss short ones.
    pub count: usize,
    #[serde(rename = "startNs")]
    pub start: Nanos,
    /// The time in which any of them lived.
    #[serde(rename = "totalNs")]
    pub total: Nanos,
    /// Their part of the critical path, without their children's.
    #[serde(rename = "selfNs")]
    pub self_time: Nanos,
    /// The part of that in which they ran, or waited for a processor.
    #[serde(rename = "runningNs")]
    pub running: Nanos,
    /// Of all their threads, as it was last seen.
    #[serde(rename = "cpuNs")]
    pub cpu: Nanos,
    /// The part of that in the kernel. Null for processes too short to tell.
    #[serde(rename = "kernelNs")]
    pub kernel: Option<Nanos>,
    /// Their wait for a processor.
    #[serde(rename = "queuedNs")]
    pub queued: Nanos,
    /// The last one that was seen. Most are not.
    pub exit_code: Option<i32>,
    #[serde(skip)]
    pub is_script: bool,
    /// When any of them lived, in order.
    #[serde(skip)]
    pub lives: Vec<Range<Nanos>>,
    /// When they had the critical path, and in which wait.
    #[serde(skip)]
    pub legs: Vec<(Range<Nanos>, Option<WaitKind>)>,
    #[serde(skip)]
    last_pid: Option<u32>,
}

impl ProcessRow {
    /// The parts of its running time in the kernel, and in the wait for a processor.
    pub fn beside_computing(&self) -> [Nanos; 2] {
        let wanted = (self.cpu + self.queued).max(self.running);
        let part = |time: Nanos| Nanos((self.running.0 as f64 * time.share_of(wanted)) as i64);
        [self.kernel.unwrap_or_default(), self.queued].map(part)
    }
}

pub(super) fn of(run: &Run, names: &[Name]) -> Vec<ProcessRow> {
    let lives =
        run.processes.iter().enumerate().filter_map(|(at, it)| Some((at, it.life.as_ref()?)));
    let mut lives = Vec::from_iter(lives);
    lives.sort_by_key(|(at, life)| (life.start, run.lineage(*at).count()));
    let (mut rows, mut places) = (Vec::<ProcessRow>::new(), vec![None; run.processes.len()]);
    let mut by_key = HashMap::default();
    for (at, life) in lives {
        let (process, Name { program, command, label, is_script }) =
            (&run.processes[at], &names[at]);
        let (parent, is_fork) = (process.parent.and_then(|it| places[it]), life.is_fork);
        let place = *by_key.entry((parent, is_fork, label)).or_insert(rows.len());
        if place == rows.len() {
            let (name, command, label) = (program.clone(), command.clone(), label.clone());
            let row =
                ProcessRow { name, command, label, is_script: *is_script, ..ProcessRow::default() };
            rows.push(ProcessRow { parent, start: life.start, ..row });
        }
        places[at] = Some(place);
        let (row, end) = (&mut rows[place], life.end.unwrap_or(run.total).max(life.start));
        // A wrapper of the program's own name may have replaced itself with it.
        row.count += usize::from(row.count == 0 || row.last_pid != process.pid);
        row.last_pid = process.pid;
        match row.lives.last_mut().filter(|last| last.end >= life.start) {
            Some(last) => last.end = last.end.max(end),
            None => row.lives.push(life.start..end),
        }
        (row.cpu, row.queued) = (row.cpu + life.cpu, row.queued + life.queued);
        row.kernel = row.kernel.into_iter().chain(life.kernel).reduce(|sum, it| sum + it);
        row.exit_code = life.exit_code.or(row.exit_code);
    }
    for leg @ Leg { start, end, process, wait, .. } in &run.critical_path {
        if let Some(row) = places[*process].map(|at| &mut rows[at]) {
            row.self_time += leg.total();
            row.running += if wait.is_none() { leg.total() } else { Nanos::ZERO };
            row.legs.push((*start..*end, *wait));
        }
    }
    rows.iter_mut().for_each(|row| row.total = row.lives.iter().map(|it| it.end - it.start).sum());
    rows
}
