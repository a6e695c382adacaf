//! Telling where a statement ends.

use crate::explain::split_word;

/// A statement with its comments left out, and a copy in which all that brackets or quotes enclose is blank.
pub(super) struct Outline {
    pub code: String,
    /// As long as `code`, byte for byte.
    outside: String,
    is_open: bool,
}

impl Outline {
    pub fn of(text: &str, is_soar: bool) -> Self {
        let (mut code, mut outside, mut open) = (String::new(), String::new(), Vec::new());
        let mut characters = text.chars().peekable();
        while let Some(character) = characters.next() {
            let (was_enclosed, start) = (!open.is_empty(), code.len());
            match (open.last().copied(), character) {
                (Some('"' | '|'), '\\') => code.extend([character].into_iter().chain(characters.next())),
                (inner, '#') if !matches!(inner, Some('"' | '|')) => {
                    while characters.next_if(|&next| next != '\n').is_some() {}
                }
                (inner, _) => {
                    code.push(character);
                    follow(&mut open, inner, character, is_soar);
                }
            }
            let added = &code[start..];
            outside += &if was_enclosed && !open.is_empty() { " ".repeat(added.len()) } else { added.to_owned() };
        }
        Self { code, outside, is_open: !open.is_empty() }
    }

    /// The words that stand outside all brackets, each with its place.
    pub fn words(&self) -> impl Iterator<Item = (usize, &str)> {
        let words = self.outside.split(|next: char| next.is_whitespace() || "{},".contains(next));
        words.filter(|word| !word.is_empty()).map(|word| (word.as_ptr().addr() - self.outside.as_ptr().addr(), word))
    }
}

/// Keeps the list of open brackets and quotes up to date.
fn follow(open: &mut Vec<char>, inner: Option<char>, character: char, is_soar: bool) {
    match (inner, character) {
        (Some('"'), '{') if !is_soar => open.push(character),
        // The rule language's strings end with their line, closed or not.
        (Some('"'), '"') | (Some('|'), '|') => drop(open.pop()),
        (Some('"'), '\n') if !is_soar => drop(open.pop()),
        (Some('"' | '|'), _) => {}
        (_, '"' | '{') => open.push(character),
        (_, '|') if is_soar => open.push(character),
        (_, '(' | '[') if !is_soar => open.push(character),
        // A brace closes whatever was left open inside it, so that the mistake is reported and not waited on.
        (_, '}') => while open.pop().is_some_and(|opener| opener != '{') {},
        (Some('('), ')') | (Some('['), ']') => drop(open.pop()),
        _ => {}
    }
}

/// Whether a statement could end here.
pub(super) fn is_complete(text: &str, is_soar: bool) -> bool {
    let outline = Outline::of(text, is_soar);
    let mut words = outline.words().map(|(_, word)| word);
    !outline.is_open
        && match split_word(&outline.code) {
            ("when", _) => words.any(|word| word == "then") && words.next().is_some(),
            ("rule" | "episode", rest) => rest.is_empty() || rest.contains('{'),
            _ => true,
        }
}

/// The statements of a text that was pasted in one piece.
pub(super) fn statements(text: &str, is_soar: bool) -> Vec<String> {
    let (mut statements, mut statement) = (Vec::new(), String::new());
    for line in text.split_inclusive('\n') {
        statement += line;
        statements.extend(is_complete(&statement, is_soar).then(|| std::mem::take(&mut statement)));
    }
    statements.extend((!statement.is_empty()).then_some(statement));
    statements
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_strings_and_comments_keep_nothing_open() {
        for text in [
            "print \"\\{ {f(\"}\")} #\"",
            "facts # {",
            "print \"open\n",
            "rule r { then print (1 }",
            "when a then halt",
        ] {
            assert!(is_complete(text, false), "{text}");
        }
        for text in ["rule r {", "rule r priority 2", "when a { then: 1 }", "when a then", "add a { b: \"}\""] {
            assert!(!is_complete(text, false), "{text}");
        }
        assert!(!is_complete("sp {p (state <s>) --> (write |}|)", true));
    }
}
