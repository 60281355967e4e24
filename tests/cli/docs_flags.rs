//! The manual's page of flags is generated from the help.

use clap::Arg;
use indexmap::IndexMap;

use crate::support::in_project;

const HEAD: &str = "# Flags\n\nThis page is generated from `coldstart COMMAND --help`. Any flag can also be \
                    [a setting](launching.md#settings).\n";

fn line(flag: &Arg) -> Option<String> {
    let value = flag.get_value_names().filter(|_| flag.get_action().takes_values());
    let value = value.map_or(String::new(), |names| format!(" {}", names[0]));
    let choices =
        Vec::from_iter(flag.get_possible_values().iter().map(|it| it.get_name().to_owned()));
    let choices =
        if choices.is_empty() { String::new() } else { format!(" ({})", choices.join(", ")) };
    let default = flag.get_default_values().first().filter(|_| flag.get_action().takes_values());
    let default = default.map_or(String::new(), |it| format!(" [default: {}]", it.display()));
    Some(format!("- `--{}{value}`: {}{choices}{default}\n", flag.get_long()?, flag.get_help()?))
}

/// Each flag stands once, under the commands that have it.
fn page() -> String {
    let (cli, mut commands_of) =
        (coldstart::cli::definition(), IndexMap::<String, Vec<&str>>::new());
    for command in cli.get_subcommands() {
        for line in command.get_arguments().filter(|it| !it.is_hide_set()).filter_map(line) {
            commands_of.entry(line).or_default().push(command.get_name());
        }
    }
    let mut sections = IndexMap::<String, String>::new();
    for (line, commands) in commands_of {
        *sections.entry(commands.join(", ")).or_default() += &line;
    }
    sections
        .iter()
        .fold(HEAD.to_owned(), |page, (title, lines)| format!("{page}\n## {title}\n\n{lines}"))
}

#[test]
fn the_page_of_flags_is_that_of_the_help() {
    let path = in_project("docs/flags.md");
    if std::env::var_os("WRITE_SCHEMAS").is_some() {
        std::fs::write(&path, page()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page(), "`make schemas` writes it anew");
}

#[test]
fn the_help_of_a_command_that_starts_a_program_leads_with_five_flags() {
    for name in ["run", "show", "check", "baseline", "compare", "tune", "size", "bisect"] {
        let help = crate::support::Folder::new().coldstart(&[name, "-h"]).exits(0).stdout;
        let first = help.split("\n\n").find(|it| it.starts_with("Options:")).unwrap();
        let is_flag =
            |it: &&str| it.get(..8).is_some_and(|it| it.ends_with("--")) && !it.contains("--help");
        assert_eq!(first.lines().filter(is_flag).count(), 5, "{name}: {first}");
    }
}
