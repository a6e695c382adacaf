//! Firing chunks in the place of a subgoal, and adding the ones that a cycle has learned.
//!
//! A chunk has all its subgoal's effects, but it leaves no subgoal to go on with. So it fires only once it is certain that
//! those effects end the impasse.

use super::RulesCycle;
use super::decider::decide;
use super::offer::has_weights;
use crate::arena::Handle;
use crate::decide::Ruling;
use crate::history::History;
use crate::kernel::{Change, Impasse, Kernel, Lifetime, PendingFiring, Provenance, Stop, Wave};
use crate::learn::Learner;
use crate::learn::chunk::{ChunkMatch, Chunker, Lesson, Recalled, Results, StandIn};
use crate::matcher::MatchRef;
use crate::memory::working::Level;
use crate::program::{Condition, ConditionKind, FunctionBody, Persistence, Rule, Term};
use crate::support::{Justification, Preference, PreferenceSource};
use crate::value::{Symbol, Value};

/// How many cycles the states above may take over a result before its subgoal closes.
const LONGEST_REHEARSAL: usize = 16;
/// The bytes of an agent that a rehearsal may copy, and what that costs the chunker's budget.
const LARGEST_COPY: usize = 4 << 20;
const STEPS_PER_REHEARSAL: usize = 200;
const BYTES_PER_STEP: usize = 128;

impl RulesCycle {
    /// The chunks that match the impasse at the deepest state.
    pub(super) fn recall(&mut self, kernel: &mut Kernel, learner: &Learner, impasse: Impasse) -> Option<Recalled> {
        self.chunker.budget.note_impasse(kernel);
        if !kernel.rules().has_chunks || !learner.uses_chunks() || self.chunker.budget.is_overdrawn() {
            return None;
        }
        if !self.head_starts.is_empty() || impasse != Impasse::Unfinished && has_weights(kernel, kernel.bottom()) {
            return None;
        }
        let ranks = self.tie_breaker_ranks(kernel, kernel.bottom(), impasse);
        self.chunker.recall(impasse, ranks.as_deref(), kernel)
    }

    /// Fires the chunks if that ends their impasse, and says whether it did.
    pub(super) fn fire_chunks(
        &mut self,
        kernel: &mut Kernel,
        learner: &mut Learner,
        history: &mut History,
        recalled: Option<Recalled>,
    ) -> Result<bool, Stop> {
        let Some(recalled) = recalled else { return Ok(false) };
        let (level, last_operator) = (kernel.bottom(), self.last_operator);
        self.has_met_subgoal = true;
        // No rule has an `outcome`, but one could be typed. It is better refused than put down to the wrong decision.
        if recalled.may_skip_a_decision() {
            self.last_operator = None;
        }
        let has_fired = match &recalled.results {
            Results::Lasting => self.fire_lasting_chunk(kernel, learner, history, &recalled),
            Results::Preferences => self.fire_preferences(kernel, history, &recalled),
            Results::Held(justifications) => {
                let fire = |cycle: &mut Self, kernel: &mut Kernel, _: &mut Learner, history: &mut History| {
                    cycle.changes += 1;
                    evaluate_held(kernel, level, &recalled.matches)
                        .is_some_and(|wave| cycle.commit_held(kernel, history, wave, justifications))
                };
                self.rehearse(kernel, learner, &recalled, StandIn::Empty, fire) && fire(self, kernel, learner, history)
            }
        };
        if !has_fired {
            self.last_operator = last_operator;
            return Ok(false);
        }
        // Nothing may come between these preferences and their choice, since they do not follow the facts.
        if let Results::Preferences = recalled.results {
            kernel.check_decisions()?;
            self.make_choice(kernel, learner, history, level, None)?;
        }
        Ok(true)
    }

    fn fire_lasting_chunk(
        &mut self,
        kernel: &mut Kernel,
        learner: &mut Learner,
        history: &mut History,
        recalled: &Recalled,
    ) -> bool {
        let (level, descriptions) = (kernel.bottom(), kernel.environment().descriptions);
        add_matches(&mut self.wave, kernel, level, &recalled.matches, Lifetime::UntilRemoved);
        // An error is left for the subgoal to make, in its own time.
        let is_evaluated = self.evaluate_wave(kernel).is_ok() && kernel.environment().descriptions == descriptions;
        kernel.environment_mut().descriptions = descriptions;
        let commit = |cycle: &mut Self, kernel: &mut Kernel, learner: &mut Learner, history: &mut History| {
            cycle.commit_wave(kernel, learner, history);
            true
        };
        let is_safe = is_evaluated
            && recalled.stand_in(&self.wave, kernel).is_some_and(|stand_in| {
                (stand_in == StandIn::Empty && self.wave_ends_operator(kernel, level))
                    || self.rehearse(kernel, learner, recalled, stand_in, commit)
            });
        if is_safe {
            return commit(self, kernel, learner, history);
        }
        kernel.finish(&mut self.wave);
        false
    }

    fn fire_preferences(&mut self, kernel: &mut Kernel, history: &mut History, recalled: &Recalled) -> bool {
        let level = kernel.bottom();
        let Some(wave) = evaluate_held(kernel, level, &recalled.matches) else { return false };
        let preferences: Vec<&Preference> = wave
            .effects
            .iter()
            .filter_map(|it| if let Change::Prefer(preference) = &it.change { Some(preference) } else { None })
            .collect();
        let (mut verdict, standing) = decide(kernel, level, &preferences);
        let is_broken = verdict.outcome != Ruling::Tie || self.break_tie(kernel, &mut verdict, &standing).is_ok();
        if !is_broken || verdict.outcome != Ruling::Choice || preferences.iter().any(|it| it.level != level) {
            return false;
        }
        let mut elements = kernel.slot(level, Symbol::CANDIDATE);
        elements.truncate(1);
        self.commit_held(
            kernel,
            history,
            wave,
            &[Justification { elements, groups: Rule::new("", Persistence::Holding) }],
        )
    }

    /// Has one justification hold all the wave's results, or one each.
    fn commit_held(
        &mut self,
        kernel: &mut Kernel,
        history: &mut History,
        mut wave: Wave,
        justifications: &[Justification],
    ) -> bool {
        if let ([whole], 2..) = (&wave.firings[..], justifications.len()) {
            let results =
                whole.effects.clone().filter(|&place| !matches!(wave.effects[place].change, Change::Write(_)));
            let mut start = 0;
            let part =
                |place| PendingFiring { effects: std::mem::replace(&mut start, place + 1)..place + 1, ..whole.clone() };
            wave.firings = results.map(part).collect();
        }
        let mut is_held = !justifications.is_empty();
        for (place, Justification { elements, groups }) in wave.places().zip(justifications.iter().cycle()) {
            let level = wave.firings[place].level;
            kernel.commit(&mut wave, place);
            history.log_firing(kernel, &wave, place);
            is_held &= wave.firings[place].instantiation.is_some_and(|id| kernel.justify(id, level, elements, groups));
            kernel.emit(level, |kernel| wave.describe(kernel, place));
            for effect in wave.effects_of(&wave.firings[place]) {
                if let Change::Write(text) = &effect.change {
                    self.chunker.note_output(level, text);
                    kernel.write(text);
                }
            }
        }
        is_held
    }

    /// Whether the wave plainly ends every match that keeps the level's operator selected.
    fn wave_ends_operator(&self, kernel: &Kernel, level: Level) -> bool {
        let (Some(selection), Some(selected)) = (&self.goals[level as usize].selected, kernel.selection(level)) else {
            return false;
        };
        let suggestion = kernel.find(level, Symbol::SUGGESTED, kernel.memory()[selected].value);
        let mut holders = suggestion.into_iter().flat_map(|suggestion| kernel.tms().holders(suggestion));
        holders.all(|holder| {
            !selection.reasons.contains(&holder.signature) || ends_match(&self.wave, holder.matched, kernel)
        })
    }

    /// Fires the chunk in a copy of the agent, which has a stand-in for the subgoal, and sees whether that closes in time.
    fn rehearse(
        &mut self,
        kernel: &mut Kernel,
        learner: &Learner,
        recalled: &Recalled,
        stand_in: StandIn,
        fire: impl FnOnce(&mut Self, &mut Kernel, &mut Learner, &mut History) -> bool,
    ) -> bool {
        let (level, mut functions) = (kernel.bottom(), kernel.environment().vocabulary.functions.values());
        // The host would see its functions being called twice.
        if functions.any(|function| matches!(function.body, FunctionBody::Input(_))) {
            return false;
        }
        let bytes = kernel.bytes_to_copy();
        if bytes > LARGEST_COPY {
            return false;
        }
        self.chunker.budget.spend(STEPS_PER_REHEARSAL + bytes / BYTES_PER_STEP);
        let kernel = &mut kernel.silent_copy();
        let chunker = std::mem::take(&mut self.chunker);
        let mut copy = Self { is_settled: false, ..self.clone() };
        self.chunker = chunker;
        copy.furnish_subgoal(kernel, recalled.impasse);
        copy.chunker = self.chunker.for_rehearsal(recalled, stand_in, kernel);
        // Rules find a state only by the link that lists it among the goals.
        let link = kernel.memory().links_to(kernel.state(level + 1)).next();
        if let (StandIn::Empty, Some(link)) = (stand_in, link) {
            kernel.unpost(link);
        }
        let (learner, history) = (&mut learner.clone(), &mut History::default());
        let mut goes_on = fire(&mut copy, kernel, learner, history) && copy.match_phase(kernel, history).is_ok();
        for _ in 0..LONGEST_REHEARSAL {
            goes_on = goes_on && kernel.bottom() > level && copy.step(kernel, learner, history).is_ok();
        }
        copy.chunker.has_passed_rehearsal()
    }

    #[cold]
    pub(super) fn add_chunks(&mut self, kernel: &mut Kernel, learner: &mut Learner, history: &mut History) {
        for Lesson { chunk, replaces, level, log } in self.chunker.take_lessons() {
            let Some(id) = learner.learn(kernel, chunk, Provenance::Subgoal, level) else { continue };
            replaces.into_iter().for_each(|older| kernel.remove_rule(older));
            if let Some(log) = log {
                history.log_learning(id, || log);
            }
        }
        // No match comes or goes with a chunk, so to the cycle the rules are as they were.
        self.rules_seen = (kernel.rules().count(), kernel.rules().removals);
    }

    pub fn chunker(&mut self) -> &mut Chunker {
        &mut self.chunker
    }
}

fn add_matches(wave: &mut Wave, kernel: &Kernel, level: Level, matches: &[ChunkMatch], lifetime: Lifetime) {
    for ChunkMatch { rule, bindings, elements } in matches {
        wave.add_found(kernel, *rule, (bindings, elements), level, lifetime);
    }
}

/// `None` at an error, which is left for the subgoal to make.
fn evaluate_held(kernel: &mut Kernel, level: Level, matches: &[ChunkMatch]) -> Option<Wave> {
    let (mut wave, descriptions) = (super::new_wave(), kernel.environment().descriptions);
    add_matches(&mut wave, kernel, level, matches, Lifetime::WhileMatched);
    wave.sort_by_seniority(kernel);
    let is_evaluated = wave.places().all(|place| wave.evaluate(kernel, place).is_ok());
    for effect in &mut wave.effects {
        if let Change::Prefer(preference) = &mut effect.change {
            preference.source = PreferenceSource::Subgoal;
        }
    }
    let has_described = std::mem::replace(&mut kernel.environment_mut().descriptions, descriptions) != descriptions;
    (is_evaluated && !has_described).then_some(wave)
}

/// Whether a wave takes away an element of a match, or adds all that one of its negations asks for.
fn ends_match(wave: &Wave, matched: MatchRef, kernel: &Kernel) -> bool {
    let (memory, mut bindings, mut elements) = (kernel.memory(), Vec::new(), Vec::new());
    kernel.matcher().read(matched, memory, &mut bindings, &mut elements);
    let (mut added, mut has_discards) = (Vec::new(), false);
    let triple = |object, attribute, value| [memory.id(object).into(), memory.attribute_value(attribute), value];
    for effect in &wave.effects {
        match effect.change {
            Change::Add((object, attribute, value)) => added.push(triple(object, attribute, value)),
            Change::Set(object, attribute, ref values) => {
                added.extend(values.iter().map(|&it| triple(object, attribute, it)))
            }
            Change::Discard(_) => has_discards = true,
            _ => {}
        }
    }
    let is_removed = |&id: &_| {
        let (element, is_kept) = (&memory[id], added.contains(&memory.triple(id)));
        wave.effects.iter().any(|effect| match effect.change {
            Change::Remove(triple) => triple == (element.object, element.attribute, element.value) && !is_kept,
            Change::Set(object, attribute, _) => (object, attribute) == (element.object, element.attribute) && !is_kept,
            Change::Discard(object) => memory.place(element.value) == Some(object) && !kernel.is_held(id),
            _ => false,
        })
    };
    let is_blocked =
        |group: &Condition| matches!(&group.kind, ConditionKind::Not(inner) if are_among(inner, &bindings, &added));
    elements.iter().filter(|element| element.is_some()).any(is_removed)
        || (!has_discards
            && !matched.is_justification()
            && kernel.rules()[matched.rule].rule.conditions.iter().any(is_blocked))
}

/// Whether some conditions are all elements, and match these.
fn are_among(conditions: &[Condition], bindings: &[Value], triples: &[[Value; 3]]) -> bool {
    let Some((first, rest)) = conditions.split_first() else { return true };
    let Some(terms) = first.as_element().filter(|terms| terms[1].variable().is_none()) else { return false };
    triples.iter().any(|triple| {
        let mut bindings = bindings.to_vec();
        let mut fits = |(term, &value): (&Term, &Value)| match term.variable() {
            Some(variable) if bindings[variable.index()] == Value::UNBOUND => {
                bindings[variable.index()] = value;
                true
            }
            _ => term.value(&bindings) == value,
        };
        terms.iter().zip(triple).all(&mut fits) && are_among(rest, &bindings, triples)
    })
}
