//! Standard error: progress, warnings and errors. Nothing reaches it unmasked or unescaped.

use std::io::Write;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::cli::exit::Exit;
use crate::launch;
use crate::model::{Warning, secrets};
use crate::render::document::Tone;
use crate::render::formats::terminal::style;
use crate::text::printable::printable_line;

/// Slowly, since the program that is being measured shares the processors.
const REDRAW: Duration = Duration::from_millis(500);

/// A closed standard error is no reason to stop, so failures to write are ignored throughout.
fn say(prefix: &str, tone: Tone, message: &str) {
    let lines: Vec<_> = secrets::mask(message).split('\n').map(printable_line).collect();
    let style = style(tone);
    let _ = writeln!(anstream::stderr(), "{style}{prefix}{style:#}{}", lines.join("\n  "));
}

pub fn note(message: &str) {
    say("", Tone::Plain, message);
}

pub fn error(message: &str) {
    say("error: ", Tone::Bad, &secrets::mask_message(message));
}

pub fn warn(message: &str) {
    say("warning: ", Tone::Doubtful, message);
}

pub fn warnings(warnings: &[Warning]) {
    for Warning { code, message } in warnings {
        warn(&format!("{} [{code}]", message.replace('\n', " ")));
    }
}

pub fn failure(cause: &anyhow::Error) -> Exit {
    let exit = Exit::of(cause);
    match exit {
        Exit::Interrupted => note("Interrupted."),
        _ => error(&format!("{cause:#}")),
    }
    exit
}

/// Help and the version are the parser's errors too, and no failure.
pub fn usage(usage: &clap::Error) -> Exit {
    if !usage.use_stderr() {
        let _ = usage.print();
        return Exit::Done;
    }
    let text = usage.to_string();
    let _ = match secrets::mask(&text) {
        masked if masked == text => usage.print(),
        masked => write!(anstream::stderr(), "{masked}"),
    };
    Exit::Unusable
}

/// A line that shows what is going on, where standard error is a terminal.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})");
        Self(ProgressBar::new_spinner().with_style(style.expect("the template is valid")))
    }

    /// Call it before anything is printed past this.
    pub fn finish(&self) {
        self.0.finish_and_clear();
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.finish();
    }
}

impl launch::Console for Progress {
    fn progress(&self, doing: &str) {
        if !self.0.is_finished() && !self.0.is_hidden() {
            self.0.reset_elapsed();
            self.0.set_message(doing.to_owned());
            self.0.enable_steady_tick(REDRAW);
        }
    }

    fn note(&self, text: &str) {
        self.0.suspend(|| note(text));
    }

    fn output(&self, line: &str) {
        self.0.suspend(|| note(line));
    }
}
