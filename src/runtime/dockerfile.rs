//! Writes the Dockerfile of `tune`, in which a tuner repeats its steps for an image.

use std::collections::BTreeSet;

use serde_json::json;

use crate::model::Nanos;

#[derive(Default)]
pub struct Dockerfile {
    lines: Vec<String>,
    /// The variables that its build needs.
    secrets: BTreeSet<String>,
}

/// How long an image's training run goes on, for a program that starts in this time.
pub fn training_seconds(start: Nanos) -> u64 {
    start.to_duration().as_secs() * 3 + 10
}

/// The entry point for a line that needs a shell.
pub fn through_shell(line: &str) -> Vec<String> {
    vec!["sh".to_owned(), "-c".to_owned(), format!("exec {line}")]
}

impl Dockerfile {
    pub fn begin_from(&mut self, image: &str) {
        self.lines.extend([format!("FROM {image}"), "WORKDIR /srv".to_owned()]);
    }

    pub fn begin_after_the_users_lines(&mut self) {
        self.comment("These lines follow those that put the application into the image.");
    }

    pub fn announce_training(&mut self) {
        self.comment("The training run starts the application, so it needs what a start needs.");
    }

    pub fn comment(&mut self, text: &str) {
        self.lines.push(format!("# {text}"));
    }

    pub fn copy(&mut self, from: &str, to: &str) {
        self.lines.push(format!("COPY {}", json!([from, to])));
    }

    pub fn set(&mut self, variable: &str, value: &str) {
        self.lines.push(format!("ENV {variable}={}", json!(value)));
    }

    pub fn run(&mut self, line: &str) {
        self.lines.push(format!("RUN {}", script(line)));
    }

    /// With these variables, and those of the earlier such lines. Unlike `ARG` and `ENV`, a mounted secret
    /// stays out of the image and its history.
    pub fn run_with_secrets(&mut self, line: &str, variables: impl Iterator<Item = String>) {
        // The shell that runs the line would drop any other.
        let is_of_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        self.secrets.extend(variables.filter(|name| name.chars().all(is_of_name)));
        // As files, since only the latest engines can make a variable of one. The image's user may not be root.
        let mount = |name| format!("--mount=type=secret,id={name},mode=0444,required=true ");
        let export = |name| format!(r#"export {name}="$(cat /run/secrets/{name})"; "#);
        let [mounts, exports] = [
            String::from_iter(self.secrets.iter().map(mount)),
            self.secrets.iter().map(export).collect(),
        ];
        self.lines.push(format!("RUN {mounts}{}", script(&(exports + line))));
    }

    pub fn finish(self, entry_point: &[String]) -> String {
        let mut head = "# Written by coldstart tune.\n".to_owned();
        if !self.secrets.is_empty() {
            let flag = |name| format!(" --secret id={name},env={name}");
            let flags = String::from_iter(self.secrets.iter().map(flag));
            head += &format!("# docker build{flags} .\n");
        }
        format!("{head}{}\nENTRYPOINT {}\n", self.lines.join("\n"), json!(entry_point))
    }
}

/// A line break in a word would end the instruction, and in JSON it is none.
fn script(line: &str) -> String {
    if line.contains(['\n', '\r']) {
        json!(["sh", "-c", line]).to_string()
    } else {
        line.to_owned()
    }
}
