//! A flag beats `COLDSTART_*` in the environment, which beats `coldstart.toml`. There a target's own
//! settings beat those that all share.
//!
//! What the lower layers set is turned into flags, so every flag has all the layers, with one
//! parser and one set of checks.

use std::error::Error;
use std::ffi::OsString;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::error::{ContextKind, ContextValue};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};
use toml::Value;

use super::file::Setting;
use super::layers::{self, Layers};
use super::modules;

/// Draining destroys data, so it is asked for each time.
const ONLY_AS_FLAGS: [&str; 4] = ["help", "version", "drain", "drain-file"];

pub const OUTPUT_FLAGS: [&str; 3] = ["format", "output", "open"];
/// Flags that answer one question. The highest layer that sets any of them is the only one heard.
const EXCLUSIVE_GROUPS: [&[&str]; 3] = [
    &[
        "ready-log",
        "ready-port",
        "ready-http",
        "ready-listen",
        "ready-exit",
        "ready-lambda",
        "ready-mcp",
    ],
    &OUTPUT_FLAGS,
    &["max-pairs", "runs"],
];

/// One file serves every command, so it may set `runs` for `check` and `max-pairs` for `compare`.
/// Where a layer has both of these, a command that has the first hears only that.
const PREFERRED: (&str, &str) = ("max-pairs", "runs");

/// What one layer says of one flag.
struct LayerValue {
    origin: String,
    values: Vec<String>,
}

/// The command line, before any other layer.
pub struct CommandLine {
    pub cli: Command,
    pub arguments: Vec<OsString>,
    /// The command's.
    pub name: String,
    matches: ArgMatches,
}

impl CommandLine {
    pub fn parse(mut cli: Command, arguments: Vec<OsString>) -> Result<Self> {
        let mut all =
            cli.try_get_matches_from_mut(&arguments).map_err(|it| with_suggestion(it, &cli))?;
        let (name, matches) = all.remove_subcommand().unwrap_or_default();
        Ok(Self { cli, arguments, name, matches })
    }

    pub fn layers(&self) -> Result<Layers> {
        let all_flags = self.cli.get_subcommands().flat_map(settable);
        let keys: Vec<&str> = all_flags.map(|(long, _)| long).chain([layers::COMMAND]).collect();
        Layers::find(&keys)
    }

    fn command(&self) -> &Command {
        self.cli.find_subcommand(&self.name).expect("the parser takes no other name")
    }

    fn has(&self, arg: &Arg) -> bool {
        self.matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine)
    }

    /// Whether it names a program or a source of its own.
    pub fn has_operand(&self) -> bool {
        self.command().get_positionals().any(|arg| self.has(arg))
    }

    /// The command's flags, with what the lower layers say of those that are wanted.
    pub fn resolve(&self, layers: &Layers, is_wanted: impl Fn(&str) -> bool) -> Result<ArgMatches> {
        let fill =
            |word: &OsString| word.to_str().map_or(word.clone(), |it| layers.fill(it).into());
        let mut arguments: Vec<OsString> = self.arguments.iter().map(fill).collect();
        let flags: Vec<_> = settable(self.command()).filter(|(long, _)| is_wanted(long)).collect();
        let mut decided: Vec<&str> =
            flags.iter().filter(|(_, arg)| self.has(arg)).map(|(long, _)| *long).collect();
        let parse = |arguments: &[OsString]| self.cli.clone().try_get_matches_from(arguments);
        let mut checked = parse(&arguments)?;
        for entries in [None].into_iter().chain(layers.tables().map(Some)) {
            let higher = decided.clone();
            for &(long, arg) in flags.iter().filter(|(long, _)| !is_decided(long, &higher)) {
                if long == PREFERRED.1 && decided.contains(&PREFERRED.0) {
                    continue;
                }
                let setting = match entries.map(|entries| entries.get(long)) {
                    None => from_environment(long, arg, layers),
                    // `modules` is both a switch of `show` and the table that declares modules.
                    Some(Some(entry)) if long != modules::KEY || entry.value.is_bool() => {
                        Some(from_file(long, arg, entry, layers)?)
                    }
                    Some(_) => None,
                };
                let Some(mut setting) = setting else { continue };
                drop_other_commands_values(&mut setting, arg, &self.cli);
                decided.push(long);
                // Right after the command's name, so before any `--`.
                arguments.splice(2..2, as_flags(long, arg, &setting)?);
                checked = parse(&arguments).map_err(complaint).context(setting.origin)?;
            }
        }
        Ok(checked.remove_subcommand().unwrap_or_default().1)
    }
}

/// The parser's own measure of likeness misses a slip in a short name.
fn with_suggestion(mut error: clap::Error, cli: &Command) -> clap::Error {
    if let Some(ContextValue::String(typed)) = error.get(ContextKind::InvalidSubcommand) {
        let is_near = |name: &&str| strsim::damerau_levenshtein(&typed.to_lowercase(), name) <= 1;
        if let Some(name) = cli.get_subcommands().map(Command::get_name).find(is_near) {
            error.insert(ContextKind::SuggestedSubcommand, ContextValue::String(name.to_owned()));
        }
    }
    error
}

fn settable(command: &Command) -> impl Iterator<Item = (&str, &Arg)> {
    let flags = command.get_arguments().filter_map(|arg| Some((arg.get_long()?, arg)));
    flags.filter(|(long, _)| !ONLY_AS_FLAGS.contains(long))
}

fn is_decided(long: &str, decided: &[&str]) -> bool {
    let group = EXCLUSIVE_GROUPS.iter().find(|group| group.contains(&long));
    decided.iter().any(|other| *other == long || group.is_some_and(|group| group.contains(other)))
}

/// One setting serves every command that has the flag, so `fail-on` may list both the gates of
/// `check` and the alarms of `trend`. A value that no command knows stays, and is refused.
fn drop_other_commands_values(setting: &mut LayerValue, arg: &Arg, cli: &Command) {
    let knows = |arg: &Arg, value: &str| {
        arg.get_possible_values().iter().any(|known| known.matches(value, true))
    };
    let all_flags = cli.get_subcommands().flat_map(Command::get_arguments);
    let namesakes: Vec<_> = all_flags.filter(|other| other.get_long() == arg.get_long()).collect();
    if !arg.get_action().takes_values() {
        return;
    }
    if let Some(comma) = arg.get_value_delimiter() {
        let values = setting.values.iter().flat_map(|values| values.split(comma));
        setting.values = values.map(|value| value.trim().to_owned()).collect();
    }
    let is_known = |value: &str| namesakes.iter().any(|other| knows(other, value));
    setting.values.retain(|value| knows(arg, value) || !is_known(value));
}

fn is_repeatable(arg: &Arg) -> bool {
    matches!(arg.get_action(), ArgAction::Append)
}

/// A flag that can be repeated takes a value from each line.
fn from_environment(long: &str, arg: &Arg, layers: &Layers) -> Option<LayerValue> {
    let (origin, value) = layers::variable(long)?;
    let values = match is_repeatable(arg) {
        true => value.lines().map(|line| layers.fill(line)).collect(),
        false => vec![layers.fill(&value)],
    };
    Some(LayerValue { origin, values })
}

fn from_file(long: &str, arg: &Arg, entry: &Setting, layers: &Layers) -> Result<LayerValue> {
    let origin = format!("{}: {long}", entry.place);
    let items = match &entry.value {
        Value::Array(items) if is_repeatable(arg) => items.as_slice(),
        value => std::slice::from_ref(value),
    };
    let is_path = matches!(arg.get_value_hint(), ValueHint::FilePath | ValueHint::DirPath);
    let is_nested = items.iter().any(|item| item.is_array() || item.is_table());
    ensure!(!is_nested, "{origin}: it takes one value, not a list or a table");
    let values = items.iter().map(|item| match item {
        Value::String(path) if is_path && path != "-" => layers.path(path).display().to_string(),
        Value::String(text) => layers.fill(text),
        number => number.to_string(),
    });
    Ok(LayerValue { origin, values: values.collect() })
}

fn as_flags(long: &str, arg: &Arg, setting: &LayerValue) -> Result<Vec<OsString>> {
    let mut flags = Vec::new();
    for value in &setting.values {
        match value.trim().to_lowercase().as_str() {
            _ if arg.get_action().takes_values() => flags.push(format!("--{long}={value}").into()),
            "true" | "yes" | "on" | "1" => flags.push(format!("--{long}").into()),
            "false" | "no" | "off" | "0" => {}
            _ => bail!("{}: it is true or false, not `{value}`", setting.origin),
        }
    }
    Ok(flags)
}

/// The parser's message, without the advice on usage that is meant for a command line.
fn complaint(error: clap::Error) -> anyhow::Error {
    let message = error.to_string();
    let first = message.split("\n\n").next().unwrap_or_default();
    let cause = error.source().map(ToString::to_string);
    anyhow!(cause.unwrap_or_else(|| first.trim_start_matches("error: ").to_owned()))
}
