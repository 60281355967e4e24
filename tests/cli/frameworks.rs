//! Where applications really start. Each is one start, with the right ready.

use crate::contexts::assert_three_contexts;
use crate::jvm::{PHASES, assert_profiled};
use crate::support::java::{QUICK, java, small, tool};
use crate::support::report::{list, ms, texts};
use crate::support::server::free_port;
use crate::support::{Folder, Report, eventually, finish, in_project, is_alive};

fn count(report: &Report, name: &str) -> usize {
    list(&report["steps"]).iter().filter(|step| step["name"] == name).count()
}

/// The runner is the last thing that the real application does, so a ready that is too early lacks it.
fn profile(folder: &Folder, arguments: &[&str]) -> Report {
    let command =
        [&["java", "-Dsmall.runner=700"], &Vec::from_iter(QUICK.split(' '))[..], arguments]
            .concat();
    let report = folder.run(&[], &command).exits(0).report();
    assert_profiled(&report);
    assert_eq!((report.phases(), report.warnings()), (PHASES.to_vec(), vec![]));
    assert!(report.phase_ms("beans") >= 300 && report.phase_ms("runners") >= 700);
    assert_eq!(report["environment"]["mainClass"], "com.example.small.SmallApplication");
    assert!(list(&report["steps"]).iter().all(|step| step["open"] == false));
    assert!(ms(&report["applicationNs"]) - ms(&report["springStartedNs"]) >= 695);
    report
}

/// The class path of an IDE: the application's classes, and its libraries as plain jars.
fn unpacked(folder: &Folder) -> String {
    folder.sh(&format!("jar -xf '{}'", small("cloud", "3.5.16"))).exits(0);
    "BOOT-INF/classes:BOOT-INF/lib/*".to_owned()
}

const MAIN: &str = "com.example.small.SmallApplication";
const NO_SERVER: &str = "-Dspring.main.web-application-type=none";

#[test]
#[ignore = "needs a JVM"]
fn jvm_webflux() {
    let report = profile(&Folder::new(), &["-jar", &small("cloud", "3.5.16")]);
    report.step("nettyReactiveWebServerFactory");
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_devtools() {
    let folder = Folder::new();
    let flags =
        [NO_SERVER, "-Dspring.devtools.livereload.enabled=false", "-cp", &unpacked(&folder), MAIN];
    let report = profile(&folder, &flags);
    let slow = report.step("slowBean");
    assert_eq!((&slow["thread"], &slow["background"]), (&"restartedMain".into(), &false.into()));
    assert_eq!(count(&report, "spring.boot.application.ready"), 1);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_spring_clouds_bootstrap_context() {
    let flags =
        [NO_SERVER, "-Dspring.cloud.bootstrap.enabled=true", "-jar", &small("cloud", "3.5.16")];
    let report = profile(&Folder::new(), &flags);
    let bootstrap = report
        .step("org.springframework.cloud.bootstrap.config.PropertySourceBootstrapConfiguration");
    assert!(ms(&bootstrap["startNs"]) <= report.phase_ms("jvm") + report.phase_ms("environment"));
    assert_eq!(count(&report, "spring.context.refresh"), 2);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_a_separate_management_port() {
    let port = format!("--management.server.port={}", free_port());
    let report = profile(
        &Folder::new(),
        &["-jar", &small("web", "3.5.16"), &port, "--management.server.address=127.0.0.1"],
    );
    assert_eq!(texts(&report["contexts"], "name"), [MAIN, "management"]);
    let (own, inside) = (&report["contexts"][1], report.step("errorEndpoint"));
    let since_its_start = ms(&inside["startNs"]) - ms(&own["startNs"]);
    assert!((0..=ms(&own["totalNs"])).contains(&since_its_start), "{own} {inside}");
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_another_agent() {
    let folder = Folder::new();
    unpacked(&folder);
    let agent =
        "-javaagent:BOOT-INF/lib/org.jacoco.agent-0.8.13-runtime.jar=includes=com.example.*";
    let report = profile(&folder, &[agent, "-jar", &small("plain", "3.5.16")]);
    assert_eq!(list(&report["environment"]["agents"]), [agent]);
    folder.coldstart(&["show"]).prints(&["· with org.jacoco.agent-0.8.13-runtime.jar ·"]);
    assert!(std::fs::metadata(folder.path("jacoco.exec")).unwrap().len() > 100);
}

/// Stops the daemons of the tests' own Gradle home, however the test ends.
struct Daemons<'a>(&'a Folder, &'a str);

impl Drop for Daemons<'_> {
    fn drop(&mut self) {
        finish(self.0.program(self.1).arg("--stop").spawn().unwrap());
    }
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_gradles_daemon_starts_the_application_and_keeps_nothing_of_the_run() {
    let (Some(gradle), Some(java)) = (tool("gradle", "9.3.1"), java(17)) else { return };
    let folder = Folder::new()
        .with("GRADLE_USER_HOME", &in_project("target/tools/gradle"))
        .with("JAVA_HOME", java.trim_end_matches("/bin/java"));
    let temporary = folder.write("it's é/x", "").path("it's é");
    let folder = folder.with("TMPDIR", temporary.to_str().unwrap()).with("LC_ALL", "C.UTF-8");
    folder
        .sh(&format!("cp -R '{0}/src' '{0}/build.gradle' .", in_project("examples/small")))
        .exits(0);
    let noting = "rootProject.name = 'small'\ngradle.rootProject { file('daemons') << \"${ProcessHandle.current().pid()}\\n\" }";
    folder
        .write("settings.gradle", noting)
        .write("gradle.properties", format!("org.gradle.jvmargs={QUICK}"));
    let _daemons = Daemons(&folder, &gradle);

    // The first start makes the daemon, and the second finds it there.
    let report =
        folder.run(&["--runs=2", "--why"], &[&gradle, "bootRun", "--args", ":"]).exits(0).report();
    assert_profiled(&report);
    assert_eq!(
        (report.phases()[0], report.warnings()[0], &report["sampled"]),
        ("launcher", "launcher", &true.into())
    );
    assert!(list(&report["environment"]["jvmFlags"]).contains(&"-Dsmall.scenario=serve".into()));

    let daemons = folder.read("daemons");
    let [first, second] = Vec::from_iter(daemons.lines())[..] else { panic!("{daemons}") };
    assert!(first == second && is_alive(first));
    let held = folder
        .sh(&format!("cd /proc/{first}; tr '\\0' '\\n' < environ; cat cmdline maps; ls -l fd"))
        .exits(0);
    assert!(
        !held.stdout.contains("coldstart-probe")
            && !held.stdout.replace("COLDSTART_ALL", "").contains("COLDSTART_")
            && !held.stdout.contains("/events-")
    );
    let children = format!("grep -ls '^PPid:.{first}$' /proc/[0-9]*/status");
    eventually("the daemon has reaped the application", || folder.sh(&children).stdout.is_empty());

    // Here, because the tests have one Gradle home, whose daemons this one stops.
    let suite = in_project("examples/suite");
    folder.sh(&format!("rm -r src target; cp -R '{suite}/src' '{suite}/build.gradle' .")).exits(0);
    assert_three_contexts(&folder.run(&[], &[&gradle, "test"]).exits(0).report());
}

#[test]
fn processors_cannot_be_limited_through_gradles_daemon() {
    Folder::new()
        .run(&["--cpus=1"], &["sh", "gradlew", "bootRun"])
        .exits(2)
        .says(&["would confine Gradle"]);
}
