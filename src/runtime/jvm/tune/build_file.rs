//! The lines with which Maven or Gradle makes Spring's AOT code as `tune` did.

use super::application::Application;
use super::recipe::Recipe;
use crate::model::secrets;
use crate::text::shell;

const PROFILES: &str = "-Dspring.profiles.active=";

/// None for a recipe without that code.
pub fn lines(application: &Application, recipe: &Recipe) -> Vec<String> {
    let Some(own) = recipe.variant().and_then(|it| it.spring_aot) else { return Vec::new() };
    let profiles = application.environment.profiles.as_ref().filter(|it| !it.is_empty());
    let profiles = profiles.map(|all| format!("{PROFILES}{}", all.join(",")));
    let given = application.flags().filter(|it| it.starts_with("-D") && !it.starts_with(PROFILES));
    // The class that this flag names is in no build.
    let own = own.into_iter().filter(|it| !it.starts_with("-Dspring.main.sources="));
    let flags = Vec::from_iter(profiles.into_iter().chain(given.map(str::to_owned)).chain(own));
    let flags = secrets::mask_words(&flags);

    let words = Vec::from_iter(flags.iter().map(|it| shell::quote(it))).join(" ");
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    let strings = flags.iter().map(|it| serde_json::json!(it).to_string().replace('$', "\\$"));
    let [maven, gradle] = [
        format!("<configuration><jvmArguments>{words}</jvmArguments></configuration>"),
        format!("; processAot {{ jvmArgs({}) }}", Vec::from_iter(strings).join(", ")),
    ]
    .map(|more| if flags.is_empty() { String::new() } else { more });
    vec![
        "<!-- Maven: among the executions of spring-boot-maven-plugin -->".to_owned(),
        format!(
            "<execution><id>aot</id><goals><goal>process-aot</goal></goals>{maven}</execution>"
        ),
        format!("/* Gradle */ apply plugin: \"org.springframework.boot.aot\"{gradle}"),
    ]
}
