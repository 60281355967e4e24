//! What a runtime's users call its parts.

use crate::model::Measure;

#[derive(Debug, PartialEq)]
pub struct Words {
    /// As in the JSON.
    pub name: &'static str,
    pub title: &'static str,
    /// What `loaded` counts: one, and several.
    pub loaded: [&'static str; 2],
}

impl Words {
    pub const JVM: Self = Self { name: "jvm", title: "JDK", loaded: ["class", "classes"] };
    pub const OTHER: Self = Self { name: "other", ..Self::JVM };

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
