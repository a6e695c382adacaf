//! Totals among the objects of a list inside a row of JSON.

use rustc_hash::FxHashSet;

use super::label::{Label, label_of};
use super::{Sieve, left_out};
use crate::data::Totals;
use crate::data::names::skeleton;
use crate::data::row::{Content, Field, Headings, Row};
use crate::data::source::{Piece, Tally};
use crate::data::usage::Usage;
use crate::program::Diagnostic;

/// Sifts each list as a table of its own. Lists are many and short, so only those with a label are looked at.
pub(in crate::data) struct ListSieve {
    sieve: Sieve,
    /// The skeletons of the attributes that the program reads. `None` if it may read any.
    read: Option<FxHashSet<String>>,
    left_out: Tally,
}

impl ListSieve {
    pub fn new(choice: Option<Totals>, usage: &Usage) -> Self {
        let sieve = Sieve::new(choice, usage.known_texts.clone());
        Self { sieve, read: usage.attributes_read(), left_out: Tally::default() }
    }

    pub fn sift(&mut self, row: &mut Row<'_>, headings: &Headings) -> Result<(), Diagnostic> {
        self.sift_fields(&mut row.fields, row.piece, headings)
    }

    /// About what has been left out since this was last asked.
    pub fn take_warning(&mut self) -> Option<Diagnostic> {
        let tally = std::mem::take(&mut self.left_out);
        Some(left_out(tally.first.as_ref()?, &tally.others("rows")))
    }

    fn sift_fields<'t>(
        &mut self,
        fields: &mut Vec<Field<'t>>,
        piece: &'t Piece,
        headings: &Headings,
    ) -> Result<(), Diagnostic> {
        let mut totals = FxHashSet::default();
        let mut start = 0;
        for items in fields.chunk_by_mut(|left, right| left.column == right.column) {
            for item in items.iter_mut() {
                if let Content::Object(members) = &mut item.content {
                    self.sift_fields(members, piece, headings)?;
                }
            }
            if items.len() > 1 && items.iter().any(has_label) && self.is_read(&headings.list[items[0].column].name) {
                totals.extend(self.totals_among(items, piece)?.into_iter().map(|place| start + place));
            }
            start += items.len();
        }
        if !totals.is_empty() {
            for (place, field) in std::mem::take(fields).into_iter().enumerate() {
                if totals.contains(&place) {
                    self.left_out.add(|| piece.spot(field.place));
                } else {
                    fields.push(field);
                }
            }
        }
        Ok(())
    }

    fn is_read(&self, attribute: &str) -> bool {
        self.read.as_ref().is_none_or(|read| read.contains(&skeleton(attribute)))
    }

    fn totals_among<'t>(&mut self, items: &mut [Field<'t>], piece: &'t Piece) -> Result<FxHashSet<usize>, Diagnostic> {
        for (number, item) in items.iter_mut().enumerate() {
            let Content::Object(members) = &mut item.content else { continue };
            let fields = std::mem::take(members);
            let row = Row { piece, place: item.place, table: item.column, fields, shortfall: None, may_be_note: false };
            self.sieve.add(number, &row)?;
            *members = row.fields;
        }
        self.sieve.finish(&mut Vec::new())
    }
}

fn has_label(item: &Field<'_>) -> bool {
    let Content::Object(members) = &item.content else { return false };
    members.iter().filter_map(Field::text).any(|text| label_of(text) <= Label::TotalOfGroup)
}
