//! Go. It needs no probe: with `GODEBUG=inittrace=1` its runtime prints a line for each package's `init`.

mod binary;
mod inits;
mod sources;
mod stack;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::command;
use super::modules::language::Language;
use super::modules::tuner::{Cure, Plan, Program};
use super::modules::vocabulary::Vocabulary;
use super::probe::Spawn;
use super::trace::{Load, Scene, Sources, StackSignal, Trace, Tracer};
use super::words::Words;
use crate::model::launch::{Launch, wrapper};
use crate::model::{Nanos, RuntimeKind};
use binary::Build;
use inits::Inits;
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
    const CURES: &'static [Cure] = &[Cure {
        name: "rare-gc",
        price: "a heap of up to five times what is live",
        changes_behaviour: true,
        plan: rare_collection,
    }];
    const PROBE: &'static [(&'static str, &'static str)] = &[];

    /// Every Go program that inherits the variable prints the lines, so only a command that names one gets it.
    fn tracer(launch: &Launch, spawn: &mut Spawn) -> Option<Box<dyn Tracer>> {
        let first = command::resolve(&launch.command[0], launch).filter(|it| binary::is_go(it));
        let words =
            if first.is_some() { launch.command[..1].to_vec() } else { command::words(launch) };
        let own = launch.settings.variable("GODEBUG").unwrap_or_default();
        // The go command would keep its compiler's lines in its cache, and the others only stand in for a container.
        let is_tool = |word: &String| {
            word == "go" || word.ends_with("/go") || wrapper::is_forwarder(&wrapper::name_of(word))
        };
        if words.iter().any(is_tool) {
            return None;
        }
        let scripts = command::scripts(launch);
        let named = BTreeSet::from_iter(&words).into_iter().flat_map(|word| {
            let beside = scripts
                .iter()
                .filter_map(move |it| Some(it.with_file_name(word.rsplit_once('/')?.1)));
            command::resolve(word, launch).into_iter().chain(beside)
        });
        let files: BTreeSet<_> =
            named.filter(|it| binary::is_go(it)).filter_map(|it| it.canonicalize().ok()).collect();
        files.first()?;
        spawn
            .variables
            .push(("GODEBUG", format!("{own},inittrace=1").trim_start_matches(',').into()));
        Some(Box::new(GoTracer {
            files,
            builds: OnceLock::new(),
            is_direct: first.is_some(),
            folder: launch.settings.cwd.clone().unwrap_or(".".into()),
            inits: Mutex::default(),
        }))
    }
}

fn rare_collection(program: &Program, _: &str) -> Result<Plan, String> {
    match program.has("GOGC") {
        true => Err("GOGC is set already".to_owned()),
        false => Ok(Plan { variables: vec![("GOGC", "400".to_owned())], ..Plan::default() }),
    }
}

struct GoTracer {
    files: BTreeSet<PathBuf>,
    /// They are read after the start, which would otherwise find them in memory.
    builds: OnceLock<Vec<(PathBuf, Build)>>,
    is_direct: bool,
    folder: PathBuf,
    inits: Mutex<Inits>,
}

impl GoTracer {
    /// The lines do not say whose they are, so it is the binary that has all their packages.
    fn binary_of(&self, trace: &Trace) -> Option<&(PathBuf, Build)> {
        let read = || {
            self.files.iter().map(|it| (it.clone(), Build::read(it).unwrap_or_default())).collect()
        };
        let builds = self.builds.get_or_init(read);
        let fitting = builds.iter().filter(|(_, build)| {
            self.is_direct || trace.loads.iter().all(|it| build.may_have(&it.name))
        });
        fitting.min_by_key(|(_, build)| build.modules.len())
    }
}

impl Tracer for GoTracer {
    fn overhear(&self, line: &str, is_whole: bool, at: Nanos) -> bool {
        self.inits.lock().unwrap_or_else(PoisonError::into_inner).overhear(line, is_whole, at)
    }

    fn traces(&self, scene: &Scene) -> Vec<Trace> {
        let mut traces = self.inits.lock().unwrap_or_else(PoisonError::into_inner).traces(scene);
        if self.is_direct {
            traces.truncate(1);
            traces.iter_mut().for_each(|it| (it.pid, it.origin) = (scene.leader, scene.leader));
            return traces;
        }
        // Of a program that ran several times, the last can be the one that lives.
        let mut seen = BTreeSet::new();
        traces.reverse();
        traces.retain_mut(|trace| {
            let Some((file, _)) = self.binary_of(trace).filter(|(file, _)| seen.insert(file))
            else {
                return false;
            };
            let living = scene.living.iter().find(|it| it.executable.as_ref() == Some(file));
            trace.pid = living.map_or(0, |it| it.pid);
            true
        });
        traces
    }

    fn is_direct(&self) -> bool {
        self.is_direct
    }

    fn stack_signal(&self) -> StackSignal {
        StackSignal::Quit
    }

    fn begins_stack(&self, line: &str) -> bool {
        ["panic: ", "fatal error: ", "SIGQUIT: "].iter().any(|start| line.starts_with(start))
    }

    fn complete(&self, trace: &mut Trace, _: &Scene) -> Box<dyn Sources> {
        let (file, build) = self.binary_of(trace).cloned().unwrap_or_default();
        trace.facts.add("line", Vec::from_iter(build.version.split('.').take(2)).join("."));
        trace.facts.add("version", build.version.clone());
        stack::read(trace);
        // An init prints its line only when it is over.
        let unfinished = trace
            .stack
            .iter()
            .rfind(|it| it.function == "init" || it.function.starts_with("init."));
        let (name, start) =
            (unfinished.map(|it| it.source.clone()), trace.loads.last().and_then(|it| it.end));
        trace.loads.extend(name.zip(start).map(|(name, start)| Load {
            name,
            start,
            ..Load::default()
        }));
        let folders = Vec::from_iter(
            [&*self.folder].into_iter().chain(file.ancestors().skip(1)).map(PathBuf::from),
        );
        Box::new(GoSources { build, folders })
    }
}
