//! Holds the runs that learn, or that have chunks loaded, to a run that does neither.

use ruminate::{LearnedRule, Stop};
use similar::TextDiff;

use super::observe::{self, Learning, Mishap, Run};
use super::scenario::Scenario;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trial {
    /// The reference itself, which can only fail by a panic.
    WithoutLearning,
    WhileLearning,
    Reloaded,
    InAnotherWorld,
    AfterAnEdit,
}

#[derive(Clone)]
pub struct Fault {
    pub trial: Trial,
    difference: String,
    chunks: String,
}

pub enum Verdict {
    DoesNotLoad,
    ReachesALimit,
    Ran { progress: Progress, fault: Option<Fault> },
}

/// How much a program put learning to the test.
#[derive(Default)]
pub struct Progress {
    pub situations: usize,
    pub chunks: usize,
    pub impasses_without_learning: u64,
    pub impasses_while_learning: u64,
    pub impasses_reloaded: u64,
}

impl Verdict {
    pub fn fault(&self) -> Option<&Fault> {
        match self {
            Self::Ran { fault, .. } => fault.as_ref(),
            _ => None,
        }
    }
}

impl Fault {
    /// The trial and the first line that differs.
    pub fn summary(&self) -> String {
        let changed = self.difference.lines().find(|line| line.starts_with(['-', '+']));
        format!("{:?}: {}", self.trial, changed.or(self.difference.lines().next()).unwrap_or_default())
    }

    /// All that is needed to repeat the fault by hand.
    pub fn account(&self, scenario: &Scenario) -> String {
        let change = match (self.trial, &scenario.edit) {
            (Trial::InAnotherWorld, _) => {
                format!("# The other world:\nfacts {{ {} }}\n\n", scenario.other_world.join("  "))
            }
            (Trial::AfterAnEdit, Some(edit)) => format!("# The edit:\n{edit}\n\n"),
            _ => String::new(),
        };
        let Self { trial, difference, chunks } = self;
        let (source, seed) = (scenario.source(&scenario.world), scenario.seed);
        format!("{source}\n{change}# The chunks:\n{chunks}\n{trial:?}, with --seed {seed} (- is right):\n{difference}")
    }
}

pub fn judge(scenario: &Scenario) -> Verdict {
    judge_up_to(scenario, Trial::AfterAnEdit)
}

/// Stops at the first trial that fails, or after `last`.
pub fn judge_up_to(scenario: &Scenario, last: Trial) -> Verdict {
    let mut progress = Progress::default();
    let fault = match observe::run(&scenario.source(&scenario.world), "", Learning::Reference, scenario.seed) {
        Err(Mishap::DoesNotLoad(_)) => return Verdict::DoesNotLoad,
        Ok(Run { stop: Stop::Limit(_) | Stop::Question(_), .. }) => return Verdict::ReachesALimit,
        Err(mishap) => Some(fault_of(Trial::WithoutLearning, mishap, "")),
        Ok(reference) => hold_to(&reference, scenario, last, &mut progress).err(),
    };
    Verdict::Ran { progress, fault }
}

fn hold_to(reference: &Run, scenario: &Scenario, last: Trial, progress: &mut Progress) -> Result<(), Fault> {
    let (source, seed) = (scenario.source(&scenario.world), scenario.seed);
    progress.situations = reference.results.iter().filter(|line| line.starts_with("printed: turn")).count();
    progress.impasses_without_learning = reference.impasses;

    let learner =
        observe::run(&source, "", Learning::On, seed).map_err(|mishap| fault_of(Trial::WhileLearning, mishap, ""))?;
    progress.chunks = learner.chunks.len();
    progress.impasses_while_learning = learner.impasses;
    progress.impasses_reloaded = learner.impasses;
    compare(Trial::WhileLearning, reference, &learner, "")?;

    // A chunk of a rule that was itself learned would be loaded without that rule.
    let is_of_the_program =
        |chunk: &&LearnedRule| scenario.rules.iter().any(|rule| observe::origin(chunk) == Some(&rule.name));
    let chunks = text_of(learner.chunks.iter().filter(is_of_the_program));
    if chunks.is_empty() || last < Trial::Reloaded {
        return Ok(());
    }
    let rerun = |trial, source: &str, learning| {
        observe::run(source, &chunks, learning, seed).map_err(|mishap| fault_of(trial, mishap, &chunks))
    };

    let reloaded = rerun(Trial::Reloaded, &source, Learning::On)?;
    progress.impasses_reloaded = reloaded.impasses;
    compare(Trial::Reloaded, reference, &reloaded, &chunks)?;
    // A rule that `learn rule` adds puts chunks out of date, and then they are rightly learned afresh.
    if !source.contains("learn rule") {
        check_that_none_is_relearned(&reloaded, &chunks)?;
    }

    let mut variants = vec![(Trial::InAnotherWorld, scenario.source(&scenario.other_world))];
    if scenario.edit.is_some() {
        variants.push((Trial::AfterAnEdit, scenario.edited().source(&scenario.world)));
    }
    let learning = if seed.is_multiple_of(4) { Learning::Frozen } else { Learning::On };
    for (trial, source) in variants.into_iter().filter(|(trial, _)| *trial <= last) {
        match observe::run(&source, "", Learning::Reference, seed) {
            Err(Mishap::DoesNotLoad(_)) | Ok(Run { stop: Stop::Limit(_) | Stop::Question(_), .. }) => {}
            Err(mishap) => return Err(fault_of(trial, mishap, "")),
            Ok(reference) => compare(trial, &reference, &rerun(trial, &source, learning)?, &chunks)?,
        }
    }
    Ok(())
}

fn compare(trial: Trial, reference: &Run, run: &Run, loaded: &str) -> Result<(), Fault> {
    if run.results == reference.results {
        return Ok(());
    }
    let (right, found) = (reference.results.join("\n") + "\n", run.results.join("\n") + "\n");
    let difference = TextDiff::from_lines(&right, &found).unified_diff().to_string();
    let learned = text_of(run.chunks.iter());
    let chunks = if loaded.is_empty() { learned } else { format!("{loaded}# Learned in this run:\n{learned}") };
    Err(Fault { trial, difference, chunks })
}

fn check_that_none_is_relearned(run: &Run, loaded: &str) -> Result<(), Fault> {
    for chunk in &run.chunks {
        if chunk.source.split_once(" from ").is_some_and(|(_name, rest)| loaded.contains(&format!(" from {rest}"))) {
            let difference = format!("a loaded chunk was learned again:\n{}", chunk.source);
            return Err(Fault { trial: Trial::Reloaded, difference, chunks: loaded.to_owned() });
        }
    }
    Ok(())
}

fn fault_of(trial: Trial, mishap: Mishap, chunks: &str) -> Fault {
    let difference = match mishap {
        Mishap::DoesNotLoad(error) => format!("it does not load: {error}"),
        Mishap::Panicked(message) => format!("it panicked: {message}"),
    };
    Fault { trial, difference, chunks: chunks.to_owned() }
}

fn text_of<'a>(chunks: impl Iterator<Item = &'a LearnedRule>) -> String {
    chunks.map(|chunk| format!("{}\n", chunk.source)).collect()
}
