//! How a runtime's remedies are put into practice, for `tune` to measure.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::launch::Launch;
use crate::model::{Nanos, Run, Step};

/// How the name of a remedy begins that leaves a part of the program out.
pub const WITHOUT: &str = "without-";

#[derive(Clone, Debug)]
pub struct Remedy {
    pub name: String,
    pub price: &'static str,
    /// Such a one is measured, and stays out of the best command until it is allowed.
    pub changes_behaviour: bool,
    pub target: Target,
    /// The name that allows it together with others of its kind.
    pub family: Option<&'static str>,
}

/// A built-in remedy: its name, its price, whether it changes behaviour, and how it is applied.
pub type Row<How> = (&'static str, &'static str, bool, How);

pub fn remedies_of<How>(rows: &[Row<How>]) -> Vec<Remedy> {
    rows.iter().map(|&(name, price, changes, _)| Remedy::new(name, price, changes)).collect()
}

/// What a remedy acts on, where its name does not say it all.
#[derive(Clone, Debug)]
pub enum Target {
    None,
    /// The user's own.
    Flags(Vec<String>),
    AutoConfiguration(String),
    /// By the names of their files.
    Jars(Vec<String>),
    /// Each with those that it needs.
    Beans(Vec<(String, Vec<String>)>),
}

impl Remedy {
    pub fn new(name: &str, price: &'static str, changes_behaviour: bool) -> Self {
        Self { name: name.to_owned(), price, changes_behaviour, target: Target::None, family: None }
    }

    pub fn flags(&self) -> &[String] {
        if let Target::Flags(flags) = &self.target { flags } else { &[] }
    }

    pub fn is_users(&self) -> bool {
        !self.flags().is_empty()
    }

    /// In either letter case. For one that must be allowed, its first word will do.
    pub fn is_called(&self, name: &str) -> bool {
        let (name, own) = (name.trim().replace('_', "-"), self.name.replace('_', "-"));
        let short =
            own.split('-').next().filter(|_| self.changes_behaviour && !own.starts_with(WITHOUT));
        short.into_iter().chain([&*own]).any(|own| own.eq_ignore_ascii_case(&name))
    }
}

/// The user's own candidate, as `NAME=FLAGS`.
impl FromStr for Remedy {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const HOW: &str = "write NAME=FLAGS, such as 'serial=-XX:+UseSerialGC'";
        let (name, flags) = text.split_once('=').ok_or(HOW)?;
        let flags = shlex::split(flags).ok_or("a quote in the flags is not closed")?;
        let name = name.trim();
        let has_flag = flags.first().is_some_and(|flag| flag.starts_with(['-', '@']));
        if name.is_empty() || name.starts_with('-') || !has_flag {
            return Err(HOW);
        }
        Ok(Self { target: Target::Flags(flags), ..Self::new(name, "yours to judge", false) })
    }
}

/// What the user lends the remedies.
#[derive(Clone, Default)]
pub struct Aids {
    /// A shell command that runs the program's tests.
    pub verify: Option<String>,
    /// The folder of that package.
    pub esbuild: Option<PathBuf>,
}

/// What a remedy takes, where it fits the program.
#[derive(Clone, Copy, Default)]
pub struct Fit {
    /// A training run makes an archive, and one more start checks it.
    pub has_archive: bool,
    /// A start has one packaging, so only one such remedy can be part of a combination.
    pub repackages: bool,
    /// It can gain only by what it leaves undone, which the measures of work show from one start.
    pub does_less: bool,
    /// It runs code that `tune` made. That must be allowed, and must define what the program's own does.
    pub is_generated: bool,
}

/// How a start with a remedy differs from the first one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Difference {
    /// Without the framework's infrastructure.
    pub lost_beans: Vec<String>,
    /// Each as its methods and paths.
    pub lost_endpoints: Vec<String>,
    pub new_beans: Vec<String>,
    #[serde(skip)]
    pub lost_own_bean: Option<String>,
}

/// A command with some remedies, ready to be measured.
#[derive(Clone)]
pub struct Candidate {
    /// Its own variables follow those of the command as given.
    pub launch: Launch,
    /// Where the launch is of a patched copy: the patch, and the launch for when that has been applied.
    pub patched: Option<(PathBuf, Launch)>,
    pub dockerfile: String,
    /// What was made for it.
    pub files: Vec<PathBuf>,
    pub archive: Option<ArchiveUse>,
    /// The lines with which the program's own build would make its generated code.
    pub build: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArchiveUse {
    /// Whether a class from outside the JDK came from the archive.
    pub used: bool,
    pub classes_loaded: u64,
    pub classes_from_archive: u64,
}

impl ArchiveUse {
    pub fn share(&self) -> f64 {
        self.classes_from_archive as f64 / self.classes_loaded.max(1) as f64
    }
}

/// Why a remedy has no figure.
#[derive(Clone, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Rejection {
    Skipped(String),
    Failed(String),
    /// The program ran without the archive.
    Unused,
}

/// `doing` begins the reason.
pub fn failed<E: Display>(doing: &str) -> impl Fn(E) -> Rejection {
    move |why| Rejection::Failed(format!("{doing}: {why}"))
}

pub type Result<T, E = Rejection> = std::result::Result<T, E>;

/// Starts programs for a tuner. An error means that the search has ended, or could not start one.
pub trait Starter {
    /// Gives the run, whether or not it became ready.
    fn start(&mut self, launch: Launch, label: &str) -> Result<Run>;
    /// For a program that is not the one to measure, so that no hook comes before it.
    fn run_tool(&mut self, launch: &Launch, label: &str) -> Result<Run>;
    fn time_left(&mut self) -> Result<Nanos>;
}

/// For one program, of which it has seen a start.
pub trait Tuner {
    /// Or why it does not fit.
    fn fit(&self, remedy: &Remedy) -> Result<Fit, String>;
    /// With no remedy it is the command as given, and starts nothing.
    fn prepare(&mut self, remedies: &[Remedy], starter: &mut dyn Starter) -> Result<Candidate>;
    /// Whether it may have made a file or folder of this name.
    fn makes(&self, file_name: &str) -> bool;
    /// In one short line.
    fn why_not_ready(&self, run: &Run) -> String;
    fn difference(&self, _: &Run) -> Difference {
        Difference::default()
    }
    /// What a reader should know about the table, as sentences.
    fn notes(&self, measured: &[&Remedy]) -> Vec<String>;
    /// Whether the start could go on without waiting for a step or a gap, and how.
    /// None where it has nothing to say of it.
    fn background_advice(&self, run: &Run, step: Option<&Step>) -> Option<(bool, String)>;
    /// What that advice answers.
    fn question(&self) -> &'static str {
        "could it start in the background?"
    }
}
