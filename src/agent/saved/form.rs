//! A whole agent in the form that its file holds.

use serde::{Deserialize, Serialize};

use super::SaveFault;
use crate::agent::Language;
use crate::agent::functions::{HostFunctions, supplied};
use crate::engine::{Engine, EngineForm};
use crate::program::saved::{Form, Names, Saved, SymbolsForm, restore};
use crate::program::{Limits, Vocabulary};

#[derive(Serialize, Deserialize)]
pub(super) struct AgentForm {
    program: Form<Vocabulary>,
    /// The `input fn`s that the host had supplied.
    supplied: Vec<String>,
    limits: Form<Limits>,
    symbols: SymbolsForm,
    state: EngineForm,
}

impl AgentForm {
    pub fn of(engine: &Engine) -> Result<Self, SaveFault> {
        let overflow =
            || SaveFault::Limit("it was stopped halfway through matching a rule, and cannot go on".to_owned());
        let mut engine = engine.clone();
        let state = engine.save().ok_or_else(overflow)?;
        let (vocabulary, symbols) = (&*engine.environment.vocabulary, &engine.environment.symbols);
        Ok(Self {
            program: vocabulary.save(symbols),
            supplied: supplied(vocabulary).map(str::to_owned).collect(),
            limits: engine.environment.limits.save(symbols),
            symbols: SymbolsForm::of(symbols),
            state,
        })
    }

    pub fn restore(self, functions: &HostFunctions) -> Result<Engine, SaveFault> {
        let language = Language::with(self.program.semantics());
        let names = Names { symbols: self.symbols.restore(), native: language.natives(), rules: 0 };
        let mut vocabulary: Vocabulary = restore(self.program, &names).map_err(SaveFault::Inconsistent)?;
        vocabulary.check_references().map_err(SaveFault::Inconsistent)?;
        functions.supply(&mut vocabulary).map_err(|error| SaveFault::UnknownFunction(error.message().to_owned()))?;
        if let Some(name) = self.supplied.into_iter().find(|name| supplied(&vocabulary).all(|given| given != name)) {
            return Err(SaveFault::MissingFunction(name));
        }
        let limits = restore(self.limits, &names).map_err(SaveFault::Inconsistent)?;
        let mut engine = Engine::new(vocabulary, names.symbols.clone(), limits, language.printer());
        engine.restore(self.state, names).map_err(SaveFault::Inconsistent)?;
        Ok(engine)
    }
}
