//! What the readers of all formats share: the file's text, its limits, and where rows and warnings go.

use std::rc::Rc;

use super::wanted::Wanted;
use crate::program::{Diagnostic, FileId, Limits, Sources, Span};
use crate::value::{Datum, Fact};

/// How many characters of a value a message shows.
const SHOWN: usize = 40;

/// Takes each fact, with the line that it starts on.
pub(super) type Rows<'a> = dyn FnMut(usize, Fact) -> Result<(), Diagnostic> + 'a;

/// What is known of a file once it has been read, besides its facts.
#[derive(Default)]
pub(super) struct Notes {
    pub warnings: Vec<Diagnostic>,
    /// The attributes that a table's header names, whether or not any row fills them.
    pub columns: Vec<Rc<str>>,
}

/// A place in the file is given as a slice of [`Reader::text`].
pub(super) struct Reader<'a> {
    pub text: &'a str,
    pub kind: Rc<str>,
    pub limits: &'a Limits,
    pub wanted: &'a mut Wanted,
    pub notes: Notes,
    source: (&'a Sources, FileId),
    rows: &'a mut Rows<'a>,
    /// Objects and values so far.
    size: usize,
    /// The offset and the line of the last row.
    last_row: (usize, usize),
}

impl<'a> Reader<'a> {
    pub fn new(
        source: (&'a Sources, FileId),
        kind: Rc<str>,
        limits: &'a Limits,
        wanted: &'a mut Wanted,
        rows: &'a mut Rows<'a>,
    ) -> Self {
        let text = source.0.file(source.1).map_or("", |file| &file.text);
        Self { text, kind, limits, wanted, notes: Notes::default(), source, rows, size: 0, last_row: (0, 1) }
    }

    fn offset(&self, place: &str) -> usize {
        place.as_ptr().addr().saturating_sub(self.text.as_ptr().addr()).min(self.text.len())
    }

    /// Points a diagnostic at the first line of a place.
    pub fn point(&self, diagnostic: Diagnostic, place: &str) -> Diagnostic {
        let start = self.offset(place);
        let length = place.find('\n').unwrap_or(place.len());
        diagnostic.at(self.source.0, Span::new(self.source.1, start..start + length), "")
    }

    pub fn error(&self, place: &str, message: impl Into<String>, advice: impl Into<String>) -> Diagnostic {
        self.point(Diagnostic::error(message), place).help(advice)
    }

    pub fn warn(&mut self, place: &str, message: impl Into<String>, advice: impl Into<String>) {
        let warning = self.point(Diagnostic::warning(message), place).help(advice);
        self.notes.warnings.push(warning);
    }

    /// Counts one more object or value against the limit.
    pub fn count(&mut self, place: &str) -> Result<(), Diagnostic> {
        self.size += 1;
        if self.size > self.limits.facts {
            let message = format!("the data passes the limit of {} facts and values", self.limits.facts);
            return Err(self.error(place, message, "raise the limit on facts, or load less"));
        }
        Ok(())
    }

    /// Adds a value to an object, within the limits.
    pub fn add(&mut self, fact: &mut Fact, attribute: &Rc<str>, value: Datum, place: &str) -> Result<(), Diagnostic> {
        self.count(place)?;
        if let Some(text) = value.as_str() {
            if text.len() > self.limits.string_length {
                let message =
                    format!("this text passes the string length limit of {} bytes", self.limits.string_length);
                return Err(self.error(place, message, "raise the limit, or shorten the text"));
            }
            self.check_wanted_number(fact, attribute, text, place);
        }
        fact.push(&**attribute, value);
        Ok(())
    }

    /// A number that was saved as text would fail a rule's comparison without a word.
    fn check_wanted_number(&mut self, fact: &Fact, attribute: &Rc<str>, text: &str, place: &str) {
        if !fact.kind().is_empty() && self.wanted.misses_number(&self.kind, attribute, text) {
            let message = format!("{} is text, but a rule compares `{attribute}` with a number", shown(text));
            self.warn(place, message, "save it as a plain number: no unit, no leading zero and, in JSON, no quotes");
        }
    }

    /// Hands over a finished fact. Rows come in the order of the file.
    pub fn emit(&mut self, fact: Fact, place: &str) -> Result<(), Diagnostic> {
        self.count(place)?;
        let (offset, line) = (self.offset(place), self.last_row.1);
        let between = self.text.get(self.last_row.0..offset).unwrap_or_default();
        self.last_row = (offset, line + between.bytes().filter(|byte| *byte == b'\n').count());
        (self.rows)(self.last_row.1, fact)
    }
}

/// A value in backticks, cut short if it is long.
pub(super) fn shown(text: &str) -> String {
    let kept: String = text.chars().take(SHOWN).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("`{kept}{}`", if text.chars().nth(SHOWN).is_some() { "…" } else { "" })
}
