//! The one stream of events that feeds traces and hosts.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Retrieval;
use crate::memory::weights::WeightUpdate;
use crate::value::Fact;

/// Something that an agent did. It displays as a line of the trace, without the indentation of its level.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// The depth of the state that it happened in; the top is 0.
    pub level: usize,
    /// The cycles begun by then.
    pub cycle: u64,
    /// What happened.
    pub kind: EventKind,
}

/// What an [`Event`] says.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum EventKind {
    /// A rule fired. A holding rule is reported only if it still holds once matching has settled.
    #[non_exhaustive]
    Fired {
        /// The rule's name.
        rule: String,
        /// Its changes to memory and its preferences, in the words of the rule language.
        actions: Vec<String>,
    },
    /// An operator was chosen.
    #[non_exhaustive]
    Selected {
        /// The operator.
        operator: Fact,
    },
    /// No operator could be chosen, or the chosen one could not be finished.
    #[non_exhaustive]
    Impasse {
        /// Which impasse it is.
        impasse: Impasse,
        /// The candidates, or the unfinished operator.
        operators: Vec<Fact>,
    },
    /// A subgoal opened at this level.
    #[non_exhaustive]
    SubgoalOpened,
    /// The subgoal at this level closed.
    #[non_exhaustive]
    SubgoalClosed,
    /// An episode was like enough to the present to be learned from.
    #[non_exhaustive]
    Recalled {
        /// The episode's name.
        episode: String,
        /// The share of its features that the present has.
        likeness: f64,
        /// What was done then.
        operator: Fact,
        /// How it went.
        outcome: f64,
        /// The text that came with the outcome.
        note: Option<String>,
    },
    /// The episodes that a new rule covers disagree, and the weight of the evidence decided.
    #[non_exhaustive]
    Weighed {
        /// How many agree with the rule.
        supporting: usize,
        /// How many disagree.
        contrary: usize,
        /// How many date from before a change, and were left out.
        outdated: usize,
    },
    /// There are episodes of a candidate, but they yield no rule.
    #[non_exhaustive]
    Inconclusive {
        /// The operator of those episodes.
        operator: Fact,
        /// Why not.
        reason: String,
    },
    /// The recalled episodes were compared with the present.
    #[non_exhaustive]
    Generalised {
        /// The features that become conditions.
        kept: Vec<String>,
        /// The features that do not.
        dropped: Vec<String>,
    },
    /// A rule was added.
    #[non_exhaustive]
    Learned {
        /// Its name.
        rule: String,
        /// Its text.
        source: String,
    },
    /// A subgoal had a result, but no new rule came of it.
    #[non_exhaustive]
    NotLearned {
        /// The rule that gave the result.
        rule: String,
        /// Why not.
        reason: String,
    },
    /// A chunk is out of date, since it may not be true of the present rules. It stays, but is not used.
    #[non_exhaustive]
    SetAside {
        /// The chunk's name.
        rule: String,
    },
    /// An `outcome` stored an episode.
    #[non_exhaustive]
    EpisodeStored {
        /// The episode's name.
        episode: String,
        /// How it went.
        outcome: f64,
    },
    /// A learned rule was removed, because an episode contradicted it.
    #[non_exhaustive]
    Retired {
        /// The rule's name.
        rule: String,
        /// The episode's name.
        episode: String,
    },
    /// A `recall` looked for a frame.
    #[non_exhaustive]
    FrameRecalled {
        /// What it found, and among which.
        retrieval: Box<Retrieval>,
    },
    /// A `recall` looked for an episode.
    #[non_exhaustive]
    EpisodeRecalled {
        /// The name of the one that it found, and its share of the cue's features.
        found: Option<(String, f64)>,
    },
    /// The agent's clock went forward.
    #[non_exhaustive]
    TimePassed {
        /// By how much.
        seconds: f64,
        /// What it shows now.
        now: f64,
    },
    /// A rule from episodes was retired, because following it brought no outcome.
    #[non_exhaustive]
    GivenUp {
        /// The rule's name.
        rule: String,
        /// What it has done.
        reason: String,
    },
    /// A weight was moved towards what followed a choice.
    #[non_exhaustive]
    Updated {
        /// The name of its rule.
        rule: String,
        /// The weight, as in `expected(3, up)`.
        weight: String,
        /// How it moved, and why.
        update: WeightUpdate,
    },
    /// A rule printed a line.
    #[non_exhaustive]
    Printed {
        /// The line, without its end.
        line: String,
    },
    /// A rule reported a row.
    #[non_exhaustive]
    Reported {
        /// The row.
        row: Fact,
    },
}

/// Why an agent could not go on at some level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Impasse {
    /// Several operators remain.
    Tie,
    /// Preferences in a ring leave none.
    Conflict,
    /// None is suggested, or all are dismissed. Soar's state no-change.
    Stuck,
    /// One is selected, and no rule is left to finish it. Soar's operator no-change.
    Unfinished,
    /// A Soar agent requires operators that it cannot have.
    ConstraintFailure,
}

impl Impasse {
    pub(crate) fn describe(self, operators: &[Fact]) -> String {
        let operators = list(&operators.iter().map(Fact::to_string).collect::<Vec<_>>());
        match self {
            Self::Tie => format!("tie between {operators}"),
            Self::Conflict => format!("conflict between {operators}"),
            Self::Stuck => "stuck, with no operator to choose".to_owned(),
            Self::Unfinished => format!("no rule is left to finish {operators}"),
            Self::ConstraintFailure => format!("the requirements on {operators} cannot all be met"),
        }
    }
}

/// "a, b and c", cut short if it is long.
pub(crate) fn list(items: &[String]) -> String {
    const SHOWN: usize = 12;
    match items {
        [] => "nothing".to_owned(),
        [only] => only.clone(),
        _ if items.len() > SHOWN + 1 => format!("{} and {} more", items[..SHOWN].join(", "), items.len() - SHOWN),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

impl fmt::Display for Event {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (label, text) = match &self.kind {
            EventKind::Fired { rule, actions } if actions.is_empty() => ("rule", rule.clone()),
            EventKind::Fired { rule, actions } => ("rule", format!("{rule}: {}", actions.join("; "))),
            EventKind::Selected { operator } => ("decide", operator.to_string()),
            EventKind::Impasse { impasse, operators } => ("impasse", impasse.describe(operators)),
            EventKind::SubgoalOpened => ("subgoal", "opens".to_owned()),
            EventKind::SubgoalClosed => ("subgoal", "closes".to_owned()),
            EventKind::Recalled { episode, likeness, operator, outcome, note } => {
                let went = if *outcome < 0.0 { "badly" } else { "well" };
                let note = note.as_ref().map(|note| format!(", {}", crate::value::quote(note))).unwrap_or_default();
                let alike = likeness * 100.0;
                ("recall", format!("{episode}, {alike:.0}% like the present: {operator} went {went} ({outcome}{note})"))
            }
            EventKind::Weighed { supporting, contrary, outdated: 0 } => {
                ("weigh", format!("{supporting} episodes for, {contrary} against"))
            }
            EventKind::Weighed { supporting, contrary, outdated } => {
                ("weigh", format!("{supporting} episodes for, {contrary} against, and {outdated} from before a change"))
            }
            EventKind::Inconclusive { operator, reason } => ("recall", format!("no lesson about {operator}: {reason}")),
            EventKind::Generalised { kept, dropped } => {
                ("compare", format!("keep {}\ndrop {}", list(kept), list(dropped)))
            }
            EventKind::Learned { source, .. } => ("learn", source.trim_end().to_owned()),
            EventKind::NotLearned { rule, reason } => ("learn", format!("nothing from {rule}: {reason}")),
            EventKind::SetAside { rule } => ("aside", format!("{rule}, since it may not be true of the present rules")),
            EventKind::EpisodeStored { episode, outcome } => ("store", format!("{episode}, with outcome {outcome}")),
            EventKind::Retired { rule, episode } => ("retire", format!("{rule}, which {episode} contradicts")),
            EventKind::FrameRecalled { retrieval } => ("recall", retrieval.summary()),
            EventKind::EpisodeRecalled { found: None } => {
                ("recall", "nothing, since no episode is like that".to_owned())
            }
            EventKind::EpisodeRecalled { found: Some((name, score)) } => {
                ("recall", format!("{name}, with {:.0}% of the cue", score * 100.0))
            }
            EventKind::TimePassed { seconds, now } => ("time", format!("{now:.3} (+{seconds:.3})")),
            EventKind::GivenUp { rule, reason } => ("retire", format!("{rule}, which {reason}")),
            EventKind::Updated { rule, weight, update } => ("update", format!("{rule}: {weight} {update}")),
            EventKind::Printed { line } => ("print", line.clone()),
            EventKind::Reported { row } => ("report", row.to_string()),
        };
        write!(out, "{label:<8} {}", text.replace('\n', "\n         "))
    }
}
