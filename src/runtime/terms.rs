//! What the analysis and a runtime tell each other.

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{Cause, Environment, Frame, Nanos, Run, Sampling, Step};

/// A phase as it would be in a run that went on for ever.
pub struct Phase {
    pub name: String,
    /// What the time in it that no step covers is called.
    pub gap_name: String,
    /// None where the run never got that far.
    pub end: Option<Nanos>,
}

impl Phase {
    pub fn new(name: &str, gap_name: &str, end: Option<Nanos>) -> Self {
        Self { name: name.to_owned(), gap_name: gap_name.to_owned(), end }
    }
}

/// Which thread of a process runs the program.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Threads {
    #[default]
    FirstLeads,
    /// The first only starts it, and waits for it to end.
    SecondLeads,
    /// The runtime moves it from one to the next.
    Alike,
}

/// Whose code a step's time is spent for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Owner<'a> {
    Application,
    /// Named by its root package.
    Library(&'a str),
    /// All before the application's own clock starts.
    Runtime(&'a str),
    Launcher,
    Unknown,
}

impl<'a> Owner<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Self::Application => "application",
            Self::Library(name) | Self::Runtime(name) => name,
            Self::Launcher => "launcher",
            Self::Unknown => "unknown",
        }
    }
}

/// The owners in one run.
pub trait Owners {
    fn of_step(&self, step: &Step) -> Owner<'_>;
    fn of_gap(&self, name: &str) -> Owner<'_>;
    /// What the application's own code is known by, such as its package.
    fn application(&self) -> Option<&str>;
}

/// The frame of a stack that a person would go to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Nearest<'a> {
    pub frame: &'a Frame,
    pub is_own: bool,
}

/// What the samples of a run have shown, for advice to rest on.
pub struct Observations<'a> {
    pub run: &'a Run,
    pub environment: &'a Environment,
    pub sampling: &'a Sampling,
    /// Of the start-up thread: each stack, its cause, and the time that it stands for.
    pub samples: Vec<(Vec<&'a Frame>, Cause, Nanos)>,
    /// Shares of the whole start.
    pub causes: Vec<(Cause, f64)>,
    /// The culprits that have one cause for at least half their time.
    pub culprits: Vec<Culprit<'a>>,
}

pub struct Culprit<'a> {
    pub step: &'a Step,
    pub cause: Cause,
    /// The stacks that have this cause, and the time that each stands for.
    pub samples: Vec<(Vec<&'a Frame>, Nanos)>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Advice {
    /// Stable, for scripts.
    pub rule: &'static str,
    pub evidence: String,
    pub remedy: &'static str,
    pub price: &'static str,
}

/// The method that a sample counts for.
#[derive(Clone, Copy, Debug)]
pub struct Charge<'a> {
    pub frame: &'a Frame,
    pub library: &'a str,
    /// What it is, where it is paid once, by whichever step asks first.
    pub first_use: Option<&'static str>,
}

/// A frame, as a path needs to know it.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    pub frame: &'a Frame,
    pub whose: Whose,
    pub library: &'a str,
    /// What holds it and its function, as a person says them. Either may be empty.
    pub short: [&'a str; 2],
    /// The package or module of which it is a public part. None for what nobody would know by name.
    pub package: Option<&'a str>,
    /// It runs once, for whichever caller is the first, as a static initializer does.
    pub runs_once: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Whose {
    /// The program's own `main` or top level, which is on the way to everything.
    Main,
    Own,
    Library,
    Runtime,
}

impl<'a> Site<'a> {
    pub fn unknown(frame: &'a Frame) -> Self {
        let (library, short) = (frame.module(), [frame.module(), frame.function()]);
        Self {
            frame,
            whose: Whose::Library,
            library,
            short,
            package: Some(library),
            runs_once: false,
        }
    }

    pub fn is_own(&self) -> bool {
        matches!(self.whose, Whose::Main | Whose::Own)
    }
}
