//! Whether two rules are the same but for names, and for any order of their parts that makes no difference.
//!
//! [Fingerprints](super::fingerprint) only suggest which variable is which. Then the rules themselves are compared.

use super::fingerprint::{as_comparison, as_one_of, fingerprint_from};
use crate::kernel::Kernel;
use crate::program::{Action, ActionKind, Condition, ConditionKind, Language, Relation, Rule, Variable, Vocabulary};
use crate::value::Symbols;

/// After trying this many pairings of variables, two rules count as different.
const MOST_PAIRINGS: usize = 256;

pub(crate) fn are_equal(one: &Rule, other: &Rule, kernel: &Kernel) -> bool {
    are_equal_in(one, other, &kernel.environment().vocabulary, kernel.symbols())
}

pub(crate) fn are_equal_in(one: &Rule, other: &Rule, vocabulary: &Vocabulary, symbols: &Symbols) -> bool {
    let (mut one, mut other) = (one.clone(), other.clone());
    let count = one.renumber().len();
    let digest = |rule: &Rule| rule.chunk.as_ref().map(|chunk| chunk.digest);
    if count != other.renumber().len() || digest(&one) != digest(&other) {
        return false;
    }
    // Where colours do not tell some variables apart, one is singled out, with each of its possible partners in turn.
    let mut pending = vec![[vec![0; count], vec![0; count]]];
    for attempt in 1..=MOST_PAIRINGS as u64 {
        let Some(seeds) = pending.pop() else { break };
        let [own, theirs] = [(&one, &seeds[0]), (&other, &seeds[1])]
            .map(|(rule, seeds)| fingerprint_from(rule, seeds, vocabulary, symbols));
        if own.digest != theirs.digest {
            continue;
        }
        let language = vocabulary.settings.language;
        if normal_form(&one, &own.colours, language) == normal_form(&other, &theirs.colours, language) {
            return true;
        }
        let is_shared = |&place: &usize| own.colours[place + 1..].contains(&own.colours[place]);
        let Some(place) = (0..count).find(is_shared) else { continue };
        for partner in (0..count).rev().filter(|&partner| theirs.colours[partner] == own.colours[place]) {
            let mut seeds = seeds.clone();
            (seeds[0][place], seeds[1][partner]) = (attempt, attempt);
            pending.push(seeds);
        }
    }
    false
}

/// The rule as text, with its variables numbered in the order of their colours.
fn normal_form(rule: &Rule, colours: &[u64], language: Language) -> String {
    let mut order: Vec<_> = (0..colours.len()).collect();
    order.sort_by_key(|&place| colours[place]);
    let mut numbers = vec![0; order.len()];
    (0..).zip(order).for_each(|(number, place)| numbers[place] = number);
    let mut numbered = rule.clone();
    numbered.substitute(&mut |variable| Variable(numbers[variable.index()]).into());
    // Where a nested object is made among the actions is not the author's choice, and Soar's actions have no order.
    let is_ordered = |(action, _): &(&Action, _)| language == Language::Rules && rule.literal_made_by(action).is_none();
    let texts = rule.actions.iter().zip(numbered.actions.iter().map(|action| action_form(action, language)));
    let (ordered, others): (Vec<_>, Vec<_>) = texts.partition(is_ordered);
    let ordered: Vec<_> = ordered.into_iter().map(|(_, text)| text).collect();
    let others = sorted(others.into_iter().map(|(_, text)| text));
    format!(
        "{:?} {:?} {} {} {others}",
        rule.persistence,
        numbered.priority,
        list_form(&numbered.conditions),
        ordered.join(" ")
    )
}

fn sorted(texts: impl Iterator<Item = String>) -> String {
    let mut texts: Vec<_> = texts.collect();
    texts.sort_unstable();
    format!("[{}]", texts.join(" "))
}

fn action_form(action: &Action, language: Language) -> String {
    match &action.kind {
        ActionKind::Learn { name, template, captures } => {
            let mut template = Rule::clone(template);
            let kept = template.renumber();
            let captured: Vec<_> =
                kept.iter().map(|old| captures.iter().find(|it| it.0 == *old).map(|it| it.1)).collect();
            let form = normal_form(&template, &vec![0; kept.len()], language);
            format!("Learn({name:?} {:?} {form} {captured:?})", template.origins)
        }
        ActionKind::ForMatches(conditions) => format!("For{}", list_form(conditions)),
        other => format!("{other:?}"),
    }
}

fn list_form(conditions: &[Condition]) -> String {
    sorted(conditions.iter().map(|condition| {
        if let Some((left, relation, right)) = as_comparison(condition) {
            // Only `if` makes an error of values that have no order.
            let is_strict = !matches!(relation, Relation::Equal | Relation::NotEqual)
                && matches!(&condition.kind, ConditionKind::Test(test) if test.operands().first() == Some(&left));
            return format!(
                "{is_strict} {}",
                format!("{left:?} {relation:?} {right:?}").min(format!("{right:?} {:?} {left:?}", relation.flipped()))
            );
        }
        if let Some(pattern) = as_one_of(condition) {
            return format!("{:?}", pattern.kind);
        }
        let branches = sorted(condition.branches().iter().map(|branch| list_form(branch)));
        match &condition.kind {
            ConditionKind::Not(_) => format!("Not{branches}"),
            ConditionKind::Any(_) => format!("Any{branches}"),
            ConditionKind::Aggregate { result, aggregation, operand, .. } => {
                format!("{aggregation:?}({result:?} {operand:?}){branches}")
            }
            other => format!("{other:?}"),
        }
    }))
}
