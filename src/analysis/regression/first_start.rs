//! A cost that only the first of several starts had, such as a migration. No median shows it.

use super::summarize::summarize;
use crate::analysis::processes::as_steps;
use crate::model::{Code, Nanos, Recording, Run, Summary, Warning, Work};

/// A busy machine stretches the CPU time of one start by up to 1.6 times.
const TIMES: i64 = 2;
/// As much as a wait that fails a check.
const LEAST: Nanos = Nanos::from_millis(100);

/// `warm_up` is the first start, where that is not among the recording's.
pub fn warning(recording: &Recording, warm_up: Option<&Run>) -> Option<Warning> {
    let mut runs = warm_up.into_iter().chain(recording.runs());
    let (first, later) = (runs.next()?, Vec::from_iter(runs));
    let slowest = later.iter().map(|run| run.total).max()?;
    if first.total < slowest + LEAST || !recording.reported().is_ready() {
        return None;
    }
    let alone =
        |run: &Run| summarize(&as_steps(&Recording::new(recording.head.clone(), run.clone())));
    let (own, others) = (alone(first), Vec::from_iter(later.into_iter().map(alone)));
    let compiled = || first.all_bytecode().flat_map(|it| &it.compiled);
    // How much longer the first took, if that is beyond both noise and compiling.
    let excess = |time: &dyn Fn(&Summary) -> Nanos, compiling: Nanos| {
        let usual = others.iter().map(time).max().unwrap_or_default();
        let is_clear = time(&own) >= Nanos(usual.0.saturating_mul(TIMES)) + compiling + LEAST;
        is_clear.then(|| time(&own) - usual)
    };
    // What another process compiled is somewhere in its command's step.
    let elsewhere = compiled().filter(|(name, _)| !own.steps.contains_key(*name));
    let elsewhere: Nanos = elsewhere.map(|(_, time)| *time).sum();
    let of_steps = own.steps.keys().filter_map(|label| {
        let time = |start: &Summary| {
            start.steps.get(label).map_or(Nanos::ZERO, |it| unqueued(it.self_time, &it.work))
        };
        let compiling = first.all_bytecode().find_map(|it| it.compiled.get(label));
        Some((excess(&time, compiling.copied().unwrap_or(elsewhere))?, label))
    });
    let whole = |start: &Summary| unqueued(start.total, &start.work);
    let what = match of_steps.max() {
        Some((time, label)) => format!("spent {time} more in {label}"),
        None => format!("took {} longer", excess(&whole, compiled().map(|it| *it.1).sum())?),
    };
    let message = format!(
        "the first start {what} than any later one, as for a migration or a cold cache. The gate \
         does not count that. To have it in every start, undo it with --prepare."
    );
    Some(Warning::new(Code::FirstStart, message))
}

fn unqueued(time: Nanos, work: &Work) -> Nanos {
    time - Nanos(work.queued_ns.unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::{self, Working, ms};
    use crate::model::Bytecode;

    fn start(cpu: i64, queued: i64) -> Recording {
        let schema = Working { name: "schema", cpu, queued, ..Working::default() };
        made_up::working(&[schema, Working { name: "web", cpu: 900, ..schema }], 0, &[])
    }

    #[test]
    fn the_step_is_named_whether_or_not_the_first_start_counts() {
        let (first, later) = (start(700, 0), start(100, 0));
        let counted = warning(&made_up::runs([first.clone(), later.clone()]), None).unwrap();
        assert!(counted.message.contains("spent 600 ms more in schema"), "{counted:?}");
        assert_eq!(warning(&later, Some(first.reported())), Some(counted));
    }

    #[test]
    fn noise_a_busy_machine_and_a_cost_that_comes_again_are_not_reported() {
        for [first, last] in [[(290, 0), (100, 0)], [(100, 5000), (100, 0)], [(700, 0), (700, 0)]] {
            let all = [first, (100, 0), last].map(|(cpu, queued)| start(cpu, queued));
            assert_eq!(warning(&made_up::runs(all), None), None, "{first:?}");
        }
    }

    #[test]
    fn compiling_excuses_a_module_only_for_what_it_can_have_taken() {
        let is_reported = |compiling| {
            let mut first = start(700, 0).reported().clone();
            let compiled = [("schema".to_owned(), ms(compiling))].into();
            first.bytecode = Some(Bytecode { compiled, ..Bytecode::default() });
            warning(&start(100, 0), Some(&first)).is_some()
        };
        assert_eq!([50, 600].map(is_reported), [true, false]);
    }
}
