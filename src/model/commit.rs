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

impl Commit {
    pub fn short(&self) -> &str {
        &self.hash[..7]
    }
}
