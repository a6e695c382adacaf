//! The saved form of the rule language's cycle. The agendas are not saved: they hold every match that has not fired.

use serde::{Deserialize, Serialize};

use super::choice::{Judgement, Selection};
use super::decider::Standing;
use super::impasse::Stage;
use super::migration::{Additions, HeadStart};
use super::settle::PendingOutput;
use super::{GoalState, RulesCycle};
use crate::cycle::saved::VerdictForm;
use crate::kernel::EventKind;
use crate::kernel::saved::{MatchForm, Restorer, Saver, StopForm};
use crate::learn::chunk::Chunker;
use crate::memory::working::{Level, Tag};
use crate::program::saved::{Restored, ensure};
use crate::value::ObjectId;

#[derive(Serialize, Deserialize)]
pub(crate) struct RulesForm {
    goals: Vec<GoalForm>,
    last_operator: Option<ObjectId>,
    #[serde(default)]
    has_met_subgoal: bool,
    #[serde(default)]
    chunker: Chunker,
    /// If it has not, the rest is what matching had still to do.
    is_settled: bool,
    ended: Vec<usize>,
    unproven: Vec<Tag>,
    #[serde(rename = "ghosts")]
    recently_retracted: Vec<u64>,
    newcomers: Vec<MatchForm>,
    #[serde(rename = "deferred")]
    pending_output: Vec<PendingOutputForm>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    surpluses: Vec<crate::kernel::Surplus>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    head_starts: Vec<HeadStart>,
}

#[derive(Serialize, Deserialize)]
struct GoalForm {
    selected: Option<SelectionForm>,
    stage: StageForm,
    judgement: Option<JudgementForm>,
    is_scored: bool,
    is_reviewed: bool,
    has_matched: bool,
    /// The firings that hold results above it.
    results: Vec<usize>,
    /// Only in format 1.
    #[serde(default, skip_serializing)]
    additions: Additions,
}

#[derive(Serialize, Deserialize)]
struct SelectionForm {
    tag: Tag,
    reasons: Vec<u64>,
    is_checked: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_idle: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StageForm {
    Clear,
    Candidates,
    Counted,
    Stuck { is_confirmed: bool },
}

#[derive(Serialize, Deserialize)]
struct JudgementForm {
    verdict: VerdictForm,
    viable: Vec<Tag>,
    indifferent: Vec<Tag>,
    has_option: bool,
}

#[derive(Serialize, Deserialize)]
struct PendingOutputForm {
    matched: MatchForm,
    level: Level,
    /// For the trace, if there was one: the rule's name and its actions.
    told: Option<(String, Vec<String>)>,
    output: String,
    error: Option<StopForm>,
}

impl RulesForm {
    pub fn of(cycle: &RulesCycle, saver: &Saver<'_>) -> Self {
        let (kernel, levels) = (saver.kernel, 0..=saver.kernel.bottom());
        Self {
            goals: levels.map(|level| GoalForm::of(cycle, level, saver)).collect(),
            last_operator: cycle.last_operator,
            has_met_subgoal: cycle.has_met_subgoal,
            chunker: cycle.chunker.clone(),
            is_settled: cycle.is_settled,
            surpluses: cycle.surpluses.clone(),
            head_starts: cycle.head_starts.clone(),
            ended: saver.firings(&cycle.ended),
            unproven: kernel.memory().live_tags(&kernel.tms().unproven),
            recently_retracted: cycle.recently_retracted.clone(),
            newcomers: saver.matches(&cycle.newcomers),
            pending_output: cycle.pending_output.iter().filter_map(|it| PendingOutputForm::of(it, saver)).collect(),
        }
    }

    pub fn restore(self, restorer: &mut Restorer<'_>) -> Restored<RulesCycle> {
        ensure(self.goals.len() == restorer.kernel().goals().len(), "its lists of goals differ in length")?;
        ensure(self.chunker.fits(restorer.kernel()), "the trace of a subgoal does not fit its rules")?;
        ensure(!(self.is_settled && restorer.has_ended_firing()), "a firing has no match")?;
        restorer.set_unproven(restorer.tags.elements(&self.unproven)?);
        if !self.recently_retracted.is_empty() {
            restorer.expect_returns();
        }
        let has_matched: Vec<bool> = self.goals.iter().map(|goal| goal.has_matched).collect();
        let mut head_starts = self.head_starts;
        head_starts.extend((0..).zip(&self.goals).flat_map(|(level, goal)| HeadStart::all(level, &goal.additions)));
        let mut cycle = RulesCycle {
            goals: (0..).zip(self.goals).map(|(level, form)| form.restore(level, restorer)).collect::<Restored<_>>()?,
            ended: restorer.firings(&self.ended)?,
            recently_retracted: restorer.signatures(&self.recently_retracted),
            newcomers: restorer.matches(&self.newcomers)?,
            pending_output: self.pending_output.into_iter().map(|it| it.restore(restorer)).collect::<Restored<_>>()?,
            is_settled: self.is_settled,
            surpluses: self.surpluses,
            changes: 1,
            rules_seen: (restorer.kernel().rules().count(), restorer.kernel().rules().removals),
            last_operator: self.last_operator,
            has_met_subgoal: self.has_met_subgoal,
            chunker: self.chunker,
            head_starts,
            ..RulesCycle::new()
        };
        let kernel = restorer.kernel();
        for matched in kernel.every_match().filter(|&matched| kernel.matcher().is_ready(matched)) {
            cycle.queue(kernel, matched);
        }
        for (goal, has_matched) in cycle.goals.iter_mut().zip(has_matched) {
            goal.has_matched = has_matched;
        }
        Ok(cycle)
    }
}

impl GoalForm {
    fn of(cycle: &RulesCycle, level: Level, saver: &Saver<'_>) -> Self {
        let (kernel, memory) = (saver.kernel, saver.kernel.memory());
        let GoalState {
            doing: _,
            agenda: _,
            selected,
            is_idle,
            stage,
            judgement,
            scored,
            reviewed,
            has_matched,
            results,
        } = &cycle.goals[level as usize];
        let held = results.iter().filter(|(_, matched)| kernel.matcher().holds(*matched));
        Self {
            selected: selected.as_ref().zip(kernel.selection(level)).map(|(selected, element)| SelectionForm {
                tag: memory[element].tag,
                reasons: selected.reasons.to_vec(),
                is_checked: saver.is_current(level, selected.checked),
                is_idle: *is_idle,
            }),
            stage: match *stage {
                Stage::Clear => StageForm::Clear,
                Stage::Candidates => StageForm::Candidates,
                Stage::Counted => StageForm::Counted,
                Stage::Stuck(changes) => StageForm::Stuck { is_confirmed: changes == cycle.changes },
            },
            judgement: judgement.as_ref().filter(|known| saver.is_current(level, known.revision)).map(|known| {
                JudgementForm {
                    verdict: VerdictForm::of(&known.verdict, kernel),
                    viable: memory.live_tags(&known.standing.viable),
                    indifferent: memory.live_tags(&known.standing.indifferent),
                    has_option: known.standing.has_option,
                }
            }),
            is_scored: saver.is_current(level, *scored),
            is_reviewed: saver.is_current(level, *reviewed),
            has_matched: *has_matched,
            results: held.map(|&(firing, _)| saver.firing(firing)).collect(),
            additions: Additions::new(),
        }
    }

    fn restore(self, level: Level, restorer: &mut Restorer<'_>) -> Restored<GoalState> {
        restorer.select(level, self.selected.as_ref().map(|selected| selected.tag))?;
        let (kernel, tags) = (restorer.kernel(), &restorer.tags);
        let selection = |form: SelectionForm| Selection {
            reasons: restorer.signatures(&form.reasons).into(),
            checked: restorer.revision(level, form.is_checked),
        };
        let judgement = |form: JudgementForm| -> Restored<Judgement> {
            let (viable, indifferent) = (tags.elements(&form.viable)?, tags.elements(&form.indifferent)?);
            let standing = Standing { viable, indifferent, has_option: form.has_option };
            Ok(Judgement {
                revision: restorer.revision(level, true),
                verdict: form.verdict.restore(restorer)?,
                standing,
            })
        };
        let results = restorer.firings(&self.results)?;
        Ok(GoalState {
            is_idle: self.selected.as_ref().is_some_and(|form| form.is_idle),
            selected: self.selected.map(selection),
            stage: match self.stage {
                StageForm::Clear => Stage::Clear,
                StageForm::Candidates => Stage::Candidates,
                StageForm::Counted => Stage::Counted,
                StageForm::Stuck { is_confirmed } => Stage::Stuck(u64::from(is_confirmed)),
            },
            judgement: self.judgement.map(judgement).transpose()?,
            scored: restorer.revision(level, self.is_scored),
            reviewed: restorer.revision(level, self.is_reviewed),
            results: results.into_iter().map(|id| (id, kernel.tms().instantiations[id].matched)).collect(),
            ..GoalState::default()
        })
    }
}

impl PendingOutputForm {
    fn of(pending: &PendingOutput, saver: &Saver<'_>) -> Option<Self> {
        Some(Self {
            matched: saver.matched(pending.matched)?,
            level: pending.level,
            told: match &pending.event {
                Some(EventKind::Fired { rule, actions }) => Some((rule.clone(), actions.clone())),
                _ => None,
            },
            output: pending.output.clone(),
            error: pending.error.as_ref().map(|error| saver.stop(error)),
        })
    }

    fn restore(self, restorer: &mut Restorer<'_>) -> Restored<PendingOutput> {
        Ok(PendingOutput {
            matched: restorer.matched(&self.matched)?,
            level: self.level,
            event: self.told.map(|(rule, actions)| EventKind::Fired { rule, actions }),
            output: self.output,
            error: self.error.map(|error| restorer.stop(error)),
        })
    }
}
