//! What a rule's actions can make, for finding the rules that could have made something.

use super::Inspector;
use crate::program::{Action, ActionKind, Expr, Rule, Term};
use crate::value::{Fact, Symbol, Value};

/// What a rule's actions can make: an operator or a fact, its name, and its attributes.
pub(super) struct Product<'r> {
    pub is_operator: bool,
    /// The place of its action.
    pub action: usize,
    name: Option<Term>,
    slots: Vec<(&'r Expr, &'r Expr)>,
}

pub(super) fn products(rule: &Rule) -> impl Iterator<Item = Product<'_>> {
    rule.actions.iter().enumerate().filter_map(|(action, own)| match &own.kind {
        ActionKind::Create { mount: Some((_, kind)), slots, .. } => {
            let (is_operator, slots) =
                (*kind == Symbol::SUGGESTED, slots.iter().map(|(attribute, value)| (attribute, value)));
            let name = if is_operator { slots.clone().next()?.1.as_term() } else { Some((*kind).into()) };
            Some(Product { is_operator, action, name, slots: slots.skip(is_operator.into()).collect() })
        }
        ActionKind::Request { answer: Some((_, kind)), .. } => {
            Some(Product { action, is_operator: false, name: Some((*kind).into()), slots: Vec::new() })
        }
        // Soar proposes an object, and gives it its attributes in other actions.
        ActionKind::Add { attribute, value, .. }
            if rule.level.is_none() && attribute.as_term() == Some(Symbol::OPERATOR.into()) =>
        {
            let slots = rule.actions.iter().filter_map(|other| match &other.kind {
                ActionKind::Add { object, attribute, value: own } if Some(*object) == value.as_term() => {
                    Some((attribute, own))
                }
                _ => None,
            });
            Some(Product { is_operator: true, action, name: None, slots: slots.collect() })
        }
        _ => None,
    })
}

impl Inspector<'_> {
    /// The `if` and `for` around a product's action, the outermost first, in words.
    pub(super) fn provisos(&self, rule: &Rule, product: &Product<'_>) -> Vec<String> {
        let ends = rule.block_ends().unwrap_or_default();
        let around = rule.actions.iter().zip(ends).take(product.action).filter(|&(_, end)| end > product.action);
        let proviso = |(opener, _): (&Action, usize)| match opener.kind {
            ActionKind::If(_) => format!("only if {}", self.excerpt(opener.span)),
            ActionKind::ElseIf(_) => format!("only if {}, and no earlier branch is taken", self.excerpt(opener.span)),
            ActionKind::Else => "only in the `else` of an `if`".to_owned(),
            _ => format!("only {}", self.excerpt(opener.span)),
        };
        around.map(proviso).collect()
    }

    pub(super) fn name_of(&self, product: &Product<'_>) -> Option<Term> {
        product.name.or_else(|| self.values_of(product, "name").next()?.as_term())
    }

    fn values_of<'r>(&self, product: &Product<'r>, attribute: &str) -> impl Iterator<Item = &'r Expr> {
        let attribute = self.environment.symbols.find(attribute).map(Term::from);
        product
            .slots
            .iter()
            .filter(move |(own, _)| attribute.is_some() && own.as_term() == attribute)
            .map(|(_, value)| *value)
    }

    /// The bindings under which a product would be what is wanted. `None` if it never is.
    pub(super) fn seed(&mut self, rule: &Rule, product: &Product<'_>, wanted: &Fact) -> Option<Vec<Value>> {
        let name = self.environment.symbols.find(wanted.kind())?;
        let mut seed = vec![Value::UNBOUND; rule.variables.len()];
        self.name_of(product).filter(|&own| own == name.into())?;
        for (attribute, datum) in wanted.attributes() {
            let Some(value) = datum.to_value(&mut self.environment.symbols) else { continue };
            let could_be = |given: &&Expr| !matches!(given.as_term(), Some(Term::Constant(own)) if own != value);
            let given = self.values_of(product, attribute).find(could_be)?;
            if let Some(variable) = given.as_term().and_then(Term::variable) {
                seed[variable.index()] = value;
            }
        }
        Some(seed)
    }
}
