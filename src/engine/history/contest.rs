//! A state's operators, what rules have said about them, and what put each loser out.

use std::sync::Arc;

use super::{Entry, Holder, Source};
use crate::arena::Handle;
use crate::decide::{Outcome, Verdict, decide_by_indifference};
use crate::engine::Engine;
use crate::engine::select::Rank;
use crate::matcher::RuleId;
use crate::memory::working::{Attribute, ElementId, Level};
use crate::program::{Cycle, Stance, TieBreaker};
use crate::support::Subject;
use crate::value::{Fact, Symbol, Value};

/// The history keeps no more of one decision's operators than this.
const MOST_LOGGED: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct Contest {
    pub cycle: u64,
    pub level: Level,
    pub outcome: Outcome,
    pub contenders: Vec<Contender>,
    pub said: Vec<Said>,
    /// `None` until one is selected.
    pub winner: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Contender {
    pub value: Value,
    pub operator: Fact,
    pub suggestions: Vec<Source>,
    pub score: f64,
    pub fate: Fate,
    /// The places in [`Contest::said`] of what decided its fate.
    pub evidence: Vec<usize>,
}

/// One preference, with the places of the contenders that it names first and second.
#[derive(Clone, Debug)]
pub(crate) struct Said {
    pub rule: RuleId,
    pub holder: Holder,
    pub stance: Stance,
    pub text: String,
    pub subjects: Vec<usize>,
    pub referents: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    /// It is among those that remain.
    Left,
    Dismissed,
    OtherRequired,
    Outranked,
    OtherPreferred,
    Avoided,
    Outscored,
    TieBroken(Option<TieBreaker>),
}

impl Contest {
    fn said_that(&self, test: impl Fn(&Said) -> bool) -> Vec<usize> {
        (0..self.said.len()).filter(|&place| test(&self.said[place])).collect()
    }

    /// Goes through the decider's filters in their order, to find the first that tells a loser from one that is left.
    fn fate(&self, loser: usize, left: Option<usize>) -> (Fate, Vec<usize>) {
        let about = |who: Option<usize>, stances: &[Stance]| {
            self.said_that(|said| stances.contains(&said.stance) && who.is_some_and(|who| said.subjects.contains(&who)))
        };
        let only = |one, other, stances: &[Stance]| {
            if about(other, stances).is_empty() { about(one, stances) } else { Vec::new() }
        };
        let refusals = [Stance::Dismiss, Stance::Prohibit];
        let has_rival = |rivals: &[usize]| {
            rivals.iter().any(|&rival| rival != loser && only(Some(rival), left, &refusals).is_empty())
        };
        let is_beaten = |said: &Said| match said.stance {
            Stance::Better => said.referents.contains(&loser) && has_rival(&said.subjects),
            Stance::Worse => said.subjects.contains(&loser) && has_rival(&said.referents),
            _ => false,
        };
        let is_outscored = left.is_some_and(|left| self.contenders[left].score > self.contenders[loser].score);
        let mut terms = [about(Some(loser), &[Stance::Score]), about(left, &[Stance::Score])].concat();
        terms.sort_unstable();
        terms.dedup();
        let filters = [
            (Fate::OtherRequired, only(left, Some(loser), &[Stance::Require])),
            (Fate::Dismissed, only(Some(loser), left, &refusals)),
            (Fate::Outranked, self.said_that(is_beaten)),
            (Fate::OtherPreferred, only(left, Some(loser), &[Stance::Best])),
            (Fate::Avoided, only(Some(loser), left, &[Stance::Worst])),
            (Fate::Outscored, if is_outscored { terms } else { Vec::new() }),
            (Fate::Dismissed, about(Some(loser), &refusals)),
        ];
        filters.into_iter().find(|(_, evidence)| !evidence.is_empty()).unwrap_or((Fate::TieBroken(None), Vec::new()))
    }
}

impl Engine {
    #[cold]
    pub(in crate::engine) fn log_choice(&mut self, suggestion: ElementId, level: Level, verdict: &Verdict) {
        let mut operators = self.suggestions(level);
        if operators.len() > MOST_LOGGED {
            operators.sort_by_key(|operator| (*operator != suggestion, !verdict.operators.contains(operator)));
            operators.truncate(MOST_LOGGED);
        }
        let mut contest = self.contest(level, &operators, verdict);
        contest.winner = operators.iter().position(|&operator| operator == suggestion);
        self.log(Entry::Choice(Arc::new(contest)));
    }

    /// How a state's operators stand now. It can evaluate priorities, but changes nothing that rules see.
    pub(crate) fn present_contest(&mut self, level: Level) -> Option<Contest> {
        let verdict = match self.cycle_kind() {
            Cycle::Select => self.present_verdict(level)?,
            Cycle::Phases => decide_by_indifference(self.state(level), &self.ledger, &self.memory),
        };
        Some(self.contest(level, &self.suggestions(level), &verdict))
    }

    fn suggestions(&self, level: Level) -> Vec<ElementId> {
        let mut suggestions: Vec<_> = self.memory.slot(self.state(level), Attribute::of(Symbol::SUGGESTED)).collect();
        suggestions.sort_unstable_by_key(|&suggestion| self.memory[suggestion].tag);
        suggestions
    }

    fn contest(&mut self, level: Level, operators: &[ElementId], verdict: &Verdict) -> Contest {
        let scores = self.scores(level);
        let contender = |&suggestion: &ElementId| {
            let (value, tag) = (self.memory[suggestion].value, self.memory[suggestion].tag);
            let mut suggestions: Vec<_> =
                self.ledger.holders(suggestion).map(|firing| Source { tag, holder: Some(firing.into()) }).collect();
            suggestions.sort_by_key(|source| source.holder.map(|holder| holder.rule));
            suggestions.extend(suggestions.is_empty().then(|| self.source(suggestion)));
            let score = scores.iter().find(|(operator, _)| *operator == value).and_then(|(_, score)| score.as_float());
            let score = score.unwrap_or_default();
            Contender {
                value,
                operator: self.describe(value),
                suggestions,
                score,
                fate: Fate::Left,
                evidence: Vec::new(),
            }
        };
        let contenders: Vec<_> = operators.iter().map(contender).collect();
        let said = self.said_about(level, &contenders);
        let mut contest =
            Contest { cycle: self.counts.cycles, level, outcome: verdict.outcome, contenders, said, winner: None };
        let left = operators.iter().position(|operator| verdict.operators.contains(operator));
        for loser in (0..operators.len()).filter(|&place| !verdict.operators.contains(&operators[place])) {
            let (mut fate, evidence) = contest.fate(loser, left);
            if let (Fate::TieBroken(_), Some(left)) = (fate, left) {
                fate = Fate::TieBroken(self.tie_breaker_between(&contest.contenders[loser], &contest.contenders[left]));
            }
            (contest.contenders[loser].fate, contest.contenders[loser].evidence) = (fate, evidence);
        }
        contest
    }

    fn said_about(&self, level: Level, contenders: &[Contender]) -> Vec<Said> {
        let covered = |subject: &Subject| -> Vec<usize> {
            (0..contenders.len()).filter(|&place| subject.covers(contenders[place].value, &self.memory)).collect()
        };
        let said = |id| {
            let (preference, support) = (self.ledger.preference(id), self.ledger.preference_support(id));
            let subjects = Some(covered(&preference.operator)).filter(|subjects| !subjects.is_empty())?;
            Some(Said {
                rule: preference.rule,
                holder: (&self.ledger.firings[support.firing]).into(),
                stance: preference.stance,
                text: self.describe_preference(preference),
                subjects,
                referents: preference.referent.as_ref().map(covered).unwrap_or_default(),
            })
        };
        let mut said: Vec<_> = self.ledger.preferences(level).filter_map(said).collect();
        said.sort_by(|left, right| (left.rule, &left.text).cmp(&(right.rule, &right.text)));
        said
    }

    fn tie_breaker_between(&mut self, loser: &Contender, winner: &Contender) -> Option<TieBreaker> {
        let [losing, winning] = [loser, winner].map(|contender| -> Vec<Rank> {
            let matches = contender.suggestions.iter().filter_map(|source| Some(source.holder?.matched));
            matches.filter(|matched| matched.rule.is_some()).filter_map(|matched| self.rank(matched).ok()).collect()
        });
        fn differ<T: Ord>(sides: [&[Rank]; 2], measure: fn(&Rank) -> T) -> bool {
            sides[0].iter().map(measure).max() != sides[1].iter().map(measure).max()
        }
        self.environment.settings().tie_breakers.iter().copied().find(|breaker| match breaker {
            TieBreaker::Priority => differ([&losing, &winning], |rank| rank.priority),
            TieBreaker::Specificity => differ([&losing, &winning], |rank| rank.specificity),
            TieBreaker::Recency => differ([&losing, &winning], |rank| rank.recency.clone()),
            TieBreaker::Random => false,
        })
    }
}
