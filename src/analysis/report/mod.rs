//! All that `run` and `show` say of a recording, before it takes any format.

pub mod contexts;
pub mod reasons;
pub mod requests;
pub mod tree;

use crate::analysis::processes::{Processes, idle};
use crate::analysis::profile::libraries::{self, LibraryCost};
use crate::analysis::profile::path::Call;
use crate::analysis::profile::ranking::{self, Row};
use crate::analysis::profile::samples::FEWEST_SAMPLES;
use crate::analysis::profile::{Item, Profile, failure, measures};
use crate::analysis::stats::spread::Spread;
use crate::analysis::why::Why;
use crate::analysis::why::code::Method;
use crate::analysis::wiring::cycles;
use crate::model::{
    Cause, Clock, Code, Frame, Nanos, Outcome, Recording, Step, StepKind, Totals, Warning,
};
use crate::runtime::terms::Owner;
use contexts::ContextRow;
use reasons::{Ranked, Reasons};
use requests::RequestCost;
use tree::Branch;

/// With these, a report fits one screen.
pub const CULPRITS: usize = 10;
const CONTAINERS: usize = 8;
/// So far below the culprits the program's own code is still looked for, down to this share of the start.
const RUNNERS_UP: (usize, f64) = (30, 0.01);

const LEAST_STARVED: Nanos = Nanos::from_millis(250);

/// How much of a recording to show.
#[derive(Clone, Debug, Default)]
pub struct View {
    pub top: Option<usize>,
    /// With the shortest total that it shows.
    pub tree: Option<Nanos>,
    pub filter: Option<String>,
    pub modules: bool,
}

impl View {
    fn passes(&self, text: &str) -> bool {
        self.filter.as_ref().is_none_or(|it| text.to_lowercase().contains(&it.to_lowercase()))
    }
}

pub struct Report<'a> {
    pub recording: &'a Recording,
    pub profile: &'a Profile<'a>,
    pub view: &'a View,
    pub spread: Option<Spread>,
    pub totals: Totals,
    pub processes: Processes<'a>,
    pub contexts: Vec<ContextRow<'a>>,
    pub requests: Vec<RequestCost<'a>>,
    pub culprits: Vec<Ranked<'a>>,
    /// The next largest, of which the screen shows the program's own.
    pub runners_up: Vec<Ranked<'a>>,
    pub reasons: Option<Reasons<'a>>,
    pub containers: Vec<Ranked<'a>>,
    pub owners: Vec<(Owner<'a>, Nanos)>,
    /// Those that pass the filter.
    pub libraries: Vec<LibraryCost<'a>>,
    pub tree: Option<Vec<Branch>>,
    /// The steps that were open when the start went wrong, outermost first.
    pub chain: Vec<usize>,
    /// The beans of a cycle that ended the start, with the first again at the end.
    pub cycle: Vec<&'a str>,
    /// What the start-up thread of a start that hung was doing, and in whose code.
    pub hang: Option<(Cause, Option<&'a Frame>)>,
    pub warnings: Vec<Warning>,
}

impl<'a> Report<'a> {
    /// None for a run that was not sampled.
    pub fn why(&self, item: Item) -> Option<&Why<'a>> {
        self.reasons.as_ref()?.by_item.get(&item)
    }

    /// Whether methods are its culprits, since it has nothing else to rank.
    pub fn ranks_methods(&self) -> bool {
        let run = self.profile.run;
        let has_own_steps = run.steps.iter().any(|it| it.kind != StepKind::Process);
        let is_bare = self.profile.framework.is_none() && !has_own_steps && run.marks.is_empty();
        is_bare && self.paths().any(|it| it.is_evident)
    }

    /// Of the start-up thread, those that pass the filter, the largest first.
    pub fn paths(&self) -> impl Iterator<Item = &Method<'a>> {
        let passes = |call: &Call| self.view.passes(call.name) || self.view.passes(call.library);
        let all = self.reasons.iter().flat_map(|reasons| &reasons.paths);
        all.filter(move |it| self.view.passes(it.name) || it.path.iter().any(passes))
    }

    /// The culprits that stand among its methods, where those are ranked.
    pub fn commands(&self) -> impl Iterator<Item = &Ranked<'a>> {
        self.culprits
            .iter()
            .filter(|it| self.profile.kind(it.row.item()) == Some(StepKind::Process))
    }

    /// Those that pass the filter, the largest first.
    pub fn methods(&self) -> impl Iterator<Item = &Method<'a>> {
        let all = self.reasons.iter().flat_map(|reasons| &reasons.code);
        all.filter(|it| self.view.passes(it.name) || self.view.passes(it.library))
    }

    /// Those of them that have the samples to be shown.
    pub fn named_methods(&self) -> impl Iterator<Item = &Method<'a>> {
        self.methods().filter(|method| method.samples >= FEWEST_SAMPLES)
    }

    /// A filter hides culprits, whose time would then seem to be spread thin.
    pub fn thin(&self) -> &[Method<'a>] {
        self.reasons.as_ref().filter(|_| self.view.filter.is_none()).map_or(&[], |it| &it.thin)
    }

    /// `profile` is that of the recording's reported run.
    pub fn new(recording: &'a Recording, profile: &'a Profile<'a>, view: &'a View) -> Self {
        let steps = &profile.run.steps;
        let passes = |text: &str| view.passes(text);
        let step_passes = |step: &Step| {
            passes(steps.label(step))
                || passes(steps.name(step))
                || steps.tags(step).any(|tag| passes(&tag.value))
        };

        let mut rows = ranking::rows(profile);
        if view.filter.is_some() {
            rows.retain(|row| match row.step() {
                Some(step) => step_passes(&steps[step]),
                None => passes(row.label(profile)),
            });
        }
        let most = |default| view.top.unwrap_or(default);
        // An interpreter's start and its collections enclose nothing.
        let encloses = |step: usize| {
            !profile.runtime.traces_loads() || steps[step].kind != StepKind::Framework
        };
        let processes = Processes::of(profile);
        // A script around all the rest is no news, and nor is a command that is a culprit by itself.
        let is_plain_process = |row: &Row| {
            profile.kind(row.item()) == Some(StepKind::Process)
                && (row.self_time.share_of(row.total) > 0.5
                    || processes.is_script(row.label(profile)))
        };
        let of_steps = rows.iter().filter(|row| row.step().is_some_and(encloses));
        let of_steps = of_steps.filter(|row| !is_plain_process(row));
        let heaviest = ranking::heaviest_inside(profile);
        let container = |row: Row| {
            let bean = row.step().filter(|step| steps[*step].kind == StepKind::Bean);
            let label = bean.map(|step| steps.label(&steps[heaviest[step] as usize]));
            let is_light = row.self_time < row.total - row.self_time;
            let carries = label.filter(|it| is_light && *it != row.label(profile));
            Ranked { row, carries, ..Ranked::default() }
        };
        let containers = ranking::top(of_steps, most(CONTAINERS), |row| row.total);

        let mut libraries = libraries::ranked(profile);
        libraries.retain(|it| passes(it.name) || it.jars.iter().any(|jar| passes(jar)));
        // The engine is nothing that a program's owner can change.
        let culprits = rows.iter().filter(|row| !profile.is_engine(row.item()));
        let culprits = ranking::top(culprits, most(CULPRITS + RUNNERS_UP.0), |row| row.self_time);
        let culprits = culprits.into_iter().map(|row| Ranked { row, ..Ranked::default() });
        let mut culprits = Vec::from_iter(culprits);
        let mut runners_up = culprits.split_off(most(CULPRITS).min(culprits.len()));
        runners_up.retain(|it| it.row.self_time.share_of(profile.run.total) >= RUNNERS_UP.1);
        Self {
            recording,
            profile,
            view,
            spread: Spread::of(recording),
            totals: idle::totals(profile, &idle::of(profile)),
            processes,
            contexts: contexts::rows(profile),
            requests: requests::costs(profile),
            reasons: Reasons::of(profile, &mut culprits, &mut runners_up),
            culprits,
            runners_up,
            containers: containers.into_iter().map(container).collect(),
            owners: ranking::by_owner(&rows, profile),
            libraries,
            tree: view.tree.map(|min| tree::outline(steps, min, step_passes)),
            chain: failure::chain(profile),
            cycle: cycles::fatal(profile),
            hang: failure::hang(profile),
            warnings: warnings(recording),
        }
    }
}

/// What was noticed while recording or reading, and what follows from the recording itself.
pub fn warnings(recording: &Recording) -> Vec<Warning> {
    let run = recording.reported();
    let mut warnings = [&run.warnings[..], &recording.head.warnings].concat();
    if run.clock == Clock::Application {
        warnings.push(Warning::new(
            Code::NoProcessStart,
            "this source lacks the start of the process, so all before its first step is left out. \
             `coldstart run` measures the whole start.",
        ));
    }
    if run.outcome == Outcome::Unknown && !warnings.iter().any(|w| w.is(Code::Interrupted)) {
        warnings.push(Warning::new(
            Code::NoReady,
            "this source does not say that the program became ready or failed, so the run ends at its last event",
        ));
    }
    let forks = run.contexts.iter().map(|it| it.process).max().unwrap_or(0);
    if forks > 1 && run.is_suite() {
        let message = format!(
            "the tests ran in {forks} processes. The contexts, the steps and the totals of work are of \
             all, and the methods, libraries and waits of the first."
        );
        warnings.push(Warning::new(Code::SeveralForks, message));
    }
    warnings.extend(requests::failures(recording));
    warnings.extend(match run.syscalls {
        Some(_) => Some(Warning::new(
            Code::Traced,
            "--syscalls stops the program at every system call, so its times are too long. Only \
             the counts hold.",
        )),
        None => starved(run.total, measures::queued(run), run.throttled()),
    });
    if let Some(spread) = Spread::of(recording).filter(Spread::is_noisy) {
        let message = format!(
            "the runs differ by {:.0}% of their median. The machine is busy or its caches were \
             cold: try --warmup 1 and more --runs.",
            spread.relative() * 100.0
        );
        warnings.push(Warning::new(Code::Noisy, message));
    }
    warnings
}

/// On two processors a JVM's own compiler keeps its start waiting for up to a quarter of the time.
/// The time that `--cpus` took from it was asked for.
pub fn starved(total: Nanos, queued: Option<i64>, throttled: Option<Nanos>) -> Option<Warning> {
    let queued = Nanos(queued?) - throttled.unwrap_or_default();
    let share = queued.share_of(total);
    let message = format!(
        "the start waited {queued} for a processor, {:.0}% of its time. The machine is busy or small, so the times are too long. The measures of work are not affected.",
        share * 100.0
    );
    (share >= measures::STARVED && queued >= LEAST_STARVED)
        .then(|| Warning::new(Code::Starved, message))
}
