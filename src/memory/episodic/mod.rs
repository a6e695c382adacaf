//! Episodic memory: what the agent did, where, and how it went, indexed by feature.

mod features;
mod pattern;
mod search;

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use features::Index;
pub(crate) use features::{Feature, Time};
pub(crate) use pattern::{Irrelevant, Pattern, Place};
pub(crate) use search::Query;

use crate::program::Episode;
use crate::value::Scene;

/// Clones share their episodes until one of them stores another.
#[derive(Clone, Debug, Default)]
pub(crate) struct EpisodicMemory {
    contents: Arc<Contents>,
}

#[derive(Clone, Debug, Default)]
struct Contents {
    records: Vec<Record>,
    names: FxHashMap<Arc<str>, Time>,
    index: Index,
    /// The episodes of each distinct operator, by the operator's features.
    operators: IndexMap<Box<[Feature]>, Vec<Time>, FxBuildHasher>,
}

#[derive(Clone, Debug)]
struct Record {
    episode: Arc<Episode>,
    features: Arc<[Feature]>,
    /// Kept beside the episode, so that weighing many need not visit them.
    outcome: f64,
    /// Whether the index alone can tell if a pattern holds in it.
    is_unambiguous: bool,
}

impl EpisodicMemory {
    /// Adds the newest episode. One whose name is taken replaces its namesake, and keeps that one's time.
    pub fn store(&mut self, episode: impl Into<Arc<Episode>>) {
        let episode = episode.into();
        match self.contents.names.get(&episode.name) {
            None => self.append(episode),
            Some(&time) if *self.episode(time) == *episode => {}
            Some(&time) => {
                let mut episodes: Vec<_> = self.episodes().cloned().collect();
                episodes[time as usize] = episode;
                *self = Self::default();
                episodes.into_iter().for_each(|episode| self.append(episode));
            }
        }
    }

    fn append(&mut self, episode: Arc<Episode>) {
        let Contents { records, names, index, operators } = Arc::make_mut(&mut self.contents);
        let time = records.len() as Time;
        let (facts, operator) = (Pattern::of_facts(&episode.facts, &[]), Pattern::of_operator(&episode.operator));
        let is_unambiguous = facts.is_unambiguous() && operator.is_unambiguous();
        let features = index.insert(Feature::FACTS, &facts, time).into();
        let operator = index.insert(Feature::OPERATOR, &operator, time);
        operators.entry(operator).or_default().push(time);
        names.insert(Arc::clone(&episode.name), time);
        records.push(Record { outcome: episode.outcome, episode, features, is_unambiguous });
    }

    /// A name for the next episode that no other has.
    pub fn fresh_name(&self) -> Arc<str> {
        let mut names = (self.len() + 1..).map(|number| format!("episode-{number}"));
        names.find(|name| !self.contents.names.contains_key(name.as_str())).unwrap_or_default().into()
    }

    /// Whether a name is of the sort that [`Self::fresh_name`] gives.
    pub fn is_made_up(name: &str) -> bool {
        name.strip_prefix("episode-").is_some_and(|number| number.parse::<u64>().is_ok())
    }

    pub fn len(&self) -> usize {
        self.contents.records.len()
    }

    pub fn is_empty(&self) -> bool {
        self.contents.records.is_empty()
    }

    /// Every episode, oldest first.
    pub fn episodes(&self) -> impl DoubleEndedIterator<Item = &Arc<Episode>> + ExactSizeIterator {
        self.contents.records.iter().map(|record| &record.episode)
    }

    pub fn episode(&self, time: Time) -> &Episode {
        &self.contents.records[time as usize].episode
    }

    pub fn outcome(&self, time: Time) -> f64 {
        self.contents.records[time as usize].outcome
    }

    pub fn time_of(&self, name: &str) -> Option<Time> {
        self.contents.names.get(name).copied()
    }

    /// The features of an episode's facts, in order.
    pub fn features(&self, time: Time) -> &[Feature] {
        &self.contents.records[time as usize].features
    }

    /// The same for all values of one attribute.
    pub fn attribute(&self, feature: Feature) -> Feature {
        self.contents.index.attribute(feature)
    }

    /// For each distinct operator that describes one of the candidates: its pattern, and its episodes, oldest first.
    pub fn operators_among(&self, candidates: &[Scene]) -> Vec<(Pattern, &[Time])> {
        let mut features = Vec::new();
        for candidate in candidates {
            self.contents.index.implied(Feature::OPERATOR, &Pattern::of_operator(candidate), &mut features);
        }
        let offered: FxHashSet<_> = features.into_iter().collect();
        let possible = self.contents.operators.iter().filter(|(key, _)| key.iter().all(|it| offered.contains(it)));
        possible
            .map(|(_, times)| (Pattern::of_operator(&self.episode(times[0]).operator), times.as_slice()))
            .filter(|(pattern, _)| !pattern.is_empty() && candidates.iter().any(|it| pattern.describes(it)))
            .collect()
    }

    /// The episodes that a rule with this operator and these conditions covers, and that have some further
    /// features; newest first.
    pub fn covered<'a>(
        &'a self,
        operator: &'a Pattern,
        conditions: &'a Pattern,
        further: &[Feature],
    ) -> impl Iterator<Item = Time> + use<'a> {
        let index = &self.contents.index;
        let mut tests: Vec<_> = further.iter().copied().map(Some).collect();
        index.tests(Some(Feature::OPERATOR), operator, &mut |test| tests.push(test));
        index.tests(Some(Feature::FACTS), conditions, &mut |test| tests.push(test));
        let features: Vec<_> = tests.into_iter().collect::<Option<_>>().unwrap_or_default();
        index.having(&features).filter(move |&time| {
            let Record { episode, is_unambiguous, .. } = &self.contents.records[time as usize];
            *is_unambiguous || (operator.describes(&episode.operator) && conditions.holds(Place::whole(&episode.facts)))
        })
    }

    /// Prepares to compare episodes with a scene.
    pub fn compare<'a>(&'a self, scene: &'a Scene, irrelevant: &Irrelevant) -> Present<'a> {
        let pattern = Pattern::of_facts(scene, irrelevant);
        let relevant = self.contents.index.relevance(irrelevant);
        let mut features = Vec::new();
        self.contents.index.implied(Feature::FACTS, &pattern, &mut features);
        features.sort_unstable();
        features.dedup();
        features.retain(|feature| relevant[feature.index()]);
        let mut shared = vec![false; relevant.len()];
        features.iter().for_each(|feature| shared[feature.index()] = true);
        Present { memory: self, scene, pattern, features, relevant, shared }
    }
}

/// A scene, in the terms of a memory's index.
pub(crate) struct Present<'a> {
    pub memory: &'a EpisodicMemory,
    pub scene: &'a Scene,
    pub pattern: Pattern,
    /// Its relevant features that some episode has too.
    pub features: Vec<Feature>,
    relevant: Vec<bool>,
    shared: Vec<bool>,
}

impl Present<'_> {
    pub fn is_relevant(&self, feature: Feature) -> bool {
        self.relevant[feature.index()]
    }

    /// The share of an episode's relevant features that the scene has. An episode with none is wholly alike.
    pub fn likeness(&self, time: Time) -> f64 {
        let (mut shared, mut relevant) = (0, 0);
        for feature in self.memory.features(time) {
            shared += u32::from(self.shared[feature.index()]);
            relevant += u32::from(self.relevant[feature.index()]);
        }
        if relevant == 0 { 1.0 } else { f64::from(shared) / f64::from(relevant) }
    }
}
