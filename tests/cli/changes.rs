//! Changes to a small service, each with the verdict that a team wants. `make bench BENCH=changes` has more runtimes.

use crate::support::{Folder, sample};

#[test]
#[ignore = "needs Python and a planted wait"]
fn a_costly_change_fails_and_is_named_and_an_ordinary_one_passes() {
    let Some(make) = sample("changes/make.py") else { return };
    let (folder, start) = (Folder::quick(), "--ready-listen -- sh start.sh");
    folder.sh(&format!("python3 {make} python . && coldstart baseline {start}")).exits(0);
    let mut wrong = Vec::new();
    for line in folder.sh(&format!("python3 {make}")).stdout.lines() {
        let [change, verdict, word] = Vec::from_iter(line.split('\t'))[..] else {
            panic!("{line}")
        };
        let ran = folder.sh(&format!(
            "python3 {make} python . {change} && coldstart check --fail-on=work {start}"
        ));
        let finding = ran.stdout.split("\n\n").next().unwrap_or_default();
        if ran.code != i32::from(verdict == "fail") || !finding.contains(word) {
            wrong.push(format!("{change}: {ran:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}
