//! Printing lists of conditions.

use super::pattern::ConditionList;
use super::{Printer, indented};
use crate::program::{Aggregation, ChunkHeader, Condition, ConditionKind, Expr, Order, Term};
use crate::value::Symbol;

/// A group that is longer than this gets a line for each condition.
const LONGEST_GROUP: usize = 80;

impl Printer<'_> {
    /// The conditions as source. Their variables stay in sight.
    pub(super) fn conditions(&mut self, conditions: &[Condition]) -> Vec<String> {
        let mut list = self.survey(conditions);
        let mut lines = Vec::new();
        // Tests wait for the pattern that can hold them; the second round prints any that none took.
        for may_wait in [true, false] {
            for (place, condition) in conditions.iter().enumerate() {
                if !(list.is_done(place) || may_wait && self.waits(&list, place)) {
                    self.condition(&mut list, place, &mut lines);
                    if let (Some(rule), Some(line)) = (self.kept_out_by(condition), lines.last_mut()) {
                        *line += &format!("  {}{}", ChunkHeader::GUARD_COMMENT, rule.replace(char::is_control, " "));
                    }
                }
            }
        }
        lines
    }

    fn kept_out_by(&self, condition: &Condition) -> Option<&str> {
        let is_this = |place: usize| self.rule.conditions.get(place).is_some_and(|own| std::ptr::eq(own, condition));
        self.rule.chunk.as_ref()?.guards.iter().find(|(place, _)| is_this(*place)).map(|(_, rule)| &**rule)
    }

    fn condition(&mut self, list: &mut ConditionList<'_>, place: usize, lines: &mut Vec<String>) {
        let condition = list.take(place);
        let line = match &condition.kind {
            ConditionKind::Element([operator, link, score]) if *link == Symbol::SCORE.into() => {
                return self.binding(*score, &format!("score of {}", self.term(*operator)), lines);
            }
            ConditionKind::Element(terms) => return lines.extend(self.element(list, place, *terms)),
            ConditionKind::Compare(..) | ConditionKind::OneOf(..) | ConditionKind::Let(Term::Constant(_), _) => {
                return lines.extend(condition.as_test().map(|test| format!("if {}", self.expression(&test))));
            }
            ConditionKind::Test(expr) => format!("if {}", self.expression(expr)),
            ConditionKind::Let(term, expr) => format!("let {} = {}", self.term(*term), self.expression(expr)),
            ConditionKind::Not(inner) => self.quantified("not", inner),
            ConditionKind::Any(branches) if branches.len() == 1 => self.quantified("exists", &branches[0]),
            ConditionKind::Any(branches) => {
                let groups: Vec<_> = branches.iter().map(|branch| group(&self.scoped(branch, |_| ()).0)).collect();
                format!("any {}", groups.join(" or "))
            }
            ConditionKind::Aggregate { result, aggregation, operand, conditions } => {
                let operand = |printer: &Self| operand.as_ref().map(|it| printer.aggregated(it, *aggregation));
                let (inner, operand) = self.scoped(conditions, operand);
                let operand = operand.map(|operand| format!("{operand} of ")).unwrap_or_default();
                return self.binding(*result, &format!("{} {operand}{}", word(*aggregation), group(&inner)), lines);
            }
            ConditionKind::Each { terms, list } => {
                let mut tests = Vec::new();
                let names = terms.map(|term| self.name_for(term, &mut tests));
                lines.push(self.each(names, list));
                return lines.append(&mut tests);
            }
        };
        lines.push(line);
    }

    pub(super) fn each(&self, [item, place]: [String; 2], list: &Expr) -> String {
        let place = if place == "?_" { String::new() } else { format!(" at {place}") };
        format!("for {item}{place} in {}", self.operand(list, 0))
    }

    fn aggregated(&self, operand: &Expr, aggregation: Aggregation) -> String {
        // The word would be taken for the keyword.
        let value = |value: &Expr| match self.expression(value) {
            text if text.starts_with("distinct") => format!("({text})"),
            text => text,
        };
        match (aggregation, operand.operands()) {
            (Aggregation::List(listing), [key, own]) if aggregation.has_key() => {
                let direction = if listing.order == Order::KeyDescending { " descending" } else { "" };
                format!("{} by {}{direction}", value(own), self.expression(key))
            }
            _ if aggregation.collects() => value(operand),
            _ => self.expression(operand),
        }
    }

    /// The conditions, and something else that is printed while their variables are in sight.
    fn scoped<T>(&mut self, conditions: &[Condition], inside: impl FnOnce(&Self) -> T) -> (Vec<String>, T) {
        let own: Vec<_> =
            conditions.iter().flat_map(Condition::binds).filter(|&bound| !self.names.is_declared(bound)).collect();
        let mut lines = self.conditions(conditions);
        if lines.is_empty() {
            lines.push("if true".to_owned());
        }
        let inside = inside(self);
        own.into_iter().for_each(|variable| self.names.release(variable));
        (lines, inside)
    }

    fn quantified(&mut self, word: &str, conditions: &[Condition]) -> String {
        match self.scoped(conditions, |_| ()).0.as_slice() {
            [only] if !["if ", "let ", "for "].iter().any(|start| only.starts_with(start)) => format!("{word} {only}"),
            several => format!("{word} {}", group(several)),
        }
    }

    fn binding(&mut self, result: Term, value: &str, lines: &mut Vec<String>) {
        let mut tests = Vec::new();
        lines.push(format!("let {} = {value}", self.name_for(result, &mut tests)));
        lines.append(&mut tests);
    }

    /// Only a variable can follow `let` or `for`, so a constant becomes a test.
    fn name_for(&mut self, term: Term, tests: &mut Vec<String>) -> String {
        if term.variable().is_some() {
            return self.term(term);
        }
        let name = format!("?{}", self.names.invent("value"));
        tests.push(format!("if {name} == {}", self.term(term)));
        name
    }
}

fn word(aggregation: Aggregation) -> &'static str {
    match aggregation {
        Aggregation::Count => "count",
        Aggregation::Sum => "sum",
        Aggregation::Min => "min",
        Aggregation::Max => "max",
        Aggregation::Mean => "mean",
        Aggregation::CountDistinct => "count distinct",
        Aggregation::List(listing) if listing.is_distinct => "list distinct",
        Aggregation::List(_) => "list",
    }
}

pub(super) fn group(lines: &[String]) -> String {
    match lines.join("  ") {
        line if line.len() <= LONGEST_GROUP && !line.contains('\n') => format!("{{ {line} }}"),
        _ => format!("{{\n{}}}", indented(lines, "  ")),
    }
}
