//! A digest of a rule that does not depend on names, or on any order of its parts that makes no difference.
//!
//! Each variable is coloured by the places in which it occurs, then by the colours beside it there, and so on for a few
//! rounds. Symbols count by their text, so a fingerprint is the same in every run.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

use crate::arena::mix;
use crate::program::{
    Action, ActionKind, BinaryOperator, Condition, ConditionKind, Expr, Language, Relation, Rule, Target, Term,
    Vocabulary,
};
use crate::value::{Symbols, Value};

const ROUNDS: usize = 5;

pub(crate) struct Fingerprint {
    pub digest: u64,
    /// Variables that play the same part in equal rules have the same colour.
    pub colours: Vec<u64>,
}

pub(crate) fn fingerprint(rule: &Rule, vocabulary: &Vocabulary, symbols: &Symbols) -> Fingerprint {
    fingerprint_from(rule, &vec![0; rule.variables.len()], vocabulary, symbols)
}

/// The same, with a seed in the colour of each variable.
pub(super) fn fingerprint_from(rule: &Rule, seeds: &[u64], vocabulary: &Vocabulary, symbols: &Symbols) -> Fingerprint {
    let mut painter =
        Painter { colours: seeds.to_vec(), next: seeds.to_vec(), mentions: Vec::new(), vocabulary, symbols };
    let order_matters = vocabulary.settings.language == Language::Rules && (rule.may_overwrite() || rule.has_blocks());
    let mut digest = 0;
    for _ in 0..ROUNDS {
        let (mut sum, mut sequence) = (0_u64, 0);
        for action in &rule.actions {
            // Where a nested object is made among the actions is not the author's choice.
            if order_matters && rule.literal_made_by(action).is_none() {
                sequence = mix(sequence, painter.action(action));
            } else {
                sum = sum.wrapping_add(painter.action(action));
            }
        }
        let actions = sum.wrapping_add(sequence);
        let priority = rule.priority.as_ref().map_or(0, |priority| painter.expr(priority));
        digest =
            [painter.conditions(&rule.conditions, 0), actions, priority].into_iter().fold(hash(rule.persistence), mix);
        painter.mentions.clear();
        painter.colours = std::mem::replace(&mut painter.next, seeds.to_vec());
    }
    Fingerprint { digest, colours: painter.colours }
}

/// The sides of a comparison, however it is written.
pub(super) fn as_comparison(condition: &Condition) -> Option<(Expr, Relation, Expr)> {
    let of_test = |test: &Expr| match test {
        Expr::Binary(BinaryOperator::Compare(relation), sides) => Some((sides[0].clone(), *relation, sides[1].clone())),
        _ => None,
    };
    match &condition.kind {
        ConditionKind::Compare(term, relation, expr) => Some(((*term).into(), *relation, expr.clone())),
        ConditionKind::Let(term, expr) => Some(((*term).into(), Relation::Equal, expr.clone())),
        // A pattern's comparison is written like this where no pattern can hold it.
        ConditionKind::Test(whole @ Expr::Binary(BinaryOperator::And, parts)) => {
            let (left, relation, right) = of_test(&parts[1])?;
            let pattern =
                Condition::new(ConditionKind::Compare(left.as_term()?, relation, right.clone()), condition.span);
            (pattern.as_test().as_ref() == Some(whole)).then_some((left, relation, right))
        }
        ConditionKind::Test(test) => of_test(test),
        _ => None,
    }
}

/// `if ?a == 1 or ?a == 2` as the `in [1, 2]` that is written so where no pattern can hold it.
pub(super) fn as_one_of(condition: &Condition) -> Option<Condition> {
    let ConditionKind::Test(whole @ Expr::Binary(BinaryOperator::Or, _)) = &condition.kind else { return None };
    let (mut first, mut options) = (whole, Vec::new());
    while let Expr::Binary(BinaryOperator::Or, sides) = first {
        options.push(sides[1].operands().last()?.clone());
        first = &sides[0];
    }
    let [subject, option] = first.operands() else { return None };
    options.push(option.clone());
    options.reverse();
    let pattern = Condition::new(ConditionKind::OneOf(subject.as_term()?, options), condition.span);
    (pattern.as_test().as_ref() == Some(whole)).then_some(pattern)
}

fn hash(item: impl Hash) -> u64 {
    mix(1, FxBuildHasher.hash_one(item))
}

struct Painter<'a> {
    colours: Vec<u64>,
    next: Vec<u64>,
    /// The variables met so far in the present condition or action.
    mentions: Vec<usize>,
    vocabulary: &'a Vocabulary,
    symbols: &'a Symbols,
}

impl Painter<'_> {
    fn term(&mut self, term: Term) -> u64 {
        match term {
            Term::Variable(variable) => {
                self.mentions.push(variable.index());
                mix(2, self.colours[variable.index()])
            }
            Term::Constant(Value::Symbol(symbol)) => hash((symbol.is_hidden(), self.symbols.text(symbol))),
            Term::Constant(Value::List(list)) => self.symbols.measure(list).hash,
            Term::Constant(value) => hash((value.digest(), matches!(value, Value::StrictFloat(_)))),
        }
    }

    fn expr(&mut self, expr: &Expr) -> u64 {
        let head = match expr {
            Expr::Term(term) => return self.term(*term),
            Expr::Parameter(place) => hash(self.vocabulary.parameters.get_index(*place as usize).map(|entry| entry.0)),
            Expr::Call(place, _) => hash(self.vocabulary.functions.get_index(*place as usize).map(|entry| entry.0)),
            Expr::Unary(operator, _) => hash(operator),
            Expr::Binary(operator, _) => hash(operator),
            Expr::Native(native, _) => hash(native),
            Expr::If(_) | Expr::Text(_) => 0,
        };
        expr.operands()
            .iter()
            .fold(mix(head, hash(std::mem::discriminant(expr))), |digest, operand| mix(digest, self.expr(operand)))
    }

    /// Colours the variables just met by their place in this part.
    fn close(&mut self, digest: u64) -> u64 {
        for (place, variable) in self.mentions.drain(..).enumerate() {
            self.next[variable] = self.next[variable].wrapping_add(mix(digest, place as u64));
        }
        digest
    }

    fn conditions(&mut self, conditions: &[Condition], around: u64) -> u64 {
        conditions.iter().fold(around, |sum, condition| sum.wrapping_add(self.condition(condition, around)))
    }

    fn condition(&mut self, condition: &Condition, around: u64) -> u64 {
        if let Some((left, relation, right)) = as_comparison(condition) {
            return self.comparison(&left, relation, &right, around);
        }
        if let Some(pattern) = as_one_of(condition) {
            return self.condition(&pattern, around);
        }
        let aggregation =
            if let ConditionKind::Aggregate { aggregation, .. } = condition.kind { Some(aggregation) } else { None };
        let head = mix(around, hash((std::mem::discriminant(&condition.kind), aggregation)));
        let inner = condition
            .branches()
            .iter()
            .fold(head, |sum, branch| sum.wrapping_add(mix(3, self.conditions(branch, head))));
        let (terms, expressions) = condition.parts();
        let digest = terms.iter().fold(inner, |digest, &term| mix(digest, self.term(term)));
        let digest = expressions.iter().fold(digest, |sum, expr| sum.wrapping_add(mix(4, self.expr(expr))));
        self.close(digest)
    }

    /// `a < b` is `b > a`, however it is written.
    fn comparison(&mut self, left: &Expr, relation: Relation, right: &Expr, around: u64) -> u64 {
        let one_way = |painter: &mut Self, left, relation: Relation, right| {
            let digest = mix(mix(mix(around, hash(relation.within_types())), painter.expr(left)), painter.expr(right));
            painter.close(digest)
        };
        one_way(self, left, relation, right).wrapping_add(one_way(self, right, relation.flipped(), left))
    }

    fn action(&mut self, action: &Action) -> u64 {
        let symbols = self.symbols;
        let name = |target: &Target| if let Target::Described { name, .. } = target { symbols.text(*name) } else { "" };
        let detail = match &action.kind {
            ActionKind::Create { mount, .. } => hash(mount.map(|(_, kind)| self.symbols.text(kind))),
            ActionKind::Prefer { kind, operator, referent, .. } => {
                hash((kind, name(operator), referent.as_ref().map(name)))
            }
            ActionKind::Learn { template, .. } => fingerprint(template, self.vocabulary, self.symbols).digest,
            ActionKind::ForMatches(conditions) | ActionKind::Imagine { until: conditions, .. } => {
                self.conditions(conditions, 0)
            }
            ActionKind::AllowLearning { allowed, .. } => hash(allowed),
            _ => 0,
        };
        let (terms, expressions) = action.parts();
        let terms =
            terms.into_iter().copied().chain(action.binds().into_iter().chain(action.item_and_place()).map(Term::from));
        let digest = terms
            .fold(mix(detail, hash(std::mem::discriminant(&action.kind))), |digest, term| mix(digest, self.term(term)));
        let digest = expressions.into_iter().fold(digest, |digest, expr| mix(digest, self.expr(expr)));
        self.close(digest)
    }
}
