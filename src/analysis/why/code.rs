//! Sums samples by method or by path, and ranks them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::analysis::profile::awaited::Awaited;
use crate::analysis::profile::path::{self, Call, Route, Taken};
use crate::analysis::profile::samples::{FEWEST_SAMPLES, WeightedSample};
use crate::analysis::profile::{Item, Profile};
use crate::analysis::stats::sums::summed;
use crate::model::{Bean, Cause, Nanos};
use crate::runtime::catalog::OWN;
use crate::runtime::terms::{Site, Whose};

/// A method that is seen in this many steps is spread thin.
const THIN_FROM: usize = 5;

/// The nearest of the program's own, or else the one by which a library was entered.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Method<'a> {
    pub name: &'a str,
    /// `application` for the program's own.
    pub library: &'a str,
    /// From the caller to what took the time.
    pub path: Vec<Call<'a>>,
    #[serde(rename = "selfNs")]
    pub self_time: Nanos,
    pub samples: usize,
    /// The one with the most of its time.
    pub cause: Cause,
    /// How many steps and gaps it was seen in.
    pub steps: usize,
    /// What it is, where it is paid once, by whichever step asks first: `the pool's first connection`.
    pub first_use: Option<&'static str>,
    pub awaited: Option<Awaited<'a>>,
    /// Whether its samples and its time are enough for a row.
    #[serde(skip)]
    pub is_evident: bool,
}

impl Method<'_> {
    /// Whether its path passes through the program's own code.
    pub fn is_own(&self) -> bool {
        self.path.iter().any(|it| it.library == OWN)
    }
}

/// What a sample counts for.
#[derive(Clone, Copy)]
pub enum Time {
    /// Its part of the self time of its step or gap.
    Inside,
    /// In a sum over many steps, where it also stands for those that were too short to be sampled.
    Weight,
    /// The time around it alone, for a thread that was not sampled all along.
    Seen,
}

/// What the samples of one row have in common.
#[derive(Clone, Copy, PartialEq)]
enum Grain {
    /// Each line of the program's own, from the caller on.
    Lines,
    CallerAndMethod,
    Method,
    Caller,
}

impl Grain {
    fn groups<'r, 'a>(self, all: &[Seen<'r, 'a>]) -> BTreeMap<Vec<&'a str>, Vec<Seen<'r, 'a>>> {
        let keyed = all.iter().filter_map(|it| Some((self.key(it.taken.route)?, *it)));
        BTreeMap::from_iter(keyed.into_group_map())
    }

    fn key<'a>(self, Route { own, charge, .. }: &Route<'a>) -> Option<Vec<&'a str>> {
        let name = |site: &Site<'a>| site.frame.name();
        let is_shared = own.is_empty() || charge.first_use.is_some();
        match self {
            Self::Method => Some(vec![charge.frame.name()]),
            _ if is_shared => None,
            Self::Lines => Some(own.iter().map(|it| it.frame.text()).collect()),
            Self::CallerAndMethod => Some(vec![name(own.first()?), name(own.last()?)]),
            Self::Caller => Some(vec![name(own.iter().find(|it| it.whose != Whose::Main)?)]),
        }
    }
}

#[derive(Clone, Copy)]
struct Seen<'r, 'a> {
    item: Item,
    sample: &'r WeightedSample<'a>,
    taken: Taken<'r, 'a>,
}

/// The samples of some steps and gaps. Each ranking has the largest first, and gives a sample to one row.
pub struct Code<'p, 'a> {
    profile: &'p Profile<'a>,
    items: Vec<Item>,
    time: Time,
    /// By innermost call.
    routes: HashMap<Option<u32>, Option<Route<'a>>>,
}

impl<'p, 'a> Code<'p, 'a> {
    pub fn of(profile: &'p Profile<'a>, items: impl Iterator<Item = Item>, time: Time) -> Self {
        let items = Vec::from_iter(items.filter(|it| !profile.samples.of_item(*it).is_empty()));
        let mut routes = HashMap::default();
        for it in items.iter().flat_map(|item| profile.samples.of_item(*item)) {
            let route = || Route::of(&it.stack(), profile.runtime, &profile.catalog);
            routes.entry(it.sample.call).or_insert_with(route);
        }
        Self { profile, items, time, routes }
    }

    pub fn methods(&self) -> Vec<Method<'a>> {
        self.ranked(&[], self.seen(), |_| true)
    }

    /// As finely as rows of `least` allow: a line, a method with its caller, a method, or all else below a caller.
    pub fn paths(&self, least: Nanos) -> Vec<Method<'a>> {
        let grains = [Grain::Lines, Grain::CallerAndMethod, Grain::Method, Grain::Caller];
        let seen = self.seen();
        // A top level runs once. Where one line's call is slow, a single sample in another's is no chance.
        let lines = Grain::Lines.groups(&seen);
        let is_slow = |row: &[Seen]| is_evident(row) && time_of(row) >= least;
        let slow = lines.values().filter(|row| is_slow(row));
        let slow: HashSet<_> = slow.filter_map(|row| repeated(row)).collect();
        let is_repeat = |row: &[Seen<'_, 'a>]| repeated(row).is_some_and(|it| slow.contains(&it));
        self.ranked(&grains, seen, |row| is_slow(row) || is_repeat(row))
    }

    /// What adds up to `least` over many steps, without these.
    pub fn thin(&self, without: &HashSet<Item>, least: Nanos) -> Vec<Method<'a>> {
        let mut seen = self.seen();
        seen.retain(|it| !without.contains(&it.item));
        let is_row = |row: &[Seen]| steps_of(row) >= THIN_FROM && time_of(row) >= least;
        let mut thin = self.ranked(&[Grain::Caller], seen, is_row);
        thin.retain(|it| it.steps >= THIN_FROM && it.self_time >= least);
        thin
    }

    fn seen(&self) -> Vec<Seen<'_, 'a>> {
        let samples = |&item: &Item| {
            self.profile.samples.of_item(item).iter().filter_map(move |sample| {
                let time = match self.time {
                    Time::Inside => sample.time,
                    Time::Weight => sample.weight,
                    Time::Seen => sample.place.end - sample.place.start,
                };
                let route = self.routes[&sample.sample.call].as_ref()?;
                Some(Seen { item, sample, taken: Taken { route, time, cause: sample.cause } })
            })
        };
        self.items.iter().flat_map(samples).collect()
    }

    /// Each grain takes the rows that it can make of what those before it have left. The rest goes by method.
    fn ranked<'r>(
        &self,
        grains: &[Grain],
        mut left: Vec<Seen<'r, 'a>>,
        is_row: impl Fn(&[Seen<'r, 'a>]) -> bool,
    ) -> Vec<Method<'a>> {
        let mut methods = Vec::new();
        for &grain in grains {
            let mut rows = grain.groups(&left);
            rows.retain(|_, row| is_row(row));
            left.retain(|it| grain.key(it.taken.route).is_none_or(|key| !rows.contains_key(&key)));
            let routes = Vec::from_iter(rows.values().map(|row| row[0].taken.route));
            methods.extend(rows.values().zip(&routes).map(|(row, route)| match grain {
                Grain::Lines => self.row(row, &forks(route, &routes, &self.profile.run.beans)),
                _ => self.row(row, &[]),
            }));
        }
        let rest = Grain::Method.groups(&left);
        let row =
            |row: &Vec<Seen<'r, 'a>>| Method { is_evident: is_row(row), ..self.row(row, &[]) };
        methods.extend(rest.values().map(row));
        methods.sort_by_cached_key(|it| {
            let path = Vec::from_iter(it.path.iter().map(|call| (call.name, call.line)));
            (Reverse(it.self_time), it.name, path)
        });
        methods
    }

    fn row(&self, row: &[Seen<'_, 'a>], forks: &[usize]) -> Method<'a> {
        let taken = Vec::from_iter(row.iter().map(|it| it.taken));
        let (path, self_time) = (path::of(&taken, forks), time_of(row));
        let charges = taken.iter().map(|Taken { route, time, .. }| {
            ((route.charge.frame.name(), route.charge.library, route.charge.first_use), *time)
        });
        let (charge, time) = summed(charges)[0];
        let own = path.iter().rfind(|it| it.library == OWN).filter(|_| time + time <= self_time);
        let (name, library, first_use) = own.map_or(charge, |it| (it.name, OWN, None));
        Method {
            name,
            library,
            path,
            self_time,
            samples: row.len(),
            cause: summed(taken.iter().map(|it| (it.cause, it.time)))[0].0,
            steps: steps_of(row),
            first_use,
            awaited: self.profile.waits.behind(&Vec::from_iter(row.iter().map(|it| it.sample))),
            is_evident: true,
        }
    }
}

fn time_of(row: &[Seen]) -> Nanos {
    row.iter().map(|it| it.taken.time).sum()
}

fn steps_of(row: &[Seen]) -> usize {
    row.iter().map(|it| it.item).dedup().count()
}

/// The `main` or top level on one line of which all these samples are, and the call that it makes there.
fn repeated<'a>(row: &[Seen<'_, 'a>]) -> Option<[&'a str; 2]> {
    let call = |it: &Seen<'_, 'a>| {
        let Route { own, calls, .. } = it.taken.route;
        let main = own.first().filter(|it| it.whose == Whose::Main)?;
        Some((main.frame, own.get(1).or(calls.first())?.frame.name()))
    };
    let (line, call) = row.iter().map(call).all_equal_value().ok()??;
    Some([line.name(), call])
}

/// A few scattered samples may be chance. Two in a row, on one line of the program's own, are that line's time.
fn is_evident<'a>(row: &[Seen<'_, 'a>]) -> bool {
    let line = |it: &Seen<'_, 'a>| it.taken.route.own.last().map(|site| site.frame);
    // Halving the odd nanoseconds between two samples leaves one over.
    let is_one_stretch = |(one, next): (&Seen<'_, 'a>, &Seen<'_, 'a>)| {
        let adjoins = (next.sample.place.start - one.sample.place.end).0.abs() <= 1;
        let is_next = adjoins || next.sample.index == one.sample.index + 1;
        is_next && line(one).is_some() && line(one) == line(next)
    };
    row.len() >= FEWEST_SAMPLES || row.iter().tuple_windows().any(is_one_stretch)
}

/// Where among its own frames a route parts from others that would read the same. A base class hides which
/// class it is, so also where one line calls several methods, and where the first bean is. What runs once
/// would cost the next caller as much, so that is named too.
fn forks(Route { own, .. }: &Route, others: &[&Route], beans: &[Bean]) -> Vec<usize> {
    let is_bean = |site: &Site| beans.iter().any(|it| it.own_class() == Some(site.frame.module()));
    let bean = own.iter().position(is_bean).filter(|at| *at > 0);
    let forks = others.iter().filter_map(|Route { own: other, .. }| {
        let at = own.iter().zip(other).position(|(one, other)| one.frame != other.frame)?;
        let is_same_method = |at: usize| own[at].frame.name() == other[at].frame.name();
        let ends_alike = own.last()?.frame == other.last()?.frame;
        (is_same_method(0) && (ends_alike || !is_same_method(at))).then_some(at)
    });
    let once = own.iter().rposition(|it| it.runs_once).filter(|at| *at > 0);
    forks.chain(bean).chain(once).sorted().dedup().collect()
}
