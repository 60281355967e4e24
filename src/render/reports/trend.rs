//! A history in words and as a chart, and several services side by side.

use std::fmt::Display;

use itertools::Itertools;

use super::wording::{self, date};
use crate::analysis::regression::trend::{Interval, Moved, Point, Service, Trend, TrendVerdict};
use crate::analysis::regression::work::finding::WorkVerdict;
use crate::model::{Clock, Code, Entry, Measure, Nanos, share};
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Line, Tone};
use crate::runtime;
use crate::text::phrases::{count, optional};

const TOO_SHORT: &str = "Need at least 2 baseline writes";

/// After the beans.
const WORK_COLUMN: usize = 6;

const CANNOT_PROVE: &str = "A band proves no cause: a bigger data set, a slower runner or a cold \
                            cache draw the same line.";

fn tone(verdict: TrendVerdict) -> Tone {
    match verdict {
        TrendVerdict::Faster => Tone::Good,
        TrendVerdict::Steady => Tone::Faint,
        TrendVerdict::Grew | TrendVerdict::Unknown => Tone::Doubtful,
        TrendVerdict::Unexplained => Tone::Bad,
    }
}

fn latest(trend: &Trend, interval: &Interval) -> String {
    let [earlier, later] = trend.ends(interval);
    let delta = Nanos(interval.delta);
    let beans = match (interval.verdict, earlier.entry.bean_count.zip(later.entry.bean_count)) {
        (TrendVerdict::Steady, _) => format!(", within the limits of {}", trend.limits),
        (TrendVerdict::Faster, _) => String::new(),
        (_, None) if interval.work != WorkVerdict::Unknown => String::new(),
        (_, None) => ", and a bean count is missing".to_owned(),
        (TrendVerdict::Unknown, _) => ", and the beans were counted differently".to_owned(),
        (_, Some((was, is))) if was == is => format!(", with the same {is} beans"),
        (_, Some((was, is))) => format!(", as {was} beans became {is}"),
    };
    let percent = share(interval.delta, earlier.amount) * 100.0;
    format!("Latest: {}, {delta:+} ({percent:+.1}%){beans}.", interval.verdict)
}

/// What its work says of an interval.
fn by_work(trend: &Trend, interval: &Interval) -> Option<String> {
    let [earlier, later] = trend.ends(interval).map(|it| it.entry.work);
    let increase = |measure| Some(later.get(measure)? - earlier.get(measure)?);
    let judged = Measure::WORK.into_iter().filter(|it| *it != Measure::Queued);
    let moved = judged.filter_map(|it| Some((it, increase(it).filter(|by| *by != 0)?)));
    let moved = moved
        .map(|(it, by)| format!("{} {:+}", trend.words().name_of(it), it.amount(by)))
        .join(", ");
    let is_slower = interval.verdict > TrendVerdict::Steady;
    let queued =
        increase(Measure::Queued).filter(|increase| *increase >= interval.delta / 2).map(Nanos);
    Some(match (interval.work, queued) {
        (WorkVerdict::More, _) => format!("More work, which points to the code: {moved}."),
        (WorkVerdict::Less, _) => format!("Less work: {moved}."),
        (_, Some(queued)) if is_slower => {
            format!("The start waited {queued} longer for a processor: the machine was busy.")
        }
        (WorkVerdict::Same, None) if is_slower => {
            "The work is the same, which points to the machine.".to_owned()
        }
        _ => return None,
    })
}

/// What else differs between the two entries of an interval.
pub fn what_changed(trend: &Trend, interval: &Interval) -> Vec<String> {
    let [earlier, later] = trend.ends(interval).map(|it| &it.entry);
    let versions = [
        ("JDK", &earlier.jdk, &later.jdk),
        ("Boot", &earlier.boot, &later.boot),
        (trend.words().title, &earlier.runtime_version, &later.runtime_version),
    ];
    let upgrades = versions.into_iter().filter_map(|(name, was, is)| {
        let (was, is) = was.as_ref().zip(is.as_ref()).filter(|(was, is)| was != is)?;
        Some(format!("{name} went from {was} to {is}."))
    });
    let step = |it: &Moved| format!("{} ({:+})", wording::label(&it.label), it.delta_ms.0);
    let steps = interval.moved.iter().map(step).join(", ");
    let steps = (!steps.is_empty()).then(|| format!("Moved most: {steps}."));
    by_work(trend, interval).into_iter().chain(upgrades).chain(steps).collect()
}

/// In time, and in work.
pub fn creeps(trend: &Trend) -> impl Iterator<Item = Line> {
    let in_work = trend.work_creep.as_ref().map(|creep| {
        let (name, by) =
            (trend.words().name_of(creep.measure), creep.measure.amount(creep.per_entry));
        let rise = rise(by, creep.share_per_entry, &trend.points[creep.from].entry);
        format!("Creep in work: {name} {rise}.")
    });
    creep(trend).into_iter().chain(in_work).map(|line| (line, Tone::Doubtful))
}

fn rise(by: impl Display, share: f64, since: &Entry) -> String {
    format!("{by:+} ({:.1}%) an entry since {}", share * 100.0, date(since.timestamp))
}

fn creep(trend: &Trend) -> Option<String> {
    let creep = trend.creep.as_ref()?;
    let since = &trend.points[creep.from].entry;
    let commit = optional(since.commit.as_deref().map(|it| format!(" ({})", wording::commit(it))));
    let (limits, when) = (trend.limits, date(creep.crosses_at));
    let crossing = match creep.entries_to_limits {
        0 => format!("passed the limits of {limits} on {when}"),
        1 => format!("reaches the limits of {limits} with the next entry, about {when}"),
        more => format!("reaches the limits of {limits} in {more} more entries, about {when}"),
    };
    let rise = rise(Nanos(creep.per_entry), creep.share_per_entry, since);
    Some(format!("Creep: {rise}{commit}. In all it {crossing}."))
}

pub fn caption_lines(trend: &Trend) -> Vec<Line> {
    let Some(interval) = trend.intervals.last() else {
        return vec![(format!("{TOO_SHORT} to show a trend."), Tone::Plain)];
    };
    let is_steady = interval.verdict == TrendVerdict::Steady;
    let tone = if is_steady { Tone::Strong } else { tone(interval.verdict) };
    let mut lines = vec![(latest(trend, interval), tone)];
    lines.extend(what_changed(trend, interval).into_iter().map(|line| (line, Tone::Plain)));
    lines.extend(creeps(trend));
    let is_on_application = trend.warnings.iter().any(|warning| warning.is(Code::ApplicationClock));
    let clock = is_on_application
        .then(|| "All entries are compared on the application's clock.".to_owned());
    let bisect = trend.to_bisect().map(|ends| ends.map(wording::commit).join(" "));
    let bisect = bisect
        .map(|ends| format!("`coldstart bisect {ends}` finds the commit behind the latest rise."));
    lines.extend(clock.into_iter().chain(bisect).map(|line| (line, Tone::Plain)));
    lines.push((CANNOT_PROVE.to_owned(), Tone::Faint));
    lines
}

pub fn add(document: &mut Document, trend: &Trend, most_rows: usize) {
    add_entries(document, trend, most_rows);
    document.lines(caption_lines(trend));
}

/// Its figure, and a block as high as that lies in the observed range.
fn work_cell(entry: &Entry, (measure, least, most): (Measure, i64, i64)) -> Cell {
    const BLOCKS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    // Over a narrower range noise would look like a climb.
    let height = |amount| share(amount - least, (most - least).max(least / 25));
    let block = |amount| BLOCKS[(height(amount) * 7.0).round() as usize];
    let drawn = |amount| format!("{} {}", measure.figure(amount), block(amount));
    Cell::optional(entry.work.get(measure).map(drawn))
}

/// Time runs down the page, and each dot stands where its time lies in the observed range.
pub fn add_entries(document: &mut Document, trend: &Trend, most_rows: usize) {
    if trend.intervals.is_empty() {
        return;
    }
    let measure = Measure::Time;
    let (least, most) =
        trend.points.iter().map(|it| it.amount).minmax().into_option().unwrap_or_default();
    let work = trend.work_shown().and_then(|measure| {
        let amounts = trend.points.iter().filter_map(|point| point.entry.work.get(measure));
        amounts.minmax().into_option().map(|(least, most)| (measure, least, most))
    });
    let row = |(index, Point { amount, entry }): (usize, &Point)| {
        let interval = index.checked_sub(1).map(|before| &trend.intervals[before]);
        let is_creeping = trend.creep.as_ref().is_some_and(|creep| index > creep.from);
        let verdict = interval.map(|interval| interval.verdict);
        let words = wording::join([
            verdict.map(|v| v.to_string()),
            is_creeping.then(|| "creep".to_owned()),
            interval.filter(|it| it.work == WorkVerdict::More).map(|_| "more work".to_owned()),
        ]);
        let mut cells = vec![
            Cell::plain(date(entry.timestamp)),
            Cell::optional(entry.commit.as_deref().map(wording::commit)),
            Cell::plain(measure.figure(*amount)),
            Cell::dot(share(amount - least, most - least)),
            Cell::optional(interval.map(|it| format!("{:+}", measure.figure(it.delta)))),
            Cell::optional(entry.bean_count),
            Cell::Text(words, verdict.map_or(Tone::Plain, tone)),
            Cell::optional(entry.note.as_ref()),
        ];
        if let Some(work) = work {
            cells.insert(WORK_COLUMN, work_cell(entry, work));
        }
        cells
    };
    let title = match trend.clock {
        Clock::Process => "Trend",
        Clock::Application => "Trend (app clock)",
    };
    let has_beans = trend.points.iter().all(|it| runtime::of(it.entry.runtime).words().has_beans);
    let mut columns = vec![
        Left(title),
        Left(""),
        Right("ms"),
        Left("lowest to highest"),
        Right("change"),
        Right(if has_beans { "beans" } else { "" }),
        Left(""),
        Left(""),
    ];
    if let Some(measure) = trend.work_shown() {
        let title = match measure {
            Measure::Allocated => "MB allocated",
            Measure::Loaded => trend.words().loaded[1],
            _ => "CPU ms",
        };
        columns.insert(WORK_COLUMN, Right(title));
    }
    let skipped = trend.points.len().saturating_sub(most_rows);
    document.table(&columns, trend.points.iter().enumerate().skip(skipped).map(row));
}

/// One service gets its chart, and several get a row each.
pub fn document(services: &[Service]) -> Document {
    let mut document = Document::default();
    if let [only] = services {
        add(&mut document, &only.trend, usize::MAX);
        return document;
    }
    let row = |Service { file, trend }: &Service| {
        let (last, interval) = (trend.points.last(), trend.intervals.last());
        let figure = |amount| Measure::Time.figure(amount);
        let creep =
            trend.creep.as_ref().map(|it| format!("creep, {:+} an entry", Nanos(it.per_entry)));
        let creep = creep.or(trend.work_creep.as_ref().map(|_| "creep in work".to_owned()));
        let verdict = trend.latest_verdict().map(|it| Cell::Text(it.to_string(), tone(it)));
        vec![
            Cell::name(file),
            Cell::plain(last.map_or(String::new(), |last| figure(last.amount).to_string())),
            Cell::plain(interval.map_or(String::new(), |it| format!("{:+}", figure(it.delta)))),
            verdict.unwrap_or(Cell::faint(TOO_SHORT)),
            Cell::faint(count(trend.points.len(), "write")),
            Cell::Text(creep.unwrap_or_default(), Tone::Doubtful),
        ]
    };
    let title = Left("Services, the worst first");
    let columns = [title, Right("ms"), Right("change"), Left("latest"), Right(""), Left("")];
    document.table(&columns, services.iter().map(row));
    document.line(CANNOT_PROVE.to_owned(), Tone::Faint);
    document
}
