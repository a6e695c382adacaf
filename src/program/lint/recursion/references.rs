//! Which attributes can lead to an object that is also reached in another way.
//!
//! Under any other attribute there are only objects that were written out there, and those are never facts.

use rustc_hash::FxHashSet;

use crate::program::lint::with_templates;
use crate::program::{ActionKind, Declarations, Expr, Request, Rule, Term, Vocabulary};
use crate::value::Symbol;

/// `None` may be any attribute.
#[derive(Clone, Debug)]
pub(super) struct ReferringAttributes(FxHashSet<Option<Symbol>>);

impl ReferringAttributes {
    pub fn new(rules: &[&Rule], vocabulary: &Vocabulary) -> Self {
        let mut references = Self(vocabulary.references.iter().copied().map(Some).collect());
        let rules = with_templates(rules).into_iter().map(|written| written.rule);
        rules.for_each(|rule| references.read(rule));
        references
    }

    pub fn include(&self, attribute: Symbol) -> bool {
        self.0.contains(&None) || self.0.contains(&Some(attribute))
    }

    fn read(&mut self, rule: &Rule) {
        let literals: FxHashSet<_> = rule.actions.iter().filter_map(|action| rule.literal_made_by(action)).collect();
        let mut store = |attribute: &Expr, value: &Expr| {
            let may_refer = match value {
                Expr::Term(term) => term.variable().is_some_and(|variable| !literals.contains(&variable)),
                other => matches!(other, Expr::If(_) | Expr::Call(..) | Expr::Native(..)),
            };
            if may_refer {
                self.0.insert(attribute.as_term().and_then(Term::symbol));
            }
        };
        for action in &rule.actions {
            match &action.kind {
                ActionKind::Create { slots, .. } | ActionKind::Remember { slots, .. } => {
                    slots.iter().for_each(|(attribute, value)| store(attribute, value));
                }
                ActionKind::Request { request, .. } if let Request::Memorise { slots, .. } = &**request => {
                    slots.iter().for_each(|(attribute, value)| store(attribute, value));
                }
                ActionKind::Add { attribute, value, .. } => store(attribute, value),
                ActionKind::Set { attribute, values, .. } => values.iter().for_each(|value| store(attribute, value)),
                _ => {}
            }
        }
    }
}

/// Adds to the vocabulary the attributes by which declared facts refer to a fact, or share an object.
pub(crate) fn note_references(declarations: &Declarations, vocabulary: &mut Vocabulary) {
    let mut known: FxHashSet<_> = vocabulary.references.iter().copied().collect();
    for scene in &declarations.facts {
        let slots = || scene.objects.iter().flat_map(|object| &object.slots);
        let links = || slots().filter_map(|&(attribute, value)| Some((attribute, value.as_object()?.index as usize)));
        let mut ways_in: Vec<_> = scene.objects.iter().map(|object| u32::from(object.kind.is_some())).collect();
        links().for_each(|(_, target)| ways_in[target] += 1);
        let shared = links().filter(|&(_, target)| ways_in[target] > 1).filter_map(|(link, _)| link.as_symbol());
        vocabulary.references.extend(shared.filter(|&attribute| known.insert(attribute)));
    }
}
