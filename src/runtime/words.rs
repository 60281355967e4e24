//! What a runtime's users call its parts.

use crate::model::{Measure, RuntimeKind};

#[derive(Debug, PartialEq)]
pub struct Words {
    pub kind: RuntimeKind,
    pub title: &'static str,
    /// What `loaded` counts: one, and several.
    pub loaded: [&'static str; 2],
    /// Whether its reports have a column for them.
    pub has_beans: bool,
}

impl Words {
    pub const JVM: Self = Self {
        kind: RuntimeKind::Jvm,
        title: "JDK",
        loaded: ["class", "classes"],
        has_beans: true,
    };
    pub const OTHER: Self = Self { kind: RuntimeKind::Other, ..Self::JVM };

    pub const fn of_modules(kind: RuntimeKind, title: &'static str) -> Self {
        Self { kind, title, loaded: ["module", "modules"], has_beans: false }
    }

    pub fn noun(&self, count: i64) -> &'static str {
        self.loaded[usize::from(count.abs() != 1)]
    }

    /// A measure is defined in the JVM's words.
    pub fn name_of(&self, measure: Measure) -> String {
        measure.definition().name.replace(Self::JVM.loaded[1], self.loaded[1])
    }

    pub fn title_of(&self, measure: Measure) -> &'static str {
        let is_own = measure == Measure::Loaded && self.loaded != Self::JVM.loaded;
        if is_own { "Steps, by what they load" } else { measure.definition().title }
    }
}
