//! When a build tool starts the program, or replaces itself with it.

use super::{Program, os};
use crate::model::Nanos;
use crate::model::launch::wrapper;

pub struct Handover<'a> {
    program: &'a Program,
    tool: Option<&'static str>,
    replaced: Option<Nanos>,
}

impl<'a> Handover<'a> {
    pub fn of(program: &'a Program) -> Self {
        Self { program, tool: wrapper::build_tool(&program.launch.command), replaced: None }
    }

    /// To be called all along the start.
    pub fn look(&mut self) {
        if self.tool == Some(wrapper::CARGO) && self.replaced.is_none() {
            let name = os::executable_name(self.program.pid());
            self.replaced =
                name.filter(|name| name != "cargo" && name != "rustup").map(|_| os::now());
        }
    }

    /// While the program lives.
    pub fn seen_by(self, end: Nanos) -> Option<Nanos> {
        let has_child = self.tool.is_some_and(wrapper::runs_it_as_a_child);
        let child_start = || has_child.then(|| self.program.family.first_child_start()).flatten();
        self.replaced.or_else(child_start).filter(|at| *at <= end)
    }
}
