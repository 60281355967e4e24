//! A commit of a program's history.

#[derive(Clone, Debug, PartialEq)]
pub struct Commit {
    pub hash: String,
    pub subject: String,
    /// Of the commit, in seconds since 1970.
    pub time: i64,
    pub parents: Vec<String>,
}

impl Commit {
    pub fn short(&self) -> &str {
        &self.hash[..7]
    }
}
