//! How close estimates come to reference points.

use std::path::Path;

use indexmap::IndexMap;

use super::key::key;
use super::moments::Moments;
use super::reference::{self, References};
use super::{Series, Summary};
use crate::experiment::Error;
use crate::{Datum, Diagnostic};

/// One measure's estimates against one reference's points.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Agreement {
    /// The reference's label.
    pub reference: String,
    /// As in [`Estimate::measure`](super::Estimate::measure).
    pub measure: String,
    /// A value for each grouping column after the first. It is `None` where the reference has that column too, since
    /// the comparison then runs over all its values.
    pub group: Vec<Option<Datum>>,
    /// How many of the reference's points have an estimate.
    pub points: usize,
    /// How many have none, and are left out.
    pub unmatched: usize,
    /// Pearson's correlation. `None` if either side is level, or too large to square.
    pub r: Option<f64>,
    /// The root of the mean squared difference.
    pub rmse: f64,
}

/// A [`Summary`] against some reference files.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// There is at least one.
    pub agreements: Vec<Agreement>,
    /// What was skipped in the files, or may not mean what their author meant.
    pub warnings: Vec<Diagnostic>,
}

impl Summary {
    /// Sets the estimates against the points of files in the format that `docs/formats.md` gives.
    ///
    /// # Errors
    /// If the rows were not grouped, a file cannot be used, or none of its points has an estimate.
    pub fn compare(&self, references: &[impl AsRef<Path>]) -> Result<Comparison, Error> {
        let Some(x) = self.by.first() else {
            return Err(Error::invalid("a comparison needs rows that are grouped by a column of the reference"));
        };
        let series = self.series();
        let (references, mut warnings) = reference::read(references, self, &series)?;
        let agreements = agreements(&series, &references);
        if agreements.is_empty() {
            return Err(Error::invalid(format!("no reference point is at a value of `{x}` that has an estimate")));
        }
        if let Some(partial) = agreements.iter().find(|agreement| agreement.unmatched > 0) {
            let Agreement { reference, measure, points, unmatched, .. } = partial;
            let all = points + unmatched;
            warnings.push(Diagnostic::warning(format!(
                "only {points} of the {all} points of `{reference}` have an estimate of `{measure}`"
            )));
        }
        Ok(Comparison { agreements, warnings })
    }
}

/// Several points of a reference at one place count as their mean. `references` has an entry for each series.
pub(in crate::experiment) fn agreements(series: &[Series<'_>], references: &[References]) -> Vec<Agreement> {
    let mut pools: IndexMap<_, IndexMap<_, Moments>> = IndexMap::new();
    for (place, (series, references)) in series.iter().zip(references).enumerate() {
        for (label, reference) in references {
            for point in &reference.points {
                let apart = series.group.iter().zip(&point.names_group);
                let group: Vec<_> = apart.map(|(value, is_named)| (!is_named).then(|| key(value))).collect();
                let pool = pools.entry((label, series.measure, group)).or_default();
                pool.entry((place, key(&point.x))).or_default().add(1.0, point.y);
            }
        }
    }
    let estimates = series.iter().enumerate().flat_map(|(place, series)| {
        series.estimates.iter().map(move |estimate| ((place, key(&estimate.group[0])), estimate.value))
    });
    let estimates: IndexMap<_, _> = estimates.collect();
    let mut agreements = Vec::new();
    for ((label, measure, group), pool) in pools {
        let (mut pairs, mut distance) = (Moments::default(), 0.0_f64);
        for (estimate, given) in pool.iter().filter_map(|(place, given)| Some((estimates.get(place)?, given.mean_y))) {
            pairs.add(*estimate, given);
            distance = distance.hypot(estimate - given);
        }
        if pairs.count > 0 {
            agreements.push(Agreement {
                reference: label.clone(),
                measure: measure.to_owned(),
                group: group.iter().map(|value| value.as_ref().map(|key| key.datum())).collect(),
                points: pairs.count as usize,
                unmatched: pool.len() - pairs.count as usize,
                r: Some(pairs.xy / pairs.xx.sqrt() / pairs.yy.sqrt())
                    .filter(|r| r.is_finite() && (pairs.xx + pairs.yy).is_finite())
                    .map(|r| r.clamp(-1.0, 1.0)),
                rmse: distance / (pairs.count as f64).sqrt(),
            });
        }
    }
    agreements
}
