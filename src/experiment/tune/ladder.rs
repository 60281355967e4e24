//! Measures the winners afresh, each on top of those before it, since the pairs that chose them flatter them.

use super::results::Rung;
use super::rounds::{Entrant, Rounds, first_requests};
use crate::analysis::stats::verdict::Verdict;
use crate::model::Recording;
use crate::runtime::tuner::{Rejection, Remedy};

pub struct Ladder {
    pub rungs: Vec<Rung>,
    /// Of the last rung. None where there is none.
    pub top: Option<(Entrant, Recording)>,
    /// Whether not even the first could be measured.
    pub is_out_of_time: bool,
    pub notes: Vec<String>,
}

/// `screened` is how many of the first remedies have been started together.
pub fn climb(rounds: &mut Rounds, remedies: Vec<Remedy>, screened: usize) -> Ladder {
    let (mut entrants, mut notes) = (Vec::<Entrant>::new(), Vec::new());
    for remedy in remedies {
        let mut all = entrants.last().map_or(Vec::new(), |below| below.remedies.clone());
        all.push(remedy);
        match rounds.prepare(all.clone(), all.len() > screened) {
            Ok(entrant) => entrants.push(entrant),
            Err(rejection) => notes.push(note(&all, rejection)),
        }
    }
    let design = rounds.method.design;
    let sides = rounds.measure(None, &entrants, 1.0, |sides, at| {
        design.is_settled(&sides[at].pairs_with(&sides[0]))
    });

    let (mut rungs, mut is_out_of_time) = (Vec::new(), entrants.is_empty());
    for (at, entrant) in entrants.iter().enumerate() {
        let [whole, step] = [0, at].map(|below| rounds.finding(&sides[below], &sides[at + 1]));
        match whole.and_then(|whole| Ok((whole, step?))) {
            Ok((whole, step)) => {
                let first_request = first_requests([&sides[0], &sides[at + 1]]);
                rungs.push(Rung {
                    remedy: entrant.remedies[at].clone(),
                    whole,
                    step,
                    first_request,
                })
            }
            Err(rejection) => {
                is_out_of_time = at == 0 && matches!(rejection, Rejection::Skipped(_));
                notes.extend(
                    (!is_out_of_time || entrants.len() > 1)
                        .then(|| note(&entrant.remedies, rejection)),
                );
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
    let top = rungs.len().checked_sub(1).map(|at| entrants.swap_remove(at));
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
