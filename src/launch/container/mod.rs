//! Starts a container with coldstart as its entrypoint. That one measures the start, and sends back its run.

mod binary;
mod client;
mod image;

use std::path::Path;
use std::process::Command;

use super::engine::{Engine, Labelled};
use super::shared_folder::random_name;
use super::start::{Running, Start};
use super::wrapper::{self, Orders};
use super::{LaunchError, LocalLauncher, Result, interrupt, os};
use crate::model::launch::{Address, ContainerRun, Launch, Readiness, Settings, Target};
use crate::model::{Nanos, secrets};
use crate::read::events::wrapped::{Records, Told};
use crate::text::url;
pub use binary::find as static_binary;
use client::Client;
use image::Image;

/// A file system in memory, which any user can write to and run from, also under a read-only root.
const INSIDE: &str = "/.coldstart";
const LABEL: &str = "coldstart.start";

/// The options that coldstart gives itself, or that would take the container out of its hands.
const REPLACED: &str =
    "--attach --detach --entrypoint --interactive --pull --restart --rm --rmi --sig-proxy --tty";
const OF_QUOTA: &str = "--cpus --cpu-period --cpu-quota";

impl LocalLauncher {
    pub(super) fn image_id(&self, run: &ContainerRun, settings: &Settings) -> Result<String> {
        let engine = Engine::new(run.engine, run.client, settings);
        Ok(Image::find(&engine, run, settings, &*self.console)?.id)
    }

    pub(super) fn start_container(
        &mut self,
        launch: &Launch,
        run: &ContainerRun,
        label: &str,
        keep_running: bool,
    ) -> Result<Start> {
        let settings = &launch.settings;
        settings.all_variables().for_each(|(name, value)| secrets::remember(&name, &value));
        let binary = binary::find(settings.static_binary.as_deref())?;
        let engine = Engine::new(run.engine, run.client, settings);
        let image = Image::find(&engine, run, settings, &*self.console)?;
        let architecture = run.values("--platform").last().and_then(|it| it.split('/').nth(1));
        let architecture = architecture.unwrap_or(&image.architecture);
        let binary = binary::to_mount(binary, (run.image, architecture), self.folder.path())?;
        let inner = Launch { command: image.command(run), settings: inner_settings(settings, run) };
        if inner.command.is_empty() {
            let why = format!(
                "the image {} has no entrypoint and no command\nGive one after its name.",
                run.image
            );
            return Err(LaunchError::Container(why));
        }

        self.console.progress(label);
        let name =
            random_name().map_err(|error| LaunchError::System("name the container", error))?;
        let container = Labelled { engine, label: format!("{LABEL}={name}") };
        let command = command_for(&container, run, settings, &binary);
        let orders = Orders::new(inner, INSIDE.into(), keep_running).to_line();
        self.watchdog.guard_container(None, &container);
        let spawned = [os::now(), Nanos::since_1970()];
        let client =
            Client::spawn(command, orders, container.clone(), settings.grace, self.console.clone());
        let mut client =
            client.map_err(|error| LaunchError::System("start the engine's client", error))?;
        self.watchdog.guard_container(Some(&client.family()), &container);

        let start = receive(&mut client, spawned, settings.timeout).map_err(|fault| match fault {
            Some(told) => LaunchError::Container(format!("in the container: {told}")),
            None => unheard(&mut client, run.engine, &binary),
        });
        let stays = keep_running && start.as_ref().is_ok_and(|it| it.run.is_ready());
        let running = stays.then_some(client).map(|it| Box::new(it) as Box<dyn Running>);
        if !stays {
            self.watchdog.guard(None);
        }
        let mut start = Start { running, ..start? };
        start.head.command = Some(secrets::mask_words(&launch.words()));
        start.head.environment.engine = Some(run.engine.to_owned());
        Ok(start)
    }
}

fn command_for(
    container: &Labelled,
    run: &ContainerRun,
    settings: &Settings,
    binary: &Path,
) -> Command {
    let is_among = |names: &str, name: &str| names.split(' ').any(|it| it == name);
    let is_replaced =
        |name| is_among(REPLACED, name) || (settings.cpus.is_some() && is_among(OF_QUOTA, name));
    let mut command = container.engine.command();
    command.args(["run", "--rm", "--interactive", "--label", &container.label]);
    command.arg(format!("--tmpfs={INSIDE}:exec,mode=1777"));
    command.arg(format!("--volume={}:{INSIDE}/coldstart:ro,z", binary.display()));
    command.arg(format!("--entrypoint={INSIDE}/coldstart"));
    command.args(settings.cpus.map(|it| format!("--cpus={}", it.as_f64())));
    command.args(run.options.iter().filter(|it| !is_replaced(&it.name)).flat_map(|it| it.words()));
    command.args([settings.image.as_deref().unwrap_or(run.image), wrapper::COMMAND]);
    command
}

/// A port that is published under another number is asked for by the container's own.
fn inner_settings(outer: &Settings, run: &ContainerRun) -> Settings {
    let is_local = |host: &str| ["localhost", "127.0.0.1", "::1", "0.0.0.0"].contains(&host);
    let move_url = |url: &mut ureq::http::Uri| {
        let (port, path) =
            (run.inner_port(url::port(url)), url.path_and_query().map_or("/", |it| it.as_str()));
        if port != url::port(url) && is_local(url::host(url)) {
            let moved = format!(
                "{}://{}:{port}{path}",
                url.scheme_str().unwrap_or("http"),
                url.host().unwrap_or_default()
            );
            moved.parse().into_iter().for_each(|moved| *url = moved);
        }
    };
    let mut settings = outer.clone();
    match &mut settings.readiness {
        Readiness::Port(Address { host, port }) if host.as_deref().is_none_or(is_local) => {
            *port = run.inner_port(*port)
        }
        Readiness::Http(url) => move_url(url),
        _ => {}
    }
    for target in &mut settings.requests.targets {
        if let Target::Url(url) = target {
            move_url(url);
        }
    }
    settings
}

/// `spawned` is on the monotonic clock and on the wall clock. An error is the wrapper's own, if it told of one.
fn receive(
    client: &mut Client,
    spawned: [Nanos; 2],
    timeout: Nanos,
) -> std::result::Result<Start, Option<String>> {
    let (mut records, mut engine_time, mut port, mut last_output) =
        (Records::default(), None, None, Vec::new());
    // From its first line on, the wrapper keeps the time-out.
    let mut deadline = spawned[0] + timeout.max(Nanos::from_secs(60));
    loop {
        match client.next(deadline).ok_or(None)? {
            Told::Began(at) => {
                // The engine may be in a virtual machine, whose clock is a little off.
                engine_time = Some(at.since(spawned[1]).min(os::now() - spawned[0]));
                deadline = Nanos::MAX;
            }
            Told::Port(number) => port = Some(number),
            Told::LastLine(line) => last_output.push(line),
            Told::Error(why) => return Err(Some(why)),
            told => records.take(told),
        }
        if records.is_last_whole() {
            let recording = records.last().map_err(|why| why.to_string())?;
            let run =
                crate::model::Run { engine_time, last_output, ..recording.reported().clone() };
            return Ok(Start { head: recording.head, run, running: None, port });
        }
    }
}

/// Why no run has come.
fn unheard(client: &mut Client, engine: &str, binary: &Path) -> LaunchError {
    if interrupt::is_requested() {
        return LaunchError::Interrupted;
    }
    let ending = client.ending().unwrap_or("did not start the container in time".to_owned());
    let lines = String::from_iter(client.last_lines.iter().flat_map(|line| ["\n  ", line]));
    let advice = if lines.contains(INSIDE) || lines.contains(&*binary.to_string_lossy()) {
        "\nThe engine must be able to mount and run a file of the temporary folder. Set TMPDIR to one that it shares."
    } else if ending.ends_with("137") {
        "\nThe container was killed, perhaps for using too much memory. coldstart shares its limit with the program."
    } else {
        ""
    };
    LaunchError::Container(format!("{engine} {ending}, and nothing was measured{lines}{advice}"))
}
