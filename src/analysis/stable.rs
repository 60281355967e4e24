//! Takes out of a name whatever changes from run to run, or from machine to machine.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use crate::runtime;

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are fixed, and the tests compile them")
}

/// What a runtime has generated, and a UUID.
static GENERATED: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = runtime::ALL.iter().flat_map(|runtime| runtime.generated_names()).copied();
    let uuid = "(?-u)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
    compile(&std::iter::once(uuid).chain(patterns).join("|"))
});

/// The folders of a path that starts at the root, but not those of a URL with a host.
static FOLDERS: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r#"(^|[ =:;,"'(\[]|file://)(?:/(?:[^/:;,="']+/)+|/([^/ :;,="'])|[A-Za-z]:\\(?:[^\\:;,="']+\\)*)"#,
    )
});

static COUNT: LazyLock<Regex> = LazyLock::new(|| compile(r"(?-u)\b[0-9]+(?:[.,][0-9]+)*\b"));

/// The key that a step is matched by.
pub fn key(label: &str) -> String {
    let is_plain = !label.contains(['$', '@', '#', '-', '/', '\\']);
    if is_plain {
        return label.to_owned();
    }
    let kept =
        |found: &Captures| String::from_iter(found.iter().skip(1).flatten().map(|it| it.as_str()));
    let stable = GENERATED.replace_all(label, kept);
    without_folders(if stable.is_empty() { label } else { &stable }).into_owned()
}

/// Pairs the labels that only one side has with those that only the other has, where they differ in
/// nothing but numbers that are words of their own, and no third label fits. Each is old and new.
pub fn renamed<A, B>(
    before: &BTreeMap<String, A>,
    after: &BTreeMap<String, B>,
) -> Vec<(String, String)> {
    let mut by_shape = BTreeMap::<String, [Vec<&String>; 2]>::new();
    let gone = before.keys().filter(|it| it.contains(' ') && !after.contains_key(*it));
    let new = after.keys().filter(|it| it.contains(' ') && !before.contains_key(*it));
    for (side, label) in gone.map(|it| (0, it)).chain(new.map(|it| (1, it))) {
        by_shape.entry(COUNT.replace_all(label, "0").into_owned()).or_default()[side].push(label);
    }
    let pairs = by_shape.into_values().filter(|[old, new]| old.len() == 1 && new.len() == 1);
    pairs.map(|[old, new]| (old[0].clone(), new[0].clone())).collect()
}

/// Moves the entries of `map` to the labels that `model` has for them.
pub fn align<A, B>(map: &mut BTreeMap<String, A>, model: &BTreeMap<String, B>) {
    for (old, new) in renamed(map, model) {
        let moved = map.remove(&old).map(|value| (new, value));
        map.extend(moved);
    }
}

/// Leaves only the file's name of each absolute path.
pub fn without_folders(text: &str) -> Cow<'_, str> {
    FOLDERS.replace_all(text, "$1.../$2")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_differs_between_runs_is_dropped() {
        for (label, stable) in [
            ("a.Post@6c4f1ca0", "a.Post"),
            ("a.Config$$Lambda$412/0x0000000800d1f000@5b7a", "a.Config$$Lambda"),
            ("a.Config$$Lambda/0x00007f3c", "a.Config$$Lambda"),
            ("a.Config$$SpringCGLIB$$0", "a.Config"),
            ("jpa.named-queries#12", "jpa.named-queries"),
            ("(inner bean)#6c4f1ca0#1", "(inner bean)"),
            ("jdk.proxy2.$Proxy131", "jdk.proxy2.$Proxy"),
            ("read /home/me/app.toml", "read .../app.toml"),
            ("infrastructure10", "infrastructure10"),
            ("Outer$Inner#feed", "Outer$Inner#feed"),
            ("#1", "#1"),
        ] {
            assert_eq!(key(label), stable);
            assert_eq!(key(stable), stable);
        }
    }

    #[test]
    fn only_absolute_paths_lose_their_folders() {
        for (flag, portable) in [
            ("-javaagent:/opt/my tools/otel.jar=a", "-javaagent:.../otel.jar=a"),
            ("-Dpath=/a/b.jar:/c/d.jar:/tmp", "-Dpath=.../b.jar:.../d.jar:.../tmp"),
            (r"-Dlog=C:\Users\me\app.log", "-Dlog=.../app.log"),
            ("-Dconfig=file:///etc/app/a.yml", "-Dconfig=file://.../a.yml"),
            ("-Durl=https://host/a/b", "-Durl=https://host/a/b"),
            ("-XX:AOTCache=target/a.aot", "-XX:AOTCache=target/a.aot"),
        ] {
            assert_eq!(without_folders(flag), portable);
        }
    }
}
