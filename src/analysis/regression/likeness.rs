//! Where two recordings were not made alike.

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{Summary, secrets};

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Difference {
    pub name: &'static str,
    pub before: String,
    pub after: String,
}

const NONE: &str = "none";

/// A fact that one side does not know is no difference.
pub fn differences(before: &Summary, after: &Summary) -> Vec<Difference> {
    // Only a baseline is rounded. What it does not keep of a flag is left out of the other side too.
    let has_baseline = before.resolution.or(after.resolution).is_some();
    let [before, after] = [before, after].map(|side| {
        let mut environment = side.environment.clone();
        let flags = [&mut environment.jvm_flags, &mut environment.agents].into_iter().flatten();
        for flag in flags.flatten().filter(|_| has_baseline) {
            *flag = secrets::harmless_flag(flag);
        }
        environment.facts(&side.source)
    });
    let differing = before.into_iter().zip(after).filter_map(|((name, before), (_, after))| {
        let (before, after) = (before?, after?);
        // Of two long lists of flags, only what the other lacks is worth reading.
        let only_in = |one: &[String], other: &[String]| {
            let own: Vec<_> = one.iter().filter(|word| !other.contains(word)).cloned().collect();
            if own.is_empty() { NONE.to_owned() } else { own.join(" ") }
        };
        let (before, after) = (only_in(&before, &after), only_in(&after, &before));
        (before != after).then_some(Difference { name, before, after })
    });
    differing.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Environment;

    fn with(jdk: Option<&str>, flags: &[&str]) -> Summary {
        let jvm_flags = Some(flags.iter().map(|flag| flag.to_string()).collect());
        let environment =
            Environment { jdk: jdk.map(str::to_owned), jvm_flags, ..Default::default() };
        Summary { environment, ..Summary::default() }
    }

    #[test]
    fn of_two_lists_only_what_differs_is_named() {
        let found = differences(&with(None, &["-Xss1m"]), &with(None, &["-Xmx1g", "-Xss1m"]));
        let expected =
            Difference { name: "JVM flags", before: "none".into(), after: "-Xmx1g".into() };
        assert_eq!(found, [expected]);
    }

    #[test]
    fn a_fact_that_one_side_lacks_is_no_difference() {
        assert_eq!(differences(&with(None, &[]), &with(Some("25"), &[])), []);
        assert_eq!(differences(&with(Some("17"), &[]), &with(Some("25"), &[]))[0].name, "JDK");
    }
}
