//! Writes a rule as a production that Soar loads.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::functions::{COMMAND_ALONE, LITERAL, LOG};
use super::memories::links;
use super::spelling::{spell, spell_name, spell_production};
use crate::program::{
    ActionKind, Condition, ConditionKind, Expr, Persistence, PreferenceKind, Relation, Request, Rule, Target, Term,
    Variable, Vocabulary,
};
use crate::value::{Symbol, Symbols};

pub(crate) fn print_rule(rule: &Rule, _: &Vocabulary, symbols: &Symbols) -> String {
    let rule = without_equalities(rule);
    let printer = Printer { names: names(&rule, symbols), symbols };
    let mut lines = vec![format!("sp {{{}", spell_production(&rule.name))];
    if rule.is_template {
        lines.push(":template".to_owned());
    }
    if !rule.origins.is_empty() {
        lines.push(":chunk".to_owned());
    }
    match rule.persistence {
        Persistence::Holding => lines.push(":i-support".to_owned()),
        Persistence::Lasting => lines.push(":o-support".to_owned()),
        Persistence::Inferred => {}
    }
    lines.extend(printer.conditions(&rule.conditions, &[]));
    lines.push("-->".to_owned());
    lines.extend(printer.actions(&rule));
    lines.join("\n    ") + "\n}"
}

/// Soar cannot test two variables for equality, so one is written for both.
fn without_equalities(rule: &Rule) -> Rule {
    let mut rule = rule.clone();
    let equality = |condition: &Condition| match condition.kind {
        ConditionKind::Let(left, Expr::Term(right))
        | ConditionKind::Compare(left, Relation::Equal, Expr::Term(right)) => {
            left.variable().map(|left| (left, right)).or(right.variable().map(|right| (right, left)))
        }
        _ => None,
    };
    while let Some((place, (variable, term))) =
        rule.conditions.iter().enumerate().find_map(|(place, condition)| Some((place, equality(condition)?)))
    {
        rule.conditions.remove(place);
        rule.substitute(&mut |other| if other == variable { term } else { other.into() });
    }
    rule
}

/// A name of its own for each variable. One without a name takes the initial of its attribute.
fn names(rule: &Rule, symbols: &Symbols) -> Vec<String> {
    let mut initials = vec!['x'; rule.variables.len()];
    let mut note = |attribute: Option<Term>, value: Option<Term>| {
        if let (Some(attribute), Some(value)) = (attribute.and_then(Term::symbol), value.and_then(Term::variable)) {
            let text = match attribute {
                Symbol::GOAL => "state",
                Symbol::SUGGESTED => "operator",
                other => symbols.text(other),
            };
            initials[value.index()] = text.chars().find(char::is_ascii_alphabetic).unwrap_or('x');
        }
    };
    for action in &rule.actions {
        if let ActionKind::Add { attribute, value, .. } = &action.kind {
            note(attribute.as_term(), value.as_term());
        }
    }
    rule.walk_conditions(&mut |condition| {
        if let Some([_, attribute, value]) = condition.as_element() {
            note(Some(attribute), Some(value));
        }
    });
    let mut taken = FxHashSet::default();
    let mut counts: FxHashMap<String, usize> = FxHashMap::default();
    let unique = |(name, initial): (&std::sync::Arc<str>, char)| {
        let is_named = name.contains(|character: char| character.is_ascii_alphanumeric());
        let stem = if is_named { spell_name(name) } else { initial.to_string() };
        let mut name = stem.clone();
        let count = counts.entry(stem.clone()).or_insert(1);
        while !taken.insert(name.clone()) {
            *count += 1;
            name = format!("{stem}{count}");
        }
        format!("<{name}>")
    };
    rule.variables.iter().zip(initials).map(unique).collect()
}

struct Printer<'a> {
    names: Vec<String>,
    symbols: &'a Symbols,
}

/// Tests that wait for the first mention of their variable.
type WaitingTests = FxHashMap<Variable, Vec<String>>;

impl Printer<'_> {
    fn term(&self, term: Term) -> String {
        match term {
            Term::Constant(value) => spell(value, self.symbols),
            Term::Variable(variable) => self.names[variable.index()].clone(),
        }
    }

    fn expression(&self, expr: &Expr) -> String {
        match expr {
            Expr::Term(term) => self.term(*term),
            Expr::Native(native, arguments) => self.call(native.name, arguments),
            _ => self.call("concat", expr.operands()),
        }
    }

    fn call(&self, name: &str, arguments: &[Expr]) -> String {
        let arguments: String = arguments.iter().map(|argument| format!(" {}", self.expression(argument))).collect();
        format!("({name}{arguments})")
    }

    /// The lines of one list of conditions. `outer` holds the elements of the lists around it.
    fn conditions(&self, conditions: &[Condition], outer: &[[Term; 3]]) -> Vec<String> {
        let conditions = &links::as_tests(conditions);
        let mut elements: Vec<_> = conditions.iter().filter_map(Condition::as_element).collect();
        let (mut tests, possible) = self.tests(conditions, &mut elements, outer);
        let visible = [outer, &elements].concat();
        let states: FxHashSet<_> =
            elements.iter().filter(|terms| terms[0] == Term::GOALS).map(|terms| terms[2]).collect();
        let mut lines = Vec::new();
        for (object, slots) in by_object(&elements) {
            let marker = if states.contains(&object) { "state " } else { "" };
            let mut line = format!("({marker}{}", self.tested(object, &mut tests));
            for &[attribute, value] in &slots {
                line += &match attribute.symbol() {
                    Some(Symbol::SUGGESTED) => format!(" ^operator {} +", self.tested(value, &mut tests)),
                    _ => format!(" ^{} {}", self.tested(attribute, &mut tests), self.tested(value, &mut tests)),
                };
            }
            // Soar wants an attribute after `state`, and every state has this one.
            lines.push(line + if slots.is_empty() { " ^type state)" } else { ")" });
        }
        for condition in conditions {
            if let ConditionKind::Not(inner) = &condition.kind {
                lines.extend(negation(self.conditions(inner, &visible), inner));
            }
        }
        if let (false, Some(terms)) = (possible, visible.iter().find(|terms| terms[0] == Term::GOALS)) {
            lines.push(format!("({} ^type {{ state <> state }})", self.term(terms[2])));
        }
        lines
    }

    /// Gives each test to a variable, and tells whether the tests of constants hold. Soar can write a test only
    /// inside an element, so a test of outer variables alone repeats an outer element, which is known to match.
    fn tests(
        &self,
        conditions: &[Condition],
        elements: &mut Vec<[Term; 3]>,
        outer: &[[Term; 3]],
    ) -> (WaitingTests, bool) {
        let (mut tests, mut possible) = (WaitingTests::default(), true);
        let mut mentioned: FxHashSet<Term> = elements.iter().flatten().copied().collect();
        for condition in conditions {
            let is_here = |term: Term| term.variable().is_some() && mentioned.contains(&term);
            let (subject, test) = match &condition.kind {
                ConditionKind::Compare(Term::Constant(left), relation, Expr::Term(Term::Constant(right))) => {
                    possible &= relation.holds(*left, *right, self.symbols) == Some(true);
                    continue;
                }
                ConditionKind::Compare(left, relation, Expr::Term(right))
                    if left.variable().is_none() || (!is_here(*left) && is_here(*right)) =>
                {
                    (*right, format!("{} {}", sign(relation.flipped()), self.term(*left)))
                }
                ConditionKind::Compare(left, _, Expr::Native(native, _)) if **native == LITERAL => {
                    (*left, format!("$$ {}", self.term(*left)))
                }
                ConditionKind::Compare(left, _, test)
                    if let Some(text) = links::spell(test, |it| self.expression(it)) =>
                {
                    (*left, text)
                }
                ConditionKind::Compare(left, relation, right) => {
                    (*left, format!("{} {}", sign(*relation), self.expression(right)))
                }
                ConditionKind::OneOf(term @ Term::Constant(_), options) => {
                    possible &= options.contains(&(*term).into());
                    continue;
                }
                ConditionKind::Let(term @ Term::Constant(_), value) => {
                    possible &= *value == (*term).into();
                    continue;
                }
                ConditionKind::OneOf(term, options) => {
                    let options: Vec<_> = options.iter().map(|option| self.expression(option)).collect();
                    (*term, format!("<< {} >>", options.join(" ")))
                }
                _ => continue,
            };
            let Some(variable) = subject.variable() else { continue };
            if mentioned.insert(subject) {
                elements.extend(outer.iter().find(|terms| terms[1..].contains(&subject)));
            }
            tests.entry(variable).or_default().push(test);
        }
        (tests, possible)
    }

    fn tested(&self, term: Term, tests: &mut WaitingTests) -> String {
        match term.variable().and_then(|variable| tests.remove(&variable)) {
            Some(tests) => format!("{{ {} {} }}", self.term(term), tests.join(" ")),
            None => self.term(term),
        }
    }

    fn actions(&self, rule: &Rule) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        let mut line_of = FxHashMap::default();
        for action in &rule.actions {
            let Some((object, slot)) = self.slot(&action.kind) else {
                lines.extend(self.command(&action.kind));
                continue;
            };
            let place = *line_of.entry(object).or_insert_with(|| {
                lines.push(format!("({})", self.term(object)));
                lines.len() - 1
            });
            let end = lines[place].len() - 1;
            lines[place].insert_str(end, &slot);
        }
        lines
    }

    /// The object, and the attribute, value and preference with a space before them.
    fn slot(&self, action: &ActionKind) -> Option<(Term, String)> {
        Some(match action {
            ActionKind::Add { object, attribute, value } | ActionKind::Remove { object, attribute, value } => {
                let preference = match action {
                    ActionKind::Remove { .. } => " -",
                    _ if *attribute == Symbol::OPERATOR.into() => " +",
                    _ => "",
                };
                (*object, format!(" ^{} {}{preference}", self.expression(attribute), self.expression(value)))
            }
            ActionKind::Prefer { goal, kind, operator: Target::Value(operator), referent } => {
                let mut slot = format!(" ^operator {} {}", self.expression(operator), preference(*kind));
                if let Some(Target::Value(referent)) = referent {
                    slot = format!("{slot} {}", self.expression(referent));
                }
                (*goal, slot)
            }
            _ => return None,
        })
    }

    fn command(&self, action: &ActionKind) -> Option<String> {
        Some(match action {
            ActionKind::Write(parts)
                if let [log @ Expr::Native(native, _)] = parts.as_slice()
                    && **native == LOG =>
            {
                self.expression(log)
            }
            ActionKind::Let(_, Expr::Native(native, words)) if **native == COMMAND_ALONE => self.call("cmd", words),
            ActionKind::Let(_, call) => self.expression(call),
            ActionKind::Write(parts) => self.call("write", parts),
            ActionKind::Request { request, .. } if let Request::Link(operands) = &**request => {
                self.call("link-stm-to-ltm", operands)
            }
            ActionKind::Halt => self.call("halt", &[]),
            ActionKind::Fail(_) => self.call("failed", &[]),
            ActionKind::Interrupt => self.call("interrupt", &[]),
            ActionKind::AllowLearning { goal, allowed } => {
                self.call(if *allowed { "force-learn" } else { "dont-learn" }, &[(*goal).into()])
            }
            _ => return None,
        })
    }
}

/// The attributes and values of each object, the states first.
fn by_object(elements: &[[Term; 3]]) -> IndexMap<Term, Vec<[Term; 2]>, FxBuildHasher> {
    let (states, others): (Vec<&[Term; 3]>, _) = elements.iter().partition(|terms| terms[0] == Term::GOALS);
    let mut objects: IndexMap<_, Vec<_>, _> = states.into_iter().map(|terms| (terms[2], Vec::new())).collect();
    others
        .into_iter()
        .for_each(|&[object, attribute, value]| objects.entry(object).or_default().push([attribute, value]));
    objects
}

fn negation(mut lines: Vec<String>, conditions: &[Condition]) -> Vec<String> {
    if let [line] = lines.as_slice()
        && conditions.iter().all(|condition| condition.branches().is_empty())
    {
        return vec![format!("-{line}")];
    }
    for (place, line) in lines.iter_mut().enumerate() {
        line.insert_str(0, if place == 0 { "-{" } else { "  " });
    }
    if let Some(line) = lines.last_mut() {
        line.push('}');
    }
    lines
}

fn sign(relation: Relation) -> &'static str {
    match relation {
        Relation::Equal => "=",
        Relation::NotEqual => "<>",
        other => other.sign(),
    }
}

fn preference(kind: PreferenceKind) -> &'static str {
    match kind {
        PreferenceKind::Dismiss => "-",
        PreferenceKind::Best | PreferenceKind::Better => ">",
        PreferenceKind::Worst | PreferenceKind::Worse => "<",
        PreferenceKind::Indifferent | PreferenceKind::IndifferentTo | PreferenceKind::Score => "=",
        PreferenceKind::Require => "!",
        PreferenceKind::Prohibit => "~",
    }
}
