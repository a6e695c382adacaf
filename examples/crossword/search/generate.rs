//! Move generation.
//!
//! A span is a run of squares that a word could cover. If it has three empty squares, then each three tiles of the rack,
//! with the tiles already in the span, are looked up as an anagram, and the words found are tried against the squares.
//! The most that a span or some tiles could earn is known before any look-up, so a search for the best few moves
//! skips nearly all of them.

use std::ops::Range;

use smallvec::SmallVec;

use crate::game::board::{Board, CENTRE, Cell, Lane, SIZE, pack, premiums};
use crate::game::lexicon::{Key, Lexicon, Word, with_letter};
use crate::game::moves::{Action, Move, Placement};
use crate::game::tiles::{ALL_LETTERS, BINGO_BONUS, BLANK, RACK_SIZE, Rack, Tile, members, points};

/// What it is worth to keep each part of a rack, by its set of places. A move's equity is its score plus this.
pub type Worths = [f32; 1 << RACK_SIZE];

/// Receives moves as they are found.
pub trait Collector {
    /// Moves whose equity is no higher than this are not wanted.
    fn floor(&self) -> f32;
    fn offer(&mut self, found: Move, equity: f32);
}

impl Collector for Vec<Move> {
    fn floor(&self) -> f32 {
        f32::NEG_INFINITY
    }

    fn offer(&mut self, found: Move, _: f32) {
        self.push(found);
    }
}

/// Every legal placement. A single tile counts once, and an opening counts across only.
pub fn all_placements(board: &Board, rack: Rack, lexicon: &Lexicon) -> Vec<Move> {
    let mut moves = Vec::new();
    generate(board, rack, &[0.0; _], lexicon, &mut moves);
    moves
}

/// Offers the collector every legal placement above its floor.
pub fn generate(board: &Board, rack: Rack, worths: &Worths, lexicon: &Lexicon, collector: &mut impl Collector) {
    let mut hand = Hand { rack, ..Hand::default() };
    hand.divide(worths, lexicon);
    // A blank makes look-ups dear and bingos likely. A bingo found first raises the floor above most other moves.
    let shortest_first = if rack.len() == RACK_SIZE && rack.tiles().contains(&BLANK) { RACK_SIZE } else { 1 };
    for sizes in [shortest_first..rack.len() + 1, 1..shortest_first].into_iter().filter(|sizes| !sizes.is_empty()) {
        Search { hand: &hand, sizes, lexicon, collector }.scan_board(board);
    }
}

/// Some tiles of the rack, to be played together.
#[derive(Clone, Copy, Default)]
struct Part {
    key: Key,
    /// The set of letters that they can be.
    letters: u32,
    points: f32,
    /// The worth of the tiles that stay.
    worth: f32,
    blanks: u8,
    places: u8,
}

impl Part {
    fn with(self, tile: Tile, place: usize) -> Self {
        let part = Self { points: self.points + points(tile) as f32, places: self.places | 1 << place, ..self };
        match tile {
            BLANK => Self { letters: ALL_LETTERS, blanks: part.blanks + 1, ..part },
            _ => Self { letters: part.letters | 1 << tile, key: with_letter(part.key, tile), ..part },
        }
    }
}

/// Parts of one size.
struct Parts {
    parts: SmallVec<[Part; 36]>,
    /// The most that any adds to a move's equity in a plain, a doubled and a tripled word.
    best: [f32; 3],
}

impl Default for Parts {
    fn default() -> Self {
        Self { parts: SmallVec::new(), best: [f32::NEG_INFINITY; 3] }
    }
}

impl Parts {
    fn push(&mut self, part: Part) {
        self.parts.push(part);
        for (best, multiplier) in self.best.iter_mut().zip([1.0, 2.0, 3.0]) {
            *best = best.max(part.points * multiplier + part.worth);
        }
    }
}

/// A rack, divided in every way.
#[derive(Default)]
struct Hand {
    rack: Rack,
    /// By size.
    parts: [Parts; RACK_SIZE + 1],
    /// Those that may spell a word by themselves: no others can fill a span without tiles in it.
    words: [Parts; RACK_SIZE + 1],
    /// Each tile as the set of letters it can be and its points, dearest first.
    tiles: SmallVec<[(u32, i32); RACK_SIZE]>,
}

impl Hand {
    fn divide(&mut self, worths: &Worths, lexicon: &Lexicon) {
        let mut known = [(Part::default(), 0); 1 << RACK_SIZE];
        for places in self.rack.distinct_parts().skip(1) {
            let last = places.ilog2() as usize;
            let (smaller, size) = known[places ^ 1 << last];
            let part =
                Part { worth: worths[self.rack.places() ^ places], ..smaller.with(self.rack.tiles()[last], last) };
            known[places] = (part, size + 1);
            self.parts[size + 1].push(part);
            if lexicon.may_spell(part.key, part.blanks) {
                self.words[size + 1].push(part);
            }
        }
        self.tiles = self.parts[1].parts.iter().map(|single| (single.letters, single.points as i32)).collect();
        self.tiles.sort_unstable_by_key(|&(_, points)| -points);
    }

    /// The points of the dearest tile that can be one of a set of letters.
    fn dearest(&self, allowed: u32) -> Option<i32> {
        self.tiles.iter().find(|(letters, _)| letters & allowed != 0).map(|&(_, points)| points)
    }
}

/// A run of squares, with bounds on the score of any word that covers it.
#[derive(Clone, Copy)]
struct Span {
    lane: usize,
    start: usize,
    end: usize,
    empty: usize,
    /// The key of the tiles already there.
    key: Key,
    multiplier: i32,
    /// The points of the tiles already there, and the most that premium letters can add.
    word_points: i32,
    /// The most that crossing words can add.
    crossing_points: i32,
    /// The sets of letters allowed on the last two hooks.
    hooks: [u32; 2],
}

impl Span {
    fn at(lane: usize, start: usize) -> Self {
        let hooks = [ALL_LETTERS; 2];
        Self { lane, start, end: start, empty: 0, key: 0, multiplier: 1, word_points: 0, crossing_points: 0, hooks }
    }

    fn extent(&self) -> Range<usize> {
        self.start..self.end
    }

    fn squares(&self) -> u32 {
        (1 << self.end) - (1 << self.start)
    }

    fn cover_tiles(&mut self, lane: &Lane) {
        while lane.is_filled(self.end) {
            self.key = with_letter(self.key, lane.cells[self.end].letter());
            self.word_points += lane.cells[self.end].points();
            self.end += 1;
        }
    }

    /// Takes in an empty square, on which no tile of more than `dearest` points fits.
    fn cover_square(&mut self, lane: &Lane, dearest: i32) {
        let premium = premiums(self.lane)[self.end];
        self.multiplier *= premium.word;
        self.word_points += dearest * (premium.letter - 1);
        if lane.is_hook(self.end) {
            self.crossing_points += (dearest * premium.letter + i32::from(lane.hook_points[self.end])) * premium.word;
            self.hooks = [lane.allowed[self.end], self.hooks[0]];
        }
        self.empty += 1;
        self.end += 1;
    }

    /// The highest score, but for the face value of the new tiles in the main word.
    fn bound(&self) -> f32 {
        let bonus = if self.empty == RACK_SIZE { BINGO_BONUS } else { 0 };
        // The half point keeps rounding from ever hiding a move.
        (self.word_points * self.multiplier + self.crossing_points + bonus) as f32 + 0.5
    }
}

struct Search<'a, C> {
    hand: &'a Hand,
    /// How many tiles to play.
    sizes: Range<usize>,
    lexicon: &'a Lexicon,
    collector: &'a mut C,
}

impl<C: Collector> Search<'_, C> {
    fn scan_board(&mut self, board: &Board) {
        if board.is_empty() {
            return self.scan(CENTRE, &board.lanes[CENTRE], 1 << CENTRE);
        }
        for (index, lane) in board.lanes.iter().enumerate() {
            if lane.filled | lane.hooks != 0 {
                self.scan(index, lane, lane.filled | lane.hooks);
            }
        }
    }

    /// Tries every span of a lane that covers one of the set of squares `contacts`.
    fn scan(&mut self, index: usize, lane: &Lane, contacts: u32) {
        let size = self.sizes.end - 1;
        let mut dearest = [self.hand.dearest(ALL_LETTERS); SIZE];
        members(lane.hooks).for_each(|square| dearest[square] = self.hand.dearest(lane.allowed[square]));
        let near = (0..size).fold(lane.filled >> size, |near, distance| near | contacts >> distance);
        for start in members(near & !(lane.filled << 1)) {
            let first_contact = start + (contacts >> start).trailing_zeros() as usize;
            let mut span = Span::at(index, start);
            span.cover_tiles(lane);
            while span.empty < size
                && let Some(&Some(dearest)) = dearest.get(span.end)
            {
                span.cover_square(lane, dearest);
                span.cover_tiles(lane);
                // A single tile that makes words both ways is found going across.
                let is_repeat = span.empty == 1 && index >= SIZE && lane.hooks & span.squares() != 0;
                if span.end > first_contact && span.empty >= self.sizes.start && !is_repeat {
                    self.try_span(&span, lane);
                }
            }
        }
    }

    #[inline]
    fn try_span(&mut self, span: &Span, lane: &Lane) {
        let is_bare = span.end - span.start == span.empty;
        let choices = if is_bare { &self.hand.words[span.empty] } else { &self.hand.parts[span.empty] };
        let bound = span.bound();
        let mut floor = self.collector.floor();
        if choices.best.get(span.multiplier as usize - 1).is_some_and(|best| bound + best <= floor) {
            return;
        }
        let multiplier = span.multiplier as f32;
        for part in &choices.parts {
            let may_fit = (part.letters & span.hooks[0] != 0) & (part.letters & span.hooks[1] != 0);
            let key = span.key.wrapping_add(part.key);
            if may_fit & (bound + part.points * multiplier + part.worth > floor)
                && self.lexicon.may_spell(key, part.blanks)
            {
                self.try_words(span, lane, part, key);
                floor = self.collector.floor();
            }
        }
    }

    #[inline(never)]
    fn try_words(&mut self, span: &Span, lane: &Lane, part: &Part, key: Key) {
        let covered = span.squares();
        let pattern = if span.key == 0 { 0 } else { pack(&lane.cells[span.extent()]) };
        let mask =
            members((lane.filled & covered) >> span.start).fold(0, |mask: Word, place| mask | 0xff << (8 * place));
        self.lexicon.each_word(key, part.blanks, |word, stand_ins| {
            if word & mask != pattern {
                return;
            }
            let bytes = word.to_le_bytes();
            let letter = |square: usize| bytes[square - span.start] - 1;
            if members(lane.hooks & covered).all(|square| lane.allowed[square] >> letter(square) & 1 == 1) {
                let mut placement = Placement { lane: span.lane as u8, cells: [Cell::EMPTY; SIZE] };
                members(covered & !lane.filled)
                    .for_each(|square| placement.cells[square] = Cell::new(letter(square), false));
                self.assign_blanks(placement, stand_ins, span.start, span, lane, part);
            }
        });
    }

    /// Offers a placement once for each way to put the blanks, the first of them at `from` or beyond.
    fn assign_blanks(
        &mut self,
        placement: Placement,
        stand_ins: &[Tile],
        from: usize,
        span: &Span,
        lane: &Lane,
        part: &Part,
    ) {
        let Some((&letter, others)) = stand_ins.split_first() else {
            let score = placement.score(lane, span.extent());
            let equity = score as f32 + part.worth;
            if equity > self.collector.floor() {
                let leave = self.hand.rack.part(self.hand.rack.places() ^ usize::from(part.places));
                self.collector.offer(Move { action: Action::Place(placement), score, leave }, equity);
            }
            return;
        };
        for square in (from..span.end).filter(|&square| placement.cells[square] == Cell::new(letter, false)) {
            let mut blanked = placement;
            blanked.cells[square] = Cell::new(letter, true);
            let from = if others == [letter] { square } else { span.start };
            self.assign_blanks(blanked, others, from, span, lane, part);
        }
    }
}
