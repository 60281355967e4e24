//! Slow starts that were rebuilt from public bug reports. The first screen names the cause of each.

use std::fs;

use crate::support::{Folder, sample};

const SCREEN: usize = 24;

#[test]
#[ignore = "needs a JVM"]
fn the_first_screen_names_each_cause() {
    let Some(causes) = sample("causes") else { return };
    let mut hidden = Vec::new();
    for case in fs::read_dir(causes).unwrap().map(|it| it.unwrap().path()) {
        let folder = Folder::new().with("SLOW", "1");
        folder.sh(&format!("cp -r '{}'/. .; chmod -R u+w .", case.display())).exits(0);
        let screen = |more: &str| {
            let ran = folder.sh(&format!("coldstart run $(cat flags) {more} -- ./run.sh")).exits(0);
            Vec::from_iter(ran.stdout.lines().take(SCREEN)).join("\n")
        };
        let is_named = |screen: &str| folder.read("expect").lines().any(|it| screen.contains(it));
        let first = screen("");
        let is_next = || first.contains("--syscalls") && is_named(&screen("--syscalls"));
        if !(is_named(&first) || is_next()) {
            hidden.push(format!("{}:\n{first}", case.display()));
        }
    }
    assert!(hidden.is_empty(), "{}", hidden.join("\n\n"));
}
