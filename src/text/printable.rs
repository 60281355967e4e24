//! Keeps other people's text from acting on a terminal, a page or a CI server.

use std::borrow::Cow;
use std::fmt;

use askama::filters::{Escaper, Html};

/// What stands where a secret was.
pub const MASK: &str = "******";

/// Control characters, those that reorder or break the text around them, and two that XML forbids.
pub fn is_unsafe(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// What GitHub, Azure and TeamCity take for a command of their own, anywhere in a line of a job's log.
const CI_COMMANDS: [&str; 3] = ["##[", "##vso[", "##teamcity["];

/// Puts `bracket` in the place of each one's bracket.
pub fn without_ci_commands<'a>(text: Cow<'a, str>, bracket: &str) -> Cow<'a, str> {
    if !text.contains("##") {
        return text;
    }
    let broken = |text: String, it: &&str| text.replace(it, &it.replace('[', bracket));
    CI_COMMANDS.iter().fold(text.into_owned(), broken).into()
}

/// Shows each unsafe character as its escape, and breaks with a backslash what a CI server would act on.
pub fn printable(text: &str) -> Cow<'_, str> {
    let shown = without_ci_commands(escaped(text), r"\[");
    // GitHub's other form, at the start of a line, where any text may come to stand.
    let name = shown.trim_start().strip_prefix("::").unwrap_or_default();
    if name.starts_with(char::is_alphabetic) {
        shown.replacen("::", r"\::", 1).into()
    } else {
        shown
    }
}

fn escaped(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        match is_unsafe(letter) {
            true => shown.extend(letter.escape_default()),
            false => shown.push(letter),
        }
    }
    shown.into()
}

/// For a line of a program's output, where a tab is layout.
pub fn printable_line(line: &str) -> String {
    printable(&line.replace('\t', "    ")).into_owned()
}

/// How the templates escape text, for an element of HTML or XML or an attribute.
#[derive(Clone, Copy)]
pub struct Markup;

impl Escaper for Markup {
    fn write_escaped_str<W: fmt::Write>(&self, out: W, text: &str) -> fmt::Result {
        Html.write_escaped_str(out, &printable(text))
    }
}
