//! What Kubernetes is told about a container's start.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::{Cpus, Nanos};

/// When a probe gives up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Patience {
    pub initial_delay_seconds: u32,
    pub period_seconds: u32,
    pub failure_threshold: u32,
}

/// A container's settings as they are.
#[derive(Clone, Debug, Default)]
pub struct Pod {
    /// The probe that can kill a start, with its key.
    pub killer: Option<(&'static str, Patience)>,
    /// How one of its probes asks, such as `httpGet` and its fields.
    pub handler: Option<Value>,
    pub limit: Option<Cpus>,
}

impl Patience {
    pub const KEYS: [&str; 3] = ["initialDelaySeconds", "periodSeconds", "failureThreshold"];

    /// In the order of the keys. To Kubernetes 0 means the default too.
    pub fn of(values: [Option<u32>; 3]) -> Self {
        let [delay, period, threshold] = values.map(|it| it.filter(|it| *it > 0));
        Self {
            initial_delay_seconds: delay.unwrap_or(0),
            period_seconds: period.unwrap_or(10),
            failure_threshold: threshold.unwrap_or(3),
        }
    }

    /// The soonest and the latest that its last try comes. The first may come at any time within a period.
    pub fn last_try(self) -> [Nanos; 2] {
        let after = |periods: u32| i64::from(periods).saturating_mul(self.period_seconds.into());
        [self.failure_threshold - 1, self.failure_threshold].map(|periods| {
            Nanos::from_secs(after(periods).saturating_add(self.initial_delay_seconds.into()))
        })
    }
}

impl FromStr for Patience {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let advice = || format!("write KEY=N with commas between, of {}", Self::KEYS.join(", "));
        let mut values = [None; 3];
        for setting in text.split(',') {
            let (key, value) = setting.split_once(['=', ':']).ok_or_else(advice)?;
            let at = Self::KEYS.iter().position(|it| it.eq_ignore_ascii_case(key.trim()));
            values[at.ok_or_else(advice)?] = Some(value.trim().parse().map_err(|_| advice())?);
        }
        Ok(Self::of(values))
    }
}
