//! Writes JSON that reads well in a terminal and in a diff.

use std::io::{BufWriter, Result, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use super::printable::{is_unsafe, without_ci_commands};

/// How a string can have a `[` without showing one.
pub const BRACKET: &str = r"\u005b";

/// Values nested up to `depth` get a line each, and deeper ones stay on their parent's line. So a
/// step is one line, and not twenty.
pub fn write(value: &impl Serialize, depth: usize, out: &mut dyn Write) -> Result<()> {
    let formatter = ShallowLines { deepest_broken: depth, depth: 0, has_value: false };
    // The serializer makes many small writes, and each through `dyn` would be a call.
    let mut out = BufWriter::with_capacity(1 << 16, out);
    value.serialize(&mut Serializer::with_formatter(&mut out, formatter))?;
    writeln!(out)?;
    out.flush()
}

struct ShallowLines {
    deepest_broken: usize,
    depth: usize,
    has_value: bool,
}

impl ShallowLines {
    fn open<W: Write + ?Sized>(&mut self, out: &mut W, bracket: &[u8]) -> Result<()> {
        self.depth += 1;
        self.has_value = false;
        out.write_all(bracket)
    }

    fn close<W: Write + ?Sized>(&mut self, out: &mut W, bracket: &[u8]) -> Result<()> {
        let was_broken = self.depth <= self.deepest_broken;
        self.depth -= 1;
        if std::mem::replace(&mut self.has_value, true) && was_broken {
            self.new_line(out)?;
        }
        out.write_all(bracket)
    }

    fn item<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> Result<()> {
        self.has_value = true;
        if self.depth > self.deepest_broken {
            return out.write_all(if first { b"" } else { b", " });
        }
        out.write_all(if first { b"" } else { b"," })?;
        self.new_line(out)
    }

    fn new_line<W: Write + ?Sized>(&self, out: &mut W) -> Result<()> {
        out.write_all(b"\n")?;
        (0..self.depth).try_for_each(|_| out.write_all(b"  "))
    }
}

impl Formatter for ShallowLines {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        self.open(out, b"[")
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        self.close(out, b"]")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> Result<()> {
        self.item(out, first)
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        self.open(out, b"{")
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        self.close(out, b"}")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> Result<()> {
        self.item(out, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        out.write_all(b": ")
    }

    /// JSON lets DEL and the C1 controls through, and a terminal acts on some of them.
    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, text: &str) -> Result<()> {
        let text = without_ci_commands(text.into(), BRACKET);
        if text.bytes().all(|byte| byte < 0x7f) {
            return out.write_all(text.as_bytes());
        }
        text.chars().try_for_each(|letter| match is_unsafe(letter) {
            true => write!(out, "\\u{:04x}", u32::from(letter)),
            false => write!(out, "{letter}"),
        })
    }
}
