//! The saved form of a kernel. The matcher is not saved: the rules are matched afresh against the restored memory.

mod matches;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use matches::{MatchForm, Restorer, Saver};

use super::goals::Goal;
use super::limits::RunStart;
use super::{Counts, Impasse, Kernel, Outbox, Provenance};
use crate::arena::Handle;
use crate::matcher::RuleId;
use crate::memory::semantic::{FrameForm, SemanticMemory};
use crate::memory::weights::Weights;
use crate::memory::working::{Level, MemoryForm, WorkingMemory};
use crate::program::saved::{DiagnosticForm, FactForm, Restored, ensure, is_default};
use crate::program::{Dialogue, Episode, Random, Rule};
use crate::support::{TruthMaintenance, TruthMaintenanceForm};
use crate::value::ObjectId;
use matches::FiredForm;

/// The file has the state of the kernel's holder in the midst of the kernel's own, in the forms `L` and `C`.
#[derive(Serialize, Deserialize)]
pub(crate) struct KernelForm<L, C> {
    counts: Counts,
    #[serde(default, skip_serializing_if = "RunStart::is_birth")]
    run_start: RunStart,
    random: Random,
    #[serde(default, skip_serializing_if = "is_default")]
    seconds: f64,
    #[serde(default, skip_serializing_if = "Dialogue::is_empty")]
    dialogue: Dialogue,
    /// Every rule that the agent has ever had. Their places are their numbers.
    rules: Vec<KnownRuleForm>,
    learning: L,
    memory: MemoryForm,
    frames: Vec<FrameForm>,
    episodes: Vec<Arc<Episode>>,
    #[serde(default, skip_serializing_if = "Weights::is_empty")]
    weights: Weights,
    /// If any has been forgotten, the number of each, and then the last that was given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    episode_times: Vec<u64>,
    support: TruthMaintenanceForm,
    fired: FiredForm,
    goals: Vec<GoalForm>,
    cycle: C,
    requested_stop: Option<StopForm>,
    output: OutputForm,
}

#[derive(Serialize, Deserialize)]
struct KnownRuleForm {
    rule: Arc<Rule>,
    provenance: Provenance,
    is_removed: bool,
    firings: u64,
}

#[derive(Serialize, Deserialize)]
struct GoalForm {
    object: ObjectId,
    impasse: Option<Impasse>,
    /// The firing that owns its lasting facts.
    owner: usize,
    allows_learning: Option<bool>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StopForm {
    Halted,
    Failed(DiagnosticForm),
    Error(DiagnosticForm),
    Limit(DiagnosticForm),
}

#[derive(Serialize, Deserialize)]
struct OutputForm {
    lines: Vec<String>,
    unfinished_line: String,
    reports: Vec<FactForm>,
    lines_before_reports: Vec<usize>,
}

impl Kernel {
    /// All news must have been read. `None` if matching has stopped halfway, so that there is no telling what has fired.
    pub fn save<L, C>(mut self, holder: impl FnOnce(&Saver<'_>) -> (L, C)) -> Option<KernelForm<L, C>> {
        debug_assert!(!self.has_news());
        if self.matcher.overflow().is_some() {
            return None;
        }
        // An object with no elements can go without that counting as a change.
        self.memory.forget_changes();
        let doubted = std::mem::take(self.matcher.doubted());
        let outbox = &self.outbox;
        let (support, firings) = self.tms.save(&self.memory, self.goals.len() as Level);
        let saver = Saver { kernel: &self, firings };
        let (learning, cycle) = holder(&saver);
        let rule = |id: RuleId| KnownRuleForm {
            rule: Arc::clone(&self.rules[id].source),
            provenance: self.rules[id].provenance,
            is_removed: !self.rules.contains(id),
            firings: self.firings_by_rule.get(id),
        };
        let goal = |goal: &Goal| GoalForm {
            object: goal.object,
            impasse: goal.impasse,
            owner: saver.firing(goal.owner),
            allows_learning: goal.allows_learning,
        };
        Some(KernelForm {
            counts: self.counts,
            run_start: self.budget.run_start,
            random: self.environment.random.clone(),
            seconds: self.now(),
            dialogue: self.environment.dialogue.clone(),
            rules: self.rules.all_ids().map(rule).collect(),
            learning,
            memory: self.memory.save(),
            frames: self.semantic.save(&self.memory),
            episodes: self.episodic.episodes().cloned().collect(),
            weights: self.weights.clone(),
            episode_times: self.episode_times(),
            support,
            fired: saver.fired(&doubted),
            goals: self.goals.iter().map(goal).collect(),
            cycle,
            requested_stop: self.requested_stop.as_ref().map(|stop| saver.stop(stop)),
            output: OutputForm {
                lines: outbox.lines.clone(),
                unfinished_line: outbox.unfinished_line.clone(),
                reports: outbox.reports.iter().map(FactForm::of).collect(),
                lines_before_reports: outbox.report_places.clone(),
            },
        })
    }

    /// Fills a new kernel that has the saved vocabulary, symbols and limits, and then has its holder restored.
    pub fn restore<L, C, T>(
        &mut self,
        form: KernelForm<L, C>,
        holder: impl FnOnce(L, C, &mut Restorer<'_>) -> Restored<T>,
    ) -> Restored<T> {
        let (mut memory, tags) = WorkingMemory::restore(form.memory)?;
        self.memory = memory.emptied();
        self.restore_rules(form.rules)?;
        let levels = form.goals.len() as Level;
        ensure(memory.objects().all(|object| memory[object].level < levels), "an object's state is not there")?;
        self.semantic = SemanticMemory::restore(form.frames, &mut memory)?;
        let mut numbers = form.episode_times.into_iter();
        for episode in form.episodes {
            self.episodic.skip_to(numbers.next().unwrap_or(0).saturating_sub(1));
            self.store_episode(episode);
        }
        ensure(form.weights.credits.iter().all(|credit| credit.level < levels), "a choice's state is not there")?;
        ensure(form.weights.values().all(|value| value.as_object().is_none()), "a weight is of an object")?;
        self.weights = form.weights;
        self.episodic.skip_to(numbers.next().unwrap_or(0));
        let (tms, firings) =
            TruthMaintenance::restore(form.support, (&mut memory, &tags), levels, &self.environment.vocabulary)?;
        (self.memory, self.tms) = (memory, tms);

        // This matches at once what the run matched bit by bit.
        let work = std::mem::replace(&mut self.environment.limits.work, u64::MAX);
        let mut restorer = Restorer::new(self, tags, firings)?;
        restorer.kernel.environment.limits.work = work;
        restorer.kernel.goals = form.goals.into_iter().map(|goal| goal.restore(&restorer)).collect::<Restored<_>>()?;
        restorer.mark(form.fired)?;
        let holder = holder(form.learning, form.cycle, &mut restorer)?;
        self.requested_stop = form.requested_stop.map(|stop| restorer.stop(stop));

        (self.counts, self.environment.random) = (form.counts, form.random);
        self.environment.dialogue = form.dialogue;
        self.set_now(form.seconds);
        let RunStart { cycles, decisions } = form.run_start;
        ensure(cycles <= form.counts.cycles && decisions <= form.counts.decisions, "its run has not begun")?;
        self.budget.run_start = form.run_start;
        let OutputForm { lines, unfinished_line, reports, lines_before_reports: report_places } = form.output;
        let reports = reports.into_iter().map(FactForm::restore).collect();
        self.outbox = Outbox { lines, unfinished_line, reports, report_places, ..Outbox::default() };
        Ok(holder)
    }

    fn episode_times(&self) -> Vec<u64> {
        let (episodic, last) = (&self.episodic, self.episodic.last_number());
        if last == episodic.len() as u64 {
            return Vec::new();
        }
        episodic.times().map(|time| episodic.number(time)).chain([last]).collect()
    }

    /// Memory must be empty meanwhile, so that a removed rule is never matched against it.
    fn restore_rules(&mut self, forms: Vec<KnownRuleForm>) -> Restored<()> {
        for form in forms {
            let rule = Arc::unwrap_or_clone(form.rule);
            rule.check_references(&self.environment.vocabulary)?;
            rule.check_aggregates()?;
            let id = self.add_rule(rule, form.provenance);
            *self.firings_by_rule.entry(id) = form.firings;
            if form.is_removed {
                self.remove_rule(id);
            }
        }
        Ok(())
    }
}

impl GoalForm {
    fn restore(self, restorer: &Restorer<'_>) -> Restored<Goal> {
        let memory = &restorer.kernel.memory;
        let place = memory.restored_place(self.object)?;
        let owner = restorer.firing(self.owner)?;
        ensure(
            memory[place].is_root && !restorer.kernel.tms.instantiations[owner].rule.is_some(),
            "a goal is no state",
        )?;
        Ok(Goal {
            object: memory.id(place),
            impasse: self.impasse,
            owner,
            allows_learning: self.allows_learning,
            selection: None,
        })
    }
}
