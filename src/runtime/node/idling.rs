//! Gives the time outside modules its samples: with the stack that asked, where the event loop waited.

use std::ops::Range;

use super::askers::{self, Askers};
use super::awaits::{self, End, Wait};
use crate::model::{Nanos, Outcome};
use crate::runtime::trace::{EventLoop, Glimpse, Lull, MAIN, Reading, Sample, State, Trace};

const POOL: &str = "Node's pool";

/// Where the profiler has none.
const INTERVAL: Nanos = Nanos::from_millis(2);
/// A longer start has them further apart.
const MOST_SAMPLES: i64 = 20_000;

/// Of some that are in order, and do not overlap.
fn around<T>(all: &[T], at: Nanos, time: impl Fn(&T) -> &Range<Nanos>) -> Option<&T> {
    all.get(all.partition_point(|it| time(it).end <= at)).filter(|it| time(it).contains(&at))
}

pub fn add(trace: &mut Trace) {
    let (noticed, outcome) = trace.end.unwrap_or((trace.last_event, Outcome::Unknown));
    let end = match (trace.exit.filter(|it| *it <= noticed), outcome) {
        (Some(exit), _) => End::Exit(exit),
        (None, Outcome::TimedOut) => End::GivenUp(noticed),
        (None, _) => End::Noticed(noticed),
    };
    complete_idle_times(trace);
    let awaited = awaits::awaited(&trace.event_loop, end);
    trace.lulls =
        awaited.iter().flat_map(|it| lulls(&trace.event_loop, &trace.readings, it)).collect();
    if awaited.is_empty() && trace.profiled.first().is_none_or(|it| it.start >= end.at()) {
        return;
    }
    let unseen = unseen(trace, end.at());
    trace.samples.extend(unseen.into_iter().map(|at| Sample { at, ..Sample::default() }));
    trace.samples.sort_by_key(|it| it.at);
    if trace.interval().is_none() {
        trace.facts.add("why.intervalNs", INTERVAL.0.to_string());
    }

    let (asks, callbacks) = (&trace.event_loop.asks, &trace.event_loop.callbacks);
    let askers = Askers::of(asks);
    let unanswered = awaited.last().filter(|(time, _)| time.end == Nanos::MAX);
    if let Some(&(_, ask)) = unanswered.filter(|_| trace.stack.is_empty()) {
        (trace.stack, trace.known) = (askers.stack(ask), askers::state_of(&asks[ask]).cause());
    }
    for sample in trace.samples.iter_mut().filter(|it| it.stack.is_empty()) {
        if sample.state == State::Running && around(callbacks, sample.at, |it| &it.idle).is_some() {
            sample.state = State::Blocked;
        }
        if let (State::Blocked, Some(&(_, ask))) =
            (sample.state, around(&awaited, sample.at, |it| &it.0))
        {
            (sample.state, sample.stack) = (askers::state_of(&asks[ask]), askers.stack(ask));
            if let Some(job) = sample.stack.first().filter(|_| askers::is_for_pool(&asks[ask])) {
                let (thread, stack) = (POOL.to_owned(), vec![job.clone()]);
                sample.holder = Some(thread.clone());
                trace.beside.push(Glimpse { at: sample.at, thread, state: State::Running, stack });
            }
        }
    }
}

fn lulls(event_loop: &EventLoop, readings: &[Reading], (time, ask): &Wait) -> Vec<Lull> {
    let EventLoop { asks, callbacks } = event_loop;
    let ask = &asks[*ask];
    let delay = ask.kind.split_once(':').and_then(|(_, millis)| millis.parse::<f64>().ok());
    let end = match (askers::state_of(ask), delay) {
        (State::Sleeping, Some(millis)) => time.end.min(ask.at + Nanos((millis * 1e6) as i64)),
        (State::Network, _) => time.end,
        _ => return Vec::new(),
    };
    let later = &callbacks[callbacks.partition_point(|it| it.idle.end <= time.start)..];
    let idle = later.iter().map(|it| &it.idle).take_while(|it| it.start < end);
    let parts = idle.map(|it| it.start.max(time.start)..it.end.min(end));
    let is_timer = askers::state_of(ask) == State::Sleeping;
    let mut parts = Vec::from_iter(parts.filter(|it| !it.is_empty()));
    // What little the thread had left to do can fill a timer's whole delay, where it queues for a processor.
    if let Some((cpu, queued)) = used_around(readings, time).filter(|_| is_timer) {
        let idle: Nanos = parts.iter().map(|it| it.end - it.start).sum();
        let waited = end.since(time.start + cpu).min(idle + queued);
        if waited > idle {
            parts.splice(.., [end - waited..end]);
        }
    }
    parts.into_iter().map(|time| Lull { time, is_timer }).collect()
}

/// The most that the thread can have computed in that time, and have waited for a processor.
fn used_around(readings: &[Reading], time: &Range<Nanos>) -> Option<(Nanos, Nanos)> {
    let before = readings[..readings.partition_point(|it| it.at <= time.start)].last()?;
    let after = readings.get(readings.partition_point(|it| it.at < time.end))?;
    Some((after.cpu.since(before.cpu), after.queued?.since(before.queued?)))
}

/// The event loop does not count a wait that a signal interrupts, as the profiler's does. Its samples show that wait.
fn complete_idle_times(trace: &mut Trace) {
    let callbacks = &mut trace.event_loop.callbacks;
    for sample in trace.samples.iter().filter(|it| it.state == State::Blocked) {
        let next = callbacks.partition_point(|it| it.idle.end <= sample.at);
        if let Some(callback) = callbacks.get_mut(next) {
            callback.idle.start = callback.idle.start.min(sample.at);
        }
    }
}

/// Instants outside both modules and profiles. Without samples there, the others would stand for that time too.
fn unseen(trace: &Trace, end: Nanos) -> Vec<Nanos> {
    let loads = trace.loads.iter().filter(|it| it.thread == MAIN);
    let loads = loads.map(|it| it.start..it.end.unwrap_or(Nanos::MAX));
    let others = trace.profiled.iter().chain(&trace.profiler_start).cloned();
    let mut seen = Vec::from_iter(loads.chain(others));
    seen.sort_by_key(|it| it.start);
    let from = seen.first().map_or(trace.attached, |it| it.start);
    let step = trace.interval().unwrap_or(INTERVAL).max(Nanos(end.since(from).0 / MOST_SAMPLES));
    let (mut seen, mut seen_until) = (seen.into_iter().peekable(), Nanos::ZERO);
    let instants = std::iter::successors(Some(from), |at| Some(*at + step));
    let unseen = instants.take_while(|at| *at < end).filter(|at| {
        while let Some(time) = seen.next_if(|it| it.start <= *at) {
            seen_until = seen_until.max(time.end);
        }
        *at >= seen_until
    });
    unseen.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;
    use crate::runtime::trace::{Ask, Callback};

    #[test]
    fn a_timer_waits_for_its_delay_less_what_was_computed_meanwhile() {
        let waited = |idle: Range<i64>, cpu, queued| {
            let ask = Ask { kind: "Timeout:165".to_owned(), ..Ask::default() };
            let idle = ms(idle.start)..ms(idle.end);
            let at = idle.end;
            let callbacks = vec![Callback { idle, ask: Some(0), gives_sign: true }];
            let first = Reading { queued: Some(ms(0)), ..Reading::default() };
            let last = Reading { at, cpu: ms(cpu), queued: Some(ms(queued)), ..first };
            let event_loop = EventLoop { asks: vec![ask], callbacks };
            let all = lulls(&event_loop, &[first, last], &(ms(0)..at, 0));
            all.iter().map(|it| it.time.end - it.time.start).sum::<Nanos>()
        };
        assert_eq!(waited(10..165, 10, 0), ms(155));
        assert_eq!(waited(140..200, 10, 130), ms(155));
        assert_eq!(waited(300..300, 10, 290), ms(155));
        assert_eq!(waited(3000..3000, 300, 2700), ms(0));
        // It waited for a thread that computed.
        assert_eq!(waited(300..300, 10, 0), ms(0));
    }
}
