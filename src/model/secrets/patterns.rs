//! What a secret looks like in text.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

/// The probe reads the same file, to mask what it writes with no coldstart around.
const PATTERNS: &str = include_str!("../../../probe/secrets.txt");

/// One pass rules out nearly all text, and then the single patterns are never compiled.
static ANY: LazyLock<Regex> =
    LazyLock::new(|| compile(&masks().map(|it| format!("(?:{it})")).join("|")));
static EACH: LazyLock<Vec<Regex>> = LazyLock::new(|| masks().map(|it| compile(&it)).collect());

static KEY: LazyLock<Regex> = LazyLock::new(|| compile(&expand("<KEY>$")));
static PLACE: LazyLock<Regex> = LazyLock::new(|| compile(&expand("<PLACE>$")));
static LOGIN: LazyLock<Regex> = LazyLock::new(|| compile(&expand("^<LOGIN> <NAME>$")));

fn lines() -> impl Iterator<Item = (&'static str, &'static str)> {
    PATTERNS.lines().filter_map(|line| line.split_once(' '))
}

fn expand(pattern: &str) -> String {
    lines().fold(pattern.to_owned(), |it, (name, part)| it.replace(&format!("<{name}>"), part))
}

fn masks() -> impl Iterator<Item = String> {
    lines().filter(|(name, _)| *name == "mask").map(|(_, pattern)| expand(pattern))
}

fn compile(pattern: &str) -> Regex {
    // ASCII classes, as Java's are, keep the patterns small enough to compile in no time.
    let ascii = [
        (r"\w", "0-9A-Za-z_"),
        (r"\b", r"(?-u:\b)"),
        (r"\s", "[[:space:]]"),
        (r"\S", "[^[:space:]]"),
    ];
    let pattern = ascii.iter().fold(pattern.to_owned(), |it, (from, to)| it.replace(from, to));
    Regex::new(&pattern).expect("the patterns are fixed, and the tests compile them")
}

pub fn is_secret_key(key: &str) -> bool {
    KEY.is_match(key)
}

/// Whether a path under this key says where a secret is.
pub fn is_place_key(key: &str) -> bool {
    PLACE.is_match(key)
}

/// Whether `FLAG NAME:...` gives a password.
pub fn is_login(flag: &str, name: &str) -> bool {
    LOGIN.is_match(&format!("{flag} {name}"))
}

/// False for names, which are nearly all of a run's text.
pub fn could_match(text: &str) -> bool {
    memchr::memchr3(b'=', b':', b'-', text.as_bytes()).is_some()
        && (memchr::memchr2(b'=', b':', text.as_bytes()).is_some()
            || text.starts_with('-')
            || text.contains(" -"))
}

/// Where the secrets are. The places may overlap.
pub fn places_in(text: &str) -> Vec<Range<usize>> {
    if !could_match(text) || !ANY.is_match(text) {
        return Vec::new();
    }
    let found = EACH.iter().flat_map(|pattern| pattern.captures_iter(text));
    let places = found.filter_map(|groups| {
        let end = groups.get(2).map_or(groups.get(0)?.end(), |after| after.start());
        Some(groups.get(1)?.end()..end)
    });
    places.collect()
}
