//! What is done to a command: the sum of some remedies.

use itertools::Itertools;

use super::command::CommandEdit;
use crate::model::Environment;
use crate::runtime::jvm::environment::has_boot_since;

/// The folder that a jar is extracted into.
pub const EXTRACTED: &str = "app";

pub const EXCLUDE: &str = "spring.autoconfigure.exclude";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Archive {
    Cds,
    AotCache,
}

impl Archive {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Cds => "jsa",
            Self::AotCache => "aot",
        }
    }

    /// The flag that writes it, and the one that reads it.
    fn flags(self) -> [&'static str; 2] {
        match self {
            Self::Cds => ["-XX:ArchiveClassesAtExit=", "-XX:SharedArchiveFile="],
            Self::AotCache => ["-XX:AOTCacheOutput=", "-XX:AOTCache="],
        }
    }
}

/// What must be made with a flag, and so anew for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Affects {
    Nothing,
    Archive,
    /// Spring's AOT code, in which conditions are decided.
    Code,
    Both,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recipe {
    pub extracts: bool,
    pub archive: Option<Archive>,
    /// Whether the training goes on until the application has answered a request.
    pub trains_to_request: bool,
    pub flags: Vec<(String, Affects)>,
    /// Auto-configurations. They share one flag, since a second would replace the first.
    pub excluded: Vec<String>,
    /// The names of jars.
    pub removed: Vec<String>,
    /// Each bean with those that it needs.
    pub background: Vec<(String, Vec<String>)>,
    pub makes_spring_aot: bool,
}

/// How the application's jars are changed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variant {
    pub removed: Vec<String>,
    pub background: Vec<(String, Vec<String>)>,
    /// The flags that Spring's AOT code is made with.
    pub spring_aot: Option<Vec<String>>,
}

/// Where the things that a recipe makes are, which differs between this machine and an image.
#[derive(Clone, Default)]
pub struct Paths {
    /// What takes the place of the command's jar.
    pub jar: Option<String>,
    pub archive: String,
}

impl Recipe {
    pub fn flag(flag: impl Into<String>, affects: Affects) -> Self {
        Self { flags: vec![(flag.into(), affects)], ..Self::default() }
    }

    pub fn and(mut self, other: Self) -> Self {
        self.extracts |= other.extracts;
        self.archive = self.archive.or(other.archive);
        self.trains_to_request |= other.trains_to_request;
        self.flags.extend(other.flags);
        self.excluded.extend(other.excluded);
        self.removed.extend(other.removed);
        self.background.extend(other.background);
        self.makes_spring_aot |= other.makes_spring_aot;
        self
    }

    pub fn variant(&self) -> Option<Variant> {
        let of_code = |affects| matches!(affects, Affects::Code | Affects::Both);
        let variant = Variant {
            removed: self.removed.clone(),
            background: self.background.clone(),
            spring_aot: self.makes_spring_aot.then(|| self.flags_that(of_code)),
        };
        Some(variant).filter(|it| *it != Variant::default())
    }

    /// Whether its training run can be told to end by itself, once the context is refreshed.
    pub fn exits_on_refresh(&self, environment: &Environment) -> bool {
        has_boot_since(environment, 3, 2) && !self.trains_to_request
    }

    pub fn to_run(&self, paths: &Paths) -> CommandEdit {
        self.changes(paths, 1, self.flags_that(|_| true))
    }

    /// Without the flags that leave an archive as it is, so that one serves many recipes. Lazy beans would
    /// also keep their classes out of it.
    pub fn to_train(&self, paths: &Paths, environment: &Environment) -> CommandEdit {
        let flags = self.flags_that(|affects| match affects {
            Affects::Nothing => false,
            Affects::Code => self.makes_spring_aot || !self.background.is_empty(),
            Affects::Archive | Affects::Both => true,
        });
        let mut changes = self.changes(paths, 0, flags);
        let exit = "-Dspring.context.exit=onRefresh".to_owned();
        changes.flags.extend(self.exits_on_refresh(environment).then_some(exit));
        CommandEdit { without_agents: true, ..changes }
    }

    fn flags_that(&self, is_wanted: impl Fn(Affects) -> bool) -> Vec<String> {
        let names = self.excluded.iter().sorted().dedup().join(",");
        let exclusion =
            (!self.excluded.is_empty()).then(|| (format!("-D{EXCLUDE}={names}"), Affects::Code));
        let all = self.flags.iter().cloned().chain(exclusion);
        all.filter(|(_, affects)| is_wanted(*affects)).map(|(flag, _)| flag).collect()
    }

    fn changes(&self, paths: &Paths, way: usize, mut flags: Vec<String>) -> CommandEdit {
        flags.extend(self.archive.map(|it| format!("{}{}", it.flags()[way], paths.archive)));
        let main = paths.jar.clone().map(|jar| vec!["-jar".to_owned(), jar]);
        CommandEdit { flags, main, without_agents: false }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_goes_only_into_what_it_affects() {
        let excluding =
            |name: &str| Recipe { excluded: vec![name.to_owned()], ..Recipe::default() };
        let recipe =
            Recipe { archive: Some(Archive::Cds), ..Recipe::flag("-c1", Affects::Nothing) }
                .and(Recipe::flag("-headers", Affects::Archive))
                .and(excluding("a.B"))
                .and(excluding("a.A"));
        let (paths, exclusion) = (Paths::default(), "-Dspring.autoconfigure.exclude=a.A,a.B");
        let trained = |recipe: &Recipe| recipe.to_train(&paths, &Environment::default()).flags;
        let run = recipe.to_run(&paths).flags;
        assert_eq!(run, ["-c1", "-headers", exclusion, "-XX:SharedArchiveFile="]);
        assert_eq!(trained(&recipe), ["-headers", "-XX:ArchiveClassesAtExit="]);
        assert_eq!(recipe.variant(), None);

        let recipe = Recipe { makes_spring_aot: true, ..recipe };
        assert_eq!(trained(&recipe), ["-headers", exclusion, "-XX:ArchiveClassesAtExit="]);
        assert_eq!(recipe.variant().unwrap().spring_aot.unwrap(), [exclusion]);
    }
}
