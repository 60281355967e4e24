//! The report of `bisect`.

mod chart;
pub mod json;

use std::io::{self, Write};

use super::wording::{self, percent};
use super::{diff, work};
use crate::analysis::stats::verdict::Verdict;
use crate::experiment::bisect::results::{Bisection, Culprit, Rise, Tried};
use crate::model::{Commit, Measure, Warning, share};
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Tone};
use crate::render::reportable::{Contents, Reportable};
use crate::text::phrases::{capitalized, count};

const SIDES: [&str; 2] = ["the earlier commit", "the later commit"];
const LONGEST_SUBJECT: usize = 50;

/// A share that is further than this from the whole is worth a sentence.
const NOT_ALL: f64 = 0.25;

impl Reportable for Bisection {
    fn document(&self) -> Document {
        let mut document = Document::default();
        let found = self.culprits.iter().flat_map(|it| finding(self, it));
        let ends = [&self.line[0], &self.line[self.line.len() - 1]].map(Commit::short);
        let whole = self
            .whole
            .as_ref()
            .map(|it| format!("From {} to {}: {}.", ends[0], ends[1], rise(self, it)));
        let facts = [
            count(self.line.len() as u64 - 1, "commit"),
            format!("{} tried", self.tried.len()),
            count(self.starts, "start"),
        ];
        let rest =
            whole.map(|it| (it, Tone::Plain)).into_iter().chain([(facts.join(" · "), Tone::Faint)]);
        document.lines(found.chain(remainder(self)).chain(rest));

        for culprit in &self.culprits {
            let Some(moved) = &culprit.diff else { continue };
            let name = culprit.commits.last().map_or("", Commit::short);
            document.line(
                (self.culprits.len() > 1).then(|| format!("What moved up to {name}:")),
                Tone::Strong,
            );
            diff::add_environment(&mut document, moved, diff::IN_TIME);
            work::add(&mut document, moved, None, diff::IN_TIME, SIDES);
            // The times of two starts are mostly noise.
            let add = if matches!(self.measure, Measure::Allocated | Measure::Loaded) {
                diff::add_structure
            } else {
                diff::add_changes
            };
            add(&mut document, moved, None, diff::IN_TIME);
        }
        add_tried(&mut document, self);
        document
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        json::write(self, out)
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn contents(&self) -> Contents<'_> {
        Contents { answer: Some("Bisect"), chart: chart::of(self), ..Contents::default() }
    }
}

fn subject(commit: &Commit) -> String {
    match commit.subject.char_indices().nth(LONGEST_SUBJECT) {
        Some((at, _)) => format!("{}…", &commit.subject[..at]),
        None => commit.subject.clone(),
    }
}

fn rise(
    Bisection { measure, step, words, .. }: &Bisection,
    Rise { before, after, finding, .. }: &Rise,
) -> String {
    let of_step =
        step.as_ref().map(|step| format!(" of {}", wording::label(step))).unwrap_or_default();
    let change = match finding {
        Some(it) if it.interval.is_some() => {
            format!(
                " ({}; {} in {})",
                wording::change(it.ratio),
                wording::interval(it.interval),
                count(it.pairs.len() as u64, "pair")
            )
        }
        _ if *before > 0 => format!(" ({})", wording::change(share(*after, *before))),
        _ => String::new(),
    };
    format!(
        "{}{of_step} {} → {}{change}",
        words.name_of(*measure),
        measure.amount(*before),
        measure.amount(*after)
    )
}

fn finding(bisection: &Bisection, culprit: &Culprit) -> [(String, Tone); 2] {
    let Culprit { good, commits, merge, share, .. } = culprit;
    let merge = merge.as_ref().map(|it| format!(", merged by {}", it.short())).unwrap_or_default();
    let verb = if matches!(bisection.measure, Measure::Allocated | Measure::Loaded) {
        "added work to"
    } else {
        "slowed"
    };
    let headline = match culprit.commit() {
        Some(commit) => (
            format!("{} {verb} the start: \"{}\"{merge}", commit.short(), subject(commit)),
            Tone::Bad,
        ),
        None => {
            let range = format!("{}..{}", good.short(), commits.last().map_or("", Commit::short));
            (
                format!(
                    "One of the {} commits {range}{merge} {verb} the start: all but the last were skipped",
                    commits.len()
                ),
                Tone::Doubtful,
            )
        }
    };
    [
        headline,
        (
            format!(
                "{}, which is {} of the whole change.",
                capitalized(&rise(bisection, &culprit.rise)),
                percent(*share)
            ),
            Tone::Plain,
        ),
    ]
}

/// What the culprits leave unsaid.
fn remainder(Bisection { whole, open, culprits, .. }: &Bisection) -> Option<(String, Tone)> {
    let left = 1.0 - culprits.iter().map(|it| it.share).sum::<f64>();
    let line = match (whole.as_ref().map(|it| it.verdict), open) {
        (None, _) => "No commit: the search ended before the ends were compared".to_owned(),
        (_, Some(open)) => format!(
            "The search ended with {} left: {}..{}",
            count(open.len() as u64 - 1, "commit"),
            open[0].short(),
            open[open.len() - 1].short()
        ),
        (Some(Verdict::Same), _) => {
            return Some(("No commit: the ends do not differ".to_owned(), Tone::Good));
        }
        (Some(Verdict::Faster), _) => {
            return Some(("No commit: the later end is the faster".to_owned(), Tone::Good));
        }
        (Some(Verdict::Inconclusive), _) => {
            "No commit: the ends could not be told apart. A higher --max-pairs sees less."
                .to_owned()
        }
        _ if culprits.is_empty() => {
            "No commit was confirmed: the change is spread over many, or lost in the noise"
                .to_owned()
        }
        _ if left >= NOT_ALL => format!("No commit was confirmed for the other {}.", percent(left)),
        _ if left <= -NOT_ALL => {
            "That is more than the whole: other commits took some back, or it is noise.".to_owned()
        }
        _ => return None,
    };
    Some((line, Tone::Doubtful))
}

fn add_tried(document: &mut Document, bisection: &Bisection) {
    let Bisection { measure, tried, culprits, words, .. } = bisection;
    let has_risen = bisection.whole.as_ref().is_some_and(|it| it.verdict == Verdict::Slower);
    let title =
        if *measure == Measure::Loaded { words.loaded[1] } else { measure.definition().name };
    let rows = tried.iter().map(|Tried { commit, starts, amount, place, skip }| {
        let verdict = match (skip, place) {
            (Some(why), _) => Cell::Text(format!("skipped: {why}"), Tone::Doubtful),
            _ if culprits.iter().any(|it| it.commit() == Some(commit)) => {
                Cell::Text("culprit".to_owned(), Tone::Bad)
            }
            (_, place) => Cell::faint(
                place.filter(|_| has_risen).map(|it| it.to_string()).unwrap_or_default(),
            ),
        };
        vec![
            Cell::plain(commit.short()),
            Cell::name(subject(commit)),
            amount.map_or(Cell::plain(""), |it| {
                Cell::Measure(measure.amount(it).to_string(), it as f64)
            }),
            Cell::faint(starts),
            verdict,
        ]
    });
    document.table(&[Left("Commits"), Left(""), Right(title), Right("starts"), Left("")], rows);
}
