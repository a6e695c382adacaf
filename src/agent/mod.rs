//! The public face of it all: programs, and the agents that run them.

mod act;
mod builder;
mod change;
mod commands;
mod debugging;
mod declarers;
mod facts;
mod format;
mod functions;
mod inspect;
pub(crate) mod language;
mod links;
mod load_error;
mod memories;
mod mentions;
mod operators;
mod profile;
mod program;
mod recall;
mod rows;
mod saved;
mod snapshot;
mod surroundings;
#[cfg(feature = "experiment")]
mod trials;

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

pub use crate::program::Language;
pub use act::ActError;
pub use builder::ProgramBuilder;
pub use change::Loaded;
pub(crate) use declarers::Declarer;
pub use facts::FactId;
pub use format::{format_named_source, format_source};
pub use inspect::LearnedRule;
pub use links::{Command, Identifier, LinkValue, Links};
pub use load_error::LoadError;
pub use memories::{Episode, Frame};
pub use mentions::{expected_at, mentions, used_files};
pub use operators::{Operator, Preference};
pub use profile::{Profile, RuleCost};
pub use program::Program;
pub use recall::{Cue, Recollection};
pub use saved::{SaveError, SaveFault, SavedAgent};
pub use surroundings::Weight;
#[cfg(feature = "experiment")]
pub(crate) use trials::Trials;

use crate::cycle::Cycle;
use crate::history::History;
use crate::kernel::{Counts, Event, Kernel, Stop};
use crate::learn::{Learner, reward};
use crate::matcher::Interrupt;
use crate::program::{Diagnostic, Limits};
use crate::value::Fact;

type Listener = Box<dyn FnMut(&Event) + Send>;

/// One run of a [`Program`]: its memories, its goal stack and its random state.
///
/// A clone goes on exactly as the original would, but has no subscribers and keeps no events.
pub struct Agent {
    pub(crate) kernel: Kernel,
    pub(crate) cycle: Cycle,
    pub(crate) learner: Learner,
    pub(crate) history: History,
    /// Empty for one that was restored.
    pub(crate) declarers: Arc<[Declarer]>,
    /// The lock is never taken. It only lets threads share the agent that a program keeps to copy from.
    listeners: Mutex<Vec<Listener>>,
    /// The events that wait for [`Agent::take_events`], if they are kept.
    events: Option<Vec<Event>>,
    echoes_answers: bool,
}

impl Agent {
    fn new(kernel: Kernel, cycle: Cycle, learner: Learner) -> Self {
        Self {
            kernel,
            cycle,
            learner,
            history: History::default(),
            declarers: Arc::default(),
            listeners: Mutex::default(),
            events: None,
            echoes_answers: false,
        }
    }

    fn listeners(&mut self) -> &mut Vec<Listener> {
        self.listeners.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs one cycle. Returns why the agent stopped, if it did.
    ///
    /// For the [`Limits`] on cycles and decisions, all the steps from one stop to the next are one run. A question does not
    /// end it.
    pub fn step(&mut self) -> Option<Stop> {
        if self.kernel.matcher().is_interrupted() {
            return Some(Stop::Interrupted);
        }
        if self.kernel.symbols().is_collection_due(|| self.limits().on_text_and_lists()) {
            self.free_text();
        }
        let mut outcome = self.cycle.step(&mut self.kernel, &mut self.learner, &mut self.history);
        if !self.kernel.environment().dialogue.commands.is_empty() {
            outcome = commands::finish_step(self, outcome);
        }
        let stop = outcome.err();
        if let Some(stop) = stop.as_ref().filter(|stop| !matches!(stop, Stop::Question(_))) {
            self.kernel.begin_run();
            // The match that asked has ended without firing.
            if let Stop::Quiet = stop {
                self.kernel.environment_mut().dialogue.close();
            }
        }
        self.deliver_events();
        stop
    }

    #[cold]
    fn free_text(&mut self) {
        let mut marks = self.kernel.symbols().begin_collection();
        self.kernel.mark(&mut marks);
        if let Some(chunker) = self.cycle.chunker() {
            chunker.mark(&mut marks);
        }
        if let Some(cycle) = self.cycle.as_soar() {
            cycle.links.mark(&mut marks);
        }
        self.history.mark(&mut marks);
        self.declarers.iter().for_each(|declarer| declarer.mark(&mut marks));
        self.kernel.environment_mut().symbols.sweep(marks);
    }

    /// Runs until the agent stops. The [`Limits`] on cycles and decisions count from this call, unless it goes on from a
    /// question.
    pub fn run(&mut self) -> Stop {
        if self.kernel.environment().dialogue.is_empty() {
            self.kernel.begin_run();
        }
        loop {
            if let Some(stop) = self.step() {
                return stop;
            }
        }
    }

    /// Runs until the next operator has been selected, before it is applied. Returns why the agent stopped, if it did first.
    ///
    /// The limit on cycles counts from this call, and that on decisions from the last stop.
    pub fn run_to_decision(&mut self) -> Option<Stop> {
        self.kernel.renew_cycles();
        let decisions = self.counts().decisions;
        while self.counts().decisions == decisions {
            if let Some(stop) = self.step() {
                return Some(stop);
            }
        }
        None
    }

    /// Runs to the next decision and returns its operator, for the host to carry out. `None` if the agent halts, goes
    /// quiet or is interrupted first; [`Agent::run_to_decision`] tells which.
    ///
    /// # Errors
    /// If the run stops because something went wrong.
    pub fn decide(&mut self) -> Result<Option<Fact>, Diagnostic> {
        self.run_to_decision().map_or_else(|| Ok(self.selected()), |stop| stop.into_result().map(|_| None))
    }

    /// What the agent has done so far.
    pub fn counts(&self) -> Counts {
        self.kernel.counts()
    }

    /// The lines that rules have printed, since they were last taken.
    pub fn output(&self) -> &[String] {
        &self.kernel.outbox().lines
    }

    /// Takes the printed lines, so that a long run does not pile them up.
    pub fn take_output(&mut self) -> Vec<String> {
        std::mem::take(&mut self.kernel.outbox_mut().lines)
    }

    /// Takes what a Soar agent has met and gone on from, such as a division by zero. Each is told of once.
    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.kernel.outbox_mut().warnings)
    }

    /// A Soar agent's input and output links.
    ///
    /// # Errors
    /// If it is an agent of the rule language.
    pub fn links(&mut self) -> Result<Links<'_>, Diagnostic> {
        Links::of(self)
    }

    /// The rows that rules have reported, since they were last taken.
    pub fn reports(&self) -> &[Fact] {
        &self.kernel.outbox().reports
    }

    /// Takes the reported rows.
    pub fn take_reports(&mut self) -> Vec<Fact> {
        std::mem::take(&mut self.kernel.outbox_mut().reports)
    }

    /// Turns learning from episodes, subgoals and rewards off, or back to what the program asks for. `learn rule` is
    /// not affected.
    pub fn set_learning(&mut self, on: bool) {
        self.learner.set_on(on);
        if !on {
            reward::forget_choices(&mut self.kernel);
        }
    }

    /// Has every subgoal worked through, with no chunk learned or used, or undoes that. Episodes still teach.
    pub fn set_chunking(&mut self, on: bool) {
        self.learner.set_chunking(on);
    }

    /// The limits of this agent's run.
    pub fn limits(&self) -> &Limits {
        &self.kernel.environment().limits
    }

    /// About how many bytes it keeps, as the `memory` limit counts them.
    pub fn memory_estimate(&self) -> usize {
        self.kernel.bytes() + self.cycle.bytes()
    }

    /// Changes the limits. After [`Stop::Limit`], the next run has its cycles and decisions afresh. Raising another limit
    /// lets the run go on, unless it was reached in the middle of matching, as `matches` always is and
    /// `work` and `memory` may be.
    pub fn limits_mut(&mut self) -> &mut Limits {
        &mut self.kernel.environment_mut().limits
    }

    /// Makes the agent stop with [`Stop::Interrupted`] whenever the flag is set. It does not clear it.
    ///
    /// It stops between two cycles, or between the waves of a long one, and can go on from there. Only a single join that
    /// takes more than about a second is cut short, and that ends the run for good.
    pub fn interrupt_when(&mut self, flag: Arc<AtomicBool>) {
        self.interrupt_if(move || flag.load(Ordering::Relaxed));
    }

    /// Like [`Agent::interrupt_when`], for a host that has to go and look. The test is made at every cycle, on the thread
    /// that runs the agent. Once true, it should stay so until the agent has stopped.
    pub fn interrupt_if(&mut self, test: impl Fn() -> bool + Send + Sync + 'static) {
        self.kernel.interrupt_when(Interrupt(Arc::new(test)));
    }

    /// Calls the listener with everything that the agent does from now on, at the end of each cycle.
    pub fn subscribe(&mut self, listener: impl FnMut(&Event) + Send + 'static) {
        self.kernel.outbox_mut().events.get_or_insert_default();
        self.listeners().push(Box::new(listener));
    }

    #[inline]
    fn deliver_events(&mut self) {
        let Some(events) = self.kernel.outbox_mut().events.as_mut() else { return };
        for event in std::mem::take(events) {
            for listener in self.listeners() {
                listener(&event);
            }
            if let Some(kept) = &mut self.events {
                kept.push(event);
            }
        }
    }
}

impl Clone for Agent {
    fn clone(&self) -> Self {
        let mut kernel = self.kernel.clone();
        kernel.outbox_mut().events = None;
        Self {
            history: self.history.clone(),
            declarers: Arc::clone(&self.declarers),
            ..Self::new(kernel, self.cycle.clone(), self.learner.clone())
        }
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Agent").field("counts", &self.counts()).finish_non_exhaustive()
    }
}
