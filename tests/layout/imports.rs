//! Which source file uses an item of which other. A `mod` line and a re-export use nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Expr, Item, Token, UseTree};

/// From the crate's root.
type Segments = Vec<String>;
/// By file, below `src/`.
pub type Graph = BTreeMap<String, BTreeSet<String>>;

#[derive(Default)]
struct Module {
    file: String,
    /// A name can stand for several paths, one for each system.
    names: Vec<(String, Segments)>,
    paths: Vec<Segments>,
}

impl Module {
    fn import(&mut self, mut path: Segments, tree: &UseTree, is_used: bool) {
        let (item, name) = match tree {
            UseTree::Path(it) => {
                path.push(it.ident.to_string());
                return self.import(path, &it.tree, is_used);
            }
            UseTree::Group(it) => {
                return it.items.iter().for_each(|tree| self.import(path.clone(), tree, is_used));
            }
            UseTree::Glob(_) => panic!("{}: a glob hides what is imported", self.file),
            UseTree::Name(it) => (it.ident.to_string(), None),
            UseTree::Rename(it) => (it.ident.to_string(), Some(it.rename.to_string())),
        };
        path.extend(Some(item).filter(|item| item != "self"));
        self.names.push((name.unwrap_or(path[path.len() - 1].clone()), path.clone()));
        self.paths.extend(is_used.then_some(path));
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Use(it) => {
                self.import(Vec::new(), &it.tree, matches!(it.vis, syn::Visibility::Inherited))
            }
            Item::Mod(it) if it.ident == "tests" => {}
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let segments: Segments = path.segments.iter().map(|it| it.ident.to_string()).collect();
        self.paths.extend((segments.len() > 1).then_some(segments));
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        arguments.iter().flatten().for_each(|argument| self.visit_expr(argument));
    }
}

/// The files that define what `path` names in the module `at`.
fn definers(
    all: &BTreeMap<Segments, Module>,
    at: &[String],
    path: &[String],
    hops: u8,
) -> Vec<String> {
    let [first, rest @ ..] = path else { return Vec::new() };
    let child = [at, &path[..1]].concat();
    let imported: Vec<_> = all[at].names.iter().filter(|(name, _)| name == first).collect();
    match first.as_str() {
        "crate" => definers(all, &[], rest, hops + 1),
        "super" if !at.is_empty() => definers(all, &at[..at.len() - 1], rest, hops + 1),
        _ if !rest.is_empty() && all.contains_key(&child) => definers(all, &child, rest, hops + 1),
        // Past so many hops it is another crate that was imported under its own name.
        _ if hops > 20 => Vec::new(),
        _ if !imported.is_empty() => {
            let onward = imported.iter().map(|(_, path)| [path, rest].concat());
            onward
                .flat_map(|path| definers(all, at, &path, hops + 1))
                .filter(|it| *it != all[at].file)
                .collect()
        }
        _ if all.contains_key(&child) => Vec::new(),
        _ => vec![all[at].file.clone()],
    }
}

/// Each source is a file's name and its text.
pub fn graph(sources: &[(String, String)]) -> Graph {
    let module = |(file, text): &(String, String)| {
        let mut module = Module { file: file.clone(), ..Module::default() };
        module.visit_file(&syn::parse_file(text).unwrap());
        let parts = file.trim_end_matches(".rs").split('/');
        (parts.filter(|part| !["mod", "lib"].contains(part)).map(str::to_owned).collect(), module)
    };
    let all: BTreeMap<Segments, Module> = sources.iter().map(module).collect();
    let used = |(at, module): (&Segments, &Module)| {
        let files = module.paths.iter().flat_map(|path| definers(&all, at, path, 0));
        (module.file.clone(), files.filter(|file| *file != module.file).collect())
    };
    all.iter().map(used).collect()
}

pub fn sources(root: &Path, below: &str, extension: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for entry in root.join(below).read_dir().unwrap().map(Result::unwrap) {
        let name = format!("{below}{}", entry.file_name().display());
        if entry.path().is_dir() {
            found.extend(sources(root, &format!("{name}/"), extension));
        } else if name.ends_with(extension) && !name.contains("/tests") {
            found.push((name, std::fs::read_to_string(entry.path()).unwrap()));
        }
    }
    found
}
