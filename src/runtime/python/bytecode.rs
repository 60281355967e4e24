//! Whether a start compiled its modules, by the files that it left; see PEP 3147 and PEP 552.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::model::{Bytecode, Code, Facts, Nanos, Warning};
use crate::runtime::trace::Trace;
use crate::text::phrases::count;

pub const FOLDER_VARIABLE: &str = "PYTHONPYCACHEPREFIX";
pub const FORBIDDING_VARIABLE: &str = "PYTHONDONTWRITEBYTECODE";

/// CPython compiles a byte of source in under a microsecond, and this leaves room for a slow machine.
const MOST_FOR_A_BYTE: Nanos = Nanos(3000);
/// Fewer are a fresh checkout's own, and soon done.
const MANY: usize = 50;
/// These are frozen into the interpreter, and name a file that was not read.
const FROZEN: [&str; 3] = ["runpy.py", "importlib/util.py", "importlib/machinery.py"];

#[derive(Clone, Copy, PartialEq)]
enum State {
    Cached,
    Written,
    /// The next start compiles it again.
    Missing,
}

pub fn examine(trace: &mut Trace, spawned_on: SystemTime) {
    let loads = trace.loads.iter().filter(|it| !it.is_early);
    let read = loads
        .filter_map(|it| Some((&it.name, it.file.as_deref()?)))
        .filter(|(_, it)| it.ends_with(".py") && !FROZEN.iter().any(|end| it.ends_with(end)));
    let states = BTreeMap::from_iter(
        read.map(|(name, file)| (name, (file, state(file.as_ref(), &trace.facts, spawned_on)))),
    );
    let number = |state| states.values().filter(|it| it.1 == state).count();
    let (written, missing) = (number(State::Written), number(State::Missing));
    let is_mostly_compiled = written + missing >= MANY.max(states.len() / 2);
    let (name, mostly) = Bytecode::MOSTLY_COMPILED;
    trace.conditions.push((name, if is_mostly_compiled { mostly } else { "cached" }));
    let compiled =
        states.iter().filter(|(_, it)| it.1 != State::Cached).map(|(name, (file, _))| {
            let bytes = fs::metadata(file).map_or(0, |it| it.len() as i64);
            (name.to_string(), Nanos(MOST_FOR_A_BYTE.0.saturating_mul(bytes)))
        });
    trace.bytecode = (written + missing > 0).then(|| Bytecode {
        compiled: compiled.collect(),
        unwritten: missing,
        folder_variable: FOLDER_VARIABLE,
        forbidding_variable: FORBIDDING_VARIABLE,
    });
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
            "this start compiled the bytecode of {}. --warmup 1 leaves that out. An image needs \
             `python -m compileall` in its build, or each new container does it again.",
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

/// pytest keeps the modules whose assertions it has rewritten as `name.cpython-313-pytest-8.3.pyc`.
fn rewritten(cache: &Path) -> Option<PathBuf> {
    let start = format!("{}-pytest-", cache.file_stem()?.to_str()?);
    let beside = fs::read_dir(cache.parent()?).ok()?.flatten();
    let own = beside.filter(|it| it.file_name().to_string_lossy().starts_with(&start));
    own.max_by_key(|it| it.metadata().and_then(|it| it.modified()).ok()).map(|it| it.path())
}

fn state(source: &Path, facts: &Facts, spawned_on: SystemTime) -> State {
    // One in a zip file has no file of its own to look at.
    let Ok(changed) = fs::metadata(source).and_then(|it| it.modified()) else {
        return State::Cached;
    };
    let Some(cache) = cache_of(source, facts) else { return State::Cached };
    let cache = if cache.exists() { cache } else { rewritten(&cache).unwrap_or(cache) };
    let mut header = [0; 12];
    let read = |mut file: File| file.read_exact(&mut header).and(file.metadata()?.modified());
    let Ok(written) = File::open(cache).and_then(read) else { return State::Missing };
    let seconds = changed.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as u32;
    let is_by_hash = header[4] & 1 == 1;
    match is_by_hash || header[8..] == seconds.to_le_bytes() {
        false => State::Missing,
        true if written >= spawned_on => State::Written,
        true => State::Cached,
    }
}
