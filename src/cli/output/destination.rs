//! Where a report goes, and in which format. Every command that reports takes these flags.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueHint};

use super::format::{Extra, Format};
use super::stale::Emptied;
use super::{browser, console};
use crate::analysis::processes;
use crate::analysis::profile::Profile;
use crate::analysis::report::{Report, View};
use crate::cli::config::file::TARGET_NAME;
use crate::cli::config::layers::Layers;
use crate::cli::exit::Exit;
use crate::model::Recording;
use crate::read;
use crate::render::formats::terminal;
use crate::render::reportable::Reportable;
use crate::render::reports::targets::Delivered;
use crate::replace;
use crate::text::json;

/// Where `--open` writes when no file is named.
const PAGE_TO_OPEN: &str = "coldstart-report.html";

#[derive(Args, Default)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// The report's format. junit is for check and compare, perfetto to otlp export one run, and the last two draw the wiring [default: by the extension of -o, else text]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,

    /// Write the report to this file, and not to standard output (-); repeat it for several formats
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Vec<PathBuf>,

    /// Write the report as a page, and open it in the browser
    #[arg(long)]
    open: bool,
}

pub struct Destination {
    outputs: Vec<Output>,
    open: bool,
    /// Whether a text is cut to one screen.
    is_brief: bool,
    role: Role,
    target: Option<String>,
    _earlier: Vec<Emptied>,
}

/// Whose report it is.
pub enum Role {
    /// That of the one program, which may be a target.
    Alone,
    /// That of one target among several. It goes to the summary, and to the files that are its own.
    Part {
        shared: Vec<PathBuf>,
        output: Rc<RefCell<TargetOutput>>,
    },
    Summary,
}

/// What a target leaves for the summary.
#[derive(Default)]
pub struct TargetOutput {
    pub delivered: Option<Delivered>,
    /// Its data, which the summary must not overwrite.
    pub kept: Vec<PathBuf>,
}

/// A file, or standard output.
type Output = (Option<PathBuf>, Format);

impl OutputFlags {
    /// `--format` decides for a lone output. Among several it is for those whose names do not tell.
    fn asked_for(&self) -> Result<Vec<Output>> {
        let named = self.output.iter().map(|path| Some(&**path).filter(|it| *it != Path::new("-")));
        let mut files: Vec<_> = named.collect();
        if files.iter().all(Option::is_none) {
            files = vec![self.open.then_some(Path::new(PAGE_TO_OPEN))];
        }
        let is_alone = files.len() == 1;
        let mut outputs = Vec::new();
        for file in files {
            let by_name = file.and_then(Format::of_file);
            let format = if is_alone { self.format.or(by_name) } else { by_name.or(self.format) };
            if let (None, Some(other)) = (format, file.and_then(Path::extension)) {
                let other = other.display();
                bail!("-o: no format has the extension .{other}\nName one with --format.");
            }
            outputs.push((file.map(Path::to_owned), format.unwrap_or(Format::Text)));
        }
        Ok(outputs)
    }

    fn outputs(&self, role: &Role) -> Result<Vec<Output>> {
        let mut outputs = self.asked_for()?;
        match role {
            Role::Alone => {}
            Role::Part { shared, .. } => {
                let is_own = |file: &Path| {
                    file != Path::new(PAGE_TO_OPEN) && !shared.iter().any(|it| it == file)
                };
                outputs.retain(|(file, _)| file.as_deref().is_some_and(is_own));
                return Ok(outputs);
            }
            Role::Summary => {
                let is_a_targets = |file: &Path| file.to_string_lossy().contains(TARGET_NAME);
                outputs.retain(|(file, _)| !file.as_deref().is_some_and(is_a_targets));
                outputs.extend(outputs.is_empty().then_some((None, Format::Text)));
            }
        }
        if self.open && !outputs.iter().any(|(file, it)| file.is_some() && *it == Format::Html) {
            bail!("--open needs a page\nWrite one with -o report.html.");
        }
        Ok(outputs)
    }
}

impl Destination {
    /// Takes earlier reports away, and fails at once for a format that the command does not have.
    pub fn new(
        flags: &OutputFlags,
        extras: &[Extra],
        layers: &Layers,
        role: Role,
        is_brief: bool,
    ) -> Result<Self> {
        let outputs = flags.outputs(&role)?;
        let files = outputs.iter().filter_map(|(file, _)| file.as_deref());
        let _earlier = files.filter_map(Emptied::if_report).collect();
        for extra in outputs.iter().filter_map(|(_, format)| format.extra()) {
            if !extras.contains(&extra) {
                bail!(extra.refusal());
            }
            if extra == Extra::Export && matches!(role, Role::Summary) {
                bail!(
                    "this format exports one run, and there are several targets\nName one with \
                     --target, or put {TARGET_NAME} in the name of the file."
                );
            }
        }
        let target = layers.target().map(str::to_owned);
        Ok(Self { outputs, open: flags.open, is_brief, role, target, _earlier })
    }

    pub fn files(&self) -> Vec<PathBuf> {
        self.outputs.iter().filter_map(|(file, _)| file.clone()).collect()
    }

    /// Fails now, and not after minutes of measuring. `kept` are files that must not be overwritten.
    pub fn check(&self, kept: &[impl AsRef<Path>]) -> Result<()> {
        self.spare(kept)?;
        self.files().iter().try_for_each(|file| check_writable(file))
    }

    pub fn spare(&self, kept: &[impl AsRef<Path>]) -> Result<()> {
        if let Role::Part { output, .. } = &self.role {
            output.borrow_mut().kept.extend(kept.iter().map(|file| file.as_ref().to_owned()));
        }
        for file in self.files() {
            if kept.iter().any(|kept| replace::is_same_file(&file, kept.as_ref())) {
                bail!(
                    "-o {}: the report would replace the data that it is made from\nGive it another name.",
                    file.display()
                );
            }
        }
        Ok(())
    }

    pub fn check_writable(&self) -> Result<()> {
        self.check(&[] as &[&Path])
    }

    /// Each output is tried whatever becomes of the others.
    pub fn deliver(&self, result: &impl Reportable) -> Result<()> {
        let written: Vec<_> = self.outputs.iter().map(|it| self.write(result, it)).collect();
        match &self.role {
            Role::Part { output, .. } => output.borrow_mut().delivered = Some(delivered(result)?),
            _ => console::warnings(result.warnings()),
        }
        written.into_iter().collect()
    }

    pub fn deliver_run(&self, recording: &Recording, view: &View) -> Result<()> {
        let recording = &processes::as_shown(recording);
        self.deliver(&Report::new(recording, &Profile::of(recording), view))
    }

    /// The report of a start that did not become ready, in place of the command's own.
    pub fn deliver_failure(&self, recording: &Recording) -> Result<Exit> {
        self.deliver_run(recording, &View::default()).map(|()| Exit::NotReady)
    }

    fn write(&self, result: &impl Reportable, (file, format): &Output) -> Result<()> {
        let target = self.target.as_deref();
        let screen = (self.is_brief && *format == Format::Text).then(|| result.screen()).flatten();
        let write = |is_styled, out: &mut dyn Write| match &screen {
            Some(screen) => terminal::write(screen, is_styled, out),
            None => format.write(result, target, is_styled, out),
        };
        let Some(file) = file else {
            let choice = anstream::AutoStream::choice(&io::stdout());
            let is_styled = choice != anstream::ColorChoice::Never;
            return to_stdout(|out| write(is_styled, out));
        };
        write_file(file, |out| write(false, out))?;
        console::note(&format!("Wrote {}", file.display()));
        if self.open && *format == Format::Html && !matches!(self.role, Role::Part { .. }) {
            browser::open(file);
        }
        Ok(())
    }
}

fn delivered(result: &impl Reportable) -> Result<Delivered> {
    let mut json = Vec::new();
    result.json(&mut json)?;
    Ok(Delivered {
        document: result.document(),
        json: serde_json::from_slice(&json)?,
        warnings: result.warnings().to_vec(),
        suites: result.suites(),
        services: result.contents().services.to_vec(),
    })
}

pub fn cannot_write(file: &Path) -> String {
    format!("cannot write {}", file.display())
}

pub fn check_writable(file: &Path) -> Result<()> {
    if file.is_file() && File::open(file).is_ok_and(read::is_baseline) {
        let file = file.display();
        bail!("{file}: this would replace a baseline and its history\nGive it another name.");
    }
    replace::check_writable(file).with_context(|| cannot_write(file))
}

pub fn write_file(file: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    replace::replace(file, write).with_context(|| cannot_write(file))
}

/// A reader that has seen enough, as `head` does, is no error.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the report"),
    }
}

pub fn save(recording: &Recording, file: &Path) -> Result<()> {
    // At this depth each step is a line.
    write_file(file, |out| json::write(recording, 4, out))
}
