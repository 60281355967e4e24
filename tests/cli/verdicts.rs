//! The statistics of `compare`, with no program started.

use coldstart::analysis::stats::signed_rank;
use coldstart::analysis::stats::verdict::Verdict::{Faster, Inconclusive, Same, Slower};
use coldstart::analysis::stats::verdict::{Count, Design};
use coldstart::model::Nanos;

use crate::support::in_project;
use crate::support::noise::{DEFAULTS, comparison};

/// The p-values are those of `scipy.stats.wilcoxon`: exact, by all permutations where there are ties,
/// and asymptotic with the correction past 50 values. The intervals are the shifts that its one-sided
/// tests do not reject at 0.003, with ties broken.
#[test]
fn the_values_are_scipys() {
    let cases = std::fs::read_to_string(in_project("tests/fixtures/signed-rank.jsonl")).unwrap();
    assert_eq!(cases.lines().count(), 12);
    for line in cases.lines() {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let differences: Vec<f64> = serde_json::from_value(case["differences"].clone()).unwrap();
        let is_near =
            |ours: f64, theirs: &serde_json::Value| (ours - theirs.as_f64().unwrap()).abs() < 1e-9;
        let (shift, p) =
            (signed_rank::shift(&differences, 0.003), signed_rank::p_value(&differences));
        assert!(
            is_near(p, &case["p"]) && is_near(shift.estimate, &case["estimate"]),
            "{p} {shift:?} {line}"
        );
        match shift.interval {
            Some((low, high)) => assert!(
                is_near(low, &case["interval"][0]) && is_near(high, &case["interval"][1]),
                "{shift:?} {line}"
            ),
            None => assert!(case["interval"].is_null(), "{line}"),
        }
    }
}

#[test]
fn the_first_row_that_fits_is_the_verdict() {
    let verdict = |millis: &[i64]| {
        let pairs: Vec<_> = millis.iter().map(|b| [1000, *b].map(Nanos::from_millis)).collect();
        DEFAULTS.judge(&pairs).unwrap().verdict
    };
    assert_eq!(verdict(&[1040; 9]), Slower, "though it is within the tolerance");
    assert_eq!(verdict(&[960; 9]), Faster);
    assert_eq!(verdict(&[1020; 9]), Same, "certain, but too small to count");
    assert_eq!(verdict(&[1000; 9]), Same);
    assert_eq!(verdict(&[2000; 8]), Inconclusive, "too few for an interval");
    assert_eq!(verdict(&[880, 1120].repeat(5)), Inconclusive);
    assert_eq!(verdict(&[[990, 1010].repeat(9), vec![9000, 100]].concat()), Same, "two wild runs");
    assert_eq!(verdict(&[vec![1100; 19], vec![100]].concat()), Slower);
}

#[test]
#[ignore = "needs many seconds"]
fn on_a_noisy_machine_alarms_are_rare_and_a_tenth_is_caught() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut series = |ratio, count| {
        (0..count).map(|_| comparison(&DEFAULTS, ratio, &mut rng)).collect::<Vec<_>>()
    };
    let alarms = series(1.0, 2000).iter().filter(|it| it.verdict == Slower).count();
    assert!(alarms <= 20, "{alarms}");
    let planted = series(1.1, 1000);
    let caught = planted.iter().filter(|it| it.verdict == Slower).count();
    let soon = planted.iter().filter(|it| it.pairs.len() <= 10).count();
    assert!(caught >= 900 && soon > 500, "{caught} {soon}");
}

/// With no least change and no stop at `same` to help it. The sum of the negative ranks is the number
/// of negative averages of two values, so it can be kept up from pair to pair.
#[test]
fn each_level_pays_for_its_looks() {
    const SERIES: u32 = 6000;
    let mut rng = fastrand::Rng::with_seed(2);
    for most in [7, 12, 20, 30, 100] {
        let level = Design { count: Count::AtMost(most), ..DEFAULTS }.level();
        let critical: Vec<_> =
            (1..=most as usize).map(|count| signed_rank::critical_sum(count, level)).collect();
        let is_alarm = |_: &u32| {
            let (mut values, mut negative) = (Vec::new(), 0);
            critical.iter().any(|critical| {
                let new = rng.f64() - 0.5;
                values.push(new);
                negative += values.iter().filter(|value| **value + new < 0.0).count();
                critical.is_some_and(|critical| negative <= critical)
            })
        };
        let alarms = (0..SERIES).filter(is_alarm).count();
        // 1% is 60, and its standard error 8.
        assert!((30..=80).contains(&alarms), "{alarms} with at most {most} pairs");
    }
}
