//! The part of a report that tells of the system calls.

use crate::model::syscalls::{CallCount, CallerCount, FolderCount, Syscalls};
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Tone};
use crate::text::phrases::{grouped, optional};

const CALLS: usize = 6;
const FOLDERS: usize = 4;

pub fn add(document: &mut Document, syscalls: &Syscalls, top: Option<usize>) {
    let Syscalls { count, failed, calls, folders, callers } = syscalls;
    let (count, failed) = (grouped(*count), grouped(*failed));
    let total = format!("The start made {count} system calls, of which {failed} failed.");
    document.paragraph([(callers.first().map(finding), Tone::Strong), (Some(total), Tone::Plain)]);
    let columns = |title| [Left(title), Right("calls"), Right("failed"), Left("")];
    document.table(&columns("System calls"), calls.iter().take(top.unwrap_or(CALLS)).map(call_row));
    let folders = folders.iter().take(top.unwrap_or(FOLDERS));
    document.table(&columns("Calls on files, by folder"), folders.map(folder_row));
}

fn finding(CallerCount { program, linker, call, count, folder }: &CallerCount) -> String {
    let who = if *linker { "The dynamic linker".to_owned() } else { format!("`{program}`") };
    let count = grouped(*count);
    let place = optional(folder.as_ref().map(|folder| format!(", mostly under {folder}")));
    match call {
        Some(call) => format!("{who} called {call} {count} times{place}"),
        None => format!("{who} tried {count} paths that do not exist{place}"),
    }
}

fn call_row(CallCount { name, count, failed, errors }: &CallCount) -> Vec<Cell> {
    let usual = errors.iter().max_by_key(|(_, times)| **times);
    let note = usual
        .map(|(error, times)| format!("{}{error}", if times < failed { "mostly " } else { "" }));
    row(name, *count, *failed, note)
}

fn folder_row(FolderCount { path, count, failed, folders }: &FolderCount) -> Vec<Cell> {
    let name = if path == "/" && *folders > 1 { "elsewhere" } else { path };
    row(name, *count, *failed, (*folders > 1).then(|| format!("in {} folders", grouped(*folders))))
}

fn row(name: &str, count: u64, failed: u64, note: Option<String>) -> Vec<Cell> {
    let failed = Cell::optional((failed > 0).then(|| grouped(failed)));
    vec![
        Cell::name(name),
        Cell::Measure(grouped(count), count as f64),
        failed,
        Cell::optional(note),
    ]
}
