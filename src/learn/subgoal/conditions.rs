//! A chunk's conditions: the outer elements, and the tests, computations and groups that the steps applied to them.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::actions::Selected;
use super::{Draft, Explanation, Identities, Proviso};
use crate::program::{ActionKind, BinaryOperator, Condition, ConditionKind, Expr, Relation, Span, Term, Variable};
use crate::support::{Bar, Cited, Premise};
use crate::value::{Symbol, Value};

/// The outer elements that the trace tested, over identities.
pub(super) fn grounds(explanation: &Explanation<'_>, identities: &Identities) -> Vec<([Term; 3], Premise)> {
    let Explanation { trace, records, .. } = *explanation;
    let ground = |cited: &Cited| {
        let terms = records[trace.steps[cited.step]].rule.as_ref()?.elements().nth(cited.place)?;
        Some((terms.map(|term| identities.of(cited.step, term)), trace.premise(*cited, records)))
    };
    trace.grounds.iter().filter_map(ground).filter(|([object, ..], _)| *object != Term::GOALS).collect()
}

impl Draft<'_> {
    /// Adds the outer elements, each after one that reaches its object.
    pub(super) fn add_grounds(&mut self, order: Option<&[usize]>) -> Result<(), Bar> {
        let mut pending =
            order.map_or_else(|| grounds(&self.explanation, &self.identities), |order| self.ordered_grounds(order));
        if self.rule.level.is_some() {
            self.rule.level = Some(self.add_parent());
        }
        let mut seen = FxHashSet::default();
        while !pending.is_empty() {
            let before = pending.len();
            pending.retain(|&(terms, premise)| {
                let is_reached = self.identities.is_known(terms[0]);
                if is_reached {
                    terms.into_iter().for_each(|term| self.identities.bind(term));
                    self.add_element(terms, premise);
                }
                !is_reached
            });
            match order {
                _ if pending.len() < before => {}
                Some(_) => self.repair(self.loose_end(&pending))?,
                None => self.reach_one_more(&pending)?,
            }
        }
        if order.is_some() {
            self.connect_results()?;
        }
        let mut premises = std::mem::take(&mut self.premises).into_iter();
        self.rule.conditions.retain_mut(|condition| {
            condition.substitute(&mut |identity| self.identities.resolve(identity.into()));
            let (is_new, premise) = (seen.insert(condition.kind.clone()), premises.next());
            self.premises.extend(premise.filter(|_| is_new));
            is_new
        });
        if self.rule.conditions.is_empty() { Err(Bar::Unconnected) } else { Ok(()) }
    }

    pub(super) fn add_element(&mut self, [object, attribute, value]: [Term; 3], premise: Premise) {
        self.rule.conditions.push(Condition::element(object, attribute, value, Span::NOWHERE));
        self.premises.push(premise);
    }

    pub(super) fn add_state(&mut self, state: Term) {
        self.identities.bind(state);
        self.add_element([Term::GOALS, Symbol::GOAL.into(), state], Premise::default());
    }

    /// Every mention of the state above the subgoal is the chunk's own level.
    fn add_parent(&mut self) -> Term {
        let parent = Value::from(self.explanation.parent);
        let level = self.identities.fresh(&Default::default(), parent).into();
        for identity in self.identities.all() {
            if self.identities.value(identity) == parent {
                self.identities.join(level, identity.into());
            }
        }
        self.add_state(level);
        self.identities.resolve(level)
    }

    /// Finds a way to an object that the subgoal reached through its own structure.
    fn reach_one_more(&mut self, pending: &[([Term; 3], Premise)]) -> Result<(), Bar> {
        let (identities, memory) = (&self.identities, self.explanation.memory);
        let is_a_value = |object: Term| {
            pending.iter().any(|(terms, _)| {
                identities.resolve(terms[2]) == identities.resolve(object)
                    && identities.value_of(terms[0]) != identities.value_of(object)
            })
        };
        let objects = || pending.iter().map(|(terms, _)| terms[0]);
        let as_state = |object: Term| {
            memory
                .place(identities.value_of(object))
                .filter(|&place| memory[place].is_root)
                .map(|place| memory[place].level)
        };
        let state = objects()
            .filter_map(|object| Some((is_a_value(object), std::cmp::Reverse(as_state(object)?), object)))
            .min_by_key(|&(a, b, _)| (a, b));
        let twin = |object: Term| self.known_twin(object).map(|twin| (object, twin));
        match (state.and_then(|(.., state)| twin(state)), state) {
            (Some((object, twin)), _) => self.identities.join(object, twin),
            (None, Some((.., state))) => self.add_state(state),
            (None, None) => {
                let (object, twin) = objects().find_map(twin).ok_or(Bar::Unconnected)?;
                self.identities.join(object, twin);
            }
        }
        Ok(())
    }

    /// A known identity that stood for the same object.
    pub(super) fn known_twin(&self, term: Term) -> Option<Term> {
        let value = self.identities.value_of(term);
        self.identities
            .all()
            .map(Term::from)
            .find(|&other| self.identities.value_of(other) == value && self.identities.is_known(other))
    }

    /// Carries along what the steps tested and computed.
    pub(super) fn add_tests(&mut self, selected: &Selected) -> Result<(), Bar> {
        let Explanation { trace, records, settings, .. } = self.explanation;
        let mut carried = Vec::new();
        for (step, &id) in trace.steps.iter().enumerate().rev() {
            let Some(rule) = &records[id].rule else { continue };
            let is_outer = |place| trace.outer_groups.iter().any(|cited| (cited.step, cited.place) == (step, place));
            let is_test = |&(place, condition): &(usize, &Condition)| {
                condition.as_element().is_none() && (condition.branches().is_empty() || is_outer(place))
            };
            let computed = rule.actions.iter().enumerate().filter_map(|(place, action)| match &action.kind {
                ActionKind::Let(variable, expr)
                    if settings.semantics.composes_arithmetic && !selected.contains(&(step, place)) =>
                {
                    Some(Condition::new(ConditionKind::Let((*variable).into(), expr.clone()), Span::NOWHERE))
                }
                _ => None,
            });
            for mut condition in rule
                .conditions
                .iter()
                .enumerate()
                .filter(is_test)
                .map(|(_, condition)| condition.clone())
                .chain(computed)
            {
                condition.substitute(&mut |variable| self.identities.of(step, variable.into()));
                carried.push(condition);
            }
        }
        carried.iter().flat_map(Condition::binds).for_each(|identity| self.identities.bind(identity.into()));
        self.freeze_unknown_constants(selected);
        let mut kept = IndexSet::<ConditionKind, FxBuildHasher>::default();
        let mut shapes = FxHashSet::default();
        for mut condition in carried {
            condition.substitute(&mut |identity| self.identities.resolve(identity.into()));
            condition.forget_spans();
            if let Some(condition) = self
                .without_local_objects(condition)?
                .filter(|condition| !is_trivial(condition) && shapes.insert(self.shape(condition)))
            {
                kept.insert(condition.kind);
            }
        }
        self.rule.conditions.extend(kept.into_iter().map(|kind| Condition::new(kind, Span::NOWHERE)));
        Ok(())
    }

    pub(super) fn add_provisos(&mut self) -> Result<(), Bar> {
        let Explanation { trace, records, provisos, .. } = self.explanation;
        let mut shapes = FxHashSet::default();
        for Proviso { step, condition, variables } in provisos {
            let bindings = &records[trace.steps[*step]].bindings;
            let own = variables.iter().map(|name| self.identities.fresh(name, Value::UNBOUND).into());
            let others: Vec<Term> = self.rule.level.into_iter().chain(own).collect();
            let mut condition = condition.clone();
            condition.substitute(&mut |variable| match variable.index().checked_sub(bindings.len()) {
                Some(other) => self.identities.resolve(others[other]),
                None => self.identities.in_chunk(*step, variable),
            });
            condition.forget_spans();
            let is_new = |condition: &Condition| !denies_nothing(condition) && shapes.insert(self.shape(condition));
            self.rule.conditions.extend(self.without_local_objects(condition)?.filter(is_new));
        }
        Ok(())
    }

    /// A value that neither the outer facts nor a computation supplies came from the subgoal's own rules.
    pub(super) fn freeze_unknown_constants(&mut self, selected: &Selected) {
        let Explanation { trace, records, .. } = self.explanation;
        for &(step, place) in selected {
            if let Some(ActionKind::Let(variable, _)) =
                records[trace.steps[step]].rule.as_ref().map(|rule| &rule.actions[place].kind)
            {
                self.identities.bind(self.identities.of(step, (*variable).into()));
            }
        }
        for identity in self.identities.all().map(Term::from) {
            if !self.identities.is_known(identity) {
                self.identities.make_literal(identity);
            }
        }
    }

    /// The same for groups that differ only in their own variables.
    pub(super) fn shape(&self, condition: &Condition) -> Condition {
        let (mut shape, mut inner) = (condition.clone(), IndexSet::<Variable, FxBuildHasher>::default());
        shape.substitute(&mut |identity| match self.identities.is_known(identity.into()) {
            true => identity.into(),
            false => Variable(u32::MAX - inner.insert_full(identity).0 as u32).into(),
        });
        shape
    }

    /// A chunk cannot mention the subgoal's own objects. No outer value is one of them, so most such tests are true.
    fn without_local_objects(&self, condition: Condition) -> Result<Option<Condition>, Bar> {
        let mut local = Vec::new();
        condition.each_variable(&mut |identity| {
            local.extend(
                (!self.identities.is_known(identity.into()) && self.identities.value(identity) != Value::UNBOUND)
                    .then_some(identity),
            );
        });
        if local.is_empty() {
            return Ok(Some(condition));
        }

        let is_inequality = match &condition.kind {
            ConditionKind::Compare(_, Relation::NotEqual, expr) => expr.as_term().is_some(),
            ConditionKind::Test(Expr::Binary(BinaryOperator::Compare(Relation::NotEqual), sides)) => {
                sides.iter().all(|side| side.as_term().is_some())
            }
            _ => false,
        };
        match local[..] {
            [_] if is_inequality => Ok(None),
            [one, other] if is_inequality => self.difference(one, other).map(Some).ok_or(Bar::LocalObject),
            _ => Err(Bar::LocalObject),
        }
    }

    /// Two local objects are sure to be different if some value that they were made from is.
    fn difference(&self, one: Variable, other: Variable) -> Option<Condition> {
        let (these, those) = (self.contents(one)?, self.contents(other)?);
        let value = |term| self.identities.value_of(term);
        let differing = these.iter().flat_map(|&(attribute, this)| {
            let same_attribute = those.iter().filter(move |&&(other, _)| value(other) == value(attribute));
            same_attribute.map(move |&(_, that)| (this, that)).filter(move |&(this, that)| value(this) != value(that))
        });
        let (this, that) = differing
            .filter(|&(this, that)| self.identities.is_known(this) && self.identities.is_known(that))
            .min_by_key(|&(this, _)| value(this).as_object().is_none())?;
        Some(Condition::new(
            ConditionKind::Test(Expr::binary(BinaryOperator::Compare(Relation::NotEqual), this.into(), that.into())),
            Span::NOWHERE,
        ))
    }

    /// The slots that a local object was made with.
    pub(super) fn contents(&self, object: Variable) -> Option<Vec<(Term, Term)>> {
        let Explanation { trace, records, .. } = self.explanation;
        let object = self.identities.value(object);
        trace.steps.iter().enumerate().find_map(|(step, &id)| {
            let in_chunk = |expr: &Expr| Some(self.identities.resolve(self.identities.of(step, expr.as_term()?)));
            records[id].rule.as_ref()?.actions.iter().find_map(|action| match &action.kind {
                ActionKind::Create { variable, slots, .. } if records[id].bindings[variable.index()] == object => {
                    slots.iter().map(|(attribute, value)| Some((in_chunk(attribute)?, in_chunk(value)?))).collect()
                }
                _ => None,
            })
        })
    }

    /// Several lists of constants for one value become the one list of those that are in all.
    pub(super) fn intersect_options(&mut self) {
        let mut merged: Vec<Condition> = Vec::new();
        let is_constant =
            |options: &[Expr]| options.iter().all(|option| matches!(option, Expr::Term(Term::Constant(_))));
        for condition in std::mem::take(&mut self.rule.conditions) {
            let earlier = merged.iter_mut().find_map(|earlier| match (&mut earlier.kind, &condition.kind) {
                (ConditionKind::OneOf(term, kept), ConditionKind::OneOf(other, options))
                    if term == other && is_constant(kept) && is_constant(options) =>
                {
                    Some((kept, options))
                }
                _ => None,
            });
            match earlier {
                Some((kept, options)) => kept.retain(|option| options.contains(option)),
                None => merged.push(condition),
            }
        }
        self.rule.conditions = merged;
    }
}

/// Whether a negation held because of constants alone.
fn denies_nothing(condition: &Condition) -> bool {
    let ConditionKind::Not(denied) = &condition.kind else { return false };
    let is_false = |test: &Condition| matches!(test.kind, ConditionKind::Let(Term::Constant(one), Expr::Term(Term::Constant(other))) if one != other);
    denied.iter().all(is_trivial) || denied.iter().any(is_false)
}

/// Whether a test held because of constants alone, and so always will.
pub(super) fn is_trivial(condition: &Condition) -> bool {
    let (terms, expressions) = condition.parts();
    let can_vary = |expr: &Expr| matches!(expr, Expr::Term(Term::Variable(_)) | Expr::Parameter(_) | Expr::Call(..));
    let is_tautology = matches!(&condition.kind, ConditionKind::Let(term, expr) | ConditionKind::Compare(term, _, expr) if expr.as_term() == Some(*term));
    is_tautology
        || (condition.branches().is_empty()
            && terms.iter().all(|term| term.variable().is_none())
            && !expressions.iter().any(|expr| expr.any(&can_vary)))
}
