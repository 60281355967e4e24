//! The series of `run`, on a fake launcher.

use crate::support::fake::{End, Fake, taking};
use crate::support::report::{ms, warnings};
use crate::support::{Folder, Ran};

/// The starts take these times, and the last of them ends so. Also gives the times that were saved.
fn run(flags: &str, times: &'static [i64], end: End) -> (Ran, Vec<i64>) {
    let ends = move |at: usize| if at + 1 == times.len() { end } else { End::Ready };
    saved(flags, &Fake::new(move |_, at| taking(times[at]).and(ends(at))))
}

fn saved(flags: &str, fake: &Fake) -> (Ran, Vec<i64>) {
    let folder = Folder::new();
    let file = folder.path("saved.json");
    let ran = fake.coldstart(&format!("run --format=json --save={} {flags} app", file.display()));
    let recording = std::fs::File::open(file).map(|it| coldstart::read::recording(it).unwrap());
    let runs = recording.iter().flat_map(|it| it.runs());
    (ran, runs.map(|run| run.total.0 / crate::support::MS).collect())
}

#[test]
fn the_warm_ups_are_left_out_and_the_median_run_is_reported() {
    let (ran, saved) = run("--warmup=2 --runs=3", &[900, 800, 300, 100, 200], End::Ready);
    let report = ran.exits(0).says(&["warm-up 2 of 2: 800 ms\nrun 1 of 3: 300 ms"]).report();
    assert_eq!((ms(&report["totalNs"]), saved), (200, vec![300, 100, 200]));
}

#[test]
fn a_start_that_fails_ends_the_series_and_is_the_one_reported() {
    for (flags, runs) in [("--runs=5", vec![100, 200, 50]), ("--warmup=3", vec![50])] {
        let (ran, saved) = run(flags, &[100, 200, 50], End::Crashes);
        assert_eq!((ms(&ran.exits(3).report()["totalNs"]), saved), (50, runs));
    }
}

#[test]
fn ctrl_c_keeps_the_finished_runs_or_else_reports_the_start_that_it_cut_short() {
    let (ran, saved) = run("--runs=5", &[100, 200, 50], End::Interrupted);
    let report = ran.exits(130).says(&["interrupted after 2 of 5 runs"]).report();
    assert_eq!((&report["outcome"], saved), (&"ready".into(), vec![100, 200]));

    let (ran, saved) = run("--runs=5", &[50], End::Interrupted);
    let report = ran.exits(130).report();
    assert_eq!((&report["outcome"], saved), (&"unknown".into(), vec![]));
    assert!(warnings(&report).contains(&"interrupted"));
}

#[test]
fn a_run_that_only_exits_has_failed_if_an_earlier_or_a_later_one_says_that_it_is_ready() {
    for quiet in [0, 1] {
        let fake = Fake::new(move |_, at| {
            taking(100).and(if at == quiet { End::Exits } else { End::Ready })
        });
        let (ran, saved) = saved("--runs=5", &fake);
        ran.exits(3).prints(&["never said that it was ready, as another run did"]);
        assert_eq!(saved.len(), 2);
    }
}
