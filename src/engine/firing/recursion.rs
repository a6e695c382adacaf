//! Refusing a `learn rule` that would close a ring through an aggregate, since the saved rules would not load.

use std::sync::Arc;

use super::Change;
use crate::arena::Handle;
use crate::engine::{Engine, Stop};
use crate::matcher::RuleId;
use crate::program::{Diagnostic, Rule, RuleGraph};

/// The graph of an agent's rules, which is kept so that learning one more does not read them all again.
#[derive(Clone, Debug)]
pub(in crate::engine) struct Surveyed {
    graph: RuleGraph,
    rules: Vec<RuleId>,
    /// How much of the rule book has been looked at.
    read: usize,
}

impl Engine {
    #[cold]
    pub(super) fn check_new_rules(&mut self) -> Result<(), Stop> {
        if !(self.rules.has_held_aggregates || self.new_rules().any(|(_, rule)| RuleGraph::is_needed_for(rule)))
            || self.new_rules().next().is_none()
        {
            return Ok(());
        }
        let mut surveyed = self.survey_rules();
        let outcome = self.try_new_rules(&mut surveyed);
        Arc::make_mut(&mut self.rules).surveyed = Some(surveyed);
        outcome
    }

    /// The rules that the wave would learn and that could be on a ring, each with the rule that writes it.
    fn new_rules(&self) -> impl Iterator<Item = (RuleId, &Rule)> {
        self.wave.members.iter().flat_map(|member| {
            self.wave.effects[member.effects.clone()].iter().filter_map(|effect| match &effect.change {
                Change::Learn(rule) if RuleGraph::covers(rule) => Some((member.rule, &**rule)),
                _ => None,
            })
        })
    }

    fn survey_rules(&mut self) -> Surveyed {
        let kept = Arc::make_mut(&mut self.rules).surveyed.take();
        let (book, vocabulary) = (&self.rules, &self.environment.vocabulary);
        let mut surveyed = kept.unwrap_or_else(|| {
            let program: Vec<_> = book.ids().map(|id| &*book[id].source).collect();
            Surveyed { graph: RuleGraph::new(&program, vocabulary), rules: Vec::new(), read: 0 }
        });
        for id in (surveyed.read..book.count()).map(RuleId::at) {
            if book.contains(id) && RuleGraph::covers(&book[id].source) {
                surveyed.graph.push(&book[id].source, vocabulary);
                surveyed.rules.push(id);
            }
        }
        surveyed.read = book.count();
        surveyed
    }

    /// Leaves the graph as it was: the wave may yet fail, and a rule that exists is not added.
    fn try_new_rules(&self, Surveyed { graph, rules, .. }: &mut Surveyed) -> Result<(), Stop> {
        let (vocabulary, mut tried) = (&self.environment.vocabulary, Vec::new());
        let found = self.new_rules().find_map(|(teacher, rule)| {
            tried.push(rule);
            let number = graph.push(rule, vocabulary);
            Some((teacher, rule, graph.ring_through(number, &self.environment.symbols)?))
        });
        tried.iter().for_each(|_| graph.pop());
        let Some((teacher, rule, ring)) = found else { return Ok(()) };
        let (teacher, name) = (&self.rules[teacher].source.name, &rule.name);
        let message = format!("in rule `{teacher}`: learning `{name}` would make recursion through an aggregate");
        let error = Diagnostic::error(message).at(&vocabulary.sources, rule.name_span, "the new rule");
        let numbered = |number: usize| match rules.get(number) {
            Some(&known) => &*self.rules[known].source,
            None => tried[number - rules.len()],
        };
        Err(Stop::Error(ring.explain(error, &numbered, vocabulary)))
    }
}
