//! Saving matches, and finding them again. A match is known by its rule, the tags that it matched, and its states.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::arena::Handle;
use crate::engine::Engine;
use crate::engine::firing::identify;
use crate::matcher::{Mark, MatchRef};
use crate::memory::working::{Tag, Tags};
use crate::program::saved::{Form, Names, Restored, Saved, ensure, numbered, restore};
use crate::program::{Persistence, Rule, Term};
use crate::support::{FiringId, Firings};
use crate::value::ObjectId;

#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::engine) struct MatchForm {
    rule: u32,
    tags: Vec<Tag>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    states: Form<Vec<ObjectId>>,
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
    conditions: Form<Option<Rule>>,
}

impl Engine {
    /// A rule's match as it is saved, and its signature.
    fn describe_match(&self, matched: MatchRef) -> (MatchForm, u64) {
        let (known, mut bindings, mut elements) = (&self.rules[matched.rule], Vec::new(), Vec::new());
        self.matcher.read(matched, &self.memory, &mut bindings, &mut elements);
        // Whether the test that a state is one has an element is the matcher's own business.
        let tested = elements.iter().zip(known.rule.elements()).filter(|(_, [object, ..])| *object != Term::GOALS);
        let states = known.states.iter().filter_map(|state| bindings[state.index()].as_object());
        let form = MatchForm {
            rule: matched.rule.0,
            tags: tested.filter_map(|(&element, _)| self.memory.live_tag(element)).collect(),
            states: states.map(|state| state.save(&self.environment.symbols)).collect(),
        };
        (form, identify(known, &bindings, &elements, &self.memory).0)
    }

    pub(in crate::engine) fn every_match(&self) -> impl Iterator<Item = MatchRef> {
        self.rules.ids().flat_map(|rule| self.matcher.matches(rule))
    }
}

pub(in crate::engine) struct Saver<'a> {
    pub engine: &'a Engine,
    pub firings: Firings,
}

impl Saver<'_> {
    pub fn firing(&self, firing: FiringId) -> usize {
        self.firings.get_index_of(&firing).unwrap_or(usize::MAX)
    }

    pub fn firings(&self, firings: &[FiringId]) -> Vec<usize> {
        firings.iter().map(|&firing| self.firing(firing)).collect()
    }

    /// `None` if it has ended, or is a justification's.
    pub fn matched(&self, matched: MatchRef) -> Option<MatchForm> {
        (matched.rule.is_some() && self.engine.matcher.holds(matched)).then(|| self.engine.describe_match(matched).0)
    }

    pub fn matches(&self, matches: &[MatchRef]) -> Vec<MatchForm> {
        matches.iter().filter_map(|&matched| self.matched(matched)).collect()
    }

    pub(super) fn fired(&self, doubted: &[MatchRef]) -> FiredForm {
        let engine = self.engine;
        let fired = |matched| {
            let Mark { firing, signature } = engine.matcher.mark_of(matched)?;
            Some((engine.describe_match(matched).0, signature, FiringId(firing).get().map(|id| self.firing(id))))
        };
        let mut matches: Vec<_> = engine.every_match().filter_map(fired).collect();
        matches.sort_unstable();
        let justifications = (0..self.firings.len()).filter_map(|firing| self.justification(firing)).collect();
        FiredForm { matches, justifications, doubted: self.matches(doubted) }
    }

    fn justification(&self, number: usize) -> Option<JustificationForm> {
        let Engine { matcher, memory, ledger, environment, .. } = self.engine;
        let firing = &ledger.firings[self.firings[number]];
        (!firing.matched.rule.is_some() && matcher.holds(firing.matched)).then(|| {
            let mut elements = Vec::new();
            matcher.read(firing.matched, memory, &mut Vec::new(), &mut elements);
            elements.reverse();
            let conditions = matcher.guarded(firing.guard).map(|groups| groups.save(&environment.symbols));
            JustificationForm { firing: number, tags: memory.live_tags(&elements), conditions }
        })
    }
}

pub(in crate::engine) struct Restorer<'a> {
    pub engine: &'a mut Engine,
    pub names: &'a Names,
    pub tags: Tags,
    firings: Vec<FiringId>,
    matches: FxHashMap<MatchForm, (MatchRef, u64)>,
    /// For the signatures in the file, this release's, where they differ.
    signatures: FxHashMap<u64, u64>,
}

impl<'a> Restorer<'a> {
    /// Matches the engine's rules against its restored memory. Nothing is queued.
    pub(super) fn new(engine: &'a mut Engine, names: &'a Names, tags: Tags, firings: Vec<FiringId>) -> Restored<Self> {
        engine.matcher.update(&engine.memory, &mut engine.environment.context(&engine.memory));
        engine.memory.forget_changes();
        ensure(engine.matcher.overflow().is_none(), "its rules have more matches than its limit allows")?;
        engine.matcher.appeared().clear();
        engine.matcher.doubted().clear();
        let entry = |matched| {
            let (form, signature) = engine.describe_match(matched);
            (form, (matched, signature))
        };
        let matches = engine.every_match().map(entry).collect();
        Ok(Self { engine, names, tags, firings, matches, signatures: FxHashMap::default() })
    }

    pub fn firing(&self, number: usize) -> Restored<FiringId> {
        numbered(&self.firings, number, "firing").copied()
    }

    pub fn firings(&self, numbers: &[usize]) -> Restored<Vec<FiringId>> {
        numbers.iter().map(|&number| self.firing(number)).collect()
    }

    fn find(&self, form: &MatchForm) -> Restored<(MatchRef, u64)> {
        self.matches.get(form).copied().ok_or_else(|| match restore(form.rule, self.names) {
            Ok(rule) => format!(
                "rule `{}` does not match what it did when the agent was saved; an `input fn` in a condition must \
                 give the same answers as it did then",
                self.engine.rules[rule].rule.name
            ),
            Err(cause) => cause,
        })
    }

    pub fn matched(&self, form: &MatchForm) -> Restored<MatchRef> {
        self.find(form).map(|(matched, _)| matched)
    }

    pub fn matches(&self, forms: &[MatchForm]) -> Restored<Vec<MatchRef>> {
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
            self.signatures.extend((saved != signature).then_some((saved, signature)));
            let firing = firing.map_or(Ok(FiringId::NONE), |number| self.firing(number))?;
            self.engine.matcher.set_mark(matched, Some(Mark { firing: firing.0, signature }));
            if firing.is_some() {
                let firing = &mut self.engine.ledger.firings[firing];
                ensure(firing.matched == MatchRef::ended(matched.rule), "a firing has the wrong match")?;
                (firing.matched, firing.signature) = (matched, signature);
            }
        }
        form.justifications.into_iter().try_for_each(|justification| self.pin(justification))?;
        *self.engine.matcher.doubted() = self.matches(&form.doubted)?;
        Ok(())
    }

    fn pin(&mut self, form: JustificationForm) -> Restored<()> {
        let (id, elements) = (self.firing(form.firing)?, self.tags.elements::<Vec<_>>(&form.tags)?);
        let groups = restore::<Option<Rule>>(form.conditions, self.names)?;
        let groups = groups.unwrap_or_else(|| Rule::new("", Persistence::Holding));
        let Engine { matcher, memory, ledger, environment, .. } = &mut *self.engine;
        groups.check_references(&environment.vocabulary)?;
        let pinned = matcher.pin(&elements, &groups, memory, &mut environment.context(memory));
        let firing = &mut ledger.firings[id];
        (firing.matched, firing.guard) = pinned.ok_or("the conditions of a justification do not hold")?;
        matcher.set_mark(firing.matched, Some(Mark { firing: id.0, signature: firing.signature }));
        Ok(())
    }
}
