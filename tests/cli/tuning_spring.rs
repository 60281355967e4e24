//! The remedies of `tune` that change what Spring does. As in `tuning.rs`, planted sleeps make the winners.

use std::io::{BufRead, BufReader};
use std::process::Command;

use regex::Regex;
use serde_json::{Value, json};

use crate::support::image::Image;
use crate::support::java::{java, plain, small};
use crate::support::report::{find, list, texts};
use crate::support::{Folder, Owned, assert_contains};
use crate::tuning::{assert_remark, trial, tune};

fn tuned(folder: &Folder, flags: &[&str], command: &[&str]) -> Value {
    tune(folder, flags, command).exits(0).valid("tune")
}

/// The lines of a start with no coldstart around, up to that which says that it has started.
fn printed_until_started(mut start: Command) -> Vec<String> {
    start.env("JDK_JAVA_OPTIONS", "-Xlog:class+load");
    start.env("LOGGING_LEVEL_ORG_SPRINGFRAMEWORK_BEANS_FACTORY_SUPPORT", "debug");
    start.env("LOGGING_PATTERN_CONSOLE", "%thread: %m%n");
    let (mut child, mut lines) = (Owned(start.spawn().unwrap()), Vec::new());
    // A server does not end by itself.
    for line in BufReader::new(child.0.stdout.take().unwrap()).lines().map(Result::unwrap) {
        if line.contains("Started SmallApplication") {
            return lines;
        }
        lines.push(line);
    }
    lines.retain(|line| !line.contains(" source: "));
    panic!("it did not start:\n{}", lines.join("\n"));
}

/// The best command starts, as a script and as an image. Both have a line for each pattern that is `gained`
/// and none for those that are `lost`, and the command as `given` is the other way round.
#[track_caller]
fn assert_both_differ(folder: &Folder, given: &[&str], gained: &[&str], lost: &[&str]) {
    let dockerfile = folder.read("coldstart-tuned/Dockerfile");
    let mut untuned = folder.program(given[0]);
    // Less the planted sleeps.
    let is_sleep = |word: &str| word.starts_with("-Dsmall.") && word.ends_with("000");
    untuned.args(given[1..].iter().filter(|word| !is_sleep(word)));
    let Some(image) = Image::build(folder, &dockerfile, given[0]) else { return };
    for (name, start, is_tuned) in [
        ("the script", folder.program("coldstart-tuned/start.sh"), true),
        ("the image", image.start(folder), true),
        ("the command as given", untuned, false),
    ] {
        let lines = printed_until_started(start);
        for (patterns, is_wanted) in [(gained, is_tuned), (lost, !is_tuned)] {
            for pattern in patterns.iter().map(|it| Regex::new(it).unwrap()) {
                let found = lines.iter().find(|line| pattern.is_match(line));
                assert_eq!(
                    found.is_some(),
                    is_wanted,
                    "{pattern} in {name}: {found:?}\n{dockerfile}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs a JVM"]
fn spring_aot_is_made_from_the_jar_and_goes_on_top_of_an_archive() {
    let (folder, Some(java)) = (Folder::quick(), java(25)) else { return };
    folder.write("app.jar", std::fs::read(small("plain", "4.2.0")).unwrap());
    let flags = ["--only=aot-cache,spring-aot", "--allow=spring-aot"];
    let planted = ["-Dsmall.nested=8000", "-Dsmall.conditions=5000", "-Dsmall.scenario=background"];
    let command = [&[&*java][..], &planted, &["-jar", "app.jar", "--spring.profiles.active=eu"]];
    let tuned = tuned(&folder, &flags, &command.concat());
    let best = &tuned["best"];
    assert_eq!(texts(&best["ladder"], "remedy"), ["aot-cache", "spring-aot"], "{tuned}");
    assert!(best["ladder"][1]["adds"]["ratio"].as_f64().unwrap() < 0.9);
    assert_eq!(trial(&tuned, "spring-aot")["onTopOf"], json!(["aot-cache"]));
    assert_contains(&best["build"].to_string(), &["process-aot", "-Dspring.profiles.active=eu"]);
    assert_both_differ(
        &folder,
        &command.concat(),
        &["Starting AOT-processed", "BackgroundIndex__BeanDefinitions source: shared objects file"],
        &[],
    );
}

#[test]
#[ignore = "needs a JVM"]
fn code_that_tune_made_needs_leave_and_an_extracted_jar_is_not_touched() {
    let folder = Folder::quick();
    folder.sh(&format!("java -Djarmode=tools -jar {} extract --destination x", plain())).exits(0);
    let before = std::fs::read(folder.path("x/small.jar")).unwrap();
    let command = ["java", "-Dsmall.conditions=5000", "-jar", "x/small.jar"];
    let tuned = tuned(&folder, &["--only=spring-aot"], &command);
    assert_remark(&tuned, "spring-aot", "inconclusive", "`--allow spring-aot`");
    assert_eq!(trial(&tuned, "spring-aot")["changesBehaviour"], true);
    assert_eq!(tuned["best"]["command"], json!(command));
    assert!(before == std::fs::read(folder.path("x/small.jar")).unwrap());
    assert!(!folder.has("coldstart-tuned/app-1"));
}

#[test]
#[ignore = "needs a JVM"]
fn the_row_says_why_there_is_no_spring_aot() {
    let without_javac = "--limit-modules java.se,jdk.management,jdk.unsupported";
    for (options, boot, verdict, why) in [
        ("-Dsmall.scenario=supplier", "3.5.16", "failed", "instance supplier"),
        ("-Dsmall.scenario=idle", "3.5.16", "failed", "differs from the plain start in fickle"),
        (without_javac, "3.5.16", "skipped", "has no javac"),
        ("", "2.7.18", "skipped", "needs Boot 3"),
    ] {
        let folder = Folder::quick().with("JDK_JAVA_OPTIONS", options);
        let command = ["java", "-jar", &small("plain", boot)];
        let tuned = tuned(&folder, &["--only=spring-aot", "--allow=spring-aot"], &command);
        assert_remark(&tuned, "spring-aot", verdict, why);
        assert_eq!(tuned["best"]["remedies"], json!([]));
    }
}

#[test]
#[ignore = "needs a JVM"]
fn beans_that_none_needs_start_in_the_background() {
    let (folder, Some(java)) = (Folder::quick(), java(17)) else { return };
    folder.write("app.jar", std::fs::read(plain()).unwrap());
    let command = [&java, "-Dsmall.scenario=idle", "-Dsmall.index=4000", "-jar", "app.jar"];
    let tuned = tuned(&folder, &["--only=background", "--allow=background"], &command);
    assert_eq!(tuned["best"]["remedies"], json!(["background"]), "{tuned}");
    assert_eq!(find(&tuned["culprits"], "label", "firstIndex")["advice"], "it already does");
    let created =
        |thread| format!("^{thread}: Creating shared instance of singleton bean 'firstIndex'");
    assert_both_differ(
        &folder,
        &command,
        &[&created(r"SimpleAsyncTaskExecutor-\d")],
        &[&created("main")],
    );
}

#[test]
#[ignore = "needs a JVM"]
fn an_exclusion_says_what_is_lost_or_why_it_cannot_be() {
    let (folder, Some(java)) = (Folder::quick(), java(17)) else { return };
    folder.write("app.jar", std::fs::read(small("web", "3.5.16")).unwrap());
    let only = "--only=without-actuator,without-HealthEndpointAutoConfiguration,without-Jackson,\
                without-ServletWebServerFactoryAutoConfiguration,without-nothing";
    let own = "-Dspring.autoconfigure.exclude=\
               org.springframework.boot.autoconfigure.web.servlet.error.ErrorMvcAutoConfiguration";
    let command = [&java, "-Dsmall.nested=8000", own, "-jar", "app.jar", "--server.port=0"];
    let tuned = tuned(&folder, &[only, "--allow=exclusions"], &command);

    let health = trial(&tuned, "without-HealthEndpointAutoConfiguration");
    assert_eq!(health["lostEndpoints"], json!(["GET /actuator/health", "GET /actuator/health/**"]));
    assert!(list(&health["lostBeans"]).contains(&json!("healthEndpoint")));
    assert_eq!(health["newBeans"], json!([]), "the application's own exclusion holds");
    assert_contains(
        trial(&tuned, "without-Actuator")["remark"].as_str().unwrap(),
        &["5 endpoints (GET /actuator, "],
    );
    assert_remark(&tuned, "without-Jackson", "skipped", "uses it");
    assert_remark(
        &tuned,
        "without-ServletWebServerFactoryAutoConfiguration",
        "failed",
        "MissingWebServerFactoryBean",
    );
    assert_remark(&tuned, "without-nothing", "skipped", "has that name");

    assert_eq!(tuned["best"]["remedies"][0], "without-Actuator");
    assert_both_differ(
        &folder,
        &command,
        &[],
        &["bean 'healthEndpoint'", r"boot\.actuate\.\S+ source: "],
    );
    let left = folder.sh("find image/app coldstart-tuned -name '*.jar'").stdout;
    assert!(left.contains("spring-boot-3") && !left.contains("actuator"), "{left}");
}

#[test]
#[ignore = "needs a JVM"]
fn a_training_run_can_go_on_to_the_first_request() {
    let (folder, Some(java)) = (Folder::quick(), java(17)) else { return };
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let flags = [
        "--only=cds,request-training",
        &format!("--ready-http=http://127.0.0.1:{port}/actuator/health"),
    ];
    let (jar, port) = (small("web", "3.5.16"), format!("--server.port={port}"));
    let tuned = tuned(&folder, &flags, &[&java, "-Dsmall.nested=8000", "-jar", &jar, &port]);
    let [at_refresh, at_request] = ["cds", "request-training"]
        .map(|it| trial(&tuned, it)["archive"]["classesFromArchive"].as_u64().unwrap());
    assert!(at_request > at_refresh + 100, "{at_refresh} and {at_request}");
}
