//! Tests of what nothing supplies, which are usually misspellings.

use rustc_hash::FxHashSet;

use super::owner::{Owner, VariableOwners, has_kinds};
use super::supply::{OUTSIDE, Supply};
use super::{Spell, Warnings, Written, spelling_for, with_templates};
use crate::program::{
    ActionKind, Advice, Declarations, Diagnostic, Request, Rule, Span, Target, Term, Vocabulary, nearest, spell_kind,
};
use crate::value::{Symbol, Symbols, spell_word};

/// Warns once of each kind, attribute and operator that a rule names and nothing supplies, and of values that do
/// not fit their types.
pub(crate) fn lint(
    rules: &[&Rule],
    declarations: &Declarations,
    vocabulary: &Vocabulary,
    symbols: &Symbols,
) -> Vec<Diagnostic> {
    let rules = with_templates(rules);
    let supply = Supply::new(&rules, declarations, vocabulary, symbols);
    let mut check = SupplyCheck { supply, warnings: Warnings::new(vocabulary, symbols), told: FxHashSet::default() };
    for written in rules {
        check.rule(written);
        super::misfits::misfits(written, &mut check.warnings);
    }
    check.warnings.finish()
}

struct SupplyCheck<'a> {
    supply: Supply,
    warnings: Warnings<'a>,
    told: FxHashSet<(Option<Owner>, Symbol)>,
}

impl SupplyCheck<'_> {
    fn rule(&mut self, written: Written<'_>) {
        let owners = VariableOwners::new(written.rule, self.warnings.vocabulary);
        super::early_clock::early_reading(written, &mut self.warnings);
        let outside = self.outside(written.rule);
        written.rule.walk_conditions(&mut |condition| {
            let Some([object, link, value]) = condition.as_element() else { return };
            match (link.symbol(), owners.of(object)) {
                (Some(Symbol::NAME), owner) if owner != Some(Owner::Frame) => {
                    if let Some(name) = value.symbol() {
                        self.operator(written, name, condition.span);
                    }
                }
                (Some(Symbol::SUGGESTED | Symbol::DISMISSED), _) => {
                    self.level(written, object, owners.operator(value), condition.span)
                }
                (Some(attribute), owner) if !attribute.is_hidden() && !outside.contains(&object) => {
                    self.attribute(written, owner, attribute, condition.span);
                }
                _ => {}
            }
        });
        for action in &written.rule.actions {
            if let ActionKind::Request { request, .. } = &action.kind
                && let Request::RecallFrame { cue, .. } = &**request
            {
                for attribute in cue.iter().filter_map(|(attribute, _)| attribute.as_term()?.symbol()) {
                    self.attribute(written, Some(Owner::Frame), attribute, action.span);
                }
            }
            let ActionKind::Prefer { operator, referent, .. } = &action.kind else { continue };
            for target in std::iter::once(operator).chain(referent) {
                let Target::Described { name, slots } = target else { continue };
                self.operator(written, *name, action.span);
                for attribute in slots.iter().filter_map(|(attribute, _)| attribute.as_term()?.symbol()) {
                    self.attribute(written, Some(Owner::Operator(*name)), attribute, action.span);
                }
            }
        }
    }

    /// The objects of a Soar rule that an environment or a memory fills in.
    fn outside(&self, rule: &Rule) -> FxHashSet<Term> {
        let mut outside = FxHashSet::default();
        let is_link =
            |link: Term| link.symbol().is_some_and(|link| OUTSIDE.contains(&self.warnings.symbols.text(link)));
        let mut grew = !has_kinds(self.warnings.vocabulary);
        while std::mem::take(&mut grew) {
            rule.walk_conditions(&mut |condition| {
                if let Some([_, _, value]) =
                    condition.as_element().filter(|terms| is_link(terms[1]) || outside.contains(&terms[0]))
                {
                    grew |= outside.insert(value);
                }
            });
        }
        outside
    }

    fn attribute(&mut self, written: Written<'_>, owner: Option<Owner>, attribute: Symbol, span: Span) {
        let supply = &self.supply;
        if supply.has(owner, attribute)
            || owner.is_some_and(|owner| !supply.exists(owner))
            || !self.told.insert((owner, attribute))
        {
            return;
        }
        self.warnings.add(|warnings| {
            let text = |symbol| warnings.symbols.text(symbol);
            let name = text(attribute);
            let (message, advice) = match owner {
                Some(Owner::State) => (
                    format!("nothing supplies a fact of kind `{name}`"),
                    Advice::from(format!(
                        "if a data file or a host program supplies it, declare `input {name} {{ … }}`"
                    ))
                    .appending(format!("input {}", spell_kind(name))),
                ),
                Some(Owner::Fact(kind) | Owner::Operator(kind)) => (
                    format!("no `{}` is ever given the attribute `{name}`", text(kind)),
                    "give it in a fact or an action".into(),
                ),
                Some(Owner::Frame) => {
                    (format!("no frame has the slot `{name}`"), "give it in a `frame`, or with `remember`".into())
                }
                None => (format!("nothing supplies the attribute `{name}`"), "give it in an action".into()),
            };
            let warning = warnings.about(written, &message, warnings.narrow(span, name), "never supplied");
            let near = warnings.did_you_mean(attribute, span, spelling_for(owner), supply.attributes_of(owner));
            warning.advise(near.unwrap_or(advice))
        });
    }

    fn operator(&mut self, written: Written<'_>, name: Symbol, span: Span) {
        let (supply, owner) = (&self.supply, Owner::Operator(name));
        if supply.exists(owner) || !self.told.insert((Some(owner), Symbol::NAME)) {
            return;
        }
        self.warnings.add(|warnings| {
            let text = warnings.symbols.text(name);
            let known =
                supply.operators.keys().flatten().copied().chain([Symbol::TIE, Symbol::CONFLICT, Symbol::STUCK]);
            // The impasse `stuck` takes no quotes, and an operator of that name needs them.
            let is_impasse = nearest(text, ["stuck"]).is_some() && !supply.exists(Owner::Operator(Symbol::STUCK));
            let spell: Spell = if is_impasse { spell_word } else { spell_kind };
            let advice = warnings
                .did_you_mean(name, span, spell, known)
                .unwrap_or_else(|| format!("write a rule with the action `suggest {text}`").into());
            warnings
                .about(
                    written,
                    &format!("no rule suggests the operator `{text}`"),
                    warnings.narrow(span, text),
                    "never suggested",
                )
                .advise(advice)
        });
    }

    /// `within tie  suggested go` looks in the subgoal, though the tie is in the level above.
    fn level(&mut self, written: Written<'_>, state: Term, name: Option<Symbol>, span: Span) {
        let operators = &self.supply.operators;
        let is_choice = |[object, link, impasse]: [Term; 3]| {
            object == state
                && link == Symbol::WITHIN.into()
                && matches!(impasse.symbol(), Some(Symbol::TIE | Symbol::CONFLICT))
        };
        if !written.rule.elements().any(is_choice) {
            return;
        }
        let is_only_at_top = match name {
            Some(_) => operators.get(&name) == Some(&false) && operators.get(&None) != Some(&true),
            None => !operators.values().any(|&in_subgoal| in_subgoal),
        };
        if is_only_at_top {
            self.warnings.add(|warnings| {
                let message = "this tests an operator of the subgoal, where no rule suggests it";
                warnings
                    .about(written, message, span, "never holds")
                    .help("the operators that tie or conflict are tested with `candidate`")
            });
        }
    }
}
