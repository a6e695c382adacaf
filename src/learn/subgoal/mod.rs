//! Explanation-based chunking (Mitchell, Keller and Kedar-Cabelli 1986; Laird, Rosenbloom and Newell 1986).
//!
//! ```text
//! cost:  within tie  ?o = candidate go { km: ?k }                      → derive local cost { of: ?o, is: 2 * ?k }
//! pick:  within tie  local cost { of: ?a, is: ?m }  if ?m < 10         → prefer ?a
//! chunk: ?o = candidate go { km: ?k }  let ?m = 2 * ?k  if ?m < 10     → prefer ?o
//! ```
//!
//! Every variable of every firing in the trace starts as its own *identity*. Where a firing tested what another made,
//! their identities are joined; where either had a constant, the identity is that constant. Equal values alone never
//! join anything. The chunk is then the outer conditions and the results, written over identities.

mod actions;
mod conditions;
mod identities;
mod multiplicity;
mod repair;
mod verbatim;

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

pub(crate) use identities::maker;

use crate::memory::working::WorkingMemory;
use crate::program::{
    BinaryOperator, Condition, ConditionKind, Expr, Persistence, Relation, Rule, Settings, Term, Variable,
};
use crate::support::{Bar, Ledger, Premise, RecordId, Records, Trace};
use crate::value::{ObjectId, Value};
use identities::Identities;

/// An action of a recorded firing that changed something above the subgoal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Conclusion {
    pub record: RecordId,
    pub action: usize,
}

/// A further condition for the chunk. After its step's variables come one for the state above the subgoal, and its own.
pub(crate) struct Proviso {
    pub step: usize,
    pub condition: Condition,
    pub variables: Vec<Arc<str>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Explanation<'a> {
    pub trace: &'a Trace,
    pub conclusions: &'a [Conclusion],
    pub provisos: &'a [Proviso],
    /// The state above the subgoal.
    pub parent: ObjectId,
    pub records: &'a Records,
    pub ledger: &'a Ledger,
    pub memory: &'a WorkingMemory,
    pub settings: &'a Settings,
}

/// A general rule, and the match of it that the subgoal has just stood in for.
pub(crate) struct Chunk {
    /// Its operands are named.
    pub rule: Rule,
    pub bindings: Vec<Value>,
    /// One for each of the rule's elements.
    pub premises: Vec<Premise>,
}

/// The chunk while it is being written. Its variables are identities until the end.
struct Draft<'a> {
    explanation: Explanation<'a>,
    identities: Identities,
    rule: Rule,
    premises: Vec<Premise>,
}

pub(crate) fn generalise(explanation: Explanation<'_>) -> Result<Chunk, Bar> {
    let first = explanation.conclusions.first().ok_or(Bar::Untraceable)?;
    let origin = explanation.records[first.record].rule.as_ref().ok_or(Bar::NotGeneralised)?;
    let keeps_support = !explanation.settings.semantics.recomputes_results;
    let mut rule =
        Rule::new(Arc::clone(&origin.name), if keeps_support { origin.persistence } else { Persistence::Inferred });
    rule.origins = vec![Arc::clone(origin.origins.first().unwrap_or(&origin.name))];
    rule.level = origin.level;
    let mut draft = Draft { explanation, identities: Identities::new(&explanation)?, rule, premises: Vec::new() };
    let order = (!explanation.settings.learning.tidies).then(|| verbatim::visiting_order(&explanation));
    draft.add_grounds(order.as_deref())?;
    let actions = draft.select_actions();
    if let Some(order) = &order {
        draft.freeze_unknown_constants(&actions);
        draft.add_tests_verbatim(order);
    } else {
        draft.add_tests(&actions)?;
    }
    draft.intersect_options();
    draft.add_provisos()?;
    draft.add_actions(&actions)?;
    if keeps_support {
        draft.keep_multiplicity();
        draft.rule.priority = draft.priority_of(first.record);
        name_aggregates(&mut draft.rule.conditions, &mut draft.identities);
    }
    Ok(draft.finish())
}

impl Draft<'_> {
    /// A priority that orders a lasting rule's matches has to order the chunk's too.
    fn priority_of(&self, record: RecordId) -> Option<Expr> {
        let Explanation { trace, records, .. } = self.explanation;
        let origin = records[record].rule.as_ref().filter(|_| records[record].lasts)?;
        let (mut priority, step) = (origin.priority.clone()?, trace.steps.get_index_of(&record)?);
        priority.substitute(&mut |variable| self.identities.in_chunk(step, variable));
        let mut inputs = Vec::new();
        priority.each_variable(&mut |identity| inputs.push(identity));
        let is_bound = |input: &_| self.rule.conditions.iter().flat_map(Condition::binds).any(|bound| bound == *input);
        (!inputs.is_empty() && inputs.iter().all(is_bound)).then_some(priority)
    }

    fn finish(mut self) -> Chunk {
        let mut numbers = IndexSet::<_, FxBuildHasher>::default();
        self.rule.substitute(&mut |identity| Term::Variable(Variable(numbers.insert_full(identity).0 as u32)));
        self.rule.variables = numbers.iter().map(|&identity| self.identities.name(identity)).collect();
        let mut bindings = vec![Value::UNBOUND; numbers.len()];
        let bound = self
            .rule
            .conditions
            .iter()
            .flat_map(|condition| condition.binds())
            .chain(self.rule.actions.iter().filter_map(|action| action.binds()));
        bound.for_each(|variable| bindings[variable.index()] = self.identities.value(numbers[variable.index()]));
        self.rule.conditions.iter_mut().for_each(crate::program::Condition::forget_spans);
        Chunk { rule: self.rule, bindings, premises: self.premises }
    }
}

/// Source text cannot test an aggregate without naming it, and a rule must be the same once it has been read back.
fn name_aggregates(conditions: &mut Vec<Condition>, identities: &mut Identities) {
    let mut tests = Vec::new();
    for condition in conditions.iter_mut() {
        condition.branches_mut().iter_mut().for_each(|branch| name_aggregates(branch, identities));
        if let ConditionKind::Aggregate { result: result @ Term::Constant(_), .. } = &mut condition.kind {
            let named = identities.fresh(&"total".into(), identities.value_of(*result));
            let wanted = std::mem::replace(result, named.into());
            let test = Expr::binary(BinaryOperator::Compare(Relation::Equal), named.into(), wanted.into());
            tests.push(Condition::new(ConditionKind::Test(test), condition.span));
        }
    }
    conditions.extend(tests);
}
