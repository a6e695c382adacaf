//! Saving matches, and finding them again. A match is known by its rule, the tags that it matched, its states
//! and its places in lists.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::StopForm;
use crate::kernel::{Kernel, Stop};
use crate::matcher::{Absence, InstantiationId, Mark, MatchRef, RuleId};
use crate::memory::working::{ElementId, Level, Tag, Tags};
use crate::program::saved::{DiagnosticForm, Restored, ensure, numbered};
use crate::program::{Persistence, Rule, Term};
use crate::support::Instantiations;
use crate::value::ObjectId;

#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct MatchForm {
    rule: u32,
    tags: Vec<Tag>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    states: Vec<ObjectId>,
    /// Those of its `for` conditions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    places: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct FiredForm {
    /// Each with its signature, and its firing if it holds anything. The signature is only a name for it in this file.
    matches: Vec<(MatchForm, u64, Option<usize>)>,
    justifications: Vec<JustificationForm>,
    /// Those whose `exists` has lost a witness since matching last settled.
    doubted: Vec<MatchForm>,
}

/// A firing that holds for as long as some elements stay, and some conditions hold.
#[derive(Serialize, Deserialize)]
struct JustificationForm {
    firing: usize,
    tags: Vec<Tag>,
    conditions: Option<Rule>,
}

/// A rule's match as it is saved, and its signature.
fn describe_match(kernel: &Kernel, matched: MatchRef) -> (MatchForm, u64) {
    let (known, mut bindings, mut elements) = (&kernel.rules[matched.rule], Vec::new(), Vec::new());
    kernel.matcher.read(matched, &kernel.memory, &mut bindings, &mut elements);
    // Whether the test that a state is one has an element is the matcher's own business.
    let tested = elements.iter().zip(known.rule.elements()).filter(|(_, [object, ..])| *object != Term::GOALS);
    let states = known.states.iter().filter_map(|state| bindings[state.index()].as_object());
    let form = MatchForm {
        rule: matched.rule.0,
        tags: tested.filter_map(|(&element, _)| kernel.memory.live_tag(element)).collect(),
        states: states.collect(),
        places: known.places_in(&bindings).collect(),
    };
    (form, known.identify(&bindings, &elements, kernel).0)
}

fn entry(kernel: &Kernel, matched: MatchRef) -> (MatchForm, (MatchRef, u64)) {
    let (form, signature) = describe_match(kernel, matched);
    (form, (matched, signature))
}

pub(crate) struct Saver<'a> {
    pub kernel: &'a Kernel,
    pub(super) firings: Instantiations,
}

impl Saver<'_> {
    /// Whether a level's suggestions and preferences are as they were at this revision.
    pub fn is_current(&self, level: Level, revision: u64) -> bool {
        self.kernel.tms.revision(level) == revision
    }

    /// Only for the stops that a firing can ask for or cause.
    pub fn stop(&self, stop: &Stop) -> StopForm {
        let environment = &self.kernel.environment;
        let form = |error| DiagnosticForm::of(error, &environment.vocabulary.sources);
        match stop {
            Stop::Halted | Stop::Quiet | Stop::Interrupted => StopForm::Halted,
            Stop::Failed(error) => StopForm::Failed(form(error)),
            Stop::Error(error) | Stop::Impasse(error) | Stop::Question(error) => StopForm::Error(form(error)),
            Stop::Limit(error) => StopForm::Limit(form(error)),
        }
    }

    pub fn firing(&self, firing: InstantiationId) -> usize {
        self.firings.get_index_of(&firing).unwrap_or(usize::MAX)
    }

    pub fn firings(&self, firings: &[InstantiationId]) -> Vec<usize> {
        firings.iter().map(|&firing| self.firing(firing)).collect()
    }

    /// `None` if it has ended, or is a justification's.
    pub fn matched(&self, matched: MatchRef) -> Option<MatchForm> {
        (!matched.is_justification() && self.kernel.matcher.holds(matched))
            .then(|| describe_match(self.kernel, matched).0)
    }

    pub fn matches(&self, matches: &[MatchRef]) -> Vec<MatchForm> {
        matches.iter().filter_map(|&matched| self.matched(matched)).collect()
    }

    pub(super) fn fired(&self, doubted: &[MatchRef]) -> FiredForm {
        let kernel = self.kernel;
        let fired = |matched| {
            let Mark { instantiation, signature } = kernel.matcher.mark_of(matched)?;
            Some((describe_match(kernel, matched).0, signature, instantiation.map(|id| self.firing(id))))
        };
        let mut matches: Vec<_> = kernel.every_match().filter_map(fired).collect();
        matches.sort_unstable();
        let justifications = (0..self.firings.len()).filter_map(|firing| self.justification(firing)).collect();
        FiredForm { matches, justifications, doubted: self.matches(doubted) }
    }

    fn justification(&self, number: usize) -> Option<JustificationForm> {
        let Kernel { matcher, memory, tms, .. } = self.kernel;
        let firing = &tms.instantiations[self.firings[number]];
        (firing.matched.is_justification() && matcher.holds(firing.matched)).then(|| {
            let mut elements = Vec::new();
            matcher.read(firing.matched, memory, &mut Vec::new(), &mut elements);
            elements.reverse();
            let conditions = matcher.justification_groups(firing.groups).cloned();
            JustificationForm { firing: number, tags: memory.live_tags(&elements), conditions }
        })
    }
}

pub(crate) struct Restorer<'a> {
    pub(super) kernel: &'a mut Kernel,
    pub tags: Tags,
    firings: Vec<InstantiationId>,
    matches: FxHashMap<MatchForm, (MatchRef, u64)>,
    /// For the signatures in the file, this release's, where they differ.
    signatures: FxHashMap<u64, u64>,
}

impl<'a> Restorer<'a> {
    /// Matches the kernel's rules against its restored memory. Nothing is queued.
    pub(super) fn new(kernel: &'a mut Kernel, tags: Tags, firings: Vec<InstantiationId>) -> Restored<Self> {
        kernel.matcher.update(&kernel.memory, Absence::ForGood, &mut kernel.environment.context(&kernel.memory));
        kernel.memory.forget_changes();
        ensure(kernel.matcher.overflow().is_none(), "its rules have more matches than its limit allows")?;
        kernel.forget_news();
        kernel.matcher.doubted().clear();
        let matches = kernel.every_match().map(|matched| entry(kernel, matched)).collect();
        Ok(Self { kernel, tags, firings, matches, signatures: FxHashMap::default() })
    }

    pub fn kernel(&self) -> &Kernel {
        self.kernel
    }

    pub fn select(&mut self, level: Level, selection: Option<Tag>) -> Restored<()> {
        self.kernel.goals[level as usize].selection = selection.map(|tag| self.tags.element(tag)).transpose()?;
        Ok(())
    }

    /// Says that matching had not settled, and that a match that had ended may yet return.
    pub fn expect_returns(&mut self) {
        self.kernel.matcher.expect_returns();
    }

    pub fn set_unproven(&mut self, elements: Vec<ElementId>) {
        self.kernel.tms.unproven = elements;
    }

    /// A level's present revision, or one from its past.
    pub fn revision(&self, level: Level, is_current: bool) -> u64 {
        if is_current { self.kernel.tms.revision(level) } else { 0 }
    }

    pub fn stop(&self, form: StopForm) -> Stop {
        let error = |form: DiagnosticForm| form.restore(&self.kernel.environment.vocabulary.sources);
        match form {
            StopForm::Halted => Stop::Halted,
            StopForm::Failed(form) => Stop::Failed(error(form)),
            StopForm::Error(form) => Stop::Error(error(form)),
            StopForm::Limit(form) => Stop::Limit(error(form)),
        }
    }

    pub fn firing(&self, number: usize) -> Restored<InstantiationId> {
        numbered(&self.firings, number, "firing").copied()
    }

    /// Whether a rule's firing is left without a match, and so waits to be retracted.
    pub fn has_ended_firing(&self) -> bool {
        let mut matches = self.firings.iter().map(|&id| self.kernel.tms.instantiations[id].matched);
        matches.any(|matched| !matched.is_justification() && !self.kernel.matcher.holds(matched))
    }

    pub fn firings(&self, numbers: &[usize]) -> Restored<Vec<InstantiationId>> {
        numbers.iter().map(|&number| self.firing(number)).collect()
    }

    /// Makes deferred matches of the rule until it has this one.
    fn find(&mut self, form: &MatchForm) -> Restored<(MatchRef, u64)> {
        let kernel = &mut *self.kernel;
        while !self.matches.contains_key(form)
            && kernel.matcher.make_more(
                RuleId(form.rule),
                &kernel.memory,
                &mut kernel.environment.context(&kernel.memory),
            )
        {
            self.matches.extend(kernel.matcher.appeared().iter().map(|&matched| entry(kernel, matched)));
            kernel.forget_news();
        }
        self.matches.get(form).copied().ok_or_else(|| {
            match self.kernel.rules.all_ids().find(|rule| rule.0 == form.rule) {
                Some(rule) => format!(
                    "rule `{}` does not match what it did when the agent was saved; an `input fn` in a condition must \
                 give the same answers as it did then",
                    self.kernel.rules[rule].rule.name
                ),
                None => "it refers to a rule that it lacks".to_owned(),
            }
        })
    }

    pub fn matched(&mut self, form: &MatchForm) -> Restored<MatchRef> {
        self.find(form).map(|(matched, _)| matched)
    }

    pub fn matches(&mut self, forms: &[MatchForm]) -> Restored<Vec<MatchRef>> {
        forms.iter().map(|form| self.matched(form)).collect()
    }

    /// The signature of a match that has ended cannot be worked out again, and is kept as it is.
    pub fn signatures(&self, saved: &[u64]) -> Vec<u64> {
        saved.iter().map(|signature| *self.signatures.get(signature).unwrap_or(signature)).collect()
    }

    /// Marks the matches that had fired, and gives each firing its match.
    pub(super) fn mark(&mut self, form: FiredForm) -> Restored<()> {
        for (matched, saved, firing) in form.matches {
            let (matched, signature) = self.find(&matched)?;
            if saved != signature {
                self.signatures.insert(saved, signature);
            }
            let instantiation = firing.map(|number| self.firing(number)).transpose()?;
            self.kernel.matcher.set_mark(matched, Mark { instantiation, signature });
            if let Some(id) = instantiation {
                let firing = &mut self.kernel.tms.instantiations[id];
                ensure(firing.matched == MatchRef::ended(matched.rule), "a firing has the wrong match")?;
                (firing.matched, firing.signature) = (matched, signature);
            }
        }
        for justification in form.justifications {
            self.justify(justification)?;
        }
        let doubted = self.matches(&form.doubted)?;
        *self.kernel.matcher.doubted() = doubted;
        Ok(())
    }

    fn justify(&mut self, form: JustificationForm) -> Restored<()> {
        let (id, elements) = (self.firing(form.firing)?, self.tags.elements::<Vec<_>>(&form.tags)?);
        let groups = form.conditions.unwrap_or_else(|| Rule::new("", Persistence::Holding));
        groups.check_references(&self.kernel.environment.vocabulary)?;
        let level = self.kernel.tms.instantiations[id].level;
        ensure(self.kernel.justify(id, level, &elements, &groups), "the conditions of a justification do not hold")
    }
}
