//! Measures some remedies one by one. They share each round's start of the control.

use super::dropping::{self, is_a_gain};
use super::measurer::{Combination, Measurer, first_requests, no_time};
use super::results::{Dropped, Trial};
use crate::analysis::stats::verdict::{Count, Finding};
use crate::experiment::side::Side;
use crate::model::Recording;
use crate::runtime::tuner::{Difference, Fit, Rejection, Remedy};
use crate::text::phrases::some_of;

/// A remedy that may enter the best command.
pub struct Winner {
    pub combination: Combination,
    pub finding: Finding,
    pub recording: Recording,
}

/// Puts each remedy on top of `base`, in at most that share of the time that is left. The winners come with the
/// largest gain first.
pub fn run(
    measurer: &mut Measurer,
    base: Option<&Combination>,
    remedies: Vec<Remedy>,
    share: f64,
) -> (Vec<Trial>, Vec<Winner>) {
    let below = base.map_or(&[][..], |base| &base.remedies);
    let (mut trials, mut places, mut combinations) = (Vec::new(), Vec::new(), Vec::new());
    for remedy in remedies {
        let entered = measurer.tuner.fit(&remedy).map_err(Rejection::Skipped).and_then(|fit| {
            combinations
                .push(measurer.prepare([below, std::slice::from_ref(&remedy)].concat(), false)?);
            places.push((trials.len(), fit));
            Ok(())
        });
        trials.push(Trial::new(remedy, below, entered.err().unwrap_or_else(no_time)));
    }

    let (design, mut dropped) = (measurer.method.design, vec![None; combinations.len()]);
    let sides = measurer.measure(base, &combinations, share, |sides, at| {
        let (pairs, fit) = (sides[at].pairs_with(&sides[0]), places[at - 1].1);
        if design.is_settled(&pairs) || matches!(design.count, Count::Exactly(_)) {
            return design.is_settled(&pairs);
        }
        let is_idle = || fit.does_less && dropping::does_the_same(&design, &sides[0], &sides[at]);
        dropped[at - 1] = (fit.repackages.then(|| dropping::behind(sides, at)).flatten())
            .or_else(|| is_idle().then_some(Dropped::SameWork))
            .or_else(|| dropping::cannot_win(&design, &pairs).then_some(Dropped::CannotWin));
        // The ladder gives the leader its verdict.
        dropped[at - 1].is_some() || (fit.repackages && dropping::leads(sides, at))
    });

    let mut winners = Vec::new();
    let entered = places.into_iter().zip(combinations).zip(dropped).zip(&sides[1..]);
    for ((((at, fit), combination), dropped), side) in entered {
        let trial = &mut trials[at];
        (trial.dropped, trial.archive) = (dropped, combination.candidate.archive);
        trial.build = combination.candidate.build.clone();
        judge(measurer, trial, fit, [&sides[0], side]);
        // It is the noise that was too much, and the figure is worth its row.
        let seems_to_gain =
            |it: &Finding| it.interval.is_some() && it.ratio <= 1.0 - design.min_change;
        trial.dropped.take_if(|it| {
            matches!(it, Dropped::CannotWin) && trial.result.as_ref().is_ok_and(seems_to_gain)
        });
        if trial.held_back.is_none()
            && trial.dropped.is_none()
            && let Some(finding) = trial.result.clone().ok().filter(is_a_gain)
            && let Some(recording) = side.recording.clone()
        {
            let combination = Combination { cost: side.cost, ..combination };
            winners.push(Winner { combination, finding, recording });
        }
    }
    winners.sort_by(|one, other| one.finding.ratio.total_cmp(&other.finding.ratio));
    (trials, winners)
}

fn judge(measurer: &Measurer, trial: &mut Trial, fit: Fit, [control, side]: [&Side; 2]) {
    trial.result = measurer.finding(control, side).map_err(|rejection| match &control.failure {
        Some(_) if side.failure.is_none() => {
            Rejection::Skipped(format!("a start with {} failed", control.name))
        }
        _ => rejection,
    });
    trial.remedy.changes_behaviour |= fit.is_generated;
    let Some(recording) = side.recording.as_ref().filter(|_| trial.result.is_ok()) else {
        return;
    };
    trial.first_request = first_requests([control, side]);
    trial.difference = measurer.tuner.difference(recording.reported());
    if fit.is_generated && trial.difference != Difference::default() {
        let Difference { lost_beans, lost_endpoints, new_beans, .. } = &trial.difference;
        let names = some_of(&[&lost_beans[..], lost_endpoints, new_beans].concat(), ", ");
        trial.result =
            Err(Rejection::Failed(format!("it differs from the plain start in {names}")));
    } else if trial.result.as_ref().is_ok_and(is_a_gain) {
        trial.held_back = reason_to_hold_back(trial, &measurer.method.allowed);
    }
}

/// A remedy that loses something of the application's own changes behaviour, whatever it claims.
fn reason_to_hold_back(trial: &Trial, allowed: &[String]) -> Option<String> {
    let Trial { remedy, difference, .. } = trial;
    let lost = difference.lost_own_bean.as_ref().map(|it| format!("with it the bean {it} is gone"));
    let is_of_family = remedy.family.is_some_and(|family| allowed.iter().any(|it| it == family));
    let changes = remedy.changes_behaviour && !is_of_family;
    let reason = lost.or(changes.then(|| "it changes behaviour".to_owned()));
    reason.filter(|_| !allowed.iter().any(|name| remedy.is_called(name)))
}
