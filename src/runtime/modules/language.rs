//! A runtime that loads modules says how it is traced. The rest of [`Runtime`] follows from that.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use super::attribution;
use super::plan::PlannedRemedy;
use super::tuner::PlanTuner;
use crate::model::launch::{Attach, Launch};
use crate::model::{
    Code, Cpus, Environment, Frame, Launched, Nanos, Recording, Run, Sampling, Step, StepKind,
    Steps, Warning,
};
use crate::replace::replace;
use crate::runtime::catalog::Catalog;
use crate::runtime::command;
use crate::runtime::interface::{Attached, Framework, Interpretation, Runtime, Variable};
use crate::runtime::probe::{AttachError, Loading, Probe, Spawn};
use crate::runtime::terms::{Charge, Nearest, Site, Threads};
use crate::runtime::trace::{Sources, StackDump, Trace};
use crate::runtime::tuner::{Aids, Remedy, Tuner, remedies_of};
use crate::runtime::vocabulary::{MODULE, PART, Vocabulary};
use crate::runtime::words::Words;

pub trait Language: Sync {
    const VOCABULARY: &'static Vocabulary;
    const REMEDIES: &'static [PlannedRemedy];
    /// The files of its probe, each with its text.
    const PROBE: &'static [(&'static str, &'static str)];
    const STACK_DUMP: StackDump;

    fn probe(launch: &Launch, spawn: &mut Spawn) -> Option<Box<dyn Probe>>;

    /// See [`Runtime::variable`]. `folder` has the files of [`Self::PROBE`].
    fn carrier(folder: &str) -> Option<Variable>;

    fn complete(trace: &mut Trace, launched: Option<Launched>) -> Box<dyn Sources>;

    /// See [`Runtime::housekeeping`].
    const HOUSEKEEPING: &'static [&'static str] = &[];
    /// See [`Runtime::collectors`].
    const COLLECTORS: &'static [&'static str] = &[];

    /// See [`Runtime::threads`].
    fn threads(_: &Path) -> Option<Threads> {
        None
    }

    /// See [`Runtime::processors_under`].
    fn processors_under(_: Cpus, _: &Launch) -> Option<u32> {
        None
    }

    /// See [`Runtime::unused_libraries`].
    fn unused_libraries(_: &Launch, _: &Recording) -> BTreeMap<String, Nanos> {
        BTreeMap::new()
    }
}

/// A probe that a variable brings into each process of its runtime.
pub struct Inherited {
    is_direct: bool,
    absence: Option<Warning>,
}

impl Inherited {
    /// `kept_out` says what in the command undoes that, and the cure.
    pub fn of(words: &Words, launch: &Launch, kept_out: Option<&str>) -> Box<dyn Probe> {
        let message = |why| format!("coldstart's probe was in no {}: {why}", words.title);
        let absence = kept_out.map(|why| Warning::new(Code::NoProbe, message(why)));
        Box::new(Self { is_direct: command::is_run_by(words.kind.name(), launch), absence })
    }
}

impl Probe for Inherited {
    fn is_direct(&self) -> bool {
        self.is_direct
    }

    fn absence(&self) -> Option<Warning> {
        self.absence.clone()
    }
}

impl<L: Language> Runtime for L {
    fn words(&self) -> &'static Words {
        &L::VOCABULARY.words
    }

    fn threads(&self, _: &str, file: &Path) -> Option<Threads> {
        L::threads(file)
    }

    fn housekeeping(&self) -> &[&str] {
        L::HOUSEKEEPING
    }

    fn collectors(&self) -> &[&str] {
        L::COLLECTORS
    }

    fn traces_loads(&self) -> bool {
        true
    }

    fn processors_under(&self, quota: Cpus, launch: &Launch) -> Option<u32> {
        <L as Language>::processors_under(quota, launch)
    }

    fn install(&self, folder: &Path) -> io::Result<()> {
        let folder = folder.join(self.words().kind.name());
        L::PROBE.iter().try_for_each(|(name, text)| {
            std::fs::create_dir_all(&folder)?;
            replace(&folder.join(name), |out| out.write_all(text.as_bytes()))
        })
    }

    fn attach(&self, launch: &Launch, spawn: &mut Spawn) -> Attached {
        let is_wanted = launch.settings.attach != Attach::None && !command::is_foreign(launch);
        Ok(is_wanted.then(|| L::probe(launch, spawn)).flatten())
    }

    fn variable(&self, folder: &str, _: Loading) -> Option<Result<Variable, AttachError>> {
        L::carrier(&format!("{folder}/{}", self.words().kind.name())).map(Ok)
    }

    fn stack_dump(&self) -> Option<StackDump> {
        Some(L::STACK_DUMP)
    }

    fn interpret(&self, trace: &mut Trace, launched: Option<Launched>) -> Option<Interpretation> {
        Some((L::VOCABULARY, L::complete(trace, launched)))
    }

    fn classify<'a>(&self, steps: &'a Steps, step: &Step) -> Option<(StepKind, &'a str)> {
        let (kind, tag) = match steps.name(step) {
            name if name == L::VOCABULARY.module_step => (StepKind::Module, MODULE),
            name if name == L::VOCABULARY.runtime_step => (StepKind::Framework, PART),
            _ => return None,
        };
        Some((kind, steps.tag(step, tag)?))
    }

    fn framework(&self, _: &Run) -> Option<&'static dyn Framework> {
        Some(L::VOCABULARY)
    }

    fn catalog<'a>(&self, run: &'a Run, _: &'a Environment) -> Catalog<'a> {
        attribution::catalog(run)
    }

    fn nearest<'a>(&self, stack: &[&'a Frame], catalog: &Catalog) -> Option<Nearest<'a>> {
        attribution::nearest(stack, catalog, L::VOCABULARY.top_level)
    }

    fn charge<'a>(&self, stack: &[&'a Frame], catalog: &Catalog<'a>) -> Option<Charge<'a>> {
        attribution::charge(stack, catalog, L::VOCABULARY.top_level)
    }

    fn sites<'a>(&self, stack: &[&'a Frame], catalog: &Catalog<'a>) -> Vec<Option<Site<'a>>> {
        stack.iter().map(|frame| attribution::site(frame, catalog, L::VOCABULARY)).collect()
    }

    fn against_pauses(&self, _: &Sampling) -> String {
        "`coldstart tune` measures the remedies.".to_owned()
    }

    fn remedies(&self) -> Vec<Remedy> {
        remedies_of(L::REMEDIES)
    }

    fn unused_libraries(&self, launch: &Launch, recording: &Recording) -> BTreeMap<String, Nanos> {
        <L as Language>::unused_libraries(launch, recording)
    }

    fn tuner(
        &self,
        launch: &Launch,
        first: &Recording,
        folder: &Path,
        aids: &Aids,
    ) -> Option<Box<dyn Tuner>> {
        let is_own = first.head.environment.runtime == self.words().kind;
        is_own.then(|| Box::new(PlanTuner::new(L::REMEDIES, launch, first, folder, aids)) as _)
    }
}
