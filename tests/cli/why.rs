//! `run --why`, and what becomes of its samples.

use serde_json::{Value, json};

use crate::support::java::{java, plain};
use crate::support::report::{find, list, ms, texts};
use crate::support::sampled::{LOAD, SLEEP, WORK, spread_thin, start};
use crate::support::{Folder, MS, Ran, assert_contains, await_stderr, finish, in_project, signal};

/// The planted bean of that kind has it as its main cause, at the line that the source marks for it.
#[track_caller]
pub fn assert_named(step: &Value, kind: &str, least_share: f64) {
    let source = std::fs::read_to_string(in_project(
        "examples/small/src/main/java/com/example/small/Causes.java",
    ))
    .unwrap();
    let line = 1 + source.lines().position(|line| line.ends_with(&format!("// {kind}"))).unwrap();
    let main = &step["why"]["causes"][0];
    assert!(main["kind"] == kind && main["share"].as_f64().unwrap() >= least_share, "{step}");
    let frame = main["frame"]["name"].as_str().unwrap();
    // A thread that is blocked at a monitor stands at its first line or at the one after.
    let is_at = |line: usize| {
        [format!("(Causes.java:{line})"), format!("(line {line})")]
            .iter()
            .any(|end| frame.ends_with(end))
    };
    assert!(
        frame.starts_with("com.example.small.Causes.")
            && (is_at(line) || (kind == "waiting" && is_at(line + 1))),
        "{step}"
    );
}

fn names_each_planted_cause(jdk: u32) {
    let (folder, Some(java)) = (Folder::new(), java(jdk)) else { return };
    let command = [
        &java,
        "-Dsmall.scenario=causes",
        "-Dsmall.main=600",
        "-Dsmall.runner=600",
        "-jar",
        &plain(),
    ];
    let report = folder.run(&["--why", "--top=50"], &command).exits(0).report();
    assert_eq!((&report["sampled"], report.warnings()), (&true.into(), vec![]));
    for kind in ["class-loading", "computing", "sleeping", "waiting", "network", "disk"] {
        assert_named(report.step(kind), kind, 0.8);
    }
    let why = |label: &str| &report.step(label)["why"];
    assert_eq!(why("waiting")["causes"][0]["holder"], "keeper 🔒");
    assert!(
        ms(&why("network")["cpuNs"]) < 300
            && ms(&why("computing")["cpuNs"]) > 2 * ms(&why("sleeping")["cpuNs"])
    );
    assert!(
        why("class-loading")["classesLoaded"].as_i64().unwrap()
            > 20 + why("sleeping")["classesLoaded"].as_i64().unwrap()
    );
    for (gap, frame) in [("before Spring", "Scenario.pause"), ("runners", "Scenario.pause")] {
        let causes = &find(&report["culprits"], "label", gap)["why"]["causes"];
        assert_contains(
            find(causes, "kind", "sleeping")["frame"]["name"].as_str().unwrap(),
            &[frame],
        );
    }
    assert!(report["gaps"][0]["why"]["samples"].as_u64().unwrap() > 10);
    assert_eq!(
        folder.json("show --top=50").exits(0).report(),
        report,
        "the recording keeps it all"
    );
    folder.coldstart(&["show"]).prints(&[
        "sampled every 20.0 ms",
        "The whole start: ",
        "held by keeper",
        "Advice: ",
        "Price: ",
    ]);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_each_cause_on_jdk_17() {
    names_each_planted_cause(17);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_each_cause_on_jdk_25() {
    names_each_planted_cause(25);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_a_background_bean_has_the_samples_of_its_own_thread() {
    let command = ["java", "-Dsmall.scenario=background", "-Dsmall.index=1500", "-jar", &plain()];
    let report = Folder::quick().run(&["--why", "--why-interval=20ms"], &command).exits(0).report();
    let background = list(&report["steps"]).iter().filter(|step| step["background"] == true);
    let slowest = background.max_by_key(|step| ms(&step["selfNs"])).unwrap();
    assert_eq!(
        (&slowest["why"]["causes"][0]["kind"], ms(&report["why"]["intervalNs"])),
        (&"sleeping".into(), 20)
    );
}

fn stopped_when_stuck(scenario: &str, times: usize) -> (Ran, Folder) {
    let folder = Folder::quick();
    let command = [
        "run",
        "--show-output",
        "--",
        "java",
        &format!("-Dsmall.scenario={scenario}"),
        "-jar",
        &plain(),
    ];
    let mut child = folder.command(&command).spawn().unwrap();
    (0..times).for_each(|_| _ = await_stderr(&mut child, "waiting for ever"));
    signal(child.id(), "INT");
    (finish(child).exits(130), folder)
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_a_hung_start_says_what_it_waits_for() {
    stopped_when_stuck("hang", 1).0.prints(&[
        "was waiting for a lock, a future or a pool, at com.example.small.SlowBean.<init>(SlowBean.java:",
        "\"main\" waits for a java.util.concurrent.CountDownLatch$Sync.",
    ]);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_a_deadlock_names_both_threads() {
    stopped_when_stuck("deadlock", 2).0.prints(&[
        "Deadlock: \"main\" waits for a java.lang.Object, which \"rival\" holds.",
        "Deadlock: \"rival\" waits for a java.lang.Object, which \"main\" holds.",
    ]);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_so_does_one_between_class_initializers() {
    stopped_when_stuck("initializers", 2).0.prints(&[
        "was waiting for a lock, a future or a pool, at com.example.small.Initializers$Price.<clinit>",
        "Deadlock: \"main\" waits for a class initializer of com.example.small.Initializers$Tax, which \"rival\" holds.",
        "Deadlock: \"rival\" waits for a class initializer of com.example.small.Initializers$Price, which \"main\" holds.",
    ]);
}

#[test]
fn shares_are_of_self_time_and_few_samples_name_nothing() {
    let lines = start(
        &[
            ("cache", &[(300, SLEEP), (100, WORK)]),
            ("library", &[(200, LOAD)]),
            ("quick", &[(40, WORK)]),
        ],
        &[],
    );
    let report = Folder::new().show(lines).exits(0).report();
    let cache = &report.step("cache")["why"];
    assert_eq!(
        (&cache["samples"], ms(&cache["cpuNs"]), &cache["classesLoaded"]),
        (&40.into(), 400, &100.into())
    );
    assert_eq!(
        cache["frames"],
        json!([{"name": SLEEP[1], "share": 0.75}, {"name": WORK[1], "share": 0.25}])
    );
    assert_eq!(texts(&cache["causes"], "kind"), ["sleeping", "computing"]);
    // The application's `main` is on every stack, and is not where a bean's time goes.
    let library = &report.step("library")["why"]["causes"][0];
    assert_eq!(
        (&library["kind"], &library["frame"]["name"]),
        (&"class-loading".into(), &LOAD[2].into())
    );
    let quick = &report.step("quick")["why"];
    assert!(
        quick["samples"] == 4
            && list(&quick["causes"]).is_empty()
            && list(&quick["frames"]).is_empty()
    );
}

#[test]
fn frames_and_cpu_time_decide() {
    for (stack, kind) in [
        (&["org.lib.Native.stalled"][..], "waiting"),
        (&["org.lib.Native.busy"], "computing"),
        (
            &["sun.nio.ch.FileDispatcherImpl.read0", "sun.nio.ch.SocketDispatcher.read(S.java:1)"],
            "network",
        ),
        (
            &["sun.nio.ch.FileDispatcherImpl.read0", "sun.nio.ch.FileChannelImpl.read(F.java:1)"],
            "disk",
        ),
        (
            &[
                "java.lang.Thread.sleep",
                "a.B.<clinit>(B.java:1)",
                "java.lang.Class.forName0",
                LOAD[1],
            ],
            "sleeping",
        ),
        (&["java.lang.Class.getDeclaredMethods0"], "class-loading"),
    ] {
        let report = Folder::new().show(start(&[("bean", &[(100, stack)])], &[])).exits(0).report();
        assert_eq!(texts(&report.step("bean")["why"]["causes"], "kind"), [kind], "{stack:?}");
    }
}

#[test]
fn pauses_and_throttling_are_named_only_when_large() {
    let shown = |facts: &[&str]| {
        Folder::new()
            .write("in", start(&[("a", &[(1000, WORK)])], facts))
            .coldstart(&["show", "in"])
            .stdout
    };
    assert_contains(
        &shown(&["why.gcNs 200000000", "why.throttled 0.4"]),
        &["paused the start for 200 ms (20%)", "ran out in 40%"],
    );
    let quiet = shown(&["why.gcNs 20000000", "why.throttled 0.02"]);
    assert!(!quiet.contains("paused") && !quiet.contains("quota"));
}

#[test]
fn diff_says_when_a_cause_changed_or_only_one_side_was_sampled() {
    let folder = Folder::new();
    let before = start(&[("cache", &[(300, WORK)]), ("even", &[(160, WORK), (140, LOAD)])], &[]);
    folder.write("a", &before).write("plain", before.replace("fact why.intervalNs", "fact other"));
    folder.write(
        "b",
        start(&[("cache", &[(300, SLEEP)]), ("even", &[(140, WORK), (160, LOAD)])], &[]),
    );
    let changed = folder.json("diff a b").exits(0).changes("diff");
    assert_eq!(
        changed["causeChanges"],
        json!([{"label": "cache", "before": "computing", "after": "sleeping"}])
    );
    folder.coldstart(&["diff", "a", "b"]).prints(&["The cause changed"]);
    let unlike = folder.json("diff plain b").exits(0).changes("diff");
    assert_eq!(
        unlike["environment"],
        json!([{"name": "sampling", "before": "none", "after": "every 10.0 ms"}])
    );
}

#[test]
fn the_exports_have_the_stacks_below_the_steps() {
    let folder = Folder::new();
    folder.write(
        "in",
        start(&[("cache", &[(300, SLEEP), (100, WORK)]), ("library", &[(200, LOAD)])], &[]),
    );
    let export =
        |format: &str| folder.coldstart(&["show", "in", "--format", format]).exits(0).stdout;
    let expected = [
        "1;cache;com.shop.Cache.fill;java.lang.Thread.sleep 300000000",
        "1;cache;com.shop.Cache.read;org.lib.Parser.parse 100000000",
        "1;library;org.lib.Boot.run;java.lang.ClassLoader.loadClass;java.io.RandomAccessFile.readBytes 200000000",
    ];
    assert_eq!(export("folded").replace("_1;", "1;").lines().collect::<Vec<_>>(), expected);

    let speedscope: Value = serde_json::from_str(&export("speedscope")).unwrap();
    let name = |event: &Value| {
        speedscope["shared"]["frames"][event["frame"].as_u64().unwrap() as usize]["name"].clone()
    };
    let first: Vec<_> = list(&speedscope["profiles"][0]["events"])
        .iter()
        .take(4)
        .map(|it| (name(it), ms(&it["at"])))
        .collect();
    assert_eq!(
        json!(first),
        json!([["cache", 0], ["com.shop.Cache.fill", 0], [SLEEP[0], 0], [SLEEP[0], 300]])
    );

    let perfetto: Value = serde_json::from_str(&export("perfetto")).unwrap();
    let [step, frame] =
        ["cache", "org.lib.Parser.parse"].map(|name| find(&perfetto["traceEvents"], "name", name));
    assert_eq!(
        (&frame["tid"], frame["ts"].as_f64(), frame["dur"].as_f64()),
        (&step["tid"], Some(3e5), Some(1e5))
    );
}

#[test]
fn a_cost_that_is_spread_thin_keeps_its_size_in_a_flame_graph() {
    let folder = Folder::new();
    let folded =
        folder.write("in", spread_thin(WORK)).coldstart(&["show", "in", "--format=folded"]);
    let lines = folded.stdout.lines().map(|line| line.rsplit_once(' ').unwrap());
    let sum = |end: &str| -> i64 {
        lines.clone().filter(|it| it.0.ends_with(end)).map(|it| it.1.parse::<i64>().unwrap()).sum()
    };
    assert_eq!([sum("Parser.parse"), sum("")], [1000 * MS; 2]);
}

#[test]
fn why_without_a_jvm_says_so_and_a_damaged_recording_is_refused() {
    let folder = Folder::new();
    let report = folder.run_script(&["--why", "--ready-exit"], "true").exits(0).report();
    assert!(
        report.warnings() == ["no-samples"]
            && report["sampled"] == false
            && report["why"].is_null()
    );

    let mut recording: Value = serde_json::from_str(&folder.read("coldstart.json")).unwrap();
    let ring = json!({"intervalNs": MS, "fromNs": 0, "frames": ["a"], "calls": [[0, 0]], "samples": [], "gauges": []});
    recording["runs"][0]["sampling"] = ring;
    folder.show(recording.to_string()).exits(2).says(&["damaged", "samples"]);
}
