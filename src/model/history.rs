//! A baseline, and the entries of its history. They keep WireDoctor's names and milliseconds.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{Clock, Nanos, RuntimeKind, SourceKind, Summary, Totals, WIREDOCTOR, Work};

/// Raised only when an older coldstart would misread the file. New fields do not raise it.
pub const BASELINE_VERSION: u32 = 1;

/// A time that is written in milliseconds, whole where it can be.
#[derive(Clone, Copy, Debug, PartialEq, JsonSchema)]
#[schemars(description = "")]
pub struct Millis(#[schemars(with = "f64")] pub Nanos);

impl Serialize for Millis {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.0 % 1_000_000 {
            0 => serializer.serialize_i64(self.0.0 / 1_000_000),
            _ => serializer.serialize_f64(self.0.as_millis_f64()),
        }
    }
}

impl Millis {
    /// For a field that holds nanoseconds.
    pub fn write<S: Serializer>(nanos: &i64, serializer: S) -> Result<S::Ok, S::Error> {
        Self(Nanos(*nanos)).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Millis {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        f64::deserialize(deserializer).map(|millis| Self(Nanos((millis * 1e6).round() as i64)))
    }
}

/// One write of a baseline. What is not known is left out.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// Milliseconds since 1970.
    pub timestamp: Option<i64>,
    /// The median time to ready, on `clock`.
    pub total_startup_ms: Option<Millis>,
    /// Beans with at least 100 ms of self time; in WireDoctor's entries, of total time.
    pub slow_bean_count: Option<u64>,
    /// The number of bean definitions.
    pub bean_count: Option<u64>,
    /// Absent means `application`.
    pub clock: Option<Clock>,
    pub application_ms: Option<Millis>,
    pub runs: Option<usize>,
    pub min_ms: Option<Millis>,
    pub max_ms: Option<Millis>,
    /// Absent means `wiredoctor`.
    pub source: Option<String>,
    pub commit: Option<String>,
    pub note: Option<String>,
    /// `python`, `node` or `go`, and its version.
    #[serde(default, skip_serializing_if = "RuntimeKind::is_unnamed")]
    #[schemars(with = "Option<String>")]
    pub runtime: RuntimeKind,
    pub runtime_version: Option<String>,
    pub jdk: Option<String>,
    pub boot: Option<String>,
    /// The largest self times, by label.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub top_self_ms: BTreeMap<String, Millis>,
    #[serde(default, skip_serializing_if = "Work::is_unknown")]
    pub work: Work,
    /// Names the conditions that move its counts, which compare only with those of the same name.
    pub counted_under: Option<String>,
    #[serde(default, skip_serializing_if = "Totals::is_unknown")]
    pub totals: Totals,
    /// The same for what moves its CPU time and its memory.
    pub machine: Option<String>,
    /// Fields that another tool or a later version wrote. They survive a rewrite.
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

impl Entry {
    /// How many self times an entry keeps.
    pub const TOP: usize = 15;

    pub fn clock(&self) -> Clock {
        self.clock.unwrap_or(Clock::Application)
    }

    pub fn time_on(&self, clock: Clock) -> Option<Nanos> {
        let time = match clock {
            _ if clock == self.clock() => self.total_startup_ms,
            Clock::Application => self.application_ms,
            Clock::Process => None,
        };
        time.map(|time| time.0).filter(|time| *time > Nanos::ZERO)
    }

    /// As for a [`Summary`].
    pub fn lacks_its_zero(&self) -> bool {
        self.clock() == Clock::Application && self.source == Some(SourceKind::Events.to_string())
    }

    /// WireDoctor's count has its own few beans in it.
    pub fn counts_beans_like(&self, other: &Self) -> bool {
        let is_wiredoctors = |it: &Self| it.source.as_deref().is_none_or(|it| it == WIREDOCTOR);
        is_wiredoctors(self) == is_wiredoctors(other)
    }
}

/// A committed file that later runs are held against: coldstart's, or WireDoctor's.
#[derive(Clone, Debug, Default)]
pub struct Baseline {
    /// None in a file that has only a history.
    pub reference: Option<Summary>,
    /// Oldest first.
    pub history: Vec<Entry>,
    pub is_wiredoctors: bool,
    /// The file's other top-level fields, as they were written.
    pub written: Map<String, Value>,
    pub written_reference: Option<Box<RawValue>>,
}

impl Baseline {
    pub const KIND: &str = "baseline";
}
