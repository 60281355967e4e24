//! A baseline that coldstart wrote, or the `wiredoctor-baseline.json` of a team that is moving.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::json::without_place;
use super::{Result, Unreadable, migrate, wiring};
use crate::model::{
    Baseline, Clock, Entry, Environment, Millis, RuntimeKind, Structure, Summary, WIREDOCTOR,
};

const HISTORY: &str = "trendHistory";

/// Top-level keys that only WireDoctor writes. Any one of them may be absent.
const WIREDOCTORS_KEYS: [&str; 6] = [
    "totalStartupMs",
    "activeProfiles",
    "beanTimings",
    "slowBeans",
    "slowBeanThreshold",
    "dependencies",
];

/// Its bean times are total times, which no self time can be held against, so they are not read.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireDoctor {
    total_startup_ms: Option<Millis>,
    active_profiles: Option<Vec<String>>,
    dependencies: Option<Dependencies>,
    boundary_violations: Option<Vec<Violation>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Violation {
    source_bean: String,
    target_bean: String,
    /// Empty stands for any.
    #[serde(default)]
    target_package: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Dependencies {
    total_beans: Option<u64>,
    cycles: Option<BTreeSet<BTreeSet<String>>>,
}

pub fn is_one(fields: &Map<String, Value>) -> bool {
    match fields.get("kind") {
        Some(kind) => kind == Baseline::KIND,
        None => fields.contains_key(HISTORY) || is_wiredoctors(fields),
    }
}

fn is_wiredoctors(fields: &Map<String, Value>) -> bool {
    !fields.contains_key("kind") && WIREDOCTORS_KEYS.iter().any(|key| fields.contains_key(*key))
}

/// A reference can have millions of steps, so it comes as text.
pub fn assemble(
    mut fields: Map<String, Value>,
    written_reference: Option<Box<RawValue>>,
) -> Result<Baseline> {
    let entries: Option<Vec<Value>> =
        part(HISTORY, fields.shift_remove(HISTORY).unwrap_or_default())?;
    let entries = entries.into_iter().flatten().zip(1..);
    let history = entries.map(|(entry, number)| {
        let runtime = entry.get("runtime").cloned();
        Ok(migrate::entry(part(&format!("entry {number} of {HISTORY}"), entry)?, runtime))
    });
    let history: Vec<Entry> = history.collect::<Result<_>>()?;
    let is_wiredoctors = is_wiredoctors(&fields);
    let reference = if is_wiredoctors {
        wiredoctors_reference(part("its figures", fields.clone().into())?, &fields, history.last())
    } else if let Some(text) = &written_reference {
        serde_json::from_str(text.get()).map_err(|it| damaged("its reference", it))?
    } else {
        part("its reference", fields.shift_remove("reference").unwrap_or_default())?
    };
    let reference = reference.map(migrate::reference);
    Ok(Baseline { reference, history, is_wiredoctors, written: fields, written_reference })
}

/// The last entry of its history is the same run as its top-level figures.
fn wiredoctors_reference(
    file: WireDoctor,
    fields: &Map<String, Value>,
    last: Option<&Entry>,
) -> Option<Summary> {
    let total = file.total_startup_ms.or(last.and_then(|last| last.total_startup_ms))?.0;
    let Dependencies { total_beans, cycles } = file.dependencies.unwrap_or_default();
    let mut reaches = BTreeMap::<String, BTreeMap<String, String>>::new();
    for violation in file.boundary_violations.into_iter().flatten() {
        let reached = reaches.entry(violation.source_bean).or_default();
        reached.insert(violation.target_bean, violation.target_package);
    }
    let conditions = wiring::wiredoctors_conditions(fields);
    let conditions =
        conditions.map(|all| all.into_iter().map(|(name, it)| (name, it.outcome)).collect());
    let profiles = file.active_profiles.map(|profiles| profiles.into_iter().sorted().collect());
    Some(Summary {
        source: WIREDOCTOR.to_owned(),
        clock: Clock::Application,
        total,
        application: Some(total),
        runs: 1,
        bean_count: last.and_then(|last| last.bean_count).or(total_beans),
        environment: Environment { runtime: RuntimeKind::Jvm, profiles, ..Environment::default() },
        // Its graph has its own beans in it, and would show as changed.
        structure: Structure { edges: None, cycles, conditions, reaches: Some(reaches) },
        ..Summary::default()
    })
}

fn part<T: DeserializeOwned>(name: &str, value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(|error| damaged(name, error))
}

fn damaged(part: &str, error: serde_json::Error) -> Unreadable {
    // The place would be one within the part.
    let cause = without_place(&error);
    Unreadable::because(format!("the baseline is damaged, in {part}: {cause}"))
        .advise("Repair the file, or restore it from version control.")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::made_up::ms;

    fn read(file: Value) -> Result<Baseline> {
        assemble(serde_json::from_value(file).unwrap(), None)
    }

    #[test]
    fn wiredoctors_figures_are_a_reference_on_the_applications_clock() {
        let baseline = read(json!({"totalStartupMs": 4200, "dependencies": {"totalBeans": 9}}));
        let Summary { clock, total, bean_count, .. } = baseline.unwrap().reference.unwrap();
        assert_eq!((clock, total, bean_count), (Clock::Application, ms(4200), Some(9)));
    }

    #[test]
    fn a_damaged_entry_is_named_by_its_number() {
        let fault = read(json!({"trendHistory": [{}, {"totalStartupMs": "slow"}]})).unwrap_err();
        assert!(fault.to_string().contains("entry 2 of trendHistory"), "{fault}");
    }
}
