//! `--open`

use std::path::Path;
use std::process::{Command, Stdio};

use super::console;

const OPENER: &str = if cfg!(target_os = "macos") {
    "open"
} else if cfg!(windows) {
    "explorer"
} else {
    "xdg-open"
};

/// It is not waited for, since it may be the browser itself. The page is written either way.
pub fn open(page: &Path) {
    let own = std::env::var("BROWSER").ok().and_then(|line| shlex::split(&line));
    let words = own.filter(|words| !words.is_empty()).unwrap_or_else(|| vec![OPENER.to_owned()]);
    let mut command = Command::new(&words[0]);
    // An absolute path cannot be taken for a flag.
    command.args(&words[1..]).arg(std::path::absolute(page).unwrap_or_else(|_| page.to_owned()));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    if let Err(error) = command.spawn() {
        let fault = format!("cannot open the page with {}: {error}", words[0]);
        console::warn(&format!("{fault}\nBROWSER names another program."));
    }
}
