//! The part of a report that says why the culprits are slow.

use super::wording::{self, label_cell, percent};
use crate::analysis::profile::samples::FEWEST_SAMPLES;
use crate::analysis::report::Report;
use crate::analysis::report::reasons::{Ranked, Reasons};
use crate::analysis::why::Why;
use crate::model::{Cause, SourceKind};
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Tone};
use crate::text::phrases::count;

/// From these shares on, pauses and throttling are named.
const LARGE_GC: f64 = 0.05;
const LARGE_THROTTLING: f64 = 0.1;

pub fn add(document: &mut Document, report: &Report, reasons: &Reasons) {
    let (total, Reasons { sampling, whole, .. }) = (report.profile.run.total, reasons);
    let mut shares: Vec<_> =
        whole.causes.iter().map(|it| format!("{} {}", it.kind, percent(it.share))).collect();
    let rest = 1.0 - whole.causes.iter().map(|it| it.share).sum::<f64>();
    if rest >= 0.005 && !shares.is_empty() {
        shares.push(format!("not sampled {}", percent(rest)));
    }
    let samples = count(whole.samples, "sample");
    let how = match report.recording.head.source {
        SourceKind::Jfr => format!("{samples} and timed events of JFR."),
        _ => format!("{samples}, one every {}.", sampling.interval),
    };
    let gc = sampling.gc.filter(|gc| gc.share_of(total) >= LARGE_GC).map(|gc| {
        let (share, advice) =
            (percent(gc.share_of(total)), report.profile.runtime.against_pauses(sampling));
        format!("Garbage collection paused the start for {gc} ({share}). {advice}")
    });
    let throttled = sampling.throttled.filter(|share| *share >= LARGE_THROTTLING).map(percent);
    let throttled = throttled.map(|share| {
        format!(
            "The CPU quota ran out in {share} of its periods, which stretches all that computes."
        )
    });
    let shares = (!shares.is_empty()).then(|| format!("The whole start: {}", shares.join(" · ")));
    document.paragraph([
        (shares, Tone::Strong),
        (gc, Tone::Doubtful),
        (throttled, Tone::Doubtful),
        (Some(format!("{how} No cause is given on fewer than {FEWEST_SAMPLES}.")), Tone::Faint),
    ]);

    let rows = report.culprits.iter().filter_map(|Ranked { row, why, .. }| {
        let why = why.as_ref()?;
        let main = why.causes.first()?;
        Some(vec![
            label_cell(row.label(report.profile)),
            Cell::plain(main.kind),
            Cell::plain(percent(main.share)),
            Cell::faint(why.samples),
            Cell::name(place(why)),
        ])
    });
    let columns = [Left("Why"), Left("main cause"), Right(""), Right("samples"), Left("where")];
    document.table(&columns, rows);
    for advice in &reasons.advice {
        document.lines([
            (format!("Advice: {}", advice.evidence), Tone::Strong),
            (advice.remedy.to_owned(), Tone::Plain),
            (format!("Price: {}.", advice.price), Tone::Faint),
        ]);
    }
}

/// A frame that has little of the cause is only the most frequent of many.
fn place(why: &Why) -> String {
    let main = &why.causes[0];
    let frame = main.frame.map(|frame| match frame.share / main.share < 0.5 {
        true => format!("{} ({})", wording::frame(frame.frame), percent(frame.share)),
        false => wording::frame(frame.frame),
    });
    let classes = why.classes_loaded.filter(|_| main.kind == Cause::ClassLoading);
    wording::join([
        frame,
        main.holder.map(|thread| format!("held by {thread}")),
        classes.map(|classes| format!("{classes} classes")),
    ])
}
