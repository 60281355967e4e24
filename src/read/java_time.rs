//! Instants and durations as Jackson writes them: ISO-8601, or a decimal number.
//!
//! They are read from the JSON's own text, because nineteen digits do not fit an `f64`.

use jiff::{SignedDuration, Timestamp};

use crate::model::Nanos;

/// What a bare number counts, by the decimal places from it to a nanosecond. Jackson writes seconds
/// unless it is told to write no nanoseconds.
#[derive(Clone, Copy)]
pub enum Unit {
    Seconds = 9,
    Millis = 6,
}

/// As seconds, twelve digits would be past the year 5000.
pub fn unit_of_instant(json: &str) -> Unit {
    let text = unquoted(json);
    let is_millis = (12..=13).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_digit());
    if is_millis { Unit::Millis } else { Unit::Seconds }
}

fn unquoted(json: &str) -> &str {
    json.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(json)
}

/// Reads instants. Most of a dump's lie in the same minute as the one before, whose date is not read again.
#[derive(Default)]
pub struct InstantReader {
    minute: Option<(String, Nanos)>,
}

impl InstantReader {
    /// Nanoseconds since 1970.
    pub fn read(&mut self, json: &str) -> Option<Nanos> {
        self.in_utc(unquoted(json)).or_else(|| instant(json))
    }

    fn in_utc(&mut self, text: &str) -> Option<Nanos> {
        let (minute, seconds) =
            text.strip_suffix('Z')?.split_at_checked("2023-10-06T18:56:".len())?;
        let seconds = plain_seconds(seconds)
            .filter(|it| *it < Nanos::from_secs(60) && minute.ends_with(':'))?;
        if self.minute.as_ref().is_none_or(|(known, _)| known != minute) {
            self.minute = Some((minute.to_owned(), instant(&format!("{minute}00Z"))?));
        }
        self.minute.as_ref()?.1.0.checked_add(seconds.0).map(Nanos)
    }
}

fn instant(json: &str) -> Option<Nanos> {
    let text = unquoted(json);
    if text.as_bytes().get(4) != Some(&b'-') {
        return decimal(text, unit_of_instant(text));
    }
    let nanos = text.parse::<Timestamp>().ok()?.as_nanosecond();
    nanos.try_into().ok().map(Nanos)
}

pub fn duration(json: &str, unit: Unit) -> Option<Nanos> {
    let text = unquoted(json);
    if !text.starts_with(['P', 'p']) {
        return decimal(text, unit);
    }
    let seconds = text.strip_prefix("PT").and_then(|it| it.strip_suffix('S'));
    if let Some(seconds) = seconds.and_then(plain_seconds) {
        return Some(seconds);
    }
    // Java signs each part (`PT-1M-2.5S`), where the standard signs the whole.
    let duration: SignedDuration = if text.contains('-') {
        format!("-{}", text.replace('-', "")).parse().ok()?
    } else {
        text.parse().ok()?
    };
    duration.as_nanos().try_into().ok().map(Nanos)
}

/// The seconds of a minute, as Java writes them in nearly every time.
fn plain_seconds(text: &str) -> Option<Nanos> {
    let (whole, fraction) =
        text.as_bytes().split_at(text.bytes().take(3).position(|it| it == b'.')?);
    let (mut digits, missing) =
        (whole.iter().chain(&fraction[1..]), 10usize.checked_sub(fraction.len())?);
    let number = digits
        .try_fold(0, |sum, it| it.is_ascii_digit().then(|| sum * 10 + i64::from(it - b'0')))?;
    (!whole.is_empty() && missing < 9).then(|| Nanos(number * 10i64.pow(missing as u32)))
}

fn decimal(text: &str, unit: Unit) -> Option<Nanos> {
    let (number, exponent) = match text.split_once(['e', 'E']) {
        Some((number, exponent)) => (number, exponent.parse::<i16>().ok()?),
        None => (text, 0),
    };
    let (sign, number) = number.strip_prefix('-').map_or((1, number), |n| (-1, n));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.is_empty() {
        return None;
    }
    let wanted = whole.len() as i64 + i64::from(exponent) + unit as i64;
    let mut digits = whole.chars().chain(fraction.chars());
    let mut nanos = 0i64;
    for _ in 0..wanted {
        let digit = digits.next().map_or(Some(0), |digit| digit.to_digit(10))?;
        nanos = nanos.checked_mul(10)?.checked_add(digit.into())?;
    }
    digits.all(|digit| digit.is_ascii_digit()).then_some(Nanos(sign * nanos))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_in_every_form() {
        for (json, nanos) in [
            (r#""PT0.0898S""#, 89_800_000),
            (r#""PT1M2.5S""#, 62_500_000_000),
            (r#""PT-0.000001S""#, -1_000),
            (r#""PT-1M-2.5S""#, -62_500_000_000),
            (r#""PT0S""#, 0),
            ("0.600891019", 600_891_019),
            ("1.5e-05", 15_000),
            ("0E-9", 0),
            ("2", 2_000_000_000),
        ] {
            assert_eq!(duration(json, Unit::Seconds), Some(Nanos(nanos)), "{json}");
        }
        assert_eq!(duration("2", Unit::Millis), Some(Nanos::from_millis(2)));
        for json in ["null", r#""soon""#, "1e400", "[1]", r#""""#] {
            assert_eq!(duration(json, Unit::Seconds), None, "{json}");
        }
    }

    #[test]
    fn the_shortcut_within_a_minute_reads_as_the_whole_parser_does() {
        let mut reader = InstantReader::default();
        for time in [
            "56:56.944722701Z",
            "56:07.5Z",
            "57:07.5Z",
            "57:60.5Z",
            "57:07Z",
            "57:07.5+02:00",
            "57:07.Z",
            "57:07.1234567891Z",
            "61:07.5Z",
            "57:0x.5Z",
        ] {
            let json = format!("\"2023-10-06T18:{time}\"");
            assert_eq!(reader.read(&json), instant(&json), "{json}");
        }
    }

    #[test]
    fn instants_keep_all_nineteen_digits() {
        let exact = Some(Nanos(1_696_618_616_944_722_701));
        assert_eq!(instant("1696618616.944722701"), exact);
        assert_eq!(instant(r#""2023-10-06T18:56:56.944722701Z""#), exact);
        assert_eq!(instant(r#""2023-10-06T20:56:56.944722701+02:00""#), exact);
        assert_eq!(instant("1696618616944"), Some(Nanos(1_696_618_616_944_000_000)));
    }
}
