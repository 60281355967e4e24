//! Node 20 and later. Its probe comes through NODE_OPTIONS.

mod askers;
mod awaits;
mod borders;
mod bundle;
mod collections;
mod compiling;
mod evaluation;
mod idling;
mod remedies;
mod source_map;
mod sources;
mod unbundling;

use std::path::Path;

use super::command;
use super::modules::language::{Inherited, Language};
use super::modules::plan::PlannedRemedy;
use super::probe::{Probe, Spawn};
use super::trace::{Part, Place, Sources, StackDump, StackSignal, Trace};
use super::vocabulary::Vocabulary;
use super::words::Words;
use crate::model::launch::Launch;
use crate::model::{Code, Launched, Nanos, RuntimeKind, Warning};
use sources::{NodeSources, TOP_LEVEL};

const NAME: &str = "node";
const OPTIONS: &str = "NODE_OPTIONS";
const PROBE: &str = "probe.cjs";

pub struct Node;

impl Language for Node {
    const VOCABULARY: &'static Vocabulary = &Vocabulary {
        words: Words::of_modules(RuntimeKind::Node, "Node"),
        module_step: "node.module",
        runtime_step: "node.runtime",
        start: "Node's start",
        loading: "modules",
        outside: ["outside modules", "callbacks, awaits and Node's loader"],
        top_level: TOP_LEVEL,
        is_file: |_| true,
    };
    const HOUSEKEEPING: &'static [&'static str] = &["v8:"];
    const COLLECTORS: &'static [&'static str] = &["V8Worker"];
    const REMEDIES: &'static [PlannedRemedy] = &remedies::ALL;
    const PROBE: &'static [(&'static str, &'static str)] = &[
        (PROBE, include_str!("../../../probe/node/probe.cjs")),
        ("alone.cjs", include_str!("../../../probe/node/alone.cjs")),
        ("callbacks.cjs", include_str!("../../../probe/node/callbacks.cjs")),
        ("calls.cjs", include_str!("../../../probe/node/calls.cjs")),
        ("profiler.cjs", include_str!("../../../probe/node/profiler.cjs")),
        ("sources.cjs", include_str!("../../../probe/node/sources.cjs")),
        ("stacks.cjs", include_str!("../../../probe/node/stacks.cjs")),
        ("trace.cjs", include_str!("../../../probe/node/trace.cjs")),
    ];
    const STACK_DUMP: StackDump = StackDump {
        signal: StackSignal::Interrupt,
        begins: |line| line.contains("KEYBOARD_INTERRUPT: "),
    };

    fn probe(launch: &Launch, spawn: &mut Spawn) -> Option<Box<dyn Probe>> {
        let (words, own) =
            (command::words(launch), launch.settings.variable(OPTIONS).unwrap_or_default());
        let is_flag = |word: &str| matches!(word, "--permission" | "--experimental-permission");
        // Node's own probe spares a child that has the flag. Any other program's text may have it for one.
        let texts =
            if command::is_run_by(NAME, launch) { Vec::new() } else { command::texts(launch) };
        let named = texts
            .iter()
            .filter(|it| it.contains(NAME))
            .flat_map(|it| it.split([' ', '\n', '"', '\'']));
        let kept_out =
            if words.iter().map(String::as_str).chain(own.split(' ')).chain(named).any(is_flag) {
                Some("--permission would refuse its files. Leave that flag out to see the modules.")
            } else {
                // A start that hangs prints its stack at INT.
                let (_, flag) = Self::carrier(spawn.folder.join(NAME).to_str()?)?;
                let options = format!("{flag} --trace-sigint {own}");
                spawn.variables.push((OPTIONS, options.trim_end().into()));
                command::replaces(&words, OPTIONS).then_some(
                    "the command replaces NODE_OPTIONS. Add $NODE_OPTIONS to the new value.",
                )
            };
        Some(Inherited::of(&Self::VOCABULARY.words, launch, kept_out))
    }

    /// With no quotes where it needs none, since an engine reads a file of variables as it is.
    fn carrier(folder: &str) -> Option<(&'static str, String)> {
        let file = format!("{folder}/{PROBE}");
        let is_plain = !file.contains([' ', '"', '\\']);
        let quoted = if is_plain { file } else { serde_json::json!(file).to_string() };
        Some((OPTIONS, format!("--require={quoted}")))
    }

    fn complete(trace: &mut Trace, launched: Option<Launched>) -> Box<dyn Sources> {
        let version = trace.facts.get::<String>("version").unwrap_or_default();
        trace.facts.add("line", version.split('.').next().unwrap_or_default().to_owned());
        let cache = if trace.facts.says("compileCache", "true") { "on" } else { "off" };
        trace.conditions.push(("compile cache", cache));
        let places = trace.printed.iter().filter_map(|line| printed_place(line));
        let is_probe = |file: &Path| {
            let is_named = |name: &str| file.ends_with(Path::new(NAME).join(name));
            Self::PROBE.iter().any(|(name, _)| is_named(name))
        };
        let is_hidden = |file: &str| file.starts_with("node:internal/") || is_probe(file.as_ref());
        trace.stack = places.filter(|it| !is_hidden(&it.source)).collect();
        if trace.loads.is_empty() && trace.facts.says("hasMain", "true") {
            let message = format!(
                "coldstart's probe saw no module of Node {version}, not even the main script"
            );
            trace.warnings.push(Warning::new(Code::NoProbe, message));
        }
        name_importers(trace);
        match trace.interval() {
            Some(_) => evaluation::add(trace),
            None => evaluation::do_without(trace),
        }
        compiling::assign(trace);
        collections::add(trace);
        let bundled = unbundling::unbundle(trace, launched.is_some());
        idling::add(trace);
        trace.facts.add("why.from", trace.samples.first().map_or(0, |it| it.at.0).to_string());
        Box::new(NodeSources::of(trace, launched.is_some()).with_bundled(&bundled))
    }
}

/// A CommonJS module is required by the one that is running.
fn name_importers(trace: &mut Trace) {
    let mut running = Vec::<(String, Option<Nanos>)>::new();
    for load in trace.loads.iter_mut().filter(|it| it.part == Part::Whole) {
        while running.pop_if(|(_, end)| end.is_some_and(|end| end <= load.start)).is_some() {}
        load.importer = running.last().map(|(file, _)| file.clone());
        running.push((load.name.clone(), load.end));
    }
}

/// Of `    at main (/srv/app.js:3:9)`, or of the same without a function.
fn printed_place(line: &str) -> Option<Place> {
    let call = line.trim_start().strip_prefix("at ")?.trim_start_matches("async ");
    let (function, place) =
        call.strip_suffix(')').and_then(|it| it.split_once(" (")).unwrap_or((TOP_LEVEL, call));
    let mut parts = place.rsplitn(3, ':').skip(1);
    let (number, url) = (parts.next()?, parts.next()?);
    let function = if function == "Object.<anonymous>" { TOP_LEVEL } else { function };
    Some(Place::in_file(url, function, number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_printed_frame_is_read_in_each_of_its_forms() {
        let place = |file, function, line| Some(Place::in_file(file, function, line));
        for (line, expected) in [
            ("    at async Pool.open (/a (b)/db.js:3:9)", place("/a (b)/db.js", "Pool.open", 3)),
            ("    at file:///my%20app/a.mjs:12:1", place("/my app/a.mjs", TOP_LEVEL, 12)),
            ("    at Array.map (<anonymous>)", None),
        ] {
            assert_eq!(printed_place(line), expected);
        }
    }
}
