//! A SOURCE argument: a file, `-` for standard input, or a URL.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;

use super::values::header;
use crate::cli::config::project::Project;
use crate::model::service::Wanted;
use crate::model::{Recording, secrets};
use crate::read::{self, Content, http};
use crate::text::url;

#[derive(Args)]
pub struct SourceFlags {
    /// A header for the request to a URL, such as 'Authorization: Bearer ...'
    #[arg(short = 'H', long, value_name = "NAME: VALUE", value_parser = header)]
    pub header: Vec<(String, String)>,

    /// Of a log that has several services, the one whose name is or holds this [default: the baseline's, else the last to start]
    #[arg(long, value_name = "NAME")]
    service: Option<String>,
}

impl SourceFlags {
    pub fn read(&self, source: &Path) -> Result<Recording> {
        self.read_of(source, Wanted::Any)
    }

    /// `default` is the service to read where no flag names one, here and below.
    pub fn read_of(&self, source: &Path, default: Wanted) -> Result<Recording> {
        self.read_with(source, |input| read::recording_of(input, self.service(default)))
    }

    pub fn service<'a>(&'a self, default: Wanted<'a>) -> Wanted<'a> {
        self.service.as_deref().map_or(default, Wanted::Named)
    }

    pub fn read_with<T>(
        &self,
        source: &Path,
        read: impl FnOnce(Box<dyn Read>) -> read::Result<T>,
    ) -> Result<T> {
        read(self.open(source)?).with_context(|| name(source))
    }

    pub fn read_any(&self, source: &Path, default: Wanted) -> Result<Content> {
        self.read_with(source, |input| read::any(input, self.service(default)))
    }

    fn open(&self, source: &Path) -> Result<Box<dyn Read>> {
        if source == Path::new("-") {
            if io::stdin().is_terminal() {
                bail!("standard input is a terminal\nPipe a dump in, or name a file.");
            }
            return Ok(Box::new(io::stdin().lock()));
        }
        if let Some(url) = as_url(source) {
            secrets::remember_within(url);
            let body = http::fetch(url, &self.header, false).with_context(|| name(source))?;
            return Ok(Box::new(body));
        }
        let written = source.to_string_lossy();
        if !source.exists() && written.contains("/actuator") {
            bail!("{written}: there is no such file\nA URL starts with http:// or https://.");
        }
        Ok(Box::new(read::open(source).with_context(|| name(source))?))
    }
}

/// The source that was named, or else the recording that `run` has saved.
pub fn or_default(named: Option<&Path>, project: &Project) -> Result<PathBuf> {
    let file = named.map_or_else(|| project.recording.clone(), Path::to_owned);
    if named.is_none() && !file.exists() {
        let target = project.target.as_ref();
        let how = target.map_or("-- COMMAND".to_owned(), |name| format!("--target {name}"));
        bail!(
            "there is no {} here\nRecord one with `coldstart run {how}`, or name a file or a URL.{}",
            file.display(),
            project.hint
        );
    }
    Ok(file)
}

/// What messages call it.
pub fn name(source: &Path) -> String {
    match source.to_string_lossy().as_ref() {
        "-" => "standard input".to_owned(),
        source => secrets::masked(source),
    }
}

pub fn as_url(source: &Path) -> Option<&str> {
    source.to_str().filter(|source| url::is_url(source))
}
