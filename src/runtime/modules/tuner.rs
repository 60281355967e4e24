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
    /// The further variables of a start that fills its folder.
    pub training: Option<Vec<(&'static str, String)>>,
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
        if let Some(more) = plan.training.as_ref().filter(|_| !is_trained) {
            let mut launch = self.program.launch.clone();
            launch.settings.assignments.extend(owned(&plan.variables).chain(owned(more)));
            let run = starter.start(launch, "training")?;
            if !run.is_ready() {
                return Err(Rejection::Failed(format!("training: {}", self.why_not_ready(&run))));
            }
            self.trained.push((name.to_owned(), run.total));
        }
        Ok(())
    }

    fn dockerfile(&self, remedies: &[Remedy]) -> String {
        let (command, _) = masked_line(&secrets::mask_words(&self.launch(remedies).words()));
        let seconds = training_seconds(self.program.first.reported().total);
        let folder = self.folder.file_name().unwrap_or_default().to_string_lossy();
        let mut file = Dockerfile::default();
        file.begin_after_the_users_lines();
        for remedy in remedies {
            let Ok(plan) = self.plan(remedy, Path::new(IN_IMAGE)) else { continue };
            let own = format!("{IN_IMAGE}/{}", remedy.name);
            if plan.file.is_some() {
                file.copy(&format!("{folder}/{}", remedy.name), &own);
            }
            plan.variables.iter().for_each(|(name, value)| file.set(name, &secrets::mask(value)));
            if let Some(more) = plan.training {
                let more = more.iter().filter(|(name, _)| !name.starts_with("COLDSTART_"));
                let more = String::from_iter(more.map(|(name, value)| format!("{name}={value} ")));
                file.announce_training();
                file.run_quoted(&format!(
                    "{more}timeout {seconds} {command}; test -n \"$(find {own} -type f)\""
                ));
            }
        }
        file.finish(&through_shell(&command))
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
