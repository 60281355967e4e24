//! The tokens of some hundred services, by their shapes.

use std::ops::Range;
use std::sync::LazyLock;

use redact_secret::{BuiltInRegistry, DefaultPolicy};

static SHAPES: LazyLock<BuiltInRegistry> =
    LazyLock::new(|| BuiltInRegistry::with_built_in().expect("its list is fixed"));

/// These go by a key and not by a shape, which is the job of the patterns.
const BY_KEY: [&str; 3] = ["generic-token", "bearer-token", "connection-string"];

/// Text without a word of this length is spared the search.
const SHORTEST: usize = 20;

pub fn places_in(text: &str) -> Vec<Range<usize>> {
    let is_of_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    if text.as_bytes().split(|byte| !is_of_word(byte)).all(|word| word.len() < SHORTEST) {
        return Vec::new();
    }
    let found = SHAPES.scan(text, &DefaultPolicy).unwrap_or_default();
    let ranges = found.iter().filter(|it| !BY_KEY.contains(&it.detector())).map(|it| it.range());
    ranges.map(|range| range.start()..range.end()).collect()
}
