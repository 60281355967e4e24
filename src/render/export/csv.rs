//! A row for each step and gap, by RFC 4180.

use std::io::{self, Write};

use itertools::Itertools;

use crate::analysis::profile::{Item, Profile};
use crate::model::Measure;
use crate::text::phrases::optional;
use crate::text::printable::printable;

/// A spreadsheet takes a cell that begins with one of these for a formula, even in quotes.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

fn text(text: &str) -> String {
    let text = printable(text);
    let guard = if text.trim_start().starts_with(FORMULA_STARTS) { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}

pub fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let steps = &profile.run.steps;
    let work = |item| {
        let work = profile.work_by_item.of_item(item);
        Measure::WORK.map(|it| optional(work.get(it))).join(",")
    };
    write!(
        out,
        "kind,id,parent,label,name,thread,background,open,startNs,totalNs,selfNs,tags,allocatedBytes,loaded,cpuNs,blockedNs,queuedNs\r\n"
    )?;
    for (id, (step, self_time)) in steps.iter().zip(&profile.self_times).enumerate() {
        let parent = optional(step.parent());
        let thread = &steps.threads()[step.thread()];
        let texts = [steps.label(step), steps.name(step), &thread.name].map(text).join(",");
        let times = [step.start, step.total(), *self_time].map(|time| time.0.to_string()).join(",");
        let tags =
            text(&steps.tags(step).map(|tag| format!("{}={}", tag.key, tag.value)).join(" "));
        let (background, open, work) = (thread.background, step.open, work(Item::Step(id)));
        write!(out, "step,{id},{parent},{texts},{background},{open},{times},{tags},{work}\r\n")?;
    }
    for (index, gap) in profile.gaps.iter().enumerate() {
        let (name, start, total) = (text(&gap.name), gap.start.0, gap.total.0);
        let work = work(Item::Gap(index));
        write!(out, "gap,,,{name},{name},,false,false,{start},{total},{total},,{work}\r\n")?;
    }
    Ok(())
}
