//! `imagine`: looking ahead on copies of the agent.
//!
//! A copy is taken only when matching has settled, so holding rules that imagine wait until then. In a copy, no rule that
//! imagines acts, and nothing is learned.

mod digest;
mod search;

use std::sync::Arc;

use self::search::{Start, World};
use super::RulesCycle;
use crate::history::History;
use crate::kernel::{Kernel, Stop};
use crate::learn::Learner;

/// Whether a cycle is an agent's own, or that of a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reality {
    Real,
    Imagined,
}

impl RulesCycle {
    /// Fires the holding matches that have waited to imagine, and says whether there were any.
    #[cold]
    pub(super) fn fire_imagining(&mut self, kernel: &mut Kernel, history: &mut History) -> Result<bool, Stop> {
        self.imagining.retain(|&matched| kernel.matcher().is_ready(matched));
        if self.imagining.is_empty() {
            return Ok(false);
        }
        // What they derive could undo and renew their own matches for ever.
        kernel.begin_cycle()?;
        self.offer_imagination(kernel, history.is_on());
        self.holding = std::mem::take(&mut self.imagining);
        let outcome = self.holding_wave(kernel, history, &mut Default::default());
        self.imagining = std::mem::take(&mut self.holding);
        self.end_imagination();
        if let Err(Stop::Question(_)) = outcome {
            kernel.abandon_cycle();
        }
        outcome.map(|_| true)
    }

    /// Gives the wave a copy of the agent to look ahead from.
    #[cold]
    pub(super) fn offer_imagination(&mut self, kernel: &mut Kernel, is_logged: bool) {
        let wave = std::mem::replace(&mut self.wave, super::new_wave());
        let chunker = std::mem::take(&mut self.chunker);
        let cycle = Self { reality: Reality::Imagined, imagining: Vec::new(), is_settled: false, ..self.clone() };
        (self.wave, self.chunker) = (wave, chunker);
        let mut learner = Learner::default();
        learner.set_on(false);
        learner.set_chunking(false);
        let tells_plan = is_logged || kernel.is_watched();
        let world = World { kernel: kernel.silent_copy(), cycle, learner };
        self.wave.imagination = Some(Arc::new(Start::new(world, tells_plan)));
    }

    /// No open subgoal is learned from if what the wave has imagined could come out otherwise.
    #[cold]
    pub(super) fn end_imagination(&mut self) {
        if self.wave.imagination.take().is_some_and(|imagination| !imagination.is_repeatable()) {
            self.chunker.note_draw();
        }
    }
}
