//! Which libraries came, went or have another version.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::izip;
use schemars::JsonSchema;
use serde::Serialize;

use crate::analysis::profile::Profile;
use crate::analysis::profile::libraries::{beans_by_artifact, modules_by_artifact};
use crate::model::{JarCost, Nanos, Summary};

pub fn jars(profile: &Profile) -> Option<BTreeMap<String, JarCost>> {
    let artifacts = &profile.catalog.artifacts;
    let all = izip!(artifacts, beans_by_artifact(profile), modules_by_artifact(profile));
    let jars = all.filter(|(it, ..)| !it.is_own).map(|(it, (beans, time), [in_modules, _])| {
        let cost = JarCost {
            version: it.version.map(str::to_owned),
            library: (it.library != it.name).then(|| it.library.to_owned()),
            loaded: it.loaded,
            beans_time: (beans > 0).then_some(time),
            modules_time: (in_modules > Nanos::ZERO).then_some(in_modules),
        };
        (it.name.to_owned(), cost)
    });
    (!artifacts.is_empty()).then(|| jars.collect())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "LibraryChangeKind")]
pub enum Kind {
    New,
    Removed,
    /// It has another version, which may be a lower one.
    Upgraded,
}

/// Of a library where all its jars changed alike, and otherwise of one jar.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LibraryChange {
    pub name: String,
    pub kind: Kind,
    /// Its versions.
    pub before: Option<String>,
    pub after: Option<String>,
    /// How many more classes or modules are loaded from it.
    pub loaded: i64,
    /// How much more self time its beans have.
    #[serde(rename = "beansNs")]
    pub beans_time: Nanos,
    /// The same for its modules.
    #[serde(rename = "modulesNs")]
    pub modules_time: Nanos,
}

/// The one that moves the most classes first. Another packaging has other jars, so it gives none.
pub fn changes(before: &Summary, after: &Summary) -> Vec<LibraryChange> {
    let is_alike = before.environment.packaging == after.environment.packaging;
    let Some((was, is)) = before.jars.as_ref().zip(after.jars.as_ref()).filter(|_| is_alike) else {
        return Vec::new();
    };
    let mut by_library = BTreeMap::<&str, Vec<(Option<LibraryChange>, i64)>>::new();
    let gone = was.iter().filter(|(name, _)| !is.contains_key(*name));
    for (name, jar) in is.iter().chain(gone) {
        let library = jar.library.as_ref().unwrap_or(name);
        let change = of_jar(name, was.get(name), is.get(name));
        by_library.entry(library).or_default().push((change, jar.loaded));
    }
    let mut all = Vec::new();
    for (library, mut jars) in by_library {
        jars.sort_by_key(|(_, loaded)| Reverse(*loaded));
        let (count, changed) = (jars.len(), Vec::from_iter(jars.into_iter().filter_map(|it| it.0)));
        if changed.len() == count && changed.iter().all(|it| it.kind == changed[0].kind) {
            all.push(LibraryChange {
                name: library.to_owned(),
                loaded: changed.iter().map(|it| it.loaded).fold(0, i64::saturating_add),
                beans_time: changed.iter().map(|it| it.beans_time).sum(),
                modules_time: changed.iter().map(|it| it.modules_time).sum(),
                ..changed[0].clone()
            });
        } else {
            all.extend(changed);
        }
    }
    all.sort_by_key(|it| Reverse(it.loaded.unsigned_abs()));
    all
}

fn of_jar(name: &str, was: Option<&JarCost>, is: Option<&JarCost>) -> Option<LibraryChange> {
    let [before, after] = [was, is].map(|side| side.cloned().unwrap_or_default());
    let kind = match (was, is) {
        (None, _) => Kind::New,
        (_, None) => Kind::Removed,
        _ if before.version != after.version => Kind::Upgraded,
        _ => return None,
    };
    let more =
        |is: Option<Nanos>, was: Option<Nanos>| is.unwrap_or_default() - was.unwrap_or_default();
    Some(LibraryChange {
        name: name.to_owned(),
        kind,
        loaded: after.loaded.saturating_sub(before.loaded),
        beans_time: more(after.beans_time, before.beans_time),
        modules_time: more(after.modules_time, before.modules_time),
        before: before.version,
        after: after.version,
    })
}
