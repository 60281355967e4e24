//! The flags that shape the report of `run` and `show`.

use clap::Args;

use crate::analysis::report::View;
use crate::model::Nanos;

#[derive(Args)]
#[command(next_help_heading = "Report")]
pub struct ViewFlags {
    /// Show this many rows in each ranking
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    /// Also show the steps as a tree
    #[arg(long)]
    tree: bool,

    /// Leave shorter steps out of the tree
    #[arg(long, value_name = "DURATION", default_value = "10ms")]
    min: Nanos,

    /// Rank only the steps with this text in their name or tags, in either letter case
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,

    /// Also list the modules that the JVM resolved, or the shared libraries that were loaded
    #[arg(long)]
    modules: bool,
}

impl ViewFlags {
    pub fn view(&self) -> View {
        let tree = self.tree.then_some(self.min);
        View { top: self.top, tree, filter: self.filter.clone(), modules: self.modules }
    }
}
