//! Semantic memory: frames with inheritance, and a record of when each was used.
//!
//! Each frame is mirrored in working memory as an object that has its inherited slots too, so `known` matches like
//! any pattern. A change is worked out again for the frame and its descendants only.

mod concepts;
mod indexes;
mod past;
mod rating;
mod recall;
mod saved;

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

pub(crate) use concepts::{ConceptNames, ConceptQuery, Concepts, concept_of, reference, referent};
pub(crate) use past::Past;
pub(crate) use recall::{Rival, index_for, matching};
pub(crate) use saved::FrameForm;

use super::working::{Attribute, ElementId, Moment, Place, SupportKind, WorkingMemory};
use crate::program::{Frame, Objects};
use crate::value::{Datum, ObjectId, Scene, SceneObject, Symbol, Symbols, Value};

type Names = IndexSet<Value, FxBuildHasher>;

/// Clones share their frames until one of them changes any.
#[derive(Clone, Debug, Default)]
pub(crate) struct SemanticMemory {
    contents: Arc<Contents>,
    /// The greatest [`Past::last_use`].
    last_use: u64,
    /// The greatest [`Rating::written`](rating::Rating::written).
    last_writing: u64,
    /// No concept's number up to this one is free.
    last_number: i64,
    /// How many frames have been forgotten since the agent was started or restored.
    forgotten: u64,
}

#[derive(Clone, Debug, Default)]
struct Contents {
    frames: IndexMap<Value, Entry, FxBuildHasher>,
    children: FxHashMap<Value, Names>,
    indexes: indexes::Indexes,
    /// How many times of use the frames keep in all.
    times: usize,
}

#[derive(Clone, Debug)]
struct Entry {
    mirror: Place,
    parents: Vec<Value>,
    /// Objects among these values are in working memory.
    own: Vec<(Attribute, Value)>,
    past: Past,
}

impl SemanticMemory {
    /// Adds a frame, or adds to one: its slots replace those of the same names, and its parents any that were declared.
    pub fn declare(&mut self, frame: &Frame, memory: &mut WorkingMemory) {
        self.enter(frame.name, memory);
        if !frame.parents.is_empty() {
            let Entry { parents, past, .. } = &self.contents.frames[&frame.name];
            let gained = parents[parents.len() - past.gained..].iter().filter(|it| !frame.parents.contains(it));
            let parents: Vec<_> = frame.parents.iter().chain(gained).copied().collect();
            let gained = parents.len() - frame.parents.len();
            self.set_parents(frame.name, parents, gained, memory);
        }
        let slots = match frame.slots.objects.as_slice() {
            [] => Vec::new(),
            [only] if only.slots.iter().all(|(_, value)| value.as_object().is_none()) => only.slots.to_vec(),
            _ => {
                let mut nested = frame.slots.clone();
                nested.objects.iter_mut().for_each(|object| object.kind = None);
                let holder = memory.add_scene(&nested, Place(ObjectId::FRAMES.index));
                holder.map(|holder| Objects::contents(memory, holder)).unwrap_or_default()
            }
        };
        self.set_slots(frame.name, &slots, memory);
        self.change_past(frame.name, Past::note_declaration);
    }

    /// Replaces the slots that are named, which is a use of the frame.
    pub fn remember(&mut self, name: Value, slots: &[(Value, Value)], now: f64, memory: &mut WorkingMemory) {
        self.enter(name, memory);
        self.set_slots(name, slots, memory);
        self.note_use(name, now);
    }

    /// Gives a frame one more parent, after those that it has.
    pub fn adopt(&mut self, name: Value, parent: Value, memory: &mut WorkingMemory) {
        self.enter(name, memory);
        let Entry { parents, past, .. } = &self.contents.frames[&name];
        if !parents.contains(&parent) {
            self.set_parents(name, [parents.as_slice(), &[parent]].concat(), past.gained + 1, memory);
            self.mirror_family(name, memory);
        }
    }

    /// Uses the frame that has just this parent and these slots. If there is none, it makes one such as `pair-7`.
    pub fn memorise(
        &mut self,
        parent: Value,
        slots: &[(Value, Value)],
        now: f64,
        memory: &mut WorkingMemory,
        symbols: &mut Symbols,
    ) {
        if let Some(name) = self.with_just(parent, slots, memory) {
            return self.note_use(name, now);
        }
        self.enter(parent, memory);
        let (stem, mut number) = (Datum::from_value(parent, symbols), self.contents.frames[&parent].past.numbered);
        let name = loop {
            number = number.wrapping_add(1);
            let name = symbols.intern(&format!("{stem}-{number}")).into();
            if !self.has(name) {
                break name;
            }
        };
        self.change_past(parent, |past| past.numbered = number);
        self.adopt(name, parent, memory);
        self.remember(name, slots, now, memory);
    }

    /// Removes a frame. Its children lose it as a parent, and what they inherited through it.
    pub fn forget(&mut self, name: Value, memory: &mut WorkingMemory) -> bool {
        if !self.has(name) {
            return false;
        }
        for child in self.contents.children.get(&name).cloned().unwrap_or_default() {
            let Entry { parents, past, .. } = &self.contents.frames[&child];
            let gained = parents[parents.len() - past.gained..].iter().filter(|&&parent| parent != name).count();
            self.set_parents(child, parents.iter().copied().filter(|&it| it != name).collect(), gained, memory);
            self.mirror_family(child, memory);
        }
        self.set_parents(name, Vec::new(), 0, memory);
        let Contents { frames, indexes, times, .. } = Arc::make_mut(&mut self.contents);
        let Some(entry) = frames.swap_remove(&name) else { return false };
        indexes.remove(&entry);
        if let Some(ranking) = &mut indexes.ranking {
            ranking.remove(name, &entry.past);
        }
        *times -= entry.past.times();
        let elements = memory.elements_of(entry.mirror).chain(memory.mounts(entry.mirror));
        for element in elements.filter(|&it| memory[it].support == SupportKind::Lasting).collect::<Vec<_>>() {
            memory.remove(element);
        }
        self.forgotten += 1;
        true
    }

    pub fn note_use(&mut self, name: Value, seconds: f64) {
        self.last_use = self.last_use.saturating_add(1);
        let serial = self.last_use;
        self.change_past(name, |past| past.note_use(seconds, serial));
    }

    /// Gives a frame the past that it had in an earlier run.
    pub fn set_past(&mut self, name: Value, past: &Past) {
        let Some(entry) = self.contents.frames.get(&name).filter(|entry| entry.past != *past) else { return };
        let gained = past.gained.min(entry.parents.len());
        self.last_use = self.last_use.max(past.last_use);
        self.last_writing = self.last_writing.max(past.rating.as_ref().map_or(0, |rating| rating.written));
        self.change_past(name, |own| {
            own.clone_from(past);
            own.gained = gained;
        });
    }

    /// Comes to hold just what another memory does, whose mirrors are in another working memory.
    #[cfg(feature = "experiment")]
    pub fn inherit(&mut self, earlier: &Self, its_memory: &WorkingMemory, memory: &mut WorkingMemory) {
        let mut own = FxHashMap::default();
        for frame in self.frames(memory) {
            if earlier.has(frame.name) {
                own.insert(frame.name, frame);
            } else {
                self.forget(frame.name, memory);
            }
        }
        for frame in earlier.frames(its_memory) {
            if own.get(&frame.name) != Some(&frame) {
                self.enter(frame.name, memory);
                self.set_parents(frame.name, Vec::new(), 0, memory);
                self.change(frame.name, |entry| entry.own.clear());
                self.declare(&frame, memory);
            }
            self.set_past(frame.name, &earlier.contents.frames[&frame.name].past);
        }
    }

    pub fn has(&self, name: Value) -> bool {
        self.contents.frames.contains_key(&name)
    }

    pub fn past(&self, name: Value) -> Option<&Past> {
        self.contents.frames.get(&name).map(|entry| &entry.past)
    }

    pub fn parents(&self, name: Value) -> &[Value] {
        self.contents.frames.get(&name).map_or(&[], |entry| &entry.parents)
    }

    #[cfg(feature = "store")]
    pub fn forgotten(&self) -> u64 {
        self.forgotten
    }

    /// About how much memory it takes, apart from its mirrors.
    pub fn bytes(&self) -> usize {
        let Contents { frames, indexes, times, .. } = &*self.contents;
        frames.len() * (2 * size_of::<Entry>() + 100) + times * 24 + indexes.bytes()
    }

    /// The values of a slot that the frame does not inherit.
    pub fn own_values(&self, name: Value, attribute: Attribute) -> impl Iterator<Item = Value> {
        let slots = self.contents.frames.get(&name).into_iter().flat_map(|entry| &entry.own);
        slots.filter(move |slot| slot.0 == attribute).map(|slot| slot.1)
    }

    /// The attributes and values that a frame does not inherit.
    pub fn own_slots(&self, name: Value, memory: &WorkingMemory) -> impl Iterator<Item = (Value, Value)> {
        let slots = self.contents.frames.get(&name).into_iter().flat_map(|entry| &entry.own);
        slots.map(|&(attribute, value)| (memory.attribute_value(attribute), value))
    }

    /// The number of each of Soar's concepts, in no order.
    pub fn concepts(&self) -> impl Iterator<Item = i64> {
        self.contents
            .frames
            .iter()
            .filter(|(_, entry)| entry.past.is_of_concept())
            .filter_map(|(name, _)| name.as_whole())
    }

    /// Every frame with its own slots only, in the order in which they were first named.
    pub fn frames(&self, memory: &WorkingMemory) -> Vec<Frame> {
        let mut entries: Vec<_> = self.contents.frames.iter().collect();
        entries.sort_by_key(|(_, entry)| memory[entry.mirror].born);
        let frame = |(&name, entry): (&Value, &Entry)| Frame {
            name,
            parents: entry.parents.clone(),
            slots: entry.slots(memory),
        };
        entries.into_iter().map(frame).collect()
    }

    /// A frame's own slots.
    pub fn slots(&self, name: Value, memory: &WorkingMemory) -> Scene {
        self.contents.frames.get(&name).map(|entry| entry.slots(memory)).unwrap_or_default()
    }

    /// Makes a blank frame, unless there is one of this name.
    fn enter(&mut self, name: Value, memory: &mut WorkingMemory) {
        Arc::make_mut(&mut self.contents).frames.entry(name).or_insert_with(|| {
            let object = memory.create(0);
            let mirror = Place(object.index);
            memory.ensure(mirror, Attribute::of(Symbol::NAME), name);
            memory.ensure(Place(ObjectId::FRAMES.index), Attribute::of(Symbol::FRAME), object.into());
            Entry { mirror, parents: Vec::new(), own: Vec::new(), past: Past::default() }
        });
    }

    /// Every change to a frame's parents or slots goes through this, which keeps the indexes true.
    fn change<T>(&mut self, name: Value, change: impl FnOnce(&mut Entry) -> T) -> T {
        let Contents { frames, indexes, .. } = Arc::make_mut(&mut self.contents);
        let entry = &mut frames[&name];
        indexes.remove(entry);
        let result = change(entry);
        indexes.add(entry);
        result
    }

    fn change_past(&mut self, name: Value, change: impl FnOnce(&mut Past)) {
        let Contents { frames, times, indexes, .. } = Arc::make_mut(&mut self.contents);
        if let Some(Entry { past, .. }) = frames.get_mut(&name) {
            *times -= past.times();
            if let Some(ranking) = &mut indexes.ranking {
                ranking.remove(name, past);
            }
            change(past);
            if let Some(ranking) = &mut indexes.ranking {
                ranking.add(name, past);
            }
            *times += past.times();
        }
    }

    fn set_parents(&mut self, name: Value, parents: Vec<Value>, gained: usize, memory: &mut WorkingMemory) {
        parents.iter().for_each(|&parent| self.enter(parent, memory));
        let old = self.change(name, |entry| {
            entry.past.gained = gained;
            std::mem::replace(&mut entry.parents, parents.clone())
        });
        let children = &mut Arc::make_mut(&mut self.contents).children;
        for parent in old.iter().filter(|parent| !parents.contains(parent)) {
            if children.get_mut(parent).is_some_and(|family| family.swap_remove(&name) && family.is_empty()) {
                children.remove(parent);
            }
        }
        for parent in parents {
            children.entry(parent).or_default().insert(name);
        }
    }

    fn set_slots(&mut self, name: Value, slots: &[(Value, Value)], memory: &mut WorkingMemory) {
        let slots: Vec<_> =
            slots.iter().map(|&(attribute, value)| (memory.intern_attribute(attribute), value)).collect();
        self.change(name, |Entry { own, .. }| {
            own.retain(|(attribute, _)| slots.iter().all(|(replaced, _)| replaced != attribute));
            own.extend(slots);
        });
        self.mirror_family(name, memory);
    }

    /// Leaves a frame with no slots but these.
    pub fn replace_slots(&mut self, name: Value, slots: &[(Value, Value)], memory: &mut WorkingMemory) {
        self.enter(name, memory);
        self.change(name, |entry| entry.own.clear());
        self.set_slots(name, slots, memory);
    }

    /// Gives a frame that has no relatives one more value, in a time that does not grow with the frame.
    fn add_slot(&mut self, name: Value, (attribute, value): (Value, Value), memory: &mut WorkingMemory) {
        let (mirror, attribute) = (self.contents.frames[&name].mirror, memory.intern_attribute(attribute));
        if memory.find(mirror, attribute, value).is_none() {
            self.change(name, |entry| entry.own.push((attribute, value)));
            memory.ensure(mirror, attribute, value);
        }
    }

    fn mirror_family(&self, name: Value, memory: &mut WorkingMemory) {
        for affected in lineage(name, |name| self.contents.children.get(&name).into_iter().flatten().copied()) {
            self.mirror(affected, memory);
        }
    }

    fn mirror(&self, name: Value, memory: &mut WorkingMemory) {
        let frames = &self.contents.frames;
        let mirror = frames[&name].mirror;
        let mut wanted: IndexSet<(Attribute, Value), FxBuildHasher> =
            IndexSet::from_iter([(Attribute::of(Symbol::NAME), name)]);
        for ancestor in lineage(name, |name| self.parents(name).iter().copied()) {
            let hidden: FxHashSet<Attribute> = wanted.iter().map(|slot| slot.0).collect();
            wanted.extend(frames[&ancestor].own.iter().filter(|(attribute, _)| !hidden.contains(attribute)));
            if ancestor != name {
                wanted.insert((Attribute::of(Symbol::IS), ancestor));
            }
        }
        let is_stale = |&element: &ElementId| {
            memory[element].support == SupportKind::Lasting
                && !wanted.contains(&(memory[element].attribute, memory[element].value))
        };
        for element in memory.elements_of(mirror).filter(is_stale).collect::<Vec<_>>() {
            memory.remove(element);
        }
        for (attribute, value) in wanted {
            memory.ensure(mirror, attribute, value);
        }
    }
}

impl Entry {
    fn slots(&self, memory: &WorkingMemory) -> Scene {
        let mut slots = Scene { objects: vec![SceneObject::default()] };
        for &(attribute, value) in &self.own {
            let value =
                value.as_object().map_or(value, |object| slots.append(memory.scene_of(object, Moment::Now)).into());
            slots.objects[0].slots.push((memory.attribute_value(attribute), value));
        }
        slots
    }
}

/// Whether an object stands for a frame in working memory.
#[inline]
pub(crate) fn is_mirror(object: Place, memory: &WorkingMemory) -> bool {
    memory.mounts(object).any(|mount| memory[mount].attribute == Attribute::of(Symbol::FRAME))
}

/// A frame, then its relatives in one direction, the nearest first.
pub(crate) fn lineage<I: Iterator<Item = Value>>(name: Value, next: impl Fn(Value) -> I) -> Names {
    let mut found = Names::from_iter([name]);
    let mut visited = 0;
    while let Some(&name) = found.get_index(visited) {
        found.extend(next(name));
        visited += 1;
    }
    found
}
