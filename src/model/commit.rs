//! A commit of a program's history.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Commit {
    #[serde(rename = "commit")]
    pub hash: String,
    pub subject: String,
    /// Of the commit, in seconds since 1970.
    #[serde(skip)]
    pub time: i64,
    #[serde(skip)]
    pub parents: Vec<String>,
}

/// What `check --against` holds a checkout against.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MergeBase {
    /// The branch or commit that it is shared with.
    #[serde(rename = "ref")]
    pub with: String,
    #[serde(flatten)]
    pub commit: Commit,
    /// How many of the checkout's files differ from its own commit. They were measured too.
    pub uncommitted_files: usize,
    /// Its build was that of an earlier check.
    pub reused_build: bool,
}

impl Commit {
    pub fn short(&self) -> &str {
        &self.hash[..7]
    }
}
