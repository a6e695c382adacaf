//! `analyse`: what the rules make of a position.

use std::io::{BufRead, Write};
use std::sync::Arc;

use clap::Args;
use indexmap::IndexSet;

use super::positions::each_position;
use super::{Outcome, load_player};
use crate::game::board::Board;
use crate::game::notation::{draw, parse_board, parse_past_placement, spell_move, spell_unseen};
use crate::game::state::Position;
use crate::game::tiles::Rack;
use crate::player::{Player, Ranked, Ranking};
use crate::search::Knowledge;

#[derive(Args)]
pub struct Analyse {
    /// 15 rows joined by /, or `empty` [default: read positions from standard input, as `moves` does]
    #[arg(requires = "rack")]
    board: Option<String>,
    /// Up to seven tiles, with ? for a blank
    rack: Option<Rack>,
    /// Whose judgement to show
    #[arg(long, default_value = "best-fast")]
    player: String,
    /// The mover's score less the opponent's
    #[arg(long, default_value_t = 0, allow_negative_numbers = true, value_name = "POINTS")]
    lead: i16,
    /// The opponent's last move, such as "8D WO(R)D", from which `simulate` infers their rack late in a game
    #[arg(long, value_name = "MOVE")]
    last: Option<String>,
    /// Moves to show
    #[arg(long, default_value_t = 10, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    top: u16,
    /// For simulation, and for ties
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

impl Analyse {
    pub fn run(&self, knowledge: &Arc<Knowledge>, input: &mut dyn BufRead, out: &mut dyn Write) -> Outcome {
        let player = load_player(&self.player, knowledge)?;
        match self.board.as_ref().zip(self.rack) {
            Some((board, rack)) => self.explain(parse_board(board, &knowledge.lexicon)?, rack, &player, out),
            None => each_position(input, &knowledge.lexicon, |board, [rack]| self.explain(board, rack, &player, out)),
        }
    }

    fn explain(&self, board: Board, rack: Rack, player: &Player, out: &mut dyn Write) -> Outcome {
        let last = self.last.as_ref().map(|text| parse_past_placement(text, &board)).transpose()?;
        let mut position = Position::new(board, rack, self.lead.into())?;
        position.history.last_placement = last;
        let ranking = player.rank(position.clone(), self.top.into(), self.seed)?;
        writeln!(out, "{}", draw(&position.board))?;
        writeln!(out, "Rack {rack}, lead {:+}, {} in the bag", position.lead, position.bag)?;
        writeln!(out, "Unseen {}\n", spell_unseen(&position.unseen))?;
        write_ranking(&ranking, self.top.into(), &position.board, out)
    }
}

/// A row for each of the first `top` moves, and a column for each rule that gave one of them a term.
pub fn write_ranking(ranking: &Ranking, top: usize, board: &Board, out: &mut dyn Write) -> Outcome {
    let moves = &ranking.moves[..top.min(ranking.moves.len())];
    let terms = moves.iter().flat_map(|ranked| &ranked.terms);
    let rules: IndexSet<_> = terms.filter(|(_, term)| term.abs() >= 0.05).map(|(rule, _)| rule.as_str()).collect();
    let row = |ranked: &Ranked| {
        let term = |rule: &&str| ranked.terms.get(*rule).map_or(String::new(), |term| spell_term(*term));
        let start = [spell_move(&ranked.chosen, board), ranked.chosen.leave.to_string(), spell_term(ranked.total)];
        (start.into_iter().chain(rules.iter().map(term)).collect::<Vec<_>>(), ranked.remarks.join(", "))
    };
    let heading = ["move", "keeps", "total"].iter().chain(&rules).map(ToString::to_string).collect();
    let rows: Vec<_> = std::iter::once((heading, String::new())).chain(moves.iter().map(row)).collect();
    for (cells, remarks) in &rows {
        let pad = |(column, cell): (usize, &String)| {
            let width = rows.iter().map(|(cells, _)| cells[column].chars().count()).max().unwrap_or(0);
            if column < 2 { format!("{cell:<width$}  ") } else { format!("{cell:>width$}  ") }
        };
        writeln!(out, "{}", (cells.iter().enumerate().map(pad).collect::<String>() + remarks).trim_end())?;
    }
    Ok(ranking.notes.iter().try_for_each(|note| writeln!(out, "{note}"))?)
}

fn spell_term(term: f64) -> String {
    // Adding zero turns -0.0 into 0.0.
    format!("{:.1}", (term * 10.0).round() / 10.0 + 0.0)
}
