//! The parse tree.

use pest::iterators::Pair;

use crate::program::Span;

mod generated {
    #[derive(pest_derive::Parser)]
    #[grammar = "../grammar/rules.pest"]
    pub struct Grammar;
}

/// `Form` is a rule of the grammar; "rule" means something else here.
pub(in crate::syntax) use generated::{Grammar, Rule as Form};

/// A form with its parts, tokens included, in the places that the grammar gives them.
#[derive(Debug)]
pub(in crate::syntax) struct Node<'a> {
    pub form: Form,
    pub text: &'a str,
    pub span: Span,
    pub parts: Vec<Node<'a>>,
}

impl<'a> Node<'a> {
    /// `origin` is where the parsed text starts in its file.
    pub(super) fn new(pair: Pair<'a, Form>, origin: Span) -> Self {
        let (form, matched) = (pair.as_rule(), pair.as_span());
        let parts: Vec<_> = pair.into_inner().map(|part| Self::new(part, origin)).collect();
        let start = origin.start + matched.start() as u32;
        // pest counts the space before an absent optional part as matched.
        let end = match parts.last() {
            Some(last) if form != Form::string => last.span.end,
            _ => origin.start + matched.end() as u32,
        };
        Self { form, text: &matched.as_str()[..(end - start) as usize], span: Span { start, end, ..origin }, parts }
    }

    pub fn part(&self, form: Form) -> Option<&Self> {
        self.parts.iter().find(|part| part.form == form)
    }

    pub fn all(&self, form: Form) -> impl Iterator<Item = &Self> {
        self.parts.iter().filter(move |part| part.form == form)
    }

    pub fn last(&self) -> &Self {
        self.parts.last().unwrap_or(self)
    }

    /// What follows the first part, without commas and brackets: the items of a list, or what a keyword introduces.
    pub fn items(&self) -> impl Iterator<Item = &Self> {
        use Form::{close_brace, close_bracket, close_paren, comma, open_paren};
        let is_item =
            |part: &&Self| !matches!(part.form, comma | open_paren | close_brace | close_bracket | close_paren);
        self.parts.iter().skip(1).filter(is_item)
    }

    /// The operand, if this is an expression with nothing else in it.
    pub fn alone(&self) -> &Self {
        match (self.form, self.parts.as_slice()) {
            (Form::expression, [only]) => only,
            _ => self,
        }
    }

    /// The name of a variable or parameter, without its sign.
    pub fn name(&self) -> &'a str {
        self.text.trim_start_matches(['?', '$'])
    }

    /// The variable of a leading `?x =`.
    pub fn naming(&self) -> Option<&Self> {
        self.part(Form::naming).map(|naming| &naming.parts[0])
    }

    /// The parts after a leading `?x =`.
    pub fn unnamed(&self) -> &[Self] {
        &self.parts[usize::from(self.naming().is_some())..]
    }
}
