//! Finding conditions that cannot hold together. Whatever is found is certain; much is not found.

use rustc_hash::FxHashMap;

use super::owner::VariableOwners;
use crate::program::{BinaryOperator, Condition, ConditionKind, Expr, Relation, Rule, Span, Term, Variable};
use crate::value::{Symbol, Symbols, Value};

/// The search takes time by the square of a rule's length, so longer rules are left alone.
const LONGEST_RULE: usize = 200;

/// Two conditions that exclude each other, or one twice if it never holds.
pub(super) fn contradiction(rule: &Rule, owners: &VariableOwners, symbols: &Symbols) -> Option<[Span; 2]> {
    if rule.conditions.len() > LONGEST_RULE {
        return None;
    }
    clashing_comparisons(rule, symbols).or_else(|| two_selections(rule, owners)).or_else(|| denied_pattern(rule))
}

#[derive(Clone, Copy)]
struct TermComparison {
    left: Term,
    relation: Relation,
    right: Term,
    span: Span,
}

fn comparisons(expr: &Expr, span: Span, found: &mut Vec<TermComparison>) {
    match expr {
        Expr::Term(term) => {
            found.push(TermComparison { left: *term, relation: Relation::Equal, right: Value::TRUE.into(), span })
        }
        Expr::Binary(BinaryOperator::And, operands) => {
            operands.iter().for_each(|operand| comparisons(operand, span, found))
        }
        Expr::Binary(BinaryOperator::Compare(relation), operands) => {
            let terms = operands[0].as_term().zip(operands[1].as_term());
            found.extend(terms.map(|(left, right)| TermComparison { left, relation: *relation, right, span }));
        }
        _ => {}
    }
}

fn clashing_comparisons(rule: &Rule, symbols: &Symbols) -> Option<[Span; 2]> {
    let mut found = Vec::new();
    for &Condition { ref kind, span } in &rule.conditions {
        match *kind {
            ConditionKind::Test(ref expr) => comparisons(expr, span, &mut found),
            ConditionKind::Compare(left, relation, Expr::Term(right)) => {
                found.push(TermComparison { left, relation, right, span })
            }
            ConditionKind::Let(left, Expr::Term(right)) => {
                found.push(TermComparison { left, relation: Relation::Equal, right, span })
            }
            ConditionKind::OneOf(_, ref options) if options.is_empty() => return Some([span; 2]),
            _ => {}
        }
    }
    found.retain(|comparison| comparison.relation != Relation::SameType);
    let flipped =
        |it: &TermComparison| TermComparison { left: it.right, relation: it.relation.flipped(), right: it.left, ..*it };
    found.iter().enumerate().find_map(|(place, second)| {
        if never_holds(second, symbols) {
            return Some([second.span; 2]);
        }
        let clashes = |first: &&TermComparison| {
            [**first, flipped(first)]
                .iter()
                .any(|first| [*second, flipped(second)].iter().any(|second| clash(first, second, symbols)))
        };
        found[..place].iter().find(clashes).map(|first| [first.span, second.span])
    })
}

fn never_holds(comparison: &TermComparison, symbols: &Symbols) -> bool {
    match (comparison.left, comparison.right) {
        (Term::Constant(left), Term::Constant(right)) => comparison.relation.holds(left, right, symbols) == Some(false),
        (left, right) => left == right && comparison.relation.accepted() & EQUAL == 0,
    }
}

// The bits of `Relation::accepted`.
const BELOW: u8 = 1;
const EQUAL: u8 = 2;
const ABOVE: u8 = 4;

fn clash(first: &TermComparison, second: &TermComparison, symbols: &Symbols) -> bool {
    if first.left != second.left || first.left.variable().is_none() {
        return false;
    }
    let (one, other) = (first.relation.accepted(), second.relation.accepted());
    match (first.right, second.right) {
        (left, right) if left == right => one & other == 0,
        (Term::Constant(left), Term::Constant(right)) => match left.compare(right, symbols) {
            Some(std::cmp::Ordering::Less) => one & ABOVE == 0 && other & BELOW == 0,
            Some(std::cmp::Ordering::Greater) => one & BELOW == 0 && other & ABOVE == 0,
            _ => one == EQUAL && other == EQUAL,
        },
        _ => false,
    }
}

/// A level has one selected operator at most.
fn two_selections(rule: &Rule, owners: &VariableOwners) -> Option<[Span; 2]> {
    let mut selected = FxHashMap::default();
    rule.conditions.iter().find_map(|condition| {
        let [state, _, operator] = condition.as_element().filter(|[_, role, _]| *role == Symbol::DOING.into())?;
        let name = owners.operator(operator)?;
        let (first, span) = *selected.entry(state).or_insert((name, condition.span));
        (first != name).then_some([span, condition.span])
    })
}

/// A negation of what the rule's other conditions demand.
fn denied_pattern(rule: &Rule) -> Option<[Span; 2]> {
    rule.conditions.iter().find_map(|negation| {
        let ConditionKind::Not(inner) = &negation.kind else { return None };
        let wanted: Vec<_> = inner.iter().map(Condition::as_element).collect::<Option<_>>()?;
        let outer = rule.conditions.iter().flat_map(Condition::binds).map(|variable| (variable, variable.into()));
        let mut steps_left = 2 * LONGEST_RULE;
        let witness = embed(&wanted, rule, &outer.collect(), &mut steps_left)?;
        Some([witness, negation.span])
    })
}

/// Maps each wanted element onto one that the rule demands, and gives the place of the first.
fn embed(wanted: &[[Term; 3]], rule: &Rule, bound: &FxHashMap<Variable, Term>, steps_left: &mut usize) -> Option<Span> {
    let Some((first, rest)) = wanted.split_first() else { return Some(Span::NOWHERE) };
    rule.conditions.iter().find_map(|condition| {
        let terms = condition.as_element().filter(|terms| first[1].variable().is_some() || terms[1] == first[1])?;
        *steps_left = steps_left.checked_sub(1)?;
        let mut bound = bound.clone();
        let mut fits = |(&wanted, given): (&Term, Term)| {
            wanted.variable().map_or(wanted, |variable| *bound.entry(variable).or_insert(given)) == given
        };
        let is_visible = first[1] == terms[1] || !terms[1].symbol().is_some_and(Symbol::is_hidden);
        (is_visible && first.iter().zip(terms).all(&mut fits))
            .then(|| embed(rest, rule, &bound, steps_left))?
            .map(|_| condition.span)
    })
}
