//! When a remedy has had starts enough, though it has no verdict yet. These rules only save starts: what
//! enters the best command is measured afresh.

use super::results::Dropped;
use crate::analysis::regression::summarize::summarize;
use crate::analysis::regression::work::WorkChange;
use crate::analysis::regression::work::finding::{WorkLimits, WorkVerdict};
use crate::analysis::stable;
use crate::analysis::stats::verdict::{Design, Finding, Pair, Verdict};
use crate::experiment::side::Side;
use crate::model::Recording;

/// Where the pairs are too few for a verdict, a gain counts if each pair shows this much of it.
const PLAIN_GAIN: f64 = 0.1;

/// With fewer, one slow start could drop the best packaging.
pub const FEWEST_PAIRS: usize = 2;

/// With fewer, only a remedy that has lost every pair is given up.
const PAIRS_TO_GIVE_UP: usize = 3;

fn is_plain(pairs: &[Pair]) -> bool {
    pairs.iter().all(|[a, b]| b.share_of(*a) <= 1.0 - PLAIN_GAIN)
}

pub fn is_a_gain(finding: &Finding) -> bool {
    finding.verdict == Verdict::Faster || (finding.interval.is_none() && is_plain(&finding.pairs))
}

fn is_ahead(side: &Side, of: &Side) -> bool {
    let pairs = side.pairs_with(of);
    side.failure.is_none() && pairs.len() >= FEWEST_PAIRS && is_plain(&pairs)
}

/// Of packagings, of which only one can win. The first side is the control.
pub fn behind(sides: &[Side], at: usize) -> Option<Dropped> {
    let leader = sides[1..].iter().rfind(|other| is_ahead(other, &sides[at]))?;
    Some(Dropped::Behind(leader.name.clone()))
}

pub fn leads(sides: &[Side], at: usize) -> bool {
    let mut others = (0..sides.len()).filter(|other| *other != at).map(|other| &sides[other]);
    others.all(|other| other.failure.is_some() || is_ahead(&sides[at], other))
}

/// Whether its gain so far is less than counts as a change, or than the pairs that are left could prove.
pub fn cannot_win(design: &Design, pairs: &[Pair]) -> bool {
    let Some(finding) = design.judge(pairs).filter(|_| pairs.len() >= FEWEST_PAIRS) else {
        return false;
    };
    if pairs.len() < PAIRS_TO_GIVE_UP {
        return pairs.iter().all(|[a, b]| b >= a);
    }
    // The pairs that are left are taken to go as well as the best so far.
    let ratio = |[control, own]: &Pair| own.share_of(*control);
    let best = pairs.iter().min_by(|one, other| ratio(one).total_cmp(&ratio(other)));
    let at_best = pairs.iter().chain(best.into_iter().cycle()).take(design.most_pairs() as usize);
    let at_best = design.judge(&Vec::from_iter(at_best.copied()));
    finding.ratio > 1.0 - design.min_change
        || at_best.is_some_and(|it| it.interval.is_some() && it.verdict != Verdict::Faster)
}

/// For a remedy that can gain only by doing less. Its time alone would take many pairs to say so.
pub fn does_the_same(design: &Design, control: &Side, side: &Side) -> bool {
    let pairs = side.pairs_with(control);
    let summary = |recording: &Recording| {
        let mut summary = summarize(recording);
        // What moves the counts is the remedy itself.
        summary.environment.counted_under.clear();
        summary
    };
    let both = control.recording.as_ref().zip(side.recording.as_ref());
    let is_early = pairs.len() <= FEWEST_PAIRS && !is_plain(&pairs);
    let Some((control, own)) = both.filter(|_| is_early) else { return false };
    let (before, mut after) = (summary(control), summary(own));
    stable::align(&mut after.steps, &before.steps);
    let limits = WorkLimits { percent: design.min_change * 100.0, ..WorkLimits::DEFAULT };
    let work = WorkChange::between(&before, &after, limits.in_pairs());
    work.verdict == WorkVerdict::Same && !work.is_in_doubt
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::stats::verdict::Count;
    use crate::made_up::ms;

    const DESIGN: Design = Design { count: Count::AtMost(12), min_change: 0.03, tolerance: 0.1 };

    /// Of a thousand remedies with this gain, under a noise of 4% for each start: how many win, and their pairs.
    fn outcome(gain: f64, drops: bool) -> (usize, usize) {
        let mut random = fastrand::Rng::with_seed(20);
        let mut time = |mean: f64| {
            let noise = (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
            ms((mean * (1.0 + 0.04 * noise)) as i64)
        };
        let (mut wins, mut used) = (0, 0);
        for _ in 0..1000 {
            let all = Vec::from_iter((0..12).map(|_| [time(1e4), time(1e4 * (1.0 - gain))]));
            let is_last = |it: &usize| {
                DESIGN.is_settled(&all[..*it]) || (drops && cannot_win(&DESIGN, &all[..*it]))
            };
            let count = (1..=12).find(is_last).unwrap();
            wins += usize::from(DESIGN.judge(&all[..count]).unwrap().verdict == Verdict::Faster);
            used += count;
        }
        (wins, used)
    }

    #[test]
    fn dropping_spares_most_pairs_of_an_idle_remedy_and_loses_few_winners() {
        let [(_, all), (_, fewer)] = [false, true].map(|drops| outcome(0.0, drops));
        assert!(fewer * 5 < all * 2, "{fewer} of {all}");
        for (gain, percent_kept) in [(0.07, 90), (0.1, 97), (0.2, 100)] {
            let [(all, _), (kept, _)] = [false, true].map(|drops| outcome(gain, drops));
            assert!(kept * 100 >= all * percent_kept, "{gain}: {kept} of {all}");
        }
    }
}
