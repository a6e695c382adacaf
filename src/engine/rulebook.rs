//! Procedural memory: the rules, with what the engine works out about each once.

use std::hash::BuildHasher;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Environment;
use super::firing::copied;
use super::phases::Support;
use crate::arena::{Handle, mix};
use crate::learn::fingerprint::fingerprint;
use crate::learn::operands::name_operands;
use crate::matcher::RuleId;
use crate::program::{ActionKind, ConditionKind, Persistence, Rule, Term, Variable};
use crate::support::Bar;
use crate::value::{Symbol, Value};

/// Where a rule came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Provenance {
    Loaded,
    Episodes,
    Subgoal,
    /// A `learn rule` action.
    Template,
}

/// The number of tests, and then how many of those narrow a value down.
pub(crate) type Specificity = (u16, u16);

#[derive(Debug)]
pub(crate) struct KnownRule {
    pub source: Arc<Rule>,
    /// The same rule with its operands named: the one that is matched, fired and recorded.
    pub rule: Arc<Rule>,
    pub provenance: Provenance,
    /// Its priority, unless that has to be computed.
    pub priority: Option<Value>,
    pub specificity: Specificity,
    /// For each element: a hash of what the source calls it, and the object that it counts towards in recency.
    pub elements: Vec<(u64, Option<Variable>)>,
    /// The results of its aggregates, which are part of a match's identity.
    pub aggregates: Vec<Variable>,
    /// The variables that it tests as states.
    pub states: Vec<Variable>,
    pub support: Support,
    /// Whether it calls `deep-copy`.
    pub copies: bool,
    pub name_hash: u64,
    pub tests: Tests,
    pub bar: Option<Bar>,
}

/// Which parts of the architecture a rule, or any rule, looks at.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tests {
    pub doing: bool,
    pub candidate: bool,
    pub stuck: bool,
    pub within: bool,
    pub within_stuck: bool,
    pub score: bool,
    pub presence: bool,
}

impl KnownRule {
    pub fn new(source: Rule, provenance: Provenance, environment: &Environment) -> Self {
        // Nothing is recorded at the top level.
        let is_recorded = source.level != Some(Term::TOP);
        let named = is_recorded.then(|| name_operands(&source)).flatten();
        let source = Arc::new(source);
        let rule = named.map_or_else(|| Arc::clone(&source), Arc::new);
        let text = |term: Term| match term {
            Term::Variable(variable) => &*rule.variables[variable.index()],
            Term::Constant(value) => value.as_symbol().map_or("", |symbol| environment.symbols.text(symbol)),
        };
        let states: Vec<_> = rule.elements().filter(is_plumbing).filter_map(|[_, _, state]| state.variable()).collect();
        let subject = |terms @ [object, _, value]: [Term; 3]| {
            let is_root = object.variable().is_none_or(|object| states.contains(&object));
            if is_plumbing(&terms) {
                None
            } else if is_root {
                value.variable().or(object.variable())
            } else {
                object.variable()
            }
        };
        let aggregate = |condition: &crate::program::Condition| match condition.kind {
            ConditionKind::Aggregate { result, .. } => result.variable(),
            _ => None,
        };
        Self {
            provenance,
            priority: super::select::constant_priority(rule.priority.as_ref()),
            specificity: specificity(&rule),
            elements: rule.elements().map(|terms| (FxBuildHasher.hash_one(terms.map(text)), subject(terms))).collect(),
            aggregates: rule.conditions.iter().filter_map(aggregate).collect(),
            support: Support::of(&rule, &states),
            copies: rule
                .actions
                .iter()
                .any(|action| matches!(&action.kind, ActionKind::Let(_, expr) if copied(expr).is_some())),
            name_hash: mix(0, FxBuildHasher.hash_one(&rule.name)),
            tests: Tests::of(&rule),
            bar: is_recorded.then(|| bar(&rule, environment)).flatten(),
            states,
            source,
            rule,
        }
    }
}

fn is_plumbing([_, attribute, _]: &[Term; 3]) -> bool {
    matches!(attribute.symbol(), Some(Symbol::GOAL | Symbol::PARENT))
}

/// Each kind, attribute, operator and `if` is a test. Variables are counted by name, so the order of conditions is no matter.
fn specificity(rule: &Rule) -> Specificity {
    let (mut tests, mut narrowing, mut seen) = (0_u16, 0_u16, FxHashSet::default());
    rule.walk_conditions(&mut |condition| {
        let (is_test, narrows) = match &condition.kind {
            ConditionKind::Element(terms) if is_plumbing(terms) => (false, false),
            ConditionKind::Element([_, attribute, value]) => {
                (attribute.symbol() != Some(Symbol::NAME), value.variable().is_none_or(|value| !seen.insert(value)))
            }
            ConditionKind::Test(_) => (true, true),
            ConditionKind::Compare(..) | ConditionKind::OneOf(..) => (false, true),
            _ => (false, false),
        };
        (tests, narrowing) = (tests.saturating_add(is_test.into()), narrowing.saturating_add(narrows.into()));
    });
    (tests, narrowing)
}

fn bar(rule: &Rule, environment: &Environment) -> Option<Bar> {
    if environment.settings().semantics.recomputes_results {
        return None;
    }
    rule.actions.iter().find_map(|action| match action.kind {
        ActionKind::Print(_) | ActionKind::Report(_) | ActionKind::Outcome { .. } | ActionKind::Learn { .. } => {
            Some(Bar::Output)
        }
        ActionKind::SuggestLike { .. } => Some(Bar::Untraceable),
        _ => action.parts().1.into_iter().any(|expr| environment.vocabulary.draws(expr)).then_some(Bar::Draw),
    })
}

impl Tests {
    fn of(rule: &Rule) -> Self {
        let mut tests = Self::default();
        rule.walk_conditions(&mut |condition| {
            tests.presence |= matches!(condition.kind, ConditionKind::Any(_));
            let Some([object, attribute, value]) = condition.as_element() else { return };
            match attribute.symbol() {
                Some(Symbol::CANDIDATE) => tests.candidate = true,
                Some(Symbol::IS_STUCK) => tests.stuck = true,
                Some(Symbol::SCORE) => tests.score = true,
                Some(Symbol::WITHIN) => {
                    (tests.within, tests.within_stuck) = (true, value == Value::from(Symbol::STUCK).into())
                }
                Some(Symbol::PARENT) => tests.within = true,
                Some(Symbol::DOING) => tests.doing |= Some(object) == rule.level,
                _ => {}
            }
        });
        // `not doing …` applies no operator.
        let is_doing = |condition: &crate::program::Condition| {
            condition.as_element().is_some_and(|[_, attribute, _]| attribute.symbol() == Some(Symbol::DOING))
        };
        let is_alternative = |condition: &crate::program::Condition| matches!(&condition.kind, ConditionKind::Any(branches) if branches.iter().all(|branch| branch.iter().any(is_doing)));
        tests.doing &= rule.conditions.iter().any(|condition| is_doing(condition) || is_alternative(condition));
        tests
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct RuleBook {
    /// A rule that has been removed stays here, so that what it did can still be explained.
    rules: Vec<(Arc<KnownRule>, bool)>,
    by_name: FxHashMap<Arc<str>, RuleId>,
    by_fingerprint: FxHashMap<u64, RuleId>,
    /// Fingerprints are taken only once something is learned.
    fingerprinted: usize,
    /// The rules that say what they were learned from.
    pub with_origins: IndexSet<RuleId, FxBuildHasher>,
    /// For each kind or attribute, the rules without origins that can add it to a subgoal's own objects.
    pub local_writers: FxHashMap<Option<Symbol>, Vec<RuleId>>,
    /// The kinds and attributes that holding rules derive; `None` is a variable one.
    pub derived: FxHashSet<Option<Symbol>>,
    /// Those that holding rules test inside `exists` or `any`.
    tested_for_presence: FxHashSet<Option<Symbol>>,
    pub tests: Tests,
}

impl std::ops::Index<RuleId> for RuleBook {
    type Output = KnownRule;

    #[inline]
    fn index(&self, rule: RuleId) -> &KnownRule {
        &self.rules[rule.index()].0
    }
}

impl RuleBook {
    pub fn insert(&mut self, known: KnownRule) -> RuleId {
        let (id, rule) = (RuleId::at(self.rules.len()), &known.rule);
        self.by_name.insert(Arc::clone(&rule.name), id);
        self.with_origins.extend((!rule.origins.is_empty()).then_some(id));
        self.tests.stuck |= known.tests.stuck;
        self.tests.within_stuck |= known.tests.within_stuck;
        self.tests.score |= known.tests.score;
        if rule.level.is_some() {
            self.index_attributes(id, &known);
        }
        self.rules.push((Arc::new(known), true));
        id
    }

    fn index_attributes(&mut self, id: RuleId, known: &KnownRule) {
        let rule = &known.rule;
        let holds = rule.persistence == Persistence::Holding;
        for (object, attribute) in written(rule) {
            self.derived.extend(holds.then_some(attribute));
            if object != Term::TOP && rule.level != Some(Term::TOP) && rule.origins.is_empty() {
                self.local_writers.entry(attribute).or_default().push(id);
            }
        }
        if holds && known.tests.presence {
            for group in rule.conditions.iter().filter(|condition| matches!(condition.kind, ConditionKind::Any(_))) {
                group.walk(&mut |condition| {
                    self.tested_for_presence.extend(condition.as_element().map(|[_, attribute, _]| attribute.symbol()))
                });
            }
        }
    }

    /// Whether a ring of support could run through a test for this attribute.
    pub fn may_be_derived(&self, attribute: Option<Symbol>) -> bool {
        !self.derived.is_empty()
            && (attribute.is_none() || self.derived.contains(&None) || self.derived.contains(&attribute))
    }

    pub fn has_rings_through_exists(&self) -> bool {
        self.tested_for_presence.iter().any(|&attribute| self.may_be_derived(attribute))
    }

    pub fn remove(&mut self, id: RuleId) {
        let (known, is_present) = &mut self.rules[id.index()];
        if std::mem::take(is_present) {
            self.by_name.remove(&known.rule.name);
            self.with_origins.swap_remove(&id);
        }
    }

    /// The rule, present or removed, if this book ever had so many.
    #[cfg(feature = "store")]
    pub fn get(&self, id: RuleId) -> Option<&KnownRule> {
        self.rules.get(id.index()).map(|(known, _)| &**known)
    }

    pub fn contains(&self, id: RuleId) -> bool {
        self.rules[id.index()].1
    }

    /// In the order in which they were added.
    pub fn ids(&self) -> impl Iterator<Item = RuleId> {
        (0..self.rules.len()).map(RuleId::at).filter(|&id| self.contains(id))
    }

    pub fn named(&self, name: &str) -> Option<RuleId> {
        self.by_name.get(name).copied()
    }

    /// The rule that this one was learned from, or else itself.
    pub fn origin(&self, id: RuleId) -> RuleId {
        self[id].rule.origins.first().and_then(|origin| self.named(origin)).unwrap_or(id)
    }

    pub fn has_all_fingerprints(&self) -> bool {
        self.fingerprinted == self.rules.len()
    }

    pub fn take_fingerprints(&mut self, environment: &Environment) {
        for id in (self.fingerprinted..self.rules.len()).map(RuleId::at) {
            let digest = fingerprint(&self[id].source, &environment.vocabulary, &environment.symbols).digest;
            if self.with_fingerprint(digest).is_none() {
                self.by_fingerprint.insert(digest, id);
            }
        }
        self.fingerprinted = self.rules.len();
    }

    pub fn with_fingerprint(&self, digest: u64) -> Option<RuleId> {
        self.by_fingerprint.get(&digest).copied().filter(|&id| self.contains(id))
    }
}

/// The object and the attribute of everything that a rule can add.
pub(super) fn written(rule: &Rule) -> impl Iterator<Item = (Term, Option<Symbol>)> {
    rule.actions.iter().filter_map(|action| match &action.kind {
        ActionKind::Create { mount, .. } => mount.map(|(state, kind)| (state, Some(kind))),
        ActionKind::Add { object, attribute, .. } | ActionKind::Set { object, attribute, .. } => {
            Some((*object, attribute.as_term().and_then(Term::symbol)))
        }
        ActionKind::SuggestLike { goal, .. } => Some((*goal, Some(Symbol::SUGGESTED))),
        ActionKind::Prefer { goal, stance: crate::program::Stance::Dismiss, .. } => {
            Some((*goal, Some(Symbol::DISMISSED)))
        }
        _ => None,
    })
}
