//! The report of `run` and `show` on one screen: the finding, the phases, the culprits and what to do next.

use std::cmp::Reverse;

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::culprits::{self, Row};
use super::{contexts, failure, finding, libraries, requests, summary, timeline, wording};
use crate::analysis::report::Report;
use crate::analysis::report::reasons::Ranked;
use crate::analysis::why::code::Method;
use crate::model::Nanos;
use crate::render::document::{Block, Cell, Document, Tone};
use crate::render::screen::{COLUMNS, FIRST_ROW, NEEDED, Rank, Screen, clipped, unbroken};
use crate::text::printable::printable;

/// A culprit ranks by its share of the start, in thousandths. This is added for the reader's own, and for the largest few.
const AHEAD: Rank = 1000;
const LARGEST: usize = 3;
/// Among those, the reader's own time counts so many times over.
const OWN_WEIGHT: Rank = 10;
/// Less is no culprit.
const LEAST: Rank = 5;
/// Between the culprits that are ahead and the others.
const OF_INTEREST: Rank = AHEAD;

const TIME_WIDTH: usize = 7;
const ARROW: &str = " → ";

/// None where a flag has asked for more.
pub fn document(report: &Report) -> Option<Document> {
    let (run, view) = (report.profile.run, report.view);
    let is_why = report.reasons.as_ref().is_some_and(|it| !it.sampling.is_light);
    if view.top.is_some() || view.tree.is_some() || view.modules || is_why || run.syscalls.is_some()
    {
        return None;
    }
    let (mut screen, finding) = (Screen::default(), finding::of(report));
    let (headline, tone) = summary::first_line(run);
    screen.line(headline, tone, NEEDED);
    screen.line(run.failure.as_ref().and_then(|it| it.reason.clone()), Tone::Plain, NEEDED);
    finding.sentences.into_iter().for_each(|it| screen.line(it, Tone::Plain, NEEDED));
    for line in [libraries::unused(report), summary::engine(report), summary::throttling(report)] {
        screen.line(line, Tone::Plain, FIRST_ROW);
    }
    screen.line(
        summary::runs(report).filter(|_| report.recording.runs().len() > 1),
        Tone::Plain,
        FIRST_ROW,
    );
    screen.line(phases(report), Tone::Plain, if run.is_ready() { NEEDED } else { OF_INTEREST });

    let mut more = Document::default();
    run.failure.iter().for_each(|it| failure::add(&mut more, report, it));
    requests::add(&mut more, report, None);
    contexts::add(&mut more, report, None);
    more.blocks.iter().for_each(|it| screen.add(it, |row| rank_in(it, row, run.is_ready())));
    let mut marks = Document::default();
    timeline::add(&mut marks, run, None);
    marks.blocks.iter().for_each(|it| screen.add(it, |_| NEEDED));
    add_culprits(&mut screen, report);

    screen.begin_block();
    screen.line(finding.next, Tone::Plain, NEEDED);
    let environment = wording::environment(&report.recording.head.environment);
    screen.line(clipped(&environment, COLUMNS), Tone::Faint, OF_INTEREST);
    Some(screen.finish(Some("--all shows every table, and --open shows the report as a page.")))
}

/// What went wrong comes before all culprits, and a request's parts stand among them.
fn rank_in(block: &Block, row: usize, is_ready: bool) -> Rank {
    let rows = match block {
        Block::Verbatim(title, lines) if title != failure::THROWN && title != failure::STACK => {
            lines.len()
        }
        Block::Table(table) if !is_ready => table.rows.len(),
        _ => 0,
    };
    // The last cause, the innermost step and the last output say most.
    let from_the_top = if rows > 0 { rows - 1 - row } else { row } as Rank;
    let is_output = matches!(block, Block::Verbatim(title, _) if title == failure::OUTPUT);
    match is_ready {
        true => FIRST_ROW - from_the_top * 600,
        false => 2 * FIRST_ROW - from_the_top - if is_output { 2 } else { 0 },
    }
}

/// A program's marks are its phases, and have their timeline.
fn phases(report: &Report) -> Option<String> {
    let (run, phases) = (report.profile.run, &report.profile.phases);
    let has_some =
        phases.len() > 1 && !run.is_suite() && (run.marks.is_empty() || run.bean_count.is_some());
    let mut all = phases.iter().map(|it| unbroken(&format!("{} {}", it.name, it.total)));
    has_some.then(|| format!("Phases: {}", all.join(", ")))
}

fn depth_of(row: &Row) -> usize {
    match row.cells[0] {
        Cell::Name(_, depth) | Cell::Path(_, depth) => depth,
        _ => 0,
    }
}

/// A step that is little but the program's own code gives its place to that code.
fn with_own_code_on_top(rows: Vec<Row>) -> Vec<Row> {
    let by_head = |rows: Vec<Row>| {
        let mut groups = Vec::<Vec<Row>>::new();
        for row in rows {
            match groups.last_mut().filter(|_| depth_of(&row) > 0) {
                Some(group) => group.push(row),
                None => groups.push(vec![row]),
            }
        }
        groups
    };
    let lifted = by_head(rows).into_iter().flat_map(|mut group| {
        let own = group[1..].iter().filter_map(|it| it.weight.filter(|it| it.1)).map(|it| it.0);
        let share = own.sum::<Nanos>().share_of(group[0].weight.unwrap_or_default().0);
        let has_only_paths = group[1..].iter().all(|it| matches!(it.cells[0], Cell::Path(..)));
        if share >= finding::NEARLY_ALL && has_only_paths && group[0].weight.is_some_and(|it| !it.1)
        {
            let head = group.remove(0);
            let is_whole =
                share > 0.95 && group.iter().filter(|it| it.weight.is_some()).count() == 1;
            for Row { cells, weight } in &mut group {
                if let Cell::Path(_, depth) = &mut cells[0] {
                    *depth = if weight.is_some() { 0 } else { 1 };
                }
                // A path ends at what took the time, so all of that is its own.
                weight.inspect(|_| cells[2] = cells[1].clone());
            }
            if is_whole {
                let Row { cells, .. } = &mut group[0];
                let note = Cell::faint(format!("{} · {}", cells[0].text(), cells[3].text()));
                *cells = [&head.cells[..3], &[note]].concat();
            }
        }
        by_head(group)
    });
    lifted.sorted_by_key(|it| Reverse(it[0].weight)).flatten().collect()
}

/// A row is kept longer than those below it.
fn ranks(rows: &[Row], report: &Report) -> Vec<Rank> {
    let (mut ranks, mut heads) = (Vec::<Rank>::new(), Vec::new());
    for (at, row) in rows.iter().enumerate() {
        let is_head = depth_of(row) == 0;
        heads.extend(is_head.then_some(at));
        let rank = match row.weight {
            None => ranks.last().map_or(0, |above| above - 1),
            Some((time, is_own)) => {
                match (time.share_of(report.profile.run.total) * 1000.0) as Rank {
                    ..LEAST => -1,
                    share if is_own => AHEAD + (share * OWN_WEIGHT).min(AHEAD + share),
                    share if is_head && heads.len() <= LARGEST => AHEAD + share,
                    share => share,
                }
            }
        };
        ranks.push(rank);
        heads
            .last()
            .filter(|_| !is_head)
            .into_iter()
            .for_each(|it| ranks[*it] = ranks[*it].max(rank));
    }
    ranks
}

/// Own code has a row even where ten of the framework's steps are larger, unless it has one as a method of many steps.
fn own_runners_up<'a>(report: &'a Report) -> Vec<&'a Ranked<'a>> {
    let is_own = |it: &Ranked| finding::is_own(report, it) || it.code.iter().any(Method::is_own);
    let is_shown = |it: &Ranked| {
        it.main.as_ref().is_some_and(|main| report.thin().iter().any(|it| it.name == main.name))
    };
    report.runners_up.iter().filter(|it| is_own(it) && !is_shown(it)).collect()
}

fn add_culprits(screen: &mut Screen, report: &Report) {
    let rows = with_own_code_on_top(culprits::rows(report, &own_runners_up(report)));
    screen.title(&format!("{:>TIME_WIDTH$} {:>TIME_WIDTH$}  {}", "self", "total", culprits::TITLE));
    for (row, rank) in rows.iter().zip(ranks(&rows, report)).filter(|it| it.1 >= 0) {
        let [name, own, total, note] = [0, 1, 2, 3].map(|at| printable(row.cells[at].text()));
        let start =
            format!("{own:>TIME_WIDTH$} {total:>TIME_WIDTH$}  {}", "  ".repeat(depth_of(row)));
        // The note of an own method that is spread over many steps begins with its path.
        let is_thin = matches!((&row.cells[0], row.weight), (Cell::Name(..), Some((_, true))))
            && total.is_empty();
        let (name, note) = note.split_once(" · ").filter(|_| is_thin).unwrap_or((&name, &note));
        let text = fitted(name, note, COLUMNS.saturating_sub(start.width()));
        screen.line(start + &text, Tone::Plain, rank);
    }
}

/// A note loses its last parts first. A path then loses its ends, but not the last line of the program's own.
fn fitted(name: &str, note: &str, columns: usize) -> String {
    let mut parts = Vec::from_iter(
        [name].into_iter().chain(note.split(" · ").filter(|it| !it.is_empty())).map(str::to_owned),
    );
    let joined = |parts: &[String]| {
        [parts[0].clone(), parts[1..].join(" · ")].join("  ").trim_end().to_owned()
    };
    let path = parts.iter().position(|it| it.contains(ARROW) || it.ends_with(')'));
    while joined(&parts).width() > columns {
        let calls =
            Vec::from_iter(path.iter().flat_map(|at| parts[*at].split(ARROW)).map(str::to_owned));
        let line = calls.iter().rposition(|it| it.contains(':'));
        match (path, line) {
            (at, _) if parts.len() > at.unwrap_or(1) + 1 => _ = parts.pop(),
            (Some(at), Some(1..)) => parts[at] = calls[1..].join(ARROW),
            (Some(at), _) if calls.len() > 1 => parts[at] = calls[..calls.len() - 1].join(ARROW),
            _ => break,
        }
    }
    clipped(&joined(&parts), columns)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_that_is_too_long_keeps_its_line_of_code() {
        let note = "A.run → B.load (B.java:4) → C.parse · computing";
        let all = [60, 45, 35, 25, 12].map(|columns| fitted("bean", note, columns));
        assert_eq!(
            all,
            [
                "bean  A.run → B.load (B.java:4) → C.parse · computing",
                "bean  A.run → B.load (B.java:4) → C.parse",
                "bean  B.load (B.java:4) → C.parse",
                "bean  B.load (B.java:4)",
                "bean  B.loa…"
            ]
        );
    }
}
