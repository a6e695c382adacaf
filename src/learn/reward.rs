//! Learning from rewards, by temporal differences.
//!
//! A cycle says when an operator with weights is [chosen](note_choice), and when to [`update`] them with what that led
//! to. It says what the next choice is worth, so the best on offer gives Q-learning, and the one taken gives Sarsa.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::kernel::{EventKind, Kernel};
use crate::memory::weights::{Credit, WeightKey, WeightUpdate};
use crate::memory::working::Level;
use crate::program::RateDecay;

/// Weights can diverge. They stop here, where any sum of them is still finite.
const LARGEST: f64 = 1e290;

fn bounded(number: f64) -> f64 {
    number.clamp(-LARGEST, LARGEST)
}

/// It does not depend on the order of the weights.
pub(crate) fn sum(weights: &[Arc<WeightKey>], kernel: &Kernel) -> f64 {
    let mut sizes: SmallVec<[f64; 8]> = weights.iter().map(|key| bounded(kernel.weight(key))).collect();
    sizes.sort_unstable_by(f64::total_cmp);
    sizes.into_iter().fold(0.0, |sum, size| sum + size)
}

/// Makes these the weights that a level's next update is about. The last choice there must have had its update.
pub(crate) fn note_choice(kernel: &mut Kernel, level: Level, weights: Vec<Arc<WeightKey>>) {
    kernel.weights_mut().before_quiet.clear();
    if !weights.is_empty() {
        put_credit(kernel, Credit { level, weights, ..Credit::default() });
    }
}

/// Counts a reward for a choice, at the discount for its delay.
pub(crate) fn collect(credit: &mut Credit, reward: f64, discount: f64) {
    credit.reward = bounded(credit.reward + bounded(reward) * discount.powf(credit.delay.into()));
}

/// Counts a reward for the last choice of every level.
pub(crate) fn give(kernel: &mut Kernel, reward: f64) {
    let discount = kernel.settings().update_rule().discount;
    kernel.weights_mut().credits.iter_mut().for_each(|credit| collect(credit, reward, discount));
    // An update is linear in its reward, so one that was made at a quiet can be made as if this had come in time.
    let (rate, late) = (kernel.settings().rewards.rate, kernel.weights().before_quiet.clone());
    for key in late.iter().filter(|_| reward != 0.0) {
        let Some(&last) = kernel.weights().get(key).and_then(|weight| weight.last.last()) else { continue };
        let reward = bounded(last.reward + bounded(reward));
        let to = bounded(last.from + rate * (reward - last.sum) / last.terms.max(1) as f64);
        let update = WeightUpdate { to, reward, ..last };
        kernel.weights_mut().amend(key, update);
        tell(kernel, 0, key, update);
    }
}

/// What a choice has led to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sequel {
    /// Another, which is worth this.
    Choice(f64),
    End,
    /// Its state has closed, which says nothing of the future. Only the rewards are learned from.
    Unknown,
}

/// How an update is shared among a choice's weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sharing {
    /// One that is there twice moves once, so that the sum moves by no more than the rate.
    ByWeight,
    /// Each term earns its weight this much of a step, and the part that stands for the rewards alone is kept apart.
    ByTerm(f64),
}

/// Moves the weights of a level's last choice towards its rewards and the worth of the `next` choice, if there is
/// one. Returns the weights that it moved.
pub(crate) fn update(kernel: &mut Kernel, level: Level, next: Option<f64>) -> Vec<Arc<WeightKey>> {
    let Some(mut credit) = take_credit(kernel, level) else { return Vec::new() };
    settle(kernel, &mut credit, next.map_or(Sequel::End, Sequel::Choice), Sharing::ByWeight)
}

pub(crate) fn take_credit(kernel: &mut Kernel, level: Level) -> Option<Credit> {
    let credits = &mut kernel.weights_mut().credits;
    Some(credits.remove(credits.iter().position(|credit| credit.level == level)?))
}

pub(crate) fn put_credit(kernel: &mut Kernel, credit: Credit) {
    let credits = &mut kernel.weights_mut().credits;
    credits.insert(credits.partition_point(|other| other.level < credit.level), credit);
}

/// The update itself. It leaves the credit with no reward and no delay, and with the traces for the next one.
pub(crate) fn settle(
    kernel: &mut Kernel,
    credit: &mut Credit,
    sequel: Sequel,
    sharing: Sharing,
) -> Vec<Arc<WeightKey>> {
    let (reward, delay) = (std::mem::take(&mut credit.reward), std::mem::take(&mut credit.delay));
    if credit.weights.is_empty() {
        return Vec::new();
    }
    let rule = kernel.settings().update_rule();
    let discount = rule.discount.powf(f64::from(delay) + 1.0);
    let last = |kernel: &Kernel, key: &WeightKey| {
        let weight = kernel.weights().get(key);
        weight.map_or((0, 0.0), |weight| (weight.updates, weight.last.last().map_or(0.0, |last| last.immediate)))
    };
    let (sum, terms) = (sum(&credit.weights, kernel), credit.weights.len());
    let immediate_error = match sharing {
        Sharing::ByWeight => 0.0,
        Sharing::ByTerm(_) => reward - credit.weights.iter().map(|key| last(kernel, key).1).sum::<f64>(),
    };
    let (next, error) = match sequel {
        Sequel::Choice(next) => (Some(next), reward + discount * next - sum),
        Sequel::End => (None, reward - sum),
        Sequel::Unknown => (None, immediate_error),
    };
    // For each weight, how many of the terms it is, and what is left of its trace.
    let mut eligible: IndexMap<_, (f64, f64), FxBuildHasher> = IndexMap::default();
    for key in &credit.weights {
        let count = &mut eligible.entry(Arc::clone(key)).or_default().0;
        *count = match sharing {
            Sharing::ByWeight => 1.0,
            Sharing::ByTerm(share) => *count + share,
        };
    }
    let faded = credit.traces.drain(..).map(|(key, trace)| (key, trace * rule.trace_decay * discount));
    for (key, trace) in faded.filter(|&(_, trace)| trace >= rule.trace_tolerance) {
        eligible.entry(key).or_default().1 = trace;
    }
    for (key, &(count, trace)) in &eligible {
        let (from, (updates, immediate)) = (kernel.weight(key), last(kernel, key));
        let rate = match rule.rate_decay {
            RateDecay::None => rule.rate,
            RateDecay::Harmonic => (updates as f64 + 1.0).recip(),
            RateDecay::Logarithmic => ((updates as f64).ln_1p() + 1.0).recip(),
        };
        let step = |error: f64| rate * error * count / terms as f64 + rate * error * trace;
        let (to, immediate) = (bounded(from + step(error)), bounded(immediate + step(immediate_error)));
        let update = WeightUpdate { from, to, reward, next, sum, terms, immediate };
        kernel.weights_mut().apply(key, update);
        tell(kernel, credit.level, key, update);
        if rule.trace_decay > 0.0 {
            credit.traces.push((Arc::clone(key), trace + count / terms as f64));
        }
    }
    eligible.into_keys().collect()
}

fn tell(kernel: &mut Kernel, level: Level, key: &WeightKey, update: WeightUpdate) {
    kernel.revise_scores();
    kernel.emit(level, |kernel| EventKind::Updated {
        rule: key.rule.to_string(),
        weight: kernel.spell_weight(key),
        update,
    });
}

/// Updates every level's last choice with nothing on offer, since the task is over.
pub(crate) fn conclude(kernel: &mut Kernel) {
    while let Some(level) = kernel.weights().credits.last().map(|credit| credit.level) {
        update(kernel, level, None);
    }
    kernel.weights_mut().before_quiet.clear();
}

/// The same for an agent that has gone quiet, and may be waiting to hear how its last choice went.
pub(crate) fn conclude_for_now(kernel: &mut Kernel) {
    let moved = update(kernel, 0, None);
    if !moved.is_empty() {
        kernel.weights_mut().before_quiet = moved;
    }
}

/// Lets go of the choices that await an update, so that no weight moves.
pub(crate) fn forget_choices(kernel: &mut Kernel) {
    let store = kernel.weights_mut();
    store.credits.clear();
    store.before_quiet.clear();
}
