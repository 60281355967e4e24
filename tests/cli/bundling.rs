//! `tune`'s bundle for Node. A program sleeps unless it is bundled, so that one pair shows a gain.

use crate::support::report::texts;
use crate::support::runtimes::{from_npm, project, runtime};
use crate::tuning::assert_remark;

const TUNE: &str = "coldstart tune --format json --runs 1 --warmup 0 --only bundle --allow bundle";
const SLEEPS: &str = "if (!new Error().stack.includes('bundle.')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);";

#[test]
#[ignore = "needs Node's packages"]
fn a_bundled_module_keeps_its_files_its_one_instance_and_its_add_on() {
    let (Some(node), Some(home)) = (runtime("node", "24"), from_npm("esbuild@0.25.12", "")) else {
        return;
    };
    let main = format!(
        "#!/usr/bin/env node\n'use strict';\n{SLEEPS}
         const counter = require('counter');
         const routes = {{ require(name) {{ require('./routes/' + name) }} }};
         routes.require('a');
         try {{ require('optional') }} catch {{ counter.seen.push('absent') }}
         console.log(counter.seen.join(), counter.text, require('native'), require.main === module, (function () {{ return this }})());"
    );
    let module = format!(
        "import counter from 'counter';\nimport {{ createRequire }} from 'module';\nconst require = createRequire(import.meta.url);\nrequire('./routes/a.js');\n{SLEEPS}\nconsole.log(counter.text, new URL(import.meta.url).pathname.endsWith('/main.mjs'));"
    );
    let cached = format!(
        "{SLEEPS}\nconst {{ enableCompileCache, constants }} = require('module');
         const isOn = enableCompileCache().status === constants.compileCacheStatus.ALREADY_ENABLED;
         console.log(isOn === new Error().stack.includes('bundle.'), require.main === module);"
    );
    let folder = project(&[
        ("cached.js", &cached),
        ("main.js", &main),
        ("main.mjs", &module),
        ("routes/a.js", "require('counter').seen.push('route')"),
        (
            "node_modules/counter/index.js",
            "exports.seen = []; exports.text = require('fs').readFileSync(__dirname + '/text', 'utf8');",
        ),
        ("node_modules/counter/text", "data"),
        ("node_modules/native/binding.gyp", ""),
        (
            "node_modules/native/index.js",
            "module.exports = new Error().stack.split('\\n')[1].includes('native/index.js')",
        ),
    ]);
    let tune = |flags: &str, main: &str| {
        folder.sh(&format!("{TUNE} {flags} -- {node} {main}")).exits(0).valid("tune")
    };
    assert_remark(&tune("", "main.js"), "bundle", "skipped", "it needs esbuild");
    let named = format!("--esbuild {home}/esbuild");
    for (main, printed) in [
        ("main.js", "route,absent data true true undefined\n"),
        ("main.mjs", "data true\n"),
        ("cached.js", "true true\n"),
    ] {
        let tuned = tune(&named, main);
        assert_eq!(texts(&tuned["best"]["ladder"], "remedy"), ["bundle"], "{tuned}");
        assert_eq!(folder.sh("coldstart-tuned/start.sh").exits(0).stdout, printed);
    }
    folder
        .write("differs.js", "console.log(require('./counter.js')); ")
        .write("counter.js", "module.exports = typeof module.filename");
    assert_remark(
        &tune(&named, "differs.js"),
        "bundle",
        "failed",
        "its output differs from that of the plain start",
    );
}
