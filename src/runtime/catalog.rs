//! Which code of a run is whose.

use foldhash::HashMap;
use itertools::Itertools;

/// What the program's own code is called among the libraries.
pub const OWN: &str = "application";

/// One thing that a build file names, such as a jar.
#[derive(Clone, Debug, Default)]
pub struct Artifact<'a> {
    pub name: &'a str,
    pub version: Option<&'a str>,
    /// What people call it together with its kin, such as Hibernate. Otherwise its name.
    pub library: &'a str,
    pub is_own: bool,
    /// It lies inside the program's own jar.
    pub is_merged: bool,
    pub is_signed: bool,
    pub loaded: i64,
    /// The program's own modules that import it.
    pub imported_by: &'a [String],
}

/// Empty for a source that tells of no libraries.
#[derive(Default)]
pub struct Catalog<'a> {
    pub own_package: Option<&'a str>,
    pub artifacts: Vec<Artifact<'a>>,
    /// These two lead to indexes into `artifacts`.
    pub by_package: HashMap<&'a str, usize>,
    pub by_bean: HashMap<&'a str, usize>,
}

impl<'a> Catalog<'a> {
    /// The library whose jars are signed, where there is only one. A stack does not show which is being verified.
    pub fn signed(&self) -> Option<&'a str> {
        let signed = self.artifacts.iter().filter(|it| it.is_signed);
        signed.map(|it| it.library).all_equal_value().ok()
    }

    /// By itself, or by the longest package that holds it.
    pub fn artifact_of(&self, module: &str) -> Option<usize> {
        let outer = module.rmatch_indices('.').map(|(end, _)| &module[..end]);
        let unnamed = (!module.contains('.')).then_some("");
        let mut packages = [module].into_iter().chain(outer).chain(unnamed);
        packages.find_map(|package| self.by_package.get(package).copied())
    }
}
