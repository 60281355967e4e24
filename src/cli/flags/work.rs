//! The limits of the verdict on work.

use clap::Args;

use super::values::percent;
use crate::analysis::regression::work::finding::WorkLimits;
use crate::model::Nanos;

#[derive(Args)]
#[command(next_help_heading = "Work")]
pub struct WorkFlags {
    /// It is more work when the start allocates or loads this share more
    #[arg(long, value_name = "N", default_value_t = WorkLimits::DEFAULT.percent, value_parser = percent)]
    max_work_percent: f64,

    /// It is more work when Python, Node or Go loads more than this many more modules
    #[arg(long, value_name = "N", default_value_t = WorkLimits::DEFAULT.modules)]
    max_new_modules: usize,

    /// It is more work when a step is newly blocked for this long
    #[arg(long, value_name = "DURATION", default_value_t = WorkLimits::DEFAULT.blocked)]
    max_blocked: Nanos,

    /// It is more work when a step computes this much longer than the other steps account for
    #[arg(long, value_name = "DURATION", default_value_t = WorkLimits::DEFAULT.cpu)]
    max_step_cpu: Nanos,
}

impl WorkFlags {
    pub fn limits(&self) -> WorkLimits {
        WorkLimits {
            percent: self.max_work_percent,
            modules: self.max_new_modules,
            blocked: self.max_blocked,
            cpu: self.max_step_cpu,
        }
    }
}
