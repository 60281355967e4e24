//! The phases and the owners of a start that loads modules.

use super::attribution;
use crate::model::{Environment, Run, Step, StepKind, Steps};
use crate::runtime::catalog::Catalog;
use crate::runtime::interface::Framework;
use crate::runtime::terms::{Owner, Owners, Phase};
use crate::runtime::vocabulary::{AFTER_EXIT, EXIT, FATAL, Vocabulary};

impl Framework for Vocabulary {
    /// A program that has marks has said what its phases are.
    fn phases(&self, run: &Run) -> Vec<Phase> {
        let steps = &run.steps;
        let leading = || steps.iter().filter(|step| !steps.is_background(step));
        let own = |labels: &[&str]| {
            leading().find(|it| it.kind == StepKind::Framework && labels.contains(&steps.label(it)))
        };
        let Some(start) = own(&[self.start]).filter(|_| run.marks.is_empty()) else {
            return Vec::new();
        };
        let loaded = leading().filter(|it| it.kind == StepKind::Module).map(|it| it.end).max();
        let exit = own(&[EXIT, AFTER_EXIT]).map(|it| it.start);
        let phase = |name, end| Phase::new(name, self.outside[0], end);
        let mut plan = vec![phase(self.words.kind.name(), Some(start.end))];
        plan.extend(loaded.map(|end| phase(self.loading, Some(end))));
        plan.push(phase("main", run.instants.own_ready.or(exit)));
        plan.extend(exit.filter(|_| run.instants.own_ready.is_none()).map(|_| phase(EXIT, None)));
        plan
    }

    fn owners<'a>(&self, run: &'a Run, _: &'a Environment) -> Box<dyn Owners + 'a> {
        let (catalog, runtime) = (attribution::catalog(run), self.words.title);
        Box::new(ModuleOwners { steps: &run.steps, catalog, runtime })
    }

    fn stuck_in(&self, run: &Run) -> Option<usize> {
        let steps = &run.steps;
        let is_fatal = |it: &Step| {
            it.kind == StepKind::Module
                && !steps.is_background(it)
                && steps.tag(it, FATAL).is_some()
        };
        steps.iter().position(is_fatal).or(steps.last_open(|it| it.kind != StepKind::Framework))
    }

    fn about_gap(&self, name: &str) -> Option<&'static str> {
        (name == self.outside[0]).then_some(self.outside[1])
    }

    fn about_step(&self, label: &str) -> Option<String> {
        let exit = format!("{} shuts down after the program's last line", self.words.title);
        [EXIT, AFTER_EXIT].contains(&label).then_some(exit)
    }
}

struct ModuleOwners<'a> {
    steps: &'a Steps,
    catalog: Catalog<'a>,
    runtime: &'static str,
}

impl Owners for ModuleOwners<'_> {
    fn of_step(&self, step: &Step) -> Owner<'_> {
        let artifact = self.catalog.by_package.get(self.steps.label(step));
        match (step.kind, artifact.map(|at| &self.catalog.artifacts[*at])) {
            (StepKind::Module, None) => Owner::Unknown,
            (StepKind::Module, Some(it)) if !it.is_own => Owner::Library(it.library),
            (StepKind::Framework, _) => Owner::Runtime(self.runtime),
            _ => Owner::Application,
        }
    }

    fn of_gap(&self, _: &str) -> Owner<'_> {
        Owner::Unknown
    }

    fn application(&self) -> Option<&str> {
        None
    }
}
