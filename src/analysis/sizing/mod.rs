//! What the starts under several CPU limits say about a pod's settings.

pub mod curve;
pub mod settings;

use itertools::Itertools;
use serde_json::Value;

use super::regression::budget::{self, Budget};
use super::report;
use crate::model::{Code, Cpus, Environment, Nanos, Patience, Pod, Recording, Warning};
use curve::{Floor, Point};

/// A boost must take this share off the start, and this much time, since a probe asks at most once a second.
const WORTH_A_BOOST: (f64, Nanos) = (0.2, Nanos::from_millis(500));

pub struct Question {
    /// The limit to write settings for.
    pub pick: Option<Cpus>,
    /// As a share of the slowest run.
    pub margin: f64,
    pub budgets: Vec<Budget>,
    pub present: Option<Pod>,
}

pub struct Sizing {
    pub environment: Environment,
    /// The smallest limit first.
    pub points: Vec<Point>,
    /// Beyond it more CPU does not pay.
    pub enough: Option<Cpus>,
    pub floor: Option<Floor>,
    pub present: Option<Pod>,
    /// The limit that settings are wanted for, and why that one.
    pub pick: Option<(Cpus, &'static str)>,
    /// None unless the start became ready under that limit.
    pub proposal: Option<Proposal>,
    pub warnings: Vec<Warning>,
}

pub struct Proposal {
    pub point: Point,
    pub margin: f64,
    pub patience: Patience,
    /// None where nothing tells how to ask the program.
    pub handler: Option<Value>,
    pub mebibytes: Option<u64>,
    /// A larger limit for the start alone, and for how many seconds.
    pub boost: Option<(Point, u32)>,
}

impl Sizing {
    /// `limits` are in rising order, and `handler` is how the program was seen to answer.
    pub fn of(limits: &[(Cpus, Recording)], handler: Option<Value>, question: Question) -> Self {
        let Question { pick, margin, budgets, present } = question;
        let (mut points, mut warnings) = (Vec::new(), Vec::new());
        let Pod { killer, handler: present_handler, limit } = present.clone().unwrap_or_default();
        let has_budget = !budgets.is_empty();
        for (cpus, recording) in limits {
            let mut point = Point::of(*cpus, recording);
            point.fate = killer.map(|(_, patience)| settings::fate(&point, patience));
            let judged =
                (point.is_ready() && has_budget).then(|| budget::judge(&budgets, recording));
            let mut own = report::warnings(recording);
            // Its own threads keep one another waiting under a small limit, which is no fault of the machine.
            own.retain(|it| !it.is(Code::Starved) || !point.uses_its_limit());
            point.meets_budget = has_budget.then_some(matches!(judged, Some(Ok((true, _)))));
            own.extend(judged.and_then(Result::err).map(|it| Warning::new(Code::NoFacts, it)));
            warnings.extend(own.into_iter().map(|warning| (*cpus, warning)));
            points.push(point);
        }
        let ready = Vec::from_iter(points.iter().filter(|it| it.is_ready()));
        // On a busy machine a larger limit gains nothing either.
        let is_busy = warnings.iter().any(|(_, it)| it.is(Code::Starved));
        let (enough, top) = (curve::enough(&ready).filter(|_| !is_busy), ready.last().copied());
        let picks = [
            (pick, "as --cpus says"),
            (smallest_in_budget(&points).map(|it| it.cpus), "the smallest that meets the budget"),
            (limit, "the manifest's limit"),
            (enough.map(|it| it.cpus), "beyond which more CPU hardly helps"),
            (top.map(|it| it.cpus), "the largest that was measured"),
        ];
        let pick = picks.into_iter().find_map(|(cpus, why)| Some((cpus?, why)));
        let proposal = ready.iter().find(|it| Some(it.cpus) == pick.map(|it| it.0)).map(|point| {
            let is_faster = |it: &&Point| {
                let (gain, (share, time)) = (point.total - it.total, WORTH_A_BOOST);
                it.cpus > point.cpus && gain.share_of(point.total) >= share && gain >= time
            };
            let boost = enough.or(top).filter(is_faster);
            Proposal {
                point: (*point).clone(),
                margin,
                patience: settings::patience(settings::allowance(point, margin)),
                handler: present_handler.or(handler),
                mebibytes: settings::mebibytes(point),
                boost: boost.map(|it| (it.clone(), settings::allowance(it, margin))),
            }
        });
        let environment =
            limits.last().map(|(_, it)| it.head.environment.clone()).unwrap_or_default();
        Self {
            environment: Environment { processors: None, cpu_limit: None, ..environment },
            enough: enough.map(|it| it.cpus),
            floor: curve::floor(&ready),
            warnings: once_each(&warnings, points.len()),
            points,
            present,
            pick,
            proposal,
        }
    }
}

pub fn smallest_in_budget(points: &[Point]) -> Option<&Point> {
    points.iter().find(|it| it.meets_budget == Some(true))
}

/// The first of each kind speaks for the rest. One that all the limits have is about none of them.
fn once_each(warnings: &[(Cpus, Warning)], limits: usize) -> Vec<Warning> {
    let firsts = warnings.iter().unique_by(|it| &it.1.code).map(|(cpus, warning)| {
        let alike = || warnings.iter().filter(|it| it.1.code == warning.code);
        let others = alike().map(|it| it.0).filter(|it| it != cpus).dedup().join(", ");
        match others.is_empty() {
            _ if alike().filter(|it| it.1 == *warning).count() == limits => warning.clone(),
            true => warning.about(&format!("at {cpus}")),
            false => warning.about(&format!("at {cpus}, and much the same at {others}")),
        }
    });
    firsts.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::beans;

    #[test]
    fn a_boost_is_offered_only_for_a_gain_that_a_probe_would_notice() {
        let has_boost = |[small, large]: [i64; 2]| {
            let limits = [(500, small), (1000, large)]
                .map(|(cpus, total)| (Cpus::from_millis(cpus), beans(total, &[], &[])));
            let question =
                Question { pick: Some(limits[0].0), margin: 1.0, budgets: vec![], present: None };
            Sizing::of(&limits, None, question).proposal.unwrap().boost.is_some()
        };
        assert_eq!([[2500, 1500], [20, 10], [10_000, 8500]].map(has_boost), [true, false, false]);
    }
}
