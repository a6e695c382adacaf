//! Learning from subgoals changes no result: a property test on programs generated from the whole grammar.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `RUMINATE_FIRST_SEED` | the seed of the first program, 0 unless set |
//! | `RUMINATE_PROGRAMS` | how many programs to try |
//! | `RUMINATE_KEEP_GOING` | if set, lists every seed that fails, and shrinks none |
//!
//! `cargo test --test suite learning -- --nocapture` prints the tally.

pub mod generate;
mod observe;
mod scenario;
mod shrink;
mod tally;
mod trial;

use std::env;

use rayon::prelude::*;

use observe::Learning;
use tally::Tally;

const PROGRAMS: u64 = 400;

/// How many programs are tried side by side before their verdicts are read.
const BATCH: usize = 50;

fn setting(name: &str) -> Option<u64> {
    let text = env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

/// Each of these aims at one way in which a chunk could be wrong, and that the generator seldom finds.
#[test]
fn learning_changes_no_result_of_the_programs_that_lay_traps() {
    let paths = crate::support::files_in("tests/fixtures/learning", "rules");
    assert!(!paths.is_empty());
    for path in paths {
        let source = std::fs::read_to_string(&path).unwrap();
        let run = |chunks: &str, learning| observe::run(&source, chunks, learning, 0).ok().expect("it runs");
        let (reference, learner) = (run("", Learning::Reference), run("", Learning::On));
        let chunks: String = learner.chunks.iter().map(|chunk| format!("{}\n", chunk.source)).collect();
        for results in [learner.results, run(&chunks, Learning::On).results] {
            assert_eq!(results, reference.results, "{}", path.display());
        }
    }
}

#[test]
fn learning_from_subgoals_changes_no_result() {
    let first = setting("RUMINATE_FIRST_SEED").unwrap_or(0);
    let seeds: Vec<u64> = (first..first + setting("RUMINATE_PROGRAMS").unwrap_or(PROGRAMS)).collect();
    let keeps_going = env::var_os("RUMINATE_KEEP_GOING").is_some();

    let mut tally = Tally::default();
    for batch in seeds.chunks(BATCH) {
        let verdicts: Vec<_> = batch.par_iter().map(|&seed| trial::judge(&generate::scenario(seed))).collect();
        for (&seed, verdict) in batch.iter().zip(verdicts) {
            tally.count(&verdict);
            let Some(fault) = verdict.fault() else { continue };
            if keeps_going {
                println!("seed {seed}: {}", fault.summary());
            } else {
                let (scenario, fault) = shrink::shrink(generate::scenario(seed), fault.clone());
                panic!("{tally}\nseed {seed}, shrunk:\n\n{}", fault.account(&scenario));
            }
        }
    }
    println!("{tally}");
    assert_eq!(tally.failed(), 0, "{tally}");
    if seeds.len() as u64 >= PROGRAMS {
        tally.assert_that_learning_was_tested();
    }
}
