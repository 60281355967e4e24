//! The files of `/proc` that are read at each look stay open, since to open one costs twice as much as to read it.

use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::launch::os::proc;

/// The rest of coldstart needs descriptors too, of which it may have only 1,024.
const MOST: usize = 96;
static OPEN: AtomicUsize = AtomicUsize::new(0);

/// A file of one line.
pub struct Kept {
    path: PathBuf,
    file: Option<File>,
}

impl Kept {
    pub fn at(path: PathBuf) -> Self {
        Self { path, file: None }
    }

    pub fn read(&mut self) -> Option<String> {
        let is_open = self.file.is_some();
        let file = self.file.take().or_else(|| File::open(&self.path).ok())?;
        let line = proc::line_in(&file);
        if is_open || OPEN.load(Ordering::Relaxed) < MOST {
            OPEN.fetch_add(usize::from(!is_open), Ordering::Relaxed);
            self.file = Some(file);
        }
        line
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        OPEN.fetch_sub(usize::from(self.file.is_some()), Ordering::Relaxed);
    }
}
