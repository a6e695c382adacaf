//! Saying in plain words why the parser stopped.

use pest::error::{Error, ErrorVariant, InputLocation};

use super::split::Brackets;
use super::tokens::{Token, Tokens};
use super::{Form, Reader};
use crate::program::Span;
use crate::syntax::report::Problem;

/// The problem, and the place where the parser stopped.
pub(super) fn explain(reader: &Reader<'_>, error: &Error<Form>) -> (Problem, usize) {
    let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
    let place = reader.position + offset;
    let expected = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => positives.as_slice(),
        ErrorVariant::CustomError { .. } => &[],
    };
    let found = Tokens::new(reader.text, place).next().unwrap_or(Token { start: place, ..Token::default() });
    let span = |token: Token<'_>| Span::new(reader.file, token.start..token.end());
    let mut brackets = Brackets::default();
    Tokens::new(reader.text, reader.declaration)
        .take_while(|token| token.end() <= place)
        .for_each(|token| brackets.pass(token));
    let problem = match brackets.innermost().filter(|_| reader.is_unclosed) {
        Some(opener) => Problem::error(format!("this `{}` is never closed", opener.text), span(opener), "opened here"),
        None => Problem::error(format!("expected one of {expected:?}, found `{}`", found.text), span(found), ""),
    };
    (problem, place)
}

pub(super) fn unclosed_string(text: &str, span: Span) -> Problem {
    let advice = if text.contains(['“', '”']) {
        "a curly quote does not end a string: write a straight `\"`"
    } else if text.matches('{').count() > text.matches('}').count() {
        "`{` starts an expression inside a string: close it with `}`, or write `\\{` for the brace itself"
    } else {
        "end it with `\"` on the same line; write `\\n` for a line break"
    };
    Problem::error("this string is never closed", Span { end: span.start + 1, ..span }, "it starts here").help(advice)
}
