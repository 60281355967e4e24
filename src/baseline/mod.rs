//! Writes a baseline: the stored format, and a rewrite that loses nothing to a crash or to another
//! writer.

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
pub struct Update {
    /// Another tool's or another file's history, and its reference for a file that has none.
    pub import: Option<Baseline>,
    pub reference: Option<Summary>,
    /// It is given its timestamp under the lock, so that the history is in order.
    pub entry: Option<Entry>,
    /// 0 is unlimited. Without one, the file's own stays.
    pub history_size: Option<usize>,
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

/// Returns the baseline as it was written, and how many of its oldest entries were dropped.
pub fn write(path: &Path, update: Update) -> Result<(Baseline, usize), BaselineError> {
    let _lock = lock_beside(path).map_err(Unwritable)?;
    let mut baseline = read_for_writing(path)?;
    let mut reference = update.reference;
    if let Some(import) = update.import {
        merge(&mut baseline.history, import.history);
        reference = reference.or(import.reference.filter(|_| baseline.reference.is_none()));
    }
    // A history that is longer than the default, and does not say how long, was meant to be kept.
    let stored_size =
        baseline.written.get(HISTORY_SIZE).and_then(|size| usize::try_from(size.as_u64()?).ok());
    let of_file = stored_size.or((baseline.history.len() > DEFAULT_HISTORY_SIZE).then_some(0));
    let size = update.history_size.or(of_file).unwrap_or(DEFAULT_HISTORY_SIZE);
    let timestamp = Some(jiff::Timestamp::now().as_millisecond());
    baseline.history.extend(update.entry.map(|entry| Entry { timestamp, ..entry }));
    let dropped = if size > 0 { baseline.history.len().saturating_sub(size) } else { 0 };
    baseline.history.drain(..dropped);

    let mut unknown = baseline.written.clone();
    unknown.retain(|key, _| !["schemaVersion", "kind", HISTORY_SIZE].contains(&key.as_str()));
    let as_written = baseline.written_reference.as_ref().map_or("null", |it| it.get());
    let mut written_reference = match reference {
        Some(new) => serde_json::json!(baseline.reference.insert(new)),
        None => serde_json::from_str(as_written).map_err(|it| Unwritable(it.into()))?,
    };
    remove_secrets(&mut written_reference);
    let stored = Stored {
        schema_version: BASELINE_VERSION,
        kind: Baseline::KIND,
        reference: &written_reference,
        history_size: (size != DEFAULT_HISTORY_SIZE).then_some(size),
        trend_history: &baseline.history,
        unknown,
    };
    // At this depth each step is a line.
    replace::replace(path, |out| json::write(&stored, 3, out)).map_err(Unwritable)?;
    Ok((baseline, dropped))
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
    for labelled in ["/steps", "/firstRequests"] {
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
