//! A JVM without Spring has its work, its samples and their causes, with no flag.

use serde_json::Value;

use crate::support::java::java;
use crate::support::report::{find, list, ms};
use crate::support::sampled::start;
use crate::support::{Folder, Report, assert_contains};

/// Each argument is a thing to do, with its amount.
const APP: &str = r#"import java.io.*; import java.util.concurrent.*;
public class App {
  static volatile Object held;
  static void allocate(int megabytes) { for (int i = 0; i < megabytes * 100; i++) held = new byte[9984]; }
  static void sleep(int millis) { try { Thread.sleep(millis); } catch (Exception e) { throw new Error(e); } }
  static void warm(int millis) { sleep(millis); }
  static void poll(int times) { while (times-- > 0) sleep(1); }
  static Thread begin(String name, Runnable task) { Thread it = new Thread(task, name); it.start(); return it; }
  static void serve() { try { new java.net.ServerSocket(0, 1, java.net.InetAddress.getLoopbackAddress()).accept(); } catch (IOException e) {} }
  static void say(String line) throws IOException {
    try (Writer out = new FileWriter(System.getenv("COLDSTART_EVENTS"), true)) { out.write(line + "\n"); }
  }
  public static void main(String[] words) throws Exception {
    for (String word : words) {
      int n = Integer.parseInt(0 + word.replaceAll("\\D", ""));
      switch (word.replaceAll("\\d", "")) {
        case "allocate": allocate(n); break;
        case "beside": begin("beside", () -> allocate(n)).join(); break;
        case "later": begin("later", () -> { sleep(300); allocate(n); }); break;
        case "poll": poll(n); break;
        case "print": System.out.println("serving"); sleep(600000); break;
        case "listen": serve(); break;
        case "mark": say("@coldstart/1 " + System.nanoTime() + " " + new File("/proc/self").getCanonicalFile().getName() + " 1 ready"); sleep(600000); break;
        case "hand": begin("acceptor", App::serve); begin("worker", () -> { warm(n); System.out.println("serving"); }); break;
        // On a busy machine the probe's own thread would take long to load what tells it of a join.
        case "join": java.lang.management.ManagementFactory.getThreadMXBean(); sleep(200); begin("decoy", () -> sleep(n - 20)); begin("joined", () -> warm(n)).join(); break;
        case "future": FutureTask<Object> task = new FutureTask<>(() -> warm(n), null); begin("runner", task); task.get(); break;
        case "latch": CountDownLatch latch = new CountDownLatch(1); begin("counter", () -> { warm(n); latch.countDown(); }); latch.await(); break;
        default: throw new Error(word);
      }
    }
  }
}"#;

fn with_app() -> Folder {
    let folder = Folder::new();
    folder.write("App.java", APP).sh("javac --release 8 App.java").exits(0);
    folder
}

fn run(folder: &Folder, java: &str, flag: &str, words: &str) -> Report {
    let command = Vec::from_iter([java, "App"].into_iter().chain(words.split(' ')));
    folder.run(&Vec::from_iter(flag.split_whitespace()), &command).exits(0).report()
}

#[track_caller]
fn assert_counted(work: &Value, planted: i64, case: &str) {
    let megabytes = work["allocatedBytes"].as_i64().unwrap_or(0) / 1_000_000;
    assert!((planted..planted + 25).contains(&megabytes), "{case}: {work}");
    assert!(work["loaded"].as_i64() > Some(400), "{case}: {work}");
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_work_is_counted_up_to_each_kind_of_ready_with_threads_that_have_ended() {
    let folder = with_app();
    for (release, flag, end) in [
        (8, "", "poll1"),
        (8, "--ready-log=serving", "later500 print"),
        (11, "--ready-listen", "listen"),
        (17, "--ready-exit", "poll1"),
        (21, "", "later500 mark"),
        (25, "--ready-log=serving", "later500 print"),
    ] {
        let Some(java) = java(release) else { continue };
        let report = run(&folder, &java, flag, &format!("allocate40 beside60 poll200 {end}"));
        assert_counted(&report["work"], 100, &format!("JDK {release} {flag}"));
        assert!(report["why"]["samples"].as_u64() >= Some(5), "JDK {release}: {}", report["why"]);
        assert!(
            report["environment"]["jdk"].is_string() && !report.warnings().contains(&"no-facts")
        );
    }
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_the_gate_fails_a_plain_main_that_allocates_more_and_passes_one_that_does_so_after_ready() {
    let (folder, flags) = (with_app(), ["--ready-log=serving"]);
    let command = |before, after| ["java", "App", before, "poll200", after, "print"];
    folder.write_baseline(&flags, &command("allocate100", "later1"));
    folder.check_work(&flags, &command("allocate100", "later500")).exits(0);
    folder.check_work(&flags, &command("allocate110", "later1")).exits(1);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_a_helper_has_its_own_work_and_samples() {
    let folder = with_app();
    let script = "java App allocate200 poll200; exec java App allocate50 poll100 print";
    let report = folder.run_script(&["--ready-log=serving"], script).exits(0).report();
    assert_counted(&report["work"], 50, "the server");
    let recording: Value = serde_json::from_str(&folder.read("coldstart.json")).unwrap();
    let processes = list(&recording["runs"][0]["processes"]);
    let helper = &processes.iter().find(|it| it["seen"]["sampling"].is_object()).unwrap()["seen"];
    assert_counted(&helper["work"], 200, "the helper");
    assert!(list(&helper["sampling"]["samples"]).len() >= 5);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_the_thread_that_carries_on_after_main_is_sampled_and_an_idle_one_is_not() {
    let report = run(&with_app(), "java", "--ready-log=serving", "hand1200");
    let first = &report["code"][0];
    assert!(first["name"] == "App.sleep" && ms(&first["selfNs"]) >= 900, "{}", report["code"]);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_a_join_a_future_and_a_latch_are_followed_and_a_loop_around_sleep_sleeps() {
    let folder = with_app();
    for (word, thread) in [("join", "joined"), ("future", "runner"), ("latch", "counter")] {
        // On a starved machine the end of a wait can be seen too late to tell whose it was.
        let reports = (0..3).map(|_| run(&folder, "java", "", &format!("{word}900 poll100")));
        let mut named = reports.map(|it| it["why"]["awaited"]["thread"].clone());
        assert_eq!(named.find(Value::is_string), Some(thread.into()));
    }
    let report = run(&folder, "java", "--why", "poll1000");
    let share = |kind| list(&report["why"]["causes"]).iter().find(|it| it["kind"] == kind).cloned();
    let [sleeping, computing] = ["sleeping", "computing"]
        .map(|it| share(it).and_then(|it| it["share"].as_f64()).unwrap_or(0.0));
    assert!(sleeping > 4.0 * computing, "{}", report["why"]);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_a_signed_jar_is_named_and_its_verification_is_not_the_applications() {
    let folder = Folder::new();
    folder
        .write("Main.java", "class Main { public static void main(String[] a) { new lib.Lib(); } }")
        .write("Lib.java", "package lib; public class Lib {}")
        .sh("javac -d . Main.java Lib.java; (cd lib; seq 20000 | xargs touch); jar cf crypto.jar lib; rm -r lib
             keytool -genkeypair -keystore keys -storepass throwaway -alias a -keyalg EC -dname CN=a
             jarsigner -keystore keys -storepass throwaway crypto.jar a")
        .exits(0);
    let command = ["java", "-cp", ".:crypto.jar", "Main"];
    let report = folder.run(&["--why", "--why-interval=5ms"], &command).exits(0).report();
    let verifier = find(&report["code"], "name", "java.util.jar.JarFile.initializeVerifier");
    assert!(
        verifier["cause"] == "jar-verification" && verifier["library"] == "crypto",
        "{verifier}"
    );
    let charged = &find(&report["libraries"], "name", "crypto")["selfNs"];
    assert!(ms(charged) >= ms(&verifier["selfNs"]), "{}", report["libraries"]);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_a_shaded_jar_on_the_class_path_gives_the_time_to_a_relocated_library() {
    let folder = Folder::new();
    let main =
        "package shop; public class Main { public static void main(String[] a) throws Exception {
        shop.libs.all.com.acme.yaml.Parser.parse(); } }";
    let parser = "package shop.libs.all.com.acme.yaml; public class Parser {
        public static void parse() throws Exception { Thread.sleep(1200); } }";
    folder
        .write("Main.java", main)
        .write("Parser.java", parser)
        .write(
            "all/META-INF/maven/com.acme/yaml/pom.properties",
            "groupId=com.acme\nartifactId=yaml\nversion=2.1",
        )
        .sh("javac -d all Main.java Parser.java; jar cf all.jar -C all .")
        .exits(0);
    let report = folder.run(&[], &["java", "-cp", "all.jar", "shop.Main"]).exits(0).report();
    let first = &report["libraries"][0];
    assert!(first["name"] == "yaml" && first["version"] == "2.1", "{}", report["libraries"]);
    assert!(ms(&first["selfNs"]) >= 900, "{first}");
}

#[test]
fn only_the_check_of_a_signature_is_verification() {
    let opens = [
        "java.util.jar.JarVerifier.update",
        "java.util.jar.JarFile.initializeVerifier",
        "java.lang.ClassLoader.loadClass",
        "com.shop.Keys.load(Keys.java:3)",
    ];
    let checks = [&["sun.security.util.SignatureFileVerifier.process"], &opens[..]].concat();
    let digests = [
        "java.util.jar.JarFile.getManifest",
        "java.util.jar.JarFile.maybeInstantiateVerifier",
        opens[2],
        opens[3],
    ];
    let stacks = [(250, &checks[..]), (100, &opens), (50, &digests)];
    let report = Folder::new().show(start(&[("keys", &stacks)], &[])).report();
    let rows = list(&report["code"]).iter().map(|it| format!("{} {}", it["name"], it["cause"]));
    assert_eq!(
        Vec::from_iter(rows.map(|it| it.replace('"', ""))),
        [
            "java.util.jar.JarFile.initializeVerifier jar-verification",
            "com.shop.Keys.load class-loading",
            "java.util.jar.JarFile.maybeInstantiateVerifier jar-verification"
        ]
    );
    assert_contains(&report["why"].to_string(), &["signed-jar", "takes 300 ms"]);
}

#[test]
fn a_script_that_became_the_jvm_is_the_launcher_of_a_log() {
    let phases = |fact: &str| {
        let events = ["process 0", fact, "fact spring.runAt 900000000", "ready"];
        let lines = events.map(|it| format!("@coldstart/1 1000000000 1 1 {it}\n"));
        let report = Folder::new().show(lines.concat()).exits(0).report();
        (report.phases()[0].to_owned(), report.phase_ms("jvm"))
    };
    assert_eq!(phases("fact jvm.startAt 700000000"), ("launcher".to_owned(), 200));
    assert_eq!(phases("fact probe.threadAt 700000000"), ("launcher".to_owned(), 200));
    assert_eq!(phases("fact jvm.startAt 30000000"), ("jvm".to_owned(), 900));
}
