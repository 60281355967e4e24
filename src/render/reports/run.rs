//! The report of `run` and `show`, as a document. It leads with the answer.

use std::io::{self, Write};

use super::wording::{self, label_cell, millis_cell, percent};
use super::{
    code, contexts, failure, libraries, processes, requests, run_json, syscalls, timeline, why,
};
use crate::analysis::processes::PROCESS_STEP;
use crate::analysis::profile::Item;
use crate::analysis::profile::ranking::compiling;
use crate::analysis::report::Report;
use crate::analysis::report::reasons::Ranked;
use crate::analysis::report::tree::Branch;
use crate::model::launch::ServingRule;
use crate::model::{
    Clock, Cpus, Measure, Nanos, Outcome, Run, SourceKind, StepKind, Throttling, Warning,
};
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Tone};
use crate::render::formats::junit::{Case, Status, Suite};
use crate::render::reportable::{Contents, Reportable};
use crate::runtime::terms::Owner;
use crate::runtime::vocabulary::{BUNDLE, FAILED, IMPORTED_BY};
use crate::text::phrases::count;

/// With more marks than this, the timeline and the culprits are the better view of them.
pub const MOST_PHASES: usize = 12;

/// Methods and libraries need room on the same screen.
const CONTAINERS_BESIDE_METHODS: usize = 4;

/// So many have a row of their own, and the application always has.
const OWNERS: usize = 6;

const NOTABLE_WAIT: Nanos = Nanos::from_millis(100);

impl Reportable for Report<'_> {
    fn document(&self) -> Document {
        document(self, Phases::First)
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        run_json::write(self, out)
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn contents(&self) -> Contents<'_> {
        Contents { recording: Some(self.recording), view: self.view.clone(), ..Contents::default() }
    }

    /// In place of the gates, for a program that did not become ready.
    fn suites(&self) -> Vec<Suite> {
        let run = self.recording.reported();
        let status = if run.is_ready() { Status::Passed } else { Status::Error };
        let cases = vec![Case::new("ready", status, &headline(run))];
        vec![Suite::new(cases, run.total, &self.document(), self.warnings())]
    }
}

/// Where the table of phases goes. A page's bar has shown them already.
#[derive(PartialEq)]
pub enum Phases {
    First,
    AfterCulprits,
}

pub fn document(report: &Report, phases: Phases) -> Document {
    let mut document = Document::default();
    let run = report.profile.run;
    add_summary(&mut document, report);
    if let Some(failure) = &run.failure {
        failure::add(&mut document, report, failure);
    }
    run.syscalls.iter().for_each(|it| syscalls::add(&mut document, it, report.view.top));
    requests::add(&mut document, report, report.view.top);
    timeline::add(&mut document, run, report.view.top);
    contexts::add(&mut document, report, report.view.top);
    if phases == Phases::First {
        add_phases(&mut document, report);
    }
    // With nothing but a total, a ranking would only say it again.
    if (!run.steps.is_empty() || report.profile.phases.len() > 1) && !report.ranks_methods() {
        add_rankings(&mut document, report);
    }
    let asked_for = report.reasons.as_ref().filter(|it| !it.sampling.is_light);
    if report.ranks_methods() {
        code::add_paths(&mut document, report);
    } else if asked_for.is_some() {
        code::add(&mut document, report, report.view.top);
    }
    if phases == Phases::AfterCulprits {
        add_phases(&mut document, report);
    }
    if !libraries::add(&mut document, report) {
        add_owners(&mut document, report);
    }
    if let Some(reasons) = asked_for {
        why::add(&mut document, report, reasons);
    }
    if let Some(tree) = &report.tree {
        add_tree(&mut document, report, tree);
    }
    if report.view.modules {
        add_modules(&mut document, &report.recording.head.modules);
    }
    document
}

/// The answer, in a sentence.
pub fn headline(run: &Run) -> String {
    let total = run.total;
    let from = match run.clock {
        Clock::Process if run.instants.engine_end.is_some() => {
            "from the command to run its container"
        }
        Clock::Process => "from process start",
        Clock::Application => "from the first step",
    };
    match run.outcome {
        Outcome::Ready if run.is_suite() => contexts::headline(run),
        Outcome::Exited if run.is_suite() => format!("{}, which failed", contexts::headline(run)),
        Outcome::Ready => format!("Ready in {total} {from}"),
        Outcome::Failed => format!("Failed {total} {from}"),
        Outcome::Exited => format!("Exited before it was ready, {total} {from}"),
        Outcome::TimedOut => format!("Timed out: not ready {total} {from}"),
        Outcome::Unknown => format!("Not seen to be ready: the record ends {total} {from}"),
    }
}

fn add_summary(document: &mut Document, report: &Report) {
    let run = report.profile.run;
    let tone = match run.outcome {
        Outcome::Ready => Tone::Strong,
        Outcome::Unknown => Tone::Doubtful,
        _ => Tone::Bad,
    };
    let reason = run.failure.as_ref().and_then(|failure| failure.reason.clone());
    let own_ready = run.instants.own_ready.filter(|at| *at != run.total);
    let framework = report.profile.framework;
    let own_ready = own_ready.map(|at| match framework.and_then(|it| it.says_ready_as()) {
        Some(name) => format!("{name} itself was ready at {at}."),
        None => format!("The program itself said that it was ready at {at}."),
    });
    let usage = wording::join([
        run.bean_count.map(|beans| count(beans, "bean")),
        run.usage.peak_memory_bytes.map(|it| format!("peak memory {}", wording::mebibytes(it))),
        // Of a running process the system counts it in ticks, and none may have passed.
        run.usage.cpu.filter(|cpu| *cpu > Nanos::ZERO).map(|cpu| format!("CPU time {cpu}")),
    ]);
    let work = report.profile.work();
    let said = |measure: Measure, least: i64, words: &str| {
        let amount = work.get(measure).filter(|amount| *amount >= least)?;
        Some(format!("{} {words}", measure.amount(amount)))
    };
    let work = wording::join([
        said(Measure::Allocated, 1, "allocated"),
        said(Measure::Loaded, 1, report.profile.runtime.words().noun(work.loaded.unwrap_or(0))),
        said(Measure::Blocked, NOTABLE_WAIT.0, "blocked"),
    ]);
    document.paragraph([
        (Some(headline(run)), tone),
        (reason, Tone::Plain),
        (served(report), Tone::Plain),
        (engine(report), Tone::Plain),
        (framework.and_then(|it| it.own_clocks(run)), Tone::Plain),
        (own_ready, Tone::Plain),
        (processes::launcher(report), Tone::Plain),
        (processes::kernel(report), Tone::Plain),
        (code::slowest_own(report), Tone::Plain),
        (libraries::unused(report), Tone::Plain),
        (throttling(report), Tone::Plain),
        (runs(report), Tone::Plain),
        (Some(wording::environment(&report.recording.head.environment)), Tone::Faint),
        (Some(wording::join([Some(usage), Some(work)])), Tone::Faint),
    ]);
}

fn engine(report: &Report) -> Option<String> {
    let (run, name) = (report.profile.run, report.profile.environment.engine.as_ref()?);
    let (time, inside) = run.instants.engine_end.map(|at| (at, run.total - at))?;
    Some(format!(
        "{name} took {time} to start the container. A gate judges only the {inside} inside it."
    ))
}

fn served(report: &Report) -> Option<String> {
    let port = report.profile.run.ready_port?;
    Some(match report.profile.environment.ready_when.as_ref()?.parse().ok()? {
        ServingRule::Quiet => {
            format!("It accepts connections on port {port}, and went quiet at that time.")
        }
        ServingRule::Accepts => format!("That is when it accepted connections on port {port}."),
        ServingRule::Listens => format!("It listens on port {port}."),
    })
}

fn throttling(report: &Report) -> Option<String> {
    let (run, limit) = (report.profile.run, report.profile.environment.cpu_limit?);
    let Throttling { by, time } = run.throttling?;
    let limit = Cpus::from_millis((limit * 1000.0).round() as u32);
    let (share, by) = (percent(time.share_of(run.total)), wording::throttler(by));
    Some(format!("The limit of {limit} throttled it for {time} ({share}), {by}."))
}

fn runs(report: &Report) -> Option<String> {
    let runs = report.recording.runs().len();
    if !report.profile.run.is_ready() {
        let earlier = report.recording.runs().iter().take_while(|run| run.is_ready()).count();
        return (earlier > 0)
            .then(|| format!("This was run {}; the earlier ones became ready.", earlier + 1));
    }
    match report.spread {
        Some(spread) => {
            Some(format!("The median of {runs} runs, which took {} to {}.", spread.min, spread.max))
        }
        None => (report.recording.head.source == SourceKind::Launch)
            .then(|| "One run, so its spread is not known: --runs 5 gives it.".to_owned()),
    }
}

fn share_row(name: Cell, time: Nanos, whole: Nanos) -> Vec<Cell> {
    let share = time.share_of(whole);
    vec![name, millis_cell(time, Tone::Plain), Cell::faint(percent(share)), Cell::Bar(share)]
}

fn add_phases(document: &mut Document, report: &Report) {
    let profile = report.profile;
    if (2..=MOST_PHASES).contains(&profile.phases.len()) && !profile.run.is_suite() {
        let rows = (profile.phases.iter())
            .map(|phase| share_row(Cell::name(&phase.name), phase.total, profile.run.total));
        document.table(&[Left("Phases"), Right("ms"), Right(""), Left("")], rows);
    }
}

fn add_rankings(document: &mut Document, report: &Report) {
    let profile = report.profile;
    let ranked = |it: &Ranked, first: Nanos, second: Nanos| {
        let (label, note) = (label_cell(it.row.label(profile)), Cell::faint(note(report, it)));
        vec![label, Cell::time(first), millis_cell(second, Tone::Faint), note]
    };
    let (mut thin, mut rows) = (report.thin().iter().peekable(), Vec::new());
    let mut has_caller = false;
    for culprit @ Ranked { row, .. } in &report.culprits {
        let larger = std::iter::from_fn(|| thin.next_if(|it| it.self_time > row.self_time));
        rows.extend(larger.map(code::thin_culprit));
        rows.push(ranked(culprit, row.self_time, row.total));
        rows.extend(processes::parts(report, row));
        // The commands of one call come in crowds, so only the first says where they were run from.
        let (is_command, parts) = (
            profile.kind(row.item()) == Some(StepKind::Process),
            code::parts(culprit, report.view.top),
        );
        let most = if is_command { usize::from(!has_caller) } else { usize::MAX };
        has_caller |= is_command && !parts.is_empty();
        rows.extend(parts.into_iter().take(most));
    }
    rows.extend(thin.map(code::thin_culprit));
    let (own, total) = (Right("self ms"), Right("total ms"));
    document.table(&[Left("Culprits, by self time"), own, total, Left("")], rows);
    let has_methods = report.reasons.is_some() || profile.runtime.traces_loads();
    let most = report.view.top.or(has_methods.then_some(CONTAINERS_BESIDE_METHODS));
    let containers = report.containers.iter().take(most.unwrap_or(usize::MAX));
    let rows = containers.clone().map(|it| ranked(it, it.row.total, it.row.self_time));
    document.table(&[Left("Enclosing steps, by total time"), total, own, Left("")], rows);

    let mut shown = report.culprits.iter().chain(containers);
    let legend = shown.find_map(|it| profile.framework?.about_label(it.row.label(profile)));
    document.line(legend, Tone::Faint);
    if let Some(filter) = report.view.filter.as_ref().filter(|_| report.culprits.is_empty()) {
        document.line(format!("No step or gap that took time matches \"{filter}\"."), Tone::Plain);
    }
}

fn note(report: &Report, ranked @ Ranked { row, carries, .. }: &Ranked) -> String {
    if let Some(note) = processes::note(report, row) {
        return note;
    }
    let of_gap = report.profile.framework.and_then(|it| it.about_gap(row.label(report.profile)));
    let about = match (row.step(), of_gap) {
        (Some(step), _) => step_note(report, step),
        (None, Some(what)) => format!("gap: {what}"),
        (None, None) => "gap".to_owned(),
    };
    wording::join([
        code::own_line(ranked),
        Some(about),
        compiling(report.profile, row).map(|time| format!("{time} of compiling")),
        (row.count > 1 && !row.is_gap).then(|| count(row.count, "step")),
        carries.map(|label| format!("mostly {}", wording::label(label))),
    ])
}

fn step_note(report: &Report, step: usize) -> String {
    let is_sampled = !report.profile.samples.of_item(Item::Step(step)).is_empty();
    let bundle = if is_sampled { "bundle" } else { "bundle, which --why takes apart" };
    let steps = &report.profile.run.steps;
    let step = &steps[step];
    let thread = &steps.threads()[step.thread()];
    let has_failed = step.kind == StepKind::Module && steps.tag(step, FAILED).is_some();
    let framework = report.profile.framework.filter(|_| step.kind == StepKind::Framework);
    wording::join([
        framework.and_then(|it| it.about_step(steps.label(step))),
        step.open.then(|| "never ended".to_owned()),
        has_failed.then(|| "failed".to_owned()),
        steps
            .tag(step, BUNDLE)
            .filter(|_| step.kind == StepKind::Module)
            .map(|_| bundle.to_owned()),
        steps.tag(step, IMPORTED_BY).map(|it| format!("imported by {}", wording::label(it))),
        steps
            .tag(step, PROCESS_STEP)
            .filter(|_| step.kind == StepKind::Process)
            .map(|it| format!("in {it}")),
        thread.background.then(|| format!("background, on {}", thread.name)),
    ])
}

fn add_owners(document: &mut Document, report: &Report) {
    let total = report.profile.run.total;
    let package = report.profile.owners.as_ref().and_then(|it| it.application());
    let (mut rows, mut others) = (Vec::new(), Vec::new());
    for (index, (owner, time)) in report.owners.iter().enumerate() {
        let name = match (owner, package.filter(|it| !it.is_empty())) {
            (Owner::Application, Some(package)) => format!("application ({package})"),
            _ => owner.name().to_owned(),
        };
        if index < report.view.top.unwrap_or(OWNERS) || *owner == Owner::Application {
            rows.push(share_row(Cell::name(name), *time, total));
        } else {
            others.push(*time);
        }
    }
    if !others.is_empty() {
        let name = Cell::faint(count(others.len(), "other"));
        rows.push(share_row(name, others.into_iter().sum(), total));
    }
    document.table(&[Left("Self time by owner"), Right("self ms"), Right(""), Left("")], rows);
}

fn add_tree(document: &mut Document, report: &Report, tree: &[Branch]) {
    let profile = report.profile;
    let steps = &profile.run.steps;
    let rows = tree.iter().map(|branch| {
        let step = &steps[branch.step];
        vec![
            millis_cell(step.start, Tone::Faint),
            millis_cell(step.total(), Tone::Plain),
            millis_cell(profile.self_times[branch.step], Tone::Plain),
            Cell::Name(wording::label(steps.label(step)), branch.depth),
            Cell::faint(step_note(report, branch.step)),
        ]
    });
    let columns = [Right("Tree: at ms"), Right("total ms"), Right("self ms"), Left(""), Left("")];
    document.table(&columns, rows);
    if tree.is_empty() {
        document.line("No step is long enough for the tree: lower --min.".to_owned(), Tone::Plain);
    }
}

fn add_modules(document: &mut Document, modules: &[String]) {
    document.verbatim(format!("Modules ({})", modules.len()), modules.to_vec());
    let none =
        "No modules were recorded: that takes a marks library, or the probe on JDK 9 or later.";
    document.line(modules.is_empty().then(|| none.to_owned()), Tone::Plain);
}
