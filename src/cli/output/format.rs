//! The formats of a report, and how a result is written in each.

use std::io::{self, Write};
use std::path::Path;

use askama::Template;
use clap::ValueEnum;

use super::otlp;
use crate::analysis::processes;
use crate::analysis::profile::Profile;
use crate::render::formats::junit::Junit;
use crate::render::formats::{markdown, terminal};
use crate::render::reportable::Reportable;
use crate::render::reports::wiring::drawing::Drawing;
use crate::render::{export, page};
use crate::text::json;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    Html,
    Junit,
    Perfetto,
    Speedscope,
    Folded,
    Csv,
    Otlp,
    Dot,
    Mermaid,
}

/// How a file's name ends, the longer of two endings first.
const ENDINGS: [(Format, &[&str]); 12] = [
    (Format::Perfetto, &[".perfetto.json"]),
    (Format::Speedscope, &[".speedscope.json"]),
    (Format::Otlp, &[".otlp.json"]),
    (Format::Json, &[".json"]),
    (Format::Markdown, &[".md", ".markdown"]),
    (Format::Html, &[".html", ".htm"]),
    (Format::Junit, &[".xml"]),
    (Format::Folded, &[".folded"]),
    (Format::Dot, &[".dot", ".gv"]),
    (Format::Mermaid, &[".mmd", ".mermaid"]),
    (Format::Csv, &[".csv"]),
    (Format::Text, &[".txt", ".text", ".log", ".out"]),
];

/// The kinds of format that only some commands have.
#[derive(Clone, Copy, PartialEq)]
pub enum Extra {
    Export,
    Junit,
    Drawing,
}

impl Extra {
    pub fn refusal(self) -> io::Error {
        io::Error::other(match self {
            Self::Export => {
                "this format exports a run, and here there is none\n`coldstart show` exports a recording."
            }
            Self::Junit => {
                "JUnit's format lists what passed and failed, which is the job of `check` and `compare`"
            }
            Self::Drawing => {
                "this format draws the bean graph, which is the job of `coldstart wiring`"
            }
        })
    }
}

impl Format {
    pub fn of_file(file: &Path) -> Option<Self> {
        let name = file.to_string_lossy().to_lowercase();
        let fits = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        ENDINGS.into_iter().find_map(|(format, endings)| fits(endings).then_some(format))
    }

    pub fn extra(self) -> Option<Extra> {
        match self {
            Self::Text | Self::Json | Self::Markdown | Self::Html => None,
            Self::Junit => Some(Extra::Junit),
            Self::Dot | Self::Mermaid => Some(Extra::Drawing),
            _ => Some(Extra::Export),
        }
    }

    pub fn write(
        self,
        result: &impl Reportable,
        target: Option<&str>,
        is_styled: bool,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let contents = result.contents();
        let recording =
            || contents.recording.map(processes::as_shown).ok_or_else(|| Extra::Export.refusal());
        let drawing = || {
            let (analysis, focus) = contents.wiring.ok_or_else(|| Extra::Drawing.refusal())?;
            io::Result::Ok(Drawing::of(analysis, focus))
        };
        match self {
            Self::Text => terminal::write(&result.document(), is_styled, out),
            Self::Json => result.json(out),
            Self::Markdown => markdown::write(&result.document(), result.warnings(), out),
            Self::Html => page::write(result, out),
            Self::Junit => Junit { suites: &result.suites(), target }.write_into(out),
            Self::Dot => drawing()?.write_dot(out),
            Self::Mermaid => drawing()?.write_mermaid(out),
            Self::Perfetto => export::perfetto::write(&Profile::of(&*recording()?), out),
            Self::Speedscope => export::speedscope::write(&Profile::of(&*recording()?), out),
            Self::Folded => export::folded::write(&Profile::of(&*recording()?), out),
            Self::Csv => export::csv::write(&Profile::of(&*recording()?), out),
            // A collector's file receiver takes a request from each line.
            Self::Otlp => {
                json::write(&export::otlp::request(&otlp::export(&*recording()?)), 0, out)
            }
        }
    }
}
