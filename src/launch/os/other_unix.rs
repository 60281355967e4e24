//! macOS and the BSDs, where a family is its process group and the processes that named themselves.

use std::fs::File;

use rustix::process::{
    Pid, kill_process, kill_process_group, test_kill_process, test_kill_process_group,
};

use super::unix::{pid_of, signal_for};
use super::{Family, Request};
use crate::model::{Nanos, Usage};

pub struct Members<'a>(&'a Family);

impl<'a> Members<'a> {
    pub fn of(family: &'a Family) -> Self {
        Self(family)
    }

    pub fn look_again(&mut self) {}

    fn group(&self) -> Option<Pid> {
        self.0.group.and_then(pid_of)
    }

    /// Those outside the group. The leader is not reaped yet, so it would pass for living.
    fn named(&self) -> impl Iterator<Item = Pid> {
        let named = self.0.named.iter().copied().filter_map(pid_of);
        named.filter(|pid| Some(*pid) != self.group())
    }

    pub fn any_left(&self) -> bool {
        self.group().is_some_and(|group| test_kill_process_group(group).is_ok())
            || self.named().any(|pid| test_kill_process(pid).is_ok())
    }

    /// Names cannot be read here, so any survivor may be one.
    pub fn has_jvm(&self) -> bool {
        self.any_left()
    }

    pub fn send(&self, request: Request) {
        if let Some(group) = self.group() {
            let _ = kill_process_group(group, signal_for(request));
        }
        for pid in self.named() {
            let _ = kill_process(pid, signal_for(request));
        }
    }

    pub fn first_child_start(&self) -> Option<Nanos> {
        None
    }

    pub fn usage(&self, _pid: Option<u32>) -> Usage {
        Usage::default()
    }
}

pub struct Brand;

impl Brand {
    pub fn of(_events: &std::path::Path) -> Self {
        Self
    }
}

pub struct Confinement;

impl Confinement {
    pub fn to(cpus: u32) -> Result<Self, String> {
        Err(format!("--cpus {cpus}: only Linux can confine a program to some of the processors"))
    }
}

pub fn executable_name(_pid: u32) -> Option<String> {
    None
}

pub fn release_space(_file: &File, _length: u64) {}
