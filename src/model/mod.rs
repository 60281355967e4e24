//! What a start-up is, whichever source told of it.

mod answer;
mod builder;
mod commit;
pub mod context;
mod cpus;
mod environment;
mod extent;
mod facts;
mod frame;
pub mod gauge;
mod history;
pub mod launch;
mod library;
mod measure;
mod outcome;
mod pod;
mod recording;
mod run;
mod runtime_kind;
pub mod sampling;
pub mod secrets;
pub mod service;
mod steps;
mod summary;
pub mod syscalls;
mod texts;
mod time;
mod warning;
mod wiring;

pub use answer::{Answer, RequestTimes};
pub use builder::{Classify, Draft, MAX_STEPS, StepsBuilder, TooManySteps};
pub use commit::Commit;
pub use context::Context;
pub use cpus::{Cpus, Throttler, Throttling};
pub use environment::{Environment, agent_name};
pub use extent::{Extent, Launched};
pub use facts::Facts;
pub use frame::Frame;
pub use gauge::Gauge;
pub use history::{BASELINE_VERSION, Baseline, Entry, Millis};
pub use library::{JarCost, Library};
pub use measure::{Measure, Unit, Work};
pub use outcome::Outcome;
pub use pod::{Patience, Pod};
pub use recording::{Found, RECORDING_VERSION, Recording, RecordingHead, SourceKind};
pub use run::{Clock, CodeFile, Failure, FirstRequest, Instants, Mark, Process, Run, Usage, Wait};
pub use runtime_kind::RuntimeKind;
pub use sampling::{Cause, Sampling};
pub use steps::{Step, StepKind, Steps, StoredStep, Tag, Thread};
pub use summary::{Cost, CostKind, PhaseTime, Summary, WIREDOCTOR};
pub use syscalls::Syscalls;
pub use time::{Nanos, share};
pub use warning::{Code, Warning};
pub use wiring::{
    Bean, Condition, ConditionOutcome, Conditions, Edge, EdgeKind, Structure, Wiring,
};
