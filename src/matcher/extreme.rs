//! Negations that ask whether any row beats a value, as `not bid { amount: > ?mine }` does.
//!
//! Counting every witness would take time and memory in the square of the rows. One witness is enough, and the most
//! extreme row is the one that will stay a witness longest. A new row has to be shown only to the cells without any.

use rustc_hash::FxHashMap;

use super::Pass;
use super::gate::CellId;
use super::network::NodeId;
use super::step::{Check, Field, Location, Operand, Operation, Step};
use super::tokens::{Content, TokenId};
use crate::program::Relation;
use crate::value::Value;

/// How a join picks its one witness: by the greatest or the least value in a column of the rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Extreme {
    column: Location,
    beats: Relation,
}

impl Extreme {
    /// For a branch that is one join with no key, whose only check orders a column against an earlier value.
    pub fn of(branch: &[Step]) -> Option<Self> {
        let [Step { operation: Operation::Join { left: key, .. }, checks }] = branch else { return None };
        let (&[Check::Compare { left, relation, right, strict: false }], true) = (checks.as_slice(), key.is_empty())
        else {
            return None;
        };
        let column = |operand| match operand {
            Operand::At(Location { up: 0, field: Field::Joined(column) }) => {
                Some(Location { up: 0, field: Field::Row(column) })
            }
            _ => None,
        };
        let (column, relation) = match (column(left), column(right)) {
            (Some(column), None) => (column, relation),
            (None, Some(column)) => (column, relation.flipped()),
            _ => return None,
        };
        match relation {
            Relation::Greater | Relation::GreaterOrEqual => Some(Self { column, beats: Relation::Greater }),
            Relation::Less | Relation::LessOrEqual => Some(Self { column, beats: Relation::Less }),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Leaders {
    /// The most extreme number and the most extreme symbol, which cannot be compared with each other.
    rows: [Option<(TokenId, Value)>; 2],
    /// Whether `rows` has been worked out since the join was made.
    is_known: bool,
    /// Cells that had no witness when last looked at.
    waiting: Vec<TokenId>,
}

pub(super) type AllLeaders = FxHashMap<NodeId, Leaders>;

impl Pass<'_, '_> {
    /// Gives a cell a witness if there is one, and says whether there was.
    pub fn seek_witness(&mut self, join: NodeId, extreme: Extreme, cell: TokenId) -> bool {
        let leaders = self.leaders(join, extreme);
        if leaders.into_iter().flatten().any(|(row, _)| self.offer(join, cell, Content::Joined, row.0).is_some()) {
            return true;
        }
        let mut waiting = std::mem::take(&mut self.state.leaders.entry(join).or_default().waiting);
        if waiting.len() == waiting.capacity() {
            waiting.sort_unstable();
            waiting.dedup();
            waiting.retain(|&cell| self.is_waiting(join, cell));
            waiting.reserve(waiting.len());
        }
        waiting.push(cell);
        self.state.leaders.entry(join).or_default().waiting = waiting;
        false
    }

    pub fn offer_witness(&mut self, join: NodeId, extreme: Extreme, row: TokenId) {
        let mut rows = self.leaders(join, extreme);
        self.challenge(&mut rows, extreme, row);
        let leaders = self.state.leaders.entry(join).or_default();
        leaders.rows = rows;
        if rows.iter().flatten().any(|&(leader, _)| leader == row) {
            let mut waiting = std::mem::take(&mut leaders.waiting);
            waiting.retain(|&cell| {
                self.is_waiting(join, cell) && self.offer(join, cell, Content::Joined, row.0).is_none()
            });
            self.state.leaders.entry(join).or_default().waiting = waiting;
        }
    }

    fn is_waiting(&self, join: NodeId, cell: TokenId) -> bool {
        let token = &self.state.tokens[cell];
        token.content == Content::Cell
            && token.node == self.network.nodes[join].parent
            && self.state.cells[CellId(token.right)].witnesses == 0
    }

    /// Searches the view afresh only if a leader has gone.
    fn leaders(&mut self, join: NodeId, extreme: Extreme) -> [Option<(TokenId, Value)>; 2] {
        let view = self.network.nodes[join].right;
        let &mut Leaders { mut rows, is_known, .. } = self.state.leaders.entry(join).or_default();
        let still_leads = |&(row, value): &(TokenId, Value)| {
            let token = &self.state.tokens[row];
            token.content == Content::Row
                && token.node == view
                && self.state.read(row, extreme.column, self.memory) == value
        };
        if !(is_known && rows.iter().flatten().all(still_leads)) {
            rows = [None; 2];
            self.state.tokens_at(view).for_each(|row| self.challenge(&mut rows, extreme, row));
            let leaders = self.state.leaders.entry(join).or_default();
            (leaders.rows, leaders.is_known) = (rows, true);
        }
        rows
    }

    fn challenge(&self, rows: &mut [Option<(TokenId, Value)>; 2], extreme: Extreme, row: TokenId) {
        let value = self.state.read(row, extreme.column, self.memory);
        let leader = &mut rows[usize::from(value.as_symbol().is_some())];
        let beats = |(_, best)| extreme.beats.holds(value, best, self.context.symbols) == Some(true);
        if value.as_object().is_none() && leader.is_none_or(beats) {
            *leader = Some((row, value));
        }
    }
}
