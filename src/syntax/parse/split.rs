//! Cutting a file into pieces that can be parsed apart, so that one mistake hides no other.

use std::ops::Range;

use super::tokens::{Token, Tokens};
use crate::syntax::words::DECLARATIONS;

/// Declarations up to one that ends in a brace.
#[derive(Clone, Debug)]
pub(in crate::syntax) struct Piece {
    pub range: Range<usize>,
    /// Whether a bracket in it is never closed.
    pub is_unclosed: bool,
    /// Why it must not reach the parser, and where.
    pub flaw: Option<(Flaw, Range<usize>)>,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::syntax) enum Flaw {
    TooDeep,
    UnclosedString,
}

pub(super) fn split(text: &str, nesting: usize) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut trusts_braces = true;
    let mut start = 0;
    while let Some(piece) = next_piece(text, start, nesting, trusts_braces) {
        if trusts_braces && (piece.is_unclosed || piece.flaw.is_some()) {
            trusts_braces = false;
        } else {
            start = piece.range.end;
            pieces.push(piece);
        }
    }
    pieces
}

/// Once braces cannot be trusted, a declaration's keyword in the first column starts a piece.
fn next_piece(text: &str, start: usize, nesting: usize, trusts_braces: bool) -> Option<Piece> {
    let mut tokens = Tokens::new(text, start).peekable();
    let start = tokens.peek()?.start;
    let mut piece = Piece { range: start..start, is_unclosed: false, flaw: None };
    let mut brackets = Brackets::default();
    for token in tokens {
        let follows_block = brackets.open.is_empty() && brackets.previous[0] == "}";
        if (follows_block || !trusts_braces && token.start > start && starts_line(text, token))
            && DECLARATIONS.contains(&token.text)
        {
            break;
        }
        brackets.pass(token);
        piece.range.end = token.end();
        if piece.flaw.is_none() && token.is_unclosed {
            piece.flaw = Some((Flaw::UnclosedString, token.start..token.end()));
        } else if piece.flaw.is_none() && brackets.open.len() + token.depth > nesting {
            piece.flaw = Some((Flaw::TooDeep, token.start..token.start + 1));
        }
    }
    piece.is_unclosed = brackets.innermost().is_some() || brackets.skipped_one;
    Some(piece)
}

pub(super) fn starts_line(text: &str, token: Token<'_>) -> bool {
    text[..token.start].ends_with('\n')
}

/// What is open at a place: brackets, and each `if` that may stand in the test of another.
#[derive(Default)]
pub(super) struct Brackets<'a> {
    open: Vec<Token<'a>>,
    /// The latest tokens, newest first.
    previous: [&'a str; 2],
    skipped_one: bool,
}

impl<'a> Brackets<'a> {
    pub fn pass(&mut self, token: Token<'a>) {
        match token.text {
            "{" | "(" | "[" => {
                if self.previous == ["else", "}"] {
                    self.open.pop_if(|open| open.text == "if");
                }
                self.open.push(token);
            }
            "}" => self.close("{"),
            ")" => self.close("("),
            "]" => self.close("["),
            "if" if matches!(
                self.previous[0],
                "if" | "not" | "and" | "or" | "+" | "-" | "*" | "/" | "%" | "<" | ">" | "="
            ) =>
            {
                self.open.push(token);
            }
            _ => {}
        }
        self.previous = [token.text, self.previous[0]];
    }

    fn close(&mut self, opener: &str) {
        while let Some(open) = self.open.pop_if(|open| opener == "{" || open.text != "{") {
            if open.text == opener {
                return;
            }
            self.skipped_one |= open.text != "if";
        }
    }

    pub fn innermost(&self) -> Option<Token<'a>> {
        self.open.iter().rev().find(|open| open.text != "if").copied()
    }
}
