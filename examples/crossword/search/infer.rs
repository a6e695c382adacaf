//! Guesses what the opponent kept, from what they played.
//!
//! Whoever plays a weak word with an S probably has another. Each guess is a random leave, weighed by how near the move
//! they made would have been to the best that the leave and the tiles played allowed.

use rand::RngExt;

use super::Knowledge;
use crate::game::state::{Position, Random, random_rack};
use crate::game::tiles::{KINDS, RACK_SIZE, Rack, spread_out};

/// A move that gives up this many points of equity is taken to be e times less likely.
const TOLERANCE: f32 = 4.0;
/// The weight of a leave however badly the move suits it: people overlook words.
const OVERSIGHT: f32 = 0.01;

/// Leaves that the opponent may have kept.
#[derive(Default)]
pub struct Inference {
    /// Each with the total of the weights so far.
    leaves: Vec<(Rack, f32)>,
}

impl Inference {
    /// Weighs so many guesses. Nothing is learned from an exchange, a pass or a bingo, nor needed once the bag is empty.
    pub fn new(position: &Position, guesses: usize, knowledge: &Knowledge, random: &mut Random) -> Self {
        let Some(placement) = position.history.last_placement else { return Self::default() };
        let played = placement.tiles();
        if played.len() == RACK_SIZE || position.bag == 0 {
            return Self::default();
        }
        let board = position.board.before(&placement, &knowledge.lexicon);
        let score = placement.score(&board.lanes[usize::from(placement.lane)], placement.extent(&board));
        let mut unseen = spread_out(&position.unseen);
        let mut total = 0.0;
        let guess = |_| {
            let leave = random_rack(&mut unseen, RACK_SIZE - played.len(), random);
            let rack = leave.tiles().iter().chain(played.tiles()).copied().collect();
            let (_, best) = knowledge.greedy(&board, rack, position.bag + played.len());
            let regret = (best - score as f32 - knowledge.leaves.worth(leave)).max(0.0);
            total += OVERSIGHT + (-regret / TOLERANCE).exp();
            (leave, total)
        };
        Self { leaves: (0..guesses).map(guess).collect() }
    }

    /// A likely leave. It is empty if nothing is known.
    pub fn draw(&self, random: &mut Random) -> Rack {
        let Some(&(_, total)) = self.leaves.last() else { return Rack::default() };
        let point = random.random::<f32>() * total;
        self.leaves[self.leaves.partition_point(|&(_, so_far)| so_far < point)].0
    }

    /// For each tile, the chance that the opponent kept one.
    pub fn chances(&self) -> [f32; KINDS] {
        let (mut weights, mut total) = ([0.0; KINDS], 0.0);
        for (leave, so_far) in &self.leaves {
            leave.tiles().chunk_by(u8::eq).for_each(|same| weights[usize::from(same[0])] += so_far - total);
            total = *so_far;
        }
        weights.map(|weight| weight / total.max(f32::MIN_POSITIVE))
    }
}
