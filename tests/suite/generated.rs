//! The engine on generated programs of both languages, and on mutated Soar agents.
//!
//! None may panic or hang, a run must be the same when it is traced or formatted, and what it learns must load again.
//! `RUMINATE_SEEDS=1000..9000` tries others.

use std::collections::HashMap;
use std::ops::Range;
use std::panic::catch_unwind;

use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};
use ruminate::{Counts, Limits, LoadError, Program, Stop, format_source};

use crate::support::{in_repository, run_answering};

fn pick<'a, T>(options: &'a [T], random: &mut Random) -> &'a T {
    &options[random.random_range(0..options.len() as u32) as usize]
}

struct Grammar(HashMap<&'static str, Vec<&'static str>>);

impl Grammar {
    fn new(text: &'static str) -> Self {
        let definitions = text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(" = "));
        Self(definitions.map(|(name, alternatives)| (name, alternatives.split(" | ").collect())).collect())
    }

    /// `@id` gives a number that differs each time.
    fn expand(&self, name: &str, random: &mut Random, text: &mut String) {
        if name == "id" {
            return text.push_str(&text.len().to_string());
        }
        let mut pieces = pick(&self.0[name], random).split('@');
        text.extend(pieces.next());
        for piece in pieces {
            let end = piece.find(|letter: char| !letter.is_ascii_lowercase() && letter != '-').unwrap_or(piece.len());
            self.expand(&piece[..end], random, text);
            text.push_str(&piece[end..]);
        }
    }

    /// One declaration a line, without those that are refused.
    fn program(&self, file: &str, random: &mut Random) -> String {
        let mut text = String::new();
        self.expand("program", random, &mut text);
        text.split(';').map(str::trim).filter(|line| load(file, &[line]).is_ok()).collect::<Vec<_>>().join("\n")
    }
}

fn load(file: &str, texts: &[&str]) -> Result<Program, LoadError> {
    let mut limits = Limits::default();
    (limits.cycles, limits.facts, limits.matches, limits.goal_depth) = (20, 200, 600, 4);
    limits.string_length = 200;
    let texts = texts.iter().enumerate();
    texts
        .fold(Program::builder().limits(limits), |all, (place, &text)| all.text(format!("{place}{file}"), text))
        .build()
}

#[derive(Debug, PartialEq)]
struct Run {
    stops: Vec<String>,
    counts: Counts,
    output: Vec<String>,
    facts: Vec<String>,
    learned: Vec<String>,
}

/// It goes on after the first few errors, as a host may.
fn run(program: &Program, is_traced: bool) -> Run {
    let (mut agent, mut stops) = (program.agent(1), Vec::new());
    if is_traced {
        agent.subscribe(|event| _ = event.to_string());
    }
    for _ in 0..4 {
        let (stop, asked) = run_answering(&mut agent);
        stops.extend(asked);
        stops.extend(stop.to_string().lines().next().map(str::to_owned));
        if !matches!(stop, Stop::Error(_)) {
            break;
        }
    }
    let facts = agent.facts().iter().map(ToString::to_string).collect();
    let learned = agent.learned().into_iter().map(|rule| rule.source).collect();
    Run { stops, counts: agent.counts(), output: agent.take_output(), facts, learned }
}

/// The counts of decisions and of learned rules, or what went wrong.
fn examine(file: &str, text: &str) -> Result<(u64, usize), String> {
    let checks = || {
        let Ok(program) = load(file, &[text]) else { return Ok((0, 0)) };
        let formatted = (file == ".rules").then(|| load(file, &[&format_source(text).unwrap()]).unwrap());
        let (plain, traced) = (run(&program, false), run(formatted.as_ref().unwrap_or(&program), true));
        if plain != traced {
            return Err(format!("two runs differ:\n{plain:?}\n{traced:?}"));
        }
        if !plain.learned.is_empty() {
            let learned = plain.learned.join("\n");
            run(&load(file, &[text, &learned]).map_err(|error| format!("it does not reload: {error}"))?, false);
        }
        Ok((plain.counts.decisions, plain.learned.len()))
    };
    catch_unwind(checks).unwrap_or_else(|_| Err("it panicked".to_owned()))
}

/// The program without the lines that its fault does not need.
fn shrink(file: &str, text: &str) -> String {
    let mut lines: Vec<_> = text.lines().collect();
    for place in (0..lines.len()).rev() {
        let line = lines.remove(place);
        if examine(file, &lines.join("\n")).is_ok() {
            lines.insert(place, line);
        }
    }
    lines.join("\n")
}

fn try_programs(file: &str, usual_seeds: Range<u64>, make: impl Fn(&mut Random) -> String) {
    let chosen = std::env::var("RUMINATE_SEEDS").ok();
    let chosen = chosen.as_ref().and_then(|range| range.split_once(".."));
    let (mut decisions, mut learned, mut faults) = (0, 0, 0);
    for seed in chosen.map_or(usual_seeds, |(first, end)| first.parse().unwrap()..end.parse().unwrap()) {
        let text = make(&mut Random::seed_from_u64(seed));
        println!("seed {seed}");
        match examine(file, &text) {
            Ok(counts) => (decisions, learned) = (decisions + counts.0, learned + counts.1),
            Err(_) => {
                let small = shrink(file, &text);
                println!("FAULT at seed {seed}: {}\n{small}\n", examine(file, &small).unwrap_err());
                faults += 1;
            }
        }
    }
    println!("{decisions} decisions, {learned} rules learned");
    assert_eq!(faults, 0);
    assert!(decisions > 0 && learned > 0, "the programs do too little to test anything");
}

#[test]
fn rule_programs_run_cleanly() {
    let grammar = Grammar::new(include_str!("../fixtures/grammars/rules.txt"));
    try_programs(".rules", 0..40, |random| grammar.program(".rules", random));
}

#[test]
fn soar_agents_run_cleanly() {
    let grammar = Grammar::new(include_str!("../fixtures/grammars/soar.txt"));
    try_programs(".soar", 0..20, |random| grammar.program(".soar", random));
}

/// Joins two agents, and swaps some variables, attributes and preferences for others of their sort.
#[test]
fn mutated_soar_agents_run_cleanly() {
    let mut paths: Vec<_> = in_repository("tests/soar").read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "soar"));
    paths.sort();
    let agents: Vec<_> = paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let sort = |word: &str| match word.trim_end_matches([')', '}']) {
        "+" | "-" | "=" | ">" | "<" | "!" | "~" => Some(('+', word.len())),
        bare if bare.starts_with(['^', '<']) => bare.chars().next().zip(Some(word.len() - bare.len())),
        _ => None,
    };
    try_programs(".soar", 0..20, |random| {
        let text = format!("{}\n{}\nchunk always\n", pick(&agents, random), pick(&agents, random));
        let mut words: Vec<_> = text.split(' ').collect();
        let places: Vec<_> = (0..words.len()).filter(|&place| sort(words[place]).is_some()).collect();
        for _ in 0..4 {
            let place = *pick(&places, random);
            let others: Vec<_> = words.iter().copied().filter(|word| sort(word) == sort(words[place])).collect();
            let (original, other) = (words[place], *pick(&others, random));
            words[place] = other;
            if load(".soar", &[&words.join(" ")]).is_err() {
                words[place] = original;
            }
        }
        words.join(" ")
    });
}
