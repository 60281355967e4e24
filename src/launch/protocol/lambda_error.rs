//! The document in which a Lambda runtime reports an error. Each runtime has its own form for the stack.

use regex::Regex;
use serde_json::Value;

use crate::model::{Frame, secrets};

const LONGEST: usize = 2000;

#[derive(Debug, PartialEq)]
pub struct LambdaError {
    pub exception: String,
    /// The innermost first.
    pub stack: Vec<Frame>,
}

impl LambdaError {
    pub fn of(body: &[u8]) -> Self {
        let document: Value = serde_json::from_slice(body).unwrap_or_default();
        let parts = ["errorType", "errorMessage"].map(|key| document[key].as_str());
        let told =
            Vec::from_iter(parts.into_iter().flatten().filter(|it| !it.is_empty())).join(": ");
        let whole = String::from_utf8_lossy(body);
        let mut exception = secrets::mask_message(if told.is_empty() { &whole } else { &told });
        exception.truncate(exception.floor_char_boundary(LONGEST));

        let python = Regex::new(r#"File "(.*)", line (\d+), in (.*)"#).expect("it is a pattern");
        let entries = document["stackTrace"].as_array().or(document["trace"].as_array());
        let mut stack = Vec::new();
        for entry in entries.into_iter().flatten() {
            let text = entry.as_str().unwrap_or_default().trim();
            if let Some(found) = python.captures(text) {
                stack.insert(0, format!("{}({}:{})", &found[3], &found[1], &found[2]));
            } else if let Some((function, file)) =
                entry["label"].as_str().zip(entry["path"].as_str())
            {
                stack.push(format!("{function}({file}:{})", entry["line"]));
            } else if !text.is_empty() && !told.contains(text) {
                stack.push(text.trim_start_matches("at ").replacen(" (", "(", 1));
            }
        }
        Self { exception, stack: stack.iter().map(|it| secrets::masked(it).into()).collect() }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_runtimes_stack_has_its_innermost_frame_first() {
        let in_python = |line, name| format!("  File \"app\", line {line}, in {name}\n    pass\n");
        let in_go = |line, name| json!({"path": "app", "line": line, "label": name});
        for (key, stack) in [
            ("stackTrace", json!([in_python(9, "main"), in_python(3, "load")])),
            ("trace", json!(["Error: no", "    at load (app:3)", "    at main (app:9)"])),
            ("stackTrace", json!(["load(app:3)", "main(app:9)"])),
            ("stackTrace", json!([in_go(3, "load"), in_go(9, "main")])),
        ] {
            let body = json!({"errorType": "Error", "errorMessage": "no", key: stack}).to_string();
            let stack = ["load(app:3)", "main(app:9)"].map(|it| it.to_owned().into()).into();
            assert_eq!(
                LambdaError::of(body.as_bytes()),
                LambdaError { exception: "Error: no".into(), stack }
            );
        }
        assert_eq!(LambdaError::of(b"no password=zebra").exception, "no password=******");
    }
}
