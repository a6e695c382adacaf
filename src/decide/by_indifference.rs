//! Soar's decider: requirements, rejections, comparisons, and a draw among indifferent operators.

use rand::RngExt;
use rustc_hash::FxHashSet;

use super::{Field, Outcome, Verdict};
use crate::memory::working::{ElementId, Place, WorkingMemory};
use crate::program::{Random, Stance};
use crate::support::{Ledger, Preference};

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

/// Draws an operator with a chance in proportion to its numeric preferences, or evenly if none is above zero.
pub(crate) fn draw(
    operators: &[ElementId],
    state: Place,
    ledger: &Ledger,
    memory: &WorkingMemory,
    random: &mut Random,
) -> ElementId {
    if let [only] = operators {
        return *only;
    }
    let preferences = ledger.preferences(memory[state].level).map(|id| ledger.preference(id));
    let mut terms: Vec<_> =
        preferences.filter_map(|preference| Some((preference.operator.value()?, weight(preference)?))).collect();
    terms.sort_unstable_by(|left, right| left.1.total_cmp(&right.1));
    let share = |element: ElementId| {
        terms.iter().filter(|term| term.0 == memory[element].value).map(|term| term.1).sum::<f64>().max(0.0)
    };
    let total: f64 = operators.iter().map(|&element| share(element)).sum();
    if total <= 0.0 {
        return operators[random.random_range(0..operators.len() as u32) as usize];
    }
    let mut mark = random.random::<f64>() * total;
    let passes_mark = |&&element: &&ElementId| {
        mark -= share(element);
        mark < 0.0
    };
    *operators.iter().find(passes_mark).unwrap_or(&operators[0])
}
