//! A parameter and the values that it takes, as lists and ranges.

use std::collections::HashSet;
use std::str::FromStr;

use super::range::expand;
use crate::Datum;
use crate::experiment::Error;
use crate::experiment::analysis::key::key;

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
