//! What one subgoal has done so far, and whether a chunk could still stand for it.

use serde::{Deserialize, Serialize};

use super::budget::Budget;
use super::moment::{Firing, Moment, Step};
use super::path::general_chunk;
use super::scope::{Audience, Home, Scope};
use super::situation::Situation;
use super::solve::Solver;
use super::unroll::unroll;
use super::{Refusal, require};
use crate::history::LearningLog;
use crate::kernel::{Change, Impasse, Kernel, Wave};
use crate::matcher::RuleId;
use crate::memory::working::Level;
use crate::program::{AgentClock, Random, Rule};
use crate::value::{Marks, ObjectId, Symbol};

/// A longer or deeper path has no general chunk.
const MOST_MOMENTS: usize = 64;
const MOST_LEVELS: Level = 6;
const MOST_DEEDS: usize = 1_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Trace {
    pub home: Home,
    /// The subgoal's level, and the state above it.
    pub level: Level,
    pub state: ObjectId,
    /// The scope's specific digest when the subgoal opened.
    pub digest: u32,
    /// The rule that last gave a result.
    pub origin: Option<RuleId>,
    /// Once there is one, the lists below are emptied.
    pub refusal: Option<Refusal>,
    pub phase: Phase,
    pub has_stepped: bool,
    /// What the subgoal could read when it opened.
    pub situation: Result<Situation, Refusal>,
    /// What it has done on the side, and its lasting results.
    pub deeds: Vec<Deed>,
    /// The time that the steps with such deeds have taken. A chunk saves the rest.
    pub seconds: f64,
    /// Whether it has used a frame. A chunk would date the use at its own end, so no more of its time may pass.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_remembered: bool,
    /// `None` if no general chunk can come of it, and once one has.
    pub path: Option<Vec<Moment>>,
    pub general: Option<Rule>,
    /// Whether this is the empty stand-in of a rehearsal, in which no rule can match.
    pub is_empty: bool,
    /// The generator, and the counts of objects shown as text and of the clock's readings, when it opened.
    /// A restored agent counts from 0.
    random: Random,
    #[serde(skip)]
    descriptions: u64,
    #[serde(skip)]
    readings: u64,
    #[serde(skip)]
    pub log: Option<LearningLog>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Phase {
    /// Nothing outside the subgoal can have noticed it.
    Unnoticed,
    /// It has held preferences, which only the decider sees.
    Preferring,
    /// It holds results that other rules may see. They must all come while matching settles once.
    Holding { firings: usize, first_wave: u32, last_wave: u32, has_settled: bool },
    /// It has made a lasting change that other rules may see. That must be its last step.
    Ended,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Deed {
    Firing(Firing),
    /// What a holding rule printed.
    Output(String),
}

impl Trace {
    pub fn new(scope: &Scope, level: Level, situation: Result<Situation, Refusal>, kernel: &Kernel) -> Self {
        Self {
            home: scope.home,
            level,
            state: kernel.goal(level - 1).object,
            digest: scope.specific_digest,
            origin: None,
            refusal: scope.refusal,
            phase: Phase::Unnoticed,
            has_stepped: false,
            situation,
            deeds: Vec::new(),
            seconds: 0.0,
            has_remembered: false,
            path: Some(Vec::new()),
            general: None,
            is_empty: false,
            random: kernel.environment().random.clone(),
            descriptions: kernel.environment().descriptions,
            readings: kernel.environment().clock.readings,
            log: None,
        }
    }

    pub fn refuse(&mut self, refusal: Refusal) {
        self.refusal.get_or_insert(refusal);
        (self.situation, self.deeds, self.path, self.general) = (Err(refusal), Vec::new(), None, None);
    }

    /// Refuses if anything has been read that is not in working memory, or not by a pattern.
    fn check_reads(&self, kernel: &Kernel) -> Result<(), Refusal> {
        require(self.random == kernel.environment().random, Refusal::Draw)?;
        require(self.readings == kernel.environment().clock.readings, Refusal::Clock)?;
        require(self.descriptions == kernel.environment().descriptions, Refusal::Description)
    }

    /// If the subgoal keeps nothing, then whatever its rules do on being woken will be seen.
    fn check_wakes(&self, wave: &Wave, scope: &Scope, kernel: &Kernel) -> Result<(), Refusal> {
        require(
            (scope.keeps_nothing && !self.is_empty) || !scope.wakes.by_wave(wave, self.level, kernel),
            Refusal::Wakes,
        )
    }

    pub fn note_settled(&mut self, kernel: &Kernel) -> Result<(), Refusal> {
        match &mut self.phase {
            Phase::Ended | Phase::Holding { has_settled: true, .. } => return Ok(()),
            Phase::Holding { has_settled, .. } => *has_settled = true,
            Phase::Unnoticed | Phase::Preferring => {}
        }
        if let Some(mut path) =
            self.path.take().filter(|path| path.len() < MOST_MOMENTS && kernel.bottom() < self.level + MOST_LEVELS)
            && let Some(moment) = Moment::of(kernel, self.level)
        {
            path.push(moment);
            self.path = Some(path);
        }
        self.check_reads(kernel)
    }

    /// Notes a step of the subgoal or of one below it. `None` is one that no general chunk can state.
    pub fn note_step(&mut self, step: Option<Step>) -> Result<(), Refusal> {
        self.has_stepped = true;
        match (step, self.path.as_mut().and_then(|path| path.last_mut())) {
            (Some(step), Some(Moment { step: own @ None, .. })) => *own = Some(step),
            _ => self.path = None,
        }
        require(matches!(self.phase, Phase::Unnoticed | Phase::Preferring), Refusal::Interleaved)
    }

    /// Notes a lasting wave that has been evaluated, and not yet committed.
    pub fn note_wave(
        &mut self,
        wave: &Wave,
        scope: &Scope,
        budget: &mut Budget,
        kernel: &mut Kernel,
    ) -> Result<(), Refusal> {
        require(!wave.effects.iter().any(|effect| matches!(effect.change, Change::Request(..))), Refusal::Request)?;
        if wave.firings.iter().any(|firing| firing.level < self.level) {
            require(self.phase == Phase::Ended, Refusal::Interleaved)?;
            return self.check_wakes(wave, scope, kernel);
        }
        let firings: Vec<_> = wave.places().map(|place| Firing::of(wave, place, self.level, kernel)).collect();
        let mut audience = Audience::Nobody;
        for (place, firing) in firings.iter().enumerate().filter(|(_, firing)| firing.is_outward.contains(&true)) {
            let known = &kernel.rules()[firing.rule];
            for (action, _) in known.rule.actions.iter().zip(&firing.is_outward).filter(|(_, is_outward)| **is_outward)
            {
                audience = audience.max(match scope.audience(&known.rule, &action.kind) {
                    // Below the top, a rule with `within` may belong to an enclosing subgoal. And a `set` of an object
                    // in braces reads the object that is there, which the situation need not have.
                    Audience::Subgoals if self.level > 1 || known.replaces_with_literal => Audience::Anybody,
                    other => other,
                });
            }
            let deed =
                if known.block_ends.is_empty() { firing.clone() } else { unroll(wave, place, self.level, kernel)? };
            self.deeds.push(Deed::Firing(deed));
        }
        if firings.iter().any(|firing| firing.is_outward.contains(&true)) {
            require(!self.has_remembered || wave.seconds == 0.0, Refusal::Unrepeatable)?;
            self.has_remembered |= wave.effects.iter().any(|effect| matches!(effect.change, Change::Remember(..)));
            self.seconds = AgentClock { seconds: self.seconds, readings: 0 }.after(wave.seconds);
        }
        self.note_step(Some(Step::Firings(firings)))?;
        self.check_reads(kernel)?;
        require(self.deeds.len() <= MOST_DEEDS, Refusal::TooLarge)?;
        require(!wave.effects.iter().any(|effect| matches!(effect.change, Change::Answer(_))), Refusal::Question)?;
        let is_irreversible = |change: &Change| matches!(change, Change::Learn(_) | Change::Halt | Change::Fail(_));
        require(!wave.effects.iter().any(|effect| is_irreversible(&effect.change)), Refusal::Irreversible)?;
        match audience {
            Audience::Nobody => {}
            Audience::Subgoals => self.path = None,
            Audience::Anybody => {
                require(self.phase == Phase::Unnoticed, Refusal::Unrepeatable)?;
                require(self.has_no_impasse_of_its_own(kernel), Refusal::Wakes)?;
                self.check_wakes(wave, scope, kernel)?;
                self.phase = Phase::Ended;
                // The outer facts are about to change, so this is the last chance to solve conditions against them.
                if let Some(path) = self.path.take() {
                    let chunk = |solver: &mut Solver<'_>| general_chunk(self.state, &path, scope, solver);
                    self.general = budget.solve(kernel, Solver::LEARNING, chunk).ok();
                }
            }
        }
        Ok(())
    }

    /// Notes a firing that holds something above the subgoal, in this wave of a match phase.
    pub fn note_held_result(&mut self, wave: u32, scope: &Scope, kernel: &Kernel) -> Result<(), Refusal> {
        // An operator's subgoal closes when the operator is dropped, and what it held goes then.
        require(!matches!(self.home, Home::Operator(_)), Refusal::Unrepeatable)?;
        self.phase = match self.phase {
            Phase::Unnoticed | Phase::Preferring if !scope.holds_outside => Phase::Preferring,
            Phase::Unnoticed => {
                require(self.level == 1, Refusal::Unrepeatable)?;
                require(self.has_no_impasse_of_its_own(kernel), Refusal::Wakes)?;
                Phase::Holding { firings: 1, first_wave: wave, last_wave: wave, has_settled: false }
            }
            Phase::Holding { firings, first_wave, has_settled: false, .. } => {
                Phase::Holding { firings: firings + 1, first_wave, last_wave: wave, has_settled: false }
            }
            _ => return Err(Refusal::Interleaved),
        };
        Ok(())
    }

    pub fn note_output(&mut self, text: &str) -> Result<(), Refusal> {
        self.deeds.push(Deed::Output(text.to_owned()));
        self.path = None;
        require(self.deeds.len() <= MOST_DEEDS, Refusal::TooLarge)?;
        require(matches!(self.phase, Phase::Unnoticed | Phase::Preferring), Refusal::Interleaved)
    }

    /// [`Wakes`](super::wakes::Wakes) leaves out the rules of such impasses.
    fn has_no_impasse_of_its_own(&self, kernel: &Kernel) -> bool {
        (self.level..=kernel.bottom()).all(|level| {
            kernel.impasse_at(level).is_none_or(|impasse| impasse == Impasse::Unfinished)
                && kernel.slot(level, Symbol::IS_STUCK).is_empty()
        })
    }

    fn firings(&self) -> impl Iterator<Item = &Firing> {
        let deeds =
            self.deeds.iter().filter_map(|deed| if let Deed::Firing(firing) = deed { Some(firing) } else { None });
        deeds.chain(self.path.iter().flatten().flat_map(Moment::firings))
    }

    /// Whether a restored trace can be of this kernel.
    pub fn fits(&self, kernel: &Kernel) -> bool {
        (1..=kernel.bottom()).contains(&self.level)
            && self.firings().all(|firing| firing.fits(kernel))
            && self.path.iter().flatten().all(|moment| !moment.states.is_empty())
            && self.general.iter().all(|chunk| chunk.check_references(&kernel.environment().vocabulary).is_ok())
    }

    pub fn mark(&self, marks: &mut Marks) {
        marks.values(self.firings().flat_map(|firing| &firing.bindings));
        marks.values(self.situation.iter().flat_map(|situation| situation.elements.iter().flatten()));
        self.path.iter().flatten().for_each(|moment| moment.mark(marks));
        let unrolled = self.firings().filter_map(|firing| firing.unrolled.as_deref());
        self.general.iter().chain(unrolled).for_each(|rule| rule.mark(marks));
    }
}
