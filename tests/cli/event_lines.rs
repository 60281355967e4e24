//! `show` on a file of event lines.

use crate::saved_forms::forms_of;
use crate::support::report::{ms, texts};
use crate::support::{Folder, MS};

/// Each line is `MILLIS PID THREAD EVENT`, and so is a header's start.
pub fn lines(lines: &[&str]) -> String {
    let timed = |line: &&str| {
        let (millis, rest) = line.split_once(' ').unwrap();
        let zeros = if rest.contains(" process ") { "000000" } else { "" };
        format!("@coldstart/1 {} {rest}{zeros}\n", millis.parse::<i64>().unwrap() * MS)
    };
    lines.iter().map(timed).collect()
}

const START: [&str; 8] = [
    "1100 7 1 process 1000",
    "1200 7 1 begin 1 café",
    "1210 7 2 thread worker one",
    "1210 7 2 begin 2 index",
    "1300 7 1 end 1",
    "1350 7 1 mark window",
    "1400 7 1 ready first frame",
    "1500 7 2 end 2",
];

#[test]
fn times_run_from_the_headers_process_start() {
    let folder = Folder::new();
    let ran = folder.show(lines(&START)).exits(0);
    let report = ran.report();
    assert_eq!((ms(&report["totalNs"]), &report["clock"]), (400, &"process".into()));
    assert_eq!(report.phases(), ["window", "first frame"]);
    assert_eq!(ms(&report.step("café")["selfNs"]), 100);
    let index = report.step("index");
    assert_eq!((&index["thread"], &index["background"]), (&"worker one".into(), &true.into()));
    assert_eq!((ms(&index["selfNs"]), &index["open"]), (190, &true.into()));
    assert_eq!(report.warnings(), [""; 0]);

    let in_a_log = lines(&START).replace("@coldstart", "INFO other text\n12:00:01 @coldstart");
    for (form, bytes) in forms_of(&lines(&START)).into_iter().chain([("a log", in_a_log.into())]) {
        assert!(folder.show(bytes).stdout == ran.stdout, "{form}");
    }
}

#[test]
fn without_a_header_no_process_start_is_invented() {
    let report = Folder::new().show(lines(&START[1..])).report();
    assert_eq!((ms(&report["totalNs"]), report.warnings()), (200, vec!["no-process-start"]));
}

#[test]
fn a_cut_last_line_is_dropped() {
    let whole = lines(&START[..7]);
    let report = Folder::new().show(&whole[..whole.len() - 4]).exits(0).report();
    assert_eq!((&report["outcome"], ms(&report["totalNs"])), (&"unknown".into(), 350));
    assert_eq!(report.warnings(), ["cut-line", "no-ready"]);
}

#[test]
fn of_several_starts_the_last_is_reported_even_with_the_same_pid() {
    let again =
        ["9100 7 1 process 9000", "9150 7 1 mark again", "9250 7 1 ready", "9300 8 1 process 9290"];
    let report = Folder::new().show(lines(&START[..4]) + &lines(&again)).report();
    assert_eq!((ms(&report["totalNs"]), report.warnings()), (250, vec!["several-starts"]));
    assert_eq!(
        (texts(&report["marks"], "name"), texts(&report["steps"], "name")),
        (vec!["again"], vec![])
    );
}

#[test]
fn when_the_start_up_thread_moves_what_it_left_open_ends() {
    let moved = [
        "10 7 1 process 0",
        "10 7 1 begin 1 first",
        "30 7 2 lead",
        "40 7 2 begin 2 second",
        "90 7 2 end 2",
        "100 7 2 ready",
    ];
    let report = Folder::new().show(lines(&moved)).report();
    for (label, time) in [("first", 20), ("second", 50)] {
        let step = report.step(label);
        assert_eq!(
            (ms(&step["selfNs"]), &step["background"], &step["open"]),
            (time, &false.into(), &false.into())
        );
    }
}

#[test]
fn steps_after_ready_are_cut_with_a_warning() {
    let report = Folder::new().show(lines(&START) + &lines(&["1600 7 1 begin 3 late"])).report();
    assert_eq!(
        (texts(&report["steps"], "name"), report.warnings()),
        (vec!["café", "index"], vec!["after-ready"])
    );
}
