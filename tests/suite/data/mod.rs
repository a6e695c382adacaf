//! Facts from data files and from serde types.

mod generated;
mod json;
mod programs;
mod tables;
mod types;

use ruminate::{Data, DataFile, Diagnostic};

fn read_with(name: &str, bytes: impl AsRef<[u8]>, set_up: fn(DataFile) -> DataFile) -> Result<Data, Diagnostic> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    set_up(DataFile::new(path)).read()
}

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Data, Diagnostic> {
    read_with(name, bytes, |file| file)
}

fn brief(diagnostic: &Diagnostic) -> String {
    let place = diagnostic.position().map(|(_, line, column)| format!("{line}:{column} "));
    format!("{}{}", place.unwrap_or_default(), diagnostic.message())
}

/// The facts and then the warnings, or else the error, one to a line.
fn outcome(name: &str, bytes: impl AsRef<[u8]>) -> Vec<String> {
    match read(name, bytes) {
        Ok(data) => data.facts.iter().map(ToString::to_string).chain(data.warnings.iter().map(brief)).collect(),
        Err(error) => vec![format!("error {}", brief(&error))],
    }
}
