//! What a rule's own text says about the objects that its variables stand for.

use crate::program::{ActionKind, Condition, Language, Rule, Term, Vocabulary};
use crate::value::Symbol;

/// What has an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Owner {
    Fact(Symbol),
    Operator(Symbol),
    Frame,
    /// A state, from which facts hang by their kinds.
    State,
}

pub(super) struct VariableOwners(Vec<Option<Owner>>);

impl VariableOwners {
    /// Soar's objects have no kinds, so nothing is known of them.
    pub fn new(rule: &Rule, vocabulary: &Vocabulary) -> Self {
        let mut owners = Self(vec![None; rule.variables.len()]);
        if has_kinds(vocabulary) {
            owners.read_conditions(rule);
            owners.read_actions(rule);
        }
        owners
    }

    fn read_conditions(&mut self, rule: &Rule) {
        for [_, link, state] in rule.elements() {
            if matches!(link.symbol(), Some(Symbol::GOAL | Symbol::PARENT)) {
                self.set(state, Owner::State);
            }
        }
        rule.elements().for_each(|terms| self.read_element(terms, &[]));
        let mut groups =
            rule.conditions.iter().flat_map(Condition::branches).flatten().chain(rule.loop_conditions()).peekable();
        if groups.peek().is_none() {
            return;
        }
        // A group says nothing of an outer variable: `not ?x = wall` does not make it a wall.
        let mut outer = vec![false; rule.variables.len()];
        rule.conditions.iter().flat_map(Condition::binds).for_each(|variable| outer[variable.index()] = true);
        for inner in groups {
            inner.walk(&mut |condition| {
                if let Some(terms) = condition.as_element() {
                    self.read_element(terms, &outer);
                }
            });
        }
    }

    fn read_element(&mut self, [object, link, value]: [Term; 3], outer: &[bool]) {
        let (subject, owner) = match (link.symbol(), value.symbol()) {
            (Some(Symbol::FRAME), _) => (value, Owner::Frame),
            (Some(Symbol::NAME), Some(name)) if self.of(object).is_none() => (object, Owner::Operator(name)),
            (Some(kind), _) if !kind.is_hidden() && self.of(object) == Some(Owner::State) => (value, Owner::Fact(kind)),
            _ => return,
        };
        if subject.variable().is_some_and(|variable| outer.get(variable.index()) != Some(&true)) {
            self.set(subject, owner);
        }
    }

    fn read_actions(&mut self, rule: &Rule) {
        for action in &rule.actions {
            let ActionKind::Create { variable, mount: Some((_, kind)), slots } = &action.kind else { continue };
            let name = slots
                .first()
                .filter(|(link, _)| *link == Symbol::NAME.into())
                .and_then(|(_, name)| name.as_term()?.symbol());
            self.0[variable.index()] = name.map(Owner::Operator).or((!kind.is_hidden()).then_some(Owner::Fact(*kind)));
        }
    }

    fn set(&mut self, term: Term, owner: Owner) {
        if let Some(variable) = term.variable() {
            self.0[variable.index()] = Some(owner);
        }
    }

    pub fn of(&self, term: Term) -> Option<Owner> {
        term.variable().map_or(Some(Owner::State), |variable| self.0[variable.index()])
    }

    /// The name of the operator that this stands for, if the rule says it.
    pub fn operator(&self, term: Term) -> Option<Symbol> {
        if let Some(Owner::Operator(name)) = self.of(term) { Some(name) } else { term.symbol() }
    }
}

pub(super) fn has_kinds(vocabulary: &Vocabulary) -> bool {
    vocabulary.settings.language == Language::Rules
}
