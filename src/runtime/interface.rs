//! All that differs from one runtime to the next.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use super::catalog::Catalog;
use super::probe::{AttachError, Loading, Probe, Spawn};
use super::terms::{Advice, Charge, Nearest, Observations, Owners, Phase, Site, Threads};
use super::trace::{Sources, StackDump, Trace};
use super::tuner::{Aids, Remedy, Tuner};
use super::vocabulary::Vocabulary;
use super::words::Words;
use crate::model::launch::Launch;
use crate::model::{
    Cause, Cpus, Environment, Facts, Frame, Launched, Nanos, Recording, Run, Sampling, Step,
    StepKind, Steps,
};

pub type Attached = Result<Option<Box<dyn Probe>>, AttachError>;
/// Its name and its value.
pub type Variable = (&'static str, String);
pub type Interpretation = (&'static Vocabulary, Box<dyn Sources>);

/// Each default is right for a program of which nothing is known. Stacks begin with the innermost frame.
#[allow(unused_variables, reason = "the defaults ignore what their names document")]
pub trait Runtime: Sync {
    fn words(&self) -> &'static Words;

    /// Whether this run, whose source names no runtime, is one of its own.
    fn recognises(&self, run: &Run, environment: &Environment) -> bool {
        false
    }

    /// Whether this program is the runtime itself, and no script or build tool before it.
    fn is_executable(&self, program: &str) -> bool {
        false
    }

    /// How many processors it would count under this quota. None unless the command runs it, and it reads quotas.
    fn processors_under(&self, quota: Cpus, launch: &Launch) -> Option<u32> {
        None
    }

    /// None unless a process with this name and this executable is one of its own.
    fn threads(&self, name: &str, file: &Path) -> Option<Threads> {
        None
    }

    /// How the names of the threads begin that no program ever waits for.
    fn housekeeping(&self) -> &[&str] {
        &[]
    }

    /// The same for its other threads that compile or collect garbage.
    fn collectors(&self) -> &[&str] {
        &[]
    }

    // The probe, and its facts.

    fn install(&self, folder: &Path) -> io::Result<()> {
        Ok(())
    }

    /// Every runtime is asked, since a script may start any of them.
    fn attach(&self, launch: &Launch, spawn: &mut Spawn) -> Attached {
        Ok(None)
    }

    /// The variable that brings the probe from `folder` into a program that coldstart does not launch.
    fn variable(&self, folder: &str, loading: Loading) -> Option<Result<Variable, AttachError>> {
        None
    }

    /// None where a probe writes the stack of a start that hangs.
    fn stack_dump(&self) -> Option<StackDump> {
        None
    }

    /// Whether the runtime says in this line that it cannot start as it was told to.
    fn is_complaint(&self, line: &str) -> bool {
        false
    }

    /// When the runtime itself started, on the clock of the process that told the facts.
    fn runtime_start(&self, facts: &Facts) -> Option<Nanos> {
        None
    }

    /// When the application's own clock started. A process that has said so will say ready or failed.
    fn application_start(&self, facts: &Facts) -> Option<Nanos> {
        None
    }

    /// Takes in the rest of its own facts.
    fn describe(&self, facts: &Facts, environment: &mut Environment, run: &mut Run) {}

    /// Adds what takes analysis to the trace of a process, and says what its modules are called.
    fn interpret(&self, trace: &mut Trace, launched: Option<Launched>) -> Option<Interpretation> {
        None
    }

    // Steps and phases.

    /// Whether each module that it loads is a step. They are then counted exactly and by name, and a
    /// library's time is known without samples.
    fn traces_loads(&self) -> bool {
        false
    }

    /// For a step of its own, the kind and the label, which is a part of the name or of a tag.
    fn classify<'a>(&self, steps: &'a Steps, step: &Step) -> Option<(StepKind, &'a str)> {
        None
    }

    /// Patterns for the parts of its labels that differ between runs. What they capture stays.
    fn generated_names(&self) -> &[&str] {
        &[]
    }

    /// What told of the run's steps. Without one, the program's marks cut the run into phases.
    fn framework(&self, run: &Run) -> Option<&'static dyn Framework> {
        None
    }

    /// The phase before the application's own clock starts.
    fn first_phase(&self) -> Option<Phase> {
        None
    }

    // Stacks.

    /// `known` is what the runtime said of the thread.
    fn cause(&self, stack: &[&Frame], known: Option<Cause>) -> Cause {
        known.unwrap_or(Cause::Computing)
    }

    /// Without the frames that belong to the steps around the sample's own.
    fn inside_step<'a, 's>(&self, stack: &'s [&'a Frame]) -> &'s [&'a Frame] {
        stack
    }

    fn catalog<'a>(&self, run: &'a Run, environment: &'a Environment) -> Catalog<'a> {
        Catalog::default()
    }

    /// Whether this is the runtime's or a loader's code, whose time is its caller's.
    fn is_plumbing(&self, frame: &Frame) -> bool {
        false
    }

    fn nearest<'a>(&self, stack: &[&'a Frame], catalog: &Catalog) -> Option<Nearest<'a>> {
        stack.first().map(|frame| Nearest { frame, is_own: false })
    }

    fn charge<'a>(&self, stack: &[&'a Frame], catalog: &Catalog<'a>) -> Option<Charge<'a>> {
        stack.first().map(|frame| Charge { frame, library: frame.module(), first_use: None })
    }

    /// One for each frame. None for what was generated, and is in nobody's source.
    fn sites<'a>(&self, stack: &[&'a Frame], catalog: &Catalog<'a>) -> Vec<Option<Site<'a>>> {
        stack.iter().map(|frame| Some(Site::unknown(frame))).collect()
    }

    fn advise(&self, observations: &Observations) -> Vec<Advice> {
        Vec::new()
    }

    /// A sentence to follow one on long pauses for garbage collection.
    fn against_pauses(&self, sampling: &Sampling) -> String {
        String::new()
    }

    // Remedies.

    fn remedies(&self) -> Vec<Remedy> {
        Vec::new()
    }

    /// The libraries that a start of that command seems to have loaded for nothing, each with the time of that.
    fn unused_libraries(&self, launch: &Launch, recording: &Recording) -> BTreeMap<String, Nanos> {
        BTreeMap::new()
    }

    /// None unless its probe was in `first`, a start of that command. It makes its files in `folder`.
    fn tuner(
        &self,
        launch: &Launch,
        first: &Recording,
        folder: &Path,
        aids: &Aids,
    ) -> Option<Box<dyn Tuner>> {
        None
    }
}

/// What gives a run its steps and phases, such as Spring or an import system.
#[allow(unused_variables, reason = "the defaults ignore what their names document")]
pub trait Framework {
    /// What it is called, if it is the one that says ready, and not the program.
    fn says_ready_as(&self) -> Option<&'static str> {
        None
    }
    /// Whether a start has active profiles, even where its source does not tell them.
    fn has_profiles(&self) -> bool {
        false
    }
    /// None of them, where the program's marks are to cut the run.
    fn phases(&self, run: &Run) -> Vec<Phase>;
    fn owners<'a>(&self, run: &'a Run, environment: &'a Environment) -> Box<dyn Owners + 'a>;
    /// The innermost step in which a run that is not ready went wrong.
    fn stuck_in(&self, run: &Run) -> Option<usize>;
    /// A sentence on what its own clocks said of the run.
    fn own_clocks(&self, run: &Run) -> Option<String> {
        None
    }
    /// A few words on what happens in a gap.
    fn about_gap(&self, name: &str) -> Option<&'static str>;
    /// The same for a step of its own, whose label does not say it.
    fn about_step(&self, label: &str) -> Option<String> {
        None
    }
    /// In a few words each, how the key of a test's context differs from an earlier one.
    fn differences(&self, earlier: &[String], later: &[String]) -> Vec<String> {
        Vec::new()
    }
    /// A sentence on a label that needs one.
    fn about_label(&self, label: &str) -> Option<String> {
        None
    }
}
