//! `ruminate run`.

use std::path::{Path, PathBuf};

use cpu_time::ProcessTime;
use serde::Serialize;

use super::Status;
use super::console::{self, Output};
use super::options::LoadOptions;
use crate::{Agent, Diagnostic, Event, EventKind, Fact, LoadError, MemoryFile, Program, Stop, text};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The `.rules` or `.soar` files of one program
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The seed of all random draws
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    load: LoadOptions,

    /// Tell what happens, on standard error
    #[arg(long)]
    trace: bool,

    /// Show firings, matches and time by rule, on standard error
    #[arg(long)]
    profile: bool,

    /// Learn from neither episodes nor subgoals
    #[arg(long)]
    no_learn: bool,

    /// Repeat a sweep's Nth trial, whose seed is given: go through the trials before it in silence
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    #[arg(conflicts_with = "memory")]
    trial: u32,

    /// Write the rules learned in this run to a file, or add them to it if the program includes it
    #[arg(long, value_name = "FILE")]
    save_learned: Option<PathBuf>,

    /// Keep frames, episodes and learned rules in this SQLite file, from run to run
    #[arg(long, value_name = "FILE")]
    memory: Option<PathBuf>,

    /// Print one JSON object with the results, instead of the output
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Summary {
    stop: &'static str,
    decisions: u64,
    firings: u64,
    impasses: u64,
    learned: Vec<String>,
    output: Vec<String>,
    reports: Vec<Fact>,
    seconds: Seconds,
}

/// Processor time.
#[derive(Default, Serialize)]
struct Seconds {
    load: f64,
    run: f64,
}

pub(super) fn run(arguments: &Arguments) -> Status {
    let mut output = Output::new(arguments.trace);
    let mut summary = Summary { stop: "error", ..Summary::default() };
    let (agent, load_seconds) = timed(|| start(arguments));
    summary.seconds.load = load_seconds;
    let status = match agent {
        Ok((agent, memory)) => run_agent(agent, memory, arguments, &mut output, &mut summary),
        Err(error) => {
            console::show(error.diagnostics());
            super::examples::advise(&arguments.files);
            Status::Error
        }
    };
    if arguments.json {
        output.line(serde_json::to_string(&summary).unwrap_or_default());
    }
    first_failure(status, output.finish())
}

fn first_failure(first: Status, second: Status) -> Status {
    if first == Status::Success { second } else { first }
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = ProcessTime::try_now();
    let result = work();
    (result, start.and_then(|start| start.try_elapsed()).map_or(0.0, |elapsed| elapsed.as_secs_f64()))
}

fn start(arguments: &Arguments) -> Result<(Agent, Option<MemoryFile>), LoadError> {
    if let Some(path) = &arguments.save_learned {
        text::check_writable(path).map_err(Diagnostic::error)?;
        text::check_distinct(path, &arguments.load.data_paths()).map_err(Diagnostic::error)?;
    }
    let mut builder = arguments.load.builder(&arguments.files);
    builder.has_more_frames = arguments.memory.as_deref().is_some_and(Path::exists);
    let program = builder.build()?;
    console::show(program.warnings());
    let mut agent = match earlier_trials(&program, arguments) {
        None => program.into_agent(arguments.seed),
        earlier => program.agent_after(earlier, arguments.seed),
    };
    agent.set_learning(!arguments.no_learn);
    if arguments.profile {
        agent.start_profiling();
    }
    let memory = arguments.memory.as_ref().map(|path| open_memory(path, &mut agent, arguments)).transpose();
    let memory = memory.map_err(Diagnostic::error)?;
    agent.interrupt_when(console::interrupt_flag());
    Ok((agent, memory))
}

/// The agent at the end of the trial before `--trial`. Each trial's seed is one more than the last one's.
fn earlier_trials(program: &Program, arguments: &Arguments) -> Option<Agent> {
    (1..arguments.trial).rev().fold(None, |earlier, back| {
        let mut agent = program.agent_after(earlier, arguments.seed.wrapping_sub(back.into()));
        agent.set_learning(!arguments.no_learn);
        agent.run();
        Some(agent)
    })
}

fn open_memory(path: &Path, agent: &mut Agent, arguments: &Arguments) -> Result<MemoryFile, String> {
    let memory = MemoryFile::open(path, agent).map_err(|error| error.to_string())?;
    arguments.save_learned.iter().try_for_each(|learned| text::check_distinct(learned, &[path]))?;
    console::show(memory.warnings());
    Ok(memory)
}

fn run_agent(
    mut agent: Agent,
    memory: Option<MemoryFile>,
    arguments: &Arguments,
    output: &mut Output,
    summary: &mut Summary,
) -> Status {
    let (stop, run_seconds) = timed(|| drive(&mut agent, arguments, output));
    // So that what was printed comes before the error where both streams go to one place.
    output.flush();
    console::show(stop.diagnostic());
    let counts = agent.counts();
    (summary.stop, summary.seconds.run) = (stop.name(), run_seconds);
    (summary.decisions, summary.firings, summary.impasses) = (counts.decisions, counts.firings, counts.impasses);
    (summary.output, summary.reports) = (agent.take_output(), agent.take_reports());
    if arguments.trace {
        console::note(format_args!("{:<8} {}", "stop", stop.name()));
    }
    if arguments.profile {
        let profile = agent.profile();
        console::note(format_args!("{profile}\n"));
        console::show(profile.rules.iter().filter_map(|cost| cost.explosion.as_ref()).take(5));
    }
    if arguments.json || arguments.save_learned.is_some() {
        summary.learned = agent.learned().into_iter().map(|rule| rule.source).collect();
    }
    let saved =
        arguments.save_learned.as_ref().map_or(Status::Success, |path| save_learned(path, &agent, &summary.learned));
    let remembered = memory.map_or(Ok(()), |mut memory| memory.save(&agent).map_err(|error| error.to_string()));
    let saved = first_failure(remembered.map_or_else(console::fail, |()| Status::Success), saved);
    // The process is about to end, and freeing a large memory piece by piece takes a while.
    std::mem::forget(agent);
    first_failure(if output.has_failed() { Status::Success } else { Status::of(&stop) }, saved)
}

/// Runs the agent, showing what it does as it goes. It stops early if nobody is reading.
fn drive(agent: &mut Agent, arguments: &Arguments, output: &mut Output) -> Stop {
    if arguments.trace {
        agent.engine.outbox.events = Some(Vec::new());
    }
    loop {
        let stop = agent.step();
        for event in agent.engine.outbox.events.iter_mut().flat_map(|events| events.drain(..)) {
            match &event.kind {
                EventKind::Printed { line } if !arguments.json => output.line(line),
                EventKind::Reported { row } if !arguments.json => output.line(row),
                _ => console::note(indented(&event)),
            }
        }
        if !(arguments.json || (agent.output().is_empty() && agent.reports().is_empty())) {
            agent
                .engine
                .outbox
                .take_in_order()
                .into_iter()
                .filter(|_| !arguments.trace)
                .for_each(|line| output.line(line));
        }
        if let Some(stop) = stop.or(output.has_failed().then_some(Stop::Interrupted)) {
            return stop;
        }
    }
}

/// An event as a line of the trace.
pub(super) fn indented(event: &Event) -> String {
    let margin = "| ".repeat(event.level);
    format!("{margin}{}", event.to_string().replace('\n', &format!("\n{margin}")))
}

/// A file that is part of the program keeps what it has, so that runs can add to one file of learned rules.
fn save_learned(path: &Path, agent: &Agent, rules: &[String]) -> Status {
    let sources: Vec<&str> = agent.engine.environment.vocabulary.sources.names().collect();
    let is_loaded = text::check_distinct(path, &sources).is_err();
    if is_loaded && rules.is_empty() {
        return Status::Success;
    }
    let written = is_loaded.then(|| text::read(path, usize::MAX >> 1)).transpose().and_then(|kept| {
        let parts = kept.iter().chain(rules).map(|part| part.trim_end()).filter(|part| !part.is_empty());
        text::write(path, parts.map(|part| format!("{part}\n")).collect::<Vec<_>>().join("\n").as_bytes())
    });
    written.map_or_else(console::fail, |()| Status::Success)
}
