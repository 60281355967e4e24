//! `coldstart probe`, and JVMs that run with it and with no coldstart around.

use std::io::{BufRead, BufReader, Read};

use serde_json::json;

use crate::event_lines::lines;
use crate::jvm::{PHASES, assert_profiled};
use crate::support::image::Image;
use crate::support::java::{QUICK, java, plain};
use crate::support::report::{list, ms};
use crate::support::{Folder, assert_contains, blocks_of, finish, signal};

fn with_probe(flags: &str, arguments: &str) -> String {
    format!("set -a; eval \"$(coldstart probe {flags})\"; exec java {QUICK} {arguments}")
}

#[test]
fn it_prints_the_two_variables() {
    let folder = Folder::new();
    let printed = |flags: &str| folder.sh(&format!("coldstart probe a/b {flags}")).exits(0).stdout;
    assert_eq!(
        printed("--at /opt/p/"),
        "JAVA_TOOL_OPTIONS=-javaagent:/opt/p/coldstart-probe.jar\nCOLDSTART_EVENTS=/opt/p/coldstart.events\n"
    );
    assert_eq!(
        printed("--at /p --stderr --attach agentlib"),
        "JDK_JAVA_OPTIONS=-agentlib:instrument=/p/coldstart-probe.jar\nCOLDSTART_EVENTS=/dev/stderr\n"
    );
    assert_eq!(
        printed("--at /p --stderr --runtime python"),
        "PYTHONPATH=/p/python\nCOLDSTART_EVENTS=/dev/stderr\n"
    );
    assert_eq!(
        printed("--at /p --runtime node"),
        "NODE_OPTIONS=--require=/p/node/probe.cjs\nCOLDSTART_EVENTS=/p/coldstart.events\n"
    );
    folder.coldstart(&["probe", "a", "--runtime=go"]).exits(2).says(&["python, node, jvm"]);
    assert!(folder.has("a/b/coldstart-probe.jar") && folder.has("a/b/coldstart-hook.jar"));
    folder.coldstart(&["probe", "a=b"]).exits(2).says(&["cannot load an agent"]);
    folder.write("file", "").coldstart(&["probe", "file"]).exits(2).says(&["cannot write file"]);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_leaves_a_file_that_is_timed_from_its_process_start() {
    let folder = Folder::new().with("LC_ALL", "C.UTF-8");
    let start = with_probe("'the probe é'", &format!("-Dsmall.main=400 -jar '{}'", plain()));
    let began = std::time::Instant::now();
    folder.sh(&start.replace("exec java", "sleep 0.5; exec java")).exits(0);
    let wall = began.elapsed().as_millis() as i64;
    let report = folder
        .coldstart(&["show", "--format=json", "the probe é/coldstart.events"])
        .exits(0)
        .report();
    assert_profiled(&report);
    let phases = [&["launcher"], &PHASES[..]].concat();
    assert_eq!((report.phases(), report.warnings()), (phases, vec![]));
    assert!(report.phase_ms("launcher") >= 480 && report.phase_ms("jvm") >= 400);
    assert!(ms(&report["totalNs"]) <= wall + 20);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_that_cannot_write_its_file_says_so_and_starts() {
    let ran = Folder::new()
        .sh(&with_probe("p", "-version").replace("exec", "COLDSTART_EVENTS=no/such/folder exec"));
    ran.exits(0).says(&["coldstart: cannot write events", "/dev/stderr"]);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_that_is_killed_has_told_its_log_what_it_was_doing() {
    let folder = Folder::new().with("COLDSTART_WHY", "1");
    let arguments = format!(
        "-Dsmall.scenario=hang -Dlogging.structured.format.console=ecs -jar '{}' 2>&1",
        plain()
    );
    let mut child = folder.shell(&with_probe("p --stderr", &arguments)).spawn().unwrap();
    let (mut reader, mut log) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    while log
        .split_once("waiting for ever")
        .is_none_or(|(_, since)| since.matches(" sample ").count() < 200)
    {
        assert_ne!(reader.read_line(&mut log).unwrap(), 0, "{log}");
    }
    signal(child.id(), "KILL");
    reader.read_to_string(&mut log).unwrap();
    child.wait().unwrap();
    assert!(log.contains("\n{\"@timestamp\""));

    let report =
        folder.write("log", log).sh("cat log | coldstart show - --format json").exits(0).report();
    assert_eq!((&report["outcome"], &report["clock"]), (&"unknown".into(), &"process".into()));
    assert_eq!(report.chain(), ["spring.context.refresh", "facade", "slowBean"]);
    assert_eq!(report.step("slowBean")["why"]["causes"][0]["kind"], "waiting");
    folder
        .coldstart(&["show", "log"])
        .prints(&["was waiting for a lock, a future or a pool, at", "SlowBean.<init>"]);
    assert!(!report["why"].to_string().contains("idle-bean"));
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_masks_secrets_before_they_reach_the_log() {
    let folder = Folder::new().with("DB_PASSWORD", "from-the-environment");
    let main = r#"
        import org.springframework.boot.*;
        import org.springframework.context.*;
        class Main {
          public static void main(String[] args) throws Exception {
            String[] texts = java.nio.file.Files.readString(java.nio.file.Path.of("texts")).split("\n");
            SpringApplication application = new SpringApplication(Main.class);
            application.addInitializers(context -> {
              for (String text : texts) context.getApplicationStartup().start("x").tag("note", text).end();
              context.getApplicationStartup().start("y").tag("apiKey", "in-a-tag").end();
              throw new IllegalStateException("x".repeat(950) + " db://u:" + "cut-short".repeat(9) + "@h", new Error(System.getenv("DB_PASSWORD") + args[1]));
            });
            application.run(args);
          }
        }"#;
    let texts = [
        "postgres://app:p@ss/w@db/x",
        "jdbc:oracle:thin:scott/tiger@db",
        "jdbc:h2:mem:x;PASSWORD=a;MODE=b",
        "DB_PASSWORD='a b' ./run",
        "run --client-secret abc now",
        r#"{"apiKey": "a b", "n": 1}"#,
        "Authorization: Bearer abc.def",
        "security password: 1f-2e",
        "monkey=1 bypass=true",
        "http://localhost:8080/a?b=c",
    ];
    crate::jvm::extract(folder.write("Main.java", main).write("texts", texts.join("\n")), "java");
    folder.sh("javac -cp app/small.jar Main.java").exits(0);
    let arguments = "'-Dkey.store.password=two words' -cp .:app/small.jar Main --token an-argument";
    let log = folder.sh(&with_probe("p --stderr", arguments)).exits(1).stderr;
    let ours: Vec<_> = log.lines().filter(|line| line.starts_with("@coldstart/")).collect();
    let notes: Vec<_> = ours.iter().filter_map(|line| Some(line.split_once(" note ")?.1)).collect();
    assert_eq!(notes, texts.map(coldstart::model::secrets::masked));
    let ours = ours.join("\n");
    assert_contains(&ours, &["-Dkey.store.password=******", "java.lang.Error: ************"]);
    for secret in ["from-the-environment", "in-a-tag", "cut-short", "words", "an-argument"] {
        assert!(!ours.contains(secret), "{secret} in:\n{ours}");
    }
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_the_recipe_with_an_aot_cache_keeps_it() {
    let (folder, Some(java)) = (Folder::new(), java(25)) else { return };
    folder
        .sh(&format!("mkdir target; cp '{}' target/app.jar; coldstart probe probe", plain()))
        .exits(0);
    let recipes = blocks_of("docs/containers.md", "dockerfile");
    let recipe = recipes.iter().find(|it| it.contains("AOTCache")).unwrap();
    let Some(image) = Image::build(&folder, recipe, &java) else { return };
    let mut start = image.start(&folder);
    let ran = finish(start.env("JAVA_TOOL_OPTIONS", "-Xlog:class+load").spawn().unwrap()).exits(0);
    assert!(ran.stdout.contains("com.example.small.SlowBean source: shared objects file"));
    assert_profiled(&folder.show(ran.stderr).exits(0).report());
}

#[test]
fn a_log_reads_however_it_was_kept() {
    let events = lines(&["0 1 1 process 0", "10 1 1 begin 1 pool", "40 1 1 end 1", "50 1 1 ready"]);
    let among = |own: &str, wrap: fn(&str) -> String| -> String {
        events.lines().map(|line| format!("{own}\n{}\n", wrap(line))).collect()
    };
    for log in [
        among("Ready to accept connections\nEnd of the banner\n  .   ____", str::to_owned),
        among(r#"{"level":"INFO","message":"starting"}"#, str::to_owned),
        among("<6>starting", str::to_owned),
        among("[pod/a/app] 2026-01-01T00:00:00Z hello", |line| {
            format!("[pod/a/app] 2026-01-01T00:00:00Z {line}\r")
        }),
        among(r#"{"log":"hello\n"}"#, |line| {
            json!({"stream": "stderr", "log": format!("{line}\n")}).to_string()
        }),
    ] {
        let report = Folder::new().show(&log).exits(0).report();
        assert_eq!(
            (ms(&report["totalNs"]), list(&report["steps"]).len(), report.warnings()),
            (50, 1, vec![]),
            "{log}"
        );
    }
    Folder::new()
        .show("Starting\nReady now\nStarted\n")
        .exits(2)
        .says(&["coldstart probe --stderr"]);
}
