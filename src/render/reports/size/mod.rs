//! The report of `size`.

mod chart;
pub mod json;
mod pod;

use std::io::{self, Write};

use super::wording::{self, percent};
use crate::analysis::sizing::curve::{Floor, Point};
use crate::analysis::sizing::settings::{Fate, MEMORY_MARGIN};
use crate::analysis::sizing::{Proposal, Row, Sizing, smallest_in_budget};
use crate::model::{Nanos, Outcome, Warning};
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Tone};
use crate::render::reportable::{Contents, Reportable};
use crate::text::phrases::count;

type Line = (String, Tone);

impl Reportable for Sizing {
    fn document(&self) -> Document {
        let mut document = Document::default();
        let mut lines =
            Vec::from_iter([budget(self), probe(self), range(self)].into_iter().flatten());
        lines
            .iter_mut()
            .take(1)
            .filter(|it| it.1 == Tone::Plain)
            .for_each(|it| it.1 = Tone::Strong);
        lines.extend(
            [paying(self), floor(self)].into_iter().flatten().map(|line| (line, Tone::Plain)),
        );
        let runs = self.rows.iter().map(|it| it.point.runs as u64).max().unwrap_or(0);
        let throttler = self.rows.iter().find_map(|it| it.point.throttling);
        let facts = wording::join([
            Some(wording::environment(&self.environment)),
            Some(format!("{} at each limit", count(runs, "run"))),
            throttler.map(|it| format!("throttled {}", wording::throttler(it.by))),
        ]);
        document.lines(lines.into_iter().chain([(facts, Tone::Faint)]));
        add_curve(&mut document, &self.rows);
        match (&self.proposal, self.pick) {
            (Some(proposal), Some((_, why))) => add_proposal(&mut document, proposal, why),
            (None, Some((cpus, _))) => document.line(
                format!("There are no settings for {cpus}, since no start was ready there."),
                Tone::Doubtful,
            ),
            _ => {}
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
        Contents { answer: Some("Size"), chart: Some(chart::of(self)), ..Contents::default() }
    }
}

fn ready(sizing: &Sizing) -> impl DoubleEndedIterator<Item = &Point> {
    sizing.rows.iter().map(|it| &it.point).filter(|it| it.is_ready())
}

fn budget(sizing: &Sizing) -> Option<Line> {
    sizing.rows.first()?.meets_budget?;
    Some(match smallest_in_budget(&sizing.rows) {
        Some(it) => (
            format!(
                "{} is the smallest limit that meets the budget: ready in {}.",
                it.cpus, it.total
            ),
            Tone::Good,
        ),
        None => ("None of these limits meets the budget.".to_owned(), Tone::Bad),
    })
}

fn probe(sizing: &Sizing) -> Option<Line> {
    let Some((key, patience)) = sizing.present.as_ref()?.killer else {
        return Some((
            "The container has no startupProbe and no livenessProbe, so no start is killed."
                .to_owned(),
            Tone::Plain,
        ));
    };
    let at = |fate: Fate, words: &str| {
        let limits = sizing.rows.iter().filter(|it| it.fate == Some(fate));
        let limits = Vec::from_iter(limits.map(|it| it.point.cpus.to_string()));
        (!limits.is_empty()).then(|| format!("{words} at {}", limits.join(", ")))
    };
    let (killed, at_risk) =
        (at(Fate::Killed, "would be killed"), at(Fate::AtRisk, "may be killed"));
    let tone = if killed.is_some() {
        Tone::Bad
    } else if at_risk.is_some() {
        Tone::Doubtful
    } else {
        Tone::Plain
    };
    let dangers = Vec::from_iter(killed.into_iter().chain(at_risk)).join(", and ");
    let verdict =
        Some(dangers).filter(|it| !it.is_empty()).or_else(|| at(Fate::Survives, "survives"))?;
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
        Some(enough) => format!("More CPU stops paying at {enough}."),
        None => format!("More CPU was not seen to stop paying up to {top}."),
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
fn add_curve(document: &mut Document, rows: &[Row]) {
    let longest = rows.iter().map(|it| it.point.total).max().unwrap_or_default();
    let time = |time: Option<Nanos>| time.map(Cell::faint);
    let cells = |Row { point, fate, meets_budget }: &Row| {
        let ready = match point.outcome {
            Outcome::Ready => Cell::plain(point.total),
            Outcome::TimedOut => Cell::Text(format!("timed out at {}", point.total), Tone::Bad),
            _ => Cell::Text(format!("failed at {}", point.total), Tone::Bad),
        };
        let fate = fate.map(|fate| match fate {
            Fate::Survives => Cell::faint(fate),
            Fate::Killed => Cell::Text(fate.to_string(), Tone::Bad),
            _ => Cell::Text(fate.to_string(), Tone::Doubtful),
        });
        [
            (Left("Limit"), Some(Cell::plain(point.cpus))),
            (Right("ready"), Some(ready)),
            (Left(""), Some(Cell::Bar(point.total.share_of(longest)))),
            (Right("slowest"), time(point.spread.map(|it| it.max))),
            (
                Right("throttled"),
                point.throttling.map(|it| Cell::faint(percent(it.time.share_of(point.total)))),
            ),
            (
                Right("peak memory"),
                point
                    .peak_memory_bytes
                    .map(|it| Cell::faint(format!("{} MiB", it.div_ceil(1 << 20)))),
            ),
            (Right("first request"), time(point.first_request)),
            (Left("budget"), meets_budget.map(|it| Cell::faint(if it { "met" } else { "missed" }))),
            (Left("with your probe"), fate),
        ]
    };
    let all = Vec::from_iter(rows.iter().map(cells));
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
    document.verbatim(
        format!("For {}, {why}", point.cpus),
        pod::yaml(proposal).lines().map(str::to_owned).collect(),
    );
    let waits = format!(
        "The probe waits at least {} s: the slowest run ({}), and a margin of {}.",
        patience.last_try()[0].to_duration().as_secs(),
        point.slowest(),
        percent(*margin)
    );
    let memory = mebibytes.map(|_| {
        format!(
            "The memory is the peak until ready and {}; under load it needs more.",
            percent(MEMORY_MARGIN)
        )
    });
    let boost = boost.as_ref().map(|(to, seconds)| {
        let more = to.cpus.as_f64() / point.cpus.as_f64() - 1.0;
        format!(
            "A start-up CPU boost to {} (+{}) for {seconds} s would make it ready in {}.",
            to.cpus,
            percent(more),
            to.total
        )
    });
    let port = handler.is_none().then(|| {
        format!("No port was seen, so put your own in place of {}.", pod::PLACEHOLDER_PORT)
    });
    let plain = [Some(waits), memory, boost].into_iter().flatten().map(|line| (line, Tone::Plain));
    document.lines(plain.chain(port.map(|line| (line, Tone::Doubtful))));
}
