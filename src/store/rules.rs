//! The `rules` table. Rules are kept as source text, and read against the program that they come back to.

use std::sync::Arc;

use rusqlite::{Connection, params};
use rustc_hash::FxHashSet;

use super::error::{MemoryFault, OrFault};
use crate::agent::{Agent, Language, language};
use crate::kernel::{Kernel, MEMORY_SOURCE};
use crate::matcher::RuleId;
use crate::program::{Diagnostic, Rule, Vocabulary};
use crate::text::Origin;

/// A rule as the table has it.
pub(super) struct Row {
    id: i64,
    name: String,
    language: String,
    source: String,
    retired: bool,
}

/// Which of an agent's rules the table holds, so that a save writes only what has changed.
#[derive(Clone, Debug, Default)]
pub(super) struct Rules {
    /// The rows of the rules that were in use at the last save.
    in_use: Vec<(i64, RuleId, Arc<str>)>,
    /// Rows that the next save deletes.
    void: Vec<i64>,
    /// How much of the agent's lists of learned and retired rules has been saved.
    learned: usize,
    retired: usize,
}

pub(super) fn read(connection: &Connection) -> Result<Vec<Row>, MemoryFault> {
    let mut statement =
        connection.prepare("SELECT id, name, language, source, retired FROM rules ORDER BY id").or_fault()?;
    let rows = statement.query_map([], |row| {
        Ok(Row { id: row.get(0)?, name: row.get(1)?, language: row.get(2)?, source: row.get(3)?, retired: row.get(4)? })
    });
    rows.and_then(Iterator::collect).or_fault()
}

fn language_name(kernel: &Kernel) -> &'static str {
    match kernel.settings().language {
        Language::Rules => "rules",
        Language::Soar => "soar",
    }
}

impl Rules {
    /// Gives the agent the rules that are in use, but for those learned from an episode that has been edited or deleted since.
    pub fn load(rows: &[Row], edited: &[Arc<str>], agent: &mut Agent, warnings: &mut Vec<Diagnostic>) -> Self {
        let (ours, others): (Vec<_>, Vec<_>) =
            rows.iter().partition(|row| row.language == language_name(&agent.kernel));
        if others.iter().any(|row| !row.retired) {
            warnings.push(Diagnostic::warning("the memory file's rules in another language are kept, but not used"));
        }
        let (retired, in_use): (Vec<_>, Vec<_>) = ours.into_iter().partition(|row| row.retired);
        for row in retired {
            let kernel = &agent.kernel;
            let namesake = kernel.rules().named(&row.name);
            if let Some(rule) = namesake.filter(|&rule| kernel.source_text(&kernel.rules()[rule].source) == row.source)
            {
                agent.change_rules(|kernel, _| kernel.remove_rule(rule));
            }
        }
        let mut table = Self::default();
        for (row, rule) in parse_all(&in_use, &mut agent.kernel, warnings) {
            if rule.origins.iter().any(|origin| edited.contains(origin)) {
                table.void.push(row.id);
            } else {
                let rule = agent.change_rules(|kernel, learner| learner.adopt(kernel, rule));
                table.in_use.push((row.id, rule, Arc::clone(&agent.kernel.rules()[rule].source.name)));
            }
        }
        table
    }

    /// Writes what was learned, retired or removed, and gives the state that holds once that is committed.
    pub fn save(&self, connection: &Connection, agent: &Agent) -> Result<Self, MemoryFault> {
        let (kernel, book, state) = (&agent.kernel, agent.kernel.rules(), &agent.learner);
        let is_known =
            |(_, rule, name): &(_, RuleId, Arc<str>)| book.get(*rule).is_some_and(|it| it.source.name == *name);
        let (Some(learned), Some(retired), true) = (
            state.learned().get(self.learned..),
            state.retired().get(self.retired..),
            self.in_use.iter().all(is_known),
        ) else {
            return Err(super::other_agent());
        };
        let is_retired: FxHashSet<_> = retired.iter().copied().collect();
        let mut next = Self { learned: state.learned().len(), retired: state.retired().len(), ..Self::default() };
        let change = |statement, row: i64| connection.execute(statement, [row]).map(drop).or_fault();
        self.void.iter().try_for_each(|&row| change("DELETE FROM rules WHERE id = ?", row))?;
        for entry @ &(row, rule, _) in &self.in_use {
            match (book.contains(rule), is_retired.contains(&rule)) {
                (true, _) => next.in_use.push(entry.clone()),
                (false, true) => change("UPDATE rules SET retired = 1 WHERE id = ?", row)?,
                (false, false) => change("DELETE FROM rules WHERE id = ?", row)?,
            }
        }
        // A retired rule of the program's own gets a row too, so that it stays retired.
        let mut seen: FxHashSet<_> = self.in_use.iter().map(|entry| entry.1).collect();
        let mut insert = connection.prepare("INSERT INTO rules VALUES (NULL, ?, ?, ?, ?)").or_fault()?;
        for &rule in learned.iter().chain(retired).filter(|&&rule| seen.insert(rule)) {
            let (source, retired) = (&book[rule].source, is_retired.contains(&rule));
            if retired || book.contains(rule) {
                let cells = params![&*source.name, language_name(kernel), kernel.source_text(source), retired];
                let row = insert.insert(cells).or_fault()?;
                if !retired {
                    next.in_use.push((row, rule, Arc::clone(&source.name)));
                }
            }
        }
        Ok(next)
    }
}

/// Reads many rules in one load. If that fails, it halves them until those at fault are found, and warns of each.
fn parse_all<'a>(rows: &[&'a Row], kernel: &mut Kernel, warnings: &mut Vec<Diagnostic>) -> Vec<(&'a Row, Rule)> {
    match (rows, parse(rows, kernel)) {
        (_, Ok(rules)) => rows.iter().copied().zip(rules).collect(),
        ([row], Err(cause)) => {
            let warning = Diagnostic::warning(format!("the remembered rule `{}` is not used: {cause}", row.name));
            warnings.push(warning.help("it stays in the memory file, for a program that it fits"));
            Vec::new()
        }
        (_, Err(_)) => {
            let (first, second) = rows.split_at(rows.len() / 2);
            [first, second].into_iter().flat_map(|half| parse_all(half, kernel, warnings)).collect()
        }
    }
}

/// Takes nothing from the text but its rules, and leaves the agent's settings as they are.
fn parse(rows: &[&Row], kernel: &mut Kernel) -> Result<Vec<Rule>, String> {
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let text = rows.iter().flat_map(|row| [&row.source, "\n\n"]).collect();
    let origins = [Origin::Text { name: MEMORY_SOURCE.to_owned(), text }];
    let environment = kernel.environment_mut();
    let mut vocabulary = Vocabulary::clone(&environment.vocabulary);
    let (declarations, warnings) =
        language::load(&origins, &[], &mut vocabulary, &mut environment.symbols, &environment.limits)
            .map_err(|error| error.diagnostics().first().map_or("", Diagnostic::message).to_owned())?;
    let known = &environment.vocabulary;
    let defines =
        (vocabulary.functions.len(), vocabulary.parameters.len()) != (known.functions.len(), known.parameters.len());
    if defines || declarations.rules.len() != rows.len() {
        let is_unloadable_chunk = declarations.rules.is_empty() && !warnings.is_empty();
        return Err(if is_unloadable_chunk { "it is out of date" } else { "its source is not one rule" }.to_owned());
    }
    let own = Arc::make_mut(&mut environment.vocabulary);
    (own.sources, own.has_questions) = (vocabulary.sources, vocabulary.has_questions);
    Ok(declarations.rules)
}
