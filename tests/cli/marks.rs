//! The marks libraries in real programs, alone and under `run`.

use std::io::{BufRead, BufReader};

use crate::support::java::{java, marks_class_path};
use crate::support::report::{find, list, ms, texts};
use crate::support::{Folder, Owned, Ran, assert_contains, await_stderr, finish, in_project};

/// `cargo test --workspace --all-features` builds the examples beside the binary.
pub fn rust_example(name: &str) -> String {
    let path =
        std::path::Path::new(env!("CARGO_BIN_EXE_coldstart")).with_file_name("examples").join(name);
    assert!(path.exists(), "{path:?} is missing: `make test` builds it");
    path.to_str().unwrap().to_owned()
}

/// The same scenario, in Rust and in Java.
fn both(scenario: &str) -> [Vec<String>; 2] {
    let java = ["java", "-XX:-UsePerfData", "-cp", &marks_class_path(), "Scenarios", scenario];
    [vec![rust_example("scenarios"), scenario.to_owned()], java.map(str::to_owned).to_vec()]
}

fn alone(folder: &Folder, command: &[String]) -> Ran {
    finish(folder.program(&command[0]).args(&command[1..]).spawn().unwrap()).exits(0)
}

fn under_run(folder: &Folder, flags: &[&str], command: &[String]) -> Ran {
    folder.run(flags, &command.iter().map(String::as_str).collect::<Vec<_>>()).exits(0)
}

/// The rows of the first timeline in a text, as milliseconds and name.
fn rows(text: &str) -> Vec<(f64, String)> {
    let row = regex::Regex::new(r"^ +([\d.]+)ms +\+[\d.]+ms  (.*?)( \([\d.]+ms\))?$").unwrap();
    let lines = text.lines().skip_while(|line| !line.starts_with("start-up timeline (")).skip(1);
    let rows = lines.map_while(|line| row.captures(line));
    rows.map(|row| (row[1].parse().unwrap(), row[2].to_owned())).collect()
}

fn names(text: &str) -> Vec<String> {
    rows(text).into_iter().map(|(_, name)| name).collect()
}

#[test]
#[ignore = "needs a JVM"]
fn time_before_the_first_mark_is_shown_with_and_without_coldstart() {
    for command in both("late") {
        let folder = Folder::new();
        let quiet = alone(&folder, &command);
        assert_eq!(quiet.stderr, "");
        let (at, name) = &rows(&quiet.stdout)[0];
        assert!(name == "runtime starting" && (300.0..10_000.0).contains(at), "{}", quiet.stdout);

        let ran = under_run(&folder, &["--ready-exit", "--show-output"], &command);
        let report = ran.report();
        assert_eq!(report.phases(), ["runtime starting", "first", "up", "serving"]);
        assert!(report.phase_ms("runtime starting") >= 300);
        assert_eq!(report.warnings(), [""; 0]);
        // The program has the launcher's own instant, so the two tables agree to the digit.
        assert_eq!(rows(&folder.coldstart(&["show"]).stdout), rows(&ran.stderr)[..3]);
    }
}

#[test]
#[ignore = "needs a JVM"]
fn a_launch_instant_that_is_another_processs_is_not_taken() {
    for command in both("late") {
        let folder = Folder::new();
        let wrapper = ["sh", "-c", r#"sleep 2; "$@"; true"#, "sh"].map(str::to_owned);
        let ran = under_run(
            &folder,
            &["--ready-exit", "--show-output"],
            &[&wrapper[..], &command].concat(),
        );
        let report = ran.report();
        assert!(report.phase_ms("launcher") >= 1980);
        assert!(
            ms(&report["marks"][0]["atNs"]) as f64 - rows(&ran.stderr)[0].0 >= 1980.0,
            "{}",
            ran.stderr
        );
    }
}

#[test]
#[ignore = "needs a JVM"]
fn the_table_is_logged_once_and_each_mark_is_a_trace_line() {
    let [rust, mut java] = both("late");
    java.insert(1, "-Dcoldstart.log=trace".to_owned());
    for log in
        [alone(&Folder::new().with("COLDSTART_LOG", "TRACE"), &rust), alone(&Folder::new(), &java)]
    {
        assert_eq!(log.stderr.matches("start-up timeline").count(), 1);
        assert_eq!(names(&log.stderr), ["runtime starting", "first", "up"]);
        log.says(&["ms: runtime starting\n", "ms: first\n", "ms: second window\n"]);
    }
}

#[test]
#[ignore = "needs a JVM"]
fn a_programs_own_logger_gets_the_lines() {
    let folder = Folder::new().with("COLDSTART_LOG", "trace");
    let ran = alone(&folder, &both("logger")[0])
        .prints(&["TRACE coldstart: start-up timeline", "ms: logged"]);
    assert_eq!(ran.stderr, "");

    let folder = Folder::new();
    let handler = "java.util.logging.ConsoleHandler";
    folder.write("log", format!("handlers={handler}\n{handler}.level=ALL\ncoldstart.level=FINER"));
    let [_, mut java] = both("late");
    java.insert(1, "-Djava.util.logging.config.file=log".to_owned());
    alone(&folder, &java).says(&["FINER: start-up timeline"]);
}

#[test]
#[ignore = "needs a JVM"]
fn a_million_marks_leave_256_and_the_count() {
    for command in both("flood") {
        let folder = Folder::new();
        let table =
            alone(&folder, &command).prints(&["(999745 dropped past the cap of 256)"]).stdout;
        assert_eq!(names(&table)[256..], ["mark 255", "up"]);
        let report = under_run(&folder, &[], &command).report();
        assert_eq!((list(&report["marks"]).len(), &report["droppedMarks"]), (258, &999_744.into()));
        let text = folder.coldstart(&["show"]).prints(&["--top 258", "999744 dropped"]).stdout;
        assert!(text.lines().count() < 60, "{text}");
    }
}

#[test]
#[ignore = "needs a JVM"]
fn spans_nest_and_belong_to_their_threads() {
    for command in both("spans") {
        let folder = Folder::new();
        let report = under_run(&folder, &[], &command).report();
        let [outer, inner, beside] =
            ["outer", "two\nlines", "beside"].map(|label| report.step(label));
        assert_eq!((&inner["parent"], &inner["background"]), (&outer["id"], &false.into()));
        assert!(ms(&inner["selfNs"]) >= 200 && ms(&outer["selfNs"]) >= 100);
        assert_eq!((&beside["thread"], &beside["background"]), (&"worker".into(), &true.into()));
        find(&report["culprits"], "label", "two\nlines");

        // With no coldstart around, the file that a program leaves tells the same.
        alone(
            &Folder::new().with("COLDSTART_EVENTS", folder.path("events").to_str().unwrap()),
            &command,
        );
        let shown = folder.coldstart(&["show", "--format=json", "events"]).exits(0).report();
        assert_eq!(texts(&shown["steps"], "label"), texts(&report["steps"], "label"));
        assert_eq!((&shown["clock"], shown.warnings()), (&"process".into(), vec![]));
    }
}

#[test]
#[ignore = "needs a JVM"]
fn tracing_spans_become_steps() {
    let report = under_run(&Folder::new(), &[], &both("tracing")[0]).report();
    assert_eq!(report.step("inner")["parent"], report.step("outer")["id"]);
    assert!(ms(&report.step("inner")["selfNs"]) >= 100);
}

#[test]
#[ignore = "needs a JVM"]
fn nothing_that_happens_to_the_events_file_harms_the_program() {
    for (trouble, events) in [
        ("mkfifo pipe", "pipe"),
        ("true", "/dev/full"),
        ("true", "."),
        ("true", "absent/events"),
        ("ulimit -f 1", "events"),
    ] {
        for command in both("flood") {
            let wrapper =
                ["sh", "-c", &format!(r#"{trouble}; exec "$@""#), "sh"].map(str::to_owned);
            let folder = Folder::new().with("COLDSTART_EVENTS", events);
            assert_eq!(
                names(&alone(&folder, &[&wrapper[..], &command].concat()).stdout).len(),
                258
            );
        }
    }
}

#[test]
fn a_rust_server_alone_and_under_run() {
    let (search, source) = (rust_example("search"), in_project("src"));
    let expected = ["runtime starting", "main", "files read", "index built", "listening"];
    let folder = Folder::new().with("COLDSTART_LOG", "trace");
    let mut server = Owned(folder.program(&search).arg(&source).spawn().unwrap());
    let log = await_stderr(&mut server.0, "ms  listening");
    assert_eq!(names(&log), expected);
    assert_contains(&log, &["shared libraries loaded:", "libc.so"]);

    let text = folder
        .coldstart(&["run", "--", &search, &source])
        .exits(0)
        .prints(&["Culprits", "Enclosing steps"]);
    assert_eq!(names(&text.stdout), expected);
    let modules = folder.coldstart(&["show", "--modules"]).prints(&["libc.so"]).stdout;
    assert!(!modules.contains("libz.so"), "it could have loaded zlib, and did not");
}

#[test]
#[ignore = "needs a JVM"]
fn a_java_window_alone_and_under_run() {
    let mut screen = Owned(
        Folder::new()
            .program("Xvfb")
            .args(["-displayfd", "1", "-nolisten", "tcp"])
            .current_dir("/")
            .spawn()
            .unwrap(),
    );
    let mut display = String::new();
    BufReader::new(screen.0.stdout.as_mut().unwrap()).read_line(&mut display).unwrap();
    let folder = Folder::new().with("DISPLAY", &format!(":{}", display.trim()));
    // Debian's default JDK may be the headless one.
    let (Some(java), class_path) = (java(25), marks_class_path()) else { return };
    let command = [&java, "-Dcoldstart.log=trace", "-cp", &class_path, "Notes"];

    let mut notes = Owned(folder.program(&java).args(&command[1..]).spawn().unwrap());
    let log = await_stderr(&mut notes.0, "java.desktop");
    let expected = [
        "runtime starting",
        "main",
        "toolkit up",
        "widgets built",
        "laid out",
        "window created",
        "first frame presented",
    ];
    assert_eq!(names(&log), expected);

    let report = folder.run(&[], &command).exits(0).report();
    assert_eq!(report.warnings(), [""; 0], "a JVM with marks is not asked where Spring is");
    assert!(report["environment"]["jdk"].as_str().unwrap().starts_with("25"));
    assert_eq!(report.step("laid out")["background"], false);
    assert_eq!(
        names(&folder.coldstart(&["show", "--modules"]).prints(&["java.desktop"]).stdout),
        expected
    );
}

#[test]
#[ignore = "needs a JVM"]
fn a_spring_applications_own_marks_join_its_steps() {
    let folder = Folder::quick();
    let main = r#"
        import dev.coldstart.marks.Marks;
        import org.springframework.boot.SpringApplication;
        class Main {
          public static void main(String[] args) {
            Marks.mark("main");
            SpringApplication application = new SpringApplication(com.example.small.SmallApplication.class);
            application.addListeners(event -> {
              if (event instanceof org.springframework.context.event.ContextRefreshedEvent) Marks.span("warm").close();
            });
            application.run(args);
          }
        }"#;
    crate::jvm::extract(folder.write("Main.java", main), "java");
    let class_path = format!(".:app/small.jar:{}", marks_class_path());
    alone(&folder, &["javac", "-cp", &class_path, "Main.java"].map(str::to_owned));
    let report = folder.run(&[], &["java", "-cp", &class_path, "Main"]).exits(0).report();
    assert_eq!((report.phases()[0], report.warnings()), ("jvm", vec![]));
    assert_eq!(report.step("warm")["parent"], report.step("spring.context.refresh")["id"]);
    let text = folder.coldstart(&["show", "--modules"]).prints(&["java.base", "slowBean"]).stdout;
    assert_eq!(names(&text), ["runtime starting", "main", "warm"]);
}

#[test]
#[ignore = "needs a JVM"]
fn the_snippets_of_the_docs_work() {
    let docs = std::fs::read_to_string(in_project("docs/marks.md")).unwrap();
    let section = docs.split_once("## Marks in any language").unwrap().1;
    for (language, file, program) in [
        ("sh", "a.sh", "sh"),
        ("python", "a.py", "python3"),
        ("js", "a.js", "node"),
        ("java", "Main.java", "java"),
    ] {
        let snippet =
            section.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0;
        let folder = Folder::new();
        alone(folder.write(file, snippet), &[program, file].map(str::to_owned));
        let report = folder.run(&[], &[program, file]).exits(0).report();
        assert_eq!(
            (texts(&report["marks"], "name"), report.warnings()),
            (vec!["config loaded"], vec![]),
            "{language}"
        );
        assert_eq!(report["instants"]["ownReadyNs"], report["totalNs"]);
    }
}
