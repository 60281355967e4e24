//! Parses the values that several flags take.

use crate::model::{Nanos, secrets};

pub fn at_least_one(text: &str) -> Result<u32, &'static str> {
    let number = text.trim().parse().ok().filter(|number| *number > 0);
    number.ok_or("write a whole number, 1 or more")
}

pub fn longer_than_zero(text: &str) -> Result<Nanos, String> {
    let duration = Some(text.parse()?).filter(|it| *it != Nanos::ZERO);
    duration.ok_or("it must be longer than 0".to_owned())
}

pub fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').trim().parse::<f64>().ok();
    let number = number.filter(|number| (0.0..=1e6).contains(number));
    number.ok_or("write a percentage, such as 20 or 2.5")
}

/// Whatever its name, its value is a secret from here on.
pub fn header(text: &str) -> Result<(String, String), &'static str> {
    secrets::remember_value(text.split_once(':').map_or(text, |(_, value)| value).trim());
    let (name, value) = text.split_once(':').ok_or("write NAME: VALUE")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}
