//! Lowering expressions.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::Lowering;
use super::scope::Site;
use crate::program::{
    ASK, Advice, BUILTINS, BinaryOperator, EXPECTED, Expr, NOW, Relation, Span, Term, UnaryOperator, compile_pattern,
};
use crate::syntax::parse::{Form, Node, too_deep};
use crate::syntax::report::Problem;
use crate::syntax::words::aggregate_advice;
use crate::value::{Datum, Value};

/// A chain such as `a + b + c` nests without brackets, so it may run to this many times the nesting limit.
const CHAIN_ALLOWANCE: usize = 8;

const STAND_IN: Expr = Expr::Term(Term::Constant(Value::Int(1)));

pub(super) fn relation(sign: &str) -> Relation {
    use Relation::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
    [NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual]
        .into_iter()
        .find(|relation| relation.sign() == sign)
        .unwrap_or(Equal)
}

fn binary_operator(node: &Node<'_>) -> BinaryOperator {
    match node.text {
        "or" => BinaryOperator::Or,
        "and" => BinaryOperator::And,
        "+" => BinaryOperator::Add,
        "-" => BinaryOperator::Subtract,
        "*" => BinaryOperator::Multiply,
        "/" => BinaryOperator::Divide,
        "//" => BinaryOperator::FloorDivide,
        "%" => BinaryOperator::Remainder,
        sign => BinaryOperator::Compare(relation(sign)),
    }
}

/// No less than the depth of the expression that this lowers to.
fn depth(node: &Node<'_>) -> usize {
    let links = |part: &&Node<'_>| {
        matches!(
            part.form,
            Form::arithmetic | Form::relation | Form::AND | Form::OR | Form::NOT | Form::minus | Form::IF
        )
    };
    let own = node.parts.iter().filter(links).count() + usize::from(matches!(node.form, Form::call | Form::string));
    own + node.parts.iter().map(depth).max().unwrap_or(0)
}

impl Lowering<'_> {
    /// Lowers a whole expression, or an operand that stands alone.
    pub(super) fn expression(&mut self, node: &Node<'_>) -> Expr {
        let deepest = self.nesting() * CHAIN_ALLOWANCE;
        if node.text.len() > deepest && depth(node) > deepest {
            self.report.add(too_deep(Span { end: node.span.start + 1, ..node.span }, self.nesting()));
            return STAND_IN;
        }
        self.operand(node)
    }

    /// What follows `score … by`, the one place for a weight.
    pub(super) fn score_term(&mut self, node: &Node<'_>) -> Expr {
        let weight = BUILTINS.iter().find(|native| native.name == EXPECTED);
        match (node.parts, weight.filter(|_| !self.vocabulary.functions.contains_key(EXPECTED))) {
            ([call], Some(weight)) if call.form == Form::call && call.parts[0].text == EXPECTED => {
                Expr::Native(weight, call.items().map(|value| self.expression(value)).collect())
            }
            _ => self.expression(node),
        }
    }

    fn operand(&mut self, node: &Node<'_>) -> Expr {
        match node.form {
            Form::expression | Form::sum => {
                (0..node.parts.len()).for_each(|place| self.check_word(node.parts, place));
                self.chain(&mut { node.parts }, 0)
            }
            Form::parenthesised | Form::branch | Form::interpolation => self.operand(&node.parts[1]),
            Form::variable => self.scope.given(node.name()).map_or_else(|| self.variable(node).into(), Expr::from),
            Form::parameter => self.parameter(node),
            Form::number => self.number(node).into(),
            Form::string => self.string(node),
            Form::choice => self.skippable(true, |it| it.choice(node)),
            Form::call => self.call(node),
            Form::imagination => self.imagination(node).into(),
            _ => self.symbol(node).into(),
        }
    }

    /// Takes operands from the front, for as long as their operators bind more tightly than `floor`.
    fn chain(&mut self, rest: &mut &[Node<'_>], floor: u8) -> Expr {
        let Some(first) = rest.split_off_first() else { return STAND_IN };
        let mut left = match first.form {
            Form::NOT | Form::minus => {
                let operator = if first.form == Form::NOT { UnaryOperator::Not } else { UnaryOperator::Negate };
                Expr::Unary(operator, Box::new(self.chain(rest, operator.precedence())))
            }
            _ => self.operand(first),
        };
        let mut has_compared = false;
        while let Some(sign) = rest.first().filter(|sign| binary_operator(sign).precedence() > floor) {
            if sign.form == Form::relation && std::mem::replace(&mut has_compared, true) {
                self.error(
                    "comparisons cannot be chained",
                    sign.span,
                    "a second comparison",
                    "write `a < b and b < c`",
                );
            }
            *rest = &rest[1..];
            let operator = binary_operator(sign);
            let is_lazy = matches!(operator, BinaryOperator::And | BinaryOperator::Or);
            left = Expr::binary(operator, left, self.skippable(is_lazy, |it| it.chain(rest, operator.precedence())));
        }
        left
    }

    /// A bare word in arithmetic, or beside a number that it is ordered with, has usually lost its `?` or `$`.
    fn check_word(&mut self, parts: &[Node<'_>], place: usize) {
        let word = &parts[place];
        let number_sign = |step: isize| {
            let (sign, other) =
                (parts.get(place.checked_add_signed(step)?)?, parts.get(place.checked_add_signed(2 * step)?)?);
            let is_order = sign.form == Form::relation && sign.text.starts_with(['<', '>']);
            (word.form == Form::word && (sign.form == Form::arithmetic || is_order && other.form == Form::number))
                .then_some(sign)
        };
        let Some(sign) = number_sign(-1).or_else(|| number_sign(1)) else { return };
        let name = word.text;
        let advice = if self.scope.visible.contains_key(name) {
            Advice::instead(name, &format!("?{name}"))
        } else if self.vocabulary.parameters.contains_key(name) {
            Advice::instead(name, &format!("${name}"))
        } else if sign.text == "//" {
            "`//` divides; a comment starts with `#`".into()
        } else {
            "a variable starts with `?`, and a parameter with `$`".into()
        };
        let message = format!("`{name}` is text, but `{}` needs a number here", sign.text);
        self.report.add(Problem::warning(message, word.span, "plain text").help(advice));
    }

    fn choice(&mut self, node: &Node<'_>) -> Expr {
        let arms: Vec<_> = node
            .all(Form::expression)
            .zip(node.all(Form::branch))
            .map(|(test, value)| (self.operand(test), self.operand(value)))
            .collect();
        let otherwise = self.operand(node.last());
        arms.into_iter().rfold(otherwise, |otherwise, (test, value)| Expr::If(Box::new([test, value, otherwise])))
    }

    pub(super) fn number(&mut self, node: &Node<'_>) -> Value {
        let (text, size) = (node.text, node.text.trim_start_matches('-'));
        let has_leading_zero = matches!(size.as_bytes(), [b'0', b'0'..=b'9' | b'_', ..]);
        if !has_leading_zero && let Ok(whole) = text.parse() {
            return Value::Int(whole);
        }
        let is_joined = size.contains(['-', '/']) && !size.contains(['e', 'E']);
        if is_joined || has_leading_zero {
            let (doubt, as_number) = if is_joined {
                ("a date or a code, or arithmetic", "for arithmetic, put spaces around the signs")
            } else {
                ("a code, or a number that would lose its first zero", "for a number, drop the zero")
            };
            let advice = Advice::from(format!("for text, write `\"{text}\"`; {as_number}"))
                .replacing(node.span.range(), format!("\"{text}\""));
            self.error(format!("`{text}` could be {doubt}"), node.span, "ambiguous", advice);
            return Value::Int(1);
        }
        let digits = node.text.replace('_', "");
        let (value, advice) = if digits.contains(['.', 'e', 'E']) {
            (
                digits.parse().ok().filter(|float: &f64| float.is_finite()).map(Value::Float),
                "floats go up to about 1.8e308",
            )
        } else {
            (digits.parse().ok().map(Value::Int), "integers have 64 bits; add `.0` for a float, or quotes for text")
        };
        value.unwrap_or_else(|| {
            self.error("this number is too large", node.span, "out of range", advice);
            Value::Int(1)
        })
    }

    fn parameter(&mut self, node: &Node<'_>) -> Expr {
        let name = node.name();
        if let Some(place) = self.vocabulary.parameters.get_index_of(name) {
            return Expr::Parameter(place as u32);
        }
        if self.is_incomplete || self.report.is_full() {
            return STAND_IN;
        }
        let advice = Advice::nearest("$", name, self.vocabulary.parameters.keys().map(|name| &**name))
            .unwrap_or_else(|| format!("declare it with a default: `param {name} = …`").into());
        self.error(format!("there is no parameter `${name}`"), node.span, "not declared", advice);
        STAND_IN
    }

    fn string(&mut self, node: &Node<'_>) -> Expr {
        let mut parts = Vec::new();
        let mut text = String::new();
        for part in node.parts {
            if part.form != Form::interpolation {
                text += &self.characters(part);
                continue;
            }
            let value = self.operand(part);
            if let Expr::Term(Term::Constant(constant)) = value {
                text += &Datum::from_value(constant, self.symbols).to_string();
            } else {
                if !text.is_empty() {
                    parts.push(self.literal(&std::mem::take(&mut text), node.span));
                }
                parts.push(value);
            }
        }
        if parts.is_empty() {
            return self.literal(&text, node.span);
        }
        if !text.is_empty() {
            parts.push(self.literal(&text, node.span));
        }
        Expr::Text(parts)
    }

    fn literal(&mut self, text: &str, span: Span) -> Expr {
        let limit = self.limits.string_length;
        if text.len() > limit {
            let message = format!("this string is longer than the string-length limit of {limit} bytes");
            self.error(
                message,
                Span { end: span.start + 1, ..span },
                "it starts here",
                "shorten it, or raise the limit",
            );
        }
        self.symbols.intern(text).into()
    }

    pub(super) fn characters<'t>(&mut self, part: &Node<'t>) -> Cow<'t, str> {
        unescape(part).unwrap_or_else(|| {
            let advice =
                r#"the escapes are `\"`, `\\`, `\n`, `\t`, `\{`, `\}` and `\u{e9}`; text in single quotes has none"#;
            self.error(format!("`{}` is not an escape", part.text), part.span, "unknown escape", advice);
            Cow::default()
        })
    }

    /// A program's own function hides a built-in one, so that new built-ins break no program.
    fn call(&mut self, node: &Node<'_>) -> Expr {
        let name = node.parts[0].text;
        let arguments: Vec<_> = node.items().map(|argument| self.operand(argument)).collect();
        let given = arguments.len();
        let (call, arity, draws) = if let Some((place, _, function)) = self.vocabulary.functions.get_full(name) {
            (Expr::Call(place as u32, arguments), function.parameters.len()..=function.parameters.len(), function.draws)
        } else if name == EXPECTED {
            let advice = "write `score ?o by expected(…)`; other terms get a `score` of their own, and `score of ?o` reads the total";
            self.error("`expected` can only be the whole term of a score", node.span, "a weight", advice);
            return STAND_IN;
        } else if let Some(native) = BUILTINS.iter().find(|native| native.name == name) {
            self.vocabulary.has_questions |= name == ASK;
            (Expr::Native(native, arguments), native.arity.clone(), native.draws)
        } else if self.is_incomplete || self.report.is_full() {
            return STAND_IN;
        } else {
            let known =
                self.vocabulary.functions.keys().map(|name| &**name).chain(BUILTINS.iter().map(|native| native.name));
            let advice = for_foreign_function(name)
                .or_else(|| Advice::nearest("", name, known))
                .unwrap_or_else(|| format!("declare it: `fn {name}(?x) = …`").into());
            self.error(format!("there is no function `{name}`"), node.parts[0].span, "not declared", advice);
            return STAND_IN;
        };
        if !arity.contains(&given) {
            let message = format!("`{name}` takes {}, but is given {given}", describe_arity(&arity));
            self.report.add(Problem::error(message, node.span, ""));
            return STAND_IN;
        }
        if draws && matches!(self.scope.site, Site::Condition | Site::Declaration) {
            self.misplaced_draw(node);
        }
        self.check_pattern(&call, node);
        match call.constant_items() {
            Some(_) => self.evaluate(&call, node.span).map_or(STAND_IN, Expr::from),
            None => call,
        }
    }

    /// The list of a `for`.
    pub(super) fn list_to_repeat(&mut self, node: &Node<'_>) -> Expr {
        let (errors, list) = (self.report.error_count(), self.expression(node));
        let is_sound = self.report.error_count() == errors && !self.is_incomplete;
        if let Some(value) = list.as_constant().filter(|value| is_sound && value.as_list().is_none()) {
            self.wrong_value("`for` needs a list", value, node);
        }
        list
    }

    /// A regular expression that is written out is checked as the program loads.
    fn check_pattern(&mut self, call: &Expr, node: &Node<'_>) {
        if let Expr::Native(native, arguments) = call
            && matches!(native.name, "matches" | "capture")
            && let Some(pattern) = arguments[1].as_term().and_then(Term::symbol)
            && let Err(cause) = compile_pattern(self.symbols.text(pattern))
        {
            let span = node.items().nth(1).map_or(node.span, |pattern| pattern.span);
            self.error(cause, span, "this pattern", r"put `\` before a sign that stands for itself, as in `'\(\d+\)'`");
        }
    }

    fn misplaced_draw(&mut self, call: &Node<'_>) {
        let name = call.parts[0].text;
        if name == ASK && !self.vocabulary.functions.contains_key(name) {
            let advice = "ask in an action and keep the answer in a fact, as in `add car { starts: ask(…) }`";
            return self.error("only an action after `then` may `ask`", call.span, "asked here", advice);
        }
        if name == NOW && !self.vocabulary.functions.contains_key(name) {
            let advice = "keep the time in a fact, as in `add started { at: now() }`";
            return self.error("only an action or `takes` may read `now()`", call.span, "read here", advice);
        }
        let or_asks =
            if self.vocabulary.has_questions && self.vocabulary.functions.contains_key(name) { " or asks" } else { "" };
        let message = format!("`{name}` draws a random number{or_asks}, which only an action after `then` may do");
        let mut problem = Problem::error(message, call.span, "drawn here");
        if let Some(function) = self.vocabulary.functions.get(name) {
            problem = problem.also(function.span, "this function draws or reads `now()`, or calls one that does");
        }
        self.report
            .add(problem.help("draw in an action and keep the result in a fact, as in `add roll { value: random() }`"));
    }
}

/// The text that a part of a string stands for. `None` for an unknown escape.
pub(in crate::syntax) fn unescape<'t>(part: &Node<'t>) -> Option<Cow<'t, str>> {
    Some(match part.text.strip_prefix('\\').filter(|_| part.form != Form::raw) {
        None => part.text.into(),
        Some("n") => "\n".into(),
        Some("t") => "\t".into(),
        Some(sign @ ("\"" | "\\" | "{" | "}")) => sign.into(),
        Some(escape) => {
            let code = u32::from_str_radix(escape.strip_prefix("u{")?.strip_suffix('}')?, 16).ok()?;
            char::from_u32(code)?.to_string().into()
        }
    })
}

/// Advice for the names that other languages use, which spelling alone would lead astray.
fn for_foreign_function(name: &str) -> Option<Advice> {
    let own = match name {
        "count" => return Some(aggregate_advice("count { … }").into()),
        "sum" | "mean" => return Some(aggregate_advice(&format!("{name} ?x of {{ … }}")).into()),
        "len" | "strlen" | "str-length" | "size" => "length",
        "str" | "string" => "text",
        "substr" | "sub-string" => "substring",
        "nth" | "get" => "item",
        "push" => "append",
        "sorted" => "sort",
        "subseq" | "sublist" => "slice",
        "member" => "contains",
        "log" => "ln",
        "rand" => "random",
        "read" | "readline" | "input" | "prompt" => "ask",
        _ => return None,
    };
    Some(Advice::instead(name, own))
}

fn describe_arity(arity: &RangeInclusive<usize>) -> String {
    let plural = |count: usize| if count == 1 { "1 argument".to_owned() } else { format!("{count} arguments") };
    match (*arity.start(), *arity.end()) {
        (least, usize::MAX) => format!("at least {}", plural(least)),
        (least, most) if least == most => plural(least),
        (least, most) => format!("{least} to {most} arguments"),
    }
}
