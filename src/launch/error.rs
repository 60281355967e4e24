//! Why nothing could be measured.

use std::io;
use std::path::PathBuf;

use crate::runtime::probe::AttachError;

/// A program that starts and then fails is a result, not one of these.
#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    #[error("cannot start `{program}`: {cause}")]
    Spawn { program: String, cause: String },
    #[error("the {name} hook {ending}{output}")]
    Hook { name: &'static str, ending: String, output: String },
    #[error(
        "{0} answers before the program has been started, so it cannot tell when the program is \
         ready\nStop whatever is serving there, or use another port."
    )]
    AlreadyAnswering(String),
    #[error(
        "port {port} was opened by {owner}, which the command did not start, so it cannot tell when \
         the program is ready\nStop that process, or use another port."
    )]
    Stranger { port: u16, owner: String },
    #[error("cannot write to {}: {cause}\nFree some space there, or set TMPDIR to another folder.", folder.display())]
    Scratch { folder: PathBuf, cause: String },
    #[error("{0}")]
    Setting(String),
    #[error("{0}")]
    Container(String),
    /// The program's own cannot be had.
    #[error("{0}")]
    Files(String),
    #[error("cannot {0}: {1}")]
    System(&'static str, io::Error),
    #[error("interrupted")]
    Interrupted,
}

impl From<AttachError> for LaunchError {
    fn from(error: AttachError) -> Self {
        match error {
            AttachError::Refused(why) => Self::Setting(why),
            AttachError::Unwritten(cause) => scratch_error(cause),
        }
    }
}

pub type Result<T> = std::result::Result<T, LaunchError>;

pub fn scratch_error(cause: impl ToString) -> LaunchError {
    LaunchError::Scratch { folder: std::env::temp_dir(), cause: cause.to_string() }
}
