//! The report of `size`.

mod chart;
pub mod json;
mod pod;

use std::io::{self, Write};

use itertools::{Itertools, chain};

use super::wording::{self, mebibytes, percent};
use crate::analysis::sizing::curve::{Fate, Floor, Point};
use crate::analysis::sizing::settings::MEMORY_MARGIN;
use crate::analysis::sizing::{Proposal, Sizing, smallest_in_budget};
use crate::model::{Outcome, Warning};
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Line, Tone};
use crate::render::reportable::{Contents, Reportable};
use crate::text::phrases::count;

impl Reportable for Sizing {
    fn document(&self) -> Document {
        let mut lines = Vec::from_iter(chain!(budget(self), probe(self), range(self)));
        if let Some((_, tone @ Tone::Plain)) = lines.first_mut() {
            *tone = Tone::Strong;
        }
        lines.extend(chain!(paying(self), floor(self)).map(|line| (line, Tone::Plain)));
        let runs = self.points.iter().map(|it| it.runs).max().unwrap_or(0);
        let throttler = self.points.iter().find_map(|it| it.throttling);
        let facts = wording::join([
            Some(wording::environment(&self.environment)),
            Some(format!("{} at each limit", count(runs, "run"))),
            throttler.map(|it| format!("throttled {}", wording::throttler(it.by))),
        ]);
        let mut document = Document::of(chain!(lines, [(facts, Tone::Faint)]));
        add_curve(&mut document, &self.points);
        let Some((cpus, why)) = self.pick else { return document };
        let none = format!("There are no settings for {cpus}, since no start was ready there.");
        match &self.proposal {
            Some(proposal) => add_proposal(&mut document, proposal, why),
            None => document.line(none, Tone::Doubtful),
        }
        document
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        json::write(self, out)
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn contents(&self) -> Contents<'_> {
        Contents {
            answer: Some("Size"),
            chart: Some(chart::of(self)),
            has_snippet: true,
            ..Contents::default()
        }
    }
}

fn ready(sizing: &Sizing) -> impl DoubleEndedIterator<Item = &Point> {
    sizing.points.iter().filter(|it| it.is_ready())
}

fn budget(sizing: &Sizing) -> Option<Line> {
    sizing.points.first()?.meets_budget?;
    Some(match smallest_in_budget(&sizing.points) {
        Some(Point { cpus, total, .. }) => (
            format!("{cpus} is the smallest limit that meets the budget: ready in {total}."),
            Tone::Good,
        ),
        None => ("None of these limits meets the budget.".to_owned(), Tone::Bad),
    })
}

fn probe(sizing: &Sizing) -> Option<Line> {
    let Some((key, patience)) = sizing.present.as_ref()?.killer else {
        let line = "The container has no startupProbe and no livenessProbe, so no start is killed.";
        return Some((line.to_owned(), Tone::Plain));
    };
    let at = |fate: Fate, words: &str| {
        let limits = sizing.points.iter().filter(|it| it.fate == Some(fate));
        let limits = limits.map(|it| it.cpus).join(", ");
        (!limits.is_empty()).then(|| format!("{words} at {limits}"))
    };
    let (verdict, tone) =
        match (at(Fate::Killed, "would be killed"), at(Fate::AtRisk, "may be killed")) {
            (Some(killed), Some(at_risk)) => (format!("{killed}, and {at_risk}"), Tone::Bad),
            (Some(killed), None) => (killed, Tone::Bad),
            (None, Some(at_risk)) => (at_risk, Tone::Doubtful),
            (None, None) => (at(Fate::Survives, "survives")?, Tone::Plain),
        };
    let [soonest, latest] = patience.last_try().map(|time| time.to_duration().as_secs());
    Some((format!("The pod {verdict}: its {key} gives up after {soonest} to {latest} s."), tone))
}

fn range(sizing: &Sizing) -> Option<Line> {
    let mut ready = ready(sizing).map(|it| format!("{} at {}", it.total, it.cpus));
    Some(match (ready.next(), ready.next_back()) {
        (Some(least), Some(most)) => (format!("Ready in {least}, and in {most}."), Tone::Plain),
        (Some(only), None) => (format!("Ready in {only}."), Tone::Plain),
        _ => ("Not ready at any of these limits.".to_owned(), Tone::Bad),
    })
}

fn paying(sizing: &Sizing) -> Option<String> {
    let top = ready(sizing).skip(1).last()?.cpus;
    Some(match sizing.enough {
        Some(enough) => format!("More than {enough} of CPU hardly makes the start faster."),
        None => format!("More CPU may still help beyond {top}, the largest limit that was tried."),
    })
}

/// While more CPU pays, a wait for the program's other threads may shrink too.
fn floor(sizing: &Sizing) -> Option<String> {
    let Floor { total, blocked } = sizing.floor?;
    let parts = blocked.map(|blocked| {
        format!(": it waits for {blocked}, and takes {} on one thread", total - blocked)
    });
    let how = if sizing.enough.is_some() { "About" } else { "At most" };
    Some(format!("{how} {total} stays with any CPU{}.", parts.unwrap_or_default()))
}

/// A column that no row fills is left out.
fn add_curve(document: &mut Document, points: &[Point]) {
    let longest = points.iter().map(|it| it.total).max().unwrap_or_default();
    let cells = |point: &Point| {
        let ready = match point.outcome {
            Outcome::Ready => Cell::plain(point.total),
            Outcome::TimedOut => Cell::Text(format!("timed out at {}", point.total), Tone::Bad),
            _ => Cell::Text(format!("failed at {}", point.total), Tone::Bad),
        };
        let fate = point.fate.map(|fate| match fate {
            Fate::Survives => Cell::faint(fate),
            Fate::Killed => Cell::Text(fate.to_string(), Tone::Bad),
            _ => Cell::Text(fate.to_string(), Tone::Doubtful),
        });
        let budget = point.meets_budget.map(|it| if it { "met" } else { "missed" });
        let throttled = point.throttling.map(|it| percent(it.time.share_of(point.total)));
        [
            (Left("Limit"), Some(Cell::plain(point.cpus))),
            (Right("ready"), Some(ready)),
            (Left(""), Some(Cell::Bar(point.total.share_of(longest)))),
            (Right("slowest"), point.spread.map(|it| Cell::faint(it.max))),
            (Right("throttled"), throttled.map(Cell::faint)),
            (Right("peak memory"), point.peak_memory_bytes.map(mebibytes).map(Cell::faint)),
            (Right("first request"), point.first_request.map(Cell::faint)),
            (Left("budget"), budget.map(Cell::faint)),
            (Left("with your probe"), fate),
        ]
    };
    let all = Vec::from_iter(points.iter().map(cells));
    let Some(first) = all.first() else { return };
    let filled =
        Vec::from_iter((0..first.len()).filter(|at| all.iter().any(|row| row[*at].1.is_some())));
    let rows = all
        .iter()
        .map(|row| filled.iter().map(|at| row[*at].1.clone().unwrap_or(Cell::plain(""))).collect());
    document.table(&Vec::from_iter(filled.iter().map(|at| first[*at].0)), rows);
}

fn add_proposal(document: &mut Document, proposal: &Proposal, why: &str) {
    let Proposal { point, margin, patience, handler, mebibytes, boost } = proposal;
    let yaml = pod::yaml(proposal).lines().map(str::to_owned).collect();
    document.verbatim(format!("For {}, {why}", point.cpus), yaml);
    let waits = format!(
        "The probe waits at least {} s: the slowest run ({}), and a margin of {}.",
        patience.last_try()[0].to_duration().as_secs(),
        point.slowest(),
        percent(*margin)
    );
    let memory = mebibytes.map(|_| {
        let margin = percent(MEMORY_MARGIN);
        format!("The memory is the peak until ready, plus {margin}. Under load the program will need more.")
    });
    let boost = boost.as_ref().map(|(Point { cpus, total, .. }, seconds)| {
        let more = percent(cpus.as_f64() / point.cpus.as_f64() - 1.0);
        format!("A start-up CPU boost to {cpus} (+{more}) for {seconds} s would make it ready in {total}.")
    });
    let port = handler.is_none().then(|| {
        format!("No port was seen, so put your own in place of {}.", pod::PLACEHOLDER_PORT)
    });
    let plain = chain!([waits], memory, boost).map(|line| (line, Tone::Plain));
    document.lines(plain.chain(port.map(|line| (line, Tone::Doubtful))));
}
