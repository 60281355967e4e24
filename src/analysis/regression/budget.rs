//! The most that a start, or a part of it, may take.

use std::str::FromStr;

use super::bean_gates::Judgement;
use super::requests;
use crate::analysis::stats::median::median;
use crate::model::{Clock, Nanos, Recording, Run, SourceKind};
use crate::text::phrases::some_of;

const FORMS: &str = "write a duration, MARK..MARK=DURATION or first-request=DURATION";
const CUT_LOG: &str = "the log lacks the line `process`, so the start's beginning is not known\n\
                       Give the log from its first line, or a budget between two marks.";

#[derive(Clone, Debug)]
pub struct Budget {
    of: Part,
    most: Nanos,
}

#[derive(Clone, Debug)]
enum Part {
    Whole,
    /// Two marks.
    Between(String, String),
    /// Each of them.
    FirstRequest,
}

impl FromStr for Budget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((part, most)) = text.rsplit_once('=') else {
            return Ok(Self { of: Part::Whole, most: text.parse()? });
        };
        let or = |mark: &str, default: &str| {
            if mark.trim().is_empty() { default } else { mark.trim() }.to_owned()
        };
        let of = match part.split_once("..") {
            Some((from, to)) => Part::Between(or(from, "start"), or(to, "ready")),
            None if part.trim() == "first-request" => Part::FirstRequest,
            None => return Err(FORMS.to_owned()),
        };
        Ok(Self { of, most: most.parse()? })
    }
}

impl Part {
    /// Each with what a sentence calls it.
    fn times(&self, recording: &Recording) -> Result<Vec<(String, Nanos)>, String> {
        let run = recording.reported();
        let lacks_its_zero =
            recording.head.source == SourceKind::Events && run.clock != Clock::Process;
        let is_zero = |name: &str| name == "start" && run.marks.iter().all(|it| it.name != name);
        Ok(match self {
            Self::Whole if lacks_its_zero => return Err(CUT_LOG.to_owned()),
            Self::Between(from, _) if lacks_its_zero && is_zero(from) => {
                return Err(CUT_LOG.to_owned());
            }
            Self::Whole => vec![("the start".to_owned(), run.total)],
            Self::Between(from, to) => {
                let times = recording.runs().iter().map(|run| stretch(run, from, to));
                let time = median(times.collect::<Result<Vec<_>, _>>()?).unwrap_or_default();
                vec![(format!("{from}..{to}"), time)]
            }
            Self::FirstRequest => {
                let all = requests::all_medians(recording)?.into_iter();
                all.map(|(path, times)| (format!("the first request for {path}"), times.first))
                    .collect()
            }
        })
    }
}

pub fn judge(budgets: &[Budget], recording: &Recording) -> Judgement {
    if budgets.is_empty() {
        return Err("no --budget is given".to_owned());
    }
    let (mut passed, mut messages) = (true, Vec::new());
    for Budget { of, most } in budgets {
        for (what, took) in of.times(recording)? {
            passed &= took <= *most;
            messages.push(match took <= *most {
                true => format!("{what} took {took} of {most}"),
                false => format!("{what} took {took}, which is {} over {most}", took - *most),
            });
        }
    }
    Ok((passed, messages.join("; ")))
}

/// `start` and `ready` are the run's two ends, unless it has marks of those names.
fn stretch(run: &Run, from: &str, to: &str) -> Result<Nanos, String> {
    let at = |name: &str| match (run.marks.iter().find(|mark| mark.name == name), name) {
        (Some(mark), _) => Ok(mark.at),
        (None, "start") => Ok(Nanos::ZERO),
        (None, "ready") => Ok(run.total),
        (None, _) => {
            let marks = run.marks.iter().map(|mark| mark.name.clone());
            let known: Vec<_> = marks.chain(["start".to_owned(), "ready".to_owned()]).collect();
            Err(format!("a run has no mark `{name}`\nIt has: {}", some_of(&known, ", ")))
        }
    };
    let took = at(to)? - at(from)?;
    let reversed = || format!("the mark `{to}` comes before `{from}`");
    if took < Nanos::ZERO { Err(reversed()) } else { Ok(took) }
}
