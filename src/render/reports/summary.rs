//! The sentences at the head of a run's report.

use super::finding::{self, Finding};
use super::wording::{self, percent};
use super::{contexts, libraries, processes};
use crate::analysis::report::Report;
use crate::model::launch::ServingRule;
use crate::model::{Clock, Cpus, Measure, Nanos, Outcome, Run, SourceKind, Throttling};
use crate::render::document::{Document, Line, Tone};
use crate::text::phrases::count;

const NOTABLE_WAIT: Nanos = Nanos::from_millis(100);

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

pub fn first_line(run: &Run) -> Line {
    let tone = match run.outcome {
        Outcome::Ready => Tone::Strong,
        Outcome::Unknown => Tone::Doubtful,
        _ => Tone::Bad,
    };
    (headline(run), tone)
}

pub fn add(document: &mut Document, report: &Report) {
    let (run, work) = (report.profile.run, report.profile.work());
    let ((headline, tone), Finding { sentences, next }) = (first_line(run), finding::of(report));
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
        work.cpu_ns
            .map(Nanos)
            .or(run.usage.cpu)
            .filter(|cpu| *cpu > Nanos::ZERO)
            .map(|cpu| format!("CPU time {cpu}")),
    ]);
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
        (Some(headline), tone),
        (reason, Tone::Plain),
        (Some(sentences.join(" ")), Tone::Strong),
        (libraries::unused(report), Tone::Plain),
        (Some(next), Tone::Plain),
        (served(report), Tone::Plain),
        (engine(report), Tone::Plain),
        (framework.and_then(|it| it.own_clocks(run)), Tone::Plain),
        (own_ready, Tone::Plain),
        (processes::launcher(report), Tone::Plain),
        (processes::kernel(report), Tone::Plain),
        (throttling(report), Tone::Plain),
        (runs(report), Tone::Plain),
        (Some(wording::environment(&report.recording.head.environment)), Tone::Faint),
        (Some(wording::join([Some(usage), Some(work)])), Tone::Faint),
    ]);
}

pub fn engine(report: &Report) -> Option<String> {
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

pub fn throttling(report: &Report) -> Option<String> {
    let (run, limit) = (report.profile.run, report.profile.environment.cpu_limit?);
    let Throttling { by, time } = run.throttling?;
    let limit = Cpus::from_millis((limit * 1000.0).round() as u32);
    let (share, by) = (percent(time.share_of(run.total)), wording::throttler(by));
    Some(format!("The limit of {limit} throttled it for {time} ({share}), {by}."))
}

pub fn runs(report: &Report) -> Option<String> {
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
