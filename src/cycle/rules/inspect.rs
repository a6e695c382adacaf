//! What a debugger asks of the cycle, between two of its steps.

use super::RulesCycle;
use super::agenda::Rank;
use super::choice::has_rank;
use crate::history::{DecisionLog, Fate, History};
use crate::kernel::{Kernel, Lifetime, Stop};
use crate::learn::Learner;
use crate::matcher::{MatchRef, RuleId};
use crate::memory::working::Level;
use crate::program::{Persistence, TieBreaker};

/// A match that has not fired yet.
#[derive(Clone, Debug)]
pub(crate) struct Waiting {
    pub matched: MatchRef,
    pub level: Level,
    /// Whether it applies the selected operator, and so fires before the others, together with its like.
    pub applies: bool,
    /// `None` where the order does not go by rank, or its priority is an error.
    pub rank: Option<Rank>,
}

impl RulesCycle {
    pub(in crate::cycle) fn rank_waiting(&mut self, kernel: &mut Kernel, matches: &mut [Waiting]) {
        for waiting in matches {
            let known = &kernel.rules()[waiting.matched.rule];
            match known.persistence {
                Persistence::Lasting if known.tests.doing => waiting.applies = true,
                Persistence::Lasting => waiting.rank = self.rank(kernel, waiting.matched).ok(),
                _ => {}
            }
        }
    }

    pub(in crate::cycle) fn present_decision(&mut self, kernel: &mut Kernel, level: Level) -> Option<DecisionLog> {
        let verdict = &self.judge(kernel, level).ok()?.verdict;
        let decision = DecisionLog::of_present(kernel, level, verdict);
        Some(self.with_tie_breakers(kernel, decision))
    }

    /// Says which tie breaker put out each operator that no preference did.
    pub(super) fn with_tie_breakers(&mut self, kernel: &mut Kernel, mut decision: DecisionLog) -> DecisionLog {
        let contenders = &mut decision.contenders;
        let Some(left) = contenders.iter().position(|contender| contender.fate == Fate::Left) else { return decision };
        for loser in 0..contenders.len() {
            if contenders[loser].fate != Fate::TieBroken(None) {
                continue;
            }
            let sides = [loser, left].map(|side| -> Vec<Rank> {
                let matches = contenders[side].suggestions.iter().filter_map(|source| Some(source.holder?.matched));
                matches.filter_map(|it| has_rank(kernel, it).then(|| self.rank(kernel, it).ok())?).collect()
            });
            let breaker = kernel.settings().tie_breakers.iter().copied().find(|breaker| match breaker {
                TieBreaker::Priority => differ(&sides, |rank| rank.priority),
                TieBreaker::Specificity => differ(&sides, |rank| rank.specificity),
                TieBreaker::Recency => differ(&sides, |rank| rank.recency.clone()),
                TieBreaker::Random => false,
            });
            contenders[loser].fate = Fate::TieBroken(breaker);
        }
        decision
    }

    /// Fires all of a lasting rule's matches together, out of turn. Returns how many there were.
    pub fn fire_out_of_turn(
        &mut self,
        kernel: &mut Kernel,
        learner: &mut Learner,
        history: &mut History,
        rule: RuleId,
    ) -> Result<usize, Stop> {
        kernel.complete_matches();
        self.sync(kernel);
        for matched in kernel.matcher().matches(rule) {
            self.wave.add(kernel, matched, kernel.level_of(matched), Lifetime::UntilRemoved);
        }
        self.sort_wave(kernel);
        let matches = self.wave.firings.len();
        let outcome = if matches == 0 { kernel.check_conditions() } else { self.execute(kernel, learner, history) };
        self.note_lasting_change();
        learner.note_outside_change();
        outcome
            .and(kernel.take_requested_stop().map_or(Ok(matches), Err))
            .inspect_err(|stop| self.note_stop(kernel, stop))
    }
}

fn differ<T: Ord>([one, other]: &[Vec<Rank>; 2], measure: fn(&Rank) -> T) -> bool {
    one.iter().map(measure).max() != other.iter().map(measure).max()
}
