//! What changed among the beans, in the report of a difference.

use crate::analysis::regression::diff::Diff;
use crate::render::document::Column::Left;
use crate::render::document::{Cell, Document, Tone};
use crate::render::reports::wording::{Titles, label};
use crate::runtime::jvm::classes::short_name;
use crate::text::phrases::{count, some_of};

pub fn add(document: &mut Document, diff: &Diff, most: usize, [one, other]: Titles) {
    let counted = |what: &str, names: Vec<String>| {
        let line = format!("{}: {}", count(names.len(), what), some_of(&names, ", "));
        (!names.is_empty()).then_some((line, Tone::Plain))
    };
    let beans = |what, beans: &[String]| counted(what, beans.iter().map(|it| label(it)).collect());
    let all = [beans("new bean", &diff.new_beans), beans("removed bean", &diff.removed_beans)];
    document.lines(all.into_iter().flatten());

    let (wiring, mut lines) = (&diff.wiring, Vec::new());
    for (what, cycles, tone) in [
        ("A new cycle", &wiring.new_cycles, Tone::Bad),
        ("A cycle is gone", &wiring.removed_cycles, Tone::Plain),
    ] {
        for cycle in cycles.iter().flatten().take(most) {
            let members = Vec::from_iter(cycle.iter().map(|bean| label(bean)));
            lines.push((format!("{what}: {}", some_of(&members, ", ")), tone));
        }
    }
    for (what, edges) in [("new edge", &wiring.new_edges), ("removed edge", &wiring.removed_edges)]
    {
        let edges = edges.iter().flatten().map(|[from, to]| label(from) + " → " + &label(to));
        lines.extend(counted(what, edges.collect()));
    }
    document.lines(lines);

    let conditions = wiring.conditions.as_deref().unwrap_or_default();
    let rows = conditions.iter().take(most).map(|change| {
        let before = change.before.map_or(Cell::plain("-"), Cell::plain);
        vec![Cell::name(short_name(&change.name)), before, Cell::plain(change.after)]
    });
    let more = conditions.len().saturating_sub(most);
    let rest = (more > 0).then(|| vec![Cell::faint(format!("and {more} more"))]);
    document.table(&[Left("Conditions"), Left(one), Left(other)], rows.chain(rest));
}
