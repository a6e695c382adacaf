//! A crossword-game player whose judgement is written in rules. See `docs/crossword.md`.
//!
//! `game` is the game, `search` is the heavy work, and `player` is where both meet the rule engine: start there.

mod commands;
mod game;
mod player;
mod search;
#[cfg(test)]
mod tests;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    match commands::Arguments::parse().run(&mut io::stdin().lock(), &mut io::stdout().lock()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::BrokenPipe) => ExitCode::SUCCESS,
        Err(error) => {
            let message = error.to_string();
            eprintln!("error: {}", message.strip_prefix("error: ").unwrap_or(&message));
            ExitCode::FAILURE
        }
    }
}
