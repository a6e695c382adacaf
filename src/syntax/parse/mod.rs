//! From text to trees.
//!
//! pest holds many times its input in memory and stops at the first error, so it only ever sees one declaration.

mod advice;
mod blank;
mod errors;
mod split;
mod tokens;
mod tree;

use std::ops::Range;

use bumpalo::Bump;
use pest::Parser;

use super::report::{Problem, Report};
use super::words::DECLARATIONS;
use crate::program::{FileId, Limits, Span};
pub(super) use blank::blank;
use split::{Bounds, Flaw, Piece};
use tokens::Tokens;
pub(super) use tokens::is_follower;
use tree::Grammar;
pub(super) use tree::{Form, Node};

/// No nesting limit counts for more than this, since the stack is sized by it.
pub(super) const DEEPEST: usize = 4096;

/// A parsed token takes far more memory than its text, so each counts as this much of the file-size limit.
const BYTES_PER_TOKEN: usize = 128;

/// A file's text, and that text [blanked](blank).
#[derive(Clone, Copy)]
pub(super) struct Texts<'a> {
    pub file: FileId,
    pub text: &'a str,
    pub blanked: &'a str,
}

/// A place in a run of declarations.
#[derive(Clone, Debug)]
pub(super) struct Reader<'a> {
    /// The file, up to the end of the piece.
    text: &'a str,
    /// The same, as the parser sees it.
    blanked: &'a str,
    file: FileId,
    /// Where the declaration being read starts.
    declaration: usize,
    position: usize,
    /// Whether a bracket in the piece is never closed.
    pub is_unclosed: bool,
}

/// A reader for each piece of the file that is safe to parse.
pub(super) fn readers<'a>(texts: Texts<'a>, limits: &Limits, report: &mut Report) -> Vec<Reader<'a>> {
    let Texts { file, text, .. } = texts;
    let bounds = Bounds {
        nesting: limits.nesting.min(DEEPEST),
        tokens: limits.file_size.max(Limits::default().file_size) / BYTES_PER_TOKEN,
    };
    let read = |Piece { range, is_unclosed, flaw }| {
        let reader = Reader::new(texts, range, is_unclosed);
        let Some((flaw, place)) = flaw else { return Some(reader) };
        let span = Span::new(file, place.start..place.start + 1);
        report.add(
            reader.name_rule(match flaw {
                Flaw::TooDeep => too_deep(span, bounds.nesting),
                Flaw::TooLong => Problem::error(
                    format!("this declaration passes the limit of {} words and signs", bounds.tokens),
                    span,
                    "",
                )
                .help("split it up, or raise the file-size limit, which sets this one"),
                Flaw::UnclosedString => errors::unclosed_string(&text[place], span),
            }),
        );
        None
    };
    split::split(text, bounds).into_iter().filter_map(read).collect()
}

pub(super) fn too_deep(span: Span, nesting: usize) -> Problem {
    Problem::error(format!("this is nested more deeply than the nesting limit of {nesting} allows"), span, "too deep")
        .help("name the inner parts with `let`, a function or a variable, or raise the limit")
}

impl<'a> Reader<'a> {
    /// The range must lie within that of one of the [`readers`], whose nesting has been checked.
    pub fn new(Texts { file, text, blanked }: Texts<'a>, range: Range<usize>, is_unclosed: bool) -> Self {
        let (text, blanked) = (&text[..range.end], &blanked[..range.end]);
        Self { text, blanked, file, declaration: range.start, position: range.start, is_unclosed }
    }

    pub fn rest(&self) -> Range<usize> {
        self.position..self.text.len()
    }

    pub fn skip_rest(&mut self) {
        self.position = self.text.len();
    }

    /// Moves to the next declaration, and gives its first word.
    pub fn next_keyword(&mut self) -> Option<&'a str> {
        let token = Tokens::new(self.text, self.position).next()?;
        (self.declaration, self.position) = (token.start, token.start);
        Some(token.text)
    }

    /// Reads the declaration that [`Self::next_keyword`] found.
    pub fn declaration<'n>(&mut self, arena: &'n Bump, report: &mut Report) -> Option<Node<'n>>
    where
        'a: 'n,
    {
        self.read(Form::declaration, arena, report)?.parts.last().copied()
    }

    /// Reads one form. After an error it moves on to the next line that starts a declaration.
    pub fn read<'n>(&mut self, form: Form, arena: &'n Bump, report: &mut Report) -> Option<Node<'n>>
    where
        'a: 'n,
    {
        self.position = Tokens::new(self.text, self.position).next().map_or(self.text.len(), |token| token.start);
        let origin = Span::new(self.file, self.position..self.position);
        match Grammar::parse(form, &self.blanked[self.position..]) {
            Ok(pairs) => {
                let node = Node::new(pairs, &self.text[self.position..], origin, arena)?;
                self.position = node.span.end as usize;
                Some(node)
            }
            Err(error) => {
                let (problem, place) = errors::explain(self, &error);
                report.add(self.name_rule(problem));
                self.position = Tokens::new(self.text, self.position)
                    .filter(|token| token.start >= place && token.start > self.declaration)
                    .find(|token| DECLARATIONS.contains(&token.text) && split::starts_line(self.text, *token))
                    .map_or(self.text.len(), |token| token.start);
                None
            }
        }
    }

    fn name_rule(&self, problem: Problem) -> Problem {
        let mut words = Tokens::new(self.text, self.declaration).map(|token| token.text);
        match (words.next(), words.next()) {
            (Some("rule"), Some(name)) if name.starts_with(is_follower) => problem.in_rule(name),
            _ => problem,
        }
    }
}
