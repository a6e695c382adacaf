//! The outer elements that each subgoal's lasting facts depend on: Soar's goal dependency sets.

use super::{RecordId, Records};
use crate::arena::{Column, Handle};
use crate::memory::working::{ElementId, Level, WorkingMemory};
use crate::value::ObjectId;

#[derive(Clone, Debug, Default)]
pub(crate) struct Dependencies {
    /// The highest subgoal that depends on each element. Closing it closes the deeper ones too.
    pub dependant: Column<ElementId, Option<ObjectId>>,
    pending: Vec<RecordId>,
}

impl Dependencies {
    /// Makes a subgoal depend on the outer premises of a lasting firing, and of the held facts that it tested.
    pub fn add(&mut self, subgoal: ObjectId, record: RecordId, records: &mut Records, memory: &WorkingMemory) {
        let level = records[record].level;
        self.pending.push(record);
        while let Some(id) = self.pending.pop() {
            if std::mem::replace(&mut records[id].is_watched, true) {
                continue;
            }
            for premise in records[id].premises.iter().filter(|premise| premise.element.is_some()) {
                if premise.level >= level {
                    self.pending.extend(premise.source.get().filter(|&source| !records[source].lasts));
                } else if memory.still_has(premise.element, premise.tag) {
                    let dependant = self.dependant.entry(premise.element);
                    if dependant.and_then(|other| memory.level(other)).is_none_or(|other| level < other) {
                        *dependant = Some(subgoal);
                    }
                }
            }
        }
    }

    /// The highest subgoal that depended on one of the elements just removed.
    #[inline]
    pub fn undermined(&mut self, memory: &WorkingMemory) -> Option<Level> {
        let marked = memory
            .removed
            .iter()
            .filter_map(|&element| self.dependant.get(element).and_then(|_| self.dependant.entry(element).take()));
        marked.filter_map(|subgoal| memory.level(subgoal)).min()
    }
}
