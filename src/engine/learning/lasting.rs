//! Learning from lasting results, as they are made.
//!
//! A chunk can end an impasse before its subgoal has opened. So a result is learned only if those that come with it and
//! before it are too, or it waits for them.

use super::results::Lesson;
use crate::engine::firing::{Change, Member};
use crate::engine::history::Story;
use crate::engine::{Engine, EventKind};
use crate::learn::subgoal::Conclusion;
use crate::matcher::RuleId;
use crate::memory::working::{Level, Tag};
use crate::program::{ActionKind, Rule};
use crate::support::Bar;

/// A rule that is sound only if its result ends the impasse, which shows once matching has settled.
#[derive(Clone, Debug)]
pub(super) struct Trial {
    origin: RuleId,
    subgoal: Level,
    made: Tag,
    rule: Rule,
    story: Option<Story>,
}

/// What one member of the wave does above one subgoal.
struct Outcome {
    origin: RuleId,
    /// Places among the wave's effects.
    effects: Vec<usize>,
    creates: bool,
    follows_unlearned: bool,
    lesson: Result<Lesson, Bar>,
    story: Option<Story>,
}

impl Engine {
    /// Learns from the wave before it is committed. Returns what there is to tell.
    pub(in crate::engine) fn learn_from_lasting_results(&mut self) -> Vec<EventKind> {
        let mut events = Vec::new();
        for subgoal in (1..=self.wave.members[0].level).rev() {
            let is_learning = self.learns_from_subgoal(subgoal);
            if !is_learning && self.rules.with_origins.is_empty() {
                break;
            }
            let outcomes: Vec<_> =
                (0..self.wave.members.len()).filter_map(|member| self.outcome(member, subgoal)).collect();
            if outcomes.is_empty() {
                break;
            }
            let is_whole = outcomes.iter().all(|outcome| outcome.lesson.is_ok() && !outcome.follows_unlearned);
            let is_on_trial = outcomes.iter().flat_map(|outcome| &outcome.lesson).any(|lesson| lesson.may_recur);
            for mut outcome in outcomes {
                let (origin, story, made) = (outcome.origin, outcome.story.take(), self.memory.now());
                let known = outcome.lesson.as_ref().ok().and_then(|lesson| self.equal_rule(&lesson.rule).0);
                match (&outcome.lesson, known) {
                    (Ok(lesson), Some(known)) => self.share_work(known, lesson, &outcome),
                    _ if !is_learning => {}
                    (Ok(Lesson { rule, .. }), None) if is_whole && is_on_trial => {
                        self.learning.trials.push(Trial { origin, subgoal, made, rule: rule.clone(), story });
                    }
                    (Ok(lesson), None) if is_whole => {
                        let (id, event) = self.add_chunk(&lesson.rule, story);
                        events.extend(event);
                        self.share_work(id, lesson, &outcome);
                    }
                    (lesson, _) => {
                        let bar = lesson.as_ref().err().copied().unwrap_or(Bar::AfterUnlearned);
                        events.extend(self.is_watched().then(|| self.not_learned(origin, bar.reason())));
                        self.goal(subgoal).select.unlearned = Some(made);
                    }
                }
            }
        }
        events
    }

    fn outcome(&mut self, member: usize, subgoal: Level) -> Option<Outcome> {
        let Member { rule: origin, record, effects: all, .. } = self.wave.members[member].clone();
        let change = |effect: &usize| &self.wave.effects[*effect].change;
        let is_result = |effect: &usize| change(effect).level(&self.memory).is_some_and(|changed| changed < subgoal);
        let effects: Vec<usize> = all.clone().filter(is_result).collect();
        if effects.is_empty() {
            return None;
        }
        let ends_run = all.filter(|effect| matches!(change(effect), Change::Halt | Change::Fail(_)));
        let conclusions: Vec<_> = (effects.iter().copied().chain(ends_run))
            .map(|effect| Conclusion { record, action: self.wave.effects[effect].action as usize })
            .collect();
        let actions = &self.rules[origin].rule.actions;
        let creates = conclusions.iter().any(|result| matches!(actions[result.action].kind, ActionKind::Create { .. }));
        let (trace, impasse) = self.trace_with_impasse(record, subgoal);
        let newest = trace.grounds.iter().map(|&cited| trace.premise(cited, &self.ledger.records).tag).max();
        let unlearned = self.goal(subgoal).select.unlearned;
        let lesson = self.lesson(&trace, &conclusions);
        let story = lesson.is_ok().then(|| self.story_of(&trace)).flatten();
        self.ledger.records.release(impasse);
        let follows_unlearned = unlearned.is_some() && newest <= unlearned;
        Some(Outcome { origin, effects, creates, follows_unlearned, lesson, story })
    }

    /// Keeps a learned rule and its subgoal from both giving a result.
    fn share_work(&mut self, known: RuleId, lesson: &Lesson, outcome: &Outcome) {
        match self.match_like(known, &lesson.rule, &lesson.bindings) {
            Some(matched) if self.matcher.is_ready(matched) => self.refract(matched),
            // New facts are counted instead: one match of a learned rule can stand for several of its original.
            Some(_) if !outcome.creates => {
                outcome.effects.iter().for_each(|&effect| self.wave.effects[effect].change = Change::Done);
            }
            _ => {}
        }
    }

    #[inline]
    pub(in crate::engine) fn end_trials(&mut self, has_run_ended: bool) {
        if !self.learning.trials.is_empty() {
            std::mem::take(&mut self.learning.trials)
                .into_iter()
                .for_each(|trial| self.end_trial(trial, has_run_ended));
        }
    }

    #[cold]
    fn end_trial(&mut self, Trial { origin, subgoal, made, rule, story }: Trial, has_run_ended: bool) {
        if has_run_ended || self.bottom() < subgoal {
            let (_, event) = self.add_chunk(&rule, story);
            event.into_iter().for_each(|event| self.emit(subgoal.min(self.bottom()), |_| event));
        } else {
            self.goal(subgoal).select.unlearned = Some(made);
            self.emit(subgoal, |engine| engine.not_learned(origin, Bar::Recurrence.reason()));
        }
    }
}
