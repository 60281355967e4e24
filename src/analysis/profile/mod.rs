//! Where one run's time went.

pub mod awaited;
pub mod failure;
pub mod libraries;
pub mod measures;
pub mod own_culprits;
pub mod path;
pub mod phases;
pub mod ranking;
pub mod samples;
pub mod self_time;
pub mod stacks;

use crate::model::{Environment, Nanos, Recording, Run, StepKind, Work};
use crate::runtime;
use crate::runtime::catalog::Catalog;
use crate::runtime::interface::{Framework, Runtime};
use crate::runtime::terms::{Owner, Owners};
use awaited::Waits;
use measures::WorkByItem;
use phases::{Slice, phases_and_gaps};
use samples::SamplesByItem;
pub use self_time::Item;
use self_time::{Attribution, attribute};

/// The phases sum to the run's total. So do the gaps and the self times of the steps that are not
/// background.
pub struct Profile<'a> {
    pub run: &'a Run,
    pub environment: &'a Environment,
    pub runtime: &'static dyn Runtime,
    pub framework: Option<&'static dyn Framework>,
    pub owners: Option<Box<dyn Owners + 'a>>,
    pub catalog: Catalog<'a>,
    /// By step.
    pub self_times: Vec<Nanos>,
    pub phases: Vec<Slice>,
    pub gaps: Vec<Slice>,
    pub work_by_item: WorkByItem,
    pub samples: SamplesByItem<'a>,
    pub waits: Waits<'a>,
}

impl<'a> Profile<'a> {
    /// Of the run that stands for the recording.
    pub fn of(recording: &'a Recording) -> Self {
        Self::of_run(recording.reported(), &recording.head.environment)
    }

    pub fn of_run(run: &'a Run, environment: &'a Environment) -> Self {
        let framework = runtime::of(environment.runtime).framework(run);
        Self::new(run, environment, framework, run)
    }

    /// Of what a request set off. It has libraries of its own only where it has loaded modules.
    pub fn of_request(&self, seen: &'a Run) -> Self {
        let listing = if seen.libraries.is_empty() { self.run } else { seen };
        Self::new(seen, self.environment, None, listing)
    }

    /// `listing` is the run that has the libraries.
    fn new(
        run: &'a Run,
        environment: &'a Environment,
        framework: Option<&'static dyn Framework>,
        listing: &'a Run,
    ) -> Self {
        let runtime = runtime::of(environment.runtime);
        let catalog = runtime.catalog(listing, environment);
        let Attribution { self_times, uncovered } = attribute(run, |_| true);
        let plan = framework.map(|it| it.phases(run)).filter(|plan| !plan.is_empty());
        let (phases, gaps) = phases_and_gaps(run, plan, &uncovered);
        let samples = run.sampling.as_ref().map(|it| SamplesByItem::of(run, runtime, it, &gaps));
        let waits =
            run.sampling.as_ref().map(|it| Waits::of(it, run.is_ready(), runtime, &catalog));
        Self {
            run,
            environment,
            runtime,
            framework,
            owners: framework.map(|it| it.owners(run, environment)),
            work_by_item: WorkByItem::of(run, &gaps),
            samples: samples.unwrap_or_default(),
            waits: waits.unwrap_or_default(),
            catalog,
            self_times,
            phases,
            gaps,
        }
    }

    /// Of the whole run.
    pub fn work(&self) -> Work {
        self.work_by_item.of_run(self.run)
    }

    pub fn owner(&self, item: Item) -> Owner<'_> {
        match (item, &self.owners) {
            _ if self.is_engine(item) => Owner::Runtime("container engine"),
            (Item::Gap(_), _) if self.label(item) == phases::LAUNCHER => Owner::Launcher,
            (Item::Step(step), _) if self.kind(item) == Some(StepKind::Process) => {
                let start = self.run.instants.program_start;
                let mut around = std::iter::successors(Some(item), |it| self.parent(*it));
                match around.find(|it| self.kind(*it) != Some(StepKind::Process)) {
                    _ if start.is_some_and(|at| self.run.steps[step].start < at) => Owner::Launcher,
                    Some(caller) => self.owner(caller),
                    None => Owner::Unknown,
                }
            }
            (Item::Gap(_), Some(owners)) => owners.of_gap(self.label(item)),
            (Item::Gap(_), None) => Owner::Unknown,
            (Item::Step(step), Some(owners)) => owners.of_step(&self.run.steps[step]),
            (Item::Step(_), None) => Owner::Application,
        }
    }

    pub fn is_engine(&self, item: Item) -> bool {
        matches!(item, Item::Gap(0)) && self.run.instants.engine_end > Some(Nanos::ZERO)
    }

    pub fn label(&self, item: Item) -> &str {
        match item {
            Item::Step(step) => self.run.steps.label(&self.run.steps[step]),
            Item::Gap(gap) => &self.gaps[gap].name,
        }
    }

    /// None for a gap.
    pub fn kind(&self, item: Item) -> Option<StepKind> {
        item.step().map(|step| self.run.steps[step].kind)
    }

    pub fn parent(&self, item: Item) -> Option<Item> {
        self.run.steps[item.step()?].parent().map(Item::Step)
    }

    pub fn self_time(&self, item: Item) -> Nanos {
        match item {
            Item::Step(step) => self.self_times[step],
            Item::Gap(gap) => self.gaps[gap].total,
        }
    }

    pub fn items(&self) -> impl Iterator<Item = Item> {
        (0..self.self_times.len()).map(Item::Step).chain((0..self.gaps.len()).map(Item::Gap))
    }

    /// Those whose self times are the run's total.
    pub fn start_up_items(&self) -> impl Iterator<Item = Item> {
        let steps = &self.run.steps;
        self.items()
            .filter(|item| !matches!(item, Item::Step(step) if steps.is_background(&steps[*step])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::{self, ms};

    fn named(slices: &[Slice]) -> Vec<(&str, Nanos)> {
        slices.iter().map(|slice| (slice.name.as_str(), slice.total)).collect()
    }

    #[test]
    fn each_mark_ends_a_phase_and_names_the_gap_before_it() {
        let recording =
            made_up::events(&["10 1 mark main", "20 1 begin a a", "50 1 end a", "70 1 ready"]);
        let profile = Profile::of(&recording);
        assert_eq!(named(&profile.phases), [("main", ms(10)), ("ready", ms(60))]);
        let gaps = [("until main", ms(10)), ("until ready", ms(10)), ("until ready", ms(20))];
        assert_eq!(named(&profile.gaps), gaps);
    }

    #[test]
    fn the_time_before_the_framework_is_a_phase_and_a_gap() {
        let recording = made_up::beans(300, &[("a", 200)], &[]);
        let profile = Profile::of(&recording);
        assert_eq!(named(&profile.phases)[0], ("jvm", ms(300)));
        assert_eq!(named(&profile.gaps), [("before Spring", ms(300))]);
        assert_eq!(profile.phases.iter().map(|phase| phase.total).sum::<Nanos>(), ms(500));
    }

    #[test]
    fn a_failed_run_ends_in_an_unfinished_phase() {
        let recording = made_up::events(&["10 1 mark main", "40 1 failed no"]);
        assert_eq!(named(&Profile::of(&recording).phases)[1], ("unfinished", ms(30)));
    }
}
