//! The gates on beans and their structure.

use std::cmp::Reverse;

use itertools::Itertools;

use super::diff::Diff;
use crate::analysis::wiring::graph::graph_of;
use crate::analysis::wiring::modules::{self, Module, Violation};
use crate::analysis::wiring::structure::bean_key;
use crate::model::{Nanos, Recording, WIREDOCTOR};
use crate::text::phrases::some_of;

/// A bean that was slow already fails when it grows by half its time and by this much.
const SLOW_BEANS_INCREASE: Nanos = Nanos::from_millis(100);

/// Whether it passed and why, or else the data that it lacks.
pub type Judgement = Result<(bool, String), String>;

pub struct BeanRules {
    pub slow_bean: Nanos,
    pub slow_bean_margin: Nanos,
    pub max_new_beans: u64,
    pub modules: Vec<Module>,
}

impl BeanRules {
    pub fn slow_beans(&self, diff: &Diff) -> Judgement {
        let before = diff.before.bean_times().ok_or(match diff.before.source.as_str() {
            WIREDOCTOR => {
                "WireDoctor keeps total times, and this gate is on self times\nWrite a \
                           reference with `coldstart baseline`."
            }
            _ => "the baseline has no beans or spans",
        })?;
        let after = diff.after.bean_times().ok_or("this run has no beans or spans")?;
        let is_worse = |was: Nanos, is: Nanos| match was < self.slow_bean {
            true => is > self.slow_bean + self.slow_bean_margin,
            false => is - was >= SLOW_BEANS_INCREASE.max(Nanos(was.0 / 2)),
        };
        let beans = after.into_iter().map(|(bean, is)| (bean, before.get(bean).copied(), is));
        let worse = beans.filter(|(_, was, is)| is_worse(was.unwrap_or_default(), *is));
        let worse = worse.sorted_by_key(|(_, was, is)| Reverse(*is - was.unwrap_or_default()));
        let worse = worse.map(|(bean, was, is)| match was {
            Some(was) => format!("{bean} takes {is}, and took {was}"),
            None => format!("{bean} is new, and takes {is}"),
        });
        judged(worse.collect(), "no bean became slow, and no slow one much slower".to_owned())
    }

    pub fn bean_count(&self, diff: &Diff) -> Judgement {
        if (diff.before.source == WIREDOCTOR) != (diff.after.source == WIREDOCTOR) {
            return Err("WireDoctor's count has its own beans in it\nWrite a reference with \
                        `coldstart baseline`."
                .to_owned());
        }
        let lacks =
            |side| format!("{side} has no bean count, which only coldstart's Java agent records");
        let before = diff.before.bean_count.ok_or_else(|| lacks("the baseline"))?;
        let after = diff.after.bean_count.ok_or_else(|| lacks("this run"))?;
        let passed = after.saturating_sub(before) <= self.max_new_beans;
        let mut message =
            format!("{before} beans became {after}; {} more are allowed", self.max_new_beans);
        if !passed && !diff.new_beans.is_empty() {
            message += &format!(". New: {}", some_of(&diff.new_beans, ", "));
        }
        Ok((passed, message))
    }

    pub fn violations(&self, diff: &Diff, recording: &Recording) -> Judgement {
        let known =
            diff.before.structure.reaches.as_ref().ok_or_else(|| lacks("bean graph", false))?;
        let graph = graph_of(recording, None).ok_or_else(|| lacks("bean graph", true))?;
        if let Some(Module { name, package, .. }) = modules::empty_one(&graph, &self.modules) {
            return Err(format!(
                "no bean is in {package}, the package of the module {name}\nCorrect the package in coldstart.toml."
            ));
        }
        let edge = |from: &str, to: &str| (bean_key(from), bean_key(to));
        let mut packages = foldhash::HashMap::default();
        for (from, reached) in known {
            packages.extend(reached.iter().map(|(to, package)| (edge(from, to), package)));
        }
        let is_known = |violation: &Violation| {
            let package = packages.get(&edge(&violation.source_bean, &violation.target_bean));
            package
                .is_some_and(|package| package.is_empty() || **package == violation.target_package)
        };
        let (forgiven, new): (Vec<_>, Vec<_>) =
            modules::violations(&graph, &self.modules).into_iter().partition(is_known);
        let passed = format!(
            "no new edge reaches past a module's API; {} were in the baseline already",
            forgiven.len()
        );
        judged(new.iter().map(Violation::to_string).collect(), passed)
    }
}

fn lacks(what: &str, baseline_has_it: bool) -> String {
    match baseline_has_it {
        true => format!("this run has no {what}, which only coldstart's Java agent records"),
        false => format!(
            "the baseline has no {what}\nWrite a reference with `coldstart baseline -- COMMAND`."
        ),
    }
}

fn judged(failures: Vec<String>, otherwise: String) -> Judgement {
    Ok(if failures.is_empty() { (true, otherwise) } else { (false, some_of(&failures, "; ")) })
}

pub fn new_cycles(diff: &Diff) -> Judgement {
    let has_them = diff.before.structure.cycles.is_some();
    let new = diff.wiring.new_cycles.as_ref().ok_or_else(|| lacks("bean graph", has_them))?;
    let named = new.iter().map(|cycle| format!("a new cycle of {}", cycle.iter().join(", ")));
    judged(named.collect(), "no cycle is new".to_owned())
}

pub fn changed_conditions(diff: &Diff, recording: &Recording) -> Judgement {
    let has_them = diff.before.structure.conditions.is_some();
    let changed =
        diff.wiring.conditions.as_ref().ok_or_else(|| lacks("report of conditions", has_them))?;
    let reason =
        |name: &String| recording.reported().conditions.as_ref()?.get(name)?.reason.as_ref();
    // The first is most often the cause of the rest, and all the reasons would fill a screen.
    let named = changed.iter().enumerate().map(|(at, change)| match reason(&change.name) {
        Some(reason) if at == 0 => format!("{change} ({reason})"),
        _ => change.to_string(),
    });
    judged(named.collect(), "no condition has another outcome".to_owned())
}
