//! Reading an agent's long-term memories: its episodes and frames, and recall by a cue.

use std::fmt;
use std::ops::Range;

use super::Agent;
use crate::memory::episodic::{Pattern, Query, Time};
use crate::value::{Datum, Fact};

/// One choice that an agent made or was told of, and how it went. It displays as its declaration.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Episode {
    /// The declared name, or one such as `episode-7`.
    pub name: String,
    /// Its place among the agent's episodes, from 1 for the oldest.
    pub time: u64,
    /// The facts at the decision.
    pub facts: Vec<Fact>,
    /// The operator that was chosen.
    pub operator: Fact,
    /// Below 0 is bad, and above 0 good.
    pub outcome: f64,
    /// The text that came with the outcome.
    pub note: Option<String>,
}

impl fmt::Display for Episode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "episode {} {{\n  facts {{", crate::value::spell_word(&self.name))?;
        self.facts.iter().try_for_each(|fact| writeln!(out, "    {fact}"))?;
        let note = self.note.as_deref().map(|note| format!(" {}", crate::value::quote(note))).unwrap_or_default();
        write!(out, "  }}\n  did {}\n  outcome {}{note}\n}}", self.operator, self.outcome)
    }
}

/// A concept in semantic memory. It displays as its declaration.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// A symbol or a number.
    pub name: Datum,
    /// What follows `is`, the nearest first.
    pub parents: Vec<Datum>,
    /// Its own slots, declared or remembered, without those that it inherits.
    pub slots: Fact,
}

impl fmt::Display for Frame {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parents: Vec<_> = self.parents.iter().map(Datum::to_source).collect();
        let is = if parents.is_empty() { "" } else { " is " };
        write!(out, "frame {}{is}{} {}", self.name.to_source(), parents.join(", "), self.slots)
    }
}

/// What to look for with [`Agent::recall`]. An empty cue finds the newest episodes.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Cue {
    optional: Vec<Fact>,
    required: Vec<Fact>,
    operator: Option<Fact>,
    before: Option<u64>,
    after: u64,
}

impl Cue {
    /// A cue that asks for nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Each feature of this fact that an episode has raises its score.
    pub fn like(mut self, fact: Fact) -> Self {
        self.optional.push(fact);
        self
    }

    /// An episode must have a fact of this kind with all of these values.
    pub fn require(mut self, fact: Fact) -> Self {
        self.required.push(fact);
        self
    }

    /// An episode's operator must have this name and these values.
    pub fn did(mut self, operator: Fact) -> Self {
        self.operator = Some(operator);
        self
    }

    /// An episode's [time](Episode::time) must be less than this.
    pub fn before(mut self, time: u64) -> Self {
        self.before = Some(time);
        self
    }

    /// An episode's [time](Episode::time) must be greater than this.
    pub fn after(mut self, time: u64) -> Self {
        self.after = time;
        self
    }

    /// Memory counts its times from 0.
    fn times(&self) -> Range<Time> {
        let clamp = |time: u64| Time::try_from(time).unwrap_or(Time::MAX);
        clamp(self.after)..clamp(self.before.map_or(u64::MAX, |time| time.saturating_sub(1)))
    }
}

/// An episode that a cue brought back.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Recollection {
    /// The episode.
    pub episode: Episode,
    /// The share of the cue's features, required and optional, that it has.
    pub score: f64,
}

impl Agent {
    /// The episodes most like a cue, at most `count` of them: the best first, and among equals the newest.
    ///
    /// An episode that has none of the cue's features is left out, unless the cue names its operator.
    ///
    /// ```
    /// use ruminate::{Cue, Fact, Program};
    ///
    /// let agent = Program::from_file("rules/pitcher.rules")?.agent(0);
    /// let cue = Cue::new().require(Fact::new("batter").with("name", "Parra")).like(Fact::new("game").with("inning", 9));
    /// let found = agent.recall(&cue, 3);
    /// assert_eq!((found[0].episode.name.as_str(), found[0].score), ("last-meeting", 0.5));
    /// # Ok::<(), ruminate::LoadError>(())
    /// ```
    pub fn recall(&self, cue: &Cue, count: usize) -> Vec<Recollection> {
        let symbols = &self.engine.environment.symbols;
        let query = Query {
            operator: Pattern::of_cue(&cue.operator, symbols),
            required: Pattern::of_cue(&cue.required, symbols),
            optional: Pattern::of_cue(&cue.optional, symbols),
            times: cue.times(),
        };
        let found = self.engine.episodic.search(&query, count);
        found.into_iter().map(|(time, score)| Recollection { episode: self.episode_at(time), score }).collect()
    }

    /// Every episode, oldest first.
    pub fn episodes(&self) -> impl DoubleEndedIterator<Item = Episode> + ExactSizeIterator {
        (0..self.engine.episodic.len() as Time).map(|time| self.episode_at(time))
    }

    /// The episode of this name.
    pub fn episode(&self, name: &str) -> Option<Episode> {
        self.engine.episodic.time_of(name).map(|time| self.episode_at(time))
    }

    fn episode_at(&self, time: Time) -> Episode {
        let (stored, symbols) = (self.engine.episodic.episode(time), &self.engine.environment.symbols);
        Episode {
            name: stored.name.to_string(),
            time: u64::from(time) + 1,
            facts: Pattern::of_facts(&stored.facts, &[]).facts(symbols).collect(),
            operator: Pattern::of_operator(&stored.operator).facts(symbols).next().unwrap_or_default(),
            outcome: stored.outcome,
            note: stored.note.as_deref().map(str::to_owned),
        }
    }

    /// Every frame, in the order in which they were first named.
    pub fn frames(&self) -> Vec<Frame> {
        let (engine, symbols) = (&self.engine, &self.engine.environment.symbols);
        let datum = |value| Datum::from_value(value, symbols);
        let frame = |frame: crate::program::Frame| Frame {
            name: datum(frame.name),
            parents: frame.parents.into_iter().map(datum).collect(),
            slots: Pattern::of_first(&frame.slots).to_fact("", symbols),
        };
        engine.semantic.frames(&engine.memory).into_iter().map(frame).collect()
    }
}
