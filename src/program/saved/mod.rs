//! What serde needs to save an agent. `docs/formats.md` describes the file.
//!
//! Plain data, such as a rule, derives `Serialize` and `Deserialize`. State that is made of handles has a *form*, a plain
//! struct in a `saved` module beside it. The names in both are a promise to users: if one changes in the code, keep the
//! old one with `#[serde(rename)]`. A new field needs `#[serde(default)]`, unless it is an `Option`.

mod references;
mod values;

use std::cell::RefCell;

use serde::{Deserialize, Serialize};

pub(crate) use values::{FactForm, SymbolsForm};

use super::diagnostic::Label;
use super::{Diagnostic, FileId, Native, Sources, Span};
use crate::value::Symbols;

/// The error says what makes no sense.
pub(crate) type Restored<T> = Result<T, String>;

/// What the names and numbers in one saved agent refer to.
pub(crate) struct Referents {
    pub symbols: Symbols,
    pub native: fn(&str) -> Option<&'static Native>,
    pub rule_count: usize,
}

thread_local! {
    /// A symbol is written as its text, and serde's derives have no way to pass a table down.
    static CURRENT: RefCell<Option<Referents>> = const { RefCell::new(None) };
}

impl Referents {
    /// Lends these to all that is serialized or deserialized during the work. The symbols come back, with the lists
    /// that were read.
    pub fn lend<T>(self, work: impl FnOnce() -> T) -> (T, Symbols) {
        let outer = CURRENT.replace(Some(self));
        let result = work();
        (result, CURRENT.replace(outer).map(|lent| lent.symbols).unwrap_or_default())
    }

    pub fn look_up<T>(find: impl FnOnce(&mut Self) -> Restored<T>) -> Restored<T> {
        CURRENT.with_borrow_mut(|current| find(current.as_mut().ok_or("no agent is being saved or restored")?))
    }
}

pub(crate) fn ensure(holds: bool, otherwise: &str) -> Restored<()> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

/// The item that a number in the file refers to.
pub(crate) fn numbered<'a, T>(items: &'a [T], number: usize, what: &str) -> Restored<&'a T> {
    items.get(number).ok_or_else(|| format!("there is no {what} {number}"))
}

/// For `skip_serializing_if`, on the fields that there are many of.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// An error that has been found, but not yet reported.
#[derive(Serialize, Deserialize)]
pub(crate) struct DiagnosticForm {
    message: String,
    labels: Vec<(Span, String)>,
    advice: Vec<String>,
}

impl DiagnosticForm {
    pub fn of(error: &Diagnostic, sources: &Sources) -> Self {
        let label = |label: &Label| {
            let place = sources.iter().position(|file| std::ptr::eq(file, &*label.file))?;
            Some((Span::new(FileId(place as u32 + 1), label.range.clone()), label.text.clone()))
        };
        let labels = error.0.labels.iter().filter_map(label).collect();
        Self { message: error.message().to_owned(), labels, advice: error.0.advice.clone() }
    }

    pub fn restore(self, sources: &Sources) -> Diagnostic {
        let error = self.advice.into_iter().fold(Diagnostic::error(self.message), Diagnostic::help);
        self.labels.into_iter().fold(error, |error, (span, text)| error.at(sources, span, text))
    }
}
