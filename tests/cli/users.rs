//! A program that gives up root, and the other users of its machine.

use serde_json::json;

use crate::jvm::assert_profiled;
use crate::support::report::{list, texts};
use crate::support::runtimes::project;
use crate::support::{Folder, Report, await_stderr, finish, java, sample, skip};

fn is_root() -> bool {
    let is_root = Folder::new().sh("setpriv --reuid=65534 true").code == 0;
    if !is_root {
        skip("only root can become another user");
    }
    is_root
}

/// `run --why` with a first request, under a umask and a TMPDIR that leave nothing to others.
fn profile(folder: &Folder, flags: &str, command: &str) -> Report {
    let script = format!(
        "chmod -R a+rX .; umask 077; mkdir -p own
         TMPDIR=own coldstart run --format=json --why {flags} -- {command}"
    );
    let report = folder.sh(&script).exits(0).report();
    assert_eq!(report["sampled"], true, "{command}");
    report
}

const PYTHON: &str = "
import http.server, os
if os.getuid() == 0:
    os.setuid(65534)
import late
open(os.environ['COLDSTART_EVENTS'], 'a').write('mark dropped\\n')
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        import lazy
        self.send_response(204)
        self.end_headers()
http.server.HTTPServer(('127.0.0.1', 0), Handler).serve_forever()
";

const NODE: &str = "
require('./late.js');
require('fs').appendFileSync(process.env.COLDSTART_EVENTS, 'mark dropped\\n');
require('http').createServer((_, response) => response.end(require('./lazy.js'))).listen(0, '127.0.0.1');
";

#[test]
#[ignore = "needs a few seconds"]
fn python_and_node_are_traced_after_root_is_dropped() {
    let Some(dropping) = sample("faults/drops-root.sh").filter(|_| is_root()) else { return };
    let folder = project(&[
        ("app.py", PYTHON),
        ("late.py", "import time; time.sleep(0.1)"),
        ("lazy.py", ""),
        ("app.js", NODE),
        ("late.js", ""),
        ("lazy.js", "module.exports = ''"),
    ]);
    for (command, late) in [
        (&*format!("sh {dropping} python3 app.py"), "late"),
        ("python3 app.py", "late"),
        (&format!("sh {dropping} node app.js"), "late.js"),
    ] {
        // Root's own Python and Node may be closed to others.
        let command = format!("env PATH=/usr/local/bin:/usr/bin:/bin {command}");
        let report = profile(&folder, "--ready-listen --first-request=/", &command);
        report.step(late);
        assert_eq!(texts(&report["marks"], "name"), ["dropped"], "{command}");
        assert_eq!(report["firstRequest"]["loaded"], 1, "{command}");
    }
}

#[test]
#[ignore = "needs a JVM"]
fn a_jvm_is_traced_after_root_is_dropped() {
    let Some(dropping) = sample("faults/drops-root.sh").filter(|_| is_root()) else { return };
    let folder = Folder::quick();
    folder.write("app.jar", std::fs::read(java::plain()).unwrap());
    let command = format!("sh {dropping} java -Dsmall.scenario=counter -jar app.jar");
    let report = profile(&folder, "--first-request=/prices", &command);
    assert_profiled(&report);
    assert!(report["firstRequest"]["loaded"].is_i64(), "{}", report["firstRequest"]);
}

#[test]
fn another_user_can_neither_find_nor_read_the_files_of_a_run() {
    if !is_root() {
        return;
    }
    let folder = Folder::new();
    let script = "echo $$ > pid; echo $COLDSTART_EVENTS > events; echo up >&2
                  until [ -e tried ]; do sleep 0.02; done";
    let arguments = ["run", "--format=json", "--show-output", "--setup=echo private", "--"];
    let mut run =
        folder.command(&[&arguments[..], &["sh", "-c", script]].concat()).spawn().unwrap();
    await_stderr(&mut run, "up");
    let (pid, events) = (folder.read("pid"), folder.read("events"));
    let (pid, events) = (pid.trim(), std::path::Path::new(events.trim()));
    let [secret, shared] = [1, 2].map(|up| events.ancestors().nth(up).unwrap().to_str().unwrap());
    let tried = folder.sh(&format!(
        "setpriv --reuid=65533 --regid=65533 --clear-groups sh -c '
           cat /proc/{pid}/cmdline /proc/{pid}/environ; ls -l /proc/{pid}/fd {shared} {shared}/*
           cat {} && echo read; touch {secret}/events-1.finish && echo forged; true' 2>/dev/null",
        events.display()
    ));
    folder.write("tried", "");
    let tried = tried.exits(0);
    let name = secret.rsplit('/').next().unwrap();
    assert!(name.len() == 32 && !tried.stdout.contains(name), "{}", tried.stdout);
    assert!(!tried.stdout.contains("read\n") && !tried.stdout.contains("forged"));
    let report = finish(run).exits(0).report();
    assert_eq!((&report["outcome"], list(&report["marks"]).len()), (&json!("ready"), 0));
    assert!(!std::path::Path::new(shared).exists());
}
