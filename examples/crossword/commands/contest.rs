//! `match`: many games between two players.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use clap::Args;
use indicatif::ProgressBar;
use rand::RngExt;
use serde_json::json;

use super::{Outcome, load_player};
use crate::game::state::{Game, stream};
use crate::player::Player;
use crate::search::Knowledge;

#[derive(Args)]
pub struct Match {
    /// The player whose results are given
    a: String,
    /// Its opponent
    b: String,
    /// Games in all; two make a pair
    #[arg(long, default_value_t = 100, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=100_000_000))]
    games: u64,
    /// The same seed gives the same games
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Print one object
    #[arg(long)]
    json: bool,
}

impl Match {
    pub fn run(&self, knowledge: &Arc<Knowledge>, out: &mut dyn Write) -> Outcome {
        load_player(&self.a, knowledge)?;
        load_player(&self.b, knowledge)?;
        let record = Record::of(&self.play_all(knowledge)?);
        let Record { wins, losses, ties, share, interval, mean_spread, spread_interval } = record;
        let Self { a, b, games, seed, .. } = self;
        if self.json {
            let object = json!({
                "a": a, "b": b, "games": games, "seed": seed, "wins": wins, "losses": losses, "ties": ties,
                "share": share, "interval": interval, "mean_spread": mean_spread, "spread_interval": spread_interval,
            });
            return Ok(writeln!(out, "{object}")?);
        }
        let [share, low, high] = [share, interval[0], interval[1]].map(|part| 100.0 * part);
        writeln!(out, "{a} against {b}: wins {wins}, losses {losses}, ties {ties}")?;
        writeln!(out, "{share:.1}% with a tie as half (95% interval {low:.1}% to {high:.1}%)")?;
        let range = spread_interval.map(|[low, high]| format!(" (95% interval {low:+.1} to {high:+.1})"));
        Ok(writeln!(out, "{mean_spread:+.1} points a game{}", range.unwrap_or_default())?)
    }

    /// A's final lead in each game, in order.
    fn play_all(&self, knowledge: &Arc<Knowledge>) -> Result<Vec<i32>, String> {
        let (next, progress) = (AtomicU64::new(0), ProgressBar::new(self.games));
        let work = || {
            let players = [Player::load(&self.a, knowledge)?, Player::load(&self.b, knowledge)?];
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let play = |number| {
                let lead = self.play(&players, number, knowledge);
                progress.inc(1);
                lead.map(|lead| (number, lead)).inspect_err(|_| next.store(self.games, Ordering::Relaxed))
            };
            numbers.take_while(|&number| number < self.games).map(play).collect::<Result<Vec<_>, String>>()
        };
        // These are not rayon's threads, which could take up a second game while the first waits for its simulation.
        let shares = std::thread::scope(|scope| {
            let workers: Vec<_> = (0..rayon::current_num_threads()).map(|_| scope.spawn(work)).collect();
            let join = |worker: std::thread::ScopedJoinHandle<'_, _>| worker.join().map_err(|_| "a game broke down")?;
            workers.into_iter().map(join).collect::<Result<Vec<_>, String>>()
        });
        progress.finish_and_clear();
        let mut leads = shares?.concat();
        leads.sort_unstable();
        Ok(leads.into_iter().map(|(_, lead)| lead).collect())
    }

    fn play(&self, players: &[Player; 2], number: u64, knowledge: &Knowledge) -> Result<i32, String> {
        let (pair, seat_of_a) = (number / 2, (number % 2) as usize);
        let mut game = Game::new(stream(self.seed, 2 * pair));
        let mut seeds = stream(self.seed, 2 * pair + 1);
        while !game.is_over {
            let chosen = players[game.mover ^ seat_of_a].choose(game.position(), seeds.random())?;
            game.play(&chosen, &knowledge.lexicon);
        }
        Ok(game.lead(seat_of_a))
    }
}

/// One player's results.
#[derive(Debug)]
pub struct Record {
    pub wins: usize,
    pub losses: usize,
    pub ties: usize,
    /// Of the games, with a tie as half a win.
    pub share: f64,
    /// For the share, at 95%.
    pub interval: [f64; 2],
    pub mean_spread: f64,
    /// At 95%, if the match was long enough.
    pub spread_interval: Option<[f64; 2]>,
}

impl Record {
    /// From the final lead in each game, with the games of a pair together.
    pub fn of(leads: &[i32]) -> Self {
        let count = |sign| leads.iter().filter(|lead| lead.signum() == sign).count();
        let games = leads.len() as f64;
        let mean_spread = leads.iter().copied().map(f64::from).sum::<f64>() / games;
        let share = won(leads) / games;
        let (interval, spread_interval) = (interval(leads), spread_interval(leads, mean_spread));
        Self { wins: count(1), losses: count(-1), ties: count(0), share, interval, mean_spread, spread_interval }
    }
}

fn won(leads: &[i32]) -> f64 {
    leads.iter().map(|lead| f64::from(lead.signum() + 1) / 2.0).sum()
}

/// The two games of a pair share their luck, so the pair is the unit. Two imaginary pairs won and two lost
/// keep the interval of a short or one-sided match from being too narrow.
fn interval(leads: &[i32]) -> [f64; 2] {
    let imaginary = [[1, 1], [1, 1], [-1, -1], [-1, -1]];
    let pairs = || leads.chunks(2).chain(imaginary.iter().map(|pair| pair.as_slice()));
    let games = pairs().map(<[i32]>::len).sum::<usize>() as f64;
    let share = pairs().map(won).sum::<f64>() / games;
    let squares: f64 = pairs().map(|pair| (won(pair) - share * pair.len() as f64).powi(2)).sum();
    let reach = 1.96 * squares.sqrt() / games;
    [(share - reach).max(0.0), (share + reach).min(1.0)]
}

/// The pair is the unit here too. With fewer than 30, their scatter is too uncertain for a normal interval.
fn spread_interval(leads: &[i32], mean: f64) -> Option<[f64; 2]> {
    let excess = |pair: &[i32]| pair.iter().map(|&lead| f64::from(lead) - mean).sum::<f64>();
    let squares: f64 = leads.chunks(2).map(|pair| excess(pair).powi(2)).sum();
    let reach = 1.96 * squares.sqrt() / leads.len() as f64;
    (leads.len() >= 60).then_some([mean - reach, mean + reach])
}
