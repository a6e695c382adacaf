//! Lowering a rule: its level, its column of actions, and the rules that it may learn.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Lowering;
use super::scope::{Place, Scope};
use crate::program::{ActionKind, Condition, Persistence, Rule, Term, Variable};
use crate::syntax::parse::{Form, Node};
use crate::syntax::print_rule;
use crate::syntax::report::Problem;
use crate::value::Symbol;

impl Lowering<'_> {
    pub(super) fn rule(&mut self, node: &Node<'_>) {
        let errors = self.report.error_count();
        let name = self.name(&node.parts[1]);
        self.report.rule = Some(name.clone());
        let mut rule = self.rule_body(node, &[]);
        self.report.rule = None;
        (rule.name, rule.name_span) = (name.into(), node.parts[1].span);
        if self.report.error_count() > errors {
            return;
        }
        let Some((first, place)) =
            self.earlier(Form::rule, Arc::clone(&rule.name), rule.name_span, self.declarations.rules.len())
        else {
            return self.declarations.rules.push(rule);
        };
        let source = |rule| print_rule(rule, self.vocabulary, self.symbols);
        if source(&rule) != source(&self.declarations.rules[place]) {
            self.declared_twice("different rules", &node.parts[1], first);
        }
    }

    /// `learn rule`. Every variable in sight is filled in.
    pub(super) fn template(&mut self, node: &Node<'_>) -> ActionKind {
        let name = self.expression(&node.parts[2]);
        let mut mentioned = Vec::new();
        mentions(node, &mut mentioned);
        mentioned.retain(|name| self.scope.visible.contains_key(*name));
        mentioned.sort_unstable();
        mentioned.dedup();
        let template = self.rule_body(node, &mentioned);
        let capture = |(place, name)| Some((Variable(place as u32), *self.scope.visible.get(name)?));
        let captures = template.variables.iter().enumerate().filter_map(capture).collect();
        ActionKind::Learn { name, template: Arc::new(Rule { name_span: node.parts[2].span, ..template }), captures }
    }

    /// Lowers a rule or a template, in a scope that starts with the captured variables.
    fn rule_body(&mut self, node: &Node<'_>, captured: &[&str]) -> Rule {
        let outer = std::mem::replace(&mut self.scope, Scope { place: Place::Condition, ..Scope::default() });
        let mut given = captured.iter().map(|name| self.scope.declare(name)).collect::<FxHashSet<_>>();
        node.parts.iter().for_each(|part| self.scope.note_hidden(part, None));
        let mut rule = Rule { span: node.span, ..Rule::new("", self.persistence(node)) };
        rule.origins = node.all(Form::origins).flat_map(Node::items).map(|name| self.name(name).into()).collect();
        let conditions = || node.all(Form::when).flat_map(Node::items);
        rule.conditions.reserve(3 * conditions().count());
        self.choose_level(node);
        self.declare_binders(conditions());
        conditions().for_each(|condition| self.condition(condition, &mut rule.conditions));
        rule.priority = node.part(Form::priority).map(|priority| self.expression(priority.last()));
        self.scope.place = Place::Action;
        node.all(Form::then).flat_map(Node::items).for_each(|action| self.action(action.last(), &mut rule.actions));
        if let Some(level) = self.scope.level {
            let goal =
                Condition::element(Term::GOALS, Symbol::GOAL, level, self.scope.within.unwrap_or(node.parts[0].span));
            let parent =
                self.scope.parent.map(|(parent, span)| Condition::element(level, Symbol::PARENT, parent, span));
            rule.conditions.splice(..0, std::iter::once(goal).chain(parent));
        }
        self.check_order(&rule.conditions, &mut given);
        rule.level = Some(self.scope.level());
        rule.variables = std::mem::replace(&mut self.scope, outer).names;
        rule.conditions.shrink_to_fit();
        rule.renumber();
        rule
    }

    fn choose_level(&mut self, rule: &Node<'_>) {
        let Some(when) = rule.part(Form::when) else { return };
        let within = when
            .items()
            .filter(|condition| condition.parts.len() == 1)
            .find_map(|condition| condition.last().part(Form::within));
        self.scope.within = within.map(|within| within.span);
        if within.is_some() || tests_operator(when) {
            self.scope.level = Some(self.scope.anonymous());
        }
    }

    fn persistence(&mut self, rule: &Node<'_>) -> Persistence {
        let verbs = || rule.all(Form::then).flat_map(Node::items).map(|action| verb(action.last()));
        let holds = |verb: &&Node<'_>| {
            matches!(verb.text, "derive" | "suggest" | "dismiss" | "prefer" | "avoid" | "either" | "score")
        };
        let Some(holding) = verbs().find(holds) else { return Persistence::Lasting };
        if let Some(lasting) = verbs().find(|verb| !holds(verb) && !matches!(verb.text, "print" | "let")) {
            let (held, lasts) = (holding.text, lasting.text);
            let problem = Problem::error(
                format!("`{held}` and `{lasts}` cannot be mixed in one rule"),
                lasting.span,
                "this lasts",
            )
            .also(holding.span, "this holds only while the rule matches")
            .help(format!("split it into two rules with the same conditions: one to `{held}`, and one to `{lasts}`"));
            let advice =
                format!("if `{lasts}` carries out the operator, give its rule the condition `doing …` instead");
            self.report.add(problem.maybe_help((held == "suggest").then_some(advice)));
        }
        Persistence::Holding
    }
}

fn verb<'n>(action: &'n Node<'n>) -> &'n Node<'n> {
    action.unnamed().first().unwrap_or(action)
}

/// Whether an operator or `stuck` is tested outside every negation and aggregate.
fn tests_operator(node: &Node<'_>) -> bool {
    match node.form {
        Form::operator_pattern | Form::STUCK => true,
        Form::when | Form::condition | Form::pattern | Form::group | Form::alternatives => {
            node.part(Form::NOT).is_none() && node.parts.iter().any(tests_operator)
        }
        _ => false,
    }
}

fn mentions<'t>(node: &Node<'t>, names: &mut Vec<&'t str>) {
    names.extend((node.form == Form::variable).then(|| node.name()));
    node.parts.iter().for_each(|part| mentions(part, names));
}
