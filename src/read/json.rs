//! Walks the outer objects and arrays of a JSON document, and hands each inner value to
//! `serde_json` as a slice. That is several times as fast as its reader, and as lean.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Deserializer;

use super::text::TextStream;
use super::{Result, Unreadable, mistaken};

pub struct JsonStream<'a> {
    text: TextStream<'a>,
}

/// Why the function given to [`JsonStream::borrowed`] stopped.
pub enum Stop {
    Syntax(serde_json::Error),
    Content(Unreadable),
}

impl<E: Into<Unreadable>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Content(error.into())
    }
}

/// The value that a window starts with, and its length in bytes.
pub fn first<'a, T: Deserialize<'a>>(window: &'a str) -> Result<(T, usize), Stop> {
    let mut values = Deserializer::from_str(window).into_iter();
    match values.next() {
        Some(value) => Ok((value.map_err(Stop::Syntax)?, values.byte_offset())),
        None => Err(cut_short().into()),
    }
}

pub fn without_place(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).to_owned()
}

fn cut_short() -> Unreadable {
    Unreadable::because("the JSON is cut short")
        .advise("Save or download it again, and let that finish.")
}

impl<'a> JsonStream<'a> {
    pub fn new(text: TextStream<'a>) -> Self {
        Self { text }
    }

    pub fn is_at(&mut self, byte: u8) -> Result<bool> {
        Ok(self.text.peek_past_space()? == Some(byte))
    }

    /// The start of what is not read yet.
    pub fn rest(&mut self) -> Result<&str> {
        const ENOUGH: usize = 4096;
        if self.text.peek_past_space()?.is_some() && self.text.window().len() < ENOUGH {
            self.text.grow()?;
        }
        Ok(self.text.window())
    }

    pub fn into_text(self) -> TextStream<'a> {
        self.text
    }

    /// Calls `field` with each key. It must read or skip the value.
    pub fn object(&mut self, mut field: impl FnMut(&mut Self, &str) -> Result<()>) -> Result<()> {
        self.sequence(b'{', b'}', |json| {
            let key: String = json.value()?;
            json.expect(b':')?;
            field(json, &key)
        })
    }

    pub fn array(&mut self, element: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.sequence(b'[', b']', element)
    }

    fn sequence(
        &mut self,
        open: u8,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.expect(open)?;
        let mut is_first = true;
        while !self.is_at(close)? {
            if !std::mem::take(&mut is_first) {
                self.expect(b',')?;
            }
            item(self)?;
        }
        self.expect(close)
    }

    fn expect(&mut self, byte: u8) -> Result<()> {
        let fault = match self.text.peek_past_space()? {
            Some(found) if found == byte => {
                self.text.consume(1);
                return Ok(());
            }
            Some(_) => self.damaged(&format!("expected `{}`", char::from(byte)), 0),
            None => cut_short(),
        };
        Err(fault.at(self.text.place(0)))
    }

    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T> {
        // A number at the very edge of the window would parse, without its last digits.
        self.rest()?;
        self.borrowed(|window| first(window))
    }

    /// Lets `read` parse the next value in place with [`first`]. Where the window ends inside the
    /// value, `read` is called again with more.
    pub fn borrowed<T>(
        &mut self,
        mut read: impl FnMut(&str) -> Result<(T, usize), Stop>,
    ) -> Result<T> {
        self.text.peek_past_space()?;
        loop {
            match read(self.text.window()) {
                Ok((value, length)) => {
                    self.text.consume(length);
                    return Ok(value);
                }
                Err(Stop::Content(fault)) => return Err(fault.at(self.text.place(0))),
                Err(Stop::Syntax(error)) if !error.is_eof() => return Err(self.locate(&error)),
                Err(Stop::Syntax(_)) if self.text.grow()? => {}
                Err(Stop::Syntax(_)) => {
                    return Err(cut_short().at(self.text.place(self.text.window().len())));
                }
            }
        }
    }

    /// Allows trailing text such as a shell's prompt, but not a second document.
    pub fn end(mut self) -> Result<()> {
        if self.is_at(b'{')? {
            return Err(Unreadable::because("a second JSON document begins")
                .advise("Keep one in a file: save with `>`, not `>>`.")
                .at(self.text.place(0)));
        }
        Ok(())
    }

    fn locate(&self, error: &serde_json::Error) -> Unreadable {
        let lines = self.text.window().split_inclusive('\n');
        let line_start: usize = lines.take(error.line().saturating_sub(1)).map(str::len).sum();
        let offset = line_start + error.column().saturating_sub(1);
        self.damaged(&without_place(error), offset).at(self.text.place(offset))
    }

    fn damaged(&self, cause: &str, offset: usize) -> Unreadable {
        let rest = self.text.window().as_bytes().get(offset..);
        rest.and_then(mistaken::conflict).unwrap_or_else(|| {
            Unreadable::because(format!("the JSON is damaged: {cause}"))
                .advise("If it was edited or copied by hand, save it again from its source.")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(text: &str) -> Result<Vec<u32>> {
        let mut json = JsonStream::new(TextStream::new(text.as_bytes())?);
        let mut numbers = Vec::new();
        json.array(|json| json.value().map(|number| numbers.push(number)))?;
        json.end().map(|()| numbers)
    }

    #[test]
    fn no_number_loses_its_digits_at_the_edge_of_the_window() {
        let all: Vec<u32> = (1_000_000..1_050_000).collect();
        assert_eq!(numbers(&format!("{all:?}")).unwrap(), all);
    }

    #[test]
    fn a_fault_is_named_with_its_place() {
        for (text, fault) in [
            ("[1,\n2", "line 2, column 2: the JSON is cut short"),
            ("[1\n 2]", "line 2, column 2: the JSON is damaged: expected `,`"),
            ("[1\n<<<<<<< HEAD", "line 2, column 1: it has merge-conflict markers"),
            ("[1] {}", "line 1, column 5: a second JSON document begins"),
        ] {
            assert_eq!(numbers(text).unwrap_err().to_string().lines().next(), Some(fault));
        }
    }
}
