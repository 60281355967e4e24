//! Takes a command apart, and puts it together again with more flags or another jar.

use crate::model::launch::Launch;
use crate::runtime::jvm::attach::{is_java, with_options};
use crate::runtime::jvm::environment::is_agent;

/// How flags reach a JVM that a script or a build tool starts.
const CARRIER: &str = "JAVA_TOOL_OPTIONS";

/// The launcher's options whose value is the next word.
const TAKE_A_VALUE: [&str; 15] = [
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--limit-modules",
    "--add-exports",
    "--add-opens",
    "--add-reads",
    "--patch-module",
    "--enable-native-access",
    "--source",
    "--describe-module",
];

/// Of a command that is `java` itself.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Shape {
    /// Its own flags end before this word.
    flags_end: usize,
    /// The word that names the jar.
    jar: Option<usize>,
}

/// The command as given.
pub struct JavaCommand {
    pub launch: Launch,
    shape: Option<Shape>,
}

/// What to change in it.
#[derive(Default, PartialEq)]
pub struct CommandEdit {
    pub flags: Vec<String>,
    /// The words that take the place of `-jar FILE`.
    pub main: Option<Vec<String>>,
    /// A JVM refuses to write an archive while an agent is loaded.
    pub without_agents: bool,
}

impl JavaCommand {
    pub fn new(launch: Launch) -> Self {
        Self { shape: is_java(&launch.command[0]).then(|| shape_of(&launch.command)), launch }
    }

    pub fn is_opaque(&self) -> bool {
        self.shape.is_none()
    }

    /// As it is written.
    pub fn jar(&self) -> Option<&str> {
        Some(&self.launch.command[self.shape?.jar?])
    }

    pub fn launch_with(&self, changes: &CommandEdit) -> Launch {
        let mut launch = self.launch.clone();
        let (command, settings) = (&mut launch.command, &mut launch.settings);
        for name in [CARRIER, "JDK_JAVA_OPTIONS"].into_iter().filter(|_| changes.without_agents) {
            let mut flags =
                settings.variable(name).and_then(|value| shlex::split(&value)).unwrap_or_default();
            if flags.extract_if(.., |flag| is_agent(flag)).count() > 0 {
                settings.assignments.push((name.to_owned(), with_options("", &flags)));
            }
        }
        if let Some(Shape { flags_end, jar }) = self.shape {
            let mut rest = command.split_off(flags_end);
            if let Some((jar, main)) = jar.zip(changes.main.clone()) {
                command.retain(|word| word != "-jar");
                rest.splice(..=jar - flags_end, main);
            }
            command.retain(|word| !(changes.without_agents && is_agent(word)));
            command.extend(changes.flags.iter().cloned().chain(rest));
        } else if !changes.flags.is_empty() {
            let users = settings.variable(CARRIER).unwrap_or_default();
            settings.assignments.push((CARRIER.to_owned(), with_options(&users, &changes.flags)));
        }
        launch
    }
}

fn shape_of(command: &[String]) -> Shape {
    let (mut at, mut dash_jar) = (1, None);
    while let Some(word) = command.get(at) {
        match word.as_str() {
            "-jar" => dash_jar = Some(at),
            "-m" | "--module" => return Shape { flags_end: at, jar: None },
            word if word.starts_with("--module=") => return Shape { flags_end: at, jar: None },
            word if TAKE_A_VALUE.contains(&word) => at += 1,
            word if word.starts_with(['-', '@']) => {}
            _ if dash_jar.is_some() => {
                let flags_end = if dash_jar == Some(at - 1) { at - 1 } else { at };
                return Shape { flags_end, jar: Some(at) };
            }
            _ => break,
        }
        at += 1;
    }
    // An argument file may name the program, and what follows it is then the program's.
    let first_file = command.iter().take(at).position(|word| word.starts_with('@'));
    Shape { flags_end: first_file.unwrap_or(at.min(command.len())), jar: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_jvms_flags_end_where_the_program_is_named() {
        for (command, flags_end, jar) in [
            ("java -Xmx1g -jar a.jar -jar b", 2, Some(3)),
            ("java -jar -Dx=y a.jar", 3, Some(3)),
            ("java -cp a.jar --add-opens x/y=z Main -jar b", 5, None),
            ("java -p mods -m a/b.C", 3, None),
            ("java -Dx=y @args serve", 2, None),
            ("java @flags -jar a.jar", 2, Some(3)),
            ("java -cp", 2, None),
        ] {
            let words: Vec<_> = command.split(' ').map(str::to_owned).collect();
            assert_eq!(shape_of(&words), Shape { flags_end, jar }, "{command}");
        }
    }
}
