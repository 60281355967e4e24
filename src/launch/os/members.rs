//! Finds the living processes of a family in the machine's table.

use super::table::{self, Process};
use super::{Family, Request, system};
use crate::model::{Nanos, Usage};

/// Processes that a build tool means to outlive the build, by a word of their command lines.
const BUILD_DAEMONS: [&str; 5] = [
    "org.gradle.launcher.daemon.bootstrap.GradleDaemon",
    "org.gradle.process.internal.worker.GradleWorkerMain",
    "org.jetbrains.kotlin.daemon.KotlinCompileDaemon",
    "org.mvndaemon.mvnd.common.MavenDaemon",
    "sccache",
];

pub struct Members<'a> {
    family: &'a Family,
    living: Vec<Process>,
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

    pub fn any_left(&self) -> bool {
        !self.living.is_empty()
    }

    pub fn has_jvm(&self) -> bool {
        self.living.iter().any(|process| process.name == "java")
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

    pub fn first_child_start(&self) -> Option<Nanos> {
        let children = self.living.iter().filter(|it| Some(it.parent) == self.family.group);
        children.min_by_key(|child| child.start)?.started_at()
    }

    pub fn usage(&self, pid: Option<u32>) -> Usage {
        let named = self.living.iter().position(|process| Some(process.pid) == pid);
        let counted = named.map_or(&self.living[..], |index| &self.living[index..=index]);
        Usage {
            cpu: counted.iter().map(|process| process.cpu).reduce(|sum, cpu| sum + cpu),
            peak_memory_bytes: counted
                .iter()
                .filter_map(Process::peak_bytes)
                .reduce(u64::saturating_add),
        }
    }
}
