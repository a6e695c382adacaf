//! Moves and their scores.

use std::ops::Range;

use super::board::{Board, Cell, Lane, SIZE, premiums};
use super::tiles::{BINGO_BONUS, RACK_SIZE, Rack};

/// New tiles along one lane. The cells of all other squares are empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Placement {
    pub lane: u8,
    pub cells: [Cell; SIZE],
}

impl Placement {
    pub fn squares(&self) -> impl Iterator<Item = (usize, Cell)> + use<> {
        self.cells.into_iter().enumerate().filter(|(_, cell)| !cell.is_empty())
    }

    pub fn tiles(&self) -> Rack {
        self.squares().map(|(_, cell)| cell.tile()).collect()
    }

    pub fn is_across(&self) -> bool {
        usize::from(self.lane) < SIZE
    }

    pub fn row_and_column(&self, square: usize) -> (usize, usize) {
        let lane = usize::from(self.lane);
        if self.is_across() { (lane, square) } else { (square, lane - SIZE) }
    }

    /// The squares of the word that this makes along its lane.
    pub fn extent(&self, board: &Board) -> Range<usize> {
        let new: u32 = self.squares().map(|(square, _)| 1 << square).sum();
        let lane = &board.lanes[usize::from(self.lane)];
        Lane { filled: lane.filled | new, ..*lane }.word_around(new.trailing_zeros() as usize)
    }

    /// The points for the word over `extent`, for every crossing word, and for a bingo.
    pub fn score(&self, lane: &Lane, extent: Range<usize>) -> i32 {
        let premiums = premiums(self.lane.into());
        let (mut word, mut multiplier, mut crossing, mut placed) = (0, 1, 0, 0);
        for square in extent {
            if lane.is_filled(square) {
                word += lane.cells[square].points();
                continue;
            }
            let points = self.cells[square].points() * premiums[square].letter;
            word += points;
            multiplier *= premiums[square].word;
            placed += 1;
            if lane.is_hook(square) {
                crossing += (points + i32::from(lane.hook_points[square])) * premiums[square].word;
            }
        }
        word * multiplier + crossing + if placed == RACK_SIZE { BINGO_BONUS } else { 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Place(Placement),
    /// Puts these tiles back, for as many new ones.
    Exchange(Rack),
    Pass,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub action: Action,
    pub score: i32,
    /// The tiles that stay on the rack.
    pub leave: Rack,
}

impl Move {
    pub fn pass(rack: Rack) -> Self {
        Self { action: Action::Pass, score: 0, leave: rack }
    }

    pub fn placement(&self) -> Option<&Placement> {
        if let Action::Place(placement) = &self.action { Some(placement) } else { None }
    }
}
