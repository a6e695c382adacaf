//! `play`: a game against a person.

use std::io::{BufRead, Write};
use std::sync::Arc;
use std::time::SystemTime;

use clap::Args;
use rand::RngExt;

use super::analyse::write_ranking;
use super::entry::parse_move;
use super::{Outcome, load_player};
use crate::game::moves::{Action, Move};
use crate::game::notation::{draw, spell_move, spell_unseen};
use crate::game::state::{Game, stream};
use crate::player::Player;
use crate::search::Knowledge;

const HELP: &str = "\
8D WORD        play across from row 8, column D, with any letters already there
D8 WORD        play down; blanks go where you lack a letter, or as marked: WoRD
exchange ABC   put tiles back (? is a blank)
pass, hint, unseen, board, help, quit";

const HINTS: usize = 5;

#[derive(Args)]
pub struct Play {
    /// Your opponent
    #[arg(default_value = "best-fast")]
    player: String,
    /// Let it move first
    #[arg(long)]
    second: bool,
    /// The same seed gives the same bag [default: from the clock]
    #[arg(long)]
    seed: Option<u64>,
}

impl Play {
    pub fn run(&self, knowledge: &Arc<Knowledge>, input: &mut dyn BufRead, out: &mut dyn Write) -> Outcome {
        let clock = || SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64 % 1_000_000);
        let seed = self.seed.unwrap_or_else(clock);
        let player = load_player(&self.player, knowledge)?;
        writeln!(out, "You play {} (seed {seed}).\n{HELP}", self.player)?;
        let (game, person) = (Game::new(stream(seed, 0)), self.second.into());
        let mut table = Table { game, person, name: &self.player, player, knowledge, out };
        let mut seeds = stream(seed, 1);
        while !table.game.is_over {
            let chosen = if table.game.mover == person {
                let Some(chosen) = table.ask(input, seeds.random())? else { return Ok(()) };
                chosen
            } else {
                table.player.choose(table.game.position(), seeds.random())?
            };
            table.make(&chosen)?;
        }
        table.conclude()
    }
}

struct Table<'a> {
    game: Game,
    /// The person's seat.
    person: usize,
    name: &'a str,
    player: Player,
    knowledge: &'a Knowledge,
    out: &'a mut dyn Write,
}

impl Table<'_> {
    fn show(&mut self) -> Outcome {
        let Game { board, scores, bag, .. } = &self.game;
        let (yours, theirs) = (scores[self.person], scores[1 - self.person]);
        Ok(writeln!(self.out, "\n{}\nYou {yours}, {} {theirs}; {} in the bag.", draw(board), self.name, bag.len())?)
    }

    /// The person's move, or `None` if they leave.
    fn ask(&mut self, input: &mut dyn BufRead, seed: u64) -> Outcome<Option<Move>> {
        self.show()?;
        let position = self.game.position();
        loop {
            write!(self.out, "{}> ", position.rack)?;
            self.out.flush()?;
            let mut line = Vec::new();
            if input.read_until(b'\n', &mut line)? == 0 {
                writeln!(self.out)?;
                return Ok(None);
            }
            let line = String::from_utf8_lossy(&line);
            match line.trim().to_lowercase().as_str() {
                "" => {}
                "quit" | "exit" => return Ok(None),
                "help" | "?" => writeln!(self.out, "{HELP}")?,
                "board" => self.show()?,
                "unseen" => writeln!(self.out, "{}", spell_unseen(&position.unseen))?,
                "hint" => {
                    let ranking = self.player.rank(position.clone(), HINTS, seed)?;
                    write_ranking(&ranking, HINTS, &position.board, self.out)?;
                }
                _ => match parse_move(&line, &position, &self.knowledge.lexicon) {
                    Ok(chosen) => return Ok(Some(chosen)),
                    Err(cause) => writeln!(self.out, "Not played: {cause}.")?,
                },
            }
        }
    }

    fn make(&mut self, chosen: &Move) -> Outcome {
        let who = if self.game.mover == self.person { "You" } else { self.name };
        let what = match chosen.action {
            Action::Place(_) => format!("{} for {}", spell_move(chosen, &self.game.board), chosen.score),
            Action::Exchange(tiles) => format!("exchange {}", tiles.len()),
            Action::Pass => "pass".into(),
        };
        self.game.play(chosen, &self.knowledge.lexicon);
        Ok(writeln!(self.out, "{who}: {what}")?)
    }

    fn conclude(&mut self) -> Outcome {
        self.show()?;
        for (who, seat) in [("your", self.person), ("its", 1 - self.person)] {
            let rack = self.game.racks[seat];
            if !rack.is_empty() {
                writeln!(self.out, "The score allows for {rack} left on {who} rack.")?;
            }
        }
        let verdict = match self.game.lead(self.person) {
            0 => "It is a tie.".into(),
            lead @ 1.. => format!("You win by {lead}."),
            lead => format!("{} wins by {}.", self.name, -lead),
        };
        Ok(writeln!(self.out, "{verdict}")?)
    }
}
