//! All the living processes of a start.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use procfs_core::process::Stat;

use super::births::Births;
use super::member::{self, Look, Member};
use super::meter::Meter;
use super::orphans::{self, Adoption};
use super::state::Surroundings;
use crate::launch::os;
use crate::model::Nanos;
use crate::runtime::probe::system_line;

/// With more processes than this, one that has not run is not looked at.
const FEW: usize = 8;
const LASTING: Nanos = Nanos::from_millis(30);
/// The sampling ends when its lines have this size.
const MOST_BYTES: usize = 32 << 20;

pub struct Tree {
    leader: u32,
    folder: String,
    events: PathBuf,
    births: Births,
    /// coldstart and its ancestors, one of which adopts an orphan.
    adopters: Vec<u32>,
    adoption: Adoption,
    adopted: HashSet<u32>,
    /// The oldest first.
    members: Vec<Member>,
    around: Surroundings,
    looked: Nanos,
    /// When one was last born, ended or seen to wait.
    stirred: Nanos,
    /// Whether one waited at the last look.
    has_wait: bool,
    lines: String,
}

impl Tree {
    pub fn new(leader: u32, spawned: Nanos, events: &Path, folder: &Path, of: Adoption) -> Self {
        let first = member::stat(leader).map(|it| Member::new(it, 0, spawned, spawned));
        let parent = |pid: &u32| Some(member::stat(*pid)?.ppid as u32);
        Self {
            leader,
            folder: folder.to_string_lossy().into_owned(),
            events: events.to_owned(),
            births: Births::after(leader),
            adopters: std::iter::successors(Some(std::process::id()), parent).chain([1]).collect(),
            adoption: of,
            adopted: HashSet::default(),
            members: Vec::from_iter(first),
            around: Surroundings { pids: vec![leader], ..Surroundings::default() },
            looked: spawned,
            stirred: spawned,
            has_wait: false,
            lines: String::new(),
        }
    }

    /// Those whose ends are worth a look of their own, the youngest first.
    pub fn lasting(&self) -> impl Iterator<Item = u32> {
        self.members.iter().rev().filter(|it| self.looked - it.born >= LASTING).map(Member::pid)
    }

    /// A wait that only one look has seen does not end that time, but gets the next look soon.
    pub fn has_only_computed_for(&self) -> Nanos {
        if self.has_wait { Nanos::ZERO } else { self.looked - self.stirred }
    }

    /// `is_for_exit` says that a process has ended just now.
    pub fn look(&mut self, is_for_exit: bool) {
        if self.lines.len() > MOST_BYTES {
            return;
        }
        let now = os::now();
        let at = if is_for_exit { now } else { Nanos(self.looked.0.midpoint(now.0)) };
        self.looked = now;
        let (folder, is_thorough) = (&self.folder, self.members.len() <= FEW);
        let (around, lines) = (&mut self.around, &mut self.lines);
        let mut look = Look { now, at, is_thorough, folder, around, lines };
        let mut orphans = Vec::new();
        let is_of_run = |stat: &Stat| {
            stat.pgrp as u32 == self.leader
                || (self.adopters.contains(&(stat.ppid as u32))
                    && os::is_of_run(stat.pid as u32, &self.events))
        };

        let is_astir = self.births.has_unseen() || self.members.iter().any(Member::is_astir);
        let new =
            if is_astir || self.members.is_empty() { self.births.candidates() } else { Vec::new() }
                .into_iter();
        let new = Vec::from_iter(new.filter(|pid| !look.around.pids.contains(pid)));
        let mut has_births = false;
        for stat in new.into_iter().filter_map(member::stat) {
            let parent = self.members.iter_mut().rfind(|it| it.pid() == stat.ppid as u32);
            let parent = match parent {
                Some(parent) => {
                    parent.tell(&mut look);
                    parent.pid()
                }
                None if is_of_run(&stat) => self.leader,
                None => continue,
            };
            has_births = true;
            orphans.extend(adopted(&stat));
            if !member::has_ended(&stat) {
                look.around.pids.push(stat.pid as u32);
                self.members.push(Member::new(stat, parent, at, now));
            }
        }
        let before = self.members.len();
        self.members.retain_mut(|member| {
            let lives = member.look(&mut look);
            if !lives {
                member.finish(true, &mut look);
                orphans.extend(adopted(&member.stat));
            }
            lives
        });
        if self.members.len() < before {
            self.around.pids = self.members.iter().map(Member::pid).collect();
        }
        let had_wait =
            std::mem::replace(&mut self.has_wait, self.members.iter().any(Member::waits));
        if has_births || self.members.len() < before || (had_wait && self.has_wait) {
            self.stirred = now;
        }
        self.reap(orphans);
    }

    /// After a look.
    pub fn tell(&mut self, meter: &Meter) {
        meter.follow(self.members.iter().rev().find_map(Member::running));
        for member in &mut self.members {
            if member.is_to_be_metered(self.looked) {
                meter.look_at(member.pid());
            }
        }
    }

    fn reap(&mut self, mut orphans: Vec<u32>) {
        orphans.retain(|pid| self.adoption.is_on() && *pid != self.leader);
        orphans.into_iter().filter(|pid| self.adopted.insert(*pid)).for_each(orphans::reap);
    }

    pub fn finish(mut self) -> String {
        self.adoption.end();
        self.look(false);
        let (now, folder) = (self.looked, &self.folder);
        let (around, lines) = (&mut self.around, &mut self.lines);
        let mut look = Look { now, at: now, is_thorough: true, folder, around, lines };
        self.members.iter_mut().for_each(|member| member.finish(false, &mut look));
        self.reap(self.members.iter().filter_map(|it| adopted(&it.stat)).collect());
        self.lines + &system_line(now, self.leader, "done", &[])
    }
}

fn adopted(stat: &Stat) -> Option<u32> {
    (stat.ppid as u32 == std::process::id()).then_some(stat.pid as u32)
}
