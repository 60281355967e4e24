//! Whether other code uses a library. A start cannot tell: a class is looked for only when a request gets to it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::PathBuf;

use regex::bytes::Regex;
use zip::ZipArchive;

/// A jar with this file names many libraries, each behind a condition.
const AUTO_CONFIGURATIONS: &str =
    "META-INF/spring/org.springframework.boot.autoconfigure.AutoConfiguration.imports";

fn open(jar: &PathBuf) -> io::Result<ZipArchive<BufReader<File>>> {
    Ok(ZipArchive::new(BufReader::new(File::open(jar)?))?)
}

fn classes(jar: &mut ZipArchive<BufReader<File>>) -> io::Result<Vec<(usize, String)>> {
    let names = (0..jar.len()).map(|at| Ok((at, jar.by_index_raw(at)?.name()?.into_owned())));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.retain(|(_, name)| name.ends_with(".class"));
    Ok(names)
}

/// A class of the jars that stay which names one of those that go. The first that stays is the application's.
pub fn user(going: &[PathBuf], staying: &[PathBuf]) -> io::Result<Option<String>> {
    let mut packages = BTreeSet::new();
    for jar in going {
        let names = classes(&mut open(jar)?)?.into_iter();
        packages
            .extend(names.filter_map(|(_, name)| Some(regex::escape(name.rsplit_once('/')?.0))));
    }
    if packages.is_empty() {
        return Ok(None);
    }
    let named = format!("(?:{})/[A-Z]", Vec::from_iter(packages).join("|"));
    let (named, mut bytes) = (Regex::new(&named).map_err(io::Error::other)?, Vec::new());
    for (place, path) in staying.iter().enumerate() {
        let mut jar = open(path)?;
        if place > 0 && jar.by_name(AUTO_CONFIGURATIONS).is_ok() {
            continue;
        }
        for (at, name) in classes(&mut jar)? {
            bytes.clear();
            jar.by_index(at)?.read_to_end(&mut bytes)?;
            if named.is_match(&bytes) {
                return Ok(Some(name.trim_end_matches(".class").replace('/', ".")));
            }
        }
    }
    Ok(None)
}
