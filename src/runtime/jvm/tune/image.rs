//! The lines that repeat a recipe in an image.

use std::path::PathBuf;

use super::application::Application;
use super::command::CommandEdit;
use super::jar::{CLASSES, Jar, LIBRARIES};
use super::recipe::{EXTRACTED, Paths, Recipe, Variant};
use super::variant::{self, SOURCES, Step};
use crate::model::launch::Readiness;
use crate::model::secrets;
use crate::runtime::dockerfile::{Dockerfile, through_shell, training_seconds};
use crate::runtime::jvm::environment::jdk_release;
use crate::text::shell::{self, masked_line};

const SCRATCH: &str = "scratch";

/// An archive fits only the JVM that made it, so the image makes its own.
pub fn dockerfile(application: &Application, recipe: &Recipe) -> String {
    let mut image = Image { application, file: Dockerfile::default() };
    let jar = image.unpack(recipe);
    if let Some((variant, written)) = recipe.variant().zip(application.command.jar()) {
        image.vary(&variant, jar.as_deref().unwrap_or(written));
    }
    let extension = recipe.archive.map_or("", |archive| archive.extension());
    // A script may change its folder before it starts the JVM.
    let folder = if jar.is_some() { "" } else { "/opt/" };
    let paths = Paths { jar, archive: format!("{folder}classes.{extension}") };
    if recipe.archive.is_some() {
        image.train(recipe, &paths);
    }
    let start = image.words(&recipe.to_run(&paths));
    let (line, variables) = masked_line(&start);
    image.file.finish(&if variables.is_empty() { start } else { through_shell(&line) })
}

struct Image<'a> {
    application: &'a Application,
    file: Dockerfile,
}

impl Image<'_> {
    /// Gives the jar to run, unless the user's own lines put it there.
    fn unpack(&mut self, recipe: &Recipe) -> Option<String> {
        let Application { jar, command, environment, .. } = self.application;
        let executable = jar.as_ref().filter(|jar| jar.start_class().is_some());
        let Some((jar, written)) = executable.zip(command.jar()) else {
            self.file.begin_after_the_users_lines();
            return None;
        };
        let name = jar.file_name();
        let in_context = if PathBuf::from(written).is_absolute() { &name } else { written };
        let release = jdk_release(environment).unwrap_or_default();
        self.file.begin_from(&format!("eclipse-temurin:{release}"));
        self.file.copy(in_context, &name);
        if !recipe.extracts {
            return Some(name);
        }
        let quoted = shell::quote(&name);
        self.file.run(&match jar.extracts_itself() {
            true => format!("java -Djarmode=tools -jar {quoted} extract --destination {EXTRACTED}"),
            false => extraction(jar),
        });
        Some(format!("{EXTRACTED}/{name}"))
    }

    fn vary(&mut self, variant: &Variant, jar: &str) {
        let line = |words: Vec<String>| masked_line(&words).0;
        for step in variant::steps(self.application, variant, [jar, SCRATCH]) {
            match step {
                Step::Remove(names) => {
                    let names = names.iter().map(|name| format!("-name {}", shell::quote(name)));
                    let names = Vec::from_iter(names).join(" -o ");
                    self.file.run(&format!(r"find {EXTRACTED} \( {names} \) -exec rm {{}} \;"));
                }
                Step::Write(name, text) => self.file.run(&format!(
                    "mkdir -p {SCRATCH}/{SOURCES} && printf %s {} > {SCRATCH}/{SOURCES}/{name}",
                    shell::quote(&text)
                )),
                Step::Process(edit) => {
                    self.file.comment("Spring AOT fixes profiles and conditions as this run finds them.");
                    self.run_application(&edit, Vec::new(), |line| line);
                }
                Step::Compile => self.file.run(&format!(
                    "javac {} $(find {SCRATCH}/{SOURCES} -name '*.java') && jar {} && rm -r {SCRATCH}",
                    line(variant::compiler_arguments([jar, SCRATCH], ':')),
                    line(variant::packer_arguments([jar, SCRATCH])),
                )),
            }
        }
    }

    fn train(&mut self, recipe: &Recipe, paths: &Paths) {
        let Application { command, environment, run, .. } = self.application;
        self.file.announce_training();
        let (seconds, archive) = (training_seconds(run.total), &paths.archive);
        let url = match &command.launch.settings.readiness {
            Readiness::Http(url) if recipe.trains_to_request => Some(url.to_string()),
            _ => None,
        };
        let (url, variables) = url.map(|url| masked_line(&secrets::mask_words(&[url]))).unzip();
        if url.is_some() {
            self.file.comment("It goes on until it has answered curl, which the image must have.");
        }
        let training = recipe.to_train(paths, environment);
        self.run_application(&training, variables.unwrap_or_default(), |line| match url {
            Some(url) => format!(
                "{line} & curl -fsS -o /dev/null --retry {seconds} --retry-delay 1 --retry-all-errors {url}; \
                 kill $!; wait; test -s {archive}"
            ),
            None if recipe.exits_on_refresh(environment) => line,
            None => format!("timeout {seconds} {line}; test -s {archive}"),
        });
    }

    fn words(&self, changes: &CommandEdit) -> Vec<String> {
        let command = &self.application.command;
        let mut words = secrets::mask_words(&command.launch_with(changes).words());
        if !command.is_opaque() {
            let java = words.iter().position(|word| *word == command.launch.command[0]);
            words[java.unwrap_or_default()] = "java".to_owned();
        }
        words
    }

    /// `around` makes a script of the command's line, and needs these variables more.
    fn run_application(
        &mut self,
        changes: &CommandEdit,
        more: Vec<String>,
        around: impl FnOnce(String) -> String,
    ) {
        let (line, variables) = masked_line(&self.words(changes));
        let given = self.application.command.launch.settings.variables.iter();
        let all = given.map(|(name, _)| name.clone()).chain(variables).chain(more);
        self.file.run_with_secrets(&around(line), all);
    }
}

/// What [`Jar::extract`] does, with the JDK's tools. The manifest names the libraries in the jar's
/// own order: a wildcard has none, and both an archive and a class that is in two jars need one.
fn extraction(jar: &Jar) -> String {
    let name = jar.file_name();
    let (name, main) = (shell::quote(&name), shell::quote(jar.start_class().unwrap_or_default()));
    let as_urls = format!(r"\|^{LIBRARIES}.*[^/]$|!d; s/%/%25/g; s/ /%20/g; s/#/%23/g; s/^/  /");
    let unpack =
        [format!("mkdir {EXTRACTED}"), format!("cd {EXTRACTED}"), format!("jar -xf ../{name}")];
    let pack = [
        format!("cp -r META-INF {CLASSES}"),
        format!("jar -cMf {name} -C {CLASSES} ."),
        format!("(echo 'Class-Path: ' && jar -tf ../{name} | sed '{as_urls}') > class-path"),
        format!("jar -ufme {name} class-path {main}"),
    ];
    let service = jar.launchers_service.map(|file| format!("rm -f {file}"));
    Vec::from_iter(unpack.into_iter().chain(service).chain(pack)).join(" && ")
}
