//! Keeps the compiling of bytecode out of the starts that a gate judges.
//!
//! Whether a start finds its bytecode says how old its checkout is, and nothing of its code. So a start that wrote
//! some is a warm-up. Where none can be written, every side gets a folder of coldstart's for it.

use std::path::Path;

use super::scheduler::Scheduler;
use crate::model::launch::Launch;
use crate::model::{Bytecode, Code, Run, Summary, Warning};

#[derive(Default)]
pub struct Warming {
    stage: Stage,
    /// Leaves bytecode that cannot be written as it is.
    keeps_compiling: bool,
    variables: Vec<(&'static str, String)>,
    /// That the program itself compiles at each start, which the starts that count no longer show.
    pub warning: Option<Warning>,
}

#[derive(Clone, Copy, Default)]
enum Stage {
    #[default]
    Cold,
    /// The folder is on trial, for a program that left so many modules unwritten.
    Lent(usize),
    Warm,
}

impl Warming {
    /// For starts that are to be like those of a baseline.
    pub fn like(reference: Option<&Summary>) -> Self {
        let (name, compiled) = Bytecode::MOSTLY_COMPILED;
        let condition = reference.and_then(|it| it.environment.counted_under.get(name));
        Self { keeps_compiling: condition.is_some_and(|it| it == compiled), ..Self::default() }
    }

    pub fn launch(&self, given: &Launch) -> Launch {
        let mut launch = given.clone();
        self.variables.iter().for_each(|(name, value)| launch.settings.set(name, value.clone()));
        launch
    }

    /// Whether these starts, one of each side, must not count. That is so at most twice, since a program may
    /// remove its bytecode each time.
    pub fn is_warm_up(&mut self, scheduler: &Scheduler, runs: &[&Run]) -> bool {
        let all = Vec::from_iter(runs.iter().flat_map(|run| run.all_bytecode()));
        let unwritten = all.iter().map(|it| it.unwritten).sum();
        let has_written = all.iter().any(|it| it.was_written());
        let note = match std::mem::replace(&mut self.stage, Stage::Warm) {
            Stage::Cold if unwritten > 0 && !self.keeps_compiling => {
                self.lend(all[0], scheduler.folder());
                self.stage = Stage::Lent(unwritten);
                let warnings = runs.iter().flat_map(|run| &run.warnings);
                self.warning = warnings.rev().find(|it| it.is(Code::NoBytecode)).map(|it| {
                    let message = format!("{} The gate leaves that time out.", it.message);
                    Warning { message, ..it.clone() }
                });
                "It cannot write its bytecode, so that was a warm-up, and it gets a temporary folder for it."
            }
            Stage::Lent(before) if unwritten >= before => {
                (self.variables, self.warning) = (Vec::new(), None);
                "It does not write its bytecode there either, so it is started as it was."
            }
            Stage::Cold | Stage::Lent(_) if has_written => {
                "It had to write bytecode, so that was a warm-up."
            }
            _ => return false,
        };
        scheduler.note(note);
        true
    }

    fn lend(&mut self, bytecode: &Bytecode, scratch: &Path) {
        let folder = scratch.join(Bytecode::FOLDER).to_string_lossy().into_owned();
        self.variables =
            vec![(bytecode.folder_variable, folder), (bytecode.forbidding_variable, String::new())];
    }
}
