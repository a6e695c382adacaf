//! Carries out the commands of a file, and of the files that it sources.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::body::{self, Body};
use super::memories::{MemoryCommands, Rest};
use super::productions::Productions;
use super::script::{Script, Word};
use super::settings::{self, CommandWords};
use super::unsupported::{self, ModuleRequest};
use super::{Mistake, Problems};
use super::{functions, production, reinforcement};
use crate::program::{Declarations, Diagnostic, Limits, MemoryEdit, Span, Vocabulary};
use crate::text::{self, Origin};
use crate::value::Symbols;

/// Soar's short names for a command and its first word.
const ALIASES: [(&str, &str, &str); 27] = [
    ("source", "load", "file"),
    ("excise", "production", "excise"),
    ("ex", "production", "excise"),
    ("pbreak", "production", "break"),
    ("multi-attributes", "production", "optimize-attribute"),
    ("srand", "decide", "srand"),
    ("indifferent-selection", "decide", "indifferent-selection"),
    ("inds", "decide", "indifferent-selection"),
    ("numeric-indifferent-mode", "decide", "numeric-indifferent-mode"),
    ("max-chunks", "chunk", "max-chunks"),
    ("chunk-name-format", "chunk", "naming-style"),
    ("max-elaborations", "soar", "max-elaborations"),
    ("max-goal-depth", "soar", "max-goal-depth"),
    ("max-dc-time", "soar", "max-dc-time"),
    ("max-memory-usage", "soar", "max-memory-usage"),
    ("max-nil-output-cycles", "soar", "max-nil-output-cycles"),
    ("gp-max", "soar", "max-gp"),
    ("waitsnc", "soar", "wait-snc"),
    ("timers", "soar", "timers"),
    ("set-stop-phase", "soar", "stop-phase"),
    ("init", "soar", "init"),
    ("is", "soar", "init"),
    ("init-soar", "soar", "init"),
    ("warnings", "output", "warnings"),
    ("wma", "wm", "activation"),
    ("tcl", "soar", "tcl"),
    ("cli", "soar", "tcl"),
];

const COMMANDS: [&str; 19] = [
    "sp",
    "gp",
    "pushd",
    "popd",
    "cd",
    "chdir",
    "learn",
    "load",
    "production",
    "chunk",
    "soar",
    "decide",
    "output",
    "wm",
    "smem",
    "epmem",
    "rl",
    "svs",
    "save",
];

/// The attributes that Soar knows to have one value, whatever `automatically-create-singletons` says.
const SINGLETONS: [&str; 13] = [
    "superstate",
    "type",
    "impasse",
    "attribute",
    "smem",
    "epmem",
    "command",
    "result",
    "present-id",
    "reward-link",
    "io",
    "input-link",
    "output-link",
];

/// Past this many errors, the rest are more likely to be noise than help.
const MOST_ERRORS: usize = 50;

pub(crate) fn load(
    origins: &[Origin],
    vocabulary: &mut Vocabulary,
    symbols: &mut Symbols,
    limits: &Limits,
) -> Result<(Declarations, Vec<Diagnostic>), Vec<Diagnostic>> {
    for attribute in SINGLETONS.map(|name| symbols.intern(name)) {
        let singletons = &mut vocabulary.settings.learning.singletons;
        if !singletons.contains(&attribute) {
            singletons.push(attribute);
        }
    }
    let mut loader = Loader {
        vocabulary,
        symbols,
        limits,
        problems: Problems::default(),
        productions: Productions::default(),
        directories: Vec::new(),
        open_files: Vec::new(),
        bytes_left: limits.file_size.saturating_mul(origins.len()),
        most_generated: 20_000,
        memories: MemoryCommands::default(),
        edits: Vec::new(),
    };
    for origin in origins {
        let result = match origin {
            Origin::File(path) => loader.source(path, Span::NOWHERE),
            Origin::Redefinition { .. } => Ok(()),
            Origin::Text { name, text } => loader.script(name, text::clean(text), PathBuf::new(), Span::NOWHERE),
        };
        loader.report(result);
    }
    loader.finish()
}

/// The command that a first word stands for and, if it is an alias, the word that it implies after that.
pub(super) fn command_named(first: Word<'_>) -> Result<(&'static str, Option<&'static str>), Mistake> {
    let name = match first.text {
        "sp" => "sp",
        name if let Some(reason) = unsupported::command(name) => {
            return Err(unsupported::refuse(name, first.span, reason));
        }
        _ => {
            let aliases = ALIASES.iter().map(|alias| alias.0);
            settings::complete(first, &aliases.chain(COMMANDS).chain(unsupported::DISPLAY).collect::<Vec<_>>())?
        }
    };
    Ok(ALIASES.iter().find(|alias| alias.0 == name).map_or((name, None), |&(_, family, member)| (family, Some(member))))
}

struct Loader<'a> {
    vocabulary: &'a mut Vocabulary,
    symbols: &'a mut Symbols,
    limits: &'a Limits,
    problems: Problems,
    productions: Productions,
    /// The directory stack of the file that is being read. The last is the current one.
    directories: Vec<PathBuf>,
    open_files: Vec<PathBuf>,
    /// Files that source one another twice over, and `gp`, can stand for far more text than they hold.
    bytes_left: usize,
    most_generated: u32,
    memories: MemoryCommands,
    edits: Vec<MemoryEdit>,
}

impl Loader<'_> {
    fn report(&mut self, result: Result<(), Mistake>) {
        if let Err(mistake) = result {
            self.problems.add(mistake.error(&self.vocabulary.sources));
        }
    }

    fn warn(&mut self, mistake: Mistake) {
        self.problems.add(mistake.warning(&self.vocabulary.sources));
    }

    fn spend(&mut self, bytes: usize, span: Span) -> Result<(), Mistake> {
        let left = self.bytes_left.checked_sub(bytes);
        self.bytes_left = left.unwrap_or_default();
        let limit = self.limits.file_size;
        left.map(drop)
            .ok_or_else(|| Mistake::new(format!("the text loaded passes the file-size limit of {limit} bytes"), span))
    }

    fn source(&mut self, path: &Path, span: Span) -> Result<(), Mistake> {
        const COST_OF_OPENING: usize = 4096;
        let identity = self.vocabulary.sources.reader.resolve(path);
        if self.open_files.contains(&identity) {
            return Err(Mistake::new(format!("`{}` sources itself", path.display()), span));
        }
        if self.open_files.len() >= self.limits.nesting {
            return Err(Mistake::new(format!("`source` passes the nesting limit of {}", self.limits.nesting), span));
        }
        if !self.open_files.is_empty() {
            self.spend(COST_OF_OPENING, span)?;
        }
        let file = self
            .vocabulary
            .sources
            .reader
            .read(path, self.limits.file_size)
            .map_err(|cause| Mistake::new(cause, span))?;
        if let Some(guess) = file.warning {
            self.problems.add(guess);
        }
        self.open_files.push(identity);
        let directory = path.parent().map(Path::to_owned).unwrap_or_default();
        let result = self.script(&path.display().to_string(), file.text, directory, span);
        self.open_files.pop();
        result
    }

    fn script(&mut self, name: &str, text: String, directory: PathBuf, span: Span) -> Result<(), Mistake> {
        self.spend(text.len(), span)?;
        let id = self.vocabulary.sources.add(name, text);
        let Some(file) = self.vocabulary.sources.file(id).cloned() else { return Ok(()) };
        let outer = std::mem::replace(&mut self.directories, vec![directory]);
        for command in Script::new(&file.text, id) {
            if self.problems.errors >= MOST_ERRORS {
                break;
            }
            let result = command.and_then(|words| self.command(&words));
            self.report(result);
        }
        self.directories = outer;
        Ok(())
    }

    fn command(&mut self, words: &[Word<'_>]) -> Result<(), Mistake> {
        let [first, rest @ ..] = words else { return Ok(()) };
        let mut words = CommandWords { rest, span: Span { end: rest.last().unwrap_or(first).span.end, ..first.span } };
        match command_named(*first)? {
            (name, _) if unsupported::DISPLAY.contains(&name) => return Ok(()),
            (family, Some(member)) => self.family_command(family, member, &mut words)?,
            (name, None) => self.plain_command(name, &mut words)?,
        }
        words.finish()
    }

    fn plain_command(&mut self, name: &str, words: &mut CommandWords<'_>) -> Result<(), Mistake> {
        let members: &[&str] = match name {
            "sp" => {
                self.production(&Body::of(words.required("a production in braces, on the same line")?), None);
                return Ok(());
            }
            "gp" => return self.generate(words.required("a production in braces, on the same line")?),
            "pushd" | "cd" | "chdir" => return self.enter(words.required("a directory")?, name == "pushd"),
            "popd" if self.directories.len() == 1 => {
                return Err(Mistake::new("`popd` has no `pushd` before it", words.span));
            }
            "popd" => {
                self.directories.pop();
                return Ok(());
            }
            "learn" => return settings::learn(words, &mut self.vocabulary.settings.learning),
            "smem" | "epmem" => return self.memory_command(name, words),
            "rl" => return reinforcement::command(words, &mut self.vocabulary.settings.reinforcement),
            "chunk"
                if let [option] = words.rest
                    && option.text.starts_with('-') =>
            {
                let mistake = Mistake::new(format!("`chunk` has no option `{}`", option.text), option.span);
                self.warn(mistake.label("so nothing changes, as in Soar").help("`chunk always` turns learning on"));
                words.skip();
                return Ok(());
            }
            "chunk" => settings::CHUNK,
            "soar" => settings::SOAR,
            "decide" => settings::DECIDE,
            "output" => settings::OUTPUT,
            "load" => &["file", "library", "rete-network", "percepts"],
            "wm" => &["activation", "add", "remove", "watch"],
            "production" => {
                &["excise", "break", "optimize-attribute", "find", "firing-counts", "matches", "memory-usage", "watch"]
            }
            _ => return self.missing_module(name, words),
        };
        words.choice(members)?.map_or(Ok(()), |member| self.family_command(name, member, words))
    }

    fn family_command(&mut self, family: &str, member: &str, words: &mut CommandWords<'_>) -> Result<(), Mistake> {
        let name = format!("{family} {member}");
        let all = &mut self.vocabulary.settings;
        match (family, member) {
            ("soar", "max-gp") => words.count(&mut self.most_generated),
            _ if let Some(reason) = unsupported::command(&name) => Err(unsupported::refuse(&name, words.span, reason)),
            ("chunk", _) => settings::chunk(member, words, &mut all.learning, self.symbols),
            ("soar", _) => settings::soar(member, words, all),
            ("decide", _) => settings::decide(member, words, all),
            ("output", _) => settings::output(member, words, all),
            ("load", _) => {
                let file = words.rest.iter().find(|word| !word.text.starts_with('-')).copied();
                words.skip();
                let file = file.ok_or_else(|| Mistake::new("this command needs a file", words.span))?;
                self.source(&self.resolve(file), file.span)
            }
            (_, "optimize-attribute") => {
                let (attribute, mut count) = (words.next().map(|word| self.symbols.intern(word.text)), 10);
                words.count(&mut count)?;
                all.multi_valued.retain(|&(other, _)| Some(other) != attribute);
                all.multi_valued.extend(attribute.map(|attribute| (attribute, count)));
                Ok(())
            }
            (_, "excise") => self.productions.excise(words),
            (_, "break") => self.productions.set_break(words),
            _ => self.missing_module(&name, words),
        }
    }

    fn memory_command(&mut self, name: &str, words: &mut CommandWords<'_>) -> Result<(), Mistake> {
        let edit = match self.memories.command(name, words, &mut self.vocabulary.settings)? {
            Rest::Nothing => None,
            Rest::Edit(edit) => Some(edit),
            Rest::Read(text, editing) => production::concepts(
                editing,
                &Body::of(text),
                self.symbols,
                self.vocabulary,
                self.limits,
                &mut self.problems,
            ),
        };
        self.edits.extend(edit);
        Ok(())
    }

    /// Any other command that comes here only displays something.
    fn missing_module(&mut self, name: &str, words: &mut CommandWords<'_>) -> Result<(), Mistake> {
        let request = unsupported::request(words.rest);
        words.skip();
        let Some(reason) = unsupported::module(name) else { return Ok(()) };
        let mistake = unsupported::refuse(
            name,
            Span { end: words.span.end.min(words.span.start + name.len() as u32), ..words.span },
            reason,
        );
        match request {
            ModuleRequest::Nothing => {}
            ModuleRequest::Tune => self.warn(mistake.label("it stays off, so this setting has no effect")),
            ModuleRequest::Enable | ModuleRequest::Use => return Err(mistake),
        }
        Ok(())
    }

    fn resolve(&self, word: Word<'_>) -> PathBuf {
        let path = word.text.replace('\\', "/");
        self.directories.last().map_or(Path::new(""), PathBuf::as_path).join(path.strip_prefix("./").unwrap_or(&path))
    }

    fn enter(&mut self, word: Word<'_>, keeps_current: bool) -> Result<(), Mistake> {
        let directory = self.resolve(word);
        let mistake = Mistake::new(format!("there is no directory `{}`", directory.display()), word.span);
        let exists = self.vocabulary.sources.reader.is_folder(&directory);
        if !keeps_current {
            self.directories.pop();
        }
        self.directories.push(directory);
        if exists { Ok(()) } else { Err(mistake) }
    }

    fn generate(&mut self, word: Word<'_>) -> Result<(), Mistake> {
        let known = self.problems.found.len();
        for (number, body) in body::generate(word, self.most_generated as usize)?.enumerate() {
            self.spend(body.text.len(), word.span)?;
            let (found, errors) = (self.problems.found.len(), self.problems.errors);
            self.production(&body, Some(number + 1));
            if self.problems.errors > errors {
                break;
            }
            // One production's warnings stand for those of the rest.
            if found > known {
                self.problems.found.truncate(found);
            }
        }
        Ok(())
    }

    fn production(&mut self, body: &Body<'_>, number: Option<usize>) {
        let Some(mut production) =
            production::read(body, self.symbols, self.vocabulary, self.limits, &mut self.problems)
        else {
            return;
        };
        if let Some(number) = number {
            production.rule.name = format!("{}*{number}", production.rule.name).into();
        }
        if let Some(warning) = self.productions.add(production, self.vocabulary, self.symbols) {
            self.problems.add(warning);
        }
    }

    fn finish(mut self) -> Result<(Declarations, Vec<Diagnostic>), Vec<Diagnostic>> {
        let productions = std::mem::take(&mut self.productions).into_list();
        for file in std::mem::take(&mut self.memories).files() {
            let result = file.map(|warning| self.warn(warning));
            self.report(result);
        }
        if self.problems.errors > 0 {
            return Err(self.problems.found);
        }
        let actions = productions.iter().flat_map(|production| &production.rule.actions);
        for name in actions.flat_map(|action| action.parts().1).flat_map(functions::hosts_called) {
            self.vocabulary.expect_function(self.symbols.text(name));
        }
        let breakpoints = productions.iter().filter(|production| production.interrupts);
        self.vocabulary.settings.breakpoints.extend(breakpoints.map(|production| Arc::clone(&production.rule.name)));
        let rules = productions.into_iter().map(|production| production.rule).collect();
        Ok((Declarations { rules, edits: self.edits, ..Declarations::default() }, self.problems.found))
    }
}
