use super::*;
use crate::analysis::regression::summarize::summarize;
use crate::made_up;
use crate::model::Peers;

/// Of a JVM that is ready at 100 ms. Each call is its time, its first three fields, and its frames from the outside in.
fn heard(calls: &[(i64, &str, &[&str])]) -> Summary {
    let facts = ["jvm.startAt 0", "jdk 17", "hearsCalls true", "mainClass shop.Main"];
    let (mut lines, mut ids) = (facts.map(|it| format!("1 1 fact {it}")).to_vec(), 0..);
    lines.push("100 1 ready".to_owned());
    for (at, fields, frames) in calls {
        let frames = frames.iter().zip(&mut ids).collect_vec();
        lines.extend(frames.iter().map(|(frame, id)| format!("{at} 1 frame {id} {frame}")));
        lines.push(format!("{at} 1 call {fields} {}", frames.iter().map(|it| it.1).join(" ")));
    }
    summarize(&made_up::events(&lines))
}

/// As a baseline has it.
fn stored(summary: &Summary) -> Summary {
    serde_json::from_value(serde_json::json!(summary)).unwrap()
}

/// Whether each new call is surely so.
fn found(before: &Summary, after: &Summary) -> Vec<bool> {
    let changes = CallChanges::between(&stored(before), after).unwrap();
    changes.new.iter().map(|it| it.doubt.is_none()).collect()
}

const FLAGS: &str = "shop.Flags.load(Flags.java:4)";
const RATES: &str = "shop.Rates.load(Rates.java:9)";
const GET: &str = "shop.Http.get(Http.java:7)";
const POOL: &str = "com.pool.Pool.open(Pool.java:1)";

#[test]
fn a_call_is_the_same_on_another_port_and_another_line() {
    let before = heard(&[(5, "request main stub:4001", &[FLAGS, GET])]);
    let after = heard(&[(9, "request main other:4002", &["shop.Flags.load(Flags.java:40)", GET])]);
    assert_eq!(found(&before, &after), [false; 0]);
    assert!(!serde_json::json!(before).to_string().contains("4001"));
}

#[test]
fn another_caller_of_a_shared_helper_is_new_and_so_is_a_second_line() {
    let flags = (5, "request main stub:1", &[FLAGS, GET][..]);
    let after = heard(&[flags, (9, "request main stub:1", &[RATES, GET])]);
    let changes = CallChanges::between(&heard(&[flags]), &after).unwrap();
    let message = "a new call: load (Rates.java) → get (Http.java) calls stub:1, at Http.java:7";
    assert_eq!(changes.judge(), (false, message.to_owned()));
    let twice =
        heard(&[flags, (9, "request main stub:2", &["shop.Flags.load(Flags.java:5)", GET])]);
    assert_eq!(found(&heard(&[flags]), &twice), [true]);
}

#[test]
fn whoever_opens_a_shared_connection_first_is_no_new_call_but_another_request_is() {
    let by = |fields, caller| heard(&[(5, fields, &[caller, POOL])]);
    let [opens, asks] = ["connection main db:1", "request main stub:1"];
    assert_eq!(found(&by(opens, FLAGS), &by(opens, RATES)), [false]);
    assert_eq!(found(&by(asks, FLAGS), &by(asks, RATES)), [true]);
}

#[test]
fn what_depends_on_the_length_of_the_start_fails_nothing() {
    let at = |at| heard(&[(at, "request beside stub:1", &[FLAGS])]);
    assert_eq!(found(&at(101), &at(99)), [false; 0]);
    assert_eq!(found(&heard(&[]), &at(101)), [false; 0]);
    assert_eq!(found(&heard(&[]), &at(99)), [true]);
    assert_eq!(found(&heard(&[]), &heard(&[(50, "connection beside db:1", &[POOL])])), [false]);
}

#[test]
fn a_sampled_call_fails_only_where_the_kernel_counted_more_connections() {
    let side = |runs, opened, calls: &[usize]| {
        let caller = |unsteady| Caller { calls: 1, unsteady, sampled: true, ..Caller::default() };
        let calls = Some(calls.iter().map(|it| ("main".to_owned(), caller(*it))).collect());
        let peers = Peers { hears_calls: false, connections_opened: Some(opened), calls };
        Summary { runs, peers, ..Summary::default() }
    };
    assert_eq!(found(&side(5, 1, &[]), &side(3, 1, &[0])), [false]);
    assert_eq!(found(&side(5, 0, &[]), &side(3, 1, &[1])), [false]);
    assert_eq!(found(&side(5, 0, &[]), &side(3, 1, &[0])), [true]);
    let first = CallChanges::between(&side(5, 0, &[]), &side(1, 1, &[1])).unwrap();
    assert!(first.is_in_doubt && first.judge().1.ends_with("calls can be missed"));
}

#[test]
fn a_side_without_a_record_is_not_compared() {
    let unheard = CallChanges::between(&Summary::default(), &heard(&[])).unwrap_err();
    assert!(unheard.message(["A", "B"]).starts_with("A has no record"));
}
