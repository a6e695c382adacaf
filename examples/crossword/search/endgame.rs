//! The endgame: with the bag empty both racks are known, and best play can be found.
//!
//! This is alpha-beta search that widens instead of deepening. Each pass follows its lines to the end of the game, but
//! tries only the likeliest moves at each turn, and twice as many as the pass before. So a search that runs out of budget
//! still answers with the result of whole games. It has finished when the answer rests on no turn where a move was left out.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::generate::all_placements;
use super::shortlist::burden;
use crate::game::board::Board;
use crate::game::lexicon::{Lexicon, scramble};
use crate::game::moves::Move;
use crate::game::tiles::Rack;

const UNBOUNDED: i32 = 1 << 20;
/// The table stops growing here, at some 200 MB.
const TABLE_LIMIT: usize = 3 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Solution {
    pub best: Move,
    /// The mover's points less the opponent's, from here on.
    pub spread: i32,
    /// Whether that is proved, or only the best that the budget allowed.
    pub finished: bool,
    pub positions: u64,
}

/// `racks` has the mover's first. The budget counts positions whose moves are generated; the narrowest pass may overrun it.
pub fn solve(board: &Board, racks: [Rack; 2], just_passed: bool, budget: u64, lexicon: &Lexicon) -> Solution {
    let root = Node { racks, just_passed, tiles: 0, ply: 0 };
    let mut search = Search { lexicon, table: FxHashMap::default(), width: 1, positions: 0, budget };
    let mut moves = search.ordered_moves(board, &root);
    let mut solution = Solution { best: moves[0], spread: 0, finished: false, positions: 0 };
    while !solution.finished && (search.width == 1 || search.positions < budget) {
        let Some((value, best)) = search.best_of(board, &root, &moves, -UNBOUNDED, UNBOUNDED) else { break };
        moves[..=best].rotate_right(1);
        solution = Solution { best: moves[0], spread: value.spread, finished: value.is_proved, ..solution };
        search.width *= 2;
    }
    Solution { positions: search.positions, ..solution }
}

struct Node {
    racks: [Rack; 2],
    just_passed: bool,
    /// A hash of the tiles placed since the root, in whatever order.
    tiles: u64,
    ply: u32,
}

impl Node {
    fn after(&self, chosen: &Move) -> Self {
        let placed = chosen.placement().into_iter().flat_map(|placement| {
            placement.squares().map(|(square, cell)| hash((placement.row_and_column(square), cell)))
        });
        let tiles = placed.fold(self.tiles, u64::wrapping_add);
        Self {
            racks: [self.racks[1], chosen.leave],
            just_passed: chosen.placement().is_none(),
            tiles,
            ply: self.ply + 1,
        }
    }

    fn key(&self) -> u64 {
        self.tiles ^ hash((self.racks, self.just_passed))
    }
}

fn hash(value: impl std::hash::Hash) -> u64 {
    scramble(FxBuildHasher.hash_one(value) ^ 1)
}

/// A spread, or a bound on it if it lies outside the window of the search.
#[derive(Clone, Copy)]
struct Value {
    spread: i32,
    is_proved: bool,
}

/// What a position came to when it was last searched.
#[derive(Clone, Copy)]
struct Entry {
    value: Value,
    window: (i32, i32),
    width: u32,
    /// The place of its best move in the usual order.
    best: u32,
}

impl Entry {
    fn answers(&self, width: u32, alpha: i32, beta: i32) -> bool {
        let spread = self.value.spread;
        let (is_at_least, is_at_most) = (spread > self.window.0, spread < self.window.1);
        (self.value.is_proved || self.width == width)
            && (is_at_least && (is_at_most || spread >= beta) || is_at_most && spread <= alpha)
    }
}

struct Search<'a> {
    lexicon: &'a Lexicon,
    table: FxHashMap<u64, Entry>,
    width: u32,
    positions: u64,
    budget: u64,
}

impl Search<'_> {
    /// Every move, the likeliest first.
    fn ordered_moves(&mut self, board: &Board, node: &Node) -> Vec<Move> {
        self.positions += 1;
        let [rack, opponent] = node.racks;
        let mut moves = all_placements(board, rack, self.lexicon);
        moves.push(Move::pass(rack));
        moves.sort_by_cached_key(|found| {
            let ending = if found.leave.is_empty() { 2 * opponent.points() } else { 0 };
            burden(found.leave) as i32 + 2 * found.leave.len() as i32 - found.score - ending
        });
        moves
    }

    /// The value of the best of some moves, and its place among them. `None` if the budget ran out.
    fn best_of(&mut self, board: &Board, node: &Node, moves: &[Move], alpha: i32, beta: i32) -> Option<(Value, usize)> {
        // The move to be made deserves the widest look, and the reply to it the next widest.
        let width = (self.width as usize) << [4, 1, 0][node.ply.min(2) as usize];
        let (mut best, mut best_place) = (Value { spread: -UNBOUNDED, is_proved: moves.len() <= width }, 0);
        for (place, chosen) in moves.iter().enumerate().take(width) {
            let value = self.value_of(board, node, chosen, alpha.max(best.spread), beta)?;
            if value.spread >= beta {
                return Some((value, place));
            }
            if value.spread > best.spread {
                (best.spread, best_place) = (value.spread, place);
            }
            best.is_proved &= value.is_proved;
        }
        Some((best, best_place))
    }

    fn value_of(&mut self, board: &Board, node: &Node, chosen: &Move, alpha: i32, beta: i32) -> Option<Value> {
        let [rack, opponent] = node.racks;
        if chosen.leave.is_empty() {
            return Some(Value { spread: chosen.score + 2 * opponent.points(), is_proved: true });
        }
        if node.just_passed && chosen.placement().is_none() {
            return Some(Value { spread: opponent.points() - rack.points(), is_proved: true });
        }
        let reply = self.reply(board, chosen, &node.after(chosen), chosen.score - beta, chosen.score - alpha)?;
        Some(Value { spread: chosen.score - reply.spread, ..reply })
    }

    /// The value of `node`, which `chosen` leads to. The move is only made if the table has no answer.
    fn reply(&mut self, before: &Board, chosen: &Move, node: &Node, alpha: i32, beta: i32) -> Option<Value> {
        let key = node.key();
        let known = self.table.get(&key).copied();
        if let Some(entry) = known.filter(|entry| entry.answers(self.width, alpha, beta)) {
            return Some(entry.value);
        }
        if self.positions >= self.budget && self.width > 1 {
            return None;
        }
        let mut board = before.clone();
        if let Some(placement) = chosen.placement() {
            board.place(placement, self.lexicon);
        }
        let mut moves = self.ordered_moves(&board, node);
        let first = known.map_or(0, |entry| entry.best as usize).min(moves.len() - 1);
        moves[..=first].rotate_right(1);
        let (value, place) = self.best_of(&board, node, &moves, alpha, beta)?;
        let best = if place == 0 { first } else { place - usize::from(place <= first) };
        if known.is_some() || self.table.len() < TABLE_LIMIT {
            self.table.insert(key, Entry { value, window: (alpha, beta), width: self.width, best: best as u32 });
        }
        Some(value)
    }
}
