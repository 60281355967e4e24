//! Counts and lists, as a sentence says them.

use std::fmt::Display;

const MOST_NAMED: usize = 5;

pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// With commas between the thousands.
pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// Empty for None.
pub fn optional(text: Option<impl Display>) -> String {
    text.map(|it| it.to_string()).unwrap_or_default()
}

pub fn some_of(items: &[String], separator: &str) -> String {
    let named = items[..items.len().min(MOST_NAMED)].join(separator);
    match items.len().saturating_sub(MOST_NAMED) {
        0 => named,
        more => format!("{named}{separator}and {more} more"),
    }
}

/// Of a time that is a guess.
pub fn roughly(time: std::time::Duration) -> String {
    match time.as_secs_f64() {
        seconds @ ..90.0 => format!("{:.0} s", seconds.max(1.0)),
        seconds => format!("{:.0} min", seconds / 60.0),
    }
}

pub fn capitalized(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
