//! A file for each command.

mod baseline;
mod bisect;
mod check;
pub mod command;
mod compare;
mod completions;
mod diff;
mod probe;
mod run;
mod show;
mod size;
mod trend;
mod tune;
mod wiring;
mod wrap;

use command::Definition;

/// In the order of the help.
pub const ALL: &[Definition] = &[
    Definition::of::<run::Run>(),
    Definition::of::<show::Show>(),
    Definition::of::<diff::Diff>(),
    Definition::of::<baseline::Baseline>(),
    Definition::of::<check::Check>(),
    Definition::of::<trend::Trend>(),
    Definition::of::<bisect::Bisect>(),
    Definition::of::<compare::Compare>(),
    Definition::of::<tune::Tune>(),
    Definition::of::<size::Size>(),
    Definition::of::<wiring::Wiring>(),
    Definition::of::<wrap::Wrap>(),
    Definition::of::<probe::Probe>(),
    Definition::of::<completions::Completions>(),
    Definition::of::<completions::Man>(),
];
