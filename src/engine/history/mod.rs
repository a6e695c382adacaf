//! A bounded log of firings and decisions, from which the past is explained. It is off unless it has a capacity.
//!
//! Entries copy what they need, because the objects that they speak of may be gone by the time anyone asks. Old entries
//! are dropped, except those that still account for something in memory.

mod contest;
mod deed;
mod story;

use std::sync::Arc;

use rustc_hash::FxHashSet;

pub(crate) use contest::{Contender, Contest, Fate};
pub(crate) use deed::{Cited, Deed, Holder, Role, Source};
pub(crate) use story::{Story, Teacher};

use super::Engine;
use crate::matcher::RuleId;
use crate::memory::working::Tag;

#[derive(Clone, Debug)]
pub(crate) enum Entry {
    Deed(Arc<Deed>),
    Choice(Arc<Contest>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    capacity: usize,
    /// The oldest first.
    pub entries: Vec<Entry>,
    stories: Vec<(RuleId, Arc<Story>)>,
    /// Elements up to this tag were there before any rule fired.
    given_through: Tag,
    /// The entries that made elements up to this tag may have been dropped.
    forgotten_through: Tag,
    /// Working memory's clock at the newest firing.
    clock: Tag,
    /// The length of the log when it was last trimmed.
    trimmed_length: usize,
}

impl History {
    #[inline]
    pub fn is_on(&self) -> bool {
        self.capacity > 0
    }

    /// Whether the log would tell of it, had a rule made the element with this tag.
    pub fn covers(&self, tag: Tag) -> bool {
        self.is_on() && (tag <= self.given_through || tag > self.forgotten_through)
    }

    pub fn story(&self, rule: RuleId) -> Option<&Story> {
        self.stories.iter().find(|(learned, _)| *learned == rule).map(|(_, story)| &**story)
    }

    /// Each firing with its place in the log, the newest first.
    pub fn deeds(&self) -> impl Iterator<Item = (usize, &Deed)> {
        let entries = self.entries.iter().enumerate().rev();
        entries.filter_map(|(place, entry)| if let Entry::Deed(deed) = entry { Some((place, &**deed)) } else { None })
    }

    /// Each decision with its place in the log, the newest first.
    pub fn choices(&self) -> impl Iterator<Item = (usize, &Contest)> {
        let entries = self.entries.iter().enumerate().rev();
        entries.filter_map(
            |(place, entry)| if let Entry::Choice(choice) = entry { Some((place, &**choice)) } else { None },
        )
    }
}

impl Engine {
    pub(crate) fn keep_history(&mut self, capacity: usize) {
        if capacity == 0 || !self.history.is_on() {
            let now = self.memory.now();
            let given_through = if self.counts.firings == 0 { now } else { 0 };
            self.history = History { given_through, forgotten_through: now, clock: now, ..History::default() };
        }
        self.history.capacity = capacity;
    }

    fn log(&mut self, entry: Entry) {
        self.history.entries.push(entry);
        let History { capacity, trimmed_length, ref entries, .. } = self.history;
        if entries.len() >= capacity.max(trimmed_length).saturating_mul(2) {
            self.trim_history();
        }
    }

    fn trim_history(&mut self) {
        let mut entries = std::mem::take(&mut self.history.entries);
        let recent = entries.split_off(entries.len() - self.history.capacity);
        let (mut tags, mut levels) = (FxHashSet::default(), FxHashSet::default());
        let mut is_needed = |entry: &Entry| match entry {
            Entry::Choice(choice) => levels.insert(choice.level),
            Entry::Deed(deed) => {
                self.history.forgotten_through = self.history.forgotten_through.max(deed.clock);
                let alive = deed.made.iter().filter(|&&(element, tag)| self.memory.still_has(element, tag));
                alive.filter(|(_, tag)| tags.insert(*tag)).count() > 0
                    || !deed.lasts && self.matcher.holds(deed.matched)
            }
        };
        // Newest first, so that of several entries for one element or one state, the last is kept.
        entries.reverse();
        entries.retain(&mut is_needed);
        entries.reverse();
        entries.extend(recent);
        (self.history.trimmed_length, self.history.entries) = (entries.len(), entries);
    }
}
