//! A firing's effects in the words of the rule language.

use super::{Change, Effect};
use crate::engine::{Engine, EventKind};
use crate::memory::working::{Attribute, Place};
use crate::program::{ActionKind, Stance};
use crate::support::{Preference, Subject};
use crate::value::{Fact, Symbol, Value};

/// The values of one attribute.
pub(super) fn listed(values: impl Iterator<Item = String>) -> String {
    let texts: Vec<_> = values.collect();
    if let [only] = texts.as_slice() { only.clone() } else { format!("[{}]", texts.join(", ")) }
}

impl Engine {
    pub(crate) fn spell(&self, value: Value) -> String {
        self.memory.datum(value, &self.environment.symbols).to_source()
    }

    /// Call it once the member is committed, so that new objects have their contents, and before the sweep.
    pub(in crate::engine) fn describe_firing(&self, member: usize) -> EventKind {
        let member = &self.wave.members[member];
        let rule = &self.rules[member.rule].rule;
        let verb = if member.lasts { "add" } else { "derive" };
        let describe = |effect: &Effect| match effect.change {
            Change::Add((_, attribute, operator)) if attribute == Attribute::of(Symbol::SUGGESTED) => {
                Some(format!("suggest {}", self.describe(operator)))
            }
            Change::Add((state, _, fact))
                if matches!(rule.actions[effect.action as usize].kind, ActionKind::Create { .. }) =>
            {
                let state = &self.memory[state];
                let scope = if state.level == 0 {
                    ""
                } else if state.level == member.level {
                    " local"
                } else {
                    " outer"
                };
                state.is_root.then(|| format!("{verb}{scope} {}", self.describe(fact)))
            }
            Change::Add((object, attribute, value)) => Some(self.describe_slot(verb, object, attribute, &[value])),
            Change::Remove((object, attribute, value)) => {
                Some(self.describe_slot("remove", object, attribute, &[value]))
            }
            Change::Set(object, attribute, ref values) => Some(self.describe_slot("set", object, attribute, values)),
            Change::Discard(object) => Some(format!("remove {}", self.describe(self.memory.id(object).into()))),
            Change::Prefer(ref preference) => Some(self.describe_preference(preference)),
            Change::Remember(frame, ref slots) if !slots.is_empty() => {
                Some(format!("remember {}", self.with_slots(frame, slots)))
            }
            Change::Halt => Some("halt".to_owned()),
            _ => None,
        };
        EventKind::Fired {
            rule: rule.name.to_string(),
            actions: self.wave.effects[member.effects.clone()].iter().filter_map(describe).collect(),
        }
    }

    fn describe_slot(&self, verb: &str, object: Place, attribute: Attribute, values: &[Value]) -> String {
        let name = self.memory.name_of(object).or_else(|| self.memory.kind_of(object).map(|kind| self.spell(kind)));
        let attribute = self.spell(self.memory.attribute_value(attribute));
        format!(
            "{verb} {}{{ {attribute}: {} }}",
            name.map(|name| name + " ").unwrap_or_default(),
            listed(values.iter().map(|&value| self.spell(value)))
        )
    }

    fn with_slots(&self, name: Value, slots: &[(Value, Value)]) -> Fact {
        let datum = |value| self.memory.datum(value, &self.environment.symbols);
        slots.iter().fold(Fact::new(datum(name).to_string()), |fact, &(attribute, value)| {
            fact.with(datum(attribute).to_string(), datum(value))
        })
    }

    pub(crate) fn describe_preference(&self, preference: &Preference) -> String {
        let subject = |subject: &Subject| match subject {
            Subject::Value(value) => self.spell(*value),
            Subject::Described(description) => self.with_slots(description.name.into(), &description.slots).to_string(),
        };
        let (operator, referent) =
            (subject(&preference.operator), preference.referent.as_ref().map(subject).unwrap_or_default());
        match preference.stance {
            Stance::Dismiss => format!("dismiss {operator}"),
            Stance::Best => format!("prefer {operator}"),
            Stance::Worst => format!("avoid {operator}"),
            Stance::Better => format!("prefer {operator} over {referent}"),
            Stance::Worse => format!("prefer {referent} over {operator}"),
            Stance::Indifferent => format!("either {operator}"),
            Stance::IndifferentTo => format!("either {operator} = {referent}"),
            Stance::Score => format!("score {operator} by {referent}"),
            Stance::Require => format!("require {operator}"),
            Stance::Prohibit => format!("prohibit {operator}"),
        }
    }
}
