//! Has the probe watch one request.
//!
//! coldstart makes a file, and a probe that finds it appends to it: that is the sign that it watches. It
//! stops when the file is gone. A probe whose start is over has put the lines of the request into it, up to `done`.

use std::path::Path;
use std::time::Duration;
use std::{fs, io, thread};

use crate::launch::{interrupt, os, shared_folder};
use crate::model::{FirstRequest, Nanos};

const POLL: Duration = Duration::from_millis(2);
const LONGEST_ANSWER: Nanos = Nanos::from_secs(5);

#[derive(Clone, Copy)]
pub enum Watcher {
    /// The process with this id writes the lines of the request.
    Events(u32),
    /// It goes on with its trace, in the run's own file.
    Trace,
}

impl Watcher {
    /// Gives what `send` gives, and the event lines that were written meanwhile.
    pub fn around<T>(self, file: &Path, send: impl FnOnce() -> T) -> io::Result<(T, String)> {
        shared_folder::create_file(file, shared_folder::READABLE_AND_WRITABLE)?;
        let is_watching = !self.wait(file, |told| !told.is_empty()).is_empty();
        let (sent, over) = (send(), file.with_extension("told"));
        if is_watching {
            thread::sleep(Duration::from_nanos(FirstRequest::AFTERMATH.0.unsigned_abs()));
        }
        fs::rename(file, &over)?;
        let owes_lines = is_watching && matches!(self, Self::Events(_));
        let told = owes_lines.then(|| self.wait(&over, |told| told.ends_with(" done\n")));
        Ok((sent, told.unwrap_or_default()))
    }

    /// Nothing, if the wait is in vain.
    fn wait(self, file: &Path, is_enough: impl Fn(&str) -> bool) -> String {
        let is_its = |line: &&str| match self {
            Self::Events(pid) => line.split(' ').nth(2).is_some_and(|it| it.parse() == Ok(pid)),
            Self::Trace => true,
        };
        let deadline = os::now() + LONGEST_ANSWER;
        while os::now() < deadline && !interrupt::is_requested() {
            let all = String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned();
            let told = String::from_iter(all.split_inclusive('\n').filter(is_its));
            if is_enough(&told) {
                return told;
            }
            thread::sleep(POLL);
        }
        String::new()
    }
}
