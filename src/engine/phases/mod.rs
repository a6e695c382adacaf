//! Soar's decision cycle: apply, propose, decide. Rules fire in waves, the highest state with anything to do first.

mod context;
mod saved;
mod support;
mod waves;

pub(super) use saved::PhasesForm;
pub(crate) use support::Support;

use rustc_hash::FxHashMap;

use super::{Engine, Stop};
use crate::arena::Handle;
use crate::decide::Verdict;
use crate::matcher::{Mark, MatchRef};
use crate::memory::working::{ElementId, Level, Tag};

use crate::support::{Dependencies, FiringId};

#[derive(Clone, Debug, Default)]
pub(super) struct State {
    dependencies: Dependencies,
    /// The highest subgoal whose lasting facts have lost an outer premise.
    undermined: Option<Level>,
    /// Firings whose state has gone.
    homeless: Vec<FiringId>,
    pub interrupted: bool,
    /// The phase that comes next.
    phase: Phase,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Propose,
    Decide,
    Apply,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct GoalState {
    holding: Vec<MatchRef>,
    lasting: Vec<MatchRef>,
    ended: Vec<FiringId>,
    /// Firings that ended while a higher state was busy, by signature. They are still to be retracted.
    waiting: FxHashMap<u64, FiringId>,
    pub selected: Option<ElementId>,
    /// A verdict, with the revision of the preferences that it is good for.
    verdict: Option<(u64, Verdict)>,
    /// The revision of the preferences above that its items were listed from.
    listed: Option<u64>,
    /// The element that suggested the selected operator.
    suggestion: (ElementId, Tag),
    /// The revision of its preferences when it last opened a substate.
    opened_at: u64,
    superstate: ElementId,
}

impl GoalState {
    fn take_retractions(&mut self) -> Vec<FiringId> {
        let mut ended = std::mem::take(&mut self.ended);
        if !self.waiting.is_empty() {
            ended.extend(std::mem::take(&mut self.waiting).into_values());
        }
        ended
    }
}

impl Engine {
    /// Runs up to the next decision and makes it. Like Soar, a run that is cut short stops before applying it.
    pub(super) fn decision_cycle(&mut self) -> Result<(), Stop> {
        self.check_decisions()?;
        self.begin_cycle()?;
        self.sync();
        loop {
            let phase = self.phases.phase;
            match phase {
                Phase::Propose => self.run_phase(false).map(|()| self.phases.phase = Phase::Decide)?,
                Phase::Decide => self.decide().map(|()| self.phases.phase = Phase::Apply)?,
                Phase::Apply => self.run_phase(true).map(|()| self.phases.phase = Phase::Propose)?,
            }
            let interrupted = std::mem::take(&mut self.phases.interrupted);
            if let Some(stop) = self.requested_stop.take().or(interrupted.then_some(Stop::Halted)) {
                return Err(stop);
            }
            if phase == Phase::Decide {
                return Ok(());
            }
        }
    }

    #[inline]
    pub(super) fn note_undermined_subgoal(&mut self) {
        if self.environment.settings().semantics.stale_facts_close_subgoals
            && let Some(level) = self.phases.dependencies.undermined(&self.memory)
        {
            self.phases.undermined = Some(self.phases.undermined.map_or(level, |other| other.min(level)));
        }
    }

    /// A match that comes back before its firing has been retracted takes that firing over, and does not fire.
    fn revive(&mut self, matched: MatchRef, level: Level) -> bool {
        let (mut bindings, mut elements) = (Vec::new(), Vec::new());
        self.matcher.read(matched, &self.memory, &mut bindings, &mut elements);
        let (signature, _) = super::firing::identify(&self.rules[matched.rule], &bindings, &elements, &self.memory);
        let Some(firing) = self.goal(level).phases.waiting.remove(&signature) else { return false };
        self.ledger.firings[firing].matched = matched;
        self.matcher.set_mark(matched, Some(Mark { firing: firing.0, signature }));
        true
    }

    /// Sorts the matcher's news by state and by support.
    #[inline]
    pub(super) fn queue_for_phases(&mut self) {
        for Mark { firing, .. } in self.matcher.vanished().drain(..) {
            if let Some(firing) = FiringId(firing).get() {
                let goal = self.goals.get_mut(self.ledger.firings[firing].level as usize);
                goal.map_or(&mut self.phases.homeless, |goal| &mut goal.phases.ended).push(firing);
            }
        }
        let mut appeared = std::mem::take(self.matcher.appeared());
        for matched in appeared.drain(..) {
            if !self.matcher.is_ready(matched) {
                continue;
            }
            let (level, known) = (self.level_of(matched), &self.rules[matched.rule]);
            let lasts = self.lasts(matched, level);
            self.phases.interrupted |= self.environment.settings().breakpoints.contains(&known.rule.name);
            if !lasts && !self.goals[level as usize].phases.waiting.is_empty() && self.revive(matched, level) {
                continue;
            }
            let goal = &mut self.goals[level as usize].phases;
            if lasts { &mut goal.lasting } else { &mut goal.holding }.push(matched);
        }
        *self.matcher.appeared() = appeared;
    }
}
