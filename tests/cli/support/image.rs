//! Images that Podman builds and runs, in a store of the tests' own.

use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};

use super::java::{QUICK, found_by};
use super::{Folder, Owned, Ran, eventually, finish};

/// Those that a test may set for a container.
const PASSED_ON: &str =
    "JDK_JAVA_OPTIONS JAVA_TOOL_OPTIONS LOGGING_* DB_PASSWORD PASSWORD STOP NODE_DEBUG_NATIVE";

/// It is removed when it is dropped, with any container of it that a failed test has left.
pub struct Image {
    pub name: String,
    settings: String,
}

fn variables(settings: &str) -> [(&'static str, String); 2] {
    [
        ("CONTAINERS_CONF", format!("{settings}/containers.conf")),
        ("CONTAINERS_STORAGE_CONF", format!("{settings}/storage.conf")),
    ]
}

impl Image {
    /// `runtime` is the program that the base image has, or `sh`. A Dockerfile with no `FROM` follows lines that copy
    /// the folder `image`. The build's secrets are the files in `secrets`.
    pub fn build(folder: &Folder, dockerfile: &str, runtime: &str) -> Option<Self> {
        let (settings, base) =
            (found_by("scripts/engine", &[])?, found_by("scripts/engine", &[runtime])?);
        let from = format!("FROM {base}\nENV _JAVA_OPTIONS=\"{QUICK}\"");
        let dockerfile = match dockerfile.lines().find(|it| it.starts_with("FROM ")) {
            Some("FROM scratch") => dockerfile.to_owned(),
            Some(line) => dockerfile.replace(line, &from),
            None => format!("{from}\nWORKDIR /srv\nCOPY image .\n{dockerfile}"),
        };
        let image = Self { name: format!("localhost/test-{:x}", fastrand::u64(..)), settings };
        let mut build = image.podman(folder.write("Dockerfile", &dockerfile));
        build.args([
            "build",
            "--layers=false",
            "--network=none",
            "--ulimit=nofile=4096",
            "--ulimit=nproc=4096",
        ]);
        for secret in folder.path("secrets").read_dir().into_iter().flatten().flatten() {
            build.arg(format!("--secret=id={0},src=secrets/{0}", secret.file_name().display()));
        }
        let built = finish(build.args(["--tag", &image.name, "."]).spawn().unwrap());
        assert_eq!(built.code, 0, "{dockerfile}\n{}\n{}", built.stdout, built.stderr);
        Some(image)
    }

    pub fn podman(&self, folder: &Folder) -> Command {
        let mut command = folder.program("podman");
        command.envs(variables(&self.settings));
        command
    }

    /// With no coldstart around.
    pub fn start(&self, folder: &Folder) -> Command {
        let mut command = self.podman(folder);
        command.args(["run", "--rm"]).args(PASSED_ON.split(' ').map(|it| format!("--env={it}")));
        command.arg(&self.name);
        command
    }

    /// The ids of its containers.
    pub fn containers(&self) -> String {
        let filter = format!("--filter=ancestor={}", self.name);
        finish(self.podman(&Folder::new()).args(["ps", "-aq", &filter]).spawn().unwrap())
            .exits(0)
            .stdout
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        let folder = Folder::new();
        self.podman(&folder).args(["rmi", "--force", &self.name]).output().unwrap();
    }
}

/// A folder in which coldstart finds its static binary, and both clients find the tests' engine.
pub struct Engine {
    /// What Docker's client talks to.
    _service: Owned,
    pub folder: Folder,
}

impl Engine {
    pub fn new() -> Option<Self> {
        Self::around(Folder::quick())
    }

    pub fn around(folder: Folder) -> Option<Self> {
        let (settings, binary) =
            (found_by("scripts/engine", &[])?, found_by("scripts/static", &[])?);
        let socket = folder.path("engine.sock");
        let address = format!("unix://{}", socket.display());
        let folder =
            variables(&settings).iter().fold(folder, |it, (name, value)| it.with(name, value));
        let config = folder.write("docker-settings/config.json", "{}").path("docker-settings");
        let folder =
            (folder.with("COLDSTART_STATIC_BINARY", &binary).with("DOCKER_HOST", &address))
                .with("DOCKER_CONFIG", config.to_str().unwrap());
        let mut service = folder.program("podman");
        service
            .args(["system", "service", "--time=0", &address])
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let service = Owned(service.spawn().unwrap());
        eventually("the engine listens", || UnixStream::connect(&socket).is_ok());
        Some(Self { _service: service, folder })
    }

    /// `coldstart FLAGS -- CLIENT run OPTIONS IMAGE`, each split at spaces. The container has only loopback.
    pub fn command(&self, flags: &str, client: &str, options: &str, image: &Image) -> Command {
        let line = format!("{flags} -- {client} run --network=none {options} {}", image.name);
        self.folder.command(&Vec::from_iter(line.split_whitespace()))
    }

    pub fn coldstart(&self, flags: &str, client: &str, options: &str, image: &Image) -> Ran {
        finish(self.command(flags, client, options, image).spawn().unwrap())
    }
}
