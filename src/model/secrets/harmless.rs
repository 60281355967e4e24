//! What a file that is committed may keep of a JVM's flag. No pattern knows every secret, so here a value stays only
//! if it is known to be none.

use super::patterns::is_secret_key;
use crate::text::printable::MASK;

/// The values of the switches that change a start. One of so few words hides nothing.
const WORDS: &str = "true false on off yes no none auto default enabled disabled always never lazy deferred eager \
                     servlet reactive create create-drop update validate trace debug info warn error utf-8 \
                     dev development test staging prod production local";

const PROFILES: [&str; 4] = [
    "-Dspring.profiles.active",
    "-Dspring.profiles.include",
    "-Dquarkus.profile",
    "-Dmicronaut.environments",
];

/// How the flags begin that name modules and packages.
const OF_MODULES: [&str; 3] = ["--add-", "--enable-", "--limit-"];

/// The flag's name always stays.
pub fn harmless_flag(flag: &str) -> String {
    match flag.split_once('=') {
        _ if !flag.starts_with(['-', '+']) => MASK.to_owned(),
        Some((name, value)) if !is_harmless(name, value) => format!("{name}={MASK}"),
        _ => super::masked(flag),
    }
}

fn is_harmless(name: &str, value: &str) -> bool {
    let is_made_of = |text: &str, is: fn(&u8) -> bool| text.as_bytes().iter().all(is);
    let is_plain = |part: &str| {
        // A property's longer number may be a PIN.
        (part.len() <= 2 && is_made_of(part, u8::is_ascii_digit))
            || WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(part))
    };
    let is_amount = |text: &str| {
        let number = text.strip_suffix(|unit| "kmgtKMGT".contains(unit)).unwrap_or(text);
        is_made_of(number, |it| it.is_ascii_digit() || *it == b'.')
    };
    let is_profile = |text: &str| {
        let name = text.strip_suffix(|it: char| it.is_ascii_digit()).unwrap_or(text);
        is_made_of(name, |it| it.is_ascii_lowercase() || b"-_".contains(it))
    };
    match name {
        // A password can be `test`.
        _ if is_secret_key(name) => false,
        _ if PROFILES.contains(&name) => value.split(',').all(is_profile),
        _ if OF_MODULES.iter().any(|start| name.starts_with(start)) => true,
        _ => value.split(',').all(is_plain) || (name.starts_with("-XX:") && is_amount(value)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_tells_two_starts_apart_stays() {
        for flag in [
            "-Xmx512m",
            "-Xshare:off",
            "-XX:+UseSerialGC",
            "-XX:MaxRAMPercentage=75.0",
            "-XX:MaxMetaspaceSize=256m",
            "-Dspring.main.lazy-initialization=TRUE",
            "-Dspring.data.jpa.repositories.bootstrap-mode=deferred",
            "-Dspring.profiles.active=eu-west,h2",
            "-Dpool.size=16",
            "-Dflag",
            "--add-opens=java.base/java.lang=ALL-UNNAMED",
            "-javaagent:.../otel.jar",
        ] {
            assert_eq!(harmless_flag(flag), flag);
        }
    }

    #[test]
    fn any_other_value_goes() {
        for (name, value) in [
            ("-Dpin", "4711"),
            ("-Ddb.password", "test"),
            ("-Dhook", "https://host/a"),
            ("-Dspring.aot.enabled", "true,k7"),
            ("-Dquarkus.profile", "Zq81x"),
            ("-javaagent:.../x.jar", "abc"),
            ("-agentlib:jdwp", "transport=dt_socket"),
            ("-XX:OnError", "curl host/abc"),
        ] {
            let stored = harmless_flag(&format!("{name}={value}"));
            assert_eq!(stored, format!("{name}={MASK}"));
            assert_eq!(harmless_flag(&stored), stored);
        }
        assert_eq!(harmless_flag("rest of a value"), MASK);
    }
}
