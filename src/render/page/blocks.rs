//! A document as HTML.

use askama::Template;
use foldhash::HashMap;

use super::lanes::Lane;
use super::pairs::Pairs;
use crate::analysis::profile::phases::Slice;
use crate::model::{Nanos, Warning};
use crate::render::chart::Bars;
use crate::render::document::{Block, Cell, Column, DEEPEST_INDENT, Document, Table, quoted_parts};
use crate::render::reports::run::MOST_PHASES;
use crate::text::printable::printable_line;

/// The first line is the heading. The picture and the warnings follow its block.
#[derive(Template)]
#[template(path = "blocks.html")]
pub struct Blocks<'a> {
    pub document: Document,
    pub picture: Picture<'a>,
    pub warnings: &'a [Warning],
    pub links: Option<&'a Links>,
    /// A title, and lines to copy. They come before the picture.
    pub snippet: Option<(String, Vec<String>)>,
}

pub struct Links {
    /// How the titles begin of the tables that have them. Phases, owners and libraries may be called as a step is.
    pub tables: &'static [&'static str],
    /// By name, as a report prints it.
    pub addresses: HashMap<String, String>,
}

pub enum Picture<'a> {
    None,
    /// With the run's total.
    Phases(&'a [Slice], Nanos),
    Pairs(Pairs<'a>),
    Bars(Bars),
    Lanes(Vec<Lane>),
    // The script draws these two.
    Graph,
    Trend(String),
}

impl<'a> Blocks<'a> {
    pub fn of(document: Document, picture: Picture<'a>) -> Self {
        Self { document, picture, warnings: &[], links: None, snippet: None }
    }

    pub fn with_snippet(mut self) -> Self {
        let blocks = &mut self.document.blocks;
        let first = blocks.iter().position(|it| matches!(it, Block::Verbatim(..)));
        if let Some(Block::Verbatim(title, lines)) = first.map(|at| blocks.remove(at)) {
            self.snippet = Some((title, lines));
        }
        self
    }

    fn address_of(&self, table: &Table, name: &str) -> Option<&String> {
        let title = table.columns[0].title();
        let links = self.links.filter(|links| links.tables.iter().any(|it| title.starts_with(it)));
        links?.addresses.get(name)
    }

    /// Narrow tables go in twos, and one that has no other beside it takes the whole width.
    fn is_paired(&self, index: usize) -> bool {
        let is_narrow = |block: &&Block| matches!(block, Block::Table(table) if !is_wordy(table));
        let (before, from) = self.document.blocks.split_at(index);
        let is_second = before.iter().rev().take_while(is_narrow).count() % 2 == 1;
        from.iter().take_while(is_narrow).count() >= if is_second { 1 } else { 2 }
    }
}

/// One with sentences or many columns in it.
fn is_wordy(table: &Table) -> bool {
    let is_long = |cell: &Cell| match cell {
        Cell::Text(text, _) => text.len() > 20,
        Cell::Name(name, _) | Cell::Path(name, _) => name.len() > 34,
        _ => false,
    };
    table.columns.len() > 4 || table.rows.iter().flatten().any(is_long)
}

/// Each with its class. A chart stands in for a column of dots.
fn drawn_columns(table: &Table) -> Vec<(usize, &'static str)> {
    let has_dots = |at: usize| table.rows.iter().any(|row| matches!(row[at], Cell::Dots(_)));
    let class =
        |at: usize| if matches!(table.columns[at], Column::Right(_)) { "number" } else { "" };
    (0..table.columns.len()).filter(|at| !has_dots(*at)).map(|at| (at, class(at))).collect()
}

fn largest(table: &Table) -> f64 {
    let sizes = table.rows.iter().flatten().filter_map(|cell| match cell {
        Cell::Measure(_, size) | Cell::Change(_, size) => Some(size.abs()),
        _ => None,
    });
    sizes.fold(f64::MIN_POSITIVE, f64::max)
}
