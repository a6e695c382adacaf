//! Refusing a wave in which two matches give one attribute different values.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::preview::Preview;
use super::{Change, Effect};
use crate::engine::{Engine, Stop};
use crate::program::Diagnostic;
use crate::value::Value;

/// What a `set` or a `remember` leaves in one attribute.
struct Replacement<'a> {
    /// An object or the name of a frame, and the attribute.
    slot: (Value, Value),
    values: SmallVec<[Value; 1]>,
    member: usize,
    effect: &'a Effect,
}

impl Replacement<'_> {
    fn agrees_with(&self, other: &Self) -> bool {
        let covers = |one: &Self, other: &Self| other.values.iter().all(|value| one.values.contains(value));
        covers(self, other) && covers(other, self)
    }
}

impl Engine {
    pub(super) fn check_agreement(&self) -> Result<(), Stop> {
        let replacements = self.replacements();
        let mut first_of = FxHashMap::default();
        for (place, later) in replacements.iter().enumerate() {
            let first = match replacements.len() {
                ..=16 => replacements.iter().position(|other| other.slot == later.slot).unwrap_or(place),
                _ => *first_of.entry(later.slot).or_insert(place),
            };
            if first != place && !replacements[first].agrees_with(later) {
                return Err(self.disagreement(&replacements[first], later));
            }
        }
        Ok(())
    }

    fn replacements(&self) -> SmallVec<[Replacement<'_>; 8]> {
        let mut found = SmallVec::<[Replacement<'_>; 8]>::new();
        for (member, matched) in self.wave.members.iter().enumerate() {
            for effect in &self.wave.effects[matched.effects.clone()] {
                match &effect.change {
                    Change::Set(object, attribute, values) => {
                        let slot = (self.memory.id(*object).into(), self.memory.attribute_value(*attribute));
                        found.push(Replacement { slot, values: SmallVec::from_slice(values), member, effect });
                    }
                    Change::Remember(frame, slots) => {
                        let mut place_of = FxHashMap::default();
                        for &(attribute, value) in slots {
                            let place = *place_of.entry(attribute).or_insert_with(|| {
                                let slot = (*frame, attribute);
                                found.push(Replacement { slot, values: SmallVec::new(), member, effect });
                                found.len() - 1
                            });
                            found[place].values.push(value);
                        }
                    }
                    _ => {}
                }
            }
        }
        found
    }

    #[cold]
    fn disagreement(&self, first: &Replacement<'_>, second: &Replacement<'_>) -> Stop {
        let (symbols, sources) = (&self.environment.symbols, &self.environment.vocabulary.sources);
        let [one, other] = [first, second].map(|it| &self.rules[self.wave.members[it.member].rule].rule.name);
        let culprits =
            if one == other { format!("two matches of rule `{one}`") } else { format!("rules `{one}` and `{other}`") };
        let (owner, attribute) = (first.slot.0, self.spell(first.slot.1));
        let deed = match first.effect.change {
            Change::Remember(..) => format!("remember different values for `{attribute}` of `{}`", self.spell(owner)),
            _ => format!("set `{attribute}` to different values"),
        };
        let preview = Preview { memory: &self.memory, effects: &self.wave.effects };
        let [those, these] = [first, second].map(|it| {
            super::describe::listed(it.values.iter().map(|&value| preview.datum(value, symbols).to_source()))
        });
        let [there, here] = [first, second].map(|it| self.span_of(it.member, it.effect));
        let error = Diagnostic::error(format!("{culprits} {deed} at once"));
        Stop::Error(if here == there {
            error
                .at(sources, here, format!("one sets it to {those}, and another to {these}"))
                .help("all matches of a `doing` rule fire together: narrow its conditions down to one")
        } else {
            error.at(sources, here, format!("this sets it to {these}")).at(
                sources,
                there,
                format!("this sets it to {those}"),
            )
        })
    }
}
