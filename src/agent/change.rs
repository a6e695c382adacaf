//! Changing a live agent's rules from outside.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Agent, Declarer, LoadError, language};
use crate::kernel::{Kernel, Provenance, list};
use crate::learn::Learner;
use crate::memory::working::Moment;
use crate::program::{Declarations, Diagnostic, Language, Rule, Typed, Vocabulary};
use crate::soar;
use crate::text::{Encoding, Origin, SourceReader};

/// What [`Agent::load`] added.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// What loaded, but is probably a mistake.
    pub warnings: Vec<Diagnostic>,
    /// The names of the rules, in the order of the source.
    pub rules: Vec<String>,
    /// Those of them that replaced a rule of the same name.
    pub replaced: Vec<String>,
    /// The files that the text named, and any that those did.
    pub files: Vec<PathBuf>,
}

impl Agent {
    /// Loads more declarations in the program's language, all or nothing. A rule replaces any of the same name, and
    /// stays in that one's module unless it is given another. Returns the warnings.
    ///
    /// # Errors
    /// With every error found in the text. The agent is then unchanged.
    pub fn load_text(
        &mut self,
        name: impl Into<String>,
        text: impl Into<String>,
    ) -> Result<Vec<Diagnostic>, LoadError> {
        Ok(self.load(name, text)?.warnings)
    }

    /// Like [`Agent::load_text`], and says what was loaded.
    ///
    /// # Errors
    /// As for [`Agent::load_text`].
    pub fn load(&mut self, name: impl Into<String>, text: impl Into<String>) -> Result<Loaded, LoadError> {
        let origins = [Origin::Text { name: name.into(), text: text.into() }];
        let environment = self.kernel.environment_mut();
        let mut vocabulary = Vocabulary::clone(&environment.vocabulary);
        let (mut declarations, mut warnings) =
            language::load(&origins, &[], &mut vocabulary, &mut environment.symbols, &environment.limits)?;
        self.check_new_types(&vocabulary)?;
        warnings.extend(self.drop_twins(&mut declarations, &vocabulary));
        let book = self.kernel.rules();
        for rule in declarations.rules.iter_mut().filter(|rule| rule.module.is_none()) {
            rule.module = book.named(&rule.name).and_then(|old| book[old].source.module.clone());
        }
        let rules: Vec<_> = declarations.rules.iter().map(|rule| rule.name.to_string()).collect();
        let replacing = declarations.rules.iter().filter(|rule| rule.chunk.is_none() && self.has_rule(&rule.name));
        let replaced = replacing.map(|rule| rule.name.to_string()).collect();
        // The first of the new sources is the text itself.
        let known = self.kernel.environment().vocabulary.sources.len();
        let files = vocabulary.sources.names_from(known + 1).map(PathBuf::from).collect();
        let later = Declarer::later(&origins, &vocabulary.sources, &declarations);
        if !later.is_empty() {
            self.declarers = self.declarers.iter().cloned().chain(later).collect();
        }
        self.take_in(vocabulary, declarations);
        warnings.extend(self.note_outdated_chunks());
        Ok(Loaded { warnings, rules, replaced, files })
    }

    /// Refuses types that the present facts do not fit.
    fn check_new_types(&self, Vocabulary { types, sources, .. }: &Vocabulary) -> Result<(), Diagnostic> {
        let known = &self.kernel.environment().vocabulary.types;
        let is_known =
            |new: Typed| known.get(new.kind, new.attribute).is_some_and(|it| it.declared.span == new.declared.span);
        if types.iter().all(is_known) {
            return Ok(());
        }
        types.check_facts(&self.kernel.memory().world(Moment::Now), self.kernel.symbols()).map_err(|misfit| {
            misfit.explain(Diagnostic::error(format!("a fact does not fit: {}", misfit.cause)), sources)
        })
    }

    /// Soar leaves out a rule that says the same as one that it has, and still removes any of that name.
    pub(super) fn drop_twins(&mut self, declarations: &mut Declarations, vocabulary: &Vocabulary) -> Vec<Diagnostic> {
        if self.language() != Language::Soar {
            return Vec::new();
        }
        let book = self.kernel.rules();
        let known = book.ids().map(|id| &*book[id].source);
        let dropped = soar::drop_twins(&mut declarations.rules, known, vocabulary, self.kernel.symbols());
        for (name, _) in &dropped {
            self.remove_rule(name);
        }
        dropped.into_iter().map(|(_, warning)| warning).collect()
    }

    pub(super) fn take_in(&mut self, vocabulary: Vocabulary, declarations: Declarations) {
        // Once Soar's `rl` is off, no later reward goes to the choices made so far.
        if self.kernel.settings().reinforcement.is_on && !vocabulary.settings.reinforcement.is_on {
            self.kernel.weights_mut().credits.clear();
        }
        self.kernel.environment_mut().vocabulary = Arc::new(vocabulary);
        self.declare(declarations);
    }

    /// A rule replaces any of the same name, unless it is a chunk.
    pub(crate) fn declare(&mut self, declarations: Declarations) {
        let book = self.kernel.rules();
        let is_chunk =
            |rule: &Rule| rule.chunk.is_some() || rule.is_chunk_without_digest(|it| book.named(it).is_some());
        let (chunks, mut rules): (Vec<_>, Vec<_>) = declarations.rules.into_iter().partition(is_chunk);
        if !rules.is_empty() {
            self.kernel.expect_facts(&declarations.facts);
        }
        rules.reverse();
        while let Some(rule) = rules.pop() {
            self.remove_rule(&rule.name);
            // An RL rule that is loaded again has the value that it now says.
            if let Some(size) = rule.own_weight() {
                self.kernel.weights_mut().restart(&rule.name, size);
            }
            self.change_rules(|kernel, _| kernel.add_rule(rule, Provenance::Loaded));
            // The list gives its memory back as the network grows.
            if rules.len() < rules.capacity() / 2 {
                rules.shrink_to_fit();
            }
        }
        for chunk in chunks {
            self.change_rules(|kernel, learner| learner.adopt(kernel, chunk));
        }
        for frame in &declarations.frames {
            self.kernel.declare_frame(frame);
        }
        self.kernel.edit_memories(&declarations.edits);
        for episode in declarations.episodes {
            self.kernel.store_episode(Arc::new(episode));
        }
        for facts in declarations.facts {
            self.note_outside_change();
            self.kernel.add_facts(&facts);
        }
        // New settings may give weights another start.
        if self.kernel.rules().tests.weight {
            self.kernel.revise_scores();
        }
        self.kernel.collect_garbage();
        self.cycle.sync(&mut self.kernel);
    }

    /// A note of the chunks that have gone out of date since the last one.
    pub(crate) fn note_outdated_chunks(&mut self) -> Option<Diagnostic> {
        let outdated = self.cycle.chunker()?.newly_outdated(&mut self.kernel);
        let names: Vec<_> = outdated.iter().map(|&id| format!("`{}`", self.kernel.rules()[id].source.name)).collect();
        let subject = match names.len() {
            0 => return None,
            1 => format!("chunk {} is", names[0]),
            _ => format!("chunks {} are", list(&names)),
        };
        let note = Diagnostic::warning(format!("{subject} out of date, and set aside"));
        Some(note.help("a chunk is true only of the rules that it came from; the subgoal will teach another"))
    }

    /// Adds or removes rules between two steps, and keeps the cycle informed.
    pub(crate) fn change_rules<T>(&mut self, change: impl FnOnce(&mut Kernel, &mut Learner) -> T) -> T {
        self.cycle.sync(&mut self.kernel);
        let result = change(&mut self.kernel, &mut self.learner);
        self.cycle.sync(&mut self.kernel);
        result
    }

    /// Says where [`Agent::load_text`] finds the files that a text names. A restored agent starts with the
    /// [`Disk`](crate::Disk), and any other with its program's reader.
    pub fn set_reader(&mut self, reader: impl SourceReader + 'static) {
        Arc::make_mut(&mut self.kernel.environment_mut().vocabulary).sources.reader.source = Arc::new(reader);
    }

    /// Like [`ProgramBuilder::encoding`](crate::ProgramBuilder::encoding), for the files that [`Agent::load_text`] reads.
    pub fn set_encoding(&mut self, encoding: Encoding) {
        Arc::make_mut(&mut self.kernel.environment_mut().vocabulary).sources.reader.encoding = Some(encoding);
    }

    /// Removes a rule, and with it what it holds. Says whether there was one of this name.
    pub fn remove_rule(&mut self, name: &str) -> bool {
        self.kernel.rules().named(name).map(|rule| self.change_rules(|kernel, _| kernel.remove_rule(rule))).is_some()
    }

    pub(super) fn note_outside_change(&mut self) {
        self.cycle.note_outside_change();
        self.learner.note_outside_change();
    }
}
