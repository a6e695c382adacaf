//! Why a memory file could not be opened or saved.

use std::fmt;
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

use super::database::VERSION;

/// A memory file could not be opened or saved. It still holds what was last saved.
#[derive(Clone, thiserror::Error)]
#[error("cannot use the memory file `{}`: {fault}", path.display())]
pub struct MemoryError {
    path: PathBuf,
    fault: MemoryFault,
}

impl MemoryError {
    pub(super) fn new(path: &Path, fault: MemoryFault) -> Self {
        Self { path: path.to_owned(), fault }
    }

    /// What went wrong.
    pub fn fault(&self) -> &MemoryFault {
        &self.fault
    }
}

/// Readable, because this is what `unwrap` and a `main` that returns it will show.
impl fmt::Debug for MemoryError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{self}")
    }
}

/// The cause of a [`MemoryError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MemoryFault {
    /// Another agent or program has the file open.
    #[error("another run or program is using it; wait for that to end, or use a copy")]
    InUse,
    /// The file is something else.
    #[error("it is not a Ruminate memory file, so it was left alone; name a new file to start a memory")]
    Foreign,
    /// The file has this version of the format, which is later than this release reads.
    #[error("it is in format {0}, and this Ruminate reads up to format {v}; upgrade Ruminate", v = VERSION)]
    Newer(u64),
    /// There was no room to save.
    #[error("the disk is full; the file keeps what was last saved")]
    Full,
    /// Its contents make no sense, in the way described.
    #[error("it is damaged: {0}")]
    Damaged(String),
    /// The agent and the file disagree, in the way described, and going on would lose something.
    #[error("{0}")]
    Conflict(String),
    /// The system refused, for the reason given.
    #[error("{0}")]
    Access(String),
}

/// Turns SQLite's errors into ours. It is no `From`, which would put SQLite's types in the public API.
pub(super) trait OrFault<T> {
    fn or_fault(self) -> Result<T, MemoryFault>;
}

impl<T> OrFault<T> for rusqlite::Result<T> {
    fn or_fault(self) -> Result<T, MemoryFault> {
        let access = |reason: &str| MemoryFault::Access(reason.to_owned());
        self.map_err(|error| match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => MemoryFault::InUse,
            Some(ErrorCode::NotADatabase) => MemoryFault::Foreign,
            Some(ErrorCode::DiskFull) => MemoryFault::Full,
            Some(ErrorCode::ReadOnly | ErrorCode::PermissionDenied | ErrorCode::CannotOpen) => {
                access("it cannot be written; check that it and its folder are there, and writable")
            }
            Some(ErrorCode::SystemIoFailure) => {
                access("the disk refused a read or a write, and may be full; the file keeps what was last saved")
            }
            Some(ErrorCode::TooBig | ErrorCode::OutOfMemory) => access(&error.to_string()),
            _ => MemoryFault::Damaged(error.to_string()),
        })
    }
}
