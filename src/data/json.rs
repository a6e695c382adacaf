//! JSON and JSON Lines, which are both read as a run of values.
//!
//! Values are taken apart as slices of the file. That keeps every digit of a number, and gives each its place.

use std::borrow::Cow;
use std::fmt;
use std::rc::Rc;

use rustc_hash::FxHashSet;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::names::item_name;
use super::number::plain_number;
use super::reader::{Reader, shown};
use crate::program::Diagnostic;
use crate::text;
use crate::value::{Datum, Fact};

type Outcome<T = ()> = Result<T, Diagnostic>;

/// With `keys_name_kinds`, a lone object that holds nothing but lists of objects is a set of tables.
pub(super) fn read(reader: &mut Reader<'_>, body: &str, keys_name_kinds: bool) -> Outcome {
    for value in serde_json::Deserializer::from_str(body).into_iter::<&RawValue>() {
        let value = value.map_err(|error| syntax_error(reader, body, &error))?.get();
        if keys_name_kinds && value.len() == body.trim().len() && is_set_of_tables(value) {
            for_each(value, |key, table| {
                let key = string(reader, key)?;
                reader.kind = reader.wanted.names.spell(&key);
                rows(reader, table)
            })?;
        } else {
            rows(reader, value)?;
        }
    }
    Ok(())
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

fn rows(reader: &mut Reader<'_>, value: &str) -> Outcome {
    if value.starts_with('[') { for_each(value, |_, item| row(reader, item)) } else { row(reader, value) }
}

fn row(reader: &mut Reader<'_>, value: &str) -> Outcome {
    let mut fact = Fact::new(&*reader.kind);
    if value.starts_with(['{', '[']) {
        fill(reader, &mut fact, value, 1)?;
    } else if value == "null" {
        return Ok(());
    } else {
        add(reader, &mut fact, &"value".into(), value, 1)?;
    }
    reader.emit(fact, value)
}

/// Gives a fact the members of an object, or the items of a list by their places.
fn fill(reader: &mut Reader<'_>, fact: &mut Fact, container: &str, depth: usize) -> Outcome {
    if depth > reader.limits.nesting {
        let message = format!("this value passes the nesting limit of {}", reader.limits.nesting);
        return Err(reader.error(&container[..1], message, "flatten the data, or raise the limit"));
    }
    let mut seen = FxHashSet::default();
    for_each(container, |key, value| {
        let name = if key.is_empty() { item_name(seen.len()).into() } else { string(reader, key)? };
        let attribute = reader.wanted.names.spell(&name);
        if !seen.insert(Rc::clone(&attribute)) {
            let message = format!("two keys of this object are both read as {}", shown(&attribute));
            return Err(reader.error(key, message, "rename one, or put their values in one list"));
        }
        if value.starts_with('[') {
            for_each(value, |_, item| add(reader, fact, &attribute, item, depth))
        } else {
            add(reader, fact, &attribute, value, depth)
        }
    })
}

fn add(reader: &mut Reader<'_>, fact: &mut Fact, attribute: &Rc<str>, value: &str, depth: usize) -> Outcome {
    let datum = match value.as_bytes() {
        b"null" => return Ok(()),
        [b'"', ..] => Datum::Text(string(reader, value)?.into_owned()),
        [b'{' | b'[', ..] => {
            let mut inner = Fact::default();
            fill(reader, &mut inner, value, depth + 1)?;
            inner.into()
        }
        _ => plain_number(value).unwrap_or_else(|| value.into()),
    };
    reader.add(fact, attribute, datum, value)
}

fn string<'t>(reader: &Reader<'_>, literal: &'t str) -> Outcome<Cow<'t, str>> {
    if !literal.contains('\\') {
        return Ok(Cow::Borrowed(literal.trim_matches('"')));
    }
    let broken =
        |_| reader.error(literal, "this text holds half of a surrogate pair", "mend or delete its `\\u` escape");
    serde_json::from_str(literal).map(|text: String| text::clean(&text).into()).map_err(broken)
}

/// Visits the members of an object, or with an empty key the items of a list. Its syntax has been checked.
fn for_each<'t>(container: &'t str, visit: impl FnMut(&'t str, &'t str) -> Outcome) -> Outcome {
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

impl<'t, F: FnMut(&'t str, &'t str) -> Outcome> Members<'_, F> {
    fn member<E: de::Error>(&mut self, key: &'t str, value: &'t RawValue) -> Result<(), E> {
        *self.failure = (self.visit)(key, value.get()).err();
        if self.failure.is_some() { Err(E::custom("stopped")) } else { Ok(()) }
    }
}

impl<'t, F: FnMut(&'t str, &'t str) -> Outcome> Visitor<'t> for Members<'_, F> {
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

fn syntax_error(reader: &Reader<'_>, body: &str, error: &serde_json::Error) -> Diagnostic {
    let line: usize = body.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let offset = (line + error.column()).saturating_sub(1).min(body.trim_end().len().saturating_sub(1));
    let (before, rest) = body.split_at(body.floor_char_boundary(offset));
    let full = error.to_string();
    let cause = full.split(" at line ").next().unwrap_or(&full);
    let (cause, advice) = match rest.chars().next() {
        _ if error.is_eof() => ("the file ends inside a value", "close it, or export the file again"),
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
    reader.error(&rest[..rest.ceil_char_boundary(1)], format!("this is not JSON: {cause}"), advice)
}
