//! A line-up of batters drives a pitcher through a season: `cargo run --release --example season [SEED]`.
//!
//! Each batter has one weak pitch, and the plays are noisy. The pitcher starts with no episodes and learns from each
//! `outcome`. At mid-season one batter changes, and the rules about him have to go.

use std::collections::HashMap;
use std::error::Error;
use std::fmt::Write;
use std::sync::mpsc;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use ruminate::{Agent, EventKind, Fact, LoadError, Program, Stop};

/// At-bats in the season.
pub const AT_BATS: usize = 1200;
/// The at-bat before which Parra changes.
pub const CHANGE: usize = AT_BATS / 2;
/// The chance of an out with a batter's weak pitch, and with any other.
pub const CHANCES: (f64, f64) = (0.85, 0.2);

/// Name, hand and weak pitch. Only the first two are shown to the pitcher.
const LINE_UP: [(&str, &str, &str); 4] = [
    ("Parra", "left", "curveball"),
    ("Ortiz", "right", "fastball"),
    ("Lee", "left", "slider"),
    ("Sato", "right", "curveball"),
];
const PARRAS_NEW_WEAKNESS: &str = "fastball";

/// What happened in one at-bat.
pub struct AtBat {
    /// Who batted.
    pub batter: &'static str,
    /// Whether the pitch was his weak one.
    pub well_chosen: bool,
    /// Whether he was out.
    pub out: bool,
    /// The source of each rule that the play retired.
    pub retired: Vec<String>,
}

/// The pitcher's rules.
///
/// # Errors
/// If they do not load.
pub fn program() -> Result<Program, LoadError> {
    Program::builder().text("season.rules", include_str!("../rules/season.rules")).build()
}

/// Plays a season, and gives its at-bats and the source of the rules that are left.
///
/// # Errors
/// If the rules do not load, or stop for any reason but to wait for the next play.
pub fn season(seed: u64, learning: bool) -> Result<(Vec<AtBat>, Vec<String>), Box<dyn Error>> {
    let mut pitcher = program()?.agent(seed);
    pitcher.set_learning(learning);
    let at_bats = play(&mut pitcher, seed, AT_BATS)?;
    Ok((at_bats, pitcher.learned().into_iter().map(|rule| rule.source).collect()))
}

/// Plays the first so many at-bats of a season.
///
/// # Errors
/// If the rules stop for any reason but to wait for the next play.
pub fn play(pitcher: &mut Agent, seed: u64, count: usize) -> Result<Vec<AtBat>, Box<dyn Error>> {
    let (sender, events) = mpsc::channel();
    pitcher.subscribe(move |event| drop(sender.send(event.kind.clone())));
    let mut rules = HashMap::new();
    let mut luck = Xoshiro256PlusPlus::seed_from_u64(!seed);
    let mut at_bats = Vec::new();
    for (number, (batter, hand, weakness)) in LINE_UP.into_iter().cycle().take(count).enumerate() {
        let weakness = if batter == "Parra" && number >= CHANGE { PARRAS_NEW_WEAKNESS } else { weakness };
        let weather = if luck.random_bool(0.5) { "calm" } else { "windy" };
        pitcher.add_fact(&Fact::new("game").with("inning", luck.random_range(1..=9)).with("weather", weather))?;
        pitcher.add_fact(&Fact::new("batter").with("name", batter).with("hand", hand))?;
        expect_quiet(pitcher.run())?;

        let throw = pitcher.take_reports().pop().ok_or("the pitcher threw nothing")?;
        let well_chosen = throw.get("pitch") == Some(&weakness.into());
        let out = luck.random_bool(if well_chosen { CHANCES.0 } else { CHANCES.1 });

        pitcher.add_fact(&Fact::new("play").with("result", if out { "out" } else { "hit" }))?;
        expect_quiet(pitcher.run())?;
        let mut retired = Vec::new();
        for event in events.try_iter() {
            match event {
                EventKind::Learned { rule, source, .. } => drop(rules.insert(rule, source)),
                EventKind::Retired { rule, .. } => retired.extend(rules.remove(&rule)),
                _ => {}
            }
        }
        at_bats.push(AtBat { batter, well_chosen, out, retired });
    }
    Ok(at_bats)
}

fn expect_quiet(stop: Stop) -> Result<(), String> {
    if matches!(stop, Stop::Quiet) { Ok(()) } else { Err(format!("the pitcher stopped: {stop}")) }
}

/// The share of some at-bats that were outs.
pub fn out_rate(at_bats: &[AtBat]) -> f64 {
    at_bats.iter().filter(|at_bat| at_bat.out).count() as f64 / at_bats.len() as f64
}

/// The learning curve of one season.
///
/// # Errors
/// If the season cannot be played.
pub fn report(seed: u64) -> Result<String, Box<dyn Error>> {
    const ROW: usize = 100;
    let mut text = String::new();
    let (learner, rules) = season(seed, true)?;
    let (guesser, _) = season(seed, false)?;

    writeln!(text, "{:>9}  {:>8}  {:>8}  {:>7}", "at-bats", "guessing", "learning", "retired")?;
    for (row, (learned, guessed)) in learner.chunks(ROW).zip(guesser.chunks(ROW)).enumerate() {
        if row * ROW == CHANGE {
            writeln!(text, "-- Parra learns to hit the curveball, and starts to miss the {PARRAS_NEW_WEAKNESS} --")?;
        }
        let (with, without) = (100.0 * out_rate(learned), 100.0 * out_rate(guessed));
        let retired: usize = learned.iter().map(|at_bat| at_bat.retired.len()).sum();
        let (span, bar) = (format!("{}-{}", row * ROW + 1, (row + 1) * ROW), "#".repeat(with as usize / 3));
        writeln!(text, "{span:>9}  {without:>7.0}%  {with:>7.0}%  {retired:>7}  {bar}")?;
    }
    writeln!(text, "\nThe figures are outs. A pitcher who knew every weakness would get {:.0}%.", 100.0 * CHANCES.0)?;

    let since = learner.iter().enumerate().skip(CHANGE).filter(|(_, at_bat)| at_bat.batter == "Parra");
    if let Some((number, rule)) = since.filter_map(|(number, at_bat)| Some((number, at_bat.retired.first()?))).next() {
        writeln!(text, "\nRetired at at-bat {}:\n{rule}", number + 1)?;
    }
    let right = learner[AT_BATS - ROW..].iter().filter(|at_bat| at_bat.well_chosen).count();
    writeln!(text, "\n{} rules are left, and {right} of the last {ROW} pitches were the right one.", rules.len())?;
    Ok(text)
}

/// Prints the report.
///
/// # Errors
/// If the seed is not a number, or the season cannot be played.
pub fn main() -> Result<(), Box<dyn Error>> {
    let seed = std::env::args().nth(1).map_or(Ok(1), |seed| seed.parse()).map_err(|_| "usage: season [SEED]")?;
    print!("{}", report(seed)?);
    Ok(())
}
