//! Finding the files that the arguments of a command name.

use std::path::{Path, PathBuf};

use super::words::plain_cause;

/// Adds a file, or the files under a folder that have one of these endings and are not hidden.
pub(super) fn files(path: &Path, endings: &[&str], found: &mut Vec<PathBuf>) -> Result<(), String> {
    let unreadable = |error| format!("cannot read {}: {}", path.display(), plain_cause(&error));
    if !path.metadata().map_err(unreadable)?.is_dir() {
        if !found.iter().any(|known| known == path) {
            found.push(path.to_owned());
        }
        return Ok(());
    }
    let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> = entries.map_err(unreadable)?;
    entries.sort();
    let is_wanted = |entry: &&PathBuf| {
        let has_ending =
            entry.extension().is_some_and(|ending| endings.iter().any(|&known| ending.eq_ignore_ascii_case(known)));
        let is_hidden = entry.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        !is_hidden && if entry.is_dir() { !entry.is_symlink() } else { has_ending }
    };
    entries.iter().filter(is_wanted).try_for_each(|entry| files(entry, endings, found))
}
