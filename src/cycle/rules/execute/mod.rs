//! Execute: firing a wave of lasting matches, all or nothing.

mod disagreement;
mod literals;
mod overwrite;
mod recursion;

use std::sync::Arc;

use super::RulesCycle;
use crate::history::History;
use crate::kernel::{Change, Effect, Kernel, PendingFiring, Provenance, Stop, Wave};
use crate::learn::{Learner, reward};
use crate::memory::semantic::is_mirror;
use crate::memory::working::{Attribute, ElementId, Place, Values};
use crate::program::Span;
use crate::support::Removal;
use crate::value::Value;

/// What the checks on a wave keep from one firing to the next, only to save time.
#[derive(Clone, Debug, Default)]
pub(super) struct Executor {
    overwrites: overwrite::Overwrites,
    graph: Option<Arc<recursion::KnownGraph>>,
}

impl RulesCycle {
    pub(super) fn execute(
        &mut self,
        kernel: &mut Kernel,
        learner: &mut Learner,
        history: &mut History,
    ) -> Result<(), Stop> {
        let imagines =
            kernel.rules().tests.imagines && self.wave.firings.iter().any(|it| kernel.rules()[it.rule].tests.imagines);
        if imagines {
            self.offer_imagination(kernel, history.is_on());
        }
        let evaluated = if kernel.environment().vocabulary.has_questions {
            let (executor, has_decided) = (&mut self.executor, self.last_operator.is_some());
            self.wave.converse(kernel, |wave, kernel| {
                executor.evaluate(kernel, wave)?;
                executor.validate(kernel, wave, has_decided)
            })
        } else {
            self.evaluate_wave(kernel)
        };
        if imagines {
            self.end_imagination();
        }
        if let Err(stop) = evaluated {
            if matches!(stop, Stop::Question(_) | Stop::Interrupted) || kernel.may_be_cut_short(&stop) {
                self.await_answer(kernel);
            } else {
                // The matches count as fired, so that the run can go on past the error.
                self.wave.firings.iter().for_each(|firing| kernel.refract(firing.matched));
            }
            kernel.finish(&mut self.wave);
            return Err(stop);
        }
        if !self.head_starts.is_empty() {
            self.use_head_starts(kernel);
        }
        self.commit_wave(kernel, learner, history);
        Ok(())
    }

    /// Works out the wave's effects and checks them. Nothing that a rule can see changes.
    #[inline]
    pub(super) fn evaluate_wave(&mut self, kernel: &mut Kernel) -> Result<(), Stop> {
        self.executor.evaluate(kernel, &mut self.wave)?;
        self.executor.validate(kernel, &self.wave, self.last_operator.is_some())
    }

    #[inline]
    pub(super) fn commit_wave(&mut self, kernel: &mut Kernel, learner: &mut Learner, history: &mut History) {
        if !history.is_on() && !self.chunker.is_tracing() && kernel.can_commit_alone(&self.wave) {
            super::undoing::note_progress_in(&mut self.goals);
            if kernel.commit_alone(&self.wave) {
                self.perform(kernel, learner, history, 0);
            }
            self.wave.clear();
        } else {
            self.commit_in_steps(kernel, learner, history);
        }
        self.changes += 1;
        self.sync(kernel);
    }

    #[inline(never)]
    fn commit_in_steps(&mut self, kernel: &mut Kernel, learner: &mut Learner, history: &mut History) {
        let wave = &mut self.wave;
        for place in wave.places() {
            if wave.firings[place].level > 0 {
                kernel.record(wave, place);
                kernel.cut_long_chain(wave, place);
            }
        }
        super::undoing::note_progress(&mut self.goals, kernel, wave);
        if self.chunker.is_tracing() {
            self.chunker.note_wave(wave, history, kernel);
        }
        if wave.seconds > 0.0 {
            kernel.pass_time(wave.firings[0].level, wave.seconds);
        }
        kernel.commit_removals(wave);
        for place in wave.places() {
            kernel.commit(wave, place);
            history.log_firing(kernel, wave, place);
        }
        kernel.commit_discards(wave);
        // Firings are described before the sweep, while what they removed can still be read.
        let described = if kernel.is_watched() { wave.places() } else { 0..0 };
        let mut events = described.map(|place| wave.describe(kernel, place)).collect::<Vec<_>>().into_iter();
        kernel.sweep(Removal::Final);
        // Recalls take time, and those of rules that fire together take the longest.
        let (start, mut end) = (kernel.now(), kernel.now());
        for place in wave.places() {
            if let Some(event) = events.next() {
                kernel.emit(self.wave.firings[place].level, |_| event);
            }
            kernel.set_now(start);
            self.perform(kernel, learner, history, place);
            end = end.max(kernel.now());
        }
        kernel.set_now(end);
        kernel.finish(&mut self.wave);
    }

    /// Has a firing's effects on everything but working memory.
    #[inline]
    fn perform(&mut self, kernel: &mut Kernel, learner: &mut Learner, history: &mut History, place: usize) {
        for effect in self.wave.firings[place].effects.clone() {
            if let Some(change) = kernel.perform(&mut self.wave, place, effect) {
                self.pass_on(kernel, learner, history, place, change);
            }
        }
    }

    #[cold]
    fn pass_on(
        &mut self,
        kernel: &mut Kernel,
        learner: &mut Learner,
        history: &mut History,
        place: usize,
        change: Change,
    ) {
        let level = self.wave.firings[place].level;
        self.sync(kernel);
        match (change, self.last_operator) {
            (Change::Reward(amount), _) => reward::give(kernel, amount),
            (Change::Request(request, answer), _) => {
                if let Some((log, answer)) = kernel.serve(&request, answer, level, history.is_on()).zip(answer) {
                    history.log_recall(log, answer, kernel);
                }
            }
            (Change::Learn(rule), _) => _ = learner.learn(kernel, *rule, Provenance::Template, level),
            (Change::Outcome(value, note), Some(operator)) => {
                learner.store_outcome(kernel, level, operator, value, note)
            }
            _ => {}
        }
        self.sync_with_rules(kernel);
    }
}

impl Executor {
    #[inline]
    fn evaluate(&mut self, kernel: &mut Kernel, wave: &mut Wave) -> Result<(), Stop> {
        if kernel.rules().has_takes {
            return wave.timed(kernel, |wave, kernel| self.evaluate_actions(kernel, wave));
        }
        self.evaluate_actions(kernel, wave)
    }

    #[inline]
    fn evaluate_actions(&mut self, kernel: &mut Kernel, wave: &mut Wave) -> Result<(), Stop> {
        let mut literals: Option<Box<literals::Literals>> = None;
        for place in wave.places() {
            wave.evaluate(kernel, place)?;
            let firing = &wave.firings[place];
            let fails = matches!(wave.effects_of(firing), [.., Effect { change: Change::Fail(_), .. }]);
            let known = &kernel.rules()[firing.rule];
            if known.overwrites {
                self.overwrites.strike_out(&mut wave.effects[firing.effects.clone()]);
            }
            if known.replaces_with_literal {
                literals.get_or_insert_default().keep_equal_objects(kernel, wave, place);
            }
            if fails {
                // Nothing runs after `fail`. The later matches count as fired, as they do after an error.
                wave.firings.drain(place + 1..).for_each(|skipped| kernel.refract(skipped.matched));
                break;
            }
        }
        Ok(())
    }

    /// Refuses a wave that would change what a rule is holding, set one attribute in two ways, give too many values, or learn a rule that
    /// could not be loaded.
    #[inline]
    fn validate(&mut self, kernel: &Kernel, wave: &Wave, has_decided: bool) -> Result<(), Stop> {
        let (memory, mut learns, mut requests) = (kernel.memory(), false, false);
        let is_held = |&element: &ElementId| kernel.is_held(element);
        for firing in &wave.firings {
            for effect in wave.effects_of(firing) {
                let (object, held) = match effect.change {
                    Change::Discard(object) if is_mirror(object, memory) => {
                        let error = kernel.error_in(
                            firing.rule,
                            firing.span_of(effect, kernel),
                            "a frame is no fact to `remove`",
                        );
                        return Err(Stop::Error(error.help("write `forget` and the frame's name")));
                    }
                    Change::Add((object, ..)) | Change::Discard(object) => (object, None),
                    Change::Remove((object, link, value)) => (object, memory.find(object, link, value).filter(is_held)),
                    Change::Set(object, attribute, ref values) => match memory.slots(object).get(attribute) {
                        Values::One(only) if !kernel.is_held(only) => (object, None),
                        _ => (object, replaced_though_held(kernel, object, attribute, values)),
                    },
                    Change::Outcome(..) if !has_decided => {
                        let cause = "`outcome` needs a decision to be the outcome of, and none has been made";
                        return Err(Stop::Error(kernel.error_in(firing.rule, firing.span_of(effect, kernel), cause)));
                    }
                    Change::Request(..) => {
                        requests = true;
                        continue;
                    }
                    Change::Learn(_) => {
                        learns = true;
                        continue;
                    }
                    _ => continue,
                };
                if held.is_some() || memory[object].is_keyed() {
                    return Err(held_error(kernel, firing, effect, object, held));
                }
            }
        }
        if wave.firings.len() > 1 {
            disagreement::check(kernel, wave)?;
        }
        if !kernel.environment().vocabulary.types.is_empty() {
            wave.check_counts(kernel)?;
        }
        if requests {
            wave.check_requests(kernel)?;
        }
        if learns { recursion::check(kernel, wave, &mut self.graph) } else { Ok(()) }
    }
}

#[inline(never)]
fn replaced_though_held(kernel: &Kernel, object: Place, attribute: Attribute, values: &[Value]) -> Option<ElementId> {
    let memory = kernel.memory();
    memory.slot(object, attribute).find(|&element| kernel.is_held(element) && !values.contains(&memory[element].value))
}

#[cold]
fn held_error(
    kernel: &Kernel,
    firing: &PendingFiring,
    effect: &Effect,
    object: Place,
    element: Option<ElementId>,
) -> Stop {
    let (memory, rules) = (kernel.memory(), kernel.rules());
    let holder_of = |link| kernel.tms().holders(link).map(|holder| holder.rule).min();
    let first = element.or_else(|| memory.mounts(object).find(|&mount| holder_of(mount).is_some()));
    let mut links = std::iter::successors(first.or(memory.anchor(object)), |&link| memory.anchor(memory[link].object));
    let (holder, fact) = (links.find_map(holder_of), kernel.describe(memory.id(object).into()));
    let cause = match holder {
        Some(holder) => format!("it changes `{fact}`, which rule `{}` is holding", rules[holder].rule.name),
        None => format!("it changes `{fact}`, which was derived"),
    };
    let span = holder.map_or(Span::NOWHERE, |holder| rules[holder].rule.name_span);
    let error = kernel.error_in(firing.rule, firing.span_of(effect, kernel), &cause);
    let error = error.at(&kernel.environment().vocabulary.sources, span, "held by this rule");
    Stop::Error(error.help("change the facts that it follows from instead"))
}
