//! `check --forbid`, on real runtimes and a peer of the test's own.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::time::Duration;

use crate::support::java::{java, plain};
use crate::support::report::texts;
use crate::support::runtimes::{project, runtime};
use crate::support::server::serve;
use crate::support::{BASELINE, Folder, Ran, in_project};

fn forbid(folder: &Folder, names: &str, command: &[&str]) -> Ran {
    let flags = ["check", "--ready-exit", "--runs=1", "--forbid", names, "--"];
    folder.coldstart(&[&flags, command].concat())
}

/// Only the gate on calls is armed.
fn check_calls(folder: &Folder, runs: &str, command: &[&str]) -> Ran {
    let flags = ["check", "--ready-exit", "--fail-on=new-call", "--runs", runs, "--"];
    folder.coldstart(&[&flags, command].concat())
}

/// The program calls its first argument, and then the second from another function, if it has one.
/// Each peer answers at once, and has a port of its own.
fn assert_hears_a_new_call(folder: &Folder, program: &[&str], found: &str) {
    let [first, second] = [(); 2].map(|()| serve("200 OK", "{}").url);
    folder.write_baseline(&["--ready-exit", "--anew"], &[program, &[&first]].concat());
    let peer = |url: &str| url.split('/').nth(2).unwrap().to_owned();
    assert!(!folder.read(BASELINE).contains(&peer(&first)));
    check_calls(folder, "1", &[program, &[&second]].concat()).exits(0).prints(&["no new call"]);
    let ran = check_calls(folder, "1", &[program, &[&second, &second]].concat()).exits(1);
    ran.prints(&[&format!("FAIL: a new call: {}", found.replace("PEER", &peer(&second)))]);
}

const PYTHON: &str = "import sys, urllib.request
def get(url): urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read()
def flags(): get(sys.argv[2])
get(sys.argv[1])
if sys.argv[2:]: flags()
";

#[test]
#[ignore = "takes some seconds"]
fn a_python_is_heard_and_a_new_call_is_reported_without_the_flag() {
    let (folder, program) = (project(&[("app.py", PYTHON)]), ["python3", "app.py"]);
    let caller = "app.py → flags (app.py) → get (app.py)";
    assert_hears_a_new_call(&folder, &program, &format!("{caller} calls PEER, at app.py:2"));

    let url = serve("200 OK", "").url;
    let twice = [&program[..], &[&url, &url]].concat();
    folder.run(&["--ready-exit"], &twice).exits(0);
    let diff = folder.json(&format!("diff {BASELINE} coldstart.json")).exits(0).changes("diff");
    assert_eq!(texts(&diff["newCalls"], "caller"), [caller]);
    folder.coldstart(&["diff", BASELINE, "coldstart.json"]).prints(&["A new call to a peer"]);
    folder.json("check coldstart.json --forbid=network").exits(1).prints(&["new-call"]);
    let without_probe = ["check", "--forbid=network", "--fail-on=new-call", "--attach=none"];
    let ran = folder
        .coldstart(&[&without_probe[..], &["--ready-exit", "--runs=1", "--"], &twice].concat());
    ran.exits(2).says(&["this run has no record of its calls", "probe"]);
}

#[test]
#[ignore = "takes some seconds"]
fn a_node_is_heard_in_fetch_and_on_a_connection_that_is_kept_alive() {
    let app = "const get = (url) => new Promise((done) => require('http').get(url, (it) => it.resume().on('end', done)));
async function flags(url) { await (process.argv[2] === 'fetch' ? fetch(url) : get(url)); }
async function main([first, second]) { await get(first); if (second) await flags(second); }
main(process.argv.slice(3));";
    let folder = project(&[("app.js", app)]);
    let [fetches, gets] = ["fetch", "get"].map(|way| ["node", "app.js", way]);
    assert_hears_a_new_call(
        &folder,
        &fetches,
        "main (app.js) → flags (app.js) calls PEER, at app.js:2",
    );
    assert_hears_a_new_call(
        &folder,
        &gets,
        "main (app.js) → flags (app.js) → get (app.js) calls PEER",
    );
}

#[test]
#[ignore = "needs a JVM"]
fn a_jvm_is_heard_with_no_change_to_its_bytecode() {
    let app = "import java.net.*;
public class App {
  static void flags(URL url) throws Exception { new Socket(url.getHost(), url.getPort()).close(); }
  public static void main(String[] urls) throws Exception {
    new URL(urls[0]).openStream().close();
    if (urls.length > 1) flags(new URL(urls[1]));
  }
}";
    let folder = Folder::quick().with("XDG_CURRENT_DESKTOP", "");
    folder.write("App.java", app).sh("javac --release 8 App.java").exits(0);
    for java in [8, 25].into_iter().filter_map(java) {
        let found = "main (App.java) → flags (App.java) calls PEER, at App.java:3";
        assert_hears_a_new_call(&folder, &[&java, "App"], found);
    }
}

/// It answers each connection after so many milliseconds as its first byte says.
fn slow_peer() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut wait = [0];
            let _ = stream.read(&mut wait);
            std::thread::sleep(Duration::from_millis(wait[0].into()));
            let _ = stream.write(b"!");
        }
    });
    address
}

#[test]
fn a_program_that_ends_before_the_first_look_has_a_record_of_its_calls() {
    let folder = Folder::new();
    folder.coldstart(&["baseline", "--runs=20", "--", "true"]).exits(0);
    check_calls(&folder, "20", &["true"]).exits(0).prints(&["no new call"]);
}

#[test]
#[ignore = "needs Go"]
fn a_call_that_only_samples_see_is_reported_and_the_gate_says_what_it_can_miss() {
    let Some(go) = runtime("go", "1.26") else { return };
    let main = r#"package main
import ("net"; "os"; "time")
func main() {
    time.Sleep(200 * time.Millisecond)
    for _, address := range os.Args[1:] {
        peer, _ := net.Dial("tcp", address)
        peer.Write([]byte{250})
        peer.Read(make([]byte, 1))
    }
}"#;
    let (folder, peer) = (project(&[("main.go", main)]).with("CGO_ENABLED", "0"), slow_peer());
    folder.sh(&format!("{go} build -o app main.go")).exits(0);
    folder.write_baseline(&["--ready-exit"], &["./app"]);
    check_calls(&folder, "1", &["./app"]).exits(0).prints(&["calls can be missed"]);
    // Other tests open connections too, so the baseline's count is set.
    for (opened, code) in [(0, 1), (1000, 0)] {
        let mut baseline = folder.baseline();
        baseline["reference"]["connectionsOpened"] = opened.into();
        folder.write(BASELINE, baseline.to_string());
        let ran = check_calls(&folder, "3", &["./app", &peer]).exits(code);
        ran.prints(&[&format!("outside init calls {peer}"), "a quick one can be missed"]);
    }
    forbid(&folder, "net", &["./app"]).exits(1).prints(&["net is"]);
}

#[test]
fn an_earlier_baseline_is_refused_before_any_start() {
    let earlier = in_project("tests/fixtures/formats/1/python/coldstart-baseline.json");
    let folder = Folder::new();
    let ran = folder.coldstart(&[
        "check",
        "--forbid=network",
        "--baseline",
        &earlier,
        "--",
        "touch",
        "started",
    ]);
    ran.exits(2).says(&["the baseline has no record of its calls", "coldstart baseline"]);
    folder.json("check --forbid=network -- touch started").exits(2).says(&["there is no baseline"]);
    folder.json("check --fail-on=forbidden -- touch started").exits(2).says(&["needs a name"]);
    assert!(!folder.has("started"));
    forbid(&folder, "pandas", &["true"]).exits(2).says(&["does not tell what it loaded"]);
}

#[test]
#[ignore = "takes some seconds"]
fn a_forbidden_module_needs_no_baseline_and_is_named_with_who_brought_it() {
    let folder = project(&[
        (
            "app.py",
            "import reports\ntry: import absent\nexcept ImportError: pass\ndef later(): import decimal",
        ),
        ("reports.py", "import charts"),
        ("site-packages/charts/__init__.py", "import charts.draw"),
        ("site-packages/charts/draw.py", "import frames.core"),
        ("site-packages/frames/__init__.py", ""),
        ("site-packages/frames/core.py", ""),
        ("app.js", "require('charts')"),
        ("node_modules/charts/index.js", "require('frames.merge')"),
        ("node_modules/frames.merge/index.js", ""),
    ]);
    let folder = folder.with("PYTHONPATH", "site-packages");
    let python = ["python3", "app.py"];
    forbid(&folder, "decimal,absent,frame,frames.cor", &python)
        .exits(0)
        .prints(&["not loaded: decimal"]);
    let found =
        ["FAIL: Frames is imported by reports, through charts", "reports is imported by app.py"];
    forbid(&folder, "Frames,reports", &python).exits(1).prints(&found);
    let script = ["sh", "-c", "python3 app.py; node app.js; sleep 0.1"];
    forbid(&folder, "frames.core,frames.merge", &script)
        .exits(1)
        .prints(&["frames.core is", "frames.merge is"]);

    let node = ["node", "app.js"];
    forbid(&folder, "frames", &node).exits(0);
    forbid(&folder, "frames.merge", &node)
        .exits(1)
        .prints(&["imported by app.js, through charts/index.js"]);
    forbid(&folder, "node:crypto", &node).exits(2).says(&["the runtime's own"]);
    forbid(&folder, "frames", &["python3", "-I", "-c", "pass"]).exits(2).says(&["-I keeps it out"]);
}

#[test]
#[ignore = "needs a JVM"]
fn a_jar_or_a_package_is_forbidden_and_one_that_is_not_told_apart_is_no_pass() {
    let folder = Folder::quick();
    folder.run(&[], &["java", "-jar", &plain()]).exits(0);
    let forbid = |names: &str| folder.coldstart(&["check", "coldstart.json", "--forbid", names]);
    forbid("hibernate-core,org.hibernate").exits(0);
    forbid("logback-core,ch.qos").exits(1).prints(&["logback-core loads", "ch.qos loads"]);
    forbid("org.springframework.beans.factory.xml")
        .exits(2)
        .says(&["spring-beans", "Name its jar"]);
    forbid("java.awt").exits(2).says(&["the runtime's own"]);
}
