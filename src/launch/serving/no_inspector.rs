//! A system without `/proc` tells only who listens.

use super::census::{Connection, Member};
use crate::launch::ports::{self, Listener};

#[derive(Default)]
pub struct Inspector {}

impl Inspector {
    pub fn has_births(&mut self, _: &[(u32, u32)]) -> bool {
        true
    }

    pub fn find_ports(&mut self, pids: &[u32], listeners: &[Listener]) -> bool {
        ports::held_by(pids, listeners).is_some()
    }

    pub fn member(&mut self, pid: u32, listeners: &[Listener]) -> Option<Member> {
        Some(Member { pid, ports: ports::all_held_by(&[pid], listeners), ..Member::default() })
    }

    pub fn connections(&self, _: &[Listener]) -> Option<Vec<Connection>> {
        None
    }
}
