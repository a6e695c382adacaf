//! Steps that took one match of several, or might have.
//!
//! A subgoal picks by local means: a guard, a local fact that is used up, or the choice of an operator. A chunk has none
//! of these and would fire on every match. So it asks that there be only one.
//!
//! ```text
//! pick:  within book  seat { at: ?s }  not local got                   → add local got { at: ?s }
//! tell:  within book  local got { at: ?s }                             → add ticket { at: ?s }
//! chunk: doing book  seat { at: ?s }  count { seat { at: ?_ } } is 1   → add ticket { at: ?s }
//! ```

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::census::{Census, Choice, Field, Key};
use super::verdicts::compares;
use crate::arena::Handle;
use crate::engine::Engine;
use crate::engine::firing::Change;
use crate::engine::select::constant_priority;
use crate::learn::subgoal::Proviso;
use crate::memory::working::Place;
use crate::program::{ActionKind, Condition, ConditionKind, Rule};
use crate::support::{Bar, Premise, Record, RecordId, Trace};
use crate::value::{Symbol, Value};

/// A step that local facts keep from being taken twice for the same values of some variables.
pub(super) struct Guarded {
    step: RecordId,
    key: Key,
}

impl Engine {
    /// Call it once every local negation in the trace is known to be a guard.
    pub(super) fn guarded_steps(&self, trace: &Trace) -> Vec<Guarded> {
        let records = &self.ledger.records;
        let mut guarded = Vec::new();
        for &cited in &trace.local_groups {
            let (step, Some(ConditionKind::Not(denied))) =
                (trace.steps[cited.step], trace.group(cited, records).map(|group| &group.kind))
            else {
                continue;
            };
            let values = denied.iter().filter_map(Condition::as_element).flatten().filter_map(|term| term.variable());
            let key = values.filter(|variable| records[step].bindings[variable.index()] != Value::UNBOUND).collect();
            guarded.push(Guarded { step, key });
        }
        for &step in &trace.steps {
            let is_used_up = |(_, premise): &(_, &Premise)| {
                premise.level >= trace.level
                    && premise.source.get().is_some_and(|source| records[source].lasts)
                    && self.is_going(premise)
            };
            let facts = records[step].own_premises().filter(is_used_up).filter_map(|([object, _, value], _)| {
                let is_state = |place: Place| self.memory[place].is_root;
                let is_mount = self.memory.place(object.value(&records[step].bindings)).is_some_and(is_state);
                if is_mount { value } else { object }.variable()
            });
            let facts: BTreeSet<_> = facts.collect();
            guarded.extend(facts.into_iter().map(|fact| Guarded { step, key: Key::from([fact]) }));
        }
        guarded
    }

    /// Whether a premise has gone, or goes with the wave that is firing.
    fn is_going(&self, premise: &Premise) -> bool {
        if !self.memory.still_has(premise.element, premise.tag) {
            return true;
        }
        let element = &self.memory[premise.element];
        self.wave.effects.iter().any(|effect| match effect.change {
            Change::Remove(triple) => triple == (element.object, element.attribute, element.value),
            Change::Set(object, attribute, ref values) => {
                (object, attribute) == (element.object, element.attribute) && !values.contains(&element.value)
            }
            Change::Discard(object) => self.memory.place(element.value) == Some(object),
            _ => false,
        })
    }

    /// What a chunk has to ask so that it takes only the matches that these steps would.
    pub(super) fn provisos(&mut self, trace: &Trace, guarded: &[Guarded]) -> Result<Vec<Proviso>, Bar> {
        let records = &self.ledger.records;
        let mut census = Census::new(trace, records, &self.memory);
        for Guarded { step, key } in guarded.iter().filter(|guarded| !suggests(&records[guarded.step])) {
            census.count(*step, key.clone(), Field::One, None)?;
        }
        // A held result may come before the rest of the subgoal has had its say, so its steps need not be first.
        let lasts = trace.steps.first().is_some_and(|&result| records[result].lasts);
        // A chunk keeps only the last step's priority.
        for &step in trace.steps.iter().skip(1).filter(|&&step| lasts && goes_by_priority(&records[step])) {
            census.count(step, Key::new(), Field::One, None)?;
        }
        for choice in trace.steps.iter().map(|&step| &records[step]).filter(|step| step.is_selection()) {
            let Some(suggestion) = choice.premises.first().and_then(|premise| premise.source.get()) else { continue };
            let reasons = choice.reasons.iter().filter_map(|&reason| records[reason].rule.as_deref());
            let field = if reasons.flat_map(|rule| &rule.actions).any(compares) { Field::Pair } else { Field::One };
            let own_keys = guarded.iter().filter(|guarded| guarded.step == suggestion).map(|guarded| &guarded.key);
            let keys: Vec<Key> = if lasts { vec![Key::new()] } else { own_keys.cloned().collect() };
            let choice = (choice.level == trace.level).then(|| self.choice(choice));
            keys.into_iter().try_for_each(|key| census.count(suggestion, key, field, choice.as_ref()))?;
        }
        let mut provisos = Vec::new();
        for (mut proviso, field) in census.finish() {
            if !self.proviso_holds(&mut proviso, field, trace) {
                return Err(Bar::Order);
            }
            provisos.push(proviso);
        }
        // A rival that matches now has had its turn, or lost it.
        let mut absences = self.absences_of_rivals(trace);
        absences.retain_mut(|absence| self.proviso_holds(absence, Field::One, trace));
        provisos.extend(absences);
        Ok(provisos)
    }

    /// Whether a proviso holds for its step's match. A count of a pair is first set to what it is now.
    fn proviso_holds(&mut self, proviso: &mut Proviso, field: Field, trace: &Trace) -> bool {
        let mut bindings = self.ledger.records[trace.steps[proviso.step]].bindings.clone();
        bindings.push(self.goals[trace.level as usize - 1].object.into());
        bindings.resize(bindings.len() + proviso.variables.len(), Value::UNBOUND);
        if let (Field::Pair, ConditionKind::Aggregate { result, conditions, .. }) = (field, &mut proviso.condition.kind)
        {
            *result = Value::Int(self.matches_now(conditions, &bindings).min(2)).into();
        }
        self.holds_now(std::slice::from_ref(&proviso.condition), &bindings)
    }

    fn choice<'a>(&'a self, choice: &'a Record) -> Choice<'a> {
        let setting = self.setting(choice.level);
        let dismissers = self.rules.local_writers.get(&Some(Symbol::DISMISSED)).into_iter().flatten();
        let dismissers = dismissers.filter(|&&rule| self.rules.contains(rule)).map(|&rule| &self.rules[rule]);
        let mut judges: Vec<&Rule> =
            (choice.reasons.iter().filter_map(|&reason| self.ledger.records[reason].rule.as_deref()))
                .chain(dismissers.filter(|known| known.bar != Some(Bar::Draw)).map(|known| &*known.rule))
                .filter(|judge| setting.admits(judge))
                .collect();
        judges.sort_by_key(|judge| &judge.name);
        judges.dedup_by_key(|judge| &judge.name);
        Choice { operator: choice.bindings[1], judges }
    }

    /// Whether a subgoal's work can change an outer fact behind these steps, so that a chunk would take them again.
    pub(super) fn may_recur(&self, trace: &Trace, guarded: &[Guarded]) -> bool {
        let records = &self.ledger.records;
        let (mut pending, mut seen): (Vec<_>, _) =
            (guarded.iter().map(|guarded| guarded.step).collect(), FxHashSet::default());
        let mut may_change = false;
        while let Some(id) = pending.pop().filter(|_| !may_change) {
            if !seen.insert(id) {
                continue;
            }
            let record = &records[id];
            let inner = record.premises.iter().filter(|premise| premise.level >= trace.level);
            pending.extend(inner.filter_map(|premise| premise.source.get()).chain(record.reasons.iter().copied()));
            let conditions = record.rule.iter().flat_map(|rule| &rule.conditions);
            let is_outer = |test: &&Condition| !Trace::looks_inside(test, &record.bindings, trace.level, &self.memory);
            conditions.filter(is_outer).for_each(|condition| {
                condition.walk(&mut |test| {
                    let Some([object, attribute, _]) = test.as_element() else { return };
                    let is_operator = |place| self.memory.keyed_kind(place) == Some(Symbol::SUGGESTED);
                    may_change |= !attribute.symbol().is_some_and(Symbol::is_hidden)
                        && !self.memory.place(object.value(&record.bindings)).is_some_and(is_operator)
                        && self.rules.may_change_in_a_subgoal(attribute.symbol());
                });
            });
        }
        may_change
    }
}

fn suggests(record: &Record) -> bool {
    let mut actions = record.rule.iter().flat_map(|rule| &rule.actions);
    actions.any(|action| matches!(action.kind, ActionKind::Create { mount: Some((_, Symbol::SUGGESTED)), .. }))
}

fn goes_by_priority(record: &Record) -> bool {
    record.lasts && record.rule.as_ref().is_some_and(|rule| constant_priority(rule.priority.as_ref()).is_none())
}
