//! A document as GitHub-flavoured Markdown.

use std::io::{self, Write};

use crate::model::Warning;
use crate::render::document::{
    Block, Cell, Column, DEEPEST_INDENT, Document, Table, Tone, bar, quoted_parts,
};
use crate::text::printable::{printable, printable_line};

/// A Markdown report travels without its standard error, so it carries the warnings itself.
pub fn write(document: &Document, warnings: &[Warning], out: &mut dyn Write) -> io::Result<()> {
    for (index, block) in document.blocks.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        match block {
            Block::Lines(lines) => {
                let lines: Vec<_> = lines.iter().map(|(line, tone)| toned(line, *tone)).collect();
                writeln!(out, "{}", lines.join("\\\n"))?;
            }
            Block::Heading(title) => writeln!(out, "### {}", escape(title))?,
            Block::Table(table) => write_table(table, out)?,
            Block::Verbatim(title, lines) => {
                let lines: Vec<_> = lines.iter().map(|line| printable_line(line)).collect();
                let text = lines.join("\n");
                let fence = backticks_around(&text, 3);
                writeln!(out, "{}\n\n{fence}text\n{text}\n{fence}", toned(title, Tone::Strong))?;
            }
        }
    }
    for Warning { code, message } in warnings {
        writeln!(out, "\n> **Warning** {}: {}", code_span(code), prose(message))?;
    }
    Ok(())
}

fn write_table(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let mut write_row = |cells: Vec<String>| writeln!(out, "| {} |", cells.join(" | "));
    write_row(table.columns.iter().map(|column| escape(column.title())).collect())?;
    let rule = |column: &Column| match column {
        Column::Left(_) => "---".to_owned(),
        Column::Right(_) => "---:".to_owned(),
    };
    write_row(table.columns.iter().map(rule).collect())?;
    let cell = |cell: &Cell| match cell {
        Cell::Text(text, tone) => toned(text, *tone),
        Cell::Name(name, depth) | Cell::Path(name, depth) => {
            "&emsp;".repeat((*depth).min(DEEPEST_INDENT)) + &code_span(name)
        }
        Cell::Measure(text, _) | Cell::Change(text, _) => escape(text),
        Cell::Dots(dots) => code_span(dots),
        Cell::Bar(share) => bar(*share),
    };
    table.rows.iter().try_for_each(|row| write_row(row.iter().map(cell).collect()))
}

fn toned(text: &str, tone: Tone) -> String {
    match tone {
        Tone::Plain | Tone::Faint => prose(text),
        _ if text.is_empty() => String::new(),
        _ => format!("**{}**", prose(text.trim())),
    }
}

fn prose(text: &str) -> String {
    let format = |(part, is_code)| if is_code { code_span(part) } else { escape(part) };
    quoted_parts(text).into_iter().map(format).collect()
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in printable(text).chars() {
        match letter {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            // No backslash keeps a forge from mentioning @name, but a joiner after the sign does.
            '@' => escaped.push_str("@&zwj;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => {
                escaped.extend(['\\', letter]);
            }
            _ => escaped.push(letter),
        }
    }
    escaped
}

fn code_span(name: &str) -> String {
    let name = printable(name);
    // Parsers disagree on these inside a code span in a table, so such a name is escaped prose.
    if name.trim().is_empty() || name.contains(['|', '`', '<', '\\']) {
        return escape(&name);
    }
    format!("`{name}`")
}

/// A run of backticks that is longer than any in the text.
fn backticks_around(text: &str, at_least: usize) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max();
    "`".repeat(at_least.max(longest.unwrap_or_default() + 1))
}
