//! Memory on disk: an agent's frames, episodes, weights and learned rules, in one SQLite file.

mod bookmark;
mod clock;
mod database;
mod declarations;
mod episodes;
mod error;
mod frames;
mod json;
#[cfg(unix)]
mod lock;
mod rules;
mod weights;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::Transaction;

pub use bookmark::Bookmark;
use bookmark::Rows;
use database::Database;
use episodes::Episodes;
use error::OrFault;
pub use error::{MemoryError, MemoryFault};
use frames::Frames;
use rules::Rules;

use crate::agent::Agent;
use crate::memory::semantic::Past;
use crate::memory::weights::Weights;
use crate::program::{Declarations, Diagnostic};

/// One agent's frames, episodes, weights and learned rules, kept from run to run.
///
/// The file is locked until this is dropped. Nothing is written but by [`MemoryFile::save`].
///
/// ```
/// use ruminate::{MemoryFile, Program};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("pitcher.db");
/// let program = Program::from_file("rules/pitcher.rules")?;
/// for impasses in [1, 0] {
///     let mut agent = program.agent(0);
///     let mut memory = MemoryFile::open(&path, &mut agent)?;
///     agent.run();
///     memory.save(&agent)?;
///     assert_eq!(agent.counts().impasses, impasses);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct MemoryFile {
    path: PathBuf,
    database: Database,
    tables: Tables,
    /// What the file is taken to hold after a rewind, until a save makes it so.
    rewound_to: Option<Arc<Rows>>,
    warnings: Vec<Diagnostic>,
}

/// How the file's rows stand to one agent's memories, so that a save writes only what has changed.
#[derive(Clone, Default)]
struct Tables {
    episodes: Episodes,
    frames: Frames,
    rules: Rules,
    weights: Weights,
    declarations: declarations::Changes,
    /// How many of the agent's declaring files have been taken into account.
    declarers: usize,
}

impl MemoryFile {
    /// Opens the file, or creates it, and gives what it holds to an agent that has not run yet.
    ///
    /// # Errors
    /// If the file is in use, damaged, newer than this release or not a memory file at all.
    /// The file and the agent's memories are then as they were.
    pub fn open(path: impl AsRef<Path>, agent: &mut Agent) -> Result<Self, MemoryError> {
        let path = path.as_ref();
        let database = database::open(path).map_err(|fault| MemoryError::new(path, fault))?;
        let mut file =
            Self { path: path.to_owned(), database, tables: Tables::default(), rewound_to: None, warnings: Vec::new() };
        file.give_to(agent)?;
        Ok(file)
    }

    /// Gives what the file holds to another agent that has not run yet, without letting go of the lock. From then on,
    /// that is the agent to save.
    ///
    /// # Errors
    /// As for [`MemoryFile::open`].
    pub fn give_to(&mut self, agent: &mut Agent) -> Result<(), MemoryError> {
        self.load(agent).map_err(|fault| MemoryError::new(&self.path, fault))
    }

    fn load(&mut self, agent: &mut Agent) -> Result<(), MemoryFault> {
        let (connection, kernel) = (self.begin()?, &agent.kernel);
        let (symbols, declared) = (&mut kernel.symbols().clone(), kernel.semantic().frames(kernel.memory()));
        let (declarations, standings) =
            declarations::Changes::load(&connection, self.database.folder(), &agent.declarers, &declared, symbols)
                .or_fault()?;
        let (episodes, merged) = Episodes::load(&connection, kernel.episodic(), &standings, symbols)?;
        let (frames, remembered) =
            Frames::load(&connection, (&declared, kernel.semantic().forgotten()), &standings, symbols)?;
        let is_used = |name| kernel.semantic().past(name).is_some_and(Past::has_been_used);
        if let Some(&(name, _)) = remembered.pasts.iter().find(|&&(name, _)| is_used(name)) {
            let name = frames::key(name, symbols);
            let cause =
                format!("it holds a frame `{name}`, and the agent has already used its own; open the file first");
            return Err(MemoryFault::Conflict(cause));
        }
        let (rows, seconds) = (rules::read(&connection)?, clock::read(&connection)?);
        let weights = weights::read(&connection, symbols)?;
        connection.rollback().or_fault()?;

        std::mem::swap(&mut agent.kernel.environment_mut().symbols, symbols);
        agent.kernel.replace_episodes(merged.memory);
        agent.kernel.set_now(seconds.max(agent.now()));
        // A concept is stored whole, so one that the program declares too keeps only the slots that the file has.
        let stored = remembered.pasts.iter().filter(|(_, past)| past.is_of_concept());
        let stored: rustc_hash::FxHashSet<_> = stored.map(|&(concept, _)| concept).collect();
        for frame in remembered.frames.iter().filter(|frame| stored.contains(&frame.name)) {
            let concepts = agent.kernel.concepts();
            concepts.frames.replace_slots(frame.name, &[], concepts.memory);
        }
        agent.declare(Declarations { frames: remembered.frames, ..Declarations::default() });
        remembered.pasts.iter().for_each(|(frame, past)| agent.kernel.set_past(*frame, past));
        *agent.kernel.weights_mut() = weights.clone();
        agent.kernel.revise_scores();
        self.warnings.clear();
        let rules = Rules::load(&rows, &merged.edited, agent, &mut self.warnings);
        self.warnings.extend(agent.note_outdated_chunks());
        self.tables = Tables { episodes, frames, rules, weights, declarations, declarers: agent.declarers.len() };
        Ok(())
    }

    /// A transaction in which the tables hold what they are taken to.
    fn begin(&self) -> Result<Transaction<'_>, MemoryFault> {
        self.database.check_in_place()?;
        let transaction = self.database.connection.unchecked_transaction().or_fault()?;
        database::migrate(&transaction).or_fault()?;
        if let Some(rows) = &self.rewound_to {
            rows.write(&transaction).or_fault()?;
        }
        Ok(transaction)
    }

    /// Notes what the file holds now, for [`MemoryFile::rewind`]. The note is as large as the file.
    ///
    /// # Errors
    /// If the file cannot be read.
    pub fn bookmark(&self) -> Result<Bookmark, MemoryError> {
        let read = || self.begin().and_then(|connection| Rows::read(&connection).or_fault()).map(Arc::new);
        let rows =
            self.rewound_to.clone().map_or_else(read, Ok).map_err(|fault| MemoryError::new(&self.path, fault))?;
        Ok(Bookmark { rows, tables: Arc::new(self.tables.clone()) })
    }

    /// Goes back to one of this file's bookmarks, for a host that has gone back to a clone of the agent that it had then
    /// or later. The next save undoes the saves since, in the same transaction; until then the file is unchanged.
    pub fn rewind(&mut self, bookmark: &Bookmark) {
        self.tables = Tables::clone(&bookmark.tables);
        self.rewound_to = Some(Arc::clone(&bookmark.rows));
    }

    /// The remembered rules that this program cannot use, such as one that calls a function that it lacks.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Commits all that the agent has learned, remembered and lived through since the last save, or none of it.
    ///
    /// # Errors
    /// If the disk is full or fails, or if the agent lacks what was saved before, as any but the one that opened the
    /// file would. The file then keeps its last state, and a later save may succeed.
    pub fn save(&mut self, agent: &Agent) -> Result<(), MemoryError> {
        self.commit(agent).map_err(|fault| MemoryError::new(&self.path, fault))
    }

    fn note_later_declarers(&mut self, agent: &Agent) {
        let Tables { frames, declarations, declarers, .. } = &mut self.tables;
        for declarer in agent.declarers.iter().skip(std::mem::replace(declarers, agent.declarers.len())) {
            let mut symbols = agent.kernel.symbols().clone();
            if declarations.add(self.database.folder(), declarer, &symbols) {
                declarer.frames.iter().for_each(|frame| frames.declare(frame, &mut symbols));
            }
        }
    }

    fn commit(&mut self, agent: &Agent) -> Result<(), MemoryFault> {
        self.note_later_declarers(agent);
        let (kernel, symbols) = (&agent.kernel, agent.kernel.symbols());
        let (transaction, tables) = (self.begin()?, &self.tables);
        let note_episodes = tables.episodes.save(&transaction, kernel.episodic(), symbols)?;
        let note_frames = tables.frames.save(&transaction, kernel)?;
        let rules = tables.rules.save(&transaction, agent)?;
        tables.declarations.save(&transaction).or_fault()?;
        clock::save(&transaction, kernel.now())?;
        weights::save(&transaction, &tables.weights, kernel.weights(), symbols)?;
        transaction.commit().or_fault()?;
        note_episodes(&mut self.tables.episodes);
        note_frames(&mut self.tables.frames);
        self.tables.rules = rules;
        self.tables.weights = kernel.weights().clone();
        self.tables.declarations = declarations::Changes::default();
        self.rewound_to = None;
        Ok(())
    }
}

impl fmt::Debug for MemoryFile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("MemoryFile").field("path", &self.path).finish_non_exhaustive()
    }
}

fn other_agent() -> MemoryFault {
    MemoryFault::Conflict("this agent lacks some of what the file holds, so saving it would lose that".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Program;

    #[test]
    fn a_save_that_finds_the_disk_full_writes_nothing_and_can_be_tried_again() {
        let source = "
            facts { clock { n: 0 } }
            rule go { when clock { n: ?n < 500 } then suggest tick { n: ?n } }
            rule tick { when doing tick { n: ?n }  ?c = clock then set ?c { n: ?n + 1 }  outcome 1  remember it { n: ?n } }";
        let (folder, program) = (tempfile::tempdir().unwrap(), Program::from_text(source).unwrap());
        let mut agent = program.agent(0);
        let mut memory = MemoryFile::open(folder.path().join("memory"), &mut agent).unwrap();
        let rows = |memory: &MemoryFile| -> (i64, i64) {
            let query = "SELECT (SELECT count(*) FROM episodes), (SELECT count(*) FROM frames)";
            memory.database.connection.query_row(query, [], |row| row.try_into()).unwrap()
        };
        agent.run();
        memory.database.connection.pragma_update(None, "max_page_count", 12).unwrap();
        assert_eq!(*memory.save(&agent).unwrap_err().fault(), MemoryFault::Full);
        assert_eq!(rows(&memory), (0, 0));
        memory.database.connection.pragma_update(None, "max_page_count", 1000).unwrap();
        memory.save(&agent).unwrap();
        assert_eq!(rows(&memory), (500, 1));
    }
}
