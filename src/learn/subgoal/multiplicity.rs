//! Making a chunk fire as often as the rule that it stands for.
//!
//! Two reasons for one derived fact make one match in the subgoal, but would make two in a chunk that spelled the reasons
//! out. That matters where each match adds something: a new object, or a term of a score. So the reasons go into
//! `exists`, or, where they also supply a value, the chunk asks that there be only one of them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Draft, Explanation};
use crate::arena::Handle;
use crate::program::{
    Action, ActionKind, Aggregation, Condition, ConditionKind, Persistence, Span, Stance, Term, Variable,
};
use crate::value::{Symbol, Value};

impl Draft<'_> {
    pub(super) fn keep_multiplicity(&mut self) {
        let lasts = self.rule.persistence == Persistence::Lasting;
        let accumulates = |action: &Action| match action.kind {
            ActionKind::Create { .. } => lasts,
            ActionKind::Prefer { stance, .. } => stance == Stance::Score,
            _ => false,
        };
        if !self.rule.actions.iter().any(accumulates) {
            return;
        }
        let key = self.determined(self.distinguishing());
        let is_free = |identity: Variable| !key.contains(&identity) && self.identities.is_known(identity.into());
        let (mut settled, reasons) = split(std::mem::take(&mut self.rule.conditions), &is_free);
        for reason in reasons {
            let is_bound = |identity| {
                !key.contains(&identity)
                    || settled.iter().any(|condition| condition.binds().any(|bound| bound == identity))
            };
            if reason.iter().flat_map(Condition::binds).all(is_bound) {
                settled.push(Condition::new(ConditionKind::Any(vec![reason]), Span::NOWHERE));
            } else {
                let only_one = self.only_one(&reason, &key);
                settled.extend(reason.into_iter().chain([only_one]));
            }
        }
        self.rule.conditions = settled;
    }

    /// The identities that tell one match of the concluding rule from another.
    fn distinguishing(&self) -> FxHashSet<Variable> {
        let Explanation { trace, records, conclusions, .. } = self.explanation;
        let mut key: FxHashSet<Variable> = self.rule.level.and_then(Term::variable).into_iter().collect();
        let mut pending: Vec<_> = conclusions.iter().map(|conclusion| conclusion.record).collect();
        let (mut visited, mut objects) = (FxHashSet::default(), Vec::new());
        while let Some(id) = pending.pop() {
            let (Some(step), true) = (trace.steps.get_index_of(&id), visited.insert(id)) else {
                continue;
            };
            objects.extend(
                records[id]
                    .own_conditions()
                    .flat_map(Condition::binds)
                    .map(|variable| self.identities.in_chunk(step, variable)),
            );
            let own = records[id].own_conditions().filter_map(Condition::as_element).count();
            pending.extend(
                records[id]
                    .premises
                    .iter()
                    .take(own)
                    .filter_map(|premise| premise.source.get())
                    .filter(|&source| records[source].lasts),
            );
        }
        while let Some(term) = objects.pop() {
            if let Some(identity) =
                term.variable().filter(|&identity| key.insert(identity) && !self.identities.is_known(term))
            {
                objects.extend(
                    self.contents(identity).into_iter().flatten().flat_map(|(attribute, value)| [attribute, value]),
                );
            }
        }
        self.rule.actions.iter().for_each(|action| action.each_variable(&mut |identity| key.extend([identity])));
        key
    }

    /// Adds the identities that have one value for each value of these.
    fn determined(&self, mut key: FxHashSet<Variable>) -> FxHashSet<Variable> {
        loop {
            let is_key = |term: Term| term.variable().is_none_or(|identity| key.contains(&identity));
            let determines = |condition: &&Condition| match &condition.kind {
                ConditionKind::Element([object, attribute, _]) => {
                    is_key(*object) && matches!(attribute.symbol(), Some(Symbol::DOING | Symbol::NAME | Symbol::SCORE))
                }
                ConditionKind::Aggregate { result, .. } => {
                    let mut inputs_are_key = true;
                    condition.each_variable(&mut |identity| {
                        inputs_are_key &= is_key(identity.into())
                            || *result == identity.into()
                            || !self.identities.is_known(identity.into());
                    });
                    inputs_are_key
                }
                ConditionKind::Let(_, expr) => !expr.any(&|part| part.as_term().is_some_and(|term| !is_key(term))),
                _ => false,
            };
            let found: Vec<_> = self
                .rule
                .conditions
                .iter()
                .filter(determines)
                .flat_map(Condition::binds)
                .filter(|identity| !key.contains(identity))
                .collect();
            if found.is_empty() {
                return key;
            }
            key.extend(found);
        }
    }

    fn only_one(&mut self, reason: &[Condition], key: &FxHashSet<Variable>) -> Condition {
        let (mut conditions, mut copies) = (reason.to_vec(), FxHashMap::default());
        let mut copy = |identity| match key.contains(&identity) {
            true => Term::from(identity),
            false => *copies
                .entry(identity)
                .or_insert_with(|| self.identities.fresh(&self.identities.name(identity), Value::UNBOUND).into()),
        };
        conditions.iter_mut().for_each(|condition| condition.substitute(&mut copy));
        let result = Value::Int(1).into();
        Condition::new(
            ConditionKind::Aggregate { result, aggregation: Aggregation::Count, operand: None, conditions },
            Span::NOWHERE,
        )
    }
}

/// The conditions with no free identity, and the others in groups that such identities connect.
fn split(conditions: Vec<Condition>, is_free: &dyn Fn(Variable) -> bool) -> (Vec<Condition>, Vec<Vec<Condition>>) {
    let (mut settled, mut groups) = (Vec::new(), Vec::<(FxHashSet<Variable>, Vec<Condition>)>::new());
    for condition in conditions {
        let mut free = FxHashSet::default();
        condition.each_variable(&mut |identity| free.extend(is_free(identity).then_some(identity)));
        if free.is_empty() {
            settled.push(condition);
            continue;
        }
        let mut members = Vec::new();
        for (identities, earlier) in
            groups.extract_if(.., |(identities, _)| !identities.is_disjoint(&free)).collect::<Vec<_>>()
        {
            free.extend(identities);
            members.extend(earlier);
        }
        members.push(condition);
        groups.push((free, members));
    }
    (settled, groups.into_iter().map(|(_, members)| members).collect())
}
