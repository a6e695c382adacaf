//! How values are written so that the rule language reads them back.

use std::borrow::Cow;

use pest::unicode::{XID_CONTINUE, XID_START};

/// Words that mean something else at the start of an expression.
const EXPRESSION_WORDS: [&str; 5] = ["if", "else", "not", "and", "or"];

/// Whether the text is a word: a letter or `_`, then letters, digits, `_` and inner hyphens.
pub(crate) fn is_bare_word(text: &str) -> bool {
    text.starts_with(|first| XID_START(first) || first == '_')
        && text.split('-').all(|part| !part.is_empty() && part.chars().all(XID_CONTINUE))
        && unicode_normalization::is_nfc(text)
}

/// A symbol as a value in source text: bare where that is safe, else quoted.
pub(crate) fn spell_word(text: &str) -> Cow<'_, str> {
    if is_bare_word(text) && !EXPRESSION_WORDS.contains(&text) { Cow::Borrowed(text) } else { Cow::Owned(quote(text)) }
}

/// A string literal. What an editor might alter or hide is written as `\u{…}`.
pub(crate) fn quote(text: &str) -> String {
    let composed = unicode_normalization::is_nfc(text);
    let mut quoted = String::from('"');
    for character in text.chars() {
        // An accent would merge with the letter of the escape before it.
        let would_merge = !character.is_ascii() && (quoted.ends_with("\\n") || quoted.ends_with("\\t"));
        match character {
            _ if would_merge => quoted.extend(character.escape_unicode()),
            '"' | '\\' | '{' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str("\\n"),
            '\t' => quoted.push_str("\\t"),
            _ if character.is_control() || character == '\u{feff}' || !(composed || character.is_ascii()) => {
                quoted.extend(character.escape_unicode());
            }
            _ => quoted.push(character),
        }
    }
    quoted.push('"');
    quoted
}

/// The shortest text that reads back as the same float. It always has a point or an exponent.
pub(crate) fn spell_float(number: f64) -> String {
    format!("{:?}", number + 0.0)
}
