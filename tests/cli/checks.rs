//! `check`, and each of its gates at its limits.

use crate::event_lines::lines;
use crate::support::dump::{of_beans, probed};
use crate::support::java::orders;
use crate::support::report::{list, ms, texts};
use crate::support::{BASELINE, Folder, Ran, assert_contains, in_project};

fn check(before: &str, after: &str, flags: &str) -> Ran {
    let folder = Folder::new();
    folder.write("before", before).write("after", after).json("baseline before").exits(0);
    let written = folder.read(BASELINE);
    let ran = folder.json(format!("check after {flags}").trim_end());
    assert!(folder.read(BASELINE) == written, "check never writes to the baseline");
    ran
}

#[test]
fn startup_time_needs_both_limits_and_they_are_inclusive() {
    for (before, after, flags, code) in [
        (2500, 3000, "", 1),
        (2500, 2999, "", 0),
        (1000, 1499, "", 0),
        (10_000, 11_999, "", 0),
        (10_000, 12_000, "", 1),
        (3000, 1000, "", 0),
        (1000, 1070, "--max-increase=70ms --max-increase-percent=7%", 1),
        (1000, 1000, "--max-increase=0 --max-increase-percent=0", 0),
    ] {
        let json = check(&of_beans(&[("a", before)]), &of_beans(&[("a", after)]), flags)
            .exits(code)
            .changes("check");
        assert_eq!(
            (json["passed"] == true, texts(&json["gates"], "name")),
            (code == 0, vec!["startup-time"])
        );
    }
}

#[test]
fn slow_bean_is_on_self_time() {
    for (before, after, code) in
        [(99, 121, 1), (99, 120, 0), (100, 199, 0), (100, 200, 1), (400, 599, 0), (400, 600, 1)]
    {
        check(&of_beans(&[("a", before)]), &of_beans(&[("a", after)]), "--fail-on=slow-bean")
            .exits(code);
    }
    let (before, after) = (of_beans(&[("a", 5)]), of_beans(&[("a", 5), ("b", 60)]));
    check(&before, &after, "--fail-on=slow-bean").exits(0);
    check(&before, &after, "--fail-on=slow-bean --slow-bean=50ms --slow-bean-margin=5ms")
        .exits(1)
        .prints(&["b is new"]);
}

#[test]
fn bean_count_is_on_the_definitions() {
    let (before, after) =
        (probed(1, &[("a", 5)], &[]), probed(1, &[("a", 5), ("b", 1), ("c", 1)], &[]));
    check(&before, &after, "--max-new-beans=2").exits(0);
    check(&before, &after, "--fail-on=bean-count --max-new-beans=1")
        .exits(1)
        .prints(&["New: b, c"]);
    check(&after, &before, "--fail-on=bean-count").exits(0);
    let dump = of_beans(&[("a", 5)]);
    check(&dump, &dump, "--fail-on=bean-count").exits(2).says(&["cannot judge this start"]);
}

fn marked(load: i64) -> String {
    let (loaded, ready) =
        (format!("{} 7 1 mark loaded", 10 + load), format!("{} 7 1 ready", 15 + load));
    let ended = loaded.replace("mark loaded", "end 1");
    lines(&["10 7 1 process 0", "10 7 1 mark main", "10 7 1 begin 1 load", &ended, &loaded, &ready])
}

#[test]
fn a_budget_needs_no_baseline_unless_one_is_named() {
    let folder = Folder::new();
    folder.write("run", marked(200));
    for (budget, code) in [
        ("215ms", 0),
        ("214ms", 1),
        ("main..loaded=200ms", 0),
        ("main..loaded=199ms", 1),
        ("loaded..ready=5ms", 0),
        ("..main=9ms", 1),
    ] {
        let json =
            folder.json(&format!("check run --budget={budget}")).exits(code).changes("check");
        assert_eq!(texts(&json["gates"], "name"), ["budget"]);
    }
    folder
        .json("check run --budget=main..typo=1s")
        .exits(2)
        .says(&["no mark `typo`", "main, loaded"]);
    folder.json("check run --budget=loaded..main=1s").exits(2).says(&["comes before"]);
    folder
        .json("check run --budget=1s --baseline=absent.json")
        .exits(2)
        .says(&["no baseline absent.json"]);
    folder.json("check run --budget=1s --fail-on=startup-time").exits(2).says(&["no baseline"]);
    folder.json("check run --fail-on=budget").exits(2).says(&["Give one with --budget"]);
    folder.json("check run").exits(2).says(&["no baseline", "coldstart baseline"]);
}

#[test]
#[ignore = "needs a planted wait"]
fn programs_with_marks_and_with_only_a_total() {
    let json = check(&marked(200), &marked(900), "--fail-on=startup-time,slow-bean")
        .exits(1)
        .changes("check");
    assert!(list(&json["gates"]).iter().all(|gate| gate["passed"] == false));
    assert_eq!(
        (&json["changes"][0]["label"], ms(&json["changes"][0]["deltaNs"])),
        (&"load".into(), 700)
    );

    let folder = Folder::new();
    folder.json("baseline --ready-exit --runs=3 -- true").exits(0);
    let json = folder.json("check --ready-exit --runs=1 -- sleep 1.5").exits(1).changes("check");
    assert_eq!(json["explanation"]["kind"], "unknown");
    folder.json("check --fail-on=slow-bean -- true").exits(2).says(&["cannot judge this start"]);
}

#[test]
fn no_stale_status_survives() {
    let folder = Folder::new();
    folder.write("good", marked(200)).write("bad", marked(900)).json("baseline good").exits(0);
    for (arguments, code, status) in [
        ("good", 0, Some("PASS\n")),
        ("bad --budget=1ms", 1, Some("FAIL:startup-time,budget\n")),
        ("absent", 2, None),
        ("good --fail-on=typo", 2, None),
        ("-- false", 3, None),
    ] {
        folder
            .write("status", "PASS (stale)")
            .json(&format!("check --status-file status {arguments}"))
            .exits(code);
        assert_eq!(
            folder.has("status").then(|| folder.read("status")).as_deref(),
            status,
            "{arguments}"
        );
    }
    folder.json(&format!("check good --status-file={BASELINE}")).exits(2);
    folder
        .write("status", "PASS")
        .write("coldstart.toml", "status-file = 'status'\nruns = ")
        .json("check good")
        .exits(2);
    assert!(!folder.has("status") && folder.has(BASELINE));
}

#[test]
fn no_stale_report_survives_and_nothing_else_is_removed() {
    let folder = Folder::new();
    folder.write("good", marked(200)).coldstart(&["baseline", "good"]).exits(0);
    let files = ["r.html", "r.json", "r.md", "r.txt", "r.xml"];
    let outputs = "-o r.html -or.json --output r.md --output=r.txt -o r.xml";
    let in_settings = "output = [\n 'r.html', 'r.json',\n 'r.md', 'r.txt', 'r.xml',\n]\n";
    folder.sh(&format!("coldstart check good {outputs}; mkdir earlier; mv r.* earlier")).exits(0);
    for (settings, command) in [
        (String::new(), format!("check absent {outputs}")),
        (String::new(), format!("check good {outputs} --fail-on=typo")),
        (String::new(), format!("compare true nowhere {outputs}")),
        (String::new(), format!("show good {outputs}")),
        (in_settings.to_owned(), "check good --baseline absent".to_owned()),
        (format!("{in_settings}runs = "), "check good".to_owned()),
    ] {
        folder
            .write("coldstart.toml", settings)
            .sh(&format!("cp earlier/* .; coldstart {command}"))
            .exits(2);
        assert!(files.iter().all(|file| !folder.has(file)), "{command}");
    }

    folder.write("coldstart.toml", "").write("mine.txt", "PASSWORD=a\n");
    let killed = "cp earlier/* .; coldstart check -o r.html -- sh -c 'kill -KILL $PPID' || true";
    folder.sh(killed).exits(0);
    assert_eq!(folder.read("r.html"), "");
    folder.sh("chmod 600 r.md; coldstart check good -o r.md; stat -c %a r.md").prints(&["600"]);
    folder.sh("coldstart check --help -o r.md; coldstart check absent -o mine.txt").exits(2);
    assert!(folder.has("r.md") && folder.has("mine.txt"));
}

#[test]
fn no_output_replaces_the_settings_the_variables_the_program_or_the_source() {
    let folder = Folder::new();
    let files = [
        ("coldstart.toml", "runs = 1"),
        ("a.env", "A=b"),
        ("app", "exit 0"),
        ("log", &marked(200)),
    ];
    files.iter().for_each(|(name, text)| _ = folder.write(name, text));
    for (name, text) in files {
        let subject = if name == "log" { "log" } else { "--env-file a.env -- sh app" };
        for flag in ["--format=text -o", "--status-file", "--save"] {
            if (name, flag) != ("log", "--save") {
                folder.sh(&format!("coldstart check --budget 9s {flag} {name} {subject}")).exits(2);
                assert_eq!(folder.read(name), text, "{flag}");
            }
        }
    }
    folder.sh("coldstart compare -o app 'sh app' true").exits(2).says(&["would replace"]);
}

#[test]
fn no_text_of_a_program_is_a_command_to_a_ci_server() {
    let folder = Folder::new();
    let names = ["::error::x", " ::add-mask::y", "a ##[error]x", "##vso[task.complete]"];
    let lines = names.iter().zip(1..).map(|(name, at)| {
        format!("@coldstart/1 {at}0000000 7 1 begin 1 {name}\n@coldstart/1 {at}9000000 7 1 end 1\n")
    });
    let steps = String::from_iter(lines);
    folder.write(
        "run",
        format!("@coldstart/1 1 7 1 process 0\n{steps}@coldstart/1 50000000 7 1 ready\n"),
    );
    folder.write("names", names.join("\n"));
    let all = "for it in text markdown json html folded csv perfetto; do coldstart show run --format $it; done
               coldstart show run --tree; coldstart baseline run; coldstart check run --format junit
               coldstart run --show-output --cleanup 'cat names; false' -- sh -c 'cat names; false'";
    let ran = folder.sh(all).exits(3).prints(&[r"\::error::x"]).says(&[r"##\[error]"]);
    for line in ran.stdout.lines().chain(ran.stderr.lines()) {
        let begins = ["::error", "::add-mask"].iter().any(|it| line.trim_start().starts_with(it));
        assert!(!begins && !line.contains("##[") && !line.contains("##vso["), "{line}");
    }
    assert_contains(
        &folder.json("show run").exits(0).valid("report").to_string(),
        &["a ##[error]x"],
    );
}

#[test]
fn one_fail_on_serves_check_and_trend() {
    let folder = Folder::new();
    folder.write("run", marked(200)).write("coldstart.toml", "fail-on = ['slow-bean', 'creep']");
    folder.json("baseline run").exits(0);
    assert_eq!(
        texts(&folder.json("check run").exits(0).changes("check")["gates"], "name"),
        ["slow-bean"]
    );
    folder.json("trend").exits(0);
    folder
        .write("coldstart.toml", "fail-on = 'creep, typo'")
        .json("check run")
        .exits(2)
        .says(&["line 1", "typo"]);
}

#[test]
fn a_failure_as_a_pull_request_comment() {
    let beans = |slow| [("cache", slow), ("b", 400), ("c", 300), ("d", 200), ("e", 100), ("f", 50)];
    let folder = Folder::new();
    folder.write("before", probed(500, &beans(100), &["jdk 17"]));
    folder.write("after", probed(500, &[&beans(700)[..], &[("extra", 20)]].concat(), &["jdk 21"]));
    folder.json("baseline before").exits(0);
    insta::assert_snapshot!(
        folder.coldstart(&["check", "after", "--format=markdown"]).exits(1).stdout
    );
}

/// The kind of a change depends on what else the machine was doing, so these starts of
/// `examples/orders` are recorded: as it is, with a tariff delay of 30 s, and beside four busy loops
/// on two cores.
#[test]
fn in_the_real_service_a_sleep_is_localized_and_a_busy_machine_is_uniform() {
    let folder = Folder::new();
    let on_recording = |command: &str, name: &str| {
        let recording = in_project(&format!("tests/fixtures/orders/{name}.json.gz"));
        folder.coldstart(&[command, "--format=json", &recording])
    };
    on_recording("baseline", "before").exits(0);

    let slept = &on_recording("check", "sleep").exits(1).changes("check")["explanation"];
    assert_eq!(slept["kind"], "localized", "{slept}");
    assert_eq!(list(&slept["suspects"]), ["tariffCacheWarmer"]);

    let busy = &on_recording("check", "busy").exits(1).changes("check")["explanation"];
    assert_eq!(busy["kind"], "uniform", "{busy}");
}

#[test]
#[ignore = "needs a JVM"]
fn in_the_real_service_the_bean_that_sleeps_is_blamed_and_not_the_one_that_needs_it() {
    let (folder, jar) = (Folder::quick(), orders());
    let launch = |command: &str, delay: &str| {
        let flags = ["--format=json", "--runs=1", "--warmup=0", "--timeout=10m"];
        folder.coldstart(&[&[command], &flags[..], &["--", "java", "-jar", &jar, delay]].concat())
    };
    launch("baseline", "--orders.tariff-delay=500ms").exits(0);

    let json = launch("check", "--orders.tariff-delay=60s").exits(1).changes("check");
    assert_eq!(json["changes"][0]["label"], "tariffCacheWarmer");
    assert_eq!(json["explanation"]["suspects"][0], "tariffCacheWarmer");
    assert!(!list(&json["explanation"]["suspects"]).contains(&"reportTemplateRegistry".into()));
}
