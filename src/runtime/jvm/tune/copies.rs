//! Makes the copies of the application that recipes run from: the extracted one, and each variant.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::command::CommandEdit;
use super::jar::Jar;
use super::recipe::{EXTRACTED, Recipe, Variant};
use super::references;
use super::tools::Runner;
use super::variant::{self, SOURCES, Step};
use crate::runtime::tuner::{Rejection, Result, failed};

const SCRATCH: &str = "scratch";
const NO_JAVAC: &str = "it needs a JDK, and this `java` has no javac";
const SEPARATOR: char = if cfg!(windows) { ';' } else { ':' };

/// The application's jar in a copy.
type Made = Result<PathBuf>;

#[derive(Default)]
pub struct Copies {
    /// Each that has been tried.
    extracted: Option<Made>,
    variants: Vec<(Variant, Made)>,
}

pub fn is_copy(file_name: &str) -> bool {
    let is_number = |rest: &str| rest.strip_prefix('-').is_some_and(|it| it.parse::<u32>().is_ok());
    file_name.strip_prefix(EXTRACTED).is_some_and(|rest| rest.is_empty() || is_number(rest))
}

impl Copies {
    /// None where the recipe runs the command's own.
    pub fn jar_for(&mut self, recipe: &Recipe, runner: &mut Runner) -> Result<Option<PathBuf>> {
        let (jar, folder) = (&runner.application.jar, &runner.application.folder);
        let Some(given) = jar else { return Ok(None) };
        let made = || extract(given, &folder.join(EXTRACTED), runner);
        let extracted = recipe.extracts.then(|| self.extracted.get_or_insert_with(made).clone());
        let extracted = extracted.transpose()?;
        let Some(variant) = recipe.variant() else { return Ok(extracted) };
        if let Some((_, made)) = self.variants.iter().find(|(known, _)| *known == variant) {
            return made.clone().map(Some);
        }
        let folder = folder.join(format!("{EXTRACTED}-{}", self.variants.len() + 1));
        let made = vary(&variant, extracted.as_ref().unwrap_or(&given.path), &folder, runner);
        self.variants.push((variant, made.clone()));
        made.map(Some)
    }
}

fn extract(jar: &Jar, folder: &Path, runner: &mut Runner) -> Made {
    if jar.extracts_itself() {
        let [jar, folder] = [&jar.path, folder].map(Path::to_string_lossy);
        let words = ["-Djarmode=tools", "-jar", &jar, "extract", "--destination", &folder];
        runner.java("extracting", &words, Vec::new())?;
    } else {
        jar.extract(folder).map_err(failed("extracting"))?;
    }
    Ok(folder.join(jar.file_name()))
}

fn vary(variant: &Variant, original: &Path, folder: &Path, runner: &mut Runner) -> Made {
    let files = copy(original, folder).map_err(failed("copying the application"))?;
    let scratch = folder.join(SCRATCH);
    let places = [&files[0], &scratch].map(|it| it.to_string_lossy());
    let places = places.each_ref().map(|it| &**it);
    let steps = variant::steps(runner.application, variant, places);
    if steps.iter().any(|step| matches!(step, Step::Compile)) {
        match runner.java("looking for javac", &["--describe-module", "jdk.compiler"], vec![]) {
            Err(Rejection::Failed(_)) => return Err(Rejection::Skipped(NO_JAVAC.to_owned())),
            found => found?,
        }
    }
    for step in steps {
        match step {
            Step::Remove(names) => remove(&names, &files)?,
            Step::Write(name, line) => fs::create_dir_all(scratch.join(SOURCES))
                .and_then(|()| fs::write(scratch.join(SOURCES).join(name), line))
                .map_err(failed("writing a class"))?,
            Step::Process(edit) => process(edit, runner)?,
            Step::Compile => compile(places, runner)?,
        }
    }
    Ok(files[0].clone())
}

/// A jar and the libraries that it names. Gives the copies, with the jar's first.
fn copy(jar: &Path, folder: &Path) -> io::Result<Vec<PathBuf>> {
    let (from, jar) = (jar.parent().unwrap_or(jar), Jar::open(jar)?);
    let names = [jar.file_name().into()].into_iter().chain(jar.class_path().unwrap_or_default());
    let copy = |name: PathBuf| {
        let copy = folder.join(&name);
        fs::create_dir_all(copy.parent().unwrap_or(folder))?;
        fs::copy(from.join(name), &copy).map(|_| copy)
    };
    names.filter(|name| from.join(name).is_file()).map(copy).collect()
}

/// A JVM passes over a jar that a manifest names and that is not there.
fn remove(names: &[String], files: &[PathBuf]) -> Result<()> {
    let (going, staying): (Vec<_>, Vec<_>) =
        files.iter().cloned().partition(|file| names.iter().any(|name| file.ends_with(name)));
    if going.is_empty() {
        return Err(Rejection::Skipped(format!("the application has no {}", names.join(" or "))));
    }
    match references::user(&going, &staying).map_err(failed("reading the jars"))? {
        Some(class) => Err(Rejection::Skipped(format!("{class} uses it"))),
        None => going.iter().try_for_each(fs::remove_file).map_err(failed("removing a jar")),
    }
}

fn process(mut edit: CommandEdit, runner: &mut Runner) -> Result<()> {
    let command = &runner.application.command;
    let mut run = |edit: &CommandEdit| runner.run("Spring AOT", command.launch_with(edit));
    run(&edit).map_err(|rejection| {
        // Only the last lines of the output are kept, and a whole stack pushes the message out of them.
        edit.flags.push("-XX:MaxJavaStackTraceDepth=5".to_owned());
        let is_hung = matches!(&rejection, Rejection::Failed(why) if why.contains("it hung"));
        if is_hung { rejection } else { run(&edit).err().unwrap_or(rejection) }
    })
}

fn compile(places @ [_, scratch]: [&str; 2], runner: &mut Runner) -> Result<()> {
    let list = Path::new(scratch).join("list");
    let sources = Result::<Vec<_>, _>::from_iter(WalkDir::new(Path::new(scratch).join(SOURCES)))
        .map_err(|_| Rejection::Failed("Spring AOT: the main method wrote no code".to_owned()))?;
    // The file of arguments has JSON's quotes and escapes.
    let files = sources.iter().filter(|it| it.file_type().is_file());
    let quoted = files.map(|it| format!("{}\n", serde_json::json!(it.path().to_string_lossy())));
    fs::write(&list, String::from_iter(quoted)).map_err(failed("listing the sources"))?;
    let mut arguments = variant::compiler_arguments(places, SEPARATOR);
    arguments.extend(["-Xmaxerrs".to_owned(), "1".to_owned(), format!("@{}", list.display())]);
    runner.java("javac", &["-m", "jdk.compiler/com.sun.tools.javac.Main"], arguments)?;
    let arguments = variant::packer_arguments(places);
    runner.java("jar", &["-m", "jdk.jartool/sun.tools.jar.Main"], arguments)?;
    fs::remove_dir_all(scratch).map_err(failed("clearing up"))
}
