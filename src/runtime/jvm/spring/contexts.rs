//! Why Spring's test framework could not use a context that it had.

use std::collections::BTreeSet;

/// By a part of the class's name.
const CUSTOMIZERS: [(&str, &str); 8] = [
    ("BeanOverride", "mocked beans"),
    ("Mockito", "mocked beans"),
    ("DynamicProperties", "dynamic properties"),
    ("ServiceConnection", "service connections"),
    ("Imports", "imports or test slice"),
    ("TypeExcludeFilters", "imports or test slice"),
    ("AutoConfiguration", "imports or test slice"),
    ("PropertyMapping", "properties from annotations"),
];

/// What the later key has that the earlier lacks, and then the reverse.
pub fn differences(earlier: &[String], later: &[String]) -> Vec<String> {
    let [earlier, later] = [earlier, later].map(BTreeSet::from_iter);
    let added = later.difference(&earlier).map(|part| said(part, ""));
    let dropped = earlier.difference(&later).map(|part| said(part, "no "));
    let mut seen = BTreeSet::new();
    added.chain(dropped).filter(|words| seen.insert(words.clone())).collect()
}

fn said(part: &str, no: &str) -> String {
    let simple = |class: &'_ str| class.rsplit('.').next().unwrap_or(class).to_owned();
    match part.split_once(':').unwrap_or(("", part)) {
        ("customizer", numbered) => {
            let class = simple(numbered.split('#').next().unwrap_or(numbered));
            let known = CUSTOMIZERS.iter().find(|(word, _)| class.contains(word));
            known.map_or(class, |(_, words)| (*words).to_owned())
        }
        (kind @ ("class" | "initializer"), class) => format!("{no}{kind} {}", simple(class)),
        (kind, value) => format!("{no}{} {value}", kind.replace('-', " ")),
    }
}
