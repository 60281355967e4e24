//! How a program that was ready answered a request.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Nanos;

/// Each time runs from before the connection to the end of the body.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Answer {
    /// With the query, and with secrets masked.
    pub path: String,
    /// Of the first request.
    pub status: Option<u16>,
    /// Null unless the status is 2xx.
    #[serde(rename = "firstNs")]
    pub first: Option<Nanos>,
    /// The median of those that followed. Null unless all of them succeeded.
    #[serde(rename = "warmNs")]
    pub warm: Option<Nanos>,
    pub warm_requests: u32,
    /// Why a time is missing.
    pub failure: Option<String>,
    /// Of the first one's body.
    #[serde(skip)]
    pub checksum: Option<u32>,
}

/// The medians over several runs.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RequestTimes {
    #[serde(rename = "firstNs")]
    pub first: Nanos,
    #[serde(rename = "warmNs")]
    pub warm: Option<Nanos>,
}
