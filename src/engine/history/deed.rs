//! A firing, as the history keeps it.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Entry;
use crate::arena::Handle;
use crate::engine::Engine;
use crate::engine::firing::{Change, Effect};
use crate::matcher::{MatchRef, RuleId};
use crate::memory::working::{Attribute, ElementId, Label, Level, Tag, Tenure};
use crate::support::Firing;
use crate::value::{Fact, Symbol, Value};

/// A match that holds an element or a preference up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Holder {
    pub rule: RuleId,
    pub signature: u64,
    pub matched: MatchRef,
}

impl From<&Firing> for Holder {
    fn from(firing: &Firing) -> Self {
        Self { rule: firing.rule, signature: firing.signature, matched: firing.matched }
    }
}

/// What leads to the firing behind an element.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Source {
    pub tag: Tag,
    pub holder: Option<Holder>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It hangs from the root at this level.
    Mount(Level),
    Attribute,
    /// It came with its object, and has no story of its own.
    Part,
    /// It was not tested, but says which operator was.
    Detail,
}

/// An element as it was when a rule matched it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cited {
    pub object: Value,
    pub attribute: Value,
    pub value: Value,
    pub tag: Tag,
    /// The names of the object and the value, where they have any.
    pub labels: [Option<Label>; 2],
    pub role: Role,
    pub source: Source,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Deed {
    pub rule: RuleId,
    pub signature: u64,
    pub matched: MatchRef,
    pub cycle: u64,
    pub lasts: bool,
    /// Working memory's clock once it was committed.
    pub clock: Tag,
    pub premises: Vec<Cited>,
    pub bindings: Vec<Value>,
    pub made: Vec<(ElementId, Tag)>,
    /// The attributes and values that it gave to frames.
    pub remembered: Vec<(Value, Value)>,
    pub discarded: Vec<Fact>,
}

impl Engine {
    /// Logs a member of the wave that has just been committed.
    #[cold]
    pub(in crate::engine) fn log_firing(&mut self, member: usize) {
        let member = &self.wave.members[member];
        if !member.matched.rule.is_some() {
            return;
        }
        let mut deed = Deed {
            rule: member.rule,
            signature: member.signature,
            matched: member.matched,
            cycle: self.counts.cycles,
            lasts: member.lasts,
            clock: self.memory.now(),
            premises: self.cite_all(&self.wave.elements[member.elements.clone()]),
            bindings: self.wave.bindings[member.bindings.clone()].to_vec(),
            ..Deed::default()
        };
        // What the top state holds leads to its holder by itself. A subgoal's results can outlast theirs.
        if member.lasts || member.level > 0 {
            self.wave.effects[member.effects.clone()].iter().for_each(|effect| self.note_effect(effect, &mut deed));
        }
        self.history.clock = deed.clock;
        self.log(Entry::Deed(Arc::new(deed)));
    }

    fn note_effect(&self, effect: &Effect, deed: &mut Deed) {
        let (object, attribute, values) = match &effect.change {
            Change::Add((object, attribute, value)) => (*object, *attribute, std::slice::from_ref(value)),
            Change::Set(object, attribute, values) => (*object, *attribute, &values[..]),
            Change::Remember(_, slots) => return deed.remembered.extend(slots),
            Change::Discard(object) => return deed.discarded.push(self.describe(self.memory.id(*object).into())),
            _ => return,
        };
        let made = values.iter().filter_map(|&value| self.memory.find(object, attribute, value));
        let is_news = |&(_, tag): &(ElementId, Tag)| !deed.lasts || tag > self.history.clock;
        let made: SmallVec<[_; 2]> = made.map(|element| (element, self.memory[element].tag)).filter(is_news).collect();
        deed.made.extend(made);
    }

    /// A match that holds now, as if it had been logged.
    pub(crate) fn deed_of(&self, matched: MatchRef) -> Deed {
        let (mut bindings, mut elements) = (Vec::new(), Vec::new());
        self.matcher.read(matched, &self.memory, &mut bindings, &mut elements);
        Deed { rule: matched.rule, matched, premises: self.cite_all(&elements), bindings, ..Deed::default() }
    }

    /// Leaves out the links between states, and adds the contents of operators.
    pub(crate) fn cite_all(&self, elements: &[ElementId]) -> Vec<Cited> {
        let mut cited = Vec::with_capacity(elements.len());
        for element in elements.iter().filter_map(|element| element.get()) {
            let (link, value) = (self.memory[element].attribute.symbol(), self.memory[element].value);
            if !matches!(link, Some(Symbol::GOAL | Symbol::PARENT)) {
                cited.push(self.cite(element));
            }
            if let Some(operator) =
                self.memory.place(value).filter(|&object| self.memory.keyed_kind(object) == Some(Symbol::SUGGESTED))
            {
                let parts = self.memory.elements_of(operator).filter(|&part| self.memory[part].tenure == Tenure::Part);
                cited.extend(parts.map(|part| Cited { role: Role::Detail, ..self.cite(part) }));
            }
        }
        cited
    }

    pub(crate) fn cite(&self, id: ElementId) -> Cited {
        let (memory, element) = (&self.memory, &self.memory[id]);
        let owner = &memory[element.object];
        let role = match element.tenure {
            _ if owner.is_root => Role::Mount(owner.level),
            Tenure::Part => Role::Part,
            _ => Role::Attribute,
        };
        Cited {
            object: memory.id(element.object).into(),
            attribute: memory.attribute_value(element.attribute),
            value: element.value,
            tag: element.tag,
            labels: [memory.label(element.object), memory.place(element.value).and_then(|value| memory.label(value))],
            role,
            source: self.source(id),
        }
    }

    /// A part is there because its object is, and a candidate because it is suggested.
    pub(super) fn source(&self, mut element: ElementId) -> Source {
        let memory = &self.memory;
        while let Some(link) = memory.anchor(memory[element].object).filter(|_| memory[element].tenure == Tenure::Part)
        {
            element = memory.mounts(memory[element].object).min_by_key(|&mount| memory[mount].tag).unwrap_or(link);
        }
        if memory[element].attribute == Attribute::of(Symbol::CANDIDATE) {
            let suggested = Attribute::of(Symbol::SUGGESTED);
            element = memory.find(memory[element].object, suggested, memory[element].value).unwrap_or(element);
        }
        Source { tag: memory[element].tag, holder: self.ledger.holders(element).next().map(Holder::from) }
    }
}
