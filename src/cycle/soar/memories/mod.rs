//! Serving the `^smem` and `^epmem` links of each state, the deepest first.
//!
//! A command is served once, when it has changed, and its answer takes the place of the last one.

mod answer;
mod episodic;
mod semantic;

use serde::{Deserialize, Serialize};

pub(super) use episodic::present_id;
pub(super) use semantic::Pass;

use super::states::architectural;
use crate::kernel::{Kernel, Stop};
use crate::memory::working::{ElementId, Level, Place, Tag, WorkingMemory};
use crate::program::RecordingPhase;
use crate::value::{ObjectId, Symbols, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Memories {
    /// By level. They catch up with the goal stack only when a memory is served.
    states: Vec<StateLinks>,
    /// The newest element that the output link has had.
    last_output: Tag,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct StateLinks {
    state: ObjectId,
    smem: Link,
    epmem: Link,
    /// What each [`Pass`] last saw of the semantic commands.
    seen_concepts: [Seen; 2],
    seen_episodes: Seen,
    /// The number of the episode that was last recalled here.
    last_episode: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Link {
    object: ObjectId,
    command: ObjectId,
    result: ObjectId,
    /// The elements that the last answer put on the result.
    posted: Vec<Tag>,
}

/// Enough of some elements to tell whether they have changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Seen {
    count: usize,
    newest: Tag,
}

impl Seen {
    /// Takes note of the elements, and says whether they differ from the last.
    fn update(&mut self, elements: &[ElementId], memory: &WorkingMemory) -> bool {
        let newest = elements.iter().map(|&element| memory[element].tag).max().unwrap_or(0);
        let now = Self { count: elements.len(), newest };
        std::mem::replace(self, now) != now
    }
}

/// The visible elements of a value, if it is an object.
fn elements(value: impl Into<Value>, memory: &WorkingMemory) -> impl Iterator<Item = ElementId> {
    let elements = memory.place(value).into_iter().flat_map(|object| memory.elements_of(object));
    elements.filter(|&element| !memory[element].attribute.is_hidden())
}

/// An element's attribute, or no text if that is not a symbol.
fn word_of<'a>(element: ElementId, memory: &WorkingMemory, symbols: &'a Symbols) -> &'a str {
    memory[element].attribute.symbol().map_or("", |attribute| symbols.text(attribute))
}

impl Link {
    fn of(state: Place, name: &str, kernel: &Kernel) -> Option<Self> {
        let object = architectural(state, name, kernel)?;
        let part = |name| architectural(object, name, kernel).map(|part| kernel.memory().id(part));
        let (command, result) = (part("command")?, part("result")?);
        Some(Self { object: kernel.memory().id(object), command, result, posted: Vec::new() })
    }

    /// What the next answer has too stays as it is, since nothing goes before the next sweep.
    fn clear(&mut self, kernel: &mut Kernel) {
        self.posted.sort_unstable();
        let memory = kernel.memory();
        let posted = elements(self.result, memory).filter(|&it| self.posted.binary_search(&memory[it].tag).is_ok());
        posted.collect::<Vec<_>>().into_iter().for_each(|element| kernel.withdraw(element));
        self.posted.clear();
    }
}

impl Memories {
    fn states(&mut self, kernel: &Kernel) -> impl Iterator<Item = (Level, &mut StateLinks)> + use<'_> {
        let kept =
            self.states.iter().zip(kernel.goals()).take_while(|(links, goal)| links.state == goal.object).count();
        self.states.truncate(kept);
        self.states.extend(kernel.goals()[kept..].iter().map_while(|goal| {
            Some(StateLinks {
                state: goal.object,
                smem: Link::of(goal.place(), "smem", kernel)?,
                epmem: Link::of(goal.place(), "epmem", kernel)?,
                seen_concepts: Default::default(),
                seen_episodes: Seen::default(),
                last_episode: None,
            })
        }));
        self.states.iter_mut().enumerate().rev().map(|(level, links)| (level as Level, links))
    }

    /// Says whether working memory may have changed.
    #[inline]
    pub fn serve_concepts(&mut self, kernel: &mut Kernel, pass: Pass) -> bool {
        let mut has_changed = false;
        if kernel.settings().semantic.is_on {
            for (level, links) in self.states(kernel) {
                has_changed |= semantic::serve(links, level, pass, kernel);
            }
        }
        has_changed
    }

    /// Stores an episode if one is due, and then recalls. Says whether working memory may have changed.
    #[inline]
    pub fn serve_episodes(&mut self, kernel: &mut Kernel, phase: RecordingPhase) -> Result<bool, Stop> {
        let settings = &kernel.settings().episodic;
        if !settings.is_on || settings.phase != phase {
            return Ok(false);
        }
        episodic::record(&mut self.last_output, kernel);
        self.show_present(kernel);
        self.states(kernel).try_for_each(|(level, links)| episodic::serve(links, level, kernel))?;
        Ok(true)
    }

    /// Keeps each state's `^present-id` true.
    pub fn show_present(&mut self, kernel: &mut Kernel) {
        let (attribute, present) = (kernel.environment_mut().symbols.intern("present-id"), present_id(kernel));
        for (_, links) in self.states(kernel) {
            if let Some(link) = kernel.memory().place(links.epmem.object) {
                kernel.repost(link, attribute, present);
            }
        }
    }
}
