//! Alpha memories: turning objects into items.

use super::Pass;
use super::network::{NodeId, Watched};
use super::sieve::{Candidate, SieveId};
use super::step::{ANY_KIND, AlphaColumn, AlphaMemory, Owners};
use super::tokens::{Content, TokenId};
use crate::arena::Handle;
use crate::memory::working::{Attribute, Element, ElementId, Place, Slots, Values};
use crate::value::{ObjectId, Symbol, Value};

/// An item up to this wide is drafted on the stack.
const NARROW_ITEM: usize = 16;

/// An object that may have new items. Each must contain `newcomer`, and otherwise only elements that the alpha memories
/// have seen. An object that is new to them arrives *whole* by each link, and its attributes do not arrive apart.
#[derive(Clone, Copy)]
struct Arrival {
    link: ElementId,
    object: Place,
    newcomer: ElementId,
    is_whole: bool,
}

/// An arrival at one alpha memory. `own` is the first column in which the newcomer stands, unless it is the link.
struct Fitting<'a> {
    node: NodeId,
    columns: &'a [AlphaColumn],
    arrival: &'a Arrival,
    slots: Slots<'a>,
    own: Option<usize>,
}

impl Pass<'_, '_> {
    /// Makes the items of an object that this element has just hung from another.
    #[inline(never)]
    pub fn add_link(&mut self, link: ElementId) {
        let (element, sieves) = (&self.memory[link], &self.network.sieves);
        let object = self.memory.place(element.value).unwrap_or_default();
        let arrival = Arrival { link, object, newcomer: link, is_whole: object.is_some() && self.is_new(object) };
        if element.is_mount || sieves.has_loose_alphas {
            self.sift(sieves.roots(element.attribute).link, &arrival);
        }
        if sieves.has_loose_alphas && !element.attribute.is_hidden() {
            self.sift(sieves.roots(Attribute::of(ANY_KIND)).link, &arrival);
        }
    }

    /// Whether an object has been made since the last update.
    #[inline(always)]
    pub fn is_new(&self, object: Place) -> bool {
        self.memory[object].born > self.state.matched_until
    }

    /// Makes the items in which this element is an attribute.
    #[inline(never)]
    pub fn add_attribute(&mut self, id: ElementId, watched: Watched) {
        let (memory, sieves) = (self.memory, &self.network.sieves);
        let Element { object, attribute, ref value, .. } = memory[id];
        for link in memory.mounts(object) {
            self.add_through(Arrival { link, object, newcomer: id, is_whole: false }, attribute, value, watched);
        }
        if sieves.has_loose_alphas {
            for link in memory.references(object) {
                self.add_through(Arrival { link, object, newcomer: id, is_whole: false }, attribute, value, watched);
            }
        }
    }

    #[inline(always)]
    fn add_through(&mut self, arrival: Arrival, attribute: Attribute, value: &Value, watched: Watched) {
        if !self.state.in_alphas.get(arrival.link) {
            return;
        }
        let (sieves, kind) = (&self.network.sieves, self.memory[arrival.link].attribute);
        if watched.constant
            && let Some(sieve) = sieves.for_constant(kind, attribute, *value)
        {
            self.sift(sieve, &arrival);
        }
        if watched.column
            && let Some(sieve) = sieves.for_column(kind, attribute)
        {
            self.sift(sieve, &arrival);
        }
    }

    /// Gives a new alpha memory the items of the objects that are already there.
    pub fn fill_alpha(&mut self, alpha: &AlphaMemory, node: NodeId) {
        let memory = self.memory;
        let states = memory.slot(Place(ObjectId::GOALS.index), Attribute::of(Symbol::GOAL));
        let roots = states.filter_map(|state| memory.place(memory[state].value)).chain([Place(ObjectId::FRAMES.index)]);
        let owners: Vec<Place> =
            if alpha.owners == Owners::Anything { memory.objects().collect() } else { roots.collect() };
        let candidate = [Candidate::new(alpha, node, None)];
        let mut fill = |link: ElementId| {
            let object = memory.place(memory[link].value).unwrap_or_default();
            self.add_items(&candidate, &Arrival { link, object, newcomer: link, is_whole: true });
        };
        for owner in owners {
            if alpha.kind == ANY_KIND {
                memory.visible_elements(owner).into_iter().for_each(&mut fill);
            } else {
                memory.slot(owner, Attribute::of(alpha.kind)).for_each(&mut fill);
            }
        }
    }

    #[inline(always)]
    fn sift(&mut self, id: SieveId, arrival: &Arrival) {
        let Some(sieve) = id.get().map(|id| &self.network.sieves[id]) else { return };
        if !sieve.candidates.is_empty() {
            self.add_items(&sieve.candidates, arrival);
        }
        if !sieve.probes.is_empty() && arrival.object.is_some() {
            self.sift_branches(id, arrival);
        }
    }

    #[inline(never)]
    fn sift_branches(&mut self, id: SieveId, arrival: &Arrival) {
        let (memory, sieves) = (self.memory, &self.network.sieves);
        for &probe in &sieves[id].probes {
            match memory.slots(arrival.object).get(probe.attribute) {
                Values::None => {}
                Values::One(element) => {
                    let values = probe.branches(memory[element].value).into_iter();
                    values.filter_map(|it| sieves.branch(id, probe, it?)).for_each(|branch| self.sift(branch, arrival));
                }
                Values::Several => {
                    let values = memory.slot(arrival.object, probe.attribute).map(|element| memory[element].value);
                    sieves.branches_of_all(id, probe, values).into_iter().for_each(|branch| self.sift(branch, arrival));
                }
            }
        }
    }

    #[inline(never)]
    fn add_items(&mut self, candidates: &[Candidate], arrival: &Arrival) {
        let memory = self.memory;
        let link = &memory[arrival.link];
        let is_at_top = link.is_mount && memory[link.object].level == 0;
        let slots = if arrival.object.is_some() { memory.slots(arrival.object) } else { Slots::NONE };
        let mut draft = [arrival.link.0; NARROW_ITEM];
        for &Candidate { node, trigger, owners, ref columns } in candidates {
            let is_owned = match owners {
                Owners::Top => is_at_top,
                Owners::States => link.is_mount,
                Owners::Anything => true,
            };
            if is_owned {
                let fitting = Fitting { node, columns, arrival, slots, own: trigger.map(usize::from) };
                self.state.begin_timing();
                match draft.get_mut(..=columns.len()) {
                    Some(draft) => self.complete_item(&fitting, draft, 0),
                    None => self.complete_apart(&fitting, &mut vec![arrival.link.0; 1 + columns.len()], 0),
                }
                self.state.end_timing(node);
            }
        }
    }

    /// Fills in the draft from its `first` column on, and offers it.
    #[inline(always)]
    fn complete_item(&mut self, fitting: &Fitting<'_>, draft: &mut [u32], first: usize) {
        let (memory, &Fitting { columns, arrival, slots, own, .. }) = (self.memory, fitting);
        for (column, place) in columns[first..].iter().zip(first..) {
            let element = if own == Some(place) {
                arrival.newcomer
            } else {
                match slots.get(column.attribute) {
                    Values::None => return,
                    Values::One(only) if column.constant.is_some_and(|it| memory[only].value != it) => return,
                    Values::One(only) => only,
                    Values::Several => return self.branch_out(fitting, draft, place),
                }
            };
            if !self.fits(element, fitting, place, column) {
                return;
            }
            draft[1 + place] = element.0;
        }
        self.offer_item(fitting.node, draft, arrival.object);
    }

    /// The same for the rarer callers, out of line.
    #[inline(never)]
    fn complete_apart(&mut self, fitting: &Fitting<'_>, draft: &mut [u32], first: usize) {
        self.complete_item(fitting, draft, first);
    }

    /// Completes the draft with each fitting value of a column in turn.
    #[inline(never)]
    fn branch_out(&mut self, fitting: &Fitting<'_>, draft: &mut [u32], place: usize) {
        let (memory, object, column) = (self.memory, fitting.arrival.object, &fitting.columns[place]);
        let mut complete = |element: ElementId| {
            if self.fits(element, fitting, place, column) && self.state.may_step(fitting.node, self.context.limits) {
                draft[1 + place] = element.0;
                self.complete_apart(fitting, draft, place + 1);
            }
        };
        match column.constant {
            Some(constant) => memory.find(object, column.attribute, constant).into_iter().for_each(complete),
            None => memory.slot(object, column.attribute).for_each(&mut complete),
        }
    }

    #[inline(always)]
    fn fits(&self, element: ElementId, fitting: &Fitting<'_>, place: usize, column: &AlphaColumn) -> bool {
        for &(relation, limit) in &column.comparisons {
            if relation.holds_in(self.memory[element].value, limit, self.context) != Some(true) {
                return false;
            }
        }
        let Arrival { newcomer, is_whole, .. } = *fitting.arrival;
        is_whole || if element == newcomer { fitting.own <= Some(place) } else { self.state.in_alphas.get(element) }
    }

    #[inline(always)]
    fn offer_item(&mut self, alpha: NodeId, draft: &[u32], object: Place) {
        let item = self.state.cells.store(draft);
        let token = self.offer(alpha, TokenId::NONE, Content::AlphaItem, item.0);
        let state = &mut *self.state;
        let Some(token) = token else { return state.cells.release(item, &mut state.notes) };
        state.tokens[token].width = draft.len() as u16;
        state.cells.list(item, token, object, &mut state.notes);
        if state.nodes[alpha].is_awaited {
            state.note_newest(token, self.memory);
        }
        state.note_item(alpha, draft.len(), self.context.limits);
    }
}
