//! What was recorded, as data and as a table.

use std::fmt::{self, Display, Write};
use std::time::Duration;

use crate::recorder::CAP;

/// The start-up so far. Displayed, it is a table with the time from process start, the time since
/// the row above, and the name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timeline {
    /// In time order.
    pub rows: Vec<Row>,
    /// The marks and spans that came after the cap was reached.
    pub dropped: u64,
}

/// A mark, or a span that has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// As it was given.
    pub name: String,
    /// From process start to the mark, or to the span's end.
    pub at: Duration,
    /// How long a span took. None for a mark.
    pub total: Option<Duration>,
}

impl Row {
    /// The name, safe for a terminal, and a span's total in brackets.
    pub(crate) fn title(&self) -> String {
        let mut title = String::new();
        for letter in self.name.chars() {
            match letter.is_control() {
                true => title.extend(letter.escape_unicode()),
                false => title.push(letter),
            }
        }
        if let Some(total) = self.total {
            let _ = write!(title, " ({})", millis(total));
        }
        title
    }
}

pub(crate) fn millis(time: Duration) -> String {
    let tenths = (time.as_nanos() + 50_000) / 100_000;
    format!("{}.{}ms", tenths / 10, tenths % 10)
}

impl Display for Timeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let last = self.rows.last().map_or(Duration::ZERO, |row| row.at);
        write!(f, "start-up timeline ({} to here):", millis(last))?;
        let mut previous = Duration::ZERO;
        for row in &self.rows {
            let at = row.at;
            let delta = format!("+{}", millis(at.saturating_sub(previous)));
            write!(f, "\n{:>12} {delta:>11}  {}", millis(at), row.title())?;
            previous = at;
        }
        match self.dropped {
            0 => Ok(()),
            dropped => write!(f, "\n({dropped} dropped past the cap of {CAP})"),
        }
    }
}
