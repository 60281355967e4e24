//! Node's modules, with no change to the program.

use serde_json::json;

use crate::support::Folder;
use crate::support::report::{find, ms, texts};
use crate::support::runtimes::{assert_planted, from_npm, project, runtime, tag};

const WAIT: &str = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400);\n";
pub const LISTEN: &str = "net.createServer().listen(0, '127.0.0.1');\n";

pub fn nodes() -> impl Iterator<Item = String> {
    ["20", "24"].into_iter().filter_map(|version| runtime("node", version))
}

/// As Node's makers build them, with the loader of ES modules in the snapshot.
fn official_nodes() -> impl Iterator<Item = String> {
    let processor = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    let versions = ["24.15.0", "25.9.0"].into_iter();
    versions.filter_map(move |it| from_npm(&format!("node-linux-{processor}@{it}"), "node"))
}

/// With a package of two modules in each kind.
fn with_packages(files: &[(&str, &str)]) -> Folder {
    let installed = [
        ("node_modules/tariffs/package.json", r#"{"version": "2.1.0"}"#),
        ("node_modules/tariffs/index.js", "require('./rates');\n"),
        ("node_modules/tariffs/rates.js", ""),
        (
            "node_modules/@shop/tax/package.json",
            r#"{"version": "3.0.0", "type": "module", "exports": "./index.js"}"#,
        ),
        ("node_modules/@shop/tax/index.js", "import './rates.js';\n"),
        ("node_modules/@shop/tax/rates.js", "export const rate = 1;\n"),
    ];
    project(&[&installed, files].concat())
}

#[test]
#[ignore = "needs Node and a planted wait"]
fn a_commonjs_module_is_named_first_and_packages_are_summed() {
    let files = [
        ("main.js", "require('./lib/slow');\nrequire('tariffs');\n"),
        ("lib/slow.js", &format!("require('tariffs');\n{WAIT}")),
    ];
    for node in nodes() {
        let report = with_packages(&files).run(&[], &[&node, "main.js"]).exits(0).report();
        assert_planted(&report, "lib/slow.js", 400);
        assert_eq!(
            report["sampled"], false,
            "it leaves nothing for later, so it needs no profiler"
        );
        assert_eq!((&report["runtime"], &report["work"]["loaded"]), (&json!("node"), &json!(4)));
        assert_eq!(tag(report.step("tariffs/rates.js"), "importedBy"), "tariffs/index.js");
        let library = find(&report["libraries"], "name", "tariffs");
        assert_eq!(
            [&library["version"], &library["loaded"], &library["importedBy"]],
            [&json!("2.1.0"), &json!(2), &json!(["lib/slow.js", "main.js"])]
        );
        assert!(ms(&report.step("lib/slow.js")["work"]["blockedNs"]) > 200);
    }
}

#[test]
#[ignore = "needs Node and a planted wait"]
fn the_evaluation_of_an_es_module_is_its_own_in_a_command_and_in_a_server() {
    let imports = "import net from 'node:net';\nimport './slow.mjs';\nimport '@shop/tax';\nimport 'tariffs';\n";
    let late = "import('./slow.mjs');\n";
    let files = [
        ("slow.mjs", WAIT),
        ("main.mjs", imports),
        ("server.mjs", &format!("{imports}{LISTEN}")),
        ("late.js", late),
    ];
    for node in nodes().chain(official_nodes()) {
        for (flag, main, loaded) in [
            ("--ready-exit", "main.mjs", 6),
            ("--ready-listen", "server.mjs", 6),
            ("--ready-exit", "late.js", 2),
        ] {
            let report = with_packages(&files).run(&[flag], &[&node, main]).exits(0).report();
            assert_planted(&report, "slow.mjs", 400);
            assert_eq!(
                (&report["work"]["loaded"], report.warnings().len()),
                (&json!(loaded), 0),
                "{node} {main}"
            );
        }
    }
}

#[test]
#[ignore = "needs Node and a planted wait"]
fn a_few_es_modules_inside_a_require_count_for_it() {
    for node in nodes() {
        let folder = with_packages(&[
            ("main.js", "require('@shop/tax');\n"),
            ("node_modules/@shop/tax/rates.js", WAIT),
        ]);
        let report = folder.run(&[], &[&node, "main.js"]).exits(0).report();
        assert_planted(&report, "@shop/tax/index.js", 400);
        assert_eq!(report.warnings().len(), 0);
    }
}

#[test]
#[ignore = "needs Node and a planted wait"]
fn behind_npm_the_report_is_of_the_server() {
    let server = format!("const net = require('net');\nrequire('./slow');\n{LISTEN}");
    let manifest = r#"{"scripts": {"prestart": "node before.js", "start": "node server.js"}}"#;
    let folder = with_packages(&[
        ("package.json", manifest),
        ("before.js", "require('tariffs');\n"),
        ("server.js", &server),
        ("slow.js", WAIT),
    ]);
    let report = folder.run(&["--ready-listen"], &["npm", "start"]).exits(0).report();
    assert_planted(&report, "slow.js", 400);
    assert_eq!(
        (report.phases()[0], &report["work"]["loaded"], &report["environment"]["launcher"]),
        ("launcher", &json!(2), &json!("npm"))
    );
    assert_eq!(
        folder.run(&["--ready-listen", "--attach=none"], &["npm", "start"]).report()["runtime"],
        "other"
    );
}

#[test]
#[ignore = "needs Node and a planted wait"]
fn a_failed_and_a_hung_start_have_their_modules_and_their_stacks() {
    let files = [
        ("fails.js", "try { require('./optional'); } catch {}\nrequire('./db');\n"),
        ("optional.js", "throw new Error('caught');\n"),
        ("db.js", "function connect() {\n  throw new RangeError('no port');\n}\nconnect();\n"),
        ("hangs.mjs", "import './spin.mjs';\n"),
        ("spin.mjs", "function spin() { for (;;); }\nspin();\n"),
    ];
    for node in nodes() {
        let folder = project(&files);
        let failed = folder.run(&[], &[&node, "fails.js"]).exits(3).report();
        assert_eq!(
            (&failed["failure"]["exception"], failed.chain()),
            (&json!(["RangeError: no port"]), vec!["fails.js", "db.js"])
        );
        assert_eq!(failed["failure"]["stack"][0], "db.js#connect(db.js:2)");
        let hung = folder.run(&["--timeout=3s"], &[&node, "hangs.mjs"]).exits(3).report();
        assert_eq!(
            (hung.chain(), &hung["failure"]["cause"]),
            (vec!["spin.mjs"], &json!("computing"))
        );
        assert_eq!(hung["failure"]["stack"][0], "spin.mjs#spin(spin.mjs:1)");
    }
}

#[test]
#[ignore = "needs Node"]
fn the_programs_own_options_and_workers_are_left_alone() {
    let main = "const { Worker } = require('worker_threads');\nconsole.log('preloaded', globalThis.preloaded);\nnew Worker('./worker.js');\n";
    let files = [
        ("main.js", main),
        ("worker.js", "require('tariffs');\nconsole.log('worked');\n"),
        ("pre.js", "globalThis.preloaded = 1;\n"),
    ];
    for node in nodes() {
        let folder = with_packages(&files).with("NODE_OPTIONS", "--require ./pre.js");
        let report = folder
            .run(&["--show-output"], &[&node, "main.js"])
            .exits(0)
            .says(&["preloaded 1", "worked"])
            .report();
        assert_eq!(report["work"]["loaded"], 2);
        folder
            .run_script(&[], &format!("NODE_OPTIONS=--no-warnings {node} pre.js"))
            .exits(0)
            .says(&["replaces NODE_OPTIONS"]);
    }
}

#[test]
#[ignore = "needs Node"]
fn a_new_package_fails_the_gate_and_is_named_with_the_module_that_brought_it() {
    for node in nodes() {
        for (main, routes, import, finding) in [
            (
                "main.js",
                "routes.js",
                "require('NAME');\n",
                "tariffs is new, and loads 2 modules in",
            ),
            (
                "main.mjs",
                "routes.mjs",
                "import 'NAME';\n",
                "@shop/tax is new, and loads 2 modules in",
            ),
        ] {
            let folder = with_packages(&[
                (main, &import.replace("NAME", &format!("./{routes}"))),
                (routes, ""),
            ]);
            let computes = "for (let n = 0, s = 0; n < 2e8; n++) s = (s + n) % 7;\n";
            folder
                .write("node_modules/tariffs/rates.js", computes)
                .write("node_modules/@shop/tax/rates.js", computes);
            folder.write_baseline(&[], &[&node, main]);
            folder.check_work(&[], &[&node, main]).exits(0);
            folder.write(routes, import.replace("NAME", finding.split(' ').next().unwrap()));
            folder.check_work(&[], &[&node, main]).exits(1).prints(&[
                &format!("FAIL: more work: {finding}"),
                &format!("imported by {routes}"),
            ]);
        }
    }
}

#[test]
#[ignore = "needs Node"]
fn tune_fills_the_compile_cache_of_a_server_where_node_has_one() {
    let large = String::from_iter((0..60_000).map(|it| {
        format!("function f{it}(a) {{ return a.map((b) => b * {it}).filter(Boolean); }}\n")
    }));
    let server = format!("const net = require('net');\nrequire('./large');\n{LISTEN}");
    for (node, has_cache) in nodes().zip([false, true]) {
        let folder = project(&[("large.js", &large), ("server.js", &server)]);
        let tuned = folder
            .coldstart(&[
                "tune",
                "--format=json",
                "--runs=2",
                "--ready-listen",
                "--",
                &node,
                "server.js",
            ])
            .exits(0)
            .valid("tune");
        assert_eq!(texts(&tuned["trials"], "remedy"), ["compile-cache", "bundle"]);
        assert_eq!(tuned["trials"][0]["ratio"].is_f64(), has_cache, "{tuned}");
        assert_eq!(tuned["notes"].to_string().contains("With an empty folder"), has_cache);
        if tuned["best"]["remedies"] != json!([]) {
            folder.sh("find coldstart-tuned/compile-cache -type f").prints(&["compile-cache"]);
        }
    }
}

#[test]
#[ignore = "needs Node"]
fn a_failed_read_that_nothing_handles_fails_the_program_as_it_would() {
    let read =
        "import fs from 'node:fs';\nfs.promises.readFile(new URL('./no.json', import.meta.url))";
    let folder =
        project(&[("fails.mjs", read), ("copes.mjs", &format!("{read}.catch(() => {{}})"))]);
    for node in nodes() {
        let failed = folder.run(&[], &[&node, "fails.mjs"]).exits(3).report();
        assert_eq!(failed["failure"]["exitCode"], 1);
        folder.run(&[], &[&node, "copes.mjs"]).exits(0);
    }
}

#[test]
#[ignore = "needs Node and Yarn"]
fn es_modules_are_seen_in_the_archives_of_yarn() {
    let Some(yarn) = from_npm("@yarnpkg/cli-dist@4.19.0", "yarn") else { return };
    let mut folder = project(&[
        (
            ".yarnrc.yml",
            "enableGlobalCache: false\nglobalFolder: .global\nenableNetwork: false\nenableTelemetry: false\nenableImmutableInstalls: false\n",
        ),
        ("package.json", r#"{"type": "module", "dependencies": {"tax": "file:./tax"}}"#),
        (
            "tax/package.json",
            r#"{"name": "tax", "version": "3.0.0", "type": "module", "exports": "./index.js"}"#,
        ),
        ("tax/index.js", "import './slow.js';\n"),
        ("tax/slow.js", WAIT),
        ("main.js", "import 'tax';\n"),
    ]);
    folder.sh(&format!("{yarn} install")).exits(0);
    for node in nodes() {
        let path = format!("{}:{}", node.trim_end_matches("/node"), std::env::var("PATH").unwrap());
        folder = folder.with("PATH", &path);
        let report = folder.run(&[], &[&yarn, "node", "main.js"]).exits(0).report();
        assert_planted(&report, "tax/slow.js", 400);
        assert_eq!(find(&report["libraries"], "name", "tax")["loaded"], 2);
    }
}

#[test]
#[ignore = "needs Node"]
fn a_module_that_a_hook_has_from_elsewhere_is_seen() {
    let Some(node) = runtime("node", "24") else { return };
    let hooks = "const fs = require('fs');\nrequire('module').registerHooks({ load: (url, context, next) => url.endsWith('own.mjs')\n\
                 ? { format: 'module', source: fs.readFileSync(new URL(url).pathname, 'utf8'), shortCircuit: true } : next(url, context) });\n\
                 import('./own.mjs');\n";
    let folder =
        project(&[("main.js", hooks), ("own.mjs", "import './plain.mjs';\n"), ("plain.mjs", "")]);
    assert_eq!(folder.run(&[], &[&node, "main.js"]).exits(0).report()["work"]["loaded"], 3);
}

#[test]
#[ignore = "needs Node and pnpm"]
fn a_package_manager_is_the_program_where_it_starts_no_other() {
    let Some(pnpm) = from_npm("pnpm@10.18.0", "pnpm") else { return };
    let folder =
        project(&[("package.json", r#"{"scripts": {"job": "node job.js"}}"#), ("job.js", "")]);
    let script = std::fs::canonicalize(&pnpm).unwrap();
    for tool in [&["npm"][..], &[&pnpm], &["node", script.to_str().unwrap()]] {
        let itself = folder.run(&[], &[tool, &["--version"]].concat()).exits(0).report();
        assert_eq!((&itself["runtime"], itself.warnings().len()), (&json!("node"), 0), "{tool:?}");
        assert!(itself["work"]["loaded"].as_u64() > Some(1));
        let job = folder.run(&[], &[tool, &["run", "job"]].concat()).exits(0).report();
        assert_eq!((job.phases()[0], &job["work"]["loaded"]), ("launcher", &json!(1)), "{tool:?}");
    }
}

#[test]
#[ignore = "needs Node and Python"]
fn a_child_under_the_permission_model_runs() {
    let Some(old) = runtime("node", "20") else { return };
    let child = format!("'{old}', ['--experimental-permission', '--no-warnings', '-p', '6 * 7']");
    let main = format!(
        "const {{ execFile, execFileSync }} = require('child_process');\n\
         execFile({child}, (error, out) => console.log('answers', `${{execFileSync({child})}}`.trim(), out));\n"
    );
    let python = format!(
        "import subprocess\nprogram, flags = {child}\nsubprocess.run([program, *flags], check=True)\n"
    );
    let folder = project(&[("main.js", &main), ("main.py", &python)]);
    for node in nodes() {
        let ran =
            folder.run(&["--show-output"], &[&node, "--pending-deprecation", "main.js"]).exits(0);
        assert!(!ran.stderr.contains("Deprecation"), "{}", ran.stderr);
        assert_eq!(ran.says(&["answers 42 42"]).report()["work"]["loaded"], 1);
    }
    folder.run(&[], &["python3", "main.py"]).exits(0);
}

#[test]
#[ignore = "needs Node"]
fn a_trace_without_even_the_main_script_is_said_to_be_lost_and_passes_no_gate_on_work() {
    let Some(node) = runtime("node", "24") else { return };
    let folder = project(&[("main.js", "")]);
    // This reads the script past both loaders, as one that the probe does not know would.
    let command = [&node, "--check", "main.js"];
    folder.write_baseline(&[], &command);
    folder.check_work(&[], &command).exits(2).says(&["saw no module of Node 24"]);
    assert_eq!(folder.run(&[], &[&node, "-e", "0", "word"]).exits(0).report().warnings().len(), 0);
}
