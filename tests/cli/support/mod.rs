pub mod dump;
pub mod fake;
pub mod image;
pub mod java;
pub mod noise;
pub mod report;
pub mod runtimes;
pub mod sampled;
pub mod server;

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

pub use report::Report;

pub const MS: i64 = 1_000_000;
pub const BASELINE: &str = "coldstart-baseline.json";

pub fn in_project(path: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path).to_str().unwrap().to_owned()
}

/// The blocks of code in one language, of a page of the manual.
pub fn blocks_of(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(in_project(page)).unwrap();
    let blocks = text.split("```").skip(1).step_by(2);
    blocks
        .filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned()))
        .collect()
}

/// Past the test harness, which hides what a passing test prints.
pub fn skip(why: &str) {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    let _ = std::io::stderr().write_all(format!("SKIPPED {test}: {why}\n").as_bytes());
}

/// For what a test needs and CI must have, which sets NO_SKIPS.
fn skip_unless_required(why: &str) {
    assert!(std::env::var_os("NO_SKIPS").is_none(), "NO_SKIPS is set, and {why}");
    skip(why);
}

/// A file by other people, which the project does not hold.
pub fn sample(path: &str) -> Option<String> {
    let path = in_project(&format!("../shared/samples/{path}"));
    let is_there = Path::new(&path).exists();
    if !is_there {
        skip_unless_required(&format!("{path} is absent"));
    }
    is_there.then_some(path)
}

/// Waits for something that gives no notice of its own, such as the end of someone else's child.
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !has_happened() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn is_alive(pid: &str) -> bool {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
    stat.is_ok_and(|stat| !stat.contains(") Z "))
}

pub fn signal(pid: impl ToString, name: &str) {
    let status = Command::new("sh").args(["-c", "kill -s $0 $1", name, &pid.to_string()]).status();
    assert!(status.unwrap().success());
}

/// An empty folder to work in.
pub struct Folder {
    folder: TempDir,
    variables: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, texts: &[&str]) -> Self {
        assert_contains(&self.stderr, texts);
        self
    }

    #[track_caller]
    pub fn prints(self, texts: &[&str]) -> Self {
        assert_contains(&self.stdout, texts);
        self
    }

    /// The JSON of `diff` or `check`, in which the changes and the remainder must add up.
    #[track_caller]
    pub fn changes(&self, schema: &str) -> serde_json::Value {
        let json = report::validated(&self.stdout, schema);
        let deltas: Vec<i64> =
            report::list(&json["changes"]).iter().map(|c| c["deltaNs"].as_i64().unwrap()).collect();
        assert!(deltas.is_sorted_by(|a, b| a >= b));
        let sum = json["remainderNs"].as_i64().map(|rest| rest + deltas.iter().sum::<i64>());
        assert_eq!(sum, json["deltaNs"].as_i64());
        json
    }

    #[track_caller]
    pub fn valid(&self, schema: &str) -> serde_json::Value {
        report::validated(&self.stdout, schema)
    }

    #[track_caller]
    pub fn trend(&self) -> serde_json::Value {
        self.valid("trend")
    }

    #[track_caller]
    pub fn report(&self) -> Report {
        Report::parse(&self.stdout)
    }
}

#[track_caller]
pub fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

impl Folder {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), variables: Vec::new() }
    }

    /// For a test that is not about the JVM's flags.
    pub fn quick() -> Self {
        Self::new().with("_JAVA_OPTIONS", java::QUICK)
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn write_script(&self, name: &str, body: &str) -> &Self {
        // By another process: a file that this one has open for writing, a sibling test's child may
        // hold open too, and then it cannot be run.
        let mut install =
            self.write("script.part", format!("#!/bin/sh\n{body}\n")).program("install");
        assert!(install.args(["-D", "script.part", name]).status().unwrap().success());
        std::fs::remove_file(self.path("script.part")).unwrap();
        self
    }

    /// With coldstart on the PATH, and before it whatever the test has put into `bin`.
    pub fn shell(&self, script: &str) -> Command {
        let own = Path::new(env!("CARGO_BIN_EXE_coldstart")).parent().unwrap().display();
        let mut command = self.program("bash");
        let path =
            format!("{}:{own}:{}", self.path("bin").display(), std::env::var("PATH").unwrap());
        command.args(["-eo", "pipefail", "-c", script]).env("PATH", path);
        command
    }

    pub fn sh(&self, script: &str) -> Ran {
        finish(self.shell(script).spawn().unwrap())
    }

    pub fn coldstart_in(&self, below: &str, arguments: &[&str]) -> Ran {
        std::fs::create_dir_all(self.path(below)).unwrap();
        finish(self.command(arguments).current_dir(self.path(below)).spawn().unwrap())
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    /// Any program, in this folder and free of the settings of whoever runs the tests.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let is_setting = |name: &str| {
            name.starts_with("COLDSTART_")
                || name.starts_with("OTEL_")
                || name.contains("COLOR")
                || name == "PYTHONUNBUFFERED"
        };
        for (name, _) in std::env::vars().filter(|(name, _)| is_setting(name)) {
            command.env_remove(name);
        }
        // Most tests are about what a report holds. `screens.rs` has those of what it leaves out.
        command.env("COLDSTART_ALL", "true");
        command.current_dir(self.folder.path()).envs(self.variables.iter().cloned());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_coldstart"));
        // There it has another meaning.
        if arguments.first() == Some(&"wiring") {
            command.env_remove("COLDSTART_ALL");
        }
        command.args(arguments);
        command
    }

    pub fn coldstart(&self, arguments: &[&str]) -> Ran {
        finish(self.command(arguments).spawn().unwrap())
    }

    /// `coldstart run --format json FLAGS -- COMMAND`
    pub fn run(&self, flags: &[&str], command: &[&str]) -> Ran {
        self.coldstart(&[&["run", "--format=json"], flags, &["--"], command].concat())
    }

    pub fn run_script(&self, flags: &[&str], script: &str) -> Ran {
        self.run(flags, &["sh", "-c", script])
    }

    /// Splits the arguments at spaces, and asks for JSON.
    pub fn json(&self, arguments: &str) -> Ran {
        let mut arguments: Vec<_> = arguments.split(' ').collect();
        arguments.insert(1, "--format=json");
        self.coldstart(&arguments)
    }

    pub fn baseline(&self) -> serde_json::Value {
        report::validated(&self.read(BASELINE), "baseline")
    }

    /// `coldstart show --format json` on a file with this content.
    pub fn show(&self, content: impl AsRef<[u8]>) -> Ran {
        self.write("input", content).coldstart(&["show", "--format=json", "input"])
    }
}

pub fn finish(child: Child) -> Ran {
    let output = child.wait_with_output().unwrap();
    Ran {
        code: output.status.code().unwrap_or(-1),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// Reads a child's standard error up to the first line with this text, and returns all that it read.
pub fn await_stderr(child: &mut Child, text: &str) -> String {
    let mut reader = BufReader::with_capacity(1, child.stderr.as_mut().unwrap());
    let mut read = String::new();
    while !read.contains(text) {
        assert_ne!(reader.read_line(&mut read).unwrap(), 0, "no {text:?} in:\n{read}");
    }
    read
}

/// Ends the program that it holds, however the test ends.
pub struct Owned(pub Child);

impl Drop for Owned {
    fn drop(&mut self) {
        signal(self.0.id(), "TERM");
        self.0.wait().unwrap();
    }
}
