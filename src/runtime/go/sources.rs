//! Which module a Go package is from.

use std::fs;
use std::path::PathBuf;

use walkdir::{DirEntry, WalkDir};

use super::binary::{Build, is_standard};
use crate::runtime::trace::{Home, Origin, Sources, Trace};

pub struct GoSources {
    pub build: Build,
    /// Where its source may be: where it ran, and above its binary.
    pub folders: Vec<PathBuf>,
}

impl Sources for GoSources {
    fn of_source(&mut self, package: &str) -> Origin {
        let home = match self.build.module_of(package) {
            _ if self.build.is_own(package) => Home::Own,
            Some(module) => library(module),
            None if is_standard(package) => Home::Standard,
            // A build without modules lists none.
            None => Home::Library(Vec::from_iter(package.split('/').take(3)).join("/"), None),
        };
        Origin { label: package.to_owned(), home }
    }

    /// A binary does not say who imports what, so this takes the source of its module.
    fn own_imports(&mut self, _: &Trace) -> Vec<[Origin; 2]> {
        let is_its = |folder: &&PathBuf| {
            let manifest = fs::read_to_string(folder.join("go.mod")).unwrap_or_default();
            manifest.lines().any(|line| line.split_whitespace().eq(["module", &*self.build.main]))
        };
        let Some(root) = self.folders.iter().find(is_its).cloned() else { return Vec::new() };
        let is_source = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_left_out = ["vendor", "testdata", "node_modules"].contains(&&*name);
            entry.depth() == 0
                || !(is_left_out || name.starts_with(['.', '_']) || name.ends_with("_test.go"))
        };
        let mut all = Vec::new();
        let entries = WalkDir::new(&root).into_iter().filter_entry(is_source).flatten();
        for file in entries.filter(|it| it.path().extension().is_some_and(|it| it == "go")) {
            let text = fs::read_to_string(file.path()).unwrap_or_default();
            let folders = file.path().iter().skip(root.iter().count()).take(file.depth() - 1);
            let package = folders
                .fold(self.build.main.clone(), |path, it| format!("{path}/{}", it.display()));
            let is_main = text.lines().any(|line| line.trim_end() == "package main");
            let by = self.of_source(if is_main { "main" } else { &package });
            all.extend(imports(&text).map(|it| [by.clone(), self.of_source(it)]));
        }
        all.sort_by(|one, other| one[0].label.cmp(&other[0].label));
        all
    }

    fn linked(&self) -> Vec<Home> {
        self.build.modules.iter().map(library).collect()
    }
}

fn library((module, version): &(String, String)) -> Home {
    Home::Library(module.clone(), Some(version.clone()))
}

/// They come before all other declarations.
fn imports(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().skip_while(|line| !line.starts_with("import"));
    let lines = lines
        .take_while(|line| !["func", "type", "var", "const"].iter().any(|it| line.starts_with(it)));
    lines.filter_map(|line| line.split("//").next()?.split('"').nth(1))
}
