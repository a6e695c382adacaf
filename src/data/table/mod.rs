//! CSV and TSV as people save them. One pass learns what the columns hold, and a second makes the facts.

mod column;
mod layout;
mod records;

use rustc_hash::FxHashMap;

use self::column::{Column, Evidence, Style};
use self::records::{Cell, Malformed, Record, Records};
use super::DecimalMark;
use super::reader::{Reader, shown};
use crate::program::Diagnostic;
use crate::value::{Datum, Fact};

const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];

struct Table<'t> {
    header: Record<'t>,
    columns: Vec<Column<'t>>,
    body: Records<'t>,
}

/// `usual` is the separator that the file's name suggests.
pub(super) fn read(
    reader: &mut Reader<'_>,
    text: &str,
    usual: char,
    mark: Option<DecimalMark>,
) -> Result<(), Diagnostic> {
    let mut body = layout::split(text, usual);
    let Some(header) = take_header(reader, &mut body)? else { return Ok(()) };
    let mut table = Table { columns: name_columns(reader, &header)?, header, body };
    table.survey(reader)?;
    table.refuse_second_header(reader)?;
    table.warn_of_columns(reader, mark);
    let numeric = table.columns.iter().filter(|column| column.is_numeric());
    let evidence = numeric.map(|column| column.evidence).fold(Evidence::default(), Evidence::merge);
    table.make_facts(reader, Style { given: mark, evidence, separator: table.body.separator() })
}

fn checked<'t>(reader: &Reader<'_>, record: Result<Record<'t>, Malformed<'t>>) -> Result<Record<'t>, Diagnostic> {
    record.map_err(|fault| reader.error(fault.place, fault.cause, fault.advice))
}

fn take_header<'t>(reader: &mut Reader<'_>, records: &mut Records<'t>) -> Result<Option<Record<'t>>, Diagnostic> {
    let lone = layout::lone_header(records, |name| reader.wanted.has_attribute(&reader.kind, name));
    let above = lone.as_ref().map_or_else(|| layout::lines_above_header(records), |lone| lone.lines_above);
    let last_above = records.by_ref().take(above).flatten().last();
    let Some(header) = records.find(|record| !record.as_ref().is_ok_and(Record::is_blank)) else { return Ok(None) };
    let header = checked(reader, header)?;
    if lone.is_some_and(|lone| !lone.is_certain) {
        let message =
            format!("{} is read as the header, and what is above it is skipped as a title", shown(header.place));
        reader.warn(
            header.place,
            message,
            "delete the title; if there is none, name the column as the rules do, with no empty line below",
        );
    } else if let Some(line) = last_above.filter(|line| !line.is_blank() && !line.is_comment()) {
        let advice = "if it is a title, an empty line below it says so; if it is the header, name every column in it";
        reader.warn(line.place, "this line is skipped as a title, and the next is read as the header", advice);
    }
    if let Some(cell) = header.cells.iter().find(|cell| layout::is_value(cell)) {
        let message = format!("{} is read as the name of a column", shown(&cell.text));
        reader.warn(cell.place, message, "if this row is data, put a row of names above it");
    }
    Ok(Some(header))
}

fn name_columns<'t>(reader: &mut Reader<'_>, header: &Record<'t>) -> Result<Vec<Column<'t>>, Diagnostic> {
    let mut numbers = FxHashMap::default();
    let mut columns = Vec::new();
    for (cell, number) in header.cells.iter().zip(1..) {
        let unnamed = cell.text.is_empty().then(|| format!("column-{number}"));
        let name = reader.wanted.names.spell(unnamed.as_deref().unwrap_or(&cell.text));
        if let Some(earlier) = numbers.insert(name.clone(), number) {
            let message = format!("columns {earlier} and {number} are both read as {}", shown(&name));
            return Err(reader.error(cell.place, message, "rename one of them"));
        }
        reader.notes.columns.extend(unnamed.is_none().then(|| name.clone()));
        columns.push(Column::new(name));
    }
    Ok(columns)
}

impl<'t> Table<'t> {
    /// Blank rows, comments, and the header again where files were joined, are not data.
    fn is_data(&self, record: &Record<'_>) -> bool {
        let is_comment = record.is_comment() && record.cells.len() < self.columns.len();
        let is_header = self.columns.len() > 1 && record.place == self.header.place;
        !(record.is_blank() || is_comment || is_header)
    }

    fn survey(&mut self, reader: &mut Reader<'_>) -> Result<(), Diagnostic> {
        let named = self.header.cells.iter().rposition(|cell| !cell.text.is_empty()).map_or(0, |last| last + 1);
        let (mut short_rows, mut first_short, mut last) = (0, None, None);
        for record in self.body.clone() {
            let record = checked(reader, record)?;
            if !self.is_data(&record) {
                continue;
            }
            self.observe(reader, &record)?;
            if record.cells.len() < named {
                short_rows += 1;
                first_short.get_or_insert((record.place, record.cells.len()));
            }
            last = Some(record);
        }
        if let Some((place, cells)) = first_short {
            let message = format!("this row has {cells} of the header's {named} cells{}", others(short_rows, "rows"));
            reader.warn(place, message, "the last columns get no value; add the missing cells, or delete a note");
        }
        let label = last.as_ref().and_then(|last| last.filled().next());
        if let Some(label) = label.filter(|cell| TOTALS.contains(&cell.text.to_lowercase().trim_end_matches(':'))) {
            reader.warn(
                label.place,
                "the last row looks like totals, but is read as a fact",
                "delete it if it is not one",
            );
        }
        Ok(())
    }

    fn observe(&mut self, reader: &Reader<'_>, record: &Record<'t>) -> Result<(), Diagnostic> {
        for (place, cell) in record.cells.iter().enumerate().filter(|(_, cell)| !cell.text.is_empty()) {
            let width = self.columns.len();
            let Some(column) = self.columns.get_mut(place) else {
                let message = format!("{} is in column {}, but the header has {width}", shown(&cell.text), place + 1);
                let advice =
                    format!("put a cell that holds {:?} in double quotes, or name the column", self.body.separator());
                return Err(reader.error(cell.place, message, advice));
            };
            column.observe(cell);
        }
        Ok(())
    }

    /// Words at the top of every column of numbers are units, or the real names below those of groups.
    fn refuse_second_header(&self, reader: &Reader<'_>) -> Result<(), Diagnostic> {
        let Some(first) = self.body.clone().flatten().find(|record| self.is_data(record)) else { return Ok(()) };
        let numeric = || self.columns.iter().zip(&first.cells).filter(|(column, _)| column.is_numeric());
        let is_word =
            |(column, cell): (&Column<'_>, &Cell<'_>)| column.texts == 1 && column.first_text == Some(cell.place);
        if numeric().count() > 1 && numeric().all(is_word) {
            let advice = "keep one row of names and delete the other; if this is data, leave its unknown numbers empty";
            return Err(reader.error(first.place, "this row looks like units or a second header", advice));
        }
        Ok(())
    }

    fn warn_of_columns(&self, reader: &mut Reader<'_>, mark: Option<DecimalMark>) {
        for (column, heading) in self.columns.iter().zip(&self.header.cells) {
            if let Some(place) = column.first.filter(|_| heading.text.is_empty()) {
                reader.warn(
                    place,
                    format!("this column has no name, so it is `{}`", column.name),
                    "name it in the header",
                );
            }
            if let Some(place) = column.first_text.filter(|_| column.is_mostly_numbers()) {
                let (text, others) = (shown(place), others(column.texts, "cells"));
                let message = format!("{text} is text among the numbers of `{}`{others}", column.name);
                reader.warn(
                    place,
                    message,
                    "write a plain number or leave the cell empty; a table has one row of names, and none of units",
                );
            }
        }
        let comma = self.columns.iter().filter(|column| column.is_numeric()).find_map(|column| column.first_comma);
        if let Some(place) = comma.filter(|_| mark.is_none() && self.body.separator() == ',') {
            let advice = "if it is one number, `--decimal-mark comma` says so; if it is a list, part it with spaces";
            reader.warn(place, format!("{} is read as a number with a decimal comma", shown(place)), advice);
        }
    }

    fn make_facts(&self, reader: &mut Reader<'_>, style: Style) -> Result<(), Diagnostic> {
        for record in self.body.clone().flatten().filter(|record| self.is_data(record)) {
            let mut fact = Fact::new(&*reader.kind);
            for (cell, column) in record.cells.iter().zip(&self.columns).filter(|(cell, _)| !cell.text.is_empty()) {
                let ambiguous = |[point, comma]: [Datum; 2]| {
                    let message = format!("{} may be {point} or {comma}", shown(&cell.text));
                    reader.error(cell.place, message, "say which with `--decimal-mark point` or `--decimal-mark comma`")
                };
                if let Some(value) = column.value(&cell.text, style).map_err(ambiguous)? {
                    reader.add(&mut fact, &column.name, value, cell.place)?;
                }
            }
            if fact.attributes().next().is_some() {
                reader.emit(fact, record.place)?;
            }
        }
        Ok(())
    }
}

fn others(count: usize, things: &str) -> String {
    if count > 1 { format!(" (the first of {count} such {things})") } else { String::new() }
}
