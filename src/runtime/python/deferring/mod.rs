//! `defer-imports`: finds the imports that a start can do without, by trying that on a copy.

mod advice;
mod editor;
mod imports;
pub mod unused;
mod witness;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use itertools::Itertools;

use crate::model::{Nanos, Run};
use crate::runtime::modules::likeness::require_alike;
use crate::runtime::modules::plan::{self, Program, Rewritten};
use crate::runtime::tuner::{Rejection, Result, Starter};
use editor::{Edited, Editor};
use imports::library_of;
use witness::Fate;

/// A module is deferred for this share of the start, and for no less time than this.
const WORTH_IT: (f64, Nanos) = (0.005, Nanos::from_millis(2));

struct Search<'a> {
    program: &'a Program,
    editor: Editor<'a>,
    starter: &'a mut dyn Starter,
    /// By module, why it has to stay.
    reasons: BTreeMap<String, String>,
}

pub fn rewrite(
    program: &Program,
    folder: &Path,
    starter: &mut dyn Starter,
    notes: &mut Vec<String>,
) -> Result<Rewritten> {
    let mut search = Search {
        program,
        editor: Editor::new(program, folder)?,
        starter,
        reasons: BTreeMap::new(),
    };
    let found = search.settle().and_then(|edited| search.verified(edited));
    let deferred = found.as_ref().map(|it| it.deferred.clone()).unwrap_or_default();
    notes.extend(advice::on_what_stays(program.first.reported(), &deferred, &search.reasons));
    let edited = found?;
    notes.insert(0, advice::on_patch(program, &edited));
    Ok(Rewritten {
        launch: search.editor.on_copy(&edited),
        patch: Some(search.editor.patch),
        build: Vec::new(),
    })
}

impl Search<'_> {
    /// Defers all that it can, and then takes back what is not spared, since that may bring others back with it.
    fn settle(&mut self) -> Result<Edited> {
        let least = Nanos((self.program.first.reported().total.0 as f64 * WORTH_IT.0) as i64)
            .max(WORTH_IT.1);
        loop {
            let edited = self.editor.edit(self.starter)?;
            for it in &edited.obstacles {
                self.reasons.entry(it.module.clone()).or_insert(it.why.clone());
            }
            if edited.deferred.is_empty() {
                return Err(Rejection::Skipped("the start needs all that it imports".to_owned()));
            }
            let (run, seen) = witness::start(&self.editor, &edited, self.starter)?;
            if !run.is_ready() {
                if std::mem::replace(&mut self.editor.job.keeps_annotations, true) {
                    return Err(Rejection::Failed(plan::why_not_ready(&run)));
                }
                continue;
            }
            if seen.fates.is_empty() {
                return Err(Rejection::Failed(
                    "the command did not run the copy of its code".to_owned(),
                ));
            }
            let mut spared = BTreeSet::new();
            for (module, fate) in seen.fates {
                match fate {
                    Fate::Spared(cost) => spared.extend((cost >= least).then_some(module)),
                    Fate::Loaded(why) => _ = self.reasons.entry(module).or_insert(why),
                    Fate::HasEffect(why) => {
                        self.editor.job.never.insert(module.clone());
                        self.reasons.insert(module, why);
                    }
                }
            }
            // The set only shrinks, so this ends.
            spared.retain(|it| self.editor.job.only.as_ref().is_none_or(|only| only.contains(it)));
            let is_harmless = edited.deferred.is_disjoint(&self.editor.job.never);
            if is_harmless
                && (spared == edited.deferred || self.editor.job.only.as_ref() == Some(&spared))
            {
                return self.require_alike(&run, &edited, &seen.own).map(|()| edited);
            }
            self.editor.job.only = Some(spared);
        }
    }

    fn require_alike(
        &mut self,
        run: &Run,
        edited: &Edited,
        loaded: &BTreeSet<String>,
    ) -> Result<()> {
        let is_lost = |it: &&String| self.editor.job.loaded.contains(*it) && !loaded.contains(*it);
        if let Some(module) = edited.own.iter().find(is_lost) {
            return Err(Rejection::Failed(format!(
                "the start on the copy did not import its own module {module}"
            )));
        }
        let copy = self.editor.copy.to_string_lossy();
        require_alike(
            self.program,
            run,
            &|text| text.replace(&*copy, &edited.root.to_string_lossy()),
            self.starter,
        )
    }

    /// Where the user's tests fail, it takes the libraries in one by one.
    fn verified(&mut self, all: Edited) -> Result<Edited> {
        if self.passes(&all)? {
            return Ok(all);
        }
        let mut kept = BTreeSet::new();
        if !self.passes_with(&kept)? {
            return Err(Rejection::Failed(
                "--verify fails on a copy that is not changed".to_owned(),
            ));
        }
        for (library, modules) in
            &all.deferred.iter().cloned().chunk_by(|it| library_of(it).to_owned())
        {
            let more = BTreeSet::from_iter(kept.iter().cloned().chain(modules));
            if self.passes_with(&more)? {
                kept = more;
            } else {
                self.reasons.insert(library, "--verify fails if it is deferred".to_owned());
            }
        }
        self.editor.job.only = Some(kept);
        self.settle()
    }

    fn passes_with(&mut self, modules: &BTreeSet<String>) -> Result<bool> {
        self.editor.job.only = Some(modules.clone());
        let edited = self.editor.edit(self.starter)?;
        self.passes(&edited)
    }

    fn passes(&mut self, edited: &Edited) -> Result<bool> {
        let Some(script) = &self.program.aids.verify else { return Ok(true) };
        let command = vec!["sh".to_owned(), "-c".to_owned(), script.clone()];
        match plan::run_tool(command, &self.editor.on_copy(edited), "--verify", self.starter) {
            Err(Rejection::Failed(_)) => Ok(false),
            ran => ran.map(|()| true),
        }
    }
}
