//! Git takes changes to two lines that touch for a conflict, so the lines of a list have a blank one between them.

use std::io::{self, Write};

use serde_json::Value;

use super::keeping::is_list;

/// How a field of the reference begins, and how a line inside it does.
const FIELD: &str = "    \"";
const MEMBER: &str = "      ";

/// `text` is the whole file, of which `reference` is a part.
pub fn write(text: &str, reference: &Value, out: &mut dyn Write) -> io::Result<()> {
    let (mut spaced, mut is_spaced, mut is_reference) = (String::new(), false, false);
    for line in text.split_inclusive('\n') {
        if line.starts_with("  \"") {
            is_reference = line.starts_with("  \"reference\"");
        }
        if let Some((key, _)) = line.strip_prefix(FIELD).and_then(|it| it.split_once('"')) {
            is_spaced = key != "phases" && is_list(key, &reference[key]);
        }
        spaced += line;
        if is_reference && is_spaced && line.starts_with(MEMBER) && line.ends_with(",\n") {
            spaced.push('\n');
        }
    }
    out.write_all(spaced.as_bytes())
}
