//! What can go wrong in an experiment.

use std::io;
use std::path::Path;

use crate::program::did_you_mean;
use crate::{Diagnostic, LoadError, text};

/// Why a sweep, merge, summary or plot could not be made. A run that fails is not an error: it gets a row.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model does not load.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// A table cannot be read.
    #[error(transparent)]
    Table(#[from] Diagnostic),
    /// A setting or a file is wrong. The message says how.
    #[error("{0}")]
    Invalid(String),
    /// The rows could not be written.
    #[error("cannot write the rows: {}", text::plain_cause(.0))]
    Write(#[from] io::Error),
}

impl Error {
    pub(super) fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    pub(super) fn unreadable(path: &Path, error: &io::Error) -> Self {
        Self::invalid(format!("cannot read `{}`: {}", path.display(), text::plain_cause(error)))
    }

    /// A name that is not among the known ones. The nearest is suggested, or else they are listed.
    pub(super) fn unknown(message: &str, name: &str, known: &[&str]) -> Self {
        let listed = || format!("there are `{}`", known[..known.len().min(30)].join("`, `"));
        Self::invalid(format!("{message}; {}", did_you_mean("", name, known.iter().copied()).unwrap_or_else(listed)))
    }
}
