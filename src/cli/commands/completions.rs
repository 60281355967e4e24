//! `coldstart completions`, and the man pages that a package installs beside them.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueHint};
use clap_complete::Shell;

use super::command::{Command, Scope};
use crate::cli::exit::Exit;
use crate::cli::invocation::Invocation;
use crate::cli::output::destination::{cannot_write, to_stdout};

/// Print the completions for a shell
#[derive(Args)]
#[command(
    after_help = "Examples:\n  coldstart completions bash > ~/.local/share/bash-completion/completions/coldstart\n  \
                        coldstart completions fish > ~/.config/fish/completions/coldstart.fish"
)]
pub struct Completions {
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Command for Completions {
    const NAME: &str = "completions";
    const SCOPE: Scope = Scope::Nothing;

    fn execute(self, Invocation { cli, .. }: &Invocation) -> Result<Exit> {
        // The generator panics where it cannot write, so it is given memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut (*cli).clone(), "coldstart", &mut script);
        to_stdout(|out| out.write_all(&script))?;
        Ok(Exit::Done)
    }
}

/// Write a man page for each command
#[derive(Args)]
#[command(after_help = "Example:\n  coldstart man ~/.local/share/man/man1")]
pub struct Man {
    /// The folder to write them into; it is made if need be
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
}

impl Command for Man {
    const NAME: &str = "man";
    const SCOPE: Scope = Scope::Nothing;

    fn execute(self, Invocation { cli, .. }: &Invocation) -> Result<Exit> {
        std::fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to((*cli).clone(), &self.folder))
            .with_context(|| cannot_write(&self.folder))?;
        Ok(Exit::Done)
    }
}
