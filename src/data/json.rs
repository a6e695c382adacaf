//! JSON and JSON Lines, which are both read as a run of values.
//!
//! Values are taken apart as slices of the file. That keeps every digit of a number, and gives each its place.

use std::borrow::Cow;
use std::fmt;

use rustc_hash::FxHashSet;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::column::number::plain_number;
use super::names::item_name;
use super::row::{ColumnId, Content, Field, Headings, Row, Visit};
use super::source::{Piece, Progress, Source, shown};
use crate::program::Diagnostic;
use crate::text;

type Parsed<T = ()> = Result<T, Diagnostic>;

#[derive(Clone, Copy)]
pub(super) struct Json {
    /// Whether a lone object that holds nothing but lists of objects is a set of tables.
    pub keys_name_kinds: bool,
    pub max_nesting: usize,
}

impl Json {
    pub fn rows(&self, source: &mut Source, headings: &mut Headings, visit: &mut Visit<'_>) -> Parsed {
        let mut is_first = true;
        source.scan(|piece| self.rows_in(piece, &mut is_first, headings, visit))
    }

    pub fn rows_in(
        &self,
        piece: &Piece,
        is_first: &mut bool,
        headings: &mut Headings,
        visit: &mut Visit<'_>,
    ) -> Parsed<Progress> {
        let (body, mut reader) = (piece.body(), Reader { piece, headings, max_nesting: self.max_nesting });
        let mut values = serde_json::Deserializer::from_str(body).into_iter::<&RawValue>();
        while let Some(value) = values.next() {
            let value = match value {
                Err(error) if error.is_eof() && !piece.is_last => break,
                value => value.map_err(|error| syntax_error(piece, body, &error))?.get(),
            };
            let is_alone = std::mem::take(is_first) && body[values.byte_offset()..].trim().is_empty();
            if self.keys_name_kinds && is_alone && is_set_of_tables(value) {
                for_each(value, |key, table| {
                    let kind = reader.headings.kind(&string(piece, key)?);
                    reader.rows(kind, table, visit)
                })?;
            } else {
                reader.rows(Headings::FILE, value, visit)?;
            }
        }
        Ok(Progress::Left(body.len() - values.byte_offset()))
    }
}

fn is_set_of_tables(value: &str) -> bool {
    let require = |holds: bool| if holds { Ok(()) } else { Err(Diagnostic::error("")) };
    let mut any_row = false;
    let mut table = |_, table: &str| {
        require(table.starts_with('['))?;
        for_each(table, |_, row| {
            any_row = true;
            require(row.starts_with('{'))
        })
    };
    value.starts_with('{') && for_each(value, &mut table).is_ok() && any_row
}

struct Reader<'t, 'h> {
    piece: &'t Piece,
    headings: &'h mut Headings,
    max_nesting: usize,
}

impl<'t> Reader<'t, '_> {
    fn rows(&mut self, table: ColumnId, value: &'t str, visit: &mut Visit<'_>) -> Parsed {
        let mut row = |place: &'t str| {
            let fields = match place.as_bytes() {
                b"null" => return Ok(()),
                [b'{' | b'[', ..] => self.members(table, place, 1)?,
                _ => {
                    let column = self.headings.column(table, "value");
                    self.field(column, place, 1)?.into_iter().collect()
                }
            };
            visit(self.headings, Row { piece: self.piece, place, table, fields, shortfall: None, may_be_note: false })
        };
        if value.starts_with('[') { for_each(value, |_, item| row(item)) } else { row(value) }
    }

    /// The members of an object, or the items of a list by their places.
    fn members(&mut self, above: ColumnId, container: &'t str, depth: usize) -> Parsed<Vec<Field<'t>>> {
        if depth > self.max_nesting {
            let message = format!("this value passes the nesting limit of {}", self.max_nesting);
            return Err(self.piece.spot(&container[..1]).error(message, "flatten the data, or raise the limit"));
        }
        let (mut fields, mut columns, mut namesakes) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        for_each(container, |key, value| {
            let name = if key.is_empty() { item_name(columns.len()).into() } else { string(self.piece, key)? };
            let column = self.headings.column(above, &name);
            if !columns.insert(column) {
                let message = format!("this object has the key {} twice", shown(&name));
                return Err(self.piece.spot(key).error(message, "rename one, or put their values in one list"));
            }
            if !namesakes.insert(self.headings.list[column].namesake) {
                self.headings.list[above].keeps_namesakes_apart = true;
            }
            if self.headings.list[column].holds_lists && value != "null" {
                fields.push(Field { column, place: value, content: Content::Bare(value.into()) });
                return Ok(());
            }
            let mut add = |item| self.field(column, item, depth).map(|field| fields.extend(field));
            if value.starts_with('[') { for_each(value, |_, item| add(item)) } else { add(value) }
        })?;
        Ok(fields)
    }

    fn field(&mut self, column: ColumnId, place: &'t str, depth: usize) -> Parsed<Option<Field<'t>>> {
        let content = match place.as_bytes() {
            b"null" => return Ok(None),
            b"true" | b"false" => Content::Literal(place.into()),
            [b'"', ..] => Content::Quoted(string(self.piece, place)?),
            [b'{' | b'[', ..] => Content::Object(self.members(column, place, depth + 1)?),
            _ => plain_number(place).map_or(Content::Bare(place.into()), Content::Literal),
        };
        Ok(Some(Field { column, place, content }))
    }
}

fn string<'t>(piece: &Piece, literal: &'t str) -> Parsed<Cow<'t, str>> {
    if !literal.contains('\\') {
        return Ok(Cow::Borrowed(literal.trim_matches('"')));
    }
    let broken =
        |_| piece.spot(literal).error("this text holds half of a surrogate pair", "mend or delete its `\\u` escape");
    serde_json::from_str(literal).map(|text: String| text::clean(&text).into()).map_err(broken)
}

/// Visits the members of an object, or with an empty key the items of a list. Its syntax has been checked.
fn for_each<'t>(container: &'t str, visit: impl FnMut(&'t str, &'t str) -> Parsed) -> Parsed {
    let mut failure = None;
    let walked =
        serde_json::Deserializer::from_str(container).deserialize_any(Members { visit, failure: &mut failure });
    walked.map_err(|error| failure.unwrap_or_else(|| Diagnostic::error(error.to_string())))
}

struct Members<'f, F> {
    visit: F,
    /// Serde's errors cannot carry a diagnostic, so it waits here.
    failure: &'f mut Option<Diagnostic>,
}

impl<'t, F: FnMut(&'t str, &'t str) -> Parsed> Members<'_, F> {
    fn member<E: de::Error>(&mut self, key: &'t str, value: &'t RawValue) -> Result<(), E> {
        *self.failure = (self.visit)(key, value.get()).err();
        if self.failure.is_some() { Err(E::custom("stopped")) } else { Ok(()) }
    }
}

impl<'t, F: FnMut(&'t str, &'t str) -> Parsed> Visitor<'t> for Members<'_, F> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object or a list")
    }

    fn visit_seq<A: SeqAccess<'t>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            self.member("", item)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'t>>(mut self, mut members: A) -> Result<(), A::Error> {
        while let Some((key, value)) = members.next_entry::<&RawValue, _>()? {
            self.member(key.get(), value)?;
        }
        Ok(())
    }
}

fn syntax_error(piece: &Piece, body: &str, error: &serde_json::Error) -> Diagnostic {
    let line: usize = body.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let offset = (line + error.column()).saturating_sub(1).min(body.trim_end().len().saturating_sub(1));
    let (before, rest) = body.split_at(body.floor_char_boundary(offset));
    let full = error.to_string();
    let cause = full.split(" at line ").next().unwrap_or(&full);
    let (cause, advice) = match rest.chars().next() {
        _ if error.is_eof() => {
            ("the text ends inside a value", "close it, or export it again; in a stream each value has one line")
        }
        Some(']' | '}') if before.trim_end().ends_with(',') => ("a trailing comma", "delete the last comma"),
        Some('/' | '#') => ("a comment", "delete it: JSON has no comments"),
        Some('\'' | '“' | '”' | '‘') => {
            ("the wrong kind of quote", "put keys and text in straight double quotes")
        }
        _ if rest.starts_with("NaN") || rest.starts_with("Infinity") => ("a number that is not finite", "write `null`"),
        _ if ["True", "False", "None"].iter().any(|word| rest.starts_with(word)) => {
            ("a Python constant", "write `true`, `false` or `null`")
        }
        _ => (cause, "a file holds an object, a list of objects, or one object a line with no commas between"),
    };
    piece.spot(&rest[..rest.ceil_char_boundary(1)]).error(format!("this is not JSON: {cause}"), advice)
}
