//! Modules have names, so a start that loads more of them is told exactly, and by what brought them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::finding::Finding;
use super::sides::Sides;
use crate::model::{Cost, CostKind, Measure, Nanos, Summary};
use crate::runtime::catalog::OWN;
use crate::runtime::vocabulary::STANDARD_LIBRARY;

/// What the other side loaded outside its start may be just inside this one's. An update of the runtime
/// changes what its own library imports.
fn only_in<'a>(side: &'a Summary, other: &Summary) -> Vec<&'a str> {
    let is_updated = side.environment.runtime_version != other.environment.runtime_version;
    let counts = |(label, cost): &(&String, &Cost)| {
        let is_known = other.steps.contains_key(*label) || other.loaded_outside.contains(*label);
        let is_runtimes = is_updated && cost.owner.as_deref() == Some(STANDARD_LIBRARY);
        cost.kind == CostKind::Module && !is_known && !is_runtimes
    };
    side.steps.iter().filter(counts).map(|(label, _)| label.as_str()).collect()
}

/// They are judged on their number, so a module that is only renamed is no increase.
pub fn findings(Sides { from, to, .. }: Sides, allowed: usize) -> Vec<Finding> {
    let new = only_in(to, from);
    if new.len() <= only_in(from, to).len() + allowed {
        return Vec::new();
    }
    let owner = |label: &str| to.steps.get(label).and_then(|it| it.owner.as_deref());
    let importers = |label: &str| {
        let importer = |label: &str| to.steps.get(label)?.imported_by.as_deref();
        std::iter::successors(importer(label), move |it| importer(it)).take(to.steps.len())
    };
    let is_own = |label: &&str| to.own_modules.contains(*label);

    let mut groups = BTreeMap::<&str, (i64, Nanos, Option<&str>)>::new();
    for &label in &new {
        let brought_along =
            importers(label).take_while(|it| !is_own(it) && new.binary_search(it).is_ok());
        let root = brought_along.last().filter(|_| !is_own(&label)).unwrap_or(label);
        let was_loaded = |library: &str| Some(from.jars.as_ref()?.get(library)?.loaded != 0);
        let is_new = |library: &&str| {
            ![OWN, STANDARD_LIBRARY].contains(library) && was_loaded(library) != Some(true)
        };
        let (count, time, by) =
            groups.entry(owner(root).filter(is_new).unwrap_or(root)).or_default();
        (*count, *time) = (*count + 1, *time + to.steps[label].self_time);
        *by = by.or_else(|| importers(root).find(is_own));
    }
    let mut groups = Vec::from_iter(groups);
    // Where imports are known only from the program's own text, what has no importer came along with the rest.
    groups.sort_by_key(|(_, (count, time, by))| Reverse((by.is_some(), *count, *time)));
    let strength = new.len() as f64 / (allowed + 1) as f64;
    let findings = groups.into_iter().zip(1..).map(|((label, (count, _, by)), place)| Finding {
        is_new: true,
        imported_by: by.map(str::to_owned),
        ..Finding::new(label, Measure::Loaded, [0, count], strength / f64::from(place))
    });
    findings.collect()
}
