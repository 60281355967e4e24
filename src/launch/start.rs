//! One start of the program, from the spawn to its run.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::conclusion::{End, Figures, Observation, conclude};
use super::events_file::EventsFile;
use super::handover::Handover;
use super::origin::Origin;
use super::ports::Listener;
use super::probation::{Fault, Probation};
use super::probes::Probes;
use super::readiness::Poller;
use super::serving::Serving;
use super::traces;
use super::waiting::Waiting;
use super::watch::{Ending, Watch};
use super::{LocalLauncher, Program, Result, jobs, os, ports, requests, scratch_error};
use crate::model::launch::{Launch, Wrapping};
use crate::model::{Clock, Extent, Launched, Nanos, Outcome, RecordingHead, Run, secrets};
use crate::read::events::{EventLog, Process};
use crate::runtime::probe::Spawn;

pub struct Start {
    pub head: RecordingHead,
    pub run: Run,
    /// The program, where it became ready and was to be kept running.
    pub running: Option<Box<dyn Running>>,
    /// The one that it serves on, where that is known.
    pub port: Option<u16>,
}

/// Dropping it stops the program.
pub trait Running {
    /// Returns at Ctrl-C, or when the program has ended by itself, and then says how.
    fn stay(self: Box<Self>) -> Option<String>;
}

impl Running for Program {
    fn stay(self: Box<Self>) -> Option<String> {
        self.await_end().map(os::describe_exit)
    }
}

/// What watches a program that has just been spawned.
pub(super) struct Begun {
    events: EventsFile,
    poller: Option<Poller>,
    strangers: Vec<Listener>,
    masked_command: Vec<String>,
}

impl Begun {
    pub fn events_file(&self) -> PathBuf {
        self.events.path.clone()
    }
}

impl LocalLauncher {
    pub(super) fn start_here(
        &mut self,
        launch: &Launch,
        label: &str,
        keep_running: bool,
    ) -> Result<Start> {
        self.console.progress(label);
        let (mut program, begun) = self.begin(launch)?;
        let start = self.measure(&mut program, begun, keep_running)?;
        let stays = keep_running && start.run.is_ready();
        Ok(Start { running: stays.then(|| Box::new(program) as Box<dyn Running>), ..start })
    }

    pub(super) fn begin(&mut self, launch: &Launch) -> Result<(Program, Begun)> {
        let settings = &launch.settings;
        if settings.cpus.is_some() {
            super::check_limitable(launch)?;
        }
        self.files += 1;
        for (name, value) in settings.all_variables() {
            secrets::remember(&name, &value);
        }
        let masked_command = secrets::mask_words(&launch.words());

        let strangers = ports::listeners().unwrap_or_default();
        let (program, events, poller) = self.spawn(launch)?;
        Ok((program, Begun { events, poller, strangers, masked_command }))
    }

    /// To the end of its start. The caller keeps the program, which is stopped unless it is to go on.
    pub(super) fn measure(
        &self,
        program: &mut Program,
        begun: Begun,
        keep_running: bool,
    ) -> Result<Start> {
        let Begun { mut events, poller, strangers, masked_command } = begun;
        let waiting = Waiting { program, poller, strangers };
        let mut seen = self.observe(waiting, &mut events, keep_running)?;
        let is_ready = seen.extent.outcome == Outcome::Ready;
        let stays = match program.launch.settings.wrapping {
            Some(Wrapping::Deployed) => program.exit.get().is_none(),
            _ => keep_running && is_ready,
        };
        if !stays {
            let living = program.family.usage(None);
            seen.add_lifetime(program.stop(), living);
            self.watchdog.guard(None);
            // The rest of a probe's facts may come as the program goes down.
            events.catch_up(os::now).map_err(scratch_error)?;
        }
        if !is_ready {
            events.check_room().map_err(scratch_error)?;
        }
        let port = seen.port;
        let (mut head, run) = conclude(program, events.into_log(), seen);
        head.command = Some(masked_command);
        Ok(Start { head, run, running: None, port })
    }

    /// With its probes in it, and with the polling for its port or URL begun.
    fn spawn(&mut self, launch: &Launch) -> Result<(Program, EventsFile, Option<Poller>)> {
        let Launch { command, settings } = launch;
        let path = self.shared.secret.join(format!("events-{}", self.files));
        let mut events = EventsFile::create(path).map_err(scratch_error)?;
        events.check_room().map_err(scratch_error)?;
        let (folder, words) = (self.shared.path(), command.iter().map(OsString::from).collect());
        let variables = super::program::variables(&events.path, settings);
        let mut spawn =
            Spawn { folder, events: &events.path, words, variables, is_inherited: true };
        let probes = Arc::new(Probes::attach(launch, &mut spawn)?);
        let poller = Poller::before_launch(&settings.readiness)?;

        // The watchdog can find the program by its events file even before it is told the group.
        self.watchdog.guard(Some(&os::Family::of_program(None, &events.path)));
        let program = Program::spawn(launch.clone(), spawn, &self.console, probes)?;
        self.watchdog.guard(Some(&program.family));
        events.log = EventLog::live(program.spawned);
        if let Some(poller) = &poller {
            poller.begin(&program);
        }
        Ok((program, events, poller))
    }

    /// All that needs the program alive, in the order of what would spoil what.
    fn observe(
        &self,
        waiting: Waiting,
        events: &mut EventsFile,
        keep_running: bool,
    ) -> Result<Observation> {
        let program = waiting.program;
        let mut watch = Watch::new(program, events);
        let mut seen = self.past_jobs(waiting, &mut watch, keep_running)?;
        seen.syscalls = program.tracer.as_ref().map(|it| it.finish(seen.end.at)).transpose()?;
        watch.events.log.push_seen(&program.sampled());
        if !keep_running {
            program.lift_throttle();
        }
        let Observation { end, extent, .. } = &seen;
        traces::collect(program, watch.events, extent, &end.living, end.ending.has_hung())
            .map_err(scratch_error)?;
        seen.complaint = program.probes.heard().complaint.clone();
        if let Some(probation) = seen.probation.take() {
            watch.events.log.hear_failures(true);
            if let Some(Fault { at, reason }) =
                probation.fault(program, &mut watch, &seen.extent)?
            {
                (seen.end.ending, seen.end.missing) = (Ending::Failed, reason);
                seen.last_words = watch.for_last_words(Ending::Failed)?;
                seen.extent = Extent { has_exited: watch.is_gone(), ..seen.extent.failed_at(at) };
            }
            watch.events.log.hear_failures(false);
        }
        Ok(seen)
    }

    /// To the first end that is not a job's. Where nothing follows a job, that was the program.
    fn past_jobs(
        &self,
        waiting: Waiting,
        watch: &mut Watch,
        keep_running: bool,
    ) -> Result<Observation> {
        let (program, mut last_job) = (waiting.program, None::<(u32, Observation)>);
        loop {
            let mut end = self.await_end(&waiting, watch)?;
            if let Some((pid, job)) =
                last_job.take_if(|(_, job)| watch.has_only_exited(end.ending, job.end.at))
            {
                watch.events.log.set_job(pid, false);
                return Ok(job);
            }
            if end.is_by_port || end.ending.has_hung() {
                jobs::passed(program, watch.log())
                    .into_iter()
                    .for_each(|pid| watch.events.log.set_job(pid, true));
            }
            if !end.ending.is_by_sign() {
                end.missing = waiting.missing(end.ending, watch, end.missing.take());
                return after(end, program, watch, keep_running);
            }
            let suspect = jobs::suspect(program, watch.log(), &end);
            let seen = after(end, program, watch, keep_running || suspect.is_some())?;
            match suspect {
                Some(pid) if jobs::is_job(pid, program, watch)? => {
                    watch.pass_over(pid);
                    waiting.poller.iter().for_each(|poller| poller.begin(program));
                    last_job = Some((pid, seen));
                }
                _ => return Ok(seen),
            }
        }
    }

    /// And takes the figures that move on from that instant.
    fn await_end(&self, waiting: &Waiting, watch: &mut Watch) -> Result<End> {
        let program = waiting.program;
        let mut handover = Handover::of(program);
        let serving = RefCell::new(Serving::of(program, &waiting.strangers));
        let hint = |delay, log: &EventLog| {
            // One that listens has a better hint.
            let listens = serving.borrow().as_ref().is_some_and(Serving::has_hinted);
            waiting
                .hint(delay, log)
                .filter(|_| !listens)
                .iter()
                .for_each(|it| self.console.note(it))
        };
        let each_turn = |watch: &Watch| {
            handover.look();
            let mut serving = serving.borrow_mut();
            serving.as_mut()?.hint().iter().for_each(|it| self.console.note(it));
            serving.as_mut()?.look(watch)
        };
        let (ending, at) = watch.until_the_end(each_turn, hint)?;
        let (serving, is_observed) = (serving.into_inner(), ending == Ending::ReadyObserved);
        let missing = serving.as_ref().filter(|_| !ending.is_by_sign()).and_then(Serving::obstacle);
        let (served, figures) = serving.filter(|_| is_observed).and_then(Serving::decision).unzip();
        let is_by_port = is_observed && (waiting.poller.is_some() || served.is_some());
        let Figures { used, living } =
            figures.unwrap_or_else(|| Figures::at(at, program, watch.log(), is_by_port));
        let handed_over = handover.seen_by(at);
        Ok(End { ending, at, is_by_port, served, used, living, handed_over, missing })
    }
}

/// The program's last words, and its first requests.
fn after(end: End, program: &Program, watch: &mut Watch, keeps_limit: bool) -> Result<Observation> {
    let is_asked = program.launch.settings.has_requests() && end.ending.outcome() == Outcome::Ready;
    // A request is timed under the limit of the start.
    if !keeps_limit && !is_asked {
        program.lift_throttle();
    }
    let last_words = watch.for_last_words(end.ending)?;
    let probation =
        end.ending.is_by_sign().then(|| Probation::begin(program, &end.living, end.is_by_port));
    let events = &mut *watch.events;
    if end.living.is_empty() {
        program.output.settle();
    } else if !events.log.subject(end.at).is_some_and(Process::has_probe) {
        traces::settle(program, events).map_err(scratch_error)?;
    }
    let asked = is_asked.then(os::now);
    let subject = events.log.subject(end.at);
    let origin = Origin::of(subject, program);
    let sent = is_asked.then(|| requests::send(program, &origin, events, subject));
    let requests = sent.transpose().map_err(scratch_error)?.unwrap_or_default();
    let (extent, port) =
        (extent_of(program, &events.log, &end, asked), origin.ok().map(|it| it.port));
    Ok(Observation {
        end,
        extent,
        last_words,
        probation,
        port,
        requests,
        complaint: None,
        syscalls: None,
    })
}

fn extent_of(program: &Program, log: &EventLog, end: &End, asked: Option<Nanos>) -> Extent {
    let has_speaker = log.subject(end.at).and_then(Process::speaker).is_some();
    let on = SystemTime::now() - (os::now() - program.spawned).to_duration();
    let (leader, direct) = (program.pid(), program.probes.direct());
    Extent {
        zero: program.spawned,
        end: end.at,
        clock: Clock::Process,
        outcome: end.ending.outcome(),
        is_inexact: end.ending == Ending::ReadyObserved
            || (end.ending == Ending::ReadyReported && !has_speaker),
        has_exited: end.ending.is_by_exit() || program.family.is_gone(),
        seemed_ready: None,
        launched: Some(Launched { leader, on, direct, asked }),
    }
}
