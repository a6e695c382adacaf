//! Views: turning objects into rows.
//!
//! Views that name the same attributes of a kind share a *shape*, which finds them by a hash of their constants. So an
//! object is read once for each shape, however many rules differ only in the values that they want.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Pass;
use super::network::NodeId;
use super::retract::row_object;
use super::step::{Owners, View};
use super::tokens::{Content, Row, TokenId};
use crate::arena::Handle;
use crate::memory::working::{Attribute, ElementId, Place};
use crate::value::{ObjectId, Symbol, Value};

#[derive(Clone, Debug, Default)]
pub(super) struct Shapes {
    by_kind: FxHashMap<Attribute, Vec<Shape>>,
    has_loose_views: bool,
}

#[derive(Clone, Debug)]
struct Shape {
    owners: Owners,
    attributes: Vec<Attribute>,
    constant_count: usize,
    views: FxHashMap<SmallVec<[Value; 2]>, SmallVec<[NodeId; 2]>>,
}

impl Shape {
    fn of(view: &View) -> Self {
        let attributes = view.attributes.iter().copied().map(Attribute::of).collect();
        Self { owners: view.owners, attributes, constant_count: view.constants.len(), views: FxHashMap::default() }
    }

    fn fits(&self, view: &View) -> bool {
        (self.owners, self.constant_count) == (view.owners, view.constants.len())
            && self.attributes.iter().copied().eq(view.attributes.iter().copied().map(Attribute::of))
    }

    fn add(&mut self, view: &View, node: NodeId) {
        self.views.entry(view.constants.clone()).or_default().push(node);
    }
}

impl Shapes {
    pub fn is_empty(&self) -> bool {
        self.by_kind.is_empty()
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
            let nodes = shape.views.entry(view.constants.clone()).or_default();
            nodes.retain(|other| *other != node);
            if nodes.is_empty() {
                shape.views.remove(&view.constants);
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
        let shapes_of = |mount: ElementId| shapes.by_kind.get(&memory[mount].attribute).into_iter().flatten();
        if element.is_mount || shapes.has_loose_views {
            shapes_of(id).for_each(|shape| self.add_rows(shape, id, None));
        }
        for mount in memory.mounts(element.object) {
            if !self.state.notes.get(mount).in_views {
                continue;
            }
            for shape in shapes_of(mount) {
                for column in
                    (0..shape.attributes.len()).filter(|&column| shape.attributes[column] == element.attribute)
                {
                    self.add_rows(shape, mount, Some(Newcomer { element: id, column }));
                }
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
        for mount in owners.into_iter().flat_map(|owner| memory.slot(owner, Attribute::of(view.kind))) {
            self.add_rows(&shape, mount, None);
        }
    }

    #[inline]
    fn add_rows(&mut self, shape: &Shape, mount: ElementId, newcomer: Option<Newcomer>) {
        let element = &self.memory[mount];
        let fits = match shape.owners {
            Owners::Top => element.is_mount && self.memory[element.object].level == 0,
            Owners::States => element.is_mount,
            Owners::Anything => true,
        };
        if fits {
            self.complete_row(shape, row_object(self.memory, mount), &mut smallvec![mount], newcomer, &[]);
        }
    }

    /// Tries each value of the next attribute. `views` are those that want the constants, once these are chosen.
    fn complete_row<'s>(
        &mut self,
        shape: &'s Shape,
        object: Place,
        row: &mut Row,
        newcomer: Option<Newcomer>,
        mut views: &'s [NodeId],
    ) {
        let (memory, column) = (self.memory, row.len() - 1);
        if column == shape.constant_count {
            let constants: SmallVec<[Value; 2]> = row[1..].iter().map(|&element| memory[element].value).collect();
            let Some(found) = shape.views.get(&constants) else { return };
            views = found;
        }
        let Some(&attribute) = shape.attributes.get(column) else {
            return views.iter().for_each(|&view| self.offer_row(view, object, row));
        };
        let mut choose = |pass: &mut Self, element| {
            row.push(element);
            pass.complete_row(shape, object, row, newcomer, views);
            row.pop();
        };
        if let Some(newcomer) = newcomer.filter(|newcomer| newcomer.column == column) {
            return choose(self, newcomer.element);
        }
        let repeated = newcomer.filter(|newcomer| newcomer.column < column).map(|newcomer| newcomer.element);
        for element in memory.slot(object, attribute) {
            if self.state.notes.get(element).in_views || Some(element) == repeated {
                choose(self, element);
            }
        }
    }

    fn offer_row(&mut self, view: NodeId, object: Place, row: &Row) {
        let stored = self.state.rows.reuse();
        self.state.rows[stored].clear();
        self.state.rows[stored].extend_from_slice(row);
        let Some(token) = self.offer(view, TokenId::NONE, Content::Row, stored.0) else {
            return self.state.rows.free(stored);
        };
        let head = std::mem::replace(self.state.rows_of.entry(object), token);
        self.state.tokens.link(token, head, |token| &mut token.same_right);
    }
}
