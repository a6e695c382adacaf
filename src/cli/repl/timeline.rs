//! Going back. A run is deterministic, so a few copies of the agent and a log of what was typed are enough: any moment
//! between two copies is replayed.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use ruminate::{Agent, Bookmark, LoadError, Stop};

use super::model::Model;
use crate::cli::answers::Answers;
use crate::cli::signals;

/// At most this many copies are kept, and fewer if together they would be heavier than [`HEAVIEST`].
const MOST_CHECKPOINTS: usize = 100;
/// In the units of [`Agent::size`].
const HEAVIEST: usize = 3_000_000;
const SHORTEST_GAP: usize = 1_000;

/// What diagnostics call typed text.
pub(super) const INPUT: &str = "input";

/// Something done to the agent that has the same effect each time.
#[derive(Clone, Debug)]
pub(super) enum Change {
    Declare(Arc<str>),
    Drop(Arc<str>),
    Act(Arc<str>),
}

impl Change {
    pub fn declaration(&self) -> Option<&str> {
        if let Self::Declare(text) = self { Some(text) } else { None }
    }

    pub fn make(&self, agent: &mut Agent) -> Result<(), LoadError> {
        match self {
            Self::Declare(text) => _ = agent.load(INPUT, &**text)?,
            Self::Drop(name) => _ = agent.remove_rule(name),
            Self::Act(text) => _ = agent.act(INPUT, text)?,
        }
        Ok(())
    }
}

/// All that `back` rewinds.
#[derive(Clone, Debug)]
pub(super) struct State {
    pub agent: Agent,
    pub model: Model,
    /// The declarations and drops since the model was loaded, which `reset` makes again.
    pub edits: Vec<Change>,
    /// The memory file as this agent found it.
    pub bookmark: Option<Bookmark>,
    pub answers: Option<Answers>,
}

#[derive(Debug)]
enum Entry {
    Cycles(u64),
    Change(Change),
    /// A step of the engine that began no cycle, as when it finds that the run is over.
    Stop,
    /// The same, when it ended in a question. Like the answer, it is a part of the cycle that follows.
    Question,
    /// An action that matched nothing.
    Idle(Change),
    /// The answer to a question, and how many lines of `--answers` had been used by then.
    Answer(Arc<str>, usize),
    /// A change that cannot be repeated, since it read files. The copy after it is never spare.
    Jump,
}

impl Entry {
    /// How many steps of `back` it is worth.
    fn steps(&self) -> u64 {
        match self {
            Self::Cycles(count) => *count,
            Self::Change(_) | Self::Jump => 1,
            Self::Stop | Self::Question | Self::Idle(_) | Self::Answer(..) => 0,
        }
    }
}

struct Checkpoint {
    position: u64,
    state: State,
    /// What happened from here up to the next checkpoint, or up to now.
    log: Vec<Entry>,
}

pub(super) struct Timeline {
    pub now: State,
    /// How many cycles and changes led here.
    position: u64,
    /// Never empty. Each but the first is at a later position than the one before.
    checkpoints: Vec<Checkpoint>,
    next_checkpoint: u64,
    is_replaying: bool,
}

/// Runs one cycle. Some steps of the engine only prepare one.
fn cycle(agent: &mut Agent) -> Option<Stop> {
    let cycles = agent.counts().cycles;
    loop {
        let stop = agent.step();
        if stop.is_some() || agent.counts().cycles > cycles {
            return stop;
        }
    }
}

impl Timeline {
    pub fn new(now: State) -> Self {
        let mut timeline = Self { now, position: 0, checkpoints: Vec::new(), next_checkpoint: 0, is_replaying: false };
        timeline.keep();
        timeline
    }

    pub fn advance(&mut self) -> Option<Stop> {
        let cycles = self.now.agent.counts().cycles;
        let stop = cycle(&mut self.now.agent);
        self.record(match stop {
            _ if self.now.agent.counts().cycles > cycles => Entry::Cycles(1),
            Some(Stop::Question(_)) => Entry::Question,
            _ => Entry::Stop,
        });
        stop
    }

    /// Records a change that has been made and has settled, as one step to go back over.
    pub fn note_change(&mut self, change: Change) {
        self.record(Entry::Change(change));
    }

    /// The same for an action that matched nothing, and so is not worth a step.
    pub fn note_idle(&mut self, change: Change) {
        self.record(Entry::Idle(change));
    }

    /// The same for an answer that has been given. It is a part of the cycle that follows.
    pub fn note_answer(&mut self, line: &str) {
        self.record(Entry::Answer(line.into(), self.now.answers.as_ref().map_or(0, |answers| answers.used)));
    }

    /// The same for a change that might not come out the same again.
    pub fn note_jump(&mut self) {
        self.record(Entry::Jump);
    }

    fn record(&mut self, entry: Entry) {
        // What may have been cut short cannot be replayed. The session undoes it.
        if !self.is_replaying && signals::abort_flag().load(Ordering::Relaxed) {
            return;
        }
        self.position += entry.steps();
        let needs_copy = matches!(entry, Entry::Jump) || entry.steps() > 0 && self.position >= self.next_checkpoint;
        let last = self.checkpoints.len() - 1;
        let log = &mut self.checkpoints[last].log;
        match (log.last_mut(), entry) {
            (Some(Entry::Cycles(count)), Entry::Cycles(more)) => *count += more,
            (_, entry) => log.push(entry),
        }
        if needs_copy {
            self.keep();
        }
    }

    fn keep(&mut self) {
        let mut state = self.now.clone();
        state.agent.take_transcript();
        self.checkpoints.push(Checkpoint { position: self.position, state, log: Vec::new() });
        // A copy takes time in proportion to its weight, and so is made that much more seldom.
        self.next_checkpoint = self.position + self.now.agent.size().max(SHORTEST_GAP) as u64;
        let weight = |checkpoints: &[Checkpoint]| checkpoints.iter().map(|kept| kept.state.agent.size()).sum::<usize>();
        while self.checkpoints.len() > MOST_CHECKPOINTS
            || (self.checkpoints.len() > 3 && weight(&self.checkpoints) > HEAVIEST)
        {
            let place = self.least_missed();
            let mut gone = self.checkpoints.remove(place);
            if place > 0 {
                self.checkpoints[place - 1].log.append(&mut gone.log);
            }
        }
    }

    /// The spare copy that leaves the smallest gap for its age, or else the oldest copy.
    fn least_missed(&self) -> usize {
        let loss = |place: &usize| {
            let [before, own, after] = [place - 1, *place, place + 1].map(|place| self.checkpoints[place].position);
            (after - before) as f64 / (self.position - own) as f64
        };
        let is_spare = |place: &usize| !matches!(self.checkpoints[place - 1].log.last(), Some(Entry::Jump));
        let spare = (1..self.checkpoints.len() - 1).filter(is_spare);
        spare.min_by(|left, right| loss(left).total_cmp(&loss(right))).unwrap_or(0)
    }

    /// Goes back as far as it can, up to `steps`, and says how far that was. With 0, it undoes what was not recorded.
    pub fn back(&mut self, steps: u64) -> u64 {
        let target = self.position.saturating_sub(steps).max(self.checkpoints[0].position);
        self.checkpoints.retain(|checkpoint| checkpoint.position <= target);
        let Some(last) = self.checkpoints.last_mut() else { return 0 };
        let (gone, log) = (self.position - target, std::mem::take(&mut last.log));
        (self.now, self.position) = (last.state.clone(), last.position);
        // The next `back` is likely to go just a little further, and should not have to replay it all again.
        let near = target.checked_sub(SHORTEST_GAP as u64).filter(|&near| near > self.position);
        self.next_checkpoint = near.unwrap_or(u64::MAX);
        // A replay that stopped halfway would leave less to save than there was.
        self.now.agent.interrupt_when(Arc::default());
        self.is_replaying = true;
        for entry in log {
            if gone > 0 && self.position == target && matches!(entry, Entry::Question | Entry::Answer(..)) {
                break;
            }
            let end = self.position + entry.steps();
            self.replay(entry, target);
            if end > target {
                break;
            }
        }
        self.is_replaying = false;
        self.now.agent.interrupt_when(Arc::clone(signals::abort_flag()));
        self.next_checkpoint = target + SHORTEST_GAP as u64;
        gone
    }

    fn replay(&mut self, entry: Entry, target: u64) {
        match entry {
            Entry::Cycles(count) => {
                for _ in 0..count.min(target - self.position) {
                    self.advance();
                    self.now.agent.take_transcript();
                }
            }
            Entry::Stop | Entry::Question => _ = self.advance(),
            Entry::Answer(line, used) => {
                // It was taken the first time.
                let _ = self.now.agent.answer(&line);
                if let Some(answers) = &mut self.now.answers {
                    answers.used = used;
                }
                self.note_answer(&line);
            }
            Entry::Change(_) if self.position == target => {}
            Entry::Change(ref change) | Entry::Idle(ref change) => {
                // It succeeded the first time.
                let _ = change.make(&mut self.now.agent);
                self.now.agent.settle();
                if !matches!(change, Change::Act(_)) {
                    self.now.edits.push(change.clone());
                }
                self.record(entry);
            }
            // The copy that follows it is later than the target.
            Entry::Jump => {}
        }
        self.now.agent.take_transcript();
    }

    pub fn is_at_start(&self) -> bool {
        self.position == 0
    }
}
