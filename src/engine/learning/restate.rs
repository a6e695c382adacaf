//! Restating what a subgoal did not find in terms of the outer facts, so that a chunk can test it.
//!
//! ```text
//! bad:   within tie  road { to: ?t, toll: true }                           → derive local costly { to: ?t }
//! good:  within tie  ?o = candidate go { to: ?t }  not local costly { to: ?t }  → prefer ?o
//! chunk: ?o = candidate go { to: ?t }  not road { to: ?t, toll: true }     → prefer ?o
//! ```
//!
//! The records of the trace are rewritten, and the caller traces them again.

use std::sync::Arc;

use crate::engine::Engine;
use crate::memory::working::Level;
use crate::program::{Action, ActionKind, Condition, ConditionKind, Expr, Rule, Span, Term, Variable};
use crate::support::{RecordId, Trace};
use crate::value::{Symbol, Value};

/// A copy of a record's rule and bindings, to which other rules' conditions are being added.
struct Restatement {
    rule: Rule,
    bindings: Vec<Value>,
    /// The state above the subgoal.
    parent: Term,
}

impl Restatement {
    fn fresh(&mut self, name: &str, value: Value) -> Term {
        self.bindings.push(value);
        self.rule.add_variable(name).into()
    }

    /// Gives another rule's conditions new variables, except for those that already stand for a term here.
    fn import(&mut self, other: &Rule, conditions: &mut [Condition], terms: &mut [Option<Term>]) {
        for [_, _, parent] in other.elements().filter(|terms| terms[1].symbol() == Some(Symbol::PARENT)) {
            parent.variable().into_iter().for_each(|parent| terms[parent.index()] = Some(self.parent));
        }
        let mut rename = |variable: Variable| {
            *terms[variable.index()]
                .get_or_insert_with(|| self.fresh(&other.variables[variable.index()], Value::UNBOUND))
        };
        conditions.iter_mut().for_each(|condition| condition.substitute(&mut rename));
    }

    /// The outer conditions without which `action` makes no fact that fits. `None` if they cannot be told.
    fn supply(&mut self, writer: &Rule, action: &Action, wanted: &Wanted) -> Option<Supply> {
        let ActionKind::Create { mount: Some((state, _)), slots, .. } = &action.kind else { return None };
        let mut conditions = outer_conditions(writer).filter(|_| writer.level == Some(*state))?;
        conditions.extend(computations(writer));
        let (mut terms, mut pairs) = (vec![None; writer.variables.len()], Vec::new());
        for &(attribute, tested) in &wanted.slots {
            let mut given = Vec::new();
            for (name, value) in slots {
                given.extend((name.as_term()?.symbol()? == attribute).then_some(value.as_term()?));
            }
            let is_bound = |variable| conditions.iter().flat_map(Condition::binds).any(|bound| bound == variable);
            match (given.as_slice(), tested) {
                ([], _) => return Some(Supply::Never),
                ([Term::Constant(made)], Term::Constant(tested)) if *made != tested => return Some(Supply::Never),
                (&[made @ Term::Constant(_)], _) => pairs.push((tested, made)),
                (&[Term::Variable(made)], _) if is_bound(made) => {
                    pairs.push((tested, *terms[made.index()].get_or_insert(tested)))
                }
                _ => return None,
            }
        }
        self.import(writer, &mut conditions, &mut terms);
        let unequal = pairs.into_iter().filter(|(tested, made)| tested != made);
        conditions.extend(unequal.map(|(tested, made)| equation(tested, made.into())));
        conditions.extend(wanted.rest.iter().cloned());
        (!conditions.is_empty()).then_some(Supply::When(conditions))
    }
}

enum Supply {
    Never,
    When(Vec<Condition>),
}

/// The one local fact that a negation denies, and the negation's other conditions.
struct Wanted {
    level: Level,
    kind: Symbol,
    slots: Vec<(Symbol, Term)>,
    rest: Vec<Condition>,
}

pub(super) fn equation(term: Term, expr: Expr) -> Condition {
    Condition::new(ConditionKind::Let(term, expr), Span::NOWHERE)
}

/// A rule's `let` actions, as conditions.
pub(super) fn computations(rule: &Rule) -> impl Iterator<Item = Condition> {
    rule.actions.iter().filter_map(|action| match &action.kind {
        ActionKind::Let(variable, expr) => Some(equation((*variable).into(), expr.clone())),
        _ => None,
    })
}

pub(super) fn mentions(condition: &Condition, term: Term) -> bool {
    let mut found = false;
    condition.each_variable(&mut |variable| found |= term == variable.into());
    found
}

/// Conditions on outer facts alone that every match of this subgoal's rule satisfies. `None` if it needs a local fact.
fn outer_conditions(rule: &Rule) -> Option<Vec<Condition>> {
    let (state, mut outer) = (rule.level?, Vec::new());
    for condition in &rule.conditions {
        let attribute = condition.as_element().and_then(|[_, attribute, _]| attribute.symbol());
        match (attribute, &condition.kind) {
            (Some(Symbol::GOAL | Symbol::PARENT | Symbol::WITHIN), _) => {}
            _ if !mentions(condition, state) => outer.push(condition.clone()),
            (_, ConditionKind::Not(_)) => {}
            _ => return None,
        }
    }
    Some(outer)
}

impl Engine {
    /// Replaces each absence of a local fact by that of the outer facts which would have supplied it, where it can.
    /// Says whether it changed a record.
    pub(super) fn restate_absences(&mut self, trace: &Trace) -> bool {
        let mut open = trace.local_groups.clone();
        open.retain(|&cited| !self.is_own_guard(cited, trace));
        // From the last, so that the places of the others stay as they are.
        open.iter().rev().filter_map(|cited| self.restate_absence(trace.steps[cited.step], cited.place)).count() > 0
    }

    fn restate_absence(&mut self, record: RecordId, place: usize) -> Option<()> {
        let wanted = self.wanted(record, place)?;
        let setting = Some(self.setting(wanted.level));
        let writers_of = |attribute| self.local_writers(attribute, setting).collect::<Vec<_>>();
        let mut added_later = wanted.slots.iter().map(|&(attribute, _)| Some(attribute)).chain([None]);
        if added_later.any(|attribute| !writers_of(attribute).is_empty()) {
            return None;
        }
        let mut writers = writers_of(Some(wanted.kind));
        writers.dedup();
        let (mut restatement, mut negations) = (self.restatement(record, wanted.level)?, Vec::new());
        for writer in writers.into_iter().map(|writer| &self.rules[writer]) {
            let makes_it = |action: &&Action| matches!(action.kind, ActionKind::Create { mount: Some((state, kind)), .. } if kind == wanted.kind && state != Term::TOP);
            for action in writer.rule.actions.iter().filter(makes_it) {
                let rule = writer.bar.is_none().then_some(&writer.rule)?;
                if let Supply::When(conditions) = restatement.supply(rule, action, &wanted)? {
                    negations.push(Condition::new(ConditionKind::Not(conditions), Span::NOWHERE));
                }
            }
        }
        self.holds_now(&negations, &restatement.bindings).then(|| {
            restatement.rule.conditions.splice(place..=place, negations);
            self.rewrite(record, restatement);
        })
    }

    fn wanted(&self, record: RecordId, place: usize) -> Option<Wanted> {
        let record = &self.ledger.records[record];
        let ConditionKind::Not(conditions) = &record.rule.as_ref()?.conditions[place].kind else { return None };
        let (mount, state, [_, kind, fact]) = conditions.iter().enumerate().find_map(|(place, condition)| {
            let terms = condition.as_element()?;
            let state = &self.memory[self.memory.place(terms[0].value(&record.bindings))?];
            (state.is_root && state.level > 0).then_some((place, state, terms))
        })?;
        let kind = kind.symbol().filter(|kind| !kind.is_hidden() && fact.value(&record.bindings) == Value::UNBOUND)?;
        let mut wanted = Wanted { level: state.level, kind, slots: Vec::new(), rest: Vec::new() };
        for (_, condition) in conditions.iter().enumerate().filter(|&(place, _)| place != mount) {
            match condition.as_element() {
                Some([object, attribute, value]) if object == fact => wanted.slots.push((attribute.symbol()?, value)),
                _ if mentions(condition, fact) => return None,
                _ if Trace::looks_inside(condition, &record.bindings, state.level, &self.memory) => return None,
                _ => wanted.rest.push(condition.clone()),
            }
        }
        Some(wanted)
    }

    fn restatement(&self, record: RecordId, level: Level) -> Option<Restatement> {
        let (record, parent) = (&self.ledger.records[record], self.goals.get(level as usize - 1)?.object);
        let (rule, bindings) = (Rule::clone(record.rule.as_ref()?), record.bindings.clone());
        let mut restatement = Restatement { rule, bindings, parent: Term::TOP };
        restatement.parent = restatement.fresh("", parent.into());
        Some(restatement)
    }

    fn rewrite(&mut self, record: RecordId, Restatement { rule, bindings, .. }: Restatement) {
        let record = &mut self.ledger.records[record];
        (record.rule, record.bindings) = (Some(Arc::new(rule)), bindings);
    }
}
