//! What many noisy episodes say about one operator in the present.
//!
//! The search follows one path of a decision tree (Friedman, Kohavi and Yun, "Lazy Decision Trees", 1996). It starts
//! with all the operator's episodes, and narrows them by a feature of the present until they agree but for chance.

use std::collections::BTreeMap;

use super::tally::{Tally, Way};
use crate::memory::episodic::{EpisodicMemory, Feature, Pattern, Present, Time};

/// Only so many of the newest episodes that a rule covers are weighed.
pub(super) const HORIZON: usize = 500;
/// How many features the search narrows by before it gives up.
const DEEPEST: usize = 8;
/// What is less likely than this is not put down to chance.
const UNLIKELY: f64 = 0.05;

/// Episodes that went one way or the other, oldest first.
pub(super) struct Sample {
    pub times: Vec<Time>,
    pub tally: Tally,
}

impl Sample {
    pub fn new(memory: &EpisodicMemory, newest_first: impl Iterator<Item = Time>) -> Self {
        let mut times: Vec<_> = newest_first.filter(|&time| memory.outcome(time) != 0.0).take(HORIZON).collect();
        times.reverse();
        let outcomes: Vec<_> = times.iter().map(|&time| memory.outcome(time)).collect();
        Self { times, tally: Tally::of(&outcomes) }
    }

    /// The time of the first episode since the last change, if there was one.
    fn change(&self) -> Option<Time> {
        self.current().first().copied().filter(|_| self.tally.has_changed())
    }

    /// Whether a feature that so many episodes had before the change, and none since, is missing by more than chance.
    /// The change then says nothing of it: the situations have changed, perhaps, and not what works in them.
    fn change_leaves_out(&self, before: usize) -> bool {
        let share = (before as f64 / self.tally.outdated as f64).min(1.0);
        (1.0 - share).powi(self.current().len() as i32) <= UNLIKELY
    }

    /// Those since the last change.
    pub fn current(&self) -> &[Time] {
        &self.times[self.tally.outdated..]
    }
}

/// The episodes of one operator that some conditions cover.
pub(super) struct Evidence<'a> {
    pub present: &'a Present<'a>,
    pub operator: &'a Pattern,
    pub conditions: &'a Pattern,
}

impl Evidence<'_> {
    pub fn sample(&self, features: &[Feature]) -> Sample {
        let memory = self.present.memory;
        Sample::new(memory, memory.covered(self.operator, self.conditions, features))
    }

    /// The way that the operator goes in the present, and the episodes that show it.
    pub fn search(&self) -> Option<(Way, Sample)> {
        let mut chosen = Vec::new();
        let mut sample = self.sample(&chosen);
        let mut set_apart = false;
        for _ in 0..DEEPEST {
            let mut parts = self.parts(&chosen, &sample);
            let unanimous = [Way::Bad, Way::Good].into_iter().find(|&way| set_apart && sample.tally.is_unanimous(way));
            let verdict = sample.tally.verdict().or(unanimous);
            let apart = verdict.and_then(|way| parts.iter().position(|part| self.stands_apart(part, &sample, way)));
            let groups = self.groups(&sample);
            if let Some(way) = verdict.filter(|_| apart.is_none()) {
                let doubts = |tally: Tally| tally.objects_to(way) || tally.casts_doubt_on(sample.tally, way);
                if !parts.iter().any(|part| doubts(part.1.tally)) && !groups.values().any(|it| it.objects_to(way)) {
                    return Some((way, sample));
                }
            }
            set_apart = apart.is_some();
            let (feature, part) = parts.swap_remove(apart.or_else(|| self.most_telling(&parts, &groups, &sample))?);
            chosen.push(feature);
            sample = part;
        }
        None
    }

    /// The time of the last change in how the operator goes, anywhere or with some feature of the present.
    pub fn last_change(&self) -> Time {
        let whole = self.sample(&[]);
        let parts = self.parts(&[], &whole);
        parts.iter().map(|part| &part.1).chain([&whole]).filter_map(Sample::change).max().unwrap_or(0)
    }

    /// For each feature of the present that some of the sample has and some lacks, the episodes that have it.
    /// Past the horizon the index is asked again, so that what is rare is not drowned by what is recent.
    pub fn parts(&self, chosen: &[Feature], sample: &Sample) -> Vec<(Feature, Sample)> {
        let memory = self.present.memory;
        let part = |&feature: &Feature| {
            let times: Vec<_> = sample.times.iter().copied().filter(|&time| self.has(time, feature)).collect();
            if times.len() == sample.times.len() {
                return None;
            }
            let part = if sample.times.len() < HORIZON {
                Sample::new(memory, times.into_iter().rev())
            } else {
                self.sample(&[chosen, &[feature]].concat())
            };
            let part = self.brought_up_to_date(part, sample);
            (!part.times.is_empty()).then_some((feature, part))
        };
        self.present.features.iter().filter_map(part).collect()
    }

    /// A part that has had its share of episodes since the whole changed is judged by those alone.
    fn brought_up_to_date(&self, part: Sample, whole: &Sample) -> Sample {
        let Some(change) = whole.change() else { return part };
        let old = part.times.partition_point(|&time| time < change);
        if old == part.times.len() && whole.change_leaves_out(old) {
            return part;
        }
        Sample::new(self.present.memory, part.times[old..].iter().rev().copied())
    }

    fn has(&self, time: Time, feature: Feature) -> bool {
        self.present.memory.features(time).binary_search(&feature).is_ok()
    }

    /// Whether the verdict comes from other situations than the present, which has a record of its own.
    fn stands_apart(&self, (feature, part): &(Feature, Sample), sample: &Sample, way: Way) -> bool {
        let memory = self.present.memory;
        let agrees = |time: &&Time| Way::of(memory.outcome(**time)) == Some(way);
        let Some(&witness) = sample.current().iter().find(agrees) else { return false };
        if part.current().iter().any(|time| agrees(&time)) {
            return false;
        }
        let is_rival = |&other: &Feature| {
            memory.attribute(other) == memory.attribute(*feature)
                && sample.current().iter().filter(agrees).all(|&time| self.has(time, other))
        };
        part.times.last() < sample.current().first() || memory.features(witness).iter().any(is_rival)
    }

    /// The tally of every relevant feature in the sample, whether the present has it or not.
    fn groups(&self, sample: &Sample) -> BTreeMap<Feature, Tally> {
        let memory = self.present.memory;
        let gather = |times: &[Time]| {
            let mut outcomes: BTreeMap<Feature, Vec<f64>> = BTreeMap::new();
            for &time in times {
                for &feature in memory.features(time).iter().filter(|&&feature| self.present.is_relevant(feature)) {
                    outcomes.entry(feature).or_default().push(memory.outcome(time));
                }
            }
            outcomes
        };
        let mut outcomes = gather(&sample.times[..sample.tally.outdated]);
        outcomes.retain(|_, old| sample.change_leaves_out(old.len()));
        outcomes.extend(gather(sample.current()));
        outcomes.into_iter().map(|(feature, outcomes)| (feature, Tally::of(&outcomes))).collect()
    }

    /// The part whose attribute best explains the outcomes, by a chi-squared test over all that attribute's values.
    fn most_telling(
        &self,
        parts: &[(Feature, Sample)],
        groups: &BTreeMap<Feature, Tally>,
        sample: &Sample,
    ) -> Option<usize> {
        let rate = (sample.tally.count(Way::Good) as f64 + 0.5) / (sample.tally.total() as f64 + 1.0);
        let surprise = |tally: Tally| {
            let expected = rate * tally.total() as f64;
            (tally.count(Way::Good) as f64 - expected).powi(2) / (expected * (1.0 - rate)) - 1.0
        };
        let mut attributes: BTreeMap<Feature, (f64, f64)> = BTreeMap::new();
        for (&feature, &tally) in groups {
            let (sum, values) = attributes.entry(self.present.memory.attribute(feature)).or_default();
            (*sum, *values) = (*sum + surprise(tally), *values + 1.0);
        }
        let score = |(feature, part): &(Feature, Sample)| {
            let attribute = attributes.get(&self.present.memory.attribute(*feature));
            attribute.map_or(0.0, |(sum, values)| sum / values.sqrt()) + surprise(part.tally)
        };
        parts.iter().map(score).enumerate().max_by(|left, right| left.1.total_cmp(&right.1)).map(|(place, _)| place)
    }
}
