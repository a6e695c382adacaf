//! Restating a rule that prefers, avoids or dismisses a subgoal's operators as a test on the rule that suggests them.
//!
//! ```text
//! offer:   within fetch  item { kg: ?kg }                                   → suggest take { kg: ?kg }
//! refuse:  within fetch  ?o = suggested take { kg: ?k }  limit { is: < ?k }  → dismiss ?o
//! verdict: not limit { is: < ?kg }
//! ```

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::census::Key;
use super::restate::{computations, equation, mentions};
use crate::engine::home::operator_above;
use crate::program::{Action, ActionKind, Condition, ConditionKind, Rule, Span, Stance, Target, Term, Variable};
use crate::value::Symbol;

/// The variables of a [`Proviso`](crate::learn::subgoal::Proviso) that is being written.
pub(super) struct Scope {
    parent: Variable,
    pub names: Vec<Arc<str>>,
}

impl Scope {
    pub fn after(rule: &Rule) -> Self {
        Self { parent: Variable(rule.variables.len() as u32), names: Vec::new() }
    }

    pub fn parent(&self) -> Term {
        self.parent.into()
    }

    fn fresh(&mut self, name: &Arc<str>) -> Term {
        self.names.push(Arc::clone(name));
        Variable(self.parent.0 + self.names.len() as u32).into()
    }

    /// Gives a new variable to each one of `rule` that `terms` has nothing for.
    fn import(&mut self, rule: &Rule, conditions: &mut [Condition], terms: &mut FxHashMap<Variable, Term>) {
        let mut rename = |old: Variable| *terms.entry(old).or_insert_with(|| self.fresh(&rule.variables[old.index()]));
        conditions.iter_mut().for_each(|condition| condition.substitute(&mut rename));
    }

    /// The conditions and slots of another match of the suggesting rule.
    pub fn rival(
        &mut self,
        suggester: &Suggester<'_>,
        mut conditions: Vec<Condition>,
    ) -> (Vec<Condition>, Vec<(Term, Term)>) {
        let own = (self.parent.0..=self.parent.0 + self.names.len() as u32).map(Variable);
        let mut terms = own.chain(suggester.shared.iter().copied()).map(|kept| (kept, kept.into())).collect();
        self.import(suggester.rule, &mut conditions, &mut terms);
        let renamed = |term: Term| term.variable().and_then(|old| terms.get(&old).copied()).unwrap_or(term);
        (conditions, suggester.slots().into_iter().map(|(attribute, value)| (attribute, renamed(value))).collect())
    }

    /// Lets another rule's term stand for one here. Returns the pair if it has to be tested, and `None` if it is unequal.
    pub fn unify(tested: Term, found: Term, terms: &mut FxHashMap<Variable, Term>) -> Option<Option<(Term, Term)>> {
        match (tested, found) {
            (Term::Constant(tested), Term::Constant(found)) => (tested == found).then_some(None),
            (Term::Variable(tested), _) if !terms.contains_key(&tested) => {
                terms.insert(tested, found);
                Some(None)
            }
            pair => Some(Some(pair)),
        }
    }

    /// Another rule's conditions in the terms of this scope, with a test of each pair. `None` if there are none.
    pub fn restate(
        &mut self,
        rule: &Rule,
        mut conditions: Vec<Condition>,
        mut terms: FxHashMap<Variable, Term>,
        pairs: Vec<(Term, Term)>,
    ) -> Option<Vec<Condition>> {
        self.import(rule, &mut conditions, &mut terms);
        let in_scope = |tested: Term| tested.variable().map_or(tested, |variable| terms[&variable]);
        let unequal = pairs.into_iter().map(|(tested, found)| (in_scope(tested), found)).filter(|(a, b)| a != b);
        conditions.extend(unequal.map(|(tested, found)| equation(tested, found.into())));
        (!conditions.is_empty()).then_some(conditions)
    }

    /// What a match of `suggester` needs for its operator to get past one action of `judge`.
    /// `None` if that cannot be told from outer facts, or the action is about other operators.
    pub fn verdict(&mut self, judge: &Rule, action: &ActionKind, suggester: &Suggester<'_>) -> Option<Condition> {
        let &ActionKind::Prefer { stance, ref operator, ref referent, .. } = action else { return None };
        let (targets, slots, mut conditions) = match (stance, referent) {
            (Stance::Best | Stance::Dismiss | Stance::Worst, _) => {
                (vec![operator], vec![suggester.slots()], Vec::new())
            }
            (Stance::Better, Some(beaten)) => {
                let conditions = suggester.open.iter().cloned().chain(computations(suggester.rule)).collect();
                let (conditions, slots) = self.rival(suggester, conditions);
                // Rivals that differ in their local facts are out of reach.
                (slots != suggester.slots()).then_some(())?;
                (vec![operator, beaten], vec![slots, suggester.slots()], conditions)
            }
            _ => return None,
        };
        let Tests { wanted, parent, outer } = Tests::of(judge, &targets)?;
        let mut terms: FxHashMap<_, _> = parent.map(|parent| (parent, self.parent())).into_iter().collect();
        let mut pairs = Vec::new();
        for (target, attribute, tested) in wanted {
            let (_, made) = only(slots[target].iter().filter(|slot| slot.0 == attribute))?;
            pairs.extend(Self::unify(tested, *made, &mut terms)?);
        }
        conditions.extend(self.restate(judge, outer, terms, pairs)?);
        let verdict =
            if stance == Stance::Best { ConditionKind::Any(vec![conditions]) } else { ConditionKind::Not(conditions) };
        Some(Condition::new(verdict, Span::NOWHERE))
    }
}

/// A step's rule, as far as its matches can differ.
pub(super) struct Suggester<'a> {
    pub rule: &'a Rule,
    /// What stands for the operator that was chosen.
    pub operator: Option<Variable>,
    pub shared: &'a Key,
    /// The outer conditions with a variable that is not shared.
    pub open: Vec<Condition>,
}

impl Suggester<'_> {
    fn slots(&self) -> Vec<(Term, Term)> {
        let slots = self.rule.actions.iter().find_map(|action| match &action.kind {
            ActionKind::Create { variable, slots, .. } if Some(*variable) == self.operator => Some(slots),
            _ => None,
        });
        slots.into_iter().flatten().filter_map(|(attribute, value)| attribute.as_term().zip(value.as_term())).collect()
    }
}

/// A judge's conditions, sorted.
#[derive(Default)]
struct Tests {
    /// For the operators that it judges: a place among them, an attribute and a value.
    wanted: Vec<(usize, Term, Term)>,
    parent: Option<Variable>,
    outer: Vec<Condition>,
}

impl Tests {
    /// `None` if it needs a local fact.
    fn of(judge: &Rule, targets: &[&Target]) -> Option<Self> {
        let (mut tests, state) = (Self::default(), judge.level.filter(|&level| level != Term::TOP)?);
        let mut operators = Vec::new();
        for (place, target) in targets.iter().enumerate() {
            match target {
                Target::Value(operator) => operators.push((operator.as_term()?, place)),
                Target::Described { name, slots } => {
                    tests.wanted.push((place, Symbol::NAME.into(), (*name).into()));
                    for (attribute, value) in slots {
                        tests.wanted.push((place, attribute.as_term()?, value.as_term()?));
                    }
                }
            }
        }
        let place_of = |term: Term| operators.iter().find(|operator| operator.0 == term).map(|operator| operator.1);
        let above = operator_above(judge);
        let is_about_above = |condition: &Condition| above.is_some_and(|above| mentions(condition, above));
        let name_is_all = judge.conditions.iter().filter(|condition| is_about_above(condition)).count() <= 2
            && judge.elements().any(|[object, attribute, _]| Some(object) == above && attribute == Symbol::NAME.into());
        for condition in &judge.conditions {
            match condition.as_element().map(|terms| (terms, terms[1].symbol())) {
                Some((_, Some(Symbol::GOAL | Symbol::WITHIN))) => {}
                Some(([.., parent], Some(Symbol::PARENT))) => tests.parent = parent.variable(),
                Some(([.., value], Some(Symbol::SUGGESTED))) if place_of(value).is_some() => {}
                Some(([object, attribute, value], _)) if let Some(place) = place_of(object) => {
                    tests.wanted.push((place, attribute, value));
                }
                _ if operators.iter().map(|operator| operator.0).chain([state]).any(|own| mentions(condition, own)) => {
                    return None;
                }
                _ if name_is_all && is_about_above(condition) => {}
                _ => tests.outer.push(condition.clone()),
            }
        }
        tests.outer.extend(computations(judge));
        Some(tests)
    }
}

pub(super) fn compares(action: &Action) -> bool {
    matches!(action.kind, ActionKind::Prefer { stance: Stance::Better, .. })
}

pub(super) fn is_plumbing(attribute: Term) -> bool {
    matches!(attribute.symbol(), Some(Symbol::GOAL | Symbol::PARENT | Symbol::WITHIN))
}

pub(super) fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
