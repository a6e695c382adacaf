//! The command line: the only code that prints.

mod check;
mod console;
mod experiment;
mod files;
mod fmt;
mod options;
mod paint;
mod repl;
mod run;
mod test;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::Stop;

/// A production-rule system that learns from its impasses.
#[derive(Parser)]
#[command(name = "ruminate", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run rule files, or a Soar agent
    Run(run::Arguments),
    /// Load files without running them, and report errors and likely mistakes
    Check(check::Arguments),
    /// Rewrite rule files in the standard layout
    Fmt(fmt::Arguments),
    /// Run, inspect, change and rewind an agent, and ask it why
    Repl(repl::Arguments),
    /// Compare each model's run, and what it learns, with the snapshot beside it
    Test(test::Arguments),
    #[command(flatten)]
    Experiment(experiment::Command),
}

/// An exit status. Clap gives 2 for wrong usage too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Success = 0,
    Error = 1,
    Usage = 2,
    Impasse = 3,
    Limit = 4,
    Interrupted = 130,
}

impl Status {
    fn of(stop: &Stop) -> Self {
        match stop {
            Stop::Halted | Stop::Quiet => Self::Success,
            Stop::Error(_) | Stop::Failed(_) => Self::Error,
            Stop::Impasse(_) => Self::Impasse,
            Stop::Limit(_) => Self::Limit,
            Stop::Interrupted => Self::Interrupted,
        }
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let status = match Arguments::parse().command {
        Command::Run(arguments) => run::run(&arguments),
        Command::Repl(arguments) => repl::repl(&arguments),
        Command::Test(arguments) => test::test(&arguments),
        Command::Check(arguments) => check::check(&arguments),
        Command::Experiment(command) => experiment::run(&command),
        Command::Fmt(arguments) => fmt::format(&arguments),
    };
    ExitCode::from(status as u8)
}
