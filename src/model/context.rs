//! One of the applications that a run started.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Nanos, Outcome};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Context {
    /// Its first configuration class, or `management`.
    pub name: String,
    /// Whether a test started it.
    pub test: bool,
    /// The first that needed it.
    pub test_class: Option<String>,
    #[serde(rename = "startNs")]
    pub start: Nanos,
    #[serde(rename = "totalNs")]
    pub total: Nanos,
    /// `unknown` for one that had not ended when the run did.
    pub outcome: Outcome,
    pub bean_count: Option<u64>,
    /// The processes that have contexts are numbered from 1.
    pub process: usize,
    /// Its process ran beside the one that has the start-up thread.
    pub background: bool,
    /// What its test framework caches it by, each part as `KIND:VALUE`.
    pub key: Vec<String>,
}

impl Context {
    pub fn end(&self) -> Nanos {
        self.start + self.total
    }
}

/// Keeps what lies in the run, in order. `zero` is the run's start on their clock.
pub fn clip(contexts: &mut Vec<Context>, zero: Nanos, total: Nanos) {
    contexts.retain_mut(|context| {
        context.start = context.start.since(zero);
        if context.outcome == Outcome::Unknown || context.end() > total {
            (context.total, context.outcome) = (total - context.start, Outcome::Unknown);
        }
        context.start <= total && context.total >= Nanos::ZERO
    });
    contexts.sort_by_key(|context| context.start);
}
