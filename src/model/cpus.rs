//! A limit on the CPU, and what it did to a start.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Nanos;

/// In thousandths of a processor, as Kubernetes counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cpus(u32);

impl Cpus {
    /// Linux gives no quota of less than a millisecond a period.
    const LEAST: u32 = 10;

    pub const fn from_millis(millis: u32) -> Self {
        Self(millis)
    }

    pub fn as_f64(self) -> f64 {
        f64::from(self.0) / 1000.0
    }

    /// The fewest that can use it up.
    pub fn processors(self) -> u32 {
        self.0.div_ceil(1000)
    }

    pub fn is_whole(self) -> bool {
        self.0.is_multiple_of(1000)
    }
}

impl FromStr for Cpus {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let (number, unit) = text.strip_suffix('m').map_or((text, 1000.0), |number| (number, 1.0));
        let millis = number.parse::<f64>().ok().map(|number| (number * unit).round());
        match millis.filter(|millis| millis.is_finite()) {
            None => Err("write a number of processors, such as 2, 0.5 or 500m"),
            Some(millis) if millis < Self::LEAST.into() => Err("it must be at least 10m"),
            Some(millis) => Ok(Self(millis as u32)),
        }
    }
}

impl fmt::Display for Cpus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_whole() {
            true => write!(f, "{}", self.processors()),
            false => write!(f, "{}m", self.0),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "camelCase")]
pub enum Throttler {
    /// The kernel's quota, in a control group
    Cgroup,
    /// The signals STOP and CONT
    Pause,
}

/// Under a `--cpus` that is less than the processors that the program may run on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Throttling {
    pub by: Throttler,
    /// How long the program stood still with its quota used up. It is part of the wait for a processor.
    #[serde(rename = "throttledNs")]
    pub time: Nanos,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_read_as_kubernetes_and_docker_write_it() {
        let read =
            |text: &str| text.parse::<Cpus>().map(|it| (it.to_string(), it.processors())).ok();
        for (text, said, processors) in
            [("500m", "500m", 1), (".25", "250m", 1), (" 1.5", "1500m", 2), ("2000m", "2", 2)]
        {
            assert_eq!(read(text), Some((said.to_owned(), processors)));
        }
        assert_eq!(["0", "-1", "9m", "0.5m", "500M", "nan", ""].map(read), [const { None }; 7]);
    }
}
