//! What a process has said of itself, by key. `docs/formats.md` gives each key its meaning.

use std::str::FromStr;

use super::Nanos;

#[derive(Clone, Debug, Default)]
pub struct Facts(foldhash::HashMap<String, Vec<String>>);

impl Facts {
    pub fn add(&mut self, key: &str, value: String) {
        self.0.entry(key.to_owned()).or_default().push(value);
    }

    pub fn set(&mut self, key: &str, value: String) {
        self.0.insert(key.to_owned(), vec![value]);
    }

    pub fn all(&self, key: &str) -> &[String] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    /// Its latest word on the matter.
    pub fn get<T: FromStr>(&self, key: &str) -> Option<T> {
        self.all(key).last()?.parse().ok()
    }

    pub fn time(&self, key: &str) -> Option<Nanos> {
        self.get(key).map(Nanos)
    }

    pub fn says(&self, key: &str, value: &str) -> bool {
        self.all(key).iter().any(|said| said == value)
    }
}
