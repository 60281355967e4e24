//! Tells from outside when a server is ready: for `--ready-listen`, and for one that has no flag and says nothing.

mod activity;
mod census;
#[cfg_attr(not(target_os = "linux"), path = "no_inspector.rs")]
mod inspector;
mod looking;
mod roles;
mod rule;
mod spells;

use super::conclusion::Figures;
use super::ports::Listener;
use super::survivors::knows_event_lines;
use super::watch::Watch;
use super::{Program, os};
use crate::model::launch::{Readiness, Served};
use crate::model::{Nanos, secrets};
use crate::read::events::{EventLog, Process};
use census::Census;
use looking::Looker;
use rule::{Rule, Verdict};

/// A look must not take the program's processor, so the pause after it is this many times as long.
const PAUSE_PER_LOOK: i64 = 20;
/// Every start with no flag pays for the look whether it listens, so that pause grows to one part in so many of its age.
const PRECISION: i64 = 25;
const SHORTEST_PAUSE: Nanos = Nanos::from_millis(3);
const LONGEST_PAUSE: Nanos = Nanos::from_millis(50);
const HINT_AFTER: Nanos = Nanos::from_secs(5);

pub struct Serving<'a> {
    program: &'a Program,
    is_asked: bool,
    looker: Looker,
    rule: Rule,
    next_look: Nanos,
    cheapest_look: Nanos,
    may_speak: Option<bool>,
    /// Of each instant that may turn out to be the end, in their order.
    figures: Vec<(Nanos, Figures)>,
    listens_since: Option<Nanos>,
    /// What last kept it from being ready.
    obstacle: Option<String>,
    has_hinted: bool,
    served: Option<(Nanos, Served)>,
}

impl<'a> Serving<'a> {
    /// None where another flag tells. `strangers` listened before the launch.
    pub fn of(program: &'a Program, strangers: &[Listener]) -> Option<Self> {
        let is_asked = match program.launch.settings.readiness {
            Readiness::Listen => true,
            Readiness::Own => false,
            _ => return None,
        };
        Some(Self {
            program,
            is_asked,
            looker: Looker::beside(strangers),
            rule: Rule::new(is_asked),
            next_look: program.spawned + SHORTEST_PAUSE,
            cheapest_look: Nanos::MAX,
            may_speak: None,
            figures: Vec::new(),
            listens_since: None,
            obstacle: None,
            has_hinted: false,
            served: None,
        })
    }

    /// To be called all along the start. Gives the instant at which it was ready, once that is known.
    pub fn look(&mut self, watch: &Watch) -> Option<Nanos> {
        let (began, log) = (os::now(), watch.log());
        if began < self.next_look || (!self.is_asked && speakers(log).any(Process::has_framework)) {
            return None;
        }
        let census = self.looker.look(self.program, log, !self.is_asked && self.rule.has_server());
        match &census {
            Some(census) => self.judge(census, log),
            None => (self.rule, self.listens_since) = (Rule::new(self.is_asked), None),
        }
        let (now, cost) = (os::now(), os::now() - began);
        // On a busy machine any one look may have been held up.
        self.cheapest_look = self.cheapest_look.min(cost);
        let pause = |cost: Nanos, times| Nanos(cost.0.saturating_mul(times));
        let pause = match census {
            Some(_) => pause(cost, PAUSE_PER_LOOK).min(LONGEST_PAUSE),
            None if self.is_asked => pause(self.cheapest_look, PAUSE_PER_LOOK).min(LONGEST_PAUSE),
            None => Nanos((now - self.program.spawned).0 / PRECISION).clamp(
                pause(self.cheapest_look, PAUSE_PER_LOOK),
                pause(self.cheapest_look, PAUSE_PER_LOOK * 10),
            ),
        };
        self.next_look = now + pause.max(SHORTEST_PAUSE);
        self.served.filter(|_| self.is_asked || !watch.may_end_by_exit()).map(|(at, _)| at)
    }

    fn judge(&mut self, census: &Census, log: &EventLog) {
        self.listens_since.get_or_insert(census.at);
        self.served = None;
        let loads = log.traces().iter().filter_map(|it| it.loads.last());
        let events = loads.map(|it| it.end.unwrap_or(it.start)).chain(log.last_arrival());
        events.for_each(|at| self.rule.activity.note(at.min(census.at)));
        let mut pids = census.members.iter().map(|it| it.pid);
        let may_speak = || *self.may_speak.get_or_insert_with(|| pids.any(knows_event_lines));
        let (at, verdict) = self.rule.judge(census, may_speak);

        // The marks of `--mark-log` are coldstart's own.
        let has_log_marks = !self.program.launch.settings.log_marks.is_empty();
        let will_speak =
            !self.is_asked && speakers(log).any(|it| it.pid.is_some() || !has_log_marks);
        let may_be_the_end = match verdict {
            Verdict::Working => self.is_asked && self.rule.has_server(),
            Verdict::NoPort => false,
            Verdict::Held(..) => at < census.at,
            Verdict::Quiet | Verdict::Ready(_) => true,
        };
        if may_be_the_end && !will_speak && self.figures.last().is_none_or(|it| it.0 < at) {
            self.figures.retain(|(taken, _)| *taken >= self.rule.earliest());
            self.figures.push((at, Figures::at(at, self.program, log, true)));
        }
        match verdict {
            Verdict::Ready(Served { port, .. }) if will_speak => {
                self.hold(port, "it has written event lines and none of them is `ready`");
            }
            Verdict::Ready(served) => self.served = Some((at, served)),
            Verdict::Held(port, why) => self.hold(port, &why),
            Verdict::Quiet => self.obstacle = None,
            Verdict::NoPort => (self.listens_since, self.obstacle) = (None, None),
            Verdict::Working => {}
        }
    }

    fn hold(&mut self, port: u16, why: &str) {
        let flags = if self.is_asked { "" } else { "--ready-listen, or " };
        let message = format!(
            "The program listens on port {port}, but {why}. If it is ready all the same, give \
             {flags}--ready-port {port}."
        );
        self.obstacle = Some(message);
    }

    /// Once, for someone who is watching.
    pub fn hint(&mut self) -> Option<String> {
        let is_due = !self.has_hinted && os::now() - self.listens_since? >= HINT_AFTER;
        let hint = self.obstacle.as_deref().filter(|_| is_due).map(secrets::masked)?;
        self.has_hinted = true;
        Some(hint)
    }

    pub fn has_hinted(&self) -> bool {
        self.has_hinted
    }

    /// Why a program that listens has not been called ready.
    pub fn obstacle(&self) -> Option<String> {
        self.listens_since?;
        let restless = "The program listens, but has not gone quiet. If it never does, give \
                        --ready-port or --ready-http.";
        Some(secrets::masked(self.obstacle.as_deref().unwrap_or(restless)))
    }

    /// What decided, and how the program stood at that instant.
    pub fn decision(self) -> Option<(Served, Figures)> {
        let (at, served) = self.served?;
        let (_, figures) = self.figures.into_iter().find(|(taken, _)| *taken >= at)?;
        Some((served, figures))
    }
}

fn speakers(log: &EventLog) -> impl Iterator<Item = &Process> {
    log.processes().iter().filter(|it| it.has_timeline() && !it.is_job)
}
