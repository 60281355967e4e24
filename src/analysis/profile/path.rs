//! From stacks to a short path: what the framework called, the last line of the program's own, and the
//! call that took the time.

use std::fmt;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::samples::FEWEST_SAMPLES;
use crate::analysis::stats::sums::summed;
use crate::model::{Cause, Frame, Nanos};
use crate::runtime::catalog::Catalog;
use crate::runtime::interface::Runtime;
use crate::runtime::terms::{Charge, Site, Whose};

/// A wait is in one place and computing is spread out, so a wait is worth naming from this share on.
const NOTABLE_WAIT: f64 = 1.0 / 3.0;

/// One stack, from the outside in.
pub struct Route<'a> {
    /// The program's own frames, from the caller to the last.
    pub own: Vec<Site<'a>>,
    /// What the last of them called. Without any, the stack from where the running library was entered.
    pub calls: Vec<Site<'a>>,
    pub charge: Charge<'a>,
}

impl<'a> Route<'a> {
    pub fn of(stack: &[&'a Frame], runtime: &dyn Runtime, catalog: &Catalog<'a>) -> Option<Self> {
        let charge = runtime.charge(stack, catalog)?;
        let outside = stack.len() - runtime.inside_step(stack).len();
        let mut sites = runtime.sites(stack, catalog);
        sites.reverse();
        let is_framed = sites[..outside].iter().flatten().any(|it| it.whose == Whose::Library);
        let sites = Vec::from_iter(sites[outside..].iter().flatten().copied());

        let last = sites.iter().rposition(Site::is_own);
        let from = last.map_or(sites.len(), |last| caller(&sites[..=last], is_framed));
        let own = Vec::from_iter(sites[from..].iter().copied().filter(Site::is_own));
        let mut calls = sites[last.map_or(0, |last| last + 1)..].to_vec();
        if last.is_none() || charge.first_use.is_some() {
            calls.drain(..calls.iter().position(|it| it.frame == charge.frame).unwrap_or(0));
        }
        if charge.first_use.is_some() {
            calls.truncate(1);
        }
        Some(Self { own, calls, charge })
    }
}

/// Where the path to the last of these begins: at what a framework called, or else at what `main` did.
/// `is_framed` says that a framework has called them all.
fn caller(sites: &[Site], is_framed: bool) -> usize {
    let last = sites.len() - 1;
    let is_library = |it: &Site| it.whose == Whose::Library;
    let own_from = |from: usize| (from..last).find(|at| sites[*at].whose == Whose::Own);
    let framed = if is_framed { Some(0) } else { sites.iter().position(is_library) };
    let near = (0..last).rev().take_while(|at| !is_library(&sites[*at]));
    let main = near.into_iter().find(|at| sites[*at].whose == Whose::Main);
    let main = main.filter(|_| sites[last].whose != Whose::Main);
    framed.and_then(own_from).or_else(|| own_from(0)).or(main).unwrap_or(last)
}

/// A sample, with the time that it counts for.
#[derive(Clone, Copy)]
pub struct Taken<'r, 'a> {
    pub route: &'r Route<'a>,
    pub time: Nanos,
    pub cause: Cause,
}

/// A frame of a path.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Call<'a> {
    pub name: &'a str,
    pub file: Option<&'a str>,
    /// Null where it is not known, or where the time is spread over several lines.
    pub line: Option<u32>,
    /// `application` for the program's own.
    pub library: &'a str,
    #[serde(skip)]
    pub site: Site<'a>,
    #[serde(skip)]
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Caller,
    /// The last of the program's own, or one that tells this path from another.
    Line,
    Callee,
    /// Far inside the callee, with its share of the time.
    Deep(f64),
}

impl<'a> Call<'a> {
    fn new(site: Site<'a>, has_line: bool, role: Role) -> Self {
        let (file, line) = site.frame.file_and_line();
        let (name, library, line) = (site.frame.name(), site.library, line.filter(|_| has_line));
        Self { name, file, line, library, site, role }
    }
}

impl fmt::Display for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, site, role, .. } = self;
        let name = site.short.iter().filter(|it| !it.is_empty()).join(".");
        // A bare function is not found without its file, and `main` says nothing without its line.
        let is_vague = site.short[0].is_empty() || site.whose == Whose::Main;
        let has_place = *role == Role::Line || (*role == Role::Caller && is_vague);
        let place = match (file, line) {
            // V8 tells where a function begins, which for a top level says nothing.
            (Some(file), Some(line)) if *line > 1 || !name.is_empty() => {
                Some(format!("{file}:{line}"))
            }
            (Some(file), _) => site.short[0].is_empty().then(|| (*file).to_owned()),
            (None, line) => line.map(|line| format!("line {line}")),
        };
        match place.filter(|_| has_place) {
            Some(place) if name.is_empty() => f.write_str(&place),
            Some(place) => write!(f, "{name} ({place})"),
            None if name.is_empty() => f.write_str(site.frame.name()),
            None => f.write_str(&name),
        }
    }
}

/// Without the call that is far inside the last.
pub fn text(path: &[Call]) -> String {
    path.iter().filter(|it| !matches!(it.role, Role::Deep(_))).join(" → ")
}

fn time_of(samples: &[Taken]) -> Nanos {
    samples.iter().map(|it| it.time).sum()
}

/// Keeps the samples that have the commonest method at some place, if they take `least` of the time.
fn narrow<'a>(
    samples: &mut Vec<Taken<'_, 'a>>,
    least: Nanos,
    role: Role,
    place: impl Fn(&Route<'a>) -> Option<Site<'a>>,
) -> Option<Call<'a>> {
    let name = |it: &Taken<'_, 'a>| Some(place(it.route)?.frame.name());
    let methods = summed(samples.iter().filter_map(|it| Some((name(it)?, it.time))));
    let (method, time) = *methods.first().filter(|(_, time)| *time >= least)?;
    samples.retain(|it| name(it) == Some(method));
    let sites = || samples.iter().filter_map(|it| Some((place(it.route)?, it.time)));
    let (frame, on_line) = summed(sites().map(|(site, time)| (site.frame, time)))[0];
    let (site, _) = sites().find(|(site, _)| site.frame == frame)?;
    Some(Call::new(site, on_line + on_line > time, role))
}

/// Each frame of it holds more than half of the time. `forks` are the places among the own frames at which
/// these samples, which all have the same, part from others.
pub fn of<'a>(samples: &[Taken<'_, 'a>], forks: &[usize]) -> Vec<Call<'a>> {
    let (whole, mut left) = (time_of(samples), samples.to_vec());
    let most = Nanos(whole.0 / 2 + 1);
    let role = if forks.contains(&0) { Role::Line } else { Role::Caller };
    let mut path = Vec::from_iter(narrow(&mut left, most, role, |it| it.own.first().copied()));
    for &at in forks.iter().filter(|at| **at > 0) {
        let between = |it: &Route<'a>| it.own.get(at).copied().filter(|_| at + 1 < it.own.len());
        path.extend(narrow(&mut left, most, Role::Line, between));
    }
    match narrow(&mut left, most, Role::Line, |it| it.own.last().copied()) {
        Some(line) => {
            // A method that only hands its body to a template, as a lambda, is named once.
            path.pop_if(|it| {
                it.site.short == line.site.short && (forks.is_empty() || it.line == line.line)
            });
            path.push(line);
        }
        None if !path.is_empty() => return path,
        None => {}
    }
    if let Some(callee) = narrow(&mut left, most, Role::Callee, |it| it.calls.first().copied()) {
        // That a library which was asked to compute does so in its own insides is no news.
        let is_asked = path.last().is_some_and(|it| it.site.whose == Whose::Own);
        let is_inside = |it: &Call| it.site.whose == Whose::Library && it.library == callee.library;
        let deep = deepest(left, whole, callee.site.package);
        let deep = deep.filter(|(it, waits)| *waits || !is_asked || !is_inside(it)).map(|it| it.0);
        path.extend([callee].into_iter().chain(deep));
    }
    path
}

/// The last call from one package into another that still holds the time, and whether it waits.
fn deepest<'a>(
    mut samples: Vec<Taken<'_, 'a>>,
    whole: Nanos,
    mut package: Option<&'a str>,
) -> Option<(Call<'a>, bool)> {
    let waits = Vec::from_iter(samples.iter().copied().filter(|it| it.cause.is_wait()));
    let (mut least, mut fewest) = (Nanos(whole.0 / 2 + 1), FEWEST_SAMPLES);
    let is_wait = time_of(&waits).share_of(whole) >= NOTABLE_WAIT;
    if is_wait {
        (least, fewest, samples) = (Nanos((whole.0 as f64 * NOTABLE_WAIT) as i64), 1, waits);
    }
    let mut deep = None;
    for depth in 1.. {
        let call = narrow(&mut samples, least, Role::Callee, |it| it.calls.get(depth).copied());
        let Some(call) = call.filter(|_| samples.len() >= fewest) else { break };
        if call.site.package.is_some_and(|it| package != Some(it)) {
            package = call.site.package;
            deep = Some(Call { role: Role::Deep(time_of(&samples).share_of(whole)), ..call });
        }
    }
    deep.map(|it| (it, is_wait))
}
