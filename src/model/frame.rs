//! One call on a stack.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

/// Written as `MODULE.FUNCTION(LOCATION)`, of which the module and the location may be missing. After
/// a module that is a file, `#` stands for the dot.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(from = "String")]
#[schemars(with = "String", inline, description = "")]
pub struct Frame {
    text: String,
    /// Where its parts end in the text.
    module_end: usize,
    name_end: usize,
}

impl Frame {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its module and its function together.
    pub fn name(&self) -> &str {
        &self.text[..self.name_end]
    }

    /// On a JVM, the class.
    pub fn module(&self) -> &str {
        &self.text[..self.module_end]
    }

    pub fn function(&self) -> &str {
        self.name()[self.module_end..].trim_start_matches(['.', '#'])
    }

    /// Such as `Main.java:12`. Generated code has none.
    pub fn location(&self) -> Option<&str> {
        self.text[self.name_end..].strip_prefix('(')?.strip_suffix(')')
    }

    /// JFR knows no file, and has `line 12`. A line of 0 is not known.
    pub fn file_and_line(&self) -> (Option<&str>, Option<u32>) {
        let number = |text: &str| text.parse().ok().filter(|line| *line > 0);
        match self.location().map(|it| (it, it.rsplit_once(':'))) {
            Some((_, Some((file, line)))) => (Some(file), number(line)),
            Some((text, None)) => match text.strip_prefix("line ") {
                Some(line) => (None, number(line)),
                None => (Some(text), None),
            },
            None => (None, None),
        }
    }
}

impl From<String> for Frame {
    fn from(text: String) -> Self {
        let name_end = text.find('(').unwrap_or(text.len());
        let name = &text[..name_end];
        Self { module_end: name.rfind('#').or(name.rfind('.')).unwrap_or(0), name_end, text }
    }
}

impl Serialize for Frame {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_has_its_parts_and_is_stored_as_it_came() {
        for (text, parts) in [
            ("a.B.<clinit>(B.java:12)", ("a.B", "<clinit>", Some("B.java:12"))),
            ("a.B$$Lambda/0x7f.run", ("a.B$$Lambda/0x7f", "run", None)),
            ("lib/a.js#Pool.open(a.js:3)", ("lib/a.js", "Pool.open", Some("a.js:3"))),
            ("main(line 3)", ("", "main", Some("line 3"))),
            ("é.f(cut", ("é", "f", None)),
        ] {
            let frame: Frame = serde_json::from_value(text.into()).unwrap();
            assert_eq!((frame.module(), frame.function(), frame.location()), parts);
            assert_eq!(serde_json::to_value(frame).unwrap(), text);
        }
    }
}
