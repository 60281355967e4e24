//! Signs of ready that are not the program's start: it fails just after, or they are a job's.

use crate::event_lines::lines;
use crate::support::java::plain;
use crate::support::report::{ms, warnings};
use crate::support::server::free_port;
use crate::support::{BASELINE, Folder, in_project};

const READY: &str = "echo ready >> $COLDSTART_EVENTS";

fn dies() -> String {
    in_project("tests/fixtures/faults/dies-after-listening.py")
}

#[test]
fn a_program_that_fails_just_after_its_sign_did_not_start() {
    let folder = Folder::new();
    let ran = folder.run(&["--ready-listen"], &["python3", &dies()]).exits(3);
    let report = ran.says(&["it seemed ready at", "[failed-after-ready]"]).report();
    assert_eq!((&report["outcome"], &report["failure"]["exitCode"]), (&"failed".into(), &1.into()));
    assert_eq!(report["failure"]["exception"][0], "RuntimeError: cannot reach the database");
    folder.run_script(&[], &format!("{READY}; sleep 0.1; exit 4")).exits(3).prints(&["status 4"]);
    folder.run_script(&["--ready-log=up"], "echo up; kill -KILL $$").exits(3);
}

#[test]
fn a_job_that_ends_well_is_ready_and_so_is_a_server_that_minds_being_stopped() {
    let folder = Folder::new();
    folder.run_script(&[], &format!("{READY}; sleep 0.1")).exits(0);
    folder.run_script(&[], &format!("trap 'exit 1' TERM; {READY}; sleep 600 & wait")).exits(0);
}

#[test]
#[ignore = "needs many starts"]
fn no_command_gives_a_verdict_on_a_program_that_does_not_stay_up() {
    let folder = Folder::new();
    folder.write("up.sh", format!("{READY}; exec sleep 600"));
    folder.write("down.sh", format!("{READY}; sleep 0.1; exit 1"));
    folder.write("later.sh", "test -e again && exec sh down.sh; touch again; exec sh up.sh");
    folder.json("baseline -- sh later.sh").exits(3);
    assert!(!folder.has(BASELINE));
    folder.json("baseline --runs=1 -- sh up.sh").exits(0);
    for command in ["check", "size --limits=1", "tune"] {
        folder.json(&format!("{command} -- sh down.sh")).exits(3);
    }
    folder.coldstart(&["compare", "sh up.sh", "sh down.sh"]).exits(3);
    let commit = "git -c user.name=a -c user.email=a@example.com commit -qam change";
    let history = format!("git init -q; git add up.sh; {commit}; cp down.sh up.sh; {commit}");
    folder.sh(&format!("{history}; coldstart bisect HEAD~ HEAD -- sh up.sh")).exits(3);
}

#[test]
#[ignore = "needs many starts"]
fn a_failure_is_seen_where_the_command_hides_it() {
    let (folder, port) = (Folder::new(), free_port());
    let listen = format!("require('http').createServer((_, to) => to.end()).listen({port}");
    let says =
        "import time; print('up', flush=True); time.sleep(0.2); raise OSError('no database')";
    folder.write("says.py", says);
    folder.write(
        "throws.js",
        format!("{listen}, () => {{ console.log('up'); throw Error('no database') }})"),
    );
    let quits = "() => { console.log('up'); setTimeout(process.exit, 300, 1) }";
    folder.write("quits.js", format!("{listen}, {quits})"));
    let (by_port, by_url) =
        (format!("--ready-port={port}"), format!("--ready-http=http://127.0.0.1:{port}"));
    for (flag, script) in [
        ("--ready-listen", "exec node throws.js"),
        ("--ready-log=^up", "exec node throws.js"),
        (&by_url, "exec node quits.js"),
        ("--ready-log=^up", "node quits.js | cat"),
        ("--ready-log=^up", "python3 says.py | cat"),
        ("--ready-listen", &format!("python3 {} & wait", dies())),
        (&by_port, "NODE_OPTIONS= node quits.js &"),
        (&by_port, "NODE_OPTIONS= node quits.js & exec sleep 600"),
    ] {
        assert_eq!(folder.run_script(&[flag], script).code, 3, "{script}");
    }
    let tolerated = "python3 -c 'raise OSError' || echo up; exec sleep 600";
    folder.run_script(&["--ready-log=^up"], tolerated).exits(0);
}

#[test]
#[ignore = "needs a planted wait"]
fn the_moment_does_not_pass_while_the_program_computes() {
    let busy =
        "import time\nprint('up')\nend = time.time() + 0.8\nwhile time.time() < end: pass\nexit(1)";
    Folder::new().run(&["--ready-log=^up"], &["python3", "-c", busy]).exits(3);
}

#[test]
fn a_log_in_which_the_program_fails_just_after_ready_is_no_pass() {
    let check = |log: &[&str]| Folder::new().write("log", lines(log)).json("check --budget=1m log");
    let failing = |at: u32| {
        check(&["0 7 main process 0", "100 7 main ready", &format!("{at} 7 main failed Oops")])
    };
    assert_eq!(warnings(&failing(250).exits(3).report()), ["failed-after-ready"]);
    failing(60_000).exits(0);
    let python = [
        "0 7 probe:main process 0",
        "1 7 probe:main fact runtime python",
        "100 7 probe:main listen",
    ];
    for (end, code) in [
        ("failed OSError", 3),
        ("exit 1", 3),
        ("exit 0", 0),
        ("exit 143", 0),
        ("failed KeyboardInterrupt", 0),
    ] {
        check(&[&python[..], &[&format!("250 7 probe:main {end}")]].concat()).exits(code);
    }
}

#[test]
#[ignore = "needs a JVM"]
fn spring_that_fails_after_a_flags_sign_did_not_start() {
    let command = ["java", "-Dsmall.scenario=fail", "-jar", &plain()];
    let ran = Folder::quick().run(&["--ready-log=Starting SmallApplication"], &command).exits(3);
    assert!(ran.says(&["[failed-after-ready]"]).report()["failure"]["exception"][0].is_string());
}

#[test]
#[ignore = "needs a JVM"]
fn a_script_that_runs_the_jar_as_a_job_first_reports_the_server() {
    let (folder, jar) = (Folder::quick(), plain());
    let server = format!("java -Dsmall.scenario=serve -Dsmall.runner=700 -jar {jar}");
    for flags in [&[][..], &["--ready-log=to ACCEPTING_TRAFFIC"]] {
        let script = format!("export DEBUG=true; java -jar {jar}; exec {server}");
        let report = folder.run_script(flags, &script).exits(0).report();
        assert!(report.phase_ms("runners") >= 700 && report.phase_ms("launcher") > 0, "{flags:?}");
    }
}

#[test]
#[ignore = "needs a planted wait"]
fn a_job_is_the_program_only_where_nothing_follows_it() {
    let folder = Folder::new();
    let app = "import os, socket, sys, time
for event in 'mark ' + sys.argv[1], 'ready':
    with open(os.environ['COLDSTART_EVENTS'], 'a') as file:
        print('@coldstart/1', time.monotonic_ns(), os.getpid(), 'main', event, file=file)
servers = [socket.create_server(('127.0.0.1', int(port))) for port in sys.argv[3:]]
time.sleep(float(sys.argv[2]))";
    let run = |flags: &[&str], script: &str| folder.write("app.py", app).run_script(flags, script);
    let total = |script| ms(&run(&[], script).exits(0).report()["totalNs"]);
    assert!(total("python3 app.py job 1; exec python3 app.py server 600") >= 1000);
    assert!(total("python3 app.py job 0; sleep 1; exec python3 app.py server 600") >= 1000);
    let port = free_port();
    let both =
        format!("python3 app.py job 0.3 {port}; sleep 1; exec python3 app.py server 600 {port}");
    assert!(ms(&run(&["--ready-port", &port], &both).exits(0).report()["totalNs"]) >= 1300);
    let alone = run(&[], "python3 app.py job 0; sleep 0.2").exits(0).report();
    assert_eq!(alone["instants"]["ownReadyNs"], alone["totalNs"]);
    run(&[], "python3 app.py job 0; sleep 0.2; exit 1").exits(3);
    run(&["--timeout=3s"], "python3 app.py job 0; exec sleep 600").exits(3).prints(&["timedOut"]);
}
