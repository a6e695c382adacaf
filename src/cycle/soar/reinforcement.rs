//! Soar's `rl`: when rewards are collected, and when the [update](reward::settle) is made and with what.
//!
//! A state's credit stays from one operator with RL rules to the next, across any that have none.

use std::sync::Arc;

use super::{decider, states};
use crate::kernel::Kernel;
use crate::learn::reward::{self, Sequel, Sharing};
use crate::memory::weights::{Credit, WeightKey};
use crate::memory::working::{Attribute, ElementId, Level, Place};
use crate::program::Exploration;
use crate::value::Value;

/// The sum of the numbers at a state's `^reward-link.reward.value`.
fn reward_at(kernel: &Kernel, level: Level) -> f64 {
    let memory = kernel.memory();
    let values = |object: Place, name: &str| {
        let slot = kernel.symbols().find(name).map(|attribute| memory.slot(object, Attribute::of(attribute)));
        slot.into_iter().flatten().map(|element| &memory[element])
    };
    let link = states::architectural(kernel.state(level), "reward-link", kernel);
    let rewards = link.into_iter().flat_map(|link| values(link, "reward")).filter_map(|it| memory.place(it.value));
    let mut amounts: Vec<_> = rewards.flat_map(|it| values(it, "value")).filter_map(|it| it.value.as_float()).collect();
    amounts.sort_unstable_by(f64::total_cmp);
    amounts.into_iter().sum()
}

/// Adds what is on a state's reward link to the credit of its last choice.
fn collect(kernel: &Kernel, credit: &mut Credit) {
    let settings = kernel.settings().reinforcement;
    if !credit.weights.is_empty() {
        reward::collect(credit, reward_at(kernel, credit.level), settings.update.discount);
        credit.delay =
            credit.delay.saturating_add((settings.discounts_substates && credit.level < kernel.bottom()).into());
    }
}

fn settle(kernel: &mut Kernel, credit: &mut Credit, sequel: Sequel) {
    // Soar gives no credit for an operator that is cut off in its substate.
    let share = if credit.level < kernel.bottom() { 0.0 } else { 1.0 };
    reward::settle(kernel, credit, sequel, Sharing::ByTerm(share));
}

fn weights_of(kernel: &Kernel, level: Level, proposal: ElementId) -> Vec<Arc<WeightKey>> {
    let (tms, operator): (_, Value) = (kernel.tms(), kernel.memory()[proposal].value);
    let preferences = tms.preferences(level).map(|id| tms.preference(id));
    preferences
        .filter(|it| it.operator.value() == Some(operator))
        .filter_map(|it| kernel.own_weight(it))
        .cloned()
        .collect()
}

/// Learns from the choice of one of these proposals, and gives that the credit for what follows.
pub(super) fn learn_from_choice(kernel: &mut Kernel, level: Level, proposals: &[ElementId], chosen: ElementId) {
    let mut credits = std::mem::take(&mut kernel.weights_mut().credits);
    credits.iter_mut().for_each(|credit| collect(kernel, credit));
    kernel.weights_mut().credits = credits;

    let (settings, values) = (kernel.settings().reinforcement, decider::values(proposals, kernel, level));
    let offers = || proposals.iter().copied().zip(values.iter().copied());
    let (weights, worth) =
        (weights_of(kernel, level, chosen), offers().find(|it| it.0 == chosen).map_or(0.0, |it| it.1));
    let next = if settings.is_off_policy { values.iter().copied().fold(worth, f64::max) } else { worth };
    let is_weighed = if next == worth {
        !weights.is_empty()
    } else {
        offers().any(|(proposal, value)| value == next && !weights_of(kernel, level, proposal).is_empty())
    };
    let mut credit = reward::take_credit(kernel, level).unwrap_or(Credit { level, ..Credit::default() });
    if is_weighed || !settings.spans_gaps {
        settle(kernel, &mut credit, Sequel::Choice(next));
    }
    // Watkins's Q(λ): what follows an exploring choice says nothing of the earlier ones.
    if next != worth {
        credit.traces.clear();
    }
    if !weights.is_empty() || !settings.spans_gaps {
        credit.weights = weights;
    } else if settings.discounts_gaps && !credit.weights.is_empty() {
        credit.delay = credit.delay.saturating_add(1);
    }
    reward::put_credit(kernel, credit);
}

/// Makes a state's last update, as it closes or the agent halts.
#[inline]
pub(super) fn conclude(kernel: &mut Kernel, level: Level, sequel: Sequel) {
    if let Some(mut credit) = reward::take_credit(kernel, level)
        && kernel.settings().reinforcement.is_on
    {
        collect(kernel, &mut credit);
        settle(kernel, &mut credit, sequel);
    }
}

/// `indifferent-selection --auto-reduce`
pub(super) fn explore_less(kernel: &mut Kernel) {
    let Exploration { epsilon, temperature, epsilon_decline, temperature_decline, .. } =
        &mut Arc::make_mut(&mut kernel.environment_mut().vocabulary).settings.exploration;
    (*epsilon, *temperature) = (epsilon_decline.after(*epsilon), temperature_decline.after(*temperature));
}
