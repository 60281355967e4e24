//! Gets the Java probe into the program's JVM.
//!
//! A JVM prints "Picked up" for each variable that gives it options, and nothing switches that off. So
//! the probe is an argument wherever it can be, which behind a script takes a shim.
//!
//! `-javaagent` is short for loading the native library `instrument` and adding the module
//! `java.instrument`. The added module is what makes a JVM give up its AOT cache, and the archived
//! module graph of any CDS archive. `-agentlib:instrument` loads the same agent without it. That is
//! safe for a program on the class path, which has the module anyway, but fatal to one that is
//! started as a module, such as `keytool`. So it is used only where it reaches no other JVM, or
//! where an AOT cache is at stake.

use std::path::Path;
use std::{env, fs, io};

use super::environment::PROBE_JAR;
use super::{archive, gradle, shims};
use crate::model::launch::{Attach, Launch, wrapper};
use crate::replace::replace;
use crate::runtime::command;
use crate::runtime::probe::{AttachError, Loading, Spawn};
use crate::runtime::script::Scripts;
use crate::runtime::shim::Shim;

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
    /// An argument too, from a shim. A JVM that the scripts may start in another way would be harmed, for this reason.
    Shims(Option<&'static str>),
    /// Gradle's own JVMs get nothing of the run, and the application's gets this flag.
    Gradle(Option<String>),
    /// The JVM would not start with an agent.
    Unloadable,
    None,
}

impl Attachment {
    /// Those that all its JVMs get.
    pub fn flags(&self) -> Option<&str> {
        match self {
            Self::Argument(flags) | Self::Variable(_, flags) => Some(flags),
            Self::Gradle(flag) => flag.as_deref(),
            Self::Shims(_) | Self::Unloadable | Self::None => None,
        }
    }

    fn apply(&self, spawn: &mut Spawn) -> io::Result<()> {
        match self {
            Self::Argument(flag) => spawn.words.insert(1, flag.into()),
            Self::Variable(name, flags) => spawn.variables.push((name, flags.into())),
            Self::Gradle(flag) => {
                let variables = std::mem::take(&mut spawn.variables);
                let script = gradle::init_script(spawn.folder, flag.as_deref(), &variables)?;
                spawn.words.extend(["--init-script".into(), script.into()]);
                spawn.is_inherited = false;
            }
            Self::Shims(_) | Self::Unloadable | Self::None => {}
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

pub fn attach(launch: &Launch, spawn: &mut Spawn) -> Result<Attachment, AttachError> {
    let scripts = Scripts::of(launch);
    let is_direct = is_java(&launch.command[0]);
    let mut texts = command::texts(launch);
    texts.extend(scripts.texts().into_iter().filter(|_| !is_direct));
    let attachment = choose(launch, &scripts, &texts, spawn)?;
    let dumps = archive::undoing_dumps(&texts, is_direct);
    if attachment.flags().is_some() && !dumps.is_empty() {
        let old = launch.settings.variable(archive::LAST_OPTIONS).unwrap_or_default();
        spawn.variables.push((archive::LAST_OPTIONS, with_options(&old, &dumps).into()));
    }
    attachment.apply(spawn)?;
    Ok(attachment)
}

fn choose(
    launch: &Launch,
    scripts: &Scripts,
    texts: &[String],
    spawn: &mut Spawn,
) -> Result<Attachment, AttachError> {
    let Launch { command, settings } = launch;
    let tool = wrapper::build_tool(command);
    let is_gradle = tool == Some(wrapper::GRADLE);
    if is_gradle && settings.cpus.is_some() {
        let why = "--cpus would confine Gradle, and not what its daemon starts";
        return Err(AttachError::Refused(format!("{why}\nStart the jar directly.")));
    }
    if !HAS_PROBE || settings.attach == Attach::None {
        return Ok(if is_gradle { Attachment::Gradle(None) } else { Attachment::None });
    }
    let jar = spawn.folder.join(PROBE_JAR);
    let in_variable = |loading: Loading| {
        let (name, flag) = (loading.variable(), loading.flag(&jar)?);
        let old = settings.variable(name).unwrap_or_default();
        Ok(Attachment::Variable(name, with_options(&old, &[flag])))
    };
    let has_aot_cache = texts.iter().any(|it| it.contains("-XX:AOTCache="));
    let for_all = if has_aot_cache { Loading::Agentlib } else { Loading::Javaagent };
    match (settings.attach, tool) {
        (Attach::Agentlib, _) => in_variable(Loading::Agentlib),
        (Attach::Javaagent, _) => in_variable(Loading::Javaagent),
        _ if is_java(&command[0]) => match command::resolve(&command[0], launch) {
            Some(java) if lacks_agents(&java) => Ok(Attachment::Unloadable),
            _ => for_one_jvm(texts).flag(&jar).map(Attachment::Argument),
        },
        _ if is_gradle => Ok(Attachment::Gradle(Some(Loading::Javaagent.flag(&jar)?))),
        (_, Some(wrapper::MAVEN)) => in_variable(for_all),
        // It would build anew for another PATH.
        (_, Some(wrapper::CARGO)) => Ok(Attachment::None),
        _ => {
            for_all.flag(&jar)?;
            let is_bypassed = shims::may_be_bypassed(scripts);
            let harm = is_bypassed.then(|| harm_of_variable(scripts)).flatten();
            if is_bypassed && harm.is_none() {
                return in_variable(for_all);
            }
            match shims::install(launch, scripts, spawn) {
                Ok(()) => Ok(Attachment::Shims(harm)),
                Err(_) => harm_of_variable(scripts)
                    .map_or_else(|| in_variable(for_all), |it| Ok(Attachment::Shims(Some(it)))),
            }
        }
    }
}

/// None where no one but coldstart would read the JVMs' notices, and each can load an agent.
fn harm_of_variable(scripts: &Scripts) -> Option<&'static str> {
    if shims::captures_a_jvm(scripts) {
        return Some(CAPTURED);
    }
    let mut javas = scripts.words().into_iter().filter(|it| shims::is_java(it));
    javas.any(|word| scripts.files(word).iter().any(|it| lacks_agents(it))).then_some(NO_AGENTS)
}

const CAPTURED: &str = "a script keeps the standard error of a JVM, and would get its line \"Picked up \
                        JAVA_TOOL_OPTIONS\". Have it take `java` from the PATH or the JAVA_HOME that it \
                        is given, or allow that line with --attach javaagent.";
pub const NO_AGENTS: &str =
    "the JVM lacks the module java.instrument. Add it to those that jlink is given.";

/// A runtime that was cut down with jlink lists its modules.
fn lacks_agents(java: &Path) -> bool {
    let release =
        java.canonicalize().and_then(|it| fs::read_to_string(it.with_file_name("../release")));
    let lacks_it = |line: &str| line.starts_with("MODULES=") && !line.contains("java.instrument");
    release.is_ok_and(|it| it.lines().any(lacks_it))
}

/// `texts` has all its flags.
fn for_one_jvm(texts: &[String]) -> Loading {
    // JDK 17 takes `-agentlib` for a native agent, beside which it writes no archive.
    match texts.iter().any(|it| limits_modules(it) || archive::allows_agents(it)) {
        true => Loading::Javaagent,
        false => Loading::Agentlib,
    }
}

/// Leaves a JVM alone that has nothing to trace, or that an agent would keep from its job.
pub fn add_probe_to(shim: &mut Shim) {
    let words = Vec::from_iter(shim.words[1..].iter().map(|it| it.to_string_lossy().into_owned()));
    let files = words
        .iter()
        .filter_map(|it| it.strip_prefix('@').or(it.strip_prefix("-XX:VMOptionsFile=")));
    // A pipe can be read only once.
    let files =
        files.filter(|it| Path::new(it).is_file()).filter_map(|it| fs::read_to_string(it).ok());
    let variables =
        [Loading::Javaagent.variable(), Loading::Agentlib.variable(), archive::LAST_OPTIONS];
    let options = files.chain(variables.into_iter().filter_map(|it| env::var(it).ok()));
    let texts = Vec::from_iter(options.chain(words.iter().cloned()));

    let runs_nothing = words.iter().all(|it| it.starts_with('-') && !it.starts_with("--module="));
    let is_spared = runs_nothing
        || texts.iter().any(|it| it.contains(PROBE_JAR))
        || archive::only_dumps(&words)
        || (archive::is_training(&texts) && !shim.is_the_command())
        || lacks_agents(&shim.program);
    let Some(flag) =
        for_one_jvm(&texts).flag(&shim.folder.join(PROBE_JAR)).ok().filter(|_| !is_spared)
    else {
        return;
    };
    shim.words.insert(1, flag.into());
    let dumps = archive::undoing_dumps(&texts, true);
    if !dumps.is_empty() {
        let old = env::var(archive::LAST_OPTIONS).unwrap_or_default();
        shim.variables
            .push((archive::LAST_OPTIONS.into(), Some(with_options(&old, &dumps).into())));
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

pub fn is_java(program: &str) -> bool {
    let is_script = Path::new(program).extension().is_some_and(|extension| extension != "exe");
    !is_script && matches!(wrapper::name_of(program).as_str(), "java" | "javaw")
}
