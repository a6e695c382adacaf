//! Counting the ways in which a step could match, in terms of the outer facts.
//!
//! A step has one match if its outer conditions have one, given its local facts, and the steps that made those facts
//! have one each. So each step gets a count of its own, and a long chain of steps gives no long count.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::restate::computations;
use super::verdicts::{Scope, Suggester, compares, is_plumbing};
use crate::arena::Handle;
use crate::learn::subgoal::{Proviso, maker};
use crate::memory::working::{ElementId, WorkingMemory};
use crate::program::{Action, ActionKind, Aggregation, Condition, ConditionKind, Rule, Span, Term, Variable};
use crate::support::{Bar, Premise, Record, RecordId, Records, Trace};
use crate::value::{Symbol, Value};

/// The variables of a step whose values are given. Only matches that share them are rivals.
pub(super) type Key = BTreeSet<Variable>;

/// How many matches there may be.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Field {
    One,
    /// One or two, as there were, where a `prefer … over …` cannot be restated. The winner might not beat a third.
    Pair,
}

pub(super) struct Choice<'a> {
    pub operator: Value,
    /// The rules that narrowed it, and those that could have dismissed its winner.
    pub judges: Vec<&'a Rule>,
}

pub(super) struct Census<'a> {
    trace: &'a Trace,
    records: &'a Records,
    memory: &'a WorkingMemory,
    visited: FxHashSet<(RecordId, Key, Field)>,
    provisos: Vec<(Proviso, Field)>,
}

impl<'a> Census<'a> {
    pub fn new(trace: &'a Trace, records: &'a Records, memory: &'a WorkingMemory) -> Self {
        Self { trace, records, memory, visited: FxHashSet::default(), provisos: Vec::new() }
    }

    /// Each count says 1; the caller fills in the others.
    pub fn finish(self) -> Vec<(Proviso, Field)> {
        self.provisos
    }

    /// Counts a step and the local ones behind it. `choice` is that of an operator which it suggested.
    pub fn count(&mut self, step: RecordId, key: Key, field: Field, choice: Option<&Choice<'_>>) -> Result<(), Bar> {
        let mut pending = self.count_step(step, key, field, choice)?;
        while let Some((source, key)) = pending.pop_first() {
            if self.visited.insert((source, key.clone(), field)) {
                pending.extend(self.count_step(source, key, field, None)?);
            }
        }
        Ok(())
    }

    fn is_inner(&self, premise: &Premise) -> bool {
        premise.level >= self.trace.level
    }

    /// Returns the steps that supplied local facts which the key leaves open.
    fn count_step(
        &mut self,
        id: RecordId,
        key: Key,
        field: Field,
        choice: Option<&Choice<'_>>,
    ) -> Result<BTreeSet<(RecordId, Key)>, Bar> {
        let record = &self.records[id];
        let (Some(rule), Some(step)) = (record.rule.as_deref(), self.trace.steps.get_index_of(&id)) else {
            return Ok(BTreeSet::new());
        };
        let key = self.determined(record, key);
        if record.is_selection() || (!record.lasts && makes_one_thing(rule, &key)) {
            self.add_provisos(step, record, &(0..rule.variables.len() as u32).map(Variable).collect(), field, choice);
            return Ok(BTreeSet::new());
        }
        let inner: Vec<_> = record.own_premises().filter(|(_, premise)| self.is_inner(premise)).collect();
        let mut shared = key.clone();
        shared.extend(inner.iter().flat_map(|(terms, _)| terms).filter_map(|term| term.variable()));
        self.add_provisos(step, record, &self.determined(record, shared), field, choice);

        let is_given = |term: Term| term.variable().is_none_or(|variable| key.contains(&variable));
        let mut sources = BTreeMap::<RecordId, Key>::new();
        for (tested, premise) in inner {
            let values = tested.map(|term| term.value(&record.bindings));
            if !is_given(tested[2]) && !self.is_state(values[0]) && !self.is_single(values) {
                return Err(Bar::Order);
            }
            let fact = if self.is_state(values[0]) { tested[2] } else { tested[0] };
            let Some(source) = premise.source.get().filter(|_| !is_given(fact)) else { continue };
            let made = maker(&self.records[source], values).into_iter().flat_map(|(_, made)| made);
            let given = made.zip(tested).filter(|&(_, tested)| is_given(tested));
            sources.entry(source).or_default().extend(given.filter_map(|(made, _)| made.variable()));
        }
        Ok(sources.into_iter().collect())
    }

    fn is_state(&self, object: Value) -> bool {
        self.memory.place(object).is_some_and(|place| self.memory[place].is_root)
    }

    fn is_single(&self, [object, attribute, _]: [Value; 3]) -> bool {
        let has_it = |&element: &ElementId| self.memory.attribute_value(self.memory[element].attribute) == attribute;
        self.memory.place(object).is_none_or(|place| self.memory.elements_of(place).filter(has_it).nth(1).is_none())
    }

    /// Adds the variables that have one value for each value of these: the states, their operators, what a local fact or
    /// an operator holds, and what is computed.
    fn determined(&self, record: &Record, mut key: Key) -> Key {
        loop {
            let (before, is_given) = (key.len(), |term: Term| term.variable().is_none_or(|name| key.contains(&name)));
            let is_fixed = |object: Value| {
                let place = self.memory.place(object).map(|place| &self.memory[place]);
                place.is_none_or(|object| !object.is_root && (object.is_keyed() || object.level >= self.trace.level))
            };
            let determines = |condition: &&Condition| match &condition.kind {
                ConditionKind::Element(terms @ [object, attribute, _]) => {
                    let values = terms.map(|term| term.value(&record.bindings));
                    is_plumbing(*attribute)
                        || attribute.symbol() == Some(Symbol::DOING)
                        || (is_given(*object) && is_given(*attribute) && is_fixed(values[0]) && self.is_single(values))
                }
                ConditionKind::Let(_, expr) => !expr.any(&|part| part.as_term().is_some_and(|term| !is_given(term))),
                _ => false,
            };
            let found: Vec<_> = record.own_conditions().filter(determines).flat_map(Condition::binds).collect();
            key.extend(found);
            if key.len() == before {
                return key;
            }
        }
    }

    fn add_provisos(&mut self, step: usize, record: &Record, shared: &Key, field: Field, choice: Option<&Choice<'_>>) {
        let Some(rule) = record.rule.as_deref() else { return };
        let is_free =
            |variable: Variable| !shared.contains(&variable) && record.bindings[variable.index()] != Value::UNBOUND;
        let is_counted = |condition: &&Condition| {
            let (mut has_free, mut has_local) = (false, false);
            condition.each_variable(&mut |variable| {
                has_free |= is_free(variable);
                has_local |= self.memory.is_local(record.bindings[variable.index()], self.trace.level);
            });
            has_free && !has_local
        };
        let is_chosen = |made: &Variable| choice.is_some_and(|choice| record.bindings[made.index()] == choice.operator);
        let operator = rule.actions.iter().filter_map(Action::binds).find(is_chosen);
        let open = record.own_conditions().filter(is_counted).cloned().collect();
        let suggester = Suggester { rule, operator, shared, open };
        let (mut scope, mut verdicts, mut field) = (Scope::after(rule), Vec::new(), field);
        for judge in choice.iter().flat_map(|choice| &choice.judges) {
            for action in &judge.actions {
                if let Some(verdict) = scope.verdict(judge, &action.kind, &suggester) {
                    verdicts.push(verdict);
                    field = if compares(action) { Field::One } else { field };
                }
            }
        }
        // That one operator is left does not say that it is this one.
        let is_spared = |verdict: &&Condition| matches!(verdict.kind, ConditionKind::Not(_));
        let mut conditions: Vec<_> = verdicts.iter().filter(is_spared).cloned().collect();
        if suggester.open.iter().any(|condition| condition.as_element().is_some()) {
            let computed = computations(rule).filter(|_| !verdicts.is_empty());
            let counted = suggester.open.iter().cloned().chain(computed).chain(verdicts.iter().cloned()).collect();
            let (result, aggregation, (counted, _)) =
                (Value::Int(1).into(), Aggregation::Count, scope.rival(&suggester, counted));
            let count = ConditionKind::Aggregate { result, aggregation, operand: None, conditions: counted };
            conditions.push(Condition::new(count, Span::NOWHERE));
        }
        let proviso = |condition| (Proviso { step, condition, variables: scope.names.clone() }, field);
        self.provisos.extend(conditions.into_iter().map(proviso));
    }
}

/// Equal held things are one thing, however many matches hold them.
fn makes_one_thing(rule: &Rule, key: &Key) -> bool {
    let mut is_given = true;
    for action in rule.actions.iter().filter(|action| action.binds().is_none_or(|made| !key.contains(&made))) {
        if matches!(action.kind, ActionKind::Create { .. } | ActionKind::Add { .. } | ActionKind::Let(..)) {
            action.each_variable(&mut |variable| {
                is_given &= key.contains(&variable) || rule.actions.iter().any(|other| other.binds() == Some(variable));
            });
        }
    }
    is_given
}
