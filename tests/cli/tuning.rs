//! `coldstart tune`, on real JVMs; `tuning_search.rs` has the search itself. A planted sleep that a flag removes makes a winner that no noise
//! can hide, and one that comes with the executable jar does the same for the packaging.

use serde_json::Value;

use crate::support::image::Image;
use crate::support::java::{java, orders, plain, small};
use crate::support::report::{find, list, texts};
use crate::support::{Folder, Ran, assert_contains, finish};

pub fn tune(folder: &Folder, flags: &[&str], command: &[&str]) -> Ran {
    folder.coldstart(
        &[&["tune", "--format=json", "--runs=1", "--warmup=0"], flags, &["--"], command].concat(),
    )
}

pub fn trial<'a>(tuned: &'a Value, remedy: &str) -> &'a Value {
    find(&tuned["trials"], "remedy", remedy)
}

#[track_caller]
pub fn assert_remark(tuned: &Value, remedy: &str, verdict: &str, text: &str) {
    let trial = trial(tuned, remedy);
    assert_eq!(trial["verdict"], verdict, "{trial}");
    assert_contains(trial["remark"].as_str().unwrap(), &[text]);
}

/// Runs it with no coldstart around, and wants the application's own classes out of the archive.
#[track_caller]
fn assert_starts_from_archive(mut command: std::process::Command) {
    let ran = finish(command.env("JDK_JAVA_OPTIONS", "-Xlog:class+load").spawn().unwrap()).exits(0);
    let has = |text: &str| ran.stdout.contains(text);
    assert!(has("it's Started SmallApplication"), "{}", ran.stderr);
    assert!(has("com.example.small.SlowBean source: shared objects file"));
}

fn hands_over_an_archive(remedy: &str, boot: &str, jdk: u32, [name, out]: [&str; 2]) {
    let (folder, Some(java)) = (Folder::quick(), java(jdk)) else { return };
    let jar = std::fs::read(small("plain", boot)).unwrap();
    folder.write(name, &jar);
    let modified = || folder.path(name).metadata().unwrap().modified().unwrap();
    let before = modified();
    // One pair decides, so the sleep must outlast what a burst of load can add to a single start.
    // The bean is a culprit only while it holds a hundredth of the start.
    let command = [
        &java,
        "-Dsmall.nested=8000",
        "-Dsmall.bean=1000",
        "-jar",
        name,
        "--logging.pattern.console=it's %m%n",
    ];
    let ran = tune(&folder, &["--only", remedy, "--out", out], &command).exits(0);
    let tuned = ran.says(&["4 to 8 more starts"]).valid("tune");
    let best = &tuned["best"];
    assert_eq!(
        (list(&best["remedies"]), &best["measuredAfresh"]),
        (&[remedy.into()][..], &true.into()),
        "{tuned}"
    );
    assert!(best["ratio"].as_f64().unwrap() < 0.9, "{best}");
    assert!(best["archive"]["classesFromArchive"].as_u64().unwrap() > 2000, "{best}");
    assert_eq!(best["command"][1], "-Dsmall.nested=8000");
    assert!(texts(&tuned["culprits"], "label").contains(&"slowBean"));
    assert!(before == modified() && jar == std::fs::read(folder.path(name)).unwrap());

    let mut pasted = folder.program("sh");
    pasted.args(["-c", best["line"].as_str().unwrap()]);
    assert_starts_from_archive(pasted);
    let mut script = folder.program(best["script"].as_str().unwrap());
    script.current_dir("/");
    assert_starts_from_archive(script);
    let image = Image::build(&folder, &folder.read(&format!("{out}/Dockerfile")), &java);
    image.iter().for_each(|it| assert_starts_from_archive(it.start(&folder)));
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_an_aot_cache_on_jdk_25() {
    hands_over_an_archive("aot-cache", "3.5.16", 25, ["my app.jar", "tuned dir"]);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_cds_for_a_boot_that_can_neither_extract_itself_nor_exit_on_refresh() {
    hands_over_an_archive("cds", "2.7.18", 17, ["app.jar", "out"]);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_an_archive_that_holds_little_is_reported() {
    let Some(java) = java(17) else { return };
    let command = [&java, "-jar", &plain()];
    let tuned =
        tune(&Folder::quick(), &["--only=cds", "--out=a b"], &command).exits(0).valid("tune");
    assert_contains(&tuned["notes"].to_string(), &["Most classes did not", "has a space"]);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_an_archive_that_is_not_used_and_a_flag_that_is_refused_are_reported() {
    let Some(java) = java(17) else { return };
    // A JVM takes no archive whose jars have another date.
    let spoil = "--prepare=! test -e coldstart-tuned/classes-1.jsa || touch -d 2001-01-01 coldstart-tuned/app/small.jar";
    let folder = Folder::quick();
    let tuned = tune(
        &folder,
        &["--only=cds,aot-cache,deferred-jpa", "--try=typo=-XX:+Nope", spoil],
        &[&java, "-Dsmall.bean=1000", "-jar", &plain()],
    );
    let tuned = tuned.exits(0).valid("tune");
    assert_remark(&tuned, "cds", "unused", "carried on without the archive");
    assert_remark(&tuned, "aot-cache", "skipped", "needs JDK 25");
    assert_remark(&tuned, "deferred-jpa", "skipped", "no Spring Data JPA");
    assert_eq!((&tuned["best"]["ratio"], list(&tuned["best"]["command"]).len()), (&1.0.into(), 4));
    assert_remark(&tuned, "typo", "failed", "Unrecognized VM option 'Nope'");
    assert_eq!(
        find(&tuned["culprits"], "label", "slowBean")["advice"],
        "yes: declare it with @Bean(bootstrap = BACKGROUND), and give facade a @Lazy reference"
    );
    assert!(!folder.has("coldstart-tuned/classes-1.jsa") && !folder.has("coldstart-tuned/app"));
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_a_remedy_that_a_property_has_applied_is_skipped() {
    for (remedy, property, jar) in [
        ("lazy-beans", "--spring.main.lazy-initialization=true", plain()),
        ("deferred-jpa", "--spring.data.jpa.repositories.bootstrap-mode=deferred", orders()),
    ] {
        let ran = tune(&Folder::quick(), &["--only", remedy], &["java", "-jar", &jar, property]);
        assert_remark(&ran.exits(0).valid("tune"), remedy, "skipped", "already");
    }
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_a_script_gets_its_flags_through_the_environment() {
    let folder =
        Folder::quick().with("JAVA_TOOL_OPTIONS", "-Dsmall.main=6000 -Ddb.password=hunter22");
    folder.write("run.sh", format!("exec java -jar {}", plain()));
    let ran =
        tune(&folder, &["--only=extract,cds", "--try=no-nap=-Dsmall.main=0"], &["sh", "run.sh"])
            .exits(0);
    let tuned = ran.valid("tune");
    assert_remark(&tuned, "cds", "skipped", "plain `java -jar`");
    assert_contains(
        &tuned["notes"].to_string(),
        &["JAVA_TOOL_OPTIONS", "would also allow extracting"],
    );
    let all = [
        ran.stdout,
        ran.stderr,
        folder.read("coldstart-tuned/start.sh"),
        folder.read("coldstart-tuned/Dockerfile"),
    ];
    assert!(!all.concat().contains("hunter22"));
    let mut pasted = folder.program("sh");
    pasted.args(["-c", tuned["best"]["line"].as_str().unwrap()]).env("DB_PASSWORD", "other");
    finish(pasted.spawn().unwrap())
        .exits(0)
        .says(&["-Dsmall.main=6000 -Ddb.password=other -Dsmall.main=0"]);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_spring_aot_is_tried_where_the_jar_has_it() {
    let command = ["java", "-jar", &small("aot", "3.5.16")];
    let tuned = tune(&Folder::quick(), &["--only=spring-aot"], &command).exits(0).valid("tune");
    let aot = trial(&tuned, "spring-aot");
    assert!(aot["ratio"].is_f64() && aot["remark"].is_null(), "{aot}");
}

#[test]
fn what_cannot_be_tuned_is_refused_and_nothing_is_lost() {
    let folder = Folder::quick();
    folder.write("work/app/notes.txt", "mine");
    tune(&folder, &["--out=work"], &["true"]).exits(2).says(&["files that tune did not make"]);
    assert_eq!(folder.read("work/app/notes.txt"), "mine");
    let ran = tune(&folder, &[], &["true"]).exits(2);
    assert!(
        !ran.says(&["the remedies are for a JVM, Python, Node or Go"]).stderr.contains("--attach")
    );
    folder.write("coldstart-tuned/app/a.jar", "");
    tune(&folder, &[], &["java", "-jar", "coldstart-tuned/app/a.jar"])
        .exits(2)
        .says(&["uses a file in it"]);
    tune(&folder, &["--allow=turbo"], &["true"])
        .exits(2)
        .says(&["no remedy `turbo`", "lazy-beans"]);
    tune(&folder, &["--try=-Xmx1g"], &["true"]).exits(2).says(&["write NAME=FLAGS"]);
    tune(&folder, &["--try=heap=-Xmx1g", "--try=HEAP=-Xmx2g"], &["true"])
        .exits(2)
        .says(&["already a remedy"]);
    assert_eq!(tune(&folder, &[], &["false"]).exits(3).report()["outcome"], "exited");
}
