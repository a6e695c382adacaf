//! Warnings that are worth a look while writing a program, but not at every run.

use rustc_hash::FxHashSet;

use super::contradiction::contradiction;
use super::owner::{Owner, VariableOwners, has_kinds};
use super::supply::Supply;
use super::{Warnings, Written, aggregates, is_wordlike, runaway, twins, unread, with_templates};
use crate::program::{
    ActionKind, Advice, Condition, Declarations, Diagnostic, FunctionBody, Rule, Span, Variable, Vocabulary, nearest,
};
use crate::value::{Symbol, Symbols, spell_word};

/// Warns of what loads and runs, but seldom does what its author meant. `docs/language.md` lists the warnings.
pub(crate) fn review(
    outermost: &[&Rule],
    declarations: &Declarations,
    vocabulary: &Vocabulary,
    symbols: &Symbols,
) -> Vec<Diagnostic> {
    let rules = with_templates(outermost);
    let supply = Supply::new(&rules, declarations, vocabulary, symbols);
    let mut applied = applied_operators(&rules, vocabulary);
    let mut warnings = Warnings::new(vocabulary, symbols);
    let mut doubted = FxHashSet::default();
    for &written in &rules {
        let owners = VariableOwners::new(written.rule, vocabulary);
        unapplied(written, &owners, &mut applied, &mut warnings);
        misspelt_values(written, &owners, &supply, &mut doubted, &mut warnings);
        if let Some([first, second]) = contradiction(written.rule, &owners, symbols) {
            warnings.add(|warnings| {
                let message = "these conditions can never all hold, so the rule never matches";
                let warning = warnings.about(
                    written,
                    message,
                    second,
                    if first == second { "this never holds" } else { "this cannot hold" },
                );
                if first == second { warning } else { warning.at(&vocabulary.sources, first, "while this does") }
            });
        }
    }
    // A learned rule is not its reader's to tidy, and Soar has no other way to write "any value".
    if has_kinds(vocabulary) {
        let own: Vec<_> = outermost.iter().copied().filter(|rule| rule.origins.is_empty()).collect();
        own.iter().for_each(|rule| lone_variables(Written { name: &rule.name, rule }, &[], &mut warnings));
        let own = with_templates(&own);
        own.iter().for_each(|&written| aggregates::fixed_operands(written, &mut warnings));
        twins::twins(&own, declarations, &mut warnings);
        unread::misspelt_names(&rules, declarations, &supply, &mut warnings);
        runaway::runaways(&rules, &mut warnings);
    }
    warnings.finish()
}

/// The operators that some rule tests with `doing` or `within`; `None` is any operator.
fn applied_operators(rules: &[Written<'_>], vocabulary: &Vocabulary) -> FxHashSet<Option<Symbol>> {
    let mut applied = FxHashSet::default();
    for Written { rule, .. } in rules {
        let owners = VariableOwners::new(rule, vocabulary);
        rule.walk_conditions(&mut |condition| {
            let doing = condition.as_element().filter(|[_, role, _]| *role == Symbol::DOING.into());
            applied.extend(doing.map(|[.., operator]| owners.operator(operator)));
        });
    }
    // A program that a host feeds may leave the host to apply what it chooses.
    let has_host = vocabulary.functions.values().any(|function| matches!(function.body, FunctionBody::Input(_)));
    if has_host || applied.is_empty() && !vocabulary.inputs.is_empty() {
        applied.insert(None);
    }
    applied
}

fn unapplied(
    written: Written<'_>,
    owners: &VariableOwners,
    applied: &mut FxHashSet<Option<Symbol>>,
    warnings: &mut Warnings<'_>,
) {
    for action in &written.rule.actions {
        let Some(name) = action.binds().and_then(|variable| owners.operator(variable.into())) else { continue };
        if !applied.contains(&None) && applied.insert(Some(name)) {
            warnings.add(|warnings| {
                let name = warnings.symbols.text(name);
                warnings
                    .about(written, &format!("no rule applies the operator `{name}`"), warnings.narrow(action.span, name), "suggested here")
                    .help(format!("if it is chosen the run will stop at an impasse: write a rule with the condition `doing {name}`"))
            });
        }
    }
}

/// A value that is never supplied may be waiting for other facts, so only one that is near another draws a warning.
fn misspelt_values(
    written: Written<'_>,
    owners: &VariableOwners,
    supply: &Supply,
    doubted: &mut FxHashSet<(Owner, Symbol, Symbol)>,
    warnings: &mut Warnings<'_>,
) {
    const MOST_DOUBTED: usize = 200;
    written.rule.walk_conditions(&mut |condition| {
        let Some([object, attribute, value]) = condition.as_element() else { return };
        let (Some(owner), Some(attribute), Some(value)) = (owners.of(object), attribute.symbol(), value.symbol())
        else {
            return;
        };
        let is_supplied =
            supply.values(owner, attribute).any(|values| values.contains(&None) || values.contains(&Some(value)));
        let text = warnings.symbols.text(value);
        if attribute.is_hidden()
            || is_supplied
            || !is_wordlike(text)
            || doubted.len() >= MOST_DOUBTED
            || !doubted.insert((owner, attribute, value))
        {
            return;
        }
        let supplied = supply.values(owner, attribute).flatten().flatten().copied();
        if let Some(advice) = warnings.did_you_mean(value, condition.span, spell_word, supplied) {
            let message = format!("`{}` never has the value `{text}`", warnings.symbols.text(attribute));
            warnings.add(|warnings| {
                warnings
                    .about(written, &message, warnings.narrow(condition.span, text), "never supplied")
                    .advise(advice)
            });
        }
    });
}

#[derive(Clone, Copy, Default)]
struct MentionCount {
    mentions: usize,
    span: Span,
    is_in_group: bool,
}

/// In a group, a lone variable is the usual way to say "any value". There it draws a warning only if it looks like a
/// slip for another.
fn lone_variables(written: Written<'_>, captured: &[(Variable, Variable)], warnings: &mut Warnings<'_>) {
    const MOST_COMPARED: usize = 100;
    let rule = written.rule;
    let uses = uses(rule, captured);
    let named: Vec<_> = rule.variables.iter().zip(&uses).filter(|(name, _)| !name.is_empty()).collect();
    let names = || named.iter().copied();
    for (name, usage) in names().filter(|(name, usage)| usage.mentions == 1 && !name.starts_with('_')) {
        let is_doubtful = |other: &&str| {
            name.chars().count() > 3
                && other.trim_end_matches(char::is_numeric) != name.trim_end_matches(char::is_numeric)
        };
        let near = nearest(name, names().take(MOST_COMPARED).map(|(other, _)| &**other).filter(is_doubtful));
        if near.is_none() && usage.is_in_group {
            continue;
        }
        warnings.add(|warnings| {
            let is_taken = names().any(|(other, _)| other.strip_prefix('_') == Some(&**name));
            let (own, unused) = (format!("?{name}"), if is_taken { "?_".into() } else { format!("?_{name}") });
            let warning =
                warnings.about(written, &format!("`{own}` is used only once"), warnings.narrow(usage.span, &own), "");
            warning.advise(near.map_or_else(
                || Advice::from(format!("if any value will do, write `{unused}`")).respelling(&own, &unused),
                |near| Advice::instead(&own, &format!("?{near}")),
            ))
        });
    }
    for action in &rule.actions {
        if let ActionKind::Learn { template, captures, .. } = &action.kind {
            lone_variables(Written { rule: template, ..written }, captures, warnings);
        }
    }
}

/// Each attribute of `?b = batter { … }` counts as a use of `?b`: such a name is harmless, and may only explain.
fn uses(rule: &Rule, captured: &[(Variable, Variable)]) -> Vec<MentionCount> {
    let mut uses = vec![MentionCount::default(); rule.variables.len()];
    let mut note = |variable: Variable, span, is_in_group| {
        let usage = &mut uses[variable.index()];
        *usage = MentionCount { mentions: usage.mentions + 1, span, is_in_group };
    };
    for outermost in rule.conditions.iter().chain(rule.loop_conditions()) {
        outermost.walk(&mut |condition: &Condition| {
            let mut note = |variable| note(variable, condition.span, !std::ptr::eq(condition, outermost));
            let (terms, expressions) = condition.parts();
            terms.iter().filter_map(|term| term.variable()).for_each(&mut note);
            expressions.iter().for_each(|expr| expr.each_variable(&mut note));
        });
    }
    if let Some(priority) = &rule.priority {
        priority.each_variable(&mut |variable| note(variable, rule.span, false));
    }
    for action in rule.actions.iter().filter(|action| action.conditions().is_empty()) {
        action.each_variable(&mut |variable| note(variable, action.span, false));
        if let Some(variable) = action.binds() {
            note(variable, action.span, false);
        }
    }
    captured.iter().for_each(|&(inner, _)| note(inner, rule.span, false));
    uses
}
