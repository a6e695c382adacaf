//! The saved form of an engine. The matcher is not saved: the rules are matched afresh against the restored memory.

mod matches;
mod parts;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(super) use matches::{MatchForm, Restorer, Saver};
pub(super) use parts::{StopForm, VerdictForm};

use super::goals::Goal;
use super::{Counts, Engine, Impasse, Outbox, Provenance, phases, select};
use crate::arena::Handle;
use crate::matcher::{MatchRef, RuleId};
use crate::memory::episodic::EpisodicMemory;
use crate::memory::semantic::{FrameForm, SemanticMemory};
use crate::memory::working::{Level, MemoryForm, WorkingMemory};
use crate::program::saved::{Form, Names, Restored, Saved, ensure, restore, save_all};
use crate::program::{Cycle, Episode, Random, Rule};
use crate::support::{Ledger, LedgerForm, Setting};
use crate::value::{Fact, ObjectId};
use matches::FiredForm;

#[derive(Serialize, Deserialize)]
pub(crate) struct EngineForm {
    counts: Form<Counts>,
    random: Form<Random>,
    /// Every rule that the agent has ever had. Their places are their numbers.
    rules: Vec<KnownRuleForm>,
    learning: LearningForm,
    memory: MemoryForm,
    frames: Vec<FrameForm>,
    episodes: Form<Vec<Arc<Episode>>>,
    support: LedgerForm,
    fired: FiredForm,
    goals: Vec<GoalForm>,
    cycle: CycleForm,
    requested_stop: Option<StopForm>,
    output: OutputForm,
}

#[derive(Serialize, Deserialize)]
struct KnownRuleForm {
    rule: Form<Rule>,
    provenance: Form<Provenance>,
    is_removed: bool,
    firings: u64,
}

#[derive(Serialize, Deserialize)]
struct LearningForm {
    is_off: bool,
    learned: Form<Vec<RuleId>>,
    retired: Form<Vec<RuleId>>,
}

#[derive(Serialize, Deserialize)]
struct GoalForm {
    object: Form<ObjectId>,
    impasse: Form<Option<Impasse>>,
    /// The firing that owns its lasting facts.
    owner: usize,
    allows_learning: Option<bool>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum CycleForm {
    Rules(select::SelectForm),
    Soar(phases::PhasesForm),
}

#[derive(Serialize, Deserialize)]
struct OutputForm {
    lines: Vec<String>,
    unfinished_line: String,
    reports: Form<Vec<Fact>>,
    lines_before_reports: Vec<usize>,
}

impl Engine {
    /// Brings the matcher up to date first, so call it on a clone.
    /// `None` if matching has stopped halfway, so that there is no telling what has fired.
    pub fn save(&mut self) -> Option<EngineForm> {
        if self.memory.has_changes() {
            self.select.note_new_rule();
        }
        self.sync();
        // An object with no elements can go without that counting as a change.
        self.memory.forget_changes();
        let doubted = std::mem::take(self.matcher.doubted());
        self.matcher.overflow().is_none().then(|| self.to_form(&doubted))
    }

    fn to_form(&self, doubted: &[MatchRef]) -> EngineForm {
        let (symbols, outbox) = (&self.environment.symbols, &self.outbox);
        let setting = Setting {
            vocabulary: &self.environment.vocabulary,
            levels: self.goals.len() as Level,
            epoch: self.select.epoch,
        };
        let (support, firings) = self.ledger.save(&self.memory, setting, symbols);
        let saver = Saver { engine: self, firings };
        let rule = |id: RuleId| KnownRuleForm {
            rule: Rule::save(&self.rules[id].source, symbols),
            provenance: self.rules[id].provenance.save(symbols),
            is_removed: !self.rules.contains(id),
            firings: self.firings_by_rule.get(id),
        };
        let goal = |goal: &Goal| GoalForm {
            object: goal.object.save(symbols),
            impasse: goal.impasse.save(symbols),
            owner: saver.firing(goal.owner),
            allows_learning: goal.allows_learning,
        };
        EngineForm {
            counts: self.counts.save(symbols),
            random: self.environment.random.save(symbols),
            rules: self.rules.all_ids().map(rule).collect(),
            learning: LearningForm {
                is_off: self.learning.is_off,
                learned: self.learning.learned.save(symbols),
                retired: self.learning.retired.save(symbols),
            },
            memory: self.memory.save(symbols),
            frames: self.semantic.save(&self.memory, symbols),
            episodes: save_all(self.episodic.episodes(), symbols),
            support,
            fired: saver.fired(doubted),
            goals: self.goals.iter().map(goal).collect(),
            cycle: match self.cycle_kind() {
                Cycle::Select => CycleForm::Rules(select::SelectForm::of(&saver)),
                Cycle::Phases => CycleForm::Soar(phases::PhasesForm::of(&saver)),
            },
            requested_stop: self.requested_stop.as_ref().map(|stop| saver.stop(stop)),
            output: OutputForm {
                lines: outbox.lines.clone(),
                unfinished_line: outbox.unfinished_line.clone(),
                reports: outbox.reports.save(symbols),
                lines_before_reports: outbox.report_places.clone(),
            },
        }
    }

    /// Fills a new engine that has the saved vocabulary, symbols and limits.
    pub fn restore(&mut self, form: EngineForm, mut names: Names) -> Restored<()> {
        names.rules = form.rules.len();
        let names = &names;
        let (mut memory, tags) = WorkingMemory::restore(form.memory, names)?;
        self.memory = memory.emptied();
        self.restore_rules(form.rules, names)?;
        let levels = form.goals.len() as Level;
        ensure(memory.objects().all(|object| memory[object].level < levels), "an object's state is not there")?;
        self.semantic = SemanticMemory::restore(form.frames, &mut memory, names)?;
        restore::<Vec<Arc<Episode>>>(form.episodes, names)?.into_iter().for_each(|it| self.episodic.store(it));
        let setting = Setting { vocabulary: &self.environment.vocabulary, levels, epoch: self.select.epoch };
        let (ledger, firings) = Ledger::restore(form.support, (&mut memory, &tags), setting, names)?;
        (self.memory, self.ledger) = (memory, ledger);

        // This matches at once what the run matched bit by bit.
        let work = std::mem::replace(&mut self.environment.limits.work, u64::MAX);
        let mut restorer = Restorer::new(self, names, tags, firings)?;
        restorer.engine.environment.limits.work = work;
        restorer.engine.goals = form.goals.into_iter().map(|goal| goal.restore(&restorer)).collect::<Restored<_>>()?;
        restorer.mark(form.fired)?;
        match (form.cycle, restorer.engine.cycle_kind()) {
            (CycleForm::Rules(cycle), Cycle::Select) => cycle.restore(&mut restorer)?,
            (CycleForm::Soar(cycle), Cycle::Phases) => cycle.restore(&mut restorer)?,
            _ => return Err("its cycle is not that of its language".to_owned()),
        }
        self.requested_stop = form.requested_stop.map(|stop| restorer.stop(stop)).transpose()?;

        (self.counts, self.environment.random) = (restore(form.counts, names)?, restore(form.random, names)?);
        self.learning.is_off = form.learning.is_off;
        self.learning.learned = restore(form.learning.learned, names)?;
        self.learning.retired = restore(form.learning.retired, names)?;
        let OutputForm { lines, unfinished_line, reports, lines_before_reports: report_places } = form.output;
        self.outbox = Outbox { lines, unfinished_line, reports: restore(reports, names)?, report_places, events: None };
        self.note_restored();
        Ok(())
    }

    /// What the agent has learned and stored still counts towards its limit on memory.
    fn note_restored(&mut self) {
        self.learning.learned.iter().for_each(|&rule| self.budget.note_rule(&self.rules[rule].source));
        let stored = self.episodic.episodes().filter(|episode| EpisodicMemory::is_made_up(&episode.name));
        stored.for_each(|episode| self.budget.note_episode(episode));
    }

    /// Memory must be empty meanwhile, so that a removed rule is never matched against it.
    fn restore_rules(&mut self, forms: Vec<KnownRuleForm>, names: &Names) -> Restored<()> {
        for form in forms {
            let rule: Rule = restore(form.rule, names)?;
            rule.check_references(&self.environment.vocabulary)?;
            let id = self.add_rule(rule, restore(form.provenance, names)?);
            *self.firings_by_rule.entry(id) = form.firings;
            if form.is_removed {
                self.remove_rule(id);
            }
        }
        (self.select, self.phases) = Default::default();
        Ok(())
    }
}

impl GoalForm {
    fn restore(self, restorer: &Restorer<'_>) -> Restored<Goal> {
        let (memory, names) = (&restorer.engine.memory, restorer.names);
        let place = memory.restored_place(self.object, names)?;
        let owner = restorer.firing(self.owner)?;
        ensure(memory[place].is_root && !restorer.engine.ledger.firings[owner].rule.is_some(), "a goal is no state")?;
        Ok(Goal {
            object: memory.id(place),
            impasse: restore(self.impasse, names)?,
            owner,
            allows_learning: self.allows_learning,
            select: Default::default(),
            phases: Default::default(),
        })
    }
}
