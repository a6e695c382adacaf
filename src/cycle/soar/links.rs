//! The input and output links. What a host changes waits for the next input phase, as in Soar.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::states::architectural;
use crate::kernel::Kernel;
use crate::memory::working::{Attribute, ElementId, Place, SupportKind, Tag};
use crate::value::{Marks, ObjectId, Symbol, Value};

/// By this hidden attribute the top state holds a host's new objects, until the input phase links them.
const AWAITED: Symbol = Symbol::FRAME;

/// A change to what the host has put in one attribute of one object.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Edit {
    Add(Value),
    Remove(Value),
    /// Removes all values but this one.
    KeepOnly(Option<Value>),
}

impl Edit {
    fn removes(self, value: Value) -> bool {
        match self {
            Self::Add(_) => false,
            Self::Remove(removed) => value == removed,
            Self::KeepOnly(kept) => Some(value) != kept,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct HostLinks {
    edits: Vec<(ObjectId, Symbol, Edit)>,
    /// The newest tag after the last input phase. What is newer on the output link is output.
    heard: Tag,
    /// In a run until output, how many more output phases it may take.
    #[serde(skip)]
    pub patience: Option<u32>,
}

/// `input-link` or `output-link`.
pub(crate) fn link_named(kernel: &Kernel, name: &str) -> Option<Place> {
    architectural(architectural(kernel.state(0), "io", kernel)?, name, kernel)
}

fn given(kernel: &Kernel, object: Place, attribute: Symbol) -> Vec<ElementId> {
    let memory = kernel.memory();
    memory.slot(object, Attribute::of(attribute)).filter(|&it| memory[it].support == SupportKind::Given).collect()
}

impl HostLinks {
    pub fn edit(&mut self, object: ObjectId, attribute: Symbol, edit: Edit) {
        self.edits.push((object, attribute, edit));
    }

    /// An empty object, for the host to link before the next input phase.
    pub fn new_object(kernel: &mut Kernel, letter: u8) -> ObjectId {
        let object = kernel.post_object(kernel.state(0), AWAITED);
        kernel.name(object, letter);
        kernel.memory().id(object)
    }

    /// An object's attributes and values as the next input phase will leave them, the oldest first.
    pub fn contents(&self, kernel: &Kernel, object: Place) -> Vec<(Value, Value)> {
        let (memory, id) = (kernel.memory(), kernel.memory().id(object));
        let elements = memory.visible_elements(object).into_iter().map(|element| &memory[element]);
        let mut slots: Vec<_> =
            elements.map(|it| ((memory.attribute_value(it.attribute), it.value), it.support)).collect();
        for &(_, attribute, edit) in self.edits.iter().filter(|edit| edit.0 == id) {
            let attribute = Value::from(attribute);
            slots.retain(|&(slot, support)| {
                !(support == SupportKind::Given && slot.0 == attribute && edit.removes(slot.1))
            });
            if let Edit::Add(value) = edit
                && slots.iter().all(|slot| slot.0 != (attribute, value))
            {
                slots.push(((attribute, value), SupportKind::Given));
            }
        }
        slots.into_iter().map(|(slot, _)| slot).collect()
    }

    /// The input phase. Says whether it had anything to do.
    #[inline]
    pub(super) fn take_input(&mut self, kernel: &mut Kernel) -> bool {
        let has_edits = !self.edits.is_empty();
        if has_edits {
            self.make_edits(kernel);
        }
        self.heard = kernel.memory().now();
        has_edits
    }

    fn make_edits(&mut self, kernel: &mut Kernel) {
        for (object, attribute, edit) in self.edits.drain(..) {
            // The agent may have taken a command back meanwhile.
            let Some(object) = kernel.memory().place(object) else { continue };
            let removed = match edit {
                Edit::Add(value) => {
                    if value.as_object().is_none() || kernel.memory().place(value).is_some() {
                        kernel.post_fixed(object, attribute, value, SupportKind::Given);
                    }
                    continue;
                }
                Edit::Remove(value) => {
                    kernel.memory().find(object, Attribute::of(attribute), value).into_iter().collect()
                }
                Edit::KeepOnly(_) => given(kernel, object, attribute),
            };
            for element in removed {
                if kernel.memory()[element].support == SupportKind::Given
                    && edit.removes(kernel.memory()[element].value)
                {
                    kernel.unpost(element);
                }
            }
        }
        kernel.slot(0, AWAITED).into_iter().for_each(|holder| kernel.unpost(holder));
    }

    /// The output phase. Says whether it ends a run until output, which then has no patience left.
    #[inline]
    pub(super) fn pauses_at_output(&mut self, kernel: &Kernel) -> bool {
        let Some(patience) = self.patience else { return false };
        self.patience = (patience > 1 && !self.has_output(kernel)).then(|| patience - 1);
        self.patience.is_none()
    }

    /// Whether rules have added anything below the output link since the last input phase.
    fn has_output(&self, kernel: &Kernel) -> bool {
        let memory = kernel.memory();
        let mut pending = Vec::from_iter(link_named(kernel, "output-link"));
        let mut seen: FxHashSet<_> = pending.iter().copied().collect();
        while let Some(object) = pending.pop() {
            for element in memory.elements_of(object).map(|element| &memory[element]) {
                if element.tag > self.heard {
                    return true;
                }
                pending.extend(memory.place(element.value).filter(|&inner| seen.insert(inner)));
            }
        }
        false
    }

    pub fn mark(&self, marks: &mut Marks) {
        for (_, attribute, edit) in &self.edits {
            marks.symbols([*attribute]);
            if let Edit::Add(value) | Edit::Remove(value) | Edit::KeepOnly(Some(value)) = edit {
                marks.values([value]);
            }
        }
    }
}
