//! Measures what a board offers the next player. What each kind of opening costs is for the rules to say.

use crate::game::board::{Board, Lane, SIZE, premiums};
use crate::game::lexicon::Lexicon;
use crate::game::moves::Placement;
use crate::game::tiles::{BLANK, KINDS, RACK_SIZE, Tile, members, points};

/// The attributes of a `move` fact that hold the measures, in their order.
pub const NAMES: [&str; 6] = ["hooks", "hot-spots", "double-words", "triple-words", "triple-triples", "bingo-lanes"];

pub type Measures = [f32; NAMES.len()];

/// How often a word can be made to reach a premium square that is so many squares from the nearest tile or hook.
const REACH: [f32; RACK_SIZE + 1] = [1.0, 1.0, 1.0, 0.95, 0.8, 0.5, 0.25, 0.15];

/// The openings of one board, for a player whose tiles are among the unseen ones.
pub struct Survey {
    /// For each tile, the chance that a rack has none.
    absent: [f32; KINDS],
    lanes: [Option<Measures>; 2 * SIZE],
}

impl Survey {
    pub fn new(unseen: &[u8; KINDS]) -> Self {
        let total: f32 = unseen.iter().map(|&count| f32::from(count)).sum();
        let missed = |earlier: u8| (1.0 - RACK_SIZE as f32 / (total - f32::from(earlier))).max(0.0);
        Self { absent: unseen.map(|count| (0..count).map(missed).product()), lanes: [None; _] }
    }

    /// How much a placement adds to each measure. What it closes counts below zero. The board must be the same each time.
    pub fn change(&mut self, board: &Board, placement: &Placement, lexicon: &Lexicon) -> Measures {
        let mut after = board.clone();
        let mut change = Measures::default();
        for index in members(after.place(placement, lexicon)) {
            let old = self.lanes[index].unwrap_or_else(|| self.measure(index, &board.lanes[index]));
            self.lanes[index] = Some(old);
            for ((change, new), old) in change.iter_mut().zip(self.measure(index, &after.lanes[index])).zip(old) {
                *change += new - old;
            }
        }
        change
    }

    fn measure(&self, index: usize, lane: &Lane) -> Measures {
        if lane.filled | lane.hooks == 0 {
            return Measures::default();
        }
        let mut fits = [1.0; SIZE];
        members(lane.hooks).for_each(|square| fits[square] = self.fit(lane.allowed[square]));
        let view = View { lane, fits };
        let premiums = premiums(index);
        let (mut hooks, mut hot_spots, mut words) = (0.0, 0.0, [0.0; 2]);
        for square in members(lane.hooks) {
            let premium = premiums[square];
            hooks += fits[square] * (i32::from(lane.hook_points[square]) * premium.word) as f32;
            if premium.letter * premium.word > 1 {
                hot_spots += self.heavy_points(lane.allowed[square]) * (premium.letter * premium.word - 1) as f32;
            }
        }
        for square in (0..SIZE).filter(|&square| premiums[square].word > 1 && !lane.is_filled(square)) {
            words[premiums[square].word as usize - 2] += view.access(square);
        }
        let is_edge = premiums[0].word == 3 && premiums[7].word == 3;
        let triple_triples = if is_edge { view.ease(0, 8, true) + view.ease(7, 15, true) } else { 0.0 };
        [hooks, hot_spots, words[0], words[1], triple_triples, view.bingo_lane()]
    }

    /// The chance that a rack has a tile for a set of letters. A blank is seldom spent on it, so it counts half.
    fn fit(&self, allowed: u32) -> f32 {
        let no_blank = (1.0 + self.absent[usize::from(BLANK)]) / 2.0;
        if allowed == 0 {
            0.0
        } else {
            1.0 - no_blank * members(allowed).map(|tile| self.absent[tile]).product::<f32>()
        }
    }

    /// The points above 1 that a rack can be expected to hold in a set of letters.
    fn heavy_points(&self, allowed: u32) -> f32 {
        members(allowed).map(|tile| (1.0 - self.absent[tile]) * (points(tile as Tile) - 1) as f32).sum()
    }
}

/// A lane, with the chance for each square that a rack has a tile that may go there.
struct View<'a> {
    lane: &'a Lane,
    fits: [f32; SIZE],
}

impl View<'_> {
    /// From 0 to 1, how easily a word covers an empty square, coming from either side.
    fn access(&self, square: usize) -> f32 {
        let contacts = self.lane.filled | self.lane.hooks;
        let ahead = (contacts >> square).trailing_zeros() as usize;
        let behind = (contacts << (31 - square)).leading_zeros() as usize;
        let towards = |distance: usize, contact: usize| {
            let Some(reach) = REACH.get(distance) else { return 0.0 };
            let word = self.lane.word_around(contact);
            let start = self.lane.word_around(square).start.min(word.start);
            reach * self.ease(start, self.lane.word_around(square).end.max(word.end), false)
        };
        towards(ahead, square + ahead).max(towards(behind, square.wrapping_sub(behind)))
    }

    /// From 0 to 1, how little the tiles and hooks in a run of squares hinder a word. With `whole`, the run must be
    /// a place for a bingo: it has contact, empty ends, and no neighbouring tile.
    fn ease(&self, start: usize, end: usize, whole: bool) -> f32 {
        let squares = (1 << end) - (1 << start);
        let (tiles, hooks) = (self.lane.filled & squares, self.lane.hooks & squares);
        if whole && (tiles == 0 || tiles & (1 << start | 1 << (end - 1)) != 0) {
            return 0.0;
        }
        let through = members(tiles).map(|square| tile_ease(self.lane.cells[square].letter())).product::<f32>();
        through
            * 0.45_f32.powi((tiles.count_ones() as i32 - 1).max(0))
            * members(hooks).map(|square| self.fits[square]).product::<f32>()
    }

    /// From 0 to 1, how good the lane's places for seven tiles are: on one hook, or through one tile.
    fn bingo_lane(&self) -> f32 {
        let Lane { filled, hooks, .. } = *self.lane;
        let mut total = 0.0;
        for start in members(!(filled << 1) & 0x1ff) {
            let end = start + RACK_SIZE + usize::from(filled >> start & 0xff != 0);
            let squares = (1 << end) - (1 << start);
            let (tiles, crossings) = (filled & squares, hooks & squares);
            if end <= SIZE && !self.lane.is_filled(end) && tiles | crossings != 0 && tiles & tiles.wrapping_sub(1) == 0
            {
                // In a bingo the word leaves little choice of which tile goes on a hook.
                total += self.ease(start, end, false) * 0.4_f32.powi(crossings.count_ones() as i32);
            }
        }
        total / (total + 3.0)
    }
}

/// From 0 to 1, how easy it is to make a word through a letter.
fn tile_ease(letter: Tile) -> f32 {
    match points(letter) {
        1 if letter == b'U' - b'A' => 0.7,
        1 => 1.0,
        2 | 3 => 0.8,
        4 | 5 => 0.6,
        _ => 0.35,
    }
}
