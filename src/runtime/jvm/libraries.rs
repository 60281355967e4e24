//! From jars to the libraries that people know.

use foldhash::HashMap;

use super::classes::{
    is_in_package, is_standard, is_within, own_package, package_of, root_package,
};
use crate::model::{Bean, Environment, Library, Run};
use crate::runtime::catalog::{Artifact, Catalog, OWN};

/// By package, since a shaded jar and a JFR recording have nothing else. The first that fits counts.
const KNOWN: [(&str, &[&str]); 34] = [
    ("Actuator", &["org.springframework.boot.actuate", "org.springframework.boot.health"]),
    ("Spring Boot", &["org.springframework.boot"]),
    ("Spring Data", &["org.springframework.data"]),
    ("Spring Security", &["org.springframework.security"]),
    ("Spring Cloud", &["org.springframework.cloud"]),
    ("Spring Batch", &["org.springframework.batch"]),
    ("Spring Integration", &["org.springframework.integration"]),
    ("Spring Session", &["org.springframework.session"]),
    ("Spring AI", &["org.springframework.ai"]),
    ("Kafka", &["org.springframework.kafka", "org.apache.kafka"]),
    ("RabbitMQ", &["org.springframework.amqp", "com.rabbitmq"]),
    ("Spring Framework", &["org.springframework", "org.aopalliance"]),
    ("Hibernate Validator", &["org.hibernate.validator"]),
    ("Hibernate", &["org.hibernate"]),
    (
        "Tomcat",
        &[
            "org.apache.catalina",
            "org.apache.coyote",
            "org.apache.tomcat",
            "org.apache.juli",
            "org.apache.el",
        ],
    ),
    ("Jetty", &["org.eclipse.jetty"]),
    ("Undertow", &["io.undertow"]),
    ("Netty", &["io.netty"]),
    ("Reactor", &["reactor"]),
    ("Jackson", &["com.fasterxml.jackson", "tools.jackson"]),
    ("Logback", &["ch.qos.logback"]),
    ("Log4j", &["org.apache.logging"]),
    ("Micrometer", &["io.micrometer"]),
    ("OpenTelemetry", &["io.opentelemetry"]),
    ("AspectJ", &["org.aspectj"]),
    ("Flyway", &["org.flywaydb"]),
    ("AWS SDK", &["software.amazon", "com.amazonaws"]),
    ("gRPC", &["io.grpc"]),
    ("Quarkus", &["io.quarkus"]),
    ("Micronaut", &["io.micronaut"]),
    ("Vert.x", &["io.vertx"]),
    ("SmallRye", &["io.smallrye"]),
    ("RESTEasy", &["org.jboss.resteasy"]),
    ("JBoss Logging", &["org.jboss.logging", "org.jboss.logmanager"]),
];

fn known(package: &str) -> Option<&'static str> {
    let holds = |outer: &&str| is_within(package, outer);
    KNOWN.iter().find(|(_, packages)| packages.iter().any(holds)).map(|(name, _)| *name)
}

pub fn is_own(class: &str, catalog: &Catalog) -> bool {
    catalog.own_package.is_some_and(|own| is_in_package(class, own))
        || catalog.artifact_of(class).is_some_and(|at| catalog.artifacts[at].is_own)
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
        let (whole, is_shaded) = (of_jar(library, own_package), is_shaded(library, own_package));
        let mut place_of = |artifact: Artifact<'a>| {
            *by_name.entry((artifact.name, artifact.version)).or_insert_with(|| {
                catalog.artifacts.push(artifact);
                catalog.artifacts.len() - 1
            })
        };
        place_of(whole.clone());
        let places = Vec::from_iter(library.packages.keys().map(|package| {
            let part = is_shaded.then(|| merged_into(library, package, own_package)).flatten();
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
    Artifact { name: &jar.name, version: jar.version.as_deref(), library, ..Artifact::default() }
}

/// Behind a framework's launcher the own package is not known.
fn is_foreign(package: &str, own_package: Option<&str>) -> bool {
    own_package.map_or_else(|| known(package).is_some(), |own| root_of(package) != root_of(own))
}

fn root_of(package: &str) -> &str {
    &package[..root_package(&format!("{package}.A")).len()]
}

fn is_shaded(jar: &Library, own_package: Option<&str>) -> bool {
    let mut foreign = jar.packages.keys().filter(|package| is_foreign(package, own_package));
    jar.own && foreign.any(|package| jar.bundles.len() > 1 || known(package).is_some())
}

/// What a package of a shaded jar came from. Its version is known where a Maven group holds it.
fn merged_into<'a>(jar: &'a Library, package: &'a str, own: Option<&str>) -> Option<Artifact<'a>> {
    let name = known(package).unwrap_or(root_of(package));
    let mut coordinates =
        jar.bundles.iter().filter_map(|it| Some((it.split_once(':')?.0, it.rsplit_once(':')?.1)));
    let is_its = |group: &str| known(group).unwrap_or(root_of(group)) == name;
    let version = coordinates.find(|(group, _)| is_its(group)).map(|(_, version)| version);
    let artifact = Artifact { name, version, library: name, ..Artifact::default() };
    is_foreign(package, own).then_some(artifact)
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
