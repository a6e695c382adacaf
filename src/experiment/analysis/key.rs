//! Values as the keys that rows are grouped by.

use std::cmp::Ordering;

use crate::Datum;

/// A value that can be hashed. Equal numbers, such as 2 and 2.0, have one key.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::experiment) enum Key {
    Whole(i64),
    Fraction { bits: u64 },
    Text(String),
}

pub(in crate::experiment) fn key(value: &Datum) -> Key {
    let fraction = || value.as_f64().map(|float| Key::Fraction { bits: float.to_bits() });
    value.as_i64().map(Key::Whole).or_else(fraction).unwrap_or_else(|| Key::Text(value.to_string()))
}

impl Key {
    pub fn datum(&self) -> Datum {
        match self {
            Self::Whole(number) => Datum::Int(*number),
            Self::Fraction { bits } => Datum::Float(f64::from_bits(*bits)),
            Self::Text(text) => text.as_str().into(),
        }
    }

    /// Numbers by size, and then texts by their characters.
    pub fn order(&self, other: &Self) -> Ordering {
        let size = |key: &Self| key.datum().as_f64().unwrap_or(f64::INFINITY);
        match (self, other) {
            (Self::Text(left), Self::Text(right)) => left.cmp(right),
            _ => size(self).total_cmp(&size(other)),
        }
    }
}
