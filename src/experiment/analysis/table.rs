//! Reading the rows of a table.
//!
//! What a sweep wrote may be larger than memory and has a known form, so it is streamed. Any other file is read as
//! `--facts` reads it, which copes with what people and spreadsheets save.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde_json::{Map, Value};
use tempfile::NamedTempFile;

use crate::experiment::Error;
use crate::experiment::spelling::unguard;
use crate::{DataFile, Datum, DecimalMark, Diagnostic, Fact, Limits, data, text};

/// The column that names a row's file, unless the table has one of its own.
pub(in crate::experiment) const FILE: &str = "file";
/// How R and pandas write a number that is missing.
const MISSING: [&str; 4] = ["NA", "NaN", "nan", "#N/A"];
/// No header of a sweep is this long, so looking further could only read a file that has no lines.
const LONGEST_FIRST_LINE: u64 = 1 << 20;

/// Takes a row, whose empty cells are left out, and may refuse it with a reason.
type Visit<'a> = dyn FnMut(Fact) -> Result<(), String> + 'a;

/// Visits the rows of a file, or for `-` those of standard input, and returns the warnings about it.
///
/// In a file that people made, a column that is one of `names` in another spelling gets that spelling.
pub(in crate::experiment) fn each_row(
    path: &Path,
    names: &[&str],
    decimal_mark: Option<DecimalMark>,
    visit: &mut Visit<'_>,
) -> Result<Vec<Diagnostic>, Error> {
    let unreadable = |error| Error::unreadable(path, &error);
    let located = |(line, cause): (u64, String)| format!("`{}`, line {line}: {cause}", path.display());
    let source: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin().lock()) } else { Box::new(File::open(path).map_err(unreadable)?) };
    let (mut source, mut first) = (BufReader::new(source), Vec::new());
    source.by_ref().take(LONGEST_FIRST_LINE).read_until(b'\n', &mut first).map_err(unreadable)?;
    let (start, source) = (str::from_utf8(&first).unwrap_or_default(), first.as_slice().chain(source));
    let streamed = if start.starts_with('{') && start.contains(",\"ended\":\"") {
        stream_json(source, visit)
    } else if start.contains(",seed,ended") && !start.contains('\r') {
        stream_csv(source, visit)
    } else {
        let limits = Limits::default();
        // What has come through a pipe cannot be read again.
        let copy = (!path.is_file()).then(|| copy_of(source, &limits)).transpose().map_err(unreadable)?;
        let file = DataFile { decimal_mark, ..DataFile::new(copy.as_ref().map_or(path, NamedTempFile::path)) };
        let row =
            |line: usize, row| visit(unguarded(&row)).map_err(|cause| Diagnostic::error(located((line as u64, cause))));
        return Ok(data::read_rows(&file, names, &limits, row)?);
    };
    streamed.map(|()| Vec::new()).map_err(|fault| Diagnostic::error(located(fault)).into())
}

fn copy_of(source: impl Read, limits: &Limits) -> io::Result<NamedTempFile> {
    let mut copy = NamedTempFile::with_prefix("piped-")?;
    io::copy(&mut source.take(limits.file_size as u64 + 1), &mut copy)?;
    Ok(copy)
}

fn unguarded(row: &Fact) -> Fact {
    let bare = |value: &Datum| value.as_str().map_or_else(|| value.clone(), |text| unguard(text).into());
    row.attributes().fold(Fact::default(), |row, (name, value)| row.with(name, bare(value)))
}

fn stream_csv(source: impl Read, visit: &mut Visit<'_>) -> Result<(), (u64, String)> {
    let fault = |error: csv::Error| {
        let cause = match error.kind() {
            csv::ErrorKind::Utf8 { .. } => "it is not UTF-8 text".to_owned(),
            _ => error.to_string(),
        };
        (error.position().map_or(1, csv::Position::line), cause)
    };
    let mut reader = csv::ReaderBuilder::new().flexible(true).from_reader(source);
    let (header, mut record) = (reader.headers().map_err(fault)?.clone(), csv::StringRecord::new());
    while reader.read_record(&mut record).map_err(fault)? {
        // Tables that were joined end to end repeat their header.
        if record == header || record.as_slice().trim().is_empty() {
            continue;
        }
        let (line, found, wanted) = (record.position().map_or(1, csv::Position::line), record.len(), header.len());
        if found != wanted {
            return Err((
                line,
                format!("the header has {wanted} cells, and this row {found}; was the file cut short?"),
            ));
        }
        let cells = header.iter().zip(&record).filter(|(_, cell)| !cell.is_empty());
        let row = cells.fold(Fact::default(), |row, (name, cell)| row.with(unguard(name), read_cell(cell)));
        visit(row).map_err(|cause| (line, cause))?;
    }
    Ok(())
}

/// A number only if a sweep would have written it so: `007` was text.
fn read_cell(cell: &str) -> Datum {
    if !cell.is_ascii() {
        // An editor may have spelled letters or digits in another way.
        return Some(Datum::parse(cell))
            .filter(|value| value.as_f64().is_some())
            .unwrap_or_else(|| text::clean(unguard(cell)).into());
    }
    let padded = matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..]);
    let float = || cell.parse().ok().filter(|float: &f64| float.is_finite()).map(Datum::Float);
    cell.parse().ok().map(Datum::Int).or_else(float).filter(|_| !padded).unwrap_or_else(|| unguard(cell).into())
}

fn stream_json(source: impl BufRead, visit: &mut Visit<'_>) -> Result<(), (u64, String)> {
    let datum = |value: Value| match value {
        Value::Number(number) => number.as_i64().map(Datum::Int).or(number.as_f64().map(Datum::Float)),
        Value::String(text) => Some(text.into()),
        Value::Null => None,
        other => Some(other.to_string().into()),
    };
    for (number, line) in (1..).zip(source.lines()) {
        let line = line.map_err(|error| (number, error.to_string()))?;
        if !line.trim().is_empty() {
            let cells: Map<_, _> = serde_json::from_str(&line)
                .map_err(|error| (number, format!("it stops being a JSON object at column {}", error.column())))?;
            let cells = cells.into_iter().filter_map(|(name, value)| Some((name, datum(value)?)));
            visit(cells.fold(Fact::default(), |row, (name, value)| row.with(name, value)))
                .map_err(|cause| (number, cause))?;
        }
    }
    Ok(())
}

/// The number in a column, if the row has a value there.
pub(in crate::experiment) fn number(row: &Fact, column: &str) -> Result<Option<f64>, String> {
    let value = row.get(column).filter(|value| value.as_str().is_none_or(|text| !MISSING.contains(&text)));
    // JSON may hold a number in quotes.
    let read = |value: &Datum| value.as_f64().or_else(|| Datum::parse(value.as_str()?).as_f64());
    value.map(|value| read(value).ok_or_else(|| format!("`{column}` is `{value}`, which is not a number"))).transpose()
}

/// Names for files: without folder or extension, unless that would confuse two of them.
pub(in crate::experiment) fn short_names(paths: &[impl AsRef<Path>]) -> Vec<String> {
    let paths = paths.iter().map(AsRef::as_ref);
    let stems: Vec<_> = paths.clone().map(|path| path.file_stem().unwrap_or_default().display().to_string()).collect();
    let distinct = stems.iter().collect::<HashSet<_>>().len() == stems.len();
    if distinct { stems } else { paths.map(|path| path.display().to_string()).collect() }
}
