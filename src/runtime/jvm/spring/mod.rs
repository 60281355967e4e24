//! What is particular to Spring Boot.

pub mod background;
mod contexts;
mod meanings;
pub mod names;
pub mod owners;
pub mod phases;

use crate::model::{Clock, Environment, Outcome, Run, Step, StepKind, Steps};
use crate::runtime::interface::Framework;
use crate::runtime::terms::{Owners, Phase};
use owners::BeanOwners;
use phases::BEFORE_SPRING;

pub fn is_in(run: &Run) -> bool {
    run.instants.application_start.is_some()
        || run.steps.iter().any(|step| run.steps.name(step).starts_with(names::STEP_PREFIX))
}

/// A step is called by its bean, else by its post-processor or repository.
pub fn classify<'a>(steps: &'a Steps, step: &Step) -> Option<(StepKind, &'a str)> {
    if let Some(bean) = steps.tag(step, names::BEAN_NAME) {
        return Some((StepKind::Bean, bean));
    }
    let name = steps.name(step);
    let kind =
        if name.starts_with(names::STEP_PREFIX) { StepKind::Framework } else { StepKind::Span };
    let class =
        [names::POST_PROCESSOR, names::REPOSITORY].iter().find_map(|key| steps.tag(step, key));
    Some((kind, class.map(names::class_in).or((kind != StepKind::Span).then_some(name))?))
}

pub struct Spring;

impl Framework for Spring {
    fn says_ready_as(&self) -> Option<&'static str> {
        Some("Spring")
    }

    fn has_profiles(&self) -> bool {
        true
    }

    fn phases(&self, run: &Run) -> Vec<Phase> {
        phases::of(run)
    }

    fn owners<'a>(&self, run: &'a Run, environment: &'a Environment) -> Box<dyn Owners + 'a> {
        Box::new(BeanOwners::of(run, environment))
    }

    fn stuck_in(&self, run: &Run) -> Option<usize> {
        let thrown = (run.outcome == Outcome::Failed).then(|| thrown_through(run)).flatten();
        thrown.or_else(|| run.steps.last_open(|step| run.steps.name(step) != names::FAILED))
    }

    fn own_clocks(&self, run: &Run) -> Option<String> {
        let own = run.application_time().filter(|_| run.clock == Clock::Process)?;
        let line = run.spring_started.map(|time| format!(", and its \"Started in\" line {time}"));
        Some(format!("Spring's own clock says {own}{}.", line.unwrap_or_default()))
    }

    fn about_gap(&self, name: &str) -> Option<&'static str> {
        (name == BEFORE_SPRING).then_some("JVM, jar launcher, main")
    }

    fn about_step(&self, label: &str) -> Option<String> {
        meanings::of_step(label).map(str::to_owned)
    }

    fn differences(&self, earlier: &[String], later: &[String]) -> Vec<String> {
        contexts::differences(earlier, later)
    }

    fn about_label(&self, label: &str) -> Option<String> {
        let bean = label.strip_prefix('&')?;
        Some(format!("A name with & is a FactoryBean being built: &{bean} makes {bean}."))
    }
}

/// An exception ends each step on its way out and tags it, so by the time of the failure they are
/// all closed. Healthy starts have such tags too, where something caught the exception: only an
/// unbroken line of them, down from the last step of the refresh, is the failure's.
fn thrown_through(run: &Run) -> Option<usize> {
    let steps = &run.steps;
    let has_exception = |step: &Step| steps.tag(step, names::EXCEPTION).is_some();
    let is_root = |step: &Step, name| step.parent().is_none() && steps.name(step) == name;
    let refresh = (0..steps.len()).rfind(|at| is_root(&steps[*at], names::REFRESH));
    if steps.iter().any(|step| is_root(step, names::STARTED)) {
        return None;
    }
    let mut last_child = vec![None; steps.len()];
    for (index, step) in steps.iter().enumerate() {
        if let Some(parent) = step.parent() {
            last_child[parent] = Some(index);
        }
    }
    let descent = std::iter::successors(refresh, |&step| last_child[step]);
    descent
        .take_while(|&step| has_exception(&steps[step]) || steps[step].kind != StepKind::Bean)
        .filter(|&step| Some(step) == refresh || steps[step].open || has_exception(&steps[step]))
        .last()
}
