//! The methods that a sampled start is charged to.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use crate::support::java::hidden;
use crate::support::report::{find, list, ms, texts};
use crate::support::sampled::{LOAD, SLEEP, WORK, spread_thin, start};
use crate::support::{Folder, MS, assert_contains};

#[test]
#[ignore = "needs a JVM"]
fn jvm_each_cost_without_a_step_is_named_among_the_culprits() {
    let folder = Folder::quick();
    let report = folder.run(&[], &["java", "-jar", &hidden()]).exits(0).report();
    // More rows, because a busy machine decides which are the first ten.
    let text = folder.coldstart(&["show", "--top=16"]).stdout;
    let culprits = text.split("\n\n").find(|table| table.starts_with("Culprits")).unwrap();
    for method in [
        "Broker.start",
        "Warmer.warm",
        "Announcer.announce",
        "Importer.run",
        "Vault.postProcessEnvironment",
        "Shipper.start",
        "Firewall.init",
        "Postcodes.<clinit>",
        "Auditor.postProcessAfterInitialization",
    ] {
        assert_contains(culprits, &[method]);
        let row = find(&report["code"], "name", &format!("com.example.hidden.{method}"));
        assert!(ms(&row["selfNs"]) >= 250 && row["cause"] == "sleeping", "{row}");
    }
    assert_contains(culprits, &["waits for Crawler.crawl (Crawler.java:9) → Thread.sleep"]);
    assert!(!text.contains("main cause") && report["environment"]["sampling"].is_null());
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_a_plain_main_has_its_methods_as_culprits() {
    let folder = Folder::quick();
    folder.write(
        "Plain.java",
        "class Plain {
           static void connect() throws Exception { Thread.sleep(2000); }
           static void warm() throws Exception { Thread.sleep(700); }
           public static void main(String[] args) throws Exception { connect(); warm(); }
         }",
    );
    folder.sh("javac Plain.java").exits(0);
    let report = folder.run(&["--ready-exit"], &["java", "-cp", ".", "Plain"]).exits(0).report();
    assert_eq!(texts(&report["culprits"], "label")[..2], ["Plain.connect", "Plain.warm"]);
    assert!((400..1400).contains(&ms(&report["culprits"][1]["selfNs"])), "{}", report["code"]);
    folder.coldstart(&["show"]).prints(&["Culprits, by self time", "Plain.connect"]);

    let flags = ["--ready-exit", "--no-sampling", "--save=without.json"];
    let unsampled = folder.run(&flags, &["java", "-cp", ".", "Plain"]).exits(0).report();
    assert_eq!((&unsampled["sampled"], &unsampled["code"]), (&false.into(), &json!([])));
    let diff = folder.coldstart(&["diff", "without.json", "coldstart.json"]).exits(0).stdout;
    assert!(!diff.contains("sampl"), "{diff}");
}

#[test]
fn a_sample_goes_to_own_code_or_to_where_its_library_was_entered() {
    let pointcut: &[&str] = &[
        "java.util.HashMap.get(HashMap.java:1)",
        "org.springframework.util.ClassUtils.forName(ClassUtils.java:1)",
        "org.aspectj.weaver.World.resolve(World.java:1)",
        "org.aspectj.weaver.tools.Pointcut.matches(Pointcut.java:1)",
        "org.springframework.aop.support.AopUtils.canApply(AopUtils.java:1)",
        LOAD[3],
        LOAD[4],
    ];
    let lines =
        start(&[("a", &[(300, SLEEP), (100, WORK)]), ("b", &[(200, pointcut), (50, WORK)])], &[]);
    let report = Folder::new().show(lines).exits(0).report();
    let rows = list(&report["code"])
        .iter()
        .map(|it| json!([it["name"], it["library"], ms(&it["selfNs"]), it["samples"]]));
    assert_eq!(
        json!(Vec::from_iter(rows)),
        json!([
            ["com.shop.Cache.fill", "application", 300, 30],
            ["org.aspectj.weaver.tools.Pointcut.matches", "AspectJ", 200, 20],
            ["com.shop.Cache.read", "application", 150, 15],
        ])
    );
}

#[test]
fn a_cost_that_is_spread_over_hundreds_of_beans_is_summed() {
    let folder = Folder::new();
    let report = folder.show(spread_thin(WORK)).exits(0).report();
    assert_eq!(report["code"][0]["selfNs"], 1000 * MS);
    folder.coldstart(&["show", "input"]).prints(&["com.shop.Cache.read", "in 100 steps"]);

    // Without what the ten culprits of 2 ms hold, and above them.
    let light = spread_thin(WORK) + "@coldstart/1 0 7 1 fact why.light true\n";
    assert_eq!(folder.show(light).exits(0).report()["spreadThin"][0]["selfNs"], 980 * MS);
    let text = folder.coldstart(&["show", "input"]).stdout;
    let mut culprits = text.lines().skip_while(|line| !line.starts_with("Culprits"));
    assert_contains(culprits.nth(1).unwrap(), &["com.shop.Cache.read", "in 98 steps"]);
    assert!(!text.contains("Code, by") && !text.contains("main cause"), "{text}");
    let folded = folder.coldstart(&["show", "--format=folded", "input"]).stdout;
    assert_eq!(folded.lines().filter(|line| line.ends_with(" 2000000")).count(), 500);
}

/// A bean waits for 500 ms. Each other thread is in its frame at the samples from 15 ms to that time.
fn awaited(others: &[(&str, &str, i64)]) -> Value {
    let parked: &[&str] = &["jdk.internal.misc.Unsafe.park", SLEEP[1]];
    let mut lines = start(&[("cache", &[(500, parked), (50, WORK)])], &[]);
    for ((thread, frame, until), id) in others.iter().zip(100..) {
        lines += &format!("@coldstart/1 0 7 1 frame {id} {frame}(A.java:1)\n");
        for at in (15..=*until).step_by(10) {
            lines += &format!("@coldstart/1 {} 7 1 beside {thread} {id}\n", at * MS);
        }
    }
    Folder::new().show(lines).exits(0).report()["culprits"][0]["why"]["awaited"].clone()
}

#[test]
fn a_wait_is_followed_to_the_thread_whose_work_ended_with_it() {
    let [accepts, polls] =
        [("http", "org.web.Acceptor.run", 505), ("own", "com.shop.Poll.run", 505)];
    let (early, last) =
        (("early", "com.shop.Short.run", 95), ("pool-1", "org.lib.Index.build", 495));
    assert_eq!(
        awaited(&[accepts, polls, early, last]),
        json!({
            "thread": "pool-1", "method": "org.lib.Index.build", "library": "org.lib",
            "cause": "computing", "waitNs": 500 * MS,
            "path": [{"name": "org.lib.Index.build", "file": "A.java", "line": 1, "library": "org.lib"}]
        })
    );
    assert_eq!(awaited(&[accepts, polls]), Value::Null);
}

/// The same, for threads that are each in a stack, outermost first, through a range of time.
fn blamed(others: &[(&str, &[&str], RangeInclusive<i64>)], goes_on: bool) -> Value {
    let parked: &[&str] = &["jdk.internal.misc.Unsafe.park", SLEEP[1]];
    let stacks = [(500, parked), (50, WORK)];
    let mut lines = start(&[("cache", &stacks[..1 + usize::from(goes_on)])], &[]);
    let mut next = 100..;
    for (thread, stack, time) in others {
        let mut ids = String::new();
        for (frame, id) in stack.iter().zip(&mut next) {
            lines += &format!("@coldstart/1 0 7 1 frame {id} {frame}(A.java:1)\n");
            ids += &format!(" {id}");
        }
        for at in time.clone().step_by(10) {
            lines += &format!("@coldstart/1 {} 7 1 beside {thread}{ids}\n", at * MS);
        }
    }
    let awaited = &Folder::new().show(lines).exits(0).report()["culprits"][0]["why"]["awaited"];
    json!([awaited["thread"], awaited["waitNs"].as_i64().map(|it| it / MS)])
}

#[test]
fn a_wait_is_never_blamed_on_a_thread_that_was_idle() {
    let nobody = json!([null, null]);
    let (works, naps): (&[&str], &[&str]) =
        (&["com.shop.Job.work"], &["com.shop.Job.loop", "java.lang.Thread.sleep"]);
    let takes: &[&str] = &["com.shop.Queue.drain", "jdk.internal.misc.Unsafe.park"];

    let polls = [("poll", naps, 15..=195), ("poll", works, 205..=205), ("poll", naps, 215..=505)];
    assert_eq!(blamed(&polls, true), nobody, "it woke once");
    assert_eq!(blamed(&[("queue", takes, 15..=495)], false), nobody, "it waits for good");
    let woken = [("queue", takes, 15..=495), ("queue", works, 505..=505)];
    assert_eq!(blamed(&woken, true), nobody, "it was woken afterwards");
    assert_eq!(blamed(&[("early", works, 15..=95)], true), nobody, "it was done long before");
    assert_eq!(blamed(&[("late", works, 495..=495)], true), nobody, "it was seen once");

    assert_eq!(blamed(&[("late", works, 305..=495)], true), json!(["late", 200]));
    let with_worker = [("queue", takes, 15..=495), ("pool", naps, 15..=495)];
    assert_eq!(blamed(&with_worker, false), json!(["pool", 500]));
}

#[test]
fn a_bean_is_not_explained_by_its_own_class() {
    let lines = start(&[("cache", &[(300, SLEEP)]), ("other", &[(200, SLEEP)])], &[]);
    let report = Folder::new()
        .show(lines + "@coldstart/1 0 7 1 bean cache type=com.shop.Cache\n")
        .exits(0)
        .report();
    let behind = |label| texts(&find(&report["culprits"], "label", label)["code"], "name");
    assert_eq!([behind("cache"), behind("other")], [vec![], vec!["com.shop.Cache.fill"]]);
}

#[test]
fn the_first_connection_of_a_pool_is_not_charged_to_the_code_that_asked() {
    let [pool, asks] = ["com.zaxxer.hikari.pool.HikariPool.<init>(HikariPool.java:1)", SLEEP[1]];
    let connects: &[&str] = &["sun.nio.ch.Net.connect0", pool, asks];
    let own_inside: &[&str] = &["com.shop.Vault.password(Vault.java:1)", pool, asks];
    let lines = start(&[("cache", &[(500, connects), (200, own_inside)])], &[]);
    let folder = Folder::new();
    let report = folder.show(lines).exits(0).report();
    let rows = list(&report["culprits"][0]["code"])
        .iter()
        .map(|it| json!([it["name"], it["firstUse"], ms(&it["selfNs"])]));
    assert_eq!(
        json!(Vec::from_iter(rows)),
        json!([
            ["com.zaxxer.hikari.pool.HikariPool.<init>", "the pool's first connection", 500],
            ["com.shop.Vault.password", null, 200],
        ])
    );
    let text =
        "Cache.fill (Cache.java:7) → HikariPool.<init>  the pool's first connection · network";
    folder.coldstart(&["show", "input"]).prints(&[text]);
}
