//! Real JVMs, and real Spring Boot.

use crate::support::java::{java, orders, plain, small};
use crate::support::report::{find, list, ms, texts};
use crate::support::server::free_port;
use crate::support::{
    Folder, Report, assert_contains, await_stderr, finish, in_project, signal, skip,
};

pub const PHASES: [&str; 6] = ["jvm", "environment", "context", "definitions", "beans", "runners"];

/// The small application's planted cost is found, and not blamed on the bean that needs it.
#[track_caller]
pub fn assert_profiled(report: &Report) {
    assert_eq!((&report["outcome"], &report["clock"]), (&"ready".into(), &"process".into()));
    let (slow, facade) = (report.step("slowBean"), report.step("facade"));
    assert!(ms(&slow["selfNs"]) >= 300, "{slow}");
    assert!(ms(&facade["totalNs"]) - ms(&facade["selfNs"]) >= 299, "{facade}");
    assert_eq!(slow["parent"], facade["id"]);
    report.step("spring.boot.application.starting");
    assert!(report["beanCount"].as_u64().unwrap() > 20);
}

fn run_small(flags: &[&str], properties: &[&str]) -> crate::support::Ran {
    Folder::quick().run(flags, &[&["java"], properties, &["-jar", &plain()]].concat())
}

fn profiles_a_batch_application(boot: &str, jdk: u32) {
    let Some(java) = java(jdk) else { return };
    let jar = small("plain", boot);
    let command = [
        &java,
        "-Dsmall.main=400",
        "-Dsmall.runner=500",
        "-jar",
        &jar,
        "--spring.profiles.active=b,a",
    ];
    let report = Folder::new().run(&[], &command).exits(0).report();
    assert_profiled(&report);
    assert_eq!((report.phases(), report.warnings()), (PHASES.to_vec(), vec![]));
    assert!(report.phase_ms("jvm") >= 400 && report.phase_ms("runners") >= 500);
    assert!(
        (ms(&report["totalNs"]) - ms(&report["applicationNs"]) - report.phase_ms("jvm")).abs() <= 1
    );
    assert!(ms(&report["applicationNs"]) - ms(&report["springStartedNs"]) >= 495);
    let environment = &report["environment"];
    assert_eq!(
        (&environment["boot"], &environment["packaging"]),
        (&boot.into(), &"executable jar".into())
    );
    assert!(
        environment["jdk"].as_str().unwrap().trim_start_matches("1.").starts_with(&jdk.to_string())
    );
    assert_eq!(list(&environment["profiles"]), ["a", "b"]);
    assert_eq!(list(&environment["jvmFlags"]), ["-Dsmall.main=400", "-Dsmall.runner=500"]);
    assert!(list(&environment["agents"]).is_empty());
    assert!(report["usage"]["peakMemoryBytes"].as_u64().unwrap() > 30 << 20);
}

macro_rules! on_each {
    ($test:ident: $($name:ident $arguments:tt)*) => {
        mod $test {
            $(#[test] #[ignore = "needs a JVM"] fn $name() { super::$test $arguments })*
        }
    };
}

on_each! { profiles_a_batch_application:
    boot_2_jdk_8("2.7.18", 8)
    boot_2_jdk_17("2.7.18", 17)
    boot_2_jdk_25("2.7.18", 25)
    boot_3_jdk_17("3.5.16", 17)
    boot_3_jdk_21("3.5.16", 21)
    boot_3_jdk_25("3.5.16", 25)
    boot_4_jdk_17("4.2.0", 17)
    boot_4_jdk_25("4.2.0", 25)
}

fn an_applications_own_recorder_still_answers(boot: &str, scenario: &str) {
    let (folder, port) = (Folder::quick(), free_port());
    let (scenario, port_flag) =
        (format!("-Dsmall.scenario={scenario}"), format!("--server.port={port}"));
    let command = ["java", &scenario, "-jar", &small("web", boot), &port_flag];
    let mut child =
        folder.command(&[&["run", "--format=json", "--keep-running", "--"][..], &command].concat());
    let mut child =
        child.stdout(std::fs::File::create(folder.path("report")).unwrap()).spawn().unwrap();
    await_stderr(&mut child, "keeps running");
    let url = format!("http://127.0.0.1:{port}/actuator/startup");
    let answer = folder.coldstart(&["show", "--format=json", &url]);
    signal(child.id(), "INT");
    finish(child).exits(0);

    let (probed, dumped) = (Report::parse(&folder.read("report")), answer.exits(0).report());
    assert_profiled(&probed);
    let beans = |report: &Report| -> Vec<String> {
        let of_beans =
            list(&report["steps"]).iter().filter(|step| step["name"] == "spring.beans.instantiate");
        let mut labels: Vec<_> = of_beans.map(|step| step["label"].to_string()).collect();
        labels.sort();
        labels
    };
    let dumped = beans(&dumped);
    assert!(dumped.len() > 100 && beans(&probed).iter().all(|bean| dumped.contains(bean)));
}

on_each! { an_applications_own_recorder_still_answers:
    boot_2("2.7.18", "recorder")
    boot_3("3.5.16", "recorder")
    boot_4("4.2.0", "recorder")
    set_by_a_listener("3.5.16", "late-recorder")
}

fn a_background_bean_is_on_its_own_thread(boot: &str) {
    let command = [
        "java",
        "-Dsmall.scenario=background",
        "-Dsmall.index=1500",
        "-jar",
        &small("plain", boot),
    ];
    let report = Folder::quick().run(&[], &command).exits(0).report();
    assert_profiled(&report);
    let index = list(&report["steps"])
        .iter()
        .find(|step| step["label"] == "searchIndex" && step["background"] == true)
        .unwrap();
    assert!(
        index["thread"].as_str().unwrap().starts_with("bootstrap-") && index["parent"].is_null()
    );
    assert!(ms(&index["selfNs"]) >= 1500);
}

on_each! { a_background_bean_is_on_its_own_thread: boot_3("3.5.16") boot_4("4.2.0") }

fn a_failed_start_gives_its_chain_and_exception(boot: &str) {
    let folder = Folder::quick();
    let ran =
        folder.run(&[], &["java", "-Dsmall.scenario=fail", "-jar", &small("plain", boot)]).exits(3);
    let report = ran.report();
    assert_eq!((&report["outcome"], report.phases()), (&"failed".into(), PHASES[..5].to_vec()));
    assert_eq!(report.chain(), ["spring.context.refresh", "facade", "slowBean"]);
    let cause = "Caused by: java.lang.IllegalStateException: cannot reach postgres://app:******@db";
    folder
        .coldstart(&["show"])
        .prints(&[cause, "at com.example.small.SlowBean.<init>(SlowBean.java:"]);
    assert!(!(folder.read("coldstart.json") + &ran.stdout).contains("hunter2"));
}

on_each! { a_failed_start_gives_its_chain_and_exception: boot_2("2.7.18") boot_3("3.5.16") boot_4("4.2.0") }

#[test]
#[ignore = "needs a JVM"]
fn a_hung_start_gives_its_chain_and_stack() {
    let report =
        run_small(&["--timeout=25s", "--grace=3s"], &["-Dsmall.scenario=hang"]).exits(3).report();
    assert_eq!((&report["outcome"], ms(&report["totalNs"])), (&"timedOut".into(), 25_000));
    assert_eq!(report.chain(), ["spring.context.refresh", "facade", "slowBean"]);
    assert_eq!(report.step("slowBean")["open"], true);
    assert_contains(
        &report["failure"]["stack"].to_string(),
        &["CountDownLatch.await", "SlowBean.<init>"],
    );
    assert_eq!(list(&report["failure"]["output"]).last().unwrap(), "waiting for ever");
}

#[test]
#[ignore = "needs a JVM"]
fn spring_that_exits_with_zero_before_ready_is_not_ready() {
    let report = run_small(&[], &["-Dsmall.scenario=exit"]).exits(3).report();
    assert_eq!((&report["outcome"], &report["failure"]["exitCode"]), (&"exited".into(), &0.into()));
    assert_eq!(report.chain().last(), Some(&"slowBean"));
}

#[test]
#[ignore = "needs a JVM"]
fn a_parent_context_is_not_the_applications_ready() {
    let report = run_small(&[], &["-Dsmall.scenario=parent"]).exits(0).report();
    assert_profiled(&report);
    assert!(report.phase_ms("beans") >= 300);
}

#[test]
#[ignore = "needs a JVM"]
fn the_realistic_service_shows_its_planted_costs() {
    let folder = Folder::quick();
    let command =
        ["java", "-jar", &orders(), "--orders.tariff-delay=5s", "--orders.backlog-delay=2s"];
    let report = folder.run(&["--top=16"], &command).exits(0).report();
    assert!(ms(&find(&report["culprits"], "label", "tariffCacheWarmer")["selfNs"]) >= 5000);
    assert!(ms(&find(&report["culprits"], "label", "runners")["selfNs"]) >= 2000);
    assert!(!texts(&report["culprits"], "label").contains(&"reportTemplateRegistry"));
    assert_eq!(
        find(&report["containers"], "label", "reportTemplateRegistry")["carries"],
        "tariffCacheWarmer"
    );
    assert!(ms(&find(&report["owners"], "name", "application")["selfNs"]) >= 7000);
    find(&report["owners"], "name", "org.springframework.orm");
    let text = folder.coldstart(&["show"]).prints(&["&entityManagerFactory", "FactoryBean"]).stdout;
    assert!(text.lines().count() <= 50, "{text}");
}

/// Leaves `app/small.jar` and its libraries in the folder.
pub fn extract(folder: &Folder, java: &str) {
    let arguments = ["-Djarmode=tools", "-jar", &plain(), "extract", "--destination", "app"];
    finish(folder.program(java).args(arguments).spawn().unwrap()).exits(0);
}

#[test]
#[ignore = "needs a JVM"]
fn an_extracted_jar_and_a_class_path() {
    let folder = Folder::quick();
    extract(&folder, "java");
    let class_path =
        format!("{}:app/lib/*", in_project("examples/small/target/plain-3.5.16/classes"));
    for (command, packaging) in [
        (&["java", "-jar", "app/small.jar"][..], "extracted jar"),
        (&["java", "-cp", &class_path, "com.example.small.SmallApplication"], "class directory"),
    ] {
        let report = folder.run(&[], command).exits(0).report();
        assert_profiled(&report);
        assert_eq!(report["environment"]["packaging"], packaging);
    }
}

#[test]
#[ignore = "needs a JVM"]
fn a_wrappers_time_is_the_launcher_phase_and_the_users_options_are_kept() {
    let start = format!("java -jar '{}'", plain());
    for script in [format!("exec {start}"), format!("{start}; true"), format!("{start} &")] {
        let folder = Folder::quick().with("JAVA_TOOL_OPTIONS", "-Dsmall.runner=400");
        folder.write("tmp dir é/x", "");
        let temporary = folder.path("tmp dir é");
        let folder = folder.with("TMPDIR", temporary.to_str().unwrap());
        let report = folder
            .run_script(&[], &format!("keytool -help; sleep 0.5; {script}"))
            .exits(0)
            .report();
        assert_profiled(&report);
        assert_eq!(report.phases()[..2], ["launcher", "jvm"]);
        assert!(
            report.phase_ms("launcher") >= 500 && report.phase_ms("runners") >= 400,
            "{script}"
        );
    }
}

#[test]
#[ignore = "needs a JVM"]
fn maven_is_a_launcher() {
    let pom = in_project("examples/small/pom.xml");
    let serve = "-Dspring-boot.run.jvmArguments=-Dsmall.scenario=serve";
    let command = ["mvn", "-B", "-f", &pom, "-Dflavour=maven", "spring-boot:run", serve];
    let report = Folder::quick().run(&[], &command).exits(0).report();
    assert_profiled(&report);
    assert_eq!((report.phases()[0], report.warnings()), ("launcher", vec!["launcher"]));
    assert_eq!(report["environment"]["launcher"], "Maven");
}

fn an_archive_stays_in_use(jdk: u32, train: &str, use_it: &str) {
    let (folder, Some(java)) = (Folder::quick(), java(jdk)) else { return };
    extract(&folder, &java);
    finish(folder.program(&java).args([train, "-jar", "app/small.jar"]).spawn().unwrap()).exits(0);
    let command = [&java, use_it, "-Xlog:class+load:file=classes.log", "-jar", "app/small.jar"];
    folder.write("start.sh", format!("keytool -help && exec {}", command.join(" ")));
    for command in [&command[..], &["sh", "start.sh"]] {
        let report = folder.run(&[], command).exits(0).report();
        assert_profiled(&report);
        assert_eq!(report.warnings(), [""; 0]);
        let from_the_archive =
            " org.springframework.boot.SpringApplication source: shared objects file";
        assert!(folder.read("classes.log").contains(from_the_archive), "{command:?}");
        std::fs::remove_file(folder.path("classes.log")).unwrap();
    }
    if jdk == 25 {
        let ran =
            folder.run(&["--attach=javaagent"], &command).exits(0).says(&["--attach agentlib"]);
        assert_eq!(ran.report().warnings(), ["archive-unused"]);
    }
}

on_each! { an_archive_stays_in_use:
    cds(17, "-XX:ArchiveClassesAtExit=a.jsa", "-XX:SharedArchiveFile=a.jsa")
    aot_cache(25, "-XX:AOTCacheOutput=a.aot", "-XX:AOTCache=a.aot")
}

#[test]
#[ignore = "needs a JVM"]
fn a_silent_probe_is_explained() {
    let folder = Folder::new();
    folder.write(
        "Plain.java",
        "class Plain { public static void main(String[] a) { System.exit(1); } }",
    );
    folder
        .run(&[], &["java", "Plain.java"])
        .exits(3)
        .says(&["loaded no Spring Boot", "[no-spring]"]);
    folder.run(&[], &["java", "-m", "jdk.compiler/com.sun.tools.javac.Main", "-version"]).exits(0);
    folder
        .run(&[], &["java", "-jar", "absent.jar"])
        .exits(3)
        .says(&["stopped before it had loaded the agent"])
        .prints(&["absent.jar"]);
    let script = format!("env -u COLDSTART_EVENTS java -jar '{}'", plain());
    folder.run_script(&[], &script).exits(0).says(&["has lost coldstart's variables"]);
}

#[test]
#[ignore = "needs a JVM"]
fn a_full_disk_is_named_and_is_no_time_out() {
    // The limit on a file's size fails the probe's writes as a full disk does, and needs no mount.
    let script =
        format!("ulimit -f 8; java -XX:-UsePerfData -Dsmall.scenario=serve -jar '{}'", plain());
    Folder::quick().run_script(&[], &script).exits(2).says(&[
        "cannot write to",
        "File too large",
        "TMPDIR",
    ]);

    let folder = Folder::quick();
    let in_own_mounts = |script: &str| {
        let script = format!("mount -t tmpfs -o size=256k none tiny && {script}");
        let mut unshare = folder.write("tiny/x", "").program("unshare");
        unshare.args(["-rm", "sh", "-c", &script, env!("CARGO_BIN_EXE_coldstart")]).output()
    };
    if !in_own_mounts("true").is_ok_and(|output| output.status.success()) {
        return skip("no private mounts here, so no disk to fill");
    }
    let filled =
        in_own_mounts("TMPDIR=tiny $0 run -- sh -c 'cat /dev/zero > tiny/all; sleep 600'").unwrap();
    assert_eq!(filled.status.code(), Some(2));
    assert_contains(&String::from_utf8_lossy(&filled.stderr), &["No space left"]);
}

/// What the probe does on macOS and Windows.
#[test]
#[ignore = "needs a JVM"]
fn without_proc_the_probe_learns_its_id_and_looks_no_host_up() {
    let folder = Folder::quick();
    let source = "package dev.coldstart.probe;
        class Id { public static void main(String[] a) throws Exception {
          System.out.println(\"found \" + ThisProcess.pidWithoutProc()); } }";
    let compile = "coldstart probe . && javac --release 8 -cp coldstart-probe.jar -d . Id.java";
    folder.write("Id.java", source).sh(compile).exits(0);
    for java in [8, 25].into_iter().filter_map(java) {
        let arguments =
            ["-verbose:class", "-cp", "coldstart-probe.jar:.", "dev.coldstart.probe.Id"];
        let child = folder.program(&java).args(arguments).spawn().unwrap();
        let found = format!("found {}\n", child.id());
        let printed = finish(child).exits(0).stdout;
        let own = Vec::from_iter(printed.lines().filter(|it| it.contains("found ")));
        assert!(printed.contains(&found) && !printed.contains("InetAddress"), "{own:?}");
    }
}
