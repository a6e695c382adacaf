//! Which subgoals a rule can act in, going by its `within`.

use super::Engine;
use crate::memory::working::{Attribute, Level, Place};
use crate::program::{Rule, Term};
use crate::value::{Symbol, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Home {
    Impasse(Value),
    /// By the name of the operator above.
    Operator(Value),
    Anywhere,
}

impl Home {
    pub fn of(rule: &Rule) -> Self {
        let constant = |object: Option<Term>, attribute: Symbol| {
            rule.elements().find_map(|terms| match terms {
                [own, link, Term::Constant(value)] if Some(own) == object && link == attribute.into() => Some(value),
                _ => None,
            })
        };
        let operator = constant(operator_above(rule), Symbol::NAME).map(Self::Operator);
        operator.or(constant(rule.level, Symbol::WITHIN).map(Self::Impasse)).unwrap_or(Self::Anywhere)
    }
}

/// What stands for the operator that a rule's `within` names.
pub(super) fn operator_above(rule: &Rule) -> Option<Term> {
    let is_above = |&[state, link, _]: &[Term; 3]| link == Symbol::DOING.into() && Some(state) != rule.level;
    rule.elements().find(is_above).map(|[.., operator]| operator)
}

/// The homes of the rules that can act in one subgoal.
#[derive(Clone, Copy)]
pub(super) struct Setting([Option<Home>; 3]);

impl Setting {
    pub fn homes(self) -> impl Iterator<Item = Home> {
        self.0.into_iter().flatten()
    }

    pub fn admits(self, rule: &Rule) -> bool {
        self.0.contains(&Some(Home::of(rule)))
    }
}

impl Engine {
    pub(super) fn setting(&self, subgoal: Level) -> Setting {
        let value_of = |object: Place, attribute: Symbol| {
            self.memory.slot(object, Attribute::of(attribute)).next().map(|element| self.memory[element].value)
        };
        let above = value_of(self.state(subgoal - 1), Symbol::DOING).and_then(|above| self.memory.place(above));
        Setting([
            value_of(self.state(subgoal), Symbol::WITHIN).map(Home::Impasse),
            above.and_then(|above| value_of(above, Symbol::NAME)).map(Home::Operator),
            Some(Home::Anywhere),
        ])
    }
}
