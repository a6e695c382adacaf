//! Views: turning objects into rows.
//!
//! Views that name the same attributes of a kind share a *shape*, which finds them by a hash of their constants. So an
//! object is read once for each shape, however many rules differ only in the values that they want.

use hashbrown::HashTable;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Pass;
use super::network::NodeId;
use super::retract::row_object;
use super::step::{ANY_KIND, Owners, View};
use super::tokens::{Content, TokenId};
use crate::arena::{Handle, mix};
use crate::memory::working::{Attribute, ElementId, Place, WorkingMemory};
use crate::value::{ObjectId, Symbol, Value};

#[derive(Clone, Debug, Default)]
pub(super) struct Shapes {
    by_kind: FxHashMap<Attribute, Vec<Shape>>,
    pub has_loose_views: bool,
}

#[derive(Clone, Debug)]
struct Shape {
    owners: Owners,
    attributes: Vec<Attribute>,
    constant_count: usize,
    views: HashTable<Wanted>,
}

/// The views that want these constants.
#[derive(Clone, Debug)]
struct Wanted {
    constants: SmallVec<[Value; 2]>,
    nodes: SmallVec<[NodeId; 2]>,
}

#[inline]
fn hash(constants: impl Iterator<Item = Value>) -> u64 {
    constants.map(Value::digest).fold(0, mix)
}

impl Shape {
    fn of(view: &View) -> Self {
        let attributes = view.attributes.iter().copied().map(Attribute::of).collect();
        Self { owners: view.owners, attributes, constant_count: view.constants.len(), views: HashTable::new() }
    }

    fn fits(&self, view: &View) -> bool {
        (self.owners, self.constant_count) == (view.owners, view.constants.len())
            && self.attributes.iter().copied().eq(view.attributes.iter().copied().map(Attribute::of))
    }

    fn add(&mut self, view: &View, node: NodeId) {
        let fresh = || Wanted { constants: view.constants.clone(), nodes: SmallVec::new() };
        self.entry(view).or_insert_with(fresh).get_mut().nodes.push(node);
    }

    fn entry(&mut self, view: &View) -> hashbrown::hash_table::Entry<'_, Wanted> {
        let hash_of = |wanted: &Wanted| hash(wanted.constants.iter().copied());
        self.views.entry(hash(view.constants.iter().copied()), |wanted| wanted.constants == view.constants, hash_of)
    }

    #[inline]
    fn views_for(&self, elements: &[ElementId], memory: &WorkingMemory) -> Option<&[NodeId]> {
        if elements.is_empty() {
            return self.views.iter().next().map(|wanted| wanted.nodes.as_slice());
        }
        let values = || elements.iter().map(|&element| memory[element].value);
        let wanted = self.views.find(hash(values()), |wanted| {
            values().zip(&wanted.constants).all(|(value, &constant)| value == constant)
        })?;
        Some(&wanted.nodes)
    }
}

impl Shapes {
    #[inline]
    fn of(&self, kind: Attribute) -> &[Shape] {
        self.by_kind.get(&kind).map_or(&[], Vec::as_slice)
    }

    pub fn add(&mut self, view: &View, node: NodeId) {
        self.has_loose_views |= view.owners == Owners::Anything;
        let shapes = self.by_kind.entry(Attribute::of(view.kind)).or_default();
        let place = shapes.iter().position(|shape| shape.fits(view)).unwrap_or_else(|| {
            shapes.push(Shape::of(view));
            shapes.len() - 1
        });
        shapes[place].add(view, node);
    }

    pub fn remove(&mut self, view: &View, node: NodeId) {
        let Some(shapes) = self.by_kind.get_mut(&Attribute::of(view.kind)) else { return };
        for shape in shapes.iter_mut().filter(|shape| shape.fits(view)) {
            if let hashbrown::hash_table::Entry::Occupied(mut wanted) = shape.entry(view) {
                wanted.get_mut().nodes.retain(|other| *other != node);
                if wanted.get().nodes.is_empty() {
                    wanted.remove();
                }
            }
        }
        shapes.retain(|shape| !shape.views.is_empty());
    }
}

/// The element that every new row must contain, and the first column in which it does.
#[derive(Clone, Copy)]
struct Newcomer {
    element: ElementId,
    column: usize,
}

impl Pass<'_, '_> {
    /// Makes the rows that contain this element, and otherwise only elements that the views have seen.
    pub fn add_to_views(&mut self, id: ElementId) {
        let (memory, shapes) = (self.memory, &self.network.shapes);
        let element = &memory[id];
        if element.is_mount || shapes.has_loose_views {
            shapes.of(element.attribute).iter().for_each(|shape| self.add_rows(shape, id, None));
        }
        memory.mounts(element.object).for_each(|mount| self.add_rows_with(mount, id));
        if shapes.has_loose_views {
            memory.references(element.object).for_each(|link| self.add_rows_with(link, id));
            let of_any_kind = shapes.of(Attribute::of(ANY_KIND)).iter().filter(|_| !element.attribute.is_hidden());
            of_any_kind.for_each(|shape| self.add_rows(shape, id, None));
        }
    }

    #[inline]
    fn add_rows_with(&mut self, link: ElementId, id: ElementId) {
        if link == id || !self.state.notes.get(link).in_views {
            return;
        }
        let attribute = self.memory[id].attribute;
        for shape in self.network.shapes.of(self.memory[link].attribute) {
            for column in (0..shape.attributes.len()).filter(|&column| shape.attributes[column] == attribute) {
                self.add_rows(shape, link, Some(Newcomer { element: id, column }));
            }
        }
    }

    /// Gives a new view the rows of the objects that are already there.
    pub fn fill_view(&mut self, view: &View, node: NodeId) {
        let memory = self.memory;
        let mut shape = Shape::of(view);
        shape.add(view, node);
        let states = memory.slot(Place(ObjectId::GOALS.index), Attribute::of(Symbol::GOAL));
        let roots = states.filter_map(|state| memory.place(memory[state].value)).chain([Place(ObjectId::FRAMES.index)]);
        let owners: Vec<Place> =
            if view.owners == Owners::Anything { memory.objects().collect() } else { roots.collect() };
        for owner in owners {
            if view.kind == ANY_KIND {
                memory.visible_elements(owner).into_iter().for_each(|link| self.add_rows(&shape, link, None));
            } else {
                memory.slot(owner, Attribute::of(view.kind)).for_each(|link| self.add_rows(&shape, link, None));
            }
        }
    }

    #[inline]
    fn add_rows(&mut self, shape: &Shape, mount: ElementId, newcomer: Option<Newcomer>) {
        let element = &self.memory[mount];
        let fits = match shape.owners {
            Owners::Top => element.is_mount && self.memory[element.object].level == 0,
            Owners::States => element.is_mount,
            Owners::Anything => shape.attributes.is_empty() || self.memory.place(element.value).is_some(),
        };
        if fits {
            let mut row = std::mem::take(&mut self.state.draft_row);
            row.clear();
            row.push(mount);
            self.complete_row(shape, row_object(self.memory, mount), &mut row, newcomer, &[]);
            self.state.draft_row = row;
        }
    }

    /// Fills in the remaining attributes, branching where one has several values.
    /// `views` are those that want the constants, once these are chosen.
    fn complete_row<'s>(
        &mut self,
        shape: &'s Shape,
        object: Place,
        row: &mut Vec<ElementId>,
        newcomer: Option<Newcomer>,
        mut views: &'s [NodeId],
    ) {
        let memory = self.memory;
        loop {
            let column = row.len() - 1;
            if column == shape.constant_count {
                let Some(found) = shape.views_for(&row[1..], memory) else { return };
                views = found;
            }
            let Some(&attribute) = shape.attributes.get(column) else { break };
            if let Some(newcomer) = newcomer.filter(|newcomer| newcomer.column == column) {
                row.push(newcomer.element);
                continue;
            }
            let repeated = newcomer.filter(|newcomer| newcomer.column < column).map(|newcomer| newcomer.element);
            let mut last = None;
            for element in memory.slot(object, attribute) {
                if (self.state.notes.get(element).in_views
                    || Some(element) == repeated
                    || (newcomer.is_none() && element == row[0]))
                    && let Some(earlier) = last.replace(element)
                {
                    row.push(earlier);
                    self.complete_row(shape, object, row, newcomer, views);
                    row.truncate(column + 1);
                    if self.state.has_overflowed() {
                        return;
                    }
                }
            }
            let Some(last) = last else { return };
            row.push(last);
        }
        views.iter().for_each(|&view| self.offer_row(view, object, row));
    }

    fn offer_row(&mut self, view: NodeId, object: Place, row: &[ElementId]) {
        let stored = self.state.rows.reuse();
        if row.len() > self.state.rows[stored].capacity() {
            self.note_wide_row(view, row.len());
        }
        self.state.rows[stored].clear();
        row.iter().for_each(|&element| self.state.rows[stored].push(element));
        let Some(token) = self.offer(view, TokenId::NONE, Content::Row, stored.0) else {
            return self.state.rows.free(stored);
        };
        let head = std::mem::replace(self.state.rows_of.entry(object), token);
        self.state.tokens.link(token, head, |token| &mut token.same_right);
    }
}
