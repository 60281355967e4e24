//! `--status-file`. An old PASS must never be taken for this run's.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail};

/// Removes an earlier status. A file that holds anything else was named by mistake, and stays.
pub fn clear(file: &Path) -> Result<()> {
    if !file.is_file() || file.starts_with("/dev") {
        return Ok(());
    }
    let mut start = Vec::new();
    let _ = std::fs::File::open(file).and_then(|it| it.take(512).read_to_end(&mut start));
    if !is_status(String::from_utf8_lossy(&start).trim()) {
        let file = file.display();
        bail!(
            "--status-file {file}: it holds something else, which would be lost\nGive it another name."
        );
    }
    std::fs::remove_file(file).with_context(|| format!("cannot remove the old {}", file.display()))
}

/// Also the word that a script may put there beforehand.
fn is_status(text: &str) -> bool {
    let is_verdict = matches!(text.split([':', ' ']).next(), Some("PASS" | "FAIL"));
    (is_verdict && !text.contains('\n')) || text.chars().all(char::is_alphabetic)
}
