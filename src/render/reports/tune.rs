//! The report of `tune`.

use std::io::{self, Write};
use std::iter::chain;

use super::compare;
use super::tune_json::{self, remark};
use super::wording::{self, change, label_cell, time_cell};
use crate::analysis::stats::verdict::Verdict;
use crate::experiment::tune::{Best, Dropped, FirstRequest, Rung, Trial, Tuning};
use crate::model::{Nanos, Warning};
use crate::render::chart::Bars;
use crate::render::document::Column::{self, Left, Right};
use crate::render::document::{Cell, Document, Line, Tone};
use crate::render::reportable::{Contents, Reportable};
use crate::runtime::tuner::{Difference, Rejection};
use crate::text::phrases::count;
use crate::text::shell;

impl Reportable for Tuning {
    fn document(&self) -> Document {
        let Self { best, environment, starts, .. } = self;
        let facts = [Some(wording::environment(environment)), Some(count(starts, "start"))];
        let mut document = Document::of(chain(answer(self), [(wording::join(facts), Tone::Faint)]));

        let command = &best.command;
        let apply = command
            .patch
            .iter()
            .map(|it| format!("git apply {}", shell::quote(&it.to_string_lossy())));
        document.verbatim("The best command", apply.chain([command.line.clone()]).collect());
        let variables = (!command.variables.is_empty()).then(|| {
            let names = command.variables.join(", ");
            format!("It needs these variables, which are not written down: {names}.")
        });
        let files =
            command.script.as_ref().zip(command.dockerfile.as_ref()).map(|(script, dockerfile)| {
                format!(
                    "It is saved as the script {}, and the steps for an image are in {}.",
                    script.display(),
                    dockerfile.display()
                )
            });
        document.paragraph([(variables, Tone::Doubtful), (files, Tone::Faint)]);

        let rungs = best.ladder.iter().filter(|_| best.ladder.len() > 1).map(|it| rung(it, self));
        let columns = [Left("Step by step"), Right("ready"), Right("adds"), Right("in all")];
        add_table(&mut document, columns, rungs);
        add_trials(&mut document, self);
        document.lines(self.notes.iter().map(|note| (note.clone(), Tone::Plain)));

        // Of code that is in the best command, or else of code that would have helped.
        let held_back = self.trials.iter().filter(|it| it.held_back.is_some()).map(|it| &it.build);
        let build = chain([&best.build], held_back).find(|it| !it.is_empty());
        document.verbatim("Spring AOT in your own build", build.cloned().unwrap_or_default());

        let culprits = self.culprits.iter().map(|it| {
            let time = time_cell(it.self_time, Tone::Plain);
            vec![label_cell(&it.label), time, Cell::plain(&it.advice)]
        });
        let advice = Left(self.culprits.first().map_or("", |it| it.question));
        document.table(&[Left("What needs a change to the code"), Right("self"), advice], culprits);
        document
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        tune_json::write(self, out)
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn contents(&self) -> Contents<'_> {
        Contents {
            answer: Some("Tune"),
            chart: ladder(self),
            has_snippet: true,
            ..Contents::default()
        }
    }
}

fn ladder(tuning @ Tuning { best, given, .. }: &Tuning) -> Option<Bars> {
    best.ladder.last()?;
    let rungs =
        best.ladder.iter().map(|it| (format!("+ {}", it.remedy.name), tuning.time_with(&it.whole)));
    let all = chain([("as given".to_owned(), *given)], rungs);
    let spans = all.map(|(name, time)| (name, Nanos::ZERO..time));
    Some(Bars::of("The ladder", spans.collect()))
}

fn answer(tuning @ Tuning { best, given, .. }: &Tuning) -> Vec<Line> {
    let Some(finding) = &best.finding else {
        let line = format!("Ready in {given}, and no allowed remedy was shown to help");
        return vec![(line, Tone::Strong)];
    };
    let tuned = tuning.time_with(finding);
    let headline =
        format!("{given} → {tuned} with {}: {}", best.remedies.join(" + "), change(finding.ratio));
    let pairs = count(finding.pairs.len(), "pair");
    let how = match best.ladder.is_empty() {
        true => format!("Not measured afresh: this is from the {pairs} that chose it"),
        false => format!("Measured afresh in {pairs}"),
    };
    let interval = wording::interval(finding.interval);
    let (evidence, tone) = match (finding.verdict, finding.interval) {
        (_, None) => (", too few for an interval".to_owned(), Tone::Doubtful),
        (Verdict::Faster, _) => (format!(": {interval}"), Tone::Good),
        _ => (format!(": {interval}, which does not confirm it"), Tone::Doubtful),
    };
    vec![(headline, tone), (format!("{how}{evidence}."), Tone::Plain)]
}

type Row = (Vec<Cell>, Option<FirstRequest>);

/// The first request is a price too, and stands before the others.
fn add_table(document: &mut Document, columns: [Column; 4], rows: impl Iterator<Item = Row>) {
    let (at, mut columns, mut rows) = (columns.len(), columns.to_vec(), Vec::from_iter(rows));
    if rows.iter().any(|(_, request)| request.is_some()) {
        columns.push(Right("first request"));
        for (cells, request) in &mut rows {
            let times = request.map(|it| format!("{} → {}", it.without_ns, it.first_ns));
            cells.insert(at, Cell::plain(times.unwrap_or_default()));
        }
    }
    columns.push(Left("price"));
    document.table(&columns, rows.into_iter().map(|(cells, _)| cells));
}

fn rung(Rung { remedy, whole, step, first_request }: &Rung, tuning: &Tuning) -> Row {
    let cells = vec![
        Cell::name(&remedy.name),
        time_cell(tuning.time_with(whole), Tone::Plain),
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
        let rows = alike.filter_map(|trial| Some((row(trial, best)?, trial.first_request)));
        add_table(document, [Left(title), Right("change"), Left("interval"), Left("")], rows);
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
            let cells = ["", "", "dropped", trial.remedy.price].map(Cell::faint);
            return trial.first_request.map(|_| chain([Cell::name(name)], cells).collect());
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
