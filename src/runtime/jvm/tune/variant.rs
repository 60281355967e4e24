//! The steps that change an application's jars. `tune` takes them on a copy, and a Dockerfile in its image.

use super::application::Application;
use super::command::CommandEdit;
use super::recipe::Variant;

pub const BACKGROUND_CLASS: &str = "coldstart.Background";

const AOT_PROCESSOR: &str = "org.springframework.boot.SpringApplicationAotProcessor";

pub enum Step {
    /// Jars, by name.
    Remove(Vec<String>),
    /// A file below the scratch folder's `sources`, and its one line.
    Write(&'static str, String),
    /// The application's command, changed so that it writes Spring's AOT code.
    Process(CommandEdit),
    /// Compiles the scratch folder's `sources` into its `classes`, adds those to the jar, and clears it.
    Compile,
}

pub const SOURCES: &str = "sources";
pub const CLASSES: &str = "classes";

pub fn steps(application: &Application, variant: &Variant, [jar, scratch]: [&str; 2]) -> Vec<Step> {
    let mut steps = Vec::new();
    if !variant.removed.is_empty() {
        steps.push(Step::Remove(variant.removed.clone()));
    }
    if !variant.background.is_empty() {
        let source = background(&variant.background);
        steps.extend([Step::Write("Background.java", source), Step::Compile]);
    }
    if let Some(flags) = variant.spring_aot.clone() {
        let main = application.jar.as_ref().and_then(|jar| jar.main_class()).unwrap_or_default();
        let [sources, classes] = [SOURCES, CLASSES].map(|it| format!("{scratch}/{it}"));
        // Resources go among the classes. The last two only name a folder of hints for a native image.
        let words = ["-cp", jar, AOT_PROCESSOR, main, &sources, &classes, &classes, "tuned", "app"];
        let main = Some(words.map(str::to_owned).to_vec());
        let edit = CommandEdit { flags, main, without_agents: true };
        steps.extend([Step::Process(edit), Step::Compile]);
    }
    steps
}

/// For `javac`, before the sources.
pub fn compiler_arguments([jar, scratch]: [&str; 2], separator: char) -> Vec<String> {
    let classes = format!("{scratch}/{CLASSES}");
    let class_path = format!("{jar}{separator}{classes}");
    let flags = ["-parameters", "-proc:none", "-nowarn", "-encoding", "UTF-8"];
    flags.into_iter().chain(["-cp", &class_path, "-d", &classes]).map(str::to_owned).collect()
}

/// For `jar`.
pub fn packer_arguments([jar, scratch]: [&str; 2]) -> Vec<String> {
    ["-uf", jar, "-C", &format!("{scratch}/{CLASSES}"), "."].map(str::to_owned).to_vec()
}

/// Does what `@Bean(bootstrap = BACKGROUND)` and `@DependsOn` would. Spring wants a background bean's needs made first.
fn background(beans: &[(String, Vec<String>)]) -> String {
    let literal = |name: &String| serde_json::json!(name).to_string();
    let calls = beans.iter().map(|(bean, needs)| {
        let names = Vec::from_iter([bean].into_iter().chain(needs).map(literal));
        format!("move(factory, {});", names.join(", "))
    });
    let source = include_str!("Background.java.in").replace("BEANS", &String::from_iter(calls));
    Vec::from_iter(source.lines().map(str::trim).filter(|line| !line.is_empty())).join(" ")
}
