//! The reports of `trend`, and of the baseline that `baseline` has written.

use std::io::{self, Write};

use super::{run, trend, trend_json, wording};
use crate::analysis::regression::trend::Service;
use crate::model::{Recording, Warning};
use crate::render::document::{Document, Tone};
use crate::render::reportable::{Contents, Reportable};
use crate::text::phrases::count;

/// `trend` shows them all.
const LATEST_ENTRIES: usize = 10;

pub struct Written {
    pub recording: Option<Recording>,
    pub service: [Service; 1],
    pub has_new_reference: bool,
    pub warnings: Vec<Warning>,
}

impl Reportable for Written {
    fn document(&self) -> Document {
        let [Service { file, trend }] = &self.service;
        let what =
            if self.has_new_reference { "a new reference, and a history" } else { "a history" };
        let wrote = format!("Wrote {file}: {what} of {}.", count(trend.points.len(), "write"));
        let headline = self.recording.as_ref().map(|recording| run::headline(recording.reported()));
        let mut document = Document::default();
        document.paragraph([(headline, Tone::Strong), (Some(wrote), Tone::Plain)]);
        let found = self.recording.as_ref().and_then(|recording| recording.head.found.as_ref());
        document.line(found.map(wording::found), Tone::Doubtful);
        trend::add(&mut document, trend, LATEST_ENTRIES);
        document
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        trend_json::write(&self.service, &self.warnings, out)
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn contents(&self) -> Contents<'_> {
        let recording = self.recording.as_ref();
        Contents { recording, services: &self.service, ..Contents::default() }
    }
}

pub struct Trends {
    pub services: Vec<Service>,
    pub warnings: Vec<Warning>,
}

impl Reportable for Trends {
    fn document(&self) -> Document {
        trend::document(&self.services)
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        trend_json::write(&self.services, &self.warnings, out)
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn contents(&self) -> Contents<'_> {
        Contents { services: &self.services, ..Contents::default() }
    }
}
