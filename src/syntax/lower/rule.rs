//! Lowering a rule: its level, its column of actions, and the rules that it may learn.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Lowering;
use super::order::check_order;
use super::scope::{Scope, Site};
use crate::program::{Action, ActionKind, ChunkHeader, Condition, Persistence, Rule, Span, Term, Variable};
use crate::syntax::parse::{Form, Node};
use crate::syntax::print_rule;
use crate::syntax::report::Problem;
use crate::value::Symbol;

impl Lowering<'_> {
    pub(super) fn module(&mut self, node: &Node<'_>) {
        let name: Arc<str> = self.name(&node.parts[1]).into();
        self.vocabulary.modules.insert(Arc::clone(&name));
        for rule in node.all(Form::rule) {
            if !self.report.is_full() {
                self.rule(rule, Some(Arc::clone(&name)));
            }
        }
    }

    pub(super) fn rule(&mut self, node: &Node<'_>, module: Option<Arc<str>>) {
        let errors = self.report.error_count();
        let name = self.name(&node.parts[1]);
        self.report.rule = Some(name.clone());
        let mut rule = self.rule_body(node, &[]);
        self.report.rule = None;
        (rule.name, rule.name_span) = (name.into(), node.parts[1].span);
        if self.report.error_count() > errors {
            if node.part(Form::digest).is_some() {
                let cause = self.report.withdraw_errors(errors);
                let message = format!("chunk `{}` is out of date, and set aside", rule.name);
                self.report.add(Problem::warning(message, rule.name_span, cause));
            }
            return;
        }
        // Chunks from different runs may share a name. Each is given a free one when it is added.
        if let Some(digest) = node.part(Form::digest) {
            let digest = u32::from_str_radix(&digest.text[1..], 16).unwrap_or_default();
            rule.chunk = Some(Box::new(ChunkHeader { digest, guards: self.guards(&rule) }));
            return self.declarations.rules.push(rule);
        }
        rule.module = module;
        let Some((first, place)) =
            self.earlier(Form::rule, Arc::clone(&rule.name), rule.name_span, self.declarations.rules.len())
        else {
            return self.declarations.rules.push(rule);
        };
        let source = |rule| print_rule(rule, self.vocabulary, self.symbols);
        let earlier = &self.declarations.rules[place];
        if source(&rule) != source(earlier) || rule.module != earlier.module {
            self.declared_twice("different rules", &node.parts[1], first);
        }
    }

    pub fn mark_chunks_without_digests(&mut self) {
        for rule in &mut self.declarations.rules {
            if rule.is_chunk_without_digest(|origin| self.declared.contains_key(&(Form::rule, origin.into()))) {
                rule.chunk = Some(Box::default());
            }
        }
    }

    /// The conditions of a chunk that have a comment on the rule that they keep out.
    fn guards(&self, chunk: &Rule) -> Vec<(usize, Arc<str>)> {
        let guard = |(place, condition): (usize, &Condition)| {
            let rest = Span { start: condition.span.end, ..chunk.span };
            let comment = self.vocabulary.sources.excerpt(rest)?.lines().next()?.trim();
            Some((place, comment.strip_prefix(ChunkHeader::GUARD_COMMENT)?.into()))
        };
        chunk.conditions.iter().enumerate().filter_map(guard).collect()
    }

    pub(super) fn nameless_rule(&mut self, node: &Node<'_>) {
        let rule = self.rule_body(node, &[]);
        self.declarations.rules.push(Rule { name_span: node.span, ..rule });
    }

    /// `learn rule`. Every variable in sight is filled in.
    pub(super) fn template(&mut self, node: &Node<'_>) -> ActionKind {
        let name = self.expression(&node.parts[2]);
        if let Some(digest) = node.part(Form::digest) {
            self.error("only a chunk has a digest", digest.span, "a digest", "remove it: `learn rule` makes no chunk");
        }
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

    /// Lowers a rule, a template, a query or a command, in a scope that starts with the captured variables.
    fn rule_body(&mut self, node: &Node<'_>, captured: &[&str]) -> Rule {
        let outer = std::mem::replace(&mut self.scope, Scope { site: Site::Condition, ..Scope::default() });
        let mut given = captured.iter().map(|name| self.scope.declare(name)).collect::<FxHashSet<_>>();
        node.parts.iter().for_each(|part| self.scope.note_hidden(part, None));
        let mut rule = Rule { span: node.span, ..Rule::new("", self.persistence(node)) };
        rule.origins = node.all(Form::origins).flat_map(Node::items).map(|name| self.name(name).into()).collect();
        rule.conditions.reserve(3 * conditions(node).count());
        self.choose_level(node);
        self.declare_binders(conditions(node));
        conditions(node).for_each(|condition| self.condition(condition, &mut rule.conditions));
        rule.priority = node.part(Form::priority).map(|priority| self.expression(priority.last()));
        self.scope.site = Site::Action;
        if let Some(takes) = node.part(Form::takes) {
            let action = self.takes(takes, rule.persistence);
            rule.actions.push(action);
        }
        actions(node).for_each(|action| self.action(action.last(), &mut rule.actions));
        if let Some(level) = self.scope.level {
            let goal =
                Condition::element(Term::GOALS, Symbol::GOAL, level, self.scope.within.unwrap_or(node.parts[0].span));
            let parent =
                self.scope.parent.map(|(parent, span)| Condition::element(level, Symbol::PARENT, parent, span));
            rule.conditions.splice(..0, std::iter::once(goal).chain(parent));
        }
        check_order(self, &rule.conditions, &mut given);
        rule.level = Some(self.scope.level());
        rule.variables = std::mem::replace(&mut self.scope, outer).names;
        rule.conditions.shrink_to_fit();
        rule.actions.shrink_to_fit();
        rule.renumber();
        rule
    }

    fn takes(&mut self, node: &Node<'_>, persistence: Persistence) -> Action {
        if persistence == Persistence::Holding {
            let advice = "give the time to a lasting rule, such as the one that applies an operator";
            self.error("a rule that holds takes no time", node.span, "its actions hold while it matches", advice);
        }
        Action::new(ActionKind::Takes(self.expression(node.last())), node.span)
    }

    fn choose_level(&mut self, rule: &Node<'_>) {
        let patterns = || conditions(rule).filter(|condition| condition.parts.len() == 1).map(Node::last);
        self.scope.within = patterns().find_map(|pattern| pattern.part(Form::within)).map(|within| within.span);
        // A query has no level of its own, so it looks for a local fact in all of them.
        let asks_for_local =
            rule.form == Form::query && patterns().any(|pattern| pattern.last().part(Form::scope).is_some());
        if self.scope.within.is_some() || asks_for_local || conditions(rule).any(tests_operator) {
            self.scope.level = Some(self.scope.anonymous());
        }
    }

    fn persistence(&mut self, rule: &Node<'_>) -> Persistence {
        let mut all = Vec::new();
        actions(rule).for_each(|action| collect_verbs(action.last(), &mut all));
        let verbs = || all.iter().copied();
        let holds = |verb: &&Node<'_>| {
            matches!(verb.text, "derive" | "suggest" | "dismiss" | "prefer" | "avoid" | "either" | "score")
        };
        let Some(holding) = verbs().find(holds) else { return Persistence::Lasting };
        if let Some(search) = verbs().find(|verb| verb.form == Form::FOR) {
            let problem = Problem::error("only a lasting rule can have `for { … }`", search.span, "this looks once");
            let problem = problem.also(holding.span, "this holds only while the rule matches");
            self.report.add(problem.help("put the conditions before `then`: the rule then acts for each match"));
        } else if let Some(lasting) = verbs().find(|verb| !holds(verb) && !matches!(verb.text, "print" | "let")) {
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

fn conditions<'n, 't>(rule: &'n Node<'t>) -> impl Iterator<Item = &'n Node<'t>> {
    rule.part(Form::when).unwrap_or(rule).all(Form::condition)
}

fn actions<'n, 't>(rule: &'n Node<'t>) -> impl Iterator<Item = &'n Node<'t>> {
    rule.part(Form::then).unwrap_or(rule).all(Form::action)
}

/// The first word of an action, or those of the actions in its blocks, with the `for` of a `for { … }`.
fn collect_verbs<'n>(action: &'n Node<'n>, verbs: &mut Vec<&'n Node<'n>>) {
    if !matches!(action.form, Form::branching | Form::repetition) {
        return verbs.push(action.unnamed().first().unwrap_or(action));
    }
    verbs.extend(action.part(Form::FOR));
    let inner = action.all(Form::block).flat_map(|block| block.all(Form::action));
    inner.for_each(|inner| collect_verbs(inner.last(), verbs));
}

/// Whether an operator or `stuck` is tested outside every negation and aggregate.
fn tests_operator(node: &Node<'_>) -> bool {
    match node.form {
        Form::operator_pattern | Form::STUCK => true,
        Form::condition | Form::pattern | Form::group | Form::alternatives => {
            node.part(Form::NOT).is_none() && node.parts.iter().any(tests_operator)
        }
        _ => false,
    }
}

fn mentions<'t>(node: &Node<'t>, names: &mut Vec<&'t str>) {
    if node.form == Form::variable {
        names.push(node.name());
    }
    node.parts.iter().for_each(|part| mentions(part, names));
}
