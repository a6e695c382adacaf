//! The chunker as the cycle sees it: it is told what happens in subgoals, and is asked for chunks at impasses.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::budget::Budget;
use super::library::Library;
use super::moment::{Firing, Step};
use super::recall::{Recalled, Results, StandIn, recall};
use super::scope::{Home, Scope};
use super::situation::Situation;
use super::solve::Solver;
use super::specific::{HeldResult, specific_chunk};
use super::trace::{Phase, Trace};
use super::unfold::unfolded_chunks;
use super::{Refusal, require};
use crate::arena::mix;
use crate::history::{History, LearningLog};
use crate::kernel::{EventKind, Impasse, Kernel, Wave};
use crate::matcher::{InstantiationId, RuleId};
use crate::memory::working::Level;
use crate::program::{Action, ActionKind, ChunkHeader, Persistence, Random, Rule, Span};
use crate::support::Justification;
use crate::value::{Marks, Value};

/// Only this many of the deepest subgoals are traced.
const MOST_TRACES: usize = 32;
/// What it costs the budget to note a settled state in a trace, and to add each test or action of a chunk.
const STEPS_PER_MOMENT: usize = 20;
const STEPS_PER_PART: usize = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Chunker {
    /// Of open subgoals, the deepest last.
    traces: Vec<Trace>,
    pub budget: Budget,
    /// For each digest, how many chunks the user has been told are out of date.
    told: BTreeMap<u32, usize>,
    /// Empty between two steps.
    #[serde(skip)]
    lessons: Vec<Lesson>,
    #[serde(skip)]
    library: Arc<Library>,
    #[serde(skip)]
    rehearsal: Option<Rehearsal>,
}

/// A chunk that waits for the end of the cycle, when rules can be added.
#[derive(Clone, Debug)]
pub(crate) struct Lesson {
    pub chunk: Rule,
    /// Chunks that say the same under more guards.
    pub replaces: Vec<RuleId>,
    pub level: Level,
    pub log: Option<LearningLog>,
}

/// How a subgoal came to close.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Closure {
    /// Its state has an operator to choose.
    Resolved,
    /// Its impasse is gone in some other way.
    Dropped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Rehearsal {
    Open,
    Passed,
}

impl Chunker {
    #[inline]
    pub fn is_tracing(&self) -> bool {
        !self.traces.is_empty()
    }

    /// The chunks that can stand for the subgoal that an impasse at the deepest state would open. `ranks` says how the
    /// tie breakers order its operators.
    pub fn recall(&mut self, impasse: Impasse, ranks: Option<&[usize]>, kernel: &mut Kernel) -> Option<Recalled> {
        let level = kernel.bottom();
        let home = Home::of(impasse, level, kernel)?;
        self.tell_of_outdated(kernel);
        // What such a subgoal holds is handed over to the facts in its backtrace, which a chunk below it would change.
        let mut holders = [Home::Tie, Home::Conflict, Home::Stuck].into_iter();
        if level > 0 && holders.any(|home| self.scope(home, kernel).holds_outside) {
            return None;
        }
        let scope = self.scope(home, kernel);
        recall(impasse, scope, &self.library, ranks, &mut self.budget, kernel)
    }

    fn scope(&mut self, home: Home, kernel: &mut Kernel) -> Arc<Scope> {
        self.library.known_scope(home, kernel).unwrap_or_else(|| Arc::make_mut(&mut self.library).scope(home, kernel))
    }

    /// The chunks that have gone out of date since this was last asked.
    pub fn newly_outdated(&mut self, kernel: &mut Kernel) -> Vec<RuleId> {
        if !kernel.rules().has_chunks || self.library.is_reviewed(kernel) {
            return Vec::new();
        }
        Arc::make_mut(&mut self.library).review(&mut self.told, kernel)
    }

    pub fn is_up_to_date(&mut self, rule: RuleId, kernel: &mut Kernel) -> bool {
        Arc::make_mut(&mut self.library).is_up_to_date(&Arc::clone(&kernel.rules()[rule].source), kernel)
    }

    fn tell_of_outdated(&mut self, kernel: &mut Kernel) {
        for id in self.newly_outdated(kernel) {
            kernel
                .emit(kernel.bottom(), |kernel| EventKind::SetAside { rule: kernel.rules()[id].rule.name.to_string() });
        }
    }

    /// Notes that the deepest subgoal has just opened, and traces it if it is to be learned from.
    pub fn note_opened(&mut self, learns: bool, ranks: Option<&[usize]>, kernel: &mut Kernel) {
        let level = kernel.bottom();
        let Some(impasse) = kernel.goal(level).impasse else { return };
        self.each(|trace| trace.note_step((impasse == Impasse::Unfinished).then_some(Step::Subgoal)));
        let learning = &kernel.settings().learning;
        if learning.bottom_only {
            self.each(|_| Err(Refusal::NotAtBottom));
        }
        let is_lucky = learning.chance.is_none_or(|chance| lot(kernel) < chance);
        let Some(home) = Home::of(impasse, level - 1, kernel).filter(|_| learns && is_lucky) else { return };
        let scope = self.scope(home, kernel);
        let situation = Situation::of(&scope, level - 1, ranks, &mut self.budget, kernel);
        self.traces.push(Trace::new(&scope, level, situation, kernel));
        if self.traces.len() > MOST_TRACES {
            self.traces.remove(0);
        }
    }

    /// A chunker for a copy of the agent, in which a new subgoal stands in for the one that a chunk would skip.
    pub fn for_rehearsal(&self, recalled: &Recalled, stand_in: StandIn, kernel: &Kernel) -> Self {
        let mut trace = Trace::new(&recalled.scope, kernel.bottom(), Err(Refusal::Unstatable), kernel);
        trace.is_empty = stand_in == StandIn::Empty;
        trace.phase = match recalled.results {
            Results::Lasting => Phase::Ended,
            _ => Phase::Holding { firings: 0, first_wave: 0, last_wave: 0, has_settled: true },
        };
        Self {
            traces: vec![trace],
            library: Arc::clone(&self.library),
            rehearsal: Some(Rehearsal::Open),
            ..Self::default()
        }
    }

    /// Whether the stand-in has closed before the real subgoal could have done anything more.
    pub fn has_passed_rehearsal(&self) -> bool {
        self.rehearsal == Some(Rehearsal::Passed)
    }

    fn each(&mut self, mut note: impl FnMut(&mut Trace) -> Result<(), Refusal>) {
        for trace in self.traces.iter_mut().filter(|trace| trace.refusal.is_none()) {
            if let Err(refusal) = note(trace) {
                trace.refuse(refusal);
            }
        }
    }

    fn each_with_scope(
        &mut self,
        kernel: &mut Kernel,
        mut note: impl FnMut(&mut Trace, &Scope, &mut Kernel) -> Result<(), Refusal>,
    ) {
        let mut traces = std::mem::take(&mut self.traces);
        for trace in traces.iter_mut().filter(|trace| trace.refusal.is_none()) {
            let scope = self.scope(trace.home, kernel);
            if let Err(refusal) = require(scope.specific_digest == trace.digest, Refusal::Interleaved)
                .and_then(|()| note(trace, &scope, kernel))
            {
                trace.refuse(refusal);
            }
        }
        self.traces = traces;
    }

    /// Notes that the host has changed something, that the rules have changed, or that the run has stopped.
    pub fn note_disturbance(&mut self) {
        self.each(|_| Err(Refusal::Interleaved));
    }

    /// Notes a draw, or a reading of the clock, that was made in a copy of the agent.
    pub fn note_draw(&mut self) {
        self.each(|_| Err(Refusal::Draw));
    }

    pub fn note_settled(&mut self, kernel: &Kernel) {
        self.budget.spend(STEPS_PER_MOMENT * self.traces.iter().filter(|trace| trace.path.is_some()).count());
        self.each(|trace| trace.note_settled(kernel));
    }

    /// Notes a lasting wave that has been evaluated and given its backtrace nodes, and not yet committed.
    pub fn note_wave(&mut self, wave: &Wave, history: &History, kernel: &mut Kernel) {
        for trace in &mut self.traces {
            let is_result = |&place: &usize| {
                wave.firings[place].level >= trace.level
                    && Firing::of(wave, place, trace.level, kernel).is_outward.contains(&true)
            };
            if let Some(firing) = wave.places().rfind(is_result).map(|place| &wave.firings[place]) {
                trace.origin = Some(firing.rule);
                if history.is_on() && trace.refusal.is_none() {
                    trace.log = Some(LearningLog::of_backtrace(kernel, &kernel.backtrace(firing.node, trace.level)));
                }
            }
        }
        let mut budget = std::mem::take(&mut self.budget);
        self.each_with_scope(kernel, |trace, scope, kernel| trace.note_wave(wave, scope, &mut budget, kernel));
        self.budget = budget;
    }

    /// Notes a holding firing that has an effect above its own state, in this wave of a match phase.
    pub fn note_held_result(&mut self, wave: &Wave, place: usize, number: u32, kernel: &mut Kernel) {
        let firing = &wave.firings[place];
        let highest = wave.effects_of(firing).iter().filter_map(|effect| effect.change.level(kernel.memory())).min();
        let is_result = |trace: &Trace| trace.level <= firing.level && highest.is_some_and(|level| level < trace.level);
        for trace in &mut self.traces {
            trace.path = None;
            if is_result(trace) {
                trace.origin = Some(firing.rule);
            }
        }
        self.each_with_scope(kernel, |trace, scope, kernel| {
            if is_result(trace) { trace.note_held_result(number, scope, kernel) } else { Ok(()) }
        });
    }

    /// Notes what a holding rule has printed.
    pub fn note_output(&mut self, level: Level, text: &str) {
        self.each(|trace| if level < trace.level || text.is_empty() { Ok(()) } else { trace.note_output(text) });
    }

    pub fn note_choice(&mut self, level: Level, operator: Value, kernel: &mut Kernel) {
        self.each_with_scope(kernel, |trace, scope, _| {
            if level < trace.level {
                return Ok(());
            }
            require(!scope.decisions_are_kept, Refusal::Decision)?;
            trace.note_step(Some(Step::Choice(operator)))
        });
    }

    /// Notes that a state is stuck, or that its candidates have changed.
    pub fn note_impasse(&mut self, level: Level, impasse: Impasse, kernel: &mut Kernel) {
        self.each_with_scope(kernel, |trace, scope, _| {
            require(level >= trace.level, Refusal::Interleaved)?;
            require(!scope.ties_recall || impasse == Impasse::Stuck, Refusal::Episodes)?;
            trace.note_step(None)
        });
    }

    /// Makes what chunks it can of the deepest subgoal, which is about to close while these firings hold its results.
    pub fn note_closing(
        &mut self,
        closure: Closure,
        held: &[(InstantiationId, Justification)],
        history: &History,
        kernel: &mut Kernel,
    ) {
        let Some(trace) = self.traces.pop_if(|trace| trace.level == kernel.bottom()) else { return };
        let scope = self.scope(trace.home, kernel);
        let ending = trace
            .refusal
            .map_or(Ok(()), Err)
            .and(require(scope.specific_digest == trace.digest, Refusal::Interleaved))
            .and(match (trace.phase, closure) {
                (Phase::Ended, _) | (Phase::Preferring, Closure::Resolved) => Ok(()),
                (Phase::Holding { firings, first_wave, last_wave, .. }, Closure::Resolved) if firings == held.len() => {
                    // A chunk gives its results all at once.
                    require(first_wave == last_wave || scope.watchers_only_prefer, Refusal::Unrepeatable)
                }
                _ => Err(Refusal::Interleaved),
            });
        if let Some(rehearsal) = &mut self.rehearsal {
            *rehearsal = if ending.is_ok() { Rehearsal::Passed } else { Rehearsal::Open };
            return;
        }
        let (Some(origin), level) = (trace.origin, trace.level - 1) else { return };
        let log = |chunk: &Rule, kernel: &Kernel| {
            let mut firings = held.iter().map(|&(id, _)| &kernel.tms().instantiations[id]);
            let firing =
                firings.find(|firing| origin_name(firing.rule, kernel) == chunk.name).filter(|_| history.is_on());
            firing.map(|firing| LearningLog::of_backtrace(kernel, &kernel.backtrace(firing.node, level + 1)))
        };
        match ending.and_then(|()| self.chunks(&trace, origin, held, &scope, kernel)) {
            Ok(chunks) => self.lessons.extend(chunks.into_iter().map(|(chunk, replaces)| Lesson {
                log: log(&chunk, kernel).or_else(|| trace.log.clone()),
                chunk,
                replaces,
                level,
            })),
            Err(refusal) => kernel.emit(level, |kernel| EventKind::NotLearned {
                rule: origin_name(origin, kernel).to_string(),
                reason: refusal.to_string(),
            }),
        }
    }

    /// The most general chunks that can stand for a subgoal, each with those that it replaces.
    fn chunks(
        &mut self,
        trace: &Trace,
        origin: RuleId,
        held: &[(InstantiationId, Justification)],
        scope: &Scope,
        kernel: &mut Kernel,
    ) -> Result<Vec<(Rule, Vec<RuleId>)>, Refusal> {
        if trace.phase == Phase::Preferring && !trace.has_stepped && trace.deeds.is_empty() {
            let fired: Vec<_> = held.iter().map(|&(id, _)| kernel.tms().instantiations[id].rule).collect();
            self.budget.spend(STEPS_PER_PART * scope.clauses.iter().map(|clause| clause.rule.size()).sum::<usize>());
            let chunks = unfolded_chunks(scope, &fired, &self.library, kernel);
            if !chunks.is_empty() {
                return Ok(chunks);
            }
        }
        let (mut chunk, digest) = match &trace.general {
            Some(general) if self.library.has_room_for_general(scope, kernel.rules()) => {
                (general.clone(), scope.digest)
            }
            _ => {
                let key = trace.situation.as_ref().map_err(|&refusal| refusal)?.key;
                if self.library.specific(scope, key, kernel.rules()).is_some() {
                    return Ok(Vec::new());
                }
                require(self.library.has_room_for_specific(scope), Refusal::TooLarge)?;
                let held = HeldResult::all(held, trace, kernel)?;
                let chunk =
                    self.budget.solve(kernel, Solver::LEARNING, |solver| specific_chunk(trace, &held, solver))?;
                require(
                    held.is_empty() || !scope.holds_outside || !scope.wakes_while_holding.by_rule(&chunk),
                    Refusal::Wakes,
                )?;
                (chunk, scope.specific_digest)
            }
        };
        if trace.seconds > 0.0 {
            require(chunk.persistence == Persistence::Lasting, Refusal::Unrepeatable)?;
            chunk.actions.insert(0, Action::new(ActionKind::Takes(Value::Float(trace.seconds).into()), Span::NOWHERE));
        }
        self.budget.spend(STEPS_PER_PART * chunk.size());
        chunk.name = origin_name(origin, kernel);
        chunk.origins = vec![Arc::clone(&chunk.name)];
        chunk.chunk = Some(Box::new(ChunkHeader { digest, ..*chunk.chunk.unwrap_or_default() }));
        Ok(vec![(chunk, Vec::new())])
    }

    #[inline]
    pub fn has_lessons(&self) -> bool {
        !self.lessons.is_empty()
    }

    pub fn take_lessons(&mut self) -> Vec<Lesson> {
        std::mem::take(&mut self.lessons)
    }

    /// Whether a restored chunker can be of this kernel.
    pub fn fits(&self, kernel: &Kernel) -> bool {
        self.traces.is_sorted_by(|upper, lower| upper.level < lower.level)
            && self.traces.iter().all(|it| it.fits(kernel))
    }

    pub fn mark(&self, marks: &mut Marks) {
        self.traces.iter().for_each(|trace| trace.mark(marks));
        self.library.mark(marks);
    }
}

/// A number from 0 to 1 for the subgoal that has just opened. It follows from the seed, and takes no draw from the program.
fn lot(kernel: &Kernel) -> f64 {
    let marks = [kernel.counts().cycles, kernel.now().to_bits(), kernel.rules().count() as u64];
    Random::new(marks.into_iter().fold(kernel.environment().random.clone().word(), mix)).unit()
}

/// A chunk's name starts with that of the rule that gave the result, even if it did so through another chunk.
fn origin_name(id: RuleId, kernel: &Kernel) -> Arc<str> {
    let rule = &kernel.rules()[id].source;
    Arc::clone(rule.origins.first().filter(|_| rule.chunk.is_some()).unwrap_or(&rule.name))
}
