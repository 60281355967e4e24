//! What people type: a command as one string, and names with a slip in them.

use anyhow::{Context, Result, bail, ensure};

/// Words that only a shell would understand.
const OPERATORS: [&str; 9] = ["&&", "||", "|", ";", "&", "<", ">", ">>", "2>&1"];

/// As a shell would split it, with nothing expanded.
pub fn split(line: &str) -> Result<Vec<String>> {
    // There a backslash is part of a path.
    let escaped = if cfg!(windows) { line.replace('\\', r"\\") } else { line.to_owned() };
    let words = shlex::split(&escaped).context("a quote in the command is not closed")?;
    ensure!(!words.is_empty(), "the command is empty");
    // One that is quoted is meant for the program, as in `find -exec ... ';'`.
    let is_bare = |word: &str| line.split_whitespace().any(|bare| bare == word);
    let needs_shell = |word: &&String| OPERATORS.contains(&word.as_str()) && is_bare(word);
    if let Some(operator) = words.iter().find(needs_shell) {
        bail!(
            "`{operator}` needs a shell, and the command runs without one\nWrite \"sh -c '...'\", or use --prepare."
        );
    }
    Ok(words)
}

/// A line that follows "there is no ...", or nothing where nothing is known.
pub fn nearest<'a>(written: &str, known: impl Iterator<Item = &'a str>) -> String {
    let written = written.to_lowercase();
    let likeness =
        |known: &&str| (strsim::jaro_winkler(&written, &known.to_lowercase()) * 1000.0) as u32;
    known.max_by_key(likeness).map(|it| format!("\nThe nearest is `{it}`.")).unwrap_or_default()
}
