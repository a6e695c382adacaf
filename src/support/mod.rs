//! What keeps each element and preference in being, and the record of how a subgoal came by its facts.
//!
//! A *firing* owns *supports*; each support is one claim on an element or a preference. Losing the last claim only makes
//! an element suspect. It goes at the next [sweep](Ledger::sweep), so one wave can hand it from rule to rule unchanged.

mod blocks;
mod dependencies;
mod founded;
mod preferences;
mod record;
mod saved;
mod trace;

use rustc_hash::FxHashMap;

pub(crate) use dependencies::Dependencies;
pub(crate) use founded::{Grounds, Prover};
pub(crate) use preferences::{Description, Preference, PreferenceId, Subject, Voice};
pub(crate) use record::{Bar, Premise, Record, RecordId, Records};
pub(crate) use saved::{Firings, LedgerForm, Setting};
pub(crate) use trace::{Cited, Trace};

use crate::arena::{Arena, Column, Handle, Links, handle};
use crate::matcher::{Guard, MatchRef, RuleId};
use crate::memory::working::{Attribute, Element, ElementId, Level, Place, Tag, Tenure, WorkingMemory};
use crate::value::{Symbol, Value};

handle!(FiringId);
handle!(SupportId);

/// A match that holds things up, a justification that stands in for one, or a state that owns lasting facts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Firing {
    pub signature: u64,
    /// For a justification, the rule whose results it holds. A state has none.
    pub rule: RuleId,
    pub matched: MatchRef,
    pub guard: Guard,
    pub record: RecordId,
    pub level: Level,
    /// When it fired, counted in settlings.
    pub epoch: u32,
    pub supports: SupportId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Claim {
    Element(ElementId),
    Preference(PreferenceId),
    /// Keeps an element out of memory.
    Block(blocks::BlockId),
    /// Waits for such a block to end.
    Blocked(blocks::BlockId),
}

#[derive(Clone, Debug)]
pub(crate) struct Support {
    pub claim: Claim,
    pub firing: FiringId,
    pub record: RecordId,
    of_firing: Links<SupportId>,
    of_claim: Links<SupportId>,
}

/// Who makes a claim.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Backing {
    /// None where the element needs no support.
    pub firing: FiringId,
    pub record: RecordId,
    /// Whether the element stays until it is removed.
    pub lasts: bool,
}

impl Backing {
    pub const LASTING: Self = Self { firing: FiringId::NONE, record: RecordId::NONE, lasts: true };
}

pub(crate) type Triple = (Place, Attribute, Value);

#[derive(Clone, Debug, Default)]
pub(crate) struct Ledger {
    pub firings: Arena<FiringId, Firing>,
    pub supports: Arena<SupportId, Support>,
    pub records: Records,
    /// An element's first support is its *source*. Following sources never leads round a ring.
    first_support: Column<ElementId, SupportId>,
    preferences: preferences::Preferences,
    blocks: blocks::Blocks,
    /// Elements that have lost their source.
    suspects: Vec<ElementId>,
    /// The tags of held elements that have gone since matching last settled.
    limbo: FxHashMap<Triple, Tag>,
}

impl Ledger {
    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.firings.bytes() + self.supports.bytes() + self.records.bytes() + self.preferences.bytes()
    }

    pub fn open(&mut self, firing: Firing) -> FiringId {
        self.records.retain(firing.record);
        self.firings.insert(firing)
    }

    pub fn retract(&mut self, firing: FiringId, memory: &mut WorkingMemory) {
        while let Some(support) = self.firings[firing].supports.get() {
            self.drop_support(support, memory);
        }
        let closed = std::mem::take(&mut self.firings[firing]);
        self.records.release(closed.record);
        self.firings.free(firing);
    }

    /// Adds an element if it is not there, and backs it. `None` if it is blocked.
    #[inline]
    pub fn assert(&mut self, triple: Triple, backing: Backing, memory: &mut WorkingMemory) -> Option<ElementId> {
        if self.blocks.any() && self.wait_for_block(triple, backing) {
            return None;
        }
        let (object, attribute, value) = triple;
        let element = memory.find(object, attribute, value).unwrap_or_else(|| {
            let element = memory.add(object, attribute, value, Tenure::Held);
            if !self.limbo.is_empty()
                && let Some(tag) = self.limbo.remove(&triple)
            {
                memory.backdate(element, tag);
                memory.unremember_removal(tag);
            }
            element
        });
        if backing.lasts && memory[element].tenure == Tenure::Held {
            memory.set_tenure(element, Tenure::Lasting);
        }
        if backing.firing.is_some() && !self.is_state_backed(element, backing.firing) {
            let support = self.add_support(Claim::Element(element), backing);
            self.attach(support, element);
        }
        self.note_change(element, memory);
        Some(element)
    }

    /// A state backs an element once, however often it is added.
    fn is_state_backed(&self, element: ElementId, state: FiringId) -> bool {
        !self.firings[state].rule.is_some() && self.supports_of(element).any(|support| support.firing == state)
    }

    /// Takes every claim off an element, so that it goes unless it is asserted again before the sweep.
    pub fn withdraw(&mut self, element: ElementId, memory: &mut WorkingMemory) {
        memory.set_tenure(element, Tenure::Held);
        self.drop_supports_of(element, memory);
        self.suspects.push(element);
    }

    fn drop_supports_of(&mut self, element: ElementId, memory: &mut WorkingMemory) {
        while let Some(support) = self.first_support.get(element).get() {
            self.drop_support(support, memory);
        }
    }

    pub fn supports_of(&self, element: ElementId) -> impl Iterator<Item = &Support> {
        self.support_ids(element).map(|support| &self.supports[support])
    }

    fn support_ids(&self, element: ElementId) -> impl Iterator<Item = SupportId> {
        self.supports.list(self.first_support.get(element), |support| support.of_claim.next)
    }

    pub fn claims_of(&self, firing: FiringId) -> impl Iterator<Item = Claim> {
        self.supports
            .list(self.firings[firing].supports, |support| support.of_firing.next)
            .map(|support| self.supports[support].claim)
    }

    /// The firings of rules that hold this element up.
    pub fn holders(&self, element: ElementId) -> impl Iterator<Item = &Firing> {
        self.supports_of(element).map(|support| &self.firings[support.firing]).filter(|firing| firing.rule.is_some())
    }

    #[inline]
    fn add_support(&mut self, claim: Claim, Backing { firing, record, .. }: Backing) -> SupportId {
        self.records.retain(record);
        let support = self.supports.insert(Support {
            claim,
            firing,
            record,
            of_firing: Links::default(),
            of_claim: Links::default(),
        });
        let head = std::mem::replace(&mut self.firings[firing].supports, support);
        self.supports.link(support, head, |support| &mut support.of_firing);
        support
    }

    /// A new support goes behind the source.
    #[inline]
    fn attach(&mut self, support: SupportId, element: ElementId) {
        let first = self.first_support.entry(element);
        let Some(source) = first.get() else {
            self.supports[support].of_claim = Links::default();
            return *first = support;
        };
        let next = std::mem::replace(&mut self.supports[source].of_claim.next, support);
        self.supports.link(support, next, |support| &mut support.of_claim);
        self.supports[support].of_claim.previous = source;
    }

    /// Makes a support the source of its element.
    fn lead(&mut self, element: ElementId, support: SupportId) {
        let head = std::mem::replace(self.first_support.entry(element), support);
        self.supports.link(support, head, |support| &mut support.of_claim);
    }

    fn drop_support(&mut self, id: SupportId, memory: &mut WorkingMemory) {
        let Support { claim, firing, record, .. } = self.supports[id];
        if let Some(head) = self.supports.unlink(id, |support| &mut support.of_firing) {
            self.firings[firing].supports = head;
        }
        match claim {
            Claim::Element(element) => {
                if let Some(head) = self.supports.unlink(id, |support| &mut support.of_claim) {
                    *self.first_support.entry(element) = head;
                    self.suspects.push(element);
                }
                self.note_change(element, memory);
            }
            Claim::Preference(preference) => self.preferences.remove(preference),
            Claim::Block(block) => self.lift_block(block, memory),
            Claim::Blocked(block) => self.blocks.stop_waiting(block, id),
        }
        self.records.release(record);
        self.supports.free(id);
    }

    #[inline]
    fn note_change(&mut self, element: ElementId, memory: &WorkingMemory) {
        if memory[element].attribute == Attribute::of(Symbol::SUGGESTED) {
            self.preferences.touch(memory[memory[element].object].level);
        }
    }

    pub fn has_suspects(&self) -> bool {
        !self.suspects.is_empty()
    }

    /// Removes the suspects that nothing backs. The others are left in `unproven`: they may only be backing each other.
    /// With `may_return`, an element that is asserted again before [`Self::settled`] counts as never having gone.
    pub fn sweep(&mut self, memory: &mut WorkingMemory, may_return: bool, unproven: &mut Vec<ElementId>) {
        while let Some(element) = self.suspects.pop() {
            if !memory[element].alive || memory[element].tenure != Tenure::Held {
                continue;
            }
            if self.first_support.get(element).is_some() {
                unproven.push(element);
            } else {
                self.remove(element, memory, may_return);
            }
        }
    }

    pub fn remove(&mut self, id: ElementId, memory: &mut WorkingMemory, may_return: bool) {
        let &Element { object, attribute, value, tag, alive: true, .. } = &memory[id] else {
            return;
        };
        if may_return {
            self.limbo.insert((object, attribute, value), tag);
        }
        self.note_change(id, memory);
        memory.remove(id);
        if attribute == Attribute::of(Symbol::SUGGESTED)
            && let Some(dismissal) = memory.find(object, Attribute::of(Symbol::DISMISSED), value)
        {
            self.remove(dismissal, memory, may_return);
        }
    }

    pub fn settled(&mut self) {
        if !self.limbo.is_empty() {
            self.limbo = FxHashMap::default();
        }
    }

    /// Drops the claims on elements that have left memory, before their handles are used again.
    #[inline]
    pub fn forget_removed(&mut self, memory: &mut WorkingMemory) {
        let suspects = self.suspects.len();
        for place in 0..memory.removed.len() {
            self.drop_supports_of(memory.removed[place], memory);
        }
        self.suspects.truncate(suspects);
    }

    /// The record of what made an element, for a rule of a subgoal that tests it.
    pub fn source_of(&self, mut element: ElementId, memory: &WorkingMemory) -> RecordId {
        while memory[element].tenure == Tenure::Part {
            let object = memory[element].object;
            let is_home = |&mount: &ElementId| memory[mount].attribute.symbol() == memory.keyed_kind(object);
            let Some(link) = memory.mounts(object).find(is_home).or(memory.anchor(object)) else {
                return RecordId::NONE;
            };
            element = link;
        }
        let level = memory[memory[element].object].level;
        let recorded = self.supports_of(element).filter(|support| support.record.is_some());
        recorded
            .min_by_key(|support| self.firings[support.firing].level.abs_diff(level))
            .map_or(RecordId::NONE, |support| support.record)
    }
}
