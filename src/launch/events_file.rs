//! Follows the private file that a run's event lines are appended to.
//!
//! It is polled. A notification would be sooner, but its cost falls on the writer.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::os;
use crate::model::Nanos;
use crate::read::events::EventLog;

pub const VARIABLE: &str = "COLDSTART_EVENTS";

/// At most this much is read at a time, so that a flood cannot hold off the time-out.
const MOST_AT_ONCE: u64 = 1 << 20;
const LONGEST_LINE: usize = 1 << 20;

pub struct EventsFile {
    path: PathBuf,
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
            file: File::create_new(&path)?,
            path,
            position: 0,
            unfinished: Vec::new(),
            is_overlong: false,
            log: EventLog::default(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Takes in what has been written, and says whether more is waiting.
    pub fn read(&mut self, arrival: impl Fn() -> Nanos) -> io::Result<bool> {
        let known = self.unfinished.len();
        let got = (&self.file).take(MOST_AT_ONCE).read_to_end(&mut self.unfinished)? as u64;
        let arrival = arrival();
        let mut from = 0;
        for end in memchr::memchr_iter(b'\n', &self.unfinished[known..]) {
            let line = String::from_utf8_lossy(&self.unfinished[from..known + end]);
            if !std::mem::take(&mut self.is_overlong) {
                self.log.push_live(line.trim_end_matches('\r'), arrival);
            }
            from = known + end + 1;
        }
        self.unfinished.drain(..from);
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

    /// Takes in all that was written up to now.
    pub fn catch_up(&mut self, arrival: impl Fn() -> Nanos) -> io::Result<()> {
        let length = self.file.metadata()?.len();
        while self.read(&arrival)? && self.position < length {}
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
