//! A start is followed through every process: its commands are steps, and its waits have their objects.

use serde_json::{Value, json};

use crate::support::report::{find, list, ms, texts};
use crate::support::runtimes::project;
use crate::support::{Folder, Report, assert_contains, java, skip};

/// The total time of the steps whose labels begin so.
#[track_caller]
fn time_of(report: &Report, start: &str) -> i64 {
    let is_it = |step: &&Value| step["label"].as_str().unwrap().starts_with(start);
    let steps = Vec::from_iter(list(&report["steps"]).iter().filter(is_it));
    assert!(!steps.is_empty(), "no {start} among {:?}", texts(&report["steps"], "label"));
    steps.iter().map(|it| it["totalNs"].as_i64().unwrap()).sum::<i64>() / 1_000_000
}

#[track_caller]
pub fn longest_wait<'a>(report: &'a Report, kind: &str) -> &'a Value {
    find(&report["waits"], "kind", kind)
}

/// It listens after half a second, and answers a third of a second after it is asked.
const PEER: &str = "
import socket, sys, time
time.sleep(0.5)
server = socket.create_server(('127.0.0.1', int(sys.argv[1])))
while True:
    client = server.accept()[0]
    if client.recv(1):
        time.sleep(0.3)
        client.send(b'!')
    client.close()
";

const ENTRYPOINT: &str = r#"
timed() { name=$1; shift; from=$EPOCHREALTIME; "$@"; echo "$name $from $EPOCHREALTIME" >> times; }
await_port() { until (: <> /dev/tcp/127.0.0.1/$PORT) 2> /dev/null; do sleep 0.1; done; }
python3 -S peer.py $PORT &
timed sleep await_port
timed chown chown -RL "$(id -u)" data
timed keytool keytool -genkeypair -keystore keys -storepass hunter2hunter2 -keyalg RSA -dname CN=a
exec 9> lock; flock 9; sleep 0.4 & exec 9>&-
timed flock flock lock true
timed 'java -cp . Migrate' java -cp . Migrate
exec python3 app.py
"#;

#[test]
#[ignore = "needs a JVM"]
fn each_command_of_an_entrypoint_is_a_row_with_the_time_that_the_script_measures() {
    let Some(_) = java::java(17) else { return };
    let port = crate::support::server::free_port();
    let migrate = "class Migrate { public static void main(String[] a) throws Exception { Thread.sleep(300); } }";
    let app = format!(
        "import socket\nc = socket.create_connection(('127.0.0.1', {port}))\nc.send(b'?')\nc.recv(1)"
    );
    let files = [
        ("entrypoint.sh", ENTRYPOINT),
        ("peer.py", PEER),
        ("Migrate.java", migrate),
        ("app.py", &app),
    ];
    let folder = project(&files).with("PORT", &port).with("LC_ALL", "C");
    let tree = "mkdir data feed; (cd feed; touch $(seq 400)); for n in $(seq 200); do ln -s ../feed data/$n; done";
    folder.sh(&format!("javac Migrate.java; {tree}")).exits(0);
    let report =
        folder.run(&["--ready-exit", "--top=100"], &["bash", "entrypoint.sh"]).exits(0).report();

    for line in folder.read("times").lines() {
        let [to, from, name] = Vec::from_iter(line.rsplitn(3, ' '))[..] else { panic!("{line}") };
        let own = ((to.parse::<f64>().unwrap() - from.parse::<f64>().unwrap()) * 1000.0) as i64;
        let seen = time_of(&report, name);
        assert!(
            (seen - own).abs() <= (own / 3).max(80),
            "{name}: {seen} ms, and {own} by the script"
        );
        assert!(
            texts(&report["culprits"], "label").iter().any(|it| it.starts_with(name)),
            "{name}"
        );
    }
    assert!(!texts(&report["gaps"], "name").contains(&"launcher"));
    assert!(find(&report["processes"], "command", "sleep 0.1")["count"].as_i64() >= Some(2));
    // Neither the peer nor the holder of the lock is waited for.
    for idle in ["sleep 0.4", &format!("python3 -S peer.py {port}")] {
        assert!(ms(&find(&report["processes"], "command", idle)["selfNs"]) < 50, "{idle}");
    }
    let (lock, peer) = (longest_wait(&report, "lock"), longest_wait(&report, "network"));
    assert!(lock["label"] == "flock lock true" && lock["on"].as_str().unwrap().contains("/lock"));
    assert!(peer["on"] == format!("127.0.0.1:{port}") && ms(&peer["selfNs"]) > 200, "{peer}");
    assert!(!folder.read("coldstart.json").contains("hunter2"));
    folder.coldstart(&["show"]).exits(0).prints(&["Before the program itself: `"]);
    assert_eq!(folder.json("show --top=100").exits(0).report()["steps"], report["steps"]);
}

#[test]
#[ignore = "needs a planted wait"]
fn the_path_goes_to_the_child_that_is_waited_for() {
    let busy = "sha256sum /dev/zero &";
    for (script, culprit) in [
        (&*format!("{busy} sleep 0.3; sleep 0.3; kill $!"), "sleep 0.3"),
        ("sleep 0.2 & sleep 0.5 & wait", "sleep 0.5"),
        ("sleep 0.5 | cat | cat; true", "sleep 0.5"),
        ("x=$(sleep 0.5; echo); true", "sleep 0.5"),
        ("timeout 9 sleep 0.5; true", "sleep 0.5"),
        ("python3 -Sc \"import subprocess as s; s.run(['sleep', '0.5'], timeout=9)\"", "sleep 0.5"),
        ("node -e \"require('child_process').execSync('sleep 0.5')\"", "sleep 0.5"),
    ] {
        let report = Folder::new().run_script(&["--attach=none"], script).exits(0).report();
        assert!(time_of(&report, culprit) > 400, "{script}: {}", report["culprits"]);
        let others = texts(&report["culprits"], "label").into_iter().zip(list(&report["culprits"]));
        let idle =
            others.filter(|(label, _)| ["sha256sum /dev/zero", "sleep 0.2", "cat"].contains(label));
        assert!(
            idle.map(|(_, it)| ms(&it["selfNs"])).sum::<i64>() < 100,
            "{script}: {}",
            report["culprits"]
        );
    }
}

#[test]
#[ignore = "needs a planted wait"]
fn a_subprocess_at_import_is_inside_that_import_and_a_helper_has_its_own_steps() {
    let folder = project(&[
        ("app.py", "import version"),
        ("version.py", "import subprocess\nsubprocess.run(['sleep', '0.3'])"),
        ("migrate.py", "import schema"),
        ("schema.py", "import time\ntime.sleep(0.3)"),
    ]);
    let report =
        folder.run_script(&[], "python3 migrate.py; exec python3 app.py").exits(0).report();
    let parent_of =
        |label| &report["steps"][report.step(label)["parent"].as_u64().unwrap() as usize];
    assert_eq!(parent_of("sleep 0.3")["label"], "version");
    assert_eq!(parent_of("schema")["label"], "python3 migrate.py");
    assert!(time_of(&report, "sleep 0.3") > 150 && time_of(&report, "schema") > 250);
}

#[test]
#[ignore = "needs a few seconds"]
fn thousands_of_short_processes_are_one_row() {
    let folder = Folder::new();
    folder.write_script(
        "loop.sh",
        "for n in $(seq 2000); do ls -d / /tmp/../$n 2> /dev/null; done; true",
    );
    let report = folder.run(&[], &["./loop.sh"]).exits(0).report();
    let row = find(&report["processes"], "command", "ls -d / …");
    assert!((20..=2000).contains(&row["count"].as_i64().unwrap()), "{row}");
    assert!(list(&report["processes"]).len() < 10, "{}", report["processes"]);
    folder.coldstart(&["show"]).exits(0).prints(&["ls -d / …", "at least"]);
}

#[test]
#[ignore = "needs a planted wait"]
fn a_hung_start_names_what_it_keeps_running_or_waits_for() {
    let folder = Folder::new();
    let hung = |body: &str| {
        let arguments = ["run", "--timeout=1s", "--", "./entrypoint.sh"];
        folder.write_script("entrypoint.sh", body).coldstart(&arguments).exits(3).stdout
    };
    let again = hung("sleep 99 &\nuntil timeout 0.02 tail -f /dev/null; do sleep 0.2; done");
    assert_contains(&again, &["`entrypoint.sh` keeps running `sleep 0.2` and `timeout 0.02"]);
    let locked =
        hung("flock lock sleep 99 &\nwhile flock -n lock true; do :; done\nflock lock true");
    let sentence =
        "`flock lock true`, which `entrypoint.sh` runs, was still waiting for the lock on";
    assert_contains(&locked, &[sentence, "held by flock (process "]);
}

#[test]
#[ignore = "needs a planted wait"]
fn another_user_and_a_root_that_may_not_trace_see_the_same() {
    if Folder::new().sh("setpriv --reuid=65534 true").code != 0 {
        return skip("only root can become another user");
    }
    let dropped = "setpriv --reuid=65534 --regid=65534 --clear-groups";
    let script =
        "sh -c 'exec 9> lock; flock 9; sleep 0.3 & exec 9>&-; flock lock true; sleep 0.2; true'";
    for line in [
        format!("{dropped} ./coldstart run --format=json -- {script}"),
        format!(
            "setpriv --bounding-set=-sys_ptrace ./coldstart run --format=json -- {dropped} {script}"
        ),
    ] {
        let ran = Folder::new().sh(&format!("chmod 777 .; cp $(which coldstart) .; {line}"));
        let report = ran.exits(0).report();
        assert_eq!(longest_wait(&report, "lock")["label"], "flock lock true", "{line}");
        assert_eq!(longest_wait(&report, "sleep")["label"], "sleep 0.2", "{line}");
        assert_eq!(report.warnings(), [""; 0]);
    }
}

#[test]
#[ignore = "needs a planted wait"]
fn a_secret_that_a_script_reads_and_hands_on_is_in_no_report() {
    let folder = Folder::new();
    let script = r#"export DB_PASSWORD=$(cat one); other=$(cat two)
        sh slow.sh "s/@PASSWORD@/$DB_PASSWORD/" "create user app identified by '$other'"; true"#;
    folder
        .write("one", "Hunter2One")
        .write("two", "Hunter2Two")
        .write("slow.sh", "sleep 0.3; true");
    let arguments = ["run", "-o", "-", "-o", "page.html", "--", "./entrypoint.sh"];
    let ran = folder.write_script("entrypoint.sh", script).coldstart(&arguments).exits(0);
    for text in [ran.stdout, folder.read("page.html"), folder.read("coldstart.json")] {
        assert!(!text.contains("Hunter2"), "{text}");
    }
    assert_contains(&folder.read("coldstart.json"), &["s/@PASSWORD@/***", "create user …"]);
}

#[test]
fn under_yama_a_daemon_stays_a_descendant_and_is_reaped() {
    let folder = Folder::new();
    let with_yama = |scope: u8| {
        let yama = format!(
            "mount -t tmpfs none /proc/sys/kernel; mkdir /proc/sys/kernel/yama; echo {scope} > /proc/sys/kernel/yama/ptrace_scope"
        );
        folder.sh(&format!(
            "unshare -rm sh -ec '{yama}; coldstart run --timeout=20s -- sh daemon.sh'"
        ))
    };
    if folder.sh("unshare -rm mount -t tmpfs none /proc/sys/kernel").code != 0 {
        return skip("it takes a mount namespace");
    }
    let script = "(sleep 99 & echo $! > pid); pid=$(cat pid)
                  [ $(cut -d' ' -f4 /proc/$pid/stat) = $PPID ] || { kill $pid; exit 1; }
                  kill $pid; while kill -0 $pid; do sleep 0.01; done";
    folder.write("daemon.sh", script);
    assert_eq!([1, 0].map(|scope| with_yama(scope).code), [0, 3]);
}

/// Each begins with its time in milliseconds.
fn event_lines(lines: &[&str]) -> String {
    lines.iter().map(|it| format!("@coldstart/1 {}\n", it.replacen(' ', "000000 ", 1))).collect()
}

#[test]
fn a_job_that_a_script_kills_after_its_last_command_was_not_waited_for() {
    let first_culprit = |job_ends: u32| {
        let lines = [
            "0 1 1 process 0",
            "0 1 probe:system born 0",
            "0 1 probe:system exec sh sh",
            "0 1 probe:system waits child 0",
            "1 2 probe:system born 1",
            "1 2 probe:system exec job job",
            "2 3 probe:system born 1",
            "2 3 probe:system exec command command",
            "300 3 probe:system gone 0",
            &format!("{job_ends} 2 probe:system gone -1"),
            &format!("{} 1 1 ready", job_ends + 1),
        ];
        Folder::new().show(event_lines(&lines)).exits(0).report()["culprits"][0]["label"].clone()
    };
    assert_eq!([301, 320, 400].map(first_culprit), ["command", "command", "job"]);
}

#[test]
fn the_page_and_the_exports_have_the_processes() {
    let folder = Folder::new();
    let lines = [
        "0 1 1 process 0",
        "0 1 probe:system born 0",
        r"0 1 probe:system exec run.sh /bin/sh ./run.sh",
        "0 1 probe:system waits child 0",
        "10 2 probe:system born 1",
        r"10 2 probe:system exec <b> <b> a\sb",
        r"10 2 probe:system waits network 0 10.0.0.7:5432",
        "90 2 probe:system gone 0",
        "90 1 probe:system running",
        "10 3 probe:system born 1",
        "10 3 probe:system exec agent agent",
        "100 1 1 ready",
    ];
    let report = folder.show(event_lines(&lines)).exits(0).report();
    let wait = json!([{"kind": "network", "on": "10.0.0.7:5432", "label": "<b> a b", "selfNs": 80_000_000}]);
    assert_eq!(report["waits"], wait);
    let rows = list(&report["processes"])
        .iter()
        .map(|it| (&it["name"], &it["parent"], ms(&it["selfNs"]), &it["exitCode"]));
    let expected = json!([["run.sh", null, 20, null], ["<b>", 0, 80, 0], ["agent", 0, 0, null]]);
    assert_eq!(json!(Vec::from_iter(rows)), expected);
    let shown = |format| folder.coldstart(&["show", "--format", format, "input"]).exits(0).stdout;
    let page = shown("html");
    assert!(page.matches("class=\"meter lane\"").count() == 3 && !page.contains("<b> a b"));
    assert_contains(&shown("folded"), &["<b> a b 80000000"]);
    ["perfetto", "otlp"]
        .into_iter()
        .for_each(|it| assert_contains(&shown(it), &["\"agent\"", "<b> a b"]));
}
