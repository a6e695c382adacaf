//! `--save-learned`.

use std::path::Path;

use crate::{Agent, text};

/// A file that is part of the program keeps what it has, so that runs can add to one file of learned rules.
pub(super) fn save(path: &Path, agent: &Agent) -> Result<(), String> {
    let sources: Vec<&str> = agent.engine.environment.vocabulary.sources.names().collect();
    let (is_loaded, rules) = (text::check_distinct(path, &sources).is_err(), agent.learned());
    if is_loaded && rules.is_empty() {
        return Ok(());
    }
    let kept = is_loaded.then(|| text::read(path, usize::MAX)).transpose()?;
    let parts = kept.iter().chain(rules.iter().map(|rule| &rule.source)).map(|part| part.trim_end());
    let parts: Vec<_> = parts.filter(|part| !part.is_empty()).map(|part| format!("{part}\n")).collect();
    text::write(path, parts.join("\n"))
}
