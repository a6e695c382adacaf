//! `moves` and `endgame`: a line of output for each position on standard input.

use std::io::{BufRead, Write};

use clap::Args;
use serde_json::json;

use super::Outcome;
use crate::game::board::Board;
use crate::game::lexicon::Lexicon;
use crate::game::notation::{parse_board, spell_move};
use crate::game::tiles::Rack;
use crate::search::endgame::solve;
use crate::search::generate::all_placements;

/// Calls `visit` with the board and the `N` racks of each line that is not empty.
pub fn each_position<const N: usize>(
    input: &mut dyn BufRead,
    lexicon: &Lexicon,
    mut visit: impl FnMut(Board, [Rack; N]) -> Outcome,
) -> Outcome {
    for (number, line) in (1..).zip(input.lines()) {
        let line = line.map_err(|error| format!("line {number}: {error}"))?;
        let fields: Vec<_> = line.trim_start_matches('\u{feff}').split_whitespace().collect();
        if let Some((board, racks)) = fields.split_first() {
            let (board, racks) = parse(board, racks, lexicon).map_err(|cause| format!("line {number}: {cause}"))?;
            visit(board, racks)?;
        }
    }
    Ok(())
}

fn parse<const N: usize>(board: &str, racks: &[&str], lexicon: &Lexicon) -> Result<(Board, [Rack; N]), String> {
    let wanted = if N == 1 { "a board and a rack" } else { "a board, a rack and the opponent's rack" };
    if racks.len() != N {
        return Err(format!("expected {wanted}, separated by tabs, but found {} fields", racks.len() + 1));
    }
    let racks = racks.iter().map(|rack| rack.parse()).collect::<Result<Vec<_>, _>>()?;
    Ok((parse_board(board, lexicon)?, std::array::from_fn(|seat| racks[seat])))
}

#[derive(Args)]
pub struct Moves {
    /// Print an object for each position
    #[arg(long)]
    json: bool,
}

impl Moves {
    pub fn run(&self, lexicon: &Lexicon, input: &mut dyn BufRead, out: &mut dyn Write) -> Outcome {
        each_position(input, lexicon, |board, [rack]| {
            let moves = all_placements(&board, rack, lexicon);
            let (count, sum) = (moves.len(), moves.iter().map(|found| i64::from(found.score)).sum::<i64>());
            let top = moves.iter().max_by_key(|found| found.score);
            let (score, name) = (top.map_or(0, |top| top.score), top.map(|top| spell_move(top, &board)));
            let line = match name {
                _ if self.json => {
                    json!({ "placements": count, "top_score": score, "score_sum": sum, "top_move": name }).to_string()
                }
                Some(name) => format!("placements: {count}, scoring {sum} in all; the top is {name} for {score}"),
                None => "no placements".into(),
            };
            Ok(writeln!(out, "{line}")?)
        })
    }
}

#[derive(Args)]
pub struct Endgame {
    /// Stop after searching so many positions, with the best move so far
    #[arg(long, default_value_t = 3_000_000, value_name = "POSITIONS")]
    budget: u64,
    /// Print an object for each position
    #[arg(long)]
    json: bool,
}

impl Endgame {
    pub fn run(&self, lexicon: &Lexicon, input: &mut dyn BufRead, out: &mut dyn Write) -> Outcome {
        each_position(input, lexicon, |board, racks| {
            let solution = solve(&board, racks, false, self.budget, lexicon);
            let (spread, finished, positions) = (solution.spread, solution.finished, solution.positions);
            let best = spell_move(&solution.best, &board);
            let line = if self.json {
                json!({ "spread": spread, "best_move": best, "finished": finished, "positions": positions }).to_string()
            } else {
                let verdict = if finished { "finished" } else { "not finished: the budget ran out" };
                format!("{best} for a spread of {spread:+} ({verdict} after {positions} positions)")
            };
            Ok(writeln!(out, "{line}")?)
        })
    }
}
