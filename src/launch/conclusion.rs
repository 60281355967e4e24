//! Makes one run of what the program told and of what coldstart saw from outside.

use super::probation::Probation;
use super::sampler::{Meter, Metered};
use super::throttle::Throttled;
use super::traces::Living;
use super::watch::{Ending, FACTS_TIMEOUT, LastWords};
use super::{Program, machine, os};
use crate::model::launch::{Launch, Rate, Readiness, Served, ServingRule, wrapper};
use crate::model::{
    Code, Extent, FirstRequest, Nanos, RecordingHead, Run, Syscalls, Usage, Warning, Work,
};
use crate::read::events::{EventLog, Process};
use crate::runtime;
use crate::runtime::probe::Need;

const LONG_LAUNCHER: Nanos = Nanos::from_millis(250);

/// What coldstart saw of a start from outside. Times are on the monotonic clock.
pub struct Observation {
    pub end: End,
    pub extent: Extent,
    pub last_words: LastWords,
    /// Of a program that gave a sign of ready, until it is judged.
    pub probation: Option<Probation>,
    pub port: Option<u16>,
    pub requests: Vec<FirstRequest>,
    pub complaint: Option<String>,
    pub syscalls: Option<Syscalls>,
}

/// How things stood at the instant that the start ended.
pub struct End {
    pub ending: Ending,
    pub at: Nanos,
    pub is_by_port: bool,
    pub served: Option<Served>,
    pub used: Used,
    pub living: Living,
    /// When a build tool was seen to start the program, or to replace itself with it.
    pub handed_over: Option<Nanos>,
    /// What a `--ready-*` flag was waiting for.
    pub missing: Option<String>,
}

/// What moves on from an instant, and so is read just after it.
pub struct Figures {
    pub used: Used,
    pub living: Living,
}

impl Figures {
    pub fn at(end: Nanos, program: &Program, log: &EventLog, is_by_port: bool) -> Self {
        Self { used: Used::until(end, program, log), living: Living::now(program, is_by_port) }
    }
}

pub struct Used {
    throttled: Option<Throttled>,
    metered: Metered,
    usage: Usage,
    work: Work,
}

impl Used {
    fn until(end: Nanos, program: &Program, log: &EventLog) -> Self {
        Self {
            throttled: program.throttle.as_ref().map(|it| it.so_far(program.spawned, end)),
            metered: program.metered(),
            usage: program.family.usage(log.subject(end).and_then(Process::local_pid)),
            work: program.family.work(end - program.spawned),
        }
    }

    /// Where its probe has not told the same.
    fn enter_into(self, run: &mut Run, ending: Ending, traces_loads: bool) {
        // The probe reads its figures at its own ready, which with a flag is not the run's end.
        let is_seen_from_outside = matches!(ending, Ending::ReadyObserved | Ending::ExitedAsReady);
        if is_seen_from_outside || run.usage.cpu.is_none() {
            run.usage = self.usage;
        }
        if run.gauges.is_empty() || traces_loads {
            // What has ended is counted exactly only once the program has been reaped.
            let cpu_ns =
                self.work.cpu_ns.max(run.usage.cpu.map(|cpu| cpu.0)).filter(|cpu| *cpu > 0);
            let knows_waits = run.gauges.iter().any(|it| it.cpu.is_some());
            run.work =
                Work { cpu_ns, ..if knows_waits { run.work } else { run.work.or(self.work) } };
        }
        run.totals = self.metered.totals();
        self.throttled.into_iter().for_each(|it| it.enter_into(run));
    }
}

impl Observation {
    /// A figure for the program's whole life is the start's only if the start was its whole life.
    /// `living` is of the processes that were left just before the program was stopped.
    pub fn add_lifetime(&mut self, lifetime: Usage, living: Usage) {
        let End { ending, used: Used { usage, metered, .. }, .. } = &mut self.end;
        let is_gone_unseen = usage.peak_memory_bytes.is_none() && self.last_words.exit.is_some();
        if ending.is_by_exit() || is_gone_unseen {
            *usage = lifetime;
        }
        if ending.is_by_exit() {
            metered.add_lifetime(lifetime);
        } else {
            metered.allow_for_ended_commands(lifetime, living);
        }
    }
}

pub fn conclude(program: &Program, log: EventLog, seen: Observation) -> (RecordingHead, Run) {
    let Launch { command, settings } = &program.launch;
    let LastWords { has_all_facts, output, exit } = seen.last_words;
    let (ending, mut extent) = (seen.end.ending, seen.extent);
    if exit.is_some() {
        extent.end = undelayed(&extent, &log);
    }
    let (subject, probes) = (log.subject(extent.end), &program.probes);
    let program_start = program_start(program, subject, &seen.end);
    let facts = subject.map(|subject| subject.facts.clone()).unwrap_or_default();
    let served = seen.end.served;
    let need = match ending {
        _ if !matches!(settings.readiness, Readiness::Own) || served.is_some() => Need::None,
        Ending::ExitedAsReady => Need::MetByExit,
        _ => Need::Unmet,
    };
    let absence = probes.absence(&log, &extent);
    // A package manager that hands over to nothing is the program.
    let is_itself = log.traced(&extent).is_some_and(|it| it.pid == program.pid());
    let mut warnings = Vec::from_iter(probes.silence(&log, &output, need).or(absence));

    let (mut head, mut run) = log.into_launched_run(&extent, seen.requests);
    head.recorded_at = Some(jiff::Timestamp::now().as_millisecond());
    run.started_at = Some(Nanos::since_1970() - (os::now() - extent.zero));
    run.syscalls = seen.syscalls.map(Syscalls::masked);
    let (environment, tool) =
        (&mut head.environment, wrapper::build_tool(command).filter(|_| !is_itself));
    machine::describe(environment, settings.cpus);
    environment.paced_by = Meter::workload();
    environment.readiness = Some(settings.readiness.to_string());
    let sign = || settings.readiness.describe(ending == Ending::ReadyReported);
    let served = served.filter(|_| run.is_ready());
    environment.ready_when =
        run.is_ready().then(|| served.map_or_else(sign, |it| it.rule.to_string()));
    run.ready_port = served.map(|it| it.port);
    environment.ready_port = run.ready_port;
    if let Some(Served { rule: ServingRule::Listens, port }) = served {
        let message = format!(
            "nothing was seen to accept connections on port {port}, so the program may not have been \
             able to serve yet. --ready-http would tell."
        );
        warnings.push(Warning::new(Code::OnlyListens, message));
    }
    let launcher =
        tool.or(environment.launcher.as_deref()).or(program_start.map(|_| wrapper::SCRIPT));
    environment.launcher = launcher.map(str::to_owned);
    let program_start = program_start.map(|at| (at - extent.zero).max(Nanos::ZERO));
    run.instants.program_start = run.instants.program_start.or(program_start);
    seen.end.used.enter_into(&mut run, ending, runtime::of(environment.runtime).traces_loads());
    if let Some(failure) = &mut run.failure {
        let told = exit.map(|status| format!("The program {}.", os::describe_exit(status)));
        let sentences: Vec<_> = told.into_iter().chain(seen.end.missing).collect();
        failure.reason = (!sentences.is_empty()).then(|| sentences.join(" "));
        (failure.exit_code, failure.output) = (exit.and_then(|status| status.code()), output);
    } else if ending == Ending::ExitedAsReady {
        run.last_output = output;
    }

    // A suite has no other way to be started.
    if let Some(tool) = tool.filter(|_| !run.is_suite()) {
        warnings.push(wrapper::warning(tool, run.instants.program_start.is_some()));
    }
    let complaint = seen.complaint.as_deref();
    warnings.extend(probes.iter().find_map(|it| it.doubt(&facts, environment, complaint)));
    if matches!(settings.sampling, Rate::Every(_)) && run.sampling.is_none() {
        let message = "--why samples a JVM, a Python or a Node with coldstart's probe in it, \
                       and this start had none";
        warnings.push(Warning::new(Code::NoSamples, message));
    }
    let is_long_launcher = run.instants.program_start.is_some_and(|it| it >= LONG_LAUNCHER);
    if run.critical_path.is_empty() && is_long_launcher {
        let message = "what the launcher ran and waited for is not known: that takes Linux's /proc";
        warnings.push(Warning::new(Code::UnseenProcesses, message));
    }
    if !has_all_facts {
        let message = format!(
            "the program did not finish writing its facts (it has {FACTS_TIMEOUT} for that), so \
             some are missing. The times are not affected."
        );
        warnings.push(Warning::new(Code::NoFacts, message));
    }
    run.warnings.extend(warnings);
    program.protocol.iter().for_each(|it| it.enter_into(&mut run));
    (head, run)
}

/// A probe that writes its profile as the program exits has delayed that exit.
fn undelayed(extent: &Extent, log: &EventLog) -> Nanos {
    match log.traced(extent).and_then(|it| it.exit.zip(it.done)) {
        Some((from, to)) if to <= extent.end && !log.has_events_after(from) => {
            extent.end - (to - from)
        }
        _ => extent.end,
    }
}

/// When a wrapper started the program, where there was one and that can be known.
fn program_start(program: &Program, subject: Option<&Process>, end: &End) -> Option<Nanos> {
    let is_wrapped = !runtime::is_executable(&program.launch.command[0]);
    match subject.filter(|subject| subject.has_timeline() && subject.pid.is_some()) {
        Some(child) if child.pid != Some(program.pid()) => {
            child.runtime_start().or(child.start).or(end.handed_over)
        }
        Some(same) if same.has_probe() && is_wrapped => same.runtime_start(),
        // The change of program is noticed by polling, so its first line may be earlier still.
        Some(same) => end.handed_over.map(|at| at.min(same.first_event)),
        None => end.handed_over,
    }
}
