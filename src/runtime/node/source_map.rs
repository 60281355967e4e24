//! Reads a source map, as ECMA-426 has it.

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    source_root: Option<String>,
    sources: Vec<Option<String>>,
    #[serde(default)]
    names: Vec<String>,
    mappings: String,
}

/// From its position on, the generated text comes from one place. Lines and columns count from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Segment {
    pub line: u32,
    pub column: u32,
    /// An index into the sources, and the line there. None for text that the bundler wrote.
    pub from: Option<(u32, u32)>,
    pub name: Option<u32>,
}

pub struct SourceMap {
    pub sources: Vec<String>,
    pub names: Vec<String>,
    /// In order.
    pub segments: Vec<Segment>,
}

impl SourceMap {
    pub fn parse(json: &[u8]) -> Option<Self> {
        let Stored { source_root, sources, names, mappings } = serde_json::from_slice(json).ok()?;
        let root = source_root.filter(|it| !it.is_empty());
        let root = root.map(|it| format!("{}/", it.trim_end_matches('/'))).unwrap_or_default();
        let sources = sources.into_iter().map(|it| it.map(|it| format!("{root}{it}")));
        let sources = sources.map(Option::unwrap_or_default).collect();
        Some(Self { sources, names, segments: segments(&mappings)? })
    }

    /// Of what follows `data:`.
    pub fn parse_inline(url: &str) -> Option<Self> {
        let digits = url.split_once(";base64,")?.1.bytes().map_while(digit);
        let (mut json, mut bits, mut count) = (Vec::new(), 0u32, 0);
        for digit in digits {
            (bits, count) = (bits << 6 | u32::from(digit), count + 6);
            if count >= 8 {
                count -= 8;
                json.push((bits >> count) as u8);
            }
        }
        Self::parse(&json)
    }
}

fn digit(letter: u8) -> Option<u8> {
    match letter {
        b'A'..=b'Z' => Some(letter - b'A'),
        b'a'..=b'z' => Some(letter - b'a' + 26),
        b'0'..=b'9' => Some(letter - b'0' + 52),
        b'+' => Some(62),
        b'/' => Some(63),
        _ => None,
    }
}

/// Each number is a difference from that of the segment before, in five bits a digit and with its sign in the lowest.
fn segments(mappings: &str) -> Option<Vec<Segment>> {
    let (mut all, mut fields) = (Vec::new(), [0u32; 5]);
    for (text, line) in mappings.split(';').zip(0..) {
        fields[0] = 0;
        for text in text.split(',').filter(|it| !it.is_empty()) {
            let (mut count, mut number, mut shift) = (0, 0u32, 0);
            for letter in text.bytes() {
                let digit = u32::from(digit(letter)?);
                (number, shift) = (number | (digit & 31).checked_shl(shift)?, shift + 5);
                if digit < 32 {
                    let difference = (number >> 1) as i32 * if number & 1 == 1 { -1 } else { 1 };
                    let field = fields.get_mut(count)?;
                    *field = field.checked_add_signed(difference)?;
                    (count, number, shift) = (count + 1, 0, 0);
                }
            }
            let [column, source, source_line, _, name] = fields;
            let from = (count >= 4).then_some((source, source_line));
            all.push(Segment { line, column, from, name: (count == 5).then_some(name) });
        }
    }
    all.sort_by_key(|it| (it.line, it.column));
    Some(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_differences_of_either_sign_and_of_any_length() {
        let read = segments("AAAA,gBCEAC;;I,EDDA").unwrap();
        let read = Vec::from_iter(read.iter().map(|it| (it.line, it.column, it.from, it.name)));
        let expected = [
            (0, 0, Some((0, 0)), None),
            (0, 16, Some((1, 2)), Some(1)),
            (2, 4, None, None),
            (2, 6, Some((0, 1)), None),
        ];
        assert_eq!(read, expected);
    }

    #[test]
    fn a_damaged_map_is_none() {
        for mappings in ["A!", "D", "AAAAAA", "gggggggggggA"] {
            assert_eq!(segments(mappings), None, "{mappings}");
        }
    }

    #[test]
    fn a_map_may_be_in_its_url() {
        let url = "application/json;base64,eyJzb3VyY2VzIjpbImEiXSwibWFwcGluZ3MiOiJBQUFBIn0=";
        assert_eq!(SourceMap::parse_inline(url).unwrap().sources, ["a"]);
    }
}
