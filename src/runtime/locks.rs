//! The versions that a checkout's lock files give its libraries.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;
use serde_json::Value;

use crate::model::{Library, RuntimeKind};

/// By library: each version, with a file that gives it. One checkout may have several.
pub type Locked = BTreeMap<String, BTreeMap<String, String>>;

/// An upgrade, or a downgrade, that neither start shows.
#[derive(Debug, PartialEq)]
pub struct Upgrade {
    pub library: String,
    pub file: String,
    pub locked: [String; 2],
    pub loaded: String,
}

enum Format {
    /// It captures a name and a version.
    Text(&'static str),
    /// Objects that have a `version`, each under its name or its path.
    Json,
}

/// By a pattern for the end of the file's path.
const FORMATS: [(RuntimeKind, &str, Format); 9] = [
    (
        RuntimeKind::Python,
        r"(requirements|constraints)(/?[^/]*)\.(txt|lock)",
        Format::Text(r"(?m)^\s*(\w[\w.-]*)(?:\[[^\]]*\])?\s*===?\s*([^\s;,#\\]+)"),
    ),
    (
        RuntimeKind::Python,
        r"(poetry|uv|pdm)\.lock|pylock[^/]*\.toml",
        Format::Text(r#"(?m)^name = "([^"]+)"\s+version = "([^"]+)""#),
    ),
    (RuntimeKind::Python, r"Pipfile\.lock", Format::Json),
    (RuntimeKind::Node, r"(package-lock|npm-shrinkwrap)\.json", Format::Json),
    (
        RuntimeKind::Node,
        r"yarn\.lock",
        Format::Text(r#"(?m)^"?(@?[^@\s"]+)@.*:\s+version:? "?([^"\s]+)"#),
    ),
    (RuntimeKind::Node, r"pnpm-lock\.yaml", Format::Text(r"(?m)^  '?/?(@?[^@\s']+)@(\d[^:('\s]*)")),
    (RuntimeKind::Node, r"bun\.lock", Format::Text(r#"\["(@?[^@"]+)@(\d[^"]*)""#)),
    (RuntimeKind::Go, r"go\.mod", Format::Text(r"(\S+\.\S+) (v\d\S*)")),
    (RuntimeKind::Jvm, r"gradle\.lockfile", Format::Text(r"(?m)^[^:#\s]+:([^:\s]+):([^=\s]+)=")),
];

/// Of that runtime's files, in those folders of the checkout.
pub fn read(runtime: RuntimeKind, tree: &Path, folders: &BTreeSet<&Path>) -> Locked {
    let folders = folders.iter().flat_map(|it| [it.to_path_buf(), it.join("requirements")]);
    let places = Vec::from_iter(folders.flat_map(|folder| {
        let entries = tree.join(&folder).read_dir().into_iter().flatten().flatten();
        entries.map(move |it| folder.join(it.file_name()).to_string_lossy().replace('\\', "/"))
    }));
    let mut locked = Locked::new();
    for (_, ending, format) in FORMATS.iter().filter(|it| it.0 == runtime) {
        let ending = Regex::new(&format!("(?:{ending})$")).expect("it is a pattern");
        for place in places.iter().filter(|it| ending.is_match(it)) {
            // PowerShell's `pip freeze >` writes UTF-16.
            let bytes = fs::read(tree.join(place)).unwrap_or_default();
            for (name, version) in format.pins(&encoding_rs::UTF_8.decode(&bytes).0) {
                let versions = locked.entry(plain_name(&name)).or_default();
                versions.insert(version.trim_start_matches('=').to_owned(), place.clone());
            }
        }
    }
    locked
}

impl Format {
    fn pins(&self, text: &str) -> Vec<(String, String)> {
        if let Self::Text(pattern) = self {
            let pattern = Regex::new(pattern).expect("it is a pattern");
            return pattern.captures_iter(text).map(|it| (it[1].into(), it[2].into())).collect();
        }
        let root: Value = serde_json::from_str(text).unwrap_or_default();
        let (mut open, mut pins) = (vec![&root], Vec::new());
        while let Some(value) = open.pop() {
            for (key, inner) in value.as_object().into_iter().flatten() {
                let name = key.rsplit("node_modules/").next().unwrap_or(key);
                pins.extend(inner["version"].as_str().map(|it| (name.to_owned(), it.to_owned())));
                open.push(inner);
            }
        }
        pins
    }
}

/// A library whose locked versions differ, and of which both sides loaded one that they do not both lock.
pub fn unmeasured(locked: &[Locked; 2], [before, after]: [&[Library]; 2]) -> Option<Upgrade> {
    let is_loaded = |it: &&Library| !it.own && it.packages.values().any(|count| *count > 0);
    after.iter().filter(is_loaded).find_map(|library| {
        let (name, loaded) = (plain_name(&library.name), library.version.as_ref()?);
        before.iter().find(|it| it.name == library.name && it.version == library.version)?;
        let (was, is) = (locked[0].get(&name)?, locked[1].get(&name)?);
        let has = |side: &BTreeMap<String, String>, version: &str| {
            side.keys().any(|it| plain_version(it) == plain_version(version))
        };
        let (new, file) = is.iter().find(|(version, _)| !has(was, version))?;
        let old = was.keys().find(|version| !has(is, version)).or(was.keys().next())?;
        (!has(was, loaded) || !has(is, loaded)).then(|| Upgrade {
            library: library.name.clone(),
            file: file.clone(),
            locked: [old.clone(), new.clone()],
            loaded: loaded.clone(),
        })
    })
}

/// By PEP 503, which does other runtimes' names no harm.
fn plain_name(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}

/// `2.31` is `2.31.0`.
fn plain_version(version: &str) -> &str {
    version.trim_start_matches('v').trim_end_matches(".0")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn locked(runtime: RuntimeKind, file: &str, text: impl AsRef<[u8]>) -> Locked {
        let tree = tempfile::tempdir().unwrap();
        fs::create_dir(tree.path().join("requirements")).unwrap();
        fs::write(tree.path().join(file), text).unwrap();
        read(runtime, tree.path(), &[Path::new("")].into())
    }

    #[test]
    fn each_format_gives_names_and_versions() {
        use RuntimeKind::{Go, Jvm, Node, Python};
        let json =
            r#"{"packages": {"": {}, "node_modules/x/node_modules/@a/b": {"version": "1.2"}}}"#;
        for (runtime, file, text, name) in [
            (
                Python,
                "dev-requirements.txt",
                "# c==3\nA_b[x]==1.2 \\\n  --hash=sha256:0\nd>=1",
                "a-b",
            ),
            (Python, "requirements/prod.txt", "a == 1.2; python_version < '4'", "a"),
            (
                Python,
                "uv.lock",
                "version = 1\n[[package]]\r\nname = \"a\"\r\nversion = \"1.2\"",
                "a",
            ),
            (Python, "Pipfile.lock", r#"{"default": {"a": {"version": "==1.2"}}}"#, "a"),
            (Node, "package-lock.json", json, "@a/b"),
            (Node, "yarn.lock", "\"@a/b@^1\", \"@a/b@^1.1\":\n  version \"1.2\"\n", "@a/b"),
            (Node, "yarn.lock", "__metadata:\n  version: 8\n\"a@npm:^1\":\n  version: 1.2\n", "a"),
            (Node, "pnpm-lock.yaml", "packages:\n  '@a/b@1.2(c@3)':\n    x: y", "@a/b"),
            (Node, "bun.lock", r#"{"packages": {"a": ["a@1.2", "", {}],}}"#, "a"),
            (
                Go,
                "go.mod",
                "module x.org/m\ngo 1.22\nrequire (\n\tx.org/a v1.2 // indirect\n)",
                "x-org/a",
            ),
            (Jvm, "gradle.lockfile", "# a:b:c=\norg.x:a:1.2=runtimeClasspath\nempty=", "a"),
        ] {
            let marked = format!("\u{feff}{}\r\n", text.lines().collect::<Vec<_>>().join("\r\n"));
            let wide = Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes));
            for bytes in [text.as_bytes(), marked.as_bytes(), &wide] {
                let all = locked(runtime, file, bytes);
                let pins = all
                    .iter()
                    .flat_map(|(name, all)| all.keys().map(|it| (&**name, plain_version(it))));
                assert_eq!(Vec::from_iter(pins), [(name, "1.2")], "{file}");
            }
        }
        assert_eq!(locked(Node, "requirements.txt", "a==1"), Locked::new());
    }

    #[test]
    fn an_upgrade_is_unmeasured_if_both_loaded_one_version_that_they_do_not_both_lock() {
        let is_unmeasured = |texts: [&str; 2], versions: [&str; 2], count| {
            let [before, after] = versions.map(|version| {
                let (version, packages) = (Some(version.into()), [("a".to_owned(), count)].into());
                [Library { name: "A".into(), version, packages, ..Library::default() }]
            });
            let locked = texts.map(|it| locked(RuntimeKind::Python, "requirements.txt", it));
            unmeasured(&locked, [&before, &after]).is_some()
        };
        for version in ["1", "2.0", "3"] {
            assert!(is_unmeasured(["a==1", "a==2"], [version; 2], 1), "{version}");
        }
        assert!(!is_unmeasured(["a==1", "a==2"], ["1", "2"], 1), "it was measured");
        assert!(!is_unmeasured(["a==1", "a==2"], ["2", "2"], 0), "it is not loaded");
        assert!(!is_unmeasured(["a==1", "a==1.0\nb==2"], ["3", "3"], 1), "it is not upgraded");
        assert!(!is_unmeasured(["a==1\na==4", "a==2\na==4"], ["4", "4"], 1), "another copy is");
    }
}
