//! What a command's result offers to the formats.

use std::io::{self, Write};

use super::chart::Bars;
use super::document::Document;
use super::formats::junit::Suite;
use crate::analysis::regression::check::Check;
use crate::analysis::regression::comparison::Comparison;
use crate::analysis::regression::diff::Diff;
use crate::analysis::regression::trend::Service;
use crate::analysis::report::View;
use crate::analysis::wiring::Analysis;
use crate::analysis::wiring::focus::Focus;
use crate::model::{Recording, Warning};

/// The version of every report's JSON. New fields do not raise it.
pub const SCHEMA_VERSION: u32 = 1;

pub trait Reportable {
    fn document(&self) -> Document;
    fn json(&self, out: &mut dyn Write) -> io::Result<()>;
    fn warnings(&self) -> &[Warning];
    fn contents(&self) -> Contents<'_>;

    /// What a terminal gets in place of the document, unless `--all` is given.
    fn screen(&self) -> Option<Document> {
        None
    }

    /// For JUnit.
    fn suites(&self) -> Vec<Suite> {
        Vec::new()
    }
}

/// What the page and the exports draw. A page opens on the first of these that it has.
#[derive(Default)]
pub struct Contents<'a> {
    /// The name of the page's view for the document, where that says more than the rest does.
    pub answer: Option<&'static str>,
    pub comparison: Option<&'a Comparison>,
    pub chart: Option<Bars>,
    /// Whether the first verbatim block of the document is what a reader has come to copy.
    pub has_snippet: bool,
    /// Its later side is the recording.
    pub diff: Option<&'a Diff>,
    pub check: Option<&'a Check<'a>>,
    pub recording: Option<&'a Recording>,
    pub view: View,
    /// Without it, that of the recording is shown.
    pub wiring: Option<(&'a Analysis<'a>, Focus<'a>)>,
    pub services: &'a [Service],
}
