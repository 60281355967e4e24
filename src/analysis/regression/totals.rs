//! The totals that stand for several runs.

use itertools::Itertools;

use crate::analysis::stats::median::midway;
use crate::model::{Total, Totals};

/// From so many runs on, the one that waited longest is left out of the spread: a cold disk must not excuse a timer.
const ENOUGH_TO_TRIM: usize = 4;

/// The typical ones, and how far apart the runs were.
pub fn merged(runs: &[Totals]) -> [Totals; 2] {
    let middle = |all: &[Totals], total: Total| {
        let amounts = Vec::from_iter(all.iter().filter_map(total).map(|it| it as f64));
        (!amounts.is_empty()).then(|| midway(amounts) as i64)
    };
    let pace_ns = middle(runs, |it| it.pace_ns);
    let at_that_pace = |run: &Totals| {
        let ratio =
            pace_ns.zip(run.pace_ns).map_or(1.0, |(all, own)| all as f64 / own.max(1) as f64);
        Totals { program_cpu_ns: run.program_cpu_ns.map(|it| (it as f64 * ratio) as i64), ..*run }
    };
    let runs = Vec::from_iter(runs.iter().map(at_that_pace));
    let range =
        |total: Total| runs.iter().filter_map(total).minmax().into_option().map(|(a, b)| b - a);

    let mut waits = Vec::from_iter(runs.iter().filter_map(Totals::waits));
    waits.sort_by_key(|it| it.iter().sum::<i64>());
    // One run's, since a wait may be taken for another kind in the next.
    let middle_run = waits.get(waits.len().saturating_sub(1) / 2).copied();
    waits.truncate(waits.len() - usize::from(waits.len() >= ENOUGH_TO_TRIM));
    let beyond = middle_run.map(|usual| {
        [0, 1, 2, 3].map(|at| waits.iter().map(|it| it[at] - usual[at]).fold(0, i64::max))
    });
    let polling_turn_ns = runs.iter().filter_map(|it| it.polling_turn_ns).max();

    let typical = Totals { polling_turn_ns, ..Totals::from_fn(|total| middle(&runs, total)) };
    let Totals { program_cpu_ns, peak_memory_bytes, read_bytes, read_calls, page_faults, .. } =
        Totals::from_fn(range);
    let spread = Totals {
        program_cpu_ns,
        peak_memory_bytes,
        read_bytes,
        read_calls,
        page_faults,
        ..Totals::default()
    };
    let spread = if runs.len() > 1 { spread.with_waits(beyond) } else { Totals::default() };
    [typical.with_waits(middle_run), spread]
        .map(|all| Totals::from_fn(|total| total(&all).map(to_three_digits)))
}

fn to_three_digits(amount: i64) -> i64 {
    let unit = 10i64.pow(amount.max(1).ilog10().saturating_sub(2));
    amount.max(0).saturating_add(unit / 2) / unit * unit
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cpu_time_is_brought_to_one_pace_and_a_cold_start_widens_no_spread() {
        let run = |cpu, pace, disk| {
            let totals =
                Totals { program_cpu_ns: Some(cpu), pace_ns: Some(pace), ..Totals::default() };
            totals.with_waits(Some([500, 0, disk, 0]))
        };
        let runs = [run(200, 20, 9000), run(300, 30, 40), run(200, 20, 10), run(160, 16, 20)];
        let [typical, spread] = merged(&runs);
        assert_eq!((typical.program_cpu_ns, spread.program_cpu_ns), (Some(200), Some(0)));
        assert_eq!((typical.waits(), spread.waits()), (Some([500, 0, 20, 0]), Some([0, 0, 20, 0])));
    }
}
