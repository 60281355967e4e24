//! The variable by which coldstart puts its own folders on a program's path.

use std::path::{Path, PathBuf};

use crate::model::launch::Launch;

pub const PATH: &str = "PYTHONPATH";

/// The program's PYTHONPATH with this folder first. None for a folder that cannot stand in one.
pub fn before_path(folder: &Path, launch: &Launch) -> Option<String> {
    let own = launch.settings.variable(PATH).filter(|it| !it.is_empty());
    let own = own.iter().flat_map(std::env::split_paths);
    std::env::join_paths([PathBuf::from(folder)].into_iter().chain(own)).ok()?.into_string().ok()
}
