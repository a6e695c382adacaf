//! What a rule can read and write, going by the names of kinds and attributes alone.

use rustc_hash::FxHashSet;

use crate::memory::working::{Attribute, Place, WorkingMemory};
use crate::program::{
    ActionKind, BinaryOperator, Condition, ConditionKind, Expr, PreferenceKind, Relation, Rule, Term, Variable,
};
use crate::value::Symbol;

/// A sort of element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Link {
    /// It hangs from a state, or is one of the architecture's own.
    Kind(Symbol),
    Attribute(Symbol),
    AnyAttribute,
}

impl Link {
    pub fn of_element(object: Place, attribute: Attribute, memory: &WorkingMemory) -> Self {
        match attribute.symbol() {
            Some(symbol) if symbol.is_hidden() || memory[object].is_root => Self::Kind(symbol),
            Some(symbol) => Self::Attribute(symbol),
            None => Self::AnyAttribute,
        }
    }

    fn of_test(rule: &Rule, [object, attribute, _]: [Term; 3]) -> Self {
        match attribute.symbol() {
            Some(symbol) if symbol.is_hidden() || is_state(rule, object) => Self::Kind(symbol),
            Some(symbol) => Self::Attribute(symbol),
            None => Self::AnyAttribute,
        }
    }

    fn of_slot(attribute: &Expr) -> Self {
        attribute.as_term().and_then(Term::symbol).map_or(Self::AnyAttribute, Self::Attribute)
    }

    /// Whether one element could be of both sorts.
    pub fn meets(self, other: Self) -> bool {
        match (self, other) {
            (Self::AnyAttribute, other) | (other, Self::AnyAttribute) => !matches!(other, Self::Kind(_)),
            _ => self == other,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Links(pub FxHashSet<Link>);

impl Links {
    pub fn meets(&self, link: Link) -> bool {
        match link {
            Link::Kind(_) => self.0.contains(&link),
            Link::Attribute(_) => self.0.contains(&link) || self.0.contains(&Link::AnyAttribute),
            Link::AnyAttribute => self.0.iter().any(|other| other.meets(link)),
        }
    }
}

/// Which way elements change. For a read, it is the change that could give the rule a new match or a new error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Way {
    Added,
    Removed,
    Either,
}

impl Way {
    pub fn opposite(self) -> Self {
        match self {
            Self::Added => Self::Removed,
            Self::Removed => Self::Added,
            Self::Either => Self::Either,
        }
    }
}

/// A read or a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Access {
    pub link: Link,
    pub way: Way,
    /// Whether it is sure to stay in the rule's own state.
    pub is_local: bool,
}

pub(super) fn parent_of(rule: &Rule) -> Option<Term> {
    rule.elements().find(|[_, link, _]| *link == Symbol::PARENT.into()).map(|[.., parent]| parent)
}

fn is_state(rule: &Rule, term: Term) -> bool {
    term.variable().is_none() || Some(term) == rule.level || Some(term) == parent_of(rule)
}

/// Whether the rule finds this object hanging from its own state, or puts it there.
pub(super) fn is_own(rule: &Rule, object: Term) -> bool {
    let is_own_state = |state: Term| state.variable().is_some() && Some(state) == rule.level;
    rule.elements().any(|[state, _, value]| value == object && is_own_state(state))
        || rule.actions.iter().any(|action| {
            matches!(action.kind, ActionKind::Create { variable, mount: Some((state, _)), .. }
                if object == variable.into() && is_own_state(state))
        })
}

pub(super) fn reads(rule: &Rule) -> Vec<Access> {
    fn visit(rule: &Rule, conditions: &[Condition], way: Way, found: &mut Vec<Access>) {
        for condition in conditions {
            if let Some(terms) = condition.as_element() {
                let is_fact = terms[1].symbol().is_some_and(|kind| !kind.is_hidden());
                let is_local = is_fact && terms[0].variable().is_some() && Some(terms[0]) == rule.level;
                found.push(Access { link: Link::of_test(rule, terms), way, is_local });
            }
            let inner = match condition.kind {
                _ if can_fail(condition) => Way::Either,
                ConditionKind::Not(_) => way.opposite(),
                ConditionKind::Any(_) => way,
                _ => Way::Either,
            };
            for branch in condition.branches() {
                visit(rule, branch, inner, found);
            }
        }
    }
    let mut found = Vec::new();
    visit(rule, &rule.conditions, Way::Added, &mut found);
    rule.actions.iter().for_each(|action| visit(rule, action.conditions(), Way::Either, &mut found));
    found
}

/// What one action can change. The attributes of a new object do not count, since nothing can see them before it is linked.
pub(super) fn writes(rule: &Rule, action: &ActionKind) -> Vec<Access> {
    let in_state = |state: Term, kind| {
        let is_local = state.variable().is_some() && Some(state) == rule.level;
        vec![Access { link: Link::Kind(kind), way: Way::Added, is_local }]
    };
    let on = |object: Term, link, way| Access { link, way, is_local: is_own(rule, object) };
    let anywhere = |link, way| Access { link, way, is_local: false };
    match action {
        ActionKind::Create { mount: Some((state, kind)), .. } => in_state(*state, *kind),
        ActionKind::SuggestLike { goal, .. } => in_state(*goal, Symbol::SUGGESTED),
        ActionKind::Add { object, attribute, .. } => vec![on(*object, Link::of_slot(attribute), Way::Added)],
        ActionKind::Set { object, attribute, .. } => vec![on(*object, Link::of_slot(attribute), Way::Either)],
        ActionKind::Remove { object, attribute, .. } => vec![on(*object, Link::of_slot(attribute), Way::Removed)],
        ActionKind::Discard(object) => {
            let elements = rule.elements().chain(rule.loop_conditions().filter_map(Condition::as_element));
            let mounts = elements.filter(|&[state, _, value]| value == *object && is_state(rule, state));
            let links = mounts.map(|terms| Link::of_test(rule, terms)).chain([Link::AnyAttribute]);
            links.map(|link| on(*object, link, Way::Removed)).collect()
        }
        ActionKind::Prefer { kind: PreferenceKind::Dismiss, .. } => {
            vec![anywhere(Link::Kind(Symbol::DISMISSED), Way::Added)]
        }
        ActionKind::Prefer { kind: PreferenceKind::Score, .. } => {
            vec![anywhere(Link::Kind(Symbol::SCORE), Way::Either)]
        }
        ActionKind::Request { answer: Some((state, kind)), .. } => {
            in_state(*state, *kind).into_iter().map(|write| Access { way: Way::Either, ..write }).collect()
        }
        ActionKind::Request { .. } | ActionKind::Remember { parent: Some(_), .. } => {
            [Link::Kind(Symbol::FRAME), Link::AnyAttribute].map(|link| anywhere(link, Way::Either)).into()
        }
        ActionKind::Remember { slots, .. } => {
            let slots = slots.iter().map(|(attribute, _)| Link::of_slot(attribute));
            slots.chain([Link::Kind(Symbol::FRAME)]).map(|link| anywhere(link, Way::Either)).collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn all_writes(rule: &Rule) -> impl Iterator<Item = Access> {
    rule.actions.iter().flat_map(|action| writes(rule, &action.kind))
}

/// Whether a rule has an `if`, a `for` or an `imagine`, collects values, or takes a time that depends on its match.
/// Only a specific chunk can stand for such a one.
pub(super) fn is_beyond_tracing(rule: &Rule) -> bool {
    let mut found = rule.has_blocks() || rule.imagines();
    if let Some(takes) = rule.takes() {
        takes.each_variable(&mut |_| found = true);
    }
    rule.walk_conditions(&mut |condition| {
        found |= condition.place_in_list().is_some()
            || matches!(condition.kind, ConditionKind::Aggregate { aggregation, .. } if aggregation.collects());
    });
    found
}

pub(super) fn is_plain(expr: &Expr) -> bool {
    matches!(expr, Expr::Term(_) | Expr::Parameter(_))
}

/// Whether a condition, or one nested in it, could be an error.
pub(super) fn can_fail(condition: &Condition) -> bool {
    let fails_itself = match &condition.kind {
        ConditionKind::Test(Expr::Binary(BinaryOperator::Compare(Relation::Equal | Relation::NotEqual), sides)) => {
            !sides.iter().all(is_plain)
        }
        ConditionKind::Test(_) | ConditionKind::Each { .. } | ConditionKind::Aggregate { operand: Some(_), .. } => true,
        _ => !condition.parts().1.iter().all(is_plain),
    };
    fails_itself || condition.branches().iter().flatten().any(can_fail)
}

/// The variables whose computing could be an error. It counts even if a condition that uses one of them cannot hold.
pub(super) fn risky_variables(conditions: &[Condition]) -> Vec<Variable> {
    conditions.iter().filter(|it| it.as_element().is_none() && can_fail(it)).flat_map(Condition::binds).collect()
}

/// Visits the expressions of a rule's priority, conditions and actions.
pub(super) fn each_expression(rule: &Rule, visit: &mut dyn FnMut(&Expr)) {
    rule.walk_conditions(&mut |condition| condition.parts().1.iter().for_each(&mut *visit));
    rule.priority.iter().chain(rule.actions.iter().flat_map(|action| action.parts().1)).for_each(visit);
}

pub(super) fn mentions(condition: &Condition, term: Term) -> bool {
    let mut found = false;
    condition.each_variable(&mut |variable| found |= term == variable.into());
    found
}
