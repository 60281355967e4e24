//! Folded stacks, in nanoseconds of self time: <https://github.com/brendangregg/FlameGraph>.

use std::collections::BTreeMap;
use std::io::{self, Write};

use itertools::Itertools;

use crate::analysis::profile::{Profile, stacks};
use crate::model::Nanos;
use crate::text::printable::printable;

/// The format has no escapes. `;` parts frames, `# ` begins a comment, and a number after a space
/// is a count.
fn frame(label: &str) -> String {
    let mut frame = printable(label.trim()).replace(';', ",");
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    if let Some(space) = frame.rfind(' ').filter(|space| is_number(&frame[space + 1..])) {
        frame.replace_range(space..=space, "_");
    }
    if frame.is_empty() || frame.starts_with('#') { format!("_{frame}") } else { frame }
}

pub fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let mut sums = BTreeMap::<String, Nanos>::new();
    for (stack, time) in stacks::totals(profile) {
        *sums.entry(stack.into_iter().map(frame).join(";")).or_default() += time;
    }
    sums.iter().try_for_each(|(stack, time)| writeln!(out, "{stack} {}", time.0))
}
