//! Puts into practice the remedies that are variables of the environment.

use std::fs;
use std::path::{Path, PathBuf};

use crate::model::launch::{Launch, wrapper};
use crate::model::{Nanos, Outcome, Recording, Run, Step, StepKind, secrets};
use crate::runtime::dockerfile::{Dockerfile, through_shell, training_seconds};
use crate::runtime::tuner::{
    Candidate, Fit, Rejection, Remedy, Result, Row, Starter, Tuner, failed,
};
use crate::text::shell::masked_line;

/// Where an image keeps what a remedy needs.
const IN_IMAGE: &str = "/opt/tuned";

/// Its plan is given the folder that is the remedy's own. An error says why it does not fit.
pub type VariableRemedy = Row<fn(&Program, &str) -> Result<Plan, String>>;

pub struct Program {
    pub launch: Launch,
    pub first: Recording,
}

impl Program {
    /// The first numbers of its runtime's version.
    pub fn version(&self) -> Vec<u32> {
        let version = self.first.head.environment.runtime_version.as_deref().unwrap_or_default();
        version.split(|it: char| !it.is_ascii_digit()).map_while(|it| it.parse().ok()).collect()
    }

    pub fn has(&self, variable: &str) -> bool {
        self.launch.settings.variable(variable).is_some_and(|value| !value.is_empty())
    }
}

#[derive(Default)]
pub struct Plan {
    pub variables: Vec<(&'static str, String)>,
    /// A file in its folder, and the text.
    pub file: Option<(&'static str, String)>,
    pub training: Option<Training>,
}

/// What a start needs more that fills a remedy's folder.
pub struct Training {
    pub variable: (&'static str, &'static str),
    /// As a shell's assignment. An image has no probe, and its start is ended by TERM.
    pub in_image: &'static str,
}

pub struct VariableTuner {
    known: &'static [VariableRemedy],
    program: Program,
    folder: PathBuf,
    /// The remedies whose folders have been filled, and how long that start took.
    trained: Vec<(String, Nanos)>,
}

impl VariableTuner {
    pub fn new(
        known: &'static [VariableRemedy],
        launch: &Launch,
        first: &Recording,
        folder: &Path,
    ) -> Self {
        let program = Program { launch: launch.clone(), first: first.clone() };
        Self { known, program, folder: folder.to_owned(), trained: Vec::new() }
    }

    /// The user's own remedy has no plan, only flags.
    fn plan(&self, remedy: &Remedy, below: &Path) -> Result<Plan, String> {
        let runtime = self.program.first.head.environment.runtime.name();
        match self.known.iter().find(|(name, ..)| *name == remedy.name && !remedy.is_users()) {
            Some((name, .., plan)) => plan(&self.program, &below.join(name).to_string_lossy()),
            None if wrapper::name_of(&self.program.launch.command[0]).starts_with(runtime) => {
                Ok(Plan::default())
            }
            None => Err(format!("flags need a command that begins with {runtime}")),
        }
    }

    /// With the remedies' flags, and without their variables.
    fn launch(&self, remedies: &[Remedy]) -> Launch {
        let mut launch = self.program.launch.clone();
        launch.command.splice(1..1, remedies.iter().flat_map(|it| it.flags().to_vec()));
        launch
    }

    fn fill(&mut self, name: &str, plan: &Plan, starter: &mut dyn Starter) -> Result<()> {
        if let Some((file, text)) = &plan.file {
            let folder = self.folder.join(name);
            let written =
                fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(file), text));
            written.map_err(failed(&format!("writing {file}")))?;
        }
        let is_trained = self.trained.iter().any(|(trained, _)| trained == name);
        if let Some(training) = plan.training.as_ref().filter(|_| !is_trained) {
            let mut launch = self.program.launch.clone();
            let more = [(training.variable.0, training.variable.1.to_owned())];
            launch.settings.assignments.extend(owned(&plan.variables).chain(owned(&more)));
            let run = starter.start(launch, "training")?;
            if !run.is_ready() {
                return Err(Rejection::Failed(format!("training: {}", self.why_not_ready(&run))));
            }
            self.trained.push((name.to_owned(), run.total));
        }
        Ok(())
    }

    fn dockerfile(&self, remedies: &[Remedy]) -> String {
        let plan =
            |it: &'_ Remedy| Some((it.name.clone(), self.plan(it, Path::new(IN_IMAGE)).ok()?));
        let (plans, mut launch) =
            (Vec::from_iter(remedies.iter().filter_map(plan)), self.launch(remedies));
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

fn owned(variables: &[(&str, String)]) -> impl Iterator<Item = (String, String)> {
    variables.iter().map(|(name, value)| (name.to_string(), value.clone()))
}

impl Tuner for VariableTuner {
    fn fit(&self, remedy: &Remedy) -> Result<Fit, String> {
        let plan = self.plan(remedy, &self.folder)?;
        Ok(Fit { has_archive: plan.training.is_some(), ..Fit::default() })
    }

    fn prepare(&mut self, remedies: &[Remedy], starter: &mut dyn Starter) -> Result<Candidate> {
        let mut variables = Vec::new();
        for remedy in remedies {
            let plan = self.plan(remedy, &self.folder).map_err(Rejection::Skipped)?;
            self.fill(&remedy.name, &plan, starter)?;
            variables.extend(plan.variables);
        }
        let mut launch = self.launch(remedies);
        launch.settings.assignments.extend(owned(&variables));
        Ok(Candidate {
            launch,
            dockerfile: self.dockerfile(remedies),
            files: remedies.iter().map(|it| self.folder.join(&it.name)).collect(),
            archive: None,
            build: Vec::new(),
        })
    }

    fn makes(&self, file_name: &str) -> bool {
        self.known.iter().any(|(name, ..)| *name == file_name)
    }

    fn why_not_ready(&self, run: &Run) -> String {
        let failure = run.failure.clone().unwrap_or_default();
        let why = failure.exception.first().or(failure.output.last()).or(failure.reason.as_ref());
        match why.filter(|_| run.outcome != Outcome::TimedOut) {
            Some(why) => why.trim().to_owned(),
            None => format!("it hung: not ready after {}", run.total),
        }
    }

    fn notes(&self, _: &[&Remedy]) -> Vec<String> {
        let given = self.program.first.reported().total;
        let cold = |(name, took): &(String, Nanos)| {
            format!(
                "With an empty folder for {name}, one start took {took}, where the first as given took {given}."
            )
        };
        self.trained.iter().map(cold).collect()
    }

    fn background_advice(&self, _: &Run, step: Option<&Step>) -> (bool, String) {
        const DEFER: &str = "not as it is: move its work into a function that runs at first use";
        let is_module = step.is_some_and(|it| it.kind == StepKind::Module);
        (false, if is_module { DEFER } else { "not known" }.to_owned())
    }
}
