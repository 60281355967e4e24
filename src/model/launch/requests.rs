//! What `--first-request` asks for.

use std::str::FromStr;

use ureq::http::uri::PathAndQuery;
use ureq::http::{HeaderMap, Uri};

use crate::model::secrets;
use crate::text::url;

#[derive(Clone, Debug)]
pub enum Target {
    Url(Uri),
    /// On the program's own port.
    Path(PathAndQuery),
}

#[derive(Clone, Debug, Default)]
pub struct Requests {
    pub targets: Vec<Target>,
    pub headers: HeaderMap,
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
