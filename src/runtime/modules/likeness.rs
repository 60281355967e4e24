//! Holds a start of rewritten code against the plain one, by what it prints and by what it answers.

use super::plan::Program;
use crate::model::Run;
use crate::runtime::tuner::{Rejection, Result, Starter};

/// Each with what it is called. Numbers are left out of a line, since times and ids differ.
fn conduct(run: &Run, restored: &dyn Fn(&str) -> String) -> Vec<(String, String)> {
    let lines =
        run.last_output.iter().map(|it| restored(it).replace(|it: char| it.is_ascii_digit(), ""));
    let answers = run.first_requests.iter().map(|it| &it.answer).flat_map(|it| {
        let what = |part| format!("the {part} of its answer for {}", it.path);
        [(what("status"), format!("{:?}", it.status)), (what("body"), format!("{:?}", it.checksum))]
    });
    answers.chain([("its output".to_owned(), Vec::from_iter(lines).join("\n"))]).collect()
}

/// `restored` turns a path of the rewritten code into the user's own. What differs between two plain starts says nothing.
pub fn require_alike(
    program: &Program,
    run: &Run,
    restored: &dyn Fn(&str) -> String,
    starter: &mut dyn Starter,
) -> Result<()> {
    let (plain, own) = (conduct(program.first.reported(), restored), conduct(run, restored));
    if plain == own {
        return Ok(());
    }
    let again = conduct(&starter.start(program.launch.clone(), "a second look")?, restored);
    match plain.iter().find(|it| again.contains(it) && !own.contains(it)) {
        Some((what, _)) => {
            Err(Rejection::Failed(format!("{what} differs from that of the plain start")))
        }
        None => Ok(()),
    }
}
