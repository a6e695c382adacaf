//! A game in progress, and the part of it that the player to move can see.

use std::collections::VecDeque;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::board::Board;
use super::lexicon::{Lexicon, scramble};
use super::moves::{Action, Move, Placement};
use super::tiles::{COUNTS, KINDS, RACK_SIZE, Rack, Tile, spell, spread_out};

pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// One of a seed's many independent streams, so that a result never depends on which thread works on what.
pub fn stream(seed: u64, number: u64) -> Random {
    Random::seed_from_u64(scramble(seed).wrapping_add(number))
}

/// Some of a pool's tiles. They stay in it.
pub fn random_rack(pool: &mut [Tile], size: usize, random: &mut Random) -> Rack {
    pool.partial_shuffle(random, size).0.iter().copied().collect()
}

/// So many turns in a row without a score end the game, as do two passes.
const SCORELESS_LIMIT: u8 = 6;

#[derive(Clone)]
pub struct Game {
    pub board: Board,
    /// Each seat draws from its own end, so one's tiles hardly depend on how many the other plays.
    /// That takes much of the luck out of a pair of games, and out of comparing moves by simulation.
    pub bag: VecDeque<Tile>,
    pub racks: [Rack; 2],
    pub scores: [i32; 2],
    /// The seat to move.
    pub mover: usize,
    pub is_over: bool,
    history: History,
    random: Random,
}

/// What matters of the turns so far.
#[derive(Clone, Copy, Default)]
pub struct History {
    pub last_placement: Option<Placement>,
    pub just_passed: bool,
    scoreless: u8,
}

impl Game {
    pub fn new(mut random: Random) -> Self {
        let mut bag = spread_out(&COUNTS);
        bag.shuffle(&mut random);
        Self::deal(Board::EMPTY, bag, [Rack::default(); 2], random)
    }

    /// One game that a position may be. The mover has seat 0, and the opponent holds `held` and tiles drawn at random.
    pub fn imagine(position: &Position, held: Rack, mut random: Random) -> Self {
        let mut unseen = position.unseen;
        held.tiles().iter().for_each(|&tile| unseen[usize::from(tile)] -= 1);
        let mut bag = spread_out(&unseen);
        bag.shuffle(&mut random);
        let game = Self::deal(position.board.clone(), bag, [position.rack, held], random);
        Self { scores: [position.lead, 0], history: position.history, ..game }
    }

    fn deal(board: Board, bag: Vec<Tile>, racks: [Rack; 2], random: Random) -> Self {
        let history = History::default();
        let mut game =
            Self { board, bag: bag.into(), racks, scores: [0; 2], mover: 0, is_over: false, history, random };
        game.refill(1);
        game.refill(0);
        game
    }

    fn refill(&mut self, seat: usize) {
        while self.racks[seat].len() < RACK_SIZE
            && let Some(tile) = if seat == 0 { self.bag.pop_front() } else { self.bag.pop_back() }
        {
            self.racks[seat].add(tile);
        }
    }

    pub fn rack(&self) -> Rack {
        self.racks[self.mover]
    }

    pub fn lead(&self, seat: usize) -> i32 {
        self.scores[seat] - self.scores[1 - seat]
    }

    /// The move must be legal.
    pub fn play(&mut self, chosen: &Move, lexicon: &Lexicon) {
        let seat = self.mover;
        self.scores[seat] += chosen.score;
        self.racks[seat] = chosen.leave;
        self.refill(seat);
        match &chosen.action {
            Action::Place(placement) => _ = self.board.place(placement, lexicon),
            Action::Exchange(tiles) => tiles.tiles().iter().for_each(|&tile| self.put_back(tile)),
            Action::Pass => {}
        }
        let passes = chosen.action == Action::Pass;
        let scoreless = if chosen.score == 0 { self.history.scoreless + 1 } else { 0 };
        if self.racks[seat].is_empty() {
            self.scores[seat] += 2 * self.racks[1 - seat].points();
            self.is_over = true;
        } else if passes && self.history.just_passed || scoreless == SCORELESS_LIMIT {
            self.scores = [0, 1].map(|seat| self.scores[seat] - self.racks[seat].points());
            self.is_over = true;
        }
        self.history = History { last_placement: chosen.placement().copied(), just_passed: passes, scoreless };
        self.mover = 1 - seat;
    }

    fn put_back(&mut self, tile: Tile) {
        let place = self.random.random_range(0..=self.bag.len());
        self.bag.insert(place, tile);
    }

    pub fn position(&self) -> Position {
        let mut unseen = [0; KINDS];
        self.bag.iter().chain(self.racks[1 - self.mover].tiles()).for_each(|&tile| unseen[usize::from(tile)] += 1);
        let (board, lead) = (self.board.clone(), self.lead(self.mover));
        Position { board, rack: self.rack(), unseen, bag: self.bag.len(), lead, history: self.history }
    }
}

/// All that the player to move knows.
#[derive(Clone)]
pub struct Position {
    pub board: Board,
    pub rack: Rack,
    /// How many of each tile are in the bag or on the opponent's rack.
    pub unseen: [u8; KINDS],
    pub bag: usize,
    pub lead: i32,
    pub history: History,
}

impl Position {
    pub fn new(board: Board, rack: Rack, lead: i32) -> Result<Self, String> {
        let mut unseen = COUNTS;
        for tile in board.tiles().chain(rack.tiles().iter().copied()) {
            let (left, all) = (&mut unseen[usize::from(tile)], COUNTS[usize::from(tile)]);
            *left = left.checked_sub(1).ok_or_else(|| format!("too many of {}: the set has {all}", spell(tile)))?;
        }
        let hidden = spread_out(&unseen).len();
        let bag = hidden.saturating_sub(RACK_SIZE);
        if rack.is_empty() || hidden == 0 {
            return Err("the game is over: a player has no tiles".into());
        }
        if bag > 0 && rack.len() < RACK_SIZE {
            return Err(format!("the rack {rack} needs {RACK_SIZE} tiles, as the bag is not empty"));
        }
        Ok(Self { board, rack, unseen, bag, lead, history: History::default() })
    }

    /// The opponent's rack, which is known once the bag is empty.
    pub fn opponent(&self) -> Option<Rack> {
        (self.bag == 0).then(|| spread_out(&self.unseen).into_iter().collect())
    }
}

pub fn may_exchange(bag: usize) -> bool {
    bag >= RACK_SIZE
}
