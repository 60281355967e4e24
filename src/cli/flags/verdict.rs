//! The flags of the commands that run pairs and judge them.

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;

use super::launch::LaunchFlags;
use super::values::{at_least_one, longer_than_zero, percent};
use crate::analysis::stats::verdict::{Count, Design, MOST_PAIRS};
use crate::cli::output::console;
use crate::model::Nanos;
use crate::text::phrases::count;

#[derive(Args)]
#[command(next_help_heading = "Verdict")]
pub struct VerdictFlags {
    /// Stop at a verdict, or after this many pairs; --runs fixes the count [default: 20; 12 for tune, 60 for bisect]
    #[arg(long, value_name = "N", value_parser = at_least_one, conflicts_with = "runs")]
    max_pairs: Option<u32>,

    /// Stop by this time, and report what is known
    #[arg(long, value_name = "DURATION", value_parser = longer_than_zero)]
    max_time: Option<Nanos>,

    /// A smaller change is called neither slower nor faster
    #[arg(long, value_name = "PERCENT", default_value = "3%", value_parser = percent)]
    min_change: f64,

    /// `same` needs the whole interval within this
    #[arg(long, value_name = "PERCENT", default_value = "10%", value_parser = percent)]
    tolerance: f64,

    /// Decides the order of the starts
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
}

impl VerdictFlags {
    pub fn design(&self, launch: &LaunchFlags, default_pairs: u32) -> Result<Design> {
        let at_most = Count::AtMost(self.max_pairs.unwrap_or(default_pairs));
        let design = Design {
            count: launch.runs.map_or(at_most, Count::Exactly),
            min_change: self.min_change / 100.0,
            tolerance: self.tolerance / 100.0,
        };
        let most = design.most_pairs();
        ensure!(most <= MOST_PAIRS, "{most} pairs are more than the limit of {MOST_PAIRS}");
        Ok(design)
    }

    pub fn has_max_pairs(&self) -> bool {
        self.max_pairs.is_some()
    }

    /// On the launcher's clock, counted from that instant.
    pub fn deadline(&self, from: Duration) -> Option<Duration> {
        self.max_time.map(|time| from + time.to_duration())
    }
}

/// Before the pairs, where they cannot give a verdict.
pub fn warn_if_too_few(design: &Design) {
    let (most, fewest) = (count(design.most_pairs(), "pair"), design.fewest_pairs());
    if design.most_pairs() < fewest {
        console::warn(&format!(
            "{most} can give no verdict, however large the change: a verdict takes at least {fewest} \
             pairs\nRaise --runs, or give --max-pairs, which beats `runs` in coldstart.toml."
        ));
    }
}
