//! The reports of `trend`, and of the baseline that `baseline` has written.

use std::io::{self, Write};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::{summary, trend, wording};
use crate::analysis::regression::trend::{Service, Trend};
use crate::model::{Recording, Warning};
use crate::render::document::{Document, Tone};
use crate::render::reportable::{Contents, Reportable, SCHEMA_VERSION};
use crate::text::json;
use crate::text::phrases::count;

/// `trend` shows them all.
const LATEST_ENTRIES: usize = 10;

pub struct Trends {
    /// At least one, the worst first.
    pub services: Vec<Service>,
    pub warnings: Vec<Warning>,
    /// What `baseline` has just done to the only one.
    pub written: Option<Written>,
}

pub struct Written {
    pub recording: Option<Recording>,
    pub has_new_reference: bool,
}

impl Reportable for Trends {
    fn document(&self) -> Document {
        let Some(Written { recording, has_new_reference }) = &self.written else {
            return trend::document(&self.services);
        };
        let Service { file, trend } = &self.services[0];
        let what = if *has_new_reference { "a new reference, and a history" } else { "a history" };
        let wrote = format!("Wrote {file}: {what} of {}.", count(trend.points.len(), "write"));
        let headline = recording.as_ref().map(|recording| summary::headline(recording.reported()));
        let mut document = Document::default();
        document.paragraph([(headline, Tone::Strong), (Some(wrote), Tone::Plain)]);
        let found = recording.as_ref().and_then(|recording| recording.head.found.as_ref());
        document.line(found.map(wording::found), Tone::Doubtful);
        trend::add(&mut document, trend, LATEST_ENTRIES);
        document
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { services, warnings, .. } = self;
        let document = TrendJson {
            schema_version: SCHEMA_VERSION,
            kind: "trend",
            warnings,
            worst: service(&services[0]),
            services: (services.len() > 1).then(|| services.iter().map(service).collect()),
        };
        json::write(&document, if services.len() > 1 { 4 } else { 2 }, out)
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn contents(&self) -> Contents<'_> {
        let recording = self.written.as_ref().and_then(|it| it.recording.as_ref());
        Contents { recording, services: &self.services, ..Contents::default() }
    }
}

/// What `coldstart trend` prints, and `coldstart baseline` of the file that it wrote. Of several
/// baselines, the top-level fields are the worst one's.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Trend")]
pub struct TrendJson<'a> {
    schema_version: u32,
    /// Always `trend`.
    kind: &'static str,
    warnings: &'a [Warning],
    #[serde(flatten)]
    worst: ServiceJson<'a>,
    /// With several baselines, all of them, the worst first.
    services: Option<Vec<ServiceJson<'a>>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Service")]
struct ServiceJson<'a> {
    file: &'a str,
    #[serde(flatten)]
    trend: &'a Trend,
    caption: String,
}

fn service(Service { file, trend }: &Service) -> ServiceJson<'_> {
    let caption = trend::caption_lines(trend).into_iter().map(|(line, _)| line).join(" ");
    ServiceJson { file, trend, caption }
}
