//! JFR's numbers and strings. No length is believed before it is held against the bytes that are left.

/// What is wrong with a chunk.
#[derive(Clone, Copy, Debug)]
pub struct Damage(pub &'static str);

pub type Result<T> = std::result::Result<T, Damage>;

#[derive(Clone, Copy)]
pub struct Bytes<'a>(pub &'a [u8]);

pub enum Text<'a> {
    Null,
    /// A key in the pool of strings.
    Pooled(i64),
    Utf8(&'a [u8]),
    Latin1(&'a [u8]),
    /// This many UTF-16 units, each as a number.
    Units(usize, Bytes<'a>),
}

impl<'a> Bytes<'a> {
    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or(Damage("a value runs past its end"))
    }

    /// Seven bits to a byte, the lowest first, and all eight of a ninth.
    pub fn number(&mut self) -> Result<i64> {
        let mut number = 0;
        for shift in (0..56).step_by(7) {
            let byte = self.take(1)?[0];
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number as i64);
            }
        }
        Ok((number | u64::from(self.take(1)?[0]) << 56) as i64)
    }

    /// Of things that follow, each of which takes at least a byte.
    pub fn count(&mut self) -> Result<usize> {
        let count = usize::try_from(self.number()?).ok().filter(|count| *count <= self.0.len());
        count.ok_or(Damage("a length is larger than what is left"))
    }

    pub fn text(&mut self) -> Result<Text<'a>> {
        Ok(match self.take(1)?[0] {
            0 => Text::Null,
            1 => Text::Utf8(&[]),
            2 => Text::Pooled(self.number()?),
            3 => Text::Utf8(self.count().and_then(|length| self.take(length))?),
            4 => {
                let (count, units) = (self.count()?, *self);
                (0..count).try_for_each(|_| self.number().map(drop))?;
                Text::Units(count, units)
            }
            5 => Text::Latin1(self.count().and_then(|length| self.take(length))?),
            _ => return Err(Damage("a string has an unknown encoding")),
        })
    }
}

impl Text<'_> {
    /// None for one that is null or pooled.
    pub fn decode(&self) -> Option<String> {
        match *self {
            Self::Null | Self::Pooled(_) => None,
            Self::Latin1(bytes) => Some(bytes.iter().copied().map(char::from).collect()),
            // The JVM's own strings are modified UTF-8, with two halves for a letter past the basic plane.
            Self::Utf8(bytes) => {
                let text = cesu8::from_java_cesu8(bytes);
                Some(text.unwrap_or_else(|_| String::from_utf8_lossy(bytes)).into_owned())
            }
            Self::Units(count, mut units) => {
                let units = (0..count).map_while(|_| units.number().ok().map(|unit| unit as u16));
                Some(String::from_utf16_lossy(&Vec::from_iter(units)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_has_seven_bits_to_a_byte_and_eight_in_the_ninth() {
        assert_eq!(Bytes(&[0xac, 0x02]).number().unwrap(), 300);
        assert_eq!(Bytes(&[0xff; 9]).number().unwrap(), -1);
        assert!(Bytes(&[0x80]).number().is_err());
    }

    #[test]
    fn each_encoding_of_a_string_reads_and_no_length_is_believed() {
        for bytes in [&[3, 2, 0xc3, 0xa9][..], &[4, 1, 0xe9, 0x01], &[5, 1, 0xe9]] {
            assert_eq!(Bytes(bytes).text().unwrap().decode().unwrap(), "é");
        }
        assert!(Bytes(&[3, 100, b'a']).text().is_err());
    }
}
