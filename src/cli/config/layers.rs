//! The layers below the flags: the environment, a target's table in `coldstart.toml`, and the
//! settings that all its targets share.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::file::{self, ConfigFile, Setting, Settings, TARGET_EXAMPLE, TARGET_NAME};

pub const COMMAND: &str = "command";

#[derive(Clone, Default)]
pub struct Layers {
    /// The way from the current folder to the file's. Its paths start there, and its command runs there.
    pub folder: PathBuf,
    contents: ConfigFile,
    /// An index into its targets.
    chosen: Option<usize>,
}

impl Layers {
    /// The nearest one, in this folder or above it. `keys` are those that some command takes.
    pub fn find(keys: &[&str]) -> Result<Self> {
        let Some(folder) = file::nearest_folder() else { return Ok(Self::default()) };
        Ok(Self { contents: file::read(&folder, keys)?, folder, chosen: None })
    }

    pub fn targets(&self) -> Vec<&str> {
        self.contents.targets.iter().map(|(name, _)| name.as_str()).collect()
    }

    pub fn target(&self) -> Option<&str> {
        self.chosen.map(|chosen| self.contents.targets[chosen].0.as_str())
    }

    pub fn with_target(&self, name: &str) -> Result<Self> {
        let all = self.targets();
        let chosen = all.iter().position(|known| known.to_lowercase() == name.to_lowercase());
        ensure!(!all.is_empty(), "there is no target `{name}`, nor any other\n{TARGET_EXAMPLE}");
        let all = all.join(", ");
        ensure!(chosen.is_some(), "there is no target `{name}`\ncoldstart.toml has {all}.");
        Ok(Self { chosen, ..self.clone() })
    }

    /// For a program that is none of the targets: what is written for each target is not for it.
    pub fn without_target(mut self) -> Self {
        if !self.contents.targets.is_empty() {
            self.contents.shared.retain(|_, entry| !entry.names_the_target());
        }
        self
    }

    /// The chosen target's settings, and then those that all share.
    pub fn tables(&self) -> impl Iterator<Item = &Settings> {
        let own = self.chosen.map(|chosen| &self.contents.targets[chosen].1);
        own.into_iter().chain([&self.contents.shared])
    }

    pub fn get(&self, key: &str) -> Option<&Setting> {
        self.tables().find_map(|entries| entries.get(key))
    }

    /// Puts the chosen target's name in.
    pub fn fill(&self, text: &str) -> String {
        self.target().map_or_else(|| text.to_owned(), |name| text.replace(TARGET_NAME, name))
    }

    /// A path as the file writes it, from the current folder.
    pub fn path(&self, written: &str) -> PathBuf {
        self.folder.join(self.fill(written))
    }
}

/// A setting's variable, with its value. An empty one is no setting, as CI systems make of one that
/// is not defined.
pub fn variable(key: &str) -> Option<(String, String)> {
    let name = format!("COLDSTART_{}", key.to_uppercase().replace('-', "_"));
    let value = std::env::var(&name).ok()?.trim_end_matches(['\r', '\n']).to_owned();
    (!value.is_empty()).then_some((name, value))
}
