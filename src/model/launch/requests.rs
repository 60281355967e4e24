//! What `--first-request` and `--event` ask for.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_with::{As, DisplayFromStr};
use ureq::http::Uri;
use ureq::http::uri::PathAndQuery;

use crate::model::secrets;
use crate::text::url;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Target {
    Url(#[serde(with = "As::<DisplayFromStr>")] Uri),
    /// On the program's own port.
    Path(#[serde(with = "As::<DisplayFromStr>")] PathAndQuery),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Requests {
    pub targets: Vec<Target>,
    /// Each name and value is one that a header may have.
    pub headers: Vec<(String, String)>,
    pub event: Option<Event>,
}

/// What a Lambda function is invoked with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    /// Of its file.
    pub name: String,
    pub body: String,
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let target = match text.trim() {
            url if url::is_url(url) => url.parse().ok().map(Self::Url),
            path if path.starts_with('/') => path.parse().ok().map(Self::Path),
            _ => None,
        };
        target.ok_or("write a URL or a path, such as http://localhost:8080/orders or /orders, with %20 for a space")
    }
}

impl Target {
    /// What it is stored as. The host and the port differ by machine.
    pub fn label(&self) -> String {
        let path = match self {
            Self::Url(url) => url.path_and_query(),
            Self::Path(path) => Some(path),
        };
        secrets::masked(&path.map_or("/".to_owned(), PathAndQuery::to_string))
    }
}
