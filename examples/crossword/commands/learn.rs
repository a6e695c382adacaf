//! `train` and `fit`: the numbers that come from self-play.

use std::io::Write;

use clap::Args;
use indicatif::ProgressBar;

use super::Outcome;
use crate::game::lexicon::Lexicon;
use crate::search::Knowledge;
use crate::search::fit::{TERMS, Weights, fit};
use crate::search::train::train;

#[derive(Args)]
pub struct Train {
    /// Games of self-play
    #[arg(long, default_value_t = 20_000, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    games: u64,
    /// The same seed and word list give the same table
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

impl Train {
    pub fn run(&self, lexicon: Lexicon, out: &mut dyn Write) -> Outcome {
        let words = lexicon.word_count();
        let progress = ProgressBar::new(self.games);
        let leaves = train(lexicon, self.games, self.seed, || progress.inc(1));
        progress.finish_and_clear();
        writeln!(out, "# Made by `crossword train --games {} --seed {}` from {words} words.", self.games, self.seed)?;
        writeln!(out, "# A leave is worth the terms of its tiles, pairs and threes (? is a blank), and of its shape")?;
        writeln!(out, "# (v for each vowel, c for each consonant, * for each blank).")?;
        Ok(write!(out, "{leaves}")?)
    }
}

#[derive(Args)]
pub struct Fit {
    /// Games of self-play
    #[arg(long, default_value_t = 1500, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=100_000))]
    games: u64,
    /// The same seed, word list and leave table give the same weights
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

impl Fit {
    pub fn run(&self, knowledge: &Knowledge, out: &mut dyn Write) -> Outcome {
        let progress = ProgressBar::new(self.games);
        let weights = fit(knowledge, self.games, self.seed, || progress.inc(1));
        progress.finish_and_clear();
        let Weights { points, variance } = weights?;
        writeln!(out, "{:<25} {:>8} {:>6} {:>9} {:>6}", "term", "points", "error", "variance", "error")?;
        for ((term, points), variance) in TERMS.iter().zip(points).zip(variance) {
            write!(out, "{term:<25} {:>8.3} {:>6.3}", points.weight, points.error)?;
            writeln!(out, " {:>9.1} {:>6.1}", variance.weight, variance.error)?;
        }
        Ok(())
    }
}
