//! The remedies, and which of them fit an application.

use super::application::{Application, NO_JAR};
use super::recipe::{Affects, Archive, EXCLUDE, Recipe};
use super::variant::BACKGROUND_CLASS;
use crate::model::ConditionOutcome;
use crate::model::launch::wrapper;
use crate::runtime::jvm::environment::{has_boot_since, is_archive, jdk_release};
use crate::runtime::jvm::spring;
use crate::runtime::tuner::{Remedy, Row, Target, WITHOUT};

pub const LAZY_BEANS: &str = "lazy-beans";
pub const SPRING_AOT: &str = "spring-aot";
pub const BACKGROUND: &str = "background";
/// It stands for the remedies `without-NAME`.
pub const EXCLUSIONS: &str = "exclusions";

const SAME_JVM: &str = "needs the same JVM and jars";
const LOSES: &str = "its beans are gone";
const NO_SPRING: &str = "the program is no Spring Boot application";

/// What Boot adds when the property is set, wherever that was.
const MAKES_BEANS_LAZY: &str =
    "org.springframework.boot.LazyInitializationBeanFactoryPostProcessor";
const DEFERS_JPA: &str = "entityManagerFactoryBootstrapExecutorCustomizer";

type Fitted = Result<Recipe, String>;

/// An error says why the remedy does not fit.
type How = fn(&Application, &Target) -> Fitted;

pub const REMEDIES: [Row<How>; 10] = [
    ("extract", "none", false, |it, _| {
        need(it.needs_extracting()?, "there is no executable jar to extract")?;
        Ok(Recipe { extracts: true, ..Recipe::default() })
    }),
    ("cds", SAME_JVM, false, |it, _| archive(it, Archive::Cds)),
    ("aot-cache", SAME_JVM, false, |it, _| archive(it, Archive::AotCache)),
    (SPRING_AOT, "profiles and conditions are fixed at build", false, spring_aot),
    ("request-training", "the training run answers a request", false, |it, _| {
        need(it.is_asked(), "it needs --ready-http")?;
        need(has_boot_since(&it.environment, 3, 2), "any training goes on to the request")?;
        Ok(Recipe { trains_to_request: true, ..Recipe::default() })
    }),
    (LAZY_BEANS, "cost and wiring errors move to the first request", true, |it, _| {
        need(spring::is_in(&it.run), NO_SPRING)?;
        let steps = &it.run.steps;
        let is_lazy = steps.iter().any(|step| steps.label(step) == MAKES_BEANS_LAZY);
        need(!is_lazy, "the beans are lazy already")?;
        flag(it, "-Dspring.main.lazy-initialization=true", Affects::Nothing)
    }),
    ("c1-only", "lower peak throughput", true, |it, _| {
        flag(it, "-XX:TieredStopAtLevel=1", Affects::Nothing)
    }),
    ("deferred-jpa", "has caused deadlocks", true, |it, _| {
        need(it.has_bean("jpaMappingContext"), "the application has no Spring Data JPA")?;
        need(!it.has_bean(DEFERS_JPA), "JPA is deferred already")?;
        flag(it, "-Dspring.data.jpa.repositories.bootstrap-mode=deferred", Affects::Code)
    }),
    (BACKGROUND, "constructors run on other threads", true, background),
    (EXCLUSIONS, LOSES, true, |it, _| {
        need(spring::is_in(&it.run), NO_SPRING)?;
        Err("the application's beans need every costly auto-configuration and library".to_owned())
    }),
];

/// One of the exclusions.
pub fn without(name: &str, target: Target) -> Remedy {
    let name = format!("{WITHOUT}{}", name.replace(' ', "-"));
    Remedy { target, family: Some(EXCLUSIONS), ..Remedy::new(&name, LOSES, true) }
}

/// How a remedy is applied here, or why it cannot be.
pub fn recipe(application: &Application, remedy: &Remedy) -> Fitted {
    let row = REMEDIES.iter().find(|(name, ..)| *name == remedy.name);
    match (&remedy.target, row) {
        (Target::Flags(flags), _) => {
            let flags = flags.iter().map(|flag| (flag.clone(), Affects::Both));
            Ok(Recipe { flags: flags.collect(), ..Recipe::default() })
        }
        (Target::AutoConfiguration(class), _) => exclusion(application, class),
        (Target::Jars(jars), _) => {
            need(application.needs_extracting()?, "it needs an executable jar")?;
            Ok(Recipe { extracts: true, removed: jars.clone(), ..Recipe::default() })
        }
        (target, Some((.., recipe))) => recipe(application, target),
        (_, None) => Err("no auto-configuration or library with beans has that name".to_owned()),
    }
}

fn need(is_met: bool, otherwise: &str) -> Result<(), String> {
    if is_met { Ok(()) } else { Err(otherwise.to_owned()) }
}

fn flag(application: &Application, flag: &str, affects: Affects) -> Fitted {
    need(!application.flags().any(|it| it.starts_with(flag)), "the JVM already has this flag")?;
    Ok(Recipe::flag(flag, affects))
}

fn archive(application: &Application, archive: Archive) -> Fitted {
    let since = if archive == Archive::Cds { 13 } else { 25 };
    let release = jdk_release(&application.environment).unwrap_or_default();
    need(release >= since, &format!("it needs JDK {since}, and this is {release}"))?;
    need(!application.flags().any(is_archive), "the JVM already has an archive")?;
    // A build tool's own JVM would write and read the same file.
    need(wrapper::build_tool(&application.command.launch.command).is_none(), NO_JAR)?;
    let extracts = application.needs_extracting()?;
    Ok(Recipe { extracts, archive: Some(archive), ..Recipe::default() })
}

/// For a remedy that adds classes to a copy of the application's jar.
fn with_more_classes(application: &Application) -> Fitted {
    let jar = application.jar.as_ref().ok_or(NO_JAR)?;
    let extracts = application.needs_extracting()?;
    need(jar.class_path().is_some(), "the jar names libraries outside its folder")?;
    need(!application.flags().any(is_archive), "the JVM's archive would not fit another jar")?;
    Ok(Recipe { extracts, ..Recipe::default() })
}

fn spring_aot(application: &Application, _: &Target) -> Fitted {
    need(spring::is_in(&application.run), NO_SPRING)?;
    let jar = application.jar.as_ref().ok_or(NO_JAR)?;
    let switch = flag(application, "-Dspring.aot.enabled=true", Affects::Archive)?;
    if jar.has_spring_aot() {
        return Ok(switch);
    }
    need(has_boot_since(&application.environment, 3, 0), "it needs Boot 3")?;
    Ok(Recipe { makes_spring_aot: true, ..with_more_classes(application)? }.and(switch))
}

fn background(application: &Application, target: &Target) -> Fitted {
    need(spring::is_in(&application.run), NO_SPRING)?;
    need(has_boot_since(&application.environment, 3, 4), "it needs Boot 3.4")?;
    let beans = if let Target::Beans(beans) = target { beans.clone() } else { Vec::new() };
    need(
        !beans.is_empty(),
        "none of your slow beans can start in the background, because other beans depend on each of them",
    )?;
    let source = Recipe::flag(format!("-Dspring.main.sources={BACKGROUND_CLASS}"), Affects::Code);
    Ok(Recipe { background: beans, ..with_more_classes(application)? }.and(source))
}

/// The flag replaces the application's own list, so it repeats that.
fn exclusion(application: &Application, class: &str) -> Fitted {
    let words = &application.command.launch.command;
    let is_overruled = words.iter().any(|word| word.starts_with(&format!("--{EXCLUDE}")));
    need(!is_overruled, &format!("the argument --{EXCLUDE} would overrule it"))?;
    let conditions = application.run.conditions.iter().flatten();
    let already = conditions.filter(|(_, it)| it.outcome == ConditionOutcome::Excluded);
    let excluded = already.map(|(name, _)| name.clone()).chain([class.to_owned()]);
    Ok(Recipe { excluded: excluded.collect(), ..Recipe::default() })
}
