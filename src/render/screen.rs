//! Fits a report into one screen of a terminal. Long lines are wrapped, and those that matter least are left out.

use itertools::Itertools;
use textwrap::{Options, WordSeparator, WordSplitter};
use unicode_width::UnicodeWidthStr;

use super::document::{Block, Document, Line, Tone};
use super::formats::terminal;
use crate::text::printable::printable_line;

pub const COLUMNS: usize = 100;
const LINES: usize = 24;

const NO_BREAK: &str = "\u{a0}";

/// One sentence or row takes no more lines than this.
const TALLEST: usize = 4;
/// The top of a table that is too large has its place before anything that is only of interest.
pub const FIRST_ROW: Rank = 3000;

/// What has the lowest is left out first.
pub type Rank = i64;
pub const NEEDED: Rank = Rank::MAX;

struct Item {
    block: usize,
    lines: Vec<Line>,
    /// None for a title, which stays as long as anything is below it.
    rank: Option<Rank>,
}

#[derive(Default)]
pub struct Screen {
    items: Vec<Item>,
    block: usize,
}

fn wrapped(text: &str) -> Vec<String> {
    let text = printable_line(text);
    if text.width() <= COLUMNS {
        return vec![text];
    }
    let indent = if text.starts_with(' ') { "      " } else { "" };
    // One column is left for an ellipsis, or for the backslash that breaks a CI server's command.
    let options = Options::new(COLUMNS - 1).subsequent_indent(indent);
    let options = options
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation);
    let mut lines = Vec::from_iter(textwrap::wrap(&text, options).into_iter().map(String::from));
    if lines.len() > TALLEST {
        lines.truncate(TALLEST);
        lines[TALLEST - 1].push('…');
    }
    lines
}

/// Words that stay on one line.
pub fn unbroken(words: &str) -> String {
    words.replace(' ', NO_BREAK)
}

/// The beginning of a text, in at most so many columns.
pub fn clipped(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let ends = text.char_indices().map(|(at, _)| at);
    let end = ends.take_while(|at| text[..*at].width() < columns).last().unwrap_or(0);
    format!("{}…", &text[..end])
}

fn lines_of(block: &Block) -> Vec<String> {
    let mut text = Vec::new();
    terminal::write(&Document { blocks: vec![block.clone()] }, false, &mut text)
        .expect("it writes to memory");
    String::from_utf8_lossy(&text).lines().map(str::to_owned).collect()
}

impl Screen {
    /// A document whose first lines and last block are needed. One that fits stays as it is.
    pub fn fit(document: Document) -> Document {
        let lines = Vec::from_iter(document.blocks.iter().flat_map(lines_of));
        let last = document.blocks.len().saturating_sub(1);
        if lines.len() + last <= LINES && lines.iter().all(|it| it.width() <= COLUMNS) {
            return document;
        }
        let mut screen = Self::default();
        for (at, block) in document.blocks.iter().enumerate() {
            let is_needed = |row| row == 0 && (at == 0 || at == last);
            screen.add(block, |row| if is_needed(row) { NEEDED } else { FIRST_ROW - row as Rank });
        }
        screen.finish(None)
    }

    /// A blank line comes before what is added next.
    pub fn begin_block(&mut self) {
        self.block += 1;
    }

    pub fn title(&mut self, text: &str) {
        self.begin_block();
        self.push(text, Tone::Strong, None);
    }

    pub fn line(&mut self, text: impl Into<Option<String>>, tone: Tone, rank: Rank) {
        text.into()
            .iter()
            .filter(|it| !it.is_empty())
            .for_each(|it| self.push(it, tone, Some(rank)));
    }

    fn push(&mut self, text: &str, tone: Tone, rank: Option<Rank>) {
        let lines =
            wrapped(text).into_iter().map(|line| (line.replace(NO_BREAK, " "), tone)).collect();
        self.items.push(Item { block: self.block, lines, rank });
    }

    /// `rank` is given the number of each row.
    pub fn add(&mut self, block: &Block, rank: impl Fn(usize) -> Rank) {
        if let Block::Lines(lines) = block {
            self.begin_block();
            for (row, (text, tone)) in lines.iter().enumerate() {
                self.line(text.clone(), *tone, rank(row));
            }
            return;
        }
        let lines = lines_of(block);
        // Columns that are too wide to be lined up stand side by side.
        let is_too_wide = matches!(block, Block::Table(_)) && lines[0].width() > COLUMNS;
        let cells =
            |line: &str| line.split("  ").map(str::trim).filter(|it| !it.is_empty()).join(" · ");
        self.title(&if is_too_wide { cells(&lines[0]) } else { lines[0].clone() });
        for (row, line) in lines[1..].iter().enumerate() {
            let line = if is_too_wide { format!("  {}", cells(line)) } else { line.clone() };
            self.line(line, Tone::Plain, rank(row));
        }
    }

    fn height(&self) -> usize {
        let blocks = self.items.iter().map(|it| it.block).dedup().count();
        self.items.iter().map(|it| it.lines.len()).sum::<usize>() + blocks.saturating_sub(1)
    }

    fn drop_bare_titles(&mut self) {
        let filled =
            Vec::from_iter(self.items.iter().filter_map(|it| it.rank.and(Some(it.block))).dedup());
        self.items.retain(|it| filled.contains(&it.block));
    }

    /// Without a `footer`, it gets one if it has to leave something out.
    pub fn finish(mut self, footer: Option<&str>) -> Document {
        self.drop_bare_titles();
        let is_cut = self.height() > LINES;
        let footer = footer.or(is_cut.then_some("Some rows are left out. --all shows them."));
        self.line(footer.map(str::to_owned), Tone::Faint, NEEDED);
        // No more than these can stay, however large a table is.
        let ranks = self.items.iter().filter_map(|it| it.rank).filter(|it| *it != NEEDED);
        let least = ranks.k_largest(LINES).last();
        self.items.retain(|it| it.rank.is_none() || it.rank >= least);
        self.drop_bare_titles();
        while self.height() > LINES {
            let ranks =
                self.items.iter().enumerate().rev().filter_map(|(at, it)| Some((at, it.rank?)));
            let Some((at, _)) = ranks.filter(|it| it.1 != NEEDED).min_by_key(|it| it.1) else {
                break;
            };
            self.items.remove(at);
            self.drop_bare_titles();
        }
        let mut document = Document::default();
        for (_, items) in &self.items.into_iter().chunk_by(|it| it.block) {
            document.lines(items.flat_map(|it| it.lines));
        }
        document
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::document::Cell;
    use crate::render::document::Column::Left;

    #[test]
    fn large_tables_shrink_alike_and_the_first_and_last_lines_stay() {
        let mut document = Document::of([("first ".repeat(30), Tone::Strong)]);
        for title in ["One", "Other"] {
            let row = |at| vec![Cell::name(format!("{title} {at}")), Cell::plain("字 ".repeat(45))];
            document.table(&[Left(title), Left("")], (0..500).map(row));
        }
        document.line("last".to_owned(), Tone::Plain);
        let blocks = Screen::fit(document).blocks;
        let lines = Vec::from_iter(blocks.iter().flat_map(lines_of));
        assert!(lines.len() + blocks.len() - 1 <= LINES, "{lines:#?}");
        assert!(lines.iter().all(|it| it.width() <= COLUMNS), "{lines:#?}");
        let text = lines.join("\n");
        assert_eq!(text.matches("first").count(), 30);
        assert!(
            ["One 2", "Other 2", "last\nSome rows"].iter().all(|it| text.contains(it)),
            "{text}"
        );
    }
}
