//! False alarms and catches of the gate on work for Python, Node and Go, from single starts beside busy loops.

use std::fs;

use serde_json::Value;

use crate::measure::{chosen, json_of, millis, rounds, under_load};
use crate::programs::{self, GO_SERVICE, Program, folder, shell};

fn json(verb: &str, flags: &[&str], program: &Program) -> Value {
    let (baseline, own) =
        (format!("--baseline={}", folder().join("baseline.json").display()), program.flags());
    let mut words = [&[verb, &baseline, "--grace=0"], flags].concat();
    words.extend(
        own.iter()
            .map(String::as_str)
            .chain(["--"])
            .chain(program.command.iter().map(String::as_str)),
    );
    json_of(&words)
}

/// `change` brings the library in, or takes it out again.
fn judge(program: &Program, library: &str, importer: &str, change: impl Fn(bool)) {
    if !chosen(program.name) {
        return;
    }
    change(false);
    let _ = fs::remove_file(folder().join("baseline.json"));
    let quiet = json("baseline", &["--warmup=1", "--runs=5"], program)["entries"][0]["ms"].clone();
    let checks = |count: usize| {
        Vec::from_iter(
            (0..count)
                .map(|at| under_load(2 + at % 7, || json("check", &["--fail-on=work"], program))),
        )
    };
    let unchanged = checks(rounds(50));
    change(true);
    let changed = checks(rounds(50) / 5);
    change(false);
    let alarms = Vec::from_iter(unchanged.iter().filter(|it| it["passed"] == false));
    let is_named = |check: &&Value| {
        let first = &check["work"]["findings"][0];
        check["passed"] == false && first["label"] == library && first["importedBy"] == importer
    };
    println!(
        "{}: quiet {quiet} ms, busy up to {:.0} ms; {} of {} unchanged starts fail; {library} is named first in {} of {}",
        program.name,
        unchanged.iter().map(|it| millis(&it["totalNs"])).fold(0.0, f64::max),
        alarms.len(),
        unchanged.len(),
        changed.iter().filter(is_named).count(),
        changed.len()
    );
    let missed = changed.iter().filter(|it| !is_named(it));
    alarms.into_iter().chain(missed).for_each(|it| println!("  {}", it["work"]["message"]));
}

pub fn run() {
    let all = programs::all();
    for (name, file, line, library, importer) in [
        ("Django", "shop/urls.py", "import requests\n", "requests", "shop.urls"),
        ("FastAPI", "api.py", "import requests\n", "requests", "api"),
        ("NestJS", "nest.js", "require('ajv');\n", "ajv", "nest.js"),
        ("remark and ramda", "small.mjs", "import 'ajv';\n", "ajv", "small.mjs"),
    ] {
        let (program, file) =
            (all.iter().find(|it| it.name.starts_with(name)).unwrap(), folder().join(file));
        let text = fs::read_to_string(&file).unwrap().replace(line, "");
        judge(program, library, importer, |is_in| {
            fs::write(&file, format!("{}{text}", if is_in { line } else { "" })).unwrap()
        });
    }
    let service = Program {
        name: "a Go server with cobra",
        runtime: "go",
        is_server: true,
        command: ["service/service"].map(String::from).into(),
    };
    judge(&service, "gopkg.in/yaml.v3", "main", |is_in| {
        let more = if is_in { "_ \"gopkg.in/yaml.v3\"" } else { "" };
        fs::write(folder().join("service/main.go"), GO_SERVICE.replace("// MORE", more)).unwrap();
        shell("cd service; go build -o service");
    });
}
