//! The work that is too heavy for rules: finding moves, measuring boards and looking ahead.

pub mod endgame;
pub mod generate;
pub mod infer;
pub mod leaves;
pub mod openings;
pub mod shortlist;
pub mod simulate;
pub mod train;

use crate::game::lexicon::Lexicon;
use leaves::Leaves;

/// What every player knows before a game starts.
pub struct Knowledge {
    pub lexicon: Lexicon,
    pub leaves: Leaves,
}
