//! What the words of a process, and the names of its threads, say that it is for.

use std::path::Path;

/// By the name of a program, a script or a main class.
const TEST_RUNNERS: [&str; 16] = [
    "pytest",
    "py.test",
    "unittest",
    "nose2",
    "tox",
    "nox",
    "behave",
    "jest",
    "vitest",
    "mocha",
    "ava",
    "rspec",
    "phpunit",
    "bats",
    "JUnitCore",
    "TestNG",
];

/// Anywhere in a word.
const TEST_RUNNERS_FILES: [&str; 3] =
    ["surefirebooter", "junit-platform-console", "ConsoleLauncher"];

const DEBUGGERS: [&str; 4] = ["dlv", "gdbserver", "lldb-server", "rdbg"];

fn file_name(word: &str) -> &str {
    Path::new(word).file_name().and_then(|it| it.to_str()).unwrap_or_default()
}

/// `words` may be one title, as npm's are.
pub fn runs_tests(words: &[String]) -> bool {
    let words = match words {
        [title] => Vec::from_iter(title.split(' ')),
        words => Vec::from_iter(words.iter().map(String::as_str)),
    };
    let is_runner = |word: &&str| {
        let name = file_name(word).trim_end_matches(".js").trim_end_matches(".mjs");
        *word == "--test"
            || TEST_RUNNERS.iter().any(|it| {
                name.strip_suffix(it)
                    .is_some_and(|package| package.is_empty() || package.ends_with('.'))
            })
            || TEST_RUNNERS_FILES.iter().any(|it| name.contains(it) && !word.contains(':'))
    };
    // As in `npm test` and `manage.py test`, and not in `--profile test`.
    let has_verb = words.windows(2).take(2).any(|it| it[1] == "test" && !it[0].starts_with('-'));
    let is_go_test = words.first().is_some_and(|it| it.ends_with(".test"));
    has_verb || is_go_test || words.iter().any(is_runner)
}

pub fn is_debugger(words: &[String]) -> bool {
    words.iter().take(2).any(|it| it.ends_with("debugpy/adapter"))
        || words.first().is_some_and(|it| DEBUGGERS.contains(&file_name(it)))
}

/// Of the thread that accepts on a port, by its name and by the words and the variables of its process.
#[cfg(target_os = "linux")]
pub fn is_for_debugging(thread: &str, is_first: bool, words: &[String], variables: &str) -> bool {
    let has = |text: &str| variables.contains(text) || words.iter().any(|it| it.contains(text));
    thread.starts_with("JDWP")
        || (thread.starts_with("RMI TCP Accept") && has("jmxremote"))
        || (!is_first && has("--inspect"))
        || is_debugger(words)
}

/// `tail -f /dev/null` keeps many a container alive.
pub fn only_keeps_alive(words: &[String]) -> bool {
    words.first().is_some_and(|it| file_name(it) == "tail")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suite_is_known_by_its_runner_or_its_verb() {
        let is_suite = |line: &str| runs_tests(&Vec::from_iter(line.split(' ').map(str::to_owned)));
        for line in [
            "/venv/bin/python /venv/bin/pytest -q",
            "python3 -m unittest",
            "python3 manage.py test",
            "node --test",
            "node node_modules/jest/bin/jest.js",
            "java -jar target/surefire/surefirebooter-1.jar",
            "java -cp x org.junit.runner.JUnitCore A",
            "/tmp/go-build1/b001/api.test -test.v",
        ] {
            assert!(is_suite(line), "{line}");
        }
        assert!(runs_tests(&["npm test".to_owned()]));
        for line in ["java -jar app.jar", "app --profile test", "python3 /tmp/pytest/app.py"] {
            assert!(!is_suite(line), "{line}");
        }
    }
}
