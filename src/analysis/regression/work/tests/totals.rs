//! The rules on the totals, on summaries as a launch on Linux gives them.

use proptest::prelude::{any, prop, prop_assert, proptest};
use proptest::test_runner::{Config, RngSeed};

use super::{NOTHING, change, said};
use crate::analysis::regression::work::WorkChange;
use crate::analysis::regression::work::finding::{WorkLimits, WorkVerdict};
use crate::made_up::ms;
use crate::model::{
    Cost, CostKind, Environment, JarCost, Measure, Place, PlaceKind, RuntimeKind, Summary, Totals,
    Work,
};

/// Times are in milliseconds, on a machine of pace 1.
#[derive(Clone, Debug)]
struct Start {
    /// The CPU time and the sleep of each step.
    steps: Vec<[i64; 2]>,
    /// The same of a thread or a command that the start waits for.
    beside: [i64; 2],
    peer: i64,
    megabytes: i64,
    pace: f64,
    /// How many want each of its two processors.
    load: i64,
}

impl Start {
    fn usual() -> Self {
        Self {
            steps: vec![[100, 0]; 10],
            beside: [0, 0],
            peer: 0,
            megabytes: 100,
            pace: 1.0,
            load: 1,
        }
    }

    fn summary(&self) -> Summary {
        let refilling = 1.0 + 0.15 * (1.0 - 1.0 / self.load as f64);
        let paced = |cpu: i64| (ms(cpu).0 as f64 * self.pace * refilling).round() as i64;
        let step = |(at, [cpu, sleep]): (usize, &[i64; 2])| {
            let work = Work {
                cpu_ns: Some(paced(*cpu)),
                blocked_ns: Some(ms(*sleep).0),
                ..Work::default()
            };
            let self_time = ms(*sleep) + crate::model::Nanos(paced(*cpu) * self.load);
            (format!("step{at}"), Cost { self_time, work, ..Cost::default() })
        };
        let [cpu, sleep] =
            self.steps.iter().fold(self.beside, |sum, it| [sum[0] + it[0], sum[1] + it[1]]);
        let (cpu, timers, peer) = (paced(cpu), ms(sleep).0, ms(self.peer).0);
        let total = cpu * self.load + timers + peer;
        let totals = Totals {
            program_cpu_ns: Some(cpu),
            pace_ns: Some((20_000.0 * self.pace) as i64),
            others_cpu_ns: Some(if self.load > 1 { 2 * total - cpu } else { 0 }),
            peak_memory_bytes: Some(self.megabytes * 1_000_000),
            ..Totals::default()
        };
        let queued = (cpu - paced(self.beside[0])) * (self.load - 1);
        let [cpu_ns, queued_ns, blocked_ns] =
            [cpu, queued, timers + peer + paced(self.beside[0]) * self.load].map(Some);
        let [cpu_model, paced_by] = ["one", "glibc"].map(|it| Some(it.to_owned()));
        Summary {
            total: crate::model::Nanos(total),
            runs: 1,
            steps: self.steps.iter().enumerate().map(step).collect(),
            work: Work { cpu_ns, queued_ns, blocked_ns, ..Work::default() },
            totals: totals.with_waits(Some([timers, 0, peer, 0])),
            environment: Environment {
                cpu_model,
                paced_by,
                processors: Some(2),
                ..Environment::default()
            },
            ..Summary::default()
        }
    }
}

type Alter = fn(&mut Start);

fn with(alter: impl FnOnce(&mut Start)) -> Summary {
    let mut start = Start::usual();
    alter(&mut start);
    start.summary()
}

fn measures(before: &Summary, after: &Summary) -> Vec<Measure> {
    change(before, after).findings.iter().map(|it| it.measure).collect()
}

#[test]
fn a_cost_that_no_step_shows_fails_on_its_total_also_on_a_slow_and_busy_machine() {
    let before = Start::usual().summary();
    let cases: [(Alter, &[&str]); 6] = [
        (|_| {}, &[]),
        (|it| it.steps.fill([124, 9]), &[]),
        (
            |it| it.steps.fill([130, 0]),
            &["the whole start computes for 300 ms longer (1.00 s → 1.30 s)"],
        ),
        (
            |it| it.beside[0] = 300,
            &["the whole start computes for 300 ms longer (1.00 s → 1.30 s)"],
        ),
        (
            |it| it.steps.fill([100, 11]),
            &["the whole start waits 110 ms longer (0.00 ms → 110 ms)"],
        ),
        (|it| it.megabytes = 125, &["the whole start needs 25 MB more memory (100 MB → 125 MB)"]),
    ];
    for (alter, expected) in cases {
        for (pace, load) in [(1.0, 1), (2.0, 2), (0.5, 1)] {
            let after = with(|it| (alter(it), (it.pace, it.load) = (pace, load)).0);
            assert_eq!(said(&before, &after), expected, "{pace} {load}");
        }
    }
}

#[test]
fn a_peer_is_allowed_its_spread_and_a_loop_one_more_turn_and_neither_excuses_a_timer() {
    let waiting = |waits: [i64; 4]| {
        let mut summary = with(|it| it.peer = waits.iter().sum());
        summary.totals = summary.totals.with_waits(Some(waits.map(|it| ms(it).0)));
        summary
    };
    let mut before = waiting([500, 3000, 200, 0]);
    before.totals.polling_turn_ns = Some(ms(1000).0);
    before.totals_spread = Totals::default().with_waits(Some([0, 0, ms(300).0, 0]));
    for (waits, verdict) in [
        ([500, 4000, 590, 0], WorkVerdict::Same),
        ([0, 3000, 700, 0], WorkVerdict::Same),
        ([0, 3000, 200, 0], WorkVerdict::Less),
        ([500, 5000, 200, 0], WorkVerdict::More),
        ([500, 3000, 610, 0], WorkVerdict::More),
        ([610, 3000, 200, 0], WorkVerdict::More),
    ] {
        assert_eq!(change(&before, &waiting(waits)).verdict, verdict, "{waits:?}");
    }
}

#[test]
fn a_short_start_may_not_wait_a_quarter_longer_unless_a_flag_says_so() {
    let [before, after] = [0, 40].map(|sleep| with(|it| it.steps = vec![[80, sleep]]));
    assert_eq!(measures(&before, &after), [Measure::Blocked]);
    let limits = WorkLimits { blocked: Some(ms(100)), ..WorkLimits::DEFAULT };
    assert_eq!(WorkChange::between(&before, &after, limits).verdict, WorkVerdict::Same);
}

#[test]
fn another_processor_is_judged_coarsely_and_twice_the_cpu_time_still_fails() {
    let before = Start::usual().summary();
    let elsewhere = |cpu| {
        let mut after = with(|it| (it.pace, it.steps) = (3.0, vec![[cpu, 0]; 10]));
        after.environment.cpu_model = Some("other".to_owned());
        change(&before, &after)
    };
    assert_eq!(
        [170, 200].map(|cpu| elsewhere(cpu).verdict),
        [WorkVerdict::Same, WorkVerdict::More]
    );
    let caveat = "CPU time fails only from +75%, since the processors are not known to be alike.";
    assert_eq!(elsewhere(170).caveats, [caveat]);
}

#[test]
fn the_busier_the_machine_the_more_coarsely_it_is_judged() {
    let before = Start::usual().summary();
    for (load, passes, fails, limit) in [(3, 149, 165, 59), (5, 180, 200, 94)] {
        let busy =
            |cpu| change(&before, &with(|it| (it.load, it.steps) = (load, vec![[cpu, 0]; 10])));
        let verdicts = [passes, fails].map(|cpu| busy(cpu).verdict);
        assert_eq!(verdicts, [WorkVerdict::Same, WorkVerdict::More]);
        let caveat =
            format!("CPU time fails only from +{limit}%, since the machine is busier than it was.");
        assert_eq!(busy(passes).caveats, [caveat]);
    }
}

#[test]
fn a_step_may_scatter_more_widely_as_the_machine_gets_busier() {
    let found = |load, cpu| {
        measures(&Start::usual().summary(), &with(|it| (it.load, it.steps[0][0]) = (load, cpu)))
    };
    assert_eq!(found(2, 300), [Measure::Cpu]);
    assert_eq!(found(3, 300), []);
    assert_eq!(found(3, 400), [Measure::Cpu]);
}

#[test]
fn a_heap_that_grew_with_no_more_allocation_stays_in_doubt_unless_it_grew_far() {
    let jvm = |megabytes, allocated: i64| {
        let mut summary = Summary { runs: 7, ..with(|it| it.megabytes = megabytes) };
        summary.environment.heap = Some("default".to_owned());
        summary.work.allocated_bytes = Some(allocated * 1_000_000);
        summary
    };
    let in_doubt = |after| change(&jvm(339, 820), &after).is_in_doubt;
    let cases = [jvm(339, 820), jvm(448, 820), jvm(448, 930), jvm(700, 820)];
    assert_eq!(cases.map(in_doubt), [false, true, false, false]);
}

#[test]
fn on_the_busiest_machine_one_step_may_take_three_times_as_long_and_twice_the_cpu_time_fails() {
    let before = Start::usual().summary();
    let busiest = |alter: Alter| {
        measures(
            &before,
            &with(|it| {
                it.load = 40;
                alter(it);
            }),
        )
    };
    assert_eq!(busiest(|it| it.steps[0] = [300, 0]), []);
    assert_eq!(busiest(|it| it.steps = vec![[160, 0]; 10]), []);
    assert_ne!(busiest(|it| it.steps[0] = [600, 0]), []);
    assert_ne!(busiest(|it| it.steps = vec![[200, 0]; 10]), []);
}

#[test]
fn a_jvm_that_its_own_compilers_held_up_is_judged_coarsely_on_a_far_busier_machine() {
    let jvm = |load, cpu, megabytes| {
        let mut summary =
            with(|it| (it.load, it.steps, it.megabytes) = (load, vec![[cpu, 0]; 10], megabytes));
        summary.environment.heap = Some("default".to_owned());
        summary
    };
    let before = jvm(2, 100, 100);
    assert_eq!(measures(&before, &jvm(10, 129, 128)), []);
    assert_eq!(measures(&before, &jvm(10, 100, 140)), [Measure::Memory]);
    assert_eq!(measures(&before, &jvm(2, 100, 128)), [Measure::Memory]);
}

#[test]
fn memory_is_judged_only_under_a_like_heap() {
    let mut after = with(|it| it.megabytes = 200);
    after.environment.heap = Some("larger".to_owned());
    let change = change(&Start::usual().summary(), &after);
    assert_eq!(change.verdict, WorkVerdict::Same);
    assert!(change.caveats[0].starts_with("Memory is not judged"));
}

#[test]
fn a_baseline_that_knows_no_waits_does_not_switch_them_off() {
    let mut mac = with(|it| it.steps[0][1] = 500);
    (mac.totals, mac.work.blocked_ns, mac.work.queued_ns) = Default::default();
    assert_eq!(said(&mac, &with(|it| it.steps[0][1] = 500)), NOTHING);
    assert_eq!(measures(&mac, &with(|it| it.steps[0][1] = 650)), [Measure::Blocked]);
}

#[test]
fn what_is_read_is_weighed_by_what_it_costs() {
    let reading = |bytes| {
        let mut summary = Start::usual().summary();
        (summary.totals.read_bytes, summary.totals.read_calls) = (Some(bytes), Some(bytes / 4096));
        summary
    };
    assert_eq!(said(&reading(100_000), &reading(5_000_000)), NOTHING);
    assert_eq!(measures(&reading(100_000), &reading(200_000_000)), [Measure::Read]);
}

#[test]
fn work_that_no_longer_runs_side_by_side_fails_by_the_clock() {
    let (serial, mut parallel) = (Start::usual().summary(), Start::usual().summary());
    parallel.total = ms(650);
    assert_eq!(measures(&parallel, &serial), [Measure::Time]);
    assert_eq!(said(&parallel, &with(|it| it.load = 3)), NOTHING);
}

#[test]
fn doubt_is_near_a_limit_and_over_a_noisy_one_until_that_is_confirmed() {
    let in_doubt = |alter: fn(&mut Start)| {
        [1, 2, 3, 7].map(|runs| {
            change(&Start::usual().summary(), &Summary { runs, ..with(alter) }).is_in_doubt
        })
    };
    assert_eq!(in_doubt(|it| it.beside[0] = 30), [false; 4]);
    assert_eq!(in_doubt(|it| it.beside[0] = 170), [true, true, false, false]);
    assert_eq!(in_doubt(|it| it.beside[0] = 270), [true; 4]);
    assert_eq!(in_doubt(|it| it.beside[1] = 200), [true, true, false, false]);
    assert_eq!(in_doubt(|it| it.beside[1] = 2000), [true, false, false, false]);
}

#[test]
fn a_wait_that_the_samples_may_have_cut_short_is_in_doubt() {
    let change = change(&Start::usual().summary(), &with(|it| it.beside[1] = 90));
    assert_eq!((change.verdict, change.is_in_doubt), (WorkVerdict::Same, true));
}

#[test]
fn memory_comes_before_the_cpu_time_that_filling_it_takes() {
    let after = with(|it| (it.steps[0][0], it.megabytes) = (300, 250));
    assert_eq!(measures(&Start::usual().summary(), &after), [Measure::Memory, Measure::Cpu]);
}

#[test]
fn a_pass_says_how_much_of_a_limit_is_used() {
    let change = change(&Start::usual().summary(), &with(|it| it.beside[0] = 100));
    assert_eq!(change.message(["", ""]), "the same work; 40% of the limit on CPU time is used");
    assert_eq!(change.nearest().unwrap().percents(), [10.0, 25.0]);
}

#[test]
fn a_command_is_named_with_what_it_waits_for() {
    let mut after = with(|it| it.peer = 1380);
    let waits_for = Some("for 127.0.0.1:8500".to_owned());
    let place = Place { kind: PlaceKind::Command, wait: ms(1380), waits_for, ..Place::default() };
    after.places.insert("curl".to_owned(), place);
    assert_eq!(
        said(&Start::usual().summary(), &after),
        ["curl is new, and waits 1.38 s for 127.0.0.1:8500"]
    );
}

#[test]
fn a_new_command_fails_though_the_machine_hides_it_in_the_total_but_not_one_that_took_work_over() {
    let start = |commands: &[(&str, i64)], faults| {
        let mut summary = Start::usual().summary();
        summary.totals.page_faults = Some(faults);
        for (name, cpu) in commands {
            let place = Place { kind: PlaceKind::Command, cpu: ms(*cpu), ..Place::default() };
            summary.places.insert((*name).to_owned(), place);
        }
        summary
    };
    let before = start(&[("migrate", 500)], 20_000);
    let with_both = |cpu, faults| start(&[("migrate", 350), ("collect", cpu)], faults);
    assert_eq!(said(&before, &with_both(400, 29_000)), ["collect is new, and computes for 400 ms"]);
    assert_eq!(said(&before, &with_both(100, 29_000)), NOTHING);
    assert_eq!(said(&before, &with_both(400, 21_000)), NOTHING);
    assert_eq!(said(&before, &start(&[("migrate --quiet", 500)], 29_000)), NOTHING);
}

/// A Python's start with these further modules, each with its library and that one's version, its importer and its CPU time.
fn importing(modules: &[(&str, &str, &str, i64)]) -> Summary {
    let mut summary = with(|it| it.beside[0] = modules.iter().map(|it| it.3).sum());
    summary.environment.runtime = RuntimeKind::Python;
    summary.own_modules.insert("app.py".to_owned());
    let jars = summary.jars.insert(Default::default());
    for &(name, version, importer, cpu) in modules {
        let library = name.split('.').next().unwrap().to_owned();
        jars.insert(
            library.clone(),
            JarCost { version: Some(version.to_owned()), loaded: 1, ..JarCost::default() },
        );
        let work = Work { cpu_ns: Some(ms(cpu).0), ..Work::default() };
        let (kind, owner, imported_by) =
            (CostKind::Module, Some(library), Some(importer.to_owned()));
        let cost = Cost { self_time: ms(cpu), kind, owner, imported_by, work, ..Cost::default() };
        summary.steps.insert(name.to_owned(), cost);
    }
    summary
}

#[test]
fn new_code_is_judged_by_its_share_and_named_for_what_brought_it() {
    let before = importing(&[("inflect", "7.0.0", "app.py", 10)]);
    let with_more = |more: &[_]| {
        said(&before, &importing(&[&[("inflect", "7.0.0", "app.py", 10)], more].concat()))
    };
    assert_eq!(with_more(&[("sched", "1", "app.py", 1), ("vat", "1", "app.py", 15)]), NOTHING);
    assert_eq!(
        with_more(&[("requests", "2", "app.py", 10), ("idna", "3", "requests", 20)]),
        ["requests is new, and loads 2 modules in 30.0 ms; imported by app.py"]
    );
    let upgraded =
        importing(&[("inflect", "7.2.0", "app.py", 8700), ("typeguard", "4", "inflect", 10)]);
    assert_eq!(
        said(&before, &upgraded)[0],
        "inflect 7.0.0 → 7.2.0 computes for 8.69 s longer; imported by app.py (10.0 ms → 8.70 s)"
    );
}

/// Takes from a side what a log, a Mac or an earlier version may lack.
fn lacking(mut side: Summary, lacks: [bool; 7]) -> Summary {
    let losses: [fn(&mut Summary); 7] = [
        |it| it.totals = Totals::default(),
        |it| it.work.cpu_ns = None,
        |it| it.work.blocked_ns = None,
        |it| it.work.queued_ns = None,
        |it| it.steps.clear(),
        |it| it.environment.cpu_model = None,
        |it| it.environment.paced_by = None,
    ];
    losses.iter().zip(lacks).filter(|it| it.1).for_each(|(lose, _)| lose(&mut side));
    side
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_large_cost_never_passes_however_it_is_spread_and_whatever_is_missing(
        steps in prop::collection::vec([20..300i64, 0..40i64], 1..40),
        shares in prop::collection::vec([0..100i64, 0..100i64], 41),
        kinds in prop::sample::select(&[[1, 0], [0, 1], [1, 1]]),
        (pace, load) in (0.8..1.6f64, 1..5i64),
        lacks in prop::option::weighted(0.8, any::<[[bool; 7]; 2]>()),
    ) {
        let before = Start { steps, ..Start::usual() };
        let length: i64 = before.steps.iter().flatten().sum();
        // With all its measures, a start need only be twice as long.
        let cost = length * if lacks.is_some() { 12 } else { 1 };
        let mut after = Start { pace, load, ..before.clone() };
        let places = after.steps.iter_mut().chain([&mut after.beside]).flatten();
        let shares = shares.iter().flat_map(|it| [0, 1].map(|at| (it[at].pow(3) + 1) * kinds[at]));
        let places = Vec::from_iter(places.zip(shares));
        let all: i64 = places.iter().map(|it| it.1).sum();
        places.into_iter().for_each(|(amount, share)| *amount += (cost * share + all - 1) / all);

        let [one, other] = lacks.unwrap_or_default();
        let verdict = change(&lacking(before.summary(), one), &lacking(after.summary(), other)).verdict;
        prop_assert!(matches!(verdict, WorkVerdict::More | WorkVerdict::Unknown), "{verdict}");
    }
}
