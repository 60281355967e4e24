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
use crate::render::document::{Cell, Document, Line, Tone};
use crate::render::reportable::{Contents, Reportable};
use crate::text::phrases::{capitalized, count, optional};

/// A share that is further than this from the whole is worth a sentence.
const NOT_ALL: f64 = 0.25;

impl Reportable for Bisection {
    fn document(&self) -> Document {
        let Self { line, tried, starts, measure, .. } = self;
        let found = self.culprits.iter().flat_map(|it| finding(self, it));
        let [good, bad] = [&line[0], &line[line.len() - 1]].map(Commit::short);
        let whole = self.whole.as_ref().map(|it| rise(self, it));
        let whole = whole.map(|rise| (format!("From {good} to {bad}: {rise}."), Tone::Plain));
        let (commits, starts) = (count(line.len() - 1, "commit"), count(starts, "start"));
        let facts = (format!("{commits} · {} tried · {starts}", tried.len()), Tone::Faint);
        let mut document = Document::of(found.chain(remainder(self)).chain(whole).chain([facts]));

        for culprit in &self.culprits {
            let Some(moved) = &culprit.diff else { continue };
            let name = culprit.commits.last().map_or("", Commit::short);
            let title = (self.culprits.len() > 1).then(|| format!("What moved up to {name}:"));
            document.line(title, Tone::Strong);
            diff::add_environment(&mut document, moved, diff::IN_TIME);
            work::add(&mut document, moved, None, diff::IN_TIME, json::SIDES);
            // The times of two starts are mostly noise.
            let add = if is_count(*measure) { diff::add_structure } else { diff::add_changes };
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

fn is_count(measure: Measure) -> bool {
    matches!(measure, Measure::Allocated | Measure::Loaded)
}

fn rise(
    bisection: &Bisection,
    &Rise { before, after, starts, ratio, low, high, .. }: &Rise,
) -> String {
    let Bisection { measure, step, words, .. } = bisection;
    let of_step = optional(step.as_ref().map(|step| format!(" of {}", wording::label(step))));
    let change = match (ratio, low.zip(high)) {
        (Some(ratio), interval @ Some(_)) => {
            let (change, interval) = (wording::change(ratio), wording::interval(interval));
            format!(" ({change}; {interval} in {})", count(starts, "pair"))
        }
        _ if before > 0 => format!(" ({})", wording::change(share(after, before))),
        _ => String::new(),
    };
    let [before, after] = [before, after].map(|it| measure.amount(it));
    format!("{}{of_step} {before} → {after}{change}", words.name_of(*measure))
}

fn finding(bisection: &Bisection, culprit: &Culprit) -> [Line; 2] {
    let Culprit { good, commits, merge, share, .. } = culprit;
    let merge = optional(merge.as_ref().map(|it| format!(", merged by {}", it.short())));
    let verb = if is_count(bisection.measure) { "added work to" } else { "slowed" };
    let headline = match culprit.commit() {
        Some(it) => {
            (format!("{} {verb} the start: \"{}\"{merge}", it.short(), it.subject), Tone::Bad)
        }
        None => {
            let range = format!("{}..{}", good.short(), commits.last().map_or("", Commit::short));
            let which = format!("One of the {} commits {range}{merge}", commits.len());
            (format!("{which} {verb} the start: all but the last were skipped"), Tone::Doubtful)
        }
    };
    let (rise, share) = (capitalized(&rise(bisection, &culprit.rise)), percent(*share));
    [headline, (format!("{rise}, which is {share} of the whole change."), Tone::Plain)]
}

/// What the culprits leave unsaid.
fn remainder(Bisection { whole, open, culprits, .. }: &Bisection) -> Option<Line> {
    let left = 1.0 - culprits.iter().map(|it| it.share).sum::<f64>();
    let none = |why| Some((format!("No commit: {why}"), Tone::Good));
    let line = match (whole.map(|it| it.verdict), open) {
        (None, _) => "No commit: the search ended before the ends were compared",
        (_, Some(open)) => {
            let range = format!("{}..{}", open[0].short(), open[open.len() - 1].short());
            &format!("The search ended with {} left: {range}", count(open.len() - 1, "commit"))
        }
        (Some(Verdict::Same), _) => return none("the ends do not differ"),
        (Some(Verdict::Faster), _) => return none("the later end is the faster"),
        (Some(Verdict::Inconclusive), _) => {
            "No commit: the first and the last could not be told apart. To detect a smaller change, raise --max-pairs."
        }
        _ if culprits.is_empty() => {
            "No commit was confirmed: the change is spread over many, or lost in the noise"
        }
        _ if left >= NOT_ALL => {
            &format!("No commit was confirmed for the other {}.", percent(left))
        }
        _ if left <= -NOT_ALL => {
            "That is more than the whole: other commits took some back, or it is noise."
        }
        _ => return None,
    };
    Some((line.to_owned(), Tone::Doubtful))
}

fn add_tried(document: &mut Document, bisection: &Bisection) {
    let Bisection { measure, tried, culprits, words, .. } = bisection;
    let has_risen = bisection.whole.as_ref().is_some_and(Rise::is_shown);
    let title =
        if *measure == Measure::Loaded { words.loaded[1] } else { measure.definition().name };
    let rows = tried.iter().map(|Tried { commit, starts, amount, place, skipped }| {
        let verdict = match (skipped, place) {
            (Some(why), _) => Cell::Text(format!("skipped: {why}"), Tone::Doubtful),
            _ if culprits.iter().any(|it| it.commit() == Some(commit)) => {
                Cell::Text("culprit".to_owned(), Tone::Bad)
            }
            (_, place) => Cell::optional(place.as_ref().filter(|_| has_risen)),
        };
        let amount = amount.map_or(Cell::plain(""), |it| Cell::amount(*measure, it));
        let (hash, subject) = (Cell::plain(commit.short()), Cell::name(&commit.subject));
        vec![hash, subject, amount, Cell::faint(starts), verdict]
    });
    document.table(&[Left("Commits"), Left(""), Right(title), Right("starts"), Left("")], rows);
}
