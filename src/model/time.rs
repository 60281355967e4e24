//! Time as whole nanoseconds.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};
use std::str::FromStr;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A length of time, or an instant counted from the start of a run, in nanoseconds.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct Nanos(pub i64);

impl Nanos {
    pub const ZERO: Self = Self(0);
    pub const MAX: Self = Self(i64::MAX);

    pub const fn from_millis(millis: i64) -> Self {
        Self(millis.saturating_mul(1_000_000))
    }

    pub const fn from_secs(seconds: i64) -> Self {
        Self(seconds.saturating_mul(1_000_000_000))
    }

    /// The wall clock's time.
    pub fn since_1970() -> Self {
        std::time::UNIX_EPOCH.elapsed().unwrap_or_default().into()
    }

    /// No time, for an instant that is before `zero`.
    pub fn since(self, zero: Self) -> Self {
        (self - zero).max(Self::ZERO)
    }

    pub fn as_millis_f64(self) -> f64 {
        self.0 as f64 / 1e6
    }

    /// The fraction of `whole` that this is; nothing is a share of no time.
    pub fn share_of(self, whole: Self) -> f64 {
        share(self.0, whole.0)
    }

    /// To the nearest multiple of `unit`.
    pub fn rounded_to(self, unit: Self) -> Self {
        let unit = unit.0.max(1);
        Self(self.0.saturating_add(unit / 2).div_euclid(unit).saturating_mul(unit))
    }

    pub fn to_duration(self) -> Duration {
        Duration::from_nanos(self.0.max(0).unsigned_abs())
    }
}

impl From<Duration> for Nanos {
    fn from(duration: Duration) -> Self {
        Self(duration.as_nanos().try_into().unwrap_or(i64::MAX))
    }
}

// Times come from files that anyone may have written, so arithmetic saturates.
impl Add for Nanos {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Nanos {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl AddAssign for Nanos {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Nanos {
    fn sum<I: Iterator<Item = Self>>(times: I) -> Self {
        times.fold(Self::ZERO, Add::add)
    }
}

/// Three or four significant digits, for use in a sentence. `{:+}` gives a change its sign.
impl fmt::Display for Nanos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let millis = self.as_millis_f64();
        if f.sign_plus() && self.0 >= 0 {
            f.write_str("+")?;
        }
        match millis.abs() {
            99_950.0.. => write!(f, "{:.0} s", millis / 1e3),
            9995.0.. => write!(f, "{:.1} s", millis / 1e3),
            999.5.. => write!(f, "{:.2} s", millis / 1e3),
            99.95.. => write!(f, "{millis:.0} ms"),
            9.995.. => write!(f, "{millis:.1} ms"),
            _ => write!(f, "{millis:.2} ms"),
        }
    }
}

impl FromStr for Nanos {
    type Err = String;

    /// Reads a duration as people write one: `500ms`, `1.5s`, `5m`, `1m 30s`.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text == "0" {
            return Ok(Self::ZERO);
        }
        let duration = text.to_lowercase().parse::<jiff::SignedDuration>().ok();
        match duration.map(|it| i64::try_from(it.as_nanos())) {
            Some(Ok(nanos @ 0..)) => Ok(Self(nanos)),
            _ => Err("write a duration with its unit, such as 500ms, 2s or 5m".to_owned()),
        }
    }
}

/// The fraction of `whole` that an amount is; nothing is a share of nothing.
pub fn share(amount: i64, whole: i64) -> f64 {
    if whole == 0 { 0.0 } else { amount as f64 / whole as f64 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_need_a_unit() {
        for (text, millis) in [("500ms", 500), ("1.5s", 1500), ("5M", 300_000), ("0", 0)] {
            assert_eq!(text.parse(), Ok(Nanos::from_millis(millis)), "{text}");
        }
        for text in ["500", "-2s", "soon", "", "9999999999h"] {
            assert!(text.parse::<Nanos>().is_err(), "{text}");
        }
    }

    #[test]
    fn rounding_never_shows_a_thousand_milliseconds() {
        let shown = [999_600_000, 999_400_000, 12_340_000, 1_234_000].map(|n| Nanos(n).to_string());
        assert_eq!(shown, ["1.00 s", "999 ms", "12.3 ms", "1.23 ms"]);
    }
}
