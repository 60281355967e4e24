//! Puts the JVM's remedies into practice.

use std::collections::BTreeSet;
use std::path::Path;

use super::application::Application;
use super::archives::{self, Archives};
use super::build_file;
use super::command::JavaCommand;
use super::copies::{self, Copies};
use super::image::dockerfile;
use super::jar::Jar;
use super::recipe::{Paths, Recipe};
use super::remedies::{self, LAZY_BEANS};
use super::tools::{self, Runner};
use crate::model::launch::Launch;
use crate::model::{Bean, Recording, Run, Step};
use crate::runtime::jvm::spring::background;
use crate::runtime::jvm::spring::owners::BeanOwners;
use crate::runtime::terms::Owner;
use crate::runtime::tuner::{
    Candidate, Difference, Fit, Rejection, Remedy, Result, Starter, Tuner,
};

const READS_CLASSES: &str =
    "org.springframework.boot.autoconfigure.internalCachingMetadataReaderFactory";

pub struct JvmTuner {
    application: Application,
    copies: Copies,
    archives: Archives,
}

impl JvmTuner {
    pub fn new(launch: &Launch, first: &Recording, folder: &Path) -> Self {
        let command = JavaCommand::new(launch.clone());
        let cwd = launch.settings.cwd.clone().unwrap_or_default();
        let jar = command.jar().and_then(|jar| Jar::open(&cwd.join(jar)).ok());
        let (environment, run) = (first.head.environment.clone(), first.reported().clone());
        let application = Application { command, environment, run, jar, folder: folder.to_owned() };
        Self { application, copies: Copies::default(), archives: Archives::default() }
    }
}

/// Spring's AOT code has done the work of these, which define other beans.
fn is_compared(bean: &&Bean) -> bool {
    bean.role.as_deref() != Some("infrastructure") && bean.name != READS_CLASSES
}

fn makes_beans_lazy(remedy: &Remedy) -> bool {
    remedy.name == LAZY_BEANS && !remedy.is_users()
}

impl Tuner for JvmTuner {
    fn fit(&self, remedy: &Remedy) -> Result<Fit, String> {
        let recipe = remedies::recipe(&self.application, remedy)?;
        let is_varied = recipe.variant().is_some();
        Ok(Fit {
            has_archive: recipe.archive.is_some(),
            repackages: (recipe.extracts || recipe.archive.is_some()) && !is_varied,
            does_less: remedy.family.is_some() || makes_beans_lazy(remedy),
            is_generated: recipe.makes_spring_aot,
        })
    }

    fn prepare(&mut self, remedies: &[Remedy], starter: &mut dyn Starter) -> Result<Candidate> {
        let (application, mut recipe) = (&self.application, Recipe::default());
        for remedy in remedies {
            recipe = recipe.and(remedies::recipe(application, remedy).map_err(Rejection::Skipped)?);
        }
        if recipe.trains_to_request && recipe.archive.is_none() {
            return Err(Rejection::Skipped("there is no archive to train".to_owned()));
        }
        let runner = &mut Runner { application, starter };
        let copy = self.copies.jar_for(&recipe, runner)?;
        let jar = copy.as_ref().map(|jar| jar.display().to_string());
        let (file, archive) = self.archives.archive_for(&recipe, jar.clone(), runner)?.unzip();
        let paths = Paths { jar, archive: file.clone().unwrap_or_default().display().to_string() };
        let folder = copy.and_then(|jar| Some(jar.parent()?.to_owned()));
        Ok(Candidate {
            patched: None,
            launch: archives::launch_with(application, &recipe.to_run(&paths)),
            dockerfile: dockerfile(application, &recipe),
            files: file.into_iter().chain(folder).collect(),
            archive,
            build: build_file::lines(application, &recipe),
        })
    }

    fn makes(&self, file_name: &str) -> bool {
        copies::is_copy(file_name) || archives::is_archive(file_name)
    }

    fn why_not_ready(&self, run: &Run) -> String {
        tools::why_not_ready(run)
    }

    fn difference(&self, run: &Run) -> Difference {
        let Application { run: first, environment, .. } = &self.application;
        let lacking = |one: &Run, other: &Run| {
            let defined = BTreeSet::from_iter(other.beans.iter().map(|bean| &bean.name));
            let beans = one.beans.iter().filter(is_compared);
            Vec::from_iter(beans.filter(|it| !defined.contains(&it.name)).cloned())
        };
        let (lost, owners) = (lacking(first, run), BeanOwners::of(first, environment));
        let own = lost.iter().find(|bean| owners.of_bean(bean) == Owner::Application);
        Difference {
            lost_own_bean: own.map(|bean| bean.name.clone()),
            lost_beans: lost.iter().map(|bean| bean.name.clone()).collect(),
            lost_endpoints: first.endpoints.difference(&run.endpoints).cloned().collect(),
            new_beans: lacking(run, first).into_iter().map(|bean| bean.name).collect(),
        }
    }

    fn notes(&self, measured: &[&Remedy]) -> Vec<String> {
        const PUT_OFF: &str = "The work that lazy beans do after ready is not counted here. With --ready-http the first request counts.";
        let is_put_off =
            !self.application.is_asked() && measured.iter().any(|it| makes_beans_lazy(it));
        let lazy = is_put_off.then(|| PUT_OFF.to_owned());
        let plain = self.application.what_a_plain_command_allows();
        [plain, self.archives.shortfall.clone(), lazy].into_iter().flatten().collect()
    }

    fn background_advice(&self, run: &Run, step: Option<&Step>) -> Option<(bool, String)> {
        Some(background::advice(run, &self.application.environment, step))
    }
}
