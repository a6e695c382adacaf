//! The work that is too heavy for rules: finding moves, measuring boards and looking ahead.

pub mod endgame;
pub mod fit;
pub mod generate;
pub mod infer;
pub mod leaves;
pub mod openings;
pub mod regression;
pub mod shortlist;
pub mod simulate;
pub mod train;

use crate::game::lexicon::Lexicon;
use crate::game::state::Position;
use crate::game::tiles::Rack;
use leaves::Leaves;

/// What every player knows before a game starts.
pub struct Knowledge {
    pub lexicon: Lexicon,
    pub leaves: Leaves,
}

impl Knowledge {
    /// How many points better than usual the tiles that the mover draws to a leave will be, in all.
    pub fn refill_gain(&self, position: &Position, leave: Rack) -> f32 {
        let drawn = (position.rack.len() - leave.len()).min(position.bag);
        drawn as f32 * self.leaves.draw_gain(leave, &position.unseen)
    }
}
