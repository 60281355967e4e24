//! From jars to the libraries that people know.

use foldhash::HashMap;

use super::classes::{
    is_in_package, is_standard, is_within, own_package, package_of, root_package,
};
use super::known::known;
use super::shaded::Shaded;
use crate::model::{Bean, Environment, Library, Run};
use crate::runtime::catalog::{Artifact, Catalog, OWN};

/// A shaded jar may have its libraries below the program's own package.
pub fn is_own(class: &str, catalog: &Catalog) -> bool {
    match catalog.artifact_of(class).map(|at| &catalog.artifacts[at]) {
        Some(artifact) if artifact.is_own || artifact.is_merged => artifact.is_own,
        _ => catalog.own_package.is_some_and(|own| is_in_package(class, own)),
    }
}

/// Of a class that is not the program's own.
pub fn library_of<'a>(class: &'a str, catalog: &Catalog<'a>) -> &'a str {
    match catalog.artifact_of(class) {
        Some(at) => catalog.artifacts[at].library,
        None => known(package_of(class)).unwrap_or(root_package(class)),
    }
}

pub fn catalog<'a>(run: &'a Run, environment: &'a Environment) -> Catalog<'a> {
    let own_package = environment.main_class.as_deref().map(|main| own_package(main, &run.beans));
    let mut catalog = Catalog { own_package, ..Catalog::default() };
    let (mut by_name, mut most) = (HashMap::default(), HashMap::<&str, u32>::default());
    for library in &run.libraries {
        let (whole, shaded) = (of_jar(library, own_package), Shaded::of(library, own_package));
        let mut place_of = |artifact: Artifact<'a>| {
            *by_name.entry((artifact.name, artifact.version)).or_insert_with(|| {
                catalog.artifacts.push(artifact);
                catalog.artifacts.len() - 1
            })
        };
        place_of(whole.clone());
        let places = Vec::from_iter(library.packages.keys().map(|package| {
            let part = shaded.as_ref().and_then(|it| it.origin(package));
            place_of(part.unwrap_or_else(|| whole.clone()))
        }));
        for ((package, count), at) in library.packages.iter().zip(places) {
            catalog.artifacts[at].loaded += i64::from(*count);
            // A package that is split goes to the jar with most of it.
            if most.get(package.as_str()).is_none_or(|most| count > most) {
                most.insert(package, *count);
                catalog.by_package.insert(package, at);
            }
        }
    }
    let beans =
        run.beans.iter().filter_map(|bean| Some((&*bean.name, artifact_of(bean, &catalog)?)));
    catalog.by_bean = beans.collect();
    catalog
}

/// A module of the program is its own code, though it is a jar among the others.
fn of_jar<'a>(jar: &'a Library, own_package: Option<&str>) -> Artifact<'a> {
    let largest = jar.packages.iter().max_by_key(|(_, count)| **count).map(|(name, _)| name);
    if jar.own || largest.zip(own_package).is_some_and(|(it, own)| is_within(it, own)) {
        return Artifact { name: OWN, library: OWN, is_own: true, ..Artifact::default() };
    }
    let library = largest.and_then(|package| known(package)).unwrap_or(&jar.name);
    let (version, is_signed) = (jar.version.as_deref(), jar.signed);
    Artifact { name: &jar.name, version, library, is_signed, ..Artifact::default() }
}

/// As for its owner: the program's if that declares it, else that of its class, else its declarer's.
fn artifact_of(bean: &Bean, catalog: &Catalog) -> Option<usize> {
    let declarer = bean.declared_in.as_deref().and_then(|class| catalog.artifact_of(class));
    let classes = [bean.own_class(), bean.class.as_deref()].into_iter().flatten();
    let by_class = classes.filter(|it| !is_standard(it)).find_map(|it| catalog.artifact_of(it));
    declarer.filter(|at| catalog.artifacts[*at].is_own).or(by_class).or(declarer)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up;

    /// Each class's artifact, as its name, version and library.
    fn places(libraries: &[&str], classes: &[&str]) -> Vec<String> {
        let mut lines = vec!["5 1 ready".to_owned(), "5 1 fact mainClass com.shop.Main".to_owned()];
        lines.extend(libraries.iter().map(|it| format!("5 1 library {it}")));
        lines.push("5 1 done".to_owned());
        let recording = made_up::events(&lines);
        let catalog = catalog(recording.reported(), &recording.head.environment);
        let said =
            |it: &Artifact| format!("{} {} {}", it.name, it.version.unwrap_or("-"), it.library);
        let place =
            |class: &&str| catalog.artifact_of(class).map(|at| said(&catalog.artifacts[at]));
        classes.iter().map(|class| place(class).unwrap_or_default()).collect()
    }

    #[test]
    fn a_class_is_from_the_jar_with_its_longest_package() {
        let jars = [
            "hibernate-core version=6.6 package=org.hibernate:90",
            "hibernate-validator version=8.0 package=org.hibernate.validator:9",
            "h2 version=2.3 package=org.h2:9",
            "billing version=1.7 package=com.shop.billing:9",
        ];
        for (class, expected) in [
            ("org.hibernate.boot.A", "hibernate-core 6.6 Hibernate"),
            ("org.hibernate.validator.x.B", "hibernate-validator 8.0 Hibernate Validator"),
            ("org.h2.C", "h2 2.3 h2"),
            ("com.shop.billing.D", "application - application"),
            ("org.h22.E", ""),
        ] {
            assert_eq!(places(&jars, &[class]), [expected]);
        }
    }

    #[test]
    fn a_shaded_jar_is_taken_apart_and_a_plain_one_is_not() {
        let classes = ["com.shop.Main", "org.other.A", "io.netty.util.B"];
        let plain = "application own=true package=com.shop:3 package=org.other:2";
        assert_eq!(places(&[plain], &classes[..2]), ["application - application"; 2]);
        let more = "application own=true package=io.netty.util:7 bundles=io.netty:netty-common:4.1";
        let expected = ["application - application", "org.other - org.other", "Netty 4.1 Netty"];
        assert_eq!(places(&[plain, more], &classes), expected);
    }
}
