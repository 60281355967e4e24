//! Which service wrote a line of a log, by the prefix or the fields around it.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

/// A field of logfmt, or of JSON that does not parse.
static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([A-Za-z_.]+)(?:="?|": ?")([^ ",]+)"#).expect("the pattern is fixed")
});

/// How the names of fields end, without their punctuation. A name has a part from each row.
const KEYS: [&[&str]; 3] = [
    &["servicename", "service", "appname", "app"],
    &["podname", "pod", "logstreamname", "logstream", "instanceid", "hostname", "host"],
    &["containername", "container", "containerid"],
];

/// Those of them that name where a service ran, which is elsewhere the next time.
const PLACES: [&str; 4] = ["instanceid", "hostname", "host", "containerid"];

/// The words of a prefix that say when or how, and not who.
const NO_NAMES: [&str; 14] = [
    "stdout", "stderr", "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct",
    "Nov", "Dec",
];

#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// Empty where the log does not say.
    pub name: String,
    /// Otherwise it is the words of an unknown prefix, which may differ from line to line.
    pub is_certain: bool,
    /// What of its name is known to be the service's, and not a machine's.
    pub service: String,
}

impl Origin {
    fn certain(name: String) -> Self {
        Self { is_certain: !name.is_empty(), service: name.clone(), name }
    }

    /// Adds what the next wrapping says.
    pub fn put_inside(&mut self, outer: &Self) {
        if self.name.is_empty() || (outer.is_certain && !self.is_certain) {
            self.clone_from(outer);
        } else if outer.is_certain && outer.name != self.name {
            self.name = format!("{}/{}", outer.name, self.name);
            self.service = format!("{}/{}", outer.service, self.service);
        }
    }
}

pub fn of_fields<'a, K: AsRef<str>>(fields: impl IntoIterator<Item = (K, &'a str)>) -> Origin {
    let letters = |key: &str| key.replace(|it: char| !it.is_ascii_alphabetic(), "").to_lowercase();
    let fields = fields.into_iter().map(|(key, value)| (key, value.trim()));
    let fields = fields.filter(|(_, value)| !value.is_empty());
    let fields: Vec<_> = fields.map(|(key, value)| (letters(key.as_ref()), value)).collect();
    let value_of = |ending: &&str| Some(fields.iter().find(|(key, _)| key.ends_with(ending))?.1);
    let name_without = |keys: &[&str]| {
        let part = |row: &&[&str]| row.iter().filter(|it| !keys.contains(it)).find_map(value_of);
        KEYS.iter().filter_map(part).dedup().join("/")
    };
    Origin { service: name_without(&PLACES), ..Origin::certain(name_without(&[])) }
}

/// From all of a line but its event.
pub fn of_text(text: &str) -> Origin {
    let words: Vec<_> = text.split_whitespace().skip_while(|word| starts_as_a_time(word)).collect();
    let origin = match words[..] {
        // Docker Compose, and `kubectl logs --prefix`.
        [name, "|", ..] if is_name(name) => Origin::certain(name.to_owned()),
        [first, ..] if first.starts_with("[pod/") => {
            Origin::certain(first["[pod/".len()..].trim_end_matches(']').to_owned())
        }
        _ if !text.contains(['=', '"']) => Origin::default(),
        _ => of_fields(FIELD.captures_iter(text).map(|it| it.extract::<2>().1.into())),
    };
    if origin.is_certain { origin } else { of_words(words) }
}

pub fn of_words<'a>(words: impl IntoIterator<Item = &'a str>) -> Origin {
    let names = words.into_iter().map(|word| word.trim_end_matches(':')).filter(|it| is_name(it));
    Origin { name: names.collect::<Vec<_>>().join(" "), ..Origin::default() }
}

fn starts_as_a_time(word: &str) -> bool {
    word.trim_start_matches('[').starts_with(|first: char| first.is_ascii_digit())
}

/// A word in capitals is a level.
fn is_name(word: &str) -> bool {
    word.contains(char::is_lowercase)
        && !starts_as_a_time(word)
        && !word.contains([':', '=', '"'])
        && !NO_NAMES.contains(&word)
}
