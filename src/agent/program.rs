//! Compiling source files into a program that agents are started from.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Agent;
use super::language::Language;
use crate::data::{self, DataFile};
use crate::engine::Engine;
use crate::program::{Diagnostic, FunctionBody, HostFunction, Limits, Lint, Vocabulary, did_you_mean, lint, review};
use crate::text::Origin;
use crate::value::{Datum, Symbols};

/// A compiled program. Clones are cheap, and any number of agents can be started from it, on any thread.
///
/// ```
/// let program = ruminate::Program::from_text(r#"rule greet { then print "hello" }"#)?;
/// let mut agent = program.agent(0);
/// assert!(agent.run().is_success());
/// assert_eq!(agent.output(), ["hello"]);
/// # Ok::<(), ruminate::LoadError>(())
/// ```
#[derive(Clone)]
pub struct Program {
    compiled: Arc<Compiled>,
}

struct Compiled {
    /// An engine with everything loaded and matched, and nothing fired.
    prototype: Engine,
    warnings: Vec<Diagnostic>,
}

impl Program {
    /// Starts a program from several sources, or with parameters, functions or limits.
    pub fn builder() -> ProgramBuilder {
        ProgramBuilder::default()
    }

    /// Compiles one `.rules` or `.soar` file.
    ///
    /// # Errors
    /// See [`ProgramBuilder::build`].
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::builder().file(path).build()
    }

    /// Compiles text in the rule language.
    ///
    /// # Errors
    /// See [`ProgramBuilder::build`].
    pub fn from_text(text: impl Into<String>) -> Result<Self, LoadError> {
        Self::builder().text("program.rules", text).build()
    }

    /// What loaded, but is probably a mistake.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.compiled.warnings
    }

    /// Starts an agent. The same program and seed always give the same run.
    pub fn agent(&self, seed: u64) -> Agent {
        let mut engine = self.prototype().clone();
        engine.seed(seed);
        Agent::new(engine)
    }

    /// Like [`Program::agent`], without copying the initial memory if this is the program's last clone.
    pub fn into_agent(self, seed: u64) -> Agent {
        let mut engine =
            Arc::try_unwrap(self.compiled).map_or_else(|shared| shared.prototype.clone(), |own| own.prototype);
        engine.seed(seed);
        Agent::new(engine)
    }

    /// Starts an agent that has the learned rules, episodes and frames of an earlier agent of this program, if any.
    #[cfg(feature = "experiment")]
    pub(crate) fn agent_after(&self, earlier: Option<Agent>, seed: u64) -> Agent {
        let mut agent = self.agent(seed);
        if let Some(earlier) = earlier {
            agent.engine.inherit(earlier.engine);
        }
        agent
    }

    pub(crate) fn prototype(&self) -> &Engine {
        &self.compiled.prototype
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Program").field("rules", &self.prototype().rules.ids().count()).finish_non_exhaustive()
    }
}

/// Gathers what a [`Program`] is compiled from.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ProgramBuilder {
    origins: Vec<Origin>,
    pub(crate) data: Vec<DataFile>,
    pub(crate) has_more_frames: bool,
    overrides: Vec<(String, Datum)>,
    functions: Vec<(String, HostFunction)>,
    limits: Limits,
}

impl ProgramBuilder {
    /// Adds a source file. One that ends in `.soar` is in Soar's language; a program cannot mix the two.
    pub fn file(mut self, path: impl AsRef<Path>) -> Self {
        self.origins.push(Origin::File(PathBuf::from(path.as_ref())));
        self
    }

    /// Adds source text. Diagnostics use the name, and its ending gives the language.
    pub fn text(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.origins.push(Origin::Text { name: name.into(), text: text.into() });
        self
    }

    /// Adds the rows of a CSV, TSV, JSON or JSON Lines file to the initial facts. It takes a path or a [`DataFile`].
    pub fn facts_file(mut self, file: impl Into<DataFile>) -> Self {
        self.data.push(file.into());
        self
    }

    /// Overrides a `param`.
    pub fn set(mut self, name: impl Into<String>, value: impl Into<Datum>) -> Self {
        self.overrides.push((name.into(), value.into()));
        self
    }

    /// Supplies an `input fn`. If conditions call it, it must always give the same result for the same arguments.
    pub fn function(
        mut self,
        name: impl Into<String>,
        function: impl Fn(&[Datum]) -> Result<Datum, String> + Send + Sync + 'static,
    ) -> Self {
        self.functions.push((name.into(), HostFunction(Arc::new(function))));
        self
    }

    /// Replaces the default limits, for the load and for every agent.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Compiles the program, all or nothing.
    ///
    /// # Errors
    /// With every error found in the sources, or if a parameter or function that was given is not declared.
    pub fn build(self) -> Result<Program, LoadError> {
        self.compile(&[lint])
    }

    /// Gives the [warnings](Program::warnings) of the program, and others that are too fussy for every run: operators
    /// that nothing applies, variables that are used once, and rules that can never match.
    ///
    /// # Errors
    /// As for [`ProgramBuilder::build`].
    pub fn check(self) -> Result<Vec<Diagnostic>, LoadError> {
        Ok(self.compile(&[lint, review])?.warnings().to_vec())
    }

    fn compile(self, lints: &[Lint]) -> Result<Program, LoadError> {
        let language = Language::of_all(&self.origins)?;
        let (mut vocabulary, mut symbols) = (Vocabulary::new(language.semantics()), Symbols::default());
        let (mut declarations, mut warnings) =
            language.load(&self.origins, &self.overrides, &mut vocabulary, &mut symbols, &self.limits)?;
        warnings.extend(data::load(&self.data, &mut declarations, &mut vocabulary, &mut symbols, &self.limits)?);
        declarations.has_more_frames = self.has_more_frames;
        let rules: Vec<_> = declarations.rules.iter().collect();
        warnings.extend(lints.iter().flat_map(|lint| lint(&rules, &declarations, &vocabulary, &symbols)));
        self.functions.into_iter().try_for_each(|(name, function)| supply(&mut vocabulary, &name, function))?;
        let mut prototype = Engine::new(vocabulary, symbols, self.limits, language.printer());
        prototype.declare(declarations);
        prototype.environment.symbols.share();
        Ok(Program { compiled: Arc::new(Compiled { prototype, warnings }) })
    }
}

pub(super) fn supply(vocabulary: &mut Vocabulary, name: &str, function: HostFunction) -> Result<(), Diagnostic> {
    if let Some(FunctionBody::Input(supplied)) = vocabulary.functions.get_mut(name).map(|function| &mut function.body) {
        *supplied = Some(function);
        return Ok(());
    }
    let inputs = vocabulary.functions.iter().filter(|(_, function)| matches!(function.body, FunctionBody::Input(_)));
    let advice = did_you_mean("", name, inputs.map(|(name, _)| &**name));
    Err(Diagnostic::error(format!("the program declares no `input fn {name}`"))
        .help(advice.unwrap_or_else(|| format!("declare it with `input fn {name}(…)`"))))
}

/// Why a program, or other text in its language, could not be loaded. It displays all its diagnostics.
#[derive(Clone, thiserror::Error)]
#[error("{}", diagnostics.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n\n"))]
pub struct LoadError {
    diagnostics: Vec<Diagnostic>,
}

impl LoadError {
    pub(crate) fn new(diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics }
    }

    /// The errors, in the order of the source. There is one at least.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// See [`Diagnostic::without_wrapper`].
    pub(crate) fn without_wrapper(self, rule: &str, text: &str) -> Self {
        Self::new(self.diagnostics.into_iter().map(|error| error.without_wrapper(rule, text)).collect())
    }
}

/// Readable, because this is what `unwrap` and a `main` that returns it will show.
impl fmt::Debug for LoadError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "\n{self}")
    }
}

impl From<Diagnostic> for LoadError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::new(vec![diagnostic])
    }
}
