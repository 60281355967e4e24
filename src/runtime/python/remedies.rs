//! What `tune` tries for Python.

use super::bytecode::{FOLDER_VARIABLE, FORBIDDING_VARIABLE};
use super::deferring;
use super::path::{PATH, before_path};
use crate::model::{Code, StepKind};
use crate::runtime::modules::plan::{Plan, PlannedRemedy, Program, Training};
use crate::runtime::vocabulary::COLLECTION;

pub const ALL: [PlannedRemedy; 4] = [
    ("defer-imports", "the cost, and any error, move to first use", true, deferred_imports),
    ("bytecode", "a larger image, and a step in its build", false, bytecode),
    (
        "late-gc",
        "more memory, a long pause after ready, and no finalizers at exit",
        true,
        late_collection,
    ),
    ("lazy-imports", "cost, errors and side effects move to first use", true, lazy_imports),
];

fn deferred_imports(program: &Program, _: &str) -> Result<Plan, String> {
    match program.first.reported().steps.iter().any(|it| it.kind == StepKind::Module) {
        _ if !cfg!(unix) => Err("it needs a system that can fork".to_owned()),
        false => Err("the start imports nothing".to_owned()),
        true => Ok(Plan { rewrite: Some(deferring::rewrite), ..Plan::default() }),
    }
}

/// In a folder of its own, so that none of the program's is written to.
fn bytecode(program: &Program, folder: &str) -> Result<Plan, String> {
    if !program.first.reported().warnings.iter().any(|it| it.is(Code::NoBytecode)) {
        return Err("its bytecode is cached already".to_owned());
    }
    let training = Some(Training {
        variable: (FORBIDDING_VARIABLE, ""),
        in_image: "PYTHONDONTWRITEBYTECODE=",
    });
    Ok(Plan { variables: vec![(FOLDER_VARIABLE, folder.to_owned())], training, ..Plan::default() })
}

const LATE_COLLECTION: &str = r#"# Written by coldstart tune. The first collection waits until the start is over,
# and the one at the exit has nothing to look at.
import atexit, gc, os, sys

def resume(phase, _, thresholds=gc.get_threshold()):
    if gc.get_threshold()[0] == OBJECTS:
        gc.set_threshold(*thresholds)

gc.callbacks.append(resume)
gc.set_threshold(OBJECTS)
atexit.register(gc.freeze)

sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
itself = sys.modules.pop("sitecustomize")
__import__("sitecustomize")
"#;

/// Nothing in a program says that it is ready, so the collector waits for half as many objects again as the start made.
fn late_collection(program: &Program, folder: &str) -> Result<Plan, String> {
    let steps = &program.first.reported().steps;
    let between_collections = if program.version() >= vec![3, 13] { 2000 } else { 700 };
    let objects = match steps.iter().filter(|it| steps.label(it) == COLLECTION).count() {
        0 => return Err("the start has no garbage collection".to_owned()),
        collections => (collections + 10) * between_collections * 3 / 2,
    };
    let path =
        before_path(folder.as_ref(), &program.launch).ok_or("PYTHONPATH cannot name the folder")?;
    let file = Some(("sitecustomize.py", LATE_COLLECTION.replace("OBJECTS", &objects.to_string())));
    Ok(Plan { variables: vec![(PATH, path)], file, ..Plan::default() })
}

fn lazy_imports(program: &Program, _: &str) -> Result<Plan, String> {
    const VARIABLE: &str = "PYTHON_LAZY_IMPORTS";
    match program.version() >= vec![3, 15] {
        false => Err("it needs Python 3.15".to_owned()),
        true if program.has(VARIABLE) => Err(format!("{VARIABLE} is set already")),
        true => Ok(Plan { variables: vec![(VARIABLE, "all".to_owned())], ..Plan::default() }),
    }
}
