//! Measures the winners afresh, each on top of those before it, since the pairs that chose them flatter them.

use super::measurer::{Combination, Measurer, first_requests};
use super::results::Rung;
use crate::analysis::stats::verdict::Verdict;
use crate::model::Recording;
use crate::runtime::tuner::{Rejection, Remedy};

pub struct Ladder {
    pub rungs: Vec<Rung>,
    /// Of the last rung. None where there is none.
    pub top: Option<(Combination, Recording)>,
    /// Whether not even the first could be measured.
    pub is_out_of_time: bool,
    pub notes: Vec<String>,
}

/// `already_tried` is how many of the first remedies have been started together.
pub fn climb(measurer: &mut Measurer, remedies: Vec<Remedy>, already_tried: usize) -> Ladder {
    let (mut combinations, mut notes) = (Vec::<Combination>::new(), Vec::new());
    for remedy in remedies {
        let mut all = combinations.last().map_or(Vec::new(), |below| below.remedies.clone());
        all.push(remedy);
        match measurer.prepare(all.clone(), all.len() > already_tried) {
            Ok(combination) => combinations.push(combination),
            Err(rejection) => notes.push(note(&all, rejection)),
        }
    }
    let design = measurer.method.design;
    let sides = measurer.measure(None, &combinations, 1.0, |sides, at| {
        design.is_settled(&sides[at].pairs_with(&sides[0]))
    });

    let (mut rungs, mut is_out_of_time) = (Vec::new(), combinations.is_empty());
    for (at, combination) in combinations.iter().enumerate() {
        let [whole, step] = [0, at].map(|below| measurer.finding(&sides[below], &sides[at + 1]));
        match (whole, step) {
            (Ok(whole), Ok(step)) => {
                let remedy = combination.remedies[at].clone();
                let first_request = first_requests([&sides[0], &sides[at + 1]]);
                rungs.push(Rung { remedy, whole, step, first_request });
            }
            (Err(rejection), _) | (_, Err(rejection)) => {
                is_out_of_time = at == 0 && matches!(rejection, Rejection::Skipped(_));
                if !is_out_of_time || combinations.len() > 1 {
                    notes.push(note(&combination.remedies, rejection));
                }
                break;
            }
        }
    }
    let adds_nothing = |it: &mut Rung| {
        it.step.ratio >= 1.0 || it.whole.ratio >= 1.0 || it.whole.verdict == Verdict::Same
    };
    while let Some(rung) = rungs.pop_if(adds_nothing) {
        notes.push(format!("Measured afresh, {} showed no gain.", rung.remedy.name));
    }
    let top = rungs.len().checked_sub(1).map(|at| combinations.swap_remove(at));
    Ladder { top: top.zip(sides[rungs.len()].recording.clone()), rungs, is_out_of_time, notes }
}

fn note(remedies: &[Remedy], rejection: Rejection) -> String {
    let names = Vec::from_iter(remedies.iter().map(|it| &*it.name)).join(" + ");
    match rejection {
        Rejection::Failed(why) => format!("The command with {names} failed: {why}"),
        Rejection::Unused => format!("The command with {names} ran without its archive."),
        Rejection::Skipped(why) => format!("The command with {names} was skipped: {why}."),
    }
}
