//! What a secret looks like in text.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use itertools::Itertools;
use regex::{Regex, RegexSet};

/// The probe reads the same file, to mask what it writes with no coldstart around.
const PATTERNS: &str = include_str!("../../../probe/secrets.txt");
const COMPILES: &str = "the patterns are fixed, and the tests compile them";

struct Mask {
    pattern: String,
    has_key: bool,
    /// When a text first matches it, which for most is never.
    compiled: OnceLock<Regex>,
}

static MASKS: LazyLock<Vec<Mask>> = LazyLock::new(|| {
    let masks = lines().filter(|(name, _)| ["mask", "key"].contains(name));
    let mask = |(name, it)| Mask {
        pattern: expand(it),
        has_key: name == "key",
        compiled: OnceLock::new(),
    };
    masks.map(mask).collect()
});
static ALL: LazyLock<RegexSet> =
    LazyLock::new(|| RegexSet::new(MASKS.iter().map(|it| &it.pattern)).expect(COMPILES));
static KEEP: LazyLock<Regex> = LazyLock::new(|| {
    let all = lines().filter(|(name, _)| *name == "keep");
    compile(&all.map(|(_, pattern)| format!("(?:{pattern})")).join("|"))
});

static KEY: LazyLock<Regex> = LazyLock::new(|| compile("<KEY>$"));
static TOKEN: LazyLock<Regex> = LazyLock::new(|| compile("<TOKEN>"));
static LOGIN: LazyLock<Regex> = LazyLock::new(|| compile("^<LOGIN> <NAME>$"));

fn lines() -> impl Iterator<Item = (&'static str, &'static str)> {
    PATTERNS.lines().filter_map(|line| line.split_once(' '))
}

fn expand(pattern: &str) -> String {
    let parts = lines().filter(|(name, _)| name.starts_with(char::is_uppercase));
    let whole =
        parts.fold(pattern.to_owned(), |it, (name, part)| it.replace(&format!("<{name}>"), part));
    // ASCII classes, as Java's are, keep the patterns small enough to compile in no time.
    let ascii = [
        (r"\w", "0-9A-Za-z_"),
        (r"\b", r"(?-u:\b)"),
        (r"\s", "[[:space:]]"),
        (r"\S", "[^[:space:]]"),
        ("(?i:", "(?i-u:"),
    ];
    ascii.iter().fold(whole, |it, (from, to)| it.replace(from, to))
}

fn compile(pattern: &str) -> Regex {
    Regex::new(&expand(pattern)).expect(COMPILES)
}

/// Whether it could be that of a secret. [`is_secret`] also looks at the value.
pub fn is_secret_key(key: &str) -> bool {
    KEY.is_match(key)
}

pub fn is_secret(key: &str, value: &str) -> bool {
    is_secret_key(key) && !is_kept(key, value)
}

fn is_kept(key: &str, value: &str) -> bool {
    let key = key.trim_matches(|letter: char| !letter.is_ascii_alphanumeric());
    KEEP.is_match(&format!("{key}={}", value.trim_matches(['"', '\''])))
}

/// Whether `FLAG NAME:...` gives a password.
pub fn is_login(flag: &str, name: &str) -> bool {
    LOGIN.is_match(&format!("{flag} {name}"))
}

/// False for names, which are nearly all of a run's text.
fn could_match(text: &str) -> bool {
    let has_flag = || text.starts_with('-') || text.contains(" -") || text.contains("\t-");
    let bytes = text.as_bytes();
    memchr::memchr2(b'=', b':', bytes).is_some()
        || (memchr::memchr2(b'-', b'_', bytes).is_some() && (has_flag() || TOKEN.is_match(text)))
}

/// Where the secrets are. The places may overlap.
pub fn places_in(text: &str) -> Vec<Range<usize>> {
    if !could_match(text) || !ALL.is_match(text) {
        return Vec::new();
    }
    let masks = ALL.matches(text).into_iter().map(|at| &MASKS[at]);
    let places = masks.flat_map(|Mask { pattern, has_key, compiled }| {
        let found = compiled.get_or_init(|| Regex::new(pattern).expect(COMPILES));
        found.captures_iter(text).filter_map(|groups| {
            let before = groups.get(1)?;
            let end = groups.get(2).map_or(groups.get(0)?.end(), |after| after.start());
            let key = if *has_key { before.as_str() } else { "" };
            Some(before.end()..end).filter(|place| !is_kept(key, &text[place.clone()]))
        })
    });
    places.collect()
}
