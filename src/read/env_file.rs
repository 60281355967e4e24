//! `NAME=value` lines, as Docker Compose and shells take them. Nothing is expanded, so a `$` in a
//! password stays a `$`.

use std::path::Path;

use super::{Place, Result, Unreadable, text};

pub fn read(path: &Path) -> Result<Vec<(String, String)>> {
    parse(&text::read_to_string(path)?)
}

/// An error never quotes the line, which may hold a secret.
fn parse(text: &str) -> Result<Vec<(String, String)>> {
    let mut variables = Vec::new();
    let mut lines = text.lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        let fault = |cause| Unreadable::because(cause).at(Place { line: number, column: None });
        let line = line.trim_start();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let line = line.strip_prefix("export ").unwrap_or(line);
        let (name, value) = line
            .split_once('=')
            .map(|(name, value)| (name.trim(), value.trim_start()))
            .filter(|(name, _)| !name.is_empty() && !name.contains(char::is_whitespace))
            .filter(|_| !line.contains('\0'))
            .ok_or_else(|| fault("expected NAME=value"))?;
        let value = match value.chars().next() {
            Some(quote @ ('"' | '\'')) => {
                let more = lines.by_ref().map(|(line, _)| line);
                quoted(quote, std::iter::once(&value[1..]).chain(more))
                    .ok_or_else(|| fault("the quote is never closed"))?
            }
            _ => value.split(" #").next().unwrap_or_default().trim_end().to_owned(),
        };
        variables.push((name.to_owned(), value));
    }
    Ok(variables)
}

/// Takes lines up to the closing quote.
fn quoted<'a>(quote: char, lines: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut value = String::new();
    for line in lines {
        let mut letters = line.chars().peekable();
        while let Some(letter) = letters.next() {
            if letter == quote {
                return Some(value);
            }
            let escapes = letter == '\\' && quote == '"';
            let escaped = letters.next_if(|next| escapes && matches!(next, '"' | '\\' | '$'));
            value.push(escaped.unwrap_or(letter));
        }
        value.push('\n');
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_forms_read() {
        let text =
            "# db\nexport A=1 # one\n\nB = \"x \\\"y\\\" C:\\new\"\nC='$a#b\nc'\nD=p#$x=\nE=\n";
        let read = parse(text).unwrap();
        let read: Vec<_> = read.iter().map(|(k, v)| (k.as_str(), v.as_str())).collect();
        let b = ("B", r#"x "y" C:\new"#);
        assert_eq!(read, [("A", "1"), b, ("C", "$a#b\nc"), ("D", "p#$x="), ("E", "")]);
    }

    #[test]
    fn a_fault_gives_its_line_and_not_its_text() {
        let fault = |text| parse(text).unwrap_err().to_string();
        assert_eq!(fault("A=1\nhunter2\n"), "line 2: expected NAME=value");
        assert_eq!(fault("A='hunter2\n"), "line 1: the quote is never closed");
    }
}
