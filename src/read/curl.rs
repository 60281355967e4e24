//! The HTTP headers that `curl -i` puts above a body.

use super::text::TextStream;
use super::{Result, http};

/// A redirect, a proxy or `100 Continue` each add a block. Only the last one's status counts.
pub fn skip_headers(text: &mut TextStream) -> Result<()> {
    let mut status = None;
    while text.peek_past_space()?.is_some() && text.window().starts_with("HTTP/") {
        let first = text.line()?.map_or("", |(line, _)| line);
        status = first.split(' ').nth(1).and_then(|code| code.parse().ok());
        while text.line()?.is_some_and(|(line, _)| !line.trim().is_empty()) {}
    }
    match status {
        None | Some(200..300) => Ok(()),
        Some(status) => Err(http::refusal(status)),
    }
}
