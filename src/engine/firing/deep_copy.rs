//! Soar's `deep-copy`, and the record that lets a backtrace see through it.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Change;
use crate::engine::Engine;
use crate::memory::working::{ElementId, Level, Place, WorkingMemory};
use crate::program::{Action, ActionKind, Condition, ConditionKind, DEEP_COPY, Expr, Relation, Span, Term};
use crate::value::Value;

/// The original, if this expression copies one.
#[inline]
pub(in crate::engine) fn copied(expr: &Expr) -> Option<&Expr> {
    if let Expr::Native(native, arguments) = expr
        && std::ptr::eq(*native, &DEEP_COPY)
    {
        arguments.first()
    } else {
        None
    }
}

/// Every element that an object leads to, each after those that its value leads to.
fn reachable(root: Place, memory: &WorkingMemory) -> Vec<ElementId> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::from_iter([root]));
    let mut path = vec![(None, memory.visible_elements(root).into_iter())];
    while let Some((link, rest)) = path.last_mut() {
        let Some(element) = rest.next() else {
            found.extend(*link);
            path.pop();
            continue;
        };
        match memory.place(memory[element].value).filter(|&object| seen.insert(object)) {
            Some(object) => path.push((Some(element), memory.visible_elements(object).into_iter())),
            None => found.push(element),
        }
    }
    found
}

/// Makes the objects of a copy. Returns the first, and the changes that fill them in.
pub(super) fn copy(root: Place, level: Level, memory: &mut WorkingMemory) -> (Value, Vec<Change>) {
    let mut copies = FxHashMap::default();
    let mut copy_of = |original: Place, memory: &mut WorkingMemory| {
        *copies.entry(original).or_insert_with(|| {
            let object = memory.create(level);
            memory.name(object, b'D');
            object
        })
    };
    let (first, elements) = (copy_of(root, memory), reachable(root, memory));
    let add = |element: ElementId| {
        let (object, attribute, value) = (memory[element].object, memory[element].attribute, memory[element].value);
        let value = memory.place(value).map_or(value, |original| copy_of(original, memory).into());
        Change::Add((Place(copy_of(object, memory).index), attribute, value))
    };

    (first.into(), elements.into_iter().map(add).collect())
}

impl Engine {
    /// Rewrites a member's record as a rule that tests each copied element and makes it again. As in Soar, a chunk does
    /// not tell a copy from its original.
    pub(in crate::engine) fn record_copies(&mut self, member: usize) {
        let (id, effects) = (self.wave.members[member].record, self.wave.members[member].effects.clone());
        let Some(mut rule) = self.ledger.records[id].rule.clone() else { return };
        for place in 0..rule.actions.len() {
            let ActionKind::Let(variable, expr) = &rule.actions[place].kind else { continue };
            let (variable, Some(source)) = (*variable, copied(expr).and_then(Expr::as_term)) else { continue };
            let mut bindings = std::mem::take(&mut self.ledger.records[id].bindings);
            let rule = Arc::make_mut(&mut rule);
            rule.actions[place].kind = ActionKind::Create { variable, mount: None, slots: Vec::new() };
            let root = source.value(&bindings);
            let mut terms = FxHashMap::from_iter([(root, source), (bindings[variable.index()], variable.into())]);
            let made = effects.clone().filter(|&effect| self.wave.effects[effect].action as usize == place);
            let originals = self.memory.place(root).map(|root| reachable(root, &self.memory)).unwrap_or_default();
            let mut alike = vec![(source, Term::from(variable))];
            for (effect, original) in made.zip(originals).collect::<Vec<_>>() {
                let Change::Add((object, attribute, value)) = self.wave.effects[effect].change else { continue };
                let mut term = |value: Value| match value {
                    Value::Object(_) => *terms.entry(value).or_insert_with(|| {
                        bindings.push(value);
                        rule.add_variable("").into()
                    }),
                    constant => constant.into(),
                };
                let (element, attribute) = (&self.memory[original], self.memory.attribute_value(attribute));
                let [old_object, old_value] = [self.memory.id(element.object).into(), element.value].map(&mut term);
                let [object, value, attribute] = [self.memory.id(object).into(), value, attribute].map(&mut term);
                rule.conditions.push(Condition::element(old_object, attribute, old_value, Span::NOWHERE));
                alike.push((old_value, value));

                let add = ActionKind::Add { object, attribute: attribute.into(), value: value.into() };
                rule.actions.push(Action::new(add, Span::NOWHERE));
                let premise = self.premise(original);
                self.ledger.records.add_premise(id, premise);
            }
            let same = |(original, copy): (Term, Term)| ConditionKind::Compare(original, Relation::Equal, copy.into());
            rule.conditions.extend(alike.into_iter().map(|pair| Condition::new(same(pair), Span::NOWHERE)));
            self.ledger.records[id].bindings = bindings;
        }
        self.ledger.records[id].rule = Some(rule);
    }
}
