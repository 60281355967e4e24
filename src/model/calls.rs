//! The calls that a start makes to its peers.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Frame, Nanos};

/// A connection that a probe heard the program open, or a request that it heard it send.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct PeerCall {
    /// It may be just after the end of the run.
    #[serde(rename = "atNs")]
    pub at: Nanos,
    /// Its host and port, where the runtime tells.
    pub peer: Option<String>,
    /// A request is heard each time, and a connection only for the first who needs it.
    pub is_request: bool,
    /// It was not made on the start-up thread.
    pub background: bool,
    /// The innermost first.
    pub stack: Vec<Frame>,
}

/// What a summary keeps of the calls.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Peers {
    /// The runtime's hooks told of the calls, and not only the samples.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hears_calls: bool,
    /// The fewest that were opened on the whole machine during any of the runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connections_opened: Option<u64>,
    /// By who made them: the program's own functions, else libraries, else a step or a command. Absent where
    /// the source cannot know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calls: Option<BTreeMap<String, Caller>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Caller {
    /// From how many lines it calls. Of one that was sampled, how many peers.
    pub calls: usize,
    /// How many of those another start may not show.
    #[serde(skip_serializing_if = "is_zero")]
    pub unsteady: usize,
    /// No hook heard it, but a sample saw the start wait.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub sampled: bool,
    /// The library that opened a connection for it, which a later caller may use unheard.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub through: Option<String>,
    /// How many of the unsteady ones came only after ready.
    #[serde(skip)]
    pub late: usize,
    /// A baseline holds no address, and no line.
    #[serde(skip)]
    pub peers: BTreeSet<String>,
    #[serde(skip)]
    pub lines: BTreeSet<String>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}
