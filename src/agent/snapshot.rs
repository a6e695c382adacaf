//! A run as text that a test can compare: what it printed, how it stopped, and what it learned.

use crate::agent::{Agent, Program};
use crate::explain::words::{counted, indent};
use crate::kernel::{Counts, Stop};

impl Program {
    /// Runs an agent, and describes its output, its stop, and the rules that it learned or retired. If it learned any,
    /// they are loaded from their text into a second agent, whose run is described too.
    ///
    /// This is the text that `ruminate test` keeps, and it suits `insta::assert_snapshot!`. It holds no times, paths
    /// or line numbers.
    ///
    /// ```
    /// let program = ruminate::Program::from_file("rules/pitcher.rules")?;
    /// assert!(program.snapshot(0).contains("impasses: 1 before, 0 now"));
    /// # Ok::<(), ruminate::LoadError>(())
    /// ```
    pub fn snapshot(&self, seed: u64) -> String {
        self.snapshot_with(seed, Agent::run)
    }

    /// Like [`Program::snapshot`], for an agent that a host drives. `drive` is called once for each run, and should
    /// leave the output untaken.
    pub fn snapshot_with(&self, seed: u64, mut drive: impl FnMut(&mut Agent) -> Stop) -> String {
        let first = Observed::of(self.agent(seed), &mut drive);
        let mut sections = vec![section("output", &first.output), first.ending.clone()];
        if !first.weights.is_empty() {
            sections.push(section("weights", &first.weights));
        }
        sections.extend(first.changes_to_rules());
        if !first.learned.is_empty() {
            let mut agent = self.agent(seed);
            let second = match agent.load_text("learned rules", first.learned.join("\n")) {
                Ok(_) => Observed::of(agent, &mut drive).compared_with(&first),
                Err(error) => format!("they do not load:\n{error}"),
            };
            sections.push(section("a fresh run, with the learned rules loaded", &[second]));
        }
        sections.join("\n\n") + "\n"
    }
}

struct Observed {
    output: Vec<String>,
    ending: String,
    counts: Counts,
    learned: Vec<String>,
    /// The same without their digests, which change with every edit of a subgoal's rules.
    shown: Vec<String>,
    retired: Vec<String>,
    /// Those that are not where they started.
    weights: Vec<String>,
}

impl Observed {
    fn of(mut agent: Agent, drive: &mut impl FnMut(&mut Agent) -> Stop) -> Self {
        let (stop, counts) = (drive(&mut agent), agent.counts());
        let cause = stop.diagnostic().map(|cause| format!("\n{}", indent(&visible(cause.message()))));
        let (decisions, impasses) = (counted(counts.decisions, "decision"), counted(counts.impasses, "impasse"));
        let warnings = agent.take_warnings().into_iter().map(|it| format!("warning: {}\n", visible(it.message())));
        let (warnings, kernel): (String, _) = (warnings.collect(), &agent.kernel);
        let retired = agent.learner.retired().iter().map(|&rule| kernel.source_text(&kernel.rules()[rule].source));
        let shown = agent.learned_ids().map(|id| {
            let rule = &kernel.rules()[id].source;
            let digest = rule.chunk.as_ref().map(|chunk| format!(" @{:08x} {{\n", chunk.digest));
            let source = kernel.source_text(rule);
            digest.map_or_else(|| source.trim_end().to_owned(), |digest| source.replacen(&digest, " {\n", 1))
        });
        let moved = agent.weights().into_iter().filter(|weight| {
            weight.size != kernel.settings().rewards.start || agent.language() == super::Language::Soar
        });
        Self {
            weights: moved.map(|weight| visible(&weight.to_string())).collect(),
            shown: shown.collect(),
            ending: format!(
                "{warnings}stop: {}, after {decisions} and {impasses}{}",
                stop.name(),
                cause.unwrap_or_default()
            ),
            counts,
            retired: retired.map(|source| source.trim_end().to_owned()).collect(),
            learned: agent.learned().into_iter().map(|rule| rule.source.trim_end().to_owned()).collect(),
            output: agent.take_transcript().iter().map(|line| visible(line)).collect(),
        }
    }

    fn changes_to_rules(&self) -> impl Iterator<Item = String> {
        let changes = [("learned", &self.shown), ("retired", &self.retired)].into_iter();
        changes.filter(|(_, rules)| !rules.is_empty()).map(|(title, rules)| section(title, &[rules.join("\n\n")]))
    }

    fn compared_with(&self, first: &Self) -> String {
        let mut parts = vec![
            format!("impasses: {} before, {} now", first.counts.impasses, self.counts.impasses),
            if self.output == first.output { "output: the same".to_owned() } else { section("output", &self.output) },
            self.ending.clone(),
        ];
        parts.extend(self.changes_to_rules());
        parts.join("\n")
    }
}

fn section(title: &str, lines: &[String]) -> String {
    if lines.is_empty() { format!("{title}: none") } else { format!("{title}:\n{}", indent(&lines.join("\n"))) }
}

/// Control characters are spelled out, since a text file or a diff would hide or alter them.
fn visible(line: &str) -> String {
    let spell = |character: char| match character {
        '\t' | '\n' => character.to_string(),
        _ if character.is_control() || character == '\u{feff}' => character.escape_unicode().to_string(),
        _ => character.to_string(),
    };
    line.chars().map(spell).collect()
}
