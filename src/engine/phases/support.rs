//! Soar's rule for when a match lasts: it tests the operator of its own state, proposes none, and changes something
//! other than that operator.

use smallvec::SmallVec;

use crate::engine::Engine;
use crate::matcher::MatchRef;
use crate::memory::working::Level;
use crate::program::{ActionKind, Persistence, Rule, Term, Variable};
use crate::value::{Symbol, Value};

/// What a rule's text says of its support.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Support {
    Holding,
    Lasting,
    /// It depends on which objects are states and operators.
    ByMatch(Box<Roles>),
}

/// The variables that decide a match's support, laid end to end so that one reading gets them all.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Roles {
    variables: Vec<Variable>,
    /// First come the objects that are tested for an operator, each with its attribute if that is a variable.
    tests: Vec<bool>,
    /// Then this many objects that are given an `^operator`, and last the objects that are changed.
    proposals: usize,
}

impl Support {
    pub fn of(rule: &Rule, states: &[Variable]) -> Self {
        match rule.persistence {
            Persistence::Holding => return Self::Holding,
            Persistence::Lasting => return Self::Lasting,
            Persistence::Inferred => {}
        }
        let may_be_operator = |attribute: Term| attribute.variable().is_some() || attribute == Symbol::OPERATOR.into();
        let tested: Vec<_> = rule.elements().filter(|&[_, attribute, _]| may_be_operator(attribute)).collect();
        let (mut proposed, mut changed) = (Vec::new(), Vec::new());
        for action in &rule.actions {
            match &action.kind {
                ActionKind::Add { object, attribute, .. } if *attribute == Symbol::OPERATOR.into() => {
                    proposed.push(*object)
                }
                ActionKind::Add { object, .. }
                | ActionKind::Remove { object, .. }
                | ActionKind::Prefer { goal: object, .. } => changed.push(*object),
                _ => {}
            }
        }
        let is_state = |term: &Term| term.variable().is_some_and(|variable| states.contains(&variable));
        if tested.is_empty() || proposed.iter().any(is_state) || (proposed.is_empty() && changed.is_empty()) {
            return Self::Holding;
        }
        let is_new = |term: &Term| rule.actions.iter().any(|action| action.binds() == term.variable());
        changed.extend(&proposed);
        changed.retain(|object| !is_state(object) && !is_new(object));
        changed.dedup();
        let applies = |[object, attribute, _]: &[Term; 3]| is_state(object) && attribute.variable().is_none();
        if states.len() == 1 && changed.is_empty() && tested.iter().any(applies) {
            return Self::Lasting;
        }
        let terms =
            tested.iter().flat_map(|&[object, attribute, _]| [object, attribute]).chain(proposed.iter().copied());
        Self::ByMatch(Box::new(Roles {
            tests: tested.iter().map(|terms| terms[1].variable().is_some()).collect(),
            proposals: proposed.len(),
            variables: terms.chain(changed).filter_map(Term::variable).collect(),
        }))
    }
}

impl Engine {
    #[inline]
    pub(super) fn lasts(&self, matched: MatchRef, level: Level) -> bool {
        match &self.rules[matched.rule].support {
            Support::Holding => false,
            Support::Lasting => true,
            Support::ByMatch(roles) => self.is_application(matched, level, roles),
        }
    }

    fn is_application(&self, matched: MatchRef, level: Level, roles: &Roles) -> bool {
        let Some(selected) = self.selection(level) else { return false };
        let mut values = SmallVec::<[Value; 8]>::new();
        self.matcher.read_variables(matched, &roles.variables, &self.memory, &mut |value| values.push(value));
        let (state, mut values) = (Value::from(self.goals[level as usize].object), values.into_iter());
        let mut tests_operator = false;
        for &has_variable_attribute in &roles.tests {
            let is_state = values.next() == Some(state);
            tests_operator |= is_state & (!has_variable_attribute || values.next() == Some(Symbol::OPERATOR.into()));
        }
        let is_state = |value: Value| self.memory.place(value).is_some_and(|place| self.memory[place].is_root);
        tests_operator
            && !values.by_ref().take(roles.proposals).any(is_state)
            && values.all(|changed| changed != self.memory[selected].value)
    }
}
