//! A program that coldstart has started. Dropping it stops the program and all that it started.

use std::cell::Cell;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{io, thread};

use super::os::{self, Family};
use super::output::{self, Output, Source};
use super::probes::Probes;
use super::protocol::{self, Protocol};
use super::sampler::{Adoption, Meter, Metered, Sampler};
use super::signal::Signal;
use super::syscalls::{self, Tracer};
use super::throttle::Throttle;
use super::{Console, LaunchError, Result, interrupt};
use crate::model::launch::{Launch, Rate, Settings, Wrapping};
use crate::model::{Nanos, Usage, secrets};
use crate::read::events::EVENTS_VARIABLE;
use crate::runtime::command;
use crate::runtime::probe::Spawn;
use crate::runtime::probe::system_line;
use crate::text::shell;

/// `PID:NANOS`, coldstart's own id and the instant of the launch on the monotonic clock. A program
/// whose parent has that id knows its start more exactly than the operating system does.
const LAUNCH_VARIABLE: &str = "COLDSTART_LAUNCH";

/// The probe reads the same variables that stand for coldstart's own flags.
const WHY: &str = "COLDSTART_WHY";
const WHY_INTERVAL: &str = "COLDSTART_WHY_INTERVAL";
const NO_SAMPLING: &str = "COLDSTART_NO_SAMPLING";

/// It names a file. A probe that finds it there writes where the start stands.
const STACK_REQUEST: &str = "COLDSTART_STACK_REQUEST";
/// The same for a probe that traces modules, which then writes what it owes, and stops.
const FINISH_REQUEST: &str = "COLDSTART_FINISH_REQUEST";
/// And for one that watches a request.
const WATCH_REQUEST: &str = "COLDSTART_REQUEST_FILE";
const IDLE_POLL: Duration = Duration::from_millis(100);

pub struct Program {
    child: Child,
    pub(super) launch: Launch,
    pub(super) spawned: Nanos,
    pub(super) family: Family,
    pub(super) output: Output,
    pub(super) probes: Arc<Probes>,
    pub(super) signals: Receiver<Signal>,
    pub(super) sender: Sender<Signal>,
    pub(super) throttle: Option<Throttle>,
    pub(super) tracer: Option<Tracer>,
    pub(super) protocol: Option<Box<dyn Protocol>>,
    /// Of the command's own process.
    pub(super) exit: Arc<OnceLock<ExitStatus>>,
    sampler: Cell<Option<Sampler>>,
    meter: Meter,
    /// The machine's count of connections, just before the spawn.
    opened: Option<u64>,
    /// Set once it has been stopped.
    final_usage: Option<Usage>,
}

impl Program {
    pub(super) fn spawn(
        launch: Launch,
        Spawn { folder, events, words, variables, is_inherited }: Spawn,
        console: &Arc<dyn Console>,
        probes: Arc<Probes>,
    ) -> Result<Self> {
        let settings = &launch.settings;
        let mut command = command_for(&words[0], &launch);
        command.envs(settings.assignments.iter().cloned());
        command.args(&words[1..]).env_remove(WHY).env_remove(NO_SAMPLING).envs(variables);
        os::in_own_group(&mut command);
        let (sender, signals) = mpsc::channel();
        let mut sources = connect_streams(&mut command, settings)
            .map_err(|error| LaunchError::System("capture the program's output", error))?;
        let protocol = protocol::connect(settings, &mut command, sender.clone(), &mut sources)
            .map_err(|error| LaunchError::System("speak the program's protocol", error))?;
        let output = Output::follow(sources, settings, console, sender.clone(), probes.clone());
        let tracer =
            settings.syscalls.then(|| Tracer::before(&mut command, syscalls::COMMAND, folder));
        let tracer = tracer.transpose()?;
        let (throttle, confinement) = Throttle::prepare(&launch, folder, &mut command)?;

        let opened = os::proc::connections_opened();
        let (adoption, meter) = (Adoption::where_needed(), Meter::new());
        let (child, spawned) = {
            let _inherited = (confinement, is_inherited.then(|| os::RunTag::of(events)));
            spawn_timed(command, &launch, is_inherited)
                .map_err(|error| tracer.as_ref().and_then(Tracer::refusal).unwrap_or(error))?
        };
        let (pid, exits) = (child.id(), sender.clone());
        let sampler =
            Cell::new(Sampler::begin(pid, spawned, events, folder, adoption, meter.clone()).ok());
        let exit = Arc::<OnceLock<_>>::default();
        let exited = exit.clone();
        thread::spawn(move || {
            if let Some(status) = os::await_exit(pid) {
                exited.get_or_init(|| status);
                let _ = exits.send(Signal::Exited(status, os::now()));
            }
        });
        let family = Family::of_program(Some(pid), events);
        throttle.iter().for_each(|throttle| throttle.begin(&family, spawned));
        Ok(Self {
            child,
            launch,
            spawned,
            family,
            throttle,
            tracer,
            protocol,
            exit,
            output,
            probes,
            signals,
            sender,
            sampler,
            meter,
            opened,
            final_usage: None,
        })
    }

    pub(super) fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Ends the sampling of its processes, and gives the event lines of that.
    pub(super) fn sampled(&self) -> String {
        let Some(lines) = self.sampler.take().map(Sampler::finish) else { return String::new() };
        let opened = self.opened.zip(os::proc::connections_opened()).map(|(before, now)| {
            system_line(os::now(), self.pid(), "opened", &[&now.saturating_sub(before)])
        });
        lines + &opened.unwrap_or_default()
    }

    /// Of all its processes, the first even if it has exited.
    pub(super) fn metered(&self) -> Metered {
        let others = self.family.pids().into_iter().filter(|pid| *pid != self.pid());
        self.meter.read(&Vec::from_iter([self.pid()].into_iter().chain(others)))
    }

    /// Whether coldstart is under the same quota.
    pub(super) fn shares_quota(&self) -> bool {
        matches!(self.throttle, Some(Throttle::Container(_)))
    }

    pub(super) fn lift_throttle(&self) {
        self.throttle.iter().for_each(Throttle::lift);
    }

    /// TERM, the grace period, then KILL. Returns what the program used in its whole life.
    pub(super) fn stop(&mut self) -> Usage {
        self.lift_throttle();
        *self.final_usage.get_or_insert_with(|| {
            self.family.stop(self.launch.settings.grace.to_duration(), interrupt::is_insisted_on);
            // Only now is the child reaped: until then its id, and its group's, cannot be reused.
            let usage = os::reap(&mut self.child);
            self.output.settle();
            usage
        })
    }

    pub(super) fn await_exit(&self) -> ExitStatus {
        while self.exit.get().is_none() && self.signals.recv().is_ok() {}
        *self.exit.wait()
    }

    /// Until Ctrl-C, or until it has ended by itself. A container ends with the command's own process.
    pub(super) fn await_end(&self) -> Option<ExitStatus> {
        let is_over = || self.launch.settings.wrapping.is_some() || self.family.is_gone();
        while !interrupt::is_requested() {
            if let Some(status) = self.exit.get().filter(|_| is_over()) {
                return Some(*status);
            }
            let _ = self.signals.recv_timeout(IDLE_POLL);
        }
        None
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.stop();
    }
}

/// The variables that tell a probe or a marks library of the run.
pub fn variables(events: &Path, settings: &Settings) -> Vec<(&'static str, OsString)> {
    let mut all = vec![
        (EVENTS_VARIABLE, events.into()),
        (STACK_REQUEST, stack_request(events).into()),
        (FINISH_REQUEST, finish_request(events).into()),
    ];
    if settings.has_requests() {
        all.push((WATCH_REQUEST, watch_request(events).into()));
    }
    match settings.sampling {
        Rate::Off => all.push((NO_SAMPLING, "1".into())),
        Rate::Light => {}
        Rate::Every(interval) => {
            let interval = format!("{}ms", interval.as_millis_f64());
            all.extend([(WHY, "1".into()), (WHY_INTERVAL, interval.into())]);
        }
    }
    all
}

pub fn stack_request(events: &Path) -> PathBuf {
    events.with_extension("stack")
}

pub fn finish_request(events: &Path) -> PathBuf {
    events.with_extension("finish")
}

pub fn watch_request(events: &Path) -> PathBuf {
    events.with_extension("request")
}

/// A program that is in real use keeps its input, and its two streams of output stay apart.
fn connect_streams(command: &mut Command, settings: &Settings) -> io::Result<Vec<Source>> {
    if settings.wrapping == Some(Wrapping::Deployed) {
        let ((output, its_output), (errors, its_errors)) = (io::pipe()?, io::pipe()?);
        command.stdout(its_output).stderr(its_errors);
        return Ok(vec![
            Source::of(output).relayed_to(io::stdout()),
            Source::of(errors).relayed_to(io::stderr()),
        ]);
    }
    let (source, sink) = os::output_channel(output::needs_terminal(settings))?;
    command.stdin(Stdio::null()).stdout(sink.try_clone()?).stderr(sink);
    Ok(vec![Source::of(source)])
}

/// With its file looked up. Under another PATH the standard library would do that in a fork, which is timed.
fn command_for(name: &OsStr, launch: &Launch) -> Command {
    let bare = name.to_str().filter(|it| cfg!(unix) && !it.contains('/'));
    let file = bare.and_then(|it| command::resolve(it, launch));
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut command = launch.settings.command(file.as_deref().map_or(name, Path::as_os_str));
    #[cfg(unix)]
    std::os::unix::process::CommandExt::arg0(&mut command, name);
    command
}

/// Takes the command, so that our copies of the output's writing end close with it.
fn spawn_timed(mut command: Command, launch: &Launch, tells_when: bool) -> Result<(Child, Nanos)> {
    let program = &launch.command[0];
    let spawned = os::now();
    if tells_when {
        command.env(LAUNCH_VARIABLE, format!("{}:{}", std::process::id(), spawned.0));
    }
    let child = command.spawn().map_err(|error| LaunchError::Spawn {
        program: secrets::masked(program),
        cause: explain(&error, program, launch.settings.cwd.as_deref()),
    })?;
    Ok((child, spawned))
}

fn explain(error: &io::Error, program: &str, folder: Option<&Path>) -> String {
    let file = folder.unwrap_or("".as_ref()).join(program);
    let is_missing = error.kind() == io::ErrorKind::NotFound;
    let is_a_line = is_missing && program.contains([' ', '=']) && !file.exists();
    let (masked, lead) = (secrets::masked(program), "\nTry: coldstart run --");
    if is_a_line {
        let needs_shell = masked.contains(['|', '&', ';', '<', '>', '$'])
            || masked.split(' ').next().is_some_and(|it| it.contains('='));
        let line = if needs_shell { format!("sh -c {}", shell::quote(&masked)) } else { masked };
        format!("there is no such program, and the command runs without a shell{lead} {line}")
    } else if program.ends_with(".jar") {
        format!("a jar needs a JVM{lead} java -jar {}", shell::quote(&masked))
    } else if is_missing && program.contains('/') && file.is_file() {
        "the interpreter that its first line names does not exist\nA script that was saved with \
         CRLF line ends fails in this way."
            .to_owned()
    } else if is_missing && cfg!(windows) {
        "there is no such program\nA batch file needs its extension, as in mvn.cmd or gradlew.bat."
            .to_owned()
    } else if is_missing {
        "there is no such program".to_owned()
    } else {
        error.to_string()
    }
}
