//! Reading an agent's state.

use super::Agent;
use crate::memory::working::{Attribute, ElementId, Level, Place};
use crate::program::Stance;
use crate::value::{Fact, ObjectId, Symbol, Value};

/// A rule that an agent has learned.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LearnedRule {
    /// Its name.
    pub name: String,
    /// Its text, in the program's language. Loaded into a fresh agent, it works the same.
    pub source: String,
}

/// A suggested operator, and what rules have said about it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Operator {
    /// The operator itself. Its name is the fact's kind.
    pub fact: Fact,
    /// The depth of the state that it is suggested in; the top is 0.
    pub level: usize,
    /// Whether it is the one selected there.
    pub is_selected: bool,
    /// The total of its score terms.
    pub score: f64,
    /// The rules that suggest it.
    pub suggested_by: Vec<String>,
    /// Its preferences and score terms, in the order of their rules.
    pub preferences: Vec<Preference>,
}

/// What one match of a rule says about an operator.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Preference {
    /// The rule's name.
    pub rule: String,
    /// What it says, in the words of the rule language.
    pub text: String,
    /// The term, if it is one of a score.
    pub term: Option<f64>,
}

impl Agent {
    /// The facts of the shared world, derived ones too, the oldest first.
    ///
    /// Nested objects are copied whole. Where facts refer to each other in rings or long chains, the farthest are empty.
    pub fn facts(&self) -> Vec<Fact> {
        let (memory, symbols) = (&self.engine.memory, &self.engine.environment.symbols);
        let fact = |element: ElementId| {
            let kind = memory.datum(memory.attribute_value(memory[element].attribute), symbols).to_string();
            Some(memory.fact(memory.place(memory[element].value)?, symbols).with_kind(kind))
        };
        memory.visible_elements(Place(ObjectId::TOP.index)).into_iter().filter_map(fact).collect()
    }

    /// The facts of one kind, the oldest first. It takes no longer for there being facts of other kinds.
    pub fn facts_of(&self, kind: &str) -> Vec<Fact> {
        let (memory, symbols) = (&self.engine.memory, &self.engine.environment.symbols);
        let links = symbols.find(kind).map(|kind| memory.slot(Place(ObjectId::TOP.index), Attribute::of(kind)));
        let objects = links.into_iter().flatten().filter_map(|link| memory.place(memory[link].value));
        let mut facts: Vec<_> = objects.map(|object| memory.fact(object, symbols).with_kind(kind.to_owned())).collect();
        facts.reverse();
        facts
    }

    /// The rules that the agent has learned and still has, in the order in which it learned them.
    pub fn learned(&self) -> Vec<LearnedRule> {
        let engine = &self.engine;
        let kept = engine
            .learning
            .learned
            .iter()
            .filter(|&&rule| engine.rules.contains(rule))
            .map(|&rule| &engine.rules[rule].source);
        kept.map(|rule| LearnedRule { name: rule.name.to_string(), source: engine.source_text(rule) }).collect()
    }

    /// The selected operator of the deepest state that has one.
    pub fn selected(&self) -> Option<Fact> {
        let engine = &self.engine;
        (0..engine.goals.len() as Level)
            .rev()
            .find_map(|level| engine.selection(level))
            .map(|element| engine.describe(engine.memory[element].value))
    }

    /// The operators that are suggested now, from the top state down and the oldest first.
    pub fn operators(&self) -> Vec<Operator> {
        (0..self.engine.goals.len() as Level).flat_map(|level| self.operators_at(level)).collect()
    }

    fn operators_at(&self, level: Level) -> Vec<Operator> {
        let (engine, state) = (&self.engine, self.engine.goals[level as usize].place());
        let (ledger, memory) = (&engine.ledger, &engine.memory);
        let name = |rule| engine.rules[rule].rule.name.to_string();
        let operator = |(operator, score): (Value, Value)| {
            let suggestion = memory.find(state, Attribute::of(Symbol::SUGGESTED), operator);
            let mut suggested_by: Vec<_> =
                suggestion.into_iter().flat_map(|element| ledger.holders(element)).map(|firing| firing.rule).collect();
            suggested_by.sort_unstable();
            suggested_by.dedup();
            let is_about = |preference: &&crate::support::Preference| {
                let other = preference.referent.as_ref().filter(|_| preference.stance != Stance::Score);
                preference.operator.covers(operator, memory)
                    || other.is_some_and(|other| other.covers(operator, memory))
            };
            let said = ledger.preferences(level).map(|id| ledger.preference(id)).filter(is_about);
            let mut said: Vec<_> =
                said.map(|preference| (preference.rule, engine.describe_preference(preference), preference)).collect();
            said.sort_by(|left, right| (left.0, &left.1).cmp(&(right.0, &right.1)));
            let term = |preference: &crate::support::Preference| {
                preference.referent.as_ref().filter(|_| preference.stance == Stance::Score)?.value()?.as_float()
            };
            Operator {
                fact: engine.describe(operator),
                level: level as usize,
                is_selected: engine.selection(level).is_some_and(|selected| memory[selected].value == operator),
                score: score.as_float().unwrap_or_default(),
                suggested_by: suggested_by.into_iter().map(name).collect(),
                preferences: said
                    .into_iter()
                    .map(|(rule, text, preference)| Preference { rule: name(rule), text, term: term(preference) })
                    .collect(),
            }
        };
        engine.scores(level).into_iter().map(operator).collect()
    }
}
