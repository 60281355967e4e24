//! Puts the files that a bundle was made of in its place, in every stack.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::bundle::{self, Bundle};
use super::sources::{TOP_LEVEL, package_in};
use crate::runtime::trace::{Place, Trace};

const ANONYMOUS: &str = "<anonymous>";

/// Gives the files that are in the bundles. It also takes the columns out of all places, since only this needs them.
pub fn unbundle(trace: &mut Trace, has_files: bool) -> Vec<String> {
    let stacks = trace.samples.iter().map(|it| &it.stack);
    let stacks = stacks.chain(trace.event_loop.asks.iter().map(|it| &it.stack));
    let stacks = stacks.chain(trace.calls.iter().map(|(_, stack)| stack));
    let suspected = trace.facts.all("bundle").iter().map(String::as_str);
    let seen: HashSet<&str> = stacks.flatten().map(|it| &*it.source).chain(suspected).collect();
    let loaded: HashSet<&str> = trace.loads.iter().map(|it| &*it.name).collect();
    let own = seen.intersection(&loaded).filter(|it| has_files && package_in(it).is_none());
    let bundles: HashMap<String, Bundle> =
        own.filter_map(|file| Some(((*file).to_owned(), Bundle::at(file)?))).collect();
    for load in &mut trace.loads {
        load.is_bundle = bundles.contains_key(&load.name);
    }

    let folder: String = trace.facts.get("folder").unwrap_or_default();
    let mut known = HashMap::<Place, Option<Place>>::default();
    for sample in &mut trace.samples {
        merge_outer_wrappers(&mut sample.stack, &bundles);
    }
    let sampled = trace.samples.iter_mut().map(|it| &mut it.stack);
    let calls = trace.calls.iter_mut().map(|(_, stack)| stack);
    for stack in
        sampled.chain(calls).chain(trace.event_loop.asks.iter_mut().map(|it| &mut it.stack))
    {
        let mut roles = Vec::new();
        for place in stack.iter_mut() {
            let bundle = bundles.get(&place.source);
            let is_inside =
                bundle.is_some() || (has_files && place.source.starts_with("webpack://"));
            let found = || original(place, bundle, folder.as_ref());
            let original =
                is_inside.then(|| known.entry(place.clone()).or_insert_with(found).clone());
            roles.push(match &original {
                Some(Some(it)) => Role::Source { is_wrapper: is_wrapper(&it.function) },
                Some(None) if place.function != TOP_LEVEL => Role::Bundler,
                _ => Role::Other,
            });
            match original.flatten() {
                Some(original) => *place = original,
                None => place.location.truncate(position(&place.location).2),
            }
        }
        end_at_module(stack, &roles);
    }
    bundles.values().flat_map(Bundle::files).map(str::to_owned).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Source {
        is_wrapper: bool,
    },
    /// Its helpers, such as the one that stands in for `require`.
    Bundler,
    Other,
}

/// A bundler may put the top levels of many modules into one function that it calls at once. The profiler knows that
/// by where it begins, which is no reason to give it to the first of them.
fn merge_outer_wrappers(stack: &mut Vec<Place>, bundles: &HashMap<String, Bundle>) {
    while let [.., inner, outer] = &mut stack[..]
        && (outer.function == TOP_LEVEL && inner.function == ANONYMOUS)
        && (inner.source == outer.source && bundles.contains_key(&outer.source))
    {
        if position(&inner.location).1.is_none() {
            outer.location.clone_from(&inner.location);
        }
        stack.remove(stack.len() - 2);
    }
}

/// A bundler wraps a module in a function that is named by its path, by its number or not at all.
fn is_wrapper(function: &str) -> bool {
    function == ANONYMOUS || function.contains('/') || function.parse::<u32>().is_ok()
}

/// As it would without a bundle, a stack ends at the innermost top level.
fn end_at_module(stack: &mut Vec<Place>, roles: &[Role]) {
    let called = [Role::Source { is_wrapper: true }, Role::Bundler];
    if let Some(wrapper) = roles.windows(2).position(|it| it == called) {
        stack.truncate(wrapper + 1);
        stack[wrapper].function = TOP_LEVEL.to_owned();
    }
    // What is left of the bundle itself is no code that anybody wrote, unless nothing else is known.
    if roles[..stack.len()].iter().any(|it| matches!(it, Role::Source { .. })) {
        let mut roles = roles.iter();
        stack.retain(|_| roles.next() != Some(&Role::Bundler));
    }
}

/// Of `app.js:3` or `app.js:3:9`: the line, the column, and the length without that.
fn position(location: &str) -> (Option<u32>, Option<u32>, usize) {
    let mut numbers = location.rsplit(':').map(|it| it.parse().ok());
    match (numbers.next().flatten(), numbers.next().flatten()) {
        (Some(column), Some(line)) => (Some(line), Some(column), location.rfind(':').unwrap_or(0)),
        (line, _) => (line, None, location.len()),
    }
}

/// Without a bundle it is a module that webpack gives to `eval`.
fn original(place: &Place, bundle: Option<&Bundle>, folder: &Path) -> Option<Place> {
    let (line, column, length) = position(&place.location);
    let (function, line) = (&*place.function, line?);
    let Some(bundle) = bundle else {
        return Some(Place::in_file(&bundle::of_webpack(&place.source, folder)?, function, line));
    };
    // The line on which a top level makes a call is not known.
    if function == TOP_LEVEL && line == 1 && column.is_none() {
        return None;
    }
    let original = bundle.original(function, line, column)?;
    let mut found = Place::in_file(
        original.file,
        original.name.unwrap_or(function),
        original.line.unwrap_or(line),
    );
    if original.line.is_none() {
        found.location = place.location[..length].to_owned();
    }
    Some(found)
}
