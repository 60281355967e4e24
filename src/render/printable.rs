//! Keeps other people's text from acting on a terminal.

use std::borrow::Cow;

/// Control characters, and those that reorder or break the text around them.
pub fn is_unsafe(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Shows each unsafe character as its escape.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_unsafe(letter) {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    shown.into()
}

/// For a line of a program's output, where a tab is layout.
pub fn printable_line(line: &str) -> String {
    printable(&line.replace('\t', "    ")).into_owned()
}
