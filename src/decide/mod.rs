//! Choosing among a state's operators. The two deciders share their filters, and each says which preferences counted.

mod by_indifference;
mod by_score;

use std::cell::OnceCell;

use smallvec::SmallVec;

pub(crate) use by_indifference::{
    decide as decide_by_indifference, draw as draw_indifferently, reasons as reasons_for_choice,
};
pub(crate) use by_score::{Standing, decide as decide_by_score, scores};

use crate::arena::mix;
use crate::memory::working::{Attribute, ElementId, Place, WorkingMemory};
use crate::program::Stance;
use crate::support::{Ledger, Preference, PreferenceId, Subject};
use crate::value::{Symbol, Value};

/// The elements that suggest some operators, the oldest first.
pub(crate) type Operators = SmallVec<[ElementId; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// Any of the operators will do. There is usually one.
    Choice,
    Tie,
    Conflict,
    /// None is suggested, or all are dismissed.
    Stuck,
    /// Requirements that cannot all be met.
    ConstraintFailure,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Verdict {
    pub outcome: Outcome,
    pub operators: Operators,
    /// The sorts of preference that narrowed the choice.
    pub decisive: SmallVec<[Stance; 8]>,
}

impl Verdict {
    /// The preferences that narrowed the choice.
    pub fn used<'a>(
        &'a self,
        state: Place,
        ledger: &'a Ledger,
        memory: &'a WorkingMemory,
    ) -> impl Iterator<Item = PreferenceId> + 'a {
        let is_suggested = move |subject: &Subject| {
            suggestions(state, memory).any(|element| subject.covers(memory[element].value, memory))
        };
        ledger.preferences(memory[state].level).filter(move |&id| {
            let preference = ledger.preference(id);
            self.decisive.contains(&preference.stance) && is_suggested(&preference.operator)
        })
    }
}

fn suggestions(state: Place, memory: &WorkingMemory) -> impl Iterator<Item = ElementId> {
    memory.slot(state, Attribute::of(Symbol::SUGGESTED))
}

fn with_digest(index: &[(u64, usize)], digest: u64) -> &[(u64, usize)] {
    let rest = &index[index.partition_point(|&(other, _)| other < digest)..];
    &rest[..rest.partition_point(|&(other, _)| other == digest)]
}

/// One operator, and what has been said about it.
#[derive(Clone, Debug)]
struct Entry {
    element: ElementId,
    operator: Value,
    stances: u16,
    remains: bool,
}

impl Entry {
    fn has(&self, stance: Stance) -> bool {
        self.stances & 1 << stance as u16 != 0
    }
}

/// A state's operators while they are being narrowed down.
struct Field<'a> {
    entries: SmallVec<[Entry; 8]>,
    /// Each preference, with the place of each operator that it is about.
    said: SmallVec<[(&'a Preference, usize); 16]>,
    /// Sorted, for finding an operator in a large field.
    by_digest: Vec<(u64, usize)>,
    /// The same by each attribute and value, made when an operator is first given by description.
    by_slot: OnceCell<Vec<(u64, usize)>>,
    decisive: SmallVec<[Stance; 8]>,
    memory: &'a WorkingMemory,
}

impl<'a> Field<'a> {
    const SMALL: usize = 12;

    fn new(state: Place, ledger: &'a Ledger, memory: &'a WorkingMemory) -> Self {
        let entry = |element| Entry { element, operator: memory[element].value, stances: 0, remains: true };
        let mut entries: SmallVec<[Entry; 8]> = suggestions(state, memory).map(entry).collect();
        entries.sort_unstable_by_key(|entry| memory[entry.element].tag);
        let mut field = Self {
            entries,
            said: SmallVec::new(),
            by_digest: Vec::new(),
            by_slot: OnceCell::new(),
            decisive: SmallVec::new(),
            memory,
        };
        if field.entries.len() > Self::SMALL {
            field.by_digest =
                field.entries.iter().enumerate().map(|(place, entry)| (entry.operator.digest(), place)).collect();
            field.by_digest.sort_unstable();
        }
        for preference in ledger.preferences(memory[state].level).map(|id| ledger.preference(id)) {
            for place in field.places(&preference.operator) {
                field.entries[place].stances |= 1 << preference.stance as u16;
                field.said.push((preference, place));
            }
        }
        field
    }

    fn places(&self, subject: &Subject) -> SmallVec<[usize; 4]> {
        let covered = |&place: &usize| subject.covers(self.entries[place].operator, self.memory);
        let narrowed = match subject {
            _ if self.by_digest.is_empty() => None,
            Subject::Value(operator) => Some(with_digest(&self.by_digest, operator.digest())),
            Subject::Described(description) => {
                let with_slot = |&(attribute, value): &(Value, Value)| {
                    with_digest(
                        self.by_slot.get_or_init(|| self.index_slots()),
                        mix(attribute.digest(), value.digest()),
                    )
                };
                description.slots.iter().map(with_slot).min_by_key(|found| found.len())
            }
        };
        match narrowed {
            Some(found) => found.iter().map(|&(_, place)| place).filter(covered).collect(),
            None => (0..self.entries.len()).filter(covered).collect(),
        }
    }

    fn index_slots(&self) -> Vec<(u64, usize)> {
        let (memory, mut index) = (self.memory, Vec::new());
        for (place, entry) in self.entries.iter().enumerate() {
            for element in memory.place(entry.operator).into_iter().flat_map(|operator| memory.elements_of(operator)) {
                let attribute = memory.attribute_value(memory[element].attribute);
                index.push((mix(attribute.digest(), memory[element].value.digest()), place));
            }
        }
        index.sort_unstable();
        index.dedup();
        index
    }

    fn remaining(&self) -> impl Iterator<Item = (usize, &Entry)> {
        self.entries.iter().enumerate().filter(|(_, entry)| entry.remains)
    }

    /// Drops the operators that fail the test, and credits the stance if there were any.
    fn keep(&mut self, stance: Stance, test: impl Fn(usize, &Entry) -> bool) {
        let mut narrowed = false;
        for (place, entry) in self.entries.iter_mut().enumerate().filter(|(_, entry)| entry.remains) {
            entry.remains = test(place, entry);
            narrowed |= !entry.remains;
        }
        self.decisive.extend(narrowed.then_some(stance));
    }

    /// Like [`Self::keep`], unless that would leave none. Says whether it was applied.
    fn keep_some(&mut self, stance: Stance, test: impl Fn(usize, &Entry) -> bool) -> bool {
        let leaves_some = self.remaining().any(|(place, entry)| test(place, entry));
        if leaves_some {
            self.keep(stance, test);
        }
        leaves_some
    }

    /// Each pair of different remaining operators that a binary preference relates.
    fn pairs(&self, stance: Stance) -> impl Iterator<Item = (usize, usize)> {
        let said = self
            .said
            .iter()
            .filter(move |&&(preference, place)| preference.stance == stance && self.entries[place].remains);
        said.flat_map(move |&(preference, place)| {
            let others = preference.referent.iter().flat_map(move |referent| self.places(referent));
            others.filter(move |&other| other != place && self.entries[other].remains).map(move |other| (place, other))
        })
    }

    /// Applies the comparisons. Says false, and drops nothing, at a conflict.
    fn drop_beaten(&mut self) -> bool {
        let mut is_beaten: SmallVec<[bool; 16]> = smallvec::smallvec![false; self.entries.len()];
        let losers =
            self.pairs(Stance::Better).map(|(_, loser)| loser).chain(self.pairs(Stance::Worse).map(|(loser, _)| loser));
        losers.for_each(|loser| is_beaten[loser] = true);
        self.keep_some(Stance::Better, |place, _| !is_beaten[place])
    }

    /// Applies the comparisons, then `prefer`, then `avoid`. Says false, and drops nothing, at a conflict.
    fn rank(&mut self) -> bool {
        if !self.drop_beaten() {
            return false;
        }
        self.decisive.extend(self.decisive.contains(&Stance::Better).then_some(Stance::Worse));
        self.keep_some(Stance::Best, |_, entry| entry.has(Stance::Best));
        self.keep_some(Stance::Worst, |_, entry| !entry.has(Stance::Worst));
        true
    }

    /// The verdict, if at most one operator remains.
    fn clear_verdict(&mut self) -> Option<Verdict> {
        match self.remaining().count() {
            0 => Some(self.verdict(Outcome::Stuck)),
            1 => Some(self.verdict(Outcome::Choice)),
            _ => None,
        }
    }

    fn verdict(&mut self, outcome: Outcome) -> Verdict {
        Verdict {
            outcome,
            operators: self.remaining().map(|(_, entry)| entry.element).collect(),
            decisive: std::mem::take(&mut self.decisive),
        }
    }
}
