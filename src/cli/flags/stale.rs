//! Whether a saved recording that nobody named can stand for the program as it is now.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::model::{Found, RecordingHead, Summary};
use crate::{launch, read};

/// Much can change that no file here shows, such as a dependency.
const FRESH_FOR_SECONDS: i64 = 3600;

/// Why it cannot, as the rest of a sentence about it. `folder` is where the program runs.
pub fn reason(
    found: &Found,
    head: &RecordingHead,
    reference: Option<&Summary>,
    folder: &Path,
) -> Option<String> {
    let times = head.recorded_at.zip(reference.and_then(|it| it.recorded_at));
    let is_checked_out =
        |then: &String| launch::commit(Some(folder)).is_none_or(|now| now == *then);
    Some(match times {
        Some((own, baselines)) if own == baselines => "is what the baseline was made from".into(),
        Some((own, baselines)) if own < baselines => "is older than the baseline".into(),
        _ if found.age_seconds > FRESH_FOR_SECONDS => "is more than an hour old".into(),
        _ if !head.commit.iter().all(is_checked_out) => "is of another commit".into(),
        _ => format!("is older than {}", changed_since(found, head, folder)?.display()),
    })
}

/// A file that the command names, or that git tracks.
fn changed_since(found: &Found, head: &RecordingHead, folder: &Path) -> Option<PathBuf> {
    let modified = |file: &Path| file.metadata().ok().filter(|it| it.is_file())?.modified().ok();
    let saved = modified(found.file.as_ref())?;
    let listed = Command::new("git").current_dir(folder).args(["ls-files", "-z"]).output();
    let tracked =
        String::from_utf8_lossy(&listed.map(|it| it.stdout).unwrap_or_default()).into_owned();
    let named = head.command.iter().flatten().flat_map(|word| word.split(' '));
    let mut files = named.chain(tracked.split('\0')).map(|name| folder.join(name));
    files
        .find(|file| modified(file) > Some(saved) && !read::open(file).is_ok_and(read::is_baseline))
}
