//! `trend`

use serde_json::json;

use crate::support::dump::{probed, worked_trend};
use crate::support::report::{list, texts};
use crate::support::{BASELINE, Folder, assert_contains};

fn trend(name: &str, flags: &[&str]) -> crate::support::Ran {
    Folder::new().coldstart(&[&["trend", &worked_trend(name)], flags].concat())
}

#[test]
fn the_worked_histories_give_their_verdicts() {
    for (name, verdicts, has_creep) in [
        ("three-writes", &["steady", "unexplained"][..], false),
        (
            "every-verdict",
            &["unknown", "grew", "steady", "steady", "unexplained", "faster", "unexplained"],
            false,
        ),
        ("creep", &["steady"; 7], true),
    ] {
        let json = trend(name, &["--format=json"]).exits(0).trend();
        assert_eq!(
            (texts(&json["intervals"], "verdict"), json["creep"].is_object()),
            (verdicts.to_vec(), has_creep)
        );
        assert_contains(
            json["caption"].as_str().unwrap(),
            &[verdicts[verdicts.len() - 1], "a slower runner"],
        );
        insta::assert_snapshot!(name, trend(name, &[]).stdout);
    }
}

#[test]
fn creep_has_its_rate_its_beginning_and_its_crossing() {
    let creep = |flags: &[&str]| {
        trend("creep", &[&["--format=json"], flags].concat()).trend()["creep"].take()
    };
    let passed = creep(&[]);
    assert!((195.0..205.0).contains(&passed["msPerEntry"].as_f64().unwrap()), "{passed}");
    assert_eq!((&passed["from"], &passed["entriesToLimits"]), (&0.into(), &0.into()));
    assert_eq!(passed["crossesAt"], 1_724_246_400_000i64);
    let ahead = creep(&["--max-increase=1900ms"]);
    assert_eq!(
        (&ahead["entriesToLimits"], &ahead["crossesAt"]),
        (&3.into(), &1_724_764_800_000i64.into())
    );
}

#[test]
fn fail_on_looks_at_creep_and_at_the_latest_interval() {
    trend("creep", &["--fail-on=creep,unexplained"]).exits(1).says(&["FAIL: creep"]);
    trend("creep", &["--fail-on=unexplained"]).exits(0);
    trend("three-writes", &["--fail-on=creep,unexplained"]).exits(1);
    trend("every-verdict", &["--fail-on=grew,unknown"]).exits(0);
    trend("creep", &["--fail-on=typo"]).exits(2);
}

#[test]
fn the_caption_names_the_steps_that_moved() {
    let folder = Folder::new();
    folder.write("a", probed(500, &[("cache", 100), ("web", 900)], &["jdk 17"]));
    folder.write("b", probed(500, &[("cache", 800), ("web", 910)], &["jdk 21"]));
    folder.json("baseline a").exits(0);
    folder.coldstart(&["trend"]).exits(0).prints(&["Need at least 2 baseline writes"]);
    let caption = folder.json("baseline b").exits(0).trend()["caption"].to_string();
    assert_contains(
        &caption,
        &["unexplained", "Moved most: cache (+700 ms).", "JDK went from 17 to 21"],
    );
}

#[test]
fn counts_of_two_tools_are_not_compared() {
    let folder = Folder::new();
    let ours = json!({"totalStartupMs": 9000, "applicationMs": 4000, "clock": "process", "source": "launch", "beanCount": 200});
    folder.write(
        BASELINE,
        json!({"trendHistory": [{"totalStartupMs": 3000, "beanCount": 100}, ours]}).to_string(),
    );
    let json = folder.json("trend").exits(0).trend();
    assert_eq!(
        (&json["intervals"][0]["verdict"], &json["intervals"][0]["deltaMs"]),
        (&"unknown".into(), &1000.into())
    );
}

#[test]
fn several_services_get_a_row_each_and_the_worst_is_first() {
    let folder = Folder::new();
    folder.write("new.json", r#"{"trendHistory": []}"#);
    let (creep, three) = (worked_trend("creep"), worked_trend("three-writes"));
    let json =
        folder.coldstart(&["trend", "--format=json", "new.json", &creep, &three]).exits(0).trend();
    assert_eq!(texts(&json["services"], "file"), [&three, &creep, "new.json"]);
    assert_eq!(list(&json["entries"]).len(), 3);
    folder
        .coldstart(&["trend", "new.json", &creep])
        .exits(0)
        .prints(&["creep, +", "Need at least 2"]);
}
