//! The secrets that variables and flags have given away, which a program may repeat with no key.

use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{PoisonError, RwLock};

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::{patterns, tokens};

static KNOWN: RwLock<Vec<String>> = RwLock::new(Vec::new());
/// Spares a million names the lock.
static HAS_ANY: AtomicBool = AtomicBool::new(false);

/// A shorter value would be found in ordinary words and numbers.
pub const SHORTEST: usize = 6;
const LONGEST_WORD: usize = 12;
/// Each is looked for in every text, and an input can bring its own.
const MOST: usize = 10_000;

/// Where a secret that is also an ordinary word or number counts as repeated.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// Only as one word of several: a test database's password `postgres` must not rename the
    /// profile `postgres` or the package `org.postgresql`.
    Name,
    /// Anywhere.
    Message,
}

/// Takes note of a variable's or a flag's value if its key is secret-like, and of any secrets in it.
pub fn remember(key: &str, value: &str) {
    remember_within(value);
    if patterns::is_secret(key, value) {
        add_forms(value);
        // OTLP's variable is a list of headers.
        let headers = value.split(',').filter_map(|header| header.split_once('='));
        headers
            .for_each(|(_, value)| remember_value(&percent_decode_str(value).decode_utf8_lossy()));
        if key.to_ascii_lowercase().ends_with("authorization") {
            remember_within(&format!("{key}: {value}"));
        }
    }
}

/// Takes note of the secrets in a URL, a list of options, JSON or a script.
pub fn remember_within(text: &str) {
    let places = patterns::places_in(text).into_iter().chain(tokens::places_in(text));
    places.for_each(|place| remember_value(&text[place]));
}

/// Takes note of a secret as it is written in a text or a header, and of the parts that may be repeated alone.
pub fn remember_value(written: &str) {
    let value = written.trim_matches(['"', '\'']);
    // A script's `"$NAME"` or `${NAME}` only refers to a secret.
    if written.starts_with("\"$") || written.starts_with("${") {
        return;
    }
    add_forms(value);
    add_forms(value.trim_end_matches([';', ',', ')']));
    // The word before a space may be an `Authorization` scheme.
    add_forms(value.rsplit(' ').next().filter(|_| value == written).unwrap_or_default());
    value.split(';').filter_map(|cookie| cookie.split_once('=')).for_each(|it| add_forms(it.1));
    add_forms(&percent_decode_str(value).decode_utf8_lossy());
    add_forms(&serde_json::from_str::<String>(&format!("\"{value}\"")).unwrap_or_default());
}

/// Output is masked line by line, and a program may print a value as JSON.
fn add_forms(value: &str) {
    // `PWD` is the working directory, and `GOOGLE_APPLICATION_CREDENTIALS` names a file.
    if value.starts_with('/') && Path::new(value).exists() {
        return;
    }
    for line in value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST) {
        let json = Value::from(line).to_string();
        add(line);
        add(&json[1..json.len() - 1]);
    }
}

fn add(secret: &str) {
    let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
    let is_masked = secret.bytes().all(|byte| byte == b'*');
    if !is_masked && known.len() < MOST && !known.iter().any(|known| known == secret) {
        known.push(secret.to_owned());
        HAS_ANY.store(true, Ordering::Release);
    }
}

pub fn add_places(text: &str, reach: Reach, places: &mut Vec<Range<usize>>) {
    if !HAS_ANY.load(Ordering::Acquire) {
        return;
    }
    let known = KNOWN.read().unwrap_or_else(PoisonError::into_inner);
    for secret in known.iter().filter(|secret| text.contains(*secret)) {
        let is_anywhere = reach == Reach::Message || !is_ordinary(secret);
        let found = text.match_indices(secret).map(|(at, _)| at..at + secret.len());
        places.extend(found.filter(|place| is_anywhere || is_one_word_of(text, place)));
    }
}

fn is_ordinary(secret: &str) -> bool {
    let all = |is: fn(&u8) -> bool| secret.as_bytes().iter().all(is);
    secret.len() <= LONGEST_WORD && (all(u8::is_ascii_lowercase) || all(u8::is_ascii_digit))
}

fn is_one_word_of(text: &str, place: &Range<usize>) -> bool {
    let joins = |letter: char| letter.is_alphanumeric() || "._$/-".contains(letter);
    text.contains(' ')
        && !text[..place.start].ends_with(joins)
        && !text[place.end..].starts_with(joins)
}
