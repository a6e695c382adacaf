//! One turn as the rules see it: the facts that they are given, and the functions that they may call.
//! `rules/crossword/host.rules` declares and explains both.

use std::collections::HashMap;

use ruminate::{Datum, Fact};

use crate::game::moves::{Action, Move};
use crate::game::notation::spell_move;
use crate::game::state::{Position, stream};
use crate::game::tiles::{RACK_SIZE, Rack, points, spell, spread_out};
use crate::search::Knowledge;
use crate::search::endgame::{Solution, solve};
use crate::search::generate::all_placements;
use crate::search::infer::Inference;
use crate::search::openings::{NAMES, Survey};
use crate::search::simulate::{Outcome, Simulation};

/// The most deals, guesses or plies that rules may ask for.
const MOST: usize = 10_000_000;

pub type Function = fn(&mut Turn, &Knowledge, &[Datum]) -> Result<Datum, String>;

/// Rules may call a function many times, so what is costly is worked out once and kept in the turn.
pub const FUNCTIONS: [(&str, Function); 10] = [
    ("notation", |turn, _, arguments| Ok(spell_move(&turn.numbered(arguments.first())?, &turn.position.board).into())),
    ("leave-value", |_, knowledge, arguments| Ok(knowledge.leaves.worth(tiles(arguments)?).into())),
    ("draw-value", |turn, knowledge, arguments| {
        Ok(knowledge.leaves.draw_gain(tiles(arguments)?, &turn.position.unseen).into())
    }),
    ("out-play", |turn, knowledge, arguments| Ok(turn.out_play(turn.numbered(arguments.first())?, knowledge).into())),
    ("endgame-move", |turn, knowledge, arguments| {
        let best = turn.ending(arguments, knowledge)?.best;
        Ok(turn.number(best).into())
    }),
    ("endgame-spread", |turn, knowledge, arguments| Ok(turn.ending(arguments, knowledge)?.spread.into())),
    ("endgame-finished", |turn, knowledge, arguments| Ok(turn.ending(arguments, knowledge)?.finished.into())),
    ("simulated-spread", |turn, knowledge, arguments| Ok(turn.simulate(arguments, knowledge)?.spread.into())),
    ("simulated-chance", |turn, knowledge, arguments| Ok(turn.simulate(arguments, knowledge)?.chance.into())),
    ("likely-tiles", |turn, knowledge, arguments| Ok(turn.likely_tiles(count(arguments.first())?, knowledge).into())),
];

fn tiles(arguments: &[Datum]) -> Result<Rack, String> {
    match arguments {
        [Datum::Text(text)] => text.parse(),
        _ => Err("expected tiles, such as \"ERS?\"".into()),
    }
}

fn count(argument: Option<&Datum>) -> Result<usize, String> {
    let count = argument.and_then(Datum::as_i64).and_then(|count| usize::try_from(count).ok());
    count.filter(|&count| count <= MOST).ok_or_else(|| format!("expected a whole number from 0 to {MOST}"))
}

pub struct Turn {
    position: Position,
    /// A move's `id` is its place here.
    moves: Vec<Move>,
    seed: u64,
    /// By budget.
    endings: HashMap<usize, Solution>,
    /// By the number of guesses.
    inferences: HashMap<usize, Inference>,
    /// The deals played so far, by move, plies and guesses.
    outcomes: HashMap<[usize; 3], Vec<Outcome>>,
}

impl Turn {
    pub fn new(position: Position, moves: Vec<Move>, seed: u64) -> Self {
        Self { position, moves, seed, endings: HashMap::new(), inferences: HashMap::new(), outcomes: HashMap::new() }
    }

    pub fn facts(&self, knowledge: &Knowledge) -> Vec<Fact> {
        let Position { board, rack, unseen, bag, lead, .. } = &self.position;
        let position = Fact::new("position")
            .with("rack", rack.to_string())
            .with("bag", *bag as i64)
            .with("lead", *lead)
            .with("unseen-points", spread_out(unseen).into_iter().map(points).sum::<i32>());
        let mut survey = Survey::new(unseen);
        let describe = |(id, found): (i64, &Move)| {
            let (kind, placed) = match found.action {
                Action::Place(_) => ("place", rack.len() - found.leave.len()),
                Action::Exchange(_) => ("exchange", 0),
                Action::Pass => ("pass", 0),
            };
            let fact = Fact::new("move")
                .with("id", id)
                .with("kind", kind)
                .with("points", found.score)
                .with("tiles", placed as i64)
                .with("leave", found.leave.to_string())
                .with("leave-points", found.leave.points());
            let change = found.placement().map(|placement| survey.change(board, placement, &knowledge.lexicon));
            NAMES.into_iter().zip(change.unwrap_or_default()).fold(fact, |fact, (name, change)| fact.with(name, change))
        };
        std::iter::once(position).chain((0..).zip(&self.moves).map(describe)).collect()
    }

    /// The move that has an `id`.
    pub fn numbered(&self, id: Option<&Datum>) -> Result<Move, String> {
        let found = count(id).ok().and_then(|id| self.moves.get(id));
        found.copied().ok_or_else(|| format!("expected the id of a move, from 0 to {}", self.moves.len() - 1))
    }

    /// The `id` of a move, which gets one if it was not a candidate.
    fn number(&mut self, wanted: Move) -> i64 {
        let known = self.moves.iter().position(|&found| found == wanted);
        known.unwrap_or_else(|| {
            self.moves.push(wanted);
            self.moves.len() - 1
        }) as i64
    }

    fn out_play(&self, first: Move, knowledge: &Knowledge) -> i32 {
        let mut board = self.position.board.clone();
        if let Some(placement) = first.placement() {
            board.place(placement, &knowledge.lexicon);
        }
        let moves = all_placements(&board, first.leave, &knowledge.lexicon);
        moves.iter().filter(|second| second.leave.is_empty()).map(|second| second.score).max().unwrap_or(0)
    }

    fn ending(&mut self, arguments: &[Datum], knowledge: &Knowledge) -> Result<Solution, String> {
        let (budget, position) = (count(arguments.first())?, &self.position);
        let opponent = position.opponent().ok_or("the endgame can be searched only once the bag is empty")?;
        let racks = [position.rack, opponent];
        let search = || solve(&position.board, racks, position.history.just_passed, budget as u64, &knowledge.lexicon);
        Ok(*self.endings.entry(budget).or_insert_with(search))
    }

    fn infer(&mut self, guesses: usize, knowledge: &Knowledge) {
        let infer = || Inference::new(&self.position, guesses, knowledge, &mut stream(self.seed, u64::MAX));
        self.inferences.entry(guesses).or_insert_with(infer);
    }

    /// The tiles that the opponent most probably kept, such as `S 61%, E 48%`.
    fn likely_tiles(&mut self, guesses: usize, knowledge: &Knowledge) -> String {
        self.infer(guesses, knowledge);
        let mut tiles: Vec<_> =
            (0..).zip(self.inferences[&guesses].chances()).filter(|&(_, chance)| chance > 0.0).collect();
        tiles.sort_by(|left, right| right.1.total_cmp(&left.1));
        let likeliest = tiles.iter().take(RACK_SIZE);
        likeliest
            .map(|&(tile, chance)| format!("{} {:.0}%", spell(tile), 100.0 * chance))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn simulate(&mut self, arguments: &[Datum], knowledge: &Knowledge) -> Result<Outcome, String> {
        let chosen = self.numbered(arguments.first())?;
        let [id, plies, deals, guesses] = [0, 1, 2, 3].map(|place| count(arguments.get(place)));
        let (id, plies, deals, guesses) = (id?, plies?, deals?, guesses?);
        if deals == 0 {
            return Err("a simulation needs at least one deal".into());
        }
        self.infer(guesses, knowledge);
        let (position, inference) = (&self.position, &self.inferences[&guesses]);
        let simulation = Simulation { knowledge, position, inference, plies, seed: self.seed };
        let outcomes = self.outcomes.entry([id, plies, guesses]).or_default();
        outcomes.extend(simulation.run(&chosen, outcomes.len()..deals));
        Ok(Outcome::mean(&outcomes[..deals]))
    }
}
