//! What to tell of the imports that are deferred, and of those that cannot be.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::editor::Edited;
use super::imports::{library_of, outermost};
use crate::model::{Nanos, Run, Step};
use crate::runtime::modules::plan::Program;
use crate::text::phrases::some_of;

const MOST_NAMED: usize = 3;
/// Of the start.
const WORTH_A_NOTE: f64 = 0.03;

pub fn on_patch(edited: &Edited) -> String {
    match edited.is_installed {
        true => "The program is installed, so apply the patch in its source, in the folder that holds its package.".to_owned(),
        false => format!("Apply the patch in {}.", edited.root.display()),
    }
}

pub fn on_what_moves(program: &Program, edited: &Edited) -> String {
    let is_covered = |it: &String| library_of(it) != it && edited.deferred.contains(library_of(it));
    let names = Vec::from_iter(edited.deferred.iter().filter(|it| !is_covered(it)).cloned());
    let is_server = program.first.sign_of_ready().is_some();
    let moved = match (is_server, program.launch.settings.has_requests()) {
        (true, false) => {
            " In a server that cost only moves to the request that needs them: --first-request shows it."
        }
        (true, true) => " In a server that cost only moves to the request that needs them.",
        _ => "",
    };
    format!("The remedy defers the imports of {}.{moved}", some_of(&names, ", "))
}

/// With all that it imports in turn.
fn cost_of(library: &str, run: &Run) -> Nanos {
    let own = outermost(run).filter(|it| library_of(run.steps.label(it)) == library);
    own.map(Step::total).sum()
}

/// `reasons` are by module.
pub fn on_what_stays(run: &Run, reasons: &BTreeMap<String, String>) -> Vec<String> {
    let told = reasons.iter().filter(|(_, why)| !why.is_empty());
    // A line of the program's says more than that the module was loaded.
    let told = told
        .sorted_by_key(|(_, why)| !why.contains(".py:"))
        .map(|(module, why)| (library_of(module), why));
    let costly =
        told.unique_by(|it| it.0).map(|(library, why)| (cost_of(library, run), library, why));
    let costly = costly.filter(|it| it.0.share_of(run.total) >= WORTH_A_NOTE);
    let costly = costly.k_smallest_by_key(MOST_NAMED, |it| Reverse(it.0));
    costly
        .map(|(cost, library, why)| {
            format!("{library} takes {cost}, and cannot be deferred: {why}.")
        })
        .collect()
}
