//! Which commit of a line to try next.

use itertools::Itertools;

/// A skipped commit's neighbour is worth a try. After so many, the whole stretch is likely broken.
const NEIGHBOURS: usize = 2;

/// An index between the two ends. None if all are skipped.
pub fn next([from, to]: [usize; 2], is_skipped: impl Fn(usize) -> bool) -> Option<usize> {
    let (inside, middle) = (Vec::from_iter(from + 1..to), from.midpoint(to));
    let by_distance = (from + 1..to).sorted_by_key(|at| (2 * at).abs_diff(from + to));
    by_distance.take(NEIGHBOURS).find(|at| !is_skipped(*at)).or_else(|| {
        let stretches = inside.split(|at| is_skipped(*at));
        let longest = stretches.max_by_key(|it| (it.len(), it.first() > Some(&middle)))?;
        longest.get(longest.len() / 2).copied()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_steps_over_one_skipped_commit_and_jumps_out_of_a_broken_stretch() {
        let with = |skipped: &[usize]| next([0, 16], |at| skipped.contains(&at));
        assert_eq!([with(&[]), with(&[8]), with(&[7, 8])], [8, 7, 12].map(Some));
        assert_eq!([next([3, 4], |_| false), next([3, 6], |_| true)], [None, None]);
        assert_eq!(next([0, 6], |at| at != 1), Some(1));
    }
}
