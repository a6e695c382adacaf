//! Carrying out the commands that a Soar agent's rules give by `cmd`.

use std::sync::Arc;

use super::{Agent, language};
use crate::kernel::Stop;
use crate::program::{Command, Diagnostic, Vocabulary};
use crate::soar::{self, Errand};
use crate::text::Origin;

/// Carries out the commands of the last wave, and takes the step on from there, until that is over.
#[inline(never)]
pub(super) fn finish_step(agent: &mut Agent, mut outcome: Result<(), Stop>) -> Result<(), Stop> {
    loop {
        let commands = std::mem::take(&mut agent.kernel.environment_mut().dialogue.commands);
        if commands.is_empty() {
            return outcome;
        }
        for command in commands {
            if let Err(error) = obey(agent, &command) {
                agent.kernel.request_stop(Stop::Error(error));
            }
        }
        outcome?;
        outcome = agent.cycle.step(&mut agent.kernel, &mut agent.learner, &mut agent.history);
    }
}

fn obey(agent: &mut Agent, Command { line, wants_reply }: &Command) -> Result<(), Diagnostic> {
    let mut warn = |message: &str| {
        let subject = (line.split_whitespace().next(), message);
        agent.kernel.warn(subject, |_| Diagnostic::warning(format!("`(cmd {line})` {message}")));
    };
    let errand = soar::errand(line);
    if *wants_reply && !matches!(errand, Errand::Skip(_) | Errand::Refuse(_)) {
        warn("gives no text here");
    }
    match errand {
        Errand::Show => {}
        Errand::Skip(reason) => warn(&format!("is left out: {reason}")),
        Errand::Refuse(reason) => {
            return Err(Diagnostic::error(format!("`(cmd {line})` is not supported")).help(reason));
        }
        Errand::Stop => {
            if let Some(cycle) = agent.cycle.as_soar() {
                cycle.stop_after_cycle();
            }
        }
        Errand::Excise(is_meant) => {
            let book = agent.kernel.rules();
            for rule in book.ids().filter(|&id| is_meant(&book[id].source)).collect::<Vec<_>>() {
                agent.change_rules(|kernel, _| kernel.remove_rule(rule));
            }
        }
        Errand::Load => load(agent, line)?,
        Errand::Seed => {
            load(agent, line)?;
            if let Some(seed) = agent.kernel.settings().seed {
                agent.kernel.seed(seed);
            }
        }
    }
    Ok(())
}

fn load(agent: &mut Agent, line: &str) -> Result<(), Diagnostic> {
    let origins = [Origin::Text { name: "cmd".to_owned(), text: line.to_owned() }];
    let environment = agent.kernel.environment_mut();
    let known = Arc::clone(&environment.vocabulary);
    let mut vocabulary = Vocabulary::clone(&known);
    let loaded = language::load(&origins, &[], &mut vocabulary, &mut environment.symbols, &environment.limits);
    let (mut declarations, mut warnings) = loaded.map_err(|error| {
        let mut errors = error.diagnostics().iter().filter(|it| it.severity() == crate::Severity::Error);
        errors.next().cloned().unwrap_or_else(|| Diagnostic::error(format!("`(cmd {line})` failed")))
    })?;
    warnings.extend(agent.drop_twins(&mut declarations, &vocabulary));
    // Only a rule refers to its text, and an agent may change a setting at every cycle.
    if declarations.rules.is_empty() {
        vocabulary.sources.clone_from(&known.sources);
    }
    agent.take_in(vocabulary, declarations);
    for warning in warnings {
        agent.kernel.warn(warning.message().to_owned(), |_| warning);
    }
    Ok(())
}
