//! Why the probe has less to tell than a person expects.

use super::archive;
use super::attach::{Attachment, HAS_PROBE, NO_AGENTS, is_java};
use super::environment::PROBE_JAR;
use crate::model::{Code, Environment, Facts, Nanos, Warning};
use crate::runtime::probe::{Need, Probe};

const OTHERWISE: &str = "For a program that is not Spring Boot, say when it is ready with \
                         --ready-listen, --ready-port, --ready-http, --ready-log or --ready-exit.";

const OUT_OF_REACH: &str = "it was not started by the `java` of the PATH or of JAVA_HOME, writes an archive, or has lost coldstart's \
                                variables. Try --attach javaagent.";

impl Probe for Attachment {
    fn is_direct(&self) -> bool {
        matches!(self, Self::Argument(_))
    }

    fn overhear(&self, line: &str, is_whole: bool, _: Nanos) -> bool {
        let is_ours = !is_whole || line.contains(PROBE_JAR) || archive::ends_with_undoing(line);
        is_ours && line.trim_start_matches("NOTE: ").starts_with("Picked up ")
    }

    fn spared(&self, heard: &[&Facts]) -> Option<&str> {
        match self {
            Self::Shims(why) if heard.is_empty() => *why,
            Self::Unloadable => Some(NO_AGENTS),
            _ => None,
        }
    }

    fn missed(&self, name: &str) -> Option<&'static str> {
        let why = match self {
            Self::Shims(_) | Self::Argument(_) | Self::Unloadable => OUT_OF_REACH,
            Self::Variable(..) => {
                "it was started without coldstart's variables, as by `env -i` or `sudo`."
            }
            // Its client is a JVM too.
            Self::Gradle(_) | Self::None => return None,
        };
        is_java(name).then_some(why)
    }

    fn silence(&self, heard: &[&Facts], output: &[String], need: Need) -> Option<Warning> {
        let hook_is = |state: &str| heard.iter().any(|facts| facts.says("spring.hook", state));
        let has_printed =
            |signs: &[&str]| signs.iter().any(|it| output.iter().any(|line| line.contains(it)));
        let lacks_module =
            has_printed(&["java.instrument", "java.lang.instrument", "library instrument"]);
        let logs_like_boot = has_printed(&[":: Spring Boot ::", " --- ["]);
        let why: &str = match (self, heard.first()) {
            _ if need == Need::None && !lacks_module => return None,
            (Self::None | Self::Gradle(None), _) if HAS_PROBE => {
                &format!("--attach none leaves it out. {OTHERWISE}")
            }
            (Self::None | Self::Gradle(None), _) => {
                "this coldstart was built without it. Build it with javac at hand, and without \
                 --no-default-features."
            }
            _ if self.spared(heard).is_some() => return None,
            _ if lacks_module => {
                "the JVM lacks the module java.instrument. Try --attach javaagent; if the runtime \
                 was cut down with jlink, add the module to it."
            }
            _ if hook_is("installed") => {
                "Spring Boot is on the class path, but the program did not get as far as \
                 SpringApplication.run."
            }
            _ if hook_is("too-old") => &format!(
                "this Spring Boot is older than 2.4, and has no start-up steps. {OTHERWISE}"
            ),
            (_, Some(_)) if need == Need::MetByExit && !logs_like_boot => return None,
            (Self::Argument(_) | Self::Shims(_), Some(_)) => &format!(
                "the JVM loaded no Spring Boot. If it starts the application in another JVM, use \
                 --attach javaagent. {OTHERWISE}"
            ),
            (Self::Argument(_), None) => "the JVM stopped before it had loaded the agent.",
            (Self::Gradle(_), None) => {
                "Gradle did not get as far as a task that runs the application, such as bootRun. \
                 If the task is no JavaExec, use --attach javaagent."
            }
            (Self::Variable(..) | Self::Gradle(_), Some(_)) => {
                &format!("a JVM started, but loaded no Spring Boot. {OTHERWISE}")
            }
            (Self::Variable(name, ..), None) if logs_like_boot => &format!(
                "no JVM loaded it. The command starts the application in a container or on another \
                 machine, or replaces {name}. {OTHERWISE}"
            ),
            (Self::Shims(_), None) if logs_like_boot => &format!(
                "no JVM loaded it. The command starts the application in a container or on another \
                 machine, or else {OUT_OF_REACH} {OTHERWISE}"
            ),
            (Self::Variable(..) | Self::Shims(_), None) | (Self::Unloadable, _) => return None,
        };
        let message =
            format!("coldstart's Java agent (the probe) has not heard from Spring: {why}");
        Some(Warning::new(Code::NoSpring, message))
    }

    fn doubt(
        &self,
        facts: &Facts,
        environment: &Environment,
        complaint: Option<&str>,
    ) -> Option<Warning> {
        let is_javaagent = self.flags().is_some_and(|flags| flags.contains("-javaagent:"));
        archive::unused(facts, environment, complaint, is_javaagent)
            .or_else(|| archive::unwritten(environment, complaint))
    }
}
