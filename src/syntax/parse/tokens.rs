//! A rough scanner that accepts any text. It finds brackets before the parser runs, and context after it fails.

use pest::unicode::XID_CONTINUE;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::syntax) struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    /// For a string, how deep its own brackets go.
    pub depth: usize,
    /// For a string, no fewer than the escapes and the tokens of its expressions.
    pub inner_tokens: usize,
    /// Whether this is a string that does not end on its line.
    pub is_unclosed: bool,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// Words, variables, whole strings and single signs, without comments and white space.
#[derive(Clone)]
pub(in crate::syntax) struct Tokens<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, position: usize) -> Self {
        Self { text, position }
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            self.position += self.text.as_bytes()[self.position..].iter().take_while(|&&byte| byte == b' ').count();
            let rest = &self.text[self.position..];
            let mut token = Token { start: self.position, ..Token::default() };
            let length = match rest.chars().next()? {
                'a'..='z' => word_length(rest),
                '{' | '}' | ':' | ',' => 1,
                '?' | '$' => 1 + name_length(&rest[1..]),
                '0'..='9' => name_length(rest),
                '"' | '\'' => string_length(rest, &mut token, |_| {}),
                '#' => {
                    self.position += rest.find('\n').unwrap_or(rest.len());
                    continue;
                }
                space if space.is_whitespace() => {
                    self.position += space.len_utf8();
                    continue;
                }
                first if is_follower(first) => word_length(rest),
                sign => sign.len_utf8(),
            };
            token.text = &rest[..length];
            self.position += length;
            return Some(token);
        }
    }
}

pub(in crate::syntax) fn is_follower(character: char) -> bool {
    if character.is_ascii() { character.is_ascii_alphanumeric() || character == '_' } else { XID_CONTINUE(character) }
}

#[inline]
fn name_length(text: &str) -> usize {
    let ascii = text.bytes().position(|byte| !(byte.is_ascii_alphanumeric() || byte == b'_')).unwrap_or(text.len());
    if text.as_bytes().get(ascii).is_none_or(u8::is_ascii) {
        ascii
    } else {
        text.find(|character| !is_follower(character)).unwrap_or(text.len())
    }
}

#[inline]
fn word_length(text: &str) -> usize {
    let mut length = name_length(text);
    while text.as_bytes().get(length) == Some(&b'-')
        && let more @ 1.. = name_length(&text[length + 1..])
    {
        length += 1 + more;
    }
    length
}

/// Strings hold expressions, which hold strings. `on_foreign` hears the place of each character of those expressions
/// that is not ASCII.
pub(super) fn string_length(text: &str, token: &mut Token<'_>, mut on_foreign: impl FnMut(usize)) -> usize {
    let bytes = text.as_bytes();
    let mut open = vec![bytes[0]];
    let mut choices = 0;
    let mut place = 1;
    while let Some(&byte) = bytes.get(place).filter(|&&byte| byte != b'\n') {
        let is_raw = open.last() == Some(&b'\'');
        token.inner_tokens += usize::from(!is_raw && (open.len() > 1 || byte == b'\\'));
        match (open.last() == Some(&b'"'), byte) {
            (_, b'\'') if is_raw => drop(open.pop()),
            _ if is_raw => {}
            (true, b'\\') if bytes.get(place + 1).is_some_and(|&next| next != b'\n') => place += 1,
            (true, b'"') | (false, b'}' | b')') => drop(open.pop()),
            (true, b'{') | (false, b'{' | b'(' | b'"' | b'\'') => open.push(byte),
            (false, b'#') => break,
            (false, 0xc0..) => on_foreign(place),
            (false, b'i')
                if bytes[place..].starts_with(b"if") && starts_nested_choice(&text[..place], &text[place..]) =>
            {
                choices += 1
            }
            _ => {}
        }
        place += 1;
        token.depth = token.depth.max(open.len().saturating_sub(1) + choices);
        if open.is_empty() {
            return place;
        }
    }
    token.is_unclosed = true;
    text.find('\n').unwrap_or(text.len())
}

/// Whether an `if` in a string may stand inside the test of another, which makes the parser recurse.
fn starts_nested_choice(before: &str, rest: &str) -> bool {
    let before = before.trim_end();
    let follows_else = before.strip_suffix("else").is_some_and(|earlier| earlier.trim_end().ends_with('}'));
    name_length(rest) == 2 && !follows_else && !before.ends_with(['{', '(', ','])
}
