//! How a sweep went.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::{Datum, Diagnostic};

/// The endings that a model comes to by itself, well or badly.
pub(super) const FINISHED: [&str; 4] = ["halted", "quiet", "failed", "impasse"];

/// What a sweep did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tally {
    /// The runs whose rows were written.
    pub runs: u64,
    /// The rows that were written.
    pub rows: u64,
    /// How many runs, or trials if there are any, had each value of `ended`.
    pub endings: BTreeMap<&'static str, u64>,
    /// The first run that neither halted nor went quiet.
    pub first_failure: Option<Failure>,
    /// Whether the sweep was interrupted before its end.
    pub is_interrupted: bool,
    /// Whether the file still holds an earlier table, because this sweep was cut short or none of its runs finished.
    pub kept_old_table: bool,
    /// Where this sweep's rows went instead, if it had any.
    pub set_aside: Option<PathBuf>,
}

/// A run that ended badly, with all that it takes to repeat it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The values of the parameters that the sweep set.
    pub parameters: Vec<(String, Datum)>,
    /// Whether learning was left on.
    pub learning: bool,
    /// Counted from 1.
    pub trial: u32,
    /// The seed of that trial.
    pub seed: u64,
    /// Why it ended.
    pub cause: Diagnostic,
}

impl Tally {
    pub(super) fn has_only_errors(&self) -> bool {
        self.endings.keys().eq(&["error"])
    }

    /// A shard that was dealt no runs has done all that it should.
    pub(super) fn has_only_unfinished(&self) -> bool {
        !self.endings.is_empty() && !FINISHED.iter().any(|ending| self.endings.contains_key(ending))
    }

    pub(super) fn append(&mut self, later: Self) {
        self.runs += later.runs;
        self.rows += later.rows;
        later.endings.into_iter().for_each(|(name, count)| *self.endings.entry(name).or_default() += count);
        self.first_failure = self.first_failure.take().or(later.first_failure);
        self.is_interrupted |= later.is_interrupted;
    }
}
