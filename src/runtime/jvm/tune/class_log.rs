//! Proves that a JVM used its archive, by where it says that each class came from.

use std::path::Path;
use std::{fs, io};

use crate::runtime::tuner::ArchiveUse;

/// These come from the JDK's own archive, with ours or without it.
const JDK: [&str; 5] = ["java.", "javax.", "jdk.", "sun.", "com.sun."];

/// The JDK's own classes are a third of a small application's, and a whole archive holds 90%.
pub fn shortfall(found: ArchiveUse, paths: &str) -> Option<String> {
    let why = if paths.contains(|letter: char| letter == ' ' || !letter.is_ascii()) {
        "JDK 17 leaves out the classes of a jar whose path has a space or a letter outside \
         ASCII: try an --out without them."
    } else {
        "The training run may have ended early, as it does at a parent context."
    };
    (found.share() < 0.6).then(|| format!("Most classes did not come from the archive. {why}"))
}

/// A file for each JVM, since a script may start several.
pub fn flag(folder: &Path) -> String {
    format!("-Xlog:class+load=info:file={}:none:filecount=0", folder.join("%p.log").display())
}

/// Of the JVM that loaded the most.
pub fn read(folder: &Path) -> io::Result<ArchiveUse> {
    let logs = fs::read_dir(folder)?.map(|entry| fs::read(entry?.path()));
    let all = logs.map(|log| Ok(count(&String::from_utf8_lossy(&log?))));
    let all = all.collect::<io::Result<Vec<_>>>()?;
    Ok(all.into_iter().max_by_key(|found| found.classes_loaded).unwrap_or_default())
}

fn count(log: &str) -> ArchiveUse {
    let mut found = ArchiveUse::default();
    for (class, source) in log.lines().filter_map(|line| line.trim().split_once(" source: ")) {
        let is_shared = source.starts_with("shared objects file");
        found.classes_loaded += 1;
        found.classes_from_archive += u64::from(is_shared);
        found.used |= is_shared && !JDK.iter().any(|package| class.starts_with(package));
    }
    found
}
