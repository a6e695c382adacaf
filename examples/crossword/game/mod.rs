//! The game itself: tiles, words, the board and whose turn it is. Nothing here judges a move.

pub mod board;
pub mod lexicon;
pub mod moves;
pub mod notation;
pub mod state;
pub mod tiles;
