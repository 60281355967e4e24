//! Why the probe has less to tell than a person expects.

use super::archive;
use super::attach::{Attachment, HAS_PROBE};
use crate::model::{Code, Environment, Facts, Warning};
use crate::runtime::probe::Probe;

const OTHERWISE: &str = "For a program that is not Spring Boot, say when it is ready with \
                         --ready-listen, --ready-port, --ready-http, --ready-log or --ready-exit.";

impl Probe for Attachment {
    fn is_direct(&self) -> bool {
        matches!(self, Self::Argument(_))
    }

    fn silence(&self, heard: &[&Facts], output: &[String], is_needed: bool) -> Option<Warning> {
        let hook_is = |state: &str| heard.iter().any(|facts| facts.says("spring.hook", state));
        let has_printed =
            |signs: &[&str]| signs.iter().any(|it| output.iter().any(|line| line.contains(it)));
        let lacks_module =
            has_printed(&["java.instrument", "java.lang.instrument", "library instrument"]);
        let logs_like_boot = has_printed(&[":: Spring Boot ::", " --- ["]);
        let why: &str = match (self, heard.first()) {
            _ if !is_needed && !lacks_module => return None,
            (Self::None | Self::Gradle(None), _) if HAS_PROBE => {
                &format!("--attach none leaves it out. {OTHERWISE}")
            }
            (Self::None | Self::Gradle(None), _) => {
                "this coldstart was built without it. Build it with javac at hand, and without \
                 --no-default-features."
            }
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
            (Self::Argument(_), Some(_)) => &format!(
                "the JVM loaded no Spring Boot. If it starts the application in another JVM, use \
                 --attach javaagent. {OTHERWISE}"
            ),
            (Self::Argument(_), None) => "the JVM did not get as far as loading it.",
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
            (Self::Variable(..), None) => return None,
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
