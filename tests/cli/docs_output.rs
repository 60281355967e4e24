//! The manual's commands print what it leads a reader to expect, and its samples are real output.

use itertools::Itertools;

use crate::docs::{commands_of, pages};
use crate::support::{Ran, blocks_of, in_project};

/// By a part of the command as the manual has it. The first row that fits counts.
const PRINTS: &[(&str, &[&str])] = &[
    ("make demo", &["coldstart run -- java -jar examples/orders/"]),
    ("make test", &["cargo clippy", "cargo test"]),
    ("make quick", &["QUICK_TESTS=1", "cargo test"]),
    ("make dist", &["scripts/dist"]),
    ("cargo install", &["Usage: cargo install"]),
    ("coldstart probe", &["Wrote the probe to probe"]),
    ("probe.env", &["Started SmallApplication"]),
    ("docker run", &["Ready in", "docker took", "sleep 0.3", "slow"]),
    (" logs ", &["Ready in", "sleep 0.3", "slow", "Python 3"]),
    ("--ready-lambda", &["Ready in", "The first request for event.json takes"]),
    ("--ready-mcp", &["Ready in", "The first request for tools/list takes"]),
    ("run --first-request", &["The first request for /prices takes", "a warm one"]),
    ("coldstart size", &["Ready in", "startupProbe:", "a margin of 100%"]),
    ("bisect v1.4", &["No commit", "Commits"]),
    ("coldstart bisect", &["added work to the start: \"two\""]),
    ("run --why", &["Ready in", "sampled every", "main cause"]),
    ("--mark-log", &["Ready in", "start-up timeline", "initialized"]),
    ("manage.py", &["Python 3", "imports", "Libraries, by self time"]),
    ("run --ready-", &["Ready in", "from process start"]),
    ("coldstart run", &["from process start", "Boot 3", "Phases", "Culprits, by self time"]),
    ("show probe/", &["from process start", "Boot 3", "Culprits, by self time"]),
    ("coldstart show", &["from the first step", "Culprits, by self time"]),
    ("baseline --history-only", &["coldstart-baseline.json: a history of 2 writes"]),
    ("baseline --import", &["a new reference, and a history of 9 writes"]),
    ("coldstart baseline", &["Wrote coldstart-baseline.", "a new reference"]),
    ("-o junit.xml", &["PASS", "Wrote report.html", "Wrote junit.xml"]),
    ("check --against", &["PASS", "Against the merge base with main", "work"]),
    ("check --forbid", &["PASS", "not loaded: poi-ooxml"]),
    ("coldstart check", &["PASS", "work", "Gates", "allocation"]),
    ("coldstart trend", &["Trend", "Latest: steady"]),
    ("coldstart compare", &["times as long as A in 1 pair", "branch.jar"]),
    ("coldstart tune", &["Ready in", "deferred-jpa", "The best command"]),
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

/// A sample is real output. Times decide most of it, so it is held to the first words of its headings.
#[track_caller]
pub fn assert_shows(page: &str, output: &str) {
    let headings = |text: &str| {
        let is_heading = |it: &&str| {
            ["Ready in", "Phases:", "Next:", "--all"].iter().any(|start| it.starts_with(start))
                || it.contains("Culprits")
        };
        Vec::from_iter(
            text.lines().filter(is_heading).map(|it| it.split_whitespace().take(2).join(" ")),
        )
    };
    assert_eq!(headings(&blocks_of(page, "text")[0]), headings(output), "{page}:\n{output}");
}

#[test]
fn no_sample_is_left_out() {
    let samples = |page: &str| match page {
        "README.md" | "docs/marks.md" => 1,
        "docs/profiling.md" | "docs/gating.md" | "docs/tuning.md" | "docs/containers.md" => 1,
        // These give the grammar of event lines, and are no output.
        "docs/formats.md" => 2,
        _ => 0,
    };
    for page in pages() {
        assert_eq!(blocks_of(&page, "text").len(), samples(&page), "{page}: is it real output?");
    }
}

/// Both libraries are tested to print the tables of that file, to the digit.
#[test]
fn the_sample_of_the_timeline_is_a_test_vector() {
    let vectors = std::fs::read_to_string(in_project("marks/tests/vectors.txt")).unwrap();
    let sample = blocks_of("docs/marks.md", "text").remove(0);
    assert!(vectors.contains(&format!("\n--\n{sample}\n")), "no vector gives:\n{sample}");
}
