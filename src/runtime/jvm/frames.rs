//! Which frames of a stack are worth showing.

use super::cause::{self, is_among};
use super::classes::{is_in_package, package_of, root_package};
use super::libraries::{self, library_of};
use crate::model::Frame;
use crate::runtime::catalog::{Catalog, OWN};
use crate::runtime::terms::{Charge, Nearest, Site, Whose};
use crate::runtime::vocabulary::STANDARD_LIBRARY;

/// Outside these, a stack is that of the steps around the one that it belongs to, or of a `main` that
/// only hands over.
const STEP_BORDERS: [&str; 5] = [
    "org.springframework.beans.factory.support.AbstractBeanFactory.doGetBean",
    "org.springframework.boot.SpringApplication.<init>",
    "org.springframework.boot.SpringApplication.run",
    "io.micronaut.runtime.Micronaut.start",
    "io.quarkus.runtime.Quarkus.run",
];

/// Code that is on the way to everything, and the cause of nothing.
const PLUMBING: [&str; 9] = [
    "java.",
    "javax.",
    "jdk.",
    "sun.",
    "com.sun.",
    "org.springframework.boot.loader.",
    "org.springframework.boot.Coldstart",
    "io.quarkus.bootstrap.runner.",
    "dev.coldstart.",
];

/// Spring's code that only calls others' or serves them, and that nobody would open or remove.
const DISPATCH: [&str; 9] = [
    "org.springframework.beans.factory.support.",
    "org.springframework.context.support.",
    "org.springframework.context.event.",
    "org.springframework.core.",
    "org.springframework.util.",
    "org.springframework.asm.",
    "org.springframework.boot.SpringApplication",
    "org.springframework.boot.context.event.",
    "org.springframework.boot.web.servlet.context.ServletWebServerApplicationContext.refresh",
];

/// Where a pool of database connections is filled.
const OPENS_POOL: [&str; 4] = [
    "com.zaxxer.hikari.pool.HikariPool.<init>",
    "org.apache.tomcat.jdbc.pool.ConnectionPool.init",
    "org.apache.commons.dbcp2.BasicDataSource.createDataSource",
    "com.alibaba.druid.pool.DruidDataSource.init",
];

/// The JDK's insides, which say less than the call that led to them.
const INTERNAL: [&str; 6] = [
    "jdk.",
    "sun.",
    "com.sun.",
    "java.lang.invoke.",
    "java.lang.reflect.",
    "java.util.concurrent.locks.",
];

pub fn is_plumbing(frame: &Frame) -> bool {
    is_among(frame, &PLUMBING)
}

/// The frames inside the sample's own step, innermost first.
pub fn inside_step<'a, 's>(stack: &'s [&'a Frame]) -> &'s [&'a Frame] {
    let border = stack.iter().skip(1).position(|frame| STEP_BORDERS.contains(&frame.name()));
    border.map_or(stack, |border| &stack[..=border])
}

/// Those that have a source, innermost first.
fn telling<'a>(stack: &[&'a Frame]) -> impl DoubleEndedIterator<Item = &'a Frame> + Clone {
    inside_step(stack).iter().copied().filter(|it| !is_plumbing(it) && it.location().is_some())
}

/// Where nothing else tells, the application is the package of the outermost frame.
fn is_own(class: &str, stack: &[&Frame], catalog: &Catalog) -> bool {
    let main = stack.last().filter(|_| catalog.own_package.is_none());
    let main = main.filter(|frame| !is_plumbing(frame) && frame.function() == "main");
    libraries::is_own(class, catalog)
        || main.is_some_and(|main| is_in_package(class, package_of(main.module())))
}

pub fn nearest<'a>(stack: &[&'a Frame], catalog: &Catalog) -> Option<Nearest<'a>> {
    let own = telling(stack).find(|frame| is_own(frame.module(), stack, catalog));
    Some(Nearest { frame: own.or(telling(stack).next())?, is_own: own.is_some() })
}

pub fn sites<'a>(stack: &[&'a Frame], catalog: &Catalog<'a>) -> Vec<Option<Site<'a>>> {
    let site = |&frame: &&'a Frame| {
        let (class, has_source) = (frame.module(), frame.location().is_some());
        let (whose, library) = if is_plumbing(frame) {
            (Whose::Runtime, STANDARD_LIBRARY)
        } else if !is_own(class, stack, catalog) {
            (Whose::Library, library_of(class, catalog))
        } else if has_source {
            (if frame.function() == "main" { Whose::Main } else { Whose::Own }, OWN)
        } else {
            return None;
        };
        let short = [class.rsplit('.').next().unwrap_or(class), written_in(frame.function())];
        let package = (!is_among(frame, &INTERNAL)).then(|| package_of(class));
        let runs_once = frame.function() == "<clinit>";
        let site = Site { frame, whose, library, short, package, runs_once };
        (has_source || !class.contains("$$")).then_some(site)
    };
    stack.iter().map(site).collect()
}

/// For a lambda, the method in whose text it stands.
fn written_in(function: &str) -> &str {
    match function.strip_prefix("lambda$").and_then(|it| it.split('$').next()) {
        Some("new") => "<init>",
        Some("static") => "<clinit>",
        Some(method) => method,
        None => function,
    }
}

/// The nearest own method. Without one, the call by which the library that is running was entered.
pub fn charge<'a>(stack: &[&'a Frame], catalog: &Catalog<'a>) -> Option<Charge<'a>> {
    if let Some(frame) = cause::verifier(stack) {
        let library = catalog.signed().unwrap_or("JDK");
        return Some(Charge { frame, library, first_use: Some("a signed jar's first use") });
    }
    let nearest = nearest(stack, catalog)?;
    let mut below_own = telling(stack).take_while(|it| !nearest.is_own || *it != nearest.frame);
    if let Some(frame) = below_own.find(|it| OPENS_POOL.contains(&it.name())) {
        let library = library_of(frame.module(), catalog);
        return Some(Charge { frame, library, first_use: Some("the pool's first connection") });
    }
    if nearest.is_own {
        return Some(Charge { frame: nearest.frame, library: OWN, first_use: None });
    }
    let mut working = telling(stack).filter(|frame| !is_among(frame, &DISPATCH));
    let entry = working.clone().next().and_then(|innermost| {
        let [root, library] =
            [root_package(innermost.module()), library_of(innermost.module(), catalog)];
        working.rfind(|it| {
            root_package(it.module()) == root && library_of(it.module(), catalog) == library
        })
    });
    let frame = entry.or(telling(stack).next_back())?;
    Some(Charge { frame, library: library_of(frame.module(), catalog), first_use: None })
}
