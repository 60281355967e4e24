use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use jsonschema::Validator;
use serde_json::Value;

use super::{MS, in_project};

/// The JSON of `run` or `show`. Parsing one checks its schema, and that its numbers add up.
#[derive(Debug, PartialEq)]
pub struct Report(Value);

impl Deref for Report {
    type Target = Value;
    fn deref(&self) -> &Value {
        &self.0
    }
}

/// To compile a schema takes longer than most of the commands whose output it checks.
fn validator(schema: &str) -> Arc<Validator> {
    static COMPILED: Mutex<BTreeMap<String, Arc<Validator>>> = Mutex::new(BTreeMap::new());
    let text = std::fs::read(in_project(&format!("schemas/{schema}.schema.json"))).unwrap();
    let compile = || jsonschema::validator_for(&serde_json::from_slice(&text).unwrap()).unwrap();
    COMPILED.lock().unwrap().entry(schema.to_owned()).or_insert_with(|| compile().into()).clone()
}

#[track_caller]
pub fn validated(text: &str, schema: &str) -> Value {
    let document: Value = serde_json::from_str(text).unwrap_or_else(|e| panic!("{e}:\n{text}"));
    if let Err(fault) = validator(schema).validate(&document) {
        panic!("{fault} at {}", fault.instance_path());
    }
    document
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub fn texts<'a>(values: &'a Value, key: &str) -> Vec<&'a str> {
    list(values).iter().map(|value| value[key].as_str().unwrap()).collect()
}

/// Their codes, but for `starved`, which depends on the tests that run beside this one.
pub fn warnings(document: &Value) -> Vec<&str> {
    texts(&document["warnings"], "code").into_iter().filter(|code| *code != "starved").collect()
}

#[track_caller]
pub fn find<'a>(values: &'a Value, key: &str, text: &str) -> &'a Value {
    let found = list(values).iter().find(|value| value[key] == text);
    found.unwrap_or_else(|| panic!("no {text} among {:?}", texts(values, key)))
}

/// In whole milliseconds.
#[track_caller]
pub fn ms(nanos: &Value) -> i64 {
    nanos.as_i64().unwrap() / MS
}

#[track_caller]
pub fn assert_adds_up(report: &Value) {
    let nanos = |value: &Value| value.as_i64().inspect(|n| assert!(*n >= 0, "{n}")).unwrap();
    let total = nanos(&report["totalNs"]);
    let mut now = 0;
    for phase in list(&report["phases"]) {
        assert_eq!(nanos(&phase["startNs"]), now, "{phase}");
        now += nanos(&phase["totalNs"]);
    }
    assert_eq!(now, total, "the phases");
    let mut sum: i64 = list(&report["gaps"]).iter().map(|gap| nanos(&gap["totalNs"])).sum();
    for step in list(&report["steps"]) {
        assert!(nanos(&step["selfNs"]) <= nanos(&step["totalNs"]), "{step}");
        assert!(nanos(&step["startNs"]) + nanos(&step["totalNs"]) <= total, "{step}");
        sum += if step["background"] == true { 0 } else { nanos(&step["selfNs"]) };
    }
    assert_eq!(sum, total, "the gaps and the self times");
    for ranking in ["code", "libraries"] {
        let sum: i64 = list(&report[ranking]).iter().filter_map(|it| it["selfNs"].as_i64()).sum();
        assert!(sum <= total, "{ranking} sums to {sum} of {total}");
    }
}

impl Report {
    #[track_caller]
    pub fn parse(text: &str) -> Self {
        let report = validated(text, "report");
        assert_adds_up(&report);
        Self(report)
    }

    #[track_caller]
    pub fn step(&self, label: &str) -> &Value {
        find(&self["steps"], "label", label)
    }

    #[track_caller]
    pub fn phase_ms(&self, name: &str) -> i64 {
        ms(&find(&self["phases"], "name", name)["totalNs"])
    }

    pub fn phases(&self) -> Vec<&str> {
        texts(&self["phases"], "name")
    }

    pub fn warnings(&self) -> Vec<&str> {
        warnings(self)
    }

    /// The labels of the steps that were open when the start went wrong.
    pub fn chain(&self) -> Vec<&str> {
        let label = |id: &Value| self["steps"][id.as_u64().unwrap() as usize]["label"].as_str();
        list(&self["failure"]["chain"]).iter().map(|id| label(id).unwrap()).collect()
    }
}
