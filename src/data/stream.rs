//! Rows that arrive one by one. No column can be looked at whole, so each cell is read as a column of its own would be.

use std::collections::VecDeque;
use std::fmt;
use std::io::BufRead;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Conventions;
use super::column::{Judge, Profile, Style};
use super::facts::{Columns, lookalike_warning, misfit};
use super::json::Json;
use super::row::{Field, Headings, Row};
use super::sheet::{Format, drop_missing, measure};
use super::source::{Piece, Progress};
use super::table::{Gaps, Table};
use super::totals::{ListSieve, Sieve};
use super::usage::{Demand, Node, Usage};
use crate::program::{Diagnostic, Limits, ValueType};
use crate::text::Lines;
use crate::value::Fact;

/// JSON may have new keys in every row, so their names are forgotten when there are more than this.
const MOST_HEADINGS: usize = 1_024;

/// The facts in a stream of JSON Lines, CSV or TSV, each as soon as its row is whole. It keeps no row.
///
/// See [`Agent::stream`](crate::Agent::stream).
pub struct DataStream<R> {
    name: String,
    lines: Lines<R>,
    /// `None` until the first row or the header has come.
    format: Option<Format>,
    headings: Headings,
    rows: RowReader,
}

/// Turns rows into facts.
struct RowReader {
    kind: String,
    conventions: Conventions,
    limits: Limits,
    /// As it is without any column.
    fresh_usage: Usage,
    usage: Usage,
    columns: Columns,
    demands: FxHashMap<Node, Demand>,
    style: Style,
    sieve: Sieve,
    lists: ListSieve,
    facts: VecDeque<Fact>,
    warnings: Vec<Diagnostic>,
    /// The texts whose lookalikes there has been a warning about.
    doubts: FxHashSet<String>,
}

impl<R: BufRead> DataStream<R> {
    pub(crate) fn new(
        name: &str,
        reader: R,
        kind: &str,
        conventions: Conventions,
        usage: Usage,
        limits: Limits,
    ) -> Self {
        Self {
            name: name.to_owned(),
            lines: Lines::new(reader, conventions.encoding, limits.file_size),
            format: None,
            headings: Headings::new(kind, &usage),
            rows: RowReader {
                kind: kind.to_owned(),
                sieve: Sieve::new(conventions.totals, usage.known_texts.clone()),
                lists: ListSieve::new(conventions.totals, &usage),
                conventions,
                limits,
                fresh_usage: usage.clone(),
                usage,
                columns: Columns::default(),
                demands: FxHashMap::default(),
                style: Style::default(),
                facts: VecDeque::new(),
                warnings: Vec::new(),
                doubts: FxHashSet::default(),
            },
        }
    }

    /// Waits for the next row. `None` at the end of the stream.
    ///
    /// # Errors
    /// If the stream cannot be read, or the row is malformed, can be read in two ways or does not fit its types.
    pub fn next_fact(&mut self) -> Result<Option<Fact>, Diagnostic> {
        while self.rows.facts.is_empty() {
            let Some(line) = self.next_line()? else { return Ok(None) };
            if !line.trim().is_empty() {
                self.read(line)?;
            }
        }
        Ok(self.rows.facts.pop_front())
    }

    /// The number of the last line that has been read.
    pub fn line(&self) -> usize {
        self.lines.count()
    }

    /// Takes the warnings so far.
    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.rows.warnings)
    }

    fn next_line(&mut self) -> Result<Option<String>, Diagnostic> {
        self.lines.next_line().map_err(|cause| Diagnostic::error(format!("cannot read {}: {cause}", self.name)))
    }

    fn read(&mut self, mut text: String) -> Result<(), Diagnostic> {
        let (first_line, max_nesting) = (self.line(), self.rows.limits.nesting);
        let json = Json { keys_name_kinds: false, max_nesting };
        match self.format {
            None if text.trim_start().starts_with(['{', '[']) => self.format = Some(Format::Json(json)),
            None if text.starts_with("# ") => return Ok(()),
            None => return self.read_header(text),
            Some(Format::Json(_)) if self.headings.list.len() > MOST_HEADINGS => {
                let rows = &mut self.rows;
                (rows.usage, rows.columns) = (rows.fresh_usage.clone(), Columns::default());
                self.headings = Headings::new(&rows.kind, &rows.usage);
            }
            Some(_) => {}
        }
        let mut is_last = false;
        loop {
            let visit = &mut |headings: &Headings, row: Row<'_>| self.rows.take(headings, row);
            let Some(Format::Table(table)) = &self.format else {
                let piece = Piece::of_lines(&self.name, text, first_line, true);
                return json.rows_in(&piece, &mut false, &mut self.headings, visit).map(drop);
            };
            let piece = Piece::of_lines(&self.name, text, first_line, is_last);
            if let Progress::Left(0) =
                table.rows_in(&piece, piece.body(), &mut Gaps::default(), &self.headings, visit)?
            {
                return Ok(());
            }
            text = piece.body().to_owned();
            is_last = !self.read_up_to_quote(&mut text)?;
        }
    }

    /// Adds the lines that a quoted cell goes on over. Says whether a quote has come in time.
    fn read_up_to_quote(&mut self, text: &mut String) -> Result<bool, Diagnostic> {
        while text.len() <= self.rows.limits.string_length
            && let Some(line) = self.next_line()?
        {
            text.extend(["\n", &line]);
            if line.matches('"').count() % 2 == 1 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read_header(&mut self, mut text: String) -> Result<(), Diagnostic> {
        let first_line = self.line();
        if text.trim_start_matches('"').get(..4).is_some_and(|start| start.eq_ignore_ascii_case("sep=")) {
            text = text + "\n" + &self.next_line()?.unwrap_or_default();
        }
        if text.matches('"').count() % 2 == 1 {
            self.read_up_to_quote(&mut text)?;
        }
        let (head, RowReader { kind, usage, warnings, .. }) =
            (Piece::of_lines(&self.name, text, first_line, true), &mut self.rows);
        let Some(table) = Table::find(&head, ',', |_| false, &mut self.headings, warnings)? else { return Ok(()) };
        if usage.has_attributes(kind) && !self.headings.list[1..].iter().any(|it| usage.has_attribute(kind, &it.name)) {
            let message = format!("this header names no attribute that the rules look for in `{kind}`");
            return Err(head
                .spot(head.body())
                .error(message, "a stream starts with its row of names, with no title above"));
        }
        self.rows.style =
            Style { separator: Some(table.separator), has_quoted_header: table.has_quoted_header, ..Style::default() };
        self.format = Some(Format::Table(table));
        Ok(())
    }
}

impl RowReader {
    fn take(&mut self, headings: &Headings, mut row: Row<'_>) -> Result<(), Diagnostic> {
        if self.columns.names.len() != headings.list.len() {
            self.columns = Columns::new(headings, &mut self.usage);
            self.demands = self.usage.demands();
            self.columns.nodes.iter_mut().flatten().for_each(|node| *node = self.usage.class(*node));
        }
        if let Some((cells, named)) = row.shortfall {
            let message = format!("this row has {cells} of the header's {named} cells");
            return Err(row.spot().error(message, "in a stream, every row needs all its separators"));
        }
        drop_missing(&mut row.fields, &self.conventions.missing);
        measure(&row, &row.fields, &self.limits)?;
        self.lists.sift(&mut row, headings)?;
        self.warnings.extend(self.lists.take_warning());
        if self.style.separator.is_some()
            && let Some(warning) = self.sieve.sift(&row)?
        {
            self.warnings.push(warning);
            return Ok(());
        }
        let Self { columns, demands, style, conventions, .. } = &*self;
        let mut type_of = |field: &Field<'_>| {
            let Some(demand) = columns.nodes[field.column].and_then(|class| demands.get(&class)) else {
                return Ok(None);
            };
            let (name, declared, mut profile) =
                (&*columns.names[field.column], columns.declared[field.column], Profile::default());
            profile.observe(row.piece, field);
            // In a file, the column's numbers would show a word up.
            if declared.is_none() && demand.wants_numbers() && !demand.tests_types && profile.words.cells.count > 0 {
                return Err(misfit(&row.piece.spot(field.place), name, ValueType::Number));
            }
            let judge =
                Judge { name, profile: &profile, demand, declared, style, conventions, purpose: Default::default() };
            Ok(Some((judge.verdict(&mut Vec::new())?, demand)))
        };
        let mut lookalikes = Vec::new();
        let fact = columns.fact(&row, &mut type_of, &mut |field, wanted| {
            lookalikes.push((row.piece.spot(field.place), wanted.to_owned(), field.column));
        })?;
        for (cell, wanted, column) in lookalikes {
            if self.doubts.insert(wanted.clone()) {
                self.warnings.push(lookalike_warning(&cell, &wanted, &self.columns.names[column]));
            }
        }
        // A row of missing marks is an empty row.
        if self.style.separator.is_none() || fact.attributes().next().is_some() {
            self.facts.push_back(fact);
        }
        Ok(())
    }
}

impl<R> fmt::Debug for DataStream<R> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("DataStream").field("name", &self.name).finish_non_exhaustive()
    }
}
