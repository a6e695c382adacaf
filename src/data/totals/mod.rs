//! Finds the rows of a file that are not data: totals, averages, and notes at its foot.
//!
//! A label alone proves nothing, as Total is also a company, and nor does a sum alone, as 1 + 2 is 3. Together they do.

mod label;
mod lists;
mod sums;

use rustc_hash::{FxHashMap, FxHashSet};

use self::label::{Label, label_of};
pub(super) use self::lists::ListSieve;
use self::sums::{Agreement, Amount, Sums};
use super::column::number::Numeral;
use super::row::{ColumnId, Content, Field, Row};
use super::source::{Spot, Tally};
use super::{DecimalMark, Totals};
use crate::program::Diagnostic;

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Data,
    Totals,
    Doubt,
}

/// Some rows, by their numbers.
#[derive(Default)]
struct Rows {
    numbers: Vec<usize>,
    tally: Tally,
}

impl Rows {
    fn add(&mut self, number: usize, spot: &Spot) {
        self.numbers.push(number);
        self.tally.add(|| spot.clone());
    }
}

/// A row that is not data if it stays at the foot of its table.
struct Suspect {
    number: usize,
    spot: Spot,
    verdict: Verdict,
    /// An average is not yet in the sums, since totals may follow it.
    held_back: Option<Vec<Amount>>,
}

/// The rows of one table so far.
#[derive(Default)]
struct Ledger {
    all: Sums,
    /// Since the last row of totals.
    group: Sums,
    /// Rows that are labelled as totals but are no sum of those above. They may be that of those below.
    unproven: Sums,
    unproven_rows: Rows,
    has_proven_total: bool,
    /// The same for rows such as `World`, which are in `all` too.
    hinted: Sums,
    hinted_rows: Rows,
    /// The first column, and those of text, while every row has filled them.
    label_columns: Option<Vec<ColumnId>>,
    last: Option<Suspect>,
    /// The statistics since the last ordinary row, if they follow totals or an average.
    footer: Option<Rows>,
    ends_in_statistic: bool,
}

pub(super) struct Sieve {
    choice: Option<Totals>,
    /// Texts that the program looks for. It knows about a row with such a label.
    known: FxHashSet<String>,
    ledgers: FxHashMap<ColumnId, Ledger>,
    totals: Rows,
    notes: Rows,
}

impl Sieve {
    pub fn new(choice: Option<Totals>, known: FxHashSet<String>) -> Self {
        Self { choice, known, ledgers: FxHashMap::default(), totals: Rows::default(), notes: Rows::default() }
    }

    pub fn add(&mut self, number: usize, row: &Row<'_>) -> Result<(), Diagnostic> {
        if row.may_be_note {
            self.notes.add(number, &row.spot());
            return Ok(());
        }
        self.notes = Rows::default();
        if self.choice == Some(Totals::Keep) {
            return Ok(());
        }
        let ledger = self.ledgers.entry(row.table).or_default();
        let (label, amounts) = ledger.read(row, &self.known);
        // A row without numbers, such as a signature, leaves the one above it at the foot.
        if amounts.is_empty() {
            return Ok(());
        }
        if let Some(Suspect { number, spot, held_back: Some(average), .. }) = ledger.last.take() {
            if label == Label::Total && ledger.judge(label, &amounts).0 == Verdict::Totals {
                self.totals.add(number, &spot);
            } else {
                ledger.footer.get_or_insert_default().add(number, &spot);
                ledger.add(&average);
            }
        }
        let (verdict, at_foot) = ledger.judge(label, &amounts);
        if verdict != Verdict::Data {
            ledger.group = Sums::default();
            ledger.has_proven_total |= label == Label::Total;
            ledger.footer.get_or_insert_default();
            return self.skip(number, &row.spot(), verdict);
        }
        // Average is also a rating.
        ledger.ends_in_statistic = label == Label::Statistic || label == Label::Average && ledger.ends_in_statistic;
        match &mut ledger.footer {
            Some(footer) if ledger.ends_in_statistic => footer.add(number, &row.spot()),
            footer => *footer = None,
        }
        let is_held_back = label == Label::Average && at_foot != Verdict::Data;
        if label == Label::Total {
            ledger.unproven.add(&amounts);
            ledger.unproven_rows.add(number, &row.spot());
        } else if !is_held_back {
            ledger.add(&amounts);
        }
        if label == Label::Hint {
            ledger.hinted.add(&amounts);
            ledger.hinted_rows.add(number, &row.spot());
        }
        if at_foot != Verdict::Data {
            let held_back = is_held_back.then_some(amounts);
            ledger.last = Some(Suspect { number, spot: row.spot(), verdict: at_foot, held_back });
        }
        Ok(())
    }

    /// For a stream, whose rows cannot wait: a warning if this one is the sum of those before it. No row is kept.
    pub fn sift(&mut self, row: &Row<'_>) -> Result<Option<Diagnostic>, Diagnostic> {
        const THIS: usize = usize::MAX;
        self.add(THIS, row)?;
        self.notes = Rows::default();
        let mut totals = std::mem::take(&mut self.totals);
        if let Some(ledger) = self.ledgers.get_mut(&row.table) {
            (ledger.unproven_rows, ledger.hinted_rows) = Default::default();
            ledger.footer.iter_mut().for_each(|footer| *footer = Rows::default());
            ledger.last.iter_mut().for_each(|last| last.number = 0);
        }
        Ok((totals.numbers.pop() == Some(THIS)).then(|| left_out(&row.spot(), "")))
    }

    fn skip(&mut self, number: usize, spot: &Spot, verdict: Verdict) -> Result<(), Diagnostic> {
        if verdict == Verdict::Doubt && self.choice.is_none() {
            let message = format!("the row {} may hold totals, or be data like the others", spot.shown());
            return Err(spot.error(message, "say which with `--totals skip` or `--totals keep`"));
        }
        self.totals.add(number, spot);
        Ok(())
    }

    /// The numbers of the rows that are not data. The sieve is then as new.
    pub fn finish(&mut self, warnings: &mut Vec<Diagnostic>) -> Result<FxHashSet<usize>, Diagnostic> {
        let mut ledgers: Vec<_> = std::mem::take(&mut self.ledgers).into_iter().collect();
        ledgers.sort_by_key(|(table, _)| *table);
        for (_, ledger) in ledgers {
            let (verdict, Rows { numbers, tally }) = ledger.totals_of_later_rows();
            if let Some(first) = tally.first.as_ref().filter(|_| verdict != Verdict::Data) {
                numbers.iter().try_for_each(|&number| self.skip(number, first, verdict))?;
            } else if let Some(last) = &ledger.last {
                self.skip(last.number, &last.spot, last.verdict)?;
            }
            // Max is also a name.
            let Rows { numbers, tally } = ledger.footer.unwrap_or_default();
            if let Some(first) = &tally.first {
                let is_open = |number: &usize| ledger.last.as_ref().is_none_or(|last| last.number != *number);
                numbers.into_iter().filter(is_open).try_for_each(|number| self.skip(number, first, Verdict::Doubt))?;
            }
        }
        let (totals, notes) = (std::mem::take(&mut self.totals), std::mem::take(&mut self.notes));
        if let Some(first) = &totals.tally.first {
            warnings.push(left_out(first, &totals.tally.others("rows")));
        }
        if let Some(first) = &notes.tally.first {
            let message = format!("this line is left out, as a note below the table{}", notes.tally.others("lines"));
            warnings.push(first.warning(message, "if it is data, fill another of its cells"));
        }
        Ok(totals.numbers.into_iter().chain(notes.numbers).collect())
    }
}

fn left_out(row: &Spot, others: &str) -> Diagnostic {
    row.warning(format!("this row is left out, as it sums up others{others}"), "if it is data, add `--totals keep`")
}

/// The keys of a nested object are columns too, unless it is one of several.
fn each_cell(fields: &[Field<'_>], visit: &mut impl FnMut(&Field<'_>, &str)) {
    for items in fields.chunk_by(|left, right| left.column == right.column) {
        if let [Field { content: Content::Object(members), .. }] = items {
            each_cell(members, visit);
        }
        for (field, text) in items.iter().filter_map(|field| Some((field, field.text()?))) {
            visit(field, text);
        }
    }
}

impl Ledger {
    fn add(&mut self, amounts: &[Amount]) {
        self.all.add(amounts);
        self.group.add(amounts);
    }

    /// What the labelled rows are that were no sum of those above, now that all the others are known.
    fn totals_of_later_rows(&self) -> (Verdict, &Rows) {
        if self.unproven.rows == 0 {
            let rest = self.all.without(&self.hinted);
            let Agreement { is_enough, is_complete, digits, .. } = rest.agreement(&self.hinted.as_row(), Label::Hint);
            let is_in_doubt = rest.rows > 1 && (is_complete || digits >= 3);
            let verdict = if is_enough && digits >= 4 { Verdict::Totals } else { Verdict::Doubt };
            return (if is_in_doubt { verdict } else { Verdict::Data }, &self.hinted_rows);
        }
        let verdict = match self.judge(Label::Total, &self.unproven.as_row()) {
            (Verdict::Data, Verdict::Totals) if self.last.is_none() => Verdict::Doubt,
            // Where only some rows called `Total` add up, those may do so by chance.
            (Verdict::Data, _) if self.has_proven_total => Verdict::Doubt,
            (verdict, _) => verdict,
        };
        (verdict, &self.unproven_rows)
    }

    /// A row's label and its numbers.
    fn read(&mut self, row: &Row<'_>, known: &FxHashSet<String>) -> (Label, Vec<Amount>) {
        let (mut amounts, mut filled, mut label) = (Vec::new(), Vec::new(), Label::Other);
        each_cell(&row.fields, &mut |field, text| {
            let numeral = Numeral::parse(text);
            if let Some(numeral) = &numeral {
                let value = |mark| numeral.value(mark).as_f64().unwrap_or(0.0);
                amounts.push((field.column, [value(DecimalMark::Point), value(DecimalMark::Comma)]));
            } else if !known.contains(text) {
                label = label.min(label_of(text));
            }
            // A dash is no label.
            if text.contains(char::is_alphanumeric) {
                filled.push((field.column, numeral.is_none() || filled.is_empty()));
            }
        });
        filled.sort_unstable();
        let is_filled = |column: &ColumnId| filled.binary_search_by_key(column, |(column, _)| *column).is_ok();
        let may_label = || filled.iter().filter(|(_, may_label)| *may_label).map(|(column, _)| *column).collect();
        let label_columns = self.label_columns.get_or_insert_with(may_label);
        if !label_columns.iter().all(is_filled) {
            label = label.min(Label::Blank);
            if self.judge(label, &amounts).0 == Verdict::Data {
                self.label_columns.get_or_insert_default().retain(is_filled);
            }
        }
        // M is a mean where its numbers say so, and else a sex or a size.
        if row.fields.first().and_then(|field| field.text()) == Some("M") && !known.contains("M") {
            let Agreement { is_complete, digits, .. } = self.all.agreement(&amounts, Label::Average);
            if is_complete && digits >= 4 {
                label = label.min(Label::Average);
            }
        }
        (label, amounts)
    }

    /// What a row is, and what it is if no other follows. Small numbers agree by chance, so digits count as evidence.
    fn judge(&self, label: Label, amounts: &[Amount]) -> (Verdict, Verdict) {
        use Verdict::{Data, Doubt, Totals};
        let Agreement { is_enough, is_complete, cells, digits } =
            self.group.agreement(amounts, label).max(self.all.agreement(amounts, label));
        match label {
            _ if amounts.is_empty() => (Data, Data),
            Label::Total | Label::TotalOfGroup if is_enough || (digits >= 3 && self.all.rows > 1) => (Totals, Totals),
            Label::Total | Label::TotalOfGroup => (Data, if cells > 0 && self.all.rows > 1 { Totals } else { Doubt }),
            Label::Hint if is_enough && digits >= 3 && self.group.rows != 1 => (Totals, Totals),
            // Straight after totals, it is no rating between good and poor.
            Label::Average if is_enough && self.group.rows == 0 => (Totals, Totals),
            Label::Average if is_complete && digits >= 3 => (Data, Totals),
            Label::Blank if digits >= 4 => (if cells > 1 { Totals } else { Doubt }, Doubt),
            Label::Hint | Label::Blank if is_complete => (Doubt, Doubt),
            Label::Hint | Label::Average | Label::Blank if cells > 0 => (Data, Doubt),
            Label::Statistic | Label::Other if is_complete && digits >= 4 && self.all.rows >= 3 => (Data, Doubt),
            _ => (Data, Data),
        }
    }
}
