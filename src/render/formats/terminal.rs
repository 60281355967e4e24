//! A document as text, with or without a terminal's styles.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::render::document::{Block, Cell, Column, DEEPEST_INDENT, Document, Table, Tone, bar};
use crate::text::printable::{printable, printable_line};

/// A longer name overflows its column, and does not push the other rows' numbers away.
const WIDEST_COLUMN: usize = 72;

const RULE_WIDTH: usize = 60;

pub fn write(document: &Document, is_styled: bool, out: &mut dyn Write) -> io::Result<()> {
    let paint = |text: &str, style: Style| match is_styled && !text.is_empty() {
        true => format!("{style}{text}{style:#}"),
        false => text.to_owned(),
    };
    for (index, block) in document.blocks.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        match block {
            Block::Lines(lines) => {
                for (line, tone) in lines {
                    writeln!(out, "{}", paint(&printable(line), style(*tone)))?;
                }
            }
            Block::Heading(title) => {
                let heading = format!("{:━<RULE_WIDTH$}", format!("━━ {} ", printable(title)));
                writeln!(out, "{}", paint(&heading, style(Tone::Strong)))?;
            }
            Block::Table(table) => write_table(table, paint, out)?,
            Block::Verbatim(title, lines) => {
                writeln!(out, "{}", paint(&printable(title), style(Tone::Strong)))?;
                for line in lines {
                    writeln!(out, "  {}", printable_line(line))?;
                }
            }
        }
    }
    Ok(())
}

pub fn style(tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Strong => Style::new().bold(),
        Tone::Faint => Style::new().dimmed(),
        Tone::Good => AnsiColor::Green.on_default().bold(),
        Tone::Doubtful => AnsiColor::Yellow.on_default().bold(),
        Tone::Bad => AnsiColor::Red.on_default().bold(),
    }
}

fn write_table(
    table: &Table,
    paint: impl Fn(&str, Style) -> String,
    out: &mut dyn Write,
) -> io::Result<()> {
    let titles = table.columns.iter().enumerate().map(|(index, column)| {
        let tone = if index == 0 { Tone::Strong } else { Tone::Faint };
        (column.title().to_owned(), style(tone))
    });
    let is_path = |row: &[Cell]| matches!(row[0], Cell::Path(..));
    let titled = if table.rows.iter().all(|row| is_path(row)) { 1 } else { usize::MAX };
    let mut rows: Vec<Vec<(String, Style)>> = vec![titles.take(titled).collect()];
    for row in table.rows.iter().filter(|row| !is_path(row)) {
        let mut cells: Vec<_> = row.iter().map(text_of).collect();
        cells[0].0.insert_str(0, "  ");
        rows.push(cells);
    }
    let width_of = |column: usize| {
        let widths = rows.iter().filter_map(|row| Some(row.get(column)?.0.width()));
        widths.filter(|width| *width <= WIDEST_COLUMN).max().unwrap_or_default()
    };
    let widths: Vec<usize> = (0..table.columns.len()).map(width_of).collect();
    let mut aligned = rows.iter().map(|row| {
        let mut line = String::new();
        for (((text, style), column), width) in row.iter().zip(&table.columns).zip(&widths) {
            let padding = " ".repeat(width.saturating_sub(text.width()));
            let text = paint(text, *style);
            line += &match column {
                _ if *width == 0 && text.is_empty() => continue,
                Column::Left(_) => format!("{text}{padding}  "),
                Column::Right(_) => format!("{padding}{text}  "),
            };
        }
        line
    });
    let paths = table.rows.iter().filter(|row| is_path(row));
    let time_width = paths.map(|row| text_of(&row[1]).0.width()).max().unwrap_or_default();
    writeln!(out, "{}", aligned.next().unwrap_or_default().trim_end())?;
    for row in &table.rows {
        let line = match &row[..] {
            [Cell::Path(path, depth), time, rest @ ..] => {
                let (indent, (time, style)) = ("  ".repeat(depth + 1), text_of(time));
                let time = paint(&format!("{time:>time_width$}"), style);
                let rest = rest.iter().map(text_of).filter(|(text, _)| !text.is_empty());
                let rest =
                    String::from_iter(rest.map(|(it, style)| format!("  {}", paint(&it, style))));
                format!("{indent}{time}  {}{rest}", printable(path))
            }
            _ => aligned.next().unwrap_or_default(),
        };
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

fn text_of(cell: &Cell) -> (String, Style) {
    match cell {
        Cell::Text(text, tone) => (printable(text).into_owned(), style(*tone)),
        Cell::Name(name, depth) | Cell::Path(name, depth) => {
            let indent = "  ".repeat((*depth).min(DEEPEST_INDENT));
            (indent + &printable(name), Style::new())
        }
        Cell::Measure(text, _) | Cell::Change(text, _) | Cell::Dots(text) => {
            (text.clone(), Style::new())
        }
        Cell::Bar(share) => (bar(*share), AnsiColor::Cyan.on_default()),
    }
}
