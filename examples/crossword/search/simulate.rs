//! Plays a move out against many racks that the opponent may hold.

use std::ops::Range;

use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::Knowledge;
use super::infer::Inference;
use crate::game::moves::Move;
use crate::game::state::{Game, Position, stream};

/// How one line of play ended, or the mean of many.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The points gained on the opponent, counting the last leave of each.
    pub spread: f32,
    /// The chance of winning, with a tie as half.
    pub chance: f32,
}

impl Outcome {
    pub fn mean(outcomes: &[Self]) -> Self {
        let mean = |part: fn(&Self) -> f32| outcomes.iter().map(part).sum::<f32>() / outcomes.len() as f32;
        Self { spread: mean(|outcome| outcome.spread), chance: mean(|outcome| outcome.chance) }
    }
}

pub struct Simulation<'a> {
    pub knowledge: &'a Knowledge,
    pub position: &'a Position,
    pub inference: &'a Inference,
    /// Turns after the move itself. A line in which the bag runs out goes on to the end of the game.
    pub plies: usize,
    pub seed: u64,
}

impl Simulation<'_> {
    /// Plays some of the numbered deals, in parallel. A deal is the same for every move, so luck cancels between them.
    pub fn run(&self, chosen: &Move, deals: Range<usize>) -> Vec<Outcome> {
        let kept = self.knowledge.leaves.worth(chosen.leave) + self.knowledge.refill_gain(self.position, chosen.leave);
        deals.into_par_iter().map(|deal| self.play_out(chosen, kept, deal)).collect()
    }

    /// `kept` is the worth of the first move's leave, which counts if the line ends before our next turn.
    fn play_out(&self, first: &Move, kept: f32, deal: usize) -> Outcome {
        let mut random = stream(self.seed, deal as u64);
        let mut game = Game::imagine(self.position, self.inference.draw(&mut random), random);
        let mut worths = [kept, 0.0];
        game.play(first, &self.knowledge.lexicon);
        let mut plies = 0;
        while !game.is_over && (plies < self.plies || game.bag.is_empty()) {
            let (chosen, equity) = self.knowledge.greedy(&game.board, game.rack(), game.bag.len());
            worths[game.mover] = equity - chosen.score as f32;
            game.play(&chosen, &self.knowledge.lexicon);
            plies += 1;
        }
        let lead = game.lead(0) as f32 + if game.is_over { 0.0 } else { worths[0] - worths[1] };
        Outcome { spread: lead - self.position.lead as f32, chance: winning_chance(&game, lead) }
    }
}

/// Seat 0's chance, from its lead, whose turn it is, and how much of the game is left to overturn it.
fn winning_chance(game: &Game, lead: f32) -> f32 {
    /// Being on turn is worth about half a move.
    const TURN: f32 = 16.0;
    // A line that was played to the end was not played perfectly, so a narrow result is not certain either.
    let (lead, scale) = match (game.is_over, game.mover) {
        (true, _) => (lead, 5.0),
        (false, mover) => {
            (if mover == 0 { lead + TURN } else { lead - TURN }, (520.0 + 30.0 * game.bag.len() as f32).sqrt())
        }
    };
    1.0 / (1.0 + (-lead / scale).exp())
}
