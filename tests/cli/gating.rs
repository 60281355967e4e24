//! The starts of `baseline` and `check`: the default gate, doubt and warm-ups.

use coldstart::experiment::scheduler::Scheduler;
use coldstart::experiment::series::{Gating, Series};
use coldstart::experiment::warming::Warming;
use coldstart::model::launch::Launch;
use coldstart::model::{Bytecode, Recording};

use crate::support::fake::{End, Fake, Planned, taking};
use crate::support::report::{texts, warnings};
use crate::support::runtimes::project;
use crate::support::{BASELINE, Folder, Ran};

pub fn allocating(megabytes: i64, millis: i64) -> Planned {
    let facts = vec![format!("work.allocatedBytes {megabytes}000000")];
    Planned { facts, knows_waits: true, ..taking(millis) }
}

/// It compiles one module, and leaves so many unwritten.
pub fn compiling(unwritten: usize) -> Planned {
    let bytecode = Bytecode {
        compiled: [("load".to_owned(), coldstart::model::Nanos::from_secs(5))].into(),
        unwritten,
        folder_variable: "CACHE_FOLDER",
        forbidding_variable: "NO_CACHE",
    };
    Planned { bytecode: Some(bytecode), ..allocating(900, 3000) }
}

/// Of the check, against a baseline of `before`. Also gives how often the program was started.
fn check(
    before: fn() -> Planned,
    after: impl Fn(&Launch, usize) -> Planned + 'static,
    flags: &str,
) -> (Ran, usize) {
    let folder = Folder::new();
    let file = format!("--baseline={}", folder.path(BASELINE).display());
    Fake::new(move |_, _| before()).coldstart(&format!("baseline {file} -- app")).exits(0);
    let fake = Fake::new(after);
    let ran = fake.coldstart(&format!("check --format=json {file}{flags} -- app"));
    (ran, fake.started(|_| ()).len())
}

#[test]
fn the_default_is_the_work_where_both_sides_have_it_and_else_the_time() {
    let [counted, timed]: [fn() -> Planned; 2] = [|| allocating(100, 1000), || taking(1000)];
    let [more, slower]: [fn() -> Planned; 2] = [|| allocating(200, 1000), || taking(2000)];
    for (before, after, flags, gate, code, starts) in [
        (counted, counted, "", "work", 0, 1),
        (counted, more, " --runs=2", "work", 1, 2),
        (counted, more, " --fail-on=startup-time", "startup-time", 0, 5),
        (timed, more, "", "startup-time", 0, 5),
        (counted, slower, "", "startup-time", 1, 5),
        (counted, slower, " --runs=1", "startup-time", 1, 1),
    ] {
        let (ran, made) = check(before, move |_, _| after(), flags);
        let json = ran.exits(code).changes("check");
        assert_eq!((texts(&json["gates"], "name"), made), (vec![gate], starts), "{flags}");
    }
    let sleeping = |_: &Launch, _| Planned { knows_waits: false, ..allocating(100, 2000) };
    let json = check(counted, sleeping, "").0.exits(1).changes("check");
    assert_eq!(texts(&json["gates"], "name"), ["startup-time", "work"]);
}

#[test]
fn a_series_goes_on_while_the_gate_has_a_reason_and_no_further_than_its_cap() {
    for (clear_at, crashes_at, starts) in [(1, 9, 1), (3, 9, 3), (99, 9, 7), (99, 1, 2)] {
        let fake = Fake::new(move |_, at| {
            taking(100).and(if at == crashes_at { End::Crashes } else { End::Ready })
        });
        let reason_to_go_on =
            &|it: &Recording| (it.runs().len() < clear_at).then(|| "it is close".to_owned());
        let gating = Gating { warming: Warming::default(), most_runs: 7, reason_to_go_on };
        fake.coldstart("check --budget=1s --runs=1 -- app");
        let launch = fake.started(Launch::clone).remove(0);
        fake.forget();
        let series = Series { runs: 1, warmups: 0, keep_running: false };
        let mut scheduler = Scheduler::new(Box::new(fake.clone()));
        let recorded = series.record(&mut scheduler, &launch, Some(gating)).unwrap();
        assert_eq!(recorded.recording.runs().len(), starts);
        assert_eq!(fake.notes().matches("again, since it is close.").count(), starts - 1);
    }
}

#[test]
fn a_start_that_wrote_bytecode_is_a_warm_up_once() {
    let warm = || allocating(100, 1000);
    let (ran, starts) = check(warm, move |_, at| if at == 0 { compiling(0) } else { warm() }, "");
    let json = ran.exits(0).says(&["had to write bytecode"]).changes("check");
    assert_eq!((starts, &json["after"]["runs"], warnings(&json)), (2, &1.into(), vec![]));
    let (ran, starts) = check(warm, |_, _| compiling(0), " --runs=1");
    assert_eq!((ran.code, starts), (1, 2));
    let (ran, starts) =
        check(warm, move |_, at| if at == 0 { compiling(0) } else { warm() }, " --warmup=1");
    assert_eq!((ran.code, starts), (0, 2));
}

#[test]
fn a_folder_for_bytecode_is_taken_back_from_a_program_that_does_not_use_it() {
    let fake = Fake::new(|_, _| compiling(1));
    fake.coldstart("check --budget=1m --runs=1 -- app").exits(0).says(&["as it was"]);
    let is_lent = |it: &Launch| it.settings.variable("CACHE_FOLDER").is_some();
    assert_eq!(fake.started(is_lent), [false, true, false]);
}

#[test]
fn a_cost_of_the_first_start_alone_is_reported_by_baseline_too() {
    let fake = Fake::new(|_, at| Planned {
        steps: vec![("migrate", if at == 0 { 2010 } else { 10 }), ("serve", 500)],
        ..Planned::default()
    });
    let folder = Folder::new();
    fake.coldstart(&format!("baseline --baseline={} -- app", folder.path(BASELINE).display()))
        .exits(0)
        .says(&["the first start spent 2.00 s more in migrate than any later one"]);
}

#[test]
#[ignore = "needs many starts of Python"]
fn a_fresh_python_checkout_passes_whether_or_not_it_can_write_bytecode() {
    let names = Vec::from_iter((0..60).map(|it| format!("m{it}")));
    let folder = project(&[("main.py", &format!("import {}\n", names.join(", ")))]);
    names.iter().for_each(|it| _ = folder.write(&format!("{it}.py"), "def f(): pass\n"));
    let runs = |ran: Ran| ran.exits(0).changes("check")["after"]["runs"].clone();
    // The test is of the counts, and the machine may be busy.
    let check = "coldstart check --format=json --runs=1 --max-blocked=1m --";
    folder.sh("coldstart baseline --runs=2 -- python3 main.py").exits(0).says(&["a warm-up"]);
    for change in ["rm -r __pycache__", "echo '# edited' >> m7.py"] {
        let ran = folder.sh(&format!("{change}; {check} python3 main.py"));
        assert_eq!(runs(ran.says(&["had to write bytecode"])), 1);
    }
    assert!(!folder.sh(&format!("{check} python3 main.py")).exits(0).stderr.contains("warm-up"));
    for command in ["env PYTHONDONTWRITEBYTECODE=1 python3 main.py", "python3 -B main.py"] {
        let ran = folder.sh(&format!("rm -rf __pycache__; {check} {command}"));
        assert_eq!(runs(ran.says(&["a temporary folder", "[no-bytecode]"])), 1);
        assert!(!folder.has("__pycache__"));
    }
}

#[test]
#[ignore = "needs a planted wait"]
fn a_migration_in_a_warm_up_for_bytecode_is_reported_by_its_command() {
    let folder = project(&[("main.py", "import a\n"), ("a.py", "")]);
    folder.write("start.sh", "test -e done || { sleep 3; touch done; }\nexec python3 main.py");
    folder.sh("coldstart baseline --runs=1 -- sh start.sh").exits(0).says(&[
        "had to write bytecode",
        "more in sleep 3",
        "[first-start]",
    ]);
}
