//! Why an agent could not be saved or restored.

use std::fmt;
use std::path::{Path, PathBuf};

use super::file::VERSION;

/// An agent could not be saved or restored. Neither the agent nor the file has changed.
#[derive(Clone, thiserror::Error)]
pub struct SaveError {
    verb: &'static str,
    path: Option<PathBuf>,
    fault: SaveFault,
}

impl SaveError {
    pub(super) fn saving(fault: SaveFault) -> Self {
        Self { verb: "save", path: None, fault }
    }

    pub(super) fn restoring(path: Option<&Path>, fault: SaveFault) -> Self {
        Self { verb: "restore", path: path.map(Path::to_owned), fault }
    }

    /// What went wrong.
    pub fn fault(&self) -> &SaveFault {
        &self.fault
    }
}

impl fmt::Display for SaveError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => write!(out, "cannot {} `{}`: {}", self.verb, path.display(), self.fault),
            None => write!(out, "cannot {} the agent: {}", self.verb, self.fault),
        }
    }
}

/// Readable, because this is what `unwrap` and a `main` that returns it will show.
impl fmt::Debug for SaveError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{self}")
    }
}

/// The cause of a [`SaveError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SaveFault {
    /// The file is something else.
    #[error("it is not a saved Ruminate agent")]
    Foreign,
    /// The file has this version of the format, which is later than this release reads.
    #[error("it is in format {0}, and this Ruminate reads up to format {v}; upgrade Ruminate", v = VERSION)]
    Newer(u64),
    /// It has been cut short or changed, in the way described.
    #[error("it is damaged: {0}")]
    Damaged(String),
    /// The file is as it was written, but the agent cannot be rebuilt from it, for the reason given.
    #[error("{0}")]
    Inconsistent(String),
    /// The agent had been given this `input fn`, and it has not been supplied again.
    #[error("it needs its `input fn {0}`, which only a host program can supply, with `SavedAgent::function`")]
    MissingFunction(String),
    /// A function was supplied that the agent does not declare. The message says which.
    #[error("{0}")]
    UnknownFunction(String),
    /// The agent is past a limit, which is described.
    #[error("{0}")]
    Limit(String),
    /// The system refused, for the reason given.
    #[error("{0}")]
    Access(String),
}
