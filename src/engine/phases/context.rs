//! Soar's decision procedure: filling each state's operator slot, or opening a substate that says why not.

use super::GoalState;
use crate::arena::Handle;
use crate::decide::{Outcome, Verdict, decide_by_indifference, draw_indifferently, reasons_for_choice};
use crate::engine::{Engine, EventKind, Impasse, Stop};
use crate::memory::working::{Attribute, ElementId, Level, Place};
use crate::support::{Bar, Preference, RecordId};
use crate::value::{Symbol, Value};

fn impasse_of(outcome: Outcome) -> Option<Impasse> {
    match outcome {
        Outcome::Choice => None,
        Outcome::Tie => Some(Impasse::Tie),
        Outcome::Conflict => Some(Impasse::Conflict),
        Outcome::Stuck => Some(Impasse::Stuck),
        Outcome::ConstraintFailure => Some(Impasse::ConstraintFailure),
    }
}

impl Engine {
    fn verdict(&mut self, level: Level) -> &Verdict {
        let (revision, goal) = (self.ledger.revision(level), &mut self.goals[level as usize]);
        let state = goal.place();
        let known = goal.phases.verdict.take().filter(|&(judged, _)| judged == revision);
        &goal
            .phases
            .verdict
            .insert(known.unwrap_or_else(|| (revision, decide_by_indifference(state, &self.ledger, &self.memory))))
            .1
    }

    /// Whether a state's operator, or its impasse, is still what its preferences call for.
    fn is_consistent(&mut self, level: Level) -> bool {
        let (selected, below) =
            (self.selection(level), self.goals.get(level as usize + 1).and_then(|below| below.impasse));
        let Some(selected) = selected else {
            // Soar takes any news about a state with no operator as reason to decide again.
            let has_news = self.ledger.revision(level) != self.goals[level as usize].phases.opened_at;
            return below.is_none()
                || (below == impasse_of(self.verdict(level).outcome) && !(has_news && below == Some(Impasse::Stuck)));
        };
        let suggestion =
            self.memory.find(self.state(level), Attribute::of(Symbol::SUGGESTED), self.memory[selected].value);
        suggestion.is_some_and(|suggestion| {
            let verdict = self.verdict(level);
            verdict.outcome == Outcome::Choice && verdict.operators.contains(&suggestion)
        })
    }

    /// Undoes the highest choice, down to this level, that is no longer consistent. Says whether all were.
    pub(super) fn keep_consistent(&mut self, through: Level) -> bool {
        let Some(level) = (0..=through.min(self.bottom())).find(|&level| !self.is_consistent(level)) else {
            return true;
        };
        self.undo_choice(level);
        self.update_memory();
        false
    }

    /// Drops the highest operator that is no longer proposed, which does not wait for its state to settle.
    #[inline]
    pub(super) fn drop_withdrawn_operator(&mut self) -> bool {
        let is_withdrawn = |state: &GoalState| {
            state.selected.is_some() && !self.memory.still_has(state.suggestion.0, state.suggestion.1)
        };
        let level = self.goals.iter().position(|goal| is_withdrawn(&goal.phases));
        level.inspect(|&level| self.undo_choice(level as Level)).is_some()
    }

    fn undo_choice(&mut self, level: Level) {
        self.remove_substates_below(level);
        if let Some(selected) = self.goal(level).phases.selected.take() {
            self.memory.remove(selected);
        }
    }

    pub(super) fn decide(&mut self) -> Result<(), Stop> {
        self.keep_consistent(self.bottom());
        self.counts.decisions += 1;
        self.memory.decisions = self.counts.decisions;
        for level in 1..=self.bottom() {
            self.list_items(level);
        }
        let level = self.bottom();
        if let Some(selected) = self.selection(level) {
            self.open_substate(Impasse::Unfinished, &[selected])?;
        } else {
            let verdict = self.verdict(level).clone();
            match impasse_of(verdict.outcome) {
                None => self.install(level, &verdict),
                Some(Impasse::Stuck) if self.environment.settings().wait_when_stuck => {}
                Some(impasse) => self.open_substate(impasse, &verdict.operators)?,
            }
        }
        self.update_memory();
        Ok(())
    }

    fn install(&mut self, level: Level, verdict: &Verdict) {
        let suggestion = draw_indifferently(
            &verdict.operators,
            self.state(level),
            &self.ledger,
            &self.memory,
            self.environment.vocabulary.settings.exploration,
            &mut self.environment.random,
        );
        if self.history.is_on() {
            self.log_choice(suggestion, level, verdict);
        }
        let (operator, record) = (self.memory[suggestion].value, self.record_role(suggestion, level, Symbol::OPERATOR));
        if record.is_some() && !verdict.decisive.is_empty() && self.environment.settings().learning.through_preferences
        {
            for reason in reasons_for_choice(suggestion, self.state(level), &self.ledger, &self.memory) {
                let reason = self.ledger.preference_support(reason).record;
                self.ledger.records.add_reason(record, reason);
            }
        }
        self.goal(level).phases.selected = Some(self.post(level, Symbol::OPERATOR, operator, record));
        self.goal(level).phases.suggestion = (suggestion, self.memory[suggestion].tag);
        self.emit(level, |engine| EventKind::Selected { operator: engine.describe(operator) });
    }

    fn word(&mut self, text: &str) -> Symbol {
        self.environment.symbols.intern(text)
    }

    fn post_word(&mut self, level: Level, attribute: &str, value: &str, record: RecordId) {
        let (attribute, value) = (self.word(attribute), self.word(value));
        self.post(level, attribute, value.into(), record);
    }

    /// Hangs a new, named object from another.
    fn link(&mut self, object: Place, attribute: &str) -> Place {
        let made = self.memory.create(self.memory[object].level);
        let letter = match attribute {
            "smem" => b'L',
            "output-link" => b'I',
            _ => attribute.as_bytes()[0],
        };
        self.memory.name(made, letter);
        let attribute = Attribute::of(self.word(attribute));
        self.memory.ensure(object, attribute, made.into());
        Place(made.index)
    }

    /// What every state has. Agents copy and count these, although nothing here serves them.
    fn furnish_state(&mut self, level: Level) {
        let state = self.state(level);
        self.memory.name(self.memory.id(state), b'S');
        self.post_word(level, "type", "state", RecordId::NONE);
        self.link(state, "reward-link");
        for memory in ["epmem", "smem"] {
            let link = self.link(state, memory);
            self.link(link, "command");
            self.link(link, "result");
            if memory == "epmem" {
                let attribute = Attribute::of(self.word("present-id"));
                self.memory.ensure(link, attribute, Value::Int(1));
            }
        }
    }

    pub(in crate::engine) fn furnish_top_state(&mut self) {
        self.furnish_state(0);
        self.post_word(0, "superstate", "nil", RecordId::NONE);
        let io = self.link(self.state(0), "io");
        self.link(io, "input-link");
        self.link(io, "output-link");
    }

    fn open_substate(&mut self, impasse: Impasse, operators: &[ElementId]) -> Result<(), Stop> {
        let parent = self.bottom();
        self.count_impasse(parent, impasse, operators);
        let level = self.push_goal(Some(impasse));
        self.emit(level, |_| EventKind::SubgoalOpened);
        self.furnish_state(level);
        let (name, choices, attribute) = match impasse {
            Impasse::Tie => ("tie", "multiple", "operator"),
            Impasse::Conflict => ("conflict", "multiple", "operator"),
            Impasse::ConstraintFailure => ("constraint-failure", "none", "operator"),
            Impasse::Stuck => ("no-change", "none", "state"),
            Impasse::Unfinished => ("no-change", "none", "operator"),
        };
        let superstate = self.word("superstate");
        let opening = self.record_opening(level, superstate);
        self.goal(level).phases.superstate =
            self.post(level, superstate, self.goals[parent as usize].object.into(), opening);
        self.goal(parent).phases.opened_at = self.ledger.revision(parent);
        for (attribute, value) in [("impasse", name), ("choices", choices), ("attribute", attribute)] {
            self.post_word(level, attribute, value, RecordId::NONE);
        }
        let exhaustion = self.barrier(level, Bar::Exhaustion);
        self.post_word(level, "quiescence", "t", exhaustion);
        self.list_items(level);
        self.check_goal_depth()
    }

    /// Keeps a substate's `^item`s, and those of them with no numeric preference, the same as its impasse's operators.
    fn list_items(&mut self, level: Level) {
        let revision = self.ledger.revision(level - 1);
        let goal = self.goal(level);
        if matches!(goal.impasse, Some(Impasse::Stuck | Impasse::Unfinished))
            || goal.phases.listed.replace(revision) == Some(revision)
        {
            return;
        }
        let mut items = self.verdict(level - 1).operators.to_vec();
        self.list_as(level, "item", "item-count", &items);
        let preferences = self.ledger.preferences(level - 1).map(|id| self.ledger.preference(id));
        let is_numeric = |preference: &&Preference| {
            preference.referent.as_ref().and_then(|referent| referent.value()?.as_float()).is_some()
        };
        let numeric: Vec<_> =
            preferences.filter(is_numeric).filter_map(|preference| preference.operator.value()).collect();
        items.retain(|&item| !numeric.contains(&self.memory[item].value));
        self.list_as(level, "non-numeric", "non-numeric-count", &items);
    }

    fn list_as(&mut self, level: Level, role: &str, count: &str, suggestions: &[ElementId]) {
        let (state, role, count) = (self.state(level), self.word(role), self.word(count));
        let operators: Vec<Value> = suggestions.iter().map(|&suggestion| self.memory[suggestion].value).collect();
        let total = Value::Int(operators.len() as i64);
        let listed = self
            .memory
            .slot(state, Attribute::of(role))
            .filter(|&element| !operators.contains(&self.memory[element].value));
        let counted =
            self.memory.slot(state, Attribute::of(count)).filter(|&element| self.memory[element].value != total);
        listed.chain(counted).collect::<Vec<_>>().into_iter().for_each(|stale| self.memory.remove(stale));
        for (&suggestion, operator) in suggestions.iter().zip(operators) {
            if self.memory.find(state, Attribute::of(role), operator).is_none() {
                let record = self.record_item(suggestion, self.goals[level as usize].phases.superstate, role);
                self.post(level, role, operator, record);
            }
        }
        self.post(level, count, total, RecordId::NONE);
    }
}
