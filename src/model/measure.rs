//! What is counted for a run and for its steps. A measure is defined here, and has its source in
//! `analysis/profile/measures.rs`.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Nanos;

/// Named as its field in `work`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema,
)]
pub enum Measure {
    #[default]
    #[serde(rename = "totalNs")]
    Time,
    #[serde(rename = "allocatedBytes")]
    Allocated,
    #[serde(rename = "loaded")]
    Loaded,
    #[serde(rename = "cpuNs")]
    Cpu,
    #[serde(rename = "blockedNs")]
    Blocked,
    #[serde(rename = "queuedNs")]
    Queued,
    /// These are known only of a whole start.
    #[serde(rename = "peakMemoryBytes")]
    Memory,
    #[serde(rename = "readBytes")]
    Read,
    #[serde(rename = "pageFaults")]
    Faults,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Nanos,
    Bytes,
    Count,
}

pub struct MeasureDefinition {
    pub name: &'static str,
    /// Of a table of steps.
    pub title: &'static str,
    pub unit: Unit,
}

impl Measure {
    /// Those that a step can have, but for time, which every source has.
    pub const WORK: [Self; 5] =
        [Self::Allocated, Self::Loaded, Self::Cpu, Self::Blocked, Self::Queued];

    pub fn definition(self) -> MeasureDefinition {
        let (name, title, unit) = match self {
            Self::Time => ("time", "Steps, by self time", Unit::Nanos),
            Self::Allocated => ("allocation", "Steps, by allocation", Unit::Bytes),
            Self::Loaded => ("classes loaded", "Steps, by classes loaded", Unit::Count),
            Self::Cpu => ("CPU time", "Steps, by CPU time", Unit::Nanos),
            Self::Blocked => ("blocked time", "Steps, by blocked time", Unit::Nanos),
            Self::Queued => ("wait for a processor", "Steps, by wait for a processor", Unit::Nanos),
            Self::Memory => ("memory", "", Unit::Bytes),
            Self::Read => ("bytes read", "", Unit::Bytes),
            Self::Faults => ("page faults", "", Unit::Count),
        };
        MeasureDefinition { name, title, unit }
    }

    /// Its amount, where time is kept beside the work.
    pub fn pick(self, time: Option<Nanos>, work: &Work) -> Option<i64> {
        if self == Self::Time { Some(time?.0) } else { work.get(self) }
    }

    /// To what a baseline stores, so that most of its lines stay as they are.
    pub fn rounded(self, amount: i64) -> i64 {
        let unit = match self {
            Self::Time => 1,
            Self::Allocated | Self::Memory | Self::Read => 100_000,
            Self::Loaded | Self::Faults => 10,
            Self::Cpu => 1_000_000,
            Self::Blocked | Self::Queued => 10_000_000,
        };
        Nanos(amount).rounded_to(Nanos(unit)).0
    }

    /// For a sentence. `{:+}` gives a change its sign.
    pub fn amount(self, amount: i64) -> Box<dyn fmt::Display> {
        match self.definition().unit {
            Unit::Nanos => Box::new(Nanos(amount)),
            Unit::Count => Box::new(amount),
            Unit::Bytes if amount.unsigned_abs() < 9_950_000 => {
                Box::new(scaled(amount, 1e6, 1, " MB"))
            }
            Unit::Bytes => Box::new(scaled(amount, 1e6, 0, " MB")),
        }
    }

    /// For a table, in milliseconds, megabytes or as a count. It takes `{:+}` too.
    pub fn figure(self, amount: i64) -> impl fmt::Display {
        match self.definition().unit {
            Unit::Nanos => scaled(amount, 1e6, 2, ""),
            Unit::Bytes => scaled(amount, 1e6, 1, ""),
            Unit::Count => scaled(amount, 1.0, 0, ""),
        }
    }
}

fn scaled(amount: i64, unit: f64, places: usize, suffix: &'static str) -> impl fmt::Display {
    fmt::from_fn(move |f| match f.sign_plus() {
        true => write!(f, "{:+.places$}{suffix}", amount as f64 / unit),
        false => write!(f, "{:.places$}{suffix}", amount as f64 / unit),
    })
}

/// What a start or a step did. A stored file leaves out what is not known.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "StoredWork")]
pub struct Work {
    pub allocated_bytes: Option<i64>,
    pub loaded: Option<i64>,
    pub cpu_ns: Option<i64>,
    pub queued_ns: Option<i64>,
    pub blocked_ns: Option<i64>,
}

impl Work {
    /// A step that computes for less is mostly noise.
    pub const LEAST_CPU: Nanos = Nanos::from_millis(5);

    /// A negative amount is from a damaged file, and counts as unknown.
    pub fn get(&self, measure: Measure) -> Option<i64> {
        let amount = match measure {
            Measure::Time | Measure::Memory | Measure::Read | Measure::Faults => None,
            Measure::Allocated => self.allocated_bytes,
            Measure::Loaded => self.loaded,
            Measure::Cpu => self.cpu_ns,
            Measure::Queued => self.queued_ns,
            Measure::Blocked => self.blocked_ns,
        };
        amount.filter(|amount| *amount >= 0)
    }

    pub fn from_fn(amount: impl Fn(Measure) -> Option<i64>) -> Self {
        Self {
            allocated_bytes: amount(Measure::Allocated),
            loaded: amount(Measure::Loaded),
            cpu_ns: amount(Measure::Cpu),
            queued_ns: amount(Measure::Queued),
            blocked_ns: amount(Measure::Blocked),
        }
    }

    pub fn is_unknown(&self) -> bool {
        *self == Self::default()
    }

    pub fn rounded(self) -> Self {
        Self::from_fn(|measure| Some(measure.rounded(self.get(measure)?)))
    }

    /// Most steps do too little to matter, and the wait for a processor is the machine's.
    pub fn of_stored_step(self) -> Self {
        let rounded = Self { queued_ns: None, ..self.rounded() };
        Self::from_fn(|measure| {
            let least = if measure == Measure::Cpu { Self::LEAST_CPU.0 } else { 1 };
            rounded.get(measure).filter(|amount| *amount >= least)
        })
    }

    /// Each measure is known if either knows it.
    pub fn plus(self, other: Self) -> Self {
        Self::from_fn(|it| {
            self.get(it).into_iter().chain(other.get(it)).reduce(i64::saturating_add)
        })
    }

    /// Its own amounts, and the other's for what it does not know.
    pub fn or(self, other: Self) -> Self {
        Self::from_fn(|measure| self.get(measure).or(other.get(measure)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_are_said_in_megabytes() {
        let said = [29_400_000, 9_949_999, -1_260_000]
            .map(|it| format!("{:+}", Measure::Allocated.amount(it)));
        assert_eq!(said, ["+29 MB", "+9.9 MB", "-1.3 MB"]);
    }
}
