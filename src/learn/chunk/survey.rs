//! An index of a program's rules: which can act in which subgoal, and which read and derive what.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::footprint::{Link, all_writes, parent_of, reads};
use super::scope::Home;
use crate::kernel::{KnownRule, RuleBook};
use crate::matcher::RuleId;
use crate::program::{ActionKind, Persistence, PreferenceKind, Rule, Term, Vocabulary};
use crate::value::Symbol;

/// What a subgoal must be, or have, before a rule can match in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Need {
    Nothing,
    Within(Home),
    WithinAnyOperator,
    /// An operator of its own, with this name if there is one.
    Operator(Option<Symbol>),
    Stuck,
}

impl Need {
    /// `None` for a rule of the top level.
    pub fn of(rule: &Rule) -> Option<Self> {
        let (level, parent) = (rule.level.filter(|&level| level != Term::TOP)?, parent_of(rule));
        let value = |object: Term, link: Symbol| {
            rule.elements().find(|terms| terms[..2] == [object, link.into()]).map(|[.., value]| value)
        };
        let name = |operator: Term| value(operator, Symbol::NAME).and_then(Term::symbol);
        let roles = [Symbol::DOING, Symbol::CANDIDATE, Symbol::SUGGESTED, Symbol::DISMISSED];
        Some(match value(level, Symbol::WITHIN).and_then(Term::symbol) {
            Some(Symbol::TIE) => Self::Within(Home::Tie),
            Some(Symbol::CONFLICT) => Self::Within(Home::Conflict),
            Some(Symbol::STUCK) => Self::Within(Home::Stuck),
            _ if let Some(above) = parent.and_then(|parent| value(parent, Symbol::DOING)) => {
                name(above).map_or(Self::WithinAnyOperator, |name| Self::Within(Home::Operator(name)))
            }
            _ if let Some(own) = roles.into_iter().find_map(|role| value(level, role)) => Self::Operator(name(own)),
            _ if value(level, Symbol::IS_STUCK).is_some() => Self::Stuck,
            _ => Self::Nothing,
        })
    }

    pub fn is_within(self) -> bool {
        matches!(self, Self::Within(_) | Self::WithinAnyOperator)
    }
}

/// Something that one rule anywhere in the program can do, and that limits what a chunk may skip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Habit {
    StoresOutcomes,
    HoldsDraws,
    /// Such a dismissal counts only while other operators are left, so a subgoal's dismissals matter after the choice.
    DismissesInFirstTurn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Key {
    Reads(Link),
    Derives(Link),
    Has(Habit),
}

/// Its lists may name rules that have since been removed.
#[derive(Clone, Debug, Default)]
pub(super) struct Survey {
    by_need: IndexMap<Need, Vec<RuleId>, FxBuildHasher>,
    lists: FxHashMap<Key, Vec<RuleId>>,
}

impl Survey {
    pub fn add(&mut self, id: RuleId, known: &KnownRule, vocabulary: &Vocabulary) {
        let rule = &*known.source;
        if let Some(need) = Need::of(rule) {
            self.by_need.entry(need).or_default().push(id);
        }
        let mut keys: Vec<_> = reads(rule).into_iter().map(|read| Key::Reads(read.link)).collect();
        let holds = rule.persistence == Persistence::Holding;
        if holds {
            keys.extend(all_writes(rule).map(|write| Key::Derives(write.link)));
        }
        // What it finds may hang on what an open subgoal holds, as much as on a draw.
        if known.tests.imagines {
            keys.push(Key::Has(Habit::HoldsDraws));
        }
        for action in &rule.actions {
            match action.kind {
                ActionKind::Outcome { .. } => keys.push(Key::Has(Habit::StoresOutcomes)),
                ActionKind::Prefer { kind: PreferenceKind::Dismiss, .. }
                    if known.tests.candidate && !known.tests.within =>
                {
                    keys.push(Key::Has(Habit::DismissesInFirstTurn));
                }
                _ => {}
            }
            if holds && action.parts().1.into_iter().any(|expr| vocabulary.draws(expr)) {
                keys.push(Key::Has(Habit::HoldsDraws));
            }
        }
        for key in keys {
            let list = self.lists.entry(key).or_default();
            if list.last() != Some(&id) {
                list.push(id);
            }
        }
    }

    pub fn needs(&self) -> impl Iterator<Item = Need> {
        self.by_need.keys().copied()
    }

    pub fn with_need(&self, need: Need, book: &RuleBook) -> impl Iterator<Item = RuleId> {
        self.by_need.get(&need).into_iter().flatten().copied().filter(|&id| book.contains(id))
    }

    pub fn has(&self, habit: Habit, book: &RuleBook) -> bool {
        self.listed(vec![Key::Has(habit)], book).next().is_some()
    }

    pub fn readers(&self, link: Link, book: &RuleBook) -> impl Iterator<Item = RuleId> {
        self.listed(self.meeting(link, Key::Reads), book)
    }

    pub fn derivers(&self, link: Link, book: &RuleBook) -> impl Iterator<Item = RuleId> {
        self.listed(self.meeting(link, Key::Derives), book)
    }

    fn meeting(&self, link: Link, key: fn(Link) -> Key) -> Vec<Key> {
        match link {
            Link::Kind(_) => vec![key(link)],
            Link::Attribute(_) => vec![key(link), key(Link::AnyAttribute)],
            Link::AnyAttribute => {
                let meets = |listed: &Key| matches!(*listed, Key::Reads(other) | Key::Derives(other) if other.meets(link) && key(other) == *listed);
                self.lists.keys().copied().filter(meets).collect()
            }
        }
    }

    fn listed(&self, keys: Vec<Key>, book: &RuleBook) -> impl Iterator<Item = RuleId> {
        keys.into_iter().filter_map(|key| self.lists.get(&key)).flatten().copied().filter(|&id| book.contains(id))
    }
}
