//! Programs that are watched from outside, and the lines that scripts write.

use std::net::TcpListener;

use crate::support::Folder;
use crate::support::java::small;
use crate::support::report::{list, ms, texts};
use crate::support::server::{free_port, serve};

#[test]
#[ignore = "needs a planted wait"]
fn redis_by_port_and_by_log_line() {
    let (folder, port) = (Folder::quick(), free_port());
    let script = format!("sleep 0.3; exec redis-server --bind 127.0.0.1 --port {port} --save ''");
    let by_port =
        folder.run_script(&["--ready-port", &port, "--runs=2"], &script).exits(0).report();
    assert!(ms(&by_port["totalNs"]) >= 300 && !by_port.warnings().contains(&"no-spring"));

    let flags =
        ["--ready-log=Ready to accept", "--mark-log=config=Configuration loaded|initialized"];
    let by_log = folder.run_script(&flags, &script).exits(0).report();
    assert_eq!(texts(&by_log["marks"], "name"), ["config"]);
    assert!(by_log.phase_ms("config") >= 300);
}

#[test]
#[ignore = "needs a planted wait"]
fn a_server_that_puts_itself_in_the_background_is_waited_for_and_stopped() {
    let (folder, port) = (Folder::quick(), free_port());
    let script = format!(
        "(sleep 0.3; redis-server --bind 127.0.0.1 --port {port} --dir $PWD --pidfile pid --daemonize yes) &"
    );
    let report = folder.run_script(&["--ready-port", &port], &script).exits(0).report();
    assert!(ms(&report["totalNs"]) >= 300);
    TcpListener::bind(format!("127.0.0.1:{port}")).unwrap();
}

#[test]
#[ignore = "needs a planted wait"]
fn a_python_server_by_url_is_ready_only_at_its_first_success() {
    let (folder, port) = (Folder::quick(), free_port());
    let url = format!("http://127.0.0.1:{port}/health");
    let serve = format!("exec python3 -m http.server --bind 127.0.0.1 {port}");
    let report = folder
        .run_script(&["--ready-http", &url], &format!("(sleep 1.5; touch health) & {serve}"))
        .exits(0)
        .report();
    assert!(ms(&report["totalNs"]) >= 1500);

    let never = format!("{url}-check");
    folder
        .run_script(&["--ready-http", &never, "--timeout=8s"], &serve)
        .exits(3)
        .prints(&["was 404"]);
}

#[test]
fn what_answers_before_the_launch_is_an_error() {
    let folder = Folder::quick();
    let server = serve("200 OK", "");
    let address = server.url.split('/').nth(2).unwrap();
    for flag in [["--ready-port", address], ["--ready-http", &server.url]] {
        folder.run_script(&flag, "touch started").exits(2).says(&["answers before"]);
    }
    assert!(!folder.has("started"));
    // A proxy in front of the program is there all along, and says 502 until the program is.
    folder.run_script(&["--ready-http", &serve("502 Bad Gateway", "").url], "true").exits(3);
}

#[test]
fn output_that_a_pipe_would_hold_back_is_seen_at_once() {
    let python = "import time; print('\\033[1mup\\033[0m now'); time.sleep(600)";
    Folder::quick()
        .run(&["--ready-log=^up now$", "--timeout=1m"], &["python3", "-c", python])
        .exits(0);
    Folder::quick()
        .run_script(&["--ready-log=name\\? ", "--timeout=1m"], "printf 'name? '; sleep 600")
        .exits(0);
}

#[test]
#[ignore = "needs a planted wait"]
fn an_exit_is_ready_only_where_it_is_what_was_waited_for() {
    let folder = Folder::quick();
    folder.run_script(&["--ready-log=up"], "echo up").exits(0);
    folder
        .run_script(&["--ready-log=up"], "echo down")
        .exits(3)
        .prints(&["No line of output matched `up`"]);
    folder
        .run_script(&["--ready-port", &free_port()], "true")
        .exits(3)
        .prints(&["Nothing listened"]);
    folder.run_script(&["--ready-exit"], "false").exits(3);
    let late = folder
        .run_script(&["--ready-exit"], "echo ready >> $COLDSTART_EVENTS; sleep 0.5")
        .exits(0)
        .report();
    assert_eq!(late.phases(), ["ready", "serving"]);
    assert!(ms(&late["totalNs"]) >= 500);
}

#[test]
#[ignore = "needs a JVM"]
fn a_flag_clips_springs_phases_or_adds_one() {
    let (folder, port) = (Folder::quick(), free_port());
    let (jar, port_flag) = (small("web", "3.5.16"), format!("--server.port={port}"));
    let command = ["java", "-Dsmall.runner=2000", "-jar", &jar, &port_flag];
    let early = folder.run(&["--ready-port", &port], &command).exits(0).report();
    assert!(ms(&early["instants"]["ownReadyNs"]) - ms(&early["totalNs"]) >= 1000);
    assert!(!early.phases().contains(&"serving") && early["beanCount"].is_u64());
    folder.coldstart(&["show"]).prints(&["Spring itself was ready at"]);

    let batch = folder
        .run(&["--ready-exit"], &["java", "-jar", &small("plain", "3.5.16")])
        .exits(0)
        .report();
    assert_eq!(batch.phases()[5..], ["runners", "serving"]);
}

#[test]
#[ignore = "needs a planted wait"]
fn lines_without_a_time_get_that_of_their_arrival() {
    let script = r"say() { printf '%s\r\n' $1 $2 | paste -sd' ' | tr -d '\r' >> $COLDSTART_EVENTS; }
        say begin load; sleep 0.5; say end load; say nonsense; say end unknown; say MARK loaded
        printf 'mark \377\r\nready\r\n' >> $COLDSTART_EVENTS; sleep 600";
    let ran = Folder::quick()
        .run_script(&[], script)
        .exits(0)
        .says(&["2 event lines could not be read", "line 3"]);
    let report = ran.report();
    assert!(ms(&report.step("load")["selfNs"]) >= 250);
    assert_eq!(
        (texts(&report["marks"], "name"), report.warnings()),
        (vec!["loaded", "\u{fffd}"], vec!["malformed-lines"])
    );
}

#[test]
#[ignore = "needs a planted wait"]
fn times_on_another_clock_are_pinned_to_their_arrival() {
    let script = r"sleep 0.3; printf '@coldstart/1 5 9 t mark a\n' >> $COLDSTART_EVENTS
        sleep 0.3; printf '@coldstart/1 200000005 9 t ready b\n' >> $COLDSTART_EVENTS";
    let report = Folder::quick().run_script(&[], script).exits(0).report();
    assert!(report.phase_ms("a") >= 300);
    assert_eq!(report.phase_ms("b"), 200);
}

#[test]
#[ignore = "needs a planted wait"]
fn a_flood_is_capped_and_loses_neither_ready_nor_the_time_out() {
    let folder = Folder::quick();
    let script = "(yes 'mark again' | head -n 3000000; head -c 3000000 /dev/zero; echo; echo ready) >> $COLDSTART_EVENTS; sleep 600";
    let report = folder.run_script(&[], script).exits(0).report();
    assert_eq!(
        (list(&report["marks"]).len(), report.warnings()),
        (10_000, vec!["malformed-lines", "capped"])
    );

    let endless = folder.run_script(&["--timeout=500ms"], "yes 'mark again' >> $COLDSTART_EVENTS");
    assert_eq!(endless.exits(3).report()["outcome"], "timedOut");
}

#[test]
#[ignore = "needs a planted wait"]
fn cargo_and_npm_are_launchers() {
    let folder = Folder::quick().with("CARGO_TARGET_DIR", "target");
    folder.write("Cargo.toml", "[package]\nname = 'slow'\nedition = '2021'\n[workspace]");
    folder.write("src/main.rs", r#"fn main() { std::thread::sleep(std::time::Duration::from_millis(500)); println!("up"); std::thread::park() }"#);
    folder.write("build.rs", "fn main() { std::thread::sleep(std::time::Duration::from_secs(1)) }");
    folder.write(
        "package.json",
        r#"{"scripts": {"prestart": "sleep 1", "start": "node server.js"}}"#,
    );
    folder.write(
        "server.js",
        "setTimeout(() => console.log('up'), 500); setInterval(() => {}, 1000)",
    );
    for command in [["cargo", "run", "--offline"], ["npm", "start", "--no-update-notifier"]] {
        let report = folder
            .run(&["--ready-log=up$", "--attach=none"], &command)
            .exits(0)
            .says(&["start the program directly"])
            .report();
        assert_eq!(
            (report.phases(), report.warnings()),
            (vec!["launcher", "ready"], vec!["launcher"])
        );
        assert!(
            report.phase_ms("launcher") >= 980 && report.phase_ms("ready") >= 250,
            "{command:?}"
        );
    }
}

#[test]
#[ignore = "needs a planted wait"]
fn a_port_that_stays_shut_after_the_programs_own_ready_is_named_long_before_the_time_out() {
    let (folder, port) = (Folder::new(), free_port());
    let script = "echo ready >> $COLDSTART_EVENTS; sleep 600";
    let mut child =
        folder.command(&["run", "--ready-port", &port, "--", "sh", "-c", script]).spawn().unwrap();
    let said = crate::support::await_stderr(&mut child, "has said that it is ready");
    crate::support::signal(child.id(), "INT");
    crate::support::finish(child).exits(130);
    assert!(said.contains(&port), "{said}");
}
