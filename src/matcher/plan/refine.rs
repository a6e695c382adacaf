//! Moves each check of a finished chain to where it is cheapest, and finds the bounds that a join can sort by.

use std::sync::Arc;

use crate::matcher::ranges::HUGE;
use crate::matcher::step::{
    Bound, Check, Formula, KIND_COLUMN, Location, OBJECT_COLUMN, Operand, Operation, Position, Source, Step,
};
use crate::matcher::tokens::{LEFT, RIGHT};
use crate::program::{BinaryOperator, Context, Expr, Native, Relation, Variable};
use crate::value::Value;

impl Operand {
    pub fn locations(&mut self) -> impl Iterator<Item = &mut Location> {
        if let Self::At(location) = self { Some(location) } else { None }.into_iter()
    }
}

impl Source {
    pub fn locations(&mut self) -> &mut [Location] {
        match self {
            Self::At(location) => std::slice::from_mut(location),
            Self::Computed(formula) => &mut formula.inputs,
        }
    }
}

impl From<Formula> for Source {
    fn from(formula: Formula) -> Self {
        match formula.expr.as_term().and_then(|term| term.variable()) {
            Some(variable) => Self::At(formula.input(variable)),
            None => Self::Computed(Box::new(formula)),
        }
    }
}

impl From<Operand> for Formula {
    fn from(operand: Operand) -> Self {
        match operand {
            Operand::Constant(value) => Self { expr: value.into(), inputs: Vec::new() },
            Operand::At(location) => Self { expr: Variable(0).into(), inputs: vec![location] },
        }
    }
}

impl Formula {
    /// An expression over the same variables, with only the inputs that it reads.
    fn part(&self, expr: &Expr) -> Self {
        let (mut expr, mut inputs) = (expr.clone(), Vec::new());
        expr.substitute(&mut |variable| {
            inputs.push(self.input(variable));
            Variable(inputs.len() as u32 - 1).into()
        });
        Self { expr, inputs }
    }

    /// Which input of a join it reads, if only one.
    fn side(&self) -> Option<usize> {
        let side = |location: &Location| if location.up == 0 { RIGHT } else { LEFT };
        self.inputs.first().map(side).filter(|&first| self.inputs.iter().all(|input| side(input) == first))
    }

    /// As a token of that input reads it.
    fn into_source(mut self) -> Source {
        for input in &mut self.inputs {
            *input = if input.up == 0 { in_item(*input) } else { Location { up: input.up - 1, ..*input } };
        }
        self.into()
    }
}

impl Check {
    pub fn locations(&mut self) -> Vec<&mut Location> {
        match self {
            Self::Compare { left, right, .. } => left.locations().chain(right.locations()).collect(),
            Self::AnyOption { left, options, .. } => {
                left.locations().chain(options.iter_mut().flat_map(|option| &mut option.inputs)).collect()
            }
            Self::Test(formula) => formula.inputs.iter_mut().collect(),
            Self::Lenient(inner) | Self::Fails(inner) => inner.locations(),
        }
    }
}

/// Where a joined item has a value that the joining token reads.
pub(super) fn in_item(location: Location) -> Location {
    Location { field: location.field.in_item(), ..location }
}

pub(super) fn refine(steps: &mut [Step]) {
    const RESULT: Location = Location { up: 0, field: Position::Result };
    for place in 0..steps.len() {
        let (earlier, [Step { operation, checks }, ..]) = steps.split_at_mut(place) else { continue };
        match operation {
            Operation::Alpha(_) => refine_alpha(&mut steps[place]),
            Operation::Group(group) => move_checks(checks, &mut group.subquery, |it| (it == RESULT).then_some(it)),
            Operation::Join(join) => {
                if let Some(alpha) = &mut join.alpha {
                    move_checks(checks, alpha, |it| (it.up == 0).then(|| in_item(it)));
                    refine_alpha(alpha);
                    join.bounds = bounds(checks).0;
                } else if let Some(Step { operation: Operation::Demand(group), .. }) = earlier.last_mut() {
                    move_checks(checks, &mut group.subquery, |it| (it.up == 0).then_some(RESULT));
                }
            }
            _ => {}
        }
    }
}

/// Moves the checks of which another step can read every value.
fn move_checks(checks: &mut Vec<Check>, to: &mut Step, translate: impl Fn(Location) -> Option<Location>) {
    let is_local = |check: &mut Check| check.locations().into_iter().all(|location| translate(*location).is_some());
    for mut check in checks.extract_if(.., is_local) {
        for location in check.locations() {
            *location = translate(*location).unwrap_or(*location);
        }
        to.checks.push(check);
    }
}

/// An alpha memory compares with constants before it has put an item together.
fn refine_alpha(Step { operation, checks }: &mut Step) {
    let Operation::Alpha(alpha) = operation else { return };
    checks.retain(|check| match *check {
        Check::Compare {
            left: Operand::At(Location { field: Position::AlphaItem(column), .. }),
            relation,
            right: Operand::Constant(value),
            strict: false,
        } if column > OBJECT_COLUMN && column != KIND_COLUMN => {
            Arc::make_mut(&mut alpha.columns)[usize::from(column - OBJECT_COLUMN - 1)]
                .comparisons
                .push((relation, value));
            false
        }
        _ => true,
    });
}

/// Up to two bounds that a join's checks imply, and whether they say all that the checks do.
pub(super) fn bounds(checks: &[Check]) -> (Vec<Bound>, bool) {
    // A part of an `and` cannot stand without those before it.
    let (mut found, mut may_be_second, mut is_exact) = (Vec::new(), Vec::new(), true);
    for check in checks {
        may_be_second.push(found.len().max(1));
        is_exact &= add_bounds(check, &mut found);
    }
    let is_whole = is_exact && found.len() <= 2 && !found.iter().any(|bound| bound.is_open);
    let is_upper = |bound: &Bound| matches!(bound.relation, Relation::Less | Relation::LessOrEqual);
    let is_opposite = |&place: &usize| found.get(place).is_some_and(|bound| is_upper(bound) != is_upper(&found[0]));
    if let Some(opposite) = may_be_second.into_iter().find(is_opposite) {
        found.swap(1, opposite);
    }
    found.truncate(2);
    (found, is_whole)
}

/// Says whether the bounds that it has added are the whole check.
fn add_bounds(check: &Check, found: &mut Vec<Bound>) -> bool {
    let bound = match check {
        &Check::Compare { left, relation, right, strict } => bound(left.into(), relation, right.into(), strict),
        Check::AnyOption { left, relation, options } if let [only] = options.as_slice() => {
            bound((*left).into(), *relation, only.clone(), false)
        }
        Check::Test(test) => return add_conjuncts(test, &test.expr, found) == Coverage::Exact,
        _ => None,
    };
    bound.map(|bound| found.push(bound)).is_some()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Coverage {
    None,
    /// The bounds let a little more through.
    Wider,
    Exact,
}

/// A part of an `and` gives bounds only if those before it do, or else their errors could go unseen.
fn add_conjuncts(test: &Formula, expr: &Expr, found: &mut Vec<Bound>) -> Coverage {
    match expr {
        Expr::Binary(BinaryOperator::And, parts) => match add_conjuncts(test, &parts[0], found) {
            Coverage::None => Coverage::None,
            first => first.min(add_conjuncts(test, &parts[1], found)),
        },
        Expr::Binary(BinaryOperator::Compare(relation), sides) => {
            if let Some(bound) = bound(test.part(&sides[0]), *relation, test.part(&sides[1]), true) {
                found.push(bound);
                return Coverage::Exact;
            }
            let distance = distance_bounds(test, &sides[0], *relation, &sides[1]);
            let distance = distance.or_else(|| distance_bounds(test, &sides[1], relation.flipped(), &sides[0]));
            distance.map_or(Coverage::None, |bounds| {
                found.extend(bounds);
                Coverage::Wider
            })
        }
        _ => Coverage::None,
    }
}

fn bound(one: Formula, relation: Relation, other: Formula, strict: bool) -> Option<Bound> {
    let (is_open, relation) = (relation != relation.within_types(), relation.within_types());
    let is_ordering = relation != relation.flipped();
    let (left, relation, right) = match (one.side()?, other.side()?) {
        (RIGHT, LEFT) => (other, relation, one),
        (LEFT, RIGHT) => (one, relation.flipped(), other),
        _ => return None,
    };
    is_ordering.then(|| Bound {
        sides: [left.into_source(), right.into_source()],
        relation,
        strict,
        may_overflow: false,
        is_open,
    })
}

/// The bounds of `a - b < limit` and its like, and of `abs(a - b) < limit`.
fn distance_bounds(test: &Formula, distance: &Expr, relation: Relation, limit: &Expr) -> Option<Vec<Bound>> {
    let is_below = matches!(relation, Relation::Less | Relation::LessOrEqual);
    let (difference, is_absolute) = match distance {
        Expr::Native(native, operands) if native.name == "abs" && is_below => (operands.first()?, true),
        _ if relation == relation.flipped() => return None,
        difference => (difference, false),
    };
    let Expr::Binary(BinaryOperator::Subtract, terms) = difference else { return None };
    let exceeds = |[greater, lesser]: [&Expr; 2], is_below: bool| {
        // `greater` is at most, or at least, `lesser + limit`; whichever stands on the right must stand alone.
        let (alone, other, sign, is_upper) = match test.part(greater).side()? {
            RIGHT => (greater, lesser, 1, is_below),
            _ => (lesser, greater, -1, !is_below),
        };
        let [sign, outward] = [sign, if is_upper { 1 } else { -1 }].map(|number| Value::Int(number).into());
        let edge = Expr::Native(&EDGE, vec![other.clone(), sign, limit.clone(), outward]);
        let relation = if is_upper { Relation::LessOrEqual } else { Relation::GreaterOrEqual };
        Some(Bound { may_overflow: true, ..bound(test.part(alone), relation, test.part(&edge), true)? })
    };
    let mut bounds = vec![exceeds([&terms[0], &terms[1]], is_below)?];
    if is_absolute {
        bounds.push(exceeds([&terms[1], &terms[0]], is_below)?);
    }
    Some(bounds)
}

/// `start + sign * distance`, moved outward by more than the rounding of any such sum.
static EDGE: Native = Native { name: "edge of a range", arity: 4..=4, draws: false, run: edge };

fn edge(values: &[Value], context: &mut Context<'_>) -> Result<Value, String> {
    let number = |place: usize| context.number(values[place], "arithmetic");
    let (start, distance) = (number(0)?, number(1)? * number(2)?);
    let rounding = (start.abs() * f64::EPSILON + distance.abs() * f64::EPSILON) * 4.0;
    let margin = if start.abs() < HUGE { rounding } else { f64::INFINITY };
    Ok(Value::Float(((start + distance).clamp(f64::MIN, f64::MAX) + number(3)? * margin).clamp(f64::MIN, f64::MAX)))
}
