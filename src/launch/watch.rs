//! Waits for the end of a start: ready, failure, exit, time-out or Ctrl-C.

use std::fs;
use std::process::ExitStatus;
use std::time::Duration;

use super::events_file::EventsFile;
use super::program::stack_request;
use super::signal::Signal;
use super::survivors::Survivors;
use super::{LaunchError, Program, Result, interrupt, os, scratch_error};
use crate::model::launch::{Readiness, Settings};
use crate::model::{Nanos, Outcome};
use crate::read::events::{EventLog, Process};

/// A line without a time gets that of its arrival, so the file is read often.
const POLL: Duration = Duration::from_millis(1);
/// The probe's lines have their own times, and a program that starts needs the processors.
const POLL_FOR_PROBE: Duration = Duration::from_millis(10);

const ROOM_CHECK_EVERY: Nanos = Nanos::from_secs(1);
const HINT_AFTER: Nanos = Nanos::from_secs(20);
/// A port or a line that has not come this long after the program's own ready may be the wrong one.
const HINT_AFTER_OWN_READY: Nanos = Nanos::from_secs(5);

/// How long a writer has for its facts, after the run is over.
pub const FACTS_TIMEOUT: Nanos = Nanos::from_secs(30);
/// How long a program that has failed has for saying why, and exiting.
const LAST_WORDS_TIMEOUT: Nanos = Nanos::from_secs(3);

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// A `--ready-*` flag's sign was seen, or a server has gone quiet.
    ReadyObserved,
    /// The program said that it was ready.
    ReadyReported,
    /// It exited with success, and for this program that is ready.
    ExitedAsReady,
    Failed,
    Exited,
    TimedOut,
    Interrupted,
}

impl Ending {
    pub fn outcome(self) -> Outcome {
        match self {
            Self::ReadyObserved | Self::ReadyReported | Self::ExitedAsReady => Outcome::Ready,
            Self::Failed => Outcome::Failed,
            Self::Exited => Outcome::Exited,
            Self::TimedOut => Outcome::TimedOut,
            Self::Interrupted => Outcome::Unknown,
        }
    }

    pub fn is_by_sign(self) -> bool {
        matches!(self, Self::ReadyObserved | Self::ReadyReported)
    }

    pub fn is_by_exit(self) -> bool {
        matches!(self, Self::ExitedAsReady | Self::Exited)
    }

    pub fn has_hung(self) -> bool {
        matches!(self, Self::TimedOut | Self::Interrupted)
    }
}

/// What a program had to say when its start was over, before it was asked for anything or stopped.
pub struct LastWords {
    pub has_all_facts: bool,
    pub output: Vec<String>,
    pub exit: Option<ExitStatus>,
}

#[derive(Clone, Copy)]
pub enum Delay {
    SinceTheStart,
    SinceOwnReady,
}

pub struct Watch<'a> {
    settings: &'a Settings,
    program: &'a Program,
    pub events: &'a mut EventsFile,
    seen_ready: Option<Nanos>,
    seen_failed: Option<Nanos>,
    pub exit: Option<(ExitStatus, Nanos)>,
    next_room_check: Nanos,
    pub survivors: Option<Survivors>,
    is_behind: bool,
}

impl<'a> Watch<'a> {
    pub fn new(program: &'a Program, events: &'a mut EventsFile) -> Self {
        Self {
            settings: &program.launch.settings,
            program,
            events,
            seen_ready: None,
            seen_failed: None,
            exit: None,
            next_room_check: program.spawned + ROOM_CHECK_EVERY,
            survivors: None,
            is_behind: false,
        }
    }

    pub fn log(&self) -> &EventLog {
        &self.events.log
    }

    pub fn catch_up(&mut self) -> Result<()> {
        self.events.catch_up(os::now).map_err(scratch_error)
    }

    pub fn is_gone(&self) -> bool {
        self.exit.is_some() && self.program.family.is_gone()
    }

    fn processes(&self) -> impl Iterator<Item = &Process> {
        self.log().processes().iter().filter(|it| !it.is_job)
    }

    fn has_process(&self, is_wanted: impl Fn(&Process) -> bool) -> bool {
        self.processes().any(is_wanted)
    }

    /// The start goes on, to the next sign of ready.
    pub fn pass_over(&mut self, job: u32) {
        self.events.log.set_job(job, true);
        self.seen_ready = None;
    }

    /// Whether the command has ended, and has begun no other start since that instant.
    pub fn has_only_exited(&self, ending: Ending, since: Nanos) -> bool {
        let has_ended =
            ending == Ending::ExitedAsReady || (ending.is_by_exit() && self.survivors.is_none());
        has_ended
            && !self
                .has_process(|it| it.pid.is_some() && it.has_timeline() && it.first_event > since)
    }

    /// Calls `each_turn` all along, which may find when it was ready, and `when_slow` once for each way in which it is taking long.
    pub fn until_the_end(
        &mut self,
        mut each_turn: impl FnMut(&Self) -> Option<Nanos>,
        when_slow: impl Fn(Delay, &EventLog),
    ) -> Result<(Ending, Nanos)> {
        let deadline = self.deadline();
        let mut unsaid = vec![Delay::SinceTheStart, Delay::SinceOwnReady];
        loop {
            self.turn()?;
            self.seen_ready = self.seen_ready.or(each_turn(self));
            let now = os::now();
            if let Some(ending) = self.told_ending() {
                return Ok(ending);
            }
            if let Some(at) = self.over_at(now) {
                // A survivor may have had its say between the last read and its own end.
                self.catch_up()?;
                return Ok(self.told_ending().unwrap_or((self.ending_by_exit(), at)));
            }
            if interrupt::is_requested() {
                return Ok((Ending::Interrupted, now));
            }
            if now >= deadline {
                self.catch_up()?;
                return Ok(self.told_ending().unwrap_or((Ending::TimedOut, deadline)));
            }
            let is_due = |slow: &mut Delay| match slow {
                Delay::SinceTheStart => now - self.program.spawned > HINT_AFTER,
                Delay::SinceOwnReady => {
                    self.own_ready().is_some_and(|at| now - at > HINT_AFTER_OWN_READY)
                }
            };
            unsaid.extract_if(.., is_due).for_each(|slow| when_slow(slow, self.log()));
        }
    }

    /// Waits, untimed, for the facts that follow ready or failure, or for the stacks of a start that hung.
    pub fn for_last_words(&mut self, ending: Ending) -> Result<LastWords> {
        let mut has_all_facts = true;
        if ending.has_hung() {
            fs::write(stack_request(&self.events.path), "").map_err(scratch_error)?;
            self.wait_while(LAST_WORDS_TIMEOUT, |it| it.has_process(Process::owes_stack))?;
        } else if !ending.is_by_exit() {
            self.wait_while(FACTS_TIMEOUT, |it| it.has_process(Process::owes_facts))?;
            self.catch_up()?;
            has_all_facts = !self.has_process(Process::owes_facts);
        }
        if ending == Ending::Failed {
            self.wait_while(LAST_WORDS_TIMEOUT, |it| it.exit.is_none())?;
        }
        if self.exit.is_some() && ending.outcome() != Outcome::Ready {
            self.program.output.settle();
        }
        let exit = self.exit.map(|(status, _)| status);
        Ok(LastWords { has_all_facts, output: self.program.output.last_lines(), exit })
    }

    /// A Ctrl-C that comes meanwhile ends the wait.
    pub fn wait_while(&mut self, at_most: Nanos, waits: impl Fn(&Self) -> bool) -> Result<()> {
        let (deadline, interrupts) = (os::now() + at_most, interrupt::count());
        while waits(self) && os::now() < deadline && interrupt::count() == interrupts {
            self.turn()?;
            if self.is_gone() {
                break;
            }
        }
        Ok(())
    }

    pub fn turn(&mut self) -> Result<()> {
        let pause = match self.log().processes().last() {
            _ if self.is_behind => Duration::ZERO,
            Some(process) if process.expects_framework() => POLL_FOR_PROBE,
            // Under a container's quota, each look takes from the program's share.
            _ if self.program.shares_quota() => POLL_FOR_PROBE,
            _ => POLL,
        };
        let first = self.program.signals.recv_timeout(pause).ok();
        for signal in first.into_iter().chain(self.program.signals.try_iter()) {
            self.take(signal, Nanos::MAX)?;
        }
        self.is_behind = self.events.read(os::now).map_err(scratch_error)?;
        if os::now() >= self.next_room_check {
            self.next_room_check = os::now() + ROOM_CHECK_EVERY;
            self.events.check_room().map_err(scratch_error)?;
        }
        Ok(())
    }

    /// Nothing that is taken in can have happened after `latest`.
    fn take(&mut self, signal: Signal, latest: Nanos) -> Result<()> {
        match signal {
            Signal::Ready(at) => _ = self.seen_ready.get_or_insert(at.min(latest)),
            Signal::Failed(at) => _ = self.seen_failed.get_or_insert(at.min(latest)),
            Signal::Mark(name, at) => self.events.log.push_mark(&name, at.min(latest)),
            Signal::Stranger(port, owner) => return Err(LaunchError::Stranger { port, owner }),
            Signal::CannotWrite(cause) => return Err(scratch_error(cause)),
            Signal::Exited(status, at) => {
                // What the program wrote last is read only now, but it was written before the exit.
                let at = self.log().last_arrival().map_or(at, |arrival| arrival.max(at));
                self.exit = Some((status, at));
                self.events.catch_up(|| at).map_err(scratch_error)?;
                if self.program.family.is_gone() {
                    self.program.output.settle();
                    for signal in self.program.signals.try_iter() {
                        self.take(signal, at)?;
                    }
                } else {
                    self.survivors = Some(Survivors::of(self.program, at));
                }
            }
        }
        Ok(())
    }

    fn deadline(&self) -> Nanos {
        self.program.spawned + self.settings.timeout
    }

    fn own_ready(&self) -> Option<Nanos> {
        self.processes().filter_map(|process| process.ready).min()
    }

    fn told_ending(&self) -> Option<(Ending, Nanos)> {
        let processes = self.log().processes();
        let failed =
            processes.iter().filter_map(|process| process.failed).chain(self.seen_failed).min();
        let said = self.own_ready().filter(|_| matches!(self.settings.readiness, Readiness::Own));
        let endings = [
            (Ending::Failed, failed),
            (Ending::ReadyReported, said),
            (Ending::ReadyObserved, self.seen_ready),
        ];
        let endings = endings.into_iter().filter_map(|(ending, at)| Some((ending, at?)));
        endings.min_by_key(|(_, at)| *at)
    }

    /// When the program's exit ended the start. One that puts a server in the background and exits
    /// has not ended it, for as long as the server lives.
    fn over_at(&mut self, now: Nanos) -> Option<Nanos> {
        let (status, at) = self.exit?;
        let is_last =
            self.settings.wrapping.is_some() || matches!(self.settings.readiness, Readiness::Exit);
        if !status.success() || is_last {
            return Some(at);
        }
        let (program, deadline) = (self.program, self.deadline());
        // A daemon that forks during one look at the processes is seen in the next.
        if self.survivors.is_none() && program.family.is_gone() {
            return Some(at);
        }
        let survivors = self.survivors.get_or_insert_with(|| Survivors::of(program, at));
        let is_awaited = survivors.are_awaited(program, &self.events.log, deadline);
        (!is_awaited).then(|| if self.ending_by_exit() == Ending::Exited { now } else { at })
    }

    /// Whether the command exited before what it had put in the background had started.
    pub fn has_left_its_start(&self) -> bool {
        self.survivors.as_ref().is_some_and(|it| it.are_starting)
    }

    /// Whether the command has exited, and nothing has gone on with its start so far.
    pub fn may_end_by_exit(&self) -> bool {
        self.exit.is_some_and(|(status, _)| !status.success() || !self.has_left_its_start())
    }

    /// A framework that exits before it is ready has failed to start, whatever its status.
    fn ending_by_exit(&self) -> Ending {
        let is_unready = |process: &Process| {
            process.has_framework() && process.ready.is_none() && !process.is_suite()
        };
        let can_finish = matches!(self.settings.readiness, Readiness::Own | Readiness::Exit)
            && !self.has_process(is_unready)
            && !self.has_left_its_start();
        match self.exit {
            Some((status, _)) if status.success() && can_finish => Ending::ExitedAsReady,
            _ => Ending::Exited,
        }
    }
}
