//! The JVM, and Spring Boot on it.

pub mod advice;
pub mod archive;
pub mod attach;
pub mod cause;
pub mod classes;
mod counting;
pub mod diagnosis;
pub mod environment;
pub mod frames;
pub mod gradle;
mod known;
mod libraries;
mod shaded;
mod shims;
pub mod spring;
pub mod tune;

use std::io;
use std::path::Path;

use super::catalog::Catalog;
use super::command;
use super::interface::{Framework, Runtime};
use super::probe::{AttachError, Loading, Probe, Spawn};
use super::terms::{Advice, Charge, Nearest, Observations, Phase, Site};
use super::tuner::{Aids, Remedy, Tuner, remedies_of};
use super::words::Words;
use crate::model::launch::Launch;
use crate::model::{
    Cause, Cpus, Environment, Facts, Frame, Nanos, Recording, Run, Sampling, Step, StepKind, Steps,
};
use attach::Attachment;
use tune::tuner::JvmTuner;

pub struct Jvm;

impl Runtime for Jvm {
    fn words(&self) -> &'static Words {
        &Words::JVM
    }

    /// The stacks in event lines are a JVM's, whether or not their writer has said so.
    fn recognises(&self, run: &Run, environment: &Environment) -> bool {
        let has_stack = run.failure.as_ref().is_some_and(|failure| !failure.stack.is_empty());
        environment.jdk.is_some() || run.sampling.is_some() || has_stack || spring::is_in(run)
    }

    fn is_executable(&self, program: &str) -> bool {
        attach::is_java(program)
    }

    fn threads(&self, name: &str, _: &Path) -> Option<super::terms::Threads> {
        attach::is_java(name).then_some(super::terms::Threads::SecondLeads)
    }

    fn housekeeping(&self) -> &[&str] {
        &["C1 Compiler", "C2 Compiler", "JVMCI", "Sweeper", "G1 Conc", "G1 Refine"]
    }

    fn collectors(&self) -> &[&str] {
        &[
            "GC Thread",
            "VM Thread",
            "VM Periodic",
            "G1 ",
            "ZWorker",
            "ZDriver",
            "ZDirector",
            "XWorker",
            "Shenandoah",
        ]
    }

    fn processors_under(&self, quota: Cpus, launch: &Launch) -> Option<u32> {
        let is_its = |word: &String| attach::is_java(word) || word.ends_with(".jar");
        command::words(launch).iter().any(is_its).then(|| quota.processors())
    }

    fn install(&self, folder: &Path) -> io::Result<()> {
        attach::write_probe(folder)
    }

    fn attach(
        &self,
        launch: &Launch,
        spawn: &mut Spawn,
    ) -> Result<Option<Box<dyn Probe>>, AttachError> {
        if attach::is_java(&launch.command[0]) && archive::only_dumps(&launch.command) {
            return Ok(None);
        }
        let attachment = attach::attach(launch, spawn)?;
        let is_foreign = attachment == Attachment::None && !attach::is_java(&launch.command[0]);
        Ok((!is_foreign).then(|| Box::new(attachment) as _))
    }

    fn variable(
        &self,
        folder: &str,
        loading: Loading,
    ) -> Option<Result<(&'static str, String), AttachError>> {
        if !attach::HAS_PROBE {
            let why = "this coldstart was built without the probe\nBuild it with javac at hand, and without --no-default-features.";
            return Some(Err(AttachError::Refused(why.to_owned())));
        }
        let flag = loading.flag(format!("{folder}/{}", environment::PROBE_JAR).as_ref());
        Some(flag.map(|flag| (loading.variable(), attach::with_options("", &[flag]))))
    }

    fn is_complaint(&self, line: &str) -> bool {
        archive::is_complaint(line)
    }

    fn runtime_start(&self, facts: &Facts) -> Option<Nanos> {
        facts.time("jvm.startAt")
    }

    fn application_start(&self, facts: &Facts) -> Option<Nanos> {
        facts.time("spring.runAt")
    }

    fn describe(&self, facts: &Facts, environment: &mut Environment, run: &mut Run) {
        // An empty list and an unknown one are different facts.
        let flags =
            self.runtime_start(facts).map(|_| environment::agents_and_flags(facts.all("jvm.flag")));
        (environment.agents, environment.jvm_flags) = flags.unzip();
        (environment.jdk, environment.jdk_vendor) = (facts.get("jdk"), facts.get("jdk.vendor"));
        (environment.boot, environment.packaging) = (facts.get("boot"), facts.get("packaging"));
        environment.main_class = facts.get("mainClass");
        environment.profiles = (!run.beans.is_empty()).then(|| facts.all("profile").to_vec());
        environment.profiles.iter_mut().for_each(|profiles| profiles.sort());
        environment.counted_under = counting::conditions(facts, environment);
        environment.heap = counting::heap(facts);
        run.endpoints = facts.all("endpoint").iter().cloned().collect();
        (run.spring_started, run.bean_count) =
            (facts.time("spring.startedNs"), facts.get("beanCount"));
    }

    fn classify<'a>(&self, steps: &'a Steps, step: &Step) -> Option<(StepKind, &'a str)> {
        spring::classify(steps, step)
    }

    fn generated_names(&self) -> &[&str] {
        &classes::GENERATED
    }

    fn framework(&self, run: &Run) -> Option<&'static dyn Framework> {
        spring::is_in(run).then_some(&spring::Spring)
    }

    fn first_phase(&self) -> Option<Phase> {
        Some(spring::phases::before_spring(None))
    }

    fn cause(&self, stack: &[&Frame], known: Option<Cause>) -> Cause {
        cause::of(stack, known)
    }

    fn inside_step<'a, 's>(&self, stack: &'s [&'a Frame]) -> &'s [&'a Frame] {
        frames::inside_step(stack)
    }

    fn catalog<'a>(&self, run: &'a Run, environment: &'a Environment) -> Catalog<'a> {
        libraries::catalog(run, environment)
    }

    fn is_plumbing(&self, frame: &Frame) -> bool {
        frames::is_plumbing(frame)
    }

    fn nearest<'a>(&self, stack: &[&'a Frame], catalog: &Catalog) -> Option<Nearest<'a>> {
        frames::nearest(stack, catalog)
    }

    fn charge<'a>(&self, stack: &[&'a Frame], catalog: &Catalog<'a>) -> Option<Charge<'a>> {
        frames::charge(stack, catalog)
    }

    fn sites<'a>(&self, stack: &[&'a Frame], catalog: &Catalog<'a>) -> Vec<Option<Site<'a>>> {
        frames::sites(stack, catalog)
    }

    fn advise(&self, observations: &Observations) -> Vec<Advice> {
        advice::advise(observations)
    }

    fn against_pauses(&self, sampling: &Sampling) -> String {
        advice::against_pauses(sampling.heap)
    }

    fn remedies(&self) -> Vec<Remedy> {
        remedies_of(&tune::remedies::REMEDIES)
    }

    fn tuner(
        &self,
        launch: &Launch,
        first: &Recording,
        folder: &Path,
        _: &Aids,
    ) -> Option<Box<dyn Tuner>> {
        first.head.environment.jdk.as_ref()?;
        Some(Box::new(JvmTuner::new(launch, first, folder)))
    }
}
