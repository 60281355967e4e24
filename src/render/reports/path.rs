//! A path as a report says it: `CatalogRunner.run → Prices.load (Prices.java:41) → JsonParser.parse`.

use super::wording::{label, percent};
pub use crate::analysis::profile::path::text;
use crate::analysis::profile::path::{Call, Role};
use crate::analysis::why::code::Method;

/// Where no frame holds most of its time, its name.
pub fn of_method(method: &Method) -> String {
    if method.path.is_empty() { label(method.name) } else { text(&method.path) }
}

/// The call that is far inside the last.
pub fn deep(path: &[Call]) -> Option<String> {
    path.iter().find_map(|it| match it.role {
        Role::Deep(share) if share > 0.5 => Some(format!("mostly {it}")),
        Role::Deep(share) => Some(format!("{} in {it}", percent(share))),
        _ => None,
    })
}
