//! What stands between coldstart and the program: a script, or a build tool.

use std::path::Path;

use crate::model::{Code, Warning};

pub const CARGO: &str = "cargo";
pub const GRADLE: &str = "Gradle";
pub const GO: &str = "go";
pub const MAVEN: &str = "Maven";
pub const SCRIPT: &str = "a script";
/// Of the same runtime, as a reloader is.
pub const PARENT: &str = "a parent process";

/// Processes that a build tool means to outlive the build, by a word of their command lines.
pub const BUILD_DAEMONS: [&str; 5] = [
    "org.gradle.launcher.daemon.bootstrap.GradleDaemon",
    "org.gradle.process.internal.worker.GradleWorkerMain",
    "org.jetbrains.kotlin.daemon.KotlinCompileDaemon",
    "org.mvndaemon.mvnd.common.MavenDaemon",
    "sccache",
];

/// Programs that listen in a container's place, or ask an engine to, by how their names begin.
const FORWARDERS: [&str; 12] = [
    "docker",
    "podman",
    "nerdctl",
    "kubectl",
    "conmon",
    "containerd",
    "rootless",
    "slirp4netns",
    "pasta",
    "passt",
    "gvproxy",
    "vpnkit",
];

pub fn is_forwarder(name: &str) -> bool {
    FORWARDERS.iter().any(|start| name.starts_with(start))
}

pub fn name_of(program: &str) -> String {
    let stem = Path::new(program).file_stem().unwrap_or_default();
    stem.to_string_lossy().to_lowercase()
}

/// The build tool that a command runs its program through. `cargo build` has none: there cargo is
/// the program.
pub fn build_tool(command: &[String]) -> Option<&'static str> {
    // A wrapper that has lost its executable bit is often run so.
    if let [shell, script, ..] = command
        && matches!(name_of(shell).as_str(), "sh" | "bash")
        && matches!(name_of(script).as_str(), "gradlew" | "mvnw")
    {
        return build_tool(&command[1..]);
    }
    let has = |words: &[&str]| command[1..].iter().any(|word| words.contains(&word.as_str()));
    Some(match name_of(&command[0]).as_str() {
        "mvn" | "mvnw" | "mvnd" => MAVEN,
        "gradle" | "gradlew" => GRADLE,
        "npm" | "npx" => "npm",
        "yarn" => "yarn",
        "pnpm" => "pnpm",
        "cargo" if has(&["run", "r"]) => CARGO,
        "go" if has(&["run"]) => GO,
        _ => return None,
    })
}

/// Whether the program is the one child that the tool has while the program runs. Gradle's child
/// is its daemon, and cargo replaces itself.
pub fn runs_it_as_a_child(tool: &str) -> bool {
    !matches!(tool, CARGO | GRADLE)
}

/// Whether the command's own process only waits while the program runs.
pub fn waits_for_program(command: &[String]) -> bool {
    build_tool(command).is_some_and(runs_it_as_a_child)
}

pub fn warning(tool: &str, has_phase: bool) -> Warning {
    let where_it_is = match has_phase {
        true => "is the phase `launcher`, and it may change how the program runs",
        false => "is part of the total, and cannot be told from the program's",
    };
    let message = format!(
        "{tool} started the program. Its own time {where_it_is}. For the real figure, start the \
         program directly."
    );
    Warning::new(Code::Launcher, message)
}
