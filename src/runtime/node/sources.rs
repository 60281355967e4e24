//! What a Node module is called, and which package it is from.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;

use crate::runtime::modules::paths::relative;
use crate::runtime::trace::{Home, Origin, Sources, Trace};

pub const TOP_LEVEL: &str = "<module>";

const PACKAGES: &str = "/node_modules/";

/// A static import, or a `require` in a line that is not indented.
static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    let from = r#"(?:import|export)\b(\s*type\s)?[^'"();=]*?from|import"#;
    Regex::new(&format!(r#"(?m)(?:^|;\s*)(?:{from}|(?:[^\s/*].*\b)?require\()\s*['"]([^'"]+)['"]"#))
        .expect("it is fixed")
});

pub struct NodeSources {
    folder: String,
    has_files: bool,
    /// By the folder of a package.
    versions: HashMap<String, Option<String>>,
    /// The packages inside its bundles.
    bundled: Vec<Home>,
}

impl NodeSources {
    pub fn of(trace: &Trace, has_files: bool) -> Self {
        let folder = trace.facts.get("folder").unwrap_or_default();
        Self { folder, has_files, versions: HashMap::default(), bundled: Vec::new() }
    }

    /// So that its libraries do not come and go with the samples.
    pub fn with_bundled(mut self, files: &[String]) -> Self {
        self.bundled = files.iter().map(|it| self.of_source(it).home).collect();
        self
    }
}

/// The package that a file is from.
pub fn package_in(file: &str) -> Option<&str> {
    let (_, inside) = file.rsplit_once(PACKAGES).or_else(|| file.rsplit_once(r"\node_modules\"))?;
    Some(package_of(inside))
}

/// Of a path or a specifier that begins with one.
fn package_of(path: &str) -> &str {
    let end = path.match_indices(['/', '\\']).nth(usize::from(path.starts_with('@')));
    end.map_or(path, |(end, _)| &path[..end])
}

fn specifiers(text: &str) -> impl Iterator<Item = &str> {
    let of_values = IMPORT.captures_iter(text).filter(|it| it.get(1).is_none());
    of_values.filter_map(|it| Some(it.get(2)?.as_str()))
}

fn version_in(folder: &str) -> Option<String> {
    let manifest = fs::read(format!("{folder}/package.json")).ok()?;
    let manifest: serde_json::Value = serde_json::from_slice(&manifest).ok()?;
    manifest["version"].as_str().map(str::to_owned)
}

/// Yarn keeps a package in an archive such as `ms-npm-2.1.3-81ff3cfac1-10c0.zip`.
fn version_of_archive(path: &str) -> Option<String> {
    let (_, rest) = path.strip_suffix(".zip")?.rsplit_once("-npm-")?;
    rest.rsplitn(3, '-').nth(2).map(str::to_owned)
}

impl Sources for NodeSources {
    fn of_source(&mut self, file: &str) -> Origin {
        let file = file.replace('\\', "/");
        let Some((outside, inside)) = file.rsplit_once(PACKAGES) else {
            let home = if file.starts_with("node:") { Home::Standard } else { Home::Own };
            let is_path = file.contains('/') && home == Home::Own;
            let label = if is_path { relative(&file, &self.folder) } else { file };
            return Origin { label, home };
        };
        let name = package_of(inside);
        let known = self.versions.entry(format!("{outside}{PACKAGES}{name}"));
        let version = known.or_insert_with_key(|it| {
            self.has_files.then(|| version_in(it)).flatten().or_else(|| version_of_archive(outside))
        });
        Origin { label: inside.to_owned(), home: Home::Library(name.to_owned(), version.clone()) }
    }

    fn linked(&self) -> Vec<Home> {
        self.bundled.clone()
    }

    fn own_imports(&mut self, trace: &Trace) -> Vec<[Origin; 2]> {
        let origins = Vec::from_iter(trace.loads.iter().map(|it| self.of_load(it)));
        let of_libraries = origins.iter().rev().filter(|it| it.home != Home::Own);
        let entries: HashMap<_, _> = of_libraries.map(|it| (package_of(&it.label), it)).collect();
        let own = trace.loads.iter().zip(&origins).filter(|(_, it)| it.home == Home::Own);
        let mut all = Vec::new();
        for file in BTreeSet::from_iter(own.map(|(load, _)| &load.name)) {
            let by = self.of_source(file);
            for specifier in specifiers(&fs::read_to_string(file).unwrap_or_default()) {
                let imported = if specifier.starts_with('.') {
                    let beside = Path::new(file).with_file_name(specifier).canonicalize();
                    beside.ok().map(|it| self.of_source(&it.to_string_lossy()))
                } else {
                    entries.get(package_of(specifier)).copied().cloned()
                };
                all.extend(imported.map(|of| [by.clone(), of]));
            }
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_in_yarns_archive_has_its_name_and_its_version() {
        let file = "/cache/@s-a-npm-2.0.0-rc.1-81ff3cfac1-10c0.zip/node_modules/@s/a/index.js";
        let origin = NodeSources::of(&Trace::default(), false).of_source(file);
        assert_eq!(origin.home, Home::Library("@s/a".into(), Some("2.0.0-rc.1".into())));
    }

    #[test]
    fn only_what_is_imported_at_the_top_level_counts() {
        let text = "import a from 'a';import {\n b\n} from \"@s/b/x\"\nimport './c.js'\nimport type {D} from 'd'\nexport * from 'e'\n\
                    const f = require('f');\n// require('g')\nfunction h() {\n  require('h');\n}\nrequire('i')\n";
        let packages = Vec::from_iter(specifiers(text).map(package_of));
        assert_eq!(packages, ["a", "@s/b", ".", "e", "f", "i"]);
    }
}
