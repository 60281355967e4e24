//! The lines that tell of libraries.

use crate::model::Library;

pub fn library<'a>(name: String, fields: impl Iterator<Item = (&'a str, String)>) -> Library {
    let mut library = Library { name, ..Library::default() };
    for (key, value) in fields {
        match key {
            "version" => library.version = Some(value),
            "own" => library.own = value == "true",
            "signed" => library.signed = value == "true",
            "package" => {
                let (name, count) = value.rsplit_once(':').unwrap_or_default();
                library.packages.extend(count.parse().map(|count| (name.to_owned(), count)));
            }
            "bundles" => library.bundles.push(value),
            _ => {}
        }
    }
    library
}

/// A library with many packages takes several lines in a row.
pub fn add(all: &mut Vec<Library>, next: Library) {
    match all.last_mut().filter(|last| (&last.name, &last.version) == (&next.name, &next.version)) {
        Some(last) => {
            last.packages.extend(next.packages);
            last.bundles.extend(next.bundles);
        }
        None => all.push(next),
    }
}
