//! The board, kept as 30 lanes (15 rows, then 15 columns) so that both directions share all code.

use super::lexicon::{Lexicon, Word, with_letter};
use super::moves::Placement;
use super::tiles::{self, ALL_LETTERS, BLANK, Tile};

pub const SIZE: usize = 15;
pub const CENTRE: usize = SIZE / 2;

/// What lies on a square: nothing, or a letter that may be a blank's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cell(u8);

impl Cell {
    pub const EMPTY: Self = Self(0);
    const BLANK_BIT: u8 = 32;

    pub fn new(letter: Tile, is_blank: bool) -> Self {
        Self(letter + 1 + if is_blank { Self::BLANK_BIT } else { 0 })
    }

    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    /// The letter as a byte of a [`Word`]: zero if there is none.
    pub fn byte(self) -> u8 {
        self.0 & !Self::BLANK_BIT
    }

    pub fn letter(self) -> Tile {
        self.byte() - 1
    }

    pub fn tile(self) -> Tile {
        if self.0 & Self::BLANK_BIT == 0 { self.letter() } else { BLANK }
    }

    pub fn points(self) -> i32 {
        tiles::points(self.tile())
    }
}

/// What a square multiplies by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Premium {
    pub letter: i32,
    pub word: i32,
}

/// The premiums along a lane. The layout is symmetric, so a row and the column of the same number agree.
pub fn premiums(lane: usize) -> &'static [Premium; SIZE] {
    const CORNER: [&[u8; 8]; 8] =
        [b"W..l...W", b".w...L..", b"..w...l.", b"l..w...l", b"....w...", b".L...L..", b"..l...l.", b"W..l...w"];
    static LAYOUT: [[Premium; SIZE]; SIZE] = {
        let mut layout = [[Premium { letter: 1, word: 1 }; SIZE]; SIZE];
        let mut square = 0;
        while square < SIZE * SIZE {
            let (row, column) = (square / SIZE, square % SIZE);
            match CORNER[CENTRE - row.abs_diff(CENTRE)][CENTRE - column.abs_diff(CENTRE)] {
                b'l' => layout[row][column].letter = 2,
                b'L' => layout[row][column].letter = 3,
                b'w' => layout[row][column].word = 2,
                b'W' => layout[row][column].word = 3,
                _ => {}
            }
            square += 1;
        }
        layout
    };
    &LAYOUT[lane % SIZE]
}

/// The lane that crosses a square of another, and the square's place in it.
pub fn crossing(lane: usize, square: usize) -> (usize, usize) {
    if lane < SIZE { (SIZE + square, lane) } else { (square, lane - SIZE) }
}

/// A row or a column, with what the words that cross it demand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Lane {
    pub cells: [Cell; SIZE],
    /// The set of squares that hold a tile.
    pub filled: u32,
    /// The set of empty squares where a tile would also make a crossing word.
    pub hooks: u32,
    /// For each empty square, the set of letters that may go there.
    pub allowed: [u32; SIZE],
    /// For each hook, the points already in its crossing word.
    pub hook_points: [u8; SIZE],
}

impl Lane {
    const EMPTY: Self =
        Self { cells: [Cell::EMPTY; SIZE], filled: 0, hooks: 0, allowed: [ALL_LETTERS; SIZE], hook_points: [0; SIZE] };

    /// Squares beyond the edge are empty.
    pub fn is_filled(&self, square: usize) -> bool {
        self.filled >> square & 1 == 1
    }

    pub fn is_hook(&self, square: usize) -> bool {
        self.hooks >> square & 1 == 1
    }

    /// The squares of the word that a tile on `square` is, or would be, part of.
    pub fn word_around(&self, square: usize) -> std::ops::Range<usize> {
        let before = (self.filled << (31 - square) << 1).leading_ones() as usize;
        let after = (self.filled >> (square + 1)).trailing_ones() as usize;
        square - before..square + 1 + after
    }
}

/// Packs cells as a word, with a zero byte for each empty one.
pub fn pack(cells: &[Cell]) -> Word {
    cells.iter().rev().fold(0, |word, cell| word << 8 | Word::from(cell.byte()))
}

#[derive(Clone, PartialEq, Eq)]
pub struct Board {
    pub lanes: [Lane; 2 * SIZE],
}

impl Board {
    pub const EMPTY: Self = Self { lanes: [Lane::EMPTY; 2 * SIZE] };

    pub fn from_rows(rows: [[Cell; SIZE]; SIZE], lexicon: &Lexicon) -> Self {
        let mut board = Self::EMPTY;
        for (lane, cells) in (0..).zip(rows) {
            board.place(&Placement { lane, cells }, lexicon);
        }
        board
    }

    pub fn rows(&self) -> [[Cell; SIZE]; SIZE] {
        std::array::from_fn(|row| self.lanes[row].cells)
    }

    pub fn is_empty(&self) -> bool {
        self.lanes[..SIZE].iter().all(|lane| lane.filled == 0)
    }

    pub fn tiles(&self) -> impl Iterator<Item = Tile> {
        self.lanes[..SIZE].iter().flat_map(|lane| lane.cells).filter(|cell| !cell.is_empty()).map(Cell::tile)
    }

    /// Lays tiles down, and returns the set of lanes that changed.
    pub fn place(&mut self, placement: &Placement, lexicon: &Lexicon) -> u32 {
        let lane = usize::from(placement.lane);
        let mut changed = 1 << lane;
        for (square, cell) in placement.squares() {
            for (lane, square) in [(lane, square), crossing(lane, square)] {
                self.lanes[lane].cells[square] = cell;
                self.lanes[lane].filled |= 1 << square;
                self.lanes[lane].hooks &= !(1 << square);
                changed |= 1 << lane;
            }
        }
        let mut done = 0..0;
        for (square, _) in placement.squares() {
            let (other, place) = crossing(lane, square);
            changed |= self.update_ends(other, place, lexicon);
            if !done.contains(&square) {
                changed |= self.update_ends(lane, square, lexicon);
                done = self.lanes[lane].word_around(square);
            }
        }
        changed
    }

    /// The board as it was before a placement.
    pub fn before(&self, placement: &Placement, lexicon: &Lexicon) -> Self {
        let mut rows = self.rows();
        for (square, _) in placement.squares() {
            let (row, column) = placement.row_and_column(square);
            rows[row][column] = Cell::EMPTY;
        }
        Self::from_rows(rows, lexicon)
    }

    /// Works out the hooks at both ends of the word through a square, and returns the set of their lanes.
    fn update_ends(&mut self, lane: usize, square: usize, lexicon: &Lexicon) -> u32 {
        let word = self.lanes[lane].word_around(square);
        let mut changed = 0;
        for end in [word.start.wrapping_sub(1), word.end].into_iter().filter(|&end| end < SIZE) {
            let extent = self.lanes[lane].word_around(end);
            let cells = &self.lanes[lane].cells[extent.clone()];
            let present = cells.iter().filter(|cell| !cell.is_empty());
            let (key, points) =
                present.fold((0, 0), |(key, points), cell| (with_letter(key, cell.letter()), points + cell.points()));
            let allowed = lexicon.fillers(pack(cells), key, end - extent.start);
            let (other, place) = crossing(lane, end);
            self.lanes[other].allowed[place] = allowed;
            self.lanes[other].hook_points[place] = points as u8;
            self.lanes[other].hooks |= 1 << place;
            changed |= 1 << other;
        }
        changed
    }
}
