//! How exactly a planted 400 ms is told, in each kind of module.

use std::fs;

use crate::measure::{found_by, millis, rounds, run_report, time};

const BUSY: &str = "for (const end = performance.now() + 400; performance.now() < end; );\n";

const FILES: [(&str, &str); 9] = [
    ("main.py", "import importlib\n\nimportlib.import_module('slow')\n"),
    ("slow.py", "import time\n\ntime.sleep(0.4)\n"),
    ("main.cjs", "require('./slow.cjs');\n"),
    ("slow.cjs", BUSY),
    ("main.mjs", "import './slow.mjs';\n"),
    ("slow.mjs", BUSY),
    ("go.mod", "module shop\ngo 1.21\n"),
    ("main.go", "package main\nimport _ \"shop/prices\"\nfunc main() {}\n"),
    ("prices/a.go", "package prices\nimport \"time\"\nfunc init() { time.Sleep(400e6) }\n"),
];

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("prices")).unwrap();
    FILES.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let runtime = |name, version| found_by("scripts/runtime", &[name, version]);
    time(std::process::Command::new(runtime("go", "1.26")).arg("build").current_dir(&folder));
    for (name, command, label) in [
        ("Python 3.9", [runtime("python", "3.9"), "main.py".to_owned()], "slow"),
        ("Python 3.15", [runtime("python", "3.15"), "main.py".to_owned()], "slow"),
        ("CommonJS, Node 20", [runtime("node", "20"), "main.cjs".to_owned()], "slow.cjs"),
        ("CommonJS, Node 24", [runtime("node", "24"), "main.cjs".to_owned()], "slow.cjs"),
        ("ES, Node 20", [runtime("node", "20"), "main.mjs".to_owned()], "slow.mjs"),
        ("ES, Node 24", [runtime("node", "24"), "main.mjs".to_owned()], "slow.mjs"),
        ("Go", ["./shop".to_owned(), "go".to_owned()], "shop/prices"),
    ] {
        let cwd = format!("--cwd={}", folder.path().display());
        let first = |_| run_report(&[&cwd, "--", &command[0], &command[1]])["culprits"][0].take();
        let named = (0..rounds(10)).map(first).filter(|culprit| culprit["label"] == label);
        let times = Vec::from_iter(named.map(|culprit| millis(&culprit["selfNs"])));
        let [least, most] =
            [f64::min, f64::max].map(|pick| times.iter().copied().fold(f64::NAN, pick));
        println!("{name}: first in {} of {}, {least:.0} to {most:.0} ms", times.len(), rounds(10));
    }
}
