//! What a column's cells mean, judged by the whole column.

use std::rc::Rc;

use super::records::Cell;
use crate::data::DecimalMark;
use crate::data::number::{in_ascii, is_digits, plain_number, word};
use crate::value::Datum;

/// How tools write a missing number. In a column of text these are text: `NA` is also Namibia.
const MISSING: [&str; 11] = ["na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-", "--", "–", "—"];

/// The decimal marks that some cell shows beyond doubt.
#[derive(Clone, Copy, Default)]
pub(super) struct Evidence {
    point: bool,
    comma: bool,
}

impl Evidence {
    pub fn merge(self, other: Self) -> Self {
        Self { point: self.point || other.point, comma: self.comma || other.comma }
    }

    pub fn mark(self) -> Option<DecimalMark> {
        (self.point != self.comma).then_some(if self.point { DecimalMark::Point } else { DecimalMark::Comma })
    }
}

enum Reading {
    NoNumber,
    /// With the mark that it shows, if any.
    Number(Datum, Option<DecimalMark>),
    /// As with a decimal point, and as with a decimal comma.
    Either(Datum, Datum),
}

fn reading(text: &str) -> Reading {
    let text = &*in_ascii(text);
    if is_digits(text) {
        return plain_number(text).map_or(Reading::NoNumber, |number| Reading::Number(number, None));
    }
    if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.,".contains(first)) {
        return Reading::NoNumber;
    }
    match (DecimalMark::Point.read(text), DecimalMark::Comma.read(text)) {
        (None, None) => Reading::NoNumber,
        (Some(point), None) => Reading::Number(point, Some(DecimalMark::Point)),
        (None, Some(comma)) => Reading::Number(comma, Some(DecimalMark::Comma)),
        (Some(point), Some(comma)) if point == comma => Reading::Number(point, None),
        (Some(point), Some(comma)) => Reading::Either(point, comma),
    }
}

fn is_missing(text: &str) -> bool {
    MISSING.iter().any(|marker| marker.eq_ignore_ascii_case(text))
}

/// How a table writes its numbers.
#[derive(Clone, Copy)]
pub(super) struct Style {
    /// What the user said.
    pub given: Option<DecimalMark>,
    /// What all columns of numbers show.
    pub evidence: Evidence,
    /// Semicolons separate cells where commas are decimal marks, so they cast doubt on `1.234`.
    pub separator: char,
}

pub(super) struct Column<'t> {
    pub name: Rc<str>,
    pub evidence: Evidence,
    /// The first cell that holds anything.
    pub first: Option<&'t str>,
    /// The first cell that is neither a number nor a code such as `007`.
    pub first_text: Option<&'t str>,
    /// The first cell that shows a decimal comma.
    pub first_comma: Option<&'t str>,
    pub texts: usize,
    numbers: usize,
}

impl<'t> Column<'t> {
    pub fn new(name: Rc<str>) -> Self {
        let evidence = Evidence::default();
        Self { name, evidence, first: None, first_text: None, first_comma: None, texts: 0, numbers: 0 }
    }

    pub fn observe(&mut self, cell: &Cell<'t>) {
        self.first.get_or_insert(cell.place);
        match reading(&cell.text) {
            Reading::NoNumber if is_digits(&cell.text) || is_missing(&cell.text) => return,
            Reading::NoNumber => {
                self.first_text.get_or_insert(cell.place);
                self.texts += 1;
                return;
            }
            Reading::Number(_, Some(DecimalMark::Point)) => self.evidence.point = true,
            Reading::Number(_, Some(DecimalMark::Comma)) => {
                self.evidence.comma = true;
                self.first_comma.get_or_insert(cell.place);
            }
            Reading::Number(_, None) | Reading::Either(..) => {}
        }
        self.numbers += 1;
    }

    pub fn is_numeric(&self) -> bool {
        self.numbers > 0 && self.numbers >= self.texts
    }

    pub fn is_mostly_numbers(&self) -> bool {
        self.numbers > self.texts
    }

    /// The value of a cell that is not empty, or `None` if it marks a missing number.
    ///
    /// # Errors
    /// The two numbers that it may be, if nothing tells which.
    pub fn value(&self, text: &str, style: Style) -> Result<Option<Datum>, [Datum; 2]> {
        if !(self.is_numeric() || style.separator == ';' || style.given.is_some()) {
            return Ok(Some(plain_number(text).unwrap_or_else(|| word(text))));
        }
        Ok(match reading(text) {
            Reading::NoNumber if self.is_numeric() && is_missing(text) => None,
            Reading::NoNumber => Some(word(text)),
            Reading::Number(number, _) => Some(number),
            Reading::Either(point, comma) => match self.mark(text, style) {
                Some(DecimalMark::Point) => Some(point),
                Some(DecimalMark::Comma) => Some(comma),
                None => return Err([point, comma]),
            },
        })
    }

    fn mark(&self, text: &str, style: Style) -> Option<DecimalMark> {
        // Between commas, another column's `"1,2"` may be a list, which is no reason to make 1.234 into 1234.
        let has_point = text.contains('.');
        let elsewhere = style.evidence.mark().filter(|_| !(has_point && style.separator == ','));
        let usual = has_point && style.separator != ';' && !style.evidence.comma;
        style.given.or(self.evidence.mark()).or(elsewhere).or(usual.then_some(DecimalMark::Point))
    }
}
