//! Gets the Java probe into the program's JVM.
//!
//! `-javaagent` is short for loading the native library `instrument` and adding the module
//! `java.instrument`. The added module is what makes a JVM give up its AOT cache, and the archived
//! module graph of any CDS archive. `-agentlib:instrument` loads the same agent without it. That is
//! safe for a program on the class path, which has the module anyway, but fatal to one that is
//! started as a module, such as `keytool`. So it is used only where it reaches no other JVM, or
//! where an AOT cache is at stake.

use std::io;
use std::path::Path;

use super::environment::PROBE_JAR;
use super::gradle;
use crate::model::launch::{Attach, Launch, wrapper};
use crate::replace::replace;
use crate::runtime::command;
use crate::runtime::probe::{AttachError, Loading, Spawn};

#[cfg(feature = "probe")]
const JARS: &[(&str, &[u8])] = &[
    (PROBE_JAR, include_bytes!(concat!(env!("OUT_DIR"), "/coldstart-probe.jar"))),
    ("coldstart-hook.jar", include_bytes!(concat!(env!("OUT_DIR"), "/coldstart-hook.jar"))),
];
#[cfg(not(feature = "probe"))]
const JARS: &[(&str, &[u8])] = &[];

pub const HAS_PROBE: bool = cfg!(feature = "probe");

/// How the probe travels, for one command.
#[derive(Debug, PartialEq)]
pub enum Attachment {
    /// The first argument of `java`.
    Argument(String),
    Variable(&'static str, String),
    /// Gradle's own JVMs get nothing of the run, and the application's gets this flag.
    Gradle(Option<String>),
    None,
}

impl Attachment {
    /// None where the probe is left out.
    pub fn flags(&self) -> Option<&str> {
        match self {
            Self::Argument(flags) | Self::Variable(_, flags) => Some(flags),
            Self::Gradle(flag) => flag.as_deref(),
            Self::None => None,
        }
    }

    pub fn apply(&self, spawn: &mut Spawn) -> io::Result<()> {
        match self {
            Self::Argument(flag) => spawn.words.insert(1, flag.into()),
            Self::Variable(name, flags) => spawn.variables.push((name, flags.into())),
            Self::Gradle(flag) => {
                let variables = std::mem::take(&mut spawn.variables);
                let script = gradle::init_script(spawn.folder, flag.as_deref(), &variables)?;
                spawn.words.extend(["--init-script".into(), script.into()]);
                spawn.is_inherited = false;
            }
            Self::None => {}
        }
        Ok(())
    }
}

impl Loading {
    pub fn flag(self, jar: &Path) -> Result<String, AttachError> {
        let folder = jar.parent().unwrap_or(jar).display();
        let jar = jar.to_str().filter(|jar| !jar.contains(['=', '"', '\n']));
        let jar = jar.ok_or_else(|| {
            AttachError::Refused(format!(
                "a JVM cannot load an agent from {folder}\nChoose a folder without = or \" in its \
                 path; for a launch, TMPDIR names it."
            ))
        })?;
        Ok(match self {
            Self::Javaagent => format!("-javaagent:{jar}"),
            Self::Agentlib => format!("-agentlib:instrument={jar}"),
        })
    }

    /// The variable in which it reaches no JVM that it would harm.
    pub fn variable(self) -> &'static str {
        match self {
            Self::Javaagent => "JAVA_TOOL_OPTIONS",
            Self::Agentlib => "JDK_JAVA_OPTIONS",
        }
    }
}

/// A JVM that has the old jars open keeps them whole.
pub fn write_probe(folder: &Path) -> io::Result<()> {
    JARS.iter()
        .try_for_each(|(name, bytes)| replace(&folder.join(name), |out| out.write_all(bytes)))
}

pub fn attachment(launch: &Launch, folder: &Path) -> Result<Attachment, AttachError> {
    let Launch { command, settings } = launch;
    let is_gradle = wrapper::build_tool(command) == Some(wrapper::GRADLE);
    if is_gradle && settings.cpus.is_some() {
        let why = "--cpus would confine Gradle, and not what its daemon starts";
        return Err(AttachError::Refused(format!("{why}\nStart the jar directly.")));
    }
    if !HAS_PROBE || settings.attach == Attach::None {
        return Ok(if is_gradle { Attachment::Gradle(None) } else { Attachment::None });
    }
    let flag = |loading: Loading| loading.flag(&folder.join(PROBE_JAR));
    let in_variable = |loading: Loading| {
        let (name, flag) = (loading.variable(), flag(loading)?);
        let old = settings.variable(name).unwrap_or_default();
        Ok(Attachment::Variable(name, with_options(&old, &[flag])))
    };
    let texts = command::texts(launch);
    let mentions = |test: fn(&str) -> bool| texts.iter().any(|text| test(text));
    match settings.attach {
        Attach::Auto if is_java(&command[0]) => {
            // JDK 17 takes `-agentlib` for a native agent, beside which it writes no archive.
            let needs_module = mentions(limits_modules) || mentions(allows_archiving);
            let loading = if needs_module { Loading::Javaagent } else { Loading::Agentlib };
            flag(loading).map(Attachment::Argument)
        }
        Attach::Auto if is_gradle => Ok(Attachment::Gradle(Some(flag(Loading::Javaagent)?))),
        Attach::Auto if mentions(|it| it.contains("-XX:AOTCache=")) => {
            in_variable(Loading::Agentlib)
        }
        Attach::Agentlib => in_variable(Loading::Agentlib),
        _ => in_variable(Loading::Javaagent),
    }
}

/// Adds flags to the value of a variable such as JAVA_TOOL_OPTIONS, which a JVM splits at spaces.
pub fn with_options(value: &str, flags: &[String]) -> String {
    let quoted = flags.iter().map(|flag| match flag.contains([' ', '\'', '"']) {
        true if flag.contains('"') => format!("'{flag}'"),
        true => format!("\"{flag}\""),
        false => flag.clone(),
    });
    let all: Vec<_> = std::iter::once(value.to_owned()).chain(quoted).collect();
    all.join(" ").trim().to_owned()
}

fn limits_modules(text: &str) -> bool {
    let mut flags = text.split([' ', '\t', '\n', '\r', '=', '"', '\'']);
    flags.any(|flag| matches!(flag, "-m" | "--module" | "--limit-modules"))
}

pub fn allows_archiving(text: &str) -> bool {
    text.contains("-XX:+AllowArchivingWithJavaAgent")
}

pub fn is_java(program: &str) -> bool {
    let is_script = Path::new(program).extension().is_some_and(|extension| extension != "exe");
    !is_script && matches!(wrapper::name_of(program).as_str(), "java" | "javaw")
}
