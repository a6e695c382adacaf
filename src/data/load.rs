//! Adds data files to a program that has been loaded.

use super::DataFile;
use super::wanted::Wanted;
use crate::program::{Declarations, Diagnostic, Input, Limits, Vocabulary};
use crate::value::{Scene, Symbols};

/// Appends each file's facts, spelled as the rules spell their names, and returns the warnings.
pub(crate) fn load(
    files: &[DataFile],
    declarations: &mut Declarations,
    vocabulary: &mut Vocabulary,
    symbols: &mut Symbols,
    limits: &Limits,
) -> Result<Vec<Diagnostic>, Diagnostic> {
    let mut warnings = Vec::new();
    for file in files {
        let mut wanted = Wanted::new(&declarations.rules, vocabulary, symbols);
        let mut scene = Scene::default();
        let notes = file.scan(limits, &mut wanted, &mut |_, fact| {
            scene.push_fact(&fact, symbols).map(drop).map_err(Diagnostic::error)
        })?;
        // A header supplies its columns even where no row fills them, and the lint must know that.
        if scene.objects.is_empty() || !notes.columns.is_empty() {
            let attributes = notes.columns.iter().map(|name| symbols.intern(name)).collect();
            vocabulary.inputs.push(Input { kind: symbols.intern(&file.kind_name(&mut wanted)), attributes });
        }
        declarations.facts.push(scene);
        warnings.extend(notes.warnings);
    }
    Ok(warnings)
}
