//! Narrows a line down to where it rises, confirms that, and goes on with what is left.

use std::path::PathBuf;
use std::time::Duration;

use foldhash::HashMap;

use super::metric::{FOR_A_SPREAD, Method, Metric};
use super::midpoint;
use super::results::{Bisection, Culprit, Place, Rise, Tried};
use super::revisions::{Revisions, Skip, tree_of};
use super::timing::Waits;
use crate::analysis::regression::check::MOST_RUNS;
use crate::analysis::regression::diff::Diff;
use crate::analysis::regression::summarize::summarize;
use crate::experiment::checkouts::{Paths, Setup};
use crate::experiment::scheduler::{EarlyStop, Order, Result, Scheduler};
use crate::model::{Code, Commit, Measure, Summary, Warning, secrets};
use crate::runtime::words::Words;
use crate::text::phrases::{count, roughly};

/// Shares of the whole rise: the search goes on while this much is left, and a smaller part is passed over.
const MUCH_LEFT: f64 = 0.25;
const LEAST_PART: f64 = 0.1;

/// After so many places that were not confirmed, the rise is taken to be spread over the line.
const MOST_MISSES: u32 = 3;

/// Why there was nothing to search.
pub enum Failure {
    End(Commit, Skip),
    NoSuchStep(Vec<String>),
    Lacks(Measure),
    /// The ends do not differ, and both ran this file of the user's.
    Borrowed(String),
}

struct Search<'a> {
    revisions: Revisions,
    method: &'a Method,
    /// The size of the rise between the ends.
    whole: f64,
    waits: Waits,
    culprits: Vec<Culprit>,
    places: HashMap<String, Place>,
    open: Option<Vec<Commit>>,
    /// What the commits that were placed have taken, with their builds.
    spent: (Duration, u32),
}

/// Also gives why it ended early.
pub fn run(
    scheduler: Scheduler,
    setup: Setup,
    line: Vec<Commit>,
    method: &Method,
) -> Result<(Bisection, Option<EarlyStop>), Failure> {
    let ends @ [good, bad] = ends_of(&line);
    let places =
        HashMap::from_iter([(good.hash.clone(), Place::Good), (bad.hash.clone(), Place::Bad)]);
    let (culprits, open, spent) = (Vec::new(), Some(line.clone()), Default::default());
    let random = fastrand::Rng::with_seed(method.seed);
    let paths = Paths::new(&setup.repository.top, ends.map(|it| tree_of(it, &scheduler)));
    let revisions = Revisions { scheduler, setup, paths, tried: Vec::new(), random };
    let mut search =
        Search { revisions, method, whole: 0.0, waits: Waits::Kept, culprits, places, open, spent };
    let mut stop = search.start_ends(ends).err();
    search.require(ends)?;
    let diff = search.diff(ends, usize::MAX);
    let mut metrics = Vec::new();
    if let Some(diff) = &diff {
        require_measure(method, [&diff.before, &diff.after])?;
        match method.metrics(&mut search.revisions, ends, diff) {
            Ok(found) => metrics = found,
            Err(early) => stop = stop.or(Some(early)),
        }
    }

    let (mut used, mut whole) = (metrics.first(), None);
    for metric in &metrics {
        if stop.is_some() || whole.as_ref().is_some_and(Rise::is_shown) {
            break;
        }
        used = Some(metric);
        stop = search.by(metric, &line, &mut whole).err();
    }
    if whole.is_none() {
        search.require(ends)?;
    }
    let tried = search.tried(&line, used);
    let Search { revisions, mut culprits, open, .. } = search;
    let named = |file: &PathBuf| secrets::masked(&file.to_string_lossy());
    let warnings = match revisions.paths.borrowed.first().map(named) {
        Some(file) if stop.is_none() && !whole.as_ref().is_some_and(Rise::is_shown) => {
            return Err(Failure::Borrowed(file));
        }
        Some(file) => {
            let message =
                format!("{file} is in your own checkout, and so is the same for every commit");
            vec![Warning::new(Code::OwnCheckout, message)]
        }
        None => Vec::new(),
    };
    culprits.sort_by(|one, other| other.share.total_cmp(&one.share));
    let bisection = Bisection {
        measure: used.map(|it| it.measure).or(method.measure).unwrap_or(Measure::Time),
        step: method.step.clone(),
        words: diff.as_ref().map_or(&Words::OTHER, |it| it.work.words),
        open: open.filter(|_| stop.is_some()),
        starts: revisions.scheduler.starts,
        warnings,
        line,
        whole,
        culprits,
        tried,
    };
    Ok((bisection, stop))
}

fn ends_of(line: &[Commit]) -> [&Commit; 2] {
    [&line[0], &line[line.len() - 1]]
}

fn require_measure(method: &Method, ends: [&Summary; 2]) -> Result<(), Failure> {
    if method.step.is_some() && ends.iter().all(|it| method.step_of(it).is_none()) {
        return Err(Failure::NoSuchStep(ends[1].steps.keys().cloned().collect()));
    }
    let lacking =
        method.measure.filter(|measure| ends.iter().any(|it| it.amount(*measure).is_none()));
    lacking.map_or(Ok(()), |measure| Err(Failure::Lacks(measure)))
}

impl Search<'_> {
    /// Both are built first, which tells the files that any commit has. They start by turns, so that a load which comes and goes meets both.
    fn start_ends(&mut self, ends: [&Commit; 2]) -> Result<()> {
        if self.revisions.build(ends[0])? && self.revisions.build(ends[1])? {
            for starts in FOR_A_SPREAD..=MOST_RUNS as usize {
                let is_enough = |all: [&[Summary]; 2]| all.iter().all(|it| it.len() >= starts);
                // The verdict on work chooses the measure, unless that is given.
                if !self.revisions.rounds(ends, Order::Fixed, is_enough)?
                    || self.method.measure.is_some()
                    || !self.diff(ends, usize::MAX).is_some_and(|it| it.work.is_in_doubt)
                {
                    break;
                }
            }
        }
        self.revisions.limit_timeout();
        Ok(())
    }

    fn require(&self, ends: [&Commit; 2]) -> Result<(), Failure> {
        let skipped =
            |end| Some(Failure::End(Commit::clone(end), self.revisions.find(end)?.skip.clone()?));
        ends.into_iter().find_map(skipped).map_or(Ok(()), Err)
    }

    /// Of the last so many starts of each.
    fn diff(&self, sides: [&Commit; 2], starts: usize) -> Option<Diff> {
        let [before, after] =
            sides.map(|it| Some(summarize(&self.revisions.find(it)?.recording(starts)?)));
        Diff::between(before?, after?, self.method.work).ok()
    }

    fn by(&mut self, metric: &Metric, line: &[Commit], whole: &mut Option<Rise>) -> Result<()> {
        if metric.is_paired() {
            self.revisions.scheduler.note("Timing the ends in pairs.");
        }
        let ends = ends_of(line);
        *whole = metric.rise(&mut self.revisions, ends)?;
        let Some(rise) = whole.as_ref().filter(|it| it.is_shown()) else {
            return Ok(());
        };
        let [before, after] = [rise.before, rise.after].map(|it| metric.measure.amount(it));
        let commits = count(line.len() as u64 - 1, "commit");
        let note = format!("The ends differ: {before} and {after}. {commits} to search.");
        self.revisions.scheduler.note(&note);
        (self.whole, self.waits) = (rise.size, metric.waits(&self.revisions, ends, rise));
        self.explain(metric, line, rise.size, None)
    }

    /// The line rises by `size`. `merge` is what brought it to the first-parent line.
    fn explain(
        &mut self,
        metric: &Metric,
        line: &[Commit],
        size: f64,
        merge: Option<&Commit>,
    ) -> Result<()> {
        let (mut stretches, mut left, mut misses) = (vec![(line, true)], size, 0);
        while left >= MUCH_LEFT * self.whole.min(size)
            && misses < MOST_MISSES
            && let Some((stretch, is_known)) = stretches.pop()
        {
            self.open = Some(stretch.to_vec());
            if !is_known && self.part(metric, stretch)?.is_none() {
                continue;
            }
            let [good, bad] = self.narrow(metric, stretch)?;
            let rise = metric.rise(&mut self.revisions, [&stretch[good], &stretch[bad]])?;
            match rise.filter(|it| it.is_shown() && it.size >= LEAST_PART * self.whole) {
                Some(rise) => {
                    left -= rise.size;
                    self.blame(metric, &stretch[good..=bad], rise, merge)?;
                }
                None => misses += 1,
            }
            let rest = [&stretch[bad..], &stretch[..=good]];
            stretches.extend(rest.into_iter().filter(|it| it.len() > 1).map(|it| (it, false)));
        }
        Ok(())
    }

    /// The size of a stretch's rise, if it is worth a search. Work that is known already takes no start.
    fn part(&mut self, metric: &Metric, stretch: &[Commit]) -> Result<Option<f64>> {
        let ends = ends_of(stretch);
        let size = match ends.map(|it| metric.level(&self.revisions, it)) {
            [Some(from), Some(to)] if !metric.is_paired() => Some((to - from) as f64),
            _ => metric.rise(&mut self.revisions, ends)?.filter(Rise::is_shown).map(|it| it.size),
        };
        Ok(size.filter(|size| *size >= LEAST_PART * self.whole))
    }

    /// To two neighbours, or to two with only skipped commits between. It keeps to the half with more of the rise.
    fn narrow(&mut self, metric: &Metric, line: &[Commit]) -> Result<[usize; 2]> {
        let [mut good, mut bad] = [0, line.len() - 1];
        loop {
            self.open = Some(line[good..=bad].to_vec());
            let is_free = |at: &usize| {
                !metric.is_paired()
                    && !self.revisions.is_skipped(&line[*at])
                    && metric.level(&self.revisions, &line[*at]).is_some()
            };
            let is_out = |at: usize| self.is_out(metric, &line[at]);
            let next =
                (good + 1..bad).find(is_free).or_else(|| midpoint::next([good, bad], is_out));
            let Some(at) = next else { return Ok([good, bad]) };
            let began = self.revisions.scheduler.now();
            let commits = [good, at, bad].map(|it| &line[it]);
            match metric.place(&mut self.revisions, commits, self.waits)? {
                Some(place) => {
                    let is_later_half = matches!(place, Place::Good | Place::Between(..0.5));
                    *if is_later_half { &mut good } else { &mut bad } = at;
                    self.note(&line[at], place, bad - good, self.revisions.scheduler.now() - began);
                }
                None if [good, bad].iter().any(|it| self.is_out(metric, &line[*it])) => {
                    return Ok([good, bad]);
                }
                None => {}
            }
        }
    }

    fn note(&mut self, commit: &Commit, place: Place, left: usize, took: Duration) {
        self.places.entry(commit.hash.clone()).or_insert(place);
        self.spent = (self.spent.0 + took, self.spent.1 + 1);
        let time = roughly(self.spent.0 / self.spent.1 * (left.next_power_of_two().ilog2() + 1));
        let (name, left) = (commit.short(), count(left as u64, "commit"));
        let note = format!("{name} is {place}: {left} left, and about {time}.");
        self.revisions.scheduler.note(&note);
    }

    /// It is skipped, or lacks the measure.
    fn is_out(&self, metric: &Metric, commit: &Commit) -> bool {
        self.revisions.is_skipped(commit)
            || self.revisions.summaries(commit).last().is_some_and(|it| metric.amount(it).is_none())
    }

    /// A merge is blamed itself unless commits of its branches hold half of its rise.
    fn blame(
        &mut self,
        metric: &Metric,
        stretch: &[Commit],
        rise: Rise,
        merge: Option<&Commit>,
    ) -> Result<()> {
        let ([good, bad], known) = (ends_of(stretch), self.culprits.len());
        self.culprits.push(Culprit {
            good: good.clone(),
            commits: stretch[1..].to_vec(),
            merge: merge.cloned(),
            share: rise.size / self.whole,
            diff: self.diff([good, bad], rise.starts),
            rise,
        });
        let branches = self.revisions.setup.repository.branches(bad, good);
        for branch in branches.into_iter().filter(|_| stretch.len() == 2) {
            self.open = Some(branch.clone());
            if let Some(size) = self.part(metric, &branch)? {
                self.explain(metric, &branch, size, merge.or(Some(bad)))?;
            }
        }
        let in_branches: f64 = self.culprits[known + 1..].iter().map(|it| it.share).sum();
        if in_branches >= self.culprits[known].share / 2.0 {
            self.culprits.remove(known);
        } else {
            self.culprits.truncate(known + 1);
        }
        Ok(())
    }

    /// A branch's commits stand before the merge that is next in time.
    fn tried(&self, line: &[Commit], metric: Option<&Metric>) -> Vec<Tried> {
        let mut tried = Vec::from_iter(self.revisions.tried.iter().map(|it| Tried {
            commit: it.commit.clone(),
            starts: it.summaries.len(),
            amount: metric.and_then(|metric| metric.level(&self.revisions, &it.commit)),
            place: self.places.get(&it.commit.hash).map(Place::to_string),
            skipped: it.skip.as_ref().map(Skip::reason),
        }));
        tried.sort_by_cached_key(|Tried { commit, .. }| {
            let own = line.iter().position(|it| it == commit);
            let merge = line.iter().position(|it| it.parents.len() > 1 && it.time >= commit.time);
            (own.or(merge), own.is_some(), commit.time)
        });
        tried
    }
}
