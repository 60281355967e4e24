//! The manual's commands print what it leads a reader to expect, and its samples are real output.

use regex::Regex;

use crate::docs::{commands_of, pages};
use crate::marks::rust_example;
use crate::support::java::orders;
use crate::support::{Folder, Ran, blocks_of, in_project};

/// By a part of the command as the manual has it. The first row that fits counts.
const PRINTS: &[(&str, &[&str])] = &[
    ("make demo", &["coldstart run -- java -jar examples/orders/"]),
    ("make test", &["cargo clippy", "cargo test"]),
    ("make quick", &["QUICK_TESTS=1", "cargo test"]),
    ("make dist", &["scripts/dist"]),
    ("cargo install", &["Usage: cargo install"]),
    ("cargo build", &["Usage: cargo build"]),
    ("coldstart completions", &["complete ", "_coldstart"]),
    ("coldstart man", &["coldstart.1", "coldstart-run.1"]),
    ("coldstart probe", &["Wrote the probe to probe"]),
    ("probe.env", &["Started SmallApplication"]),
    ("docker run", &["Ready in", "docker took", "sleep 0.3", "slow"]),
    (" logs ", &["Ready in", "sleep 0.3", "slow", "Python 3"]),
    ("--ready-lambda", &["Ready in", "The first request for event.json takes"]),
    ("--ready-mcp", &["Ready in", "The first request for tools/list takes"]),
    ("java -XX:StartFlightRecording", &["Started recording", "Started SmallApplication"]),
    ("run --open", &["Wrote coldstart-report.html"]),
    ("run --otlp-endpoint", &["Ready in", "Sent 1 trace"]),
    ("run --first-request", &["The first request for /prices takes", "a warm one"]),
    ("coldstart size", &["Ready in", "startupProbe:", "a margin of 100%"]),
    ("bisect v1.4", &["No commit", "Commits"]),
    ("coldstart bisect", &["added work to the start: \"two\""]),
    ("run --syscalls", &["system calls, of which", "Calls on files, by folder"]),
    ("run --why", &["Ready in", "sampled every", "main cause"]),
    ("run --target orders", &["Ready in", "coldstart.orders.json"]),
    ("run --runs", &["The median of 2 runs", "Culprits, by self time"]),
    ("run --ready-exit --runs 20", &["Ready in", "The median of 20 runs"]),
    ("--mark-log", &["Ready in", "start-up timeline", "data loaded"]),
    ("manage.py", &["Python 3", "imports", "Libraries, by self time"]),
    ("server.js", &["Node 2", "modules", "server.js"]),
    ("./service", &["Ready in", "from process start"]),
    ("run -- python3 -m http.server", &["Ready in", "went quiet"]),
    ("run --ready-", &["Ready in", "from process start"]),
    ("examples/search", &["Ready in", "start-up timeline", "index built"]),
    ("coldstart run", &["from process start", "Boot 3", "Phases", "Culprits, by self time"]),
    ("show start.jfr", &["Ready in", "sampled by JFR", "main cause"]),
    ("show probe/", &["from process start", "Boot 3", "Culprits, by self time"]),
    ("coldstart show", &["from the first step", "Culprits, by self time"]),
    ("baseline --history-only", &["coldstart-baseline.json: a history of 2 writes"]),
    ("baseline --import", &["a new reference, and a history of 9 writes"]),
    ("coldstart baseline", &["Wrote coldstart-baseline.", "a new reference"]),
    ("-o junit.xml", &["PASS", "Wrote report.html", "Wrote junit.xml"]),
    ("check -o report.html", &["Wrote report.html"]),
    ("{target}.html", &["PASS: 2 targets", "Wrote orders.html", "Wrote billing.html"]),
    ("boundary-violation", &["PASS", "new-cycle", "condition-changed", "boundary-violation"]),
    ("--fail-on startup-time,new-cycle", &["PASS", "startup-time", "new-cycle"]),
    ("check --against", &["PASS", "Against the merge base with main", "work"]),
    ("check --forbid", &["PASS", "not loaded: poi-ooxml"]),
    ("coldstart check", &["PASS", "work", "Gates", "allocation"]),
    ("coldstart trend", &["Trend", "Latest: steady"]),
    ("-o comment.md", &["pair 1: A", "Wrote comment.md"]),
    ("coldstart compare", &["times as long as A, in 1 pair", "branch.jar"]),
    ("--try 'serial=", &["Trying serial", "Remedies", "The best command"]),
    ("coldstart tune", &["Ready in", "deferred-jpa", "The best command"]),
    ("wiring --bean", &["slowBean costs", "Needed by"]),
    ("wiring beans.json", &["1 bean, 0 edges", "Creating the beans takes 5.00 ms"]),
    ("coldstart wiring", &["0 cycles", "Critical path", "By auto-configuration"]),
];

fn row_of(command: &str) -> usize {
    let row = PRINTS.iter().position(|(part, _)| command.contains(part));
    row.unwrap_or_else(|| panic!("add to PRINTS what this command prints: {command}"))
}

pub fn assert_prints(page: &str, command: &str, ran: &Ran) {
    let output = format!("{}\n{}", ran.stdout, ran.stderr);
    for text in PRINTS[row_of(command)].1 {
        assert!(output.contains(text), "{page}: {command}\nprints no {text:?} in:\n{output}");
    }
}

#[test]
fn each_command_has_a_row_and_each_row_a_command() {
    let commands = pages().into_iter().flat_map(|page| commands_of(&page));
    let used: Vec<_> = commands.map(|command| row_of(&command)).collect();
    for (row, (part, _)) in PRINTS.iter().enumerate() {
        assert!(used.contains(&row), "no command of the manual reaches the row of {part:?}");
    }
}

/// Each line with `#` for a figure and its unit, and without bars or padding. On a busy machine a
/// culprit's path moves to a row of its own, so that is left out too.
fn without_figures(text: &str) -> Vec<String> {
    let text = Regex::new(r"  \S+ \(\S+:\d+\) → .*").unwrap().replace_all(text, "");
    let figure = Regex::new(r"[<+-]?\d[\d.]*( ?(ms|s|[KMG]iB|processors?)\b)?").unwrap();
    let words = |line: &str| {
        let line = figure.replace_all(line, "#").replace(|it| ('█'..='▏').contains(&it), "");
        line.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    text.lines().map(words).collect()
}

/// A sample may leave lines out. Its headings keep their order, and each indented row stands under
/// its heading, in any order because times decide that.
#[track_caller]
fn assert_shows(page: &str, block: usize, output: &str) {
    let sample = blocks_of(page, "text").remove(block);
    let printed = without_figures(output);
    let mut rest = &printed[..];
    for (line, words) in sample.lines().zip(without_figures(&sample)) {
        let is_row = line.starts_with(' ');
        let mut reach = rest.iter().take_while(|it| !(is_row && it.is_empty()));
        let Some(at) = reach.position(|it| *it == words) else {
            panic!("{page} shows {line:?}, which is not in its place in:\n{output}");
        };
        if !is_row {
            rest = &rest[at + 1..];
        }
    }
}

#[test]
fn no_sample_is_left_out() {
    let samples = |page: &str| match page {
        "README.md" => 2,
        "docs/settings.md" | "docs/marks.md" | "docs/processes.md" => 1,
        // These give the grammar of event lines, and are no output.
        "docs/formats.md" => 2,
        _ => 0,
    };
    for page in pages() {
        assert_eq!(blocks_of(&page, "text").len(), samples(&page), "{page}: a test for each block");
    }
}

#[test]
#[ignore = "needs a JVM"]
fn the_sample_of_the_demo() {
    // All rows, because the machine decides which are the first ten.
    let ran = Folder::quick().coldstart(&["run", "--top=9999", "--", "java", "-jar", &orders()]);
    assert_shows("README.md", 0, &ran.exits(0).stdout);
}

#[test]
fn the_sample_of_a_program_with_marks() {
    let ran = Folder::new().coldstart(&["run", "--", &rust_example("search"), &in_project("src")]);
    assert_shows("README.md", 1, &ran.exits(0).stdout);
}

#[test]
#[ignore = "needs a planted wait"]
fn the_sample_of_a_target_that_fails() {
    let folder = Folder::new();
    let config = "command = 'sh start.sh'\ncwd = '{target}'\nruns = 1\nfail-on = 'startup-time'\n\
                  [targets.orders]\n[targets.billing]";
    folder.write("coldstart.toml", config);
    folder.write("orders/start.sh", "true").write("billing/start.sh", "true");
    folder.coldstart(&["baseline"]).exits(0);
    let ran = folder.write("billing/start.sh", "sleep 3").coldstart(&["check"]);
    assert_shows("docs/settings.md", 0, &ran.exits(1).stdout);
}

#[test]
#[ignore = "needs a planted wait"]
fn the_sample_of_an_entrypoint() {
    let folder = Folder::new();
    let waits = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100)";
    folder.write("migrate.js", "require('./schema.js')").write("schema.js", waits);
    folder
        .write("app.js", "require('./a.js')")
        .write("a.js", "require('./b.js')")
        .write("b.js", "");
    let script = "node migrate.js; flock app.lock sleep 2.5 & sleep 1.5; flock app.lock true; exec node app.js";
    let ran = folder.coldstart(&["run", "--top=99", "--", "sh", "-c", script]);
    assert_shows("docs/processes.md", 0, &ran.exits(0).stdout);
}

/// Both libraries are tested to print the tables of that file, to the digit.
#[test]
fn the_sample_of_the_timeline_is_a_test_vector() {
    let vectors = std::fs::read_to_string(in_project("marks/tests/vectors.txt")).unwrap();
    let sample = blocks_of("docs/marks.md", "text").remove(0);
    assert!(vectors.contains(&format!("\n--\n{sample}\n")), "no vector gives:\n{sample}");
}
