//! Saying in plain words why the parser stopped.

use pest::error::{Error, ErrorVariant};

use super::split::Brackets;
use super::tokens::{Token, Tokens, is_follower};
use super::{Cursor, Form, advice};
use crate::program::{Advice, Span, nearest};
use crate::syntax::report::Problem;
use crate::syntax::words::ACTIONS;

/// Where the parser stopped.
pub(super) struct Snag<'a> {
    cursor: &'a Cursor<'a>,
    /// What was being read.
    form: Form,
    pub expected: &'a [Form],
    /// Its text is empty at the end of the piece.
    pub found: Token<'a>,
    /// The tokens of the declaration so far, newest first.
    earlier: [Token<'a>; 3],
    opener: Option<Token<'a>>,
}

/// `place` is where the parser stopped.
pub(super) fn explain(cursor: &Cursor<'_>, form: Form, error: &Error<Form>, place: usize) -> Problem {
    let expected = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => positives.as_slice(),
        ErrorVariant::CustomError { .. } => &[],
    };
    let found =
        Tokens::new(cursor.text, place).next().unwrap_or(Token { start: cursor.text.len(), ..Token::default() });
    let mut snag = Snag { cursor, form, expected, found, earlier: Default::default(), opener: None };
    let mut brackets = Brackets::default();
    for token in snag.tokens().take_while(|token| token.end() <= place) {
        brackets.pass(token);
        snag.earlier = [token, snag.earlier[0], snag.earlier[1]];
    }
    snag.opener = brackets.innermost();
    snag.problem()
}

impl<'a> Snag<'a> {
    /// The text of an earlier token; 0 is the one just before.
    pub fn before(&self, distance: usize) -> &'a str {
        self.earlier[distance].text
    }

    pub fn previous(&self) -> Token<'a> {
        self.earlier[0]
    }

    /// Whether the found token is the first on its line.
    pub fn starts_line(&self) -> bool {
        self.earlier[0].text.is_empty()
            || self.cursor.text[self.earlier[0].end().min(self.found.start)..self.found.start].contains('\n')
    }

    pub fn after(&self) -> &'a str {
        Tokens::new(self.cursor.text, self.found.end()).next().map_or("", |token| token.text)
    }

    /// The text from the token that was found.
    pub fn rest(&self) -> &'a str {
        &self.cursor.text[self.found.start..]
    }

    /// Whether there is no space between the found token and the one before.
    pub fn touches(&self) -> bool {
        self.earlier[0].end() == self.found.start
    }

    pub fn expects(&self, form: Form) -> bool {
        self.expected.contains(&form)
    }

    /// The word that starts the action in which the parser stopped, if it did in one.
    pub fn verb(&self) -> Option<&'a str> {
        let pairs = self.tokens().zip(self.tokens().skip(1)).take_while(|(token, _)| token.start < self.found.start);
        let (mut verb, mut is_acting, mut previous) = (None, self.form == Form::command, "");
        for (token, next) in pairs {
            let is_in_slot = std::mem::replace(&mut previous, token.text) == ":" || next.text == ":";
            match token.text {
                _ if is_in_slot => {}
                "when" | "then" => (verb, is_acting) = (None, token.text == "then"),
                word if is_acting && ACTIONS.contains(&word) => verb = Some(word),
                _ => {}
            }
        }
        verb
    }

    pub fn is_at_comparison(&self) -> bool {
        ["==", "!=", "<", ">"].iter().any(|sign| self.rest().starts_with(sign))
    }

    pub fn is_in_rule(&self) -> bool {
        matches!(self.form, Form::query | Form::command)
            || self.tokens().next().is_some_and(|token| token.text == "rule")
    }

    fn tokens(&self) -> Tokens<'a> {
        Tokens::new(self.cursor.text, self.cursor.declaration)
    }

    fn span(&self, token: Token<'_>) -> Span {
        Span::new(self.cursor.file, token.start..token.end())
    }

    fn problem(&self) -> Problem {
        let habit = advice::for_habit(self);
        let general = || Problem::error(self.message(), self.span(self.found), "");
        if habit.is_some() {
            return general().maybe_help(habit);
        }
        self.unclosed().or_else(|| self.missing_then()).unwrap_or_else(|| general().maybe_help(advice::for_slip(self)))
    }

    fn message(&self) -> String {
        let found = match self.found.text {
            "" => "nothing more".to_owned(),
            "“" | "”" | "‘" | "’" | "„" => format!("the curly quote `{}`", self.found.text),
            text if text.starts_with(['"', '\'']) => "a string".to_owned(),
            text if text.starts_with(|first: char| first.is_ascii_graphic() || is_follower(first)) => {
                format!("`{text:.60}`")
            }
            text => format!("the character U+{:04X}", text.chars().next().map_or(0, u32::from)),
        };
        let mut wanted: Vec<String> = Vec::new();
        for description in self.expected.iter().filter_map(|&form| self.describe(form)) {
            if !wanted.contains(&description) {
                wanted.push(description);
            }
        }
        wanted.sort_by_key(|description| description.starts_with('`'));
        match wanted.split_last() {
            None => format!("{found} cannot follow what comes before it"),
            Some((only, [])) => format!("expected {only}, found {found}"),
            Some((last, others)) => format!("expected {} or {last}, found {found}", others.join(", ")),
        }
    }

    /// `None` for what would only continue the thing before, and so is seldom what was meant.
    fn describe(&self, form: Form) -> Option<String> {
        let starts_item =
            [Form::condition, Form::action, Form::declaration, Form::next_fact].iter().any(|&item| self.expects(item));
        let wants_value =
            self.before(0) != "else" && [Form::expression, Form::sum, Form::IF].iter().any(|&it| self.expects(it));
        let description = match form {
            Form::declaration => "a declaration",
            Form::condition | Form::plain_pattern | Form::query => "a condition",
            Form::action | Form::command => "an action",
            Form::next_fact => "a fact or `}`",
            Form::THEN | Form::then => "`then`",
            Form::close_brace | Form::interpolated_end => "`}`",
            _ if starts_item => return None,
            Form::arithmetic | Form::relation | Form::AND | Form::OR => return None,
            Form::characters | Form::raw | Form::escape | Form::interpolation => return None,
            Form::open_paren if self.expects(Form::arithmetic) => return None,
            Form::close_bracket => "`]`",
            Form::close_paren => "`)`",
            Form::comma => "`,`",
            _ if wants_value => "a value",
            Form::fact | Form::fact_list => "a fact",
            Form::slot | Form::slot_test | Form::column => "an attribute",
            Form::rule => "a rule",
            Form::MANY => "a type",
            Form::word if self.expects(Form::MANY) => return None,
            Form::operator => "an operator",
            Form::word | Form::pattern | Form::fact_pattern => "a name",
            Form::string if self.expects(Form::word) => return None,
            Form::string => "a string",
            Form::variable | Form::naming => "a variable",
            Form::open_brace => "`{`",
            Form::open_bracket => "`[`",
            Form::open_paren => "`(`",
            Form::colon => "`:`",
            Form::equals => "`=`",
            keyword => return advice::keyword(keyword).map(|word| format!("`{word}`")),
        };
        Some(description.to_owned())
    }

    fn unclosed(&self) -> Option<Problem> {
        let innermost = self.opener.filter(|_| self.cursor.is_unclosed)?;
        let is_stray = matches!(self.found.text, ")" | "]") || self.found.text == "}" && innermost.text == "{";
        if is_stray
            && !self
                .expected
                .iter()
                .any(|form| matches!(form, Form::close_brace | Form::close_bracket | Form::close_paren))
        {
            return None;
        }
        let (opener, reached) = self.misaligned().unwrap_or((innermost, self.found));
        let closer = match opener.text {
            "(" => ')',
            "[" => ']',
            _ => '}',
        };
        let problem =
            Problem::error(format!("this `{}` is never closed", opener.text), self.span(opener), "opened here");
        let problem = if reached.text.is_empty() {
            problem.also(self.span(self.earlier[0]), format!("expected `{closer}` after this"))
        } else {
            problem.also(self.span(reached), format!("expected `{closer}` before this"))
        };
        Some(problem)
    }

    /// A brace that starts its line further left than the one that it closes was meant for another.
    fn misaligned(&self) -> Option<(Token<'a>, Token<'a>)> {
        let text = self.cursor.text;
        let (mut open, mut margin, mut previous_end) = (Vec::new(), 0, 0);
        for token in self.tokens().take_while(|token| token.start < self.found.start) {
            let line = text[previous_end..token.start].rsplit_once('\n');
            margin = line.map_or(margin, |(_, space)| space.len());
            previous_end = token.end();
            if token.text == "{" {
                open.push((token, margin));
            } else if let Some((opener, _)) =
                open.pop_if(|_| token.text == "}").filter(|&(_, own)| line.is_some() && margin < own)
            {
                return Some((opener, token));
            }
        }
        None
    }

    /// Without `then`, actions are read as patterns, and the parser stops far from the cause.
    fn missing_then(&self) -> Option<Problem> {
        if self.tokens().any(|token| token.text == "then") {
            return None;
        }
        let conditions = || self.tokens().skip_while(|token| token.text != "when").skip(1);
        let starts_item = |&(token, next): &(Token<'_>, Token<'_>)| next.text != ":" && token.start <= self.found.start;
        let is_action = |word: &str| !matches!(word, "let" | "score" | "if" | "for") && ACTIONS.contains(&word);
        let pairs = || conditions().zip(conditions().skip(1)).filter(starts_item);
        if let Some((slip, _)) =
            pairs().find(|(token, next)| nearest(token.text, ["then"]).is_some() && ACTIONS.contains(&next.text))
        {
            return Some(
                Problem::error(format!("expected `then`, found `{}`", slip.text), self.span(slip), "")
                    .help(Advice::instead(slip.text, "then")),
            );
        }
        let (action, _) = pairs().find(|(token, _)| is_action(token.text))?;
        let problem = Problem::error("`then` is missing", self.span(action), "this is an action");
        let advice = Advice::from("write `then` between the conditions and the actions");
        Some(problem.help(advice.replacing(action.start..action.start, "then ")))
    }
}

pub(super) fn unclosed_string(text: &str, span: Span) -> Problem {
    let advice = if text.starts_with('\'') {
        "end it with `'` on the same line; text with an apostrophe goes in double quotes"
    } else if text.contains(['“', '”']) {
        "a curly quote does not end a string: write a straight `\"`"
    } else if text.matches('{').count() > text.matches('}').count()
        || text.matches('"').count().is_multiple_of(2) && text.contains('{')
    {
        "`{` starts an expression inside a string: close it with `}`, or write `\\{` for the brace itself"
    } else {
        "end it with `\"` on the same line; write `\\n` for a line break"
    };
    Problem::error("this string is never closed", span, "it starts here").help(advice)
}
