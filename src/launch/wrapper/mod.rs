//! coldstart as the entrypoint of a container. It measures the start from inside, and writes the run as event lines.

#[cfg_attr(not(target_os = "linux"), path = "no_init.rs")]
mod init;

use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::start::Start;
use super::{Console, LaunchError, LocalLauncher, Result, interrupt, os};
use crate::model::launch::{Launch, Wrapping};
use crate::model::{Nanos, Recording, secrets};
use crate::read::events::wrapped::{self, Told};
use init::Init;

/// The hidden command for a container that another coldstart has started.
pub const COMMAND: &str = "__wrapper";
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
pub struct Orders {
    version: String,
    launch: Launch,
    scratch: PathBuf,
    keep_running: bool,
}

impl Orders {
    pub fn new(launch: Launch, scratch: PathBuf, keep_running: bool) -> Self {
        Self { version: VERSION.to_owned(), launch, scratch, keep_running }
    }

    pub fn to_line(&self) -> String {
        serde_json::to_string(self).expect("all its parts are text")
    }

    fn read() -> Result<Self> {
        let line = io::stdin().lock().lines().next().and_then(io::Result::ok).unwrap_or_default();
        let orders = serde_json::from_str::<Self>(&line).ok().filter(|it| it.version == VERSION);
        let why = format!(
            "the static binary is of another coldstart ({VERSION})\nBuild both from one source."
        );
        orders.ok_or(LaunchError::Container(why))
    }
}

/// Writes event lines: for another coldstart on standard output, and for a log on standard error.
struct Teller {
    wrapping: Wrapping,
    began: Nanos,
}

impl Teller {
    fn begin(wrapping: Wrapping) -> Arc<Self> {
        let teller = Self { wrapping, began: Nanos::since_1970() };
        teller.tell(Told::Began(teller.began));
        teller.into()
    }

    /// No one may be listening any more.
    fn tell(&self, told: Told) {
        let line = told.line(os::now(), std::process::id());
        let _ = match self.wrapping {
            Wrapping::ForLauncher => io::stdout().write_all(line.as_bytes()),
            Wrapping::Deployed => io::stderr().write_all(line.as_bytes()),
        };
    }

    fn tell_start(&self, Start { head, mut run, port, .. }: Start) {
        if self.wrapping == Wrapping::ForLauncher {
            let last_lines = run.last_output.drain(..).map(Told::LastLine);
            last_lines.chain(port.map(Told::Port)).for_each(|it| self.tell(it));
        }
        if let Some(failure) = run.failure.as_mut()
            && failure.output.iter().any(|it| it.to_lowercase().contains("pid 1"))
        {
            let advice = "If it must be process 1, which coldstart is here, start the program behind that init system instead.";
            failure.reason = Some(
                Vec::from_iter(failure.reason.as_deref().into_iter().chain([advice])).join(" "),
            );
        }
        wrapped::parts(&Recording::new(head, run), self.began)
            .into_iter()
            .for_each(|it| self.tell(it));
    }

    fn tell_error(&self, error: &LaunchError) {
        self.tell(Told::Error(secrets::mask_message(&error.to_string())));
    }
}

impl Console for Teller {
    fn progress(&self, _: &str) {}

    fn note(&self, text: &str) {
        self.tell(Told::Note(secrets::masked(text)));
    }

    fn output(&self, line: &str) {
        self.tell(Told::Output(line.to_owned()));
    }
}

/// The `main` of [`COMMAND`]. Gives the exit status.
pub fn obey() -> u8 {
    let teller = Teller::begin(Wrapping::ForLauncher);
    let measure = || {
        let (Orders { launch, scratch, keep_running, .. }, init) = (Orders::read()?, Init::new()?);
        std::thread::spawn(|| {
            let _ = io::stdin().read_line(&mut String::new());
            interrupt::request();
        });
        let mut launch = Launch::new(launch.command, launch.settings);
        launch.settings.wrapping = Some(Wrapping::ForLauncher);
        let mut launcher = LocalLauncher::open_inside(&launch.settings, teller.clone(), &scratch)?;
        let (mut program, begun) = launcher.begin(&launch)?;
        init.serve(program.pid());
        let start = launcher.measure(&mut program, begun, keep_running)?;
        let stays = keep_running && start.run.is_ready();
        teller.tell_start(start);
        Ok(stays.then(|| program.await_end()).flatten().map_or(0, init::code_of))
    };
    measure().inspect_err(|error| teller.tell_error(error)).unwrap_or(1)
}

/// Runs a program for its whole life, and gives its exit status. Whatever keeps coldstart from measuring it,
/// the program runs.
pub fn wrap(mut launch: Launch, scratch: &Path) -> Result<u8> {
    let (teller, init) = (Teller::begin(Wrapping::Deployed), Init::new()?);
    launch.settings.wrapping = Some(Wrapping::Deployed);
    let opened = LocalLauncher::open_inside(&launch.settings, teller.clone(), scratch);
    match opened.and_then(|mut launcher| Ok((launcher.begin(&launch)?, launcher))) {
        Ok(((mut program, begun), launcher)) => {
            init.serve(program.pid());
            let events = begun.events_file();
            let measured = launcher.measure(&mut program, begun, true);
            // Each later child has the probe too, and would fill the disk.
            init::discard_writes_to(&events);
            match measured {
                Ok(start) => teller.tell_start(start),
                Err(error) => teller.tell_error(&error),
            }
            let status = program.await_exit();
            drop(program);
            Ok(init::code_of(status))
        }
        Err(error) => {
            teller.tell_error(&error);
            let words = launch.words();
            let cause = init::replace_with(Command::new(&words[0]).args(&words[1..]));
            Err(LaunchError::Spawn {
                program: secrets::masked(&words[0]),
                cause: cause.to_string(),
            })
        }
    }
}
