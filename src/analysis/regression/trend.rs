//! A baseline's history, with a verdict for each interval.

use std::cmp::Reverse;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;
use strum::Display;

use super::limits::Limits;
use super::work::finding::{WorkLimits, WorkVerdict};
use super::work::history;
use crate::analysis::profile::phases::off_application_clock;
use crate::analysis::stable;
use crate::analysis::stats::creep;
use crate::analysis::stats::median::{median, midway};
use crate::model::{Clock, Code, Entry, Measure, Millis, Nanos, Summary, Unit, Warning, share};
use crate::runtime;
use crate::runtime::words::Words;

/// A step is named when it holds this share of an interval's change.
const WEIGHTY: f64 = 0.1;
const MOST_NAMED: usize = 3;

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
#[schemars(rename = "Verdict")]
pub enum TrendVerdict {
    Faster,
    Steady,
    /// Slower, with at least 1% more beans; without bean counts, with more work.
    Grew,
    /// Slower, and neither the bean counts nor the work can be compared.
    Unknown,
    /// Slower, and the bean count does not account for it; without bean counts, the work does not.
    Unexplained,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Point {
    /// The entry's time on the trend's clock.
    #[serde(rename = "ms", serialize_with = "Millis::write")]
    #[schemars(with = "Millis")]
    pub amount: i64,
    #[serde(flatten)]
    pub entry: Entry,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Interval {
    /// Indexes into `entries`.
    pub from: usize,
    pub to: usize,
    #[serde(rename = "deltaMs", serialize_with = "Millis::write")]
    #[schemars(with = "Millis")]
    pub delta: i64,
    pub verdict: TrendVerdict,
    /// By the totals that an entry keeps.
    pub work: WorkVerdict,
    /// The steps that moved most in the same direction, where both entries keep self times.
    pub moved: Vec<Moved>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Moved {
    pub label: String,
    /// For a step that only one of the entries lists, the least that it can have moved.
    pub delta_ms: Millis,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Creep {
    /// The index of the entry at which it began.
    pub from: usize,
    #[serde(rename = "msPerEntry", serialize_with = "Millis::write")]
    #[schemars(with = "Millis")]
    pub per_entry: i64,
    /// Of the time at which it began.
    pub share_per_entry: f64,
    /// How many more entries until the rise since `from` reaches both limits; 0 if it has.
    pub entries_to_limits: u64,
    /// When that is or was, at the history's own pace, in milliseconds since 1970.
    pub crosses_at: Option<i64>,
}

/// A rise in a count, since the conditions that move it last changed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkCreep {
    pub measure: Measure,
    /// The index of the entry at which it began.
    pub from: usize,
    pub per_entry: i64,
    /// Of the count at which it began.
    pub share_per_entry: f64,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Trend {
    /// The clock that the entries are compared on.
    pub clock: Clock,
    #[serde(skip)]
    pub limits: Limits,
    /// Those that have a time, oldest first.
    #[serde(rename = "entries")]
    pub points: Vec<Point>,
    pub intervals: Vec<Interval>,
    pub creep: Option<Creep>,
    pub work_creep: Option<WorkCreep>,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

impl Trend {
    pub fn words(&self) -> &'static Words {
        runtime::of(self.points.last().map(|it| it.entry.runtime).unwrap_or_default()).words()
    }

    /// The commits around the latest interval that is slower or has more work.
    pub fn to_bisect(&self) -> Option<[&str; 2]> {
        let is_bad =
            |it: &&Interval| it.verdict > TrendVerdict::Steady || it.work == WorkVerdict::More;
        let interval = self.intervals.iter().rfind(is_bad)?;
        let is_hash = |it: &&str| it.bytes().all(|byte| byte.is_ascii_hexdigit());
        let [good, bad] = self.ends(interval).map(|it| it.entry.commit.as_deref().filter(is_hash));
        Some([good?, bad?]).filter(|_| good != bad)
    }

    pub fn of(history: &[Entry], limits: Limits, work_limits: WorkLimits) -> Self {
        let timed: Vec<_> = history.iter().filter(|it| it.time_on(it.clock()).is_some()).collect();
        let (clock, shown) = best_clock(&timed);
        let mut warnings = Vec::new();
        if clock == Clock::Application && shown.iter().any(|entry| entry.clock() == Clock::Process)
        {
            let message = "some entries lack the start of the process, as WireDoctor's do, so all are \
                           shown on the application's clock, from SpringApplication.run to ready";
            warnings.push(Warning::new(Code::ApplicationClock, message));
        }
        if let others @ 1.. = timed.len() - shown.len() {
            let all = timed.len();
            let message = format!(
                "{others} of {all} entries are left out, because they were timed from a different starting point"
            );
            warnings.push(Warning::new(Code::OtherClock, message));
        }
        let point = |entry: &Entry| {
            let mut entry = entry.clone();
            entry.unknown.shift_remove("ms");
            Some(Point { amount: entry.time_on(clock)?.0, entry })
        };
        let points: Vec<Point> = shown.into_iter().filter_map(point).collect();
        let intervals = points.iter().tuple_windows().zip(0..).map(|((earlier, later), from)| {
            let sides = [earlier, later].map(|it| (&it.entry, it.amount));
            let work = history::verdict(sides, limits, work_limits);
            let verdict = verdict(earlier, later, limits, work);
            let (delta, moved) = (later.amount - earlier.amount, moved(earlier, later, clock));
            Interval { from, to: from + 1, delta, verdict, work, moved }
        });
        let (intervals, creep) = (intervals.collect(), find_creep(&points, limits));
        let mut counts = WorkLimits::COUNTS.into_iter();
        let work_creep = counts.find_map(|it| find_work_creep(&points, work_limits.of_count(it)));
        Self { clock, limits, points, intervals, creep, work_creep, warnings }
    }

    pub fn ends(&self, interval: &Interval) -> [&Point; 2] {
        [&self.points[interval.from], &self.points[interval.to]]
    }

    /// The one that a chart shows beside the time.
    pub fn work_shown(&self) -> Option<Measure> {
        let is_kept =
            |measure: &Measure| self.points.iter().any(|it| it.entry.work.get(*measure).is_some());
        [Measure::Allocated, Measure::Loaded, Measure::Cpu].into_iter().find(is_kept)
    }

    pub fn latest_verdict(&self) -> Option<TrendVerdict> {
        self.intervals.last().map(|interval| interval.verdict)
    }

    /// The slowdowns that still hold: the latest interval's, and each earlier one that has been neither
    /// undone nor accepted by a `reference` as slow as the latest entry.
    pub fn standing(&self, reference: Option<&Summary>) -> impl Iterator<Item = &Interval> {
        let now = self.points.last().map_or(0, |last| last.amount);
        let accepted = reference.and_then(|it| it.time_on(self.clock));
        let is_accepted = accepted.is_some_and(|accepted| !self.limits.is_more(accepted.0, now));
        let slowdowns = self.intervals.iter().filter(|it| it.verdict > TrendVerdict::Steady);
        slowdowns.filter(move |it| {
            // One lucky start is no level to have risen from.
            let lately =
                self.points[..=it.from].iter().rev().take(3).map(|point| point.amount as f64);
            let (before, since) = (midway(lately.collect()) as i64, &self.points[it.to..]);
            let undone = before.saturating_add(self.limits.threshold(before) / 2);
            let holds = since.iter().all(|point| point.amount > undone);
            since.len() == 1 || (!is_accepted && holds && self.limits.is_more(before, now))
        })
    }

    /// Larger is worse: a slowdown of the latest interval, then creep, then the latest change.
    pub fn badness(&self) -> impl Ord + use<> {
        let share =
            self.intervals.last().map(|last| share(last.delta, self.points[last.from].amount));
        let slowdown = self.latest_verdict().filter(|verdict| *verdict > TrendVerdict::Steady);
        let creeps = self.creep.is_some() || self.work_creep.is_some();
        (slowdown, creeps, share.map(|share| (share * 1e6) as i64))
    }
}

/// The clock that the two latest entries share, so that a lasting change is followed. Failing that,
/// the one that most entries have. With it, those entries.
fn best_clock<'a>(timed: &[&'a Entry]) -> (Clock, Vec<&'a Entry>) {
    let kinds = [(Clock::Application, true), (Clock::Application, false), (Clock::Process, false)];
    let choices = kinds.map(|(clock, is_cut)| {
        let fits =
            |entry: &&Entry| entry.lacks_its_zero() == is_cut && entry.time_on(clock).is_some();
        let latest = timed.iter().rev().take(2).copied().take_while(fits).count();
        let entries: Vec<_> = timed.iter().copied().filter(fits).collect();
        ((latest == 2, entries.len(), latest), clock, entries)
    });
    let best = choices.into_iter().max_by_key(|(rank, ..)| *rank);
    best.map(|(_, clock, entries)| (clock, entries)).unwrap_or_default()
}

/// Where both have one, and were counted alike.
pub fn bean_counts(ends: [&Point; 2]) -> Option<(u64, u64)> {
    let [earlier, later] = ends.map(|it| &it.entry);
    earlier.bean_count.zip(later.bean_count).filter(|_| earlier.counts_beans_like(later))
}

fn verdict(earlier: &Point, later: &Point, limits: Limits, work: WorkVerdict) -> TrendVerdict {
    if limits.is_less(earlier.amount, later.amount) {
        return TrendVerdict::Faster;
    }
    if !limits.is_more(earlier.amount, later.amount) {
        return TrendVerdict::Steady;
    }
    match bean_counts([earlier, later]) {
        None if work == WorkVerdict::Unknown => TrendVerdict::Unknown,
        None if work == WorkVerdict::More => TrendVerdict::Grew,
        Some((was, is)) if is > was && (is - was).saturating_mul(100) >= was => TrendVerdict::Grew,
        _ => TrendVerdict::Unexplained,
    }
}

fn moved(earlier: &Point, later: &Point, clock: Clock) -> Vec<Moved> {
    let delta = Nanos(later.amount - earlier.amount);
    let (fast, slow) = if delta < Nanos::ZERO { (later, earlier) } else { (earlier, later) };
    let (mut fast, slow) = (fast.entry.top_self_ms.clone(), &slow.entry.top_self_ms);
    stable::align(&mut fast, slow);
    // A step that a full list lacks took at most as long as the last on it.
    let Some(smallest) = fast.values().map(|time| time.0).min() else { return Vec::new() };
    let unlisted = if fast.len() < Entry::TOP { Nanos::ZERO } else { smallest };
    let off = if clock == Clock::Process { Vec::new() } else { off_application_clock() };
    let is_on_clock = |label: &str| off.iter().all(|phase| phase.gap_name != label);
    let before = |label| fast.get(label).map_or(unlisted, |time| time.0);
    let rises = slow.iter().map(|(label, time)| (label, time.0 - before(label)));
    let is_weighty = |rise: Nanos| rise > Nanos::ZERO && rise.share_of(delta).abs() >= WEIGHTY;
    let rises = rises.filter(|(label, rise)| is_on_clock(label) && is_weighty(*rise));
    let signed = |rise: Nanos| Millis(Nanos(rise.0 * delta.0.signum()));
    let named = rises.sorted_by_key(|(_, rise)| Reverse(*rise)).take(MOST_NAMED);
    let named = named.filter(|_| slow.len() > 1);
    named.map(|(label, rise)| Moved { label: label.clone(), delta_ms: signed(rise) }).collect()
}

/// Creep is what stays under the limits. A change that reached them has a band of its own, and the
/// search begins after it, unless it was one entry that the next took back.
fn since_last_jump(points: &[Point], limits: Limits) -> (usize, Vec<f64>) {
    let mut times: Vec<i64> = points.iter().map(|point| point.amount).collect();
    let jumps = |from, to| limits.is_more(from, to) || limits.is_less(from, to);
    let mut first = 0;
    for index in 1..times.len() {
        let before = times[index - 1];
        match times.get(index + 1) {
            _ if !jumps(before, times[index]) => {}
            Some(&after) if !jumps(before, after) => times[index] = before.midpoint(after),
            _ => first = index,
        }
    }
    (first, times[first..].iter().map(|time| *time as f64).collect())
}

fn find_creep(points: &[Point], limits: Limits) -> Option<Creep> {
    let (first, times) = since_last_jump(points, limits);
    let threshold = |level: f64| limits.threshold(level as i64) as f64;
    let fitted = creep::find(&times).map(|rise| {
        let needed = (threshold(rise.level) / rise.rate - 0.05).ceil() as usize;
        (rise, rise.from.saturating_add(needed))
    });
    let (rise, crossing) = fitted.or_else(|| creep::by_steps(&times, threshold))?;
    let (from, crossing) = (first + rise.from, crossing.saturating_add(first));
    let entries_to_limits = crossing.saturating_sub(points.len() - 1);
    let stamps = Vec::from_iter(points[from..].iter().filter_map(|point| point.entry.timestamp));
    let pace = median(stamps.windows(2).map(|pair| pair[1].saturating_sub(pair[0])));
    let ahead =
        || stamps.last()?.checked_add(pace?.checked_mul(entries_to_limits.try_into().ok()?)?);
    Some(Creep {
        from,
        per_entry: match limits.measure.definition().unit == Unit::Nanos {
            true => Nanos(rise.rate as i64).rounded_to(Nanos(1000)).0,
            false => rise.rate.round() as i64,
        },
        share_per_entry: rise.rate / rise.level,
        entries_to_limits: entries_to_limits as u64,
        crosses_at: points.get(crossing).map_or_else(ahead, |point| point.entry.timestamp),
    })
}

fn find_work_creep(points: &[Point], limits: Limits) -> Option<WorkCreep> {
    let conditions = &points.last()?.entry.counted_under;
    let alike = points.iter().rev().take_while(|it| it.entry.counted_under == *conditions);
    let amounts = alike.map_while(|it| it.entry.work.get(limits.measure));
    let mut alike = Vec::from_iter(amounts.map(|amount| Point { amount, entry: Entry::default() }));
    alike.reverse();
    let Creep { from, per_entry, share_per_entry, .. } = find_creep(&alike, limits)?;
    let from = points.len() - alike.len() + from;
    Some(WorkCreep { measure: limits.measure, from, per_entry, share_per_entry })
}

/// A baseline's file, as it was named, and its trend.
#[derive(Clone)]
pub struct Service {
    pub file: String,
    pub trend: Trend,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;
    use crate::model::Work;

    fn entry(millis: i64, bean_count: Option<u64>) -> Entry {
        Entry { total_startup_ms: Some(Millis(ms(millis))), bean_count, ..Entry::default() }
    }

    fn trend(history: &[Entry]) -> Trend {
        let limits = Limits { measure: Measure::Time, absolute: ms(500).0, percent: 20.0 };
        Trend::of(history, limits, WorkLimits::DEFAULT)
    }

    #[test]
    fn the_bean_count_decides_what_a_slowdown_is_called() {
        for (millis, beans, verdict) in [
            (4799, Some(200), TrendVerdict::Steady),
            (3200, Some(200), TrendVerdict::Faster),
            (4800, Some(202), TrendVerdict::Grew),
            (4800, Some(201), TrendVerdict::Unexplained),
            (4800, None, TrendVerdict::Unknown),
        ] {
            let trend = trend(&[entry(4000, Some(200)), entry(millis, beans)]);
            assert_eq!(trend.latest_verdict(), Some(verdict));
        }
    }

    #[test]
    fn an_entry_without_a_time_is_left_out() {
        let trend =
            trend(&[entry(4000, None), Entry::default(), entry(0, None), entry(4100, None)]);
        assert_eq!((trend.points.len(), trend.latest_verdict()), (2, Some(TrendVerdict::Steady)));
    }

    #[test]
    fn creep_says_when_it_will_reach_the_limits() {
        let creep =
            trend(&Vec::from_iter((0..8).map(|at| entry(4000 + 50 * at, None)))).creep.unwrap();
        assert_eq!((creep.from, creep.entries_to_limits), (0, 9));
    }

    #[test]
    fn an_interval_names_the_steps_that_hold_its_change() {
        let with = |total, times: [i64; 2]| {
            let steps =
                ["a", "b"].map(String::from).into_iter().zip(times.map(|it| Millis(ms(it))));
            Entry { top_self_ms: steps.collect(), ..entry(total, None) }
        };
        let trend = trend(&[with(4000, [100, 100]), with(5000, [150, 1050])]);
        assert_eq!(Vec::from_iter(trend.intervals[0].moved.iter().map(|it| &it.label)), ["b"]);
    }

    #[test]
    fn wiredoctors_entries_put_all_on_the_applications_clock() {
        let application_ms = Some(Millis(ms(4100)));
        let ours = Entry { clock: Some(Clock::Process), application_ms, ..entry(5000, None) };
        let trend = trend(&[entry(4000, None), ours]);
        assert_eq!(trend.clock, Clock::Application);
        assert_eq!(trend.latest_verdict(), Some(TrendVerdict::Steady));
    }

    #[test]
    fn work_creeps_where_the_time_shows_nothing_but_not_across_other_conditions() {
        let with = |megabytes: i64, conditions: &str| Entry {
            work: Work { allocated_bytes: Some(megabytes * 1_000_000), ..Work::default() },
            counted_under: Some(conditions.to_owned()),
            ..entry(4000, None)
        };
        let rising = (0..6).map(|at| with(700 + 3 * at, "jdk 21"));
        let found = trend(&Vec::from_iter([with(698, "jdk 17")].into_iter().chain(rising)));
        let WorkCreep { measure, from, per_entry, .. } = found.work_creep.unwrap();
        assert_eq!((measure, from, (per_entry as f64 / 1e6).round()), (Measure::Allocated, 1, 3.0));
        assert!(found.creep.is_none());
        assert_eq!(found.intervals[0].work, WorkVerdict::Unknown);
        let flat = Vec::from_iter([700, 701, 700, 699, 701, 700, 701].map(|it| with(it, "")));
        assert!(trend(&flat).work_creep.is_none());
    }

    #[test]
    fn without_bean_counts_the_work_decides_what_a_slowdown_is_called() {
        let with = |cpu: i64, queued: i64, blocked: i64, beans| {
            let [cpu_ns, queued_ns, blocked_ns] = [cpu, queued, blocked].map(|it| Some(ms(it).0));
            let work = Work { cpu_ns, queued_ns, blocked_ns, ..Work::default() };
            Entry { work, ..entry(cpu + queued + blocked, beans) }
        };
        for (later, verdict, work) in [
            (with(2200, 3000, 120, None), TrendVerdict::Unexplained, WorkVerdict::Same),
            (with(3000, 0, 100, None), TrendVerdict::Grew, WorkVerdict::More),
            (with(2000, 0, 1100, None), TrendVerdict::Grew, WorkVerdict::More),
            (with(3000, 0, 100, Some(200)), TrendVerdict::Unexplained, WorkVerdict::More),
            (with(1000, 0, 100, None), TrendVerdict::Faster, WorkVerdict::Less),
        ] {
            let interval = &trend(&[with(2000, 0, 100, Some(200)), later]).intervals[0];
            assert_eq!((interval.verdict, interval.work), (verdict, work));
        }
    }

    #[test]
    fn small_steps_that_add_up_are_creep_and_noise_is_not() {
        let of =
            |times: &[i64]| trend(&Vec::from_iter(times.iter().map(|time| entry(*time, None))));
        let two_steps =
            of(&[10000, 10010, 9990, 10000, 11900, 14200, 14210, 14190, 14200]).creep.unwrap();
        assert_eq!((two_steps.from, two_steps.entries_to_limits), (3, 0));
        assert!(of(&[10000, 11900, 14200]).creep.is_some());
        assert!(of(&[10000, 10000, 10000, 11900, 11900, 11900]).creep.is_none());
        let mut random = fastrand::Rng::with_seed(3);
        let mut noisy = || Vec::from_iter((0..30).map(|_| 10000.0 * (0.93 + 0.14 * random.f64())));
        assert!((0..1000).all(|_| creep::by_steps(&noisy(), |level| level / 5.0).is_none()));
    }
}
