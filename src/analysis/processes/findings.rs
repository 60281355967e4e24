//! What the processes of a run say that belongs at the head of its report.

use itertools::Itertools;

use super::labels::Name;
use super::rows::ProcessRow;
use super::steps::{legs_in, program_start};
use crate::analysis::stats::sums::summed;
use crate::model::system::{Leg, Life};
use crate::model::{Nanos, Outcome, Run};

/// Less time than this is no finding, whatever its share.
const LEAST: Nanos = Nanos::from_millis(40);
/// Of the start. A runtime spends up to a quarter in the kernel as it loads its code.
const MUCH_IN_KERNEL: f64 = 0.4;
const MUCH_IN_LAUNCHER: f64 = 0.1;

/// Where a start that did not end was.
pub struct Hang<'a> {
    /// The last of the path, and its process.
    pub leg: &'a Leg,
    pub label: String,
    pub parent: Option<String>,
    /// A process on the path that runs these commands again and again.
    pub repeats: Option<(String, Vec<String>)>,
}

/// Each instant counts for the command that a script ran, whatever that ran in turn.
pub(super) fn launcher(run: &Run, names: &[Name]) -> Vec<(String, Nanos)> {
    let is_long = |it: &Nanos| *it >= LEAST && it.share_of(run.total) >= MUCH_IN_LAUNCHER;
    let until = Some(program_start(run)).filter(is_long).unwrap_or_default();
    let times = legs_in(run, &(Nanos::ZERO..until)).map(|(leg, time)| {
        let commands = run.lineage(leg.process).filter(|it| !names[*it].is_script);
        (&names[commands.last().unwrap_or(leg.process)].label, time.end - time.start)
    });
    let long = summed(times).into_iter().filter(|(_, time)| *time >= LEAST);
    long.map(|(label, time)| (label.clone(), time)).collect()
}

pub(super) fn kernel(run: &Run, rows: &[ProcessRow]) -> Option<(String, Nanos)> {
    let times = summed(rows.iter().map(|it| (&it.label, it.beside_computing()[0])));
    let queued: Nanos = rows.iter().map(|it| it.beside_computing()[1]).sum();
    let is_much =
        |time: Nanos| time >= LEAST && time.share_of(run.total - queued) >= MUCH_IN_KERNEL;
    times.first().filter(|(_, time)| is_much(*time)).map(|(label, time)| (label.to_string(), *time))
}

pub(super) fn hang<'a>(run: &'a Run, names: &[Name]) -> Option<Hang<'a>> {
    if !matches!(run.outcome, Outcome::TimedOut | Outcome::Unknown) {
        return None;
    }
    // A program may wake for a moment at any time, so it is what took most of the last tenth.
    let last = legs_in(run, &(Nanos(run.total.0 / 10 * 9)..run.total));
    let last = last.map(|(leg, time)| ((leg.process, leg.wait, &leg.on), time.end - time.start));
    let (most, _) = *summed(last).first()?;
    let leg = run.critical_path.iter().rfind(|it| (it.process, it.wait, &it.on) == most)?;
    let label = |process: usize| names[process].label.clone();
    let mut loops = run.lineage(leg.process).map(|it| (label(it), repeated(run, names, it)));
    Some(Hang {
        leg,
        label: label(leg.process),
        parent: run.processes[leg.process].parent.map(label).filter(|it| *it != label(leg.process)),
        repeats: loops.find(|(_, commands)| !commands.is_empty()),
    })
}

/// If it has run a command again in the second half of the run: all that it has run since it first did, the longest first.
fn repeated(run: &Run, names: &[Name], parent: usize) -> Vec<String> {
    let children = run.processes.iter().zip(names).filter(|(it, _)| it.parent == Some(parent));
    let children = children.filter_map(|(it, name)| Some((it.life.as_ref()?, &name.label)));
    let children = Vec::from_iter(children.filter(|(life, _)| !life.is_fork));
    let starts = children.iter().map(|(life, label)| (*label, life.start)).into_group_map();
    let again = starts.values().filter_map(|all| all.iter().minmax().into_option());
    let again = again.filter(|(first, last)| first < last && last.0 >= run.total.0 / 2 - LEAST.0);
    let Some((from, to)) = again.max_by_key(|(first, last)| (*last, *first)) else {
        return Vec::new();
    };
    let is_in_background = |life: &Life| life.start < *to && life.end.is_none();
    let since = children.iter().filter(|(life, _)| life.start >= *from && !is_in_background(life));
    let times = since.map(|(life, label)| (*label, life.end.unwrap_or(run.total) - life.start));
    summed(times).into_iter().map(|(label, _)| label.clone()).collect()
}
