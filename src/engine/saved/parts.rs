//! The saved forms of the small things that both cycles keep.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Restorer, Saver};
use crate::decide::{Outcome, Verdict};
use crate::engine::{Counts, Impasse, Provenance, Stop};
use crate::memory::working::{Level, Tag};
use crate::program::Stance;
use crate::program::saved::{DiagnosticForm, Form, Restored, Saved, ensure, restore, saved_enum, saved_struct};

saved_struct!(Counts as CountsForm { cycles: u64, decisions: u64, firings: u64, impasses: u64 });

saved_enum!(Provenance as ProvenanceForm { Loaded, Episodes, Subgoal, Template });

saved_enum!(Impasse as ImpasseForm { Tie, Conflict, Stuck, Unfinished, ConstraintFailure });

saved_enum!(Outcome as OutcomeForm { Choice, Tie, Conflict, Stuck, ConstraintFailure });

/// What a state's preferences were last found to call for.
#[derive(Serialize, Deserialize)]
pub(in crate::engine) struct VerdictForm {
    outcome: OutcomeForm,
    operators: Vec<Tag>,
    decisive: Form<SmallVec<[Stance; 8]>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::engine) enum StopForm {
    Halted,
    Failed(DiagnosticForm),
    Error(DiagnosticForm),
    Limit(DiagnosticForm),
}

impl Saver<'_> {
    /// Whether a level's suggestions and preferences are as they were at this revision.
    pub fn is_current(&self, level: Level, revision: u64) -> bool {
        self.engine.ledger.revision(level) == revision
    }

    pub fn verdict(&self, verdict: &Verdict) -> VerdictForm {
        let symbols = &self.engine.environment.symbols;
        VerdictForm {
            outcome: verdict.outcome.save(symbols),
            operators: self.engine.memory.live_tags(&verdict.operators),
            decisive: verdict.decisive.save(symbols),
        }
    }

    /// Only for the stops that a firing can ask for or cause.
    pub fn stop(&self, stop: &Stop) -> StopForm {
        let environment = &self.engine.environment;
        let form = |error| DiagnosticForm::of(error, &environment.vocabulary.sources, &environment.symbols);
        match stop {
            Stop::Halted | Stop::Quiet | Stop::Interrupted => StopForm::Halted,
            Stop::Failed(error) => StopForm::Failed(form(error)),
            Stop::Error(error) | Stop::Impasse(error) => StopForm::Error(form(error)),
            Stop::Limit(error) => StopForm::Limit(form(error)),
        }
    }
}

impl Restorer<'_> {
    /// A level's present revision, or one from its past.
    pub fn revision(&self, level: Level, is_current: bool) -> u64 {
        if is_current { self.engine.ledger.revision(level) } else { 0 }
    }

    pub fn verdict(&self, form: VerdictForm) -> Restored<Verdict> {
        let outcome = restore(form.outcome, self.names)?;
        ensure(outcome != Outcome::Choice || !form.operators.is_empty(), "a choice has no operator")?;
        let operators = self.tags.elements(&form.operators)?;
        Ok(Verdict { outcome, operators, decisive: restore(form.decisive, self.names)? })
    }

    pub fn stop(&self, form: StopForm) -> Restored<Stop> {
        let error = |form: DiagnosticForm| form.restore(&self.engine.environment.vocabulary.sources, self.names);
        match form {
            StopForm::Halted => Ok(Stop::Halted),
            StopForm::Failed(form) => error(form).map(Stop::Failed),
            StopForm::Error(form) => error(form).map(Stop::Error),
            StopForm::Limit(form) => error(form).map(Stop::Limit),
        }
    }
}
