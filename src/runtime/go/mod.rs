//! Go. It needs no probe: with `GODEBUG=inittrace=1` its runtime prints a line for each package's `init`.

mod binary;
mod inits;
mod reach;
mod sources;
mod stack;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::command;
use super::modules::language::Language;
use super::modules::plan::{Plan, PlannedRemedy, Program};
use super::probe::{Probe, Spawn, line};
use super::terms::Threads;
use super::trace::{Load, Sources, StackDump, StackSignal, Trace};
use super::vocabulary::Vocabulary;
use super::words::Words;
use crate::model::launch::Launch;
use crate::model::{Cpus, Extent, Facts, Launched, Nanos, RuntimeKind};
use binary::Build;
use inits::Inits;
use reach::Reach;
pub use reach::take_variable_from;
use sources::GoSources;

pub struct Go;

impl Language for Go {
    const VOCABULARY: &'static Vocabulary = &Vocabulary {
        words: Words {
            loaded: ["package", "packages"],
            ..Words::of_modules(RuntimeKind::Go, "Go")
        },
        module_step: "go.init",
        runtime_step: "go.runtime",
        start: "Go's start",
        loading: "init",
        outside: ["outside init", "main, and what it calls"],
        top_level: "init",
        is_file: |_| false,
    };
    const REMEDIES: &'static [PlannedRemedy] =
        &[("rare-gc", "a heap of up to five times what is live", true, rare_collection)];
    const PROBE: &'static [(&'static str, &'static str)] = &[];
    const STACK_DUMP: StackDump = StackDump {
        signal: StackSignal::Quit,
        begins: |line| {
            ["panic: ", "fatal error: ", "SIGQUIT: "].iter().any(|start| line.starts_with(start))
        },
    };

    fn probe(launch: &Launch, spawn: &mut Spawn) -> Option<Box<dyn Probe>> {
        let (reach, (inits, living)) = (Reach::give_variable(launch, spawn), Default::default());
        let folder = launch.settings.cwd.clone().unwrap_or(".".into());
        Some(Box::new(GoProbe { reach, folder, inits, living }))
    }

    fn threads(file: &Path) -> Option<Threads> {
        binary::is_go(file).then_some(Threads::Alike)
    }

    /// It counts no fewer than two.
    fn processors_under(quota: Cpus, launch: &Launch) -> Option<u32> {
        let debug = launch.settings.variable("GODEBUG").unwrap_or_default();
        let mut builds = command::code(launch).into_iter().filter(|it| binary::is_go(it));
        let reads_it = builds.any(|it| Build::read(&it).is_some_and(|it| it.reads_quota(&debug)));
        let is_told = launch.settings.variable("GOMAXPROCS").is_some();
        (reads_it && !is_told).then(|| quota.processors().max(2))
    }

    fn carrier(_: &str) -> Option<(&'static str, String)> {
        None
    }

    fn complete(trace: &mut Trace, _: Option<Launched>) -> Box<dyn Sources> {
        let fact = |key| trace.facts.get::<String>(key).unwrap_or_default();
        let (build, file) =
            (Build::new(fact("version"), fact("build")), PathBuf::from(fact("file")));
        let above = file.ancestors().skip(1).map(PathBuf::from);
        let folders = [fact("folder").into()].into_iter().chain(above).collect();
        trace.facts.add("line", Vec::from_iter(build.version.split('.').take(2)).join("."));
        stack::read(trace);
        // An init prints its line only when it is over.
        let is_init = |function: &str| function == "init" || function.starts_with("init.");
        if let Some(unfinished) = trace.stack.iter().rfind(|it| is_init(&it.function))
            && let Some(start) = trace.loads.last().and_then(|it| it.end)
        {
            trace.loads.push(Load { name: unfinished.source.clone(), start, ..Load::default() });
        }
        Box::new(GoSources { build, folders })
    }
}

fn rare_collection(program: &Program, _: &str) -> Result<Plan, String> {
    match program.has("GOGC") {
        true => Err("GOGC is set already".to_owned()),
        false => Ok(Plan { variables: vec![("GOGC", "400".to_owned())], ..Plan::default() }),
    }
}

struct GoProbe {
    reach: Reach,
    folder: PathBuf,
    inits: Mutex<Inits>,
    /// The Go programs that ran as the start ended.
    living: OnceLock<Vec<PathBuf>>,
}

impl GoProbe {
    fn inits(&self) -> MutexGuard<'_, Inits> {
        self.inits.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Probe for GoProbe {
    fn is_direct(&self) -> bool {
        self.reach.is_direct
    }

    fn is_off(&self) -> bool {
        self.reach.files.is_empty()
    }

    fn spared(&self, _: &[&Facts]) -> Option<&str> {
        self.reach.spared.as_deref()
    }

    fn missed(&self, name: &str) -> Option<&'static str> {
        let why = "the command and its scripts must name the binary, as `go run` does not, and leave \
                   GODEBUG and its standard error as they are.";
        self.living.get()?.iter().any(|file| file.ends_with(name)).then_some(why)
    }

    fn overhear(&self, line: &str, is_whole: bool, at: Nanos) -> bool {
        !self.is_off() && self.inits().overhear(line, is_whole, at)
    }

    /// The binaries are read only now, since the start would otherwise find them in memory.
    fn relay(&self, extent: &Extent, living: &[(u32, PathBuf)]) -> String {
        let programs = living.iter().map(|(_, file)| file.clone());
        self.living.get_or_init(|| {
            programs.filter(|it| binary::is_go(it) && !reach::is_tool(it)).collect()
        });
        let builds = Vec::from_iter(
            self.reach.files.iter().map(|it| (it, Build::read(it).unwrap_or_default())),
        );
        let (inits, mut seen) = (self.inits(), BTreeSet::new());
        let processes =
            inits.processes.iter().take(if self.reach.is_direct { 1 } else { usize::MAX });
        // Of a program that ran several times, the last can be the one that lives.
        let lines = processes.rev().filter_map(|process| {
            // The lines do not say whose they are, so it is the binary that has all their packages.
            let fitting = builds.iter().filter(|(_, build)| {
                self.reach.is_direct || process.packages.iter().all(|it| build.may_have(it))
            });
            let (file, build) = fitting.min_by_key(|(_, build)| build.modules.len())?;
            let leader = extent.launched.filter(|_| self.reach.is_direct).map(|it| it.leader);
            let running = living.iter().find(|(_, it)| it == *file).filter(|_| seen.insert(file));
            let pid = leader.or(running.map(|(pid, _)| *pid)).unwrap_or(0);
            let facts = [
                ("runtime", RuntimeKind::Go.name().into()),
                ("version", build.version.as_str().into()),
                ("build", build.text.as_str().into()),
                ("file", file.to_string_lossy()),
                ("folder", self.folder.to_string_lossy()),
            ];
            let facts = facts.map(|(key, value)| line(extent.zero, pid, "fact", &[&key, &value]));
            Some(process.lines(pid, extent) + &facts.concat())
        });
        Vec::from_iter(lines).into_iter().rev().collect()
    }
}
