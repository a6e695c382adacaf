//! Conditions. Both languages lower their patterns to tests of single elements.
//!
//! In the rule language, `g` is the rule's own state ([`Rule::level`](super::Rule::level)) and `p` the one above it.
//! Elements that bind `g` or `p` stand outside every group.
//!
//! | Source | Elements |
//! |---|---|
//! | `?b = batter { hand: left }` | `(TOP batter b) (b hand left)` |
//! | `local step`, `outer step` | `(g step x)`, `(p step x)`; `TOP` for `g` in a rule of the top level |
//! | `known ?w is slugger` | `(FRAMES FRAME f) (f NAME w) (f IS slugger)` |
//! | `suggested go { to: ?y }` | `(g SUGGESTED o) (o NAME go) (o to y)`; `DISMISSED`, `DOING` and `CANDIDATE` alike |
//! | `candidate go`, with `within` | `(g PARENT p) (p CANDIDATE o) (o NAME go)` |
//! | `stuck` | `(g IS_STUCK true)` |
//! | `let ?s = score of ?o` | `(o SCORE s)` |
//! | `within any`, or any rule that is not of the top level | `(GOALS GOAL g)` |
//! | `within tie` | `(g WITHIN tie)` |
//! | `within go` | `(g PARENT p) (p DOING o) (o NAME go)` |
//!
//! In Soar, `(state <s>)` is `(GOALS GOAL s)` and `^operator <o> +` is `(s SUGGESTED o)`.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::{BUILTINS, BinaryOperator, Context, Expr, Span, Term, Variable};
use crate::value::{Symbols, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Condition {
    pub kind: ConditionKind,
    /// The part of the source that this tests: a kind's whole pattern, one `attribute: value`, a whole group.
    pub span: Span,
}

/// A variable belongs to the outermost list of conditions that binds it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ConditionKind {
    /// Object, attribute and value. It binds all three, but the object must be bound by another condition.
    /// Only a Soar rule may leave it unbound, and then it is any object in working memory.
    Element([Term; 3]),
    /// A test inside a pattern. Values that cannot be compared do not match; that is no error.
    Compare(Term, Relation, Expr),
    OneOf(Term, Vec<Expr>),
    /// `if`: the expression must be `true` or `false`.
    Test(Expr),
    /// Binds the term, or tests it if something else binds it too.
    Let(Term, Expr),
    Not(Vec<Condition>),
    /// Holds once if any branch has a match. `exists` has one branch.
    Any(Vec<Vec<Condition>>),
    /// Binds or tests `result`, like `Let`. A plain count has no operand, and that of `list … by` is
    /// `list(key, value)`.
    Aggregate {
        result: Term,
        aggregation: Aggregation,
        operand: Option<Expr>,
        conditions: Vec<Condition>,
    },
    /// `for`: holds once for each item of a list. It binds or tests the item and its place, like `Let`.
    Each {
        terms: [Term; 2],
        list: Expr,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Aggregation {
    Count,
    Sum,
    Min,
    Max,
    Mean,
    CountDistinct,
    List(Listing),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Listing {
    pub is_distinct: bool,
    pub order: Order,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Order {
    Value,
    Key,
    KeyDescending,
}

impl Aggregation {
    /// Whether it has to keep all its operands, where the others keep a summary.
    pub fn collects(self) -> bool {
        matches!(self, Self::CountDistinct | Self::List(_))
    }

    /// Whether its operand is `list(key, value)`.
    pub fn has_key(self) -> bool {
        matches!(self, Self::List(listing) if listing.order != Order::Value)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Soar's `<=>`.
    SameType,
    /// Soar's `<`, and then its `<=`, `>` and `>=`. A value is before any of another type, and objects go by their names.
    Before,
    NotAfter,
    After,
    NotBefore,
}

impl Relation {
    /// `None` if the relation needs an order, and the values have none.
    #[inline(always)]
    pub fn holds(self, left: Value, right: Value, symbols: &Symbols) -> Option<bool> {
        match (left, right) {
            (Value::Int(left), Value::Int(right)) => Some(self.orders(left, right)),
            (Value::Symbol(left), Value::Symbol(right)) if self == Self::NotEqual => Some(left != right),
            _ => self.holds_otherwise(left, right, symbols),
        }
    }

    /// The orders of two values in which it holds: a bit each for greater, equal and less.
    #[inline(always)]
    pub fn accepted(self) -> u8 {
        match self {
            Self::Less | Self::Before => 0b001,
            Self::Equal => 0b010,
            Self::LessOrEqual | Self::NotAfter => 0b011,
            Self::Greater | Self::After => 0b100,
            Self::NotEqual => 0b101,
            Self::GreaterOrEqual | Self::NotBefore => 0b110,
            Self::SameType => 0b111,
        }
    }

    /// Whether it holds of two integers.
    #[inline(always)]
    pub fn orders(self, left: i64, right: i64) -> bool {
        // A shift spares a branch that is hard to predict.
        self.accepted() >> (u8::from(left >= right) + u8::from(left > right)) & 1 == 1
    }

    #[inline(never)]
    fn holds_otherwise(self, left: Value, right: Value, symbols: &Symbols) -> Option<bool> {
        let order = || left.compare(right, symbols);
        match self {
            Self::Equal => Some(left == right),
            Self::NotEqual => Some(left != right),
            Self::Less => order().map(Ordering::is_lt),
            Self::LessOrEqual => order().map(Ordering::is_le),
            Self::Greater => order().map(Ordering::is_gt),
            Self::GreaterOrEqual => order().map(Ordering::is_ge),
            Self::SameType => Some(std::mem::discriminant(&left) == std::mem::discriminant(&right)),
            _ if left.as_object().is_some() && right.as_object().is_some() => None,
            _ => Some(self.orders(order().unwrap_or(Ordering::Less) as i64, 0)),
        }
    }

    /// Like [`Self::holds`], with the order that objects have if they have names.
    #[inline(always)]
    pub fn holds_in(self, left: Value, right: Value, context: &Context<'_>) -> Option<bool> {
        self.holds(left, right, context.symbols).or_else(|| self.holds_of_names(left, right, context))
    }

    #[inline(never)]
    fn holds_of_names(self, left: Value, right: Value, context: &Context<'_>) -> Option<bool> {
        let [left, right] = [left, right].map(|value| context.objects.name(value.as_object()?));
        (self != self.within_types()).then_some(self.orders(left?.cmp(&right?) as i64, 0))
    }

    /// The relation that says the same of two numbers, or of two texts.
    pub fn within_types(self) -> Self {
        match self {
            Self::Before => Self::Less,
            Self::NotAfter => Self::LessOrEqual,
            Self::After => Self::Greater,
            Self::NotBefore => Self::GreaterOrEqual,
            other => other,
        }
    }

    /// The relation with its sides exchanged.
    pub fn flipped(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            Self::Before => Self::After,
            Self::NotAfter => Self::NotBefore,
            Self::After => Self::Before,
            Self::NotBefore => Self::NotAfter,
            symmetric => symmetric,
        }
    }

    pub fn sign(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less | Self::Before => "<",
            Self::LessOrEqual | Self::NotAfter => "<=",
            Self::Greater | Self::After => ">",
            Self::GreaterOrEqual | Self::NotBefore => ">=",
            Self::SameType => "<=>",
        }
    }
}

impl Condition {
    pub fn new(kind: ConditionKind, span: Span) -> Self {
        Self { kind, span }
    }

    pub fn element(object: impl Into<Term>, attribute: impl Into<Term>, value: impl Into<Term>, span: Span) -> Self {
        Self::new(ConditionKind::Element([object.into(), attribute.into(), value.into()]), span)
    }

    pub fn as_element(&self) -> Option<[Term; 3]> {
        if let ConditionKind::Element(terms) = self.kind { Some(terms) } else { None }
    }

    /// Whether it is the test that makes a chunk specific.
    pub fn is_situation_test(&self) -> bool {
        matches!(&self.kind, ConditionKind::Test(Expr::Native(native, _)) if native.name == super::SAME_SITUATION)
    }

    /// The place, if this is a `for`. Matches that differ in nothing else are told apart, and ordered, by it.
    pub fn place_in_list(&self) -> Option<Term> {
        if let ConditionKind::Each { terms: [_, place], .. } = self.kind { Some(place) } else { None }
    }

    /// The lists of conditions directly inside this one.
    pub fn branches(&self) -> &[Vec<Self>] {
        match &self.kind {
            ConditionKind::Not(conditions) | ConditionKind::Aggregate { conditions, .. } => {
                std::slice::from_ref(conditions)
            }
            ConditionKind::Any(branches) => branches,
            _ => &[],
        }
    }

    pub fn branches_mut(&mut self) -> &mut [Vec<Self>] {
        match &mut self.kind {
            ConditionKind::Not(conditions) | ConditionKind::Aggregate { conditions, .. } => {
                std::slice::from_mut(conditions)
            }
            ConditionKind::Any(branches) => branches,
            _ => &mut [],
        }
    }

    /// Visits this condition, then every one nested in it.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        self.branches().iter().flatten().for_each(|inner| inner.walk(visit));
    }

    /// Whether it is a `not`, an `exists` or an `any`.
    pub fn is_quantifier(&self) -> bool {
        matches!(self.kind, ConditionKind::Not(_) | ConditionKind::Any(_))
    }

    /// Visits the attribute of each element whose presence can make this hold, with the even number of `not`s above it.
    /// Aggregates are left out.
    pub fn each_support(&self, visit: &mut dyn FnMut(Term, u32)) {
        fn descend(condition: &Condition, negations: u32, visit: &mut dyn FnMut(Term, u32)) {
            match condition.kind {
                ConditionKind::Element([_, attribute, _]) if negations.is_multiple_of(2) => visit(attribute, negations),
                ConditionKind::Not(_) | ConditionKind::Any(_) => {
                    let negations = negations + u32::from(matches!(condition.kind, ConditionKind::Not(_)));
                    condition.branches().iter().flatten().for_each(|inner| descend(inner, negations, visit));
                }
                _ => {}
            }
        }
        descend(self, 0, visit);
    }

    /// The variables that this condition can bind for those beside it.
    pub fn binds(&self) -> impl Iterator<Item = Variable> + '_ {
        let terms = match &self.kind {
            ConditionKind::Element(terms) => &terms[1..],
            ConditionKind::Each { terms, .. } => terms,
            ConditionKind::Let(term, _) | ConditionKind::Aggregate { result: term, .. } => std::slice::from_ref(term),
            _ => &[],
        };
        terms.iter().filter_map(|term| term.variable())
    }

    /// The terms and expressions of this condition itself, without those of nested ones.
    pub fn parts(&self) -> (&[Term], &[Expr]) {
        use std::slice::from_ref;
        match &self.kind {
            ConditionKind::Element(terms) => (terms, &[]),
            ConditionKind::Compare(term, _, expr) | ConditionKind::Let(term, expr) => (from_ref(term), from_ref(expr)),
            ConditionKind::OneOf(term, options) => (from_ref(term), options),
            ConditionKind::Test(expr) => (&[], from_ref(expr)),
            ConditionKind::Each { terms, list } => (terms, from_ref(list)),
            ConditionKind::Aggregate { result, operand, .. } => (from_ref(result), operand.as_slice()),
            ConditionKind::Not(_) | ConditionKind::Any(_) => (&[], &[]),
        }
    }

    /// Visits every mention of a variable, in nested conditions too.
    pub fn each_variable(&self, visit: &mut dyn FnMut(Variable)) {
        self.walk(&mut |condition| {
            let (terms, expressions) = condition.parts();
            terms.iter().filter_map(|term| term.variable()).for_each(&mut *visit);
            expressions.iter().for_each(|expr| expr.each_variable(visit));
        });
    }

    pub fn parts_mut(&mut self) -> (&mut [Term], &mut [Expr]) {
        use std::slice::from_mut;
        match &mut self.kind {
            ConditionKind::Element(terms) => (terms, &mut []),
            ConditionKind::Compare(term, _, expr) | ConditionKind::Let(term, expr) => (from_mut(term), from_mut(expr)),
            ConditionKind::OneOf(term, options) => (from_mut(term), options),
            ConditionKind::Test(expr) => (&mut [], from_mut(expr)),
            ConditionKind::Each { terms, list } => (terms, from_mut(list)),
            ConditionKind::Aggregate { result, operand, .. } => (from_mut(result), operand.as_mut_slice()),
            ConditionKind::Not(_) | ConditionKind::Any(_) => (&mut [], &mut []),
        }
    }

    /// A pattern's comparison as the expression of an `if`, where values that have no order must not become an error.
    pub fn as_test(&self) -> Option<Expr> {
        let compare = |term: &Term, relation, expr: &Expr| {
            Expr::binary(BinaryOperator::Compare(relation), (*term).into(), expr.clone())
        };
        let type_test = |side: Term| match side {
            Term::Constant(value) => Some(if value.as_symbol().is_some() { "is-text" } else { "is-number" }),
            Term::Variable(_) => None,
        };
        let is_list = |side: &Expr| side.as_constant().and_then(Value::as_list).is_some();
        Some(match &self.kind {
            ConditionKind::OneOf(term, options) => {
                let tests = options.iter().map(|option| compare(term, Relation::Equal, option));
                tests.reduce(|left, right| Expr::binary(BinaryOperator::Or, left, right)).unwrap_or(Value::FALSE.into())
            }
            ConditionKind::Compare(term, relation @ (Relation::Equal | Relation::NotEqual), expr) => {
                compare(term, *relation, expr)
            }
            ConditionKind::Compare(term, relation, expr) => {
                let (guard, arguments) = match (type_test(*term), expr.as_term().and_then(type_test)) {
                    _ if is_list(&(*term).into()) || is_list(expr) => return Some(Value::FALSE.into()),
                    (_, Some(guard)) => (guard, vec![(*term).into()]),
                    (Some(guard), None) => (guard, vec![expr.clone()]),
                    (None, None) => ("comparable", vec![(*term).into(), expr.clone()]),
                };
                let guard = Expr::Native(BUILTINS.iter().find(|native| native.name == guard)?, arguments);
                Expr::binary(BinaryOperator::And, guard, compare(term, *relation, expr))
            }
            ConditionKind::Let(term @ Term::Constant(_), expr) => compare(term, Relation::Equal, expr),
            _ => return None,
        })
    }

    /// Replaces every mention of a variable, in nested conditions too.
    pub fn substitute(&mut self, replace: &mut dyn FnMut(Variable) -> Term) {
        let (terms, expressions) = self.parts_mut();
        terms.iter_mut().for_each(|term| term.substitute(replace));
        expressions.iter_mut().for_each(|expr| expr.substitute(replace));
        self.branches_mut().iter_mut().flatten().for_each(|inner| inner.substitute(replace));
    }

    pub fn forget_spans(&mut self) {
        self.span = Span::NOWHERE;
        self.branches_mut().iter_mut().flatten().for_each(Self::forget_spans);
    }
}
