//! The program that the session's agents start from.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ruminate::{Agent, Disk, Language, Program, ProgramBuilder, SourceReader, files};
use rustc_hash::FxHashMap;

use super::Arguments;
use super::session::{Handled, refusal};
use super::timeline::{Change, INPUT};
use crate::cli::statement::Statement;
use crate::cli::{console, load};

#[derive(Clone, Debug)]
pub(super) struct Model {
    /// It reads the source files as they were when the model was loaded.
    builder: Arc<ProgramBuilder>,
    program: Program,
}

impl Model {
    /// From the files as they are now. Shows the warnings.
    pub fn load(arguments: &Arguments) -> Handled<Self> {
        let builder = load::builder(&arguments.files, &arguments.agent.load, arguments.memory.as_deref());
        let builder = builder.reader(FirstReading::default());
        let program = builder.clone().build()?;
        console::show(program.warnings());
        Ok(Self { builder: Arc::new(builder), program })
    }

    /// The model with the parameters and functions that were typed, since its facts may be worked out from them.
    pub fn redefined(&self, edits: &[Change], arguments: &Arguments) -> Handled<Self> {
        let may_define = |text: &&str| keywords(text).iter().any(|word| ["param", "fn", "use"].contains(word));
        let texts: Vec<_> = edits.iter().filter_map(Change::declaration).filter(may_define).collect();
        if texts.is_empty() || self.program.language() == Language::Soar {
            return Ok(self.clone());
        }
        if let Some(path) = arguments.agent.load.data_paths().iter().find(|path| files::is_stream(path)) {
            let path = path.display();
            return Err(refusal(format!(
                "`{path}` cannot be read again for the new definitions: give a file, not a pipe"
            )));
        }
        let builder = ProgramBuilder::clone(&self.builder);
        let program = texts.into_iter().fold(builder, |builder, text| builder.redefine(INPUT, text)).build()?;
        Ok(Self { builder: Arc::clone(&self.builder), program })
    }

    pub fn agent(&self, seed: u64) -> Agent {
        let mut agent = self.program.agent(seed);
        agent.set_reader(Disk);
        agent
    }
}

/// Whether a [redefined](Model::redefined) model has all that this edit gives.
pub(super) fn only_defines(edit: &Change) -> bool {
    let words = edit.declaration().map(keywords).unwrap_or_default();
    !words.is_empty() && words.iter().all(|word| ["param", "fn"].contains(word))
}

/// The words that start the text's declarations.
fn keywords(text: &str) -> Vec<&'static str> {
    let (statement, all) = (Statement::of(text, false), Language::Rules.declaration_words());
    statement.words().filter_map(|(_, word)| all.iter().copied().find(|&keyword| keyword == word)).collect()
}

/// The disk, with each file as it was when it was first read.
#[derive(Default)]
struct FirstReading {
    texts: Mutex<FxHashMap<PathBuf, Vec<u8>>>,
    paths: Mutex<FxHashMap<PathBuf, PathBuf>>,
}

impl SourceReader for FirstReading {
    fn read(&self, path: &Path, max_bytes: usize) -> io::Result<Vec<u8>> {
        let mut texts = self.texts.lock().unwrap_or_else(PoisonError::into_inner);
        if !texts.contains_key(path) {
            texts.insert(path.to_owned(), Disk.read(path, max_bytes)?);
        }
        Ok(texts[path].clone())
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        let mut paths = self.paths.lock().unwrap_or_else(PoisonError::into_inner);
        paths.entry(path.to_owned()).or_insert_with(|| Disk.resolve(path)).clone()
    }

    fn is_folder(&self, path: &Path) -> bool {
        Disk.is_folder(path)
    }
}
