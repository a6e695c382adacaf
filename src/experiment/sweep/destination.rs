//! The file that a sweep's rows go to. An earlier table stays there until a new one is whole.

use std::fs::{File, OpenOptions};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::tally::FINISHED;
use crate::experiment::Error;
use crate::text::{self, Draft, Output};

pub(super) struct Destination<'a> {
    path: &'a Path,
    rows: Rows,
}

enum Rows {
    /// There is nothing to lose, so rows can be seen as they come, and outlast a kill.
    InPlace(File),
    Aside(Draft),
}

impl<'a> Destination<'a> {
    /// Refuses a file that the rows are made from, or that holds anything but an earlier sweep.
    pub fn open(path: &'a Path, inputs: &[impl AsRef<Path>]) -> Result<Self, Error> {
        Output::Sweep.check(path, inputs).map_err(Error::Invalid)?;
        let rows = if text::is_stream(path) {
            OpenOptions::new().append(true).open(path).map(Rows::InPlace)
        } else if path.metadata().is_ok_and(|found| found.len() > 0) {
            Draft::beside(path).map(Rows::Aside)
        } else {
            File::create(path).map(Rows::InPlace)
        };
        Ok(Self { path, rows: rows.map_err(|error| Error::Invalid(text::cannot_write(path, &error)))? })
    }

    pub fn file(&self) -> &File {
        match &self.rows {
            Rows::InPlace(file) => file,
            Rows::Aside(draft) => draft.file(),
        }
    }

    pub fn has_old_table(&self) -> bool {
        matches!(self.rows, Rows::Aside(_))
    }

    /// Whether the old table has the ending of such a run anywhere, or cannot be read.
    pub fn may_hold_finished_run(&self) -> bool {
        let Ok(old) = File::open(self.path) else { return true };
        let mut lines = BufReader::new(old).lines();
        lines.any(|line| line.map_or(true, |line| FINISHED.iter().any(|ending| line.contains(ending))))
    }

    /// Makes the rows the table.
    pub fn finish(self) -> Result<(), Error> {
        let result = match self.rows {
            Rows::InPlace(_) if text::is_stream(self.path) => Ok(()),
            Rows::InPlace(file) => file.sync_all(),
            Rows::Aside(draft) => draft.replace(self.path),
        };
        result.map_err(|error| Error::Invalid(text::cannot_write(self.path, &error)))
    }

    /// Puts the rows in `PATH.partial`, so that the old table stays, and gives that path.
    pub fn set_aside(self) -> Result<PathBuf, Error> {
        let partial = self.path.with_added_extension("partial");
        Output::Sweep.check(&partial, &[self.path]).map_err(Error::Invalid)?;
        Destination { path: &partial, rows: self.rows }.finish()?;
        Ok(partial)
    }
}
