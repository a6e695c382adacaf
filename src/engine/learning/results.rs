//! Results that keep their support, as the rule language's do.
//!
//! A lasting result is learned from as it is made, in `lasting`. A held one belongs to its rule while the subgoal is open, since the
//! subgoal may yet change its mind. When the subgoal closes it is learned from, and from then on it is held for as long
//! as the outer facts behind it are, its impasse among them.

use std::ops::ControlFlow;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::arena::Handle;
use crate::engine::history::Story;
use crate::engine::home::Setting;
use crate::engine::rulebook::written;
use crate::engine::{Engine, EventKind, Impasse, Provenance};
use crate::learn::subgoal::Conclusion;
use crate::matcher::{Mark, MatchRef, RuleId, search};
use crate::memory::working::{Attribute, ElementId, Level};
use crate::program::{Action, ActionKind, Condition, ConditionKind, Persistence, Rule, Span, Term};
use crate::support::{Bar, Cited, Claim, FiringId, Record, RecordId, Trace};
use crate::value::{Symbol, Value};

/// A rule that says what one result does at one level.
#[derive(Clone, Debug)]
pub(super) struct Lesson {
    pub rule: Rule,
    /// Of its match for this result.
    pub bindings: Vec<Value>,
    /// Whether it could fire again where the subgoal would not.
    pub may_recur: bool,
}

impl Engine {
    pub(in crate::engine) fn note_held_result(&mut self, level: Level, firing: FiringId, matched: MatchRef) {
        let results = &mut self.goals[level as usize].select.results;
        if results.len() == results.capacity() {
            results.retain(|&(_, matched)| self.matcher.holds(matched));
            results.reserve(results.len());
        }
        results.push((firing, matched));
    }

    pub(in crate::engine) fn close_subgoals_below(&mut self, level: Level) {
        while self.bottom() > level {
            let subgoal = self.bottom();
            self.sync();
            for (firing, matched) in std::mem::take(&mut self.goal(subgoal).select.results) {
                if self.matcher.holds(matched) {
                    self.hand_over(firing, subgoal, true);
                }
            }
            self.sync();
            self.emit(subgoal, |_| EventKind::SubgoalClosed);
            self.pop_goal();
        }
    }

    /// A run can end inside a subgoal, which is no reason to lose what it found.
    pub(in crate::engine) fn learn_from_open_subgoals(&mut self) {
        for subgoal in (1..=self.bottom()).rev() {
            // The matcher is left as the last firing found it only if that firing changed nothing.
            self.sync();
            for (firing, matched) in self.goal(subgoal).select.results.clone() {
                if self.matcher.holds(matched) {
                    self.hand_over(firing, subgoal, false);
                }
            }
        }
    }

    /// Learns from a held result and, if its subgoal is closing, has the outer facts hold it instead.
    fn hand_over(&mut self, id: FiringId, subgoal: Level, is_closing: bool) {
        let firing = self.ledger.firings[id].clone();
        let (trace, impasse) = self.trace_with_impasse(firing.record, subgoal);
        if self.learns_from_subgoal(subgoal) {
            let conclusions = self.held_conclusions(id, subgoal);
            match self.lesson(&trace, &conclusions) {
                Ok(Lesson { rule, .. }) => {
                    let (_, event) = self.add_chunk(&rule, self.story_of(&trace));
                    event.into_iter().for_each(|event| self.emit(subgoal, |_| event));
                }
                Err(bar) => self.emit(subgoal, |engine| engine.not_learned(firing.rule, bar.reason())),
            }
        }
        if is_closing {
            let grounds = trace
                .distinct_grounds(&self.ledger.records)
                .into_iter()
                .filter(|premise| self.memory.still_has(premise.element, premise.tag));
            let (grounds, mut groups): (Vec<ElementId>, _) =
                (grounds.map(|premise| premise.element).collect(), trace.ground_groups(&self.ledger.records));
            let unbound = vec![Value::UNBOUND; groups.variables.len()];
            groups.conditions.retain(|group| self.holds_now(std::slice::from_ref(group), &unbound));
            if let Some((matched, guard)) =
                self.matcher.pin(&grounds, &groups, &self.memory, &mut self.environment.context(&self.memory))
            {
                self.matcher.set_mark(firing.matched, Some(Mark { firing: u32::MAX, signature: 0 }));
                if !firing.matched.rule.is_some() {
                    self.matcher.unpin(firing.matched, firing.guard, &self.memory);
                }
                self.matcher.set_mark(matched, Some(Mark { firing: id.0, signature: firing.signature }));
                let justification = &mut self.ledger.firings[id];
                (justification.matched, justification.guard, justification.level) = (matched, guard, subgoal - 1);
                if self.ledger.claims_of(id).any(|claim| self.level_of_claim(claim) < subgoal - 1) {
                    self.note_held_result(subgoal - 1, id, matched);
                }
            }
        }
        self.ledger.records.release(impasse);
    }

    fn level_of_claim(&self, claim: Claim) -> Level {
        match claim {
            Claim::Element(element) => self.memory[self.memory[element].object].level,
            Claim::Preference(preference) => self.ledger.preference(preference).level,
            Claim::Block(_) | Claim::Blocked(_) => Level::MAX,
        }
    }

    fn held_conclusions(&self, firing: FiringId, subgoal: Level) -> Vec<Conclusion> {
        let id = self.ledger.firings[firing].record;
        let record = &self.ledger.records[id];
        let is_outer =
            |term: &Term| self.memory.level(term.value(&record.bindings)).is_some_and(|level| level < subgoal);
        let preferences = self.ledger.claims_of(firing).filter_map(|claim| {
            if let Claim::Preference(id) = claim { Some(self.ledger.preference(id)) } else { None }
        });
        // Claims are listed newest first, and each preference came from one action.
        let mut levels: Vec<Level> = preferences.map(|preference| preference.level).collect();
        let is_result = |(_, action): &(usize, &Action)| match &action.kind {
            ActionKind::Create { mount, .. } => mount.is_some_and(|(state, _)| is_outer(&state)),
            ActionKind::Add { object, .. } => is_outer(object),
            ActionKind::Prefer { .. } => levels.pop().is_some_and(|level| level < subgoal),
            _ => false,
        };
        record
            .rule
            .iter()
            .flat_map(|rule| rule.actions.iter().enumerate())
            .filter(is_result)
            .map(|(action, _)| Conclusion { record: id, action })
            .collect()
    }

    /// Traces a result, and the impasse too if nothing else mentions it. The caller releases the impasse's record.
    pub(super) fn trace_with_impasse(&mut self, record: RecordId, subgoal: Level) -> (Trace, RecordId) {
        let mut trace = Trace::new(subgoal);
        trace.add(record, &self.ledger.records, &self.memory);
        if trace.bar.is_none() && self.restate_absences(&trace) {
            trace = Trace::new(subgoal);
            trace.add(record, &self.ledger.records, &self.memory);
        }
        let (role, parent) = match self.goal(subgoal).impasse {
            Some(Impasse::Unfinished) => (Symbol::DOING, self.state(subgoal - 1)),
            Some(Impasse::Stuck) => (Symbol::IS_STUCK, self.state(subgoal - 1)),
            _ => (Symbol::CANDIDATE, self.state(subgoal - 1)),
        };
        let marks = self.memory.slot(parent, Attribute::of(role));
        let is_cited = |mark: ElementId| {
            let cites = |&cited| {
                trace.premise(cited, &self.ledger.records).tag == self.memory[mark].tag
                    && self.ledger.records[trace.steps[cited.step]].rule.is_some()
            };
            trace.grounds.iter().any(cites)
        };
        let Some((false, mark)) = marks
            .map(|mark| (is_cited(mark), mark))
            .max_by_key(|&(is_cited, mark)| (is_cited, std::cmp::Reverse(self.memory[mark].tag)))
        else {
            return (trace, RecordId::NONE);
        };
        let mut rule = Rule::new("", Persistence::Holding);
        let (state, operator) = (rule.add_variable(""), rule.add_variable(""));
        let value = if role == Symbol::IS_STUCK { Term::Constant(Value::TRUE) } else { operator.into() };
        rule.conditions.push(Condition::element(state, role, value, Span::NOWHERE));
        let bindings = [self.memory.id(parent).into(), self.memory[mark].value];
        let (premise, records) = (self.premise(mark), &mut self.ledger.records);
        let impasse = records.begin(Some(Arc::new(rule)), &bindings, subgoal);
        records.add_premise(impasse, premise);
        trace.add(impasse, records, &self.memory);
        (trace, impasse)
    }

    pub(super) fn lesson(&mut self, trace: &Trace, conclusions: &[Conclusion]) -> Result<Lesson, Bar> {
        self.obstacle(trace).map_or(Ok(()), Err)?;
        let guarded = self.guarded_steps(trace);
        let provisos = self.provisos(trace, &guarded)?;
        let (mut rule, bindings) = self.publish(&self.generalise(trace, conclusions, &provisos)?);
        // What is learned through a chunk is one more way to the conclusion of that chunk's original.
        if let Some(teacher) = self.rules.named(&rule.name) {
            rule.name = Arc::clone(&self.rules[self.rules.origin(teacher)].rule.name);
            rule.origins = vec![Arc::clone(&rule.name)];
        }
        let may_recur = rule.persistence == Persistence::Lasting && self.may_recur(trace, &guarded);
        Ok(Lesson { rule, bindings, may_recur })
    }

    /// Adds a subgoal's rule unless there is an equal one. Returns the rule, and what there is to tell.
    pub(super) fn add_chunk(&mut self, rule: &Rule, story: Option<Story>) -> (RuleId, Option<EventKind>) {
        match self.equal_rule(rule) {
            (Some(known), _) => (known, None),
            (None, digest) => {
                let id = self.add_learned(rule.clone(), digest, Provenance::Subgoal);
                self.log_story(id, story);
                (id, self.is_watched().then(|| self.learned_event(id)))
            }
        }
    }

    /// Why a rule made from this trace could conclude what its steps would not.
    fn obstacle(&mut self, trace: &Trace) -> Option<Bar> {
        let records = &self.ledger.records;
        let local = trace.local_groups.iter().find_map(|&cited| match trace.group(cited, records)?.kind {
            ConditionKind::Not(_) => (!self.is_own_guard(cited, trace)).then_some(Bar::LocalAbsence),
            _ => Some(Bar::LocalAggregate),
        });
        let is_stale = trace
            .grounds
            .iter()
            .map(|&cited| trace.premise(cited, records))
            .any(|premise| !self.memory.still_has(premise.element, premise.tag));
        let groups = trace.ground_groups(records);
        trace.bar.or(local).or_else(|| {
            (is_stale || !self.holds_now(&groups.conditions, &vec![Value::UNBOUND; groups.variables.len()]))
                .then_some(Bar::StalePremise)
        })
    }

    /// Whether only the trace's own lasting steps could supply what this negation denies. It is then a guard: it keeps a
    /// step from being taken twice, and would hold again at the same point of the same steps.
    pub(super) fn is_own_guard(&self, negation: Cited, trace: &Trace) -> bool {
        let Some(ConditionKind::Not(conditions)) = trace.group(negation, &self.ledger.records).map(|group| &group.kind)
        else {
            return false;
        };
        let steps = trace
            .steps
            .iter()
            .filter_map(|&step| self.ledger.records[step].rule.as_deref())
            .filter(|rule| rule.persistence == Persistence::Lasting);
        let taken: FxHashSet<&str> = steps
            .filter(|rule| written(rule).next().is_some())
            .map(|rule| &**rule.origins.first().unwrap_or(&rule.name))
            .collect();
        let Record { level, bindings, .. } = &self.ledger.records[trace.steps[negation.step]];
        let setting = (*level == trace.level).then(|| self.setting(trace.level));
        let is_own = |condition: &Condition| {
            let attribute = condition.as_element().and_then(|[_, attribute, _]| attribute.symbol());
            let mut writers =
                [attribute, None].into_iter().flat_map(|attribute| self.local_writers(attribute, setting));
            attribute.is_some_and(|attribute| !attribute.is_hidden())
                && writers.all(|writer| taken.contains(&*self.rules[writer].rule.name))
        };
        conditions
            .iter()
            .filter(|condition| Trace::looks_inside(condition, bindings, trace.level, &self.memory))
            .all(is_own)
    }

    /// The rules that can add this kind or attribute to a subgoal's objects: from within it, if it is known, or from below.
    pub(super) fn local_writers(
        &self,
        attribute: Option<Symbol>,
        setting: Option<Setting>,
    ) -> impl Iterator<Item = RuleId> {
        let can_reach = move |rule: &Rule| {
            setting.is_none_or(|setting| setting.admits(rule))
                || written(rule).any(|(object, link)| link == attribute && Some(object) != rule.level)
        };
        let writers = self.rules.local_writers.get(&attribute).into_iter().flatten().copied();
        writers.filter(move |&writer| self.rules.contains(writer) && can_reach(&self.rules[writer].rule))
    }

    pub(super) fn holds_now(&mut self, conditions: &[Condition], bindings: &[Value]) -> bool {
        search(conditions, bindings, &self.memory, &mut self.environment.context(&self.memory), &mut |_, _| {
            ControlFlow::Break(())
        })
        .is_break()
    }

    pub(super) fn matches_now(&mut self, conditions: &[Condition], bindings: &[Value]) -> i64 {
        let (mut matches, mut context) = (0, self.environment.context(&self.memory));
        let _ = search(conditions, bindings, &self.memory, &mut context, &mut |_, _| {
            matches += 1;
            ControlFlow::Continue(())
        });
        matches
    }
}
