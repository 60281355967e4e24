//! Python and Node with the probe of `coldstart probe`, and with no coldstart around, as in a container.

use std::io::Read;

use serde_json::{Value, json};

use crate::support::report::{find, list, ms};
use crate::support::runtimes::{assert_planted, project, runtime};
use crate::support::{Folder, Report, await_stderr, finish, signal};

struct Service {
    runtime: &'static str,
    program: String,
    slow: &'static str,
    folder: Folder,
}

const PYTHON: [(&str, &str); 6] = [
    (
        "main.py",
        "import socket, time\nimport shop.views\ns = socket.create_server(('127.0.0.1', 0))\ntime.sleep(600)\n",
    ),
    ("shop/views.py", "import json\nfrom . import slow\n"),
    ("shop/slow.py", "import time\ntime.sleep(0.4)\n"),
    ("fails.py", "import db\n"),
    ("db.py", "import os\ndef connect():\n    raise KeyError(os.environ['DB'])\nconnect()\n"),
    ("hangs.py", "import time\ndef wait():\n    time.sleep(600)\nwait()\n"),
];

const NODE: [(&str, &str); 5] = [
    (
        "main.js",
        "import('./my shop/views.mjs').then(() => require('net').createServer().listen(0, '127.0.0.1'));\n",
    ),
    ("my shop/views.mjs", "import './slow.mjs';\n"),
    ("my shop/slow.mjs", "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400);\n"),
    ("fails.js", "require('./db');\n"),
    ("db.js", "function connect() {\n  throw new RangeError(process.env.DB);\n}\nconnect();\n"),
];

fn services() -> impl Iterator<Item = Service> {
    let all = [("python", "3.9"), ("python", "3.15"), ("node", "20"), ("node", "24")];
    all.into_iter().filter_map(|(name, version)| {
        let (files, slow) = if name == "python" {
            (&PYTHON[..], "shop.slow")
        } else {
            (&NODE[..], "my shop/slow.mjs")
        };
        Some(Service {
            runtime: name,
            program: runtime(name, version)?,
            slow,
            folder: project(files).with("DB", "hunter2-x"),
        })
    })
}

impl Service {
    fn file(&self, name: &str) -> String {
        format!("{name}.{}", if self.runtime == "python" { "py" } else { "js" })
    }

    fn script(&self, flags: &str, before: &str, name: &str) -> String {
        let variables = format!("coldstart probe 'the probe' --runtime {} {flags}", self.runtime);
        format!(
            "set -a; eval \"$({variables})\"; {before} exec {} {}",
            self.program,
            self.file(name)
        )
    }

    /// Its standard error, as it is killed once that has `last`.
    fn log(&self, before: &str, name: &str, last: &str) -> String {
        let mut child = self.folder.shell(&self.script("--stderr", before, name)).spawn().unwrap();
        let mut log = await_stderr(&mut child, last);
        signal(child.id(), "KILL");
        child.stderr.take().unwrap().read_to_string(&mut log).unwrap();
        child.wait().unwrap();
        log
    }
}

/// Each with the one around it. A collection falls where it will, and a sampled evaluation may have several steps.
fn modules(report: &Report) -> Vec<(&Value, &Value)> {
    let steps = list(&report["steps"]);
    let modules = steps.iter().filter(|it| !it["name"].as_str().unwrap().ends_with(".runtime"));
    let timed = modules.filter(|it| !it["tags"].to_string().contains("evaluation"));
    timed
        .map(|it| {
            (
                &it["label"],
                it["parent"].as_u64().map_or(&Value::Null, |at| &steps[at as usize]["label"]),
            )
        })
        .collect()
}

#[test]
#[ignore = "needs Python, Node and a planted wait"]
fn a_service_has_the_same_steps_in_its_log_as_under_run() {
    for it in services() {
        let launched =
            it.folder.run(&["--ready-listen"], &[&it.program, &it.file("main")]).exits(0).report();
        let log = it.log("", "main", "probe:main done\n");
        let prefixed = String::from_iter(log.lines().map(|line| format!("shop-1  | {line}\n")));
        let read = it.folder.show(prefixed).exits(0).report();

        assert!(modules(&read).len() >= 3);
        assert_eq!(modules(&read), modules(&launched), "{}", it.program);
        assert_planted(&read, it.slow, 400);
        assert!(ms(&read["work"]["blockedNs"]) > 100);
        for key in ["runtime", "outcome", "clock", "sampled"] {
            assert_eq!(read[key], launched[key], "{key}");
        }
        assert_eq!(
            (&read["work"]["loaded"], read.warnings()),
            (&launched["work"]["loaded"], vec![])
        );

        let dropped =
            log.lines().filter(|line| !line.contains("views")).map(|it| format!("{it}\n"));
        for damaged in [log.split_once("fact version").unwrap().1, &String::from_iter(dropped)] {
            it.folder.show(damaged).exits(2).says(&["lines of its last start are lost"]);
        }
    }
}

#[test]
#[ignore = "needs Python, Node and a planted wait"]
fn an_entrypoints_time_counts_and_of_two_starts_the_last_is_read() {
    for it in services().step_by(2) {
        let failed =
            finish(it.folder.shell(&it.script("--stderr", "", "fails")).spawn().unwrap()).stderr;
        let report = it
            .folder
            .show(failed + &it.log("sleep 0.5;", "main", "probe:main done\n"))
            .exits(0)
            .report();
        assert_eq!(
            (&report["outcome"], report.warnings()),
            (&json!("ready"), vec!["several-starts"])
        );
        assert!(report.phase_ms("launcher") >= 450);
    }
}

#[test]
#[ignore = "needs Python"]
fn a_helper_of_the_entrypoint_is_part_of_the_start_and_of_its_cpu_time() {
    let Some(it) = services().next() else { return };
    it.folder.write("migrate.py", "import time\nwhile time.process_time() < 0.8:\n    pass\n");
    let log = it.log(&format!("{} migrate.py;", it.program), "main", "probe:main done\n");
    let report = it.folder.show(log).exits(0).report();
    assert!(report.phase_ms("launcher") >= 800 && ms(&report["work"]["cpuNs"]) >= 800);
    assert_planted(&report, it.slow, 400);
}

#[test]
#[ignore = "needs Python and Node"]
fn a_failure_has_its_modules_and_its_stack_and_its_message_is_not_saved() {
    for it in services() {
        it.folder.sh(&it.script("", "", "fails")).exits(1).says(&["hunter2-x"]);
        let lines = it.folder.read("the probe/coldstart.events");
        assert!(!lines.contains("hunter2"));
        let report = it.folder.show(lines).exits(0).report();
        let (exception, module) =
            if it.runtime == "python" { ("KeyError", "db") } else { ("RangeError", "db.js") };
        assert_eq!(
            (&report["outcome"], &report["failure"]["exception"]),
            (&json!("exited"), &json!([exception]))
        );
        assert_eq!(report.chain().last(), Some(&module));
        assert!(report["failure"]["stack"][0].as_str().unwrap().contains("connect("));
    }
}

#[test]
#[ignore = "needs Python"]
fn a_python_that_is_killed_has_told_its_log_where_it_stood() {
    let Some(it) = services().next() else { return };
    it.folder.write("outer.py", "import hangs\n");
    let mut child = it.folder.shell(&it.script("--stderr", "", "outer")).spawn().unwrap();
    let log = [" wait(", " sample ", " sample "].map(|it| await_stderr(&mut child, it)).concat();
    signal(child.id(), "KILL");
    child.wait().unwrap();
    let report = it.folder.show(log).exits(0).report();
    assert_eq!((&report["outcome"], report.chain()), (&json!("unknown"), vec!["hangs"]));
    assert_eq!(report["failure"]["stack"][0], "hangs.wait(hangs.py:3)");
}

#[test]
#[ignore = "needs Python"]
fn a_new_import_fails_the_gate_between_two_logs() {
    let Some(it) = services().next() else { return };
    it.folder
        .write("first.log", it.log("", "main", "probe:main done\n"))
        .coldstart(&["baseline", "first.log"])
        .exits(0);
    it.folder.write("shop/tables.py", "sum(n * n for n in range(5_000_000))\n");
    it.folder.write("shop/slow.py", "import time, shop.tables\ntime.sleep(0.4)\n");
    it.folder.write("second.log", it.log("", "main", "probe:main done\n"));
    let check = it.folder.json("check --fail-on=work second.log").exits(1).changes("check");
    assert_eq!(find(&check["work"]["findings"], "importedBy", "shop.slow")["label"], "shop.tables");
}
