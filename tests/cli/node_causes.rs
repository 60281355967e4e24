//! What Node does beside loading modules: callbacks, awaits, compiling and collecting, and what is inside a bundle.

use serde_json::Value;

use crate::node::{LISTEN, nodes};
use crate::support::Report;
use crate::support::report::{find, list, ms, texts};
use crate::support::runtimes::{from_npm, project, runtime, tag};

/// A function that computes for as many milliseconds as it is given.
fn spinning(name: &str) -> String {
    format!(
        "function {name}(ms) {{\n  const end = Date.now() + ms;\n  while (Date.now() < end) for (let n = 0; n < 1e5; n++);\n}}\n"
    )
}

#[track_caller]
fn assert_holds(report: &Report, method: &str, cause: &str, planted: i64) {
    let method = find(&report["code"], "name", method);
    assert_eq!(method["cause"], cause, "{method}");
    assert!(ms(&method["selfNs"]) >= planted / 4, "{method}");
}

#[track_caller]
fn assert_spared(report: &Report, function: &str) {
    let is_blamed = |it: &&Value| {
        it["name"].as_str().unwrap().ends_with(function)
            && it["cause"] != "computing"
            && ms(&it["selfNs"]) > 100
    };
    assert_eq!(list(&report["code"]).iter().find(is_blamed), None);
}

#[test]
#[ignore = "needs Node and a planted wait"]
fn work_in_a_callback_or_after_an_await_has_its_function() {
    let work = spinning("compileRoutes");
    let files = [
        (
            "callback.js",
            &*format!("{work}require('fs').readFile(__filename, () => compileRoutes(300));\n"),
        ),
        ("promise.js", &format!("{work}(async () => {{ await null; compileRoutes(300); }})();\n")),
    ];
    for node in nodes() {
        for (main, _) in files {
            let report = project(&files).run(&[], &[&node, main]).exits(0).report();
            assert_holds(&report, &format!("{main}#compileRoutes"), "computing", 300);
        }
    }
}

/// The peer is in the same process, and has timers of its own. Neither those nor the two in the background are awaited.
const WAITS: &str = "
function startPeer() {
  const peer = net.createServer((socket) => socket.on('data', () => setTimeout(() => socket.write('.'), 250)));
  return new Promise((resolve) => peer.listen('peer.sock', () => resolve(peer.unref())));
}
function heartbeat() {
  setInterval(() => fs.stat('.', () => {}), 25).unref();
}
function refreshLater() {
  setTimeout(refreshLater, 60).unref();
}
function warmCache() {
  setTimeout(() => {}, 400);
}
function login(socket) {
  return new Promise((resolve) => socket.once('data', resolve).write('.'));
}
function backOff() {
  return new Promise((resolve) => setTimeout(resolve, 250));
}
function migrate(socket) {
  return new Promise((resolve) => socket.once('data', resolve).write('.'));
}
function index() {
  const code = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 250)';
  return new Promise((resolve) => new threads.Worker(code, { eval: true, execArgv: [] }).on('exit', resolve));
}
async function main() {
  const peer = await startPeer();
  heartbeat(), refreshLater(), warmCache();
  const socket = net.connect(peer.address());
  await login(socket);
  await backOff();
  await migrate(socket);
  socket.destroy();
  await index();
}
";

#[test]
#[ignore = "needs Node and a planted wait"]
fn each_await_has_the_function_that_asked_and_the_background_has_nothing() {
    let modules = [("net", "net"), ("fs", "fs"), ("threads", "worker_threads")];
    let required = modules.map(|(name, of)| format!("const {name} = require('{of}');")).concat();
    let imported = modules.map(|(name, of)| format!("import {name} from '{of}';")).concat();
    let files = [
        ("job.js", &*format!("{required}{WAITS}main();\n")),
        ("server.mjs", &format!("{imported}{WAITS}await main();\n{LISTEN}")),
    ];
    for node in nodes() {
        for ((main, _), flag) in files.iter().zip(["--ready-exit", "--ready-listen"]) {
            let report = project(&files).run(&[flag], &[&node, main]).exits(0).report();
            let causes = [
                ("login", "network"),
                ("backOff", "sleeping"),
                ("migrate", "network"),
                ("index", "waiting"),
            ];
            for (function, cause) in causes {
                assert_holds(&report, &format!("{main}#{function}"), cause, 250);
            }
            for function in ["heartbeat", "refreshLater", "warmCache", "<anonymous>"] {
                assert_spared(&report, function);
            }
        }
    }
}

#[test]
#[ignore = "needs Node and a planted wait"]
fn a_start_that_hangs_in_an_await_has_its_place() {
    let Some(node) = runtime("node", "24") else { return };
    let main = "const net = require('net');\nsetInterval(() => {}, 20);\n\
                function connectDb() {\n  net.connect('peer.sock').write('login');\n}\n\
                net.createServer().listen('peer.sock', connectDb);\n";
    let flags = ["--timeout=3s", "--ready-log=never"];
    let report = project(&[("main.js", main)]).run(&flags, &[&node, "main.js"]).exits(3).report();
    assert_eq!(report["failure"]["stack"][0], "main.js#connectDb(main.js:4)");
    assert_eq!(report["failure"]["cause"], "network");
}

#[test]
#[ignore = "needs Node and a planted wait"]
fn a_large_program_has_its_compiling_its_collections_and_its_waits_without_the_profiler() {
    let large = String::from_iter(
        (0..80_000).map(|it| format!("function f{it}(a) {{ return a.map((b) => b * {it}); }}\n")),
    );
    let garbage =
        "const kept = [];\nfor (let n = 0; n < 1.5e6; n++) kept.push({ n, text: [n] });\n";
    let main = "require('./large');\nrequire('./garbage');\nconst { pbkdf2 } = require('crypto');\n\
                function deriveKey() {\n  pbkdf2('a', 'b', 600000, 64, 'sha512', () => {});\n}\nderiveKey();\n";
    let folder = project(&[("large.js", &large), ("garbage.js", garbage), ("main.js", main)]);
    for node in nodes() {
        let report = folder.run(&[], &[&node, "main.js"]).exits(0).report();
        assert!(!texts(&report["steps"], "label").iter().any(|it| it.contains("profiler")));
        assert_eq!(report["work"]["loaded"], 3);
        let of_large =
            Vec::from_iter(list(&report["steps"]).iter().filter(|it| it["label"] == "large.js"));
        assert_eq!(tag(of_large[1], "part"), "compiling");
        assert!(ms(&of_large[1]["totalNs"]) * 2 > ms(&of_large[0]["totalNs"]), "{of_large:?}");
        assert!(ms(&find(&report["culprits"], "label", "garbage collection")["selfNs"]) > 20);
        let gap = find(&report["culprits"], "label", "outside modules");
        assert_eq!(gap["why"]["causes"][0]["frame"]["name"], "main.js#deriveKey(main.js:5)");
        folder.coldstart(&["show"]).prints(&["pbkdf2", "compiling"]);

        let sampled = folder.run(&["--why"], &[&node, "main.js"]).exits(0).report();
        let main_cause = &find(&sampled["culprits"], "label", "large.js")["why"]["causes"][0];
        assert_eq!(main_cause["kind"], "compiling");
        assert_eq!(main_cause["frame"]["name"], "large.js#<module>(large.js:1)");
        assert!(ms(&find(&sampled["culprits"], "label", "garbage collection")["selfNs"]) > 20);
    }
}

#[test]
#[ignore = "needs Node"]
fn watching_callbacks_and_sources_shows_in_nothing_that_the_program_prints() {
    let main = "const [fs, path] = [require('fs'), require('path')];\n\
                const storage = new (require('async_hooks').AsyncLocalStorage)();\n\
                console.log(Promise.resolve(1), fs.readFileSync.name, path.dirname.name);\n\
                setTimeout(() => console.log(Error.stackTraceLimit, Error.prepareStackTrace?.name), 1);\n\
                setTimeout(() => storage.run('kept', async () => { await null; console.log(storage.getStore()); }), 5);\n";
    let folder = project(&[("main.js", &format!("{main}/*{}*/", " ".repeat(200_000)))]);
    // An agent that comes before the probe keeps its hooks on promises.
    let agent = "globalThis.storage = new (require('async_hooks').AsyncLocalStorage)();\nstorage.enterWith(0);\n";
    let traced = "storage.run(1, async () => { await null; process.exitCode = storage.getStore() ? 0 : 1; });\n";
    folder.write("agent.js", agent).write("traced.mjs", traced);
    for node in nodes() {
        let plain =
            folder.sh(&format!("{node} main.js")).exits(0).prints(&["Promise { 1 }", "kept"]);
        folder.run_script(&[], &format!("{node} main.js > traced.txt")).exits(0);
        assert_eq!(folder.read("traced.txt"), plain.stdout);
        let behind_agent =
            format!("NODE_OPTIONS=\"-r ./agent.js $NODE_OPTIONS\" {node} traced.mjs");
        folder.run_script(&[], &behind_agent).exits(0);
    }
}

#[test]
#[ignore = "needs Node, esbuild, webpack and Rollup"]
fn a_bundles_time_is_that_of_the_packages_in_it() {
    let tools = [
        ("esbuild@0.25.10", "esbuild"),
        ("webpack@5.102.1", "webpack"),
        ("rollup@4.52.4", "rollup"),
    ];
    let [Some(esbuild), Some(webpack), Some(rollup)] = tools.map(|(it, name)| from_npm(it, name))
    else {
        return;
    };
    let Some(node) = runtime("node", "24") else { return };
    let folder = project(&[
        ("node_modules/tax/package.json", r#"{"version": "3.0.0"}"#),
        (
            "node_modules/tax/index.mjs",
            &format!(
                "export {}globalThis.a = loadRates;\nloadRates(600);\n",
                spinning("loadRates")
            ),
        ),
        (
            "node_modules/zones/index.mjs",
            &format!(
                "export {}globalThis.b = loadZones;\nloadZones(300);\n",
                spinning("loadZones")
            ),
        ),
        (
            "app.mjs",
            "import './node_modules/tax/index.mjs';\nimport './node_modules/zones/index.mjs';\n",
        ),
    ]);
    let webpack = webpack.replace(".bin/", "");
    let options =
        "{ mode: 'production', target: 'node', devtool: 'source-map', entry: './app.mjs' }";
    let builds = [
        format!("{esbuild} app.mjs --bundle --platform=node --outfile=dist/commented.js"),
        format!(
            "{esbuild} app.mjs --bundle --format=esm --minify --sourcemap=inline --outfile=dist/minified.mjs"
        ),
        format!("{node} -e \"require('{webpack}')({options}, () => {{}})\""),
        format!("{rollup} app.mjs --format=cjs --no-treeshake --sourcemap --file=dist/rolled.js"),
    ];
    folder.sh(&builds.join(" && ")).exits(0);
    for bundle in ["commented.js", "minified.mjs", "main.js", "rolled.js"] {
        let report = folder.run(&[], &[&node, &format!("dist/{bundle}")]).exits(0).report();
        let library = |name| find(&report["libraries"], "name", name);
        let [tax, zones, own] =
            ["tax", "zones", "application"].map(|it| ms(&library(it)["selfNs"]));
        assert!(tax > 225 && zones > 110 && own < 110, "{bundle}: {}", report["libraries"]);
        assert_eq!(
            (&library("tax")["version"], &report["work"]["loaded"]),
            (&"3.0.0".into(), &1.into())
        );
        assert!(texts(&report["code"], "name")[0].starts_with("tax/index.mjs#"), "{bundle}");
    }

    let padded = folder.read("dist/commented.js") + &format!("/*{}*/", " ".repeat(2_000_000));
    folder.write("dist/large.js", padded);
    folder.coldstart(&["run", "--", &node, "dist/large.js"]).prints(&["--why takes apart"]);
}
