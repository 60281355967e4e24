//! Words for a POSIX shell.

use std::borrow::Cow;

use super::printable::MASK;

/// Quotes no more than it must. `shlex` also quotes `=`, which nearly every flag of a JVM has, and
/// which matters only in a command's first word.
pub fn quote(word: &str) -> Cow<'_, str> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_./:=+,@%".contains(letter);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")).into(),
    }
}

/// No secret is written down, so where one stood the shell reads a variable that is named for its key.
pub fn masked_line(masked: &[String]) -> (String, Vec<String>) {
    let (mut words, mut variables) = (Vec::new(), Vec::<String>::new());
    for (at, word) in masked.iter().enumerate() {
        let parts: Vec<&str> = word.split(MASK).collect();
        let mut quoted = String::new();
        for (index, part) in parts.iter().enumerate() {
            if !part.is_empty() || parts.len() == 1 {
                quoted += &quote(part);
            }
            if index + 1 < parts.len() {
                let before = if part.is_empty() { &masked[at.saturating_sub(1)] } else { *part };
                let mut name = variable_for(before);
                if variables.contains(&name) {
                    name = format!("{name}_{}", variables.len() + 1);
                }
                quoted += &format!("\"${{{name}:?}}\"");
                variables.push(name);
            }
        }
        words.push(quoted);
    }
    (words.join(" "), variables)
}

/// `-Ddb.password=` gives `DB_PASSWORD`.
fn variable_for(before: &str) -> String {
    let is_of_key = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
    let before = before.trim_end_matches(['=', ' ']);
    let key = before.rsplit(|letter| !is_of_key(letter)).next().unwrap_or_default();
    let key = key.strip_prefix("-D").unwrap_or(key);
    let key = key.trim_start_matches(|letter: char| !letter.is_ascii_alphabetic());
    let name = key.to_uppercase().replace(['.', '-'], "_");
    // A shell has a value of its own for these, which would pass for the secret.
    let is_taken = ["HOME", "HOST", "PATH", "PWD", "USER"].contains(&&*name);
    if name.len() < 2 || is_taken { "PASSWORD".to_owned() } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::secrets;

    #[test]
    fn a_secret_becomes_a_variable_and_the_rest_stays_text() {
        let words =
            ["java", "-Ddb.password=one two", "--token", "abc", "-Du=pg://me:pw@db/$x", "it's", ""];
        let (line, variables) = masked_line(&secrets::mask_words(&words));
        assert_eq!(
            line,
            r#"java -Ddb.password="${DB_PASSWORD:?}" --token "${TOKEN:?}" -Du=pg://me:"${PASSWORD:?}"'@db/$x' 'it'\''s' ''"#
        );
        assert_eq!(variables, ["DB_PASSWORD", "TOKEN", "PASSWORD"]);
        let (_, variables) = masked_line(&secrets::mask_words(&["a", "--pwd", "b", "-pK7x2m9"]));
        assert_eq!(variables, ["PASSWORD", "PASSWORD_2"]);
    }
}
