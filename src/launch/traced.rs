//! The trace of a start, beside what its event lines and coldstart itself have told.

use super::Program;
use super::requests::Sent;
use super::watch::Ending;
use crate::model::launch::{Rate, wrapper};
use crate::model::{Environment, Nanos, Run};
use crate::read::events::{EventLog, Process};
use crate::runtime;
use crate::runtime::modules::merge::Subject;
use crate::runtime::modules::request;
use crate::runtime::trace::Scene;

pub struct Traced {
    subject: Subject,
    /// Its runtime is the command itself.
    is_direct: bool,
}

impl Traced {
    /// None for a start that is a JVM's, whatever else its command ran.
    pub fn of(program: &Program, log: &EventLog, ending: Ending, mut scene: Scene) -> Option<Self> {
        let subject = log.subject(scene.end);
        if subject.is_some_and(Process::has_probe) {
            return None;
        }
        scene.has_exited =
            matches!(ending, Ending::ExitedAsReady | Ending::Exited) || scene.living.is_empty();
        if scene.living.is_empty() {
            program.output.settle();
        }
        let speaker = subject.filter(|it| it.ready.is_some()).and_then(|it| it.pid);
        scene.is_inexact = ending == Ending::ReadyObserved
            || (ending == Ending::ReadyReported && speaker.is_none());
        let has_hung = matches!(ending, Ending::TimedOut | Ending::Interrupted);
        let (subject, is_direct) =
            program.tracing.collect(scene, &program.family, speaker, has_hung)?;
        Some(Self { subject, is_direct })
    }

    /// A probe that writes its profile as the program exits has delayed that exit.
    pub fn undelayed(&self, exit: Nanos, log: &EventLog) -> Nanos {
        match self.subject.trace.done.zip(self.subject.trace.finished) {
            Some((from, to)) if to <= exit && !log.has_events_after(from) => exit - (to - from),
            _ => exit,
        }
    }

    /// Gives each request what it set off.
    pub fn explain(&mut self, sent: &mut [Sent]) {
        for Sent { request, time } in sent {
            request.seen = time
                .clone()
                .map(|time| request::during(&mut self.subject, time, runtime::classify));
        }
    }

    pub fn merge_into(
        self,
        run: &mut Run,
        environment: &mut Environment,
        tool: Option<&str>,
        rate: Rate,
    ) {
        let start = self.subject.trace.start - self.subject.scene.spawned;
        // A program's marks have said what its phases are.
        if start > Nanos::ZERO && run.marks.is_empty() {
            run.instants.program_start = Some(start);
            let launcher = if self.is_direct { wrapper::PARENT } else { wrapper::SCRIPT };
            environment.launcher = Some(tool.unwrap_or(launcher).to_owned());
        }
        self.subject.merge_into(
            run,
            environment,
            !matches!(rate, Rate::Every(_)),
            runtime::classify,
        );
    }
}
