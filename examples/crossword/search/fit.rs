//! Fits the weights that the rules give to what a move keeps and opens.
//!
//! At each turn of some games, the best few moves are simulated on the same deals. What sets one's result apart from
//! its rivals' is regressed on what sets its terms apart. A few deals in each of many positions tell the most.

use rand::RngExt;
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::Knowledge;
use super::infer::Inference;
use super::openings::Survey;
use super::regression::{Estimate, Sample, regress};
use super::shortlist::Criteria;
use super::simulate::Simulation;
use crate::game::moves::Move;
use crate::game::state::{Game, Position, stream};

/// In the order of [`terms`].
pub const TERMS: [&str; 14] = [
    "leave, bag over 13",
    "leave, bag 4 to 13",
    "leave, bag 1 to 3",
    "hooks",
    "hot-spots",
    "double-words",
    "triple-words",
    "triple-triples",
    "bingo-lanes, bag over 13",
    "bingo-lanes, bag 4 to 13",
    "bingo-lanes, bag 1 to 3",
    "leave-points, bag 1 to 13",
    "emptying the bag",
    "draw-value",
];

const RIVALS: Criteria = Criteria { size: 5, margin: 15.0, leave_weight: 1.0 };

/// What one unit of each of the [`TERMS`] adds to the spread, and to the variance of the spread.
pub struct Weights {
    pub points: [Estimate; TERMS.len()],
    pub variance: [Estimate; TERMS.len()],
}

struct Trial {
    terms: [f64; TERMS.len()],
    /// The spread that follows the move, apart from its own score.
    mean: f64,
    variance: f64,
}

pub fn fit(knowledge: &Knowledge, games: u64, seed: u64, on_game: impl Fn() + Sync) -> Result<Weights, String> {
    let play = |number| try_game(knowledge, seed, number);
    let turns: Vec<_> = (0..games).into_par_iter().map(play).inspect(|_| on_game()).flatten_iter().collect();
    let weights = |result: fn(&Trial) -> f64| {
        let sample = |trial: &Trial| Sample { terms: trial.terms, result: result(trial) };
        regress(turns.iter().map(|trials| trials.iter().map(sample).collect()).collect())
            .map_err(|term| format!("these games do not show the weight of \"{}\": play more", TERMS[term]))
    };
    Ok(Weights { points: weights(|trial| trial.mean)?, variance: weights(|trial| trial.variance)? })
}

/// The rival moves of each turn until the bag is empty.
fn try_game(knowledge: &Knowledge, seed: u64, number: u64) -> Vec<Vec<Trial>> {
    let (mut game, mut seeds) = (Game::new(stream(seed, 2 * number)), stream(seed, 2 * number + 1));
    let mut turns = Vec::new();
    while !game.is_over && !game.bag.is_empty() {
        let (position, seed) = (game.position(), seeds.random());
        let rivals = knowledge.shortlist(&position.board, position.rack, position.bag, RIVALS);
        if rivals.len() > 1 {
            turns.push(rivals.iter().map(|(rival, _)| try_move(knowledge, &position, rival, seed)).collect());
        }
        game.play(&rivals[0].0, &knowledge.lexicon);
    }
    turns
}

/// A line favours whoever moves last in it, so two deals end with each player.
fn try_move(knowledge: &Knowledge, position: &Position, rival: &Move, seed: u64) -> Trial {
    let (mut mean, mut variance) = (-f64::from(rival.score), 0.0);
    for (plies, deals) in [(2, 0..2), (3, 2..4)] {
        let simulation = Simulation { knowledge, position, inference: &Inference::default(), plies, seed };
        let outcomes = simulation.run(rival, deals);
        let [first, second] = [0, 1].map(|deal| f64::from(outcomes[deal].spread));
        mean += (first + second) / 4.0;
        variance += (first - second).powi(2) / 4.0;
    }
    Trial { terms: terms(knowledge, position, rival).map(f64::from), mean, variance }
}

fn terms(knowledge: &Knowledge, position: &Position, rival: &Move) -> [f32; TERMS.len()] {
    let Position { board, unseen, bag, .. } = position;
    let change = rival.placement().map(|placement| Survey::new(unseen).change(board, placement, &knowledge.lexicon));
    let [hooks, hot_spots, doubles, triples, nines, lanes] = change.unwrap_or_default();
    let [early, late, last] = [*bag > 13, (4..=13).contains(bag), *bag <= 3].map(f32::from);
    let placed = rival.placement().map_or(0, |placement| placement.tiles().len());
    let leave = knowledge.leaves.worth(rival.leave);
    [
        leave * early,
        leave * late,
        leave * last,
        hooks,
        hot_spots,
        doubles,
        triples,
        nines,
        lanes * early,
        lanes * late,
        lanes * last,
        rival.leave.points() as f32 * (late + last),
        f32::from(placed >= *bag),
        knowledge.refill_gain(position, rival.leave),
    ]
}
