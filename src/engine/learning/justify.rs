//! Results whose support is worked out afresh, as Soar's is.
//!
//! The moment a firing changes something above its subgoal, the results are asserted a second time by a *justification*:
//! a firing of the state above, whose premises are the outer facts that led there. A chunk is a justification made general.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::arena::Handle;
use crate::engine::firing::{Change, Effect, Member};
use crate::engine::{Engine, Provenance};
use crate::learn::subgoal::{Chunk, Conclusion, maker};
use crate::matcher::{Mark, RuleId};
use crate::memory::working::{Attribute, ElementId, Level, Place};
use crate::program::SubgoalLearning;
use crate::support::{Bar, Firing, Premise, RecordId, Trace};
use crate::value::{Symbol, Value};

/// A change that is part of a result, and the firing that made it.
struct Part {
    change: Change,
    record: RecordId,
    /// `None` if it has to be looked up.
    action: Option<usize>,
}

impl Engine {
    /// Adds a justification to the wave if this member has results. That may have results in its turn.
    pub(in crate::engine) fn justify(&mut self, member: usize) {
        let Member { rule, level, matched, .. } = self.wave.members[member];
        let parts = self.results_of(member);
        if parts.is_empty() {
            return;
        }
        let mut trace = Trace::new(level);
        parts.iter().for_each(|part| trace.add(part.record, &self.ledger.records, &self.memory));
        let grounds = trace.distinct_grounds(&self.ledger.records);
        let may_learn =
            self.environment.settings().learning.from_subgoals != SubgoalLearning::Never && !self.learning.is_off;
        let chunk = may_learn.then(|| self.generalise(&trace, &self.conclusions(&parts)));
        if let Some(chunk) = &chunk
            && self.learns_from_subgoal(level)
            && (matched.rule.is_some() || !self.environment.settings().learning.bottom_only)
        {
            self.learn_chunk(rule, &trace, chunk.as_ref().map_err(|bar| *bar));
        }
        let live = || grounds.iter().filter(|premise| self.memory.still_has(premise.element, premise.tag));
        let level = live()
            .filter(|premise| self.memory[self.memory[premise.element].object].is_root)
            .map(|premise| premise.level)
            .max()
            .unwrap_or(0);
        let (lasts, elements): (_, Vec<ElementId>) =
            (self.applies_operator(&mut live(), level, &parts), live().map(|premise| premise.element).collect());
        let record = match chunk {
            _ if level == 0 => RecordId::NONE,
            Some(Ok(chunk)) => self.record_chunk(chunk, level, trace.bar),
            _ => self.summarise(&trace, level, Bar::NotGeneralised),
        };
        let mut justification = Member { rule, level, lasts, record, ..Member::default() };
        if record.is_some() {
            self.ledger.records[record].lasts = lasts;
        }
        if !lasts {
            let groups = trace.ground_groups(&self.ledger.records);
            let pinned = (elements.len() == grounds.len()).then(|| {
                self.matcher.pin(&elements, &groups, &self.memory, &mut self.environment.context(&self.memory))
            });
            let Some((matched, guard)) = pinned.flatten() else { return self.ledger.records.release(record) };
            justification.firing =
                self.ledger.open(Firing { rule, matched, guard, record, level, ..Firing::default() });
            self.matcher.set_mark(matched, Some(Mark { firing: justification.firing.0, signature: 0 }));
        }
        let first = self.wave.effects.len();
        self.wave.effects.extend(parts.into_iter().map(|part| Effect { action: u32::MAX, change: part.change }));
        self.wave.members.push(Member { effects: first..self.wave.effects.len(), ..justification });
    }

    /// The member's changes above its level, and all that its subgoal has said of the local objects that they link to.
    fn results_of(&self, member: usize) -> Vec<Part> {
        let (member, memory) = (&self.wave.members[member], &self.memory);
        let effects = &self.wave.effects[member.effects.clone()];
        let own = |effect: &Effect| Part {
            change: effect.change.clone(),
            record: member.record,
            action: (effect.action != u32::MAX).then_some(effect.action as usize),
        };
        let mut parts: Vec<Part> = effects
            .iter()
            .filter(|effect| effect.change.level(memory).is_some_and(|level| level < member.level))
            .map(own)
            .collect();
        let (mut seen, mut next) = (FxHashSet::default(), 0);
        while let Some(part) = parts.get(next) {
            next += 1;
            let linked = match &part.change {
                Change::Add((_, _, value)) | Change::Remove((_, _, value)) => [Some(*value), None],
                Change::Prefer(preference) => {
                    [preference.operator.value(), preference.referent.as_ref().and_then(|referent| referent.value())]
                }
                _ => continue,
            };
            let is_local = |&object: &Place| memory[object].level >= member.level && !memory[object].is_root;
            for object in linked
                .into_iter()
                .flatten()
                .filter_map(|value| memory.place(value))
                .filter(is_local)
                .filter(|&object| seen.insert(object))
            {
                let is_about = |effect: &&Effect| matches!(effect.change, Change::Add((subject, ..)) | Change::Remove((subject, ..)) if subject == object);
                parts.extend(effects.iter().filter(is_about).map(own));
                for element in memory.visible_elements(object) {
                    let made_here = self
                        .ledger
                        .supports_of(element)
                        .filter(|support| self.ledger.firings[support.firing].level == member.level);
                    let change = Change::Add((object, memory[element].attribute, memory[element].value));
                    parts.extend(made_here.map(|support| Part {
                        change: change.clone(),
                        record: support.record,
                        action: None,
                    }));
                }
            }
        }
        parts
    }

    fn conclusions(&self, parts: &[Part]) -> Vec<Conclusion> {
        let conclusion = |part: &Part| {
            let record = &self.ledger.records[part.record];
            let action = part.action.or_else(|| match part.change {
                Change::Add((object, attribute, value)) => {
                    maker(record, [self.memory.id(object).into(), self.memory.attribute_value(attribute), value])
                        .map(|found| found.0)
                }
                _ => None,
            });
            let all = 0..record.rule.as_ref().map_or(0, |rule| rule.actions.len());
            let others =
                all.filter(|&place| action.is_none() && self.states_change(record, place, &part.change)).take(1);
            action
                .into_iter()
                .chain(others)
                .map(|action| Conclusion { record: part.record, action })
                .collect::<Vec<_>>()
        };
        parts.iter().filter(|part| part.record.is_some()).flat_map(conclusion).collect()
    }

    /// Whether an action of a recorded firing is this removal or preference.
    fn states_change(&self, record: &crate::support::Record, action: usize, change: &Change) -> bool {
        use crate::program::ActionKind;
        let Some(action) = record.rule.as_ref().map(|rule| &rule.actions[action]) else { return false };
        let operands: Vec<Value> =
            action.parts().1.into_iter().filter_map(|expr| Some(expr.as_term()?.value(&record.bindings))).collect();
        match (&action.kind, change) {
            (ActionKind::Remove { object, .. }, &Change::Remove((place, attribute, value))) => {
                self.memory.place(object.value(&record.bindings)) == Some(place)
                    && operands == [self.memory.attribute_value(attribute), value]
            }
            (ActionKind::Remove { .. }, Change::Prefer(preference)) => {
                preference.stance == crate::program::Stance::Dismiss
                    && operands.first() == Some(&Symbol::OPERATOR.into())
                    && operands.get(1).copied() == preference.operator.value()
            }
            (ActionKind::Prefer { stance, .. }, Change::Prefer(preference)) => {
                *stance == preference.stance
                    && operands.into_iter().eq([Some(&preference.operator), preference.referent.as_ref()]
                        .into_iter()
                        .flatten()
                        .filter_map(|subject| subject.value()))
            }
            _ => false,
        }
    }

    /// A justification lasts if it tests its state's operator, proposes none, and adds nothing to the operator itself.
    fn applies_operator(&self, grounds: &mut dyn Iterator<Item = &Premise>, level: Level, parts: &[Part]) -> bool {
        let Some(selected) = self.selection(level) else { return false };
        let operator = self.memory.place(self.memory[selected].value);
        let is_elaboration = |part: &Part| match part.change {
            Change::Add((object, attribute, _)) => {
                attribute == Attribute::of(Symbol::SUGGESTED) || Some(object) == operator
            }
            Change::Remove((object, ..)) => Some(object) == operator,
            _ => false,
        };
        grounds.map(|premise| premise.element).any(|element| element == selected) && !parts.iter().any(is_elaboration)
    }

    fn record_chunk(&mut self, chunk: Chunk, level: Level, bar: Option<Bar>) -> RecordId {
        let records = &mut self.ledger.records;
        let record = records.begin(Some(Arc::new(chunk.rule)), &chunk.bindings, level);
        records[record].bar = bar.filter(|&bar| bar != Bar::Exhaustion);
        chunk.premises.into_iter().for_each(|premise| records.add_premise(record, premise));
        record
    }

    fn learn_chunk(&mut self, origin: RuleId, trace: &Trace, chunk: Result<&Chunk, Bar>) {
        let (learning, level) = (&self.environment.settings().learning, trace.level);
        let duplicates = self.learning.duplicates_this_cycle.get(&origin).copied().unwrap_or(0);
        if self.learning.learned_this_cycle >= learning.rules_per_cycle || duplicates >= learning.duplicates_per_cycle {
            return self.emit(level, |engine| {
                engine.not_learned(origin, "this cycle has had as many chunks or duplicates as are allowed")
            });
        }
        let local_negation =
            (!learning.through_local_negations && !trace.local_groups.is_empty()).then_some(Bar::LocalAbsence);
        let chunk = match trace.bar.or(local_negation).map_or(chunk, Err) {
            Ok(chunk) => chunk,
            Err(bar) => return self.emit(level, |engine| engine.not_learned(origin, bar.reason())),
        };
        let (rule, bindings) = self.publish(chunk);
        let (None, digest) = self.equal_rule(&rule) else {
            return *self.learning.duplicates_this_cycle.entry(origin).or_default() += 1;
        };
        let id = self.add_learned(rule.clone(), digest, Provenance::Subgoal);
        self.emit(level, |engine| engine.learned_event(id));
        if let Some(matched) = self.match_like(id, &rule, &bindings) {
            self.refract(matched);
        }
    }
}
