//! What noisy times say of a commit, and when they have said enough.

use super::results::Place;
use crate::analysis::stats::verdict::{Count, Design, Finding, Pair, Verdict};
use crate::model::{Nanos, Summary};

/// A commit is like an end if it is within this share of the rise from it. So many rounds of that kind settle it.
const NEAR: f64 = 0.25;
const NEAR_ROUNDS: usize = 4;

/// The share of a rise that must be left without the waits.
const LEFT_WITHOUT_WAITS: f64 = 2.0 / 3.0;

/// What becomes of a start's waits for a processor, which are most of a busy machine's noise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Waits {
    Kept,
    TakenOff,
}

pub fn without_waits(summary: &Summary) -> i64 {
    summary.total.0 - summary.work.queued_ns.unwrap_or(0)
}

/// The waits stay where they hold much of a rise of this size, as when the program's own threads take the processors.
pub fn waits_for<'s>(
    design: &Design,
    pairs: impl Iterator<Item = [&'s Summary; 2]>,
    size: f64,
) -> Waits {
    let pairs = Vec::from_iter(pairs.map(|pair| pair.map(without_waits).map(Nanos)));
    match design.judge(&pairs) {
        Some(it) if it.ratio.ln() >= LEFT_WITHOUT_WAITS * size => Waits::TakenOff,
        _ => Waits::Kept,
    }
}

pub fn is_rise_settled(design: &Design, pairs: &[Pair]) -> bool {
    let (count, most) = (pairs.len(), design.most_pairs() as usize);
    let is_firm = |it: Finding| match (it.verdict, it.interval) {
        // A rise that has only just shown is likely overrated, and the shares rest on its size.
        (Verdict::Slower, Some((low, _))) => low.powi(3) >= it.ratio || count >= most / 2,
        // One that is within the tolerance may still be all that there is to find.
        (Verdict::Same, _) => it.ratio < 1.0 + design.min_change || count >= most,
        _ => true,
    };
    design.is_settled(pairs) && design.judge(pairs).is_some_and(is_firm)
}

/// `part` goes from 0 at the good commit to 1 at the bad one.
pub fn nearest(part: f64) -> Place {
    match part {
        ..NEAR => Place::Good,
        far if far > 1.0 - NEAR => Place::Bad,
        _ => Place::Between(part),
    }
}

/// A commit is held against the midpoint of the two that ran around it, so the size of the rise need not be known.
/// None while it is unclear, unless this is the last round.
pub fn place_by(rounds: &[[Nanos; 3]], is_last: bool) -> Option<Place> {
    let design =
        Design { count: Count::Exactly(rounds.len() as u32), min_change: 0.0, tolerance: 0.0 };
    let judge = |pair: fn([Nanos; 3]) -> Pair| {
        design.judge(&Vec::from_iter(rounds.iter().copied().map(pair)))
    };
    let (lower, upper) = (judge(|[good, own, _]| [good, own])?, judge(|[_, own, bad]| [own, bad])?);
    let middle = judge(|[good, own, bad]| [Nanos(good.0.midpoint(bad.0)), own])?;
    let of_round = |[good, own, bad]: &[Nanos; 3]| {
        (bad > good).then(|| nearest((*own - *good).share_of(*bad - *good)))
    };
    let is_plainly =
        |place| rounds.len() >= NEAR_ROUNDS && rounds.iter().all(|it| of_round(it) == Some(place));
    match middle.verdict {
        _ if lower.verdict == Verdict::Slower && upper.verdict == Verdict::Slower => {
            Some(Place::Between(lower.ratio.ln() / (lower.ratio * upper.ratio).ln()))
        }
        Verdict::Faster => Some(Place::Good),
        Verdict::Slower => Some(Place::Bad),
        _ if is_last => Some(if middle.ratio < 1.0 { Place::Good } else { Place::Bad }),
        _ => [Place::Good, Place::Bad].into_iter().find(|it| is_plainly(*it)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::regression::summarize::summarize;
    use crate::made_up::{beans, ms};

    const DESIGN: Design = Design { count: Count::AtMost(60), min_change: 0.03, tolerance: 0.1 };

    #[test]
    fn waits_for_a_processor_are_taken_off_unless_they_are_the_rise() {
        let start = |[total, queued]: [i64; 2]| {
            let mut summary = summarize(&beans(total, &[], &[]));
            (summary.total, summary.work.queued_ns) = (ms(total), Some(ms(queued).0));
            summary
        };
        let waits = |bad| {
            let pair = [start([1000, 100]), start(bad)];
            waits_for(&DESIGN, [pair.each_ref(); 10].into_iter(), 1.2_f64.ln())
        };
        assert_eq!([[1200, 100], [1200, 280]].map(waits), [Waits::TakenOff, Waits::Kept]);
    }

    #[test]
    fn a_rise_within_the_tolerance_is_timed_on_until_it_shows() {
        let pairs = |of_bad: [i64; 4], count| {
            Vec::from_iter(of_bad.into_iter().cycle().take(count).map(|it| [ms(1000), ms(it)]))
        };
        let (risen, level) = ([1070, 1080, 1060, 990], [1010, 980, 1020, 990]);
        assert_eq!(DESIGN.judge(&pairs(risen, 12)).unwrap().verdict, Verdict::Same);
        assert!(!is_rise_settled(&DESIGN, &pairs(risen, 12)));
        assert!(is_rise_settled(&DESIGN, &pairs(level, 12)));
        assert!(is_rise_settled(&DESIGN, &pairs(risen, 32)));
    }

    #[test]
    fn a_time_is_placed_by_the_starts_around_it_however_the_machine_drifts() {
        let place = |own: i64, rounds: i64| {
            let round = |speed| [100, own, 120].map(|it| ms(it * speed + speed % 3));
            place_by(&Vec::from_iter((1..=rounds).map(round)), false).map(|it| it.to_string())
        };
        assert_eq!([place(101, 3), place(110, 6)], [None, None]);
        let places = [place(101, 4), place(119, 4), place(110, 7)];
        assert_eq!(places.map(Option::unwrap), ["good", "bad", "between"]);
    }
}
