//! One-off searches of working memory, for conditions that are in no rule or under bindings that no token has.

use std::ops::ControlFlow;

use smallvec::SmallVec;

use super::summary::{Bag, Incombinable, Summary, checked};
use crate::memory::working::{Attribute, ElementId, Place, WorkingMemory};
use crate::program::{Condition, ConditionKind, Context, Expr, Relation, Term, Variable};
use crate::value::Value;

pub(crate) struct Solution<'a> {
    pub bindings: &'a [Value],
    /// For each condition, the element that it matched, or the default if it is not one.
    pub elements: &'a [ElementId],
}

type Visit<'a, 'c> = dyn FnMut(Solution<'_>, &mut Context<'c>) -> ControlFlow<()> + 'a;

/// Visits each way in which the conditions hold, given the bindings that are not [`Value::UNBOUND`].
/// A condition that is an error does not hold.
pub(crate) fn search<'c>(
    conditions: &[Condition],
    bindings: &[Value],
    memory: &WorkingMemory,
    context: &mut Context<'c>,
    visit: &mut Visit<'_, 'c>,
) -> ControlFlow<()> {
    Search::new(conditions, bindings, memory, None).run(context, visit)
}

/// Like [`search`], in any order, but an error counts as it does in a rule, and `steps` count towards the work limit.
pub(crate) fn search_strictly<'c>(
    conditions: &[Condition],
    bindings: &[Value],
    memory: &WorkingMemory,
    context: &mut Context<'c>,
    steps: &mut u64,
    visit: &mut Visit<'_, 'c>,
) -> Result<(), String> {
    let mut search = Search::new(conditions, bindings, memory, Some(*steps));
    let _ = search.run(context, visit);
    *steps = search.steps.unwrap_or_default();
    if search.is_spent(context) {
        return Err(context.exceed(format!("a `for` passed the work limit of {} steps", context.limits.work)));
    }
    search.error.map_or(Ok(()), Err)
}

/// An aggregate's value under these bindings, if it has one.
pub(crate) fn aggregate(
    condition: &Condition,
    bindings: &[Value],
    memory: &WorkingMemory,
    context: &mut Context<'_>,
) -> Result<Option<Value>, Incombinable> {
    Search::new(&[], bindings, memory, None).aggregate(condition, context)
}

struct Search<'a> {
    conditions: &'a [Condition],
    in_scope: Vec<bool>,
    bindings: Vec<Value>,
    elements: Vec<ElementId>,
    done: Vec<bool>,
    memory: &'a WorkingMemory,
    /// Only a strict search counts them.
    steps: Option<u64>,
    /// An error on the way here. It counts if all the conditions that do not depend on it hold.
    suspicion: Option<String>,
    /// The least of those that count, so that it does not depend on the order of the search.
    error: Option<String>,
}

/// `None` if a condition does not hold; otherwise what it binds.
type Binding = Option<Option<(Term, Value)>>;

impl<'a> Search<'a> {
    fn new(conditions: &'a [Condition], bindings: &[Value], memory: &'a WorkingMemory, steps: Option<u64>) -> Self {
        let mut in_scope = vec![false; bindings.len()];
        conditions.iter().flat_map(Condition::binds).for_each(|variable| in_scope[variable.index()] = true);
        let (elements, done) = (vec![ElementId::default(); conditions.len()], vec![false; conditions.len()]);
        let bindings = bindings.to_vec();
        Self { conditions, in_scope, bindings, elements, done, memory, steps, suspicion: None, error: None }
    }

    fn value(&self, term: Term) -> Option<Value> {
        Some(term.value(&self.bindings)).filter(|&value| value != Value::UNBOUND)
    }

    fn is_spent(&self, context: &Context<'_>) -> bool {
        self.steps > Some(context.limits.work)
    }

    /// Lower goes first; `None` must wait.
    fn rank(&self, condition: &Condition, context: &mut Context<'_>) -> Option<u8> {
        if let Some([object, attribute, value]) = condition.as_element() {
            self.value(object)?;
            let unknown = [attribute, value].into_iter().filter(|&term| self.value(term).is_none()).count() as u8;
            let is_scan = self.steps.is_some() && object.variable().is_none() && self.keys(value, context).is_empty();
            return Some(2 * unknown + u8::from(object.variable().is_none()) + 2 * u8::from(is_scan && unknown > 0));
        }
        let (terms, expressions) = condition.parts();
        let mut is_ready = true;
        let mut need = |variable: Variable| {
            is_ready &= !self.in_scope[variable.index()] || self.value(variable.into()).is_some();
        };
        if condition.binds().next().is_none() {
            terms.iter().filter_map(|term| term.variable()).for_each(&mut need);
        }
        expressions.iter().for_each(|expr| expr.each_variable(&mut need));
        condition.branches().iter().flatten().for_each(|inner| inner.each_variable(&mut need));
        is_ready.then_some(if matches!(condition.kind, ConditionKind::Each { .. }) { 2 } else { 0 })
    }

    fn run<'c>(&mut self, context: &mut Context<'c>, visit: &mut Visit<'_, 'c>) -> ControlFlow<()> {
        self.steps = self.steps.map(|steps| steps + 1 + self.conditions.len() as u64);
        if self.is_spent(context) {
            return ControlFlow::Break(());
        }
        let open = (0..self.conditions.len()).filter(|&place| !self.done[place]);
        let next = open.filter_map(|place| Some((self.rank(&self.conditions[place], context)?, place))).min();
        let Some((_, place)) = next else {
            if let Some(error) = self.suspicion.clone() {
                self.note(error);
            } else if self.done.iter().all(|&done| done) {
                return visit(Solution { bindings: &self.bindings, elements: &self.elements }, context);
            }
            return ControlFlow::Continue(());
        };
        self.done[place] = true;
        stacker::maybe_grow(128 << 10, 1 << 20, || self.try_condition(place, context, visit))?;
        self.done[place] = false;
        ControlFlow::Continue(())
    }

    fn note(&mut self, error: String) {
        self.error = self.error.take().into_iter().chain([error]).min();
    }

    fn try_condition<'c>(
        &mut self,
        place: usize,
        context: &mut Context<'c>,
        visit: &mut Visit<'_, 'c>,
    ) -> ControlFlow<()> {
        let condition = &self.conditions[place];
        let error = match &condition.kind {
            &ConditionKind::Element(terms @ [_, attribute, value]) => {
                for element in self.candidates(terms, context) {
                    self.elements[place] = element;
                    let [_, its_attribute, its_value] = self.memory.triple(element);
                    self.with(&[(attribute, its_attribute), (value, its_value)], context, visit)?;
                }
                return ControlFlow::Continue(());
            }
            ConditionKind::Each { terms: [item, index], list } => {
                let list = context.evaluate(list, &|variable| self.bindings[variable.index()]);
                match list.and_then(|list| Ok(context.items_to_repeat(list)?.to_vec())) {
                    Ok(items) => {
                        return items.into_iter().zip(0..).try_for_each(|(value, place)| {
                            self.with(&[(*item, value), (*index, Value::Int(place))], context, visit)
                        });
                    }
                    Err(error) => error,
                }
            }
            _ => match self.evaluate(condition, context) {
                Ok(Some(binding)) => return self.with(binding.as_slice(), context, visit),
                Ok(None) => return ControlFlow::Continue(()),
                Err(error) => error,
            },
        };
        if self.steps.is_some() {
            let earlier = self.suspicion.replace(error);
            self.run(context, visit)?;
            self.suspicion = earlier;
        }
        ControlFlow::Continue(())
    }

    /// The oldest first.
    fn candidates(&mut self, [object, attribute, value]: [Term; 3], context: &mut Context<'_>) -> Vec<ElementId> {
        let memory = self.memory;
        let Some(object) = memory.place(object.value(&self.bindings)) else { return Vec::new() };
        let Some(attribute) = self.value(attribute) else { return memory.visible_elements(object) };
        let Some(attribute) = memory.attribute(attribute) else { return Vec::new() };
        let mut elements = match self.value(value) {
            Some(value) => memory.find(object, attribute, value).into_iter().collect(),
            None => self
                .look_up(object, attribute, value, context)
                .unwrap_or_else(|| memory.slot(object, attribute).collect()),
        };
        self.steps = self.steps.map(|steps| steps + elements.len() as u64);
        elements.sort_unstable_by_key(|&element| memory[element].tag);
        elements
    }

    /// The attributes that an object is yet to be tested for, with the values that they must have.
    fn keys(&self, object: Term, context: &mut Context<'_>) -> SmallVec<[(Attribute, Value); 4]> {
        let is_unknown = |part: &Expr| part.as_term().is_some_and(|term| self.value(term).is_none());
        let mut computed = |value: Term| {
            self.conditions.iter().find_map(|condition| match &condition.kind {
                ConditionKind::Compare(term, Relation::Equal, expr) if *term == value && !expr.any(&is_unknown) => {
                    context.evaluate(expr, &|variable| self.bindings[variable.index()]).ok()
                }
                _ => None,
            })
        };
        let tests = self.conditions.iter().filter_map(Condition::as_element).filter(|terms| terms[0] == object);
        let key = |[_, attribute, value]: [Term; 3]| {
            Some((Attribute::of(attribute.symbol()?), self.value(value).or_else(|| computed(value))?))
        };
        tests.filter_map(key).collect()
    }

    /// The links to the objects that have the rarest of their keys. `None` if going through all links is as quick.
    fn look_up(
        &self,
        owner: Place,
        link: Attribute,
        object: Term,
        context: &mut Context<'_>,
    ) -> Option<Vec<ElementId>> {
        let memory = self.memory;
        let links = Some(memory.count(owner, link)).filter(|&count| count > 8 && self.steps.is_some())?;
        let keys = self.keys(object, context).into_iter();
        let lists: Vec<_> = keys.filter_map(|(attribute, value)| memory.with_value(attribute, value)).collect();
        // Each is read no further than the shortest goes.
        let mut rests = lists.clone();
        let mut turns = if lists.is_empty() { 0..0 } else { 0..links };
        let shortest = turns.find_map(|_| rests.iter_mut().position(|rest| rest.next().is_none()))?;
        let to_holder = |element: ElementId| memory.find(owner, link, memory.id(memory[element].object).into());
        Some(lists.into_iter().nth(shortest)?.filter_map(to_holder).collect())
    }

    /// Goes on with these terms bound or, where they are already, equal.
    fn with<'c>(
        &mut self,
        pairs: &[(Term, Value)],
        context: &mut Context<'c>,
        visit: &mut Visit<'_, 'c>,
    ) -> ControlFlow<()> {
        let Some((&(term, value), rest)) = pairs.split_first() else { return self.run(context, visit) };
        match (self.value(term), term.variable()) {
            (Some(known), _) if known == value => self.with(rest, context, visit),
            (None, Some(variable)) => {
                self.bindings[variable.index()] = value;
                self.with(rest, context, visit)?;
                self.bindings[variable.index()] = Value::UNBOUND;
                ControlFlow::Continue(())
            }
            _ => ControlFlow::Continue(()),
        }
    }

    /// For a condition that holds once at most.
    fn evaluate(&mut self, condition: &Condition, context: &mut Context<'_>) -> Result<Binding, String> {
        let read = |variable: Variable| self.bindings[variable.index()];
        let mut relates = |term: &Term, relation: Relation, expr: &Expr| {
            let right = context.evaluate(expr, &read)?;
            Ok::<_, String>(relation.holds_in(term.value(&self.bindings), right, context) == Some(true))
        };
        let holds = match &condition.kind {
            ConditionKind::Compare(term, relation, expr) => relates(term, *relation, expr)?,
            ConditionKind::OneOf(term, options) => options
                .iter()
                .try_fold(false, |holds, option| relates(term, Relation::Equal, option).map(|own| own || holds))?,
            ConditionKind::Test(expr) => context.holds(expr, &read)?,
            ConditionKind::Let(term, expr) => return Ok(Some(Some((*term, context.evaluate(expr, &read)?)))),
            ConditionKind::Aggregate { result, .. } => {
                let earlier = self.error.take();
                let value = self.aggregate(condition, context);
                return match std::mem::replace(&mut self.error, earlier).filter(|_| self.steps.is_some()) {
                    Some(error) => Err(error),
                    None => Ok(value.map_err(|error| error.0)?.map(|value| Some((*result, value)))),
                };
            }
            kind => self.has_match(condition.branches(), context)? == matches!(kind, ConditionKind::Any(_)),
        };
        Ok(holds.then_some(None))
    }

    /// One good match settles it, whatever errors the others have.
    fn has_match(&mut self, branches: &[Vec<Condition>], context: &mut Context<'_>) -> Result<bool, String> {
        let mut error = None;
        for branch in branches {
            let mut inner = Search::new(branch, &self.bindings, self.memory, self.steps);
            let flow = inner.run(context, &mut |_, _| ControlFlow::Break(()));
            (self.steps, error) = (inner.steps, error.or(inner.error));
            if flow.is_break() {
                return Ok(true);
            }
        }
        error.map_or(Ok(false), Err)
    }

    /// Matches that are errors are left out, and noted.
    fn aggregate(&mut self, condition: &Condition, context: &mut Context<'_>) -> Result<Option<Value>, Incombinable> {
        let ConditionKind::Aggregate { aggregation, operand, conditions, .. } = &condition.kind else {
            return Ok(None);
        };
        let (mut summary, mut bag) = (Summary::default(), Bag::new(*aggregation).filter(|_| aggregation.collects()));
        let operand = operand.as_ref().map(|operand| checked(*aggregation, operand));
        let mut inner = Search::new(conditions, &self.bindings, self.memory, self.steps);
        let _ = inner.run(context, &mut |solution, context| {
            let value =
                operand.as_ref().map(|it| context.evaluate(it, &|variable| solution.bindings[variable.index()]));
            match (value.transpose(), &mut bag) {
                (Ok(Some(value)), Some(bag)) => bag.change(value, 1),
                (Ok(value), _) => summary.add(value, *aggregation, context.symbols),
                (Err(error), _) => self.note(error),
            }
            ControlFlow::Continue(())
        });
        self.steps = inner.steps;
        if let Some(error) = inner.error {
            self.note(error);
        }
        bag.map_or_else(|| summary.value(*aggregation), |mut bag| bag.value(*aggregation, 0, context))
    }
}
