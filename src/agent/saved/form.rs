//! A whole agent in the form that its file holds.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::{SaveFault, file};
use crate::agent::functions::{HostFunctions, supplied};
use crate::agent::{Agent, language};
use crate::cycle::{Cycle, CycleForm};
use crate::kernel::Kernel;
use crate::kernel::saved::KernelForm;
use crate::learn::Learner;
use crate::program::saved::{Referents, SymbolsForm};
use crate::program::{Language, Limits, Vocabulary};

#[derive(Serialize, Deserialize)]
struct AgentForm<Program = Vocabulary, State = KernelForm<Learner, CycleForm>> {
    program: Program,
    /// The `input fn`s that the host had supplied.
    supplied: Vec<String>,
    limits: Limits,
    symbols: SymbolsForm,
    state: State,
}

/// What a first reading takes from the file: the [`Referents`] that the second needs.
type Preface = AgentForm<ProgramPreface, StatePreface>;

#[derive(Deserialize)]
struct ProgramPreface {
    settings: SettingsPreface,
}

#[derive(Deserialize)]
struct SettingsPreface {
    semantics: Language,
}

#[derive(Deserialize)]
struct StatePreface {
    rules: Vec<IgnoredAny>,
}

/// The text of the agent's file.
pub(super) fn save(agent: &Agent) -> Result<String, SaveFault> {
    let overflow = || SaveFault::Limit("it was stopped halfway through matching a rule, and cannot go on".to_owned());
    let Agent { mut kernel, mut cycle, learner, .. } = agent.clone();
    cycle.sync(&mut kernel);
    let environment = kernel.environment().clone();
    let (program, symbols) = (&*environment.vocabulary, SymbolsForm::of(&environment.symbols));
    let (native, rule_count) = (language::natives(program.settings.language), kernel.rules().count());
    let (text, _) = Referents { symbols: environment.symbols, native, rule_count }.lend(|| {
        let state = kernel.save(|saver| (learner, CycleForm::of(&cycle, saver))).ok_or_else(overflow)?;
        let supplied = supplied(program).map(str::to_owned).collect();
        file::wrap(&AgentForm { program, supplied, limits: environment.limits, symbols, state })
    });
    text
}

pub(super) fn restore(text: &str, functions: &HostFunctions) -> Result<Agent, SaveFault> {
    let json = file::unwrap(text)?;
    let Preface { program, symbols, state, .. } = file::parse(json)?;
    let (language, symbols) = (program.settings.semantics, symbols.restore());
    let referents = Referents { symbols, native: language::natives(language), rule_count: state.rules.len() };
    let (form, symbols) = referents.lend(|| file::parse(json));
    let form: AgentForm = form?;
    let mut vocabulary = form.program;
    vocabulary.check_references().map_err(SaveFault::Inconsistent)?;
    functions.supply(&mut vocabulary).map_err(|error| SaveFault::UnknownFunction(error.message().to_owned()))?;
    if let Some(name) = form.supplied.into_iter().find(|name| supplied(&vocabulary).all(|given| given != name)) {
        return Err(SaveFault::MissingFunction(name));
    }
    let mut kernel = Kernel::new(vocabulary, symbols, form.limits, language::printer(language));
    let restored = kernel.restore(form.state, |learner, cycle, restorer| Ok((learner, cycle.restore(restorer)?)));
    let (learner, cycle) = restored.map_err(SaveFault::Inconsistent)?;
    let mut agent = Agent::new(kernel, cycle, learner);
    if let Cycle::Rules(cycle) = &mut agent.cycle {
        cycle.set_old_chunks_aside(&mut agent.kernel, &mut agent.learner);
    }
    Ok(agent)
}
