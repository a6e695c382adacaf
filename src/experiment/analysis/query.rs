//! What to estimate from a table, and the one pass over its rows that does so.

use std::cmp::Ordering;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::key::{Key, key};
use super::moments::{Moments, wilson};
use super::table::{self, FILE, number};
use super::{Estimate, Ratio, Summary};
use crate::experiment::Error;
use crate::{Datum, DecimalMark, Diagnostic, Fact};

/// Means, shares and ratios to estimate, in each group of a table's rows.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Query {
    by: Vec<String>,
    filters: Vec<(String, Datum)>,
    measures: Vec<Measure>,
    decimal_mark: Option<DecimalMark>,
}

#[derive(Clone, Debug)]
enum Measure {
    Mean(String),
    Share(String),
    Ratio(Ratio),
}

impl Query {
    /// A query that asks for nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Groups the rows by one more column. The first is the x of fits and plots. `file` is the name of a row's file.
    pub fn by(mut self, column: impl Into<String>) -> Self {
        self.by.push(column.into());
        self
    }

    /// Keeps only rows with this value in this column, or with another that is given for the same column.
    pub fn only(mut self, column: impl Into<String>, value: impl Into<Datum>) -> Self {
        self.filters.push((column.into(), value.into()));
        self
    }

    /// Asks for the mean of a column.
    pub fn mean(mut self, column: impl Into<String>) -> Self {
        self.measures.push(Measure::Mean(column.into()));
        self
    }

    /// Asks for the share of rows that have each value of a column.
    pub fn share(mut self, column: impl Into<String>) -> Self {
        self.measures.push(Measure::Share(column.into()));
        self
    }

    /// Asks for a ratio of totals.
    pub fn ratio(mut self, ratio: Ratio) -> Self {
        self.measures.push(Measure::Ratio(ratio));
        self
    }

    /// Says how to read `1,234` and `1.234` in tables that people made, and in the reference files of their plots.
    pub fn decimal_mark(self, mark: DecimalMark) -> Self {
        Self { decimal_mark: Some(mark), ..self }
    }

    /// Reads CSV or JSON Lines files as one table; the path `-` is standard input. A sweep's rows are not held in memory.
    ///
    /// # Errors
    /// If a file cannot be read, a column is missing or holds text where a number is needed, or nothing can be estimated.
    pub fn read(&self, paths: &[impl AsRef<Path>]) -> Result<Summary, Error> {
        self.check_measures()?;
        let mut pass = Pass { query: self, groups: IndexMap::new(), columns: IndexSet::new(), incomplete: 0 };
        let (columns, mut warnings): (Vec<_>, _) = (self.columns().map(String::as_str).collect(), Vec::new());
        for (path, name) in paths.iter().zip(table::short_names(paths)) {
            warnings.extend(table::each_row(path.as_ref(), &columns, self.decimal_mark, &mut |mut row| {
                if columns.contains(&FILE) && row.get(FILE).is_none() {
                    row.push(FILE, name.as_str());
                }
                pass.add(&row)
            })?);
        }
        pass.finish(warnings)
    }

    fn check_measures(&self) -> Result<(), Error> {
        let mut names = IndexSet::new();
        let repeated = self.measures.iter().map(Measure::name).find(|&name| !names.insert(name));
        match repeated {
            Some((name, _)) => Err(Error::invalid(format!("the measure `{name}` is asked for twice"))),
            None if names.is_empty() => Err(Error::invalid("there is nothing to estimate: ask for a measure")),
            None => Ok(()),
        }
    }

    fn columns(&self) -> impl Iterator<Item = &String> {
        let measured = self.measures.iter().flat_map(|measure| match measure {
            Measure::Mean(column) | Measure::Share(column) => [column, column],
            Measure::Ratio(ratio) => [&ratio.top, &ratio.bottom],
        });
        self.by.iter().chain(self.filters.iter().map(|(column, _)| column)).chain(measured)
    }

    fn keeps(&self, row: &Fact) -> bool {
        self.filters.iter().all(|(column, _)| {
            self.filters.iter().any(|(other, value)| other == column && row.get(column) == Some(value))
        })
    }
}

impl Measure {
    /// Its name, and whether that is only the start of the names of its estimates.
    fn name(&self) -> (&str, bool) {
        match self {
            Self::Mean(column) => (column, false),
            Self::Share(column) => (column, true),
            Self::Ratio(ratio) => (&ratio.name, false),
        }
    }
}

/// What is kept of one measure in one group.
#[derive(Clone, Default)]
struct Totals {
    moments: Moments,
    categories: IndexMap<Key, u64>,
}

impl Totals {
    /// Whether the row had the values for this measure.
    fn add(&mut self, measure: &Measure, row: &Fact) -> Result<bool, String> {
        let pair = match measure {
            Measure::Mean(column) => Some(1.0).zip(number(row, column)?),
            Measure::Ratio(ratio) => {
                number(row, &ratio.bottom)?.zip(number(row, &ratio.top)?.map(|y| y * ratio.factor))
            }
            Measure::Share(column) => {
                let count = row.get(column).map(|value| *self.categories.entry(key(value)).or_default() += 1);
                count.and(Some((1.0, 1.0)))
            }
        };
        Ok(pair.map(|(x, y)| self.moments.add(x, y)).is_some())
    }

    fn estimates(&self, measure: &Measure, group: &[Datum], categories: &[Key]) -> Vec<Estimate> {
        let (moments, n) = (&self.moments, self.moments.count);
        let Some(value) = moments.ratio() else { return Vec::new() };
        let whole = Estimate {
            group: group.to_vec(),
            measure: measure.name().0.to_owned(),
            n,
            value,
            interval: moments.margin().map(|margin| (value - margin, value + margin)),
            sd: moments.deviation().filter(|_| matches!(measure, Measure::Mean(_))),
        };
        let Measure::Share(column) = measure else { return vec![whole] };
        let share = |category: &Key| {
            let hits = self.categories.get(category).copied().unwrap_or(0);
            let (value, interval) = (hits as f64 / n as f64, Some(wilson(hits, n)));
            Estimate { measure: format!("{column}={}", category.datum()), value, interval, ..whole.clone() }
        };
        categories.iter().map(share).collect()
    }
}

struct Pass<'a> {
    query: &'a Query,
    groups: IndexMap<Vec<Key>, Vec<Totals>>,
    /// Those that have had a value in some row.
    columns: IndexSet<String>,
    incomplete: u64,
}

impl Pass<'_> {
    fn add(&mut self, row: &Fact) -> Result<(), String> {
        for (column, _) in row.attributes() {
            if !self.columns.contains(column) {
                self.columns.insert(column.to_owned());
            }
        }
        let Query { by, measures, .. } = self.query;
        if !self.query.keeps(row) {
            return Ok(());
        }
        let Some(group) = by.iter().map(|column| row.get(column).map(key)).collect() else {
            self.incomplete += 1;
            return Ok(());
        };
        let totals = self.groups.entry(group).or_insert_with(|| vec![Totals::default(); measures.len()]);
        let mut complete = true;
        for (totals, measure) in totals.iter_mut().zip(measures) {
            complete &= totals.add(measure, row)?;
        }
        self.incomplete += u64::from(!complete);
        Ok(())
    }

    fn finish(mut self, warnings: Vec<Diagnostic>) -> Result<Summary, Error> {
        if self.columns.is_empty() {
            return Err(Error::invalid("the table has no rows"));
        }
        if let Some(column) = self.query.columns().find(|column| !self.columns.contains(*column)) {
            let known: Vec<_> = self.columns.iter().map(String::as_str).collect();
            return Err(Error::unknown(&format!("no row has a value in the column `{column}`"), column, &known));
        }
        self.sort_groups();
        let categories: Vec<_> = (0..self.query.measures.len()).map(|measure| self.categories(measure)).collect();
        let mut estimates = Vec::new();
        for (group, totals) in &self.groups {
            let group: Vec<_> = group.iter().map(Key::datum).collect();
            for ((totals, measure), categories) in totals.iter().zip(&self.query.measures).zip(&categories) {
                estimates.extend(totals.estimates(measure, &group, categories));
            }
        }
        if estimates.is_empty() {
            return Err(Error::invalid("nothing can be estimated: no row is left, or every total to divide by is 0"));
        }
        Ok(Summary {
            by: self.query.by.clone(),
            estimates,
            incomplete: self.incomplete,
            warnings,
            decimal_mark: self.query.decimal_mark,
        })
    }

    /// Numbers ascend. Other values follow them in the order in which they appeared, which is that of `--vary`.
    fn sort_groups(&mut self) {
        let column = |index: usize| self.groups.keys().map(|group| group[index].clone()).collect::<IndexSet<_>>();
        let appearances: Vec<_> = (0..self.query.by.len()).map(column).collect();
        self.groups.sort_by(|left, _, right, _| {
            let orders = left.iter().zip(right).zip(&appearances).map(|((left, right), seen)| match (left, right) {
                (Key::Text(_), Key::Text(_)) => seen.get_index_of(left).cmp(&seen.get_index_of(right)),
                _ => left.order(right),
            });
            orders.fold(Ordering::Equal, Ordering::then)
        });
    }

    /// Every value that a share has met in any group, so that a group without one shows it as 0.
    fn categories(&self, measure: usize) -> Vec<Key> {
        let met = self.groups.values().flat_map(|totals| totals[measure].categories.keys().cloned());
        met.collect::<IndexSet<_>>().sorted_by(Key::order).collect()
    }
}
