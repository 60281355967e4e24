//! Runs a command of coldstart's in this process, on a launcher whose starts take no time. Each start moves the
//! launcher's own clock by what the test has planned for it.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use coldstart::cli::exit::Exit;
use coldstart::launch::{Launcher, Result, Start};
use coldstart::model::launch::Launch;
use coldstart::model::{Bytecode, Failure, Outcome, Run};
use coldstart::render::formats::{markdown, terminal};
use tempfile::TempDir;

use super::{MS, Ran};

/// What the program does in one start.
#[derive(Default)]
pub struct Planned {
    /// One after the other, each with its milliseconds.
    pub steps: Vec<(&'static str, i64)>,
    /// As `KEY VALUE`.
    pub facts: Vec<String>,
    pub end: End,
    /// It tells that it was never blocked.
    pub knows_waits: bool,
    pub bytecode: Option<Bytecode>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum End {
    #[default]
    Ready,
    /// With status 0, and without saying that it is ready.
    Exits,
    Crashes,
    /// The user presses Ctrl-C before it is ready.
    Interrupted,
}

pub fn taking(millis: i64) -> Planned {
    Planned { steps: vec![("load", millis)], ..Planned::default() }
}

impl Planned {
    pub fn and(self, end: End) -> Self {
        Self { end, ..self }
    }

    fn events(&self) -> String {
        let line = |at: i64, event: &str| format!("@coldstart/1 {} 7 1 {event}\n", at * MS);
        let (mut text, mut now) = (line(0, "process 0"), 0);
        for (name, millis) in &self.steps {
            text += &line(now, &format!("begin 1 {name}"));
            now += millis;
            text += &line(now, "end 1");
        }
        text.extend(self.facts.iter().map(|fact| line(now, &format!("fact {fact}"))));
        text + &line(now, "ready")
    }
}

/// It is given a launch, and how many starts came before it.
type Program = dyn Fn(&Launch, usize) -> Planned;

#[derive(Clone)]
pub struct Fake {
    program: Rc<Program>,
    folder: Rc<TempDir>,
    state: Rc<RefCell<State>>,
}

/// Of the last command.
#[derive(Default)]
struct State {
    now: Duration,
    is_interrupted: bool,
    started: Vec<Launch>,
    scripts: Vec<String>,
    notes: String,
}

impl Fake {
    pub fn new(program: impl Fn(&Launch, usize) -> Planned + 'static) -> Self {
        let folder = Rc::new(tempfile::tempdir().unwrap());
        Self { program: Rc::new(program), folder, state: Rc::default() }
    }

    /// Splits the arguments at spaces. Standard error has the notes, the warnings of the report and the error.
    pub fn coldstart(&self, arguments: &str) -> Ran {
        self.forget();
        let launcher = Self { folder: Rc::new(tempfile::tempdir().unwrap()), ..self.clone() };
        let words = Vec::from_iter(
            ["coldstart"].into_iter().chain(arguments.split(' ')).map(OsString::from),
        );
        let (exit, report) =
            coldstart::cli::report_of(&words, &|_, _| Ok(Box::new(launcher.clone())));
        let (mut stdout, mut stderr) = (Vec::new(), self.notes());
        if let Some(report) = report {
            stderr.extend(report.warnings.iter().map(|it| format!("warning: {}\n", it.message)));
            match arguments.split(' ').find_map(|word| word.strip_prefix("--format=")) {
                Some("json") => serde_json::to_writer(&mut stdout, &report.json).unwrap(),
                Some("markdown") => markdown::write(&report.document, &[], &mut stdout).unwrap(),
                _ => terminal::write(&report.document, false, &mut stdout).unwrap(),
            }
        }
        let exit = exit.unwrap_or_else(|error| {
            stderr += &format!("error: {error:#}\n");
            Exit::of(&error)
        });
        Ran { code: exit as i32, stdout: String::from_utf8(stdout).unwrap(), stderr }
    }

    pub fn forget(&self) {
        self.state.take();
    }

    pub fn notes(&self) -> String {
        self.state.borrow().notes.clone()
    }

    /// Something of each start, in their order.
    pub fn started<T>(&self, describe: impl Fn(&Launch) -> T) -> Vec<T> {
        self.state.borrow().started.iter().map(describe).collect()
    }

    /// The hooks that were run in a folder of their own, by name.
    pub fn scripts(&self) -> Vec<String> {
        self.state.borrow().scripts.clone()
    }

    fn run(&self, launch: &Launch) -> Start {
        let planned = (self.program)(launch, self.state.borrow().started.len());
        let recording = coldstart::read::recording(planned.events().as_bytes()).unwrap();
        let (mut run, mut head) = (recording.reported().clone(), recording.head);
        run.work.blocked_ns = planned.knows_waits.then_some(0);
        run.bytecode = planned.bytecode.clone();
        head.command = Some(launch.command.clone());
        head.environment.readiness = Some(launch.settings.readiness.to_string());
        run.outcome = match planned.end {
            _ if run.total > launch.settings.timeout => Outcome::TimedOut,
            End::Ready | End::Exits => Outcome::Ready,
            End::Crashes => Outcome::Exited,
            End::Interrupted => Outcome::Unknown,
        };
        run.total = run.total.min(launch.settings.timeout);
        if run.outcome == Outcome::TimedOut {
            run.steps = Default::default();
        }
        run.instants
            .own_ready
            .take_if(|_| run.outcome != Outcome::Ready || planned.end == End::Exits);
        let output = vec!["no database".to_owned()];
        run.failure = (!run.is_ready()).then(|| Failure { output, ..Failure::default() });
        let mut state = self.state.borrow_mut();
        state.now += run.total.to_duration();
        state.is_interrupted |= planned.end == End::Interrupted;
        Start { head, run, running: None, port: Some(8000) }
    }
}

impl Launcher for Fake {
    fn start(&mut self, launch: &Launch, _: &str, _: bool) -> Result<Start> {
        let start = self.run(launch);
        self.state.borrow_mut().started.push(launch.clone());
        Ok(start)
    }

    fn run_tool(&mut self, launch: &Launch, _: &str) -> Result<Run> {
        Ok(self.run(launch).run)
    }

    fn run_script(&mut self, name: &'static str, _: &str, _: &Path, _: Duration) -> Result<()> {
        self.state.borrow_mut().scripts.push(name.to_owned());
        Ok(())
    }

    fn folder(&self) -> &Path {
        self.folder.path()
    }

    fn now(&self) -> Duration {
        self.state.borrow().now
    }

    fn is_interrupted(&self) -> bool {
        self.state.borrow().is_interrupted
    }

    fn note(&self, text: &str) {
        self.state.borrow_mut().notes += &format!("{text}\n");
    }
}
