//! The rules on made-up starts of Spring, as a log tells them.

use super::{NOTHING, change, said};
use crate::analysis::regression::rounding::rounded;
use crate::analysis::regression::summarize::summarize;
use crate::analysis::regression::work::WorkChange;
use crate::analysis::regression::work::finding::{
    OTHER_THREADS, WHOLE_START, WorkLimits, WorkVerdict,
};
use crate::analysis::regression::work::incomparable::Incomparable;
use crate::made_up::{self, Working, ms};
use crate::model::{JarCost, Measure, Recording, Summary, Work};

/// 1,000 MB, 10,000 classes and 5 s, in ten beans.
fn service() -> Vec<Working> {
    let names = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];
    let bean = |name| Working { megabytes: 95, classes: 1000, cpu: 500, ..named(name) };
    Vec::from(names.map(bean))
}

fn named(name: &'static str) -> Working {
    Working { name, cpu: 1, ..Working::default() }
}

fn with(more: &[Working]) -> Vec<Working> {
    [&service(), more].concat()
}

/// The service with these megabytes in each bean, and more beans.
fn allocating(megabytes: i64, more: &[Working]) -> Vec<Working> {
    service().iter().map(|it| Working { megabytes, ..*it }).chain(more.iter().copied()).collect()
}

fn summary(beans: &[Working]) -> Summary {
    summarize(&made_up::working(beans, 50, &[]))
}

fn stored<const N: usize>(runs: [Vec<Working>; N]) -> Summary {
    let runs = runs.map(|beans| made_up::working(&beans, 50, &[]));
    rounded(summarize(&made_up::runs(runs)), ms(1))
}

/// On a processor of half the speed, with four others waiting for it.
fn starved(beans: &[Working]) -> Vec<Working> {
    let starve = |it @ Working { cpu, blocked, .. }| Working {
        cpu: cpu * 2,
        queued: cpu * 8,
        blocked: blocked + cpu / 4,
        ..it
    };
    beans.iter().copied().map(starve).collect()
}

#[test]
fn a_slower_and_busier_machine_is_the_same_work() {
    let (quiet, busy) = (summary(&service()), summary(&starved(&service())));
    assert_eq!(said(&quiet, &busy), NOTHING);
    assert_eq!(said(&busy, &quiet), NOTHING);
}

#[test]
fn each_kind_of_work_is_named_with_both_values_also_under_load() {
    let before = summary(&with(&[named("x")]));
    for (bean, expected) in [
        (Working { megabytes: 20, ..named("x") }, "x allocates 20 MB more (0.0 MB → 20 MB)"),
        (Working { classes: 200, ..named("x") }, "x loads 200 more classes (0 → 200)"),
        (Working { blocked: 150, ..named("x") }, "x waits 150 ms longer (0.00 ms → 150 ms)"),
        (Working { cpu: 301, ..named("x") }, "x computes for 300 ms longer (1.00 ms → 602 ms)"),
    ] {
        assert_eq!(said(&before, &summary(&starved(&with(&[bean])))), [expected]);
    }
}

#[test]
fn what_stays_under_the_limits_is_no_finding() {
    let after = with(&[
        Working { megabytes: 19, classes: 199, cpu: 98, ..named("x") },
        Working { blocked: 99, ..named("y") },
    ]);
    assert_eq!(said(&summary(&service()), &summary(&after)), NOTHING);
    let strict = WorkLimits { percent: 1.0, blocked: Some(ms(50)), ..WorkLimits::DEFAULT };
    let change = WorkChange::between(&summary(&service()), &summary(&after), strict);
    assert_eq!(change.findings.len(), 4);
}

#[test]
fn less_work_is_said_and_more_outweighs_it() {
    let before = summary(&with(&[Working { megabytes: 40, ..named("x") }]));
    let less = change(&before, &summary(&with(&[named("x")])));
    assert_eq!(less.message(["", ""]), "less work: x allocates 40 MB less (40 MB → 0.0 MB)");
    let both = change(&before, &summary(&with(&[Working { blocked: 200, ..named("x") }])));
    assert_eq!((both.verdict, both.findings[0].measure), (WorkVerdict::More, Measure::Blocked));
}

#[test]
fn work_that_moved_to_another_step_is_no_finding() {
    let heavy =
        |name| Working { name, megabytes: 80, classes: 900, cpu: 900, queued: 0, blocked: 700 };
    let before = summary(&with(&[heavy("x"), named("y")]));
    for after in [[named("x"), heavy("y")], [heavy("renamed"), named("y")]] {
        assert_eq!(said(&before, &summary(&with(&after))), NOTHING);
    }
    let after = [
        heavy("renamed"),
        Working { megabytes: 60, ..named("y") },
        Working { blocked: 150, ..named("z") },
    ];
    let findings = change(&before, &summary(&with(&after))).findings;
    assert_eq!(Vec::from_iter(findings.iter().map(|it| it.label.as_str())), ["y", "z"]);
}

#[test]
fn nor_is_work_that_a_step_took_over_from_a_background_thread() {
    let mut before = service();
    before[0].classes += 400;
    let taker = Working { megabytes: 45, classes: 400, cpu: 300, ..named("x") };
    let on_one_processor = |more: &[Working]| summarize(&made_up::working(&with(more), 5, &[]));
    assert_eq!(said(&summary(&before), &on_one_processor(&[taker])), NOTHING);
    let table = Working { megabytes: 25, ..named("table") };
    let after = on_one_processor(&[taker, table]);
    assert_eq!(said(&summary(&before), &after), ["table is new, and allocates 25 MB"]);
}

#[test]
fn an_increase_in_no_one_step_is_named_for_where_it_is() {
    let label = |after: Summary| change(&summary(&service()), &after).findings[0].label.clone();
    assert_eq!(label(summarize(&made_up::working(&service(), 90, &[]))), OTHER_THREADS);
    assert_eq!(label(summary(&allocating(99, &[]))), WHOLE_START);
}

#[test]
fn the_new_steps_of_a_library_count_together() {
    let library = [("filter", 9), ("chain", 8), ("users", 7)];
    let mut after = with(&library.map(|(name, megabytes)| Working { megabytes, ..named(name) }));
    after[0].megabytes += 14;
    assert_eq!(
        said(&summary(&service()), &summary(&after)),
        [
            "filter is new, and allocates 9.0 MB, or 24 MB with 2 other new steps",
            "a allocates 14 MB more (95 MB → 109 MB)"
        ]
    );
}

#[test]
fn a_wait_is_allowed_its_spread_in_the_baseline() {
    let waiting = |blocked| with(&[Working { blocked, ..named("database") }]);
    let baseline = stored([200, 500, 300].map(waiting));
    assert_eq!(said(&baseline, &summary(&waiting(690))), NOTHING);
    assert_eq!(said(&baseline, &summary(&waiting(710))).len(), 1);
}

#[test]
fn a_wait_for_a_thread_may_stretch_with_the_machine_and_a_timer_may_not() {
    let waiting = |blocked| with(&[Working { blocked, ..named("x") }]);
    let after = summary(&starved(&waiting(2000)));
    assert_eq!(said(&stored([480, 500, 530].map(waiting)), &after), NOTHING);
    assert_eq!(said(&stored([500, 500, 501].map(waiting)), &after).len(), 1);
}

#[test]
fn a_longer_class_path_is_allowed_for_and_hides_no_bean() {
    let at = |length: u32, percent: i64, more: &[Working]| {
        let beans = allocating(95 * percent / 100, more);
        summarize(&made_up::working(&beans, 50, &[&format!("pathLength {length}")]))
    };
    let table = |megabytes| [Working { megabytes, ..named("table") }];
    let (short, long) = (at(40, 100, &table(100)), at(100, 112, &table(100)));
    assert_eq!((said(&short, &long), said(&long, &short)), (vec![], vec![]));
    assert_eq!(change(&short, &long).loader_effect, Some(110_000_000));
    for (before, after) in [(&short, at(100, 112, &table(125))), (&long, at(40, 100, &table(125)))]
    {
        assert_eq!(said(before, &after), ["table allocates 25 MB more (100 MB → 125 MB)"]);
    }
    for length in [30, 40, 41] {
        let after = at(length, 112, &table(100));
        assert_eq!(change(&short, &after).verdict, WorkVerdict::More, "{length}");
    }
}

/// Of a Boot application, whose beans allocate these megabytes each.
fn drifted(megabytes: i64, table: i64) -> Recording {
    let beans = allocating(megabytes, &[Working { megabytes: table, ..named("table") }]);
    made_up::working(&beans, 50, &["pathLength 40"])
}

#[test]
fn class_loading_that_drifts_by_itself_raises_no_alarm_and_hides_no_bean() {
    let [low, high] = [95, 98].map(|each| summarize(&drifted(each, 0)));
    assert_eq!((said(&low, &high), said(&high, &low)), (vec![], vec![]));
    assert_eq!(change(&low, &high).loader_effect, Some(30_000_000));
    let with_table = summarize(&drifted(95, 25));
    assert_eq!(said(&high, &with_table), ["table allocates 25 MB more (0.0 MB → 25 MB)"]);
    assert_eq!(change(&low, &summarize(&drifted(105, 0))).findings[0].label, WHOLE_START);
}

#[test]
fn a_baselines_spread_is_what_class_loading_leaves() {
    let spread = |runs: [(i64, i64); 3]| {
        let all = made_up::runs(runs.map(|(megabytes, table)| drifted(megabytes, table)));
        summarize(&all).work_spread.allocated_bytes.map(|bytes| bytes / 5_000_000 * 5)
    };
    assert_eq!(spread([(95, 0), (98, 0), (96, 0)]), Some(0));
    assert_eq!(spread([(95, 40), (98, 0), (96, 10)]), Some(40));
}

#[test]
fn a_step_that_loads_most_classes_does_not_excuse_its_own_increase() {
    let one = |megabytes| {
        let beans = [Working { megabytes, classes: 1100, ..named("x") }, service()[0]];
        summarize(&made_up::working(&beans, 0, &["pathLength 40"]))
    };
    assert_eq!(said(&one(900), &one(930)), ["x allocates 30 MB more (900 MB → 930 MB)"]);
}

#[test]
fn unlike_sides_have_no_verdict() {
    let on = |jdk: &str| summarize(&made_up::working(&service(), 50, &[&format!("jdk {jdk}")]));
    assert_eq!(change(&on("17.0.9"), &on("17.0.15")).verdict, WorkVerdict::Same);
    assert_eq!(
        change(&on("17.0.9"), &on("21.0.1")).message(["", ""]),
        "work is not compared: the two starts had different settings, which change the counts by themselves: JDK (17 → 21)"
    );
    let (whole, bare) = (on("17"), Summary::default());
    assert_eq!(change(&bare, &whole).incomparable, Some(Incomparable::Lacks(0, None)));
    let uncounted = Summary { work: Work { allocated_bytes: None, ..whole.work }, ..on("17") };
    let lack = Incomparable::Lacks(1, Some(Measure::Allocated));
    assert_eq!(change(&whole, &uncounted).incomparable, Some(lack));
}

#[test]
fn an_earlier_side_without_a_count_is_judged_on_what_it_has() {
    let whole = summary(&service());
    let earlier = Summary { work: Work { allocated_bytes: None, ..whole.work }, ..whole.clone() };
    assert_eq!(change(&earlier, &whole).verdict, WorkVerdict::Same);
    assert!(
        change(&earlier, &whole).caveats.iter().any(|it| it.contains("no count of allocation"))
    );
    assert_eq!(said(&earlier, &summary(&with(&[Working { blocked: 150, ..named("x") }]))).len(), 1);
}

#[test]
fn a_new_library_stands_for_the_steps_that_it_has_made_heavier() {
    let with_jars = |beans: &[Working], jars: &[(&str, &str, i64)]| {
        let jar = |&(name, version, loaded): &(&str, &str, i64)| {
            (
                name.to_owned(),
                JarCost { version: Some(version.to_owned()), loaded, ..JarCost::default() },
            )
        };
        Summary { jars: Some(jars.iter().map(jar).collect()), ..summary(beans) }
    };
    let before = with_jars(&service(), &[("Hibernate", "6", 3000)]);
    let heavier = with(&[Working { megabytes: 120, classes: 900, ..named("mapping") }]);
    let first = |jars: &[_]| said(&before, &with_jars(&heavier, jars)).remove(0);
    assert_eq!(
        first(&[("Hibernate", "6", 3000), ("Spring Data REST", "4", 900)]),
        "Spring Data REST is new, and adds 12%"
    );
    assert_eq!(first(&[("Hibernate", "7", 3900)]), "Hibernate 6 → 7 adds 12%");
    assert_eq!(first(&[("Hibernate", "7", 3001)]), "mapping is new, and allocates 120 MB");
}

#[test]
fn a_hot_loop_may_take_as_long_as_the_jit_makes_it() {
    let start = |cpu| with(&[Working { cpu, ..named("hash") }]);
    let (steady, erratic) =
        (stored([start(250), start(260)]), stored([start(250), start(260), start(550)]));
    assert_eq!(said(&steady, &summary(&start(600))).len(), 1);
    assert_eq!(said(&erratic, &summary(&start(600))), NOTHING);

    let on = |fact, beans: &[Working]| summarize(&made_up::working(beans, 50, &[fact]));
    let laptop = on("processors 16", &start(120));
    assert_eq!(said(&laptop, &on("processors 2", &start(580))), NOTHING);
    let with_new_loop = [start(580), vec![Working { cpu: 300, ..named("new") }]].concat();
    assert_eq!(said(&laptop, &on("processors 2", &with_new_loop)).len(), 1);
}
