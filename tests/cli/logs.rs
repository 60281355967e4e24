//! Event lines in the forms that logs are kept and exported in.

use serde_json::{Value, json};

use coldstart::model::service::Wanted;

use crate::support::report::{ms, texts};
use crate::support::{Folder, in_project};

const CLEAN: &str = r#"@coldstart/1 1000000000 7 main process 900000000
@coldstart/1 1010000000 7 main mark config, "a/b"; loaded
@coldstart/1 1020000000 7 main begin 1 load {plugins}
@coldstart/1 1020000000 7 main tag 1 the\sowner C:\\new
@coldstart/1 1320000000 7 main end 1
@coldstart/1 1600000000 7 main ready listening
"#;
const TIME: &str = "2026-01-02T04:00:00.000000000Z";

fn fixture(name: &str) -> String {
    std::fs::read_to_string(in_project(&format!("tests/fixtures/faults/{name}"))).unwrap()
}

fn each(text: &str, wrap: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| wrap(line) + "\n").collect()
}

fn entries(text: &str) -> Vec<Value> {
    text.lines().map(|line| json!({"time": TIME, "message": line, "level": "info"})).collect()
}

fn quoted(cell: &str) -> String {
    format!("\"{}\"", cell.replace('"', "\"\""))
}

fn read(log: &str) -> Value {
    let recording = coldstart::read::recording(log.as_bytes());
    let mut recording = recording.unwrap_or_else(|error| panic!("{error}, in:\n{log}"));
    recording.head.environment.service = None;
    serde_json::to_value(recording).unwrap()
}

#[test]
fn every_form_of_a_log_gives_the_clean_result() {
    let noisy = format!("Starting, please wait\n{CLEAN}Ready for \"requests\n");
    let lines = |wrap: &dyn Fn(&str) -> String| each(&noisy, wrap);
    let object = |line: &str| json!({"message": line}).to_string();
    let newest_first: String = noisy.split_inclusive('\n').rev().collect();
    let values: Vec<_> = newest_first.lines().map(|line| ["1", line]).collect();
    let in_two = |line: &str| {
        let (first, second) = line.split_at(line.len() / 5);
        format!("{TIME} stderr P {first}\n{TIME} stdout F other\n{TIME} stderr F {second}")
    };
    let forms = [
        lines(&|line| format!("{TIME} {}", object(line))),
        lines(&|line| format!("{TIME} stderr F {}", object(line))),
        lines(&|line| format!("\x1b[36mapp-1  |\x1b[0m \x1b[31m{line}\x1b[0m")),
        lines(&|line| format!("[{TIME}] [main] 12:00:00,123 {line}")),
        lines(&in_two),
        lines(&|line| json!({"log": object(line) + "\n"}).to_string()),
        lines(&|line| object(&format!("\x1b[1m{line}\x1b[0m"))),
        lines(&|line| object(line).replace('/', r"\/")),
        lines(&|line| object(&object(line).replace('/', r"\/")).replace('/', r"\/")),
        lines(&|line| json!({"message": line, "event": {"original": line}}).to_string()),
        lines(&|line| json!(line).to_string()),
        lines(&|line| format!("time=\"{TIME}\" msg={} level=info", json!(line))),
        lines(&|line| format!("{:#}", json!({"message": line}))),
        format!("{}\n", object("other")).repeat(10_000) + &lines(&object),
        json!(entries(&noisy)).to_string(),
        format!("{:#}", json!(entries(&noisy))),
        format!("{:#}", json!({"events": entries(&noisy), "nextToken": "x"})),
        json!({"data": {"result": [{"stream": {"app": "a"}, "values": values}]}}).to_string(),
        newest_first.clone(),
        lines(&|line| format!("{TIME},{},info", quoted(line))),
        format!("Export\n\n@timestamp;@message\n{}", lines(&|it| format!("1;{}", quoted(it)))),
        format!("message\n{}", lines(&quoted)),
        format!("Line,time\n{}", lines(&|line| format!("{},1", quoted(&object(line))))),
        format!("time,message,level\n1,{},info", quoted(&noisy)),
        lines(&|line| format!("EVENTS\t1\t{line}\t2")),
        lines(&|line| format!("{line}\t{TIME}")),
    ];
    let clean = read(CLEAN);
    assert_eq!(clean["runs"][0]["marks"][0]["name"], r#"config, "a/b"; loaded"#);
    for form in forms {
        assert_eq!(read(&form), clean, "{}", &form[..form.len().min(900)]);
    }
}

#[test]
fn colours_and_json_behind_a_timestamp_leave_no_trace() {
    for name in ["coloured.log", "timestamp-then-json.log"] {
        let report = Folder::new().show(fixture(name)).exits(0).report();
        assert_eq!((ms(&report["totalNs"]), report.warnings()), (700, vec![]));
        assert_eq!(report.phases(), ["config loaded", "listening"]);
        assert_eq!(texts(&report["steps"], "name"), ["load plugins", "warm cache"]);
    }
}

#[test]
fn a_form_that_would_be_misread_is_refused_by_name() {
    for (log, form) in [
        (each(CLEAN, |line| format!("textPayload: '{line}'")), "as in YAML"),
        (each(CLEAN, |line| format!("| 1 | {line} |")), "drawn with bars"),
        (each(CLEAN, |line| format!("{line} pod=a")), "followed by other text"),
        (each(CLEAN, |line| format!("{{\"a\":\"{}", &line[..20])), "JSON"),
        (format!("time,message\n{}", each(CLEAN, |line| format!("1,{line}"))), "line 3: a row"),
    ] {
        let error = coldstart::read::recording(log.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(form), "{error}");
    }
}

#[test]
fn a_last_entry_that_is_cut_short_is_dropped() {
    let log = each(CLEAN, |line| format!("{TIME} {}", json!({"message": line})));
    let report = Folder::new().show(&log[..log.len() - 6]).report();
    assert_eq!(report.warnings(), ["cut-line", "no-ready"]);
}

#[test]
fn of_two_services_one_is_shown_and_the_other_can_be_picked() {
    let folder = Folder::new();
    let ran = folder.show(fixture("two-services.log")).exits(0);
    let report = ran.says(&["this is billing-1; --service picks another: orders-1"]).report();
    assert_eq!((ms(&report["totalNs"]), report.warnings()), (8050, vec!["several-services"]));
    assert_eq!(texts(&report["steps"], "name"), ["billing-schema"]);

    let report = folder.json("show input --service orders").exits(0).report();
    assert_eq!((ms(&report["totalNs"]), report.warnings()), (1100, vec![]));
    assert_eq!(ms(&report.step("orders-cache")["selfNs"]), 700);
    folder.json("show input --service users").exits(2).says(&["`users`", "orders-1, billing-1"]);
}

#[test]
fn services_are_told_apart_in_every_form() {
    let forms: [fn(&str, &str) -> String; 7] = [
        |name, line| format!("[pod/{name}/app] {TIME} {line}"),
        |name, line| format!("Jan  2 04:00:00 node {name}[12]: {line}"),
        |name, line| json!({"log": line, "kubernetes": {"pod_name": name}}).to_string(),
        |name, line| format!("{name} | {}", json!({"message": line})),
        |name, line| format!("msg=\"{line}\" container={name}"),
        |name, line| format!("EVENTS\t{name}\t{line}\t1"),
        |name, line| format!("{line},{name}"),
    ];
    for (index, form) in forms.into_iter().enumerate() {
        let log = each(&fixture("two-services.log"), |line| {
            let (name, line) = line.split_once(" | ").unwrap();
            form(name.trim(), line)
        });
        let log = if index == 6 { format!("message,service\n{log}") } else { log };
        for (service, total) in [("orders", 1100), ("billing", 8050)] {
            let recording =
                coldstart::read::recording_of(log.as_bytes(), Wanted::Named(service)).unwrap();
            let run = recording.reported();
            assert_eq!(
                (run.total, run.steps.len()),
                (coldstart::model::Nanos::from_millis(total), 1),
                "{log}"
            );
        }
    }
}

#[test]
fn a_prefix_that_differs_from_line_to_line_makes_no_services() {
    let log = each(CLEAN, |line| format!("request-{} {line}", line.len()));
    assert_eq!(read(&log), read(CLEAN));
}

#[test]
fn spaces_and_a_number_that_json_lacks_change_nothing() {
    let clean = CLEAN.replace("mark config", "thread config");
    let with_nan =
        each(&clean, |line| format!(r#"{{"n": 1, "pod": "a", "log": {}}}"#, json!(line)));
    let table = each(&clean, |line| format!("a,{}", quoted(line)));
    for form in [
        each(&clean, |line| format!("{line}  ")),
        with_nan.replacen(": 1,", ": NaN,", 1),
        format!("pod,message\n {table}"),
        format!("Fetched:\n{:#}\n", json!(entries(&clean))),
    ] {
        assert_eq!(read(&form), read(&clean), "{form}");
    }
}

#[test]
fn what_a_web_page_adds_to_copied_text_is_named() {
    let folder = Folder::new();
    let report = folder.show(CLEAN.replace("mark ", "mark\u{a0}")).report();
    assert_eq!(report.warnings(), ["malformed-lines"]);
    let fenced = format!("```json\n{}\n```\n", crate::support::dump::worked());
    folder.show(fenced).exits(2).says(&["Markdown fence"]);
}

#[test]
fn services_that_nothing_tells_apart_are_warned_of() {
    let log =
        each(&fixture("two-services.log"), |line| line.split_once("| ").unwrap().1.to_owned());
    let report = Folder::new().show(log).says(&["may be mixed"]).report();
    assert!(report.warnings().contains(&"several-services"));
}
