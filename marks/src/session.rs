//! What the first call finds out (the start of the process, and who listens), and all that a mark
//! does with it.

use std::fmt::{self, Display};
use std::io::Write as _;
use std::sync::OnceLock;
use std::time::Duration;

use crate::events::Events;
use crate::name::Name;
use crate::recorder::{Entry, RUNTIME_STARTING, Slot};
use crate::timeline::millis;
use crate::{Begun, RECORDER, os};

const TARGET: &str = "coldstart";

pub struct Session {
    /// The start of the process on the monotonic clock, or else the first call.
    zero: Duration,
    pub runtime_starting: Option<Duration>,
    events: Option<Events>,
    logs_to_stderr: bool,
}

impl Session {
    pub fn get() -> &'static Self {
        static SESSION: OnceLock<Session> = OnceLock::new();
        let mut is_new = false;
        let session = SESSION.get_or_init(|| {
            is_new = true;
            Self::new()
        });
        // Not while initializing, because a logger may call this library.
        if let (true, Some(at)) = (is_new, session.runtime_starting) {
            session.log_row(&Entry { name: Name::of(&RUNTIME_STARTING), at, total: None });
        }
        session
    }

    fn new() -> Self {
        let first_call = os::now();
        let start = launch().or_else(os::process_start).map(|start| start.min(first_call));
        let events = std::env::var_os("COLDSTART_EVENTS").and_then(Events::open);
        if let Some(events) = &events {
            if let Some(start) = start {
                events.write(first_call, format_args!("process {}", start.as_nanos()));
                events.write_named(first_call, "mark", RUNTIME_STARTING);
            }
            events.write_named(first_call, "fact writer", "marks");
        }
        let level = std::env::var("COLDSTART_LOG").unwrap_or_default();
        Self {
            zero: start.unwrap_or(first_call),
            runtime_starting: start.map(|start| first_call - start),
            events,
            logs_to_stderr: level.trim().eq_ignore_ascii_case("trace"),
        }
    }

    fn elapsed(&self) -> Duration {
        os::now().saturating_sub(self.zero)
    }

    pub fn mark(&self, slot: Slot, name: &dyn Display) {
        self.instant("mark", slot, name);
    }

    fn instant(&self, verb: &str, slot: Slot, name: &dyn Display) {
        let at = self.elapsed();
        let entry = Entry { name: Name::of(name), at, total: None };
        if let Some(events) = &self.events {
            events.write_named(self.zero + at, verb, entry.name.as_str());
        }
        self.log_row(&entry);
        RECORDER.fill(slot, entry);
    }

    pub fn begin(&self, slot: Slot, name: &dyn Display) -> Begun {
        let (name, at) = (Name::of(name), self.elapsed());
        if let Some(events) = &self.events {
            events.write_named(self.zero + at, &format!("begin m{}", slot.number()), name.as_str());
        }
        Begun { slot, name, at }
    }

    pub fn end(&self, Begun { slot, name, at: began }: Begun) {
        let at = self.elapsed();
        if let Some(events) = &self.events {
            events.write(self.zero + at, format_args!("end m{}", slot.number()));
        }
        let entry = Entry { name, at, total: Some(at.saturating_sub(began)) };
        self.log_row(&entry);
        RECORDER.fill(slot, entry);
    }

    pub fn ready(&self, slot: Slot, name: &dyn Display) {
        self.instant("ready", slot, name);
        let timeline = RECORDER.timeline(self.runtime_starting);
        self.log(format_args!("{timeline}"));
        // Last, because coldstart stops the program as soon as it has read this.
        if let Some(events) = &self.events {
            events.write(os::now(), format_args!("fact marks.dropped {}", timeline.dropped));
            self.modules();
            events.finish(os::now());
        }
    }

    fn modules(&self) -> Vec<String> {
        let mut modules = os::loaded_libraries();
        modules.sort();
        if let Some(events) = &self.events {
            modules.iter().for_each(|module| events.write_named(os::now(), "fact module", module));
        }
        modules
    }

    pub fn log_modules(&self) -> Vec<String> {
        let modules = self.modules();
        let list: String = modules.iter().flat_map(|module| ["\n  ", module]).collect();
        self.log(format_args!("{} shared libraries loaded:{list}", modules.len()));
        modules
    }

    fn log_row(&self, entry: &Entry) {
        if self.logs_to_stderr || log::log_enabled!(target: TARGET, log::Level::Trace) {
            self.log(format_args!("start-up {}: {}", millis(entry.at), entry.row().title()));
        }
    }

    fn log(&self, message: fmt::Arguments) {
        if log::log_enabled!(target: TARGET, log::Level::Trace) {
            log::trace!(target: TARGET, "{message}");
        } else if self.logs_to_stderr {
            let _ = std::io::stderr().write_all(format!("{message}\n").as_bytes());
        }
    }
}

/// `COLDSTART_LAUNCH` is `PID:NANOS`, the launcher's id and the instant at which it spawned its
/// child. That child's own children inherit the variable, and it is not their start.
fn launch() -> Option<Duration> {
    let launch = std::env::var("COLDSTART_LAUNCH").ok()?;
    let (launcher, nanos) = launch.split_once(':')?;
    let at = Duration::from_nanos(nanos.parse().ok()?);
    (launcher.parse().ok() == Some(os::parent_id()?)).then_some(at)
}
