//! `coldstart compare`: its verdicts on a fake launcher, and then its real starts.

use serde_json::json;

use crate::support::fake::{End, Fake, Planned, taking};
use crate::support::java::plain;
use crate::support::report::{list, ms, texts, warnings};
use crate::support::{Folder, await_stderr, finish, signal};

/// Each command is the milliseconds of its step `index`, with up to 4 more that differ from start to start.
fn timed() -> Fake {
    Fake::new(|launch, at| {
        let index = launch.command[0].parse::<i64>().unwrap() + (at * at % 5) as i64;
        Planned { steps: vec![("load", 100), ("index", index)], ..Planned::default() }
    })
}

/// A for each start of the command 900, and B for any other.
fn order(fake: &Fake) -> String {
    String::from_iter(fake.started(|launch| if launch.command[0] == "900" { 'A' } else { 'B' }))
}

#[test]
fn a_slowdown_fails_as_soon_as_it_is_known_and_is_named() {
    let fake = timed();
    let ran = fake.coldstart("compare --format=json 900 1900").exits(1);
    let json = ran.says(&["Warmed up. 9 to 20 pairs will take 27 s to 60 s."]).changes("compare");
    assert_eq!((&json["verdict"], &json["passed"]), (&"slower".into(), &false.into()));
    let [low, ratio, high] = ["low", "ratio", "high"].map(|key| json[key].as_f64().unwrap());
    assert!([1.99, low, ratio, high, 2.01].is_sorted(), "{json}");
    assert_eq!((&json["pairs"], list(&json["samples"]).len()), (&9.into(), 9));
    assert_eq!(json["changes"][0]["label"], "index");

    let order = order(&fake);
    let (warm_up, measured) = order.split_at(2);
    assert_eq!((warm_up, measured.len()), ("AB", 18));
    assert!(
        measured.as_bytes().chunks_exact(4).all(|four| four == b"ABBA" || four == b"BAAB"),
        "{order}"
    );
}

#[test]
fn a_gain_passes_and_reads_as_a_comment() {
    timed().coldstart("compare --format=markdown --runs=7 1900 900").exits(0).prints(&[
        "**FASTER: B takes 0.50",
        "in 7 pairs**",
        "| Runs | median ms |",
        "`index`",
        "A: 1900",
    ]);
}

#[test]
fn the_seed_decides_the_order() {
    let order = |seed: u32| {
        let fake = timed();
        fake.coldstart(&format!("compare --runs=16 --seed={seed} 900 901")).exits(0);
        order(&fake)
    };
    assert_eq!(order(5), order(5));
    assert_ne!(order(5), order(6));
}

#[test]
fn same_says_what_it_rules_out() {
    let ran = timed().coldstart("compare --fail-on=inconclusive 900 900");
    ran.exits(0).prints(&["SAME: B takes", "in 9 pairs", "That rules out"]);
}

#[test]
fn runs_that_ran_out_say_what_they_could_have_seen_and_fail_only_on_request() {
    let erratic = Fake::new(|_, at| taking([1000, 700, 1400][at % 3]));
    let json = erratic.coldstart("compare --format=json a b").exits(0).changes("compare");
    assert_eq!((&json["verdict"], &json["pairs"]), (&"inconclusive".into(), &20.into()));
    assert!(json["smallestVisibleChange"].as_f64().unwrap() > 0.3, "{json}");
    erratic.coldstart("compare --fail-on=inconclusive a b").exits(1).prints(&[
        "INCONCLUSIVE",
        "may be anything from",
        "can detect a change of about",
    ]);
}

#[test]
fn max_time_begins_no_pair_that_would_end_later_but_for_the_first() {
    // The warm-up and each pair take 3 s.
    for (time, pairs) in [("1ms", 1), ("14s", 3), ("16s", 4)] {
        let ran = timed().coldstart(&format!("compare --format=json --max-time={time} 900 1900"));
        let json = ran.changes("compare");
        assert_eq!((&json["pairs"], warnings(&json)), (&pairs.into(), vec!["out-of-time"]));
    }
}

#[test]
fn time_that_ran_out_before_a_verdict_is_no_pass() {
    let compare = |words| timed().coldstart(&format!("compare --format=json {words} 900 1900"));
    let short = compare("--max-time=28s").exits(2).says(&["ran out before there was an answer"]);
    let json = short.changes("compare");
    assert_eq!((&json["pairs"], &json["passed"]), (&8.into(), &false.into()));
    compare("--max-time=28s --fail-on=inconclusive").exits(1);
    compare("--max-time=40s --runs=100").exits(1);
    timed()
        .coldstart("compare --max-time=40s --runs=100 900 900")
        .exits(0)
        .says(&["ran out after"]);
}

#[test]
fn the_verdict_on_work_comes_early_and_ends_the_pairs_only_where_it_is_armed() {
    let fake = Fake::new(|launch, _| Planned {
        facts: vec![format!("work.allocatedBytes {}000000", launch.command[0])],
        ..taking(1000)
    });
    let ran = fake.coldstart("compare --format=json 100 130").exits(0);
    let unarmed = ran.says(&["So far, more work: "]).changes("compare");
    assert_eq!((&unarmed["pairs"], &unarmed["work"]["verdict"]), (&9.into(), &"more".into()));
    let armed = fake.coldstart("compare --format=json --fail-on=work,slower 100 130");
    assert_eq!(armed.exits(1).changes("compare")["pairs"], 2);
    fake.coldstart("compare --fail-on=work 100 100").exits(0).prints(&["in 2 pairs"]);
}

#[test]
fn a_pair_that_ctrl_c_cuts_short_counts_for_neither_side() {
    for last in [6, 7] {
        let fake = Fake::new(move |_, at| {
            taking(100).and(if at == last { End::Interrupted } else { End::Ready })
        });
        let json = fake.coldstart("compare --format=json a b").exits(130).changes("compare");
        assert_eq!(
            json!([json["pairs"], json["before"]["runs"], json["after"]["runs"]]),
            json!([2, 2, 2])
        );
    }
}

#[test]
fn a_side_that_only_exits_has_failed_where_the_same_command_says_that_it_is_ready() {
    let fake = Fake::new(|launch, _| {
        taking(100).and(if launch.settings.cwd.is_some() { End::Ready } else { End::Exits })
    });
    let ran = fake.coldstart("compare --cwd-a=. app app").exits(3).prints(&["as A did"]);
    ran.says(&["B did not become ready"]);
    fake.coldstart("compare --cwd-a=. app other").exits(0);
}

/// `sh app NAME SECONDS` notes that it ran, and spends that long in its step `index`.
fn with_app() -> Folder {
    let folder = Folder::quick();
    let script = r#"printf %s "$1" >> order
        printf 'begin load\nend\nbegin index\n' >> "$COLDSTART_EVENTS"; sleep "$2"
        printf 'end\nready\n' >> "$COLDSTART_EVENTS""#;
    folder.write("app", script);
    folder
}

const QUICK: &str = "sh app A 0.01";

#[test]
#[ignore = "needs a planted wait"]
fn a_real_slowdown_is_named_and_too_few_pairs_have_no_interval() {
    let (folder, slow) = (with_app(), "sh app B 0.5");
    let ran = folder.coldstart(&["compare", "--format=json", "--runs=7", QUICK, slow]).exits(1);
    let json = ran.changes("compare");
    assert!(json["ratio"].as_f64().unwrap() > 2.0, "{json}");
    assert_eq!((&json["changes"][0]["label"], folder.read("order").len()), (&"index".into(), 16));

    let ran =
        folder.coldstart(&["compare", "--format=json", "--runs=1", "--warmup=0", QUICK, slow]);
    let ran = ran.exits(0).says(&["can give no verdict", "a verdict takes at least 7 pairs"]);
    let json = ran.changes("compare");
    assert_eq!((&json["verdict"], &json["pairs"]), (&"inconclusive".into(), &1.into()));
    assert!(
        json["low"].is_null() && json["high"].is_null() && json["explanation"]["kind"] == "none"
    );
}

#[test]
fn one_file_sets_the_runs_of_check_and_the_pairs_of_compare() {
    let folder = with_app();
    folder.write(
        "coldstart.toml",
        "runs = 3\nmax-pairs = 2\nfail-on = ['startup-time', 'inconclusive']",
    );
    let pairs = |flags: &[&str]| {
        let ran = folder.coldstart(&[&["compare", "--format=json", QUICK, QUICK], flags].concat());
        ran.exits(1).valid("compare")["pairs"].clone()
    };
    assert_eq!((pairs(&[]), pairs(&["--runs=1"])), (2.into(), 1.into()));
}

#[test]
fn a_side_that_fails_gets_its_own_report() {
    let folder = with_app();
    let fails_later = "sh -c 'test -e once && { echo no database; exit 4; }; touch once'";
    let ran = folder.coldstart(&["compare", "--format=json", QUICK, fails_later]).exits(3);
    let report = ran.says(&["B did not become ready"]).report();
    assert_eq!(
        (&report["outcome"], &report["failure"]["output"][0]),
        (&"exited".into(), &"no database".into())
    );
}

#[test]
fn ctrl_c_reports_the_pairs_so_far() {
    let folder = with_app();
    let stalls =
        "sh -c 'echo >> count; [ $(wc -l < count) -lt 4 ] || { echo stalled; sleep 600; }'";
    let mut child = folder
        .command(&["compare", "--format=json", "--show-output", QUICK, stalls])
        .spawn()
        .unwrap();
    await_stderr(&mut child, "stalled");
    signal(child.id(), "INT");
    let json = finish(child).exits(130).changes("compare");
    assert_eq!(
        (&json["pairs"], &json["before"]["runs"], &json["after"]["runs"]),
        (&2.into(), &2.into(), &2.into())
    );
    assert!(texts(&json["warnings"], "code").contains(&"interrupted"));
}

#[test]
fn a_side_has_its_commit_though_the_cleanup_removes_its_checkout() {
    let folder = Folder::new();
    let commit = "git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m first";
    let made = folder.sh(&format!("git init -q main; cd main; {commit}; git rev-parse HEAD"));
    let ran = folder.coldstart(&[
        "compare",
        "--format=json",
        "--runs=1",
        "--cwd-a=main",
        "--cleanup=rm -rf main",
        "true",
        "true",
    ]);
    assert_eq!(ran.exits(0).changes("compare")["before"]["commit"], made.exits(0).stdout.trim());
}

#[test]
fn commands_are_words_and_no_shell_sees_them() {
    let folder = Folder::quick();
    folder.write("main/app", "touch \"$1\"");
    folder
        .coldstart(&["compare", "--runs=1", "--cwd-a=main", "sh app 'a b'", "touch $HOME"])
        .exits(0);
    assert!(folder.has("main/a b") && folder.has("$HOME"));
    for (b, message) in [
        ("'open", "B: a quote"),
        (" ", "B: the command is empty"),
        ("make && ./app", "`&&` needs a shell"),
        ("no-such-program", "B: cannot start `no-such-program`"),
    ] {
        folder.coldstart(&["compare", "true", b]).exits(2).says(&[message]);
    }
    folder.coldstart(&["compare", "--runs=1001", "true", "true"]).exits(2).says(&["limit of 1000"]);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_a_spring_application_shows_its_bean_and_its_new_ones() {
    let jar = plain();
    let (a, b) = (
        format!("java -jar {jar}"),
        format!("java -Dsmall.bean=6000 -Dspring.jmx.enabled=true -jar {jar}"),
    );
    let ran =
        Folder::quick().coldstart(&["compare", "--format=json", "--runs=1", "--warmup=0", &a, &b]);
    let json = ran.exits(0).changes("compare");
    assert!(json["changes"][0]["label"] == "slowBean" && ms(&json["changes"][0]["deltaNs"]) > 5000);
    assert!(list(&json["newBeans"]).contains(&"mbeanExporter".into()));
    assert_eq!(texts(&json["environment"], "name"), ["JVM flags"]);
}
