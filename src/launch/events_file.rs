//! Follows the private file that a run's event lines are appended to.
//!
//! It is polled. A notification would be sooner, but its cost falls on the writer.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::PathBuf;

use super::{os, shared_folder};
use crate::model::Nanos;
use crate::read::events::EventLog;

/// At most this much is read at a time, so that a flood cannot hold off the time-out.
const MOST_AT_ONCE: u64 = 1 << 20;
const LONGEST_LINE: usize = 1 << 20;
const LONGEST_CATCH_UP: Nanos = Nanos::from_secs(5);

pub struct EventsFile {
    pub path: PathBuf,
    file: File,
    position: u64,
    /// The start of a line whose end is not written yet.
    unfinished: Vec<u8>,
    is_overlong: bool,
    pub log: EventLog,
}

impl EventsFile {
    pub fn create(path: PathBuf) -> io::Result<Self> {
        Ok(Self {
            file: shared_folder::create_file(&path, shared_folder::WRITABLE)?,
            path,
            position: 0,
            unfinished: Vec::new(),
            is_overlong: false,
            log: EventLog::default(),
        })
    }

    /// Takes in what has been written, and says whether more is waiting.
    pub fn read(&mut self, arrival: impl Fn() -> Nanos) -> io::Result<bool> {
        // A program that writes its line with `>` has cut off those of its probe.
        if self.file.metadata()?.len() < self.position {
            self.file.rewind()?;
            (self.position, self.unfinished) = (0, Vec::new());
        }
        let known = self.unfinished.len();
        let got = (&self.file).take(MOST_AT_ONCE).read_to_end(&mut self.unfinished)? as u64;
        let arrival = arrival();
        if let Some(last_end) = memchr::memrchr(b'\n', &self.unfinished[known..]) {
            let lines = &self.unfinished[..=known + last_end];
            let overlong_end =
                memchr::memchr(b'\n', lines).filter(|_| std::mem::take(&mut self.is_overlong));
            self.log.epoch = os::epoch();
            self.log.push_live(&lines[overlong_end.map_or(0, |end| end + 1)..], arrival);
            self.unfinished.drain(..=known + last_end);
        }
        if self.unfinished.len() > LONGEST_LINE {
            self.unfinished.clear();
            if !std::mem::replace(&mut self.is_overlong, true) {
                self.log.skip_malformed();
            }
        }
        self.position += got;
        if self.position / MOST_AT_ONCE != (self.position - got) / MOST_AT_ONCE {
            os::release_space(&self.file, self.position);
        }
        Ok(got == MOST_AT_ONCE)
    }

    /// Takes in all that was written up to now, short of a flood that would take too long.
    pub fn catch_up(&mut self, arrival: impl Fn() -> Nanos) -> io::Result<()> {
        let length = self.file.metadata()?.len();
        let deadline = os::now() + LONGEST_CATCH_UP;
        while self.read(&arrival)? && self.position < length && os::now() < deadline {}
        Ok(())
    }

    /// Fails if the disk is full, where a program's lines would be lost without a sign.
    pub fn check_room(&self) -> io::Result<()> {
        let trial = self.path.with_extension("room");
        let written = fs::write(&trial, [0; 4096]);
        let _ = fs::remove_file(trial);
        written
    }

    pub fn into_log(self) -> EventLog {
        let _ = fs::remove_file(self.path);
        self.log
    }
}
