//! How a start ended.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Ready,
    /// The program said that its start failed.
    Failed,
    /// The program ended before it was ready.
    Exited,
    TimedOut,
    /// The source tells of neither ready nor failure, and the run ends at its last event.
    #[default]
    Unknown,
}
