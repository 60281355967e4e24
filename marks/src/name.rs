//! A mark's name. A short one is kept in place: the first touch of fresh heap costs a page fault,
//! which is many times all the rest of a mark.

use std::fmt::{self, Display, Write};

const SHORT: usize = 54;

#[derive(Debug)]
pub enum Name {
    Short(u8, [u8; SHORT]),
    Long(String),
}

impl Name {
    /// Not by `to_string`, which panics if the name's `Display` fails.
    pub fn of(name: &dyn Display) -> Self {
        let mut text = Self::Short(0, [0; SHORT]);
        let _ = write!(text, "{name}");
        text
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Short(length, bytes) => {
                str::from_utf8(&bytes[..usize::from(*length)]).unwrap_or_default()
            }
            Self::Long(text) => text,
        }
    }
}

impl Write for Name {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        match self {
            Self::Short(length, bytes) if more.len() <= SHORT - usize::from(*length) => {
                bytes[usize::from(*length)..][..more.len()].copy_from_slice(more.as_bytes());
                *length += more.len() as u8;
            }
            Self::Short(..) => *self = Self::Long([self.as_str(), more].concat()),
            Self::Long(text) => text.push_str(more),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_of_any_length_is_kept_whole() {
        for length in 0..2 * SHORT {
            let start = "x".repeat(length);
            assert_eq!(
                Name::of(&format_args!("{start}é{length}")).as_str(),
                format!("{start}é{length}")
            );
        }
    }
}
