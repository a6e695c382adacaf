//! One model under test, and the runs that its `# test:` comments ask for.

use std::path::{Path, PathBuf};

use clap::Parser;
use ruminate::{Agent, Limits, Program, Stop, files};

use super::{Arguments, chunking};
use crate::cli::answers::Answers;
use crate::cli::options::AgentOptions;

/// What follows `# test:`.
#[derive(Parser)]
#[command(name = "# test:", no_binary_name = true, disable_help_flag = true)]
struct Case {
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    agent: AgentOptions,
}

pub(super) enum Outcome {
    Ran { text: String, has_fired: bool },
    Skipped(String),
    Broken(String),
    ChangedByChunks { without: String, with: String },
}

pub(super) struct Model {
    pub path: PathBuf,
    pub outcome: Outcome,
    /// The other files that it loads, by their real paths.
    pub parts: Vec<PathBuf>,
    /// Whether a snapshot or a `# test:` comment shows that it is meant to be tested.
    is_declared: bool,
}

impl Model {
    pub fn run(path: PathBuf, arguments: &Arguments) -> Self {
        let mut model = Self { path, outcome: Outcome::Skipped(String::new()), parts: Vec::new(), is_declared: false };
        model.outcome = model.run_cases(arguments).unwrap_or_else(Outcome::Broken);
        let own = model.path.canonicalize().ok();
        model.parts.retain(|part| Some(part) != own.as_ref());
        model
    }

    /// A Soar agent's keeps its `.soar`, so that it cannot clash with that of a translation beside it.
    pub fn snapshot_path(&self) -> PathBuf {
        match self.path.extension() {
            Some(ending) if ending == "rules" => self.path.with_extension("snapshot"),
            _ => self.path.with_added_extension("snapshot"),
        }
    }

    /// Whether it does nothing on its own, as a library of rules would not.
    pub fn may_be_part(&self) -> bool {
        !self.is_declared && matches!(self.outcome, Outcome::Broken(_) | Outcome::Ran { has_fired: false, .. })
    }

    fn run_cases(&mut self, arguments: &Arguments) -> Result<Outcome, String> {
        let encoding = arguments.text.encoding;
        let source =
            files::read(&self.path, encoding, Limits::default().file_size).map_err(|error| error.to_string())?.text;
        let mut cases: Vec<&str> = source.lines().filter_map(directive).collect();
        self.is_declared = !cases.is_empty() || self.snapshot_path().exists();
        if cases.iter().any(|case| case.split([' ', ',', ':', ';']).next() == Some("none")) {
            return Ok(Outcome::Skipped("it says `# test: none`".to_owned()));
        }
        let has_headings = !cases.is_empty();
        if !has_headings {
            cases.push("");
        }
        let (mut runs, mut has_fired) = (Vec::new(), false);
        for line in cases {
            let mut case = parse(line)?;
            case.agent.load.conventions.fall_back_on(encoding);
            let program = self.load(&case)?;
            if let Some(reason) = why_untestable(&program).filter(|_| !self.is_declared) {
                return Ok(Outcome::Skipped(reason));
            }
            let own = case.agent.answers.as_ref().map(|file| self.path.with_file_name("").join(file));
            let answers = own.as_ref().or(arguments.answers.as_ref()).map(|file| Answers::read(file, &case.agent.load));
            let answers = answers.transpose().map_err(|error| error.to_string())?;
            let (mut with_chunks, mut is_unanswered) = (None, false);
            let text = program.snapshot_with(case.agent.seed, |agent| {
                agent.set_learning(!case.agent.no_learn);
                let stop = run(agent, answers.clone());
                is_unanswered |= matches!(stop, Stop::Question(_));
                has_fired |= agent.counts().firings > 0;
                with_chunks
                    .get_or_insert_with(|| agent.has_chunks().then(|| chunking::results(agent, &stop)).flatten());
                stop
            });
            if is_unanswered {
                let reason = "it asks questions, so it needs `--answers FILE`, here or after `# test:`".to_owned();
                return if self.is_declared { Err(reason) } else { Ok(Outcome::Skipped(reason)) };
            }
            if let Some(with) = with_chunks.flatten() {
                let mut agent = program.agent(case.agent.seed);
                agent.set_learning(!case.agent.no_learn);
                agent.set_chunking(false);
                let stop = run(&mut agent, answers);
                if let Some(without) = chunking::results(&agent, &stop).filter(|without| *without != with) {
                    return Ok(Outcome::ChangedByChunks { without, with });
                }
            }
            runs.push(if has_headings { format!("{}\n\n{text}", format!("# test: {line}").trim_end()) } else { text });
        }
        Ok(Outcome::Ran { text: runs.join("\n"), has_fired })
    }

    fn load(&mut self, case: &Case) -> Result<Program, String> {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        let files: Vec<_> =
            std::iter::once(self.path.clone()).chain(case.files.iter().map(|file| folder.join(file))).collect();
        let program = case.agent.load.builder_in(folder, &files).build().map_err(|error| error.to_string())?;
        self.parts.extend(program.sources().filter_map(|path| path.canonicalize().ok()));
        Ok(program)
    }
}

/// The questions and their answers become part of the output.
fn run(agent: &mut Agent, mut answers: Option<Answers>) -> Stop {
    agent.echo_answers(true);
    loop {
        match (agent.run(), &mut answers) {
            (Stop::Question(cause), Some(answers)) => {
                if answers.give(agent).is_none() {
                    return answers.ran_out(cause);
                }
            }
            (stop, _) => return stop,
        }
    }
}

fn directive(line: &str) -> Option<&str> {
    Some(line.strip_prefix('#')?.trim_start().strip_prefix("test:")?.trim())
}

fn parse(line: &str) -> Result<Case, String> {
    let words =
        shlex::split(line).ok_or_else(|| format!("error: `# test: {line}` has a quote that is never closed"))?;
    Case::try_parse_from(words).map_err(|error| format!("in `# test: {line}`\n{}", error.to_string().trim_end()))
}

fn why_untestable(program: &Program) -> Option<String> {
    match program.missing_functions().next() {
        Some(name) => Some(format!("it needs a host program, for `input fn {name}`")),
        None => program.rule_names().next().is_none().then(|| "it has no rules".to_owned()),
    }
}
