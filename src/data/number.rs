//! Which texts are numbers, in plain form and in the forms of other locales.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::text;
use crate::value::Datum;

/// So many digits after a `+` are a telephone number.
const TELEPHONE_DIGITS: usize = 7;
/// Marks that only ever part thousands: apostrophes, and no-break, narrow and thin spaces.
const GROUP_MARKS: [char; 5] = ['\'', '’', '\u{a0}', '\u{202f}', '\u{2009}'];

/// What stands between the whole part of a number and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecimalMark {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

impl DecimalMark {
    /// Reads a number written with this mark, perhaps with its thousands parted.
    pub(super) fn read(self, text: &str) -> Option<Datum> {
        let (decimal, thousands) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        if !text.ends_with(|last: char| last.is_ascii_digit()) {
            return None;
        }
        if !text.contains(|c| c == ',' || c == thousands || c == ' ' || GROUP_MARKS.contains(&c)) {
            return plain_number(text);
        }
        let (whole, fraction) = text.split_at(text.find(decimal).unwrap_or(text.len()));
        // Without a fraction, digits parted by spaces are as likely a code, and four parts with points an address.
        let is_mark = |c| c == thousands || GROUP_MARKS.contains(&c) || (c == ' ' && !fraction.is_empty());
        let groups: Vec<_> = whole.split(is_mark).collect();
        let is_address = fraction.is_empty() && whole.matches('.').count() == 3;
        (is_grouped(&groups) && !is_address)
            .then(|| plain_number(&(groups.concat() + &fraction.replacen(decimal, ".", 1))))?
    }
}

fn is_grouped(groups: &[&str]) -> bool {
    let has_digits = |group: &str, least, most| (least..=most).contains(&group.len()) && is_digits(group);
    let [first, middle @ .., last] = groups else { return true };
    let first = first.trim_start_matches(['-', '+']);
    // India parts all but the last group in twos.
    let sound = |size| has_digits(first, 1, size) && middle.iter().all(|group| has_digits(group, size, size));
    !first.starts_with('0') && has_digits(last, 3, 3) && (sound(3) || sound(2))
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Replaces the typographic minus sign, and the full-width digits and marks of East Asian keyboards.
pub(super) fn in_ascii(text: &str) -> Cow<'_, str> {
    let is_special = |c| matches!(c, '−' | '＋'..='９');
    let narrow = |c: char| if c == '−' { '-' } else { c.nfkc().next().filter(|_| is_special(c)).unwrap_or(c) };
    if text.starts_with(is_special) { text.chars().map(narrow).collect() } else { text.into() }
}

/// `None` also where a number would lose something: leading zeros, or digits past 64 bits.
pub(super) fn plain_number(text: &str) -> Option<Datum> {
    let text = in_ascii(text);
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(&text);
    match unsigned.as_bytes() {
        [b'0', b'0'..=b'9', ..] | [.., b'.'] => None,
        _ if is_digits(unsigned) && text.starts_with('+') && unsigned.len() >= TELEPHONE_DIGITS => None,
        _ if is_digits(unsigned) => text.parse().ok().map(Datum::Int),
        [b'0'..=b'9' | b'.', ..] => text.parse().ok().filter(|number: &f64| number.is_finite()).map(Datum::Float),
        _ => None,
    }
}

/// Text, with `true` and `false` in lower case however they were typed.
pub(super) fn word(text: &str) -> Datum {
    ["true", "false"].into_iter().find(|truth| truth.eq_ignore_ascii_case(text)).unwrap_or(text).into()
}

impl Datum {
    /// Reads a value as `--set` does: a number if it is plainly one, and otherwise text. Double quotes force text.
    ///
    /// ```
    /// # use ruminate::Datum;
    /// assert_eq!(Datum::parse(".285"), Datum::Float(0.285));
    /// assert_eq!(Datum::parse("007"), Datum::from("007"));
    /// assert_eq!(Datum::parse("\"7\""), Datum::from("7"));
    /// ```
    pub fn parse(text: &str) -> Self {
        let text = text::clean(text.trim());
        match text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(quoted) => quoted.into(),
            None => plain_number(&text).unwrap_or_else(|| word(&text)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_numbers_are_parsed() {
        for (text, number) in [
            ("-3", -3.0),
            ("−3", -3.0),
            ("+1.5", 1.5),
            ("-.5", -0.5),
            ("2E3", 2000.0),
            ("１２．５", 12.5),
            (" 0 ", 0.0),
        ] {
            assert_eq!(Datum::parse(text), Datum::Float(number));
        }
        for text in ["007", "-01", "1.", "1e999", "inf", "NaN", "+4930123456", "9223372036854775808", "1,5", "-", ""] {
            assert_eq!(Datum::parse(text), Datum::from(text));
        }
    }

    #[test]
    fn each_mark_reads_its_own_forms() {
        let both = |text| [DecimalMark::Point, DecimalMark::Comma].map(|mark| mark.read(text)?.as_f64());
        assert_eq!(both("1,234"), [Some(1234.0), Some(1.234)]);
        assert_eq!(both("-1.234,5"), [None, Some(-1234.5)]);
        assert_eq!(both("1 234,5"), [None, Some(1234.5)]);
        assert_eq!(both("0,285"), [None, Some(0.285)]);
        assert_eq!(both("12,34,567.5"), [Some(1_234_567.5), None]);
        assert_eq!(both("1'234"), [Some(1234.0); 2]);
        for text in ["1,2,3", "192.168.100.200", "555 123 456", "31.01.2024"] {
            assert_eq!(both(text), [None; 2], "{text}");
        }
    }
}
