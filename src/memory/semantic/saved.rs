//! The saved form of semantic memory. The objects that mirror its frames are saved with working memory.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Entry, SemanticMemory};
use crate::memory::working::WorkingMemory;
use crate::program::saved::{Form, Names, Restored, Saved, ensure, restore};
use crate::value::{ObjectId, Symbols, Value};

#[derive(Serialize, Deserialize)]
pub(crate) struct FrameForm {
    name: Form<Value>,
    object: Form<ObjectId>,
    parents: Form<Vec<Value>>,
    children: Form<Vec<Value>>,
    slots: Form<Vec<(Value, Value)>>,
}

impl SemanticMemory {
    pub fn save(&self, memory: &WorkingMemory, symbols: &Symbols) -> Vec<FrameForm> {
        let slot = |&(attribute, value): &(_, Value)| (memory.attribute_value(attribute), value).save(symbols);
        let frame = |(name, entry): (&Value, &Entry)| FrameForm {
            name: name.save(symbols),
            object: memory.id(entry.mirror).save(symbols),
            parents: entry.parents.save(symbols),
            children: entry.children.save(symbols),
            slots: entry.own.iter().map(slot).collect(),
        };
        self.frames.iter().map(frame).collect()
    }

    pub fn restore(forms: Vec<FrameForm>, memory: &mut WorkingMemory, names: &Names) -> Restored<Self> {
        let frame = |form: FrameForm| {
            let slots: Vec<(Value, Value)> = restore(form.slots, names)?;
            let entry = Entry {
                mirror: memory.restored_place(form.object, names)?,
                parents: restore(form.parents, names)?,
                children: restore(form.children, names)?,
                own: slots.into_iter().map(|(attribute, value)| (memory.intern_attribute(attribute), value)).collect(),
            };
            Ok((restore::<Value>(form.name, names)?, entry))
        };
        let restored = Self { frames: Arc::new(forms.into_iter().map(frame).collect::<Restored<_>>()?) };
        let mut relatives = restored.frames.values().flat_map(|entry| entry.parents.iter().chain(&entry.children));
        ensure(relatives.all(|name| restored.frames.contains_key(name)), "a frame has a relative that is not there")?;
        Ok(restored)
    }
}
