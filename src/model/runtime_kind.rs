//! Which runtime a process has. What follows from that is in `runtime/`.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, EnumString, IntoStaticStr,
)]
#[serde(from = "Option<String>", into = "&str")]
#[strum(serialize_all = "lowercase")]
pub enum RuntimeKind {
    Jvm,
    Python,
    Node,
    Go,
    #[default]
    Other,
}

impl RuntimeKind {
    /// As in the JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Format 1 names a runtime only where its modules were traced. `read/migrate.rs` tells the rest apart.
    pub(super) fn is_unnamed(&self) -> bool {
        matches!(self, Self::Jvm | Self::Other)
    }
}

/// A later version may know more runtimes.
impl From<Option<String>> for RuntimeKind {
    fn from(name: Option<String>) -> Self {
        name.and_then(|name| name.parse().ok()).unwrap_or_default()
    }
}
