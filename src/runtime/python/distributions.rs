//! Which installed distribution a file is from.

use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;

use crate::runtime::trace::{Home, file_of};

/// How the files end that Python runs.
const CODE: [&str; 5] = [".py", ".so", ".pyd", ".pth", ".start"];

pub struct Distribution {
    pub home: Home,
    /// The folder of sources that it is a copy of, as after `pip install .`.
    pub copy_of: Option<PathBuf>,
}

/// Of one folder on `sys.path`, by the files relative to it.
pub type Distributions = HashMap<String, Rc<Distribution>>;

/// By each `RECORD`, which also parts a namespace that several share.
pub fn of(folder: &str) -> Distributions {
    let mut found = Distributions::default();
    for info in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let Some(home) = home(&info) else { continue };
        let distribution = Rc::new(Distribution { home, copy_of: copy_of(&info) });
        let record = fs::read_to_string(info.join("RECORD")).unwrap_or_default();
        let files = record.lines().filter_map(|line| line.rsplitn(3, ',').last());
        let files = files.filter(|it| CODE.iter().any(|end| it.ends_with(end)));
        found.extend(files.map(|file| (file.to_owned(), distribution.clone())));
    }
    found
}

/// By PEP 610.
fn copy_of(info: &Path) -> Option<PathBuf> {
    let origin = fs::read(info.join("direct_url.json")).ok()?;
    let origin: serde_json::Value = serde_json::from_slice(&origin).ok()?;
    let is_copy = origin.get("dir_info")?["editable"] != true;
    Some(file_of(origin["url"].as_str().filter(|_| is_copy)?).into())
}

fn home(info: &Path) -> Option<Home> {
    info.extension().filter(|it| *it == "dist-info")?;
    let metadata = fs::read_to_string(info.join("METADATA")).ok()?;
    let field =
        |name| metadata.lines().find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned()));
    Some(Home::Library(field("Name:")?, field("Version:")))
}
