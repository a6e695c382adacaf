//! Soar's right-hand functions.

use std::ops::RangeInclusive;

use super::commands;
use super::memories::links;
use crate::program::{Context, DEEP_COPY, Evaluation, Expr, Function, FunctionBody, Native, Variable};
use crate::value::{Datum, ObjectId, Symbol, Value};

const ANY: usize = usize::MAX;

const fn pure(
    name: &'static str,
    arity: RangeInclusive<usize>,
    run: fn(&[Value], &mut Context<'_>) -> Evaluation,
) -> Native {
    Native { name, arity, draws: false, run }
}

const fn drawn(
    name: &'static str,
    arity: RangeInclusive<usize>,
    run: fn(&[Value], &mut Context<'_>) -> Evaluation,
) -> Native {
    Native { name, arity, draws: true, run }
}

/// `$`: it gives its argument back, and so a chunk keeps the constant that it saw, as for any function.
pub(super) static LITERAL: Native = pure("$", 1..=1, |values, _| Ok(values[0]));

static COMMAND: Native = drawn("cmd", 1..=ANY, |values, context| commands::give(values, context, true));
/// `cmd` as an action, where its reply goes nowhere.
pub(super) static COMMAND_ALONE: Native =
    drawn("cmd alone", 1..=ANY, |values, context| commands::give(values, context, false));

pub(super) static EXEC: Native = drawn("exec", 1..=ANY, call_host);

/// What `log` has to write.
pub(super) static LOG: Native = drawn("log", 1..=ANY, |values, context| match values[0] {
    Value::Int(channel @ 1..=100) if context.vocabulary.settings.silent_logs.contains(&channel) => context.text(""),
    Value::Int(1..=100) => edit(&values[1..], context, |text| text),
    other => Err(format!("`log` needs a channel from 1 to 100, but got {}", context.show(other))),
});

static ARITHMETIC: [Native; 17] = [
    pure("+", 0..=ANY, |values, context| fold(Value::Int(0), values, context, i64::checked_add, |a, b| a + b)),
    pure("*", 0..=ANY, |values, context| fold(Value::Int(1), values, context, i64::checked_mul, |a, b| a * b)),
    pure("-", 1..=ANY, |values, context| {
        let (first, rest) = first_or(Value::Int(0), values);
        fold(first, rest, context, i64::checked_sub, |a, b| a - b)
    }),
    pure("/", 1..=ANY, divide),
    pure("div", 2..=2, |values, context| whole_division(values, context, i64::checked_div)),
    pure("mod", 2..=2, |values, context| whole_division(values, context, i64::checked_rem)),
    pure("min", 1..=ANY, |values, context| fold(values[0], values, context, |a, b| Some(a.min(b)), f64::min)),
    pure("max", 1..=ANY, |values, context| fold(values[0], values, context, |a, b| Some(a.max(b)), f64::max)),
    pure("abs", 1..=1, |values, context| fold(values[0], values, context, |a, _| a.checked_abs(), |a, _| a.abs())),
    pure("sqrt", 1..=1, |values, context| real(values, context, |[x]| x.sqrt())),
    pure("sin", 1..=1, |values, context| real(values, context, |[x]| x.sin())),
    pure("cos", 1..=1, |values, context| real(values, context, |[x]| x.cos())),
    pure("atan2", 2..=2, |values, context| real(values, context, |[y, x]| y.atan2(x))),
    pure("round-off", 2..=2, |values, context| round_off(values, context, |rounded| rounded)),
    pure("round-off-heading", 2..=2, |values, context| {
        round_off(values, context, |rounded| 180.0 - (180.0 - rounded).rem_euclid(360.0))
    }),
    pure("compute-heading", 4..=4, |values, context| {
        let [x1, y1, x2, y2] = numbers(values, context)?.map(f64::trunc);
        truncate((x2 - x1).atan2(y2 - y1).to_degrees(), context)
    }),
    pure("compute-range", 4..=4, |values, context| {
        let [x1, y1, x2, y2] = numbers(values, context)?;
        truncate((x2 - x1).hypot(y2 - y1), context)
    }),
];

static OTHERS: [Native; 24] = [
    pure("int", 1..=1, |values, context| match values[0] {
        Value::Int(_) => Ok(values[0]),
        Value::Symbol(text) => Ok(Value::Int(leading(context.symbols.text(text)))),
        other => truncate(context.number(other, "`int`")?, context),
    }),
    pure("float", 1..=1, |values, context| match values[0] {
        Value::Symbol(text) => float(leading(context.symbols.text(text)), context),
        other => float(context.number(other, "`float`")?, context),
    }),
    pure("string", 1..=1, |values, context| match values[0] {
        Value::StrictFloat(number) => context.text(&format!("{number:.17}")),
        _ => edit(values, context, |text| text),
    }),
    pure("concat", 0..=ANY, |values, context| edit(values, context, |text| text)),
    pure("crlf", 0..=0, |_, context| context.text("\n")),
    pure("trim", 1..=1, |values, context| edit(values, context, |text| text.trim().to_owned())),
    pure("capitalize-symbol", 1..=1, |values, context| {
        edit(values, context, |mut text| {
            if let Some(first) = text.get_mut(..1) {
                first.make_ascii_uppercase();
            }
            text
        })
    }),
    pure("strlen", 1..=1, |values, context| Ok(Value::Int(join(values, context)?.len() as i64))),
    pure("ifeq", 4..=4, |values, _| Ok(values[if values[0] == values[1] { 2 } else { 3 }])),
    drawn("make-constant-symbol", 0..=ANY, unused_symbol),
    drawn("rand-int", 0..=1, |values, context| {
        let most = values.first().map(|&most| context.number(most, "`rand-int`")).transpose()?.unwrap_or_default();
        let (low, high) = if most >= 1.0 { (0, most as i64) } else { (i32::MIN.into(), i32::MAX.into()) };
        Ok(Value::Int(context.random.between(low, high)))
    }),
    drawn("rand-float", 0..=1, |values, context| {
        let most = values.first().map(|&most| context.number(most, "`rand-float`")).transpose()?;
        float(context.random.unit() * most.filter(|&most| most > 0.0).unwrap_or(1.0), context)
    }),
    drawn("dc", 0..=0, |_, context| Ok(Value::Int(context.objects.decisions() as i64))),
    pure("size", 1..=1, |values, context| Ok(Value::Int(contents(values[0], context)?.len() as i64))),
    pure("sum", 1..=1, |values, context| over_contents(values, context, &ARITHMETIC[0])),
    pure("product", 1..=1, |values, context| over_contents(values, context, &ARITHMETIC[1])),
    pure("set-count", 2..=2, |values, context| Ok(Value::Int(members(values, context)?.count() as i64))),
    pure("set-sum", 2..=2, |values, context| over_set(values, context, |set| set.iter().sum())),
    pure("set-multiply", 2..=2, |values, context| over_set(values, context, |set| set.iter().product())),
    pure("set-min", 2..=2, |values, context| over_set(values, context, |set| set[0])),
    pure("set-max", 2..=2, |values, context| over_set(values, context, |set| set[set.len() - 1])),
    pure("set-range", 2..=2, |values, context| over_set(values, context, |set| set[set.len() - 1] - set[0])),
    pure("set-mean", 2..=2, |values, context| over_set(values, context, mean)),
    pure("set-stdev", 2..=2, |values, context| {
        over_set(values, context, |set| {
            let centre = mean(set);
            mean(&set.iter().map(|member| (member - centre).powi(2)).collect::<Vec<_>>()).sqrt()
        })
    }),
];

fn all() -> impl Iterator<Item = &'static Native> {
    ARITHMETIC.iter().chain(&OTHERS).chain([&DEEP_COPY, &COMMAND, &EXEC, &links::NUMBER])
}

pub(super) fn find(name: &str) -> Option<&'static Native> {
    all().find(|native| native.name == name)
}

/// Like [`find`], with the functions that only the loader can call.
pub(crate) fn native(name: &str) -> Option<&'static Native> {
    all().chain([&LITERAL, &COMMAND_ALONE, &LOG]).find(|native| native.name == name)
}

pub(super) fn names<'a>() -> impl Iterator<Item = &'a str> {
    all().map(|native| native.name)
}

pub(super) fn takes_numbers(native: &Native) -> bool {
    ARITHMETIC.contains(native)
}

/// Where Soar would go on with a wrong number, the run stops.
fn float(number: f64, context: &mut Context<'_>) -> Evaluation {
    if number.is_finite() {
        Ok(Value::StrictFloat(number))
    } else {
        Err(context.fatal("the result is not a finite number"))
    }
}

#[cold]
fn overflow(context: &mut Context<'_>) -> String {
    context.fatal("integer overflow: the result does not fit in 64 bits")
}

fn truncate(number: f64, context: &mut Context<'_>) -> Evaluation {
    Value::Float(number.trunc()).as_whole().map(Value::Int).ok_or_else(|| overflow(context))
}

fn numbers<const COUNT: usize>(values: &[Value], context: &Context<'_>) -> Result<[f64; COUNT], String> {
    let mut numbers = [0.0; COUNT];
    for (number, &value) in numbers.iter_mut().zip(values) {
        *number = context.number(value, "arithmetic")?;
    }
    Ok(numbers)
}

fn real<const COUNT: usize>(values: &[Value], context: &mut Context<'_>, work: fn([f64; COUNT]) -> f64) -> Evaluation {
    float(work(numbers(values, context)?), context)
}

/// `(- x)` is `(- 0 x)`, and `(/ x)` is `(/ 1 x)`.
fn first_or(identity: Value, values: &[Value]) -> (Value, &[Value]) {
    if values.len() == 1 { (identity, values) } else { (values[0], &values[1..]) }
}

/// The result is an integer for as long as all the values are.
#[inline]
fn fold(
    first: Value,
    rest: &[Value],
    context: &mut Context<'_>,
    whole: impl Fn(i64, i64) -> Option<i64>,
    real: impl Fn(f64, f64) -> f64,
) -> Evaluation {
    rest.iter().try_fold(first, |left, &right| match (left, right) {
        (Value::Int(left), Value::Int(right)) => whole(left, right).map(Value::Int).ok_or_else(|| overflow(context)),
        _ => numbers(&[left, right], context).and_then(|[left, right]| float(real(left, right), context)),
    })
}

fn divide(values: &[Value], context: &mut Context<'_>) -> Evaluation {
    let (first, rest) = first_or(Value::Int(1), values);
    if rest.iter().any(|divisor| divisor.as_float() == Some(0.0)) {
        return Err("division by zero".to_owned());
    }
    fold(real(&[first], context, |[first]| first)?, rest, context, i64::checked_div, |a, b| a / b)
}

fn whole_division(values: &[Value], context: &mut Context<'_>, work: fn(i64, i64) -> Option<i64>) -> Evaluation {
    match (values[0], values[1]) {
        (_, Value::Int(0)) => Err("division by zero".to_owned()),
        (Value::Int(left), Value::Int(right)) => work(left, right).map(Value::Int).ok_or_else(|| overflow(context)),
        (Value::Int(_), other) | (other, _) => {
            Err(format!("`div` and `mod` need integers, but got {}", context.show(other)))
        }
    }
}

/// To the nearest multiple of a step. With a whole step, Soar drops the number's fraction first.
fn round_off(values: &[Value], context: &mut Context<'_>, adjust: fn(f64) -> f64) -> Evaluation {
    let [number, step] = numbers(values, context)?;
    match values[1] {
        _ if step == 0.0 => Err("division by zero".to_owned()),
        Value::Int(_) => truncate(adjust((number.trunc() / step).round() * step), context),
        _ => float(adjust((number / step).round() * step), context),
    }
}

/// The number that the text starts with, or else zero.
fn leading<Number: std::str::FromStr + Default>(text: &str) -> Number {
    const LONGEST: usize = 400;
    let text = text.trim_start();
    let length = text.bytes().take(LONGEST).take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
    (1..=length).rev().find_map(|end| text[..end].parse().ok()).unwrap_or_default()
}

pub(super) fn join(values: &[Value], context: &mut Context<'_>) -> Result<String, String> {
    let mut text = String::new();
    values.iter().try_for_each(|&value| context.render(&Variable(0).into(), &|_| value, &mut text))?;
    Ok(text)
}

fn edit(values: &[Value], context: &mut Context<'_>, change: fn(String) -> String) -> Evaluation {
    let text = change(join(values, context)?);
    context.text(&text)
}

/// The names of the host's functions in an expression.
pub(super) fn hosts_called(expr: &Expr) -> Vec<Symbol> {
    let own = match expr {
        Expr::Native(native, arguments) if **native == EXEC => {
            arguments.first().and_then(|name| name.as_term()?.symbol())
        }
        _ => None,
    };
    own.into_iter().chain(expr.operands().iter().flat_map(hosts_called)).collect()
}

fn call_host(values: &[Value], context: &mut Context<'_>) -> Evaluation {
    let name = join(&values[..1], context)?;
    let Some(Function { body: FunctionBody::Input(Some(host)), .. }) = context.vocabulary.functions.get(name.as_str())
    else {
        // An agent can test for this value, so it has to be Soar's.
        return context.text(&format!("Error: Nobody was registered to implement rhs function {name}"));
    };
    let arguments: Vec<_> = values[1..].iter().map(|&value| context.datum(value)).collect();
    match (host.0)(&arguments) {
        Ok(Datum::Int(number)) => Ok(Value::Int(number)),
        Ok(Datum::Float(number)) => float(number, context),
        Ok(Datum::Text(text)) => context.text(&text),
        Ok(_) => Err(context.fatal(format!("`{name}` must give a text or a number"))),
        Err(cause) => Err(context.fatal(format!("`{name}` failed: {cause}"))),
    }
}

fn unused_symbol(values: &[Value], context: &mut Context<'_>) -> Evaluation {
    let prefix = if values.is_empty() { "constant".to_owned() } else { join(values, context)? };
    let text = context.symbols.unused(prefix);
    context.text(&text)
}

fn object(value: Value, context: &Context<'_>) -> Result<ObjectId, String> {
    value.as_object().ok_or_else(|| format!("this function needs an object, but got {}", context.show(value)))
}

fn contents(value: Value, context: &Context<'_>) -> Result<Vec<(Value, Value)>, String> {
    Ok(context.objects.contents(object(value, context)?))
}

fn over_contents(values: &[Value], context: &mut Context<'_>, native: &Native) -> Evaluation {
    let values: Vec<_> = contents(values[0], context)?.into_iter().map(|(_, value)| value).collect();
    (native.run)(&values, context)
}

fn members(values: &[Value], context: &Context<'_>) -> Result<impl Iterator<Item = Value> + use<>, String> {
    let wanted = values[1];
    Ok(contents(values[0], context)?
        .into_iter()
        .filter(move |&(attribute, _)| attribute == wanted)
        .map(|(_, value)| value))
}

/// `work` gets the numbers among the members, at least one, in rising order.
fn over_set(values: &[Value], context: &mut Context<'_>, work: fn(&[f64]) -> f64) -> Evaluation {
    let mut set: Vec<_> = members(values, context)?.filter_map(Value::as_float).collect();
    set.sort_by(f64::total_cmp);
    if set.is_empty() { context.text("NaN") } else { float(work(&set), context) }
}

fn mean(set: &[f64]) -> f64 {
    set.iter().sum::<f64>() / set.len() as f64
}
