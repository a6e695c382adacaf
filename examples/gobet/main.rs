//! Reproduces Figures 3 to 5 of Gobet (1997) from `rules/search.rules`, and compares the results with the paper's.
//!
//! ```text
//! cargo run --release --example gobet [FOLDER]
//! ```
//!
//! The figures go to `docs/figures`, or to the folder given. It fails if a result is outside its tolerance.

mod comparison;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use ruminate::Program;
use ruminate::experiment::{Axis, Curve, Format, Plot, Query, Summary, Sweep};

use comparison::Comparison;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const MODEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/rules/search.rules");
const PAPER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/gobet/paper.csv");
const FIGURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/figures");

const SIZES: [i32; 8] = [0, 1000, 5000, 10_000, 30_000, 60_000, 100_000, 150_000];
const FINER_SIZES: [i32; 13] =
    [1000, 2000, 5000, 10_000, 20_000, 30_000, 40_000, 50_000, 60_000, 80_000, 100_000, 120_000, 150_000];

fn main() -> ExitCode {
    let folder = std::env::args_os().nth(1).map_or_else(|| FIGURES.into(), PathBuf::from);
    if folder.to_string_lossy().starts_with('-') {
        eprintln!("usage: gobet [FOLDER]");
        return ExitCode::from(2);
    }
    match reproduce(&folder) {
        Ok(comparison) => {
            println!("{comparison}\nThe figures are in {}.", folder.display());
            if comparison.holds() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn reproduce(folder: &Path) -> Outcome<Comparison> {
    fs::create_dir_all(folder)?;
    let scratch = tempfile::tempdir()?;
    let mut comparison = Comparison::default();
    let episodes = [simulate(&SIZES, 10_000, 0, scratch.path())?];
    let by_size = || Query::new().by("chunks");

    let curves = [
        ("3a", by_size().mean("depth"), "Mean depth of search (plies)"),
        ("3b", by_size().ratio("rate=60*depth/seconds".parse()?), "Rate of search (plies a minute)"),
        ("3c", by_size().mean("fuzziness"), "Fuzziness at the end of an episode"),
    ];
    for (figure, query, label) in curves {
        let summary = query.read(&episodes)?;
        draw(Plot::lines().fit(Curve::Power).reference(PAPER).y_label(label), &summary, folder, figure)?;
        comparison.curve(figure, &summary)?;
    }

    let mut sources = by_size();
    for source in ["heuristic", "chunk", "template"] {
        sources = sources.ratio(format!("{source}=by-{source}/depth").parse()?);
    }
    let sources = sources.read(&episodes)?;
    draw(Plot::stacked().y_label("Share of plies, by source"), &sources, folder, "4a")?;
    comparison.sources(&sources)?;

    let stops = by_size().share("stop").read(&episodes)?;
    draw(Plot::stacked().reference(PAPER).y_label("Share of episodes"), &stops, folder, "4b")?;
    comparison.stops(&stops)?;

    let samples = (1..=5).map(|seed| simulate(&FINER_SIZES, 50, seed, scratch.path())).collect::<Outcome<Vec<_>>>()?;
    let samples = by_size().by("file").mean("depth").read(&samples)?;
    draw(Plot::lines().panels(true).reference(PAPER).y_label("Depth (plies)"), &samples, folder, "5")?;
    comparison.small_samples(&samples)?;

    let means = ["depth", "seconds", "fuzziness", "by-heuristic", "by-chunk", "by-template"];
    comparison.exact_solution(&means.into_iter().fold(by_size(), Query::mean).share("stop").read(&episodes)?)?;
    Ok(comparison)
}

/// Runs this many episodes for each size of net, and returns the file of their rows.
fn simulate(sizes: &[i32], episodes: u64, seed: u64, folder: &Path) -> Outcome<PathBuf> {
    let rows = folder.join(format!("Simulation {seed}.csv"));
    let sweep = Sweep::new(Program::builder().file(MODEL)).vary(Axis::new("chunks", sizes.iter().copied()));
    match sweep.runs(episodes).seed(seed).plan()?.save(&rows, Format::Csv)?.first_failure {
        Some(failure) => Err(failure.cause.into()),
        None => Ok(rows),
    }
}

fn draw(plot: Plot, summary: &Summary, folder: &Path, figure: &str) -> Outcome {
    let svg = plot.x_label("Number of chunks").draw(summary)?.svg;
    Ok(fs::write(folder.join(format!("search-{figure}.svg")), svg)?)
}
