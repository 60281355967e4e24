//! Finds and stops all the processes that one has started.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::request::Request;
use super::table::{self, Process};
use super::{scheduling, system};
use crate::model::launch::wrapper::BUILD_DAEMONS;
use crate::model::{Nanos, Usage, Work};
use crate::runtime::trace::StackSignal;

const STOP_POLL: Duration = Duration::from_millis(5);
/// Not even KILL ends a process that is stuck in the kernel.
const KILL_TIMEOUT: Duration = Duration::from_secs(10);

/// A process that coldstart started, and all that it started in turn, but for build daemons.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Family {
    group: Option<u32>,
    /// Private to one run, so a process that has it in its environment is of that run, however it
    /// has left the group.
    events: Option<PathBuf>,
}

impl Family {
    pub fn of_group(group: u32) -> Self {
        Self { group: Some(group), events: None }
    }

    pub fn of_program(group: Option<u32>, events: &Path) -> Self {
        Self { group, events: Some(events.to_owned()) }
    }

    pub fn is_gone(&self) -> bool {
        Members::of(self).living.is_empty()
    }

    pub fn pids(&self) -> Vec<u32> {
        Members::of(self).living.iter().map(|process| process.pid).collect()
    }

    /// Each with its parent.
    pub fn lineage(&self) -> Vec<(u32, u32)> {
        Members::of(self).living.iter().map(|process| (process.pid, process.parent)).collect()
    }

    /// The id is the program's word, so it counts only if it is a member's.
    pub fn ask_for_stack(&self, pid: u32, signal: StackSignal) {
        if self.pids().contains(&pid) {
            system::signal(pid, Request::Stack(signal));
        }
    }

    pub fn has_process(&self, is_called: impl Fn(&str) -> bool) -> bool {
        Members::of(self).living.iter().any(|process| is_called(&process.name))
    }

    /// When the eldest living child of the group's leader started.
    pub fn first_child_start(&self) -> Option<Nanos> {
        let children =
            Members::of(self).living.into_iter().filter(|it| Some(it.parent) == self.group);
        children.min_by_key(|child| child.start)?.started_at()
    }

    /// What the member with that id has used so far, or else all the members together.
    pub fn usage(&self, pid: Option<u32>) -> Usage {
        let living = Members::of(self).living;
        let named = living.iter().position(|process| Some(process.pid) == pid);
        let counted = named.map_or(&living[..], |index| &living[index..=index]);
        let cpu = counted.iter().map(|process| process.cpu).reduce(|sum, cpu| sum + cpu);
        let peaks = counted.iter().filter_map(Process::peak_bytes);
        Usage { cpu, peak_memory_bytes: peaks.reduce(u64::saturating_add) }
    }

    /// What all the members have done in the `total` since the launch, the leader even if it has exited.
    pub fn work(&self, total: Nanos) -> Work {
        let others = self.pids().into_iter().filter(|pid| Some(*pid) != self.group);
        let all = self.group.into_iter().chain(others).filter_map(table::scheduling);
        scheduling::work(&Vec::from_iter(all), total)
    }

    /// TERM, then KILL for what is left after `grace` or once `is_urgent`.
    pub fn stop(&self, grace: Duration, mut is_urgent: impl FnMut() -> bool) {
        let mut members = Members::of(self);
        members.send(Request::Term);
        // A coldstart that was killed may have left them paused.
        members.send(Request::Resume);
        let asked = Instant::now();
        while !members.living.is_empty() && asked.elapsed() < grace.saturating_add(KILL_TIMEOUT) {
            if is_urgent() || asked.elapsed() >= grace {
                members.send(Request::Kill);
            }
            std::thread::sleep(STOP_POLL);
            members.look_again();
        }
    }
}

/// The living processes of a family.
pub(super) struct Members<'a> {
    family: &'a Family,
    pub living: Vec<Process>,
    has_daemon_in_group: bool,
}

fn is_build_daemon(process: &Process) -> bool {
    process.has_argument(|word| {
        let is_named = |name: &&str| !word.contains(&b' ') && word.ends_with(name.as_bytes());
        BUILD_DAEMONS.iter().any(is_named)
    })
}

impl<'a> Members<'a> {
    pub fn of(family: &'a Family) -> Self {
        let mut members = Self { family, living: Vec::new(), has_daemon_in_group: false };
        members.look_again();
        members
    }

    /// A process is a member by its group, by what it has inherited of the run, or by its parent, and
    /// stays one when that parent dies. Ids that the program names are not trusted: they may be a container's.
    pub fn look_again(&mut self) {
        let younger = table::younger_than_us().into_iter();
        let (mut members, mut others): (Vec<_>, Vec<_>) = younger.partition(|process| {
            let is_same =
                |known: &Process| (known.pid, known.start) == (process.pid, process.start);
            Some(process.group) == self.family.group
                || self.living.iter().any(is_same)
                || self.family.events.as_ref().is_some_and(|events| process.is_of_run(events))
        });
        let mut visited = 0;
        while let Some((pid, start)) = members.get(visited).map(|it| (it.pid, it.start)) {
            // On Windows an orphan keeps its parent's id, which a later process may have been given.
            members.extend(others.extract_if(.., |it| it.parent == pid && it.start >= start));
            visited += 1;
        }
        let is_spared = |it: &mut Process| Some(it.pid) != self.family.group && is_build_daemon(it);
        let daemons: Vec<_> = members.extract_if(.., is_spared).collect();
        self.has_daemon_in_group = daemons.iter().any(|it| Some(it.group) == self.family.group);
        self.living = members;
    }

    pub fn send(&self, request: Request) {
        // A signal to the group also reaches a child that is being born just now.
        let is_in_use = |group: &u32| self.living.iter().any(|process| process.group == *group);
        let group = self.family.group.filter(|group| !self.has_daemon_in_group && is_in_use(group));
        if let Some(group) = group {
            system::signal_group(group, request);
        }
        for process in self.living.iter().filter(|process| Some(process.group) != group) {
            system::signal(process.pid, request);
        }
    }
}
