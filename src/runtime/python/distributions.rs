//! Which installed distribution a file is from.

use std::fs;
use std::path::Path;
use std::rc::Rc;

use foldhash::HashMap;

use crate::runtime::trace::Home;

/// Of one folder on `sys.path`, by the files relative to it.
pub type Distributions = HashMap<String, Rc<Home>>;

/// By each `RECORD`, which also parts a namespace that several share.
pub fn of(folder: &str) -> Distributions {
    let mut found = Distributions::default();
    for info in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let Some(home) = home(&info).map(Rc::new) else { continue };
        let record = fs::read_to_string(info.join("RECORD")).unwrap_or_default();
        let files = record.lines().filter_map(|line| line.rsplitn(3, ',').last());
        let files = files.filter(|it| [".py", ".so", ".pyd"].iter().any(|end| it.ends_with(end)));
        found.extend(files.map(|file| (file.to_owned(), home.clone())));
    }
    found
}

fn home(info: &Path) -> Option<Home> {
    info.extension().filter(|it| *it == "dist-info")?;
    let metadata = fs::read_to_string(info.join("METADATA")).ok()?;
    let field =
        |name| metadata.lines().find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned()));
    Some(Home::Library(field("Name:")?, field("Version:")))
}
