//! The names of classes and packages.

use crate::model::Bean;

/// In order: a lambda's counter and address, a generated subclass, an identity hash, a generated
/// bean's counter, and a proxy's number.
pub const GENERATED: [&str; 5] = [
    r"(\$\$Lambda)[$/][0-9a-fx$/.]*",
    r"\$\$[A-Za-z]+\$\$[0-9a-f]+",
    r"@[0-9a-f]{4,8}\b",
    r"#[0-9]+\b|#[0-9a-f]{6,8}\b",
    r"(\$Proxy)[0-9]+",
];
/// A bean of a standard type, such as `DataSource`, belongs to whoever declares it.
const STANDARD: [&str; 3] = ["java.", "javax.", "jakarta."];

/// Packages that hold many unrelated libraries, which one more segment tells apart.
const UMBRELLAS: [&str; 9] = [
    "org.springframework",
    "org.apache",
    "org.eclipse",
    "com.google",
    "com.github",
    "com.fasterxml",
    "io.github",
    "software.amazon",
    "org.glassfish",
];

/// Stops at the first capital, so that a member such as `a.b.Outer.inner` is in `a.b`.
pub fn package_of(class: &str) -> &str {
    let bytes = class.as_bytes();
    let is_class_start = |dot: &usize| bytes.get(dot + 1).is_some_and(u8::is_ascii_uppercase);
    let dot = memchr::memchr_iter(b'.', bytes).find(is_class_start);
    &class[..dot.or_else(|| memchr::memrchr(b'.', bytes)).unwrap_or_default()]
}

/// What tells its makers apart, such as `org.hibernate` or `org.apache.catalina`.
pub fn root_package(class: &str) -> &str {
    root_of(package_of(class))
}

/// The same of a package.
pub fn root_of(package: &str) -> &str {
    let mut ends = package.match_indices('.').map(|(end, _)| end).skip(1);
    let mut next = || &package[..ends.next().unwrap_or(package.len())];
    match next() {
        root if UMBRELLAS.contains(&root) => next(),
        root => root,
    }
}

/// That of the main class, widened to hold the beans of the same makers that no auto-configuration brings.
pub fn own_package<'a>(main_class: &'a str, beans: &[Bean]) -> &'a str {
    let (mut own, root) = (package_of(main_class), root_package(main_class));
    let declared = beans.iter().filter(|bean| bean.auto_configuration.is_none());
    let classes = declared.filter_map(|bean| bean.declared_in.as_deref().or(bean.class.as_deref()));
    for class in classes.filter(|it| root_package(it) == root && !it.contains("AutoConfiguration"))
    {
        while !is_in_package(class, own) && own.len() > root.len() {
            own = own.rsplit_once('.').map_or(root, |(outer, _)| outer);
        }
    }
    own
}

/// Or in a package below it.
pub fn is_in_package(class: &str, package: &str) -> bool {
    is_within(package_of(class), package)
}

pub fn is_within(package: &str, outer: &str) -> bool {
    package.strip_prefix(outer).is_some_and(|below| below.is_empty() || below.starts_with('.'))
}

pub fn is_standard(class: &str) -> bool {
    STANDARD.iter().any(|prefix| class.starts_with(prefix))
}

/// A package of at least two lower-case segments, which a bean named `orders.cache` does not have.
pub fn is_class(name: &str) -> bool {
    let package = package_of(name);
    package.contains('.') && !package.contains(|c: char| c.is_uppercase() || c.is_whitespace())
}

/// Without the package, and with `.` for `$`, as `/actuator/conditions` names a class.
pub fn short_name(name: &str) -> String {
    let package = package_of(name.split('#').next().unwrap_or_default());
    let is_package = !package.contains(char::is_uppercase);
    name[if is_package { package.len() } else { 0 }..].trim_start_matches('.').replace('$', ".")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_own_package_widens_only_to_scanned_beans_of_the_same_makers() {
        for (main, class, auto, own) in [
            ("com.shop.eu.app.Main", "com.shop.eu.billing.Ledger", None, "com.shop.eu"),
            ("com.shop.app.Main", "com.shop.app.web.Home", None, "com.shop.app"),
            ("com.shop.app.Main", "com.shop.starter.Audit", Some("a.Auto"), "com.shop.app"),
            ("com.shop.app.Main", "com.shopping.Cart", None, "com.shop.app"),
            ("io.github.ann.app.Main", "io.github.bob.Lib", None, "io.github.ann.app"),
            ("Main", "a.B", None, ""),
        ] {
            let (class, auto_configuration) = (Some(class.into()), auto.map(String::from));
            let beans = [Bean { class, auto_configuration, ..Bean::default() }];
            assert_eq!(own_package(main, &beans), own, "{beans:?}");
        }
    }
}
