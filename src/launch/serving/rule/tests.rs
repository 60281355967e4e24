//! The rule on made-up starts, which are looked at every 10 ms for a minute.

use super::super::census::{Connection, Thread};
use super::*;
use crate::made_up::ms;
use Doing::{Child, Events, Idle, Running};
use ServingRule::{Accepts, Listens, Quiet};

fn accepts(port: u16) -> Doing {
    Doing::Accepts(vec![port])
}

fn sleep(seconds: i64) -> Doing {
    Doing::Sleep(Nanos::from_secs(seconds))
}

/// Its first thread leads.
fn process(pid: u32, parent: u32, ports: &[u16], threads: &[Doing]) -> Member {
    let threads = threads.iter().zip(0..).map(|(doing, index)| Thread {
        id: pid * 10 + index,
        leads: index == 0,
        doing: doing.clone(),
        ..Thread::default()
    });
    let (ports, threads) = (ports.iter().copied().collect(), threads.collect());
    Member { pid, parent, ports, threads, ..Member::default() }
}

/// The rule and the port, when it was ready, and when that was decided.
type Decision = Option<(ServingRule, u16, i64, i64)>;

fn decide_on(is_asked: bool, start: impl Fn(i64) -> (Vec<Member>, Vec<Connection>)) -> Decision {
    let (mut rule, mut ran) = (Rule::new(is_asked), BTreeMap::<u32, Nanos>::new());
    (10..60_000).step_by(10).find_map(|now| {
        let (mut members, connections) = start(now);
        for thread in members.iter_mut().flat_map(|it| &mut it.threads) {
            thread.ran = *ran.entry(thread.id).or_default();
            ran.insert(thread.id, thread.ran + ms(if thread.doing == Running { 10 } else { 0 }));
        }
        let census = Census { at: ms(now), members, connections: Some(connections) };
        let (at, Verdict::Ready(served)) = rule.judge(&census, || false) else { return None };
        Some((served.rule, served.port, at.as_millis_f64() as i64, now))
    })
}

fn decide(is_asked: bool, start: impl Fn(i64) -> Vec<Member>) -> Decision {
    decide_on(is_asked, |now| (start(now), Vec::new()))
}

fn ready_at(decision: Decision) -> Option<i64> {
    decision.map(|it| it.2)
}

#[test]
fn a_masters_port_counts_once_a_worker_accepts() {
    let start = |now| {
        let worker = if now < 20_000 { sleep(20) } else { accepts(80) };
        vec![process(1, 0, &[80], &[sleep(1)]), process(2, 1, &[80], &[worker])]
    };
    assert_eq!(decide(true, start), Some((Accepts, 80, 20_000, 20_000)));
    assert_eq!(decide(false, start), Some((Quiet, 80, 20_010, 22_510)));
}

#[test]
fn work_and_sleeps_beside_a_thread_that_accepts_are_part_of_the_start() {
    let start = |now| {
        let main = [(500, Running), (15_000, sleep(15)), (15_200, Running)];
        let main = main.into_iter().find(|it| now < it.0).map_or(sleep(3600), |it| it.1);
        vec![process(1, 0, &[80], &[main, accepts(80)])]
    };
    assert_eq!(ready_at(decide(false, start)), Some(15_200));
    assert_eq!(ready_at(decide(true, start)), Some(10));
}

#[test]
fn a_loop_that_sleeps_and_scans_for_ever_is_no_part_of_it() {
    let start = |now: i64| {
        let scan = if now < 2000 { 300 } else { 30 };
        let main = if now % 1000 < scan { Running } else { sleep(1) };
        vec![process(1, 0, &[80], &[main, accepts(80)])]
    };
    assert_eq!(ready_at(decide(false, start)), Some(300));
}

#[test]
fn a_sleep_of_another_length_before_such_a_loop_is_part_of_it() {
    let start = |now: i64| {
        let main = match now {
            ..4000 => sleep(4),
            _ if now < 4200 || now % 1000 < 10 => Running,
            _ => sleep(1),
        };
        vec![process(1, 0, &[80], &[main, accepts(80)])]
    };
    assert_eq!(ready_at(decide(false, start)), Some(4200));
}

#[test]
fn a_helpers_port_does_not_end_the_start() {
    for waiting in [Events, Idle, sleep(600)] {
        let start = |now| match now {
            ..30_000 => process(1, 0, &[], std::slice::from_ref(&waiting)),
            _ => process(1, 0, &[8080], &[accepts(8080)]),
        };
        let decision =
            decide(false, |now| vec![start(now), process(2, 1, &[6379], &[accepts(6379)])]);
        assert_eq!(decision, Some((Quiet, 8080, 30_000, 32_500)));
    }
}

#[test]
fn with_the_flag_another_process_has_some_time_to_turn_out_the_program() {
    let start = |until: i64| {
        move |now| {
            let first = match now < until {
                true => process(1, 0, &[], &[Events]),
                false => process(1, 0, &[8080], &[accepts(8080)]),
            };
            vec![first, process(2, 1, &[6379], &[accepts(6379)])]
        }
    };
    assert_eq!(decide(true, start(3000)), Some((Accepts, 8080, 3000, 3010)));
    assert_eq!(decide(true, start(i64::MAX)), Some((Accepts, 6379, 10, 10_010)));
}

#[test]
fn a_debuggers_port_and_a_suites_never_count() {
    let debugged = |_| vec![process(1, 0, &[5005], &[Idle, Doing::Debugs(vec![5005])])];
    assert_eq!([true, false].map(|is_asked| decide(is_asked, debugged)), [None; 2]);
    let words = vec!["pytest".to_owned()];
    let suite = |_| vec![Member { words: words.clone(), ..process(1, 0, &[80], &[accepts(80)]) }];
    assert_eq!(decide(false, suite), None);
}

#[test]
fn a_listener_that_never_accepts_is_ready_only_with_the_flag_and_by_another_rule() {
    let start = |_| vec![process(1, 0, &[80], &[sleep(600)])];
    assert_eq!(decide(false, start), None);
    assert_eq!(decide(true, start), Some((Listens, 80, 10, 510)));
    let hidden = |_| vec![process(1, 0, &[80], &[Doing::Unknown])];
    assert_eq!([true, false].map(|it| decide(it, hidden)), [Some((Listens, 80, 10, 10)), None]);
}

#[test]
fn a_child_that_is_waited_for_is_part_of_the_start() {
    let start = |now| match now {
        ..30_000 => {
            vec![process(1, 0, &[80], &[Child, accepts(80)]), process(2, 1, &[], &[Events])]
        }
        _ => vec![process(1, 0, &[80], &[Idle, accepts(80)])],
    };
    assert_eq!(ready_at(decide(false, start)), Some(30_000));
}

#[test]
fn a_call_of_an_event_loop_is_part_of_it_and_an_idle_connection_is_not() {
    let ready = |awaits_answer, answered: i64| {
        ready_at(decide_on(false, |now| {
            let (awaits_answer, received) =
                if now < answered { (awaits_answer, 1) } else { (Some(false), 2) };
            let peer = ([127, 0, 0, 1], 5432).into();
            let call = Connection { inode: 1, peer, awaits_answer, sent: 1, received };
            (vec![process(1, 0, &[80], &[accepts(80)])], vec![call])
        }))
    };
    assert_eq!([ready(Some(true), 30_000), ready(Some(true), i64::MAX)], [Some(30_000), None]);
    assert_eq!([ready(None, 8000), ready(None, i64::MAX)], [Some(8000), Some(10)]);
}
