//! Gradle starts the application from a daemon, which takes the client's environment and outlives the
//! run. So nothing of the run goes into that environment: an init script hands it to the tasks that
//! run the application or its tests.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Other `JavaExec` tasks are steps of the build, such as `processAot`, which also runs Spring, and so
/// are the tests before a run. An action that is added first sees the task as the build script has left it.
const SCRIPT: &str = "\
def asked = gradle.startParameter.taskNames.collect { it.substring(it.lastIndexOf(':') + 1) }
allprojects {
  tasks.withType(JavaExec).configureEach { task ->
    if (task.name == 'run' || task.name in asked || task.class.name.contains('BootRun')) {
      task.doFirst { running ->
ACTIONS      }
    }
  }
  tasks.withType(Test).configureEach { task ->
    if (!asked.any { it == 'run' || it.endsWith('Run') }) {
      task.doFirst { running ->
ACTIONS      }
    }
  }
}
";

/// Writes it into the folder, for its owner alone: it names the run's files.
pub fn init_script(
    folder: &Path,
    flag: Option<&str>,
    variables: &[(&str, OsString)],
) -> io::Result<PathBuf> {
    let flag = flag.map(|flag| format!("jvmArgs({})", quoted(flag)));
    let variables = variables.iter().map(|(name, value)| {
        format!("environment('{name}', {})", quoted(&value.to_string_lossy()))
    });
    let actions: String =
        flag.into_iter().chain(variables).map(|it| format!("        running.{it}\n")).collect();
    let mut file =
        tempfile::Builder::new().prefix("init-").suffix(".gradle").tempfile_in(folder)?;
    file.write_all(SCRIPT.replace("ACTIONS", &actions).as_bytes())?;
    Ok(file.keep()?.1)
}

/// A Groovy string in ASCII, whatever encoding the daemon reads it in.
fn quoted(text: &str) -> String {
    let escaped = text.encode_utf16().map(|unit| match u8::try_from(unit).map(char::from) {
        Ok(letter @ ('\\' | '\'')) => format!("\\{letter}"),
        Ok(letter @ ' '..='~') => letter.to_string(),
        _ => format!("\\u{unit:04x}"),
    });
    format!("'{}'", String::from_iter(escaped))
}
