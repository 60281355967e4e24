//! What a person calls a process: its command, as a script would have it.

use itertools::Itertools;

use crate::model::Run;
use crate::model::system::Life;
use crate::runtime::command::SHELLS;

/// A command that is run with more different words than this in one place is a loop over them.
const MOST_VARIANTS: usize = 4;
/// One that lives for this share of the start keeps its own words even so.
const NOTABLE: f64 = 0.05;
/// In letters, as for any label that fits a table.
const LONGEST: usize = 44;
const MORE: &str = "…";

/// Empty for a process that was not sampled.
#[derive(Clone, Default)]
pub struct Name {
    pub program: String,
    pub command: String,
    pub label: String,
    /// It is a shell, so the time is that of the commands which it runs.
    pub is_script: bool,
}

/// By process.
pub fn of(run: &Run) -> Vec<Name> {
    let lives =
        run.processes.iter().enumerate().filter_map(|(at, it)| Some((at, it.life.as_ref()?)));
    let mut all = Vec::from_iter(lives.map(|(at, life)| (words_of(life), at, life)));
    all.sort_by(|one, other| one.0.cmp(&other.0));
    let mut names = vec![Name::default(); run.processes.len()];
    let mut groups = Vec::from_iter(all.chunk_by(|a, b| a.0[0] == b.0[0]).map(|it| (it, 1)));
    while let Some((group, shared)) = groups.pop() {
        let variants = Vec::from_iter(group.chunk_by(|a, b| a.0.get(shared) == b.0.get(shared)));
        if group[0].0 != group[group.len() - 1].0 && variants.len() <= MOST_VARIANTS {
            groups.extend(variants.into_iter().map(|it| (it, shared + 1)));
            continue;
        }
        for (words, at, life) in group {
            let length = life.end.unwrap_or(run.total) - life.start;
            let is_cut = variants.len() > MOST_VARIANTS && length.share_of(run.total) < NOTABLE;
            let words = if is_cut { &[&words[..shared], &[MORE]].concat() } else { words };
            names[*at] = Name {
                program: words[0].to_owned(),
                command: words.join(" "),
                label: shortened(words),
                is_script: life.command.first().is_some_and(|it| SHELLS.contains(&file_in(it))),
            };
        }
    }
    names
}

/// A title, which a server may give its processes, is no path.
fn file_in(word: &str) -> &str {
    if word.contains(' ') { word } else { word.rsplit('/').next().unwrap_or(word) }
}

/// A script is named without its interpreter, and any program without its folder.
fn words_of(life: &Life) -> Vec<&str> {
    let named = life.command.iter().position(|it| file_in(it) == life.name);
    let words = match &life.command[named.unwrap_or(0)..] {
        [shell, script @ ..] if SHELLS.contains(&file_in(shell)) && is_file(script) => script,
        words => words,
    };
    let program = words.first().map_or(&*life.name, |it| file_in(it));
    std::iter::once(program).chain(words.iter().skip(1).map(String::as_str)).collect()
}

fn is_file(words: &[String]) -> bool {
    words.first().is_some_and(|it| !it.starts_with('-'))
}

/// Folders go first, and then the middle: the last word is often the class or the file that matters.
fn shortened(words: &[&str]) -> String {
    let parts = Vec::from_iter(words.iter().flat_map(|it| it.split_whitespace()));
    let length = |text: &str| text.chars().count();
    let whole = parts.join(" ");
    if length(&whole) <= LONGEST {
        return whole;
    }
    let without_folder = |word: &&str| match word.trim_end_matches('/').rsplit_once('/') {
        Some((folder, file)) if folder.len() > 1 && !word.contains(':') => format!("{MORE}/{file}"),
        _ => word.to_string(),
    };
    let parts = Vec::from_iter(parts.iter().map(without_folder));
    let whole = parts.join(" ");
    if length(&whole) <= LONGEST {
        return whole;
    }
    let last = parts.last().filter(|it| length(it) <= LONGEST / 2 && *it != MORE);
    let mut room = LONGEST - last.map_or(0, |it| length(it) + 1) - 1;
    let fits = |it: &&String| room.checked_sub(length(it) + 1).map(|left| room = left).is_some();
    let first = parts.iter().take_while(fits).join(" ");
    let first = if first.is_empty() { whole.chars().take(LONGEST / 2).collect() } else { first };
    [&*first, MORE].into_iter().chain(last.map(String::as_str)).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;
    use crate::model::Process;

    /// Of commands that take a millisecond of a second, or half of it where the name has a star.
    fn labels(commands: &[(&str, &str)]) -> Vec<String> {
        let processes = commands.iter().map(|(name, command)| {
            let (command, end) =
                (command.split(' ').map(str::to_owned).collect(), name.ends_with('*'));
            let (name, end) = (name.replace('*', ""), Some(ms(if end { 500 } else { 1 })));
            Process {
                life: Some(Life { name, command, end, ..Life::default() }),
                ..Process::default()
            }
        });
        let run = Run { total: ms(1000), processes: processes.collect(), ..Run::default() };
        of(&run).into_iter().map(|it| it.label).collect()
    }

    #[test]
    fn a_script_is_named_without_its_interpreter() {
        let commands = [
            ("run.sh", "/bin/sh -e ./run.sh now"),
            ("bash", "bash /app/entrypoint.sh"),
            ("gunicorn", "/venv/bin/python /venv/bin/gunicorn app:app"),
            ("sh", "/bin/sh -c true"),
        ];
        assert_eq!(
            labels(&commands),
            ["run.sh now", "entrypoint.sh", "gunicorn app:app", "sh -c true"]
        );
    }

    #[test]
    fn a_loop_over_files_is_one_command_but_for_a_long_turn() {
        let commands = Vec::from_iter((0..6).map(|it| format!("chown 7 {it}")));
        let mut commands = Vec::from_iter(commands.iter().map(|it| ("chown", it.as_str())));
        commands.extend([("chown*", "chown 7 huge"), ("chown", "chown -R 7 data")]);
        assert_eq!(labels(&commands)[5..], ["chown 7 …", "chown 7 huge", "chown -R 7 data"]);
    }

    #[test]
    fn a_long_command_keeps_its_first_and_last_words() {
        let long =
            "java -Xmx512m -XX:+UseSerialGC -Dfile.encoding=UTF-8 -cp /opt/app/lib/all.jar Migrate";
        let commands =
            [("java", long), ("cp", "cp -r /var/lib/service/templates/default /srv/www/site")];
        let short = ["java -Xmx512m -XX:+UseSerialGC … Migrate", "cp -r …/default …/site"];
        assert_eq!(labels(&commands), short);
    }
}
