//! Soar's decider: requirements, rejections, comparisons, and a draw among indifferent operators.

use rand::RngExt;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Field, Outcome, Verdict};
use crate::memory::working::{ElementId, Place, WorkingMemory};
use crate::program::{Exploration, Policy, Random, Stance};
use crate::support::{Ledger, Preference};
use crate::value::Value;

pub(crate) fn decide(state: Place, ledger: &Ledger, memory: &WorkingMemory) -> Verdict {
    let mut field = Field::new(state, ledger, memory);
    if field.keep_some(Stance::Require, |_, entry| entry.has(Stance::Require)) {
        let is_possible =
            field.remaining().count() == 1 && field.remaining().all(|(_, entry)| !entry.has(Stance::Prohibit));
        return field.verdict(if is_possible { Outcome::Choice } else { Outcome::ConstraintFailure });
    }
    field.keep(Stance::Prohibit, |_, entry| !entry.has(Stance::Prohibit));
    field.keep(Stance::Dismiss, |_, entry| !entry.has(Stance::Dismiss));
    if let Some(verdict) = field.clear_verdict() {
        return verdict;
    }
    if !field.rank() {
        return field.verdict(Outcome::Conflict);
    }
    field.clear_verdict().unwrap_or_else(|| {
        if !are_all_indifferent(&field) {
            return field.verdict(Outcome::Tie);
        }
        field.decisive.extend([Stance::Indifferent, Stance::IndifferentTo]);
        field.verdict(Outcome::Choice)
    })
}

fn weight(preference: &Preference) -> Option<f64> {
    preference.referent.as_ref().filter(|_| preference.stance == Stance::IndifferentTo)?.value()?.as_float()
}

/// Each operator must be indifferent on its own, by a number, or to every other.
fn are_all_indifferent(field: &Field<'_>) -> bool {
    if field.remaining().all(|(_, entry)| entry.has(Stance::Indifferent)) {
        return true;
    }
    let weighted: FxHashSet<usize> =
        field.said.iter().filter(|(preference, _)| weight(preference).is_some()).map(|&(_, place)| place).collect();
    let pairs: FxHashSet<(usize, usize)> =
        field.pairs(Stance::IndifferentTo).flat_map(|(one, other)| [(one, other), (other, one)]).collect();
    field.remaining().all(|(place, entry)| {
        entry.has(Stance::Indifferent)
            || weighted.contains(&place)
            || field.remaining().all(|(other, _)| other == place || pairs.contains(&(place, other)))
    })
}

/// Picks one of several indifferent operators, by their numeric preferences.
pub(crate) fn draw(
    operators: &[ElementId],
    state: Place,
    ledger: &Ledger,
    memory: &WorkingMemory,
    exploration: Exploration,
    random: &mut Random,
) -> ElementId {
    match (operators, exploration.policy) {
        ([chosen], _) | ([chosen, ..], Policy::First) | ([.., chosen], Policy::Last) => return *chosen,
        _ => {}
    }
    let preferences = ledger.preferences(memory[state].level).map(|id| ledger.preference(id));
    let mut terms: Vec<_> =
        preferences.filter_map(|preference| Some((preference.operator.value()?, weight(preference)?))).collect();
    if terms.is_empty() {
        return operators[evenly(operators.len(), random)];
    }
    // In rising order, so that a sum does not depend on the order in which its rules fired.
    terms.sort_unstable_by(|left, right| left.1.total_cmp(&right.1));
    let mut totals: FxHashMap<Value, (f64, f64)> = FxHashMap::default();
    for (operator, term) in terms {
        let (sum, count) = totals.entry(operator).or_default();
        (*sum, *count) = (*sum + term, *count + 1.0);
    }
    let value = |&element: &ElementId| {
        totals
            .get(&memory[element].value)
            .map_or(0.0, |&(sum, count)| if exploration.averages { sum / count } else { sum })
    };
    operators[in_proportion(&shares(operators.iter().map(value).collect(), exploration), random)]
}

/// Turns the operators' values into numbers that are in proportion to their chances.
fn shares(mut values: Vec<f64>, exploration: Exploration) -> Vec<f64> {
    let best = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let (all, winners) = (values.len() as f64, values.iter().filter(|&&value| value == best).count() as f64);
    for value in &mut values {
        *value = match exploration.policy {
            Policy::Boltzmann => ((*value - best) / exploration.temperature).exp(),
            Policy::EpsilonGreedy if *value == best => {
                exploration.epsilon / all + (1.0 - exploration.epsilon) / winners
            }
            Policy::EpsilonGreedy => exploration.epsilon / all,
            _ => value.max(0.0),
        };
    }
    values
}

fn evenly(count: usize, random: &mut Random) -> usize {
    random.random_range(0..count as u32) as usize
}

fn in_proportion(shares: &[f64], random: &mut Random) -> usize {
    let total: f64 = shares.iter().sum();
    if !total.is_normal() {
        return evenly(shares.len(), random);
    }
    let mut mark = random.random::<f64>() * total;
    let passes_mark = |share: &f64| {
        mark -= share;
        mark < 0.0
    };
    shares.iter().position(passes_mark).unwrap_or(0)
}
