//! The limits of the verdict on work.

use clap::Args;

use super::values::percent;
use crate::analysis::regression::work::finding::WorkLimits;
use crate::model::Nanos;

#[derive(Args)]
#[command(next_help_heading = "Work")]
pub struct WorkFlags {
    /// It is more work when a count, new code or one step adds this share to the start
    #[arg(long, value_name = "N", default_value_t = WorkLimits::DEFAULT.percent, value_parser = percent)]
    max_work_percent: f64,

    /// It is more work when the start waits this much longer in all [default: 100ms, or a quarter of a short start]
    #[arg(long, value_name = "DURATION")]
    max_blocked: Option<Nanos>,

    /// It is more work when the start takes this share more CPU time [default: 25, or 10 for starts in turns]
    #[arg(long, value_name = "N", value_parser = percent)]
    max_cpu_percent: Option<f64>,

    /// It is more work when the start needs this share more memory
    #[arg(long, value_name = "N", default_value_t = WorkLimits::DEFAULT.memory_percent, value_parser = percent)]
    max_memory_percent: f64,
}

impl WorkFlags {
    pub fn limits(&self) -> WorkLimits {
        WorkLimits {
            percent: self.max_work_percent,
            blocked: self.max_blocked,
            cpu: self.max_cpu_percent,
            memory_percent: self.max_memory_percent,
            is_paired: false,
        }
    }
}
