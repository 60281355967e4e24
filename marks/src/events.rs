//! Appends coldstart's event lines to a file, for as long as that works.

use std::cell::Cell;
use std::ffi::OsString;
use std::fmt::Arguments;
use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

use crate::os;

static THREADS: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// Zero until the thread has written.
    static THREAD: Cell<u32> = const { Cell::new(0) };
}

pub struct Events {
    file: File,
    /// A write past the process's limit on file sizes would end it with a signal.
    size_limit: Option<u64>,
    is_over: AtomicBool,
}

impl Events {
    /// Only a regular file will do: a pipe or a device could hold the program up.
    pub fn open(path: OsString) -> Option<Self> {
        let file =
            os::without_waiting(File::options().append(true).create(true)).open(path).ok()?;
        let is_regular = file.metadata().ok()?.is_file();
        is_regular.then(|| Self { file, size_limit: os::file_size_limit(), is_over: false.into() })
    }

    pub fn write_named(&self, at: Duration, verb: &str, name: &str) {
        if !self.is_over.load(Relaxed) {
            let name = if name.trim().is_empty() { "(no name)" } else { name };
            let name = name.replace('\\', r"\\").replace('\n', r"\n").replace('\r', r"\r");
            self.write(at, format_args!("{verb} {name}"));
        }
    }

    pub fn write(&self, at: Duration, event: Arguments) {
        if self.is_over.load(Relaxed) {
            return;
        }
        let is_new_thread = THREAD.get() == 0;
        if is_new_thread {
            THREAD.set(THREADS.fetch_add(1, Relaxed) + 1);
        }
        let (nanos, pid, thread) = (at.as_nanos(), std::process::id(), THREAD.get());
        if let Err(error) = self.append(&format!("@coldstart/1 {nanos} {pid} {thread} {event}\n")) {
            self.is_over.store(true, Relaxed);
            // coldstart watches the output for these words: without them this would look like a hang.
            let _ = writeln!(io::stderr(), "coldstart: cannot write events: {error}");
        }
        if is_new_thread {
            let unnamed = format!("thread {thread}");
            self.write_named(at, "thread", std::thread::current().name().unwrap_or(&unnamed));
        }
    }

    /// What comes after the start-up is of no use to coldstart.
    pub fn finish(&self, at: Duration) {
        self.write(at, format_args!("done"));
        self.is_over.store(true, Relaxed);
    }

    fn append(&self, line: &str) -> io::Result<()> {
        if let Some(limit) = self.size_limit
            && self.file.metadata()?.len() + line.len() as u64 > limit
        {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        (&self.file).write_all(line.as_bytes())
    }
}
