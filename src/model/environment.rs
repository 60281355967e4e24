//! Where a recording was made.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::RuntimeKind;

/// The facts that decide whether two recordings are alike. Environment variables are never among
/// them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Environment {
    /// `python`, `node` or `go`, where its modules were traced.
    #[serde(skip_serializing_if = "RuntimeKind::is_unnamed")]
    #[schemars(with = "Option<String>")]
    pub runtime: RuntimeKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime_version: Option<String>,
    /// Of a log that names its services: this one, without what differs by replica or by release.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<String>,
    pub jdk: Option<String>,
    pub jdk_vendor: Option<String>,
    /// The version of Spring Boot.
    pub boot: Option<String>,
    pub main_class: Option<String>,
    pub packaging: Option<String>,
    /// What started the program, where that was not coldstart itself.
    pub launcher: Option<String>,
    /// `docker` or `podman`, where coldstart had it start a container.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub engine: Option<String>,
    /// What ended the start: `own` with no flag, `log`, `port`, `http`, `listen`, `exit`, `lambda` or `mcp`.
    pub readiness: Option<String>,
    /// The same in full, with secrets masked, such as `a line matches Started`. Absent where it was not stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready_when: Option<String>,
    /// The port that decided, with `--ready-listen` or with no flag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready_port: Option<u16>,
    /// Spring's active profiles.
    pub profiles: Option<Vec<String>>,
    pub jvm_flags: Option<Vec<String>>,
    /// Agents other than the probe.
    pub agents: Option<Vec<String>>,
    /// What sampled the stacks, which slows a start a little. Absent for the light sampling of every start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampling: Option<String>,
    pub os: Option<String>,
    pub cpu_model: Option<String>,
    /// The processors that the program could use.
    pub processors: Option<u32>,
    /// From `--cpus`, or else from the quota of the control group.
    pub cpu_limit: Option<f64>,
    /// What its runtime knows to move the counts of work, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counted_under: BTreeMap<String, String>,
    /// Of the path that its libraries were loaded from, which a class loader copies many times.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path_length: Option<u32>,
    /// How its runtime sizes the heap, which moves its memory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heap: Option<String>,
    /// The workload by which the machine's pace was taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paced_by: Option<String>,
}

impl Environment {
    /// Two values of `ready_when`.
    pub const SAYS_READY: &str = "it says so";
    pub const EXITS: &str = "it exits";

    /// Unless the system may have picked it, and so picks another each time.
    pub fn fixed_port(&self) -> Option<u16> {
        const FIRST_EPHEMERAL: u16 = 32768;
        self.ready_port.filter(|port| *port < FIRST_EPHEMERAL)
    }

    /// Each as a list of words, where it is known.
    pub fn facts(&self, source: &str) -> [(&'static str, Option<Vec<String>>); 21] {
        let one = |fact: &Option<String>| fact.clone().map(|fact| vec![fact]);
        // Only coldstart's own launch knows that there was no launcher, and no limit.
        let if_launched = |fact: Option<String>| self.os.as_ref().map(|_| Vec::from_iter(fact));
        [
            ("source", Some(vec![source.to_owned()])),
            ("service", one(&self.service)),
            ("readiness", one(&self.readiness)),
            ("ready when", one(&self.ready_when)),
            ("ready port", one(&self.fixed_port().map(|port| port.to_string()))),
            ("runtime", (!self.runtime.is_unnamed()).then(|| vec![self.runtime.name().to_owned()])),
            ("runtime version", one(&self.runtime_version)),
            ("JDK", one(&self.jdk)),
            ("JDK vendor", one(&self.jdk_vendor)),
            ("Boot", one(&self.boot)),
            ("packaging", one(&self.packaging)),
            ("launcher", if_launched(self.launcher.clone())),
            ("container engine", if_launched(self.engine.clone())),
            ("profiles", self.profiles.clone()),
            ("JVM flags", self.jvm_flags.clone()),
            ("agents", self.agents.clone()),
            ("sampling", Some(Vec::from_iter(self.sampling.clone()))),
            ("system", one(&self.os)),
            ("CPU model", one(&self.cpu_model)),
            ("processors", one(&self.processors.map(|count| count.to_string()))),
            ("CPU limit", if_launched(self.cpu_limit.map(|limit| limit.to_string()))),
        ]
    }
}

/// An agent's file or library, without the flag, the folder and the options.
pub fn agent_name(flag: &str) -> &str {
    let without_options = flag.split('=').next().unwrap_or(flag);
    without_options.rsplit([':', '/', '\\']).next().unwrap_or(flag)
}
