//! Which library a module is from, and which function a sample counts for.

use crate::model::{Frame, Run};
use crate::runtime::catalog::{Artifact, Catalog, OWN};
use crate::runtime::terms::{Charge, Nearest, Site, Whose};
use crate::runtime::vocabulary::{STANDARD_LIBRARY, Vocabulary};

/// Before Python 3.12 each has a frame, on the line of the function that it is written in.
const COMPREHENSIONS: [&str; 3] = ["<listcomp>", "<dictcomp>", "<setcomp>"];

pub fn catalog(run: &Run) -> Catalog<'_> {
    let mut catalog = Catalog::default();
    for (at, library) in run.libraries.iter().enumerate() {
        catalog.by_package.extend(library.packages.keys().map(|module| (module.as_str(), at)));
        catalog.artifacts.push(Artifact {
            name: &library.name,
            version: library.version.as_deref(),
            library: &library.name,
            is_own: library.own,
            loaded: library.packages.values().copied().map(i64::from).sum(),
            imported_by: &library.imported_by,
            ..Artifact::default()
        });
    }
    catalog
}

fn library_of<'a>(frame: &Frame, catalog: &Catalog<'a>) -> &'a str {
    catalog.artifact_of(frame.module()).map_or(STANDARD_LIBRARY, |at| catalog.artifacts[at].library)
}

/// The innermost own function. A top level that only hands over to a library, as `manage.py` does, is none.
pub fn nearest<'a>(stack: &[&'a Frame], catalog: &Catalog, top_level: &str) -> Option<Nearest<'a>> {
    let mut telling =
        stack.iter().copied().filter(|it| library_of(it, catalog) != STANDARD_LIBRARY);
    let innermost = telling.clone().next();
    let hands_over = |frame: &Frame| frame.function() == top_level && Some(frame) != innermost;
    let own = telling.find(|frame| library_of(frame, catalog) == OWN && !hands_over(frame));
    Some(Nearest { frame: own.or(innermost).or(stack.last().copied())?, is_own: own.is_some() })
}

pub fn site<'a>(frame: &'a Frame, catalog: &Catalog<'a>, words: &Vocabulary) -> Option<Site<'a>> {
    let (module, function, library) =
        (frame.module(), frame.function(), library_of(frame, catalog));
    let is_top_level = function == words.top_level;
    let whose = match library {
        OWN if is_top_level || function == "main" => Whose::Main,
        OWN => Whose::Own,
        STANDARD_LIBRARY => Whose::Runtime,
        _ => Whose::Library,
    };
    // An own file is said with its line, and a library's is known by its package.
    let short = match (library, is_top_level) {
        (OWN, true) => ["", ""],
        (_, true) => [module, ""],
        _ if !(words.is_file)(module) => [module, function],
        (OWN, _) => ["", function],
        (STANDARD_LIBRARY, _) => [module.trim_start_matches("node:"), function],
        _ => [library, function],
    };
    let is_private = function.starts_with(['_', '<']) && function != "__init__";
    let package = (!is_private).then_some(module);
    let site = Site { frame, whose, library, short, package, runs_once: false };
    (!COMPREHENSIONS.contains(&function)).then_some(site)
}

/// Without an own function, the call by which the library that is running was last entered.
pub fn charge<'a>(
    stack: &[&'a Frame],
    catalog: &Catalog<'a>,
    top_level: &str,
) -> Option<Charge<'a>> {
    let Nearest { frame, is_own } = nearest(stack, catalog, top_level)?;
    let library = library_of(frame, catalog);
    let outwards = stack.iter().copied().skip_while(|it| *it != frame);
    let outwards = outwards.filter(|it| library_of(it, catalog) != STANDARD_LIBRARY);
    let entry = outwards.take_while(|it| !is_own && library_of(it, catalog) == library).last();
    Some(Charge { frame: entry.unwrap_or(frame), library, first_use: None })
}
