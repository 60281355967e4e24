//! Where a report goes, and in which format. Every command that reports takes these flags.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum, ValueHint};

use super::console;
use crate::model::Warning;
use crate::render::document::Document;
use crate::render::{markdown, terminal};
use crate::replace;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Destination {
    /// The report's format [default: by the extension of -o, else text]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,

    /// Write the report to this file, and not to standard output
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
}

/// A result that can be written in each format.
pub trait Reportable {
    fn document(&self) -> Document;
    fn json(&self, out: &mut dyn Write) -> io::Result<()>;
    fn warnings(&self) -> &[Warning];
}

impl Destination {
    fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != Path::new("-"))
    }

    fn format(&self) -> Result<Format> {
        let extension = self.file().and_then(Path::extension).unwrap_or_default();
        let extension = extension.to_string_lossy().to_lowercase();
        Ok(match (self.format, extension.as_str()) {
            (Some(format), _) => format,
            (None, "json") => Format::Json,
            (None, "md" | "markdown") => Format::Markdown,
            (None, "" | "txt" | "text" | "log" | "out") => Format::Text,
            (None, other) => {
                bail!("-o: no format has the extension .{other}\nName one with --format.")
            }
        })
    }

    /// Fails now, and not after minutes of measuring. `kept` are files that must not be overwritten.
    pub fn check(&self, kept: &[&Path]) -> Result<()> {
        self.format()?;
        let Some(file) = self.file() else {
            return Ok(());
        };
        if kept.iter().any(|kept| replace::is_same_file(file, kept)) {
            bail!(
                "-o {}: the report would replace the data that it is made from\nGive it another name.",
                file.display()
            );
        }
        replace::check_writable(file).with_context(|| cannot_write(file))
    }

    pub fn deliver(&self, result: &impl Reportable) -> Result<()> {
        let format = self.format()?;
        let choice = anstream::AutoStream::choice(&io::stdout());
        let is_styled = self.file().is_none() && choice != anstream::ColorChoice::Never;
        let write = |out: &mut dyn Write| match format {
            Format::Text => terminal::write(&result.document(), is_styled, out),
            Format::Json => result.json(out),
            Format::Markdown => markdown::write(&result.document(), result.warnings(), out),
        };
        match self.file() {
            Some(file) => {
                replace::replace(file, write).with_context(|| cannot_write(file))?;
                console::note(&format!("Wrote {}", file.display()));
            }
            None => to_stdout(write)?,
        }
        console::warnings(result.warnings());
        Ok(())
    }
}

pub fn cannot_write(file: &Path) -> String {
    format!("cannot write {}", file.display())
}

/// A reader that has seen enough, as `head` does, is no error.
fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the report"),
    }
}
