//! The figures of `docs/benchmarks.md`. Each is a ratio of things measured side by side.

mod bisect;
mod changes;
mod compare;
mod container;
mod earlier;
mod frameworks;
mod growth;
mod jfr;
mod libraries;
mod marks;
mod measure;
#[path = "../tests/cli/support/noise.rs"]
mod noise;
mod outside;
mod overhead;
mod page;
mod planted;
mod programs;
mod recordings;
mod runtimes;
mod sampler;
mod services;
mod show;
mod simulation;
mod size;
mod tune;
mod unlike;
mod wiring;
mod work_cost;

const PARTS: &[(&str, fn())] = &[
    ("overhead", overhead::run),
    ("probe-cost", overhead::pairs),
    ("sampler", sampler::run),
    ("sampler-cost", sampler::cost),
    ("container", container::run),
    ("show", show::run),
    ("growth", growth::run),
    ("marks", marks::run),
    ("outside", outside::run),
    ("page", page::run),
    ("simulation", simulation::run),
    ("creep", simulation::creep),
    ("compare", compare::run),
    ("tune", tune::run),
    ("tune-default", tune::default),
    ("tune-others", tune::beside_spring),
    ("rewriting", tune::rewriting),
    ("size", size::run),
    ("first-request", size::first_request),
    ("bisect", bisect::run),
    ("jfr", jfr::run),
    ("wiring", wiring::large),
    ("lazy", wiring::lazy),
    ("libraries", libraries::run),
    ("frameworks", frameworks::run),
    ("unlike", unlike::run),
    ("work-cost", work_cost::run),
    ("runtimes", runtimes::run),
    ("planted", planted::run),
    ("changes", changes::run),
];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.first().map(String::as_str) {
        Some(marks::CHILD) => marks::child(),
        Some(outside::CHILD) => outside::child(&arguments[1]),
        _ => run(&arguments),
    }
}

fn run(arguments: &[String]) {
    let wanted: Vec<&str> =
        arguments.iter().map(String::as_str).filter(|a| !a.starts_with('-')).collect();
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
