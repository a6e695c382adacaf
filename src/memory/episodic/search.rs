//! Finding the episodes that are most like a cue.

use std::ops::Range;

use super::{EpisodicMemory, Feature, Pattern, Time};

/// A cue in the terms of one memory's symbols.
pub(crate) struct Query {
    pub operator: Pattern,
    pub required: Pattern,
    pub optional: Pattern,
    pub times: Range<Time>,
}

impl EpisodicMemory {
    /// The best episodes, each with the share of the cue's features that it has. Among equals the newest comes first.
    pub fn search(&self, query: &Query, most: usize) -> Vec<(Time, f64)> {
        let times = query.times.start..query.times.end.min(self.len() as Time);
        let (required, optional, total) = self.features_of(query);
        let mut counts = vec![0u32; times.len()];
        for &feature in &optional {
            let list = self.contents.index.times(feature);
            let from = &list[list.partition_point(|&time| time < times.start)..];
            from.iter()
                .take_while(|&&time| time < times.end)
                .for_each(|time| counts[(time - times.start) as usize] += 1);
        }
        let count = |time: Time| counts[(time - times.start) as usize] as usize;
        let best = if query.operator.is_empty() && query.required.is_empty() {
            best(times.clone().rev().filter(|&time| total == 0 || count(time) > 0), count, optional.len(), most)
        } else {
            let covered = self.covered(&query.operator, &query.required, &[]);
            let within = covered.skip_while(|&time| time >= times.end).take_while(|&time| time >= times.start);
            best(within, count, optional.len(), most)
        };
        let score = |time| if total == 0 { 1.0 } else { (required + count(time)) as f64 / total as f64 };
        best.into_iter().map(|time| (time, score(time))).collect()
    }

    /// How many features are required, the optional ones that some episode has, and how many there are in all.
    fn features_of(&self, query: &Query) -> (usize, Vec<Feature>, usize) {
        let list = |pattern: &Pattern| {
            let mut features = Vec::new();
            self.contents.index.tests(Some(Feature::FACTS), pattern, &mut |feature| features.push(feature));
            features.sort_unstable();
            features.dedup_by(|left, right| left.is_some() && left == right);
            features
        };
        let required = list(&query.required);
        let mut optional = list(&query.optional);
        optional.retain(|feature| feature.is_none() || required.binary_search(feature).is_err());
        let total = required.len() + optional.len();
        (required.len(), optional.into_iter().flatten().collect(), total)
    }
}

/// Sorts times into a bucket for each count, and stops as soon as the highest bucket is full.
fn best(newest_first: impl Iterator<Item = Time>, count: impl Fn(Time) -> usize, top: usize, most: usize) -> Vec<Time> {
    let mut buckets = vec![Vec::new(); top + 1];
    for time in newest_first {
        let bucket = &mut buckets[count(time)];
        if bucket.len() < most {
            bucket.push(time);
        } else if buckets[top].len() == most {
            break;
        }
    }
    buckets.into_iter().rev().flatten().take(most).collect()
}
