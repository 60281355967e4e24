//! The verdict on B against A, from pairs of runs that were made alternately.
//!
//! The method is a signed-rank test on the logarithms of the pairs' ratios. To look after each pair
//! is to give chance many tries, so every look is held to one stricter level, as in Pocock's group
//! sequential design.

use schemars::JsonSchema;
use serde::Serialize;

use super::median::median;
use super::signed_rank;
use crate::model::Nanos;

/// An interval takes time and memory by the square of the count.
pub const MOST_PAIRS: u32 = 1000;

/// The chance that one of two identical programs is called slower.
const FALSE_ALARMS: f64 = 0.01;

/// By the most pairs that may be run: the level for each look at which all the looks together keep
/// to [`FALSE_ALARMS`]. Ranks of pure noise have one distribution whatever the noise is, so these
/// come from simulating it, and a test repeats that.
const LEVELS: [(u32, f64); 7] = [
    (7, FALSE_ALARMS),
    (12, 0.004),
    (20, 0.003),
    (30, 0.002),
    (100, 0.001),
    (200, 0.0007),
    (MOST_PAIRS, 0.0004),
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum Verdict {
    Slower,
    Faster,
    Same,
    Inconclusive,
}

#[derive(Clone, Copy, Debug)]
pub enum Count {
    /// With one look, at the end.
    Exactly(u32),
    /// With a look after each pair.
    AtMost(u32),
}

/// The changes are fractions: 0.03 is 3%.
#[derive(Clone, Copy, Debug)]
pub struct Design {
    pub count: Count,
    pub min_change: f64,
    pub tolerance: f64,
}

/// The times of A and of B.
pub type Pair = [Nanos; 2];

#[derive(Clone, Debug)]
pub struct Finding {
    pub verdict: Verdict,
    /// B over A.
    pub ratio: f64,
    pub interval: Option<(f64, f64)>,
    pub pairs: Vec<Pair>,
}

impl Design {
    pub fn most_pairs(&self) -> u32 {
        let (Count::Exactly(most) | Count::AtMost(most)) = self.count;
        most
    }

    /// The chance of a wrong `slower` at one look.
    pub fn level(&self) -> f64 {
        match self.count {
            Count::Exactly(_) => FALSE_ALARMS,
            Count::AtMost(most) => {
                let fitting = LEVELS.iter().find(|(pairs, _)| most <= *pairs);
                fitting.unwrap_or(&LEVELS[LEVELS.len() - 1]).1
            }
        }
    }

    /// With fewer there is no interval, and so no verdict.
    pub fn fewest_pairs(&self) -> u32 {
        signed_rank::fewest(self.level()) as u32
    }

    /// The soonest that a comparison can end.
    pub fn soonest(&self) -> u32 {
        match self.count {
            Count::Exactly(count) => count,
            Count::AtMost(most) => self.fewest_pairs().min(most),
        }
    }

    pub fn is_settled(&self, pairs: &[Pair]) -> bool {
        let may_look = matches!(self.count, Count::AtMost(_));
        pairs.len() >= self.most_pairs() as usize
            || (may_look && self.judge(pairs).is_some_and(|it| it.verdict != Verdict::Inconclusive))
    }

    /// None without a pair.
    pub fn judge(&self, pairs: &[Pair]) -> Option<Finding> {
        if pairs.is_empty() {
            return None;
        }
        let shift = signed_rank::shift(&log_ratios(pairs), self.level());
        let ratio = shift.estimate.exp();
        let interval = shift.interval.map(|(low, high)| (low.exp(), high.exp()));
        let verdict = match interval {
            Some((low, _)) if low > 1.0 && ratio >= 1.0 + self.min_change => Verdict::Slower,
            Some((_, high)) if high < 1.0 && ratio <= 1.0 - self.min_change => Verdict::Faster,
            Some((low, high)) if low >= 1.0 - self.tolerance && high <= 1.0 + self.tolerance => {
                Verdict::Same
            }
            _ => Verdict::Inconclusive,
        };
        Some(Finding { verdict, ratio, interval, pairs: pairs.to_vec() })
    }
}

fn log_ratios(pairs: &[Pair]) -> Vec<f64> {
    let log = |time: Nanos| (time.0.max(1) as f64).ln();
    pairs.iter().map(|[a, b]| log(*b) - log(*a)).collect()
}

impl Finding {
    /// The least and the most time of any run.
    pub fn extremes(&self) -> [Nanos; 2] {
        let all = || self.pairs.iter().flatten().copied();
        [all().min(), all().max()].map(Option::unwrap_or_default)
    }

    pub fn medians(&self) -> Pair {
        [0, 1].map(|side| median(self.pairs.iter().map(|pair| pair[side])).unwrap_or_default())
    }

    /// Of this one look, and not of all the looks.
    pub fn p_value(&self) -> f64 {
        signed_rank::p_value(&log_ratios(&self.pairs))
    }

    /// The change that would have moved this interval clear of 1, wherever in it the truth lies.
    pub fn smallest_visible(&self, design: &Design) -> Option<f64> {
        self.interval.map(|(low, high)| (high / low - 1.0).max(design.min_change))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;

    fn design(count: Count) -> Design {
        Design { count, min_change: 0.03, tolerance: 0.1 }
    }

    fn pairs(count: usize, of_b: &[i64]) -> Vec<Pair> {
        of_b.iter().cycle().take(count).map(|b| [ms(1000), ms(*b)]).collect()
    }

    #[test]
    fn a_verdict_needs_a_clear_interval_and_a_change_that_counts() {
        for (of_b, verdict) in [
            ([1100, 1120], Verdict::Slower),
            ([900, 880], Verdict::Faster),
            ([1010, 1020], Verdict::Same),
            ([700, 1400], Verdict::Inconclusive),
        ] {
            let finding = design(Count::Exactly(10)).judge(&pairs(10, &of_b)).unwrap();
            assert_eq!(finding.verdict, verdict);
        }
    }

    #[test]
    fn too_few_pairs_show_no_change_however_large() {
        let finding = design(Count::Exactly(6)).judge(&pairs(6, &[5000])).unwrap();
        assert_eq!((finding.verdict, finding.interval), (Verdict::Inconclusive, None));
    }

    #[test]
    fn only_an_open_count_stops_at_its_first_verdict() {
        let settled = |count, done| design(count).is_settled(&pairs(done, &[2000]));
        assert!(!settled(Count::AtMost(20), 8) && settled(Count::AtMost(20), 9));
        assert!(!settled(Count::Exactly(20), 19) && settled(Count::Exactly(20), 20));
    }

    #[test]
    fn a_side_that_is_slow_now_and_then_hides_more_than_a_small_change() {
        let design = design(Count::Exactly(20));
        let finding = design.judge(&pairs(20, &[1001, 999, 1002, 998, 3000])).unwrap();
        assert_eq!(finding.verdict, Verdict::Inconclusive);
        assert!(finding.smallest_visible(&design).unwrap() > 0.7);
    }
}
