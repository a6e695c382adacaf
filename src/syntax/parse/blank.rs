//! Turning comments and white space into plain spaces. The parser looks for space between any two tokens, and looking
//! for one character instead of all these takes a quarter off its time.

use super::tokens::{Token, string_length};

/// The text with every token in its place, and only spaces between.
pub(in crate::syntax) fn blank(text: &str) -> String {
    let mut blanked = Vec::with_capacity(text.len());
    loop {
        let rest = &text[blanked.len()..];
        let plain = &rest.as_bytes()[..plain_length(rest.as_bytes())];
        blanked.extend(plain.iter().map(|&byte| if matches!(byte, b'\t'..=b'\r') { b' ' } else { byte }));
        let rest = &rest[plain.len()..];
        let (length, is_space) = match rest.chars().next() {
            None => return String::from_utf8(blanked).expect("whole characters are replaced"),
            Some('"' | '\'') => {
                copy_string(rest, &mut blanked);
                continue;
            }
            Some('#') => (rest.find('\n').unwrap_or(rest.len()), true),
            Some(other) => (other.len_utf8(), other.is_whitespace()),
        };
        if is_space {
            blanked.extend(std::iter::repeat_n(b' ', length));
        } else {
            blanked.extend_from_slice(&rest.as_bytes()[..length]);
        }
    }
}

/// Copies the string that starts the text. The white space in its expressions becomes plain too.
fn copy_string(text: &str, blanked: &mut Vec<u8>) {
    let (start, mut spaces) = (blanked.len(), Vec::new());
    let length = string_length(text, &mut Token::default(), |place| {
        let space = text[place..].chars().next().filter(|letter| letter.is_whitespace());
        spaces.extend(space.map(|space| start + place..start + place + space.len_utf8()));
    });
    blanked.extend_from_slice(&text.as_bytes()[..length]);
    spaces.into_iter().for_each(|space| blanked[space].fill(b' '));
}

/// How far the text is ASCII, with no string or comment.
fn plain_length(bytes: &[u8]) -> usize {
    let is_special = |byte: u8| (byte == b'"') | (byte == b'\'') | (byte == b'#') | !byte.is_ascii();
    // A test of a whole block that never leaves early compiles to vector instructions.
    let is_plain = |block: &&[u8; 32]| !block.iter().fold(false, |found, &byte| found | is_special(byte));
    let skipped = 32 * bytes.as_chunks().0.iter().take_while(is_plain).count();
    skipped + bytes[skipped..].iter().take_while(|&&byte| !is_special(byte)).count()
}
