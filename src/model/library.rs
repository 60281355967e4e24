//! The libraries of a program, as its probe saw them at the end of the start.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Nanos;

/// A jar, a distribution, a package or a Go module, or all of the program's own code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Library {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub own: bool,
    /// A jar whose signatures were verified as its classes were loaded.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub signed: bool,
    /// The classes that were loaded from it. A package stands for those below it that no library lists.
    /// Of other runtimes than the JVM: each module, with 1 if it was loaded.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub packages: BTreeMap<String, u32>,
    /// What was merged into it, each as `group:artifact:version`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bundles: Vec<String>,
    /// The program's own modules that import it.
    #[serde(rename = "importedBy", skip_serializing_if = "Vec::is_empty")]
    pub imported_by: Vec<String>,
}

/// What a summary keeps of a jar, or of another runtime's library.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JarCost {
    pub version: Option<String>,
    /// What it is known as together with others.
    pub library: Option<String>,
    /// Classes or modules from it.
    pub loaded: i64,
    /// The self time of its beans, if it has any.
    #[serde(rename = "beansNs")]
    pub beans_time: Option<Nanos>,
    /// The same for its modules.
    #[serde(rename = "modulesNs")]
    pub modules_time: Option<Nanos>,
}
