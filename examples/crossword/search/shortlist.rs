//! The best few moves by score and leave.

use super::Knowledge;
use super::generate::{Collector, Worths, generate};
use crate::game::board::Board;
use crate::game::moves::{Action, Move, Placement};
use crate::game::state::may_exchange;
use crate::game::tiles::Rack;

/// Which moves to keep.
#[derive(Clone, Copy, Debug)]
pub struct Criteria {
    /// No more than so many.
    pub size: usize,
    /// None that is so many points behind the first.
    pub margin: f32,
    /// How much of the leave's worth is added to the score.
    pub leave_weight: f32,
}

impl Criteria {
    const SINGLE: Self = Self { size: 1, margin: f32::INFINITY, leave_weight: 1.0 };
}

struct Shortlist {
    criteria: Criteria,
    /// With their equities, best first.
    moves: Vec<(Move, f32)>,
    floor: f32,
}

impl Collector for Shortlist {
    fn floor(&self) -> f32 {
        self.floor
    }

    fn offer(&mut self, found: Move, equity: f32) {
        let place = self.moves.partition_point(|&(_, other)| other >= equity);
        let mut equals = self.moves[..place].iter().rev().take_while(|&&(_, other)| other == equity);
        if equals.any(|(other, _)| differ_only_in_blanks(other, &found)) {
            return;
        }
        self.moves.insert(place, (found, equity));
        self.floor = self.moves[0].1 - self.criteria.margin;
        let close = self.moves.partition_point(|&(_, other)| other > self.floor);
        self.moves.truncate(close.clamp(1, self.criteria.size));
        if let Some(&(_, last)) = self.moves.get(self.criteria.size - 1) {
            self.floor = self.floor.max(last);
        }
    }
}

/// Two blanks can make one play in dozens of ways, which would crowd out every real rival.
fn differ_only_in_blanks(left: &Move, right: &Move) -> bool {
    let tiles = |placement: &Placement| placement.squares().map(|(square, cell)| (square, cell.tile()));
    left.placement()
        .zip(right.placement())
        .is_some_and(|(left, right)| left.lane == right.lane && tiles(left).eq(tiles(right)))
}

/// Once nothing can be drawn, tiles are a burden: they count twice if the opponent goes out, and cost a turn to shed.
pub fn burden(leave: Rack) -> f32 {
    const TURN: i32 = 10;
    if leave.is_empty() { 0.0 } else { (2 * leave.points() + TURN) as f32 }
}

impl Knowledge {
    /// The best placements and exchanges with their equities, best first. If there are none, it is a pass.
    pub fn shortlist(&self, board: &Board, rack: Rack, bag: usize, criteria: Criteria) -> Vec<(Move, f32)> {
        let worths: Worths = match bag {
            0 => std::array::from_fn(|places| -burden(rack.part(places & rack.places()))),
            _ => self.leaves.worths(rack),
        };
        let worths = worths.map(|worth| worth * criteria.leave_weight);
        let mut list = Shortlist { criteria, moves: Vec::new(), floor: f32::NEG_INFINITY };
        generate(board, rack, &worths, &self.lexicon, &mut list);
        if may_exchange(bag) {
            for kept in rack.distinct_parts().filter(|&kept| kept != rack.places()) {
                if worths[kept] > list.floor {
                    let action = Action::Exchange(rack.part(rack.places() ^ kept));
                    list.offer(Move { action, score: 0, leave: rack.part(kept) }, worths[kept]);
                }
            }
        }
        if list.moves.is_empty() { vec![(Move::pass(rack), worths[rack.places()])] } else { list.moves }
    }

    /// The move with the highest score plus leave, and that equity. Training, simulation and inference all play so.
    pub fn greedy(&self, board: &Board, rack: Rack, bag: usize) -> (Move, f32) {
        self.shortlist(board, rack, bag, Criteria::SINGLE)[0]
    }
}
