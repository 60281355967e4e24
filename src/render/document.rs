//! A report's content, free of any format. All its strings are plain text, which each format
//! escapes in its own way.

use std::fmt::Display;

use crate::model::{Measure, Nanos};
use crate::text::phrases::optional;

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    #[default]
    Plain,
    Strong,
    Faint,
    Good,
    Doubtful,
    Bad,
}

pub type Line = (String, Tone);

#[derive(Clone, Debug)]
pub enum Cell {
    Text(String, Tone),
    /// A name from the measured program, indented by some levels.
    Name(String, usize),
    /// The same for a path through the code, which is the first cell of a row with a time. Where columns
    /// are rigid it is too long for one, and its row is written as a line that begins with that time.
    Path(String, usize),
    /// A share of the column's width.
    Bar(f64),
    /// Places on an axis, drawn in characters where there is no chart to show them.
    Dots(String),
    /// A number, and its size for a format that can draw it beside the others of its table.
    Measure(String, f64),
    /// The same, for a change in either direction.
    Change(String, f64),
}

impl Cell {
    pub fn plain(text: impl ToString) -> Self {
        Self::Text(text.to_string(), Tone::Plain)
    }

    pub fn faint(text: impl ToString) -> Self {
        Self::Text(text.to_string(), Tone::Faint)
    }

    /// Empty for None.
    pub fn optional(text: Option<impl Display>) -> Self {
        Self::faint(optional(text))
    }

    /// Drawn beside the others of its table.
    pub fn time(time: Nanos) -> Self {
        Self::Measure(time.to_string(), time.as_millis_f64())
    }

    /// In its own unit, and drawn in the same way.
    pub fn amount(measure: Measure, amount: i64) -> Self {
        Self::Measure(measure.amount(amount).to_string(), amount as f64)
    }

    pub fn name(name: impl ToString) -> Self {
        Self::Name(name.to_string(), 0)
    }

    /// Empty for a drawing.
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text, _) | Self::Name(text, _) | Self::Path(text, _) => text,
            Self::Measure(text, _) | Self::Change(text, _) => text,
            Self::Bar(_) | Self::Dots(_) => "",
        }
    }

    pub fn dot(share: f64) -> Self {
        const AXIS_WIDTH: f64 = 27.0;
        Self::Dots("·".repeat((share * AXIS_WIDTH).round() as usize) + "●")
    }

    /// One run is a small dot, and several in one place are a large one.
    pub fn dots(shares: impl Iterator<Item = f64>) -> Self {
        const AXIS_WIDTH: usize = 36;
        let mut counts = [0; AXIS_WIDTH];
        for share in shares {
            counts[(share.clamp(0.0, 1.0) * (AXIS_WIDTH - 1) as f64).round() as usize] += 1;
        }
        Self::Dots(counts.into_iter().map(|count| ['·', '•', '●'][count.min(2)]).collect())
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Column {
    Left(&'static str),
    Right(&'static str),
}

impl Column {
    pub fn title(self) -> &'static str {
        match self {
            Self::Left(title) | Self::Right(title) => title,
        }
    }
}

/// The first column's title is the table's own.
#[derive(Clone, Debug)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Clone, Debug)]
pub enum Block {
    /// It names whose report the next blocks are.
    Heading(String),
    /// Lines that belong together.
    Lines(Vec<Line>),
    Table(Table),
    /// Lines to show as they are, such as a stack, under a title.
    Verbatim(String, Vec<String>),
}

#[derive(Clone, Debug, Default)]
pub struct Document {
    pub blocks: Vec<Block>,
}

impl Document {
    pub fn of(lines: impl IntoIterator<Item = Line>) -> Self {
        let mut document = Self::default();
        document.lines(lines);
        document
    }

    pub fn headline(&self) -> Option<&str> {
        match self.blocks.first()? {
            Block::Lines(lines) => Some(&lines.first()?.0),
            _ => None,
        }
    }
}

/// Each of these adds nothing when it has nothing to show.
impl Document {
    pub fn line(&mut self, line: impl Into<Option<String>>, tone: Tone) {
        self.lines(line.into().map(|line| (line, tone)));
    }

    /// Of the lines that there are.
    pub fn paragraph(&mut self, lines: impl IntoIterator<Item = (Option<String>, Tone)>) {
        self.lines(lines.into_iter().filter_map(|(line, tone)| Some((line?, tone))));
    }

    pub fn lines(&mut self, lines: impl IntoIterator<Item = Line>) {
        let lines: Vec<_> = lines.into_iter().filter(|(line, _)| !line.is_empty()).collect();
        if !lines.is_empty() {
            self.blocks.push(Block::Lines(lines));
        }
    }

    /// A short row is filled with empty cells.
    pub fn table(&mut self, columns: &[Column], rows: impl IntoIterator<Item = Vec<Cell>>) {
        let mut rows: Vec<_> = rows.into_iter().collect();
        rows.iter_mut().for_each(|row| row.resize(columns.len(), Cell::plain("")));
        if !rows.is_empty() {
            let columns = columns.to_vec();
            self.blocks.push(Block::Table(Table { columns, rows }));
        }
    }

    pub fn verbatim(&mut self, title: impl Into<String>, lines: Vec<String>) {
        if !lines.is_empty() {
            self.blocks.push(Block::Verbatim(title.into(), lines));
        }
    }
}

/// Deeper levels are indented no further, or a deep tree would be mostly spaces.
pub const DEEPEST_INDENT: usize = 24;

const BAR_WIDTH: usize = 24;

/// Draws a share in eighths of a character.
pub fn bar(share: f64) -> String {
    const PARTS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (share.clamp(0.0, 1.0) * (BAR_WIDTH * 8) as f64).round() as usize;
    "█".repeat(eighths / 8) + PARTS[eighths % 8]
}

/// Sentences quote commands in backticks. Gives each part, and whether it is such a quote.
pub fn quoted_parts(text: &str) -> Vec<(&str, bool)> {
    if !text.matches('`').count().is_multiple_of(2) || text.contains("``") {
        return vec![(text, false)];
    }
    text.split('`').zip([false, true].into_iter().cycle()).collect()
}
