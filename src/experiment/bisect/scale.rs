//! Weighs one commit against another: by work, from a start each, or by time, in pairs.

use super::lab::Lab;
use super::results::{Place, Rise};
use super::timing::{Waits, is_weighed, nearest, place_by, waits_for, without_waits};
use crate::analysis::regression::diff::Diff;
use crate::analysis::regression::work::finding::{WorkLimits, WorkVerdict};
use crate::analysis::regression::work::steady_bytes;
use crate::analysis::stable;
use crate::analysis::stats::median::median;
use crate::analysis::stats::verdict::{Design, Verdict};
use crate::experiment::pairs::EarlyStop;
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
    pub work: WorkLimits,
    /// None to take the one that separates the ends best.
    pub measure: Option<Measure>,
    pub step: Option<String>,
}

pub struct Scale<'m> {
    pub measure: Measure,
    method: &'m Method,
    /// Of the good end. The drift of class loading is taken off against it.
    reference: Summary,
    /// Added to a step's time, which may be nothing, so that there is a ratio.
    offset: i64,
}

type Weighed<T> = Result<Option<T>, EarlyStop>;

fn is_paired(measure: Measure) -> bool {
    matches!(measure, Measure::Time | Measure::Cpu)
}

impl Method {
    pub fn step_of<'s>(&self, summary: &'s Summary) -> Option<&'s Cost> {
        let label = self.step.as_ref()?;
        summary.steps.get(label).or_else(|| summary.steps.get(&stable::key(label)))
    }

    /// In the order in which to try them. `diff` is between the ends, which have been started.
    pub fn scales(
        &self,
        lab: &mut Lab,
        ends: [&Commit; 2],
        diff: &Diff,
    ) -> Result<Vec<Scale<'_>>, EarlyStop> {
        let scale = |measure| {
            let of_step = [&diff.before, &diff.after]
                .map(|it| self.step_of(it).and_then(|it| it.amount(measure)));
            let offset =
                of_step.into_iter().flatten().max().filter(|_| is_paired(measure)).unwrap_or(0);
            Scale { measure, method: self, reference: diff.before.clone(), offset }
        };
        if let Some(measure) = self.measure {
            return Ok(vec![scale(measure)]);
        }
        let is_found = |measure: &Measure| {
            let of_step = |label: &String| {
                self.step.as_ref().is_none_or(|step| [step, &stable::key(step)].contains(&label))
            };
            diff.work.verdict == WorkVerdict::More
                && diff.work.findings.iter().any(|it| it.measure == *measure && of_step(&it.label))
        };
        let steady = [Measure::Allocated, Measure::Loaded, Measure::Blocked]
            .into_iter()
            .filter(is_found)
            .map(scale);
        let risen = steady.filter_map(|scale| {
            let rise = scale.of_work(lab, ends).filter(|rise| rise.verdict == Verdict::Slower)?;
            let whole = if scale.measure == Measure::Blocked {
                Some(diff.before.total.0)
            } else {
                diff.before.amount(scale.measure)
            };
            Some((rise.size / whole.unwrap_or(0).max(1) as f64, scale))
        });
        let best = risen.max_by(|one, other| one.0.total_cmp(&other.0));
        let mut scales = vec![scale(Measure::Time)];
        if let Some((growth, work)) = best {
            // A few more modules are there in most histories, whatever slowed the start.
            let is_beside_the_point =
                self.step.is_none() && is_slower_by(lab, ends, EXPLAINS.0 * growth + EXPLAINS.1)?;
            scales.insert(is_beside_the_point.into(), work);
        }
        Ok(scales)
    }
}

/// A load that meets both starts of the bad end would cost a search by time, so a yes is checked with a third pair.
fn is_slower_by(lab: &mut Lab, ends: [&Commit; 2], limit: f64) -> Result<bool, EarlyStop> {
    if slowdown(lab, ends) > limit {
        for end in ends {
            start_until(lab, end, FOR_A_SPREAD + 1)?;
        }
    }
    Ok(slowdown(lab, ends) > limit)
}

/// The least that the starts show, without their waits for a processor.
fn slowdown(lab: &Lab, ends: [&Commit; 2]) -> f64 {
    let [good, bad] = ends.map(|it| lab.summaries(it).into_iter().map(without_waits));
    share(bad.min().unwrap_or(0), good.max().unwrap_or(0)) - 1.0
}

impl Scale<'_> {
    pub fn is_paired(&self) -> bool {
        is_paired(self.measure)
    }

    /// None where the start lacks the measure. A step that it lacks has taken nothing.
    pub fn amount(&self, summary: &Summary) -> Option<i64> {
        let whole = summary.amount(self.measure)?;
        match self.measure {
            _ if self.method.step.is_some() => Some(
                self.method.step_of(summary).and_then(|it| it.amount(self.measure)).unwrap_or(0),
            ),
            Measure::Allocated => steady_bytes(&self.reference, summary),
            _ => Some(whole),
        }
    }

    /// The median of all its starts.
    pub fn level(&self, lab: &Lab, commit: &Commit) -> Option<i64> {
        median(lab.summaries(commit).into_iter().filter_map(|it| self.amount(it)))
    }

    /// None if one of them is skipped.
    pub fn rise(&self, lab: &mut Lab, sides: [&Commit; 2]) -> Weighed<Rise> {
        if !self.is_paired() {
            let mut are_started = true;
            for commit in sides {
                are_started = are_started && start_until(lab, commit, FOR_A_SPREAD)?;
            }
            return Ok(self.of_work(lab, sides).filter(|_| are_started));
        }
        let design = self.method.design;
        let pairs = self.rounds(lab, sides, Waits::Kept, |pairs| is_weighed(&design, pairs))?;
        Ok(pairs.and_then(|pairs| design.judge(&pairs)).map(|finding| {
            let [before, after] = finding.medians().map(|it| it.0 - self.offset);
            Rise {
                verdict: finding.verdict,
                size: finding.ratio.ln(),
                before,
                after,
                starts: finding.pairs.len(),
                finding: Some(finding).filter(|_| self.offset == 0),
            }
        }))
    }

    fn of_work(&self, lab: &Lab, sides: [&Commit; 2]) -> Option<Rise> {
        let [one, other] = sides.map(|it| {
            Vec::from_iter(lab.summaries(it).into_iter().filter_map(|it| self.amount(it)))
        });
        let range = |all: &[i64]| Some((*all.iter().min()?, *all.iter().max()?));
        let ((least, most), (other_least, other_most)) = (range(&one)?, range(&other)?);
        let noise = (most - least).max(other_most - other_least).saturating_mul(CLEAR_OF_SPREAD);
        let verdict = match (other_least - most > noise, least - other_most > noise) {
            (true, _) => Verdict::Slower,
            (_, true) => Verdict::Faster,
            _ => Verdict::Same,
        };
        let (starts, before, after) = (one.len().min(other.len()), median(one)?, median(other)?);
        Some(Rise { verdict, size: (after - before) as f64, before, after, starts, finding: None })
    }

    /// For placing commits between the ends, whose pairs have just shown `rise`.
    pub fn waits(&self, lab: &Lab, ends: [&Commit; 2], rise: &Rise) -> Waits {
        if self.measure != Measure::Time || self.method.step.is_some() {
            return Waits::Kept;
        }
        let [good, bad] = ends.map(|it| lab.summaries(it).into_iter().rev().take(rise.starts));
        waits_for(&self.method.design, good.zip(bad).map(Into::into), rise.size)
    }

    /// Of the second commit, between a good one and a bad one. None if one of them is skipped.
    pub fn place(&self, lab: &mut Lab, commits: [&Commit; 3], waits: Waits) -> Weighed<Place> {
        if !self.is_paired() {
            let levels =
                start_until(lab, commits[1], 1)?.then(|| commits.map(|it| self.level(lab, it)));
            let place = |[good, own, bad]: [Option<i64>; 3]| {
                Some(nearest(share(own? - good?, bad? - good?)))
            };
            return Ok(levels.and_then(place));
        }
        let most = (self.method.design.most_pairs() as usize).div_ceil(commits.len());
        let place = |rounds: &[[Nanos; 3]]| place_by(rounds, rounds.len() >= most);
        Ok(self
            .rounds(lab, commits, waits, |rounds| place(rounds).is_some())?
            .and_then(|rounds| place(&rounds)))
    }

    /// Each round is in the other order than the last, so that neither going first nor a drift favours a commit.
    fn rounds<const N: usize>(
        &self,
        lab: &mut Lab,
        commits: [&Commit; N],
        waits: Waits,
        is_settled: impl Fn(&[[Nanos; N]]) -> bool,
    ) -> Weighed<Vec<[Nanos; N]>> {
        for commit in commits {
            if !start_until(lab, commit, self.method.warmups as usize)? {
                return Ok(None);
            }
        }
        let amount = |summary: &Summary| match waits {
            Waits::Kept => self.amount(summary),
            Waits::TakenOff => Some(without_waits(summary)),
        };
        let (mut rounds, mut order) = (Vec::new(), Vec::from_iter(0..N));
        while rounds.is_empty() || !is_settled(&rounds) {
            let mut round = [Nanos::ZERO; N];
            order.reverse();
            for &at in &order {
                let Some(amount) = lab.start(commits[at])?.and_then(amount) else {
                    return Ok(None);
                };
                round[at] = Nanos(amount + self.offset);
            }
            rounds.push(round);
        }
        Ok(Some(rounds))
    }
}

/// Until it has had so many starts. False if it is skipped.
pub fn start_until(lab: &mut Lab, commit: &Commit, starts: usize) -> Result<bool, EarlyStop> {
    while !lab.is_skipped(commit) && lab.summaries(commit).len() < starts {
        lab.start(commit)?;
    }
    Ok(!lab.is_skipped(commit))
}
