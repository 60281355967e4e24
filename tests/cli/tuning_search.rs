//! The search of `tune`, on a fake JVM whose flags have known effects.

use coldstart::model::launch::Launch;
use serde_json::{Value, json};

use crate::support::fake::{End, Fake, Planned, taking};
use crate::support::report::{list, ms, texts, warnings};
use crate::support::{Folder, Ran, assert_contains};
use crate::tuning::{assert_remark, trial};

/// What a start gains by a word that begins so, out of 10 s.
const GAINS: [(&str, i64); 7] = [
    ("-XX:SharedArchiveFile=", 3000),
    ("-XX:AOTCache=", 5000),
    ("-XX:TieredStopAtLevel=1", 1000),
    ("-Dspring.main.lazy-initialization=true", 2000),
    ("-Dquick", 800),
    ("-Dslow", -3000),
    ("-Dstuck", -9_999_999),
];

fn value<'a>(launch: &'a Launch, flag: &str) -> Option<&'a str> {
    launch.command.iter().find_map(|word| word.strip_prefix(flag))
}

/// A Spring application in plain jars. It writes the archives and the log of classes that it is asked for.
fn jvm(launch: &Launch) -> Planned {
    for flag in ["-XX:ArchiveClassesAtExit=", "-XX:AOTCacheOutput="] {
        value(launch, flag).into_iter().for_each(|file| std::fs::write(file, "").unwrap());
    }
    if let Some(log) = value(launch, "-Xlog:class+load=info:file=") {
        let file = log.split_once(":none").unwrap().0.replace("%p", "7");
        std::fs::write(file, "com.example.App source: shared objects file").unwrap();
    }
    let gain: i64 =
        GAINS.iter().filter(|(flag, _)| value(launch, flag).is_some()).map(|it| it.1).sum();
    let facts =
        ["jdk 25", "boot 3.5.0", "packaging extracted jar", "spring.runAt 0", "jvm.startAt 0"];
    let end = if value(launch, "-Dbroken").is_some() { End::Crashes } else { End::Ready };
    Planned { facts: facts.map(str::to_owned).into(), ..taking(10_000 - gain).and(end) }
}

fn tune_on(fake: &Fake, folder: &Folder, flags: &str) -> Ran {
    fake.coldstart(&format!("tune --out={} {flags} -- java App", folder.path("out").display()))
}

fn tuned(flags: &str) -> Value {
    let fake = Fake::new(|launch, _| jvm(launch));
    tune_on(&fake, &Folder::new(), &format!("--format=json {flags}")).exits(0).valid("tune")
}

fn percent(ratio: &Value) -> i64 {
    (ratio.as_f64().unwrap() * 100.0).round() as i64
}

#[test]
fn the_best_packaging_carries_the_other_remedies_and_the_winners_are_measured_afresh() {
    let (fake, folder) = (Fake::new(|launch, _| jvm(launch)), Folder::new());
    let flags = "--only=cds,aot-cache,c1-only --allow=c1-only --try=quick=-Dquick";
    let ran = tune_on(&fake, &folder, &format!("--format=json {flags}")).exits(0);
    let tuned = ran.says(&["Trying cds, aot-cache, c1-only, quick: some"]).valid("tune");
    assert_remark(&tuned, "cds", "inconclusive", "dropped after 2 pairs, behind aot-cache");
    assert_eq!(trial(&tuned, "c1-only")["onTopOf"], json!(["aot-cache"]));
    assert_eq!(percent(&trial(&tuned, "c1-only")["ratio"]), 80);

    let (best, ladder) = (&tuned["best"], list(&tuned["best"]["ladder"]));
    assert_eq!(texts(&best["ladder"], "remedy"), ["aot-cache", "c1-only", "quick"]);
    assert_eq!(Vec::from_iter(ladder.iter().map(|it| ms(&it["totalNs"]))), [5000, 4000, 3200]);
    assert_eq!(Vec::from_iter(ladder.iter().map(|it| percent(&it["adds"]["ratio"]))), [50, 80, 80]);
    assert_eq!((percent(&best["ratio"]), &best["verdict"]), (32, &json!("faster")));
    assert_eq!(tuned["starts"], fake.started(|_| ()).len());
    assert_eq!(folder.sh("ls out").stdout, "Dockerfile\nclasses-3.aot\nstart.sh\n");
    tune_on(&fake, &folder, flags).exits(0).prints(&[
        "10.0 s → 3.20 s with aot-cache + c1-only + quick: -68.0%",
        "Measured afresh in 8 pairs",
    ]);
}

#[test]
fn a_change_of_behaviour_needs_leave() {
    let held_back = tuned("--only=lazy --try=quick=-Dquick");
    assert_remark(&held_back, "lazy-beans", "faster", "`--allow lazy-beans`");
    assert_eq!(held_back["best"]["command"], json!(["java", "-Dquick", "App"]));
    assert_contains(&held_back["notes"].to_string(), &["The work that lazy beans do"]);
    assert_eq!(
        tuned("--only=lazy --try=quick=-Dquick --allow=LAZY")["best"]["command"],
        json!(["java", "-Dspring.main.lazy-initialization=true", "-Dquick", "App"])
    );
}

#[test]
fn a_remedy_that_fails_hangs_or_does_not_fit_is_a_row_and_the_search_goes_on() {
    let tuned =
        tuned("--only=deferred-jpa --try=broken=-Dbroken --try=stuck=-Dstuck --try=quick=-Dquick");
    assert_remark(&tuned, "broken", "failed", "no database");
    assert_remark(&tuned, "stuck", "failed", "it hung: not ready after 70.0 s");
    assert_remark(&tuned, "deferred-jpa", "skipped", "no Spring Data JPA");
    assert_eq!(tuned["best"]["remedies"], json!(["quick"]));
}

#[test]
fn what_cannot_win_is_dropped_and_the_users_remedy_takes_the_place_of_one_with_its_name() {
    let tuned = tuned("--only=deferred --try=lazy-beans=-Dslow");
    assert_remark(&tuned, "lazy-beans", "inconclusive", "dropped after 2 pairs: too little gain");
    assert_eq!(trial(&tuned, "lazy-beans")["price"], "yours to judge");
    assert_eq!((&tuned["best"]["remedies"], &tuned["starts"]), (&json!([]), &json!(5)));
}

#[test]
fn a_gain_that_does_not_repeat_stays_out_of_the_best_command() {
    // The first look and the pairs that choose it.
    let fake = Fake::new(|launch, at| match at {
        ..=4 => jvm(launch),
        _ => Planned { steps: vec![("load", 10_000)], ..jvm(launch) },
    });
    let flags = "--format=json --runs=2 --only=lazy --allow=lazy";
    let tuned = tune_on(&fake, &Folder::new(), flags).exits(0).valid("tune");
    assert_eq!(tuned["best"]["remedies"], json!([]));
    assert_contains(&tuned["notes"].to_string(), &["Measured afresh, lazy-beans showed no gain."]);
}

#[test]
fn max_time_stops_even_a_start_that_is_under_way() {
    let fake = Fake::new(|launch, _| jvm(launch));
    let flags = "--format=json --only=deferred-jpa --try=stuck=-Dstuck --max-time=60s";
    let tuned = tune_on(&fake, &Folder::new(), flags).exits(2).valid("tune");
    assert_remark(&tuned, "stuck", "skipped", "ended before it was measured");
    assert_eq!(warnings(&tuned), ["out-of-time"]);
    assert!(coldstart::launch::Launcher::now(&fake).as_secs() <= 60);

    tune_on(&fake, &Folder::new(), "--max-time=9s")
        .exits(2)
        .says(&["before the first start was ready"]);
}

#[test]
fn ctrl_c_gives_the_winner_so_far_and_a_failure_of_the_given_command_gives_its_report() {
    let ending = |end| {
        // After the first look and the 8 pairs that chose it.
        let is_given = |launch: &Launch| launch.command.len() == 2;
        let fake = Fake::new(move |launch, at| {
            jvm(launch).and(if at > 16 && is_given(launch) { end } else { End::Ready })
        });
        tune_on(&fake, &Folder::new(), "--format=json --only=lazy --allow=lazy")
    };
    let best = &ending(End::Interrupted).exits(130).valid("tune")["best"];
    assert_eq!(
        (&best["remedies"], &best["measuredAfresh"]),
        (&json!(["lazy-beans"]), &json!(false))
    );
    let ran = ending(End::Crashes).exits(3).says(&["the command as given did not become ready"]);
    assert_eq!(ran.report()["outcome"], "exited");
}

#[test]
fn an_earlier_result_stays_whole_until_a_new_one_is() {
    let folder = Folder::new();
    let out = folder.path("out");
    let tune = |end: End| {
        let script = out.join("start.sh");
        let earlier = std::fs::read_to_string(&script).ok();
        let fake = Fake::new(move |launch, at| {
            // So it would after a KILL.
            assert_eq!(std::fs::read_to_string(&script).ok(), earlier);
            let archive =
                earlier.iter().flat_map(|it| it.split([' ', '='])).find(|it| it.ends_with(".jsa"));
            assert!(archive.is_none_or(|it| std::path::Path::new(it).exists()));
            let is_given = launch.command.len() == 2;
            jvm(launch).and(if at > 2 && is_given { end } else { End::Ready })
        });
        fake.coldstart(&format!("tune --out={} --only=cds -- java App", out.display()))
    };
    let files = || folder.sh("cd out; find . -type f ! -name .gitignore | sort | xargs").stdout;
    tune(End::Ready).exits(0);
    let (script, first) = (folder.read("out/start.sh"), "./Dockerfile ./classes-1.jsa ./start.sh");
    folder.write("out/mine", "");
    for (end, code) in [(End::Interrupted, 130), (End::Crashes, 3)] {
        tune(end).exits(code).says(&["start.sh stays as it was"]);
        assert_eq!(folder.read("out/start.sh"), script);
        assert!(first.split(' ').all(|file| files().contains(file)));
    }
    tune(End::Ready).exits(0);
    assert_eq!(files(), "./Dockerfile ./mine ./start.sh ./tuned-2/classes-1.jsa\n");
    assert_contains(&folder.read("out/start.sh"), &["out/tuned-2/classes-1.jsa"]);
}
