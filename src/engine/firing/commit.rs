//! Applying a wave's effects.

use super::{Change, Effect};
use crate::arena::Handle;
use crate::engine::{Engine, EventKind, Provenance, Stop};
use crate::matcher::Mark;
use crate::memory::working::{Attribute, ElementId, Place, Tenure};
use crate::program::{Diagnostic, Span, Stance};
use crate::support::{Backing, Firing, FiringId};
use crate::value::Symbol;

impl Engine {
    pub(super) fn span_of(&self, member: usize, effect: &Effect) -> Span {
        self.rules[self.wave.members[member].rule].rule.actions[effect.action as usize].span
    }

    /// Refuses a lasting wave that would change what a rule is holding, set one attribute in two ways, or learn a rule
    /// that could not be loaded.
    pub(in crate::engine) fn validate(&mut self) -> Result<(), Stop> {
        let (memory, wave) = (&self.memory, &self.wave);
        let mut learns = false;
        for (member, effect) in
            wave.members.iter().enumerate().flat_map(|(place, member)| {
                wave.effects[member.effects.clone()].iter().map(move |effect| (place, effect))
            })
        {
            let is_held = |&element: &ElementId| {
                memory[element].tenure != Tenure::Lasting || self.ledger.holders(element).next().is_some()
            };
            let (object, held) = match effect.change {
                Change::Add((object, ..)) => (object, None),
                Change::Remove((object, attribute, value)) => {
                    (object, memory.find(object, attribute, value).filter(is_held))
                }
                Change::Set(object, attribute, ref values) => (
                    object,
                    memory
                        .slot(object, attribute)
                        .filter(|&element| !values.contains(&memory[element].value))
                        .find(is_held),
                ),
                Change::Discard(object) => (object, None),
                Change::Outcome(..) if self.select.last_operator.is_none() => {
                    let cause = "`outcome` needs a decision to be the outcome of, and none has been made";
                    return Err(self.error_in(wave.members[member].rule, self.span_of(member, effect), cause, false));
                }
                Change::Learn(_) => {
                    learns = true;
                    continue;
                }
                _ => continue,
            };
            if held.is_some() || memory[object].is_keyed() {
                return Err(self.held_error(member, effect, object, held));
            }
        }
        if wave.members.len() > 1 {
            self.check_agreement()?;
        }
        if learns { self.check_new_rules() } else { Ok(()) }
    }

    #[cold]
    fn held_error(&self, member: usize, effect: &Effect, object: Place, element: Option<ElementId>) -> Stop {
        let mut link = element
            .or_else(|| self.memory.mounts(object).find(|&mount| self.ledger.holders(mount).next().is_some()))
            .or(self.memory.anchor(object));
        let holder =
            std::iter::from_fn(|| link.inspect(|&current| link = self.memory.anchor(self.memory[current].object)))
                .find_map(|link| self.ledger.holders(link).map(|firing| firing.rule).min());
        let fact = self.describe(self.memory.id(object).into());
        let cause = match holder {
            Some(holder) => format!("it changes `{fact}`, which rule `{}` is holding", self.rules[holder].rule.name),
            None => format!("it changes `{fact}`, which was derived"),
        };
        let Stop::Error(error) =
            self.error_in(self.wave.members[member].rule, self.span_of(member, effect), &cause, false)
        else {
            return Stop::Halted;
        };
        let span = holder.map_or(Span::NOWHERE, |holder| self.rules[holder].rule.name_span);
        Stop::Error(
            error
                .at(&self.environment.vocabulary.sources, span, "held by this rule")
                .help("change the facts that it follows from instead"),
        )
    }

    /// Takes away what the wave's lasting members remove. An element that the same wave adds stays as it was.
    pub(in crate::engine) fn commit_removals(&mut self) {
        for member in self.wave.members.iter().filter(|member| member.lasts) {
            for effect in &self.wave.effects[member.effects.clone()] {
                match effect.change {
                    Change::Remove(triple) => self.ledger.reject(triple, &mut self.memory),
                    Change::Set(object, attribute, ref values) => {
                        let mut next = self.memory.slot(object, attribute).next();
                        while let Some(element) = next {
                            next = self.memory.older_in_slot(element);
                            if !values.contains(&self.memory[element].value) {
                                self.ledger.withdraw(element, &mut self.memory);
                            }
                        }
                    }
                    _ => {}
                }
            }
        }
    }

    /// Removes whole objects, after the additions, so that no new reference to one is left behind.
    pub(in crate::engine) fn commit_discards(&mut self) {
        for effect in &self.wave.effects {
            if let Change::Discard(object) = effect.change {
                self.lasting_links_to(object).into_iter().for_each(|link| self.ledger.withdraw(link, &mut self.memory));
            }
        }
    }

    /// Makes one member's additions and preferences, and marks its match as fired. Returns its firing, if it holds.
    pub(in crate::engine) fn commit(&mut self, place: usize) -> FiringId {
        self.timed(place, |engine| engine.assert_effects(place))
    }

    #[inline]
    fn assert_effects(&mut self, place: usize) -> FiringId {
        let member = self.wave.members[place].clone();
        self.budget.note_firing(member.effects.len());
        let mut firing = member.firing;
        if !member.lasts && !firing.is_some() {
            let (signature, rule, matched, record, level) =
                (member.signature, member.rule, member.matched, member.record, member.level);
            firing = self.ledger.open(Firing {
                signature,
                rule,
                matched,
                record,
                level,
                epoch: self.select.epoch,
                ..Firing::default()
            });
        }
        if member.matched.rule.is_some() {
            self.counts.firings += 1;
            *self.firings_by_rule.entry(member.rule) += 1;
            self.matcher.set_mark(member.matched, Some(Mark { firing: firing.0, signature: member.signature }));
        }
        let semantics = self.environment.settings().semantics;
        let owner = self.goals[member.level as usize].owner;
        let backing = |object_level: u32| match member.lasts {
            false => Backing { firing, record: member.record, lasts: false },
            true if member.level == 0 => Backing::LASTING,
            true if semantics.recomputes_results => Backing { firing: owner, record: member.record, lasts: false },
            true if object_level == 0 => Backing::LASTING,
            true => Backing { firing: self.goals[object_level as usize].owner, record: member.record, lasts: true },
        };
        let (ledger, memory) = (&mut self.ledger, &mut self.memory);
        for effect in &self.wave.effects[member.effects] {
            match effect.change {
                Change::Add(triple @ (object, attribute, value)) => {
                    let newest = memory.now();
                    ledger.assert(triple, backing(memory[object].level), memory);
                    if semantics.keys_objects && attribute == Attribute::of(Symbol::SUGGESTED) && memory.now() > newest
                    {
                        ledger.mark_if_dismissed(object, value, memory);
                    }
                }
                Change::Set(object, attribute, ref values) => {
                    for &value in values {
                        ledger.assert((object, attribute, value), backing(memory[object].level), memory);
                    }
                }
                Change::Remove(triple) if !member.lasts => ledger.block(triple, backing(0), memory),
                Change::Prefer(ref preference) => {
                    let backing = Backing {
                        firing: firing.get().filter(|_| !member.lasts).unwrap_or(owner),
                        record: member.record,
                        lasts: false,
                    };
                    ledger.prefer(preference.clone(), backing);
                    if semantics.keys_objects && preference.stance == Stance::Dismiss {
                        ledger.mark_dismissed(
                            self.goals[preference.level as usize].place(),
                            &preference.operator,
                            backing,
                            memory,
                        );
                    }
                }
                _ => {}
            }
        }
        if self.history.is_on() {
            self.log_firing(place);
        }
        firing
    }

    /// Has one member's effects on everything but working memory.
    pub(in crate::engine) fn commit_outside_memory(&mut self, member: usize) {
        let (level, rule) = (self.wave.members[member].level, self.wave.members[member].rule);
        for place in self.wave.members[member].effects.clone() {
            let effect = &mut self.wave.effects[place];
            if matches!(
                effect.change,
                Change::Add(_) | Change::Remove(_) | Change::Set(..) | Change::Discard(_) | Change::Prefer(_)
            ) {
                continue;
            }
            let span = self.rules[rule].rule.actions[effect.action as usize].span;
            match std::mem::replace(&mut effect.change, Change::Done) {
                Change::Write(text) => self.write(&text),
                Change::Report(row) => {
                    self.emit(level, |_| EventKind::Reported { row: row.clone() });
                    self.note_report(&row);
                    self.outbox.report(row);
                }
                Change::Remember(frame, slots) => self.semantic.remember(frame, &slots, &mut self.memory),
                Change::Outcome(value, note) => self.store_outcome(level, value, note),
                Change::Learn(rule) => _ = self.learn(*rule, Provenance::Template, level),
                Change::AllowLearning(level, allowed) => self.goal(level).allows_learning = Some(allowed),
                Change::Fail(reason) => {
                    let error = Diagnostic::error(format!("rule `{}` failed: {reason}", self.rules[rule].rule.name));
                    self.requested_stop = Some(Stop::Failed(error.at(&self.environment.vocabulary.sources, span, "")));
                }
                Change::Halt => _ = self.requested_stop.get_or_insert(Stop::Halted),
                Change::Interrupt => self.phases.interrupted = true,
                _ => {}
            }
        }
    }

    /// Gives up the wave's use of its records.
    pub(in crate::engine) fn end_wave(&mut self) {
        self.wave.members.iter().for_each(|member| self.ledger.records.release(member.record));
        self.wave.clear();
    }
}
