//! Writes a baseline: the stored format, and a rewrite that loses nothing to a crash or to another
//! writer.

mod keeping;
mod noise;
mod spacing;

use std::fs::File;
use std::io;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use self::BaselineError::Unwritable;
use crate::model::{BASELINE_VERSION, Baseline, Entry, Summary, secrets};
use crate::read::{self, Unreadable};
use crate::replace::{self, folder_of};
use crate::text::json;
use keeping::IsSame;
pub use keeping::Kept;

const HISTORY_SIZE: &str = "historySize";
const DEFAULT_HISTORY_SIZE: usize = 30;

#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    #[error("{0}\nThe file is left as it is.")]
    Unreadable(Unreadable),
    #[error(
        "it is WireDoctor's own file, which coldstart never writes\nCarry its history over with: \
         coldstart baseline --import FILE"
    )]
    WireDoctors,
    #[error("cannot write it: {0}")]
    Unwritable(io::Error),
}

/// What `coldstart baseline` writes, to be committed.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Baseline")]
pub struct Stored<'a> {
    schema_version: u32,
    /// Always `baseline`.
    kind: &'static str,
    /// What `check` holds a run against.
    #[schemars(with = "Option<Summary>")]
    reference: &'a Value,
    /// How many entries to keep, where that is not 30; 0 keeps all.
    #[serde(skip_serializing_if = "Option::is_none")]
    history_size: Option<usize>,
    /// Oldest first. It never affects `check`.
    trend_history: &'a [Entry],
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

/// One write.
#[derive(Default)]
pub struct Update<'a> {
    /// Another tool's or another file's history, and its reference for a file that has none.
    pub import: Option<Baseline>,
    pub reference: Option<Summary>,
    /// Without it, nothing of the earlier reference is kept.
    pub is_same: Option<IsSame<'a>>,
    /// It is given its timestamp under the lock, so that the history is in order.
    pub entry: Option<Entry>,
    /// It is added even by a write that only changes some lines.
    pub needs_entry: bool,
    /// 0 is unlimited. Without one, the file's own stays.
    pub history_size: Option<usize>,
}

/// What a write did.
pub struct Rewritten {
    pub baseline: Baseline,
    /// How many of its oldest entries.
    pub dropped: usize,
    pub kept: Kept,
    /// It changed some lines and no total. So it added no entry, which two branches would add in one place.
    pub is_small: bool,
}

/// Finds out, before any long work, whether the file is one that [`write`] could rewrite.
pub fn read_for_writing(path: &Path) -> Result<Baseline, BaselineError> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    if name.starts_with("wiredoctor-baseline") {
        return Err(BaselineError::WireDoctors);
    }
    replace::check_writable(path).map_err(Unwritable)?;
    if !path.exists() {
        return Ok(Baseline::default());
    }
    let baseline = read::open(path).and_then(read::baseline).map_err(BaselineError::Unreadable)?;
    if baseline.is_wiredoctors { Err(BaselineError::WireDoctors) } else { Ok(baseline) }
}

pub fn write(path: &Path, update: Update) -> Result<Rewritten, BaselineError> {
    let _lock = lock_beside(path).map_err(Unwritable)?;
    let mut baseline = read_for_writing(path)?;
    let mut reference = update.reference;
    if let Some(import) = update.import {
        merge(&mut baseline.history, import.history);
        reference = reference.or(import.reference.filter(|_| baseline.reference.is_none()));
    }
    let as_written = baseline.written_reference.as_ref().map_or("null", |it| it.get());
    let mut written_reference =
        serde_json::from_str(as_written).map_err(|it| Unwritable(it.into()))?;
    remove_secrets(&mut written_reference);
    let (mut kept, mut is_small) = (Kept::Nothing, false);
    if let Some(new) = reference {
        let (old, mut new) = (written_reference, serde_json::json!(baseline.reference.insert(new)));
        remove_secrets(&mut new);
        (written_reference, kept) = match update.is_same {
            Some(is_same) => keeping::rewritten(&old, new, is_same),
            None => (new, kept),
        };
        // A history that is given a size is kept for its own sake.
        let is_sized = update.history_size.is_some() || baseline.written.contains_key(HISTORY_SIZE);
        let needs_entry = update.needs_entry || is_sized || baseline.history.is_empty();
        is_small = kept == Kept::Totals
            && !needs_entry
            && keeping::stamp_a_step(&old, &mut written_reference);
    }

    // A history that is longer than the default, and does not say how long, was meant to be kept.
    let stored_size =
        baseline.written.get(HISTORY_SIZE).and_then(|size| usize::try_from(size.as_u64()?).ok());
    let of_file = stored_size.or((baseline.history.len() > DEFAULT_HISTORY_SIZE).then_some(0));
    let size = update.history_size.or(of_file).unwrap_or(DEFAULT_HISTORY_SIZE);
    let timestamp = Some(jiff::Timestamp::now().as_millisecond());
    let entry = update.entry.filter(|_| !is_small);
    baseline.history.extend(entry.map(|entry| Entry { timestamp, ..entry }));
    let dropped = if size > 0 { baseline.history.len().saturating_sub(size) } else { 0 };
    baseline.history.drain(..dropped);

    let mut unknown = baseline.written.clone();
    unknown.retain(|key, _| !["schemaVersion", "kind", HISTORY_SIZE].contains(&key.as_str()));
    let stored = Stored {
        schema_version: BASELINE_VERSION,
        kind: Baseline::KIND,
        reference: &written_reference,
        history_size: (size != DEFAULT_HISTORY_SIZE).then_some(size),
        trend_history: &baseline.history,
        unknown,
    };
    // At this depth each step is a line.
    let mut text = Vec::new();
    json::write(&stored, 3, &mut text).map_err(Unwritable)?;
    let text = String::from_utf8_lossy(&text);
    replace::replace(path, |out| spacing::write(&text, &written_reference, out))
        .map_err(Unwritable)?;
    Ok(Rewritten { baseline, dropped, kept, is_small })
}

/// As JSON, since a reference that stays also keeps the fields that this version does not know.
fn remove_secrets(reference: &mut Value) {
    for list in ["/environment/jvmFlags", "/environment/agents"] {
        for flag in reference.pointer_mut(list).and_then(Value::as_array_mut).into_iter().flatten()
        {
            *flag = secrets::harmless_flag(flag.as_str().unwrap_or_default()).into();
        }
    }
    for texts in ["/environment/readyWhen", "/phases"] {
        reference.pointer_mut(texts).into_iter().for_each(secrets::mask_strings);
    }
    for labelled in ["/steps", "/firstRequests", "/calls", "/places"] {
        reference
            .pointer_mut(labelled)
            .and_then(Value::as_object_mut)
            .into_iter()
            .for_each(secrets::mask_keys);
    }
}

/// Importing a file twice adds nothing.
fn merge(history: &mut Vec<Entry>, mut imported: Vec<Entry>) {
    imported.retain(|entry| !history.contains(entry));
    history.splice(..0, imported);
    history.sort_by_key(|entry| entry.timestamp);
}

/// Keeps two writers of one baseline apart. The system releases the lock when its holder dies.
/// The file itself cannot be locked, since each write puts a new one in its place. Its folder is,
/// which leaves nothing in the repository. Where a folder cannot be (Windows, NFS), a side file is.
fn lock_beside(path: &Path) -> io::Result<File> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let locked = |file: File| file.lock().map(|()| file);
    File::open(folder_of(&path)).and_then(locked).or_else(|_| {
        let side = folder_of(&path).join(".coldstart.lock");
        File::options().create(true).truncate(false).write(true).open(side).and_then(locked)
    })
}
