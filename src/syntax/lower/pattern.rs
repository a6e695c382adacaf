//! Lowering patterns to tests of single elements.

use super::Lowering;
use super::action::values;
use super::expression::relation;
use crate::program::{Condition, ConditionKind, Expr, Relation, Span, Term, Variable};
use crate::syntax::parse::{Form, Node};
use crate::syntax::report::Problem;
use crate::value::Symbol;

impl Lowering<'_> {
    pub(super) fn pattern(&mut self, node: &Node<'_>, out: &mut Vec<Condition>) {
        let (body, span) = (node.last(), node.span);
        if body.form == Form::within && !self.within(node, out) {
            return;
        }
        let object = self.pattern_object(node, out);
        match body.form {
            Form::known => {
                out.push(Condition::element(Term::FRAMES, Symbol::FRAME, object, span));
                for (attribute, value) in [(Symbol::NAME, 1), (Symbol::IS, 3)] {
                    if let Some(value) = body.parts.get(value) {
                        self.value_test(object, attribute.into(), value, value.span, out);
                    }
                }
            }
            Form::fact_pattern => {
                let scope = body.part(Form::scope);
                let (state, kind) = (self.state(scope), self.kind(&body.parts[usize::from(scope.is_some())], "a kind"));
                out.push(Condition::element(state, kind, object, span));
            }
            _ => {
                let (state, role) = self.role(body);
                out.push(Condition::element(state, role, object, span));
                let name = &body.parts[1];
                if name.form != Form::variable {
                    out.push(Condition::element(object, Symbol::NAME, self.kind(name, "an operator"), name.span));
                }
            }
        }
        if let Some(tests) = body.part(Form::tests) {
            self.tests(object, tests, out);
        }
    }

    pub(super) fn plain_pattern(&mut self, node: &Node<'_>, out: &mut Vec<Condition>) {
        let object = if let Some(name) = node.naming() { self.binder(name) } else { self.scope.anonymous() };
        out.push(Condition::element(Term::TOP, self.kind(&node.unnamed()[0], "a kind"), object, node.span));
        node.unnamed()[1..].iter().for_each(|tests| self.tests(object, tests, out));
    }

    /// `?b { … }`
    pub(super) fn about(&mut self, node: &Node<'_>, out: &mut Vec<Condition>) {
        let object = self.variable(&node.parts[0]);
        if node.last().items().next().is_none() {
            self.error("this tests nothing", node.span, "no attributes", "name an attribute, or remove the condition");
        }
        self.tests(object, node.last(), out);
    }

    fn pattern_object(&mut self, node: &Node<'_>, out: &mut Vec<Condition>) -> Variable {
        let body = node.last();
        let operator = body.part(Form::variable).filter(|_| body.form != Form::known);
        let Some(name) = operator.or(node.naming()) else { return self.scope.anonymous() };
        let object = self.binder(name);
        if let Some(alias) = operator.and(node.naming()).filter(|alias| alias.text != name.text) {
            out.push(Condition::new(ConditionKind::Let(self.binder(alias).into(), object.into()), node.span));
        }
        object
    }

    /// The state that holds a fact of the shared world, or one that is `local` or `outer`.
    pub(super) fn state(&mut self, scope: Option<&Node<'_>>) -> Term {
        match scope {
            None => Term::TOP,
            Some(scope) if scope.text == "local" => self.scope.level(),
            Some(scope) => {
                if self.scope.level.is_none() {
                    let advice = "add a `within` condition, or drop `outer` to use the shared world";
                    self.error(
                        "a rule of the top level has no `outer` level",
                        scope.span,
                        "nothing is above the top",
                        advice,
                    );
                }
                self.parent(scope.span)
            }
        }
    }

    fn parent(&mut self, span: Span) -> Term {
        let parent = self.scope.parent.unwrap_or_else(|| (self.scope.anonymous(), span));
        self.scope.parent.insert(parent).0.into()
    }

    /// The state whose operator a pattern tests, and the link between them.
    fn role(&mut self, body: &Node<'_>) -> (Term, Symbol) {
        match body.parts[0].text {
            "within" => (self.parent(body.span), Symbol::DOING),
            "candidate" if self.scope.within.is_some() => (self.parent(body.span), Symbol::CANDIDATE),
            "candidate" => (self.scope.level(), Symbol::CANDIDATE),
            "dismissed" => (self.scope.level(), Symbol::DISMISSED),
            "doing" => (self.scope.level(), Symbol::DOING),
            _ => (self.scope.level(), Symbol::SUGGESTED),
        }
    }

    /// Checks a `within`, and lowers it unless it names an operator, which is for the caller to lower.
    fn within(&mut self, node: &Node<'_>, out: &mut Vec<Condition>) -> bool {
        let body = node.last();
        if self.scope.depth > 0 {
            let advice = "`within` says which level the whole rule belongs to: write one rule for each level";
            self.error("`within` cannot stand inside a group", body.span, "inside a group", advice);
        } else if let Some(first) = self.scope.within.filter(|&first| first != body.span) {
            let problem = Problem::error("a rule can have only one `within`", body.span, "a second one");
            self.report
                .add(problem.also(first, "the first").help("a rule belongs to one level: write one rule for each"));
        }
        let Some(impasse) = body.part(Form::impasse) else { return true };
        if let Some(name) = node.naming() {
            let message = format!("`within {}` has no operator to name", impasse.text);
            self.error(message, name.span, "names nothing", "name a tied operator with `?o = candidate …`");
        }
        if impasse.text != "any" {
            out.push(Condition::element(self.scope.level(), Symbol::WITHIN, self.symbol(impasse), node.span));
        }
        false
    }

    fn tests(&mut self, object: Variable, node: &Node<'_>, out: &mut Vec<Condition>) {
        for slot in node.items() {
            let (name, value) = (&slot.parts[0], slot.last());
            if values(slot).next().is_none() {
                let advice =
                    format!("to test that it has no value, name the object and write `not ?x {{ {}: ?_ }}`", name.text);
                self.error("an empty list tests nothing", value.span, "no values", advice);
            }
            for value in values(slot) {
                let (attribute, test) = self.term(name, slot.span);
                out.extend(test);
                self.value_test(object, attribute, value, slot.span, out);
            }
        }
    }

    fn value_test(&mut self, object: Variable, attribute: Term, node: &Node<'_>, span: Span, out: &mut Vec<Condition>) {
        match node.form {
            Form::tests => {
                let inner = self.scope.anonymous();
                out.push(Condition::element(object, attribute, inner, span));
                self.tests(inner, node, out);
            }
            Form::constraint => {
                let name = node.part(Form::variable);
                let value = if let Some(name) = name { self.binder(name) } else { self.scope.anonymous() };
                let element = Condition::element(object, attribute, value, span);
                // In `age: ?a > 30, age: ?a < 40` both tests are of one element.
                let is_test_of_value = |earlier: &&Condition| matches!(earlier.kind, ConditionKind::Compare(term, ..) | ConditionKind::OneOf(term, _) if term == value.into());
                let tests = out.iter().rev().take_while(is_test_of_value).count();
                if tests == 0 || out.iter().rev().nth(tests).is_none_or(|earlier| earlier.kind != element.kind) {
                    out.push(element);
                }
                out.push(Condition::new(self.constraint(value.into(), node), span));
            }
            _ => {
                let (value, test) = self.term(node.alone(), span);
                out.push(Condition::element(object, attribute, value, span));
                out.extend(test);
            }
        }
    }

    fn constraint(&mut self, value: Term, node: &Node<'_>) -> ConditionKind {
        match node.part(Form::relation) {
            Some(sign) => ConditionKind::Compare(value, relation(sign.text), self.expression(node.last())),
            None => ConditionKind::OneOf(value, node.last().items().map(|option| self.expression(option)).collect()),
        }
    }

    /// A term for an element. What must be computed becomes a new variable, and a test of it.
    fn term(&mut self, node: &Node<'_>, span: Span) -> (Term, Option<Condition>) {
        if node.form == Form::variable {
            return (self.binder(node).into(), None);
        }
        match self.expression(node) {
            Expr::Term(term) => (term, None),
            computed => {
                let term = self.scope.anonymous().into();
                (term, Some(Condition::new(ConditionKind::Compare(term, Relation::Equal, computed), span)))
            }
        }
    }
}
