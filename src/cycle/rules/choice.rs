//! Choosing an operator, and dropping it again.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::RulesCycle;
use super::agenda::Rank;
use super::decider::{Standing, decide};
use super::impasse::Stage;
use super::offer::Offer;
use crate::arena::Handle;
use crate::decide::{Ruling, Verdict};
use crate::history::{DecisionLog, Fate, History};
use crate::kernel::{Impasse, Kernel, Stop};
use crate::learn::chunk::Closure;
use crate::learn::{Learner, reward};
use crate::matcher::MatchRef;
use crate::memory::working::{ElementId, Level};
use crate::program::{PreferenceKind, TieBreaker};
use crate::support::BacktraceId;
use crate::value::Symbol;

/// Why the selected operator stays so.
#[derive(Clone, Debug)]
pub(super) struct Selection {
    /// The signatures of the matches that suggested it when it was selected.
    pub reasons: SmallVec<[u64; 2]>,
    /// The revision of the preferences at which it was last seen to stand.
    pub checked: u64,
}

/// A verdict, which stays good until the level's suggestions or preferences change.
#[derive(Clone, Debug)]
pub(super) struct Judgement {
    pub revision: u64,
    pub verdict: Verdict,
    pub standing: Standing,
}

impl RulesCycle {
    pub(super) fn judge(&mut self, kernel: &mut Kernel, level: Level) -> Result<&Judgement, Stop> {
        let revision = kernel.tms().revision(level);
        let judgement = match self.goal(level).judgement.take().filter(|judgement| judgement.revision == revision) {
            Some(judgement) => judgement,
            None => {
                let (mut verdict, standing) = decide(kernel, level, &[]);
                if verdict.outcome == Ruling::Tie {
                    self.break_tie(kernel, &mut verdict, &standing)?;
                }
                Judgement { revision, verdict, standing }
            }
        };
        Ok(self.goal(level).judgement.insert(judgement))
    }

    pub(super) fn break_tie(
        &mut self,
        kernel: &mut Kernel,
        verdict: &mut Verdict,
        standing: &Standing,
    ) -> Result<(), Stop> {
        for place in 0..kernel.settings().tie_breakers.len() {
            match kernel.settings().tie_breakers[place] {
                TieBreaker::Random => verdict.outcome = Ruling::Choice,
                breaker => {
                    let standings = self.standings(kernel, &verdict.operators, breaker)?;
                    let (best, mut standings) = (standings.iter().max(), standings.iter());
                    verdict.operators.retain(|_| standings.next() == best);
                }
            }
            if verdict.outcome == Ruling::Choice || verdict.operators.len() == 1 {
                verdict.outcome = Ruling::Choice;
                return Ok(());
            }
        }
        let indifferent: FxHashSet<_> = standing.indifferent.iter().collect();
        if verdict.operators.iter().all(|operator| indifferent.contains(operator)) {
            verdict.outcome = Ruling::Choice;
            verdict.decisive.push(PreferenceKind::Indifferent);
        }
        Ok(())
    }

    /// For each operator, how many others have a worse best suggesting match, by a tie breaker's measure.
    fn standings(
        &mut self,
        kernel: &mut Kernel,
        operators: &[ElementId],
        breaker: TieBreaker,
    ) -> Result<Vec<usize>, Stop> {
        match breaker {
            TieBreaker::Priority if have_one_priority(kernel, operators) => Ok(vec![0; operators.len()]),
            TieBreaker::Priority => self.standings_by(kernel, operators, |rank| rank.priority),
            TieBreaker::Specificity => self.standings_by(kernel, operators, |rank| rank.specificity),
            TieBreaker::Recency => self.standings_by(kernel, operators, |rank| rank.recency),
            TieBreaker::Random => Ok(Vec::new()),
        }
    }

    fn standings_by<T: Ord>(
        &mut self,
        kernel: &mut Kernel,
        operators: &[ElementId],
        measure: fn(Rank) -> T,
    ) -> Result<Vec<usize>, Stop> {
        let mut measures = Vec::with_capacity(operators.len());
        for &operator in operators {
            let matches = kernel.tms().holders(operator).map(|holder| holder.matched);
            let mut best = None;
            for matched in matches.filter(|&matched| has_rank(kernel, matched)).collect::<SmallVec<[_; 4]>>() {
                best = best.max(Some(measure(self.rank(kernel, matched)?)));
            }
            measures.push(best);
        }
        let mut sorted: Vec<_> = measures.iter().collect();
        sorted.sort_unstable();
        Ok(measures.iter().map(|own| sorted.partition_point(|&other| other < own)).collect())
    }

    /// At a tie or conflict, how each tie breaker orders all the suggestions. `None` if a priority is an error.
    pub(super) fn tie_breaker_ranks(
        &mut self,
        kernel: &mut Kernel,
        level: Level,
        impasse: Impasse,
    ) -> Option<Vec<usize>> {
        let mut ranks = Vec::new();
        if matches!(impasse, Impasse::Tie | Impasse::Conflict) {
            let (operators, descriptions) = (kernel.slot(level, Symbol::SUGGESTED), kernel.environment().descriptions);
            for breaker in kernel.settings().tie_breakers.clone() {
                ranks.extend(self.standings(kernel, &operators, breaker).ok()?);
            }
            kernel.environment_mut().descriptions = descriptions;
        }
        Some(ranks)
    }

    /// Whether a state has no operator, and the choice of one is clear.
    pub(super) fn can_choose(&mut self, kernel: &mut Kernel, level: Level) -> Result<bool, Stop> {
        Ok(kernel.selection(level).is_none() && self.judge(kernel, level)?.verdict.outcome == Ruling::Choice)
    }

    #[inline(never)]
    pub(super) fn choose_operator(
        &mut self,
        kernel: &mut Kernel,
        learner: &mut Learner,
        history: &mut History,
        level: Level,
    ) -> Result<(), Stop> {
        let offer = Offer::at(kernel, level);
        // The update is a step of its own, so that rules see the new scores before the choice is made.
        if offer.as_ref().is_some_and(|offer| !reward::update(kernel, level, Some(offer.best)).is_empty()) {
            return Ok(());
        }
        kernel.check_decisions()?;
        kernel.begin_cycle()?;
        self.make_choice(kernel, learner, history, level, offer)
    }

    pub(super) fn make_choice(
        &mut self,
        kernel: &mut Kernel,
        learner: &mut Learner,
        history: &mut History,
        level: Level,
        offer: Option<Offer>,
    ) -> Result<(), Stop> {
        let verdict = self.judge(kernel, level)?.verdict.clone();
        let pick = offer.map(|offer| offer.pick(kernel));
        let suggestion = match (&pick, &verdict.operators[..]) {
            (Some(pick), _) => pick.suggestion,
            (None, &[only]) => only,
            (None, several) => several[kernel.random().index(several.len())],
        };
        let operator = kernel.memory()[suggestion].value;
        self.select_operator(kernel, history, level, suggestion, &verdict, pick.as_ref().and_then(|pick| pick.luck));
        if let Some(pick) = pick.filter(|_| learner.is_on()) {
            reward::note_choice(kernel, level, pick.weights);
        }
        if self.goal(level).stage != Stage::Clear && learner.review_choice(kernel, level, operator) {
            self.sync_with_rules(kernel);
        }
        Ok(())
    }

    pub(super) fn select_operator(
        &mut self,
        kernel: &mut Kernel,
        history: &mut History,
        level: Level,
        suggestion: ElementId,
        verdict: &Verdict,
        luck: Option<Fate>,
    ) {
        if history.is_on() {
            let mut decision = DecisionLog::of_choice(kernel, level, verdict, suggestion);
            if let Some(luck) = luck {
                decision.note_luck(luck);
            }
            history.log_decision(self.with_tie_breakers(kernel, decision), kernel);
        }
        let (operator, node) = (kernel.memory()[suggestion].value, record_choice(kernel, suggestion, level, verdict));
        kernel.count_decision();
        kernel.checkpoint();
        self.last_operator = operator.as_object();
        if self.chunker.is_tracing() {
            self.chunker.note_choice(level, operator, kernel);
        }
        self.close_subgoals_below(kernel, history, level, Closure::Resolved);
        let reasons = kernel.tms().holders(suggestion).map(|holder| holder.signature).collect();
        kernel.select(level, Symbol::DOING, operator, node);
        kernel.pass_time(level, kernel.settings().decision_time);
        self.goal(level).selected = Some(Selection { reasons, checked: kernel.tms().revision(level) });
        self.goal(level).is_idle = true;
    }

    /// Updates the last choices if the run has ended. One that is cut short, or goes wrong, may yet go on.
    pub(super) fn note_stop(&mut self, kernel: &mut Kernel, stop: &Stop) {
        self.is_settled &= kernel.weights().credits.is_empty();
        match stop {
            Stop::Halted | Stop::Failed(_) => reward::conclude(kernel),
            Stop::Quiet => reward::conclude_for_now(kernel),
            _ => {}
        }
    }

    /// Whether a match that suggested the selected operator still holds, and it is not dismissed.
    pub(super) fn selection_stands(&mut self, kernel: &mut Kernel, level: Level) -> Result<bool, Stop> {
        let (Some(selection), Some(element)) = (&mut self.goal(level).selected, kernel.selection(level)) else {
            return Ok(true);
        };
        let (revision, operator) = (kernel.tms().revision(level), kernel.memory()[element].value);
        if std::mem::replace(&mut selection.checked, revision) == revision {
            return Ok(true);
        }
        let Some(suggestion) = kernel.find(level, Symbol::SUGGESTED, operator) else { return Ok(false) };
        if !kernel.tms().holders(suggestion).any(|holder| selection.reasons.contains(&holder.signature)) {
            return Ok(false);
        }
        let is_dismissed = kernel.find(level, Symbol::DISMISSED, operator).is_some();
        Ok(!is_dismissed || self.judge(kernel, level)?.standing.viable.contains(&suggestion))
    }
}

/// After a stop in the middle of matching, a suggestion may still be held by a match that has ended.
pub(super) fn has_rank(kernel: &Kernel, matched: MatchRef) -> bool {
    !matched.is_justification() && kernel.matcher().holds(matched)
}

/// Whether only rules with the same constant priority suggest these operators, as is usual.
fn have_one_priority(kernel: &Kernel, operators: &[ElementId]) -> bool {
    let mut common = None;
    operators.iter().all(|&operator| {
        let mut holders = kernel.tms().holders(operator).peekable();
        holders.peek().is_some()
            && holders.all(|holder| {
                let known = &kernel.rules()[holder.rule];
                let own = (known.stage, known.priority);
                !holder.matched.is_justification() && known.priority.is_some() && *common.get_or_insert(own) == own
            })
    })
}

/// The backtrace node behind a selection in a subgoal, with the preferences that decided it.
fn record_choice(kernel: &mut Kernel, suggestion: ElementId, level: Level, verdict: &Verdict) -> Option<BacktraceId> {
    let node = kernel.record_role(suggestion, level, Symbol::DOING)?;
    let (tms, mut preferences) = (kernel.tms(), verdict.used(kernel, level).collect::<Vec<_>>());
    preferences.retain(|&preference| tms.preference_support(preference).node.is_some());
    preferences.sort_by_cached_key(|&preference| {
        tms.nodes[tms.preference_support(preference).node].premises.iter().map(|it| it.tag).collect::<Vec<_>>()
    });
    kernel.add_reasons(node, &preferences);
    Some(node)
}
