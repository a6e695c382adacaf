//! Taking over from the chunks of an agent that was saved in format 1.
//!
//! Those chunks fired as ordinary rules, one for each result of a subgoal. They may be wrong, so they are set aside. But
//! the agent may have been saved in the midst of their work, and what they had done must be neither lost nor done again.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};

use super::results::outer_premises;
use super::{RulesCycle, new_wave};
use crate::arena::mix;
use crate::kernel::{Change, Effect, Kernel, KnownRule, Lifetime};
use crate::learn::Learner;
use crate::matcher::{InstantiationId, RuleId};
use crate::memory::working::{Level, Place, WorkingMemory};
use crate::program::{ActionKind, PreferenceKind, Rule};
use crate::support::Claim;
use crate::value::Value;

/// As format 1 has it for each state: for a subgoal's rule and a digest of some facts, how often that rule and each of
/// its chunks had added them during the state's present operator or impasse.
pub(super) type Additions = Vec<((RuleId, u64), Vec<(RuleId, u32)>)>;

/// Facts that chunks had added more often than the subgoal's rule that they came from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct HeadStart {
    pub level: Level,
    origin: RuleId,
    digest: u64,
    times: u32,
}

impl HeadStart {
    pub fn all(level: Level, additions: &Additions) -> impl Iterator<Item = Self> {
        additions.iter().filter_map(move |&((origin, digest), ref counts)| {
            let own = counts.iter().find(|&&(rule, _)| rule == origin).map_or(0, |&(_, times)| times);
            let times = counts.iter().map(|&(_, times)| times).max()? - own;
            (times > 0).then_some(Self { level, origin, digest, times })
        })
    }
}

impl RulesCycle {
    /// Sets aside the chunks that have no digest, and leaves what they hold to justifications.
    pub(crate) fn set_old_chunks_aside(&mut self, kernel: &mut Kernel, learner: &mut Learner) {
        let book = kernel.rules();
        let is_old = |&id: &RuleId| book[id].source.is_chunk_without_digest(|origin| book.named(origin).is_some());
        let chunks: Vec<RuleId> = book.ids().filter(is_old).collect();
        if chunks.is_empty() {
            return;
        }
        self.sync_with_rules(kernel);
        let matches = kernel.every_match().filter(|matched| chunks.binary_search(&matched.rule).is_ok());
        let firings = matches.filter_map(|matched| kernel.matcher().mark_of(matched)?.instantiation);
        for firing in firings.filter(|&firing| !could_score_twice(kernel, firing)).collect::<Vec<_>>() {
            self.justify_by_own_match(kernel, firing);
        }
        let learned: FxHashSet<RuleId> = learner.learned().iter().copied().collect();
        for old in chunks {
            let KnownRule { source, provenance, .. } = kernel.rules()[old].clone();
            let chunk = Rule { chunk: Some(Box::default()), ..Rule::clone(&source) };
            kernel.remove_rule(old);
            if learned.contains(&old) {
                learner.add(kernel, chunk, provenance);
            } else {
                kernel.add_rule(chunk, provenance);
            }
        }
        // Removing a rule forgets which matches may yet return, but no rule has taken the place of another here.
        let retracted = std::mem::take(&mut self.recently_retracted);
        self.sync_with_rules(kernel);
        self.recently_retracted = retracted;
    }

    fn justify_by_own_match(&mut self, kernel: &mut Kernel, id: InstantiationId) {
        let (firing, mut wave) = (&kernel.tms().instantiations[id], new_wave());
        let level = firing.level;
        wave.add(kernel, firing.matched, level, Lifetime::WhileMatched);
        kernel.record(&mut wave, 0);
        let justification = outer_premises(kernel, wave.firings[0].node, level + 1);
        kernel.finish(&mut wave);
        self.hand_over(kernel, id, level, &justification);
    }

    /// Cancels the results of each firing in the wave that a chunk has already given.
    #[cold]
    pub(super) fn use_head_starts(&mut self, kernel: &Kernel) {
        for firing in &self.wave.firings {
            let effects = &mut self.wave.effects[firing.effects.clone()];
            let results = results_among(effects, firing.level, kernel.memory());
            let digest = digest_of_facts(results.iter().map(|&place| &effects[place]), firing.rule, kernel);
            let mut is_repeat = false;
            for start in &mut self.head_starts {
                if start.level < firing.level && (start.origin, Some(start.digest)) == (firing.rule, digest) {
                    start.times = start.times.saturating_sub(1);
                    is_repeat = true;
                }
            }
            if is_repeat {
                results.into_iter().for_each(|place| effects[place].change = Change::Done);
                self.head_starts.retain(|start| start.times > 0);
                // A chunk of this subgoal would lack them.
                self.chunker.note_disturbance();
            }
        }
    }
}

/// Whether a chunk's firing gives a score that its original gives too, or may yet give before the choice.
fn could_score_twice(kernel: &Kernel, id: InstantiationId) -> bool {
    let (tms, book) = (kernel.tms(), kernel.rules());
    let origin = book[tms.instantiations[id].rule].source.origins.first().and_then(|name| book.named(name));
    tms.claims_of(id).any(|claim| {
        let Claim::Preference(preference) = claim else { return false };
        let preference = tms.preference(preference);
        preference.kind == PreferenceKind::Score
            && (kernel.selection(preference.level).is_none()
                || tms.preferences(preference.level).any(|other| Some(tms.preference(other).rule) == origin))
    })
}

/// The places of the effects that reach above a level, with those that fill in the new objects that they nest.
fn results_among(effects: &[Effect], level: Level, memory: &WorkingMemory) -> Vec<usize> {
    let is_above = |&place: &usize| effects[place].change.level(memory).is_some_and(|changed| changed < level);
    let mut results: IndexSet<usize, FxBuildHasher> = (0..effects.len()).filter(is_above).collect();
    let mut next = 0;
    while let Some(&place) = results.get_index(next) {
        let values = match &effects[place].change {
            Change::Add((_, _, value)) => std::slice::from_ref(value),
            Change::Set(_, _, values) => values,
            _ => &[],
        };
        for object in values.iter().filter_map(|&value| new_object(value, memory)) {
            results.extend((0..effects.len()).filter(|&other| effects[other].change.object() == Some(object)));
        }
        next += 1;
    }
    results.into_iter().collect()
}

/// The object that a value is, if the wave has made it.
fn new_object(value: Value, memory: &WorkingMemory) -> Option<Place> {
    memory.place(value).filter(|&object| memory.anchor(object).is_none() && !memory[object].is_root)
}

/// The digest that format 1 has for the facts that these effects make.
fn digest_of_facts<'a>(effects: impl Iterator<Item = &'a Effect>, rule: RuleId, kernel: &Kernel) -> Option<u64> {
    let (memory, actions) = (kernel.memory(), &kernel.rules()[rule].rule.actions);
    let digest = |effect: &Effect| match (&effect.change, &actions.get(effect.action as usize)?.kind) {
        (&Change::Add((_, attribute, value)), ActionKind::Create { .. }) => {
            let value = if new_object(value, memory).is_some() { 0 } else { value.digest() };
            Some(mix(u64::from(attribute.0) << 32, value))
        }
        _ => None,
    };
    effects.filter_map(digest).reduce(u64::wrapping_add)
}
