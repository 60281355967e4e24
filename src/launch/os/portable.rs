//! The processes of macOS and Windows, as the `sysinfo` crate sees them.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;

use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::scheduling::Scheduling;
use super::system::group_of;
use crate::model::Nanos;
use crate::read::events::EVENTS_VARIABLE;

pub struct Process {
    pub pid: u32,
    pub name: String,
    pub parent: u32,
    pub group: u32,
    pub cpu: Nanos,
    /// In whole seconds since 1970.
    pub start: u64,
    arguments: Vec<OsString>,
    environment: Vec<OsString>,
}

pub fn younger_than_us() -> Vec<Process> {
    let (mut system, brief) = (System::new(), ProcessRefreshKind::nothing().without_tasks());
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, brief);
    let own = system.process(sysinfo::Pid::from_u32(std::process::id()));
    let since = own.map_or(0, sysinfo::Process::start_time);
    let is_wanted =
        |it: &&sysinfo::Process| it.start_time() >= since && it.status() != ProcessStatus::Zombie;
    let pids: Vec<_> = system.processes().values().filter(is_wanted).map(|it| it.pid()).collect();
    let whole = brief.with_cpu().with_cmd(UpdateKind::Always).with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, whole);
    pids.into_iter().filter_map(|pid| system.process(pid)).map(Process::of).collect()
}

impl Process {
    fn of(seen: &sysinfo::Process) -> Self {
        let pid = seen.pid().as_u32();
        Self {
            pid,
            name: seen.name().to_string_lossy().trim_end_matches(".exe").to_owned(),
            parent: seen.parent().map_or(0, sysinfo::Pid::as_u32),
            group: group_of(pid),
            cpu: Nanos::from_millis(seen.accumulated_cpu_time() as i64),
            start: seen.start_time(),
            arguments: seen.cmd().to_vec(),
            environment: seen.environ().to_vec(),
        }
    }

    pub fn has_argument(&self, is_wanted: impl Fn(&[u8]) -> bool) -> bool {
        self.arguments.iter().any(|word| is_wanted(word.as_encoded_bytes()))
    }

    pub fn is_of_run(&self, events: &Path) -> bool {
        let mut mark = OsString::from(format!("{}=", EVENTS_VARIABLE));
        mark.push(events);
        self.environment.contains(&mark)
    }

    pub fn cpu_now(&self) -> Option<Nanos> {
        Some(self.cpu)
    }

    /// Whole seconds are too coarse for a phase.
    pub fn started_at(&self) -> Option<Nanos> {
        None
    }

    /// Only its present size is told.
    pub fn peak_bytes(&self) -> Option<u64> {
        None
    }
}

/// Neither system tells how long a thread has waited for a processor.
pub fn scheduling(_pid: u32) -> Option<Scheduling> {
    None
}

/// Only Linux has a limit to spare for it.
pub struct RunTag;

impl RunTag {
    pub fn of(_events: &Path) -> Self {
        Self
    }
}

pub struct Confinement;

impl Confinement {
    pub fn most() -> Result<u32, String> {
        Err("only Linux can limit a program's CPU".to_owned())
    }

    pub fn to(_processors: u32) -> Result<Self, String> {
        Self::most().map(|_| Self)
    }
}

pub fn join_when_spawned(_command: &mut std::process::Command, _members: File) {}

pub fn release_space(_file: &File, _length: u64) {}
