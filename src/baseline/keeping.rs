//! A reference that is written again keeps the text of what has not changed, so that its diff can be read
//! and two branches merge. It works on the stored JSON, whose parts are told by their shapes: numbers and
//! objects of numbers are the totals, and any other object or array is a list with a line for each member.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::noise::{self, Noise};
use crate::model::{Nanos, Summary};

/// Where one of these differs, the old numbers are of something else.
const CONDITIONS: [&str; 4] = ["source", "clock", "environment", "hearsCalls"];

/// When and where the reference was last measured.
const STAMP: [&str; 2] = ["commit", "recordedAt"];

/// A gate holds this one to the last digit.
const EXACT: &str = "beanCount";

/// These say how the totals divide, and stay with them.
const PARTS: [&str; 2] = ["phases", "places"];

const STEPS: &str = "steps";
const OUTSIDE: &str = "loadedOutside";

/// Whether the gates see no change from the first to the second, with room to spare.
pub type IsSame<'a> = &'a dyn Fn(Summary, Summary) -> bool;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kept {
    #[default]
    Nothing,
    /// The lines that are within their noise.
    Lines,
    /// Those, and all the totals. They are kept together, since the gate relates one to another.
    Totals,
}

/// Whether the field has a line for each of its members, which branches may change apart.
pub fn is_list(key: &str, value: &Value) -> bool {
    let has_lines = match value {
        Value::Object(fields) => fields.is_empty() || !fields.values().all(Value::is_number),
        other => other.is_array(),
    };
    has_lines && !CONDITIONS.contains(&key)
}

/// As much of `old` as the gates cannot tell from `new`.
pub fn rewritten(old: &Value, new: Value, is_same: IsSame) -> (Value, Kept) {
    if !old.is_object() || CONDITIONS.iter().any(|key| old[key] != new[key]) {
        return (new, Kept::Nothing);
    }
    let passes = |kept: &Value| {
        let sides = Summary::deserialize(kept).ok().zip(Summary::deserialize(&new).ok());
        sides.is_some_and(|(kept, new)| is_same(kept, new))
    };
    let tries =
        [Kept::Totals, Kept::Lines].into_iter().skip(usize::from(!has_like_totals(old, &new)));
    let mut tries = tries.map(|kept| (Rewrite { old, new: &new, kept }.whole(), kept));
    let rest = || (Rewrite { old, new: &new, kept: Kept::Nothing }.whole(), Kept::Nothing);
    tries.find(|(it, _)| passes(it)).unwrap_or_else(rest)
}

/// For a change of some lines that left the totals as they were. Every branch would change the stamp, so
/// the old one stays, and the time goes to a step's line. False where there is no such change, or no step.
pub fn stamp_a_step(old: &Value, kept: &mut Value) -> bool {
    let mut fields = kept.as_object().into_iter().flatten();
    let Some(steps) = kept[STEPS].as_object().filter(|it| !it.is_empty()) else { return false };
    if !fields.any(|(key, value)| is_list(key, value) && old[key] != *value) {
        return false;
    }
    let (time, changed) =
        (kept["recordedAt"].clone(), steps.iter().position(|(label, it)| old[STEPS][label] != *it));
    let at = changed.unwrap_or_else(|| place_for(&time.to_string(), steps.len()));
    let step = kept[STEPS].as_object_mut().and_then(|it| it.values_mut().nth(at)?.as_object_mut());
    if let Some(step) = step.filter(|_| !time.is_null()) {
        step.insert("recordedAt".to_owned(), time);
    }
    for key in STAMP {
        kept.get_mut(key).into_iter().for_each(|it| *it = old[key].clone());
    }
    true
}

/// An earlier version measured less. And a count of connections that is too low would vouch for a call
/// that the samples only missed.
fn has_like_totals(old: &Value, new: &Value) -> bool {
    let is_known = |(key, value): (&String, &Value)| {
        let may_be_new = value.is_null() || is_list(key, value) || STAMP.contains(&key.as_str());
        may_be_new || !old[key].is_null()
    };
    let opened = |side: &Value| side["connectionsOpened"].as_u64();
    new.as_object().into_iter().flatten().all(is_known)
        && (new["hearsCalls"] == true || opened(new) <= opened(old))
        && noise::hides_total(old, new)
}

/// Git cannot merge two lines that were added in one place, and names that differ in a letter sort to
/// one place. So they go to the place of their sum, which is never the end, where a comma would change.
fn place_for(name: &str, lines: usize) -> usize {
    name.bytes().map(usize::from).sum::<usize>().checked_rem(lines).unwrap_or(0)
}

struct Rewrite<'a> {
    old: &'a Value,
    new: &'a Value,
    kept: Kept,
}

impl Rewrite<'_> {
    fn whole(&self) -> Value {
        let keeps_totals = self.kept == Kept::Totals;
        let fields = self.new.as_object().into_iter().flatten().filter_map(|(key, new)| {
            let old = &self.old[key];
            let value = match (old, new) {
                _ if key == EXACT || STAMP.contains(&key.as_str()) => new.clone(),
                _ if !is_list(key, new) => if keeps_totals { old } else { new }.clone(),
                _ if keeps_totals && PARTS.contains(&key.as_str()) => self.old.get(key)?.clone(),
                (Value::Array(old), Value::Array(new)) if key == "phases" => self.phases(old, new),
                (Value::Array(old), Value::Array(new)) => {
                    let lines = self.lines(key, [old, new].map(|all| named(all)));
                    lines.into_iter().map(|(_, line)| line).collect()
                }
                (Value::Object(old), Value::Object(new)) => {
                    let sides =
                        [old, new].map(|it| it.iter().map(|(k, v)| (k.clone(), v)).collect());
                    Map::from_iter(self.lines(key, sides)).into()
                }
                _ => new.clone(),
            };
            Some((key.clone(), value))
        });
        let mut fields = Map::from_iter(fields);
        // A list that is empty is left out.
        let lacking = PARTS.into_iter().chain([OUTSIDE]).filter(|key| self.new.get(key).is_none());
        for key in lacking.filter(|_| keeps_totals) {
            fields.extend(self.old.get(key).map(|old| (key.to_owned(), old.clone())));
        }
        let old_keys = Vec::from_iter(self.old.as_object().into_iter().flat_map(Map::keys));
        let place = |key: &String| old_keys.iter().position(|it| *it == key);
        match fields.keys().all(|key| place(key).is_some()) {
            true => fields.into_iter().sorted_by_key(|(key, _)| place(key)).collect(),
            false => fields.into(),
        }
    }

    fn hides(&self, old: &Value, new: &Value) -> bool {
        let total = Nanos(self.new["totalNs"].as_i64().unwrap_or(0));
        self.kept != Kept::Nothing && Noise::of(total, self.kept == Kept::Totals).hides(old, new)
    }

    /// They are in the order of the run, and add up to the total.
    fn phases(&self, old: &[Value], new: &[Value]) -> Value {
        let has_same_names = old.iter().map(|it| &it["name"]).eq(new.iter().map(|it| &it["name"]));
        let line =
            |(old, new): (&Value, &Value)| if self.hides(old, new) { old } else { new }.clone();
        if has_same_names { old.iter().zip(new).map(line).collect() } else { new.into() }
    }

    /// The old ones stay in their order, and the new ones stand together.
    fn lines(&self, list: &str, [old, new]: [Vec<(String, &Value)>; 2]) -> Vec<(String, Value)> {
        let now: HashMap<&str, &Value> =
            new.iter().map(|(name, it)| (name.as_str(), *it)).collect();
        let outside = [self.old, self.new].map(|side| {
            HashSet::from_iter(
                side[OUTSIDE].as_array().into_iter().flatten().flat_map(Value::as_str),
            )
        });
        let mut known = HashSet::default();
        // Two branches may each have added the same line.
        let lines = old.iter().filter(|(name, _)| known.insert(name.as_str()));
        let lines = lines.filter_map(|(name, old)| {
            let line = match now.get(name.as_str()) {
                Some(new) if self.hides(old, new) => old,
                Some(new) => new,
                None if self.is_slight(old)
                    || self.comes_and_goes(list, name, old, &outside[1]) =>
                {
                    old
                }
                None => return None,
            };
            Some((name.clone(), (*line).clone()))
        });
        let mut lines = Vec::from_iter(lines);
        let added = new.iter().filter(|(name, line)| {
            let is_early = list == STEPS && self.comes_and_goes(list, name, line, &outside[0]);
            !known.contains(name.as_str()) && !is_early && !self.is_slight(line)
        });
        let added = Vec::from_iter(added.map(|(name, line)| (name.clone(), (*line).clone())));
        let at = added.first().map_or(0, |(name, _)| place_for(name, lines.len()));
        lines.splice(at..at, added);
        lines
    }

    /// A gap, or a step of the runtime's such as a collection, whose numbers are noise. A side may lack it.
    fn is_slight(&self, line: &Value) -> bool {
        let may_be_missing = matches!(line["kind"].as_str(), Some("gap" | "step"));
        let numbers = || {
            let fields = line.as_object().into_iter().flatten();
            let fields = fields.filter(|(_, it)| it.is_number() || it.is_object());
            fields.map(|(key, it)| (key.clone(), it.clone())).collect()
        };
        self.kept == Kept::Totals && may_be_missing && self.hides(&Value::Null, &numbers())
    }

    /// What happens around the instant of ready, or only samples see. `outside` has the other side's modules of that kind.
    fn comes_and_goes(
        &self,
        list: &str,
        name: &str,
        line: &Value,
        outside: &HashSet<&str>,
    ) -> bool {
        let is_unsteady = match list {
            STEPS => outside.contains(name),
            OUTSIDE => true,
            "calls" => line["sampled"] == true || line["unsteady"] == line["calls"],
            _ => false,
        };
        self.kept == Kept::Totals && is_unsteady
    }
}

/// A member of an array is known by its text.
fn named(members: &[Value]) -> Vec<(String, &Value)> {
    members.iter().map(|it| (it.to_string(), it)).collect()
}
