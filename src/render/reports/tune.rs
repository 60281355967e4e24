//! The report of `tune`.

use std::io::{self, Write};

use super::tune_json::{self, remark};
use super::wording::{self, change, label_cell, millis_cell};
use super::{compare, requests};
use crate::analysis::stats::verdict::Verdict;
use crate::experiment::tune::{Best, Dropped, Rung, Trial, Tuning};
use crate::model::{Nanos, Warning};
use crate::render::chart::{Bars, Chart};
use crate::render::document::Column::{self, Left, Right};
use crate::render::document::{Cell, Document, Tone};
use crate::render::reportable::{Contents, Reportable};
use crate::runtime::tuner::{Difference, Rejection};
use crate::text::phrases::count;

impl Reportable for Tuning {
    fn document(&self) -> Document {
        let mut document = Document::default();
        let facts =
            [Some(wording::environment(&self.environment)), Some(count(self.starts, "start"))];
        document.lines(answer(self).into_iter().chain([(wording::join(facts), Tone::Faint)]));

        let rungs = self.best.ladder.iter().filter(|_| self.best.ladder.len() > 1).map(rung);
        let columns = [
            Left("Step by step"),
            Right("ready ms"),
            Right("adds"),
            Right("in all"),
            Left("price"),
        ];
        add_table(&mut document, columns, rungs);
        add_trials(&mut document, self);
        document.lines(self.notes.iter().map(|note| (note.clone(), Tone::Plain)));

        let command = &self.best.command;
        document.verbatim("The best command", vec![command.line.clone()]);
        let variables = (!command.variables.is_empty()).then(|| {
            format!(
                "It needs these variables, which are not written down: {}.",
                command.variables.join(", ")
            )
        });
        let files = format!(
            "As a script it is {}, and for an image there is {}.",
            command.script.display(),
            command.dockerfile.display()
        );
        document.lines(
            variables.map(|line| (line, Tone::Doubtful)).into_iter().chain([(files, Tone::Faint)]),
        );

        // Of code that is in the best command, or else of code that would have helped.
        let held_back = self.trials.iter().filter(|it| it.held_back.is_some()).map(|it| &it.build);
        if let Some(lines) =
            [&self.best.build].into_iter().chain(held_back).find(|it| !it.is_empty())
        {
            document.verbatim("Spring AOT in your own build", lines.clone());
        }

        let culprits = self.culprits.iter().map(|culprit| {
            vec![
                label_cell(&culprit.label),
                millis_cell(culprit.self_time, Tone::Plain),
                Cell::plain(&culprit.advice),
            ]
        });
        document.table(
            &[
                Left("What no flag cures"),
                Right("self ms"),
                Left("could it start in the background?"),
            ],
            culprits,
        );
        document
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        tune_json::write(self, out)
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn contents(&self) -> Contents<'_> {
        Contents { answer: Some("Tune"), chart: ladder(&self.best), ..Contents::default() }
    }
}

/// Each rung is the given start's time by its own ratio, which a drifting machine does not move.
fn ladder(Best { ladder, .. }: &Best) -> Option<Chart> {
    let given = ladder.last()?.whole.medians()[0];
    let rungs = ladder.iter().map(|it| {
        (format!("+ {}", it.remedy.name), Nanos((given.0 as f64 * it.whole.ratio) as i64))
    });
    let all = [("as given".to_owned(), given)].into_iter().chain(rungs);
    Some(Chart::Bars(Bars::of(
        "The ladder",
        all.map(|(name, time)| (name, Nanos::ZERO..time)).collect(),
    )))
}

fn answer(Tuning { best, given, .. }: &Tuning) -> Vec<(String, Tone)> {
    let Some(finding) = &best.finding else {
        return vec![(
            format!("Ready in {given}, and no remedy that may be used was shown to help"),
            Tone::Strong,
        )];
    };
    let [given, tuned] = finding.medians();
    let headline =
        format!("{given} → {tuned} with {}: {}", best.remedies.join(" + "), change(finding.ratio));
    let pairs = count(finding.pairs.len() as u64, "pair");
    let how = match !best.ladder.is_empty() {
        true => format!("Measured afresh in {pairs}"),
        false => format!("Not measured afresh: this is from the {pairs} that chose it"),
    };
    let (evidence, tone) = match (finding.verdict, finding.interval) {
        (_, None) => (", too few for an interval".to_owned(), Tone::Doubtful),
        (Verdict::Faster, interval) => (format!(": {}", wording::interval(interval)), Tone::Good),
        (_, interval) => (
            format!(": {}, which does not confirm it", wording::interval(interval)),
            Tone::Doubtful,
        ),
    };
    vec![(headline, tone), (format!("{how}{evidence}."), Tone::Plain)]
}

/// Its cells, and its first request.
type Row = (Vec<Cell>, Option<[Nanos; 2]>);

/// The first request is a price too, and stands before the others.
fn add_table(document: &mut Document, columns: [Column; 5], rows: impl Iterator<Item = Row>) {
    let (mut columns, mut rows) = (columns.to_vec(), Vec::from_iter(rows));
    if rows.iter().any(|(_, request)| request.is_some()) {
        let at = columns.len() - 1;
        columns.insert(at, Right("first request"));
        rows.iter_mut()
            .for_each(|(cells, request)| cells.insert(at, requests::price_cell(*request)));
    }
    document.table(&columns, rows.into_iter().map(|(cells, _)| cells));
}

fn rung(Rung { remedy, whole, step, first_request }: &Rung) -> Row {
    let cells = vec![
        Cell::name(&remedy.name),
        millis_cell(whole.medians()[1], Tone::Plain),
        Cell::Change(change(step.ratio), step.ratio - 1.0),
        Cell::plain(change(whole.ratio)),
        Cell::faint(remedy.price),
    ];
    (cells, *first_request)
}

fn add_trials(document: &mut Document, Tuning { trials, best, .. }: &Tuning) {
    let base = trials.iter().find_map(|trial| trial.on_top_of.first());
    for (title, is_on_top) in [("Remedies", false), ("On top of the best of those", true)] {
        let alike = trials.iter().filter(|it| it.on_top_of.is_empty() != is_on_top);
        let title = if base.is_some() && !is_on_top { "Packagings" } else { title };
        let columns = [Left(title), Right("change"), Left("interval"), Left(""), Left("price")];
        add_table(
            document,
            columns,
            alike.filter_map(|trial| Some((row(trial, best)?, trial.first_request))),
        );
    }
    let is_said_in_its_row = |it: &Trial| {
        matches!(it.dropped, Some(Dropped::Behind(_)))
            || (it.held_back.is_some() && it.difference == Difference::default())
    };
    let remarks = trials.iter().filter(|it| !is_said_in_its_row(it)).filter_map(|trial| {
        let is_idle = trial.dropped.is_some() || matches!(trial.result, Err(Rejection::Skipped(_)));
        let tone = if is_idle { Tone::Faint } else { Tone::Plain };
        Some(vec![Cell::name(&trial.remedy.name), Cell::Text(remark(trial)?, tone)])
    });
    document.table(&[Left("Remarks"), Left("")], remarks);
}

/// A remedy that was dropped for too little gain has one only for its first request: its figure is mostly noise.
fn row(trial: &Trial, best: &Best) -> Option<Vec<Cell>> {
    let (name, finding) = (&trial.remedy.name, trial.result.as_ref().ok());
    let tone = match &trial.result {
        Err(Rejection::Skipped(_)) => return None,
        _ if matches!(trial.dropped, Some(Dropped::SameWork | Dropped::CannotWin)) => {
            let [change, interval, word, price] =
                ["", "", "dropped", trial.remedy.price].map(Cell::faint);
            return trial
                .first_request
                .map(|_| vec![Cell::name(name), change, interval, word, price]);
        }
        Err(_) => Tone::Bad,
        Ok(finding) => compare::tone(finding.verdict),
    };
    let word = match (&trial.dropped, trial.verdict()) {
        (Some(Dropped::Behind(other)), _) => format!("behind {other}"),
        (_, verdict) if best.remedies.contains(name) => format!("{verdict}, chosen"),
        (_, verdict) if trial.held_back.is_some() => format!("{verdict}, needs --allow"),
        (_, verdict) => verdict,
    };
    Some(vec![
        Cell::name(name),
        finding.map_or(Cell::plain(""), |it| Cell::Change(change(it.ratio), it.ratio - 1.0)),
        Cell::faint(wording::interval(finding.and_then(|finding| finding.interval))),
        Cell::Text(word, tone),
        Cell::faint(trial.remedy.price),
    ])
}
