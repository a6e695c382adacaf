//! The rule language's cycle: match until nothing changes, select one thing to do, and do it.
//!
//! [`RulesCycle::match_select_execute`] is the whole of it, as `docs/cycle.md` tells it.

mod agenda;
mod choice;
mod chunks;
mod decider;
mod execute;
mod imagine;
mod impasse;
mod inspect;
mod migration;
mod offer;
mod questions;
mod results;
mod saved;
mod settle;
mod undoing;

pub(crate) use inspect::Waiting;
pub(super) use saved::RulesForm;

use self::imagine::Reality;
use crate::arena::clone_in_place;
use crate::history::History;
use crate::kernel::{AfterFail, BYTES_PER_EVENT, Identity, Impasse, Kernel, Lifetime, Pace, Stop, Surplus, Wave};
use crate::learn::Learner;
use crate::learn::chunk::Chunker;
use crate::matcher::{InstantiationId, Mark, MatchRef};
use crate::memory::working::Level;
use crate::program::Persistence;
use crate::value::ObjectId;

#[derive(Debug)]
pub(crate) struct RulesCycle {
    /// One for each of the kernel's goals.
    goals: Vec<GoalState>,
    wave: Wave,
    executor: execute::Executor,
    /// Matches of holding rules that have not fired.
    holding: Vec<MatchRef>,
    /// Those that imagine, and so wait until all else has settled.
    imagining: Vec<MatchRef>,
    reality: Reality,
    /// Instantiations whose matches have ended, and which are still to be retracted.
    ended: Vec<InstantiationId>,
    /// The signatures of fired matches that have ended since matching last settled. One that comes back is not new.
    recently_retracted: Vec<u64>,
    /// The lasting matches that could be such a return.
    newcomers: Vec<MatchRef>,
    pending_output: Vec<settle::PendingOutput>,
    surpluses: Vec<Surplus>,
    /// If it is true, nothing is left to fire, retract or say, and every goal still belongs on the stack.
    is_settled: bool,
    /// How many lasting changes there have been.
    changes: u64,
    /// How many rules the kernel had been given, and how many it had removed, when this last looked.
    rules_seen: (usize, usize),
    /// The operator that an `outcome` is about.
    last_operator: Option<ObjectId>,
    /// A subgoal uses up tags, and a chunk in its place does not. So from the first point at which one could open,
    /// matches are ordered by [seniority](crate::kernel::KnownRule::seniority), and no longer by sums of tags.
    has_met_subgoal: bool,
    chunker: Chunker,
    stirred: Stirred,
    head_starts: Vec<migration::HeadStart>,
}

clone_in_place!(
    RulesCycle: goals, wave, executor, holding, imagining, reality, ended, recently_retracted, newcomers,
    pending_output, surpluses, is_settled, changes, rules_seen, last_operator, has_met_subgoal, chunker, stirred,
    head_starts
);

/// The highest levels at which anything has happened since they were last looked at, so that a cycle deep in the goal
/// stack need not visit those above.
#[derive(Clone, Copy, Debug, Default)]
struct Stirred {
    since_select: Level,
    since_review: Level,
}

impl Stirred {
    #[inline]
    fn note(&mut self, level: Level) {
        (self.since_select, self.since_review) = (self.since_select.min(level), self.since_review.min(level));
    }
}

#[derive(Clone, Debug, Default)]
struct GoalState {
    /// Matches of rules that apply the selected operator.
    doing: Vec<MatchRef>,
    /// Matches of the other lasting rules.
    agenda: agenda::Agenda,
    /// There is one exactly while the kernel's goal has a selection.
    selected: Option<choice::Selection>,
    /// Whether nothing lasting has changed, here or above, since the operator was selected.
    is_idle: bool,
    stage: impasse::Stage,
    judgement: Option<choice::Judgement>,
    /// The revision of the preferences that the operators' scores were worked out from.
    scored: u64,
    /// The revision that the candidates were last reviewed at.
    reviewed: u64,
    /// Whether any rule has matched here.
    has_matched: bool,
    /// Instantiations that hold results above this state. Those whose matches have ended do not count.
    results: Vec<(InstantiationId, MatchRef)>,
}

/// The one thing that a cycle does.
enum Selected {
    /// All the `doing` rules of a level fire together.
    Applications(Level),
    LastingRule(Level, MatchRef),
    Operator(Level),
    Impasse,
}

impl RulesCycle {
    pub(super) fn step(
        &mut self,
        kernel: &mut Kernel,
        learner: &mut Learner,
        history: &mut History,
    ) -> Result<(), Stop> {
        let outcome = self.match_select_execute(kernel, learner, history);
        if self.chunker.has_lessons() {
            self.add_chunks(kernel, learner, history);
        }
        if let Err(stop) = &outcome {
            self.note_stop(kernel, stop);
        }
        // A run that goes on past an error has skipped something.
        if let Err(Stop::Error(_) | Stop::Failed(_) | Stop::Halted) = outcome {
            self.chunker.note_disturbance();
        }
        outcome
    }

    #[inline]
    fn match_select_execute(
        &mut self,
        kernel: &mut Kernel,
        learner: &mut Learner,
        history: &mut History,
    ) -> Result<(), Stop> {
        // Input belongs here, with the answers of long-term memories: holding rules then settle on it.
        self.match_phase(kernel, history)?;
        let selected = self.select(kernel)?;
        self.act(selected, kernel, learner, history)
    }

    #[inline]
    fn act(
        &mut self,
        selected: Selected,
        kernel: &mut Kernel,
        learner: &mut Learner,
        history: &mut History,
    ) -> Result<(), Stop> {
        match selected {
            Selected::Applications(level) => {
                kernel.make_room(&mut self.wave, &self.goals[level as usize].doing, Pace::Together)?;
                kernel.begin_cycle()?;
                while let Some(matched) = self.goals[level as usize].doing.pop() {
                    self.wave.add(kernel, matched, level, Lifetime::UntilRemoved);
                }
                self.sort_wave(kernel);
                self.execute(kernel, learner, history)?;
            }
            Selected::LastingRule(level, matched) => {
                kernel.begin_cycle()?;
                self.wave.add(kernel, matched, level, Lifetime::UntilRemoved);
                self.execute(kernel, learner, history)?;
            }
            Selected::Operator(level) => self.choose_operator(kernel, learner, history, level)?,
            Selected::Impasse => self.meet_impasse(kernel, learner, history)?,
        }
        // Output, requests to long-term memories and the passing of time belong here, after the cycle's one act.
        self.is_settled = false;
        match kernel.take_requested_stop() {
            Some(stop) => Err(stop),
            None => self.match_phase(kernel, history),
        }
    }

    /// Conflict resolution: from the top state down, the first thing that can be done.
    #[inline]
    fn select(&mut self, kernel: &mut Kernel) -> Result<Selected, Stop> {
        let mut level = 0;
        loop {
            let doing = &mut self.goals[level as usize].doing;
            if !doing.is_empty() {
                doing.retain(|&matched| kernel.matcher().is_ready(matched));
                if !doing.is_empty() {
                    return Ok(Selected::Applications(level));
                }
            }
            if let Some(matched) = self.first_on_agenda(kernel, level)? {
                return Ok(Selected::LastingRule(level, matched));
            }
            if self.can_choose(kernel, level)? {
                return Ok(Selected::Operator(level));
            }
            if level == kernel.bottom() {
                return Ok(Selected::Impasse);
            }
            // The top is always looked at, since the matcher may have put off some of its matches.
            self.stirred.note(kernel.take_touched());
            level = self.stirred.since_select.max(level + 1);
            self.stirred.since_select = level;
        }
    }

    /// Settles, and drops the operators and subgoals that no longer belong, until neither changes anything.
    #[inline(always)]
    pub fn match_phase(&mut self, kernel: &mut Kernel, history: &mut History) -> Result<(), Stop> {
        debug_assert!(self.fits(kernel));
        if kernel.has_news() {
            self.is_settled = false;
        }
        while !self.is_settled {
            self.settle(kernel, history)?;
            self.is_settled = !self.review_goals(kernel, history)?
                && (self.imagining.is_empty() || !self.fire_imagining(kernel, history)?);
        }
        Ok(())
    }

    pub(super) fn new() -> Self {
        Self {
            goals: vec![GoalState::default()],
            wave: new_wave(),
            executor: Default::default(),
            holding: Vec::new(),
            imagining: Vec::new(),
            reality: Reality::Real,
            ended: Vec::new(),
            recently_retracted: Vec::new(),
            newcomers: Vec::new(),
            pending_output: Vec::new(),
            surpluses: Vec::new(),
            is_settled: false,
            changes: 0,
            rules_seen: (0, 0),
            last_operator: None,
            has_met_subgoal: false,
            chunker: Chunker::default(),
            stirred: Stirred::default(),
            head_starts: Vec::new(),
        }
    }

    /// The invariants that hold between two steps.
    fn fits(&self, kernel: &Kernel) -> bool {
        let has_work = !(self.holding.is_empty() && self.ended.is_empty() && self.pending_output.is_empty());
        let selections = kernel.goals().iter().map(|goal| goal.selection.is_some());
        self.wave.firings.is_empty()
            && self.goals.iter().map(|goal| goal.selected.is_some()).eq(selections)
            && !(self.is_settled && has_work)
    }

    #[inline]
    fn goal(&mut self, level: Level) -> &mut GoalState {
        &mut self.goals[level as usize]
    }

    #[inline]
    fn sort_wave(&mut self, kernel: &Kernel) {
        if self.has_met_subgoal { self.wave.sort_by_seniority(kernel) } else { self.wave.sort_from(0, kernel) }
    }

    #[inline]
    fn check_size(&self, kernel: &mut Kernel) -> Result<(), Stop> {
        kernel.check_size(|| self.bytes())
    }

    pub(super) fn bytes(&self) -> usize {
        let agendas: usize = self.goals.iter().map(|goal| goal.agenda.bytes()).sum();
        let matches = (self.holding.capacity() + self.newcomers.capacity()) * size_of::<MatchRef>();
        let ended = self.ended.capacity() * size_of::<InstantiationId>() + self.recently_retracted.capacity() * 8;
        self.wave.bytes() + agendas + matches + ended + self.pending_output.len() * BYTES_PER_EVENT
    }

    pub(super) fn note_lasting_change(&mut self) {
        self.changes += 1;
        undoing::note_progress_in(&mut self.goals);
        self.chunker.note_disturbance();
        self.is_settled = false;
    }

    /// A [`Self::sync`] for when rules may have been added or removed.
    pub(super) fn sync_with_rules(&mut self, kernel: &mut Kernel) {
        let rules = (kernel.rules().count(), kernel.rules().removals);
        let seen = std::mem::replace(&mut self.rules_seen, rules);
        self.is_settled &= seen == rules && !kernel.has_news();
        if seen != rules {
            undoing::note_progress_in(&mut self.goals);
            self.chunker.note_disturbance();
        }
        self.sync(kernel);
        // A rule that takes the name of a removed one starts with nothing fired.
        if seen.1 != rules.1 {
            self.recently_retracted.clear();
        }
    }

    /// Brings the matcher up to date, and queues the matches that have appeared and ended.
    #[inline(always)]
    fn sync(&mut self, kernel: &mut Kernel) {
        if kernel.has_news() {
            self.read_news(kernel);
        }
    }

    #[inline(never)]
    fn read_news(&mut self, kernel: &mut Kernel) {
        kernel.update();
        let tms = kernel.tms();
        let may_be_returning = !self.recently_retracted.is_empty() || kernel.matcher().has_renewals();
        for &Mark { instantiation, signature } in kernel.matcher().vanished() {
            if let Some(id) = instantiation {
                self.ended.push(id);
            }
            if instantiation.is_none_or(|id| tms.instantiations[id].epoch != tms.epoch) {
                self.recently_retracted.push(signature);
            }
        }
        for &matched in kernel.matcher().appeared() {
            if kernel.matcher().is_ready(matched) {
                self.queue(kernel, matched);
                if may_be_returning && kernel.rules()[matched.rule].persistence == Persistence::Lasting {
                    self.newcomers.push(matched);
                }
            }
        }
        kernel.forget_news();
    }

    /// Puts a match where it waits for its turn.
    #[inline]
    fn queue(&mut self, kernel: &Kernel, matched: MatchRef) {
        let (level, known) = (kernel.level_of(matched), &kernel.rules()[matched.rule]);
        self.stirred.since_select = self.stirred.since_select.min(level);
        let goal = &mut self.goals[level as usize];
        goal.has_matched =
            goal.has_matched || known.tests.within_stuck || kernel.goal(level).impasse != Some(Impasse::Stuck);
        match known.persistence {
            _ if known.tests.imagines && self.reality == Reality::Imagined => {}
            Persistence::Holding if known.tests.imagines => self.imagining.push(matched),
            Persistence::Holding => self.holding.push(matched),
            _ if known.tests.doing => goal.doing.push(matched),
            _ => goal.agenda.add(matched, known, kernel.matcher()),
        }
    }
}

fn new_wave() -> Wave {
    Wave::new(Identity::Contents, AfterFail::Skip)
}
