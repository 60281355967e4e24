//! The figures of `docs/benchmarks.md`. Each is a ratio of things measured side by side.

mod measure;
mod probe;
mod show;

const PARTS: &[(&str, fn())] = &[("probe", probe::run), ("show", show::run)];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|a| !a.starts_with('-')).collect();
    for name in &wanted {
        assert!(PARTS.iter().any(|(part, _)| part == name), "there is no benchmark `{name}`");
    }
    for (name, run) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n## {name}");
            run();
        }
    }
}
