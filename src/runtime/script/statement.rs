//! Splits a shell script into its commands. It is no parser: quotes are dropped, and nothing is expanded.

use std::sync::LazyLock;

use regex::Regex;

/// A command follows each of these.
const LEADING: [&str; 11] =
    ["!", "$", "{", "do", "elif", "else", "exec", "if", "then", "until", "while"];

static REDIRECTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([0-9&]?)>>? *([^ \t)`|]+)").expect("it is valid"));

/// A command or a pipeline, with the commands that are substituted into it.
pub struct Statement {
    /// Without redirections.
    pub words: Vec<String>,
    text: String,
}

/// Which statements a redirection holds for.
pub enum Scope {
    Itself,
    /// It ends a group or a loop.
    Earlier,
    Later,
}

impl Statement {
    pub fn all_of(script: &str) -> Vec<Self> {
        let script = script.replace("\\\n", " ").replace(['"', '\''], "");
        let lines = script.lines().filter(|line| !line.trim_start().starts_with('#'));
        let parts = lines.flat_map(|it| it.split(';')).flat_map(|it| it.split("&&"));
        let statements = parts.flat_map(|it| it.split("||")).map(|text| {
            let bare =
                if text.contains('>') { REDIRECTION.replace_all(text, " ") } else { text.into() };
            let words = bare.split([' ', '\t', '&', '|', '(', ')', '`', ',']);
            let words = words.filter(|it| !it.is_empty()).map(str::to_owned).collect();
            Self { words, text: text.trim().to_owned() }
        });
        statements.collect()
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|it| it == word)
    }

    pub fn command(&self) -> Option<&String> {
        self.words.iter().find(|it| !it.contains('=') && !LEADING.contains(&it.as_str()))
    }

    pub fn assigns(&self, variable: &str) -> bool {
        let is_it =
            |word: &String| word.strip_prefix(variable).is_some_and(|it| it.starts_with('='));
        self.words.iter().any(is_it) || self.words.windows(2).any(|it| it == ["for", variable])
    }

    pub fn defines(&self, function: &str) -> bool {
        match &self.words[..] {
            [first, name, ..] if first == "function" => name == function,
            [name, ..] => {
                name == function && self.text.replace(" ", "").starts_with(&format!("{name}()"))
            }
            [] => false,
        }
    }

    pub fn scope(&self) -> Scope {
        let command = self.text.split(['>', '|']).next().unwrap_or_default();
        match command.trim_end_matches(['1', '2', '&']).split_whitespace().last() {
            Some("exec") => Scope::Later,
            Some("}" | "done" | "esac" | "fi") => Scope::Earlier,
            _ if self
                .text
                .split(')')
                .next()
                .is_some_and(|it| it != self.text && !it.contains('(')) =>
            {
                Scope::Earlier
            }
            _ => Scope::Itself,
        }
    }

    /// Whether its standard error goes to a file or to another program. Where any output is read, its own may be.
    pub fn keeps_errors(&self, is_any_output_read: bool) -> bool {
        if !self.text.contains('>') || self.text.contains("|&") {
            return self.text.contains("|&");
        }
        let is_last = self.text.starts_with("exec ") && !self.text.contains('|');
        let (mut output, mut errors) = (is_any_output_read && !is_last, false);
        for (_, [stream, target]) in REDIRECTION.captures_iter(&self.text).map(|it| it.extract()) {
            let is_kept = match target.trim_end_matches([',', '&']) {
                "/dev/null" | "&-" => false,
                "&1" | "/dev/stdout" => output,
                "&2" | "/dev/stderr" => errors,
                _ => true,
            };
            match stream {
                "" | "1" => output = is_kept,
                "2" => errors = is_kept,
                "&" => (output, errors) = (is_kept, is_kept),
                _ => {}
            }
        }
        errors
    }
}

/// Of `NAME=value` or `${NAME:-value}`, and any other word as it is.
pub fn value_of(word: &str) -> &str {
    let value = word.rsplit('=').next().unwrap_or(word);
    value.rsplit_once(":-").map_or(value, |(_, default)| default).trim_end_matches('}')
}

pub fn variables_in(word: &str) -> impl Iterator<Item = &str> {
    let names = word.split('$').skip(1).map(|it| it.trim_start_matches('{'));
    names.filter_map(|it| it.split(|it: char| !it.is_alphanumeric() && !"_@*".contains(it)).next())
}
