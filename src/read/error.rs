//! Why an input cannot be read.

use std::{fmt, io};

use crate::model::TooManySteps;

pub const MAX_BYTES: u64 = 1 << 30;
pub const WHAT_READS: &str = "coldstart reads its own recordings and baselines, WireDoctor's baselines, \
                          dumps of /actuator/startup, JFR recordings, and event lines.";

pub type Result<T, E = Unreadable> = std::result::Result<T, E>;

/// The caller knows the input's name, and puts it in front.
#[derive(Debug, thiserror::Error)]
pub struct Unreadable {
    place: Option<Place>,
    cause: String,
    advice: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub line: u64,
    pub column: Option<u64>,
}

impl Unreadable {
    pub fn because(cause: impl Into<String>) -> Self {
        Self { place: None, cause: cause.into(), advice: None }
    }

    pub fn at(self, place: Place) -> Self {
        Self { place: self.place.or(Some(place)), ..self }
    }

    pub fn advise(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    pub fn too_large() -> Self {
        Self::because("it holds more than 1 GiB, which is the limit")
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Place { line, column }) = self.place {
            write!(f, "line {line}")?;
            column.map_or(Ok(()), |column| write!(f, ", column {column}"))?;
            f.write_str(": ")?;
        }
        f.write_str(&self.cause)?;
        self.advice.iter().try_for_each(|advice| write!(f, "\n{advice}"))
    }
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        Self::because(match error.kind() {
            io::ErrorKind::NotFound => "there is no such file".to_owned(),
            io::ErrorKind::IsADirectory => "it is a folder, not a file".to_owned(),
            io::ErrorKind::UnexpectedEof => format!("it is cut short ({error})"),
            _ => error.to_string(),
        })
    }
}

impl From<TooManySteps> for Unreadable {
    fn from(limit: TooManySteps) -> Self {
        Self::because(limit.to_string())
    }
}
