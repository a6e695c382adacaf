//! A sweep that has been checked, and where its rows go.

use std::collections::HashSet;
use std::fmt;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;

use super::cell::{Cell, Work};
use super::columns::Columns;
use super::destination::Destination;
use super::seed::Digest;
use super::shard::{Receipt, checksum};
use super::{Format, Shard, Sweep, Tally, model, rows, schedule};
use crate::experiment::Error;
use crate::{Datum, Diagnostic, Program, text};

/// How many cells are tried, at most, to find one whose values let the model load.
const CELLS_TRIED: u64 = 16;

/// A [`Sweep`] that is ready to run.
pub struct Plan {
    pub(super) sweep: Sweep,
    /// The model as loaded for the first cell where it loads. All cells have its parameters and reports.
    pub(super) sample: Program,
    pub(super) sample_cell: u64,
    pub(super) fingerprint: Digest,
    pub(super) columns: Columns,
    /// In the whole sweep.
    all_runs: u64,
    pub(super) progress: Box<dyn Fn() + Send + Sync>,
}

impl Plan {
    pub(super) fn new(sweep: Sweep) -> Result<Self, Error> {
        let all_runs = check(&sweep)?;
        let load = |cell| model::load(&sweep.model, &values_of(&sweep, cell).0).map(|program| (program, cell));
        let cells = all_runs / sweep.runs;
        let others = (1..cells).rev().step_by(usize::try_from(cells.div_ceil(CELLS_TRIED)).unwrap_or(usize::MAX));
        let (sample, sample_cell) = load(0).or_else(|error| others.map(load).find_map(Result::ok).ok_or(error))?;
        let columns = Columns::new(&sweep, model::Reports::of(&sample));
        let fingerprint = model::fingerprint(&sweep.model, &sample);
        Ok(Self { sweep, sample, sample_cell, fingerprint, columns, all_runs, progress: Box::new(|| ()) })
    }

    /// The model's warnings.
    pub fn warnings(&self) -> &[Diagnostic] {
        self.sample.warnings()
    }

    /// How many runs there are to do; for a shard, its own.
    pub fn runs(&self) -> u64 {
        self.shard().share_of(self.all_runs)
    }

    /// Has `finished` called after each run, on the thread that did the run.
    #[must_use]
    pub fn on_progress(self, finished: impl Fn() + Send + Sync + 'static) -> Self {
        Self { progress: Box::new(finished), ..self }
    }

    /// Runs the sweep, and writes rows as they come.
    ///
    /// # Errors
    /// If the rows cannot be written, or the model's files change meanwhile. A run that ends badly is no error.
    pub fn write(&self, out: impl Write, format: Format) -> Result<Tally, Error> {
        let mut tally = Tally::default();
        self.write_and_count(out, format, &mut tally).map(|()| tally)
    }

    /// The names of the columns, but for any that a `report` works out as it runs.
    pub fn columns(&self) -> Vec<String> {
        self.columns.known().map(String::from).collect()
    }

    /// Does some of the [runs](Plan::runs), counted from 0, on this thread, for a host that shares them out itself. Each
    /// gives its rows as JSON Lines, and its tally. One that [is interrupted](crate::Agent::interrupt_if) has no rows.
    pub fn run_each(
        &self,
        runs: Range<u64>,
        is_interrupted: impl Fn() -> bool + Send + Sync + 'static,
    ) -> impl Iterator<Item = Result<(String, Tally), Error>> {
        let work = Work { plan: self, format: Format::JsonLines, is_cancelled: Arc::new(is_interrupted) };
        let mut last = None::<Cell>;
        (runs.start..runs.end.min(self.runs())).map(move |place| {
            let index = self.shard().place_of(place) / self.sweep.runs;
            let cell = last.take().filter(|cell| cell.index == index).unwrap_or_else(|| Cell::new(index));
            work.run(last.insert(cell), place..place + 1).map(|batch| (batch.rows, batch.tally))
        })
    }

    /// After an error, the tally counts the rows that came before it.
    fn write_and_count(&self, out: impl Write, format: Format, tally: &mut Tally) -> Result<(), Error> {
        let (mut out, header) = (BufWriter::new(out), rows::header(&self.columns));
        let outcome = if format == Format::Csv && self.columns.reports.open {
            let waiting = tempfile::tempfile()?;
            let outcome = schedule::run(self, format, &mut &waiting, tally);
            rows::widen(&waiting, &header, &mut out)?;
            outcome
        } else {
            if format == Format::Csv {
                rows::write_line(&mut out, header)?;
            }
            schedule::run(self, format, &mut out, tally)
        };
        out.flush()?;
        outcome
    }

    /// Runs the sweep into a file. A shard that finishes also writes `PATH.receipt`, which a merge needs.
    ///
    /// An earlier table there is replaced only by a whole one. If the sweep is cut short, or every run ends in an error,
    /// or none finishes where some did before, its rows go to `PATH.partial` instead: see [`Tally::kept_old_table`].
    ///
    /// # Errors
    /// As for [`Plan::write`], or if the file is one of the model's own or holds anything but a sweep's rows.
    pub fn save(&self, path: impl AsRef<Path>, format: Format) -> Result<Tally, Error> {
        let path = path.as_ref();
        if self.sweep.shard.is_some() {
            if text::is_stream(path) {
                return Err(Error::invalid("a shard must be written to a file, so that it can be merged"));
            }
            text::check_writable(&Receipt::path(path)).map_err(Error::Invalid)?;
        }
        let destination = Destination::open(path, &model::paths(&self.sweep.model, &self.sample))?;
        let sweep: IndexMap<_, _> = self.identity().map(|(part, digest)| (part.to_owned(), digest)).into();
        // A receipt says that the shard is done. If this one never is, a merge must not take another sweep's for it.
        if let Some(shard) = self.sweep.shard {
            let is_ours = |old: Receipt| (old.shard, old.format) == (shard, format) && old.sweep == sweep;
            if !destination.has_old_table() {
                Receipt::remove(path)?;
            } else if !Receipt::of(path).is_ok_and(is_ours) {
                Receipt::set_aside(path)?;
            }
        }
        let mut tally = Tally::default();
        let outcome = self.write_and_count(destination.file(), format, &mut tally);
        let is_whole = outcome.is_ok() && !tally.is_interrupted;
        // A model that never ends is meant to stop at a limit, and its earlier table shows that.
        let is_worse =
            || tally.has_only_errors() || (tally.has_only_unfinished() && destination.may_hold_finished_run());
        if destination.has_old_table() && (!is_whole || is_worse()) {
            tally.kept_old_table = true;
            // After a failed write, the last row may be torn.
            if tally.rows > 0 && !matches!(outcome, Err(Error::Write(_))) {
                tally.set_aside = Some(destination.set_aside()?);
            }
            return match (outcome, &tally.set_aside) {
                (Err(error), Some(partial)) => {
                    Err(Error::invalid(format!("{error}; the rows so far are in `{}`", partial.display())))
                }
                (outcome, _) => outcome.map(|()| tally),
            };
        }
        outcome?;
        if self.sweep.shard.is_some() {
            Receipt::remove(path)?;
        }
        destination.finish()?;
        if let Some(shard) = self.sweep.shard.filter(|_| is_whole) {
            Receipt { shard, format, sweep, columns: rows::header(&self.columns), checksum: checksum(path)? }
                .write(path)?;
        }
        Ok(tally)
    }

    /// All that decides the rows.
    fn identity(&self) -> [(&'static str, String); 7] {
        let Sweep { axes, runs, trials, learning, seed, same_seeds, .. } = &self.sweep;
        let digest = |text: String| Digest::EMPTY.text(&text).to_string();
        [
            ("version of Ruminate", env!("CARGO_PKG_VERSION").to_owned()),
            ("rules or data", self.fingerprint.to_string()),
            ("parameter values", digest(format!("{axes:?} {learning:?} {:?}", self.sample.parameters()))),
            ("runs or trials", format!("{runs} of {}", trials.unwrap_or(1))),
            ("base seed", if *same_seeds { format!("{seed}, the same at all values") } else { seed.to_string() }),
            ("limits", digest(format!("{:?}", self.sample.prototype().kernel.environment().limits))),
            ("columns", digest(format!("{:?}", self.columns.own))),
        ]
    }

    pub(super) fn shard(&self) -> Shard {
        self.sweep.shard.unwrap_or(Shard::WHOLE)
    }

    /// A cell's parameters, and its setting for learning.
    pub(super) fn values_of(&self, cell: u64) -> (Vec<(String, Datum)>, Option<bool>) {
        values_of(&self.sweep, cell)
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Plan").field("runs", &self.runs()).finish_non_exhaustive()
    }
}

fn values_of(sweep: &Sweep, mut cell: u64) -> (Vec<(String, Datum)>, Option<bool>) {
    let mut next_place = |count: usize| {
        let count = count.max(1) as u64;
        let place = cell % count;
        cell /= count;
        place as usize
    };
    let learning = sweep.learning.get(next_place(sweep.learning.len())).copied();
    let backwards =
        sweep.axes.iter().rev().map(|axis| (axis.name.clone(), axis.values[next_place(axis.values.len())].clone()));
    let mut parameters: Vec<_> = backwards.collect();
    parameters.reverse();
    (parameters, learning)
}

/// The number of runs in a sound design.
fn check(sweep: &Sweep) -> Result<u64, Error> {
    let mut names = HashSet::new();
    for axis in &sweep.axes {
        axis.check()?;
        if !names.insert(&axis.name) {
            return Err(Error::invalid(format!("`{}` is given values twice: put them in one list", axis.name)));
        }
    }
    if sweep.learning.iter().collect::<HashSet<_>>().len() < sweep.learning.len() {
        return Err(Error::invalid("a setting for learning is given twice"));
    }
    if sweep.runs == 0 || sweep.trials == Some(0) {
        return Err(Error::invalid("a sweep needs one run and one trial at least"));
    }
    let mut sizes = sweep.axes.iter().map(|axis| axis.values.len()).chain([sweep.learning.len().max(1)]);
    let runs = sizes.try_fold(sweep.runs, |runs, size| runs.checked_mul(size as u64));
    runs.filter(|&runs| runs < 1 << 53).ok_or_else(|| Error::invalid("the sweep has more runs than could ever be done"))
}
