//! The numbers add up for any steps at all, and no input makes a reader panic.

use coldstart::analysis::profile::Profile;
use coldstart::analysis::report::{Report, View};
use coldstart::model::{Nanos, Recording};
use coldstart::render::formats::terminal;

use coldstart::render::reportable::Reportable;
use coldstart::text::json;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::{self, MS, dump};

const NAMES: [&str; 8] = [
    "spring.boot.application.environment-prepared",
    "spring.boot.application.context-loaded",
    "spring.context.refresh",
    "spring.context.beans.post-process",
    "spring.boot.application.started",
    "spring.boot.application.ready",
    "spring.boot.application.failed",
    "other",
];

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() }
}

/// Orphans, repeated ids, rings of parents, crossed spans and negative durations.
fn any_dump() -> impl Strategy<Value = String> {
    let step = (0..12i64, proptest::option::of(0..14i64), 0..NAMES.len(), 0..40i64, -2..40i64);
    let event = step
        .prop_map(|(id, parent, name, at, time)| dump::event(id, parent, NAMES[name], at, time));
    proptest::collection::vec(event, 1..16).prop_map(dump::dump)
}

/// Three threads, whose steps cross and may never end.
fn any_event_lines() -> impl Strategy<Value = String> {
    let event = prop_oneof![
        8 => (0..6, 0..NAMES.len()).prop_map(|(id, name)| format!("begin {id} {}", NAMES[name])),
        4 => (0..6).prop_map(|id| format!("begin {id} plain")),
        8 => (0..6).prop_map(|id| format!("end {id}")),
        2 => Just("mark m".to_owned()),
        1 => prop_oneof![Just("ready"), Just("failed x"), Just("lead")].prop_map(str::to_owned),
        1 => (0..60i64).prop_map(|at| format!("fact spring.runAt {}", at * MS)),
    ];
    proptest::collection::vec((-1..4i64, 1..4, event), 0..30).prop_map(|events| {
        let mut now = 0;
        let lines = events.into_iter().map(|(pause, thread, event)| {
            now += pause * MS;
            format!("@coldstart/1 {now} 7 {thread} {event}\n")
        });
        "@coldstart/1 0 7 1 process -2000000\n".to_owned() + &lines.collect::<String>()
    })
}

fn report_as_json(recording: &Recording) -> String {
    let view = View { tree: Some(Nanos::ZERO), ..View::default() };
    let profile = Profile::of(recording);
    let report = Report::new(recording, &profile, &view);
    terminal::write(&report.document(), true, &mut std::io::sink()).unwrap();
    let mut text = Vec::new();
    report.json(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}

/// The definition itself, a millisecond at a time.
fn self_times_by_brute_force(recording: &Recording) -> Vec<Nanos> {
    let run = recording.reported();
    let steps = &run.steps;
    let lane = |index: usize| steps.is_background(&steps[index]).then(|| steps[index].thread());
    let mut times = vec![Nanos::ZERO; steps.len()];
    for now in (0..run.total.0 / MS).map(Nanos::from_millis) {
        let runs = |index: usize| (steps[index].start..steps[index].end).contains(&now);
        for index in (0..steps.len()).filter(|index| runs(*index)) {
            if !(index + 1..steps.len()).any(|later| runs(later) && lane(later) == lane(index)) {
                times[index] += Nanos(MS);
            }
        }
    }
    times
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_numbers_add_up_and_survive_saving(input in prop_oneof![any_dump(), any_event_lines()]) {
        let recording = coldstart::read::recording(input.as_bytes()).unwrap();
        let text = report_as_json(&recording);
        support::report::assert_adds_up(&serde_json::from_str(&text).unwrap());
        prop_assert_eq!(Profile::of(&recording).self_times, self_times_by_brute_force(&recording));

        let mut saved = Vec::new();
        json::write(&recording, 4, &mut saved).unwrap();
        prop_assert_eq!(report_as_json(&coldstart::read::recording(&saved[..]).unwrap()), text);
    }

    #[test]
    fn damaged_input_is_refused_or_still_adds_up(
        input in prop_oneof![any_dump(), any_event_lines()],
        damage in proptest::collection::vec((any::<prop::sample::Index>(), "[-9\"{\\[, \n]|9{18}|\\PC"), 1..4),
    ) {
        let mut bytes = input.into_bytes();
        for (place, text) in damage {
            let at = place.index(bytes.len());
            bytes.splice(at..=at, text.into_bytes());
        }
        if let Ok(recording) = coldstart::read::recording(&bytes[..]) {
            support::report::assert_adds_up(&serde_json::from_str(&report_as_json(&recording)).unwrap());
        }
    }
}
