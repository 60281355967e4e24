//! What someone meets who has not read the manual.

use crate::support::report::ms;
use crate::support::server::free_port;
use crate::support::{Folder, Owned, await_stderr, eventually, finish, signal};

fn server(port: &str) -> String {
    format!("python3 -m http.server --bind 127.0.0.1 {port}")
}

#[test]
#[ignore = "a planted wait"]
fn ready_listen_waits_for_a_port_of_the_programs_own() {
    let folder = Folder::new();
    let script = format!("touch begun; sleep 2; {} & wait", server("0"));
    let child = folder
        .command(&["run", "--format=json", "--ready-listen", "--", "sh", "-c", &script])
        .spawn()
        .unwrap();
    eventually("it has begun", || folder.has("begun"));
    let _strangers = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let report = finish(child).exits(0).report();
    assert!(ms(&report["totalNs"]) >= 2000);
    assert_eq!(report["environment"]["readyWhen"], "it accepts connections");
    folder.run(&["--ready-listen"], &["true"]).exits(3).prints(&["None of its processes listened"]);
}

#[test]
fn a_strangers_port_is_not_the_programs_and_a_forwarders_is() {
    let python =
        Folder::new().sh("python3 -c 'import sys; print(sys.executable, end=\"\")'").stdout;
    for (name, code) in [("unrelated", 2), ("docker-proxy", 0)] {
        let (folder, port) = (Folder::new(), free_port());
        std::os::unix::fs::symlink(&python, folder.path(name)).unwrap();
        let words = ["run", "--ready-port", &port, "--", "sh", "-c", "touch begun; exec sleep 600"];
        let child = folder.command(&words).spawn().unwrap();
        eventually("it has begun", || folder.has("begun"));
        let mut other = folder.program(folder.path(name).to_str().unwrap());
        let _other =
            Owned(other.args(["-m", "http.server", "--bind", "127.0.0.1", &port]).spawn().unwrap());
        let ran = finish(child).exits(code);
        assert_eq!(
            ran.stderr.contains("was opened by unrelated (process"),
            code == 2,
            "{}",
            ran.stderr
        );
    }
}

#[test]
#[ignore = "needs a JVM"]
fn no_spring_is_for_a_jvm_that_has_no_other_sign_of_ready() {
    let (folder, java) = (Folder::quick(), ["java", "-version"]);
    assert_eq!(folder.run(&[], &java).exits(0).report().warnings(), [""; 0]);
    let fails = ["java", "Absent"];
    assert_eq!(folder.run(&[], &fails).exits(3).report().warnings(), ["no-spring"]);
    assert!(folder.run(&["--ready-exit"], &fails).exits(3).report().warnings().is_empty());
    assert!(folder.run(&["--attach=none"], &["true"]).exits(0).report().warnings().is_empty());
}

#[test]
#[ignore = "needs a JVM"]
fn a_hangs_stack_is_from_before_its_shutdown() {
    let source = r#"public class Serves {
        static void serve() throws Exception { System.out.println("serving"); Thread.sleep(600_000); }
        static void close() throws Exception { Thread.sleep(600_000); }
        public static void main(String[] arguments) throws Exception {
            Thread main = Thread.currentThread();
            sun.misc.Signal.handle(new sun.misc.Signal("TERM"), signal -> main.interrupt());
            try { serve(); } catch (InterruptedException e) { new Thread(() -> System.exit(0)).start(); close(); }
        }
    }"#;
    let folder = Folder::quick();
    folder.write("Serves.java", source).sh("javac Serves.java").exits(0);
    let mut child = folder
        .command(&["run", "--format=json", "--show-output", "--", "java", "-cp", ".", "Serves"])
        .spawn()
        .unwrap();
    await_stderr(&mut child, "serving");
    signal(child.id(), "INT");
    let stack = finish(child).exits(130).report()["failure"]["stack"].to_string();
    assert!(stack.contains("Serves.serve") && !stack.contains("Serves.close"), "{stack}");
}

#[test]
fn the_suggestion_for_a_command_in_quotes_works() {
    let folder = Folder::new();
    folder.write("app.jar", "");
    for line in ["cat app.jar", "A=b cat app.jar", "cat app.jar | wc"] {
        let ran = folder.coldstart(&["run", line]).exits(2);
        folder.sh(ran.stderr.split_once("Try: ").unwrap().1).exits(0).prints(&["Ready in"]);
    }
    folder
        .write("my app.jar", "")
        .coldstart(&["run", "./my app.jar"])
        .exits(2)
        .says(&["-- java -jar './my app.jar'"]);
}

#[test]
fn a_slip_in_a_commands_name_gets_the_command() {
    for (typed, meant) in
        [("rnu", "'run'"), ("RUN", "'run'"), ("dfif", "'diff'"), ("chekc", "'check'")]
    {
        Folder::new().coldstart(&[typed]).exits(2).says(&["a similar subcommand", meant]);
    }
}

#[test]
fn boot_1s_conditions_are_refused_as_boot_1s() {
    let folder = Folder::new();
    folder.write("autoconfig.json", r#"{"positiveMatches": {}, "negativeMatches": {}}"#);
    folder.write("beans.json", crate::support::dump::beans(&[("a", vec![])]));
    for words in [
        "show autoconfig.json",
        "wiring autoconfig.json",
        "wiring beans.json --conditions autoconfig.json",
    ] {
        folder.json(words).exits(2).says(&["/autoconfig, from Spring Boot 1"]);
    }
}

#[test]
fn a_proxy_that_was_there_before_may_answer_for_the_program() {
    let (folder, port) = (Folder::new(), free_port());
    let mut proxy = folder.program("python3");
    let _proxy = Owned(
        proxy
            .args(["-m", "http.server", "--bind", "127.0.0.1", &port])
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap(),
    );
    eventually("it accepts connections", || {
        std::net::TcpStream::connect(format!("127.0.0.1:{port}")).is_ok()
    });
    let url = format!("http://127.0.0.1:{port}/up");
    folder.run_script(&["--ready-http", &url], "touch up; exec sleep 600").exits(0);
}
