//! Loading a program: finding its files, then lowering them.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use bumpalo::Bump;
use rustc_hash::FxHashSet;

use super::lower::Lowering;
use super::parse::{self, Form, Node, Reader, Texts};
use super::report::Problem;
use super::with_stack_for;
use crate::program::{
    Declarations, Diagnostic, FileId, Limits, SourceFile, Span, Vocabulary, check_recursion, note_references,
};
use crate::text::{self, Origin};
use crate::value::{Datum, Symbols};

/// Reads, checks and lowers a program. It gives the declarations and warnings, or else the errors.
///
/// After an error the vocabulary and symbols are half changed, so they should be copies.
pub(crate) fn load(
    origins: &[Origin],
    overrides: &[(String, Datum)],
    vocabulary: &mut Vocabulary,
    symbols: &mut Symbols,
    limits: &Limits,
) -> Result<(Declarations, Vec<Diagnostic>), Vec<Diagnostic>> {
    with_stack_for(limits.nesting, || {
        let mut lowering = Lowering::new(vocabulary, symbols, limits);
        let mut files = Files::default();
        origins.iter().for_each(|origin| files.gather(origin, &mut lowering));
        lower(&files, overrides, &mut lowering);
        note_references(&lowering.declarations, lowering.vocabulary);
        let recursions = check_recursion(&lowering.declarations.rules, lowering.vocabulary, lowering.symbols);
        match lowering.report.finish(&lowering.vocabulary.sources) {
            Ok(warnings) if recursions.is_empty() => Ok((lowering.declarations, warnings)),
            other => Err(other.err().into_iter().flatten().chain(recursions).collect()),
        }
    })
}

fn lower(files: &Files, overrides: &[(String, Datum)], lowering: &mut Lowering<'_>) {
    let mut arena = Bump::new();
    let definitions: Vec<Node<'_>> =
        files.definitions.iter().filter_map(|place| place.reader().declaration(&arena, &mut lowering.report)).collect();
    lowering.definitions(&definitions, overrides, files.is_incomplete);
    for place in &files.others {
        let mut reader = place.reader();
        while let Some(keyword) = reader.next_keyword().filter(|_| !lowering.report.is_full()) {
            arena.reset();
            if keyword == "facts" {
                lowering.facts(&mut reader);
            } else if let Some(node) = reader.declaration(&arena, &mut lowering.report) {
                lowering.declaration(&node);
            }
        }
    }
    lowering.check_inheritance();
}

struct OpenFile {
    id: FileId,
    source: Arc<SourceFile>,
    blanked: String,
}

impl OpenFile {
    fn texts(&self) -> Texts<'_> {
        Texts { file: self.id, text: &self.source.text, blanked: &self.blanked }
    }
}

/// Where a declaration stands.
struct Place {
    file: Rc<OpenFile>,
    range: Range<usize>,
    is_unclosed: bool,
}

impl Place {
    fn reader(&self) -> Reader<'_> {
        Reader::new(self.file.texts(), self.range.clone(), self.is_unclosed)
    }
}

enum Step {
    Use(PathBuf, Span),
    Definition(Place),
    Other(Place),
}

/// The declarations of all files, with those of a used file in the place of its `use`.
#[derive(Default)]
struct Files {
    seen: FxHashSet<PathBuf>,
    definitions: Vec<Place>,
    others: Vec<Place>,
    /// Whether a file or a definition could not be read, so that a missing name is no news.
    is_incomplete: bool,
}

impl Files {
    fn gather(&mut self, origin: &Origin, lowering: &mut Lowering<'_>) {
        let mut pending = match origin {
            Origin::File(path) => vec![Step::Use(path.clone(), Span::NOWHERE)],
            Origin::Text { name, text } if text.len() > lowering.limits.file_size => {
                let message =
                    format!("`{name}` is larger than the file-size limit of {} bytes", lowering.limits.file_size);
                return lowering.report.add(Problem::error(message, Span::NOWHERE, ""));
            }
            Origin::Text { name, text } => self.survey(name.clone(), text::clean(text), Path::new(""), lowering),
        };
        while let Some(step) = pending.pop() {
            match step {
                Step::Use(path, span) => pending.extend(self.open(&path, span, lowering)),
                Step::Definition(place) => self.definitions.push(place),
                Step::Other(place) => self.others.push(place),
            }
        }
    }

    fn open(&mut self, path: &Path, span: Span, lowering: &mut Lowering<'_>) -> Vec<Step> {
        let real_path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if !self.seen.insert(real_path.clone()) {
            return Vec::new();
        }
        // Spans count bytes in 32 bits, and decoding can make a text three times as long.
        match text::read(path, lowering.limits.file_size.min(u32::MAX as usize / 4)) {
            Ok(text) => {
                let home = if path.is_symlink() { &real_path } else { path };
                self.survey(path.display().to_string(), text, home.parent().unwrap_or(Path::new("")), lowering)
            }
            Err(cause) => {
                let advice =
                    (span != Span::NOWHERE).then_some("a path in `use` starts from the folder of its own file");
                lowering.report.add(Problem::error(cause, span, "used here").maybe_help(advice));
                self.is_incomplete = true;
                Vec::new()
            }
        }
    }

    /// The steps of one file, last first. The bulk of it is not parsed yet.
    fn survey(&mut self, name: String, text: String, folder: &Path, lowering: &mut Lowering<'_>) -> Vec<Step> {
        let id = lowering.vocabulary.sources.add(name, text);
        let Some(source) = lowering.vocabulary.sources.file(id).cloned() else { return Vec::new() };
        let file = Rc::new(OpenFile { id, blanked: parse::blank(&source.text), source });
        let place = |range, is_unclosed| Place { file: Rc::clone(&file), range, is_unclosed };
        let (mut steps, mut arena) = (Vec::new(), Bump::new());
        let errors = lowering.report.error_count();
        for mut reader in parse::readers(file.texts(), lowering.limits, &mut lowering.report) {
            while let Some(keyword) = reader.next_keyword().filter(|_| !lowering.report.is_full()) {
                if matches!(keyword, "rule" | "facts" | "episode") {
                    steps.push(Step::Other(place(reader.rest(), reader.is_unclosed)));
                    break;
                }
                arena.reset();
                let Some(node) = reader.declaration(&arena, &mut lowering.report) else { continue };
                let place = place(node.span.start as usize..node.span.end as usize, false);
                steps.push(match node.form {
                    Form::use_file => Step::Use(folder.join(lowering.name(node.last())), node.last().span),
                    Form::param | Form::function | Form::input_function => Step::Definition(place),
                    _ => Step::Other(place),
                });
            }
        }
        self.is_incomplete |= lowering.report.error_count() > errors;
        steps.reverse();
        steps
    }
}
