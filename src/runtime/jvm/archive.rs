//! What the probe does to a JVM that writes an archive of classes, and how to tell that a JVM has
//! not read one.
//!
//! A JVM that is to write a CDS archive aborts if it has an agent. `AllowArchivingWithJavaAgent`
//! lifts that, but marks the archive so that no ordinary start can use it. So the writing is put off.

use super::environment::is_archive;
use crate::model::{Code, Environment, Facts, Warning};

/// A JVM reads this variable after its command line, and the last word on a flag holds.
pub const LAST_OPTIONS: &str = "_JAVA_OPTIONS";

/// Each flag that makes a JVM write an archive as it runs or exits, and the one that undoes it.
const DUMPS: [(&str, &str); 3] = [
    ("-XX:ArchiveClassesAtExit=", "-XX:ArchiveClassesAtExit="),
    ("-XX:+AutoCreateSharedArchive", "-XX:-AutoCreateSharedArchive"),
    ("-XX:+RecordDynamicDumpInfo", "-XX:-RecordDynamicDumpInfo"),
];

const ABORTED: [&str; 2] = ["Java agent during CDS dumping", "CDS dumping does not support"];
const REJECTED: &str = "The top archive failed to load";

const HOW_TO_WRITE: &str =
    "To write the archive, start it once with --attach none and a --ready-* flag.";

/// Whether all that a JVM does is write an archive. No application runs then.
pub fn only_dumps(arguments: &[String]) -> bool {
    arguments.iter().any(|word| word == "-Xshare:dump")
}

pub fn allows_agents(text: &str) -> bool {
    text.contains("-XX:+AllowArchivingWithJavaAgent")
}

/// Whether these options have a JVM store the classes that it loads.
pub fn is_training(texts: &[String]) -> bool {
    let others = ["-XX:AOTCacheOutput=", "-XX:AOTConfiguration=", "-XX:DumpLoadedClassList="];
    let mut flags = DUMPS.iter().map(|(flag, _)| flag).chain(&others);
    flags.any(|flag| texts.iter().any(|text| text.contains(flag)))
}

/// The last options that keep a JVM from writing an archive, if it would write one.
pub fn undoing_dumps(texts: &[String], is_for_one_jvm: bool) -> Vec<String> {
    let is_asked = |flag| {
        texts.iter().any(|it| it.contains(flag)) && !texts.iter().any(|it| allows_agents(it))
    };
    let asked = DUMPS.iter().filter(|(flag, _)| is_asked(flag));
    let mut flags: Vec<_> = asked.map(|(_, undoing)| (*undoing).to_owned()).collect();
    // A script may also start a JVM that is too old to know these flags.
    if !flags.is_empty() && !is_for_one_jvm {
        flags.insert(0, "-XX:+IgnoreUnrecognizedVMOptions".to_owned());
    }
    flags
}

pub fn ends_with_undoing(options: &str) -> bool {
    DUMPS.iter().any(|(_, undoing)| options.ends_with(undoing))
}

/// Whether a line of output is a JVM's word that it could not write or read an archive.
pub fn is_complaint(line: &str) -> bool {
    line.contains(REJECTED) || ABORTED.iter().any(|words| line.contains(words))
}

/// Where the probe has kept a JVM from writing its archive.
pub fn unwritten(environment: &Environment, complaint: Option<&str>) -> Option<Warning> {
    let flags = environment.jvm_flags.as_deref().unwrap_or_default();
    let undone = DUMPS.iter().find_map(|(asking, undoing)| {
        let asked = flags.iter().position(|flag| flag.starts_with(asking) && flag != undoing)?;
        flags[asked..].iter().any(|flag| flag == undoing).then_some(&flags[asked])
    });
    let message = match undone {
        _ if complaint.is_some_and(|line| !line.contains(REJECTED)) => format!(
            "a JVM that was to write an archive refused to start with an agent, such as \
             coldstart's probe. Leave its flag out, or put it into the command, where coldstart \
             can switch it off. {HOW_TO_WRITE}"
        ),
        // While its archive fits, such a JVM has nothing to write.
        Some(flag) if !flag.contains("AutoCreate") => {
            format!(
                "{flag} was switched off, since a JVM refuses it beside an agent. {HOW_TO_WRITE}"
            )
        }
        _ => return None,
    };
    Some(Warning::new(Code::ArchiveUnwritten, message))
}

/// Whether the JVM has told that it runs without the archive that it was given.
pub fn is_denied(facts: &Facts) -> bool {
    ["jvm.sharing", "jvm.archiveMapped"].iter().any(|it| facts.get(it) == Some(false))
}

/// A JVM that cannot use its archive carries on, slowly. Without a dynamic archive it still shares
/// the JDK's own. JDK 25 leaves one that it has rejected mapped, so only its complaint tells.
pub fn unused(
    facts: &Facts,
    environment: &Environment,
    complaint: Option<&str>,
    is_javaagent: bool,
) -> Option<Warning> {
    let flags = environment.jvm_flags.as_deref().unwrap_or_default();
    let flag = flags.iter().rfind(|flag| is_archive(flag)).map(String::as_str);

    let is_rejected = complaint.is_some_and(|line| line.contains(REJECTED));
    let flag = match flag {
        Some(flag) if is_denied(facts) || is_rejected => flag,
        None if is_rejected && environment.jvm_flags.is_none() => "its CDS archive",
        _ => return None,
    };
    let advice: &str = if is_javaagent && flag.contains("AOTCache") {
        "An agent loaded with -javaagent switches an AOT cache off: use --attach agentlib."
    } else if flags.iter().any(|flag| flag == "-XX:-AutoCreateSharedArchive") {
        &format!("It is missing or stale, and a JVM writes none beside an agent. {HOW_TO_WRITE}")
    } else {
        "An archive fits only the JVM and the jars that it was made with, down to their dates."
    };
    let message =
        format!("the JVM did not use {flag}, so this start is slower than one that does. {advice}");
    Some(Warning::new(Code::ArchiveUnused, message))
}
