//! Puts into practice the remedies that are variables of the environment, or another form of the program's code.

use std::fs;
use std::path::{Path, PathBuf};

use super::plan::{self, Plan, PlannedRemedy, Program, Rewritten, Training};
use crate::model::launch::{Launch, wrapper};
use crate::model::{Nanos, Recording, Run, Step, StepKind, secrets};
use crate::runtime::dockerfile::{Dockerfile, through_shell, training_seconds};
use crate::runtime::tuner::{
    Aids, Candidate, Fit, Rejection, Remedy, Result, Starter, Tuner, failed,
};
use crate::text::shell::masked_line;

/// Where an image keeps what a remedy needs.
const IN_IMAGE: &str = "/opt/tuned";

/// A module that takes less does little but be read and compiled.
const WORTH_ADVICE: Nanos = Nanos::from_millis(50);

pub struct PlanTuner {
    known: &'static [PlannedRemedy],
    program: Program,
    folder: PathBuf,
    /// The remedies whose folders have been filled, by which command, and how long that start took.
    trained: Vec<(String, Vec<String>, Nanos)>,
    /// A runtime has at most one remedy that rewrites.
    rewritten: Option<Result<Rewritten>>,
    notes: Vec<String>,
}

impl PlanTuner {
    pub fn new(
        known: &'static [PlannedRemedy],
        launch: &Launch,
        first: &Recording,
        folder: &Path,
        aids: &Aids,
    ) -> Self {
        Self {
            known,
            program: Program::new(launch, first, aids.clone()),
            folder: folder.to_owned(),
            trained: Vec::new(),
            rewritten: None,
            notes: Vec::new(),
        }
    }

    /// For a start by `base`. The user's own remedy has no plan, only flags.
    fn plan(&self, remedy: &Remedy, base: &Launch, below: &Path) -> Result<Plan, String> {
        let runtime = self.program.first.head.environment.runtime.name();
        // What fits is decided by the command as given, which only a remedy's variables build on.
        let launch = Launch { command: self.program.launch.command.clone(), ..base.clone() };
        match self.known.iter().find(|(name, ..)| *name == remedy.name && !remedy.is_users()) {
            Some((name, .., plan)) => plan(
                &Program { launch, ..self.program.clone() },
                &below.join(name).to_string_lossy(),
            ),
            None if wrapper::name_of(&launch.command[0]).starts_with(runtime) => {
                Ok(Plan::default())
            }
            None => Err(format!("flags need a command that begins with {runtime}")),
        }
    }

    /// With the remedies' flags and variables.
    fn tuned(&self, base: &Launch, remedies: &[Remedy]) -> Result<Launch> {
        let mut launch = with_flags(base, remedies);
        for remedy in remedies {
            let plan = self.plan(remedy, base, &self.folder).map_err(Rejection::Skipped)?;
            launch.settings.assignments.extend(owned(&plan.variables));
        }
        Ok(launch)
    }

    /// Writes their files, and gives the rewritten program if one of them makes that.
    fn write(
        &mut self,
        remedies: &[Remedy],
        starter: &mut dyn Starter,
    ) -> Result<Option<Rewritten>> {
        let mut rewritten = None;
        for remedy in remedies {
            let plan = self
                .plan(remedy, &self.program.launch, &self.folder)
                .map_err(Rejection::Skipped)?;
            let folder = self.folder.join(&remedy.name);
            if let Some((file, text)) = &plan.file {
                let written =
                    fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(file), text));
                written.map_err(failed(&format!("writing {file}")))?;
            }
            if let Some(rewrite) = plan.rewrite {
                let make = || rewrite(&self.program, &folder, starter, &mut self.notes);
                rewritten = Some(self.rewritten.get_or_insert_with(make).clone()?);
            }
        }
        Ok(rewritten)
    }

    fn train(&mut self, remedy: &Remedy, base: &Launch, starter: &mut dyn Starter) -> Result<()> {
        let (plan, words) =
            (self.plan(remedy, base, &self.folder).map_err(Rejection::Skipped)?, base.words());
        let is_trained = self.trained.iter().any(|it| it.0 == remedy.name && it.1 == words);
        if let Some(training) = plan.training.as_ref().filter(|_| !is_trained) {
            let mut launch = base.clone();
            let more = [(training.variable.0, training.variable.1.to_owned())];
            launch.settings.assignments.extend(owned(&plan.variables).chain(owned(&more)));
            let run = starter.start(launch, "training")?;
            if !run.is_ready() {
                return Err(Rejection::Failed(format!("training: {}", self.why_not_ready(&run))));
            }
            self.trained.push((remedy.name.clone(), words, run.total));
        }
        Ok(())
    }

    /// `build` is the command that makes what `base` starts, if any does.
    fn dockerfile(&self, remedies: &[Remedy], base: &Launch, build: &[String]) -> String {
        let plan = |it: &'_ Remedy| {
            Some((it.name.clone(), self.plan(it, base, Path::new(IN_IMAGE)).ok()?))
        };
        let (plans, mut launch) =
            (Vec::from_iter(remedies.iter().filter_map(plan)), with_flags(base, remedies));
        let in_image = |words: &[String]| {
            Vec::from_iter(
                words.iter().map(|it| it.replace(&*self.folder.to_string_lossy(), IN_IMAGE)),
            )
        };
        launch.command = in_image(&launch.command);
        let set = Vec::from_iter(plans.iter().flat_map(|(_, it)| &it.variables).map(|it| it.0));
        launch.settings.assignments.retain(|(name, _)| !set.contains(&name.as_str()));
        let words = secrets::mask_words(&launch.words());
        let (line, mut needed) = masked_line(&words);
        needed.extend(launch.settings.variables.iter().map(|(name, _)| name.clone()));
        // The command's own assignments come first, so that a training can add to them.
        let (env, _) = masked_line(&words[..words.len() - launch.command.len()]);
        let exports =
            env.strip_prefix("env").map(|all| format!("export{all}; ")).unwrap_or_default();
        let program = line[env.len()..].trim_start();

        let seconds = training_seconds(self.program.first.reported().total);
        let here = std::env::current_dir().and_then(|it| it.canonicalize()).unwrap_or_default();
        let in_context = self.folder.strip_prefix(here).unwrap_or(&self.folder);
        let mut file = Dockerfile::default();
        file.begin_after_the_users_lines();
        for (name, plan) in &plans {
            if plan.file.is_some() {
                file.copy(
                    &format!("{}/{name}", in_context.display()),
                    &format!("{IN_IMAGE}/{name}"),
                );
            }
            plan.variables.iter().for_each(|(name, value)| file.set(name, &secrets::mask(value)));
        }
        if !build.is_empty() {
            file.run(&masked_line(&in_image(build)).0);
        }
        // Last, since a variable of the command's may now be a later remedy's.
        for (name, plan) in &plans {
            if let Some(Training { in_image, .. }) = plan.training {
                file.announce_training();
                let start = format!("{exports}{in_image} timeout {seconds} {program}");
                let script = format!("{start}; test -n \"$(find {IN_IMAGE}/{name} -type f)\"");
                file.run_with_secrets(&script, needed.iter().cloned());
            }
        }
        file.finish(&through_shell(&line))
    }
}

fn with_flags(base: &Launch, remedies: &[Remedy]) -> Launch {
    let mut launch = base.clone();
    launch.command.splice(1..1, remedies.iter().flat_map(|it| it.flags().to_vec()));
    launch
}

fn owned(variables: &[(&str, String)]) -> impl Iterator<Item = (String, String)> {
    variables.iter().map(|(name, value)| (name.to_string(), value.clone()))
}

impl Tuner for PlanTuner {
    fn fit(&self, remedy: &Remedy) -> Result<Fit, String> {
        let plan = self.plan(remedy, &self.program.launch, &self.folder)?;
        Ok(Fit {
            has_archive: plan.training.is_some(),
            repackages: plan.repackages,
            ..Fit::default()
        })
    }

    fn prepare(&mut self, remedies: &[Remedy], starter: &mut dyn Starter) -> Result<Candidate> {
        let given = self.program.launch.clone();
        let (base, patch, build) = match self.write(remedies, starter)? {
            Some(Rewritten { launch, patch, build, .. }) => (launch, patch, build),
            None => (given.clone(), None, Vec::new()),
        };
        remedies.iter().try_for_each(|it| self.train(it, &base, starter))?;
        let handed_over = if patch.is_some() { &given } else { &base };
        // The copy that a patch is measured on is of no use afterwards.
        let file_of = |it: &Remedy| {
            let folder = self.folder.join(&it.name);
            patch.clone().filter(|it| it.with_extension("") == folder).unwrap_or(folder)
        };
        Ok(Candidate {
            launch: self.tuned(&base, remedies)?,
            dockerfile: self.dockerfile(remedies, handed_over, &build),
            files: remedies.iter().map(file_of).collect(),
            patched: patch.clone().zip(Some(self.tuned(handed_over, remedies)?)),
            archive: None,
            build: Vec::new(),
        })
    }

    fn makes(&self, file_name: &str) -> bool {
        self.known.iter().any(|(name, ..)| *name == file_name.trim_end_matches(".patch"))
    }

    fn why_not_ready(&self, run: &Run) -> String {
        plan::why_not_ready(run)
    }

    fn notes(&self, _: &[&Remedy]) -> Vec<String> {
        let (given, words) = (self.program.first.reported().total, self.program.launch.words());
        let cold = self.trained.iter().filter(|it| it.1 == words).map(|(name, _, took)| {
            format!("With an empty folder for {name}, one start took {took}, and the command as given took {given}.")
        });
        // The files of a remedy that was not chosen are gone by now.
        let is_kept = |it: &&Rewritten| match &it.patch {
            Some(patch) => patch.exists(),
            None => Path::new(&it.build[1]).exists(),
        };
        let usage = self.rewritten.iter().flatten().filter(is_kept).map(|it| it.usage.clone());
        self.notes.iter().cloned().chain(usage).chain(cold).collect()
    }

    fn background_advice(&self, run: &Run, step: Option<&Step>) -> Option<(bool, String)> {
        let is_made_here = |it: &Step| {
            self.program
                .folder()
                .join(run.steps.label(it))
                .canonicalize()
                .is_ok_and(|it| it.starts_with(&self.folder))
        };
        let module = step.filter(|it| it.kind == StepKind::Module && !is_made_here(it))?;
        let is_inside =
            |it: &&Step| it.parent().is_some_and(|at| std::ptr::eq(&run.steps[at], module));
        let own = module.total() - run.steps.iter().filter(is_inside).map(Step::total).sum();
        (own >= WORTH_ADVICE)
            .then(|| (false, "move its work into a function that runs at first use".to_owned()))
    }

    fn question(&self) -> &'static str {
        "what to do"
    }
}
