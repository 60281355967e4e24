//! One HTML file that needs no network. The answer is plain HTML, so it shows even where a CI
//! server forbids scripts; the script in `page/src` adds the charts.

mod blocks;
mod data;
mod lanes;
mod libraries;
mod pairs;
mod trend;
mod views;

use std::io::{self, Write};

use askama::Template;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Value, json};

use super::reportable::{Contents, Reportable};
use super::reports::wiring;
use crate::analysis::processes;
use crate::analysis::profile::{Profile, ranking};
use crate::analysis::report::Report;
use crate::analysis::wiring::focus::Focus;
use crate::analysis::wiring::{Analysis, partial_warning};
use blocks::{Blocks, Picture};
use pairs::Pairs;

const STYLE: &str = concat!(
    include_str!("../../../page/src/page.css"),
    include_str!("../../../page/src/steps.css"),
    include_str!("../../../page/src/charts.css")
);

macro_rules! modules {
    ($($name:literal)*) => {
        [$((concat!("#", $name), include_str!(concat!("../../../page/src/", $name, ".js")))),*]
    };
}
/// Each by the name that it is imported by, with its text.
const MODULES: &[(&str, &str)] = &modules![
    "controls" "details" "dom" "flame" "gestures" "layout" "libraries" "main" "measures" "neighbours" "pictures" "run" "search"
    "state" "steps" "timeline" "trend" "units" "why" "wiring"
];

#[derive(Template)]
#[template(path = "page.html")]
struct Html<'a> {
    title: &'a str,
    views: &'a [(&'static str, Vec<Blocks<'a>>)],
    data: String,
    import_map: Value,
}

/// Whatever the command, its page also shows all that can be said of its recording.
pub fn write(result: &dyn Reportable, out: &mut dyn Write) -> io::Result<()> {
    let contents = result.contents();
    let Contents { comparison, ref chart, services, check, recording, ref view, .. } = contents;
    let recording = recording.map(processes::as_shown);
    let recording = recording.as_deref();
    let profile = recording.map(Profile::of);
    let run = recording.zip(profile.as_ref());
    let report = run.map(|(recording, profile)| Report::new(recording, profile, view));
    let analysis = run.and_then(|(recording, profile)| Analysis::of_recording(recording, profile));
    let wiring = contents.wiring.or(analysis.as_ref().map(|it| (it, Focus::default())));
    let report = report.as_ref();

    let rows = report.map(|report| ranking::rows(report.profile)).unwrap_or_default();
    let links = report.map(|report| views::links(report, &rows));
    let beans = wiring.map(|(analysis, _)| views::bean_links(analysis));
    let linked = |blocks| Blocks { links: links.as_ref(), ..blocks };
    let mut views = Vec::new();
    if let Some(name) = contents.answer {
        let picture = match (comparison, chart) {
            (Some(comparison), _) => Picture::Pairs(Pairs::of(comparison)),
            (_, Some(bars)) => Picture::Bars(bars.clone()),
            _ => Picture::None,
        };
        let blocks = linked(Blocks::of(result.document(), picture));
        views.push((name, vec![if contents.has_snippet { blocks.with_snippet() } else { blocks }]));
    }
    if let Some(report) = report {
        views.push(("Overview", vec![linked(views::overview(report))]));
        views.extend([("Timeline", Vec::new()), ("Steps", Vec::new())]);
        let more = [
            ("Processes", views::processes(report)),
            ("Work", views::work(report, &rows).map(linked)),
            ("Libraries", views::libraries(report)),
            ("Code", views::code(report)),
            ("Contexts", views::contexts(report)),
            ("Requests", views::requests(report)),
        ];
        views.extend(more.into_iter().filter_map(|(name, blocks)| Some((name, vec![blocks?]))));
    }
    let partial = report.and_then(|report| partial_warning(report.profile.run));
    if let Some((analysis, focus)) = wiring {
        let blocks = Blocks::of(wiring::document(analysis, focus), Picture::Graph);
        views.push((
            "Wiring",
            vec![Blocks { warnings: partial.as_slice(), links: beans.as_ref(), ..blocks }],
        ));
    }
    let first = views.first().and_then(|(_, parts)| parts[0].document.headline());
    let title = &first.unwrap_or("Trend").to_owned();
    views.extend((!services.is_empty()).then(|| ("Trend", trend::blocks(services, check))));
    if let Some((_, parts)) = views.first_mut() {
        parts[0].warnings = result.warnings();
    }
    let data = data::json(&contents, report, wiring)?;
    Html { title, views: &views, data, import_map: import_map() }.write_into(out)
}

/// Each module's URL holds its text, so the page stays one file with no JavaScript build.
fn import_map() -> Value {
    const RESERVED: &AsciiSet = &CONTROLS.add(b'%').add(b'#').add(b'<');
    let url = |text| format!("data:text/javascript,{}", utf8_percent_encode(text, RESERVED));
    json!({"imports": Value::from_iter(MODULES.iter().map(|(name, text)| (*name, url(text))))})
}
