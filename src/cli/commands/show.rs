//! `coldstart show`

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueHint};

use super::command::{Command, Scope};
use crate::cli::exit::Exit;
use crate::cli::flags::source::{self, SourceFlags};
use crate::cli::flags::view::ViewFlags;
use crate::cli::invocation::Invocation;
use crate::cli::output::console;
use crate::cli::output::destination::{Destination, check_writable, write_file};
use crate::cli::output::format::Extra;
use crate::cli::output::otlp::OtlpFlags;
use crate::model::Recording;
use crate::read::{self, http};

/// Report on a recording, an actuator dump, a JFR file, or event lines in a file or a log
#[derive(Args)]
#[command(after_help = "Examples:\n  coldstart show --tree\n  \
                        coldstart show http://localhost:8080/actuator/startup")]
pub struct Show {
    /// A file, a URL, or - for standard input; its kind is told from its content [default: coldstart.json]
    #[arg(value_hint = ValueHint::FilePath)]
    source: Option<PathBuf>,

    #[command(flatten)]
    request: SourceFlags,

    /// Ask the URL with POST, which empties the application's buffer, and save what it held
    #[arg(long)]
    drain: bool,

    /// Where --drain saves [default: coldstart-drained-TIME.json]
    #[arg(long, value_name = "FILE", requires = "drain", value_hint = ValueHint::FilePath)]
    drain_file: Option<PathBuf>,

    #[command(flatten)]
    view: ViewFlags,

    #[command(flatten)]
    otlp: OtlpFlags,
}

impl Command for Show {
    const NAME: &str = "show";
    const SCOPE: Scope = Scope::NamedTarget;
    const COMMON: &[&str] = &["all", "open", "filter", "tree", "output"];
    const FITS_A_SCREEN: bool = true;
    const FORMATS: &[Extra] = &[Extra::Export];

    fn execute(self, Invocation { project, destination, .. }: &Invocation) -> Result<Exit> {
        let source = source::or_default(self.source.as_deref(), project)?;
        let recording = if self.drain {
            self.drained(&source, destination)?
        } else {
            destination.check(&[&source])?;
            self.request.read(&source)?
        };
        destination.deliver_run(&recording, &self.view.view())?;
        self.otlp.send(&recording)?;
        Ok(Exit::Done)
    }
}

impl Show {
    /// The answer to a POST exists nowhere else, so it is on disk before it is read as a dump.
    fn drained(&self, source: &Path, destination: &Destination) -> Result<Recording> {
        let Some(url) = source::as_url(source) else {
            bail!("--drain needs a URL, and {} is not one", source.display());
        };
        let file = self.drain_file.clone().unwrap_or_else(|| {
            let now = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%3fZ");
            format!("coldstart-drained-{now}.json").into()
        });
        destination.check(&[&file])?;
        if file.exists() {
            let file = file.display();
            bail!("{file} exists, and may hold an earlier drain\nGive --drain-file another name.");
        }
        check_writable(&file)?;

        let name = || source::name(source);
        let mut body = http::fetch(url, &self.request.header, true).with_context(name)?;
        let mut bytes = Vec::new();
        let received = body.by_ref().take(read::MAX_BYTES + 1).read_to_end(&mut bytes);
        let masked = read::mask_dump(&bytes);
        write_file(&file, |out| out.write_all(masked.as_bytes()))?;
        console::note(&format!("Saved what was drained as {}", file.display()));
        received.with_context(name)?;
        read::recording(File::open(&file)?).with_context(|| file.display().to_string())
    }
}
