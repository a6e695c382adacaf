//! Impasses: the steps that meet one, and noticing that one is gone.

use super::choice::Judgement;
use super::offer::has_weights;
use super::{GoalState, RulesCycle};
use crate::decide::Ruling;
use crate::history::History;
use crate::kernel::{EventKind, Impasse, Kernel, Stop};
use crate::learn::Learner;
use crate::learn::chunk::Closure;
use crate::memory::working::{Attribute, ElementId, Level, WorkingMemory};
use crate::program::Diagnostic;
use crate::value::{Symbol, Value};

/// How far a state has got with its present impasse. It goes back to `Clear` when the operator then chosen is dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Stage {
    #[default]
    Clear,
    /// The rules that test `candidate` have their turn.
    Candidates,
    /// The impasse has been counted, and episodes have been recalled.
    Counted,
    /// The rules that test `stuck` have their turn. It holds the count of lasting changes when it was last confirmed.
    Stuck(u64),
}

impl RulesCycle {
    /// Makes the highest change to the goal stack that the settled state calls for, and says whether there was one.
    #[inline]
    pub(super) fn review_goals(&mut self, kernel: &mut Kernel, history: &mut History) -> Result<bool, Stop> {
        match &*self.goals {
            [GoalState { selected: None, stage: Stage::Clear, .. }] => Ok(false),
            _ => self.review_stack(kernel, history),
        }
    }

    #[inline(never)]
    fn review_stack(&mut self, kernel: &mut Kernel, history: &mut History) -> Result<bool, Stop> {
        self.stirred.note(kernel.take_touched());
        let mut is_calm = true;
        for level in self.stirred.since_review..=kernel.bottom() {
            let goal = &self.goals[level as usize];
            if is_calm {
                self.stirred.since_review = level;
            }
            // Any lasting change may end this impasse.
            is_calm &= !matches!(goal.stage, Stage::Stuck(_));
            let is_over = match (goal.selected.is_some(), goal.stage) {
                (true, _) => !self.selection_stands(kernel, level)?,
                (false, Stage::Clear) => false,
                (false, Stage::Stuck(changes)) => changes != self.changes && self.is_unstuck(kernel, level)?,
                (false, Stage::Candidates | Stage::Counted) => {
                    if self.review_candidates(kernel, history, level)? {
                        return Ok(true);
                    }
                    false
                }
            };
            if is_over && self.goal(level).is_idle {
                return self.drop_idle(kernel, history, level).map(|()| true);
            }
            if is_over {
                self.start_afresh(kernel, history, level);
                return Ok(true);
            }
            if kernel.impasse_at(level) == Some(Impasse::Stuck)
                && self.judge(kernel, level)?.verdict.outcome != Ruling::Stuck
            {
                self.close_subgoals_below(kernel, history, level, Closure::Resolved);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Drops a state's operator, its subgoals, and the marks of its last impasse.
    pub(super) fn start_afresh(&mut self, kernel: &mut Kernel, history: &History, level: Level) {
        self.close_subgoals_below(kernel, history, level, Closure::Dropped);
        self.goal(level).selected = None;
        self.goal(level).is_idle = false;
        self.head_starts.retain(|start| start.level < level);
        kernel.deselect(level);
        if std::mem::take(&mut self.goal(level).stage) != Stage::Clear {
            for role in [Symbol::CANDIDATE, Symbol::IS_STUCK] {
                for mark in kernel.slot(level, role).into_iter().rev() {
                    kernel.unpost(mark);
                }
            }
        }
    }

    /// Whether there is now an operator that does not owe its being to the impasse.
    fn is_unstuck(&mut self, kernel: &mut Kernel, level: Level) -> Result<bool, Stop> {
        self.goal(level).stage = Stage::Stuck(self.changes);
        let is_of_impasse = |memory: &WorkingMemory, element: ElementId| {
            let own_level = memory[memory[element].object].level;
            own_level > level || (own_level == level && memory[element].attribute == Attribute::of(Symbol::IS_STUCK))
        };
        let viable = self.judge(kernel, level)?.standing.viable.clone();
        Ok(viable.into_iter().any(|operator| kernel.is_founded_without(operator, &is_of_impasse)))
    }

    /// Keeps the candidates up to date while a tie or conflict lasts, and says whether anything changed.
    fn review_candidates(&mut self, kernel: &mut Kernel, history: &History, level: Level) -> Result<bool, Stop> {
        let (state, revision) = (kernel.state(level), kernel.tms().revision(level));
        if std::mem::replace(&mut self.goal(level).reviewed, revision) == revision {
            return Ok(false);
        }
        let is_suggested =
            |&candidate: &ElementId| kernel.find(level, Symbol::SUGGESTED, kernel.memory()[candidate].value).is_some();
        let (kept, gone): (Vec<_>, Vec<_>) =
            kernel.memory().slot(state, Attribute::of(Symbol::CANDIDATE)).partition(is_suggested);
        let Judgement { verdict, standing, .. } = self.judge(kernel, level)?.clone();
        if kept.is_empty() || !standing.has_option {
            self.start_afresh(kernel, history, level);
            return Ok(true);
        }
        let is_new_tie = verdict.outcome == Ruling::Tie && kernel.impasse_at(level) == Some(Impasse::Conflict);
        if is_new_tie {
            self.chunker.note_impasse(level, Impasse::Tie, kernel);
            self.close_subgoals_below(kernel, history, level, Closure::Dropped);
            self.goal(level).stage = Stage::Candidates;
        }
        for candidate in gone {
            kernel.unpost(candidate);
        }
        if matches!(verdict.outcome, Ruling::Tie | Ruling::Conflict) {
            post_candidates(kernel, level, &verdict.operators);
        }
        let has_changed = kernel.memory().has_changes();
        if has_changed {
            self.chunker.note_impasse(level, Impasse::Tie, kernel);
        }
        Ok(has_changed)
    }

    /// Takes the next step at the deepest state, where nothing else is left to do.
    #[inline(never)]
    pub(super) fn meet_impasse(
        &mut self,
        kernel: &mut Kernel,
        learner: &mut Learner,
        history: &mut History,
    ) -> Result<(), Stop> {
        let level = kernel.bottom();
        if level > 0 && !self.goal(level).has_matched {
            return Err(self.unresolved(kernel, level - 1, "no rule matches in its subgoal"));
        }
        if let Some(selected) = kernel.selection(level) {
            kernel.check_goal_depth()?;
            kernel.begin_cycle()?;
            let chunks = self.recall(kernel, learner, Impasse::Unfinished);
            if !self.fire_chunks(kernel, learner, history, chunks)? {
                kernel.count_impasse(level, Impasse::Unfinished, &[selected]);
                self.open_subgoal(kernel, learner, Impasse::Unfinished);
            }
            return Ok(());
        }
        let verdict = self.judge(kernel, level)?.verdict.clone();
        let impasse = if verdict.outcome == Ruling::Conflict { Impasse::Conflict } else { Impasse::Tie };
        match self.goal(level).stage {
            Stage::Clear | Stage::Stuck(_) if verdict.outcome == Ruling::Stuck => {
                return self.meet_stuck(kernel, learner, history, level);
            }
            Stage::Clear | Stage::Stuck(_) => {
                kernel.begin_cycle()?;
                post_candidates(kernel, level, &verdict.operators);
                self.chunker.note_impasse(level, impasse, kernel);
                self.goal(level).stage = Stage::Candidates;
            }
            Stage::Candidates => {
                kernel.begin_cycle()?;
                // An impasse that chunks settle is not counted, but episodes have their say first.
                let chunks =
                    self.recall(kernel, learner, impasse).filter(|_| !learner.has_lesson_in_episodes(kernel, level));
                if self.fire_chunks(kernel, learner, history, chunks)? {
                    return Ok(());
                }
                kernel.count_impasse(level, impasse, &verdict.operators);
                self.goal(level).stage = Stage::Counted;
                learner.learn_from_episodes(kernel, history, level, impasse);
                self.sync_with_rules(kernel);
            }
            Stage::Counted => {
                kernel.check_goal_depth()?;
                kernel.begin_cycle()?;
                let chunks = self.recall(kernel, learner, impasse);
                if !self.fire_chunks(kernel, learner, history, chunks)? {
                    self.open_subgoal(kernel, learner, impasse);
                }
            }
        }
        Ok(())
    }

    fn meet_stuck(
        &mut self,
        kernel: &mut Kernel,
        learner: &mut Learner,
        history: &mut History,
        level: Level,
    ) -> Result<(), Stop> {
        let tests = kernel.rules().tests;
        if self.goal(level).stage == Stage::Clear && (tests.stuck || tests.within_stuck) {
            kernel.post(level, Symbol::IS_STUCK, Value::TRUE, None);
            self.chunker.note_impasse(level, Impasse::Stuck, kernel);
            self.goal(level).stage = Stage::Stuck(self.changes);
            return Ok(());
        }
        if tests.within_stuck
            && kernel.goal(level).impasse != Some(Impasse::Stuck)
            && self.try_stuck_subgoal(kernel, learner, history, level)?
        {
            return Ok(());
        }
        Err(if level == 0 {
            Stop::Quiet
        } else {
            self.unresolved(kernel, level - 1, "its subgoal is stuck, with nothing left to do")
        })
    }

    /// Being stuck is an impasse only if a `within stuck` rule matches, so the subgoal is opened on trial.
    fn try_stuck_subgoal(
        &mut self,
        kernel: &mut Kernel,
        learner: &mut Learner,
        history: &mut History,
        level: Level,
    ) -> Result<bool, Stop> {
        kernel.check_goal_depth()?;
        self.furnish_subgoal(kernel, Impasse::Stuck);
        self.sync(kernel);
        let has_matched = self.goal(level + 1).has_matched;
        self.pop_goal(kernel);
        self.is_settled = false;
        if !has_matched {
            return Ok(false);
        }
        self.match_phase(kernel, history)?;
        kernel.begin_cycle()?;
        let chunks = self.recall(kernel, learner, Impasse::Stuck);
        if !self.fire_chunks(kernel, learner, history, chunks)? {
            kernel.count_impasse(level, Impasse::Stuck, &[]);
            self.open_subgoal(kernel, learner, Impasse::Stuck);
        }
        Ok(true)
    }

    fn open_subgoal(&mut self, kernel: &mut Kernel, learner: &Learner, impasse: Impasse) {
        let level = kernel.bottom();
        let learns = learner.learns_from_subgoal(kernel, level)
            && !self.chunker.budget.is_overdrawn()
            && (impasse == Impasse::Unfinished || !has_weights(kernel, level));
        let ranks = if learns { self.tie_breaker_ranks(kernel, level, impasse) } else { None };
        self.furnish_subgoal(kernel, impasse);
        kernel.emit(level + 1, |_| EventKind::SubgoalOpened);
        self.chunker.note_opened(learns, ranks.as_deref(), kernel);
    }

    pub(super) fn furnish_subgoal(&mut self, kernel: &mut Kernel, impasse: Impasse) {
        let parent = kernel.goal(kernel.bottom()).object;
        let level = kernel.push_goal(Some(impasse));
        self.goals.push(GoalState::default());
        self.has_met_subgoal = true;
        let word = match impasse {
            Impasse::Tie => Symbol::TIE,
            Impasse::Conflict | Impasse::ConstraintFailure => Symbol::CONFLICT,
            Impasse::Stuck => Symbol::STUCK,
            Impasse::Unfinished => Symbol::OPERATOR,
        };
        kernel.post(level, Symbol::PARENT, parent.into(), None);
        kernel.post(level, Symbol::WITHIN, word.into(), None);
    }

    pub(super) fn pop_goal(&mut self, kernel: &mut Kernel) {
        kernel.pop_goal();
        self.goals.pop();
        self.head_starts.retain(|start| start.level <= kernel.bottom());
        self.stirred.note(kernel.bottom());
    }

    #[cold]
    fn unresolved(&mut self, kernel: &mut Kernel, level: Level, why: &str) -> Stop {
        let impasse = kernel.impasse_at(level).unwrap_or(Impasse::Stuck);
        let remaining =
            self.judge(kernel, level).map(|judgement| judgement.verdict.operators.to_vec()).unwrap_or_default();
        let operators = match kernel.selection(level) {
            Some(selected) => vec![selected],
            None if remaining.is_empty() => kernel.slot(level, Symbol::CANDIDATE),
            None => remaining,
        };
        let mut error = Diagnostic::error(format!(
            "unresolved impasse: {}, and {why}",
            impasse.describe(&kernel.describe_values(&operators))
        ));
        let suggestions = operators
            .iter()
            .filter_map(|&operator| kernel.find(level, Symbol::SUGGESTED, kernel.memory()[operator].value));
        let mut rules: Vec<_> =
            suggestions.flat_map(|suggestion| kernel.tms().holders(suggestion)).map(|holder| holder.rule).collect();
        rules.sort_unstable();
        rules.dedup();
        for rule in rules.into_iter().take(4) {
            error = error.at(
                &kernel.environment().vocabulary.sources,
                kernel.rules()[rule].rule.name_span,
                "suggested by this rule",
            );
        }
        Stop::Impasse(error.help(match impasse {
            Impasse::Unfinished => "a `doing` rule has to change something that the suggesting rule tests, or the operator stays selected",
            Impasse::Stuck => "a `within stuck` rule has to change something that brings an operator, or `halt`",
            _ => "settle it with `prefer`, `score` or `either`, with `break ties by`, with an episode, or with a rule `within` the impasse",
        }))
    }
}

fn post_candidates(kernel: &mut Kernel, level: Level, suggestions: &[ElementId]) {
    for &suggestion in suggestions {
        let operator = kernel.memory()[suggestion].value;
        if kernel.find(level, Symbol::CANDIDATE, operator).is_none() {
            let node = kernel.record_role(suggestion, level, Symbol::CANDIDATE);
            kernel.post(level, Symbol::CANDIDATE, operator, node);
        }
    }
}
