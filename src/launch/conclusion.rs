//! Makes one run of what the program told and of what coldstart saw from outside.

use super::requests::Sent;
use super::throttle::Throttled;
use super::traced::Traced;
use super::watch::{Ending, FACTS_TIMEOUT};
use super::{machine, os};
use crate::model::launch::{Launch, Rate, Readiness, wrapper};
use crate::model::{Clock, Code, Nanos, Outcome, RecordingHead, Run, Usage, Warning, Work};
use crate::read::events::{EventLog, Extent, Process};
use crate::runtime;
use crate::runtime::probe::Probe;

/// What coldstart saw of a start from outside. Times are on the monotonic clock.
pub struct Observation {
    pub pid: u32,
    pub spawned: Nanos,
    pub ending: Ending,
    pub end: Nanos,
    pub exit: Option<std::process::ExitStatus>,
    /// When a build tool was seen to start the program, or to replace itself with it.
    pub handed_over: Option<Nanos>,
    pub usage: Usage,
    pub work: Work,
    pub throttled: Option<Throttled>,
    pub has_all_facts: bool,
    /// What a `--ready-*` flag was waiting for.
    pub missing: Option<String>,
    pub output: Vec<String>,
    pub complaint: Option<String>,
    pub traced: Option<Traced>,
    pub port: Option<u16>,
    pub sent: Vec<Sent>,
    /// Why a runtime that the command names was not traced.
    pub absence: Option<Warning>,
}

pub fn conclude(
    Launch { command, settings }: &Launch,
    log: EventLog,
    probes: &[Box<dyn Probe>],
    mut seen: Observation,
) -> (RecordingHead, Run) {
    if let Some(traced) = seen.traced.as_ref().filter(|_| seen.exit.is_some()) {
        seen.end = traced.undelayed(seen.end, &log);
    }
    let subject = log.subject(seen.end);
    let tool = wrapper::build_tool(command);
    let program_start = program_start(command, subject, &seen);
    let facts = subject.map(|subject| subject.facts.clone()).unwrap_or_default();
    let silence = silence(&log, probes, &seen.output, matches!(settings.readiness, Readiness::Own));

    let is_outlived = seen.ending == Ending::ExitedAsReady
        && matches!(settings.readiness, Readiness::Own)
        && log.has_events_after(seen.end);

    let (mut head, mut run) = log.into_launched_run(&Extent {
        zero: seen.spawned,
        end: seen.end,
        clock: Clock::Process,
        outcome: outcome_of(seen.ending),
    });
    head.recorded_at = Some(jiff::Timestamp::now().as_millisecond());
    run.started_at = Some(Nanos::since_1970() - (os::now() - seen.spawned));
    let environment = &mut head.environment;
    machine::describe(environment, settings.cpus);
    environment.readiness = Some(settings.readiness.to_string());
    environment.ready_when =
        run.is_ready().then(|| settings.readiness.describe(seen.ending == Ending::ReadyReported));
    environment.launcher = tool.or(program_start.map(|_| wrapper::SCRIPT)).map(str::to_owned);
    run.instants.program_start = program_start.map(|at| (at - seen.spawned).max(Nanos::ZERO));
    // The probe reads its figures at its own ready, which with a flag is not the run's end.
    if matches!(seen.ending, Ending::ReadyObserved | Ending::ExitedAsReady)
        || run.usage.cpu.is_none()
    {
        run.usage = seen.usage;
    }
    if run.gauges().is_empty() {
        // What has ended is counted exactly only once the program has been reaped.
        let cpu_ns = seen.work.cpu_ns.max(run.usage.cpu.map(|cpu| cpu.0)).filter(|cpu| *cpu > 0);
        run.work = Work { cpu_ns, ..run.work.or(seen.work) };
    }
    if let Some(failure) = &mut run.failure {
        let exit = seen.exit.map(|status| format!("The program {}.", os::describe_exit(status)));
        let sentences: Vec<_> = exit.into_iter().chain(seen.missing).collect();
        failure.reason = (!sentences.is_empty()).then(|| sentences.join(" "));
        failure.exit_code = seen.exit.and_then(|status| status.code());
        failure.output = seen.output;
    } else if seen.ending == Ending::ExitedAsReady {
        run.last_output = seen.output;
    }

    if let Some(mut traced) = seen.traced {
        traced.explain(&mut seen.sent);
        traced.merge_into(&mut run, &mut head.environment, tool, settings.sampling);
    }
    run.first_requests = seen.sent.into_iter().map(|it| it.request).collect();
    seen.throttled.into_iter().for_each(|it| it.enter_into(&mut run));

    run.warnings.extend(silence.or(seen.absence));
    if is_outlived {
        let message = "what the command left running wrote event lines but never `ready`, so the \
                           start ends with the command's own exit";
        run.warnings.push(Warning::new(Code::AfterReady, message));
    }
    // A suite has no other way to be started.
    let tool = tool.filter(|_| !run.is_suite());
    let has_phase = run.instants.program_start.is_some();
    run.warnings.extend(tool.map(|tool| wrapper::warning(tool, has_phase)));
    let (environment, complaint) = (&head.environment, seen.complaint.as_deref());
    run.warnings.extend(probes.iter().find_map(|it| it.doubt(&facts, environment, complaint)));
    if matches!(settings.sampling, Rate::Every(_)) && run.sampling.is_none() {
        let message = "--why samples a JVM, a Python or a Node with coldstart's probe in it, \
                           and this start had none";
        run.warnings.push(Warning::new(Code::NoSamples, message));
    }
    if !seen.has_all_facts {
        let message = format!(
            "the program did not finish writing its facts (it has {FACTS_TIMEOUT} for that), so \
                 some are missing. The times are not affected."
        );
        run.warnings.push(Warning::new(Code::NoFacts, message));
    }
    (head, run)
}

/// Why there is no word from a probe, where nothing else has told of a start-up either.
pub fn silence(
    log: &EventLog,
    probes: &[Box<dyn Probe>],
    output: &[String],
    is_needed: bool,
) -> Option<Warning> {
    let heard: Vec<_> =
        log.processes().iter().filter(|it| it.has_probe()).map(|it| &it.facts).collect();
    let is_silent = !log.processes().iter().any(Process::has_timeline);
    probes.iter().filter(|_| is_silent).find_map(|probe| probe.silence(&heard, output, is_needed))
}

pub fn outcome_of(ending: Ending) -> Outcome {
    match ending {
        Ending::ReadyObserved | Ending::ReadyReported | Ending::ExitedAsReady => Outcome::Ready,
        Ending::Failed => Outcome::Failed,
        Ending::Exited => Outcome::Exited,
        Ending::TimedOut => Outcome::TimedOut,
        Ending::Interrupted => Outcome::Unknown,
    }
}

/// When a wrapper started the program, where there was one and that can be known.
fn program_start(
    command: &[String],
    subject: Option<&Process>,
    seen: &Observation,
) -> Option<Nanos> {
    let subject = subject.filter(|subject| subject.has_timeline() && subject.pid.is_some());
    match subject {
        Some(child) if child.pid != Some(seen.pid) => child.program_start().or(seen.handed_over),
        Some(same) if same.has_probe() && !runtime::is_executable(&command[0]) => {
            same.runtime_start()
        }
        // The change of program is noticed by polling, so its first line may be earlier still.
        Some(same) => seen.handed_over.map(|at| at.min(same.first_event())),
        None => seen.handed_over,
    }
}
