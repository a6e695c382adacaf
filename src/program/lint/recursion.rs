//! Refusing recursion through an aggregate, which has no settled value.
//!
//! Holding rules and what they read and write form a graph. An aggregate is recursive if what it reads lies in the
//! same strongly connected component as its rule.

use std::collections::VecDeque;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::owner::{Owner, Owners};
use crate::program::{
    ActionKind, Condition, ConditionKind, Diagnostic, Persistence, Rule, Span, Stance, Target, Term, Vocabulary,
};
use crate::value::Symbol;

/// What is read or written: an attribute of an owner, where `None` may be any.
#[derive(Clone, Copy)]
struct Access {
    /// Whether it is a fact of the rule's own subgoal.
    is_local: bool,
    owner: Option<Owner>,
    attribute: Option<Symbol>,
}

/// Where a writer meets a reader. The hubs keep the graph linear when one side may be anything.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Meeting<T> {
    Exactly(T),
    ReadAsAny,
    WrittenAsAny,
}

fn meetings<T: Copy>(part: Option<T>, is_read: bool) -> impl Iterator<Item = Meeting<T>> + Clone {
    let pair = match (part, is_read) {
        (Some(known), true) => [Some(Meeting::Exactly(known)), Some(Meeting::WrittenAsAny)],
        (Some(known), false) => [Some(Meeting::Exactly(known)), Some(Meeting::ReadAsAny)],
        (None, true) => [Some(Meeting::ReadAsAny), Some(Meeting::WrittenAsAny)],
        (None, false) => [Some(Meeting::WrittenAsAny), None],
    };
    pair.into_iter().flatten()
}

/// The rules come first among the nodes, then the meetings.
#[derive(Default)]
struct Graph {
    rule_count: usize,
    meetings: IndexSet<(bool, Meeting<Owner>, Meeting<Symbol>), FxBuildHasher>,
    edges: Vec<(usize, usize)>,
    /// Edges into a rule through an aggregate, with its place.
    aggregated: Vec<(usize, usize, Span)>,
}

/// An error for each rule whose aggregate or `score of` depends on what the rule itself holds.
pub(crate) fn check_recursion(rules: &[Rule], vocabulary: &Vocabulary) -> Vec<Diagnostic> {
    const MOST_ERRORS: usize = 10;
    // A learned rule only repeats what its subgoal did, and has to load again, though it may seem to close a ring.
    let counts = |rule: &&Rule| rule.persistence == Persistence::Holding && rule.origins.is_empty();
    let rules: Vec<_> = rules.iter().filter(counts).collect();
    let mut aggregates = false;
    rules.iter().for_each(|rule| rule.walk_conditions(&mut |condition| aggregates |= is_aggregate(condition)));
    if !aggregates {
        return Vec::new();
    }
    let mut graph = Graph { rule_count: rules.len(), ..Graph::default() };
    for (place, rule) in rules.iter().enumerate() {
        let owners = Owners::new(rule, vocabulary);
        graph.read(place, rule, &rule.conditions, &owners, None);
        graph.write(place, rule, &owners);
    }
    let next = graph.neighbours(|edge| edge);
    let component = components(&next, &graph.neighbours(|(from, to)| (to, from)));
    graph.aggregated.retain(|&(from, rule, _)| component[from] == component[rule]);
    graph.aggregated.dedup_by_key(|(_, rule, _)| *rule);
    let describe = |&(from, rule, span): &(usize, usize, Span)| {
        let others: Vec<_> = path(&next, rule, from).into_iter().filter_map(|node| rules.get(node).copied()).collect();
        explain(rules[rule], span, &others, vocabulary)
    };
    graph.aggregated.iter().take(MOST_ERRORS).map(describe).collect()
}

fn explain(rule: &Rule, span: Span, others: &[&Rule], vocabulary: &Vocabulary) -> Diagnostic {
    const MOST_SHOWN: usize = 5;
    let message =
        format!("in rule `{}`: recursion through an aggregate, whose value would depend on itself", rule.name);
    let error =
        Diagnostic::error(message).at(&vocabulary.sources, span, "this sums up what the rule's own actions lead to");
    let through =
        |error: Diagnostic, other: &&Rule| error.at(&vocabulary.sources, other.name_span, "by way of this rule");
    others
        .iter()
        .take(MOST_SHOWN)
        .fold(error, through)
        .help("put the result in another kind or attribute, or store it with `add` or `set`")
}

fn is_aggregate(condition: &Condition) -> bool {
    matches!(condition.kind, ConditionKind::Aggregate { .. })
        || condition.as_element().is_some_and(|[_, link, _]| link == Symbol::SCORE.into())
}

/// Being suggested, being dismissed and having a score count as attributes of an operator.
fn of_operator(name: Option<Symbol>, role: Symbol) -> Access {
    Access { is_local: false, owner: name.map(Owner::Operator), attribute: Some(role) }
}

/// `None` for an `outer` fact: what flows upwards or downwards cannot come round at one level.
fn of_object(object: Term, attribute: Option<Symbol>, rule: &Rule, owners: &Owners) -> Option<Access> {
    let owner = owners.of(object);
    let is_local = owner == Some(Owner::State) && object != Term::TOP;
    (!is_local || Some(object) == rule.level).then_some(Access { is_local, owner, attribute })
}

impl Graph {
    /// The architecture's attributes and a state's kinds meet no wildcard for an ordinary attribute.
    fn nodes(&mut self, access: Access, is_read: bool) -> Vec<usize> {
        let is_kind = access.owner == Some(Owner::State);
        let is_exact = is_kind || access.attribute.is_some_and(Symbol::is_hidden);
        let attributes = meetings(access.attribute, is_read).take(if is_exact { 1 } else { 2 });
        meetings(access.owner, is_read)
            .take(if is_kind { 1 } else { 2 })
            .flat_map(|owner| attributes.clone().map(move |attribute| (access.is_local, owner, attribute)))
            .map(|meeting| self.rule_count + self.meetings.insert_full(meeting).0)
            .collect()
    }

    fn read(&mut self, place: usize, rule: &Rule, conditions: &[Condition], owners: &Owners, aggregate: Option<Span>) {
        for condition in conditions {
            let aggregate = aggregate.or(is_aggregate(condition).then_some(condition.span));
            condition.branches().iter().for_each(|branch| self.read(place, rule, branch, owners, aggregate));
            let Some([object, link, value]) = condition.as_element() else { continue };
            let access = match link.symbol() {
                Some(role @ (Symbol::SUGGESTED | Symbol::DISMISSED)) => Some(of_operator(owners.operator(value), role)),
                Some(Symbol::SCORE) => Some(of_operator(owners.operator(object), Symbol::SCORE)),
                Some(hidden) if hidden.is_hidden() => None,
                attribute => of_object(object, attribute, rule, owners),
            };
            for node in access.map(|access| self.nodes(access, true)).unwrap_or_default() {
                self.edges.push((node, place));
                self.aggregated.extend(aggregate.map(|span| (node, place, span)));
            }
        }
    }

    fn write(&mut self, place: usize, rule: &Rule, owners: &Owners) {
        let name = |target: &Target| match target {
            Target::Value(value) => value.as_term().and_then(|term| owners.operator(term)),
            Target::Described { name, .. } => Some(*name),
        };
        for action in &rule.actions {
            let access = match &action.kind {
                ActionKind::Create { variable, mount: Some((_, Symbol::SUGGESTED)), .. } => {
                    Some(of_operator(owners.operator((*variable).into()), Symbol::SUGGESTED))
                }
                ActionKind::SuggestLike { operator, .. } => {
                    Some(of_operator(name(&Target::Value(operator.clone())), Symbol::SUGGESTED))
                }
                ActionKind::Prefer { stance: Stance::Dismiss, operator, .. } => {
                    Some(of_operator(name(operator), Symbol::DISMISSED))
                }
                ActionKind::Prefer { stance: Stance::Score, operator, .. } => {
                    Some(of_operator(name(operator), Symbol::SCORE))
                }
                ActionKind::Create { mount: Some((state, kind)), .. } => of_object(*state, Some(*kind), rule, owners),
                ActionKind::Add { object, attribute, .. } => {
                    of_object(*object, attribute.as_term().and_then(Term::symbol), rule, owners)
                }
                _ => None,
            };
            let nodes = access.map(|access| self.nodes(access, false)).unwrap_or_default();
            self.edges.extend(nodes.into_iter().map(|node| (place, node)));
        }
    }

    fn neighbours(&self, direct: impl Fn((usize, usize)) -> (usize, usize)) -> Vec<Vec<usize>> {
        let mut neighbours = vec![Vec::new(); self.rule_count + self.meetings.len()];
        self.edges.iter().map(|&edge| direct(edge)).for_each(|(from, to)| neighbours[from].push(to));
        neighbours
    }
}

/// Labels each node with its strongly connected component, by Kosaraju's two searches.
fn components(next: &[Vec<usize>], previous: &[Vec<usize>]) -> Vec<Option<usize>> {
    let (mut seen, mut finished) = (vec![false; next.len()], Vec::new());
    let mut pending: Vec<_> = (0..next.len()).map(|node| (node, false)).collect();
    while let Some((node, is_finished)) = pending.pop() {
        if is_finished {
            finished.push(node);
        } else if !std::mem::replace(&mut seen[node], true) {
            pending.push((node, true));
            pending.extend(next[node].iter().map(|&later| (later, false)));
        }
    }
    let mut component = vec![None; next.len()];
    let mut pending: Vec<_> = finished.into_iter().map(|node| (node, node)).collect();
    while let Some((node, root)) = pending.pop() {
        if component[node].is_none() {
            component[node] = Some(root);
            pending.extend(previous[node].iter().map(|&earlier| (earlier, root)));
        }
    }
    component
}

/// The nodes of a shortest way, without its start.
fn path(next: &[Vec<usize>], start: usize, end: usize) -> Vec<usize> {
    let mut came_from = FxHashMap::default();
    let mut pending = VecDeque::from([(start, start)]);
    while let Some((node, from)) = pending.pop_front() {
        if let std::collections::hash_map::Entry::Vacant(entry) = came_from.entry(node) {
            entry.insert(from);
            pending.extend(next[node].iter().map(|&later| (later, node)));
        }
    }
    let backwards = std::iter::successors(Some(end), |node| came_from.get(node).copied());
    let mut path: Vec<_> = backwards.take_while(|&node| node != start).collect();
    path.reverse();
    path
}
