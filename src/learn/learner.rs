//! What an agent has learned, and the way in for every new rule.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::are_equal;
use super::episodes::{Finding, Lesson, Silence, findings, is_contradicted, is_from_episodes};
use super::fingerprint::fingerprint;
use crate::arena::Handle;
use crate::history::{History, LearnedFrom, LearningLog};
use crate::kernel::{EventKind, Impasse, Kernel, Provenance};
use crate::matcher::RuleId;
use crate::memory::working::{Level, Moment};
use crate::program::{Episode, Rule, Span, SubgoalLearning};
use crate::value::{ObjectId, Symbol, Value};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Learner {
    is_off: bool,
    /// Whether every subgoal is worked through, with no chunk learned or used.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    shuns_chunks: bool,
    /// The rules learned in this agent's life, in order, the removed ones too.
    learned: Vec<RuleId>,
    /// The rules that an episode has contradicted or that led nowhere, learned or not.
    retired: Vec<RuleId>,
    #[serde(default, skip_serializing_if = "Silence::is_empty")]
    silence: Silence,
    /// The kernel's first `indexed` rules, by fingerprint. It is filled only once there is something to learn.
    #[serde(skip)]
    by_digest: Arc<FxHashMap<u64, SmallVec<[RuleId; 1]>>>,
    #[serde(skip)]
    indexed: usize,
}

impl Learner {
    pub fn is_on(&self) -> bool {
        !self.is_off
    }

    pub fn set_on(&mut self, on: bool) {
        self.is_off = !on;
    }

    pub fn uses_chunks(&self) -> bool {
        !self.shuns_chunks
    }

    pub fn set_chunking(&mut self, on: bool) {
        self.shuns_chunks = !on;
    }

    pub fn learned(&self) -> &[RuleId] {
        &self.learned
    }

    pub fn retired(&self) -> &[RuleId] {
        &self.retired
    }

    pub fn learns_from_subgoal(&self, kernel: &Kernel, level: Level) -> bool {
        let allowed = kernel.goal(level).allows_learning;
        self.is_on()
            && self.uses_chunks()
            && match kernel.settings().learning.from_subgoals {
                SubgoalLearning::Never => false,
                SubgoalLearning::Always => true,
                SubgoalLearning::OnlyAllowed => allowed == Some(true),
                SubgoalLearning::UnlessForbidden => allowed != Some(false),
            }
    }

    /// Adds a rule unless there is an equal one, and tells of it.
    pub fn learn(
        &mut self,
        kernel: &mut Kernel,
        mut rule: Rule,
        provenance: Provenance,
        level: Level,
    ) -> Option<RuleId> {
        if rule.size() > kernel.environment().limits.largest_rule() {
            let reason = "it would pass the rule-size limit".to_owned();
            kernel.emit(level, |_| EventKind::NotLearned { rule: rule.name.to_string(), reason });
            return None;
        }
        let (None, digest) = self.equal_rule(kernel, &rule) else { return None };
        (rule.name, rule.span) = (free_name(kernel, &rule, digest, provenance), Span::NOWHERE);
        let id = self.add(kernel, rule, provenance);
        kernel.emit(level, |kernel| {
            let rule = &kernel.rules()[id].source;
            EventKind::Learned { rule: rule.name.to_string(), source: kernel.source_text(rule) }
        });
        Some(id)
    }

    /// Adds a rule as it is, and counts it as learned.
    pub fn add(&mut self, kernel: &mut Kernel, rule: Rule, provenance: Provenance) -> RuleId {
        let id = kernel.add_rule(rule, provenance);
        self.learned.push(id);
        id
    }

    /// Adds a rule that was learned in an earlier run, or finds its equal.
    pub fn adopt(&mut self, kernel: &mut Kernel, mut rule: Rule) -> RuleId {
        if rule.is_chunk_without_digest(|origin| kernel.rules().named(origin).is_some()) {
            rule.chunk = Some(Box::default());
        }
        let (equal, digest) = self.equal_rule(kernel, &rule);
        equal.unwrap_or_else(|| {
            rule.name = free_name(kernel, &rule, digest, Provenance::Loaded);
            kernel.add_rule(rule, Provenance::Loaded)
        })
    }

    /// Fingerprints the rules that the kernel has gained, so that no clone need do it again.
    pub fn index(&mut self, kernel: &Kernel) {
        let book = kernel.rules();
        for id in (self.indexed..book.count()).map(RuleId::at) {
            let equals = Arc::make_mut(&mut self.by_digest).entry(digest_of(&book[id].source, kernel)).or_default();
            equals.retain(|other| book.contains(*other));
            equals.push(id);
        }
        self.indexed = book.count();
    }

    /// The rule that is the same as this one but for names, and the digest that they share.
    fn equal_rule(&mut self, kernel: &Kernel, rule: &Rule) -> (Option<RuleId>, u64) {
        self.index(kernel);
        let digest = digest_of(rule, kernel);
        let is_equal = |&id: &RuleId| {
            let other = &*kernel.rules()[id].source;
            kernel.rules().contains(id)
                && other.is_template == rule.is_template
                && if kernel.settings().reinforcement.ignores_values {
                    are_equal(&other.without_own_weight(), &rule.without_own_weight(), kernel)
                } else {
                    are_equal(other, rule, kernel)
                }
        };
        (self.by_digest.get(&digest).into_iter().flatten().copied().find(is_equal), digest)
    }

    fn learns_from_episodes(&self, kernel: &Kernel) -> bool {
        self.is_on() && kernel.settings().learning.from_episodes
    }

    /// What episodes have to say about the candidates of a tie or a conflict.
    fn findings(&self, kernel: &Kernel, level: Level) -> Vec<Finding> {
        if !self.learns_from_episodes(kernel) || kernel.episodic().is_empty() {
            return Vec::new();
        }
        let (memory, candidates) = (kernel.memory(), kernel.slot(level, Symbol::CANDIDATE));
        let operators = candidates.iter().filter_map(|&candidate| memory[candidate].value.as_object());
        let operators: Vec<_> = operators.map(|operator| memory.scene_of(operator, Moment::Now)).collect();
        let (present, learning) = (memory.world(Moment::Now), &kernel.settings().learning);
        let mut findings = findings(kernel.episodic(), &present, &operators, learning, kernel.symbols());
        for finding in findings.iter_mut().filter(|_| !self.silence.barred.is_empty()) {
            if let Finding::Lesson(lesson) = finding
                && self.silence.barred.contains(&digest_of(&lesson.rule, kernel))
            {
                let reason = "the rule that its episodes suggest has led nowhere since the last outcome".to_owned();
                *finding = Finding::Nothing { operator: lesson.operator.clone(), reason };
            }
        }
        findings
    }

    /// Whether [`Self::learn_from_episodes`] would add a rule.
    pub fn has_lesson_in_episodes(&mut self, kernel: &Kernel, level: Level) -> bool {
        let findings = self.findings(kernel, level);
        findings
            .iter()
            .any(|it| matches!(it, Finding::Lesson(lesson) if self.equal_rule(kernel, &lesson.rule).0.is_none()))
    }

    pub fn learn_from_episodes(&mut self, kernel: &mut Kernel, history: &mut History, level: Level, impasse: Impasse) {
        let candidates = kernel.slot(level, Symbol::CANDIDATE);
        for finding in self.findings(kernel, level) {
            match finding {
                Finding::Lesson(lesson) if self.equal_rule(kernel, &lesson.rule).0.is_some() => {}
                Finding::Lesson(lesson) => {
                    tell(kernel, &lesson, level);
                    let Lesson { rule, recalled, kept, dropped, contrary, .. } = *lesson;
                    let Some(id) = self.learn(kernel, rule, Provenance::Episodes, level) else { continue };
                    history.log_learning(id, || {
                        let name = |(time, likeness)| (Arc::clone(&kernel.episodic().episode(time).name), likeness);
                        let recalled = recalled.into_iter().map(name).collect();
                        let impasse = impasse.describe(&kernel.describe_values(&candidates));
                        let from = LearnedFrom::Episodes { recalled, kept, dropped, contrary };
                        LearningLog { cycle: kernel.counts().cycles, impasse, from }
                    });
                }
                Finding::Nothing { operator, reason } => {
                    kernel.emit(level, |_| EventKind::Inconclusive { operator, reason })
                }
            }
        }
    }

    /// Notes a choice among candidates, and retires the rules from episodes that have led nowhere. Says whether it did.
    pub fn review_choice(&mut self, kernel: &mut Kernel, level: Level, operator: Value) -> bool {
        if !self.learns_from_episodes(kernel) || kernel.rules().with_origins.is_empty() {
            return false;
        }
        let doubts = self.silence.note_choice(kernel, level, operator);
        for &(id, doubt) in &doubts {
            self.silence.barred.insert(digest_of(&kernel.rules()[id].source, kernel));
            let rule = kernel.rules()[id].rule.name.to_string();
            kernel.emit(level, |_| EventKind::GivenUp { rule, reason: doubt.to_string() });
            kernel.remove_rule(id);
            self.retired.push(id);
        }
        !doubts.is_empty()
    }

    pub fn note_outside_change(&mut self) {
        self.silence.note_outside_change();
    }

    /// Stores the last decision as an episode, and retires the rules that it contradicts.
    pub fn store_outcome(
        &mut self,
        kernel: &mut Kernel,
        level: Level,
        operator: ObjectId,
        outcome: f64,
        note: Option<String>,
    ) {
        let (memory, name) = (kernel.memory(), kernel.episodic().fresh_name());
        let (facts, operator) = (memory.world(Moment::Checkpoint), memory.scene_of(operator, Moment::Checkpoint));
        let episode = Arc::new(Episode { name, facts, operator, outcome, note: note.map(Into::into) });
        kernel.store_episode(Arc::clone(&episode));
        if outcome != 0.0 {
            self.silence.end();
        }
        kernel.emit(level, |_| EventKind::EpisodeStored { episode: episode.name.to_string(), outcome });
        if !self.learns_from_episodes(kernel) {
            return;
        }
        let (book, episodes) = (kernel.rules(), kernel.episodic());
        let is_wrong = |&id: &RuleId| {
            is_contradicted(&book[id].source, &episode, episodes, &kernel.settings().learning)
                && is_from_episodes(id, kernel)
        };
        let mut contradicted: Vec<_> = book.with_origins.iter().copied().filter(is_wrong).collect();
        contradicted.sort_unstable();
        for id in contradicted {
            let rule = kernel.rules()[id].rule.name.to_string();
            kernel.emit(level, |_| EventKind::Retired { rule, episode: episode.name.to_string() });
            kernel.remove_rule(id);
            self.retired.push(id);
        }
    }
}

fn digest_of(rule: &Rule, kernel: &Kernel) -> u64 {
    fingerprint(&rule.without_own_weight(), &kernel.environment().vocabulary, kernel.symbols()).digest
}

/// A name that is taken gets part of the rule's digest, which does not depend on what was learned before it.
fn free_name(kernel: &Kernel, rule: &Rule, digest: u64, provenance: Provenance) -> Arc<str> {
    let (stem, digits) = (&rule.name, format!("{digest:016x}"));
    let plain = (provenance != Provenance::Subgoal).then(|| Arc::clone(stem));
    let suffixed = (4..=digits.len()).map(|length| format!("{stem}-{}", &digits[..length]).into());
    let numbered = (2..).map(|number| format!("{stem}-{digits}-{number}").into());
    let mut names = plain.into_iter().chain(suffixed).chain(numbered);
    names.find(|name| kernel.rules().named(name).is_none()).unwrap_or_default()
}

/// Tells how a lesson came about.
fn tell(kernel: &mut Kernel, lesson: &Lesson, level: Level) {
    let &Lesson { supporting, contrary, outdated, .. } = lesson;
    for &(time, likeness) in &lesson.recalled {
        kernel.emit(level, |kernel| {
            let Episode { name, outcome, note, .. } = kernel.episodic().episode(time);
            let (operator, note) = (lesson.operator.clone(), note.as_deref().map(str::to_owned));
            EventKind::Recalled { episode: name.to_string(), likeness, operator, outcome: *outcome, note }
        });
    }
    if contrary + outdated > 0 {
        kernel.emit(level, |_| EventKind::Weighed { supporting, contrary, outdated });
    }
    kernel.emit(level, |_| EventKind::Generalised { kept: lesson.kept.clone(), dropped: lesson.dropped.clone() });
}
