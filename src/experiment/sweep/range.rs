//! Ranges of values, such as `0..1:0.25`, worked out in decimal so that they hold what was typed.

use crate::Datum;

/// More values than this come from a slip in a range.
const MOST_VALUES: usize = 1_000_000;

/// The values of a range, or the one value of anything else.
pub(super) fn expand(item: &str) -> Result<Vec<Datum>, String> {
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
