//! Numbers and names as a report says them.

use itertools::Itertools;

use crate::model::{Environment, Found, Frame, Nanos, Throttler, agent_name};
use crate::render::document::{Cell, Tone};
use crate::text::phrases::count;

/// What the columns of a table call the two sides of a comparison.
pub type Titles = [&'static str; 2];

/// Of a step. It may be a program's last, which exits from inside it.
pub const STILL_OPEN: &str = "still open at the end";

/// The longest of Spring's own step names fits in this.
const LONGEST_LABEL: usize = 46;

pub fn mebibytes(bytes: u64) -> String {
    format!("{} MiB", bytes.div_ceil(1 << 20))
}

/// A hash as git shortens it. Any other name stays whole.
pub fn commit(id: &str) -> String {
    let is_hash = id.len() >= 40 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_hash { &id[..7] } else { id }.to_owned()
}

/// In UTC, so that a report reads the same everywhere.
pub fn date(epoch_millis: Option<i64>) -> String {
    let time = epoch_millis.and_then(|millis| jiff::Timestamp::from_millisecond(millis).ok());
    time.map_or("an unknown day".to_owned(), |time| time.strftime("%Y-%m-%d").to_string())
}

pub fn found(Found { file, age_seconds }: &Found) -> String {
    format!("Using {file}, recorded {} ago.", age(*age_seconds))
}

fn age(seconds: i64) -> String {
    let seconds = seconds.max(0).unsigned_abs();
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (length, unit) =
        units.into_iter().find(|(length, _)| seconds >= *length).unwrap_or((1, "second"));
    count(seconds / length, unit)
}

pub fn time_cell(time: Nanos, tone: Tone) -> Cell {
    Cell::Text(time.to_string(), tone)
}

pub fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if percent > 0.0 && percent < 0.5 => "<1%".to_owned(),
        percent => format!("{percent:.0}%"),
    }
}

/// A ratio as the change that it is: 1.1 is +10.0%.
pub fn change(ratio: f64) -> String {
    format!("{:+.1}%", (ratio - 1.0) * 100.0)
}

pub fn interval(interval: Option<(f64, f64)>) -> String {
    interval.map_or(String::new(), |(low, high)| format!("{} to {}", change(low), change(high)))
}

/// The words as a shell would need them.
pub fn command(words: &[String]) -> String {
    words.iter().map(|word| crate::text::shell::quote(word)).join(" ")
}

/// Shortens the packages of a long class name, as a Java log does: `o.s.boot.SpringApplication`.
pub fn label(label: &str) -> String {
    let excess = label.len().saturating_sub(LONGEST_LABEL);
    // A bean of properties is called `prefix-a.Class`.
    match label.rsplit_once('-') {
        Some((prefix, class)) => format!("{prefix}-{}", shortened(class, excess)),
        None => shortened(label, excess),
    }
}

fn shortened(label: &str, mut excess: usize) -> String {
    let is_package = |part: &&str| {
        !part.is_empty() && part.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
    };
    let parts: Vec<&str> = label.split('.').collect();
    let packages = parts.iter().copied().take_while(is_package).count();
    let is_class = parts.get(packages).is_some_and(|part| part.contains(char::is_uppercase));
    if !is_class {
        return label.to_owned();
    }
    let mut parts = parts.iter().enumerate().map(|(index, part)| {
        if index >= packages || excess == 0 {
            return *part;
        }
        excess = excess.saturating_sub(part.len() - 1);
        &part[..1]
    });
    parts.join(".")
}

/// The same for a frame, whose file and line stay.
pub fn frame(frame: &Frame) -> String {
    label(frame.name()) + &frame.location().map(|at| format!("({at})")).unwrap_or_default()
}

pub fn throttler(by: Throttler) -> &'static str {
    match by {
        Throttler::Cgroup => "in a control group",
        Throttler::Pause => "by pausing it",
    }
}

pub fn fatal_cycle(beans: &[&str]) -> String {
    format!("A cycle broke the start: {}", beans.join(" → "))
}

/// The facts that a person checks first, on one line.
pub fn environment(environment: &Environment) -> String {
    let profiles = environment.profiles.as_ref().filter(|all| !all.is_empty());
    let agents = environment.agents.as_ref().filter(|all| !all.is_empty());
    let runtime = crate::runtime::of(environment.runtime).words().title;
    join([
        environment.runtime_version.as_ref().map(|version| format!("{runtime} {version}")),
        environment.boot.as_ref().map(|boot| format!("Boot {boot}")),
        environment.jdk.as_ref().map(|jdk| format!("JDK {jdk}")),
        environment.packaging.clone(),
        environment.launcher.as_ref().map(|launcher| format!("started by {launcher}")),
        profiles.map(|profiles| format!("profiles {}", profiles.join(","))),
        agents.map(|all| format!("with {}", all.iter().map(|flag| agent_name(flag)).join(", "))),
        environment.sampling.as_ref().map(|how| format!("sampled {how}")),
        environment.processors.map(|number| count(number, "processor")),
    ])
}

pub fn join(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().filter(|part| !part.is_empty()).join(" · ")
}

pub fn label_cell(name: &str) -> Cell {
    Cell::name(label(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_class_names_are_shortened() {
        let class = "org.springframework.context.annotation.ConfigurationClassPostProcessor";
        assert_eq!(label(class), "o.s.c.a.ConfigurationClassPostProcessor");
        assert_eq!(
            label("spring.datasource-org.springframework.boot.jdbc.DataSourceProperties"),
            "spring.datasource-o.s.b.j.DataSourceProperties"
        );
        for kept in ["com.example.Short", "spring.boot.application.a-very-long-step-name-indeed"] {
            assert_eq!(label(kept), kept);
        }
    }
}
