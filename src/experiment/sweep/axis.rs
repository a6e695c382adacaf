//! A parameter and the values that it takes, as lists and ranges.

use std::collections::HashSet;
use std::str::FromStr;

use crate::Datum;
use crate::experiment::Error;
use crate::experiment::analysis::table::key;

/// More values than this come from a slip in a range.
const MOST_VALUES: usize = 1_000_000;

/// A parameter of the model and its values in a sweep.
///
/// It parses from `NAME=ITEM,ITEM,…`. An item is a value, or a range that includes both ends: `1..10`, `0..1:0.25`
/// with a step, or `1..1000:x10` with a factor.
#[derive(Clone, Debug)]
pub struct Axis {
    pub(super) name: String,
    pub(super) values: Vec<Datum>,
}

impl Axis {
    /// The values must differ, and there must be one at least; [`Sweep::plan`](super::Sweep::plan) checks that.
    pub fn new(name: impl Into<String>, values: impl IntoIterator<Item = impl Into<Datum>>) -> Self {
        Self { name: name.into(), values: values.into_iter().map(Into::into).collect() }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        // A table could not tell the text "1" from the number, so neither may repeat the other.
        let mut seen = HashSet::new();
        match self.values.iter().find(|value| !seen.insert(key(value).datum().to_string())) {
            Some(value) => Err(Error::invalid(format!("`{}` is given the value {value} twice", self.name))),
            None if seen.is_empty() => Err(Error::invalid(format!("`{}` is given no values", self.name))),
            None => Ok(()),
        }
    }
}

impl FromStr for Axis {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (name, list) = (text.split_once('=').filter(|(name, _)| !name.trim().is_empty()))
            .ok_or_else(|| Error::invalid("write a name and its values, like `size=1,2,5` or `size=0..100:10`"))?;
        let mut axis = Self { name: name.trim().trim_start_matches('$').to_owned(), values: Vec::new() };
        for item in items(list) {
            let after_number = axis.values.last().is_some_and(|value| value.as_f64().is_some());
            if after_number
                && item.len() == 3
                && item.starts_with('0')
                && item.bytes().all(|byte| byte.is_ascii_digit())
            {
                return Err(Error::invalid("commas separate values here, so write a thousand as 1000"));
            }
            axis.values.extend(expand(item).map_err(Error::Invalid)?);
        }
        axis.check().map(|()| axis)
    }
}

/// Splits at the commas that are outside double quotes.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut quoted = false;
    let separates = move |letter: char| {
        quoted ^= letter == '"';
        letter == ',' && !quoted
    };
    list.split(separates).map(str::trim).filter(|item| !item.is_empty())
}

fn expand(item: &str) -> Result<Vec<Datum>, String> {
    let Some((first, rest)) = item.split_once("..").filter(|(first, _)| Decimal::read(first).is_some()) else {
        return Ok(vec![Datum::parse(item)]);
    };
    let wrong = |why: &str| format!("`{item}` is not a range: {why}");
    let (last, step) = rest.split_once(':').map_or((rest, None), |(last, step)| (last, Some(step.trim())));
    let number = |text| Decimal::read(text).ok_or_else(|| wrong("write it like `1..10`, `0..1:0.25` or `1..1000:x10`"));
    // A third dot is a slip more often than it is the start of a fraction.
    let (first, last) = (number(first)?, number(if last.starts_with('.') { "" } else { last })?);
    let values = match step.map(|step| (step.strip_prefix(['x', '*']), step)) {
        Some((Some(factor), _)) => by_factor(first, last, number(factor)?),
        Some((None, step)) => by_step(first, last, number(step)?),
        None if first.places > 0 || last.places > 0 => Err("between fractions it needs a step, like `0..0.5:0.1`"),
        None => by_step(first, last, Decimal { digits: 1, places: 0 }),
    };
    values.map_err(wrong)
}

/// The range runs down if its last value is the lesser.
fn by_step(first: Decimal, last: Decimal, step: Decimal) -> Result<Vec<Datum>, &'static str> {
    let places = first.places.max(last.places).max(step.places);
    let [from, to, stride] = [first, last, step].map(|number| number.digits * 10_i128.pow(places - number.places));
    if stride == 0 || (stride < 0 && from < to) {
        return Err("its step never reaches its end");
    }
    let steps = ((to - from) / stride).abs();
    if steps >= MOST_VALUES as i128 {
        return Err("it has more than a million values");
    }
    let stride = stride.abs() * (to - from).signum();
    Ok((0..=steps).map(|index| Decimal { digits: from + stride * index, places }.datum()).collect())
}

fn by_factor(first: Decimal, last: Decimal, factor: Decimal) -> Result<Vec<Datum>, &'static str> {
    let [from, to, by] = [first, last, factor].map(Decimal::float);
    let steps = ((to / from).ln() / by.ln() + 1e-9).floor();
    if !(0.0..f64::INFINITY).contains(&steps) || by == 0.0 {
        return Err("its factor never reaches its end");
    }
    if steps >= MOST_VALUES as f64 {
        return Err("it has more than a million values");
    }
    // Products of decimals give the same values on every machine, which a library's `pow` need not.
    let next = |previous: &Decimal| Some(previous.times(factor));
    Ok(std::iter::successors(Some(first), next).take(steps as usize + 1).map(Decimal::datum).collect())
}

/// A number as it was typed, so that three steps of 0.1 give 0.3.
#[derive(Clone, Copy)]
struct Decimal {
    digits: i128,
    places: u32,
}

impl Decimal {
    /// Bounds both the digits and the places, so that no product overflows.
    const PRECISION: u32 = 18;

    fn read(text: &str) -> Option<Self> {
        let text = text.trim();
        let plain =
            text.parse::<i64>().map(|whole| whole.to_string()).or(text.parse::<f64>().map(|float| float.to_string()));
        let plain = plain.ok()?;
        let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
        let digits = format!("{whole}{fraction}").parse::<i64>().ok()?.into();
        Some(Self { digits, places: fraction.len() as u32 }).filter(|number| number.places <= Self::PRECISION)
    }

    fn times(self, other: Self) -> Self {
        let mut product = Self { digits: self.digits * other.digits, places: self.places + other.places };
        while product.places > 0 && (product.digits % 10 == 0 || product.digits.abs() >= 10_i128.pow(Self::PRECISION)) {
            product = Self { digits: product.digits / 10, places: product.places - 1 };
        }
        product
    }

    fn float(self) -> f64 {
        format!("{}e-{}", self.digits, self.places).parse().unwrap_or_default()
    }

    fn datum(self) -> Datum {
        i64::try_from(self.digits).ok().filter(|_| self.places == 0).map_or_else(|| self.float().into(), Datum::Int)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(list: &str) -> String {
        match format!("x={list}").parse::<Axis>() {
            Ok(axis) => axis.values.iter().map(Datum::to_string).collect::<Vec<_>>().join(" "),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn lists_and_ranges_expand_exactly() {
        assert_eq!(values("0, 5..7,"), "0 5 6 7");
        assert_eq!(values("0..0.5:0.1"), "0.0 0.1 0.2 0.3 0.4 0.5");
        assert_eq!(values("3..-3:2"), "3 1 -1 -3");
        assert_eq!(values("1e3..1e4:4e3"), "1000 5000 9000");
        assert_eq!(values("0.001..10:x10"), "0.001 0.01 0.1 1 10");
        assert_eq!(values("8..1:x0.5"), "8 4 2 1");
        assert_eq!(values(r#"left,"a, b",../c"#), "left a, b ../c");
    }

    #[test]
    fn slips_are_explained() {
        for (list, cause) in [
            ("", "no values"),
            ("1000,1000.0", "twice"),
            ("1,000", "thousand"),
            ("0..0.5", "needs a step"),
            ("1..5:0", "never reaches"),
            ("1..5:-1", "never reaches"),
            ("0..5:x2", "never reaches"),
            ("1..5:x1", "never reaches"),
            ("1..1e15", "million"),
            ("1..inf", "write it like"),
            ("1...5", "write it like"),
        ] {
            assert!(values(list).contains(cause), "{list}: {}", values(list));
        }
    }
}
