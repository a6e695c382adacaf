//! The paths that commands are given.

use std::path::{Path, PathBuf};

use ruminate::files::{self, Output};

use super::session::{Handled, Session, refusal};

/// A leading path, in quotes if it has spaces, and what follows it.
pub(super) fn leading_path(text: &str) -> (PathBuf, &str) {
    let quoted = text.strip_prefix('"').and_then(|text| text.split_once('"'));
    let (path, rest) = quoted.or_else(|| text.split_once(char::is_whitespace)).unwrap_or((text, ""));
    let at_home = path.strip_prefix("~/").and_then(|path| Some(std::env::home_dir()?.join(path)));
    (at_home.unwrap_or_else(|| path.into()), rest.trim())
}

/// The same, for a file to write. A slip of the completion key must not cost anyone a model or its data.
pub(super) fn destination<'t>(session: &Session<'_>, text: &'t str, kind: Output) -> Handled<(PathBuf, &'t str)> {
    let (path, rest) = leading_path(text);
    if path.extension().is_some_and(|ending| ending == "rules" || ending == "soar") {
        return Err(refusal(format!("`{}` is the name of a source file: choose another", path.display())));
    }
    let sources = session.agent().sources();
    let arguments = session.arguments;
    let inputs: Vec<_> = sources
        .map(Path::to_owned)
        .chain(arguments.agent.load.data_paths())
        .chain(arguments.memory.clone())
        .chain(arguments.agent.answers.clone())
        .collect();
    files::check_output(&path, kind, &inputs)?;
    Ok((path, rest))
}
