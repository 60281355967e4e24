//! Takes a census, once one of the program's processes listens. Until then a look is one question to the kernel.

use super::census::{Census, Member};
use super::inspector::Inspector;
use crate::launch::ports::{self, Listener};
use crate::launch::{Program, os};
use crate::model::Nanos;
use crate::model::launch::wrapper;
use crate::read::events::EventLog;

/// A daemon may have left its parent between two looks.
const SEARCH_EVERY: Nanos = Nanos::from_millis(500);

#[derive(Default)]
pub struct Looker {
    /// A new listener gets two searches for its owner, as a daemon may fork during the first.
    known: Vec<Listener>,
    searched_once: Vec<Listener>,
    is_listening: bool,
    /// Each process with its parent, and when they were searched for.
    lineage: Vec<(u32, u32)>,
    searched: Nanos,
    inspector: Inspector,
}

impl Looker {
    /// `strangers` listened before the launch.
    pub fn beside(strangers: &[Listener]) -> Self {
        Self { known: strangers.to_vec(), searched_once: strangers.to_vec(), ..Self::default() }
    }

    pub fn look(&mut self, program: &Program, log: &EventLog, needs_calls: bool) -> Option<Census> {
        let (listeners, at) = (ports::listeners()?, os::now());
        let is_new = listeners.iter().any(|it| !self.known.contains(it));
        self.known = std::mem::replace(&mut self.searched_once, listeners.clone());
        if !is_new && !self.is_listening {
            return None;
        }
        let has_births = self.inspector.has_births(&self.lineage);
        if has_births || !self.is_listening || at - self.searched >= SEARCH_EVERY {
            (self.lineage, self.searched) = (program.family.lineage(), at);
        }
        let pids = Vec::from_iter(self.lineage.iter().map(|it| it.0));
        self.is_listening = self.inspector.find_ports(&pids, &listeners);
        if !self.is_listening {
            return None;
        }
        let members = self.lineage.iter().filter_map(|&(pid, parent)| {
            let trace = log.traces().iter().rfind(|it| it.pid == pid);
            let is_launcher = trace.is_some_and(|it| it.facts.says("launcher", "true"))
                || (pid == program.pid() && wrapper::waits_for_program(&program.launch.command));
            Some(Member { parent, is_launcher, ..self.inspector.member(pid, &listeners)? })
        });
        let members = members.collect();
        let connections = needs_calls.then(|| self.inspector.connections(&listeners)).flatten();
        Some(Census { at, members, connections })
    }
}
