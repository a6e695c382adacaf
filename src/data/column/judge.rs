//! Settles a column's type, or says why the program cannot rely on any.

use super::date::{Moment, Precision};
use super::number::Numeral;
use super::profile::{DATE_ORDERS, Profile};
use super::{Gaps, Reading, Type};
use crate::data::source::{Spot, Tally, shown};
use crate::data::usage::{Demand, Need, Purpose};
use crate::data::{Conventions, DateOrder, DecimalMark};
use crate::program::{AttributeType, Diagnostic};

/// How a whole file writes its values.
#[derive(Default)]
pub(in crate::data) struct Style {
    /// `None` for JSON.
    pub separator: Option<char>,
    pub has_quoted_header: bool,
    /// Whether some cells of a table have no quotes, so that the quotes around others mean something.
    pub has_bare_values: bool,
    /// Whether some column shows a decimal point, and whether some column shows a comma.
    pub marks: [bool; 2],
    /// The order on which all columns that show one agree.
    pub date_order: Option<DateOrder>,
}

pub(in crate::data) struct Judge<'a> {
    pub name: &'a str,
    pub profile: &'a Profile,
    pub demand: &'a Demand,
    pub declared: Option<AttributeType>,
    pub style: &'a Style,
    pub conventions: &'a Conventions,
    pub purpose: Purpose,
}

impl Judge<'_> {
    /// A column that reads in two ways is an error if the program uses it. Otherwise it stays as it is written.
    pub fn verdict(&self, warnings: &mut Vec<Diagnostic>) -> Result<Type, Diagnostic> {
        if !self.demand.is_used {
            return Ok(Type(self.reading(&mut Vec::new()).unwrap_or(Reading::Text(Gaps::None))));
        }
        if let Some(repeat) = &self.profile.repeat {
            let message =
                format!("{} is in this list twice, but `{}` can hold a value only once", repeat.shown(), self.name);
            let advice = format!("to keep repeats, make each item an object, as in `{{\"value\": {}}}`", repeat.text());
            if self.demand.needs_repeats() {
                return Err(repeat.error(message, advice));
            }
            warnings.push(repeat.warning(message, advice));
        }
        self.declared.map_or_else(|| self.reading(warnings), |it| self.declared_reading(it.of_values)).map(Type)
    }

    fn reading(&self, warnings: &mut Vec<Diagnostic>) -> Result<Reading, Diagnostic> {
        let Self { profile, demand, .. } = self;
        let is_all = |cells: &Tally| cells.count > 0 && cells.count == profile.values();
        let is_json = self.style.separator.is_none();
        if demand.tests_types && !is_json && profile.has_numbers() && !profile.numbers.may_be_codes {
            return self.numbers();
        }
        if demand.wants_numbers() && !demand.tests_types {
            if profile.numbers.cells.count == profile.values() {
                return self.numbers();
            }
            if profile.has_numbers() || profile.words.has_digits || profile.dates.cells.count > 0 {
                return Err(self.stray("a number", [&profile.words.cells, &profile.truths, &profile.dates.cells]));
            }
        }
        // JSON's quotes say that it is text, unless the program treats it as a number.
        let is_as_number = !is_json || demand.beside_numbers || demand.need >= Need::Order;
        let is_of_codes = demand.beside_codes || profile.has_codes();
        if is_all(&profile.numbers.cells) && is_as_number && !is_of_codes && !demand.tests_types {
            return self.numbers();
        }
        if profile.has_literal_numbers && profile.values() == 0 {
            return if demand.beside_codes && !demand.tests_types { Ok(Reading::Codes) } else { self.numbers() };
        }
        let is_as_date =
            !profile.dates.may_be_codes || demand.need >= Need::Order || self.conventions.date_order.is_some();
        if is_all(&profile.dates.cells) && is_as_date {
            return self.dates();
        }
        if is_all(&profile.truths) && (!is_json || demand.wants_truths()) {
            return Ok(Reading::Truths);
        }
        self.text(warnings)
    }

    fn stray<const N: usize>(&self, wanted: &str, others: [&Tally; N]) -> Diagnostic {
        let found = others.into_iter().find_map(|cells| Some((cells, cells.first.as_ref()?)));
        let Some((cells, spot)) = found else { return Diagnostic::error(format!("`{}` is not {wanted}", self.name)) };
        let message = format!("`{}` is {}, which is not {wanted}{}", self.name, spot.shown(), cells.others("cells"));
        let error = spot
            .error(message, format!("mend the cell or, if it stands for no value, add `--missing {}`", quoted(spot)));
        match self.purpose {
            Purpose::Facts => {
                error.help("if the column is meant to be mixed, let the rule ask `is-number(…)`, or compare `text(…)`")
            }
            Purpose::Summary => error,
        }
    }

    pub(super) fn numbers(&self) -> Result<Reading, Diagnostic> {
        let numbers = &self.profile.numbers;
        let unit = numbers.unit.as_deref();
        if let Some(odd) = numbers.other_unit.as_ref().or(numbers.unitless.as_ref().filter(|_| unit == Some("%"))) {
            if self.demand.need == Need::Nothing {
                return Ok(Reading::Text(Gaps::All));
            }
            let message = format!(
                "{} is not in `{}`, as other cells of `{}` are",
                odd.shown(),
                unit.unwrap_or_default(),
                self.name
            );
            return Err(odd.error(message, "give the whole column in one unit"));
        }
        let date = self.demand.texts.iter().find(|text| Moment::parse(text).is_some_and(|moment| !moment.may_be_code));
        if let Some((date, first)) = date.zip(self.profile.first.as_ref()) {
            let message =
                format!("{} is a number, but `{}` is compared with the date {}", first.shown(), self.name, shown(date));
            return Err(first.error(message, "save the column as dates, such as 2024-01-31"));
        }
        if let Some((cell, twin)) = numbers.twins.as_ref().filter(|_| self.demand.need < Need::Size) {
            let message = format!("{} and {} may be one number or two codes", shown(twin), cell.shown());
            let advice = match self.purpose {
                Purpose::Facts => {
                    format!("declare the column with `input`, as `{0}: number` or `{0}: text`", self.name)
                }
                Purpose::Summary => "write a number in one way only, or put a letter before the codes".to_owned(),
            };
            return Err(cell.error(message, advice));
        }
        let is_between_commas = self.style.separator.is_none_or(|separator| separator == ',');
        if let Some(list) = numbers.list.as_ref().filter(|_| is_between_commas && self.demand.need == Need::Nothing) {
            match self.conventions.decimal_mark {
                Some(DecimalMark::Point) => return Ok(Reading::Text(Gaps::All)),
                None if self.style.marks == [true, false] => return Ok(Reading::Text(Gaps::All)),
                None if !self.style.marks[1] => {
                    let advice = "`--decimal-mark comma` reads it as a number, and `--decimal-mark point` as text";
                    return Err(list.error(format!("{} may be a number or a list", list.shown()), advice));
                }
                _ => {}
            }
        }
        let [with_point, with_comma] =
            numbers.ambiguous.each_ref().map(|cell| cell.as_ref().map(|cell| self.mark(cell)));
        Ok(Reading::Numbers([
            with_point.unwrap_or(Ok(DecimalMark::Point))?,
            with_comma.unwrap_or(Ok(DecimalMark::Point))?,
        ]))
    }

    /// Tells `1,234` from `1.234`: by the user's word, the column's other numbers, the file's, and then by custom.
    fn mark(&self, cell: &Spot) -> Result<DecimalMark, Diagnostic> {
        let shown_by = |marks: [bool; 2]| match marks {
            [true, false] => Some(DecimalMark::Point),
            [false, true] => Some(DecimalMark::Comma),
            _ => None,
        };
        let (numbers, style, has_point) = (&self.profile.numbers, self.style, cell.text().contains('.'));
        // Between commas, another column's `"1,5"` is too little reason to make 1.234 into 1234.
        let elsewhere = shown_by(style.marks).filter(|_| !(has_point && style.separator == Some(',')));
        let is_customary = match numbers.unit.as_deref() {
            Some("$" | "£" | "¥" | "￥" | "₹" | "₩" | "円") => !has_point && style.separator != Some(';'),
            Some("%") | None => has_point && style.separator != Some(';') && !style.marks[1],
            Some(_) => false,
        };
        let own = shown_by([numbers.shows_point, numbers.shows_comma]);
        let mark = self.conventions.decimal_mark.or(own).or(elsewhere).or(is_customary.then_some(DecimalMark::Point));
        mark.ok_or_else(|| {
            let value =
                |mark| Numeral::parse(cell.text()).map(|number| number.value(mark).to_string()).unwrap_or_default();
            let message =
                format!("{} may be {} or {}", cell.shown(), value(DecimalMark::Point), value(DecimalMark::Comma));
            cell.error(message, "say which with `--decimal-mark point` or `--decimal-mark comma`")
        })
    }

    pub(super) fn dates(&self) -> Result<Reading, Diagnostic> {
        let (dates, order) = (&self.profile.dates, self.date_order()?);
        if let Some(misfit) = &dates.misfits[order as usize] {
            let message = format!("{} is no date in the order of the other dates of `{}`", misfit.shown(), self.name);
            return Err(misfit.error(message, "write the whole column in one order, and name that with `--date-order`"));
        }
        if let Some(short) = &dates.short_years[order as usize] {
            return Err(
                short.error(format!("{} may be in either century", short.shown()), "write years with four digits")
            );
        }
        if let Some(unzoned) = dates.unzoned.as_ref().filter(|_| dates.zoned.is_some()) {
            let message = format!("{} has no time zone, though other times of `{}` have", unzoned.shown(), self.name);
            return Err(unzoned.error(message, "give every time its offset, or none"));
        }
        if let Some((day, first)) = self.demand.whole_day.as_ref().zip(dates.cells.first.as_ref())
            && self.profile.precision() > Precision::Day
        {
            let message = format!("`{}` holds times, which all come after the bare day {}", self.name, shown(day));
            return Err(first.error(message, "test for `>=` the first day and `<` the day after the last"));
        }
        let precision = self.demand.precision.max(self.profile.precision());
        for text in &self.demand.texts {
            let spelled = Moment::parse(text).and_then(|moment| moment.spell(order, precision));
            if let Some((spelled, first)) =
                spelled.filter(|spelled: &String| spelled != text).zip(dates.cells.first.as_ref())
            {
                let message = format!("`{}` holds dates, but is compared with the text {}", self.name, shown(text));
                return Err(first.error(message, format!("write that date as \"{spelled}\"")));
            }
        }
        Ok(Reading::Dates(order, precision))
    }

    fn date_order(&self) -> Result<DateOrder, Diagnostic> {
        let dates = &self.profile.dates;
        let fitting: Vec<_> =
            DATE_ORDERS.into_iter().filter(|&order| dates.misfits[order as usize].is_none()).collect();
        let (Some(cell), None) = (dates.ambiguous.as_ref().or(dates.cells.first.as_ref()), self.conventions.date_order)
        else {
            return Ok(self.conventions.date_order.unwrap_or(DateOrder::DayMonthYear));
        };
        // With slashes or points a year comes last, but `24-01-31` may start with it.
        let may_start_with_year = dates.may_be_codes && cell.text().matches('-').count() == 2;
        match fitting[..] {
            [] => Ok(DateOrder::DayMonthYear),
            [only] => Ok(only),
            [.., DateOrder::YearMonthDay] if may_start_with_year => Err(self.ambiguous_date(cell, &fitting)),
            [only, DateOrder::YearMonthDay] => Ok(only),
            _ if dates.ambiguous.is_none() => Ok(DateOrder::DayMonthYear),
            // No country writes the month first with points.
            _ if cell.text().split(' ').next().is_some_and(|day| day.contains('.')) => Ok(DateOrder::DayMonthYear),
            _ => self.style.date_order.ok_or_else(|| self.ambiguous_date(cell, &fitting[..2])),
        }
    }

    fn ambiguous_date(&self, cell: &Spot, orders: &[DateOrder]) -> Diagnostic {
        let moment = Moment::parse(cell.text());
        let days: Vec<_> = orders.iter().filter_map(|&order| Some(moment.as_ref()?.day(order)?.to_string())).collect();
        let message = format!("{} may be {}", cell.shown(), days.join(" or "));
        cell.error(message, "say which with `--date-order dmy`, `mdy` or `ymd`")
    }

    /// R puts quotes around all names and all text.
    pub(super) fn is_from_r(&self) -> bool {
        self.style.has_quoted_header && !self.profile.has_bare_values
    }

    fn text(&self, warnings: &mut Vec<Diagnostic>) -> Result<Reading, Diagnostic> {
        let Self { profile, style, .. } = self;
        let is_most = |count: usize| count > 0 && count * 2 >= profile.values();
        let (numbers, dates, words) = (&profile.numbers.cells, &profile.dates.cells, &profile.words);
        if self.demand.need == Need::Order {
            if is_most(dates.count) {
                return Err(self.stray("a date", [&words.cells, &profile.truths, numbers]));
            }
            if is_most(numbers.count) && numbers.count < profile.values() {
                return Err(self.stray("a number", [&words.cells, &profile.truths, dates]));
            }
            if let Some(first) = profile.figures.cells.first.as_ref().filter(|_| is_most(profile.figures.cells.count)) {
                if profile.figures.are_uneven {
                    let message = format!(
                        "{} is text, so `{}` would be put in order by its characters",
                        first.shown(),
                        self.name
                    );
                    let advice =
                        "save it as numbers, without units and within 18 digits; if it is text, compare `text(…)`";
                    return Err(first.error(message, advice));
                }
                return Ok(Reading::Text(Gaps::All));
            }
        }
        if let Some(word) =
            words.cells.first.as_ref().filter(|_| words.has_prose && numbers.count * 2 > profile.values())
        {
            let message = format!("{} is no number, so all of `{}` is read as text", word.shown(), self.name);
            warnings
                .push(word.warning(message, format!("if it stands for no value, add `--missing {}`", quoted(word))));
        }
        let is_table = style.separator.is_some();
        let is_from_r = self.is_from_r();
        Ok(Reading::Text(match self.purpose {
            _ if is_table && is_most(numbers.count) && !words.has_prose => Gaps::All,
            Purpose::Facts if is_from_r => Gaps::BareNa,
            Purpose::Facts => Gaps::None,
            Purpose::Summary => {
                let is_of_regions = words.cells.count > 0 && !words.has_other_than_capitals && !is_from_r;
                if is_of_regions && profile.has_bare_na {
                    let message =
                        format!("`NA` is read as a value of `{}`, as its other values are such codes", self.name);
                    warnings.push(Diagnostic::warning(message).help("if it stands for no value, add `--missing NA`"));
                }
                Gaps::Marks {
                    even_in_quotes: !style.has_bare_values,
                    but_for_na: is_of_regions,
                    with_signs: !words.has_signs,
                }
            }
        }))
    }
}

/// A cell as a word for a shell.
fn quoted(cell: &Spot) -> String {
    let text = cell.shown().replace('`', "");
    if text.chars().all(char::is_alphanumeric) { text } else { format!("'{}'", text.replace('\'', "'\\''")) }
}
