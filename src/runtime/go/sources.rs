//! Which module a Go package is from.

use std::fs;
use std::path::PathBuf;

use super::binary::{Build, is_standard};
use crate::runtime::trace::{Home, Load, Origin, Sources, Trace};

pub struct GoSources {
    pub build: Build,
    /// Where its source may be: where it ran, and above its binary.
    pub folders: Vec<PathBuf>,
}

impl Sources for GoSources {
    fn of_load(&mut self, load: &Load) -> Origin {
        self.of_source(&load.name)
    }

    fn of_source(&mut self, package: &str) -> Origin {
        let home = match self.build.module_of(package) {
            _ if self.build.is_own(package) => Home::Own,
            Some((module, version)) => Home::Library(module.clone(), Some(version.clone())),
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
        let mut folders = Vec::from_iter(
            self.folders.iter().find(is_its).map(|it| (it.clone(), self.build.main.clone())),
        );
        let mut all = Vec::new();
        while let Some((folder, package)) = folders.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let name = entry.file_name().to_string_lossy().into_owned();
                if name.starts_with(['.', '_'])
                    || ["vendor", "testdata", "node_modules"].contains(&&*name)
                {
                    continue;
                } else if entry.file_type().is_ok_and(|it| it.is_dir()) {
                    folders.push((entry.path(), format!("{package}/{name}")));
                } else if name.ends_with(".go") && !name.ends_with("_test.go") {
                    let text = fs::read_to_string(entry.path()).unwrap_or_default();
                    let is_main = text.lines().any(|line| line.trim_end() == "package main");
                    let by = self.of_source(if is_main { "main" } else { &package });
                    all.extend(imports(&text).map(|it| [by.clone(), self.of_source(it)]));
                }
            }
        }
        all.sort_by(|one, other| one[0].label.cmp(&other[0].label));
        all
    }

    fn linked(&self) -> Vec<Home> {
        self.build
            .modules
            .iter()
            .map(|(module, version)| Home::Library(module.clone(), Some(version.clone())))
            .collect()
    }
}

/// They come before all other declarations.
fn imports(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().skip_while(|line| !line.starts_with("import"));
    let lines = lines
        .take_while(|line| !["func", "type", "var", "const"].iter().any(|it| line.starts_with(it)));
    lines.filter_map(|line| line.split("//").next()?.split('"').nth(1))
}
