//! When a server is ready, with no flag and with `--ready-listen`. The rule's corners are tested beside it.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::time::{Duration, Instant};

use crate::support::report::{Report, ms};
use crate::support::server::free_port;
use crate::support::{Folder, assert_contains};

const QUIET: &str = "it serves and has gone quiet";

/// As gunicorn does, it listens before it has a worker, which then loads the application.
const PREFORK: &str = "import os, select, socket, sys
listener = socket.create_server(('127.0.0.1', int(sys.argv[1])))
if os.fork():
    os.wait()
else:
    import models
    select.select([listener], [], [])";

const IN_A_THREAD: &str = "import socket, threading
listener = socket.create_server(('127.0.0.1', 0))
threading.Thread(target=listener.accept, daemon=True).start()
";

fn decided(report: &Report) -> (&str, String) {
    let environment = &report["environment"];
    (environment["readyWhen"].as_str().unwrap(), environment["readyPort"].to_string())
}

#[test]
#[ignore = "needs a planted wait"]
fn a_server_with_no_flag_was_ready_at_its_last_activity() {
    let (folder, port) = (Folder::new(), free_port());
    folder.write("master.py", PREFORK).write("models.py", "import time; time.sleep(3)");
    let began = Instant::now();
    let report = folder.run(&[], &["python3", "master.py", &port]).exits(0).report();
    let total = ms(&report["totalNs"]);
    assert!(total >= 3000 && total + 2500 <= began.elapsed().as_millis() as i64, "{total}");
    assert!(ms(&report.step("models")["selfNs"]) >= 3000);
    assert_eq!(decided(&report), (QUIET, port.clone()));
    folder.coldstart(&["show"]).prints(&[&format!("on port {port}, and went quiet")]);

    // Another rule is named in a comparison, and is no ground for a verdict.
    let flagged = format!("--ready-listen --runs=1 -- python3 master.py {}", free_port());
    folder.write("models.py", "").json(&format!("baseline {flagged}")).exits(0);
    let diff = folder.coldstart(&["diff", "coldstart-baseline.json"]).exits(0);
    diff.prints(&["it accepts connections", QUIET, "ready port"]);
    folder.json("check coldstart.json").exits(2).says(&["what counts as ready has changed"]);
}

#[test]
#[ignore = "needs a planted wait"]
fn a_new_sleep_in_what_a_worker_loads_fails_the_gate() {
    let folder = Folder::new().with("PYTHONDONTWRITEBYTECODE", "1");
    folder.write("master.py", PREFORK).write("models.py", "import time");
    let command = "--ready-listen --runs=1 -- python3 master.py 0";
    folder.json(&format!("baseline {command}")).exits(0);
    folder.write("models.py", "import time; time.sleep(2)");
    folder.json(&format!("check --fail-on=work {command}")).exits(1).prints(&["models"]);
}

#[test]
#[ignore = "needs a planted wait"]
fn a_call_that_is_pending_keeps_an_event_loop_from_being_ready() {
    let (folder, port, peer) =
        (Folder::new(), free_port(), TcpListener::bind("127.0.0.1:0").unwrap());
    let app = format!(
        "const net = require('net');
        net.createServer().listen({port}, '127.0.0.1');
        net.connect({}, '127.0.0.1').on('data', () => {{}}).write('?');",
        peer.local_addr().unwrap().port()
    );
    std::thread::spawn(move || {
        let (mut stream, _) = peer.accept().unwrap();
        stream.read_exact(&mut [0]).unwrap();
        std::thread::sleep(Duration::from_secs(3));
        stream.write_all(b"!")
    });
    let inspector = format!("--inspect=127.0.0.1:{}", free_port());
    let report =
        folder.write("app.js", app).run(&[], &["node", &inspector, "app.js"]).exits(0).report();
    assert!(ms(&report["totalNs"]) >= 3000);
    assert_eq!(decided(&report), (QUIET, port));
}

#[test]
#[ignore = "needs a planted wait"]
fn a_helpers_port_is_not_the_programs() {
    let (helper, port) = (free_port(), free_port());
    let app = format!(
        "setTimeout(() => require('net').createServer().listen({port}, '127.0.0.1'), 3000)"
    );
    let script =
        format!("redis-server --bind 127.0.0.1 --port {helper} --save '' & exec node app.js");
    let report = Folder::new()
        .write("app.js", app)
        .run_script(&["--ready-listen"], &script)
        .exits(0)
        .report();
    assert!(ms(&report["totalNs"]) >= 3000);
    assert_eq!(decided(&report), ("it accepts connections", port));
}

#[test]
#[ignore = "needs a planted wait"]
fn a_suite_that_serves_is_ready_at_its_exit() {
    let suite = "import asyncio, unittest
class Api(unittest.TestCase):
    def test_it(self): asyncio.run(asyncio.sleep(3))";
    let folder = Folder::new();
    folder.write("test_api.py", format!("{IN_A_THREAD}{suite}"));
    let report = folder.run(&[], &["python3", "-m", "unittest"]).exits(0).report();
    assert_eq!(report["environment"]["readyWhen"], "it exits");
}

#[test]
#[ignore = "needs a planted wait"]
fn a_program_that_has_written_a_mark_says_itself_when_it_is_ready() {
    let app = "import asyncio
def say(line): print(line, file=open(__import__('sys').argv[1], 'a'), flush=True)
say('mark begun'); asyncio.run(asyncio.sleep(3)); say('ready'); threading.Event().wait()";
    let folder = Folder::new();
    folder.write("app.py", format!("{IN_A_THREAD}{app}"));
    let report = folder.run_script(&[], "ln -s $COLDSTART_EVENTS lines; exec python3 app.py lines");
    assert_eq!(report.exits(0).report()["environment"]["readyWhen"], "it says so");
}

#[test]
#[ignore = "needs a JVM"]
fn a_plain_jvm_is_ready_after_its_sleep_and_not_by_its_debuggers_port() {
    let (folder, debugger, port) = (Folder::quick(), free_port(), free_port());
    let source = "public class App { public static void main(String[] words) throws Exception {
        var address = new java.net.InetSocketAddress(\"127.0.0.1\", Integer.parseInt(words[0]));
        com.sun.net.httpserver.HttpServer.create(address, 0).start();
        Thread.sleep(1000); } }";
    let agent = format!(
        "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:{debugger}"
    );
    folder.write("App.java", source).sh("javac App.java").exits(0);
    let report = folder.run(&[], &["java", &agent, "-cp", ".", "App", &port]).exits(0).report();
    assert!(ms(&report["totalNs"]) >= 1000 && !report.warnings().contains(&"no-spring"));
    assert_eq!(decided(&report), (QUIET, port));
}

#[test]
#[ignore = "needs a planted wait"]
fn a_listener_that_is_not_ready_is_told_of_long_before_the_time_out() {
    let (folder, port) = (Folder::new(), free_port());
    let app = format!(
        "import socket, time; it = socket.create_server(('127.0.0.1', {port})); time.sleep(600)"
    );
    let mut child = folder.command(&["run", "--", "python3", "-c", &app]).spawn().unwrap();
    let said = crate::support::await_stderr(&mut child, "--ready-listen, or");
    assert_contains(&said, &[&format!("port {port}, but nothing accepts connections")]);
    crate::support::signal(child.id(), "INT");
    crate::support::finish(child).exits(130).prints(&[&format!("--ready-port {port}")]);
}
