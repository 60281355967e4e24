//! What the shell scripts of a command run, and whose standard error they keep, as far as their text tells.

mod statement;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use itertools::Itertools;

use super::command;
use crate::model::launch::Launch;
use crate::replace::folder_of;
use statement::{Scope, variables_in};
pub use statement::{Statement, value_of};

const MOST_SCRIPTS: usize = 50;

/// The command's own words, the scripts that it names, and those that they run in turn.
pub struct Scripts<'a> {
    launch: &'a Launch,
    /// The command comes first.
    all: Vec<Script>,
    /// Where a relative path may begin.
    folders: BTreeSet<PathBuf>,
}

struct Script {
    file: Option<PathBuf>,
    text: String,
    statements: Vec<Statement>,
}

impl<'a> Scripts<'a> {
    pub fn of(launch: &'a Launch) -> Self {
        let folders = [launch.settings.cwd.clone().unwrap_or(".".into())].into();
        let mut scripts = Self { launch, all: Vec::new(), folders };
        // A word with spaces may be the script of `sh -c`.
        let mut words =
            launch.command.iter().map(|word| match word.contains(char::is_whitespace) {
                true => format!("\n{word}\n"),
                false => word.clone(),
            });
        let mut unread = [command::scripts(launch), scripts.read(None, words.join(" "))].concat();
        while let Some(named) = unread.pop().filter(|_| scripts.all.len() < MOST_SCRIPTS) {
            scripts.folders.extend(folder_of(&named).canonicalize());
            if let Ok(file) = named.canonicalize()
                && scripts.all.iter().all(|it| it.file.as_ref() != Some(&file))
            {
                let text = String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()).into();
                scripts.folders.insert(folder_of(&file).to_owned());
                unread.extend(scripts.read(Some(file), text));
            }
        }
        scripts
    }

    /// Gives the scripts that this one runs.
    fn read(&mut self, file: Option<PathBuf>, text: String) -> Vec<PathBuf> {
        let (statements, mut run) = (Statement::all_of(&text), BTreeSet::new());
        for statement in &statements {
            let changes_folder = statement.has("cd") || statement.has("pushd");
            for word in &statement.words {
                if changes_folder || word.contains('=') {
                    let folders = self.places(word).into_iter().filter(|it| it.is_dir());
                    self.folders.extend(folders.filter_map(|it| it.canonicalize().ok()));
                }
                if word.contains('/') || word.ends_with(".sh") || statement.command() == Some(word)
                {
                    run.insert(word.clone());
                }
            }
        }
        self.all.push(Script { file, text, statements });
        let files = run.iter().flat_map(|word| self.files(word));
        files.filter(|file| command::is_shell_script(file)).collect()
    }

    pub fn texts(&self) -> Vec<String> {
        self.all.iter().map(|it| it.text.clone()).collect()
    }

    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.all.iter().flat_map(|it| &it.statements)
    }

    pub fn words(&self) -> BTreeSet<&str> {
        self.statements().flat_map(|it| &it.words).map(String::as_str).collect()
    }

    /// Whether a script gives this variable a value.
    pub fn assigns(&self, variable: &str) -> bool {
        self.statements().any(|it| it.assigns(variable))
    }

    /// Whether a script replaces the PATH, or puts another program of this name first on it.
    pub fn hides(&self, program: &str) -> bool {
        self.words().into_iter().filter_map(|it| it.strip_prefix("PATH=")).any(|value| {
            let Some((first, _)) = value.split_once("$PATH").or(value.split_once("${PATH")) else {
                return true;
            };
            let folders = first.split(':').filter(|it| !it.is_empty());
            folders.flat_map(|it| self.places(&format!("{it}/{program}"))).any(|it| it.is_file())
        })
    }

    /// The files that a word may name.
    pub fn files(&self, word: &str) -> Vec<PathBuf> {
        let value = value_of(word);
        let Some((_, name)) = value.rsplit_once('/') else {
            let script =
                self.places(word).into_iter().filter(|it| word.ends_with(".sh") && it.is_file());
            return script.chain(command::resolve(value, self.launch)).collect();
        };
        let beside = self.all.iter().filter_map(|it| Some(it.file.as_ref()?.with_file_name(name)));
        self.places(word).into_iter().chain(beside).filter(|it| it.is_file()).collect()
    }

    /// What follows the word's last variable or substitution, from each folder that this may stand for.
    fn places(&self, word: &str) -> Vec<PathBuf> {
        let value = value_of(word);
        let tail = value.rsplit_once('$').map_or(Some(value), |it| Some(it.1.split_once('/')?.1));
        let Some(tail) = tail.filter(|it| !it.is_empty()) else { return Vec::new() };
        let relative = self.folders.iter().map(|it| it.join(tail.trim_start_matches('/')));
        relative.chain(tail.starts_with('/').then(|| tail.into())).collect()
    }

    /// The words that may name a program whose standard error goes to a file or to another program.
    pub fn captured(&self) -> BTreeSet<&str> {
        let reads_output = |it: &Script| it.text.contains(['|', '`']) || it.text.contains("$(");
        let is_output_read = self.all.iter().any(reads_output);
        let mut unread = Vec::new();
        for script @ Script { statements, .. } in &self.all {
            for at in statements.iter().positions(|it| it.keeps_errors(is_output_read)) {
                unread.push(match statements[at].scope() {
                    Scope::Itself => (script, &statements[at..=at]),
                    Scope::Earlier => (script, &statements[..=at]),
                    Scope::Later => (script, &statements[at..]),
                });
            }
        }
        let mut words = BTreeSet::new();
        while let Some((script, statements)) = unread.pop() {
            for word in statements.iter().flat_map(|it| &it.words) {
                if words.insert(word.as_str()) {
                    unread.extend(self.behind(word, script));
                }
            }
        }
        words
    }

    /// The statements that a word of this script stands for: as a variable, a function or another script.
    fn behind<'s>(&'s self, word: &str, user: &'s Script) -> Vec<(&'s Script, &'s [Statement])> {
        let files = Vec::from_iter(self.files(word).iter().filter_map(|it| it.canonicalize().ok()));
        let mut found = Vec::new();
        // The arguments of a function, or of the script.
        if variables_in(word).any(|it| it == "@" || it == "*") {
            found.extend([user, &self.all[0]].map(|it| (it, &it.statements[..])));
        }
        for script @ Script { file, statements, .. } in &self.all {
            if file.as_ref().is_some_and(|it| files.contains(it)) {
                found.push((script, statements));
            }
            for (at, statement) in statements.iter().enumerate() {
                if statement.defines(word) {
                    found.push((script, body_of(&statements[at..])));
                } else if variables_in(word).any(|it| statement.assigns(it)) {
                    found.push((script, &statements[at..=at]));
                }
            }
        }
        found
    }
}

/// Of the function that the first of these defines.
fn body_of(statements: &[Statement]) -> &[Statement] {
    let mut depth = 0;
    let end = statements.iter().position(|it| {
        depth += i32::from(it.has("{")) - i32::from(it.has("}"));
        it.has("}") && depth == 0
    });
    &statements[..end.map_or(statements.len(), |it| it + 1)]
}
