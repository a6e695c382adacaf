//! Checking that conditions can be put in an order in which each has the values that it needs.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowering;
use crate::program::{Condition, ConditionKind, Variable};
use crate::syntax::report::Problem;

/// `outer` holds the variables that enclosing lists bind.
pub(super) fn check_order(lowering: &mut Lowering<'_>, conditions: &[Condition], outer: &mut FxHashSet<Variable>) {
    if is_in_order(conditions, lowering.scope.names.len()) {
        return;
    }
    let own: FxHashSet<_> =
        conditions.iter().flat_map(Condition::binds).filter(|bound| !outer.contains(bound)).collect();
    let needs: Vec<_> = conditions.iter().map(|condition| needs(condition, &own)).collect();
    let unbound = unreachable(conditions, &needs, own.clone());
    if !unbound.is_empty() {
        report_ring(lowering, conditions, &needs, &unbound);
    }
    outer.extend(&own);
    conditions.iter().flat_map(Condition::branches).for_each(|branch| check_order(lowering, branch, outer));
    for variable in &own {
        outer.remove(variable);
    }
}

/// Follows what waits for what until it comes round.
fn report_ring(
    lowering: &mut Lowering<'_>,
    conditions: &[Condition],
    needs: &[Vec<Variable>],
    unbound: &FxHashSet<Variable>,
) {
    const MOST_LABELS: usize = 6;
    let mut waits = FxHashMap::default();
    for (condition, needs) in conditions.iter().zip(needs).rev() {
        if let Some(&need) = needs.iter().find(|need| unbound.contains(need)) {
            waits.extend(condition.binds().map(|bound| (bound, (need, condition.span))));
        }
    }
    let mut path = IndexMap::new();
    let Some(mut variable) = unbound.iter().min().copied() else { return };
    while let Some(&(need, span)) = waits.get(&variable).filter(|_| !path.contains_key(&variable)) {
        path.insert(variable, (need, span));
        variable = need;
    }
    let names = &lowering.scope.names;
    let ring = path.iter().skip(path.get_index_of(&variable).unwrap_or(0));
    let mut steps = ring.filter(|(bound, _)| !names[bound.index()].is_empty()).map(|(bound, &(need, span))| {
        let (bound, need) = (&names[bound.index()], &names[need.index()]);
        (
            bound,
            span,
            if need.is_empty() { format!("`?{bound}` is bound here") } else { format!("`?{bound}` needs `?{need}`") },
        )
    });
    let Some((name, span, label)) = steps.next() else { return };
    let problem = Problem::error(format!("`?{name}` is unbound: its binding is circular"), span, label);
    let problem = steps.take(MOST_LABELS).fold(problem, |problem, (_, span, label)| problem.also(span, label));
    lowering.report.add(problem.help("bind it in a pattern that does not depend on it; a new value needs a new name"));
}

/// The variables of its own list that a condition must have before it can bind any.
fn needs(condition: &Condition, own: &FxHashSet<Variable>) -> Vec<Variable> {
    let mut needs = Vec::new();
    match &condition.kind {
        ConditionKind::Element([object, ..]) => needs.extend(object.variable()),
        ConditionKind::Let(..) | ConditionKind::Aggregate { .. } | ConditionKind::Each { .. } => {
            condition.parts().1.iter().for_each(|expr| expr.each_variable(&mut |need| needs.push(need)));
            condition.branches().iter().flatten().for_each(|inner| inner.each_variable(&mut |need| needs.push(need)));
        }
        _ => {}
    }
    needs.retain(|need| own.contains(need));
    needs
}

/// The variables that no order of the conditions binds.
fn unreachable(
    conditions: &[Condition],
    needs: &[Vec<Variable>],
    mut unbound: FxHashSet<Variable>,
) -> FxHashSet<Variable> {
    let mut missing: Vec<_> = needs.iter().map(Vec::len).collect();
    let mut waiting: FxHashMap<Variable, Vec<usize>> = FxHashMap::default();
    for (place, needs) in needs.iter().enumerate() {
        needs.iter().for_each(|&need| waiting.entry(need).or_default().push(place));
    }
    let mut ready: Vec<_> = (0..conditions.len()).filter(|&place| missing[place] == 0).collect();
    while let Some(place) = ready.pop() {
        for bound in conditions[place].binds() {
            unbound.remove(&bound);
            for waiter in waiting.remove(&bound).unwrap_or_default() {
                missing[waiter] -= 1;
                if missing[waiter] == 0 {
                    ready.push(waiter);
                }
            }
        }
    }
    unbound
}

/// The usual case, which needs no search: nothing is computed, and each object is bound before it is tested.
fn is_in_order(conditions: &[Condition], variables: usize) -> bool {
    let mut bound = 0_u128;
    variables <= u128::BITS as usize
        && conditions.iter().all(|condition| {
            let is_ready = match &condition.kind {
                ConditionKind::Element([object, ..]) => {
                    object.variable().is_none_or(|object| bound >> object.0 & 1 == 1)
                }
                other => {
                    matches!(other, ConditionKind::Compare(..) | ConditionKind::OneOf(..) | ConditionKind::Test(_))
                }
            };
            condition.binds().for_each(|variable| bound |= 1 << variable.0);
            is_ready
        })
}
