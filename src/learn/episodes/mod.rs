//! Learning from episodes: rules that dismiss what went badly, and prefer what went well.
//!
//! Suppose an operator failed twice, with the features `a b c` and `a b d`, and ties now with `a b c e`. The rule
//! tests what all three share, `a b`. Had it also succeeded with `a b f`, that rule would cover a contrary episode,
//! so each failure would try a rule of its own, and only `a b c` would be learned.
//!
//! Once many episodes disagree, [`evidence`] finds the features that matter and [`tally`] weighs the outcomes.

mod claim;
mod evidence;
mod tally;

use std::sync::Arc;

use indexmap::IndexSet;

use claim::Claim;
use evidence::{Evidence, HORIZON, Sample};
use tally::{MANY, Tally, Way};

use crate::memory::episodic::{EpisodicMemory, Pattern, Place, Present, Time};
use crate::program::{Episode, Learning, Rule};
use crate::value::{Scene, Symbols};

/// The most episodes that a rule names, and the most that each get a rule of their own.
const FEW: usize = 12;

/// A rule to learn, and the story of how it came about.
#[derive(Debug)]
pub(crate) struct Lesson {
    pub rule: Rule,
    /// The episodes that the rule names, with their likeness to the present.
    pub recalled: Vec<(Arc<str>, f64)>,
    /// The features that became conditions, a fact at a time.
    pub kept: Vec<String>,
    /// The other features of those episodes.
    pub dropped: Vec<String>,
    /// How many of the episodes that it covers agree with it.
    pub supporting: usize,
    /// How many disagree, and were outweighed.
    pub contrary: usize,
    /// How many date from before a change, and were left out.
    pub outdated: usize,
}

/// The rules that episodes teach about the candidates of an impasse.
pub(crate) fn lessons(
    memory: &EpisodicMemory,
    present: &Scene,
    candidates: &[Scene],
    learning: &Learning,
    symbols: &Symbols,
) -> Vec<Lesson> {
    let operators = memory.operators_among(candidates);
    if operators.is_empty() {
        return Vec::new();
    }
    let present = memory.compare(present, &learning.irrelevant);
    let mut lessons = Vec::new();
    for (mut operator, times) in operators {
        operator.tidy(symbols);
        lessons.extend(Teacher { present: &present, operator, learning, symbols }.teach(times));
    }
    lessons
}

/// Whether the newest episode retires a rule that was learned from episodes. It must be in memory already.
pub(crate) fn is_contradicted(rule: &Rule, newest: &Episode, memory: &EpisodicMemory, learning: &Learning) -> bool {
    let Some(Claim { operator, conditions, way }) = Claim::of_rule(rule) else { return false };
    if rule.origins.is_empty()
        || Way::of(newest.outcome) != Some(way.opposite())
        || !operator.describes(&newest.operator)
        || !conditions.holds(Place::whole(&newest.facts))
    {
        return false;
    }
    let present = memory.compare(&newest.facts, &learning.irrelevant);
    let evidence = Evidence { present: &present, operator: &operator, conditions: &conditions };
    let sample = evidence.sample(&[]);
    // A rule loaded without its episodes still has the support of those that it names.
    let outcomes: Vec<_> = sample.times.iter().map(|&time| memory.episode(time).outcome).collect();
    let known = outcomes.iter().filter(|&&outcome| Way::of(outcome) == Some(way)).count();
    let absent = vec![-newest.outcome; rule.origins.len().saturating_sub(known)];
    !Tally::of(&[absent, outcomes].concat()).upholds(way)
        || evidence.parts(&[], &sample).iter().any(|(_, part)| part.tally.objects_to(way))
}

/// Draws the lessons about one operator.
struct Teacher<'a> {
    present: &'a Present<'a>,
    operator: Pattern,
    learning: &'a Learning,
    symbols: &'a Symbols,
}

impl Teacher<'_> {
    fn teach(&self, times: &[Time]) -> Vec<Lesson> {
        let mut sides = [Way::Bad, Way::Good].map(|way| (way, self.recall(times, way)));
        let counts = sides.each_ref().map(|(_, recalled)| recalled.len());
        let is_noisy = |(way, recalled): &(Way, Vec<Time>)| {
            recalled.len() >= MANY
                && (!counts.contains(&0)
                    || recalled.len() == HORIZON
                    || !self.sample(&self.shared(recalled)).tally.is_unanimous(*way))
        };
        if sides.iter().any(is_noisy) {
            if let Some(lesson) = self.weigh() {
                return vec![lesson];
            }
            // Among so many that disagree, a lone episode proves nothing unless all of it has come again.
            if counts.iter().sum::<usize>() > FEW {
                sides.iter_mut().for_each(|(_, recalled)| recalled.retain(|&time| self.present.likeness(time) == 1.0));
            }
        }
        sides.iter().flat_map(|(way, recalled)| self.generalise(*way, recalled)).collect()
    }

    /// Those of some episodes that went one way and are like enough to the present, oldest first.
    fn recall(&self, times: &[Time], way: Way) -> Vec<Time> {
        let is_recalled = |&time: &Time| {
            Way::of(self.present.memory.episode(time).outcome) == Some(way)
                && self.present.likeness(time) >= self.learning.likeness
        };
        let mut recalled: Vec<_> = times.iter().rev().copied().filter(is_recalled).take(HORIZON).collect();
        recalled.reverse();
        recalled
    }

    /// The features that the present shares with every one of some episodes.
    fn shared(&self, times: &[Time]) -> Pattern {
        let mut shared = self.present.pattern.clone();
        for &time in times {
            let place = Place::whole(&self.present.memory.episode(time).facts);
            if !shared.holds(place) {
                shared = shared.shared_with(place);
            }
        }
        shared.tidy(self.symbols);
        shared
    }

    fn sample(&self, conditions: &Pattern) -> Sample {
        Evidence { present: self.present, operator: &self.operator, conditions }.sample(&[])
    }

    /// Rules that cover no contrary episode: one for all that were recalled if possible, else one for each.
    fn generalise(&self, way: Way, recalled: &[Time]) -> Vec<Lesson> {
        let exact = |conditions: Pattern, times: &[Time]| {
            let tally = Some(self.sample(&conditions).tally).filter(|tally| tally.is_unanimous(way))?;
            self.lesson(conditions, way, times, tally)
        };
        let common = (recalled.len() > 1).then(|| self.shared(recalled)).filter(|common| !common.is_empty());
        if let Some(lesson) = common.and_then(|common| exact(common, recalled)) {
            return vec![lesson];
        }
        let mut groups: Vec<(Pattern, Vec<Time>)> = Vec::new();
        for time in self.most_alike(recalled) {
            let own = self.shared(&[time]);
            match groups.iter_mut().find(|(other, _)| own.follows_from(other) && other.follows_from(&own)) {
                Some((_, times)) => times.push(time),
                None => groups.push((own, vec![time])),
            }
        }
        groups.into_iter().filter_map(|(conditions, times)| exact(conditions, &times)).collect()
    }

    /// The rule that the weight of the evidence supports, if there is one.
    fn weigh(&self) -> Option<Lesson> {
        let everywhere = Pattern::default();
        let (way, sample) =
            Evidence { present: self.present, operator: &self.operator, conditions: &everywhere }.search()?;
        let recalled = Some(self.recall(sample.current(), way)).filter(|recalled| !recalled.is_empty())?;
        // Being recalled makes episodes share more with the present than the evidence asks for, so all have a say.
        let agrees = |time: &Time| Way::of(self.present.memory.episode(*time).outcome) == Some(way);
        let conditions = self.shared(&sample.current().iter().copied().filter(agrees).collect::<Vec<_>>());
        let tally = self.sample(&conditions).tally;
        let stands = tally.is_unanimous(way) || tally.verdict() == Some(way);
        self.lesson(conditions, way, &recalled, tally).filter(|_| stands)
    }

    /// A few of the episodes, the most alike and then the newest, in the order of time.
    fn most_alike(&self, times: &[Time]) -> Vec<Time> {
        let mut ranked: Vec<_> = times.iter().map(|&time| (self.present.likeness(time), time)).collect();
        ranked.sort_by(|left, right| right.0.total_cmp(&left.0).then(right.1.cmp(&left.1)));
        let mut best: Vec<_> = ranked.into_iter().take(FEW).map(|(_, time)| time).collect();
        best.sort_unstable();
        best
    }

    fn lesson(&self, conditions: Pattern, way: Way, times: &[Time], tally: Tally) -> Option<Lesson> {
        let named = self.most_alike(times);
        let episode = |time: Time| self.present.memory.episode(time);
        let spell = |pattern: &Pattern| pattern.facts(self.symbols).map(|fact| fact.to_string()).collect::<Vec<_>>();
        let others = |&time: &Time| spell(&Pattern::of_facts(&episode(time).facts, &[]).without(&conditions));
        let dropped = named.iter().flat_map(others).collect::<IndexSet<_>>().into_iter().collect();
        let kept = spell(&conditions);
        let claim = Claim { operator: self.operator.clone(), conditions, way };
        let mut rule = claim.to_rule(self.present.scene, self.symbols)?;
        rule.origins = named.iter().map(|&time| Arc::clone(&episode(time).name)).collect();
        let recalled =
            rule.origins.iter().cloned().zip(named.iter().map(|&time| self.present.likeness(time))).collect();
        let (supporting, contrary) = (tally.count(way), tally.count(way.opposite()));
        Some(Lesson { rule, recalled, kept, dropped, supporting, contrary, outdated: tally.outdated })
    }
}
