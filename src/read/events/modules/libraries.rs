//! Names the modules of a trace, and sorts them into libraries.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use crate::model::{Library, Nanos, secrets};
use crate::runtime::catalog::OWN;
use crate::runtime::trace::{Home, Load, Origin, Sources, Trace};
use crate::runtime::vocabulary::STANDARD_LIBRARY;

pub struct Module<'a> {
    pub load: &'a Load,
    pub label: String,
    /// A label.
    pub importer: Option<String>,
    /// A module counts once, however many steps it has.
    pub counts: bool,
}

#[derive(Default)]
pub struct Libraries(BTreeMap<String, Library>);

impl Libraries {
    fn of(&mut self, home: &Home) -> Option<&mut Library> {
        let (name, version) = match home {
            Home::Own => (OWN, None),
            Home::Standard => (STANDARD_LIBRARY, None),
            Home::Library(name, version) => (&**name, version.as_deref().map(secrets::masked)),
            Home::Unknown => return None,
        };
        let new = || Library {
            name: secrets::masked(name),
            version,
            own: *home == Home::Own,
            ..Library::default()
        };
        Some(self.0.entry(name.to_owned()).or_insert_with(new))
    }

    /// So that the module is known as its library's. `count` is 0 for one that has no step.
    pub fn list(&mut self, Origin { label, home }: &Origin, count: u32) {
        if let Some(library) = self.of(home) {
            *library.packages.entry(secrets::masked(label)).or_default() += count;
        }
    }

    fn note_import(&mut self, [by, of]: [&Origin; 2]) {
        if let (Home::Own, Home::Library(name, _)) = (&by.home, &of.home)
            && let Some(library) = self.0.get_mut(name)
        {
            library.imported_by.push(secrets::masked(&by.label));
            self.list(by, 0);
        }
    }

    pub fn finish(self) -> Vec<Library> {
        let mut all = Vec::from_iter(self.0.into_values());
        for library in &mut all {
            library.imported_by.sort();
            library.imported_by.dedup();
        }
        all
    }
}

/// Those that began by `end`. `has_files` says whether the text of the program's modules may be read.
pub fn modules<'a>(
    trace: &'a Trace,
    sources: &mut dyn Sources,
    end: Nanos,
    has_files: bool,
) -> (Vec<Module<'a>>, Libraries) {
    let mut libraries = Libraries::default();
    sources.linked().iter().chain([&Home::Standard]).for_each(|home| _ = libraries.of(home));
    let imports = if has_files { sources.own_imports(trace) } else { Vec::new() };
    let by_text: HashMap<&str, &Origin> =
        imports.iter().rev().map(|[by, of]| (&*of.label, by)).collect();
    let (mut counted, mut modules) = (HashSet::default(), Vec::new());
    for load in trace.loads.iter().filter(|load| load.start <= end) {
        let origin = sources.of_load(load);
        let is_programs = origin.home != Home::Unknown && !load.is_early;
        let counts = is_programs && counted.insert(origin.label.clone());
        libraries.list(&origin, counts.into());
        let of_library = || {
            let is_kin =
                |of: &Origin| matches!(of.home, Home::Library(..)) && of.home == origin.home;
            imports.iter().find(|[_, of]| is_kin(of)).map(|[by, _]| by)
        };
        let importer = match &load.importer {
            Some(file) => Some(sources.of_source(file)),
            None => by_text.get(&*origin.label).copied().or_else(of_library).cloned(),
        };
        if let Some(importer) = &importer {
            libraries.list(importer, 0);
            libraries.note_import([importer, &origin]);
        }
        let importer = importer.map(|it| it.label);
        modules.push(Module { load, label: origin.label, importer, counts });
    }
    imports.iter().for_each(|[by, of]| libraries.note_import([by, of]));
    (modules, libraries)
}
