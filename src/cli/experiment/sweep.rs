//! `sweep` and `merge`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, value_parser};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use ruminate::Datum;
use ruminate::experiment::{Axis, Error, Failure, Format, Merge, Plan, Shard, Sweep, Tally};

use super::counted;
use crate::cli::options::LoadOptions;
use crate::cli::{Status, console, load, signals};

#[derive(Args)]
pub(in crate::cli) struct SweepArguments {
    /// The `.rules` or `.soar` files of one program
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Values for a `param`: a list of values and ranges, like 1,2,5 or 1..10 or 0..1:0.25 or 1..1000:x10
    #[arg(long, value_name = "NAME=VALUES")]
    vary: Vec<Axis>,
    /// How often to run each combination of values
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u64).range(1..))]
    runs: u64,
    /// Make each run a series of trials that keep what was learned
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    trials: Option<u32>,
    /// Run with learning on, off, or `on,off` for both
    #[arg(long, value_name = "SETTINGS", value_delimiter = ',')]
    learning: Vec<Switch>,
    /// The same as `--learning off`
    #[arg(long, conflicts_with = "learning")]
    no_learn: bool,
    /// Add the columns decisions, impasses, firings and learned, as --trials and --learning do
    #[arg(long)]
    counts: bool,
    /// The base seed, from which each run's own is derived
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Give run N the same seed at all parameter values, so that their results differ less by chance
    #[arg(long)]
    same_seeds: bool,
    #[command(flatten)]
    out: Destination,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
    /// Do only part I of N, counted from 1; `ruminate merge` joins the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    load: LoadOptions,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Switch {
    On,
    Off,
}

#[derive(Args)]
#[group(multiple = false)]
struct Destination {
    /// Write the rows as CSV; `-` is standard output, the default
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write the rows as JSON Lines
    #[arg(long, value_name = "FILE")]
    jsonl: Option<PathBuf>,
}

impl Destination {
    /// `None` for standard output.
    fn path(&self) -> Option<&Path> {
        self.csv.as_deref().or(self.jsonl.as_deref()).filter(|&path| path != "-")
    }

    fn format(&self) -> Option<Format> {
        self.csv.as_ref().and(Some(Format::Csv)).or(self.jsonl.as_ref().and(Some(Format::JsonLines)))
    }
}

fn wrong_usage(message: impl Into<String>) -> Status {
    console::fail(message);
    Status::Usage
}

impl SweepArguments {
    pub fn run(&self) -> Result<Status, Error> {
        if self.shard.is_some() && self.out.path().is_none() {
            return Ok(wrong_usage("a shard must go to a file, so that it can be merged: give --csv or --jsonl"));
        }
        let plan = match self.sweep().plan() {
            Err(Error::Invalid(message)) => return Ok(wrong_usage(message)),
            Err(Error::Load(error)) => return Ok(load::refuse(&error, &self.files)),
            plan => plan?,
        };
        console::show(plan.warnings());
        let planned = plan.runs();
        let tally = self.execute(plan)?;
        self.tell(&tally, planned);
        Ok(match (tally.is_interrupted, tally.kept_old_table) {
            (true, _) => signals::status(),
            (false, true) => Status::Error,
            (false, false) => Status::Success,
        })
    }

    fn sweep(&self) -> Sweep {
        // A value that is set gets a column too, so that a row says all that it takes to repeat it.
        let fixed = self.load.set.iter().map(|(name, value)| Axis::new(name, [value.clone()]));
        let sweep =
            self.vary.iter().cloned().chain(fixed).fold(Sweep::new(self.load.builder(&self.files)), Sweep::vary);
        (self.trials.into_iter().fold(self.shard.into_iter().fold(sweep, Sweep::shard), Sweep::trials))
            .learning(self.learning.iter().map(|&switch| switch == Switch::On).chain(self.no_learn.then_some(false)))
            .counts(self.counts || self.trials.is_some() || !self.learning.is_empty() || self.no_learn)
            .runs(self.runs)
            .seed(self.seed)
            .same_seeds(self.same_seeds)
            .threads(self.threads.map_or(0, usize::from))
            .interrupt_when(signals::interrupt_flag())
    }

    fn execute(&self, mut plan: Plan) -> Result<Tally, Error> {
        let (path, format) = (self.out.path(), self.out.format().unwrap_or(Format::Csv));
        let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} runs, {eta} left");
        let bar = ProgressBar::new(plan.runs()).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        // Rows that go to the same terminal would tear the bar.
        if !bar.is_hidden() && (path.is_some() || !io::stdout().is_terminal()) {
            let bar = bar.clone();
            bar.tick();
            plan = plan.on_progress(move || bar.inc(1));
        }
        let tally = path.map_or_else(|| plan.write(io::stdout(), format), |path| plan.save(path, format));
        bar.finish_and_clear();
        tally
    }

    fn tell(&self, tally: &Tally, planned: u64) {
        let endings = tally.endings.iter().map(|(name, &count)| format!("{} {name}", HumanCount(count)));
        let endings = endings.collect::<Vec<_>>().join(", ");
        let (runs, rows) = (counted(tally.runs, "run"), counted(tally.rows, "row"));
        let trials = self.trials.map(|trials| format!(" of {}", counted(trials.into(), "trial"))).unwrap_or_default();
        if let Some(failure) = &tally.first_failure {
            console::show([&failure.cause]);
            console::note(format_args!(
                "That is the first run to end badly. To repeat it:\n  {}",
                self.replay(failure)
            ));
        }
        if tally.is_interrupted {
            console::note(format_args!("interrupted after {runs} of {}; kept {rows}", HumanCount(planned)));
        } else if tally.runs > 0 && (self.out.path().is_some() || tally.first_failure.is_some()) {
            console::note(format_args!("{runs}{trials}, {rows}: {endings}"));
        }
        if let Some(path) = self.out.path().filter(|_| tally.kept_old_table) {
            let rest = tally.set_aside.as_ref().map(|aside| format!("; this one's rows are in {}", aside.display()));
            console::note(format_args!("{} still holds the earlier sweep{}", path.display(), rest.unwrap_or_default()));
        }
    }

    /// The command that repeats a run, quoted for a POSIX shell.
    fn replay(&self, failure: &Failure) -> String {
        let mut words: Vec<_> = self.files.iter().map(|file| file.display().to_string()).collect();
        words.extend(self.load.words_without_set());
        for (name, value) in &failure.parameters {
            let plain = value.to_string();
            let value = if Datum::parse(&plain) == *value { plain } else { format!("\"{plain}\"") };
            words.extend(["--set".to_owned(), format!("{name}={value}")]);
        }
        words.extend(["--seed".to_owned(), failure.seed.to_string()]);
        if failure.trial > 1 {
            words.push(format!("--trial={}", failure.trial));
        }
        if !failure.learning {
            words.push("--no-learn".to_owned());
        }
        // The quoter would put every `=` in quotes, which only the first word of a command needs.
        let quoted = |word: &String| {
            let parts = word.split('=').map(|part| shlex::try_quote(part).unwrap_or_default());
            parts.collect::<Vec<_>>().join("=")
        };
        format!("ruminate run {} --trace", words.iter().map(quoted).collect::<Vec<_>>().join(" "))
    }
}

#[derive(Args)]
pub(in crate::cli) struct MergeArguments {
    /// The files that `sweep --shard` wrote, in any order, each with its receipt beside it
    #[arg(required = true, value_name = "SHARD")]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    out: Destination,
}

impl MergeArguments {
    pub fn run(&self) -> Result<Status, Error> {
        let merge = Merge::open(&self.shards)?;
        if self.out.format().is_some_and(|format| format != merge.format()) {
            let flag = if merge.format() == Format::Csv { "--csv" } else { "--jsonl" };
            return Ok(wrong_usage(format!("these shards were written with {flag}, so merge them with {flag}")));
        }
        self.out.path().map_or_else(|| merge.write(io::stdout()), |path| merge.save(path))?;
        Ok(Status::Success)
    }
}
