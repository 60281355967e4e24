//! When each ES module was evaluated, by the samples that have its top level on their stacks.

use foldhash::HashSet;

use super::borders::Borders;
use super::compiling;
use super::sources::TOP_LEVEL;
use crate::model::{Code, Nanos, Warning};
use crate::runtime::trace::{Load, Part, Place, State, Trace};

/// The files that were read for the loader of ES modules, and did not turn out to be CommonJS.
fn es_modules(trace: &Trace) -> HashSet<&str> {
    let named =
        |part| trace.loads.iter().filter(move |it| it.part == part).map(|it| it.name.as_str());
    &HashSet::from_iter(named(Part::Compiling)) - &HashSet::from_iter(named(Part::Whole))
}

fn evaluating<'a>(stack: &'a [Place], modules: &HashSet<&str>) -> Option<&'a str> {
    let top_level = stack.iter().find(|it| it.function == TOP_LEVEL)?;
    Some(&*top_level.source).filter(|file| modules.contains(file))
}

pub fn add(trace: &mut Trace) {
    trace.samples.sort_by_key(|sample| sample.at);
    if !trace.profiled.is_empty() {
        end_unprofiled_turns(trace);
    }
    let (modules, samples) = (es_modules(trace), &trace.samples);
    let borders = Borders::of(trace);
    let (mut evaluations, mut not_compiling, mut last) = (Vec::<Load>::new(), Vec::new(), None);
    for (index, sample) in samples.iter().enumerate() {
        let module = match sample.state {
            State::Collecting => last,
            State::Compiling if !compiling::is_by_program(sample) => None,
            _ => evaluating(&sample.stack, &modules),
        };
        let time = borders.reach(samples, index);
        if module.is_some() || sample.state == State::Linking {
            not_compiling.push(time.start);
        }
        match (module, evaluations.last_mut()) {
            (Some(_), Some(going_on)) if module == last && going_on.end == Some(time.start) => {
                going_on.end = Some(time.end)
            }
            (Some(file), _) => evaluations.push(evaluation(file, time.start, Some(time.end))),
            (None, _) => {}
        }
        last = module;
    }
    // The whole graph is linked and evaluated in the turn of its last read.
    for load in trace.loads.iter_mut().filter(|it| it.part == Part::Compiling) {
        let over = not_compiling.get(not_compiling.partition_point(|at| *at < load.start));
        load.end = load.end.into_iter().chain(over.copied()).min();
    }
    trace.loads.extend(evaluations);
    trace.loads.sort_by_key(|it| it.start);
}

fn evaluation(file: &str, start: Nanos, end: Option<Nanos>) -> Load {
    Load { name: file.to_owned(), part: Part::Evaluation, start, end, ..Load::default() }
}

/// The last that was read in a turn would be blamed for the evaluation of all.
fn end_unprofiled_turns(trace: &mut Trace) {
    let modules: HashSet<_> = es_modules(trace).into_iter().map(str::to_owned).collect();
    let starts: HashSet<_> =
        trace.loads.iter().filter(|it| it.part == Part::Compiling).map(|it| it.start.0).collect();
    let is_profiled = |at: &Nanos| trace.profiled.iter().any(|it| it.contains(at));
    for load in trace.loads.iter_mut() {
        if modules.contains(&load.name) && !is_profiled(&load.start) {
            load.end = load.end.filter(|end| starts.contains(&end.0)).or(Some(load.start));
        }
    }
}

/// A program that hangs, or does not return to its event loop, gives no profile. Its stack may still name the module.
pub fn do_without(trace: &mut Trace) {
    let modules = es_modules(trace);
    if modules.is_empty() {
        return;
    }
    let borders = trace.loads.iter().flat_map(|it| [Some(it.start), it.end]).flatten();
    let last_seen = borders.max().unwrap_or_default();
    let stuck = evaluating(&trace.stack, &modules).map(|file| evaluation(file, last_seen, None));
    end_unprofiled_turns(trace);
    trace.loads.extend(stuck);
    let message =
        "the program gave no profile, so the evaluation of its ES modules is in no step of theirs";
    // It is not started for a few that a `require` has timed.
    let warning = trace.profiler_start.as_ref().map(|_| Warning::new(Code::PartialTrace, message));
    trace.warnings.extend(warning);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;
    use crate::runtime::trace::Sample;

    #[test]
    fn an_evaluation_ends_the_last_compiling_and_takes_nothing_from_commonjs() {
        let timed = |name, start, end| evaluation(name, ms(start), Some(ms(end)));
        let loads = vec![
            Load { part: Part::Compiling, ..timed("a", 0, 2) },
            Load { part: Part::Compiling, ..timed("b", 2, 41) },
            Load { part: Part::Whole, ..timed("c", 41, 60) },
        ];
        let sample = |at, file: Option<&str>, state| {
            let stack = Vec::from_iter(file.map(|it| Place::in_file(it, TOP_LEVEL, 1)));
            Sample { at: ms(at), state, stack, ..Sample::default() }
        };
        let samples = vec![
            sample(10, None, State::Running),
            sample(20, Some("a"), State::Running),
            sample(30, None, State::Collecting),
            sample(40, Some("a"), State::Running),
            sample(50, Some("c"), State::Running),
        ];
        let mut trace = Trace { loads, samples, ..Trace::default() };
        add(&mut trace);
        let times = trace.loads.iter().map(|it| (&*it.name, it.start, it.end.unwrap()));
        let expected = [("a", 0, 2), ("b", 2, 15), ("a", 15, 41), ("c", 41, 60)];
        assert_eq!(Vec::from_iter(times), expected.map(|(it, from, to)| (it, ms(from), ms(to))));
    }
}
