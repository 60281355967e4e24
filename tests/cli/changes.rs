//! Changes to a small service, each with the verdict that a team wants. `make bench BENCH=changes` has more runtimes.

use crate::support::{Folder, sample};

#[test]
#[ignore = "needs Python and a planted wait"]
fn a_costly_change_fails_and_is_named_and_an_ordinary_one_passes() {
    judge("python", |_| true);
}

#[test]
#[ignore = "needs Node and a planted wait"]
fn a_helper_that_many_commonjs_modules_share_is_named() {
    judge("node", |change| ["many-waits", "slower-helper"].contains(&change));
}

fn judge(runtime: &str, is_tried: fn(&str) -> bool) {
    let Some(make) = sample("changes/make.py") else { return };
    let (folder, start) = (Folder::quick(), "--ready-listen -- sh start.sh");
    folder.sh(&format!("python3 {make} {runtime} . && coldstart baseline {start}")).exits(0);
    let mut wrong = Vec::new();
    for line in folder.sh(&format!("python3 {make}")).stdout.lines() {
        let [change, verdict, word] = Vec::from_iter(line.split('\t'))[..] else {
            panic!("{line}")
        };
        if !is_tried(change) {
            continue;
        }
        let ran = folder.sh(&format!(
            "python3 {make} {runtime} . {change} && coldstart check --fail-on=work {start}"
        ));
        let finding = ran.stdout.split("\n\n").next().unwrap_or_default();
        if ran.code != i32::from(verdict == "fail") || !finding.contains(word) {
            wrong.push(format!("{change}: {ran:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}
