//! An open data file, and the three passes over its rows: which are data, what the columns hold, and the facts.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::column::{Judge, Profile, Style, Type};
use super::facts::{Columns, lookalike_warning};
use super::json::Json;
use super::row::{Content, Field, Headings, Row, Visit};
use super::source::{Source, Spot, Tally, shown};
use super::table::Table;
use super::totals::{ListSieve, Sieve};
use super::usage::{Demand, Node, Usage};
use super::{Conventions, column};
use crate::program::{Diagnostic, Limits};
use crate::value::Fact;

pub(super) enum Format {
    Table(Table),
    Json(Json),
    Empty,
}

pub(super) struct Sheet {
    source: Source,
    format: Format,
    headings: Headings,
    conventions: Conventions,
    /// The numbers of the rows that are not data.
    skipped: FxHashSet<usize>,
    /// `None` once it is known that no list holds totals.
    lists: Option<ListSieve>,
    /// These two have an entry for each heading, once the sheet has been surveyed.
    profiles: Vec<Profile>,
    pub columns: Columns,
    pub warnings: Vec<Diagnostic>,
}

/// How each column of a sheet is read. `None` for the heading of a kind.
pub(super) struct Types<'d>(Vec<Option<(Type, &'d Demand)>>);

/// Settles the types of several sheets together, since a column must match those that the program compares it with.
pub(super) fn demands(sheets: &[Sheet], usage: &mut Usage) -> FxHashMap<Node, Demand> {
    let mut demands = usage.demands();
    for sheet in sheets {
        for ((profile, node), &declared) in sheet.profiles.iter().zip(&sheet.columns.nodes).zip(&sheet.columns.declared)
        {
            if let Some(node) = node {
                demands.entry(usage.class(*node)).or_default().add_column(profile, declared, sheet.table().is_none());
            }
        }
    }
    demands
}

impl Sheet {
    pub fn new(
        source: Source,
        format: Format,
        headings: Headings,
        conventions: &Conventions,
        warnings: Vec<Diagnostic>,
    ) -> Self {
        let (skipped, lists, profiles, columns) = Default::default();
        Self { source, format, headings, conventions: conventions.clone(), skipped, lists, profiles, columns, warnings }
    }

    fn table(&self) -> Option<&Table> {
        if let Format::Table(table) = &self.format { Some(table) } else { None }
    }

    /// The attributes that a table's header names, whether or not any row fills them.
    pub fn header(&self) -> Vec<Rc<str>> {
        let named = self.table().into_iter().flat_map(|table| self.columns.names[1..].iter().zip(&table.names));
        named.filter(|(_, cell)| cell.is_some()).map(|(name, _)| Rc::clone(name)).collect()
    }

    /// Visits the rows that are data, without the cells that the user calls missing.
    pub fn rows(&mut self, visit: &mut Visit<'_>) -> Result<(), Diagnostic> {
        let mut number = 0;
        let mut visit = |headings: &Headings, mut row: Row<'_>| {
            number += 1;
            if self.skipped.contains(&(number - 1)) {
                return Ok(());
            }
            drop_missing(&mut row.fields, &self.conventions.missing);
            if let Some(lists) = &mut self.lists {
                lists.sift(&mut row, headings)?;
            }
            visit(headings, row)
        };
        match &self.format {
            Format::Table(table) => table.rows(&mut self.source, &self.headings, &mut visit),
            Format::Json(json) => json.rows(&mut self.source, &mut self.headings, &mut visit),
            Format::Empty => Ok(()),
        }
    }

    /// Learns which rows are data, what the columns hold, and what the program calls them.
    pub fn survey(&mut self, usage: &mut Usage, limits: &Limits) -> Result<(), Diagnostic> {
        let (mut sieve, mut number, mut size) = (Sieve::new(self.conventions.totals, usage.known_texts.clone()), 0, 0);
        self.lists = self.table().is_none().then(|| ListSieve::new(self.conventions.totals, usage));
        self.rows(&mut |_, row| {
            size += 1 + measure(&row, &row.fields, limits)?;
            if size > limits.facts {
                let message = format!("the data passes the limit of {} facts and values", limits.facts);
                return Err(row.spot().error(message, "raise the limit on facts, or load less"));
            }
            number += 1;
            sieve.add(number - 1, &row)
        })?;
        self.skipped = sieve.finish(&mut self.warnings)?;
        match self.lists.as_mut().and_then(ListSieve::take_warning) {
            Some(warning) => self.warnings.push(warning),
            None => self.lists = None,
        }
        let mut profiles: Vec<_> = self.headings.list.iter().map(|_| Profile::default()).collect();
        let (mut short_rows, mut shortfall, mut top) = (Tally::default(), None, None);
        self.rows(&mut |_, row| {
            observe(&row, &row.fields, &mut profiles);
            if row.shortfall.is_some() {
                short_rows.add(|| row.spot());
                shortfall = shortfall.or(row.shortfall);
            }
            top.get_or_insert_with(|| TopRow::new(&row, &profiles));
            Ok(())
        })?;
        self.profiles = profiles;
        if let Some((first, (cells, named))) = short_rows.first.as_ref().zip(shortfall) {
            let message = format!("this row has {cells} of the header's {named} cells{}", short_rows.others("rows"));
            self.warnings.push(first.warning(message, "the last columns get no value; add the missing cells"));
        }
        self.columns = Columns::new(&self.headings, usage);
        if let Some(mut top) = top.filter(|_| self.table().is_some()) {
            // Whether a word fits a declared column is for its type to say.
            top.words.iter_mut().zip(&self.columns.declared).for_each(|(word, declared)| *word &= declared.is_none());
            top.refuse_if_header(&self.profiles)?;
        }
        Ok(())
    }

    pub fn types<'d>(
        &mut self,
        usage: &mut Usage,
        demands: &'d FxHashMap<Node, Demand>,
    ) -> Result<Types<'d>, Diagnostic> {
        let (style, purpose, mut warnings) = (self.style(), usage.purpose, Vec::new());
        let mut types = Vec::new();
        for (column, (profile, node)) in self.profiles.iter().zip(&self.columns.nodes).enumerate() {
            let demand = node.and_then(|node| demands.get(&usage.class(node)));
            let Some(demand) = demand else {
                types.push(None);
                continue;
            };
            let is_used =
                |column: usize| self.columns.nodes[column].is_some_and(|node| demands[&usage.class(node)].is_used);
            warnings.extend(self.name_warning(column, is_used));
            let judge = Judge {
                name: &self.columns.names[column],
                profile,
                demand,
                declared: self.columns.declared[column],
                style: &style,
                conventions: &self.conventions,
                purpose,
            };
            types.push(Some((judge.verdict(&mut warnings)?, demand)));
        }
        self.warnings.extend(warnings);
        Ok(Types(types))
    }

    /// Says where a column's name is not the file's own, or is shared.
    fn name_warning(&self, column: usize, mut is_used: impl FnMut(usize) -> bool) -> Option<Diagnostic> {
        let (name, first, heading) =
            (&self.columns.names[column], self.profiles[column].first.as_ref()?, &self.headings.list[column]);
        if self.table()?.names[column - 1].is_none() {
            let warning = first.warning(format!("this column has no name, so it is `{name}`"), "name it in the header");
            return is_used(column).then_some(warning);
        }
        let table = self.table()?;
        let first = Some(heading.namesake)
            .filter(|&first| first != column && self.headings.list[first].name == heading.name)?;
        if !is_used(first) {
            return None;
        }
        let (written, first) = (shown(&heading.name), &self.columns.names[first]);
        let message = format!("two columns are called {written}: the first is `{first}`, and this one `{name}`");
        Some(table.names[column - 1].as_ref()?.warning(message, "rename one of them"))
    }

    fn style(&self) -> Style {
        let profiles = || self.profiles.iter();
        let mut orders = profiles().filter_map(Profile::date_order);
        Style {
            separator: self.table().map(|table| table.separator),
            has_quoted_header: self.table().is_some_and(|table| table.has_quoted_header),
            has_bare_values: self.table().is_some() && profiles().any(|profile| profile.has_bare_values),
            marks: [0, 1].map(|mark| profiles().any(|profile| profile.marks()[mark])),
            date_order: orders.next().filter(|first| orders.all(|other| other == *first)),
        }
    }

    /// Hands over a fact for each row, in order. A refusal is pointed at its row.
    pub fn facts(
        &mut self,
        types: &Types<'_>,
        mut take: impl FnMut(Fact) -> Result<(), String>,
    ) -> Result<(), Diagnostic> {
        let (columns, is_table) = (self.columns.clone(), self.table().is_some());
        let mut lookalikes = BTreeMap::new();
        self.rows(&mut |_, row| {
            let type_of = &mut |field: &Field<'_>| Ok(types.0.get(field.column).copied().flatten());
            let fact = columns.fact(&row, type_of, &mut |field, wanted| {
                lookalikes.entry(field.column).or_insert_with(|| (row.piece.spot(field.place), wanted.to_owned()));
            })?;
            // A row of missing marks is an empty row.
            if is_table && fact.attributes().next().is_none() {
                return Ok(());
            }
            take(fact).map_err(|cause| row.spot().point(Diagnostic::error(cause)))
        })?;
        let warning =
            |(column, (cell, wanted)): (usize, (_, String))| lookalike_warning(&cell, &wanted, &columns.names[column]);
        self.warnings.extend(lookalikes.into_iter().map(warning));
        Ok(())
    }
}

pub(super) fn drop_missing(fields: &mut Vec<Field<'_>>, marks: &[String]) {
    if marks.is_empty() {
        return;
    }
    fields.retain_mut(|field| {
        if let Content::Object(members) = &mut field.content {
            drop_missing(members, marks);
        }
        field.text().is_none_or(|text| marks.iter().all(|mark| mark != text))
    });
}

/// Counts objects and values, and holds texts to their limit.
pub(super) fn measure(row: &Row<'_>, fields: &[Field<'_>], limits: &Limits) -> Result<usize, Diagnostic> {
    fields.iter().try_fold(fields.len(), |size, field| match &field.content {
        Content::Object(members) => Ok(size + measure(row, members, limits)?),
        Content::Bare(text) | Content::Quoted(text) if text.len() > limits.string_length => {
            let message = format!("this text passes the string length limit of {} bytes", limits.string_length);
            Err(row.piece.spot(field.place).error(message, "raise the limit, or shorten the text"))
        }
        _ => Ok(size),
    })
}

fn observe(row: &Row<'_>, fields: &[Field<'_>], profiles: &mut [Profile]) {
    for items in fields.chunk_by(|left, right| left.column == right.column) {
        let mut seen = FxHashSet::default();
        for field in items {
            // The file may have changed since the last pass.
            let Some(profile) = profiles.get_mut(field.column) else { continue };
            profile.observe(row.piece, field);
            if let Content::Object(members) = &field.content {
                observe(row, members, profiles);
            } else if items.len() > 1 && !seen.insert(field.text().map(column::identity)) {
                profile.repeat.get_or_insert_with(|| row.piece.spot(field.place));
            }
        }
    }
}

/// The first row of a table, which may turn out to be units, or the real names below those of groups.
struct TopRow {
    spot: Spot,
    /// For each column, whether the row has a word in it.
    words: Vec<bool>,
    has_numbers: bool,
}

impl TopRow {
    /// The profiles hold this row alone.
    fn new(row: &Row<'_>, profiles: &[Profile]) -> Self {
        let words = profiles.iter().map(|profile| profile.words.cells.count > 0).collect();
        Self { spot: row.spot(), words, has_numbers: profiles.iter().any(Profile::has_numbers) }
    }

    fn refuse_if_header(&self, profiles: &[Profile]) -> Result<(), Diagnostic> {
        let with_words =
            || profiles.iter().zip(&self.words).filter(|(_, has_word)| **has_word).map(|(profile, _)| profile);
        let over_numbers =
            with_words().filter(|profile| profile.words.cells.count == 1 && profile.is_mostly_numbers()).count();
        // One such word may be a code, unless the row has nothing else in a wider table.
        let is_alone = over_numbers == 1 && with_words().count() == 1 && profiles.len() > 2;
        if !self.has_numbers && (over_numbers > 1 || is_alone) {
            let advice = "keep one row of names and delete the other; if this is data, leave its unknown numbers empty";
            return Err(self.spot.error("this row looks like units or a second header", advice));
        }
        Ok(())
    }
}
