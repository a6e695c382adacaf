//! What the commands share: the agent, its past, and the output.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ruminate::{Agent, Diagnostic, Inspector, Language, LoadError, MemoryError, Stop};

use super::model::Model;
use super::running::{Breakpoint, Stretch};
use super::timeline::{State, Timeline};
use super::{Arguments, commands};
use crate::cli::answers::Answers;
use crate::cli::autosave::Autosave;
use crate::cli::console::{self, Output};
use crate::cli::paint::Paint;
use crate::cli::statement::Statement;
use crate::cli::{Status, load, signals};

/// How many firings and decisions `why` can look back over, besides those that account for the present.
const HISTORY: usize = 10_000;

pub(super) type Handled<T = ()> = Result<T, LoadError>;

pub(super) fn refusal(message: impl Into<String>) -> LoadError {
    Diagnostic::error(message).into()
}

pub(super) struct Session<'a> {
    pub arguments: &'a Arguments,
    pub timeline: Timeline,
    pub breakpoints: Vec<Breakpoint>,
    pub is_tracing: bool,
    /// What is left of a `run` or `step` that waits for the next line to answer its question.
    pub paused: Option<Stretch>,
    pub has_quit: bool,
    pub paint: Paint,
    memory: Option<Autosave>,
    /// Whether a command has run since the memory was last saved.
    is_unsaved: bool,
    output: Output,
    interrupt: Arc<AtomicBool>,
}

/// A new agent of the model, with what the memory file held when the session began.
fn fresh_state(model: Model, arguments: &Arguments, memory: &mut Option<Autosave>) -> Handled<State> {
    let mut agent = model.agent(arguments.agent.seed);
    agent.set_learning(!arguments.agent.no_learn);
    let failure = |error: MemoryError| refusal(error.to_string());
    if let Some(memory) = memory {
        memory.file().give_to(&mut agent).map_err(failure)?;
        console::show(memory.file().warnings());
    } else if let Some(path) = &arguments.memory {
        *memory = Some(Autosave::new(load::memory(path, &mut agent)?));
    }
    let bookmark = memory.as_mut().map(|memory| memory.file().bookmark()).transpose().map_err(failure)?;
    prepare(&mut agent);
    let answers =
        arguments.agent.answers.as_ref().map(|path| Answers::read(path, &arguments.agent.load)).transpose()?;
    Ok(State { agent, model, edits: Vec::new(), bookmark, answers })
}

/// A first Ctrl-C waits for the end of a cycle, so the agent is not told of it.
pub(super) fn prepare(agent: &mut Agent) {
    agent.keep_history(HISTORY);
    agent.interrupt_when(Arc::clone(signals::abort_flag()));
}

impl<'a> Session<'a> {
    pub fn start(arguments: &'a Arguments) -> Handled<Self> {
        let mut memory = None;
        let mut state = fresh_state(Model::load(arguments)?, arguments, &mut memory)?;
        let (interrupt, mut output) = (signals::interrupt_flag(), Output::new(true));
        settle(&mut state.agent, &mut output);
        Ok(Self {
            arguments,
            timeline: Timeline::new(state),
            breakpoints: Vec::new(),
            is_tracing: false,
            paused: None,
            has_quit: false,
            is_unsaved: true,
            paint: Paint::for_output(),
            memory,
            output,
            interrupt,
        })
    }

    pub fn start_over(&mut self, model: Model) -> Handled {
        self.rewind_memory();
        self.timeline.now = fresh_state(model, self.arguments, &mut self.memory)?;
        Ok(())
    }

    /// See [`Timeline::back`].
    pub fn back(&mut self, steps: u64) -> u64 {
        let gone = self.timeline.back(steps);
        self.rewind_memory();
        gone
    }

    /// The next save then leaves the file as if the present agent had been the only one.
    fn rewind_memory(&mut self) {
        if let (Some(memory), Some(bookmark)) = (&mut self.memory, &self.timeline.now.bookmark) {
            memory.file().rewind(bookmark);
        }
    }

    pub fn autosave(&mut self) {
        if let Some(memory) = self.memory.as_mut().filter(|_| self.is_unsaved) {
            self.is_unsaved = !memory.save_if_due(&self.timeline.now.agent);
        }
    }

    pub fn autosave_after_cycle(&mut self) {
        if let Some(memory) = &mut self.memory {
            memory.after_cycle(&self.timeline.now.agent);
        }
    }

    /// Carries out one statement, and says whether it succeeded.
    pub fn carry_out(&mut self, statement: &Statement) -> bool {
        let outcome = commands::dispatch(self, statement);
        self.conclude(outcome)
    }

    /// Takes a line as the answer to the question of a paused run, and goes on with that run.
    pub fn carry_on(&mut self, line: &str) {
        self.answer(line);
        self.conclude(Ok(()));
    }

    fn conclude(&mut self, outcome: Handled) -> bool {
        if !signals::is_terminating() && signals::abort_flag().swap(false, Ordering::Relaxed) {
            self.back(0);
            self.remark(format_args!("gave that up, and went back to cycle {}", self.agent().counts().cycles));
        }
        self.is_unsaved = true;
        self.autosave();
        outcome.inspect_err(|error| console::show(error.diagnostics())).is_ok()
    }

    pub fn settle(&mut self) {
        settle(&mut self.timeline.now.agent, &mut self.output);
    }

    pub fn agent(&self) -> &Agent {
        &self.timeline.now.agent
    }

    pub fn agent_mut(&mut self) -> &mut Agent {
        &mut self.timeline.now.agent
    }

    pub fn inspector(&self) -> Inspector<'_> {
        self.agent().inspect()
    }

    pub fn is_soar(&self) -> bool {
        self.agent().language() == Language::Soar
    }

    pub fn say(&mut self, line: impl Display) {
        self.output.line(line);
    }

    /// Says something of the session's own, which should not be taken for the agent's output.
    pub fn remark(&mut self, line: impl Display) {
        self.say(self.paint.faint(line));
    }

    pub fn list(&mut self, lines: Vec<String>, if_none: &str) -> Handled {
        if lines.is_empty() {
            self.remark(if_none);
        }
        for line in lines {
            if !self.is_interrupted() {
                self.say(line);
            }
        }
        Ok(())
    }

    pub fn show_output(&mut self) {
        self.agent_mut().take_transcript().into_iter().for_each(|line| self.say(line));
        console::show(&self.agent_mut().take_warnings());
    }

    /// Whether Ctrl-C has been pressed, or nobody is reading any more.
    pub fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed) || signals::is_terminating() || self.output.has_failed()
    }

    pub fn take_interrupt(&self) -> bool {
        self.interrupt.swap(false, Ordering::Relaxed)
    }

    pub fn is_over(&self) -> bool {
        self.has_quit || signals::is_terminating() || self.output.has_failed()
    }

    /// Saves the memory now, and says whether that worked.
    pub fn try_to_save(&mut self) -> bool {
        let saved = self.memory.as_mut().map_or(Ok(()), |memory| memory.file().save(&self.timeline.now.agent));
        console::conclude(saved) == Status::Success
    }

    pub fn finish(&mut self) -> Status {
        let status = if self.try_to_save() { Status::Success } else { Status::Error };
        // The process may end without dropping the session.
        self.memory = None;
        status.and(self.output.finish())
    }
}

/// Lets holding rules react, so that what is shown next is settled. Their errors do not undo the change.
fn settle(agent: &mut Agent, output: &mut Output) {
    agent.keep_events(false);
    let stop = agent.settle();
    agent.take_transcript().into_iter().for_each(|line| output.line(line));
    // A question is put by the next `run` or `step`.
    console::show(stop.as_ref().filter(|stop| !matches!(stop, Stop::Question(_))).and_then(Stop::diagnostic));
}
