//! The waves of one phase.

use super::GoalState;
use crate::arena::Handle;
use crate::engine::firing::Change;
use crate::engine::{Engine, EventKind, Stop};
use crate::matcher::MatchRef;
use crate::memory::working::Level;
use crate::program::ActionKind;
use crate::support::{Firing, FiringId};

/// What a state has to do next. Holding rules settle before any operator is applied.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Activity {
    Holding,
    Lasting,
}

impl GoalState {
    fn queue(&self, activity: Activity) -> &[MatchRef] {
        if activity == Activity::Lasting { &self.lasting } else { &self.holding }
    }
}

impl Engine {
    pub(super) fn run_phase(&mut self, applies: bool) -> Result<(), Stop> {
        let mut previous: Option<(Level, Activity)> = None;
        for _ in 0..self.environment.settings().waves_per_phase {
            let Some((level, activity)) = self.next_activity(0, applies) else {
                self.keep_consistent(self.bottom());
                if applies || self.next_activity(0, applies).is_none() {
                    return Ok(());
                }
                continue;
            };
            // A state's choice is looked at again whenever its holding rules have settled.
            let settled = match previous {
                Some((before, _)) if before < level => Some(before),
                Some((before, _)) if !applies && before > level => Some(level),
                Some((_, Activity::Holding)) if activity == Activity::Lasting => Some(level),
                _ => None,
            };
            if settled.is_some_and(|settled| !self.keep_consistent(settled)) {
                return Ok(());
            }
            previous = Some((level, activity));
            self.fire_wave(level, activity)?;
            if self.requested_stop.is_some() {
                return Ok(());
            }
        }
        Ok(())
    }

    /// The highest state, from this level down, with something to do.
    #[inline]
    fn next_activity(&mut self, from: Level, applies: bool) -> Option<(Level, Activity)> {
        let matcher = &self.matcher;
        let has_ready = |matches: &mut Vec<_>| {
            while matches.pop_if(|matched| !matcher.is_ready(*matched)).is_some() {}
            !matches.is_empty()
        };
        (from..).zip(self.goals.iter_mut().skip(from as usize)).find_map(|(level, goal)| {
            if !goal.phases.ended.is_empty() || !goal.phases.waiting.is_empty() || has_ready(&mut goal.phases.holding) {
                return Some((level, Activity::Holding));
            }
            (applies && has_ready(&mut goal.phases.lasting)).then_some((level, Activity::Lasting))
        })
    }

    /// Fires a state's matches and, with them, those of deeper states that change nothing a higher one is busy with.
    fn fire_wave(&mut self, highest: Level, activity: Activity) -> Result<(), Stop> {
        let outcome = self.gather_wave(highest, activity);
        if outcome.is_ok() {
            self.commit_wave();
        }
        self.end_wave();
        let mut ended = self.goal(highest).phases.take_retractions();
        ended.drain(..).for_each(|firing| self.retract(firing));
        self.goal(highest).phases.ended = ended;
        for GoalState { ended, waiting, .. } in
            self.goals[highest as usize + 1..].iter_mut().map(|goal| &mut goal.phases)
        {
            ended.retain(|&id| {
                let firing = &self.ledger.firings[id];
                !firing.matched.rule.is_some() || *waiting.entry(firing.signature).or_insert(id) != id
            });
        }
        self.update_memory();
        outcome.and_then(|()| self.check_size())
    }

    fn gather_wave(&mut self, highest: Level, activity: Activity) -> Result<(), Stop> {
        let mut busy = None;
        for level in highest..=self.bottom() {
            let mut had_any = level == highest;
            // A chunk that is learned here may match here too, and then it joins the wave.
            loop {
                let (first, learned) = (self.wave.members.len(), self.learning.learned.len());
                self.make_room(|engine| engine.goals[level as usize].phases.queue(activity), true)?;
                had_any |= self.enlist_level(level, activity, busy);
                self.prepare_from(first, level)?;
                if self.learning.learned.len() == learned {
                    break;
                }
                self.queue_for_phases();
            }
            busy = if had_any { Some(level) } else { busy };
        }
        Ok(())
    }

    /// Works out the effects of the newest members, and the justifications of their results.
    #[inline]
    fn prepare_from(&mut self, first: usize, level: Level) -> Result<(), Stop> {
        let fired = first..self.wave.members.len();
        fired.clone().try_for_each(|member| self.evaluate(member))?;
        if level > 0 {
            for member in fired {
                self.record(member);
                self.justify(member);
            }
            (first..self.wave.members.len()).for_each(|member| self.watch_premises(member));
        }
        Ok(())
    }

    /// Says whether the state had any match, enlisted or put off.
    fn enlist_level(&mut self, level: Level, activity: Activity, busy: Option<Level>) -> bool {
        let queue = |goal: &mut GoalState| {
            std::mem::take(if activity == Activity::Lasting { &mut goal.lasting } else { &mut goal.holding })
        };
        let (mut matches, first) = (queue(&mut self.goal(level).phases), self.wave.members.len());
        matches.retain(|&matched| {
            if !self.matcher.is_ready(matched) {
                return false;
            }
            self.enlist(matched, level, activity == Activity::Lasting);
            let must_wait = busy.is_some_and(|busy| self.last_member_changes(busy));
            if must_wait {
                self.wave.members.pop();
            }
            must_wait
        });
        self.wave.sort_from(first);
        // Soar promises no order, but it tends to fire the newest rule first.
        self.wave.members[first..].reverse();
        let had_any = !matches.is_empty() || self.wave.members.len() > first;
        let goal = &mut self.goal(level).phases;
        *(if activity == Activity::Lasting { &mut goal.lasting } else { &mut goal.holding }) = matches;
        had_any
    }

    fn last_member_changes(&self, level: Level) -> bool {
        let Some(member) = self.wave.members.last() else { return false };
        let bindings = &self.wave.bindings[member.bindings.clone()];
        self.rules[member.rule].rule.actions.iter().any(|action| match &action.kind {
            ActionKind::Add { object, .. }
            | ActionKind::Remove { object, .. }
            | ActionKind::Prefer { goal: object, .. } => {
                self.memory.level(object.value(bindings)).is_some_and(|changed| changed <= level)
            }
            _ => false,
        })
    }

    fn commit_wave(&mut self) {
        self.commit_removals();
        for member in 0..self.wave.members.len() {
            self.commit(member);
        }
        for member in 0..self.wave.members.len() {
            if self.wave.members[member].matched.rule.is_some() {
                self.emit(self.wave.members[member].level, |engine| engine.describe_firing(member));
                self.commit_outside_memory(member);
            }
        }
    }

    /// Makes a subgoal depend on the outer premises of a lasting change to its own objects.
    fn watch_premises(&mut self, member: usize) {
        let member = &self.wave.members[member];
        let is_local =
            |change: &Change| matches!(change, Change::Add(_)) && change.level(&self.memory) == Some(member.level);
        if member.lasts
            && member.record.is_some()
            && self.wave.effects[member.effects.clone()].iter().any(|effect| is_local(&effect.change))
        {
            self.phases.dependencies.add(
                self.goals[member.level as usize].object,
                member.record,
                &mut self.ledger.records,
                &self.memory,
            );
        }
    }

    fn retract(&mut self, firing: FiringId) {
        let Firing { matched, guard, .. } = self.ledger.firings[firing];
        if !matched.rule.is_some() {
            self.matcher.unpin(matched, guard, &self.memory);
        }
        self.ledger.retract(firing, &mut self.memory);
    }

    /// Brings working memory and the matcher up to date, and closes any subgoal that has lost a premise.
    pub(super) fn update_memory(&mut self) {
        loop {
            while let Some(firing) = self.phases.homeless.pop() {
                self.retract(firing);
            }
            self.ledger.sweep(&mut self.memory, false, &mut self.select.unproven);
            self.select.unproven.clear();
            if self.drop_withdrawn_operator() {
                continue;
            }
            if self.memory.needs_collecting() {
                self.memory.collect();
            }
            self.sync();
            match self.phases.undermined.take() {
                Some(level) if level <= self.bottom() => self.remove_substates_below(level - 1),
                _ if self.phases.homeless.is_empty() => return,
                _ => {}
            }
        }
    }

    pub(super) fn remove_substates_below(&mut self, level: Level) {
        while self.bottom() > level {
            self.emit(self.bottom(), |_| EventKind::SubgoalClosed);
            let ended = self.pop_goal().map(|mut goal| goal.phases.take_retractions());
            self.phases.homeless.extend(ended.into_iter().flatten());
        }
    }
}
