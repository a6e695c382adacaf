//! What a program's rules look for in data.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{Names, skeleton};
use super::number::plain_number;
use crate::program::{ConditionKind, Expr, Relation, Rule, Term, Vocabulary};
use crate::value::Symbols;

#[derive(Default)]
pub(super) struct Wanted {
    pub names: Names,
    /// The kinds and attributes that a rule tests or `input` declares.
    attributes: FxHashSet<(Rc<str>, Rc<str>)>,
    /// The kinds and attributes that some rule compares with a number, and whether by size.
    numbers: FxHashMap<(Rc<str>, Rc<str>), bool>,
}

impl Wanted {
    pub fn new(rules: &[Rule], vocabulary: &Vocabulary, symbols: &Symbols) -> Self {
        let mut wanted = Self::default();
        let declared = vocabulary.inputs.iter().flat_map(|input| input.attributes.iter().chain([&input.kind]));
        declared.for_each(|name| wanted.names.expect(symbols.text(*name)));
        for input in &vocabulary.inputs {
            let pair = |name: &_| (symbols.text(input.kind).into(), symbols.text(*name).into());
            wanted.attributes.extend(input.attributes.iter().map(pair));
        }
        rules.iter().for_each(|rule| wanted.note(rule, vocabulary, symbols));
        wanted
    }

    fn note(&mut self, rule: &Rule, vocabulary: &Vocabulary, symbols: &Symbols) {
        let is_number = |expr: &Expr| match expr {
            Expr::Term(Term::Constant(value)) => value.as_float().is_some(),
            Expr::Parameter(place) => vocabulary.parameters[*place as usize].as_float().is_some(),
            _ => false,
        };
        let (mut elements, mut compared) = (Vec::new(), FxHashMap::default());
        rule.walk_conditions(&mut |condition| match &condition.kind {
            ConditionKind::Element([object, attribute, value]) => {
                let name = attribute.symbol().filter(|name| !name.is_hidden());
                elements.extend(name.map(|name| (*object, symbols.text(name), *value)));
            }
            ConditionKind::Compare(term, relation, expr) if is_number(expr) => {
                *compared.entry(*term).or_default() |= !matches!(relation, Relation::Equal | Relation::NotEqual);
            }
            _ => {}
        });
        let facts = elements.iter().filter(|(object, ..)| *object == Term::TOP);
        let kinds: FxHashMap<_, _> = facts.map(|(_, kind, fact)| (*fact, *kind)).collect();
        for (object, attribute, value) in elements {
            self.names.expect(attribute);
            self.attributes.extend(kinds.get(&object).map(|&kind| (kind.into(), attribute.into())));
            let by_size = compared.get(&value).copied().or(is_number(&Expr::Term(value)).then_some(false));
            if let (Some(kind), Some(by_size)) = (kinds.get(&object), by_size) {
                *self.numbers.entry(((*kind).into(), attribute.into())).or_default() |= by_size;
            }
        }
    }

    /// Whether the program looks for an attribute of this name, in any spelling, in facts of this kind.
    pub fn has_attribute(&self, kind: &str, name: &str) -> bool {
        let name = skeleton(name);
        self.attributes.iter().any(|(own_kind, attribute)| **own_kind == *kind && skeleton(attribute) == name)
    }

    /// Whether this text looks meant as the number that a rule wants. It says so once for each attribute.
    pub fn misses_number(&mut self, kind: &Rc<str>, attribute: &Rc<str>, text: &str) -> bool {
        if self.numbers.is_empty() || !text.contains(char::is_numeric) {
            return false;
        }
        let key = (Rc::clone(kind), Rc::clone(attribute));
        let missed = self.numbers.get(&key).is_some_and(|by_size| *by_size || plain_number(text).is_some());
        missed && self.numbers.remove(&key).is_some()
    }
}
