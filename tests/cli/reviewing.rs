//! A baseline that is written again changes little, merges in git, and forgives nothing.

use crate::support::dump::probed;
use crate::support::report::list;
use crate::support::runtimes::project;
use crate::support::{BASELINE, Folder};

const GIT: &str = "git -c user.name=a -c user.email=a@b";

type Beans<'a> = [(&'a str, i64)];

/// Each bean is `late` milliseconds slower than it says.
fn accept(folder: &Folder, beans: &Beans, late: i64) {
    let beans = Vec::from_iter(beans.iter().map(|(name, time)| (*name, time + late)));
    let lines = probed(1000 + late, &beans, &[]);
    folder.write("run", lines).json("baseline run").exits(0);
}

fn commit(folder: &Folder) {
    folder.sh(&format!("git add {BASELINE}; {GIT} commit -qm change")).exits(0);
}

/// Each of `changes` is made on a branch of its own. Gives the number of lines that each changed.
fn merged(folder: &Folder, changes: [&dyn Fn(); 2]) -> [usize; 2] {
    folder.sh("git init -qb main").exits(0);
    commit(folder);
    let mut branches = ["one", "other"].into_iter();
    let sizes = changes.map(|change| {
        folder.sh(&format!("git checkout -qb {} main", branches.next().unwrap())).exits(0);
        change();
        commit(folder);
        let diff = folder.sh("git diff main").exits(0).stdout;
        diff.lines().filter(|it| it.starts_with(['+', '-']) && it.contains('"')).count()
    });
    folder.sh(&format!("{GIT} merge -m both one || {{ git diff; false; }}")).exits(0);
    sizes
}

const BEANS: [(&str, i64); 5] = [("a", 10), ("b", 10), ("c", 300), ("d", 20), ("e", 20)];

#[test]
fn branches_merge_that_add_like_names_or_change_neighbouring_lines() {
    let with = |name| [&BEANS[..], &[(name, 5)]].concat();
    let slower = |at: usize| {
        let mut beans = BEANS.to_vec();
        beans[at].1 += 60;
        beans
    };
    for (one, other) in [(with("zone1"), with("zone2")), (slower(0), slower(1))] {
        let folder = Folder::new();
        accept(&folder, &BEANS, 0);
        let sizes =
            merged(&folder, [&|| accept(&folder, &one, 3), &|| accept(&folder, &other, -2)]);
        assert!(sizes.iter().all(|it| (1..=4).contains(it)), "{sizes:?}");
        let baseline = folder.baseline();
        for (name, time) in one.iter().chain(&other).filter(|it| !BEANS.contains(it)) {
            let written = baseline["reference"]["steps"][name]["selfNs"].as_i64().unwrap();
            assert!((written / 1_000_000 - time).abs() <= 3, "{name}");
        }
        assert_eq!(list(&baseline["trendHistory"]).len(), 1);
    }
}

#[test]
fn small_steps_add_up_and_the_check_after_each_passes() {
    let folder = Folder::new();
    let mut totals = Vec::new();
    for time in (80..600).step_by(40) {
        accept(&folder, &[("grows", time)], 0);
        folder.json("check run --fail-on=startup-time,slow-bean").exits(0);
        let total = folder.baseline()["reference"]["totalNs"].as_i64().unwrap() / 1_000_000;
        assert!(1000 + time - total < 250, "{total} ms are kept at {time}");
        totals.push(total);
    }
    totals.dedup();
    assert_eq!(totals, [1080, 1360]);
}

#[test]
fn a_stricter_limit_keeps_less_and_anew_keeps_nothing() {
    let (folder, strict) = (Folder::new(), "--max-increase=1ms --max-increase-percent=1");
    for (flags, total) in [("--note=same", 1100), (strict, 1120), ("--anew", 1120)] {
        folder.write("run", probed(1000, &[("a", 100)], &[])).json("baseline run --anew").exits(0);
        folder
            .write("run", probed(1000, &[("a", 120)], &[]))
            .json(&format!("baseline run {flags}"))
            .exits(0);
        assert_eq!(folder.baseline()["reference"]["totalNs"], total * 1_000_000);
    }
}

#[test]
#[ignore = "takes some seconds"]
fn two_real_modules_merge_and_the_recording_that_was_accepted_stays_refused() {
    let app = "import argparse, features, json, logging, os\n\
               for name in sorted(os.listdir('features')): name[0] == '_' or __import__('features.' + name[:-3])";
    let folder = project(&[("app.py", app), ("features/__init__.py", "")]);
    // So that a busy machine is no change.
    let limits = "max-cpu-percent = 400\nmax-blocked = '5s'\nmax-increase = '20s'";
    folder.write(
        "coldstart.toml",
        format!("command = 'python3 app.py'\nready-exit = true\n{limits}"),
    );
    folder.json("baseline").exits(0);
    let add = |name: &str| {
        folder.sh("rm -f features/feature_*").exits(0);
        folder
            .write(&format!("features/{name}.py"), "X = 1")
            .json("baseline --save=accepted.json")
            .exits(0);
    };
    merged(&folder, [&|| add("feature_a"), &|| add("feature_b")]);
    let steps = folder.baseline()["reference"]["steps"].take();
    assert!(steps["features.feature_a"].is_object() && steps["features.feature_b"].is_object());
    folder.write("features/feature_a.py", "X = 1").json("check --fail-on=work").exits(0);
    folder.sh("rm coldstart.toml; mv accepted.json coldstart.json").exits(0);
    folder.json("check").exits(2).says(&["is what the baseline was made from"]);
}
