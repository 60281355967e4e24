//! Which file each part of a bundle came from: by its source map, or else by the bundler's comments.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::source_map::{Segment, SourceMap};
use super::sources::package_in;
use crate::runtime::trace::file_of;

const MAP: &str = "\n//# sourceMappingURL=";
const LARGEST_FILE: u64 = 256 << 20;

/// A function begins at its parameters. Where the bundler wrote those, its first own word follows this closely.
const NEAR_LINES: u32 = 3;
const NEAR_COLUMNS: u32 = 30;

/// What esbuild, Bun, Rolldown and webpack write above a module, and what the last two write below one.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let begins = r#"//(?:#region)? |/\*{3}/ "|;// (?:CONCATENATED MODULE: )?"#;
    let ends = r"//#endregion|/\*{3}/ \}|/\*{6}/";
    Regex::new(&format!(
        r#"^(?: {{0,2}}(?:{begins})([\w@.][^\s"]*\.(?:[cm]?[jt]sx?|json))"?:?$|{ends})"#
    ))
    .expect("it is fixed")
});

pub struct Bundle {
    /// None for the bundler's own.
    files: Vec<Option<String>>,
    parts: Parts,
}

enum Parts {
    Mapped(SourceMap),
    /// Each line from which on the text is of that file, or of none.
    Headed(Vec<(u32, Option<usize>)>),
}

/// Lines and columns count from 1 here, as in a frame.
#[derive(Debug, PartialEq)]
pub struct Original<'a> {
    pub file: &'a str,
    /// A comment does not tell it.
    pub line: Option<u32>,
    /// What the function was called before it was minified.
    pub name: Option<&'a str>,
}

fn read(file: &Path) -> Option<Vec<u8>> {
    let is_fit = fs::metadata(file).is_ok_and(|it| it.is_file() && it.len() <= LARGEST_FILE);
    is_fit.then(|| fs::read(file).ok())?
}

impl Bundle {
    /// None for a file that has no package in it.
    pub fn at(file: &str) -> Option<Self> {
        let (text, folder) = (read(file.as_ref())?, Path::new(file).parent()?);
        let text = String::from_utf8_lossy(&text);
        let has_package = |it: &Self| it.files().any(|file| package_in(file).is_some());
        let mapped = Self::mapped(&text, folder).filter(has_package);
        mapped.or_else(|| Some(Self::headed(&text, folder)).filter(has_package))
    }

    fn mapped(text: &str, folder: &Path) -> Option<Self> {
        let url = text.rsplit_once(MAP)?.1.lines().next()?.trim();
        let (map, folder) = match url.strip_prefix("data:") {
            Some(data) => (SourceMap::parse_inline(data)?, folder.to_owned()),
            None => {
                let name = percent_encoding::percent_decode_str(url).decode_utf8_lossy();
                let file = folder.join(&*name);
                (SourceMap::parse(&read(&file)?)?, file.parent()?.to_owned())
            }
        };
        let resolved = |source: &String| match source.starts_with("webpack://") {
            true => of_webpack(source, &folder),
            false => (!source.is_empty()).then(|| joined(&folder, &file_of(source))),
        };
        Some(Self { files: map.sources.iter().map(resolved).collect(), parts: Parts::Mapped(map) })
    }

    fn headed(text: &str, folder: &Path) -> Self {
        let (mut files, mut parts) = (Vec::new(), Vec::new());
        let comments =
            text.lines().zip(1..).filter(|(it, _)| it.trim_start().starts_with(['/', ';']));
        for (heading, line) in comments.filter_map(|(it, line)| Some((HEADING.captures(it)?, line)))
        {
            // A library's own comment may have a file's name too, but hardly a path.
            let path = heading.get(1).map(|it| it.as_str());
            if path.is_some_and(|it| !it.contains('/') && !in_project(it, folder).1) {
                continue;
            }
            parts.push((line, path.map(|_| files.len())));
            files.extend(path.map(|it| Some(in_project(it, folder).0)));
        }
        Self { files, parts: Parts::Headed(parts) }
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().flatten().map(String::as_str)
    }

    /// Of a position in `function`. Without a column, the whole line must be of one file.
    pub fn original(&self, function: &str, line: u32, column: Option<u32>) -> Option<Original<'_>> {
        let file = |index: usize| self.files.get(index)?.as_deref();
        let map = match &self.parts {
            Parts::Mapped(map) => map,
            Parts::Headed(parts) => {
                let (_, index) = parts[..parts.partition_point(|it| it.0 <= line)].last()?;
                return Some(Original { file: file((*index)?)?, line: None, name: None });
            }
        };
        let (line, column) = (line.checked_sub(1)?, column.map(|it| it.saturating_sub(1)));
        let position = (line, column.unwrap_or(0));
        let (before, after) = map
            .segments
            .split_at(map.segments.partition_point(|it| (it.line, it.column) < position));
        let before = before.last().filter(|it| it.line == line);
        let (source, source_line) = match column {
            Some(column) => {
                let is_near = |it: &&Segment| match it.line - line {
                    0 => it.column - column <= NEAR_COLUMNS,
                    lines => lines <= NEAR_LINES && before.is_none_or(|it| it.from.is_none()),
                };
                after.iter().take_while(is_near).find_map(|it| it.from).or_else(|| before?.from)?
            }
            None => {
                let mut all =
                    after.iter().take_while(|it| it.line == line).filter_map(|it| it.from);
                all.next().filter(|first| all.all(|it| it.0 == first.0))?
            }
        };
        let names_it = |it: &&Segment| {
            column.map(|column| (column - it.column) as usize) == Some(function.len())
        };
        let name = before.filter(names_it).and_then(|it| map.names.get(it.name? as usize));
        let (file, line) = (file(source as usize)?, source_line.checked_add(1));
        Some(Original { file, line, name: name.map(String::as_str) })
    }
}

/// Of `webpack://shop/./src/app.js?`. None for webpack's own code, which has no such dot.
pub fn of_webpack(url: &str, folder: &Path) -> Option<String> {
    let url = url.strip_prefix("webpack://")?.split('?').next()?;
    let start = ["/./", "/../"].iter().filter_map(|it| url.find(it)).min()?;
    Some(in_project(&url[start + 1..], folder).0)
}

/// Of a path from the folder in which the bundler ran, which is mostly one above the bundle. Tells whether it is there.
fn in_project(path: &str, folder: &Path) -> (String, bool) {
    let found = folder.ancestors().find(|it| it.join(path).is_file());
    let project = || folder.ancestors().find(|it| it.join("package.json").is_file());
    (joined(found.or_else(project).unwrap_or(folder), path), found.is_some())
}

/// It need not exist: a bundle is mostly shipped without its sources.
fn joined(folder: &Path, path: &str) -> String {
    let mut file = PathBuf::new();
    for part in folder.join(path).components() {
        match part {
            Component::ParentDir => _ = file.pop(),
            part => file.push(part),
        }
    }
    file.to_string_lossy().into_owned()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const FOLDER: &str = "/no-such-folder/dist";

    fn files_by_line(text: &str) -> Vec<Option<String>> {
        let bundle = Bundle::headed(text, FOLDER.as_ref());
        let file =
            |line| Some(bundle.original("", line, None)?.file.strip_prefix(FOLDER)?.to_owned());
        (1..=text.lines().count() as u32).map(file).collect()
    }

    #[test]
    fn a_comment_heads_the_lines_up_to_the_next() {
        let (a, b) = (Some("/node_modules/a/i.js".to_owned()), Some("/src/b.ts".to_owned()));
        let esbuild =
            "var __commonJS;\n// node_modules/a/i.js\n// like lodash.js\n// index.js\n// src/b.ts";
        assert_eq!(files_by_line(esbuild), [None, a.clone(), a.clone(), a.clone(), b.clone()]);
        let webpack = "/***/ \"./node_modules/a/i.js\":\nf();\n/***/ })\n;// ./src/b.ts";
        assert_eq!(files_by_line(webpack), [a.clone(), a, None, b]);
    }

    #[test]
    fn a_minified_line_says_nothing_without_a_column() {
        let json =
            br#"{"sources": ["a", "b"], "names": ["parse"], "mappings": "AAAA,oGCEAA,CAAC"}"#;
        let parts = Parts::Mapped(SourceMap::parse(json).unwrap());
        let bundle = Bundle { files: vec![Some("a".into()), Some("b".into())], parts };
        assert_eq!(bundle.original("n", 1, None), None);
        assert_eq!(bundle.original("n", 1, Some(20)).unwrap().file, "a");
        let named = Original { file: "b", line: Some(3), name: Some("parse") };
        assert_eq!(bundle.original("n", 1, Some(102)), Some(named));
    }

    #[test]
    fn webpacks_own_code_is_no_file() {
        let file = |url| of_webpack(url, FOLDER.as_ref());
        assert_eq!(file("webpack://@s/shop/./a.js?"), Some(format!("{FOLDER}/a.js")));
        assert_eq!(file("webpack://shop/webpack/bootstrap"), None);
    }
}
