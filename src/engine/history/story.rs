//! How a rule came to be learned.

use std::sync::Arc;

use crate::decide::Outcome;
use crate::engine::{Engine, Impasse};
use crate::learn::episodes::Lesson;
use crate::matcher::RuleId;
use crate::memory::working::{Attribute, ElementId, Level};
use crate::support::{Record, Trace};
use crate::value::{Symbol, Value};

/// A story tells only of the last steps of a longer subgoal.
const MOST_STEPS: usize = 40;

#[derive(Clone, Debug)]
pub(crate) struct Story {
    pub cycle: u64,
    pub impasse: String,
    pub teacher: Teacher,
}

#[derive(Clone, Debug)]
pub(crate) enum Teacher {
    Episodes { recalled: Vec<(Arc<str>, f64)>, kept: Vec<String>, dropped: Vec<String>, contrary: usize },
    Subgoal { steps: Vec<Step>, earlier: usize },
}

/// A firing in a subgoal, with the values of its named variables.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub rule: Arc<str>,
    pub bindings: Vec<(String, String)>,
}

impl Engine {
    /// `None` while no history is kept.
    pub(in crate::engine) fn story_of_lesson(&mut self, lesson: &Lesson, level: Level) -> Option<Story> {
        if !self.history.is_on() {
            return None;
        }
        let recalled =
            lesson.recalled.iter().map(|&(time, likeness)| (Arc::clone(&self.episodic.episode(time).name), likeness));
        let teacher = Teacher::Episodes {
            recalled: recalled.collect(),
            kept: lesson.kept.clone(),
            dropped: lesson.dropped.clone(),
            contrary: lesson.contrary,
        };
        let is_conflict = self.present_verdict(level).is_some_and(|verdict| verdict.outcome == Outcome::Conflict);
        let impasse = if is_conflict { Impasse::Conflict } else { Impasse::Tie };
        Some(Story {
            cycle: self.counts.cycles,
            impasse: impasse.describe(&self.describe_values(&self.candidates(level))),
            teacher,
        })
    }

    pub(in crate::engine) fn log_story(&mut self, rule: RuleId, story: Option<Story>) {
        self.history.stories.extend(story.map(|story| (rule, Arc::new(story))));
    }

    pub(in crate::engine) fn story_of(&self, trace: &Trace) -> Option<Story> {
        if !self.history.is_on() {
            return None;
        }
        let mut records: Vec<&Record> = trace.steps.iter().rev().map(|&step| &self.ledger.records[step]).collect();
        // The architecture's own steps have rules with no name.
        records.retain(|record| record.rule.as_ref().is_some_and(|rule| !rule.name.is_empty()));
        records.sort_by_key(|record| record.depth);
        let earlier = records.len().saturating_sub(MOST_STEPS);
        let steps = records[earlier..].iter().filter_map(|record| self.step_of(record)).collect();
        let (impasse, teacher) = (self.describe_impasse(trace.level), Teacher::Subgoal { steps, earlier });
        Some(Story { cycle: self.counts.cycles, impasse, teacher })
    }

    fn step_of(&self, record: &Record) -> Option<Step> {
        let rule = record.rule.as_ref()?;
        let is_shown = |(name, value): &(&Arc<str>, &Value)| {
            !name.is_empty()
                && **value != Value::UNBOUND
                && (value.as_object().is_none() || self.memory.place(**value).is_some())
        };
        let bindings = rule.variables.iter().zip(&record.bindings).filter(is_shown);
        let bindings = bindings.map(|(name, &value)| (name.to_string(), self.spell(value))).collect();
        Some(Step { rule: Arc::clone(&rule.name), bindings })
    }

    /// The impasse that opened a subgoal.
    pub(crate) fn describe_impasse(&self, subgoal: Level) -> String {
        let Some(impasse) = self.goals[subgoal as usize].impasse else { return String::new() };
        let mut operators: Vec<ElementId> = self.candidates(subgoal - 1).to_vec();
        if let Some(selected) = self.selection(subgoal - 1) {
            operators = vec![selected];
        } else if operators.is_empty() {
            // Soar lists them on the substate instead.
            let item: Option<Symbol> = self.environment.symbols.find("item");
            operators
                .extend(item.into_iter().flat_map(|item| self.memory.slot(self.state(subgoal), Attribute::of(item))));
            operators.reverse();
        }
        impasse.describe(&self.describe_values(&operators))
    }
}
