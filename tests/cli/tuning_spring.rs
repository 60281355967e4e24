//! The remedies of `tune` that change what Spring does. As in `tuning.rs`, planted sleeps make the winners.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::support::java::{java, plain, small};
use crate::support::report::{find, list, texts};
use crate::support::{Folder, Owned, assert_contains, image};
use crate::tuning::{assert_remark, trial, tune};

fn tuned(folder: &Folder, flags: &[&str], command: &[&str]) -> Value {
    tune(folder, flags, command).exits(0).valid("tune")
}

/// The best command as a script and as an image, with no coldstart around.
#[track_caller]
fn assert_both_print(folder: &Folder, java: &str, texts: &[&str]) {
    let dockerfile = folder.read("coldstart-tuned/Dockerfile");
    for mut start in
        [folder.program("coldstart-tuned/start.sh"), image::build(folder, &dockerfile, java)]
    {
        let mut child = Owned(start.env("JDK_JAVA_OPTIONS", "-Xlog:class+load").spawn().unwrap());
        // A server does not end by itself.
        let lines = BufReader::new(child.0.stdout.take().unwrap()).lines().map(Result::unwrap);
        let printed = String::from_iter(lines.take_while(|line| !line.contains("Started Small")));
        texts.iter().for_each(|text| assert!(printed.contains(text), "{text}\n{dockerfile}"));
    }
}

#[test]
#[ignore = "needs a JVM"]
fn spring_aot_is_made_from_the_jar_and_goes_on_top_of_an_archive() {
    let (folder, Some(java)) = (Folder::new(), java(25)) else { return };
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
    assert_both_print(
        &folder,
        &java,
        &["Starting AOT-processed", "BackgroundIndex__BeanDefinitions source: shared objects file"],
    );
}

#[test]
#[ignore = "needs a JVM"]
fn code_that_tune_made_needs_leave_and_an_extracted_jar_is_not_touched() {
    let folder = Folder::new();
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
    assert_both_print(
        &folder,
        &java,
        &["coldstart.Background source:", "SimpleAsyncTaskExecutor source:"],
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
    assert_both_print(&folder, &java, &["Tomcat started"]);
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
    let tuned = tuned(&folder, &flags, &[&java, "-Dsmall.nested=10000", "-jar", &jar, &port]);
    let [at_refresh, at_request] = ["cds", "request-training"]
        .map(|it| trial(&tuned, it)["archive"]["classesFromArchive"].as_u64().unwrap());
    assert!(at_request > at_refresh + 100, "{at_refresh} and {at_request}");
}
