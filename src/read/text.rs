//! Bytes as people save them (gzip, UTF-16, a byte-order mark, Windows-1252) to a moving window of
//! text, so that a large input is never in memory whole.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use encoding_rs::WINDOWS_1252;
use encoding_rs_io::DecodeReaderBytes;
use flate2::read::MultiGzDecoder;

use super::{MAX_BYTES, Place, Result, Unreadable, WHAT_READS};

/// Small enough to stay in the processor's cache while it is parsed.
const CHUNK: usize = 128 * 1024;
const LONGEST_LINE: usize = 64 << 20;

pub struct TextStream<'a> {
    input: Box<dyn Read + 'a>,
    /// Bytes that are read and not yet text: the first part of a character, between chunks.
    bytes: Vec<u8>,
    bytes_read: u64,
    exhausted: bool,
    text: String,
    consumed: usize,
    /// Lines, and bytes of the current line, that have left `text`.
    dropped: (u64, u64),
}

pub fn open(path: &Path) -> Result<File> {
    let file = File::open(path)?;
    if file.metadata()?.len() > MAX_BYTES {
        return Err(Unreadable::too_large());
    }
    Ok(file)
}

/// The whole of a small file, such as the configuration, with LF line ends.
pub fn read_to_string(path: &Path) -> Result<String> {
    let mut stream = TextStream::new(open(path)?)?;
    while stream.grow()? {}
    Ok(stream.window().replace("\r\n", "\n").replace('\r', "\n"))
}

fn with_head<'a>(mut input: Box<dyn Read + 'a>) -> Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    let mut head = Vec::new();
    input.by_ref().take(4).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(input))))
}

/// The first bytes of the content, and the whole of it, whether or not it is gzipped.
pub fn unpacked<'a>(input: impl Read + 'a) -> Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    match with_head(Box::new(input))? {
        (head, input) if head.starts_with(&[0x1f, 0x8b]) => {
            with_head(Box::new(MultiGzDecoder::new(input)))
        }
        plain => Ok(plain),
    }
}

impl<'a> TextStream<'a> {
    pub fn new(input: impl Read + 'a) -> Result<Self> {
        let (head, input) = unpacked(input)?;
        if head == b"PK\x03\x04" {
            let advice = format!("To profile a jar: coldstart run -- java -jar FILE. {WHAT_READS}");
            return Err(Unreadable::because("it is a jar or a zip archive").advise(advice));
        }
        // Through the decoder, each chunk is zeroed before it is read.
        let is_utf16 = matches!(head[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        let mut stream = Self {
            input: if is_utf16 { Box::new(DecodeReaderBytes::new(input)) } else { input },
            bytes: Vec::new(),
            bytes_read: 0,
            exhausted: false,
            text: String::new(),
            consumed: 0,
            dropped: (0, 0),
        };
        stream.grow()?;
        let marks = stream.text.len() - stream.text.trim_start_matches('\u{feff}').len();
        stream.text.drain(..marks);
        // A log that was truncated under its writer begins with nothing but zero bytes.
        if (1..4).contains(&stream.text.chars().take(4).filter(|letter| *letter == '\0').count()) {
            let cause = "it is UTF-32, UTF-16 with no byte-order mark, or no text";
            return Err(Unreadable::because(cause).advise("Save it as UTF-8."));
        }
        Ok(stream)
    }

    /// The text that is read and not yet consumed.
    pub fn window(&self) -> &str {
        &self.text[self.consumed..]
    }

    pub fn consume(&mut self, bytes: usize) {
        self.consumed += bytes;
    }

    /// Reads more into the window; false at the end of the input. It at least doubles what is
    /// there, so parsing a huge value again after each call stays linear.
    pub fn grow(&mut self) -> Result<bool> {
        if self.exhausted {
            return Ok(false);
        }
        self.dropped = self.position(0);
        self.text.drain(..self.consumed);
        self.consumed = 0;
        let wanted = CHUNK.max(self.text.len());
        self.bytes.reserve(wanted);
        let mut chunk = self.input.by_ref().take(wanted as u64);
        let got = chunk.read_to_end(&mut self.bytes)?;
        self.exhausted = got < wanted;
        self.bytes_read += got as u64;
        if self.bytes_read > MAX_BYTES {
            return Err(Unreadable::too_large());
        }
        self.decode();
        Ok(true)
    }

    fn decode(&mut self) {
        let mut rest = &self.bytes[..];
        while !rest.is_empty() {
            let Err(error) = str::from_utf8(rest).map(|text| self.text.push_str(text)) else {
                return self.bytes.clear();
            };
            let (valid, invalid) = rest.split_at(error.valid_up_to());
            self.text.push_str(str::from_utf8(valid).unwrap_or_default());
            rest = invalid;
            if error.error_len().is_none() && !self.exhausted {
                break;
            }
            // What is not UTF-8 was saved in Windows' own encoding, where each byte is a letter.
            self.text.push_str(&WINDOWS_1252.decode_without_bom_handling(&rest[..1]).0);
            rest = &rest[1..];
        }
        let decoded = self.bytes.len() - rest.len();
        self.bytes.drain(..decoded);
    }

    /// Skips white space, and gives the byte after it without consuming that.
    pub fn peek_past_space(&mut self) -> Result<Option<u8>> {
        loop {
            let window = self.window().as_bytes();
            let rest = window.trim_ascii_start();
            let next = rest.first().copied();
            self.consume(window.len() - rest.len());
            if next.is_some() || !self.grow()? {
                return Ok(next);
            }
        }
    }

    /// The next line without its end, and whether it had one.
    pub fn line(&mut self) -> Result<Option<(&str, bool)>> {
        let end = loop {
            // A hole in a sparse file reads as zero bytes.
            self.consume(self.window().bytes().take_while(|byte| *byte == 0).count());
            let end = memchr::memchr2(b'\n', b'\r', self.window().as_bytes());
            if end.is_none() && self.window().len() > LONGEST_LINE {
                let cause = "it has a line of more than 64 MiB, which is the limit";
                return Err(Unreadable::because(cause).at(self.place(0)));
            }
            // A CR at the edge of the window may be the first half of a CRLF.
            if end.is_some_and(|end| end + 1 < self.window().len()) || !self.grow()? {
                break end;
            }
        };
        let window = &self.text[self.consumed..];
        let (line, ending) = match end {
            Some(end) if window[end..].starts_with("\r\n") => (&window[..end], 2),
            Some(end) => (&window[..end], 1),
            None if window.is_empty() => return Ok(None),
            None => (window, 0),
        };
        self.consumed += line.len() + ending;
        Ok(Some((line, ending > 0)))
    }

    /// Where the byte at this offset into the window is in the input.
    pub fn place(&self, offset: usize) -> Place {
        let (lines, column) = self.position(offset);
        Place { line: lines + 1, column: Some(column + 1) }
    }

    fn position(&self, offset: usize) -> (u64, u64) {
        let before = &self.text.as_bytes()[..(self.consumed + offset).min(self.text.len())];
        let lines = self.dropped.0 + memchr::memchr_iter(b'\n', before).count() as u64;
        match memchr::memrchr(b'\n', before) {
            Some(end) => (lines, (before.len() - end - 1) as u64),
            None => (lines, self.dropped.1 + before.len() as u64),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(bytes: &[u8]) -> Vec<String> {
        let mut stream = TextStream::new(bytes).unwrap();
        std::iter::from_fn(|| stream.line().unwrap().map(|(line, _)| line.to_owned())).collect()
    }

    #[test]
    fn characters_and_line_ends_survive_the_edge_of_a_chunk() {
        for padding in CHUNK - 6..=CHUNK {
            let first = format!("{}😀", "x".repeat(padding));
            assert_eq!(lines(format!("{first}\r\nb").as_bytes()), [&first, "b"]);
        }
    }

    #[test]
    fn windows_1252_reads_as_its_letters() {
        assert_eq!(lines(b"caf\xe9 \x80\n"), ["café €"]);
    }

    #[test]
    fn utf16_needs_its_byte_order_mark() {
        assert_eq!(lines(b"\xff\xfea\0\n\0\xe9\0"), ["a", "é"]);
        for bytes in [&b"a\0b\0"[..], b"\0a\0b", b"\xff\xfe\0\0a\0\0\0b\0\0\0", b"\0\0\0a"] {
            assert!(TextStream::new(bytes).err().unwrap().to_string().contains("byte-order mark"));
        }
        assert_eq!(lines(b"\0\0\0\0\0a"), ["a"]);
    }

    #[test]
    fn a_hole_takes_no_memory_and_an_endless_line_is_refused() {
        let mut sparse =
            TextStream::new(std::io::repeat(0).take(8 << 20).chain(&b"a\n"[..])).unwrap();
        assert_eq!(sparse.line().unwrap(), Some(("a", true)));
        assert!(sparse.text.capacity() <= 2 * CHUNK);
        let fault = TextStream::new(std::io::repeat(b'a')).unwrap().line().unwrap_err();
        assert!(fault.to_string().contains("more than 64 MiB"));
    }
}
