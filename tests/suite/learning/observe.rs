//! Runs a program, and writes down all that learning from subgoals must leave as it is.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;

use ruminate::{Agent, EventKind, LearnedRule, Limits, Program, Stop};

#[derive(Clone, Copy, PartialEq)]
pub enum Learning {
    /// The run that the others are held to. Its limits are tight, so that a program that runs away costs little.
    Reference,
    /// Chunks that were loaded act, and no more are learned.
    Frozen,
    On,
}

pub enum Mishap {
    DoesNotLoad(String),
    Panicked(String),
}

pub struct Run {
    /// One line for each thing asked, printed, reported, left or remembered, and for the stop.
    pub results: Vec<String>,
    pub chunks: Vec<LearnedRule>,
    pub impasses: u64,
    pub stop: Stop,
}

/// The chunks are a source of their own, so that messages give the same lines of the program with and without them.
pub fn run(source: &str, chunks: &str, learning: Learning, seed: u64) -> Result<Run, Mishap> {
    let attempt = || {
        let setting = if learning == Learning::On { "" } else { "learn from episodes" };
        let program = Program::builder()
            .text("program.rules", source)
            .text("chunks.rules", format!("{chunks}{setting}"))
            .build()
            .map_err(|error| Mishap::DoesNotLoad(error.to_string()))?;
        let mut agent = program.into_agent(seed);
        limit(agent.limits_mut(), learning);
        Ok(finish(agent, source))
    };
    panic::catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        Err(Mishap::Panicked(message.unwrap_or_default().to_owned()))
    })
}

/// Learning may change how much a run needs, so the other runs get far more room than the reference.
fn limit(limits: &mut Limits, learning: Learning) {
    let room = if learning == Learning::Reference { 1 } else { 10 };
    limits.cycles = 300 * room as u64;
    limits.goal_depth = 6 * room;
    limits.facts = 600 * room;
    limits.matches = 5_000 * room * room;
    limits.work = 50_000 * (room * room) as u64;
}

fn finish(mut agent: Agent, source: &str) -> Run {
    // Only events say how reports fall between printed lines. Other programs run unobserved, as they do by default.
    let (sender, receiver) = mpsc::channel();
    if source.contains("report ") {
        agent.subscribe(move |event| match &event.kind {
            EventKind::Printed { .. } => sender.send("a line").unwrap(),
            EventKind::Reported { .. } => sender.send("a report").unwrap(),
            _ => {}
        });
    }
    let (stop, mut results) = crate::support::run_answering(&mut agent);
    let (chunks, other_rules): (Vec<_>, Vec<_>) = agent.learned().into_iter().partition(|rule| rule.is_chunk);

    results.extend(agent.output().iter().map(|line| format!("printed: {line}")));
    results.extend(agent.reports().iter().map(|row| format!("reported: {row}")));
    results.push(format!("stop: {stop}"));
    results.extend(agent.facts().iter().map(|fact| format!("fact: {fact}")));
    results.extend(agent.frames().iter().map(|frame| format!("frame: {frame}")));
    results.extend(agent.episodes().map(|episode| format!("episode: {episode}")));
    results.extend(agent.weights().iter().map(|weight| format!("weight: {weight}")));
    results.extend(other_rules.iter().map(|rule| format!("learned: {}", rule.source)));
    results.push(format!("order of output: {}", receiver.try_iter().collect::<Vec<_>>().join(", ")));
    Run { results, chunks, impasses: agent.counts().impasses, stop }
}

/// The first name after `from` in the rule's heading.
pub fn origin(rule: &LearnedRule) -> Option<&str> {
    let heading = rule.source.lines().find(|line| line.starts_with("rule "))?;
    let (_, origins) = heading.split_once(" from ")?;
    origins.split([' ', ',']).next()
}
