//! Reads word lists and leave tables.

use std::path::Path;

use crate::game::lexicon::Lexicon;
use crate::search::leaves::Leaves;

const DICTIONARIES: [&str; 2] = ["/usr/share/dict/words", "/usr/dict/words"];

pub fn lexicon(given: Option<&Path>) -> Result<Lexicon, String> {
    let path = given.or_else(|| DICTIONARIES.into_iter().map(Path::new).find(|path| path.exists()));
    let missing = || format!("no word list: there is no {}, so name one with --words FILE", DICTIONARIES[0]);
    read(path.ok_or_else(missing)?, Lexicon::parse)
}

pub fn leaves(given: Option<&Path>) -> Result<Leaves, String> {
    given.map_or_else(Leaves::shipped, |path| read(path, Leaves::parse))
}

/// Takes UTF-8, or UTF-16 with its mark, and any line ends. Only ASCII matters in these files, so other bytes do no harm.
fn read<T>(path: &Path, parse: fn(&str) -> Result<T, String>) -> Result<T, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    let parsed = if text.contains('\0') { Err("it is not plain text".into()) } else { parse(&text) };
    parsed.map_err(|cause| format!("cannot use {}: {cause}", path.display()))
}
