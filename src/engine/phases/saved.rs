//! The saved form of Soar's cycle. Its queues are saved, since a match's support is settled when it appears.

use serde::{Deserialize, Serialize};

use super::{GoalState, Phase, State};
use crate::arena::Handle;
use crate::engine::saved::{MatchForm, Restorer, Saver, VerdictForm};
use crate::memory::working::{ElementId, Level, Tag};
use crate::program::saved::{Form, Restored, Saved, ensure, restore, saved_enum};
use crate::value::ObjectId;

#[derive(Serialize, Deserialize)]
pub(in crate::engine) struct PhasesForm {
    goals: Vec<GoalForm>,
    next_phase: PhaseForm,
    /// Outer elements, each with the highest subgoal that has to close if it goes.
    dependencies: Form<Vec<(Tag, ObjectId)>>,
    undermined: Option<Level>,
    homeless: Vec<usize>,
    is_interrupted: bool,
}

saved_enum!(Phase as PhaseForm { Propose, Decide, Apply });

#[derive(Serialize, Deserialize)]
struct GoalForm {
    holding: Vec<MatchForm>,
    lasting: Vec<MatchForm>,
    ended: Vec<usize>,
    /// Firings that ended while a higher state was busy.
    waiting: Vec<usize>,
    selected: Option<Tag>,
    suggestion: Option<Tag>,
    superstate: Option<Tag>,
    verdict: Option<VerdictForm>,
    are_items_listed: bool,
    /// Whether its preferences have changed since it last opened a substate.
    has_news: bool,
}

impl PhasesForm {
    pub fn of(saver: &Saver<'_>) -> Self {
        let (engine, memory) = (saver.engine, &saver.engine.memory);
        let State { dependencies, undermined, homeless, interrupted, phase } = &engine.phases;
        let elements = memory.objects().flat_map(|object| memory.elements_of(object));
        let dependencies: Vec<_> =
            elements.filter_map(|element| Some((memory[element].tag, dependencies.dependant.get(element)?))).collect();
        Self {
            goals: (0..).zip(&engine.goals).map(|(level, goal)| GoalForm::of(&goal.phases, level, saver)).collect(),
            next_phase: phase.save(&engine.environment.symbols),
            dependencies: dependencies.save(&engine.environment.symbols),
            undermined: *undermined,
            homeless: saver.firings(homeless),
            is_interrupted: *interrupted,
        }
    }

    pub fn restore(self, restorer: &mut Restorer<'_>) -> Restored<()> {
        ensure(self.goals.len() == restorer.engine.goals.len(), "its lists of goals differ in length")?;
        ensure(self.undermined != Some(0), "its top state is to be closed")?;
        let mut state = State {
            undermined: self.undermined,
            homeless: restorer.firings(&self.homeless)?,
            interrupted: self.is_interrupted,
            phase: restore(self.next_phase, restorer.names)?,
            ..State::default()
        };
        for (tag, subgoal) in restore::<Vec<(Tag, ObjectId)>>(self.dependencies, restorer.names)? {
            *state.dependencies.dependant.entry(restorer.tags.element(tag)?) = Some(subgoal);
        }
        restorer.engine.phases = state;
        for (level, form) in (0..).zip(self.goals) {
            restorer.engine.goals[level as usize].phases = form.restore(level, restorer)?;
        }
        Ok(())
    }
}

impl GoalForm {
    fn of(goal: &GoalState, level: Level, saver: &Saver<'_>) -> Self {
        let GoalState {
            holding,
            lasting,
            ended,
            waiting,
            selected,
            verdict,
            listed,
            suggestion,
            opened_at,
            superstate,
        } = goal;
        let memory = &saver.engine.memory;
        let mut waiting: Vec<_> = waiting.values().map(|&firing| saver.firing(firing)).collect();
        waiting.sort_unstable();
        let verdict = verdict.as_ref().filter(|(revision, _)| saver.is_current(level, *revision));
        Self {
            holding: saver.matches(holding),
            lasting: saver.matches(lasting),
            ended: saver.firings(ended),
            waiting,
            selected: selected.and_then(|selected| memory.live_tag(selected)),
            suggestion: memory.still_has(suggestion.0, suggestion.1).then_some(suggestion.1),
            superstate: memory.live_tag(*superstate),
            verdict: verdict.map(|(_, verdict)| saver.verdict(verdict)),
            are_items_listed: listed.is_some_and(|revision| saver.is_current(level - 1, revision)),
            has_news: !saver.is_current(level, *opened_at),
        }
    }

    fn restore(self, level: Level, restorer: &Restorer<'_>) -> Restored<GoalState> {
        let element = |tag: Option<Tag>| tag.map(|tag| restorer.tags.element(tag)).transpose();
        let verdict = self.verdict.map(|verdict| restorer.verdict(verdict)).transpose()?;
        let signed = |firing| (restorer.engine.ledger.firings[firing].signature, firing);
        // A rule can remove a substate's link to its superstate, and the records of its items still need a premise.
        let stand_in = if level == 0 { ElementId::NONE } else { ElementId::at(0) };
        Ok(GoalState {
            holding: restorer.matches(&self.holding)?,
            lasting: restorer.matches(&self.lasting)?,
            ended: restorer.firings(&self.ended)?,
            waiting: restorer.firings(&self.waiting)?.into_iter().map(signed).collect(),
            selected: element(self.selected)?,
            verdict: verdict.map(|verdict| (restorer.revision(level, true), verdict)),
            listed: level.checked_sub(1).filter(|_| self.are_items_listed).map(|above| restorer.revision(above, true)),
            suggestion: (element(self.suggestion)?.unwrap_or_default(), self.suggestion.unwrap_or_default()),
            opened_at: restorer.revision(level, !self.has_news),
            superstate: element(self.superstate)?.unwrap_or(stand_in),
        })
    }
}
