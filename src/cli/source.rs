//! A SOURCE argument: a file, `-` for standard input, or a URL.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::Args;

use crate::model::{Recording, secrets};
use crate::read::{self, http};

/// Where `run` saves, and so what the other commands read by default.
pub const DEFAULT: &str = "coldstart.json";

#[derive(Args)]
pub struct SourceFlags {
    /// A header for the request to a URL, such as 'Authorization: Bearer ...'
    #[arg(short = 'H', long, value_name = "NAME: VALUE", value_parser = header)]
    pub header: Vec<(String, String)>,
}

impl SourceFlags {
    pub fn read(&self, source: &Path) -> Result<Recording> {
        if source == Path::new("-") {
            if io::stdin().is_terminal() {
                bail!("standard input is a terminal\nPipe a dump in, or name a file.");
            }
            return read::recording(io::stdin().lock()).context("standard input");
        }
        if let Some(url) = as_url(source) {
            let recording = http::fetch(url, &self.header, false).and_then(read::recording);
            return recording.with_context(|| secrets::mask(url).into_owned());
        }
        if !source.exists() {
            let name = source.to_string_lossy();
            if name == DEFAULT {
                bail!(
                    "there is no {DEFAULT} here\nRecord one with `coldstart run -- COMMAND`, or name a file or a URL."
                );
            } else if name.contains("/actuator") {
                bail!("{name}: there is no such file\nA URL starts with http:// or https://.");
            }
        }
        let recording = read::open(source).and_then(read::recording);
        recording.with_context(|| source.display().to_string())
    }
}

pub fn as_url(source: &Path) -> Option<&str> {
    source.to_str().filter(|source| http::is_url(source))
}

fn header(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once(':').ok_or("write NAME: VALUE")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}
