//! Rules that did not match when a step was taken, and would have gone before it if they had.
//!
//! ```text
//! step:  within tally  ?c = counter { n: ?n }                         → set ?c { n: ?n + 1 }
//! done:  priority 1  within tally  counter { n: >= 3 }                → halt
//! chunk: doing tally  ?c = counter { n: ?n }  not counter { n: >= 3 } → set ?c { n: ?n + 1 }
//! ```

use std::cmp::Ordering;

use rustc_hash::{FxHashMap, FxHashSet};

use super::restate::mentions;
use super::verdicts::{Scope, is_plumbing, only};
use crate::arena::Handle;
use crate::engine::Engine;
use crate::engine::home::operator_above;
use crate::engine::rulebook::KnownRule;
use crate::learn::subgoal::Proviso;
use crate::program::{Condition, ConditionKind, Persistence, Rule, Span, Term, Variable};
use crate::support::{RecordId, Trace};
use crate::value::{Symbol, Value};

impl Engine {
    /// For each lasting step and each choice of an operator, that none of its rivals matches. Some may be false now.
    pub(super) fn absences_of_rivals(&self, trace: &Trace) -> Vec<Proviso> {
        let (records, setting) = (&self.ledger.records, self.setting(trace.level));
        let actors = || setting.homes().filter_map(|home| self.rules.subgoal_actors.get(&home)).flatten();
        let mut provisos = Vec::new();
        for (id, is_chosen) in trace.steps.iter().filter_map(|&step| self.contested(step, trace)) {
            let (Some(rule), Some(step)) = (records[id].rule.as_deref(), trace.steps.get_index_of(&id)) else {
                continue;
            };
            let Some(own) = self.rules.named(&rule.name).filter(|&own| !self.rules[own].tests.doing) else { continue };
            let is_local = |term: Term| self.memory.is_local(term.value(&records[id].bindings), trace.level);
            for &rival in actors().filter(|&&rival| rival != own && self.rules.contains(rival)) {
                if goes_first(&self.rules[rival], &self.rules[own], is_chosen) {
                    let mut scope = Scope::after(rule);
                    let absence = absence(&self.rules[rival].source, rule, &is_local, &mut scope);
                    provisos.extend(absence.map(|condition| Proviso { step, condition, variables: scope.names }));
                }
            }
        }
        provisos
    }

    /// The firing that won its turn in this step, and whether it did so by suggesting an operator.
    fn contested(&self, step: RecordId, trace: &Trace) -> Option<(RecordId, bool)> {
        let record = Some(&self.ledger.records[step]).filter(|record| record.level == trace.level)?;
        match record.is_selection() {
            true => Some((record.premises.first()?.source.get()?, true)),
            false => record.lasts.then_some((step, false)),
        }
    }
}

fn goes_first(rival: &KnownRule, step: &KnownRule, is_chosen: bool) -> bool {
    let lasts = rival.persistence == Persistence::Lasting;
    let priority = rival.priority.zip(step.priority).and_then(|(rival, step)| rival.compare_numbers(step));
    let may_go_first = match priority {
        _ if is_chosen => true,
        Some(Ordering::Greater) => return lasts,
        Some(Ordering::Equal) => lasts && rival.specificity > step.specificity,
        _ => false,
    };
    may_go_first && !seem_exclusive(&rival.source, &step.source)
}

/// How a rule tests a kind or an attribute.
#[derive(Clone, Copy, PartialEq)]
enum Demand {
    Any,
    Exactly(Value),
    Compared,
    Absent,
}

/// Whether their author has kept two rules apart by their conditions, so that a further test would be clutter.
fn seem_exclusive(one: &Rule, other: &Rule) -> bool {
    let others = demands(other);
    demands(one).into_iter().any(|(attribute, this)| {
        others.iter().filter(|other| other.0 == attribute).any(|&(_, that)| match (this, that) {
            (Demand::Absent, Demand::Absent) => false,
            (Demand::Absent, _) | (_, Demand::Absent) => true,
            (Demand::Any, _) | (_, Demand::Any) => false,
            (this, that) => this != that || this == Demand::Compared,
        })
    })
}

fn demands(rule: &Rule) -> Vec<(Symbol, Demand)> {
    let is_test = |test: &&Condition| {
        matches!(test.kind, ConditionKind::Compare(..) | ConditionKind::OneOf(..) | ConditionKind::Test(_))
    };
    let demand = |value: Term| match value {
        Term::Constant(value) => Demand::Exactly(value),
        _ if rule.conditions.iter().filter(is_test).any(|test| mentions(test, value)) => Demand::Compared,
        _ => Demand::Any,
    };
    let denied = rule.conditions.iter().filter(|group| matches!(group.kind, ConditionKind::Not(_)));
    let denied = denied.flat_map(Condition::branches).flatten().filter_map(Condition::as_element);
    // A guard, which denies a local fact, is not in the chunk.
    let denied = denied.filter(|[object, ..]| Some(*object) != rule.level).map(|[_, link, _]| (link, Demand::Absent));
    (rule.elements().map(|[_, link, value]| (link, demand(value))).chain(denied))
        .filter_map(|(link, demand)| Some((link.symbol().filter(|link| !link.is_hidden())?, demand)))
        .collect()
}

/// That `rival` has no match with the local facts that `step` tested. `None` if it needs others, or cannot have these.
fn absence(rival: &Rule, step: &Rule, is_local: &dyn Fn(Term) -> bool, scope: &mut Scope) -> Option<Condition> {
    let mut terms: FxHashMap<Variable, Term> = FxHashMap::default();
    terms.insert(rival.level?.variable()?, step.level?);
    let parent = rival.elements().find(|[_, link, _]| *link == Symbol::PARENT.into());
    terms.extend(parent.and_then(|[.., parent]| parent.variable()).map(|parent| (parent, scope.parent())));
    let mut local: FxHashSet<Term> = rival.level.into_iter().collect();
    let above = operator_above(rival).zip(operator_above(step));
    terms.extend(above.and_then(|(theirs, ours)| Some((theirs.variable()?, ours))));
    let above = above.map(|(theirs, _)| theirs);

    let is_given = |condition: &Condition| {
        let is_above = |link: Term, operator| link == Symbol::DOING.into() && Some(operator) == above;
        condition.as_element().is_some_and(|[_, link, value]| is_plumbing(link) || is_above(link, value))
    };
    let mut rest: Vec<_> = rival.conditions.iter().filter(|condition| !is_given(condition)).cloned().collect();
    let mut pairs = Vec::new();
    loop {
        let counterpart = |(place, condition): (usize, &Condition)| {
            let [object, link, tested] = condition.as_element()?;
            let ours = terms.get(&object.variable()?).filter(|_| local.contains(&object) || Some(object) == above)?;
            let [.., found] = only(step.elements().filter(|terms| terms[0] == *ours && terms[1] == link))?;
            link.symbol().map(|_| (place, tested, found))
        };
        let Some((place, tested, found)) = rest.iter().enumerate().find_map(counterpart) else { break };
        rest.remove(place);
        pairs.extend(Scope::unify(tested, found, &mut terms)?);
        local.extend(is_local(found).then_some(tested));
    }
    let looks_inside = |condition: &Condition| local.iter().any(|&object| mentions(condition, object));
    rest.retain(|condition| !(matches!(condition.kind, ConditionKind::Not(_)) && looks_inside(condition)));
    if rest.iter().any(looks_inside) {
        return None;
    }
    let conditions = scope.restate(rival, rest, terms, pairs)?;
    Some(Condition::new(ConditionKind::Not(conditions), Span::NOWHERE))
}
