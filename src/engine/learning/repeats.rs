//! Keeping a learned rule and the rule that it came from, or two rules learned from one, from adding a fact twice.
//!
//! They are different ways to the same conclusion. So while a state's operator or impasse lasts, a new fact is added as
//! often as any one of them would add it, not as often as all of them together would.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::arena::mix;
use crate::engine::Engine;
use crate::engine::firing::Change;
use crate::matcher::RuleId;
use crate::memory::working::Place;
use crate::program::ActionKind;

/// For an original rule and a digest of the facts that it adds: how often each rule has wanted to add them.
pub(in crate::engine) type Additions = FxHashMap<(RuleId, u64), SmallVec<[(RuleId, u32); 2]>>;

impl Engine {
    /// Cancels the results of a lasting member of the wave, if another way to them has been taken already.
    pub(in crate::engine) fn skip_if_repeated(&mut self, member: usize) {
        let member = &self.wave.members[member];
        let (rule, level, origin) = (member.rule, member.level, self.rules.origin(member.rule));
        let states = level + u32::from(origin != rule);
        let is_result = |change: &Change| change.level(&self.memory).is_some_and(|changed| changed < states);
        let (effects, actions) = (&mut self.wave.effects[member.effects.clone()], &self.rules[rule].rule.actions);
        let made = |object: Place| self.memory[object].born > self.wave.began && !self.memory[object].is_root;
        let mut digest = None;
        for effect in effects.iter().filter(|effect| is_result(&effect.change)) {
            if let (Change::Add((_, attribute, value)), ActionKind::Create { .. }) =
                (&effect.change, &actions[effect.action as usize].kind)
            {
                let value = if self.memory.place(*value).is_some_and(made) { 0 } else { value.digest() };
                digest = Some(mix(u64::from(attribute.0) << 32, value).wrapping_add(digest.unwrap_or(0)));
            }
        }
        let Some(digest) = digest else { return };
        let mut is_repeat = false;
        for (state, goal) in (0..states).zip(&mut self.goals) {
            let way = if state == level { rule } else { origin };
            let counts = goal.select.additions.entry((origin, digest)).or_default();
            let own = counts.iter().position(|&(other, _)| other == way).unwrap_or_else(|| {
                counts.push((way, 0));
                counts.len() - 1
            });
            counts[own].1 += 1;
            is_repeat |= counts.iter().any(|&(other, times)| other != way && times >= counts[own].1);
        }
        if is_repeat {
            effects
                .iter_mut()
                .filter(|effect| is_result(&effect.change))
                .for_each(|effect| effect.change = Change::Done);
        }
    }
}
