//! What the engine knows of an image, and why it may know nothing.

use serde::Deserialize;

use crate::launch::engine::Engine;
use crate::launch::{Console, LaunchError, Result};
use crate::model::launch::{ContainerRun, Settings};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Image {
    pub id: String,
    /// In Go's words, such as `amd64`.
    pub architecture: String,
    config: Option<Config>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Config {
    entrypoint: Option<Vec<String>>,
    cmd: Option<Vec<String>>,
}

impl Image {
    /// It is pulled first where `run` would pull it.
    pub fn find(
        engine: &Engine,
        run: &ContainerRun,
        settings: &Settings,
        console: &dyn Console,
    ) -> Result<Self> {
        let (client, name) = (&engine.name, settings.image.as_deref().unwrap_or(run.image));
        let refuse = |why| Err(LaunchError::Container(why));
        if which::which_in(
            &run.client[0],
            settings.variable("PATH"),
            settings.cwd.as_deref().unwrap_or(".".as_ref()),
        )
        .is_err()
        {
            let (program, cause) = (run.client[0].clone(), "there is no such program".to_owned());
            return Err(LaunchError::Spawn { program, cause });
        }
        if let Some(address) = address_of(engine, run, settings).filter(|it| is_remote(it)) {
            return refuse(format!(
                "{client}'s daemon is remote, at {address}, so coldstart cannot be mounted into its containers\n\
                 Run coldstart on that machine, or use `coldstart wrap` there and read the log."
            ));
        }
        let inspect = || engine.ask(&["image", "inspect", name]);
        let policy = run.values("--pull").last().unwrap_or("missing");
        let mut found = inspect();
        if found.is_err()
            && let Err(why) = engine.ask(&["info"])
        {
            let why = why.lines().rfind(|it| it.contains([':', '?'])).unwrap_or(&why);
            return refuse(format!(
                "{client} cannot reach its engine: {why}\nStart the engine, and see that `{client} info` works."
            ));
        }
        if settings.image.is_none() && policy != "never" && (found.is_err() || policy != "missing")
        {
            console.note(&format!("Pulling {name}, which is not part of the start."));
            let platform = run.values("--platform").flat_map(|it| ["--platform", it]);
            if let Err(why) = engine
                .ask(&Vec::from_iter(["pull", "--quiet"].into_iter().chain(platform).chain([name])))
            {
                let why = why.lines().last().unwrap_or_default();
                return refuse(format!(
                    "the image {name} cannot be pulled: {why}\nBuild it first, or check its name."
                ));
            }
            found = inspect();
        }
        let Ok(text) = found else {
            return refuse(format!(
                "{client} has no image {name}\nBuild or pull it first, or check its name."
            ));
        };
        let read = serde_json::from_str::<[Self; 1]>(&text).map(|[image]| image);
        read.or_else(|why| {
            refuse(format!("what {client} says of the image {name} cannot be read: {why}"))
        })
    }

    /// What the engine would have started. An entrypoint of the user's takes the place of the image's command too.
    pub fn command(&self, run: &ContainerRun) -> Vec<String> {
        let Config { entrypoint, cmd } = match run.values("--entrypoint").last() {
            // Podman takes a list as well.
            Some(given) => {
                let word = Vec::from_iter((!given.is_empty()).then(|| given.to_owned()));
                Config { entrypoint: Some(serde_json::from_str(given).unwrap_or(word)), cmd: None }
            }
            None => self.config.clone().unwrap_or_default(),
        };
        let arguments = if run.arguments.is_empty() { cmd } else { Some(run.arguments.to_vec()) };
        let all = entrypoint.filter(|it| *it != [""]).into_iter().chain(arguments);
        all.flatten().collect()
    }
}

/// Docker's client tells without connecting to it.
fn address_of(engine: &Engine, run: &ContainerRun, settings: &Settings) -> Option<String> {
    if engine.name == "docker" {
        return engine.ask(&["context", "inspect", "--format={{.Endpoints.docker.Host}}"]).ok();
    }
    let url = run.client_options.iter().rfind(|it| it.name == "--url");
    url.and_then(|it| it.value.clone()).or_else(|| settings.variable("CONTAINER_HOST"))
}

fn is_remote(address: &str) -> bool {
    let is_loopback =
        |host: &str| ["localhost:", "127.", "[::1]:"].iter().any(|it| host.starts_with(it));
    address.starts_with("ssh://")
        || address.strip_prefix("tcp://").is_some_and(|it| !is_loopback(it))
}
