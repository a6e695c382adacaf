//! Lists of an agent's rules, goals, waiting matches and operators.

use super::Inspector;
use super::operators::{cause, prospect, title};
use super::point::with;
use super::words::counted;
use crate::history::{DecisionLog, Fate, FiringLog, describe_impasse};
use crate::kernel::Provenance;
use crate::matcher::RuleId;
use crate::memory::working::Level;
use crate::program::PreferenceKind;

/// A long agenda is cut to this many matches.
const MOST_WAITING: usize = 50;

impl Inspector<'_> {
    /// A line for each rule whose name holds the text.
    pub fn rules(&mut self, text: &str) -> Vec<String> {
        let rules = self.kernel.rules();
        let chosen: Vec<_> = rules.ids().filter(|&id| rules[id].source.name.contains(text)).collect();
        let width = chosen.iter().map(|&id| rules[id].source.name.chars().count()).max().unwrap_or(0).min(48);
        let line = |id: RuleId| {
            let state = match &rules[id].source.chunk {
                Some(_) if self.is_set_aside(id) => "a chunk, set aside".to_owned(),
                Some(_) => "a chunk".to_owned(),
                None => format!("{} matching now", self.scratch().kernel.matcher().matches(id).count()),
            };
            let origin = if rules[id].provenance == Provenance::Loaded { "" } else { ", learned" };
            format!(
                "{:width$}  {}, {state}{origin}",
                rules[id].source.name,
                counted(self.kernel.firings_of(id).0, "firing")
            )
        };
        chosen.into_iter().map(line).collect()
    }

    /// A rule as its author wrote it, comments and all.
    pub fn rule_text(&self, name: &str) -> Option<String> {
        let rule = &self.kernel.rules()[self.kernel.rules().named(name)?].source;
        let written = self.environment.vocabulary.sources.excerpt(rule.span).filter(|_| !self.is_soar());
        let text = written.map_or_else(|| self.kernel.source_text(rule).trim_end().to_owned(), str::to_owned);
        let text = match &rule.module {
            Some(module) => format!("module {} {{\n  {text}\n}}", crate::value::spell_word(module)),
            None => text,
        };
        Some(self.place(rule.span).map_or(text.clone(), |place| format!("# {place}\n{text}")))
    }

    /// A line for each episode.
    pub fn episodes(&self) -> Vec<String> {
        self.agent
            .episodes()
            .map(|episode| format!("{}. {}: {}", episode.time, episode.name, episode.summary()))
            .collect()
    }

    /// The goal stack, from the top down.
    pub fn goals(&self) -> Vec<String> {
        let kernel = self.kernel;
        let line = |level: Level| {
            let name = kernel
                .memory()
                .name_of(kernel.goal(level).place())
                .map(|name| format!(" ({name})"))
                .unwrap_or_default();
            let goal = if level == 0 {
                format!("top{name}")
            } else {
                format!("subgoal {level}{name}: {}", describe_impasse(kernel, level))
            };
            let selected = kernel
                .selection(level)
                .map(|element| format!("; doing {}", kernel.describe(kernel.memory()[element].value)));
            format!("{}{goal}{}", "  ".repeat(level.min(20) as usize), selected.unwrap_or_default())
        };
        (0..kernel.goals().len() as Level).map(line).collect()
    }

    /// The matches that are waiting to fire, in order.
    pub fn agenda(&mut self) -> Vec<String> {
        let waiting = self.waiting();
        let mut lines = Vec::new();
        for (place, waiting) in waiting.iter().take(MOST_WAITING).enumerate() {
            let (rule, deed) = (
                &self.kernel.rules()[waiting.matched.rule].rule,
                FiringLog::of_match(&self.scratch().kernel, waiting.matched),
            );
            let priority =
                waiting.rank.as_ref().filter(|_| rule.priority.is_some()).map(|rank| rank.priority.number.value());
            let remarks = [
                (waiting.level > 0).then(|| format!("in subgoal {}", waiting.level)),
                waiting.applies.then(|| "applies the operator".to_owned()),
                rule.module.as_ref().filter(|_| waiting.rank.is_some()).map(|module| format!("module {module}")),
                priority.map(|priority| format!("priority {}", self.spell(priority))),
            ];
            let remarks: String = remarks.into_iter().flatten().map(|remark| format!(" ({remark})")).collect();
            let bindings = self.bindings_of(rule, &rule.conditions, |variable| deed.bindings[variable.index()]);
            lines.push(format!("{}. {}{remarks}{}", place + 1, rule.name, with(&bindings)));
        }
        if waiting.len() > MOST_WAITING {
            lines.push(format!("and {} more", waiting.len() - MOST_WAITING));
        }
        lines
    }

    /// Each state's operators, with all that rules say about them, and what the choice comes to.
    pub fn operators(&mut self) -> Vec<String> {
        let (kernel, mut lines) = (self.kernel, Vec::new());
        for level in 0..kernel.goals().len() as Level {
            let Some(contest) = self.present_contest(level).filter(|contest| !contest.contenders.is_empty()) else {
                continue;
            };
            if level > 0 {
                lines.push(format!("in subgoal {level}:"));
            }
            lines.extend((0..contest.contenders.len()).flat_map(|place| self.operator(&contest, place)));
            if kernel.selection(level).is_none() {
                lines.push(format!("so {}", prospect(&contest)));
            }
        }
        lines
    }

    fn operator(&self, contest: &DecisionLog, place: usize) -> Vec<String> {
        let contender = &contest.contenders[place];
        let said = contest.said.iter().filter(|said| said.subjects.contains(&place) || said.referents.contains(&place));
        let is_scored = said.clone().any(|said| said.kind == PreferenceKind::Score);
        let score = if is_scored { format!(", score {}", contender.score) } else { String::new() };
        let state = match contender.fate {
            _ if contest.winner == Some(place) => " (selected)".to_owned(),
            Fate::Left => String::new(),
            _ => format!(" (out: {})", cause(contest, contender)),
        };
        let mut suggesters: Vec<_> =
            contender.suggestions.iter().filter_map(|source| Some(source.holder?.rule)).collect();
        suggesters.dedup();
        let suggested = suggesters.into_iter().map(|rule| format!("  {}: suggests it", self.rule_name(rule)));
        let said = said.map(|said| format!("  {}: {}", self.rule_name(said.rule), said.text));
        [format!("{}{score}{state}", title(contender))].into_iter().chain(suggested).chain(said).collect()
    }
}
