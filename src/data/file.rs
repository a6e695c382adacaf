//! A data file: its format, the kind of its facts, and reading it.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::number::is_digits;
use super::reader::{Notes, Reader, Rows};
use super::wanted::Wanted;
use super::{DecimalMark, json, table};
use crate::program::{Diagnostic, Limits, Sources};
use crate::text;
use crate::value::Fact;

const FENCE: &str = "```";

/// A file of CSV, TSV, JSON or JSON Lines, each of whose rows is a fact. Any path converts into one.
///
/// ```no_run
/// let data = ruminate::DataFile::new("Players 2024.csv").kind("player").read()?;
/// println!("{} players", data.facts.len());
/// # Ok::<(), ruminate::Diagnostic>(())
/// ```
#[derive(Clone, Debug)]
pub struct DataFile {
    pub(crate) path: PathBuf,
    pub(crate) kind: Option<String>,
    pub(crate) decimal_mark: Option<DecimalMark>,
}

/// What a [`DataFile`] holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Data {
    /// One for each row, in the order of the file.
    pub facts: Vec<Fact>,
    /// What was skipped, or may not mean what its author meant.
    pub warnings: Vec<Diagnostic>,
}

impl<P: AsRef<Path>> From<P> for DataFile {
    fn from(path: P) -> Self {
        Self::new(path)
    }
}

impl DataFile {
    /// The facts take their kind from the file's name: `players` from `Players.csv`.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().to_owned(), kind: None, decimal_mark: None }
    }

    /// Where the file is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Gives the facts another kind.
    #[must_use]
    pub fn kind(mut self, kind: impl Into<String>) -> Self {
        self.kind = Some(kind.into());
        self
    }

    /// Says how to read `1,234` and `1.234` in a table. Without it, the table's other numbers must show how.
    #[must_use]
    pub fn decimal_mark(mut self, mark: DecimalMark) -> Self {
        self.decimal_mark = Some(mark);
        self
    }

    /// Reads the whole file, within the default [`Limits`].
    ///
    /// # Errors
    /// If it cannot be read, or can be read in more than one way.
    pub fn read(&self) -> Result<Data, Diagnostic> {
        let mut facts = Vec::new();
        let notes = self.scan(&Limits::default(), &mut Wanted::default(), &mut |_, fact| {
            facts.push(fact);
            Ok(())
        })?;
        Ok(Data { facts, warnings: notes.warnings })
    }

    pub(super) fn kind_name(&self, wanted: &mut Wanted) -> Rc<str> {
        let stem = text::clean(&self.path.file_stem().unwrap_or_default().to_string_lossy());
        self.kind
            .as_deref()
            .map_or_else(|| wanted.names.spell(without_copy_number(&stem)), |kind| text::clean(kind).into())
    }

    pub(super) fn scan(&self, limits: &Limits, wanted: &mut Wanted, rows: &mut Rows<'_>) -> Result<Notes, Diagnostic> {
        let mut sources = Sources::default();
        let name = self.path.display().to_string();
        let file = sources.add(&name, text::read(&self.path, limits.file_size).map_err(Diagnostic::error)?);
        // A closure of its own, whose lifetime can be as short as that of the text.
        let mut rows = |line, fact| rows(line, fact);
        let mut reader = Reader::new((&sources, file), self.kind_name(wanted), limits, wanted, &mut rows);
        let body = unfenced(reader.text);
        let start = body.trim_start();
        let extension = self.path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match extension.as_str() {
            _ if start.is_empty() => reader.notes.warnings.push(Diagnostic::warning(format!("`{name}` is empty"))),
            "csv" => table::read(&mut reader, body, ',', self.decimal_mark)?,
            "tsv" | "tab" => table::read(&mut reader, body, '\t', self.decimal_mark)?,
            "jsonl" | "ndjson" => json::read(&mut reader, body, false)?,
            "rules" | "soar" | "xml" | "html" | "yaml" | "yml" | "toml" => {
                let message = format!("`{name}` is not a data file");
                return Err(Diagnostic::error(message).help("facts are read from CSV, TSV, JSON and JSON Lines"));
            }
            _ if extension == "json" || start.starts_with(['{', '[']) => {
                json::read(&mut reader, body, self.kind.is_none())?;
            }
            _ => table::read(&mut reader, body, ',', self.decimal_mark)?,
        }
        Ok(reader.notes)
    }
}

/// Calls `row` with the line and the fact of each row, and returns the warnings.
///
/// A column that is one of `names` in another spelling gets that spelling.
#[cfg(feature = "experiment")]
pub(crate) fn read_rows(
    file: &DataFile,
    names: &[&str],
    limits: &Limits,
    mut row: impl FnMut(usize, Fact) -> Result<(), Diagnostic>,
) -> Result<Vec<Diagnostic>, Diagnostic> {
    let mut wanted = Wanted::default();
    names.iter().for_each(|name| wanted.names.expect(name));
    Ok(file.scan(limits, &mut wanted, &mut row)?.warnings)
}

/// A second download of `players.csv` is saved as `players (1).csv`.
fn without_copy_number(stem: &str) -> &str {
    let parts = stem.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
    parts.filter(|(name, copy)| !name.is_empty() && copy.len() <= 2 && is_digits(copy)).map_or(stem, |(name, _)| name)
}

/// The text inside a Markdown code fence that was copied with it.
fn unfenced(text: &str) -> &str {
    let inside = text.trim().strip_prefix(FENCE).and_then(|rest| rest.split_once('\n')?.1.strip_suffix(FENCE));
    inside.unwrap_or(text)
}
