//! Guesses, with no further start, which libraries a start has imported for nothing.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::editor::Editor;
use super::imports::{library_of, outermost};
use crate::model::{Nanos, Run, Step};
use crate::runtime::modules::attribution;
use crate::runtime::modules::plan::Program;
use crate::runtime::vocabulary::STANDARD_LIBRARY;

/// Of the start: for one library, and for all of them.
const WORTH_SAYING: (f64, f64) = (0.01, 0.1);

/// Each with the time of its import. A guess that cannot be made is none.
pub fn libraries(program: &Program) -> BTreeMap<String, Nanos> {
    let run = program.first.reported();
    let (steps, catalog) = (&run.steps, attribution::catalog(run));
    let cost = |imports: &[&Step]| imports.iter().map(|it| it.total()).sum::<Nanos>();
    let is_worth_it = |all: &BTreeMap<&str, Vec<&Step>>| {
        all.values().map(|it| cost(it)).sum::<Nanos>().share_of(run.total) >= WORTH_SAYING.1
    };
    let is_library = |step: &&Step| {
        let artifact = catalog.artifact_of(steps.label(step)).map(|at| &catalog.artifacts[at]);
        artifact.is_some_and(|it| !it.is_own && it.library != STANDARD_LIBRARY)
    };
    let by_library = |it: &&Step| library_of(steps.label(it));
    let mut found =
        BTreeMap::from_iter(outermost(run).filter(is_library).into_group_map_by(by_library));
    found.retain(|library, imports| {
        cost(imports).share_of(run.total) >= WORTH_SAYING.0 && !is_sampled(library, imports, run)
    });
    if !is_worth_it(&found) {
        return BTreeMap::new();
    }
    let [own, unused] = read_the_source(program).unwrap_or_default();
    let is_by_own = |it: &&Step| it.parent().is_none_or(|at| own.contains(steps.label(&steps[at])));
    found.retain(|library, imports| unused.contains(*library) && imports.iter().all(is_by_own));
    let found = found.iter().filter(|_| is_worth_it(&found));
    found.map(|(library, imports)| (library.to_string(), cost(imports))).collect()
}

/// Whether its code was seen to run at any other time than its import.
fn is_sampled(library: &str, imports: &[&Step], run: &Run) -> bool {
    run.sampling.iter().any(|sampling| {
        let is_outside =
            |at| !imports.iter().any(|it| (it.start..=it.start + it.total()).contains(&at));
        let samples = sampling.samples.iter().filter(|it| is_outside(it.at));
        samples
            .flat_map(|it| sampling.calls.stack(it.call))
            .any(|it| library_of(it.module()) == library)
    })
}

fn read_the_source(program: &Program) -> Option<[BTreeSet<String>; 2]> {
    let folder = tempfile::tempdir().ok()?;
    let command = Editor::new(program, folder.path()).ok()?.command("unused.py").ok()?;
    let output = program.launch.settings.command(&command[0]).args(&command[1..]).output().ok()?;
    serde_json::from_slice(&output.stdout).ok()
}
