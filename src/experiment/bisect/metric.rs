//! Holds one commit against another: by work, from a start each, or by time, in pairs.

use super::results::{Place, Rise};
use super::revisions::Revisions;
use super::timing::{Waits, is_rise_settled, nearest, place_by, waits_for, without_waits};
use crate::analysis::regression::diff::Diff;
use crate::analysis::regression::work::finding::{WorkLimits, WorkVerdict};
use crate::analysis::regression::work::steady_bytes;
use crate::analysis::stable;
use crate::analysis::stats::median::median;
use crate::analysis::stats::verdict::{Design, Verdict};
use crate::experiment::scheduler::{Order, Result};
use crate::model::{Commit, Cost, Measure, Nanos, Summary, share};

/// So many starts show how far a commit's work varies. A rise must be this many times that.
pub const FOR_A_SPREAD: usize = 2;
const CLEAR_OF_SPREAD: i64 = 2;

/// A count explains a slowdown of up to this many times its own growth, and this share more, which is noise.
const EXPLAINS: (f64, f64) = (3.0, 0.15);

#[derive(Clone)]
pub struct Method {
    pub design: Design,
    pub warmups: u32,
    pub seed: u64,
    pub work: WorkLimits,
    /// None to take the one that separates the ends best.
    pub measure: Option<Measure>,
    pub step: Option<String>,
}

/// The measure that a search follows.
pub struct Metric<'m> {
    pub measure: Measure,
    method: &'m Method,
    /// Of the good end. The drift of class loading is taken off against it.
    reference: Summary,
    /// Added to a step's time, which may be nothing, so that there is a ratio.
    offset: i64,
}

/// None if a commit is skipped.
type Measured<T> = Result<Option<T>>;

fn is_paired(measure: Measure) -> bool {
    matches!(measure, Measure::Time | Measure::Cpu)
}

impl Method {
    pub fn step_of<'s>(&self, summary: &'s Summary) -> Option<&'s Cost> {
        let label = self.step.as_ref()?;
        summary.steps.get(label).or_else(|| summary.steps.get(&stable::key(label)))
    }

    fn of_step(&self, summary: &Summary, measure: Measure) -> Option<i64> {
        self.step_of(summary)?.amount(measure)
    }

    /// In the order in which to try them. `diff` is between the ends, which have been started.
    pub fn metrics(
        &self,
        revisions: &mut Revisions,
        ends: [&Commit; 2],
        diff: &Diff,
    ) -> Result<Vec<Metric<'_>>> {
        let metric = |measure| {
            let [before, after] = [&diff.before, &diff.after].map(|it| self.of_step(it, measure));
            let offset = before.max(after).filter(|_| is_paired(measure)).unwrap_or(0);
            Metric { measure, method: self, reference: diff.before.clone(), offset }
        };
        if let Some(measure) = self.measure {
            return Ok(vec![metric(measure)]);
        }
        let is_found = |measure: &Measure| {
            let of_step = |label: &String| {
                self.step.as_ref().is_none_or(|step| [step, &stable::key(step)].contains(&label))
            };
            diff.work.verdict == WorkVerdict::More
                && diff.work.findings.iter().any(|it| it.measure == *measure && of_step(&it.label))
        };
        let steady = [Measure::Allocated, Measure::Loaded, Measure::Blocked];
        let risen = steady.into_iter().filter(is_found).map(metric).filter_map(|metric| {
            let rise = metric.of_work(revisions, ends).filter(Rise::is_shown)?;
            let whole = match metric.measure {
                Measure::Blocked => Some(diff.before.total.0),
                measure => diff.before.amount(measure),
            };
            Some((rise.size / whole.unwrap_or(0).max(1) as f64, metric))
        });
        let best = risen.max_by(|one, other| one.0.total_cmp(&other.0));
        let mut metrics = vec![metric(Measure::Time)];
        if let Some((growth, work)) = best {
            // A few more modules are there in most histories, whatever slowed the start.
            let is_beside_the_point = self.step.is_none()
                && is_slower_by(revisions, ends, EXPLAINS.0 * growth + EXPLAINS.1)?;
            metrics.insert(is_beside_the_point.into(), work);
        }
        Ok(metrics)
    }
}

/// A load that meets both starts of the bad end would cost a search by time, so a yes is checked with a third pair.
fn is_slower_by(revisions: &mut Revisions, ends: [&Commit; 2], limit: f64) -> Result<bool> {
    if slowdown(revisions, ends) > limit {
        for end in ends {
            revisions.start_until(end, FOR_A_SPREAD + 1)?;
        }
    }
    Ok(slowdown(revisions, ends) > limit)
}

/// The least that the starts show, without their waits for a processor.
fn slowdown(revisions: &Revisions, ends: [&Commit; 2]) -> f64 {
    let [good, bad] = ends.map(|it| revisions.summaries(it).iter().map(without_waits));
    share(bad.min().unwrap_or(0), good.max().unwrap_or(0)) - 1.0
}

impl Metric<'_> {
    pub fn is_paired(&self) -> bool {
        is_paired(self.measure)
    }

    /// None where the start lacks the measure. A step that it lacks has taken nothing.
    pub fn amount(&self, summary: &Summary) -> Option<i64> {
        let whole = summary.amount(self.measure)?;
        match self.measure {
            _ if self.method.step.is_some() => {
                Some(self.method.of_step(summary, self.measure).unwrap_or(0))
            }
            Measure::Allocated => steady_bytes(&self.reference, summary),
            _ => Some(whole),
        }
    }

    fn amounts(&self, revisions: &Revisions, commit: &Commit) -> Vec<i64> {
        revisions.summaries(commit).iter().filter_map(|it| self.amount(it)).collect()
    }

    /// The median of all its starts.
    pub fn level(&self, revisions: &Revisions, commit: &Commit) -> Option<i64> {
        median(self.amounts(revisions, commit))
    }

    /// None if one of them is skipped.
    pub fn rise(&self, revisions: &mut Revisions, sides: [&Commit; 2]) -> Measured<Rise> {
        if !self.is_paired() {
            let are_started = revisions.start_until(sides[0], FOR_A_SPREAD)?
                && revisions.start_until(sides[1], FOR_A_SPREAD)?;
            return Ok(self.of_work(revisions, sides).filter(|_| are_started));
        }
        let design = self.method.design;
        let pairs =
            self.rounds(revisions, sides, Waits::Kept, |pairs| is_rise_settled(&design, pairs))?;
        let Some(finding) = pairs.and_then(|pairs| design.judge(&pairs)) else { return Ok(None) };
        let [before, after] = finding.medians().map(|it| it.0 - self.offset);
        let (verdict, size, starts) = (finding.verdict, finding.ratio.ln(), finding.pairs.len());
        let ratio = Some(finding.ratio).filter(|_| self.offset == 0);
        let (low, high) = ratio.and(finding.interval).unzip();
        Ok(Some(Rise { verdict, size, before, after, starts, ratio, low, high }))
    }

    fn of_work(&self, revisions: &Revisions, sides: [&Commit; 2]) -> Option<Rise> {
        let [one, other] = sides.map(|it| self.amounts(revisions, it));
        let range = |all: &[i64]| Some((*all.iter().min()?, *all.iter().max()?));
        let ((least, most), (other_least, other_most)) = (range(&one)?, range(&other)?);
        let noise = (most - least).max(other_most - other_least).saturating_mul(CLEAR_OF_SPREAD);
        let verdict = match (other_least - most > noise, least - other_most > noise) {
            (true, _) => Verdict::Slower,
            (_, true) => Verdict::Faster,
            _ => Verdict::Same,
        };
        let (starts, before, after) = (one.len().min(other.len()), median(one)?, median(other)?);
        let size = (after - before) as f64;
        Some(Rise { verdict, size, before, after, starts, ratio: None, low: None, high: None })
    }

    /// For placing commits between the ends, whose pairs have just shown `rise`.
    pub fn waits(&self, revisions: &Revisions, ends: [&Commit; 2], rise: &Rise) -> Waits {
        if self.measure != Measure::Time || self.method.step.is_some() {
            return Waits::Kept;
        }
        let [good, bad] = ends.map(|it| revisions.summaries(it).iter().rev().take(rise.starts));
        waits_for(&self.method.design, good.zip(bad).map(Into::into), rise.size)
    }

    /// Of the second commit, between a good one and a bad one. None if one of them is skipped.
    pub fn place(
        &self,
        revisions: &mut Revisions,
        commits: [&Commit; 3],
        waits: Waits,
    ) -> Measured<Place> {
        if !self.is_paired() {
            let is_started = revisions.start_until(commits[1], 1)?;
            return Ok(match commits.map(|it| self.level(revisions, it)) {
                [Some(good), Some(own), Some(bad)] if is_started => {
                    Some(nearest(share(own - good, bad - good)))
                }
                _ => None,
            });
        }
        let most = (self.method.design.most_pairs() as usize).div_ceil(commits.len());
        let place = |rounds: &[[Nanos; 3]]| place_by(rounds, rounds.len() >= most);
        let rounds = self.rounds(revisions, commits, waits, |rounds| place(rounds).is_some())?;
        Ok(rounds.as_deref().and_then(place))
    }

    /// The amounts of fresh rounds, after the warm-ups.
    fn rounds<const N: usize>(
        &self,
        revisions: &mut Revisions,
        commits: [&Commit; N],
        waits: Waits,
        is_settled: impl Fn(&[[Nanos; N]]) -> bool,
    ) -> Measured<Vec<[Nanos; N]>> {
        for commit in commits {
            if !revisions.start_until(commit, self.method.warmups as usize)? {
                return Ok(None);
            }
        }
        let amount = |summary: &Summary| match waits {
            Waits::Kept => self.amount(summary).map(|it| Nanos(it + self.offset)),
            Waits::TakenOff => Some(Nanos(without_waits(summary) + self.offset)),
        };
        let (earlier, mut rounds) = (revisions.summaries(commits[0]).len(), Vec::new());
        let mut has_amounts = true;
        let order = Order::Reversing(revisions.random.fork());
        let are_started = revisions.rounds(commits, order, |all| {
            if all[0].len() == earlier {
                return false;
            }
            let round = all.map(|it| it.last().and_then(amount));
            has_amounts = !round.contains(&None);
            rounds.push(round.map(Option::unwrap_or_default));
            !has_amounts || is_settled(&rounds)
        })?;
        Ok((are_started && has_amounts).then_some(rounds))
    }
}
