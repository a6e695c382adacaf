//! A player is a rule file. It is compiled once, and each turn a fresh agent is given the facts and run to one decision.

mod shortlists;
mod turn;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use ruminate::{Agent, Datum, Fact, Operator, Program};

use crate::game::moves::Move;
use crate::game::state::Position;
use crate::search::Knowledge;
use crate::search::shortlist::Criteria;
use shortlists::Shortlists;
use turn::{FUNCTIONS, Turn};

const NAMES: [&str; 4] = ["naive", "hi-leave", "best-fast", "simulate"];
const DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/rules/crossword");

/// The turn being decided, where the program's functions can reach it.
#[derive(Clone, Default)]
struct Desk(Arc<Mutex<Option<Turn>>>);

impl Desk {
    fn lock(&self) -> MutexGuard<'_, Option<Turn>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with<T>(&self, work: impl FnOnce(&mut Turn) -> Result<T, String>) -> Result<T, String> {
        work(
            self.lock()
                .as_mut()
                .ok_or("there is no position yet: call this after `then`, in a rule that tests the position")?,
        )
    }
}

/// It decides one turn at a time, so each thread loads its own.
pub struct Player {
    name: String,
    program: Program,
    shortlists: Shortlists,
    desk: Desk,
    knowledge: Arc<Knowledge>,
}

/// Every move that the rules suggested: the one they chose, then the rest by total.
pub struct Ranking {
    pub moves: Vec<Ranked>,
    /// What the rules printed.
    pub notes: Vec<String>,
}

pub struct Ranked {
    pub chosen: Move,
    pub total: f64,
    /// What each rule added.
    pub terms: IndexMap<String, f64>,
    /// Its other preferences, such as `prefer (endgame)`.
    pub remarks: Vec<String>,
}

impl Player {
    /// `name` is one of [`NAMES`], or a path.
    pub fn load(name: &str, knowledge: &Arc<Knowledge>) -> Result<Self, String> {
        let desk = Desk::default();
        let mut builder = Program::builder().file(locate(name)?);
        for (name, function) in FUNCTIONS {
            let (desk, knowledge) = (desk.clone(), knowledge.clone());
            builder = builder
                .function(name, move |arguments: &[Datum]| desk.with(|turn| function(turn, &knowledge, arguments)));
        }
        let program = builder.build().map_err(|error| error.to_string())?;
        let shortlists =
            Shortlists::read(&program.agent(0).facts_of("shortlist")).map_err(|cause| format!("{name}: {cause}"))?;
        Ok(Self { name: name.into(), program, shortlists, desk, knowledge: knowledge.clone() })
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.program.warnings().iter().map(ToString::to_string)
    }

    pub fn choose(&self, position: Position, seed: u64) -> Result<Move, String> {
        let criteria = self.shortlists.criteria(position.bag);
        Ok(self.decide(position, criteria, seed)?.1)
    }

    /// Like [`Player::choose`], with the reasons, and with at least `size` candidates if there are so many.
    pub fn rank(&self, position: Position, size: usize, seed: u64) -> Result<Ranking, String> {
        let usual = self.shortlists.criteria(position.bag);
        let criteria = Criteria { size: size.max(usual.size), margin: f32::INFINITY, ..usual };
        let (agent, chosen) = self.decide(position, criteria, seed)?;
        let plays = agent.operators().into_iter().filter(|operator| operator.fact.kind() == "play");
        let mut moves = plays.map(|operator| self.explain(&operator)).collect::<Result<Vec<_>, _>>()?;
        moves.sort_by(|left, right| {
            (right.chosen == chosen).cmp(&(left.chosen == chosen)).then(right.total.total_cmp(&left.total))
        });
        Ok(Ranking { moves, notes: agent.output().to_vec() })
    }

    fn decide(&self, position: Position, criteria: Criteria, seed: u64) -> Result<(Agent, Move), String> {
        let shortlist = self.knowledge.shortlist(&position.board, position.rack, position.bag, criteria);
        let turn = Turn::new(position, shortlist.into_iter().map(|(found, _)| found).collect(), seed);
        let facts = turn.facts(&self.knowledge);
        *self.desk.lock() = Some(turn);
        let mut agent = self.program.agent(seed);
        for fact in &facts {
            agent.add_fact(fact).map_err(|error| error.to_string())?;
        }
        // Rules may take steps of their own, as operators, before they play.
        while let Some(operator) = agent.decide().map_err(|error| error.to_string())? {
            if operator.kind() == "play" {
                return Ok((agent, self.move_of(&operator)?));
            }
        }
        Err(format!("{} chose no move: no `play` was selected before its rules came to an end", self.name))
    }

    fn move_of(&self, play: &Fact) -> Result<Move, String> {
        let found = self.desk.with(|turn| turn.numbered(play.get("move")));
        found.map_err(|cause| format!("{} suggested {play}: {cause}", self.name))
    }

    fn explain(&self, operator: &Operator) -> Result<Ranked, String> {
        let (mut terms, mut remarks) = (IndexMap::new(), Vec::new());
        for preference in &operator.preferences {
            match preference.term {
                Some(term) => *terms.entry(preference.rule.clone()).or_default() += term,
                None => remarks.push(format!(
                    "{} ({})",
                    preference.text.split(' ').next().unwrap_or_default(),
                    preference.rule
                )),
            }
        }
        Ok(Ranked { chosen: self.move_of(&operator.fact)?, total: operator.score, terms, remarks })
    }
}

fn locate(name: &str) -> Result<PathBuf, String> {
    if NAMES.contains(&name) {
        Ok(Path::new(DIRECTORY).join(name).with_extension("rules"))
    } else if Path::new(name).exists() {
        Ok(name.into())
    } else {
        Err(format!("there is no player {name}: name a rule file, or one of {}", NAMES.join(", ")))
    }
}
