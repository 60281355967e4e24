//! Python 3.9 and later. Its probe is on the PYTHONPATH, as `encodings` and as `sitecustomize`.

mod bytecode;
mod deferring;
mod distributions;
mod imports;
mod path;
mod reloaders;
mod remedies;
mod sources;
mod waits;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::command;
use super::modules::language::{Inherited, Language};
use super::modules::plan::{PlannedRemedy, Program};
use super::probe::{Probe, Spawn};
use super::trace::{Place, Sources, StackDump, StackSignal, Trace};
use super::tuner::Aids;
use super::vocabulary::Vocabulary;
use super::words::Words;
use crate::model::launch::{Launch, wrapper};
use crate::model::{Launched, Nanos, Recording, RuntimeKind};
use sources::PythonSources;

const NAME: &str = "python";

pub struct Python;

impl Language for Python {
    const VOCABULARY: &'static Vocabulary = &Vocabulary {
        words: Words::of_modules(RuntimeKind::Python, "Python"),
        module_step: "python.import",
        runtime_step: "python.runtime",
        start: "interpreter start",
        loading: "imports",
        outside: ["outside imports", "the main script, and what it calls"],
        top_level: "<module>",
        is_file: |label| label.contains('/') || label.ends_with(".py"),
    };
    const REMEDIES: &'static [PlannedRemedy] = &remedies::ALL;
    const PROBE: &'static [(&'static str, &'static str)] = &[
        ("encodings.py", include_str!("../../../probe/python/encodings.py")),
        ("sitecustomize.py", include_str!("../../../probe/python/sitecustomize.py")),
        ("_coldstart_probe.py", include_str!("../../../probe/python/_coldstart_probe.py")),
        ("_coldstart_alone.py", include_str!("../../../probe/python/_coldstart_alone.py")),
        ("_coldstart_calls.py", include_str!("../../../probe/python/_coldstart_calls.py")),
        ("_coldstart_chroot.py", include_str!("../../../probe/python/_coldstart_chroot.py")),
        ("_coldstart_failure.py", include_str!("../../../probe/python/_coldstart_failure.py")),
        ("_coldstart_request.py", include_str!("../../../probe/python/_coldstart_request.py")),
        ("_coldstart_sampler.py", include_str!("../../../probe/python/_coldstart_sampler.py")),
        ("_coldstart_site.py", include_str!("../../../probe/python/_coldstart_site.py")),
        ("_coldstart_strands.py", include_str!("../../../probe/python/_coldstart_strands.py")),
    ];
    const STACK_DUMP: StackDump = StackDump {
        signal: StackSignal::Urgent,
        begins: |line| line.contains("hread 0x") && line.ends_with("(most recent call first):"),
    };

    fn probe(launch: &Launch, spawn: &mut Spawn) -> Option<Box<dyn Probe>> {
        let path = path::before_path(&spawn.folder.join(NAME), launch)?;
        spawn.variables.push((path::PATH, path.into()));
        let kept_out = kept_out(&command::words(launch));
        Some(Inherited::of(&Self::VOCABULARY.words, launch, kept_out.as_deref()))
    }

    fn carrier(folder: &str) -> Option<(&'static str, String)> {
        Some((path::PATH, folder.to_owned()))
    }

    fn complete(trace: &mut Trace, launched: Option<Launched>) -> Box<dyn Sources> {
        let version = trace.facts.get::<String>("version").unwrap_or_default();
        trace.facts.add("line", version.rsplit_once('.').unwrap_or_default().0.to_owned());
        take_in_early_loads(trace);
        let is_optional = |name: &str| matches!(name, "sitecustomize" | "usercustomize");
        trace.loads.retain(|it| !(it.has_failed && is_optional(&it.name)));
        // faulthandler prints the main thread last.
        let of_main = trace.printed.rsplit(|line| (Self::STACK_DUMP.begins)(line)).next();
        trace.stack = of_main.into_iter().flatten().map_while(|line| printed_place(line)).collect();
        let sampled = trace.samples.iter_mut().map(|it| &mut it.stack);
        let stands = trace.strands.iter_mut().flat_map(|it| &mut it.stand).map(|it| &mut it.stack);
        let beside = trace.beside.iter_mut().map(|it| &mut it.stack);
        let calls = trace.calls.iter_mut().map(|(_, stack)| stack);
        for stack in sampled.chain(stands).chain(beside).chain(calls).chain([&mut trace.stack]) {
            stack.retain(|it| !it.source.starts_with("<frozen importlib"));
        }
        find_files(trace);
        launched.map(|it| it.on).or(trace.spawned_on).inspect(|on| bytecode::examine(trace, *on));
        let mut sources = PythonSources::of(trace, launched.is_some());
        waits::follow(trace, &mut sources);
        Box::new(sources)
    }

    fn unused_libraries(launch: &Launch, recording: &Recording) -> BTreeMap<String, Nanos> {
        deferring::unused::libraries(&Program::new(launch, recording, Aids::default()))
    }
}

/// The `.pth` files are a part of the interpreter's start, which ends as `site` turns to `sitecustomize`.
fn take_in_early_loads(trace: &mut Trace) {
    let Some(last) = trace.loads.iter().rposition(|it| it.is_early) else { return };
    let names = trace.loads.iter().filter(|it| it.is_early).map(|it| &it.name).join(" ");
    trace.facts.add("preloaded", names);
    trace.facts.add("why.from", trace.attached.0.to_string());
    trace.attached = trace.loads.get(last + 1).map_or(trace.last_event, |next| next.start);
}

/// What in a command's words keeps the probe out of its Python, and the cure.
fn kept_out(words: &[String]) -> Option<String> {
    let is_python = |word: &str| wrapper::name_of(word).starts_with(NAME) && !word.contains('=');
    let mut flags = words.iter().positions(|word| is_python(word)).flat_map(|at| {
        let flags = words[at + 1..].iter().map_while(|it| it.strip_prefix('-'));
        // These take a value, and the first two end Python's own flags.
        let flags = flags.take_while(|it| !it.starts_with(['c', 'm', '-']));
        flags.flat_map(|it| it.chars().take_while(|letter| !"cmWX".contains(*letter)))
    });
    match flags.find(|flag| "ISE".contains(*flag)) {
        Some(flag) => Some(format!("-{flag} keeps it out. Leave that flag out to see the imports.")),
        None => (command::replaces(words, path::PATH))
            .then(|| "the command replaces PYTHONPATH. Write PYTHONPATH=src:$PYTHONPATH, or set it before coldstart.".to_owned()),
    }
}

/// An import tells its file as it ends well. That of any other is among those that were seen to run.
fn find_files(Trace { loads, stack, samples, .. }: &mut Trace) {
    let places = samples.iter().flat_map(|it| &it.stack).chain(&*stack).map(|it| &it.source);
    let seen = BTreeSet::from_iter(places.chain(loads.iter().flat_map(|it| &it.importer)).cloned());
    // A missing `numpy` must not get the file of `vendored.numpy`.
    let mut names = BTreeMap::from_iter(
        loads.iter().filter_map(|it| Some((it.file.clone()?, it.name.clone()))),
    );
    let unfinished = loads.iter_mut().filter(|it| it.has_failed || it.end.is_none());
    for load in unfinished.sorted_by_key(|it| Reverse(it.name.len())) {
        let ends =
            [".py", "/__init__.py"].map(|end| format!("/{}{end}", load.name.replace('.', "/")));
        let fitting = seen.iter().filter(|file| ends.iter().any(|end| file.ends_with(end)));
        let free = fitting.filter(|file| names.get(*file).is_none_or(|name| *name == load.name));
        load.file = free.min_by_key(|file| file.len()).cloned();
        names.extend(load.file.clone().map(|file| (file, load.name.clone())));
    }
}

/// Of `  File "app.py", line 3 in main`.
fn printed_place(line: &str) -> Option<Place> {
    let (file, rest) = line.strip_prefix("  File \"")?.rsplit_once("\", line ")?;
    let (number, function) = rest.split_once(" in ")?;
    Some(Place::in_file(file, function, number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_pythons_own_flags_and_a_replaced_path_keep_the_probe_out() {
        for (command, is_kept_out) in [
            ("python3 -I app.py", true),
            ("/usr/bin/python3.12 -uS -m app", true),
            ("python app.py -I", false),
            ("python -Wignore::ImportWarning -mSimple -S", false),
            ("PYTHONPATH=src python app.py", true),
            ("PYTHONPATH=src:${PYTHONPATH} python app.py", false),
        ] {
            let words = Vec::from_iter(command.split(' ').map(str::to_owned));
            assert_eq!(kept_out(&words).is_some(), is_kept_out, "{command}");
        }
    }
}
