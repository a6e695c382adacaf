//! These run on a made-up language, but for those in `reference`.

mod commands;
mod game;
mod players;
mod reference;
mod search;

use std::sync::{Arc, LazyLock};

use clap::Parser;
use rand::RngExt;

use crate::commands::Arguments;
use crate::game::lexicon::Lexicon;
use crate::game::state::{Game, stream};
use crate::game::tiles::{BLANK, COUNTS, spell, spread_out};
use crate::search::Knowledge;
use crate::search::leaves::Leaves;

/// Random words with the letter frequencies of the tiles, and about as many short ones as English has.
static WORDS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let letters: Vec<_> = spread_out(&COUNTS).into_iter().filter(|&tile| tile != BLANK).map(spell).collect();
    let mut random = stream(0, 0);
    let lengths = [(2, 120), (3, 900), (4, 2000), (5, 2000), (6, 1500), (7, 1500), (8, 1000)];
    let lengths = lengths.into_iter().flat_map(|(length, count)| std::iter::repeat_n(length, count));
    lengths.map(|length| (0..length).map(|_| letters[random.random_range(0..letters.len())]).collect()).collect()
});

static MADE_UP: LazyLock<Arc<Knowledge>> = LazyLock::new(|| knowing(&WORDS.join("\n")));

fn knowing(words: &str) -> Arc<Knowledge> {
    let lexicon = Lexicon::parse(&words.replace(' ', "\n")).unwrap();
    Arc::new(Knowledge { lexicon, leaves: Leaves::shipped().unwrap() })
}

/// A game in the made-up language, as it stands before each turn.
fn turns(seed: u64) -> impl Iterator<Item = Game> {
    std::iter::successors(Some(Game::new(stream(seed, 0))), |game| {
        let mut next = game.clone();
        next.play(&MADE_UP.greedy(&game.board, game.rack(), game.bag.len()).0, &MADE_UP.lexicon);
        (!next.is_over).then_some(next)
    })
}

/// A board that is empty but for its middle row.
fn middle_row(row: &str) -> String {
    format!("{0}{row}{1}", "15/".repeat(7), "/15".repeat(7))
}

/// What a command line prints, or its error.
fn run(arguments: &[&str], input: &str) -> Result<String, String> {
    let mut out = Vec::new();
    let arguments =
        Arguments::try_parse_from(["crossword"].iter().chain(arguments)).map_err(|error| error.to_string())?;
    arguments.run(&mut input.as_bytes(), &mut out).map_err(|error| error.to_string())?;
    Ok(String::from_utf8(out).unwrap())
}

fn file(contents: impl AsRef<[u8]>) -> tempfile::TempPath {
    let path = tempfile::Builder::new().suffix(".rules").tempfile().unwrap().into_temp_path();
    std::fs::write(&path, contents).unwrap();
    path
}

fn json_lines(text: &str) -> Vec<serde_json::Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
