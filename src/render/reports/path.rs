//! A path as a report says it: `CatalogRunner.run → Prices.load (Prices.java:41) → JsonParser.parse`.

use itertools::Itertools;

use super::wording::{label, percent};
use crate::analysis::profile::path::{Call, Role};
use crate::analysis::why::code::Method;
use crate::runtime::terms::Whose;

/// Where no frame holds most of its time, its name.
pub fn of_method(method: &Method) -> String {
    if method.path.is_empty() { label(method.name) } else { text(&method.path) }
}

/// Without the call that is far inside the last.
pub fn text(path: &[Call]) -> String {
    path.iter().filter(|it| !matches!(it.role, Role::Deep(_))).map(call).join(" → ")
}

/// That call.
pub fn deep(path: &[Call]) -> Option<String> {
    path.iter().find_map(|it| match it.role {
        Role::Deep(share) if share > 0.5 => Some(format!("mostly {}", call(it))),
        Role::Deep(share) => Some(format!("{} in {}", percent(share), call(it))),
        _ => None,
    })
}

fn call(Call { file, line, site, role, .. }: &Call) -> String {
    let name = site.short.iter().filter(|it| !it.is_empty()).join(".");
    // A bare function is not found without its file, and `main` says nothing without its line.
    let is_vague = site.short[0].is_empty() || site.whose == Whose::Main;
    let has_place = *role == Role::Line || (*role == Role::Caller && is_vague);
    let place = match (file, line) {
        // V8 tells where a function begins, which for a top level says nothing.
        (Some(file), Some(line)) if *line > 1 || !name.is_empty() => Some(format!("{file}:{line}")),
        (Some(file), _) => site.short[0].is_empty().then(|| (*file).to_owned()),
        (None, line) => line.map(|line| format!("line {line}")),
    };
    match place.filter(|_| has_place) {
        Some(place) if name.is_empty() => place,
        Some(place) => format!("{name} ({place})"),
        None if name.is_empty() => site.frame.name().to_owned(),
        None => name,
    }
}
