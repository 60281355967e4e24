use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Output};
use std::sync::Mutex;

use super::{in_project, skip_unless_required};

/// `make quick` builds and fetches nothing, and would otherwise pass or fail by what is lying around.
fn refuse_under_make_quick(what: &str) {
    assert!(
        std::env::var_os("QUICK_TESTS").is_none(),
        "make quick does without {what}: mark this test with #[ignore = \"needs a JVM\"] or the like"
    );
}

/// What a script finds or fetches. A test is skipped where it cannot be had, unless NO_SKIPS is set.
pub(super) fn found_by(script: &str, arguments: &[&str]) -> Option<String> {
    // A search for a JDK starts each `javac` of the machine.
    static ANSWERS: Mutex<BTreeMap<String, Output>> = Mutex::new(BTreeMap::new());
    let question = format!("{script} {}", arguments.join(" "));
    refuse_under_make_quick(&question);
    let ask = || Command::new(in_project(script)).args(arguments).output().unwrap();
    let found = ANSWERS.lock().unwrap().entry(question).or_insert_with(ask).clone();
    if !found.status.success() {
        skip_unless_required(String::from_utf8_lossy(&found.stderr).trim());
        return None;
    }
    Some(String::from_utf8(found.stdout).unwrap().trim().to_owned())
}

/// The `java` of that major version.
pub fn java(version: u32) -> Option<String> {
    found_by("scripts/jdk", &[&version.to_string()]).map(|home| home + "/bin/java")
}

pub fn tool(name: &str, version: &str) -> Option<String> {
    found_by("scripts/tool", &[name, version])
}

/// The version that the Makefile fetches.
pub const ACTIONLINT: &str = "1.7.12";

/// These spare half the CPU time of a start.
pub const QUICK: &str = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

fn built(path: &str) -> String {
    refuse_under_make_quick(path);
    let jar = in_project(path);
    assert!(Path::new(&jar).exists(), "{jar} is missing: `make examples` builds it");
    jar
}

pub fn small(flavour: &str, boot: &str) -> String {
    built(&format!("examples/small/target/{flavour}-{boot}/small.jar"))
}

pub fn plain() -> String {
    small("plain", "3.5.16")
}

pub fn orders() -> String {
    built("examples/orders/target/orders.jar")
}

pub fn hidden() -> String {
    built("examples/hidden/target/hidden.jar")
}

/// The Java marks library, and the programs of `examples/desktop`.
pub fn marks_class_path() -> String {
    format!(
        "{}:{}",
        built("marks-java/target/coldstart-marks.jar"),
        built("examples/desktop/target")
    )
}
