//! A runtime that loads modules says how it is traced. The rest of [`Runtime`] follows from that.

use std::io;
use std::path::Path;

use super::attribution;
use super::tuner::{Cure, VariableTuner};
use super::vocabulary::{MODULE, PART, Vocabulary};
use crate::model::launch::{Attach, Launch};
use crate::model::{Environment, Frame, Recording, Run, Sampling, Step, StepKind, Steps};
use crate::runtime::catalog::Catalog;
use crate::runtime::command;
use crate::runtime::interface::{Framework, Runtime};
use crate::runtime::probe::Spawn;
use crate::runtime::terms::{Charge, Nearest};
use crate::runtime::trace::Tracer;
use crate::runtime::tuner::{Remedy, Tuner};
use crate::runtime::words::Words;

pub trait Language: Sync {
    const VOCABULARY: &'static Vocabulary;
    const CURES: &'static [Cure];
    /// The files of its probe, each with its text.
    const PROBE: &'static [(&'static str, &'static str)];

    fn tracer(launch: &Launch, spawn: &mut Spawn) -> Option<Box<dyn Tracer>>;
}

impl<L: Language> Runtime for L {
    fn words(&self) -> &'static Words {
        &L::VOCABULARY.words
    }

    fn traces_loads(&self) -> bool {
        true
    }

    fn install(&self, folder: &Path) -> io::Result<()> {
        let folder = folder.join(self.words().kind.name());
        std::fs::create_dir_all(&folder)?;
        L::PROBE.iter().try_for_each(|(name, text)| std::fs::write(folder.join(name), text))
    }

    fn trace(
        &self,
        launch: &Launch,
        spawn: &mut Spawn,
    ) -> Option<(Box<dyn Tracer>, &'static Vocabulary)> {
        if launch.settings.attach == Attach::None || command::is_foreign(launch) {
            return None;
        }
        Some((L::tracer(launch, spawn)?, L::VOCABULARY))
    }

    fn classify<'a>(&self, steps: &'a Steps, step: &Step) -> Option<(StepKind, &'a str)> {
        match steps.name(step) {
            name if name == L::VOCABULARY.module_step => {
                Some((StepKind::Module, steps.tag(step, MODULE)?))
            }
            name if name == L::VOCABULARY.runtime_step => {
                Some((StepKind::Framework, steps.tag(step, PART)?))
            }
            _ => None,
        }
    }

    fn framework(&self, _: &Run) -> Option<&'static dyn Framework> {
        Some(L::VOCABULARY)
    }

    fn catalog<'a>(&self, run: &'a Run, _: &'a Environment) -> Catalog<'a> {
        attribution::catalog(run)
    }

    fn nearest<'a>(&self, stack: &[&'a Frame], catalog: &Catalog) -> Option<Nearest<'a>> {
        attribution::nearest(stack, catalog, L::VOCABULARY)
    }

    fn charge<'a>(&self, stack: &[&'a Frame], catalog: &Catalog<'a>) -> Option<Charge<'a>> {
        attribution::charge(stack, catalog, L::VOCABULARY)
    }

    fn against_pauses(&self, _: &Sampling) -> String {
        "`coldstart tune` measures the remedies.".to_owned()
    }

    fn remedies(&self) -> Vec<Remedy> {
        L::CURES.iter().map(Cure::remedy).collect()
    }

    fn tuner(&self, launch: &Launch, first: &Recording, folder: &Path) -> Option<Box<dyn Tuner>> {
        let is_own = first.head.environment.runtime == self.words().kind;
        is_own.then(|| Box::new(VariableTuner::new(L::CURES, launch, first, folder)) as _)
    }
}
