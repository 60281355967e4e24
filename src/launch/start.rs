//! One start of the program, from the prepare hook to its run.

use std::ffi::OsString;
use std::sync::Arc;

use super::conclusion::{Observation, conclude, outcome_of, silence};
use super::events_file::EventsFile;
use super::launcher::Stops;
use super::origin::Origin;
use super::readiness::{self, Poller};
use super::requests::watching::{self, Watcher};
use super::traced::Traced;
use super::tracing::Tracing;
use super::watch::{Delay, Ending, Watch};
use super::{LocalLauncher, Program, Result, os, requests, scratch_error};
use crate::model::launch::{Launch, Readiness, Requests, wrapper};
use crate::model::{Outcome, RecordingHead, Run, secrets};
use crate::read::events::{EventLog, Process};
use crate::runtime;
use crate::runtime::probe::{Probe, Spawn};
use crate::runtime::trace::Scene;

pub struct Start {
    pub head: RecordingHead,
    pub run: Run,
    /// The program, where it became ready and was to be kept running.
    pub running: Option<Program>,
    /// The one that it serves on, where that is known.
    pub port: Option<u16>,
}

impl LocalLauncher {
    /// The hooks are the launcher's, whatever the settings of this start say.
    pub fn start(&mut self, launch: &Launch, label: &str, keep_running: bool) -> Result<Start> {
        self.run_hook("prepare", &self.settings.hooks.prepare, Stops::OnInterrupt)?;
        self.start_unprepared(launch, label, keep_running)
    }

    /// Runs a program that is not the one to measure, so no hook comes before it.
    pub fn run_tool(&mut self, launch: &Launch, label: &str) -> Result<Run> {
        let mut launch = launch.clone();
        launch.settings.requests = Requests::default();
        Ok(self.start_unprepared(&launch, label, false)?.run)
    }

    fn start_unprepared(
        &mut self,
        launch: &Launch,
        label: &str,
        keep_running: bool,
    ) -> Result<Start> {
        let Launch { command, settings } = launch;
        if settings.cpus.is_some_and(|limit| !limit.is_whole()) {
            super::check_limitable(launch)?;
        }
        self.files += 1;
        self.console.progress(label);
        for (name, value) in settings.all_variables() {
            secrets::remember(&name, &value);
        }
        let masked_command = secrets::mask_words(command);

        let path = self.folder.path().join(format!("events-{}", self.files));
        let mut events = EventsFile::create(path).map_err(scratch_error)?;
        events.check_room().map_err(scratch_error)?;
        let (folder, words) = (self.folder.path(), command.iter().map(OsString::from).collect());
        let variables = super::program::variables(events.path(), settings);
        let traces = &Tracing::folder_for(events.path());
        let mut spawn =
            Spawn { folder, events: events.path(), traces, words, variables, is_inherited: true };
        let tracing = Arc::new(Tracing::attach(launch, &mut spawn).map_err(scratch_error)?);
        let probes = runtime::ALL.iter().filter_map(|it| it.attach(launch, &mut spawn).transpose());
        let probes = probes.collect::<std::result::Result<Vec<_>, _>>()?;
        let poller = Poller::before_launch(&settings.readiness)?;

        // The watchdog can find the program by its events file even before it is told the group.
        self.watchdog.guard(Some(&os::Family::of_program(None, events.path())));
        let mut program = Program::spawn(launch, spawn, &self.console, tracing)?;
        self.watchdog.guard(Some(&program.family));
        events.log = EventLog::live(program.spawned);
        let mut seen =
            self.observe(launch, &program, &mut events, &probes, poller, keep_running)?;

        let is_kept = keep_running && outcome_of(seen.ending) == Outcome::Ready;
        if !is_kept {
            let lifetime = program.stop();
            self.watchdog.guard(None);
            // A figure for its whole life is the start's only if the start was its whole life.
            let was_gone_at_ready = seen.usage.peak_memory_bytes.is_none() && seen.exit.is_some();
            if was_gone_at_ready || matches!(seen.ending, Ending::ExitedAsReady | Ending::Exited) {
                seen.usage = lifetime;
            }
            // The rest of a probe's facts may come as the program goes down.
            events.catch_up(os::now).map_err(scratch_error)?;
        }
        if outcome_of(seen.ending) != Outcome::Ready {
            events.check_room().map_err(scratch_error)?;
        }
        let port = seen.port;
        let (mut head, run) = conclude(launch, events.into_log(), &probes, seen);
        head.command = Some(masked_command);
        Ok(Start { head, run, running: is_kept.then_some(program), port })
    }

    fn observe(
        &self,
        Launch { command, settings }: &Launch,
        program: &Program,
        events: &mut EventsFile,
        probes: &[Box<dyn Probe>],
        poller: Option<Poller>,
        keep_running: bool,
    ) -> Result<Observation> {
        if let Some(poller) = &poller {
            poller.begin(
                settings.timeout.to_duration(),
                program.family.clone(),
                program.sender.clone(),
            );
        }
        let tool = wrapper::build_tool(command);
        let mut replaced = None;
        let each_turn = || {
            if tool == Some(wrapper::CARGO) && replaced.is_none() {
                let name = os::executable_name(program.pid());
                replaced =
                    name.filter(|name| name != "cargo" && name != "rustup").map(|_| os::now());
            }
        };
        let hint = |slow: Delay, log: &EventLog| {
            let why = match (slow, &settings.readiness) {
                (Delay::Idle(port), _) => return self.console.note(&readiness::advice(Some(port))),
                (Delay::SinceTheStart, Readiness::Own)
                    if !log.processes().iter().any(Process::has_timeline) =>
                {
                    match (tool, silence(log, probes, &[], true)) {
                        (Some(tool), _) => Some(format!(
                            "{tool} may still be building. --show-output shows what it is doing."
                        )),
                        (None, Some(why)) => Some(why.message),
                        (None, None) => return self.console.note(&readiness::advice(None)),
                    }
                }
                (Delay::SinceTheStart, _) => None,
                (Delay::SinceOwnReady, flag) => readiness::what_was_missing(flag, poller.as_ref())
                    .map(|missing| format!("the program has said that it is ready. {missing}")),
            };
            if let Some(why) = why {
                self.console.note(&format!("still waiting, and {why}"));
            }
        };
        let watch_file = watching::file_for(events.path());
        let mut watch = Watch::new(settings, program, events);
        let (ending, end) = watch.until_the_end(each_turn, hint)?;
        let throttled = program.throttle.as_ref().map(|it| it.so_far(program.spawned, end));
        let usage = program.family.usage(watch.log().subject(end).and_then(Process::local_pid));
        let work = program.family.work(end - program.spawned);
        let is_by_port = ending == Ending::ReadyObserved && poller.is_some();
        let scene = program.tracing.is_on().then(|| program.scene(end, is_by_port));
        let child_start = || {
            tool.filter(|tool| wrapper::runs_it_as_a_child(tool))
                .and_then(|_| program.family.first_child_start())
        };
        let handed_over = replaced.or_else(child_start).filter(|at| *at <= end);
        let missing = readiness::what_was_missing(&settings.readiness, poller.as_ref());
        let is_silent = ending == Ending::TimedOut
            && matches!(settings.readiness, Readiness::Own)
            && !watch.log().processes().iter().any(Process::has_timeline);
        let missing = missing
            .or((is_silent || watch.idle_port.is_some())
                .then(|| readiness::advice(watch.idle_port)));
        drop(poller);
        let is_asked =
            outcome_of(ending) == Outcome::Ready && !settings.requests.targets.is_empty();
        if !keep_running && !is_asked {
            program.lift_throttle();
        }
        let has_all_facts = match ending {
            Ending::ReadyObserved | Ending::ReadyReported | Ending::Failed => watch.for_facts()?,
            _ => true,
        };
        match ending {
            Ending::Failed => watch.for_last_words()?,
            Ending::TimedOut | Ending::Interrupted => watch.for_stacks()?,
            _ => {}
        }
        if watch.exit_status().is_some() && outcome_of(ending) != Outcome::Ready {
            program.output.settle();
        }
        // Before it is asked for a stack or stopped, or these would be the lines of that.
        let (output, exit) = (program.output.last_lines(), watch.exit_status());
        let subject = watch.log().subject(end);
        let is_traced = !subject.is_some_and(Process::has_probe);
        scene.iter().filter(|_| is_traced).for_each(|scene| program.tracing.settle(scene));
        let origin = Origin::of(subject, &settings.readiness, &program.family);
        let scene = scene.map(|scene| Scene { asked: is_asked.then(os::now), ..scene });
        let sent = match is_asked {
            true if program.family.is_gone() => requests::unsent(settings),
            true => {
                let probe = subject.filter(|it| it.has_probe()).and_then(Process::local_pid);
                let watcher = probe
                    .map(Watcher::Events)
                    .or(program.tracing.has_probe().then_some(Watcher::Tracer));
                let origin = origin.as_ref().map(Origin::url).map_err(String::clone);
                requests::send(settings, &origin, watcher.zip(Some(&*watch_file)))
                    .map_err(scratch_error)?
            }
            false => Vec::new(),
        };
        if !keep_running {
            program.lift_throttle();
        }
        let traced = scene.and_then(|scene| Traced::of(program, watch.log(), ending, scene));
        Ok(Observation {
            pid: program.pid(),
            spawned: program.spawned,
            ending,
            end,
            exit,
            handed_over,
            usage,
            work,
            throttled,
            has_all_facts,
            missing,
            output,
            absence: program.tracing.absence().filter(|_| traced.is_none()),
            traced,
            port: origin.ok().map(|it| it.port),
            sent,
            complaint: program.output.complaint(),
        })
    }
}
