//! How much of the wiring to show.

use super::graph::Node;

const ROWS: usize = 8;

#[derive(Clone, Copy, Default)]
pub struct Focus<'a> {
    pub top: Option<usize>,
    pub has_framework: bool,
    /// A node of the graph.
    pub bean: Option<usize>,
    /// List the conditions with this in their name.
    pub filter: Option<&'a str>,
}

impl Focus<'_> {
    pub fn rows(self) -> usize {
        self.top.unwrap_or(ROWS)
    }

    pub fn shows(self, node: &Node) -> bool {
        node.is_own || self.has_framework
    }
}
