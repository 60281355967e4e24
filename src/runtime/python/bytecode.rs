//! Whether a start compiled its modules, by the files that it left; see PEP 3147 and PEP 552.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::model::{Code, Facts, Warning};
use crate::runtime::trace::Trace;
use crate::text::phrases::count;

/// Fewer are a fresh checkout's own, and soon done.
const MANY: usize = 50;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Cached,
    Written,
    /// The next start compiles it again.
    Missing,
}

pub fn examine(trace: &mut Trace, spawned_on: SystemTime) {
    let files =
        trace.loads.iter().filter_map(|it| it.file.as_deref()).filter(|it| it.ends_with(".py"));
    // These are frozen into the interpreter, and name a file that was not read.
    let is_read = |file: &&str| {
        !["runpy.py", "importlib/util.py", "importlib/machinery.py"]
            .iter()
            .any(|it| file.ends_with(it))
    };
    let states = Vec::from_iter(
        files.filter(is_read).map(|file| state(file.as_ref(), &trace.facts, spawned_on)),
    );
    let [written, missing] = [State::Written, State::Missing]
        .map(|state| states.iter().filter(|it| **it == state).count());
    let is_mostly_compiled = written + missing >= MANY.max(states.len() / 2);
    trace
        .conditions
        .push(("bytecode", if is_mostly_compiled { "compiled at the start" } else { "cached" }));
    let of_all = |some: usize| format!("{some} of {}", count(states.len() as u64, "module"));
    if missing > 0 {
        let message = format!(
            "bytecode is compiled at each start, for {}: PYTHONDONTWRITEBYTECODE or -B is set, or their \
             folders cannot be written. `python -m compileall` makes it ahead, and `coldstart tune` measures that.",
            of_all(missing)
        );
        trace.warnings.push(Warning::new(Code::NoBytecode, message));
    } else if written >= MANY {
        let message = format!(
            "this start compiled the bytecode of {}, as a new container would. --warmup 1 leaves that out.",
            of_all(written)
        );
        trace.warnings.push(Warning::new(Code::FirstStart, message));
    }
}

fn cache_of(source: &Path, facts: &Facts) -> Option<PathBuf> {
    let level = facts.get::<u8>("optimize").filter(|it| *it > 0).map(|it| format!(".opt-{it}"));
    let (stem, tag) = (source.file_stem()?.to_str()?, facts.get::<String>("cacheTag")?);
    let folder = match facts.get::<String>("cachePrefix").filter(|it| !it.is_empty()) {
        Some(prefix) => Path::new(&facts.get::<String>("folder")?)
            .join(prefix)
            .join(source.parent()?.strip_prefix("/").ok()?),
        None => source.with_file_name("__pycache__"),
    };
    Some(folder.join(format!("{stem}.{tag}{}.pyc", level.unwrap_or_default())))
}

fn state(source: &Path, facts: &Facts, spawned_on: SystemTime) -> State {
    // One in a zip file has no file of its own to look at.
    let (Ok(changed), Some(cache)) =
        (fs::metadata(source).and_then(|it| it.modified()), cache_of(source, facts))
    else {
        return State::Cached;
    };
    let mut header = [0; 12];
    let Ok(written) = File::open(cache)
        .and_then(|mut it| it.read_exact(&mut header).and(it.metadata()?.modified()))
    else {
        return State::Missing;
    };
    let seconds = changed.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as u32;
    let is_by_hash = header[4] & 1 == 1;
    match is_by_hash || header[8..] == seconds.to_le_bytes() {
        false => State::Missing,
        true if written >= spawned_on => State::Written,
        true => State::Cached,
    }
}
