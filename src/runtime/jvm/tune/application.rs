//! What one start of the command as given has told.

use std::path::PathBuf;

use super::command::JavaCommand;
use super::jar::Jar;
use crate::model::launch::Readiness;
use crate::model::{Environment, Run};
use crate::runtime::jvm::environment::jdk_release;

pub const NO_JAR: &str = "it needs a plain `java -jar`";

pub struct Application {
    pub command: JavaCommand,
    pub environment: Environment,
    pub run: Run,
    /// The one that `java -jar` names, if it can be read.
    pub jar: Option<Jar>,
    /// Where its copies and archives are made.
    pub folder: PathBuf,
}

impl Application {
    pub fn flags(&self) -> impl Iterator<Item = &str> {
        self.environment.jvm_flags.iter().flatten().map(String::as_str)
    }

    /// Whether it is ready only once it has answered a request.
    pub fn is_asked(&self) -> bool {
        matches!(self.command.launch.settings.readiness, Readiness::Http(_))
    }

    pub fn has_bean(&self, name: &str) -> bool {
        self.run.beans.iter().any(|bean| bean.name == name)
    }

    /// An error where it does, and cannot be.
    pub fn needs_extracting(&self) -> Result<bool, String> {
        match (self.jar.as_ref(), self.environment.packaging.as_deref()) {
            (Some(jar), _) if jar.start_class().is_some() => {
                jar.obstacle().map_or(Ok(true), |why| Err(why.to_owned()))
            }
            (_, Some(packaging)) if packaging != "extracted jar" => Err(NO_JAR.to_owned()),
            _ => Ok(false),
        }
    }

    /// What the shape of the command keeps out of reach.
    pub fn what_a_plain_command_allows(&self) -> Option<String> {
        let archive = match jdk_release(&self.environment) {
            Some(25..) => ", a CDS archive, an AOT cache",
            Some(13..) => ", a CDS archive",
            _ => "",
        };
        let how = if self.command.is_opaque() {
            "This command does not run `java` directly, so only flags were tried, through JAVA_TOOL_OPTIONS."
        } else {
            "This command names no jar."
        };
        self.needs_extracting().err().filter(|why| why == NO_JAR).map(|_| {
            format!("{how} A plain `java -jar app.jar` would also allow extracting the jar{archive} and Spring AOT.")
        })
    }
}
