//! What a column's cells look like, gathered in one pass and in constant memory.

use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::date::{Moment, Precision, resembles_date};
use super::number::{Numeral, is_digits};
use super::words::{is_missing, truth};
use crate::data::row::{Content, Field};
use crate::data::source::{Piece, Spot, Tally};
use crate::data::{DateOrder, DecimalMark};

pub(super) const DATE_ORDERS: [DateOrder; 3] =
    [DateOrder::DayMonthYear, DateOrder::MonthDayYear, DateOrder::YearMonthDay];

/// A table may be larger than memory, and a column with more different values is one of measurements.
const MOST_FRACTIONS: usize = 20_000;

/// Each cell of text is counted as one of `numbers`, `dates`, `truths` and `words`, unless it marks a missing value.
#[derive(Default)]
pub(in crate::data) struct Profile {
    pub(super) numbers: Numbers,
    pub(super) dates: Dates,
    pub(super) truths: Tally,
    pub words: Words,
    /// The first cell that holds anything.
    pub first: Option<Spot>,
    /// Whether JSON gives it numbers as such.
    pub has_literal_numbers: bool,
    /// Whether any cell but a missing mark stands without quotes.
    pub has_bare_values: bool,
    pub(super) has_bare_na: bool,
    /// The first item of a list that is the same as an earlier one.
    pub repeat: Option<Spot>,
    /// Cells that start with a number, whether or not they are one, such as `9 kg` and `9:30`.
    pub(super) figures: Figures,
}

#[derive(Default)]
pub(super) struct Numbers {
    pub cells: Tally,
    pub may_be_codes: bool,
    pub shows_point: bool,
    pub shows_comma: bool,
    /// The first that shows a comma, while all that do may be lists of small numbers, as `1,3` may.
    pub list: Option<Spot>,
    /// The first that the two marks read differently with a point in it, and with a comma.
    pub ambiguous: [Option<Spot>; 2],
    pub unit: Option<String>,
    /// The first with a unit other than `unit`.
    pub other_unit: Option<Spot>,
    /// The first without a unit that is not 0.
    pub unitless: Option<Spot>,
    /// The first that differs from an earlier one only in the zeros after its fraction, as `1.10` does from `1.1`, with that one.
    pub twins: Option<(Spot, String)>,
    /// Short fractions without those zeros, each with the number that it first had.
    fractions: FxHashMap<String, usize>,
}

#[derive(Default)]
pub(super) struct Dates {
    pub cells: Tally,
    pub may_be_codes: bool,
    precision: Precision,
    /// Whether some time is not the midnight that tools add to a plain date.
    has_times: bool,
    /// For each of [`DATE_ORDERS`], the first that is no date in that order.
    pub misfits: [Option<Spot>; 3],
    /// For each order, the first whose century is in doubt.
    pub short_years: [Option<Spot>; 3],
    /// The first that is another day with the month first.
    pub ambiguous: Option<Spot>,
    pub zoned: Option<Spot>,
    pub unzoned: Option<Spot>,
}

#[derive(Default)]
pub(in crate::data) struct Words {
    pub cells: Tally,
    pub(super) has_digits: bool,
    /// Whether one has a space or no digit, so that it is no code such as `A12`.
    pub(super) has_prose: bool,
    /// Whether one is a bare sign, as `+` is, so that `-` may be a value too.
    pub(super) has_signs: bool,
    /// Whether one is anything but two capital letters or more, as the codes of countries and regions are.
    pub(super) has_other_than_capitals: bool,
}

#[derive(Default)]
pub(super) struct Figures {
    pub cells: Tally,
    /// A digest of the lengths of the first one's runs of digits.
    shape: Option<u64>,
    /// Whether they differ in shape or have signs, so that their order as text is not their order in size.
    pub are_uneven: bool,
}

impl Profile {
    pub fn observe(&mut self, piece: &Piece, field: &Field<'_>) {
        let spot = || piece.spot(field.place);
        self.first.get_or_insert_with(spot);
        let text = match &field.content {
            Content::Bare(text) | Content::Quoted(text) => text.trim(),
            Content::Literal(value) => return self.has_literal_numbers |= value.as_f64().is_some(),
            Content::Object(_) => return,
        };
        let is_bare = matches!(field.content, Content::Bare(_));
        if is_missing(text) {
            return self.has_bare_na |= is_bare && text == "NA";
        }
        self.has_bare_values |= is_bare;
        if let Some(numeral) = Numeral::parse(text) {
            self.figures.observe(text, spot);
            self.numbers.observe(text, &numeral, spot);
        } else if let Some(moment) = Moment::parse(text) {
            self.dates.observe(&moment, spot);
        } else if truth(text).is_some() {
            self.truths.add(spot);
        } else {
            if resembles_date(text) {
                self.figures.are_uneven = true;
                self.figures.cells.add(spot);
            } else {
                self.figures.observe(text, spot);
            }
            self.words.observe(text, spot);
        }
    }

    pub(super) fn values(&self) -> usize {
        self.numbers.cells.count + self.dates.cells.count + self.truths.count + self.words.cells.count
    }

    pub fn has_numbers(&self) -> bool {
        self.numbers.cells.count > 0
    }

    pub fn is_mostly_numbers(&self) -> bool {
        self.has_numbers() && self.numbers.cells.count * 2 >= self.values()
    }

    /// Whether some cells that look like numbers are codes, by their spelling or by their company.
    pub fn has_codes(&self) -> bool {
        self.has_numbers() && (self.numbers.may_be_codes || self.numbers.cells.count < self.values())
    }

    /// The decimal marks that a column of numbers shows beyond doubt: a point, and a comma.
    pub fn marks(&self) -> [bool; 2] {
        let Numbers { shows_point, shows_comma, ref list, .. } = self.numbers;
        [shows_point, shows_comma && list.is_none()].map(|shows| shows && self.is_mostly_numbers() && !self.has_codes())
    }

    pub fn precision(&self) -> Precision {
        if self.dates.has_times { self.dates.precision } else { Precision::Day }
    }

    /// The order that a column of dates shows, by a day past the twelfth.
    pub fn date_order(&self) -> Option<DateOrder> {
        match self.dates.misfits {
            _ if self.dates.may_be_codes || self.dates.cells.count < self.values() => None,
            [None, Some(_), _] => Some(DateOrder::DayMonthYear),
            [Some(_), None, _] => Some(DateOrder::MonthDayYear),
            _ => None,
        }
    }
}

impl Numbers {
    fn look_for_twin(&mut self, text: &str, spot: impl FnOnce() -> Spot) {
        let Some((whole, fraction)) = text.split_once('.') else { return };
        if self.twins.is_some() || fraction.len() > 3 || !is_digits(whole) || !is_digits(fraction) {
            return;
        }
        let stem = text.trim_end_matches('0');
        let zeros = text.len() - stem.len();
        match self.fractions.get(stem) {
            Some(&first) if first != zeros => self.twins = Some((spot(), stem.to_owned() + &"0".repeat(first))),
            None if self.fractions.len() < MOST_FRACTIONS => _ = self.fractions.insert(stem.to_owned(), zeros),
            _ => {}
        }
    }

    fn observe(&mut self, text: &str, numeral: &Numeral<'_>, spot: impl Fn() -> Spot) {
        self.cells.add(&spot);
        self.may_be_codes |= numeral.may_be_code;
        self.look_for_twin(text, &spot);
        match numeral.mark() {
            Some(DecimalMark::Point) => self.shows_point = true,
            Some(DecimalMark::Comma) => {
                let is_choice = |part: &str| is_digits(part) && part.len() <= 2 && !part.starts_with('0');
                let rises = |(a, b): (&str, &str)| is_choice(a) && is_choice(b) && (a.len(), a) < (b.len(), b);
                if !text.split_once(',').is_some_and(rises) {
                    self.list = None;
                } else if !self.shows_comma {
                    self.list = Some(spot());
                }
                self.shows_comma = true;
            }
            None if numeral.is_ambiguous() => {
                _ = self.ambiguous[usize::from(text.contains(','))].get_or_insert_with(&spot)
            }
            None => {}
        }
        if numeral.unit.is_empty() {
            if self.unitless.is_none() && numeral.value(DecimalMark::Point) != 0.into() {
                self.unitless = Some(spot());
            }
        } else if self.unit.get_or_insert_with(|| numeral.unit.to_owned()) != numeral.unit {
            self.other_unit.get_or_insert_with(spot);
        }
    }
}

impl Dates {
    fn observe(&mut self, moment: &Moment, spot: impl Fn() -> Spot) {
        self.cells.add(&spot);
        self.may_be_codes |= moment.may_be_code;
        self.precision = self.precision.max(moment.precision);
        self.has_times |= !moment.is_plain_day();
        for (place, order) in DATE_ORDERS.into_iter().enumerate() {
            if moment.day(order).is_none() {
                self.misfits[place].get_or_insert_with(&spot);
            } else if moment.has_doubtful_century(order) {
                self.short_years[place].get_or_insert_with(&spot);
            }
        }
        if moment.day(DateOrder::DayMonthYear) != moment.day(DateOrder::MonthDayYear) {
            self.ambiguous.get_or_insert_with(&spot);
        }
        if moment.precision > Precision::Day {
            (if moment.offset.is_some() { &mut self.zoned } else { &mut self.unzoned }).get_or_insert_with(spot);
        }
    }
}

impl Words {
    fn observe(&mut self, text: &str, spot: impl FnOnce() -> Spot) {
        self.cells.add(spot);
        let has_digit = text.contains(char::is_numeric);
        self.has_digits |= has_digit;
        self.has_signs |= !text.contains(char::is_alphanumeric);
        self.has_prose |= !has_digit || !text.chars().all(|c| c.is_alphanumeric() || "-_/".contains(c));
        self.has_other_than_capitals |= text.len() < 2 || !text.bytes().all(|byte| byte.is_ascii_uppercase());
    }
}

impl Figures {
    fn observe(&mut self, text: &str, spot: impl FnOnce() -> Spot) {
        let is_digit = char::is_numeric;
        let rest = text.trim_start_matches(|c: char| !c.is_alphanumeric());
        // A few capitals are a currency if a space or a fraction follows: `THB 900`, `RM9.50`.
        let amount = rest.trim_start_matches(|c: char| c.is_ascii_uppercase());
        let is_money = rest.len() - amount.len() <= 3 && (amount.starts_with(' ') || amount.contains(['.', ',']));
        let rest = if is_money { amount.trim_start() } else { rest };
        // One word with digits after letters is a hash or a serial number.
        let is_serial = !rest.contains(' ') && rest.trim_start_matches(|c: char| !c.is_alphabetic()).contains(is_digit);
        if !rest.starts_with(is_digit) || is_serial {
            return;
        }
        self.cells.add(spot);
        let mut digest = FxBuildHasher.build_hasher();
        rest.split(|c| !is_digit(c)).filter(|run| !run.is_empty()).for_each(|run| run.len().hash(&mut digest));
        // Thousands and millions, or morning and afternoon, are told by letters.
        rest.chars().filter(|c| c.is_alphabetic()).for_each(|letter| letter.hash(&mut digest));
        let shape = digest.finish();
        // A month before its year, or a fraction.
        self.are_uneven |= rest.find('/').is_some_and(|place| place < 4);
        self.are_uneven |= *self.shape.get_or_insert(shape) != shape || text.starts_with(['-', '−', '(']);
    }
}
