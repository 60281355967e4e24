//! The absolute imports that run when a module is imported, by its text.

/// For `from a import b` it is `a.b`, whether or not `b` is a module.
pub fn at_top_level(text: &str) -> Vec<String> {
    let (mut names, mut is_in_string) = (Vec::new(), false);
    // The indentation of a block that does not run.
    let mut skipped: Option<usize> = None;
    for line in text.trim_start_matches('\u{feff}').lines() {
        let was_in_string = is_in_string;
        is_in_string ^= (line.matches("\"\"\"").count() + line.matches("'''").count()) % 2 == 1;
        let code = line.split('#').next().unwrap_or_default().trim();
        let indentation = line.len() - line.trim_start().len();
        let is_skipped = skipped.is_some_and(|it| indentation > it);
        if was_in_string || code.is_empty() || code.starts_with(')') || is_skipped {
            continue;
        }
        let is_later = code.starts_with("def ") || code.starts_with("async def ");
        skipped = (is_later || code.ends_with("TYPE_CHECKING:")).then_some(indentation);
        for statement in code.split(';').map(str::trim).filter(|_| !is_later) {
            let from = statement.strip_prefix("from ").and_then(|it| it.split_once(" import "));
            if let Some(list) = statement.strip_prefix("import ") {
                names.extend(first_words(list).map(str::to_owned));
            } else if let Some((from, list)) = from {
                names.extend(first_words(list).map(|it| format!("{}.{it}", from.trim())));
            }
        }
    }
    names
}

fn first_words(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(|part| part.split([' ', '(', ')']).find(|it| !it.is_empty()).unwrap_or(""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_runs_at_the_import_counts() {
        let text = "\"\"\"Usage:\nimport docs\n\"\"\"\nimport a.b as c, d; import e  # import f\ntry:\n    from g import h\n\
                    except ImportError:\n    pass\nif TYPE_CHECKING:\n    import i\ndef j(\n    k,\n):\n    import l\nimport m\r\n";
        assert_eq!(at_top_level(text), ["a.b", "d", "e", "g.h", "m"]);
    }
}
