//! What moves a JVM's counts of work, as `make bench BENCH=unlike` finds it.

use std::collections::BTreeMap;

use super::archive;
use super::environment::{is_archive, jdk_release};
use crate::model::{Environment, Facts, agent_name};

/// Properties that decide how much of its work Spring does at the start.
const SWITCHES: [(&str, &str); 2] =
    [("Spring AOT", "-Dspring.aot.enabled="), ("lazy beans", "-Dspring.main.lazy-initialization=")];

/// Each in words that tell two sides apart. What is not known is left out.
pub fn conditions(facts: &Facts, environment: &Environment) -> BTreeMap<String, String> {
    let option = |name: &str| option(facts, name);
    let on = |is_on: bool| if is_on { "on" } else { "off" }.to_owned();
    let switch = |name| Some(on(option(name)? == "true"));
    let (flags, agents) = (environment.jvm_flags.as_deref(), environment.agents.as_deref());
    let mut all = vec![
        ("JDK", jdk_release(environment).map(|release| release.to_string())),
        ("packaging", environment.packaging.clone()),
        ("archive", flags.map(|flags| archive_in_use(flags, facts).to_owned())),
        ("agents", agents.map(|agents| list(agents.iter().map(|it| agent_name(it))))),
        ("profiles", environment.profiles.as_ref().map(|all| list(all.iter().map(String::as_str)))),
        ("compressed pointers", switch("UseCompressedOops")),
        ("compressed class pointers", switch("UseCompressedClassPointers")),
        ("compact headers", switch("UseCompactObjectHeaders")),
        ("compact strings", switch("CompactStrings")),
        ("object alignment", option("ObjectAlignmentInBytes").map(str::to_owned)),
        ("compiler", compiler(option).map(str::to_owned)),
    ];
    all.extend(SWITCHES.map(|(name, flag)| {
        let value = flags.map(|flags| flags.iter().rev().find_map(|it| it.strip_prefix(flag)));
        (name, value.map(|value| on(value.is_some_and(|it| it.eq_ignore_ascii_case("true")))))
    }));
    all.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}

fn option<'a>(facts: &'a Facts, name: &str) -> Option<&'a str> {
    facts.all("jvm.option").iter().find_map(|it| it.strip_prefix(name)?.strip_prefix('='))
}

/// Its default sizes follow the machine's memory, in which two machines of one kind differ a little.
pub fn heap(facts: &Facts) -> Option<String> {
    let size = |name| {
        let megabytes = option(facts, name)?.parse::<f64>().ok()? / f64::from(1 << 20);
        Some(format!("{:.0} MB", ((megabytes.log2() * 4.0).round() / 4.0).exp2()))
    };
    let is_used = |name: &&str| option(facts, &format!("Use{name}GC")) == Some("true");
    let collector = ["G1", "Serial", "Parallel"].into_iter().find(is_used).unwrap_or("other");
    Some(format!("{} to {}, {collector}", size("InitialHeapSize")?, size("MaxHeapSize")?))
}

fn archive_in_use(flags: &[String], facts: &Facts) -> &'static str {
    match flags.iter().rfind(|flag| is_archive(flag)).filter(|_| !archive::is_denied(facts)) {
        Some(flag) if flag.contains("AOTCache") => "an AOT cache",
        Some(_) => "a CDS archive",
        None => "none",
    }
}

/// Only C2 takes allocations away.
fn compiler<'a>(option: impl Fn(&str) -> Option<&'a str>) -> Option<&'static str> {
    let stops_early =
        option("TieredCompilation") == Some("true") && option("TieredStopAtLevel") != Some("4");
    Some(match option("UseCompiler")? {
        "false" => "none",
        _ if stops_early => "C1 only",
        _ if option("TieredCompilation") == Some("false") => "C2 only",
        _ if option("DoEscapeAnalysis") == Some("false") => "no escape analysis",
        _ => "C1 and C2",
    })
}

fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let all = Vec::from_iter(names).join(", ");
    if all.is_empty() { "none".to_owned() } else { all }
}

#[cfg(test)]
mod tests {
    use crate::made_up;

    fn condition(name: &str, facts: &[&str]) -> Option<String> {
        let facts = [&["jvm.startAt 0"], facts].concat();
        made_up::beans(0, &[("a", 1)], &facts).head.environment.counted_under.remove(name)
    }

    #[test]
    fn each_is_named_by_its_effect_and_not_by_its_flag() {
        let (jit, tiers) = ("jvm.option UseCompiler=true", "jvm.option TieredCompilation=true");
        let cache = "jvm.flag -XX:AOTCache=/a/b.aot";
        for (name, facts, expected) in [
            ("JDK", &["jdk 1.8.0_472"][..], Some("8")),
            ("JDK", &["jdk 17.0.15"], Some("17")),
            ("archive", &[cache, "jvm.sharing true"], Some("an AOT cache")),
            ("archive", &[cache, "jvm.sharing false"], Some("none")),
            ("agents", &["jvm.flag -javaagent:/opt/otel.jar=port=1"], Some("otel.jar")),
            ("compressed pointers", &["jvm.option UseCompressedOops=false"], Some("off")),
            ("compressed pointers", &[], None),
            ("compiler", &[jit, tiers, "jvm.option TieredStopAtLevel=1"], Some("C1 only")),
            ("compiler", &[jit, tiers, "jvm.option TieredStopAtLevel=4"], Some("C1 and C2")),
            ("lazy beans", &["jvm.flag -Dspring.main.lazy-initialization=TRUE"], Some("on")),
            ("lazy beans", &["jvm.flag -Xmx1g"], Some("off")),
        ] {
            assert_eq!(condition(name, facts).as_deref(), expected, "{facts:?}");
        }
    }
}
