//! The Trend view, and what `page/src/trend.js` draws from.

use itertools::{Itertools, chain};
use serde::Serialize;

use super::blocks::{Blocks, Picture};
use crate::analysis::regression::check::Check;
use crate::analysis::regression::trend::{Service, Trend, TrendVerdict};
use crate::analysis::regression::work::history;
use crate::model::{Measure, Nanos, Unit, Work};
use crate::render::document::{Document, Tone};
use crate::render::reports::trend::{self, what_changed};
use crate::render::reports::wording;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TrendData<'a> {
    points: Vec<PointData<'a>>,
    creep_from: Option<usize>,
    /// The measure that the points have beside their time: its name, its unit, and the unit's name.
    work: Option<(String, f64, &'static str)>,
    checked: Option<CheckedData>,
}

#[derive(Serialize)]
struct CheckedData {
    ns: i64,
    passed: bool,
    status: String,
    /// In the measure of the points, where it was counted as the latest of them was.
    work: Option<(i64, String)>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PointData<'a> {
    ns: i64,
    beans: Option<u64>,
    joins_count: bool,
    /// Its amount, and that in words.
    work: Option<(i64, String)>,
    joins_work: bool,
    date: String,
    commit: Option<String>,
    note: Option<&'a str>,
    verdict: Option<TrendVerdict>,
    changed: String,
}

pub fn blocks<'a>(services: &[Service], check: Option<&Check>) -> Vec<Blocks<'a>> {
    let all = (services.len() > 1).then(|| {
        let mut all = Document::of([(format!("{} services", services.len()), Tone::Strong)]);
        all.blocks.extend(trend::document(services).blocks);
        Blocks::of(all, Picture::None)
    });
    let verdict = check.and_then(|check| {
        let (word, tone) =
            if check.failed().is_empty() { ("passes", Tone::Good) } else { ("fails", Tone::Bad) };
        let gate = check.gates.iter().find(|it| !it.passed).or(check.gates.first())?;
        Some((format!("This run {word} the gate `{}`: {}", gate.name, gate.message), tone))
    });
    let each = services.iter().map(|Service { file, trend }| {
        let creeps = Vec::from_iter(trend::creeps(trend));
        let mut caption = trend::caption_lines(trend).into_iter();
        let latest = caption.next().map(|(line, tone)| match verdict {
            Some(_) => (format!("The history ends before this run. {line}"), Tone::Plain),
            None => (line, tone),
        });
        let source = (file.clone(), Tone::Faint);
        let mut document = Document::of(chain!(verdict.clone(), latest, creeps.clone(), [source]));
        trend::add_entries(&mut document, trend, usize::MAX);
        let rest = caption.filter(|it| !creeps.contains(it)).map(|(line, _)| line).join(" ");
        Blocks::of(document, data(trend, check).map_or(Picture::None, |_| Picture::Trend(rest)))
    });
    all.into_iter().chain(each).collect()
}

fn unit(measure: Measure) -> (f64, &'static str) {
    match measure.definition().unit {
        Unit::Nanos => (Nanos::from_millis(1).0 as f64, " ms"),
        Unit::Bytes => (1e6, " MB"),
        Unit::Count => (1.0, ""),
    }
}

/// None where there are not two points to draw.
pub fn data<'a>(trend: &'a Trend, check: Option<&Check>) -> Option<TrendData<'a>> {
    let shown = trend.work_shown();
    let work_in = |work: &Work| {
        shown.and_then(|it| work.get(it).map(|amount| (amount, it.amount(amount).to_string())))
    };
    let checked = check.and_then(|check| {
        let diff = check.diff.as_ref()?;
        let latest = trend.points.last().map(|it| &it.entry.counted_under);
        let is_alike = latest == Some(&history::conditions(&diff.after));
        Some(CheckedData {
            ns: diff.after.time_on(trend.clock)?.0,
            passed: check.failed().is_empty(),
            status: check.status(),
            work: work_in(&diff.after.work).filter(|_| is_alike),
        })
    });
    if trend.points.len() + usize::from(checked.is_some()) < 2 {
        return None;
    }
    let points = trend.points.iter().enumerate().map(|(index, point)| {
        let entry = &point.entry;
        let interval = index.checked_sub(1).map(|before| &trend.intervals[before]);
        let before = interval.map(|interval| &trend.points[interval.from].entry);
        let changed = interval
            .map(|it| format!("{:+}. {}", Nanos(it.delta), what_changed(trend, it).join(" ")));
        PointData {
            ns: point.amount,
            beans: entry.bean_count,
            joins_count: before
                .is_some_and(|it| it.bean_count.is_some() && it.counts_beans_like(entry)),
            work: work_in(&entry.work),
            joins_work: before.zip(shown).is_some_and(|(it, shown)| {
                it.work.get(shown).is_some() && it.counted_under == entry.counted_under
            }),
            date: wording::date(entry.timestamp),
            commit: entry.commit.as_deref().map(wording::commit),
            note: entry.note.as_deref(),
            verdict: interval.map(|interval| interval.verdict),
            changed: changed.unwrap_or_default(),
        }
    });
    Some(TrendData {
        checked,
        points: points.collect(),
        work: shown.map(|it| (trend.words().name_of(it), unit(it).0, unit(it).1)),
        creep_from: trend.creep.as_ref().map(|creep| creep.from),
    })
}
