//! The source keeps the shape that `docs/architecture.md` describes.

mod imports;

use std::path::Path;

use imports::Graph;

/// What a folder may use beside itself, `model/`, `text/` and `replace.rs`.
const MAY_USE: [(&str, &[&str]); 11] = [
    ("model/", &[]),
    ("text/", &[]),
    ("replace.rs", &[]),
    ("runtime/", &[]),
    ("read/", &["runtime/"]),
    ("launch/", &["runtime/", "read/"]),
    ("analysis/", &["runtime/"]),
    ("baseline/", &["read/"]),
    ("experiment/", &["runtime/", "launch/", "analysis/"]),
    ("render/", &["runtime/", "analysis/", "experiment/tune/results", "experiment/bisect/results"]),
    ("cli/", &[""]),
];

/// The list of runtimes, the readers of the JVM's formats, and the wiring.
const MAY_KNOW_THE_JVM: [&str; 8] = [
    "read/events/wiring",
    "runtime/jvm/",
    "runtime/mod.rs",
    "read/actuator",
    "read/jfr/",
    "read/wiring",
    "analysis/wiring/",
    "render/reports/wiring/",
];

fn sources(folder: &str, extension: &str) -> Vec<(String, String)> {
    imports::sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), "", extension)
}

fn circles(graph: &Graph) -> Vec<Vec<&str>> {
    let files: Vec<&str> = graph.keys().map(String::as_str).collect();
    let place = |file: &String| files.binary_search(&file.as_str()).unwrap() as u32;
    let edges = edges(graph).map(|(from, to)| (place(from), place(to)));
    let all = petgraph::algo::kosaraju_scc(&petgraph::Graph::<(), ()>::from_edges(edges));
    let circles = all.into_iter().filter(|members| members.len() > 1);
    circles.map(|members| members.iter().map(|it| files[it.index()]).collect()).collect()
}

fn edges(graph: &Graph) -> impl Iterator<Item = (&String, &String)> {
    graph.iter().flat_map(|(from, used)| used.iter().map(move |to| (from, to)))
}

fn is_in(file: &str, places: &[&str]) -> bool {
    places.iter().any(|place| file.starts_with(place))
}

#[test]
fn no_files_import_one_another() {
    assert_eq!(circles(&imports::graph(&sources("src", ".rs"))), [[""; 0]; 0]);
}

/// Among the entries of each folder, where a folder uses all that its files use.
fn of_folders(files: &Graph) -> Graph {
    let mut graph = Graph::new();
    for (from, to) in edges(files) {
        let shared = from.split('/').zip(to.split('/')).take_while(|(a, b)| a == b).count();
        let [from, to] =
            [from, to].map(|file| Vec::from_iter(file.split('/').take(shared + 1)).join("/"));
        graph.entry(to.clone()).or_default();
        graph.entry(from).or_default().insert(to);
    }
    graph
}

#[test]
fn nor_do_any_folders() {
    assert_eq!(circles(&of_folders(&imports::graph(&sources("src", ".rs")))), [[""; 0]; 0]);
}

#[test]
fn a_circle_of_folders_is_found_where_the_files_have_none() {
    let files = [("x/a/1.rs", "x/b/1.rs"), ("x/b/2.rs", "x/a/2.rs"), ("x/a/2.rs", "y.rs")];
    let files = Graph::from_iter(files.map(|(from, to)| (from.into(), [to.into()].into())));
    let folders = of_folders(&files);
    let mut found = circles(&folders).concat();
    found.sort();
    assert_eq!(found, ["x/a", "x/b"]);
}

#[test]
fn nor_do_the_pages_scripts() {
    let import = regex::Regex::new(r##"from "#(\w+)""##).unwrap();
    let used = |text: &str| import.captures_iter(text).map(|it| format!("{}.js", &it[1])).collect();
    let graph: Graph =
        sources("page/src", ".js").into_iter().map(|(file, text)| (file, used(&text))).collect();
    assert!(graph["main.js"].contains("dom.js"));
    assert_eq!(circles(&graph), [[""; 0]; 0]);
}

#[test]
fn a_circle_is_found_through_a_re_export_an_alias_and_a_macro() {
    let graph = |of_c: &str| {
        let files = [
            ("lib.rs", "mod a; mod c;"),
            ("a/mod.rs", "mod b; use b as inner; pub use inner::B;"),
            ("a/b.rs", "use crate::c; pub struct B; fn f() { vec![c::g()]; }"),
            ("c.rs", of_c),
        ];
        imports::graph(&files.map(|(file, text)| (file.to_owned(), text.to_owned())))
    };
    assert!(circles(&graph("use std::fs; pub fn g() {}")).is_empty());
    assert_eq!(circles(&graph("use super::a::B; pub fn g() {}")).concat().len(), 2);
}

#[test]
fn data_flows_one_way() {
    let graph = imports::graph(&sources("src", ".rs"));
    let is_allowed = |(from, to): &(&String, &String)| {
        let rule = MAY_USE.iter().find(|(folder, _)| from.starts_with(folder));
        from.as_str() == "made_up.rs"
            || rule.is_some_and(|(own, more)| {
                is_in(to, more) || is_in(to, &[own, "model/", "text/", "replace.rs"])
            })
    };
    assert_eq!(Vec::from_iter(edges(&graph).filter(|edge| !is_allowed(edge))), []);
}

#[test]
fn the_jvm_is_reached_only_through_its_runtime() {
    let graph = imports::graph(&sources("src", ".rs"));
    let to_the_jvm = edges(&graph).filter(|(_, to)| to.starts_with("runtime/jvm/"));
    let (allowed, others): (Vec<_>, Vec<_>) =
        to_the_jvm.partition(|(from, _)| is_in(from, &MAY_KNOW_THE_JVM));
    assert!(!allowed.is_empty());
    assert_eq!(others, []);
}
