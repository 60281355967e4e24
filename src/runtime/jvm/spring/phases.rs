//! The phases of a Spring Boot start.

use super::names;
use crate::model::{Clock, Nanos, Outcome, Run, Step};
use crate::runtime::terms::Phase;

pub const BEFORE_SPRING: &str = "before Spring";
pub const PREPARING: &str = "preparing the environment";
pub const CREATING: &str = "creating the context";
pub const RUNNERS: &str = "runners";
const TESTS: &str = "tests";

pub fn before_spring(end: Option<Nanos>) -> Phase {
    Phase::new("jvm", BEFORE_SPRING, end)
}

/// The steps whose edges are the borders of Spring's phases.
#[derive(Default)]
struct Landmarks<'a> {
    environment: Option<&'a Step>,
    context_loaded: Option<&'a Step>,
    refresh: Option<&'a Step>,
    post_process: Option<&'a Step>,
    started: Option<&'a Step>,
}

impl<'a> Landmarks<'a> {
    /// Those of the last application that ran by itself: a bootstrap application's are nested in
    /// the real one's steps, and a parent context's come before them.
    fn of(run: &'a Run) -> Self {
        let steps = &run.steps;
        let mut found = Self::default();
        // By step: how many of Spring's steps enclose it, counted no further than matters.
        let mut depths = Vec::<u8>::with_capacity(steps.len());
        for step in steps.iter() {
            let depth = step.parent().map_or(0, |parent| {
                let is_springs = || steps.name(&steps[parent]).starts_with(names::STEP_PREFIX);
                depths[parent] + u8::from(depths[parent] < 2 && is_springs())
            });
            depths.push(depth);
            if depth > 1 || steps.is_background(step) {
                continue;
            }
            match (steps.name(step), depth) {
                (names::ENVIRONMENT_PREPARED, 0) if !found.is_the_real_one(run) => {
                    found = Self { environment: Some(step), ..Self::default() };
                }
                (names::CONTEXT_LOADED, 0) => _ = found.context_loaded.get_or_insert(step),
                (names::REFRESH, 0) => _ = found.refresh.get_or_insert(step),
                (names::POST_PROCESS, _) => _ = found.post_process.get_or_insert(step),
                (names::STARTED, 0) => _ = found.started.get_or_insert(step),
                _ => {}
            }
        }
        found
    }

    /// The probe knows which `run` was the real one, so an application that a runner starts
    /// afterwards does not displace it.
    fn is_the_real_one(&self, run: &Run) -> bool {
        let run_at = run.instants.application_start.filter(|_| run.clock == Clock::Process);
        self.environment.zip(run_at).is_some_and(|(step, run_at)| step.start >= run_at)
    }
}

/// Contexts and tests take turns.
fn of_suite(run: &Run) -> Vec<Phase> {
    let mut plan = Vec::new();
    for context in run.contexts.iter().filter(|it| !it.background) {
        match plan.last() {
            None => plan.push(before_spring(Some(context.start))),
            Some(Phase { end, .. }) if *end > Some(context.start) => continue,
            Some(_) => plan.push(Phase::new(TESTS, TESTS, Some(context.start))),
        }
        plan.push(Phase::new("context", "between steps", Some(context.end())));
    }
    plan.push(Phase::new(TESTS, TESTS, None));
    plan
}

pub fn of(run: &Run) -> Vec<Phase> {
    if run.is_suite() {
        return of_suite(run);
    }
    let at = Landmarks::of(run);
    let ended = |step: Option<&Step>| step.filter(|step| !step.open).map(|step| step.end);
    let began = |step: Option<&Step>| step.map(|step| step.start);

    let mut plan = Vec::new();
    if run.clock == Clock::Process {
        let first_step = || began(run.steps.iter().next());
        plan.push(before_spring(run.instants.application_start.or_else(first_step)));
    }
    // A trace that has lost its refresh step still shows where the refresh began.
    let refresh_began = began(at.refresh.or(at.post_process))
        .or(ended(at.context_loaded).filter(|_| run.clock == Clock::Application));
    if at.environment.is_none() && run.clock == Clock::Application && at.refresh.is_none() {
        plan.push(Phase::new("spring", "between steps", run.instants.own_ready));
        return plan;
    }
    // A failed refresh ends too, but what follows it is the failure's handling, not the runners.
    let went_on = at.started.is_some() || run.outcome == Outcome::Ready;
    let refresh_ended = ended(at.refresh).or(began(at.started)).filter(|_| went_on);

    let environment_ended = ended(at.environment).or(refresh_began);
    plan.push(Phase::new("environment", PREPARING, environment_ended));
    plan.push(Phase::new("context", CREATING, refresh_began));
    if at.post_process.is_some() {
        plan.push(Phase::new("definitions", "between post-processors", ended(at.post_process)));
        plan.push(Phase::new("beans", "between beans", refresh_ended));
    } else {
        plan.push(Phase::new("refresh", "between beans", refresh_ended));
    }
    plan.push(Phase::new(RUNNERS, RUNNERS, run.instants.own_ready));
    plan
}
