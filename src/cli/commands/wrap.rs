//! `coldstart wrap`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueHint};

use super::command::{Command, Scope};
use crate::cli::exit::Exit;
use crate::cli::flags::watching::WatchFlags;
use crate::cli::invocation::Invocation;
use crate::cli::output::destination::cannot_write;
use crate::launch;
use crate::model::launch::{Launch, Readiness};
use crate::replace;
use crate::runtime::permissions::set_mode;

/// Be a container's entrypoint: run the program as usual, and write the recording of its start into the log
#[derive(Args)]
#[command(after_help = "Examples:\n  coldstart wrap --copy-to /coldstart\n  \
                        /coldstart/coldstart wrap --scratch /coldstart -- /entrypoint.sh serve\n\n\
                        `coldstart show` reads that log. On your own machine, `coldstart run -- docker run IMAGE` does all of this.")]
pub struct Wrap {
    /// The image's own entrypoint and command
    #[arg(trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments, required_unless_present = "copy_to")]
    command: Vec<String>,

    /// A folder that the container can write to and run from [default: the temporary folder]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    scratch: Option<PathBuf>,

    /// Only copy this binary into a folder, as an init container does
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, conflicts_with = "command")]
    copy_to: Option<PathBuf>,

    #[command(flatten)]
    watching: WatchFlags,
}

impl Command for Wrap {
    const NAME: &str = "wrap";
    // An image may hold a `coldstart.toml` that was written for its tests.
    const SCOPE: Scope = Scope::Nothing;

    fn execute(self, _: &Invocation) -> Result<Exit> {
        if let Some(folder) = &self.copy_to {
            return copy_to(folder).map(|()| Exit::Done);
        }
        let settings = self.watching.settings();
        ensure!(
            !matches!(settings.readiness, Readiness::Lambda | Readiness::Mcp),
            "with --ready-{} coldstart would take the place of the program's real peer\nUse `coldstart run`.",
            settings.readiness
        );
        let scratch = self.scratch.unwrap_or_else(std::env::temp_dir);
        // Its status is the program's, and none of coldstart's own.
        std::process::exit(
            launch::wrapper::wrap(Launch::new(self.command, settings), &scratch)?.into(),
        )
    }
}

fn copy_to(folder: &Path) -> Result<()> {
    let ((own, _), copy) = (launch::static_binary(None)?, folder.join("coldstart"));
    std::fs::create_dir_all(folder)
        .and_then(|()| {
            replace::replace(&copy, |out| {
                std::io::copy(&mut std::fs::File::open(&own)?, out).map(drop)
            })
        })
        .and_then(|()| set_mode(&copy, 0o755))
        .with_context(|| cannot_write(&copy))
}
