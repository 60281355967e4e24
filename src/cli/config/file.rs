//! Finds and parses `coldstart.toml`. Each fault is named with its line.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use itertools::Itertools;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use toml::de::{DeTable, DeValue};
use toml::{Spanned, Value};

use super::words;
use crate::read::text;

const FILE_NAME: &str = "coldstart.toml";

pub const TARGET_EXAMPLE: &str = "Declare each in coldstart.toml so:\n  [targets.orders]\n  \
                                  command = \"java -jar orders/target/orders.jar\"";

/// Stands for the chosen target's name.
pub const TARGET_NAME: &str = "{target}";

pub type Settings = BTreeMap<String, Setting>;

#[derive(Clone)]
pub struct Setting {
    /// The file and the line, for messages.
    pub place: String,
    pub value: Value,
}

impl Setting {
    pub fn names_the_target(&self) -> bool {
        self.value.to_string().contains(TARGET_NAME)
    }
}

#[derive(Clone, Default)]
pub struct ConfigFile {
    pub shared: Settings,
    /// In the order of the file.
    pub targets: Vec<(String, Settings)>,
}

/// As a way from the current folder, such as `../..`, so that no report holds an absolute path.
pub fn nearest_folder() -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let levels = here.ancestors().position(|folder| file_in(folder).is_some())?;
    Some(std::iter::repeat_n("..", levels).collect())
}

/// A name in another letter case works on macOS and Windows, so it must not be passed over in CI.
fn file_in(folder: &Path) -> Option<PathBuf> {
    let names = [FILE_NAME, "Coldstart.toml", "ColdStart.toml", "COLDSTART.TOML"];
    names.into_iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

/// The nearest one.
pub fn path() -> Option<PathBuf> {
    file_in(&nearest_folder()?)
}

/// A setting's paths for each target, and for none, from a file that may have faults elsewhere.
pub fn paths_at_a_glance(key: &str) -> Vec<(Option<String>, Vec<String>)> {
    let folder = nearest_folder().unwrap_or_default();
    let text = path().and_then(|file| text::read_to_string(&file).ok()).unwrap_or_default();
    let mut paths = vec![(None, Vec::new())];
    // A list may go on over several lines.
    let is_open = |text: &str| text.contains('=') && text.contains('[') && !text.contains(']');
    let lines = text.lines().map(str::to_owned).coalesce(|one, next| match is_open(&one) {
        true => Ok(format!("{one}\n{next}")),
        false => Err((one, next)),
    });
    let lines = lines.filter_map(|line| line.parse::<toml::Table>().ok());
    for (written, value) in lines.flatten() {
        match (value, paths.last_mut()) {
            (value, Some(last)) if is_same_key(&written, key) => {
                let all = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
                let placed = |path: &str| folder.join(path).to_string_lossy().into_owned();
                last.1 = all.iter().filter_map(Value::as_str).map(placed).collect();
            }
            (Value::Table(heading), _) if written.to_lowercase().starts_with("target") => {
                let is_empty = |it: &Value| it.as_table().is_some_and(toml::Table::is_empty);
                let new = heading.into_iter().filter(|(_, it)| is_empty(it));
                let shared = paths[0].1.clone();
                paths.extend(new.map(|(name, _)| (Some(name), shared.clone())));
            }
            _ => {}
        }
    }
    paths
}

/// `readyPort`, `ready_port` and `READY-PORT` all mean `ready-port`.
fn is_same_key(written: &str, key: &str) -> bool {
    let letters = |key: &str| key.to_lowercase().replace(['-', '_'], "");
    letters(written) == letters(key)
}

pub fn read(folder: &Path, keys: &[&str]) -> Result<ConfigFile> {
    let path = file_in(folder).unwrap_or_else(|| folder.join(FILE_NAME));
    let name = path.display().to_string();
    let text = text::read_to_string(&path).with_context(|| name.clone())?;
    Parser { name: &name, text: &text, keys }.contents()
}

struct Parser<'a> {
    name: &'a str,
    text: &'a str,
    keys: &'a [&'a str],
}

/// A key as it is written, its place, and its value.
type Item<'a> = (String, String, Spanned<DeValue<'a>>);

impl<'a> Parser<'a> {
    fn line_at(&self, offset: usize) -> usize {
        self.text[..self.text.floor_char_boundary(offset)].matches('\n').count()
    }

    fn place(&self, offset: usize) -> String {
        format!("{}, line {}", self.name, self.line_at(offset) + 1)
    }

    /// The parser's own display quotes the line, which may hold a secret.
    fn fault(&self, error: &toml::de::Error) -> anyhow::Error {
        let offset = error.span().map_or(0, |span| span.start);
        let line = self.text.lines().nth(self.line_at(offset)).unwrap_or_default();
        let advice = if line.contains(['“', '”', '‘', '’']) {
            "\nThe line has curly quotes: write straight ones."
        } else if line.contains(['\u{a0}', '\u{202f}', '\u{200b}']) {
            "\nThe line has a no-break or invisible space, as text from a web page may: type it anew."
        } else if line.contains('\\') && error.message().contains("escape") {
            "\nPut a path or a pattern with backslashes in 'single quotes'."
        } else if line.contains('=') && !line.contains(['"', '\'', '[']) {
            "\nText and durations need quotes, as in timeout = \"2m\"."
        } else {
            ""
        };
        anyhow!("{}: {}{advice}", self.place(offset), error.message())
    }

    fn items(&self, table: DeTable<'a>) -> Vec<Item<'a>> {
        let items = table.into_iter().map(|(key, value)| (key.span().start, key, value));
        let items = items.sorted_by_key(|(at, ..)| *at);
        items.map(|(at, key, value)| (key.get_ref().to_string(), self.place(at), value)).collect()
    }

    fn table(&self, place: &str, value: Spanned<DeValue<'a>>) -> Result<Vec<Item<'a>>> {
        match value.into_inner() {
            DeValue::Table(table) => Ok(self.items(table)),
            _ => bail!("{place}: a target is a table with a name\n{TARGET_EXAMPLE}"),
        }
    }

    fn contents(&self) -> Result<ConfigFile> {
        let table = DeTable::parse(self.text).map_err(|error| self.fault(&error))?;
        // `target = "orders"` picks one, and `[target.orders]` is how Cargo would write it.
        let declares = |(key, _, value): &Item| {
            is_same_key(key, "targets")
                || (is_same_key(key, "target") && value.get_ref().is_table())
        };
        let (declared, shared): (Vec<_>, _) =
            self.items(table.into_inner()).into_iter().partition(declares);
        let mut contents = ConfigFile { shared: self.entries(shared)?, targets: Vec::new() };
        for (_, place, value) in declared {
            for (name, place, settings) in self.table(&place, value)? {
                // It goes into the names of files.
                let is_plain = |letter: char| letter.is_alphanumeric() || "-_.".contains(letter);
                if !name.starts_with(char::is_alphanumeric) || !name.chars().all(is_plain) {
                    bail!("{place}: a target's name has only letters, digits, and - _ . within");
                }
                if contents.targets.iter().any(|(it, _)| it.to_lowercase() == name.to_lowercase()) {
                    bail!("{place}: the target {name} is declared twice");
                }
                contents.targets.push((name, self.entries(self.table(&place, settings)?)?));
            }
        }
        contents.check_baselines()?;
        Ok(contents)
    }

    fn entries(&self, items: Vec<Item<'a>>) -> Result<Settings> {
        let mut entries = Settings::new();
        for (written, place, value) in items {
            let value = Value::deserialize(value.into_deserializer())
                .map_err(|error| self.fault(&error))?;
            let Some(key) = self.keys.iter().find(|key| is_same_key(&written, key)) else {
                let advice = match value.is_table() {
                    true => "\nThe only headings are [modules] and [targets.NAME]: other settings \
                             stand at the top of the file."
                        .to_owned(),
                    false => words::nearest(&written, self.keys.iter().copied()),
                };
                bail!("{place}: there is no setting `{written}`{advice}");
            };
            if let Some(twin) = entries.insert((*key).to_owned(), Setting { place, value }) {
                bail!("{}: `{key}` is set twice", twin.place);
            }
        }
        Ok(entries)
    }
}

impl ConfigFile {
    /// One service would be held against another's times.
    fn check_baselines(&self) -> Result<()> {
        const KEY: &str = "baseline";
        let shared = self.shared.get(KEY).filter(|entry| !entry.names_the_target());
        let mut users = self.targets.iter().filter(|(_, own)| !own.contains_key(KEY));
        let sharing = shared.zip(users.next_array());
        if let Some((Setting { place, .. }, [(one, _), (other, _)])) = sharing {
            bail!(
                "{place}: {one} and {other} would share one baseline\nPut {TARGET_NAME} in its name."
            );
        }
        Ok(())
    }
}
