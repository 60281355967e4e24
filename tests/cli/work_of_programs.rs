//! The work of real starts, with planted costs.

use serde_json::Value;

use crate::support::java::{java, plain, small};
use crate::support::report::{list, ms, texts};
use crate::support::{Folder, Report};

fn megabytes(work: &Value) -> i64 {
    work["allocatedBytes"].as_i64().unwrap() / 1_000_000
}

fn run(java: &str, flags: &str, jar: &str) -> Report {
    let command =
        Vec::from_iter([java].into_iter().chain(flags.split_whitespace()).chain(["-jar", jar]));
    Folder::quick().run(&[], &command).exits(0).report()
}

#[test]
#[ignore = "needs a JVM"]
fn each_jdk_counts_a_beans_work_and_that_of_a_thread_which_has_ended() {
    for (release, boot) in
        [(8, "2.7.18"), (11, "2.7.18"), (17, "3.5.16"), (21, "3.5.16"), (25, "4.2.0")]
    {
        let Some(java) = java(release) else { continue };
        let report = run(
            &java,
            "-Dsmall.allocate=40 -Dsmall.beside=700 -Dsmall.compute=300 -Dsmall.bean=900",
            &small("plain", boot),
        );
        let (all, bean) = (&report["work"], &report.step("slowBean")["work"]);
        assert!((40..50).contains(&megabytes(bean)), "JDK {release}: {bean}");
        assert!(
            ms(&bean["cpuNs"]) >= 300 && ms(&bean["blockedNs"]) >= 700,
            "JDK {release}: {bean}"
        );
        let items = list(&report["steps"]).iter().chain(list(&report["gaps"]));
        let in_steps: i64 = items.map(|it| it["work"]["allocatedBytes"].as_i64().unwrap()).sum();
        let beside = megabytes(all) - in_steps / 1_000_000;
        assert!((700..780).contains(&beside), "JDK {release}: {all}, {in_steps}");
        assert!(
            all["loaded"].as_i64().unwrap() > 2000 && all["queuedNs"].is_i64(),
            "JDK {release}: {all}"
        );
    }
}

#[test]
#[ignore = "needs a JVM"]
fn virtual_threads_count_in_the_total_and_their_steps_have_nulls() {
    let Some(java) = java(21) else { return };
    let [less, more] = [0, 500].map(|planted| {
        run(
            &java,
            &format!("-Dsmall.virtual=true -Dsmall.scenario=thread -Dsmall.allocate={planted}"),
            &plain(),
        )
    });
    assert!((490..510).contains(&(megabytes(&more["work"]) - megabytes(&less["work"]))));
    assert!(
        more.step("slowBean")["work"]["allocatedBytes"].is_null()
            && more["work"]["blockedNs"].is_null()
    );
}

#[test]
#[ignore = "needs a JVM"]
fn a_pause_for_garbage_collection_is_not_blocked_time() {
    let report = run("java", "-Dsmall.collect=12 -Dsmall.bean=0", &plain());
    let bean = report.step("slowBean");
    let [cpu, queued, blocked] =
        ["cpuNs", "queuedNs", "blockedNs"].map(|key| ms(&bean["work"][key]));
    let idle = ms(&bean["selfNs"]) - cpu - queued;
    assert!(idle > 150 && blocked < idle / 2, "{bean}");
}

#[test]
#[ignore = "needs a JVM"]
fn what_the_sampler_allocates_is_not_the_programs() {
    let [plain, sampled] = [&[][..], &["--why", "--why-interval=1ms"]].map(|flags| {
        megabytes(
            &Folder::quick().run(flags, &["java", "-jar", &plain()]).exits(0).report()["work"],
        )
    });
    assert!((sampled - plain).abs() <= plain / 25, "{plain} MB, and {sampled} MB under --why");
}

#[test]
#[ignore = "needs a JVM"]
fn a_check_names_each_planted_cost_and_an_unlike_start_is_refused() {
    let (folder, jar) = (Folder::quick(), plain());
    folder.json(&format!("baseline -- java -jar {jar}")).exits(0);
    let check =
        |flag: &str| folder.json(&format!("check --fail-on=work -- java {flag} -jar {jar}"));
    check("-Xmx300m").exits(0);
    for (flag, measure) in [
        ("-Dsmall.allocate=30", "allocatedBytes"),
        ("-Dsmall.bean=3000", "blockedNs"),
        ("-Dsmall.compute=2000", "cpuNs"),
    ] {
        let first = &check(flag).exits(1).changes("check")["work"]["findings"][0];
        assert_eq!([&first["label"], &first["measure"]], ["slowBean", measure]);
    }
    check("-XX:-UseCompressedOops").exits(2).says(&["compressed pointers (on → off)"]);
}

#[test]
#[ignore = "needs a JVM"]
fn a_jar_in_a_longer_path_is_the_same_work() {
    let (folder, deep) =
        (Folder::quick(), format!("{}small.jar", "a-runners-long-folder/".repeat(7)));
    let jar = std::fs::read(small("web", "3.5.16")).unwrap();
    folder
        .write("small.jar", &jar)
        .write(&deep, &jar)
        .json("baseline -- java -jar small.jar")
        .exits(0);
    let check = folder.json(&format!("check --fail-on=work -- java -jar {deep}"));
    let work = &check.exits(0).changes("check")["work"];
    assert!(
        work["loaderBytes"].as_i64().unwrap() / 1_000_000 > megabytes(&work["before"]) / 20,
        "{work}"
    );
}

#[test]
#[ignore = "needs a JVM"]
fn compare_on_work_alone_stops_after_two_pairs() {
    let [a, b] = [0, 30].map(|planted| format!("java -Dsmall.allocate={planted} -jar {}", plain()));
    let ran =
        Folder::quick().coldstart(&["compare", "--fail-on=work", "--warmup=0", &a, &b]).exits(1);
    assert!(ran.stdout.starts_with("MORE WORK: slowBean allocates 3"), "{}", ran.stdout);
    assert!(ran.stdout.contains("in 2 pairs") && !ran.stderr.contains("no verdict"), "{ran:?}");
}

#[test]
#[ignore = "needs a planted wait"]
fn a_watched_program_gets_what_the_system_counts() {
    let folder = Folder::new();
    let work = &folder.run(&[], &["sleep", "0.6"]).exits(0).report()["work"];
    assert!(ms(&work["blockedNs"]) >= 500 && ms(&work["cpuNs"]) < 200, "{work}");
    assert!(
        work["queuedNs"].is_i64() && work["allocatedBytes"].is_null() && work["loaded"].is_null()
    );

    folder.json("baseline --runs=3 -- sleep 0.1").exits(0);
    let check = folder.json("check --fail-on=work -- sleep 1.5").exits(1).changes("check");
    assert_eq!(texts(&check["work"]["findings"], "measure"), ["blockedNs"]);
    assert_eq!(
        folder.json("check --fail-on=work,startup-time -- sleep 0.1").exits(0).changes("check")["after"]
            ["runs"],
        5
    );
}

#[test]
#[ignore = "needs a planted wait"]
fn a_wait_between_the_last_import_and_the_exit_is_blocked_time() {
    let waits = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600)";
    for command in [["python3", "-c", "import time; time.sleep(0.6)"], ["node", "-e", waits]] {
        let report = Folder::new().run(&[], &command).exits(0).report();
        assert!(ms(&report["work"]["blockedNs"]) > 400, "{}", report["work"]);
    }
}
