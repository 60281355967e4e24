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
    /// The program's own packages.
    own: BTreeSet<String>,
    /// The modules that the last start of the copy did without.
    spared: BTreeSet<String>,
    has_deferred_own: bool,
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
        own: BTreeSet::new(),
        spared: BTreeSet::new(),
        has_deferred_own: false,
    };
    let found = search.find().and_then(|edited| search.verified(edited));
    let is_gone = |module: &str| {
        found.is_ok() && [module, library_of(module)].iter().any(|it| search.spared.contains(*it))
    };
    search.reasons.retain(|module, _| !search.own.contains(library_of(module)) && !is_gone(module));
    notes.extend(advice::on_what_stays(program.first.reported(), &search.reasons));
    let edited = found?;
    notes.insert(0, advice::on_what_moves(program, &edited));
    Ok(Rewritten {
        launch: search.editor.on_copy(&edited),
        patch: Some(search.editor.patch),
        build: Vec::new(),
        usage: advice::on_patch(&edited),
    })
}

impl Search<'_> {
    /// Own modules that import each other may need their order, so the libraries alone get a second chance.
    fn find(&mut self) -> Result<Edited> {
        let job = self.editor.job.clone();
        match self.settle() {
            Err(Rejection::Failed(_)) if self.has_deferred_own => {
                self.editor.job = job;
                self.editor.job.keeps_own = true;
                self.settle()
            }
            found => found,
        }
    }

    /// Defers all that it can, and then takes back what is not spared, since that may bring others back with it.
    fn settle(&mut self) -> Result<Edited> {
        let least = Nanos((self.program.first.reported().total.0 as f64 * WORTH_IT.0) as i64)
            .max(WORTH_IT.1);
        loop {
            let edited = self.editor.edit(self.starter)?;
            for it in &edited.obstacles {
                self.reasons.entry(it.module.clone()).or_insert(it.why.clone());
            }
            self.own = edited.own.iter().map(|it| library_of(it).to_owned()).collect();
            self.has_deferred_own |= !edited.deferred.is_disjoint(&edited.own);
            if edited.deferred.is_empty() {
                return Err(Rejection::Skipped("the start needs all that it imports".to_owned()));
            }
            let (run, seen) = witness::start(&self.editor, &edited, self.starter)?;
            if !run.is_ready() {
                if std::mem::replace(&mut self.editor.job.is_careful, true) {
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
            let job = &mut self.editor.job;
            if is_harmless && (spared == edited.deferred || job.only.as_ref() == Some(&spared)) {
                self.spared = &seen.spared - &seen.own;
                let unloaded = &self.spared & &edited.own;
                if unloaded.is_subset(&job.untouched) {
                    let accounted_for = &seen.own | &unloaded;
                    return self.require_alike(&run, &edited, &accounted_for).map(|()| edited);
                }
                job.untouched.extend(unloaded);
            }
            job.only = Some(spared);
        }
    }

    fn require_alike(
        &mut self,
        run: &Run,
        edited: &Edited,
        loaded: &BTreeSet<String>,
    ) -> Result<()> {
        let is_lost = |it: &&String| self.editor.job.loaded.contains(*it) && !loaded.contains(*it);
        let mut lost = Vec::from_iter(edited.own.iter().filter(is_lost));
        if !lost.is_empty() {
            // A plugin that lacks its library fails to load in the plain start too.
            let plain = &self.program.launch;
            let own = witness::own_of_plain(plain, &self.editor, edited, self.starter)?;
            lost.retain(|it| own.as_ref().is_none_or(|own| own.contains(*it)));
        }
        if let Some(module) = lost.first() {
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
        self.editor.job.untouched.clear();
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
