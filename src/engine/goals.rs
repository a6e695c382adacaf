//! The goal stack.

use super::{Engine, EventKind, Impasse, phases, select};
use crate::arena::Handle;
use crate::memory::working::{Attribute, ElementId, Level, Place, Tenure};
use crate::support::{Backing, Bar, Firing, FiringId, RecordId};
use crate::value::{Fact, ObjectId, Symbol, Value};

#[derive(Clone, Debug)]
pub(crate) struct Goal {
    pub object: ObjectId,
    /// The impasse in the state above that opened it.
    pub impasse: Option<Impasse>,
    /// Owns the records of the lasting facts made here.
    pub owner: FiringId,
    /// What a rule has said about learning here.
    pub allows_learning: Option<bool>,
    pub select: select::GoalState,
    pub phases: phases::GoalState,
}

impl Goal {
    #[inline]
    pub fn place(&self) -> Place {
        Place(self.object.index)
    }
}

impl Engine {
    #[inline]
    pub(super) fn bottom(&self) -> Level {
        self.goals.len() as Level - 1
    }

    #[inline]
    pub(super) fn goal(&mut self, level: Level) -> &mut Goal {
        &mut self.goals[level as usize]
    }

    #[inline]
    pub(super) fn state(&self, level: Level) -> Place {
        self.goals[level as usize].place()
    }

    pub(super) fn push_goal(&mut self, impasse: Option<Impasse>) -> Level {
        let level = self.goals.len() as Level;
        let object = if level == 0 { ObjectId::TOP } else { self.memory.create_root(level) };
        self.memory.add(Place(ObjectId::GOALS.index), Attribute::of(Symbol::GOAL), object.into(), Tenure::Lasting);
        let owner = self.ledger.open(Firing { level, ..Firing::default() });
        self.goals.push(Goal {
            object,
            impasse,
            owner,
            allows_learning: None,
            select: Default::default(),
            phases: Default::default(),
        });
        level
    }

    /// Removes the deepest subgoal. Its matches end when the matcher next looks.
    pub(super) fn pop_goal(&mut self) -> Option<Goal> {
        let level = self.bottom();
        let goal = self.goals.pop_if(|_| level > 0)?;
        self.ledger.drop_preferences(level, &mut self.memory);
        self.ledger.retract(goal.owner, &mut self.memory);
        if let Some(listed) =
            self.memory.find(Place(ObjectId::GOALS.index), Attribute::of(Symbol::GOAL), goal.object.into())
        {
            self.memory.remove(listed);
        }
        self.memory.destroy_root(goal.place());
        Some(goal)
    }

    /// Adds one of the architecture's own elements to a state, with the record that a backtrace finds behind it.
    /// It takes over the caller's use of the record.
    pub(super) fn post(&mut self, level: Level, attribute: Symbol, value: Value, record: RecordId) -> ElementId {
        let firing = if record.is_some() { self.goal(level).owner } else { FiringId::NONE };
        let triple = (self.state(level), Attribute::of(attribute), value);
        let element = self.ledger.assert(triple, Backing { firing, record, lasts: true }, &mut self.memory);
        self.ledger.records.release(record);
        element.unwrap_or_default()
    }

    /// A record that nothing can be learned through.
    pub(super) fn barrier(&mut self, level: Level, bar: Bar) -> RecordId {
        if level == 0 {
            return RecordId::NONE;
        }
        let record = self.ledger.records.begin(None, &[], level);
        self.ledger.records[record].bar = Some(bar);
        record
    }

    /// Removes all of a state's elements with this attribute.
    pub(super) fn clear(&mut self, level: Level, attribute: Symbol) {
        loop {
            let Some(element) = self.memory.slot(self.state(level), Attribute::of(attribute)).next() else { return };
            self.memory.remove(element);
        }
    }

    pub(crate) fn describe(&self, object: Value) -> Fact {
        let Some(place) = self.memory.place(object) else {
            return Fact::new(self.memory.datum(object, &self.environment.symbols).to_string());
        };
        self.memory.fact(place, &self.environment.symbols)
    }

    pub(super) fn describe_values(&self, elements: &[ElementId]) -> Vec<Fact> {
        elements.iter().map(|&element| self.describe(self.memory[element].value)).collect()
    }

    pub(super) fn count_impasse(&mut self, level: Level, impasse: Impasse, operators: &[ElementId]) {
        self.counts.impasses += 1;
        self.emit(level, |engine| EventKind::Impasse { impasse, operators: engine.describe_values(operators) });
    }

    /// The element that holds the operator selected at this level.
    pub(crate) fn selection(&self, level: Level) -> Option<ElementId> {
        let goal = self.goals.get(level as usize)?;
        goal.select.selected.as_ref().map(|selected| selected.element).or(goal.phases.selected)
    }
}
