//! The development servers that start their program a second time, in a child, to restart it when a file changes.

use crate::runtime::trace::{Reloader, Trace};

/// Each with a file and a function in which the first process waits.
const ALL: [(&str, &str, Reloader); 3] = [
    (
        "django/utils/autoreload.py",
        "restart_with_reloader",
        Reloader { name: "Django's reloader", remedy: "Add --noreload" },
    ),
    (
        "werkzeug/_reloader.py",
        "restart_with_reloader",
        Reloader {
            name: "Werkzeug's reloader",
            remedy: "Give Flask --no-reload or use_reloader=False",
        },
    ),
    (
        "uvicorn/supervisors/basereload.py",
        "run",
        Reloader { name: "uvicorn's reloader", remedy: "Drop --reload or reload=True" },
    ),
];

/// By what it was seen to run, since their modules are also imported where they are switched off.
pub fn of(trace: &Trace) -> Option<Reloader> {
    trace.samples.iter().rev().flat_map(|it| &it.stack).find_map(|place| {
        let is_in = |file| place.source.replace('\\', "/").ends_with(file);
        ALL.iter()
            .find(|(file, function, _)| place.function == *function && is_in(file))
            .map(|it| it.2)
    })
}
