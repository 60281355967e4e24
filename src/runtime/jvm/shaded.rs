//! Takes a jar apart that has the program's libraries merged into it.
//!
//! A merged package keeps its name, or is relocated below a prefix, as `org.eclipse.jetty` is in
//! `wiremock.org.eclipse.jetty`. Only a library that Maven built leaves its coordinates in the jar.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::classes::{is_within, root_of};
use super::known::known;
use crate::model::Library;
use crate::runtime::catalog::Artifact;

/// What makers call the package that they relocate libraries to.
const SHELVES: [&str; 7] =
    ["shaded", "shadow", "relocated", "repackaged", "repackage", "thirdparty", "jarjar"];

/// The first segments of most libraries' packages.
const DOMAINS: [&str; 6] = ["com", "org", "net", "io", "javax", "jakarta"];

struct Coordinates<'a> {
    group: &'a str,
    artifact: &'a str,
    version: &'a str,
}

pub struct Shaded<'a> {
    own_package: Option<&'a str>,
    bundles: Vec<Coordinates<'a>>,
    /// Those below which some library is known to lie.
    prefixes: BTreeSet<&'a str>,
}

impl<'a> Shaded<'a> {
    /// None for a jar that shows no sign of it.
    pub fn of(jar: &'a Library, own_package: Option<&'a str>) -> Option<Self> {
        let bundles = jar.bundles.iter().filter_map(|it| it.splitn(3, ':').collect_tuple());
        let bundles =
            bundles.map(|(group, artifact, version)| Coordinates { group, artifact, version });
        let mut shaded =
            Self { own_package, bundles: bundles.collect(), prefixes: BTreeSet::new() };
        let packages = || jar.packages.keys().filter(|_| jar.own);
        shaded.prefixes = packages().filter_map(|it| shaded.proven_prefix(it)).collect();
        let mut foreign = packages().filter(|it| shaded.is_foreign(it));
        let is_merged = foreign.any(|it| jar.bundles.len() > 1 || known(it).is_some());
        (is_merged || !shaded.prefixes.is_empty()).then_some(shaded)
    }

    /// What a package came from. None for the program's own.
    pub fn origin(&self, package: &'a str) -> Option<Artifact<'a>> {
        let package = self.relocated(package).or(self.is_foreign(package).then_some(package))?;
        let spelt = self.bundles.iter().filter(|it| it.is_spelt_in(package));
        let (name, version) = match (known(package), spelt.max_by_key(|it| it.artifact.len())) {
            (None, Some(it)) => (it.artifact, Some(it.version)),
            (library, _) => {
                let name = library.unwrap_or(root_of(package));
                let is_its = |group| known(group).unwrap_or(root_of(group)) == name;
                let its = self.bundles.iter().filter(|it| is_its(it.group));
                (name, its.map(|it| it.version).all_equal_value().ok())
            }
        };
        Some(Artifact { name, version, library: name, is_merged: true, ..Artifact::default() })
    }

    /// `com.shop.io.files` may be the program's own, so a name that only looks like a library's is no proof.
    fn proven_prefix(&self, package: &'a str) -> Option<&'a str> {
        let is_library = |name: &str| {
            let mut groups =
                self.bundles.iter().map(|it| it.group).filter(|it| self.is_foreign(it));
            let mut is_bundled = || groups.any(|it| it.contains('.') && is_within(name, it));
            has_domain(name) && (known(name).is_some() || is_bundled())
        };
        let is_shelf =
            |prefix: &str| prefix.rsplit('.').next().is_some_and(|it| SHELVES.contains(&it));
        let holds_main = |prefix| self.own_package.is_some_and(|own| is_within(own, prefix));
        let proven = cuts(package).find(|(_, name)| is_library(name));
        let shelf = || cuts(package).find(|(prefix, _)| is_shelf(prefix) && !holds_main(prefix));
        proven.or_else(shelf).map(|(prefix, _)| prefix)
    }

    /// Its name before it was relocated. A prefix that holds the main class may hold other own code too.
    fn relocated(&self, package: &'a str) -> Option<&'a str> {
        let found = cuts(package).rfind(|(prefix, name)| {
            let is_shared = self.own_package.is_some_and(|own| is_within(own, prefix));
            self.prefixes.contains(prefix)
                && (!is_shared || has_domain(name) || known(name).is_some())
        });
        found.map(|(_, name)| name)
    }

    /// Behind a framework's launcher the own package is not known. One that is only a word, as
    /// `wiremock` is, stands for the program wherever a package has that word.
    fn is_foreign(&self, package: &str) -> bool {
        let Some(own) = self.own_package else { return known(package).is_some() };
        let is_named_after = self.prefixes.contains(own) && package.split('.').contains(own);
        !package.is_empty() && root_of(package) != root_of(own) && !is_named_after
    }
}

fn has_domain(package: &str) -> bool {
    package.split_once('.').is_some_and(|(first, _)| DOMAINS.contains(&first))
}

/// Each way to read it as a prefix and a name, the shortest prefix first.
fn cuts(package: &str) -> impl DoubleEndedIterator<Item = (&str, &str)> {
    package.match_indices('.').map(|(dot, _)| (&package[..dot], &package[dot + 1..]))
}

impl Coordinates<'_> {
    /// As `commons-io` is in `org.apache.commons.io`. Past the makers' part of a package, a word such
    /// as `config` counts only if the makers are the group's.
    fn is_spelt_in(&self, package: &str) -> bool {
        let letters = |text: &str| text.replace(['.', '-', '_'], "").to_lowercase();
        let (wanted, root) = (letters(self.artifact), root_of(package));
        let reach = if root == root_of(self.group) { package.len() } else { root.len() };
        let dots = || package.match_indices('.').map(|(dot, _)| dot);
        let starts = [0].into_iter().chain(dots().map(|dot| dot + 1));
        starts.filter(|start| *start < reach).any(|start| {
            let mut ends = dots().chain([package.len()]).filter(|end| *end > start);
            ends.any(|end| letters(&package[start..end]) == wanted)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each package comes with what it should be found to be.
    fn assert_origins(own: &str, bundles: &[&str], packages: &[(&str, &str)]) {
        let jar = Library {
            own: true,
            packages: packages.iter().map(|(name, _)| (name.to_string(), 1)).collect(),
            bundles: bundles.iter().map(|it| it.to_string()).collect(),
            ..Library::default()
        };
        let shaded = Shaded::of(&jar, Some(own));
        for (package, expected) in packages {
            let origin = shaded.as_ref().and_then(|it| it.origin(package));
            let said = origin.map(|it| format!("{} {}", it.name, it.version.unwrap_or_default()));
            assert_eq!(said.as_deref().unwrap_or("own").trim(), *expected, "{package}");
        }
    }

    #[test]
    fn libraries_below_the_main_package_are_told_from_the_program() {
        let bundles = ["org.eclipse.jetty:jetty-io:11.0", "com.jayway.jsonpath:json-path:2.9"];
        let packages = [
            ("wiremock", "own"),
            ("wiremock.cli", "own"),
            ("", "own"),
            ("com.github.tomakehurst.wiremock.core", "own"),
            ("wiremock.org.eclipse.jetty.io", "Jetty 11.0"),
            ("wiremock.com.fasterxml.jackson.core.io", "Jackson"),
            ("wiremock.com.jayway.jsonpath.spi", "json-path 2.9"),
            ("wiremock.net.minidev.json", "net.minidev"),
        ];
        assert_origins("wiremock", &bundles, &packages);
    }

    #[test]
    fn all_on_a_shelf_is_a_library() {
        let packages = [
            ("com.shop.web", "own"),
            ("com.shop.shaded.picocli", "picocli"),
            ("com.shop.shaded.netty4.io.netty.util", "Netty"),
        ];
        assert_origins("com.shop", &[], &packages);
    }

    #[test]
    fn own_packages_that_look_like_a_librarys_stay_own() {
        let names =
            ["com.shop.io.files", "com.shop.org.chart", "com.shop.reactor.core", "com.shop.config"];
        let mut packages = Vec::from(names.map(|it| (it, "own")));
        assert_origins("com.shop", &[], &packages);
        packages.push(("com.typesafe.config.impl", "config 1.4"));
        assert_origins("com.shop", &["com.shop:shop:1", "com.typesafe:config:1.4"], &packages);
    }

    #[test]
    fn libraries_of_the_same_makers_keep_their_own_names_and_versions() {
        let bundles = [
            "commons-io:commons-io:2.15",
            "org.apache.commons:commons-lang3:3.14",
            "org.apache.commons:commons-text:1.11",
            "com.typesafe:config:1.4",
        ];
        let packages = [
            ("org.apache.commons.io.input", "commons-io 2.15"),
            ("org.apache.commons.lang3", "commons-lang3 3.14"),
            ("org.apache.commons.math", "org.apache.commons"),
            ("org.apache.http.config", "org.apache.http"),
        ];
        assert_origins("com.shop", &bundles, &packages);
    }
}
