//! Interned text.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Symbol(u32);

/// The architecture's own attributes. No text interns to one, and no variable attribute matches one.
const HIDDEN: [&str; 12] = [
    "goal",
    "parent",
    "within",
    "stuck",
    "suggested",
    "dismissed",
    "candidate",
    "doing",
    "name",
    "score",
    "frame",
    "is",
];
const COMMON: [&str; 6] = ["true", "false", "tie", "conflict", "stuck", "operator"];

impl Symbol {
    /// From [`ObjectId::GOALS`](super::ObjectId::GOALS) to each state.
    pub const GOAL: Self = Self(0);
    /// From a subgoal to the state above it.
    pub const PARENT: Self = Self(1);
    /// From a subgoal to its impasse: [`Self::TIE`], [`Self::CONFLICT`], [`Self::STUCK`] or [`Self::OPERATOR`].
    pub const WITHIN: Self = Self(2);
    /// `true` on a state where no operator was left.
    pub const IS_STUCK: Self = Self(3);
    /// From a state to each operator suggested there. It is also Soar's `^operator <o> +`.
    pub const SUGGESTED: Self = Self(4);
    /// From a state to each operator that is suggested and dismissed.
    pub const DISMISSED: Self = Self(5);
    /// From a state to each operator that ties or conflicts.
    pub const CANDIDATE: Self = Self(6);
    /// From a state to its selected operator.
    pub const DOING: Self = Self(7);
    /// The name of an operator or a frame.
    pub const NAME: Self = Self(8);
    /// An operator's total score.
    pub const SCORE: Self = Self(9);
    /// From [`ObjectId::FRAMES`](super::ObjectId::FRAMES) to each frame.
    pub const FRAME: Self = Self(10);
    /// From a frame to the name of each of its ancestors.
    pub const IS: Self = Self(11);

    pub const TRUE: Self = Self(12);
    pub const FALSE: Self = Self(13);
    pub const TIE: Self = Self(14);
    pub const CONFLICT: Self = Self(15);
    pub const STUCK: Self = Self(16);
    pub const OPERATOR: Self = Self(17);

    pub const fn index(self) -> u32 {
        self.0
    }

    pub const fn from_index(index: u32) -> Self {
        Self(index)
    }

    pub const fn is_hidden(self) -> bool {
        (self.0 as usize) < HIDDEN.len()
    }

    /// Whether this links a state to an operator.
    pub const fn is_operator_role(self) -> bool {
        Self::SUGGESTED.0 <= self.0 && self.0 <= Self::DOING.0
    }
}

type Table = IndexSet<Box<str>, FxBuildHasher>;

/// A program's symbols are shared by all its agents; each agent keeps only those that it makes.
#[derive(Clone, Debug)]
pub(crate) struct Symbols {
    shared: Arc<Table>,
    own: Table,
    own_bytes: usize,
}

impl Default for Symbols {
    fn default() -> Self {
        Self { shared: Arc::new(COMMON.into_iter().map(Box::from).collect()), own: Table::default(), own_bytes: 0 }
    }
}

impl Symbols {
    pub fn intern(&mut self, text: &str) -> Symbol {
        self.find(text).unwrap_or_else(|| {
            self.own_bytes += text.len();
            let place = self.shared.len() + self.own.insert_full(text.into()).0;
            Symbol((HIDDEN.len() + place) as u32)
        })
    }

    pub fn find(&self, text: &str) -> Option<Symbol> {
        let place =
            self.shared.get_index_of(text).or_else(|| Some(self.shared.len() + self.own.get_index_of(text)?))?;
        Some(Symbol((HIDDEN.len() + place) as u32))
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        let Some(place) = (symbol.0 as usize).checked_sub(HIDDEN.len()) else { return HIDDEN[symbol.0 as usize] };
        match place.checked_sub(self.shared.len()) {
            None => &self.shared[place],
            Some(place) => &self.own[place],
        }
    }

    /// The shared symbols and the agent's own, each in the order of interning.
    pub fn texts(&self) -> [impl Iterator<Item = &str>; 2] {
        [&*self.shared, &self.own].map(|table| table.iter().map(|text| &**text))
    }

    /// How much text has been interned since [`Self::share`].
    pub fn own_bytes(&self) -> usize {
        self.own_bytes
    }

    /// About how much memory those symbols take.
    pub fn bytes(&self) -> usize {
        self.own_bytes + 100 * self.own.len()
    }

    /// Makes clones cheap, by sharing every symbol so far.
    pub fn share(&mut self) {
        Arc::make_mut(&mut self.shared).extend(std::mem::take(&mut self.own));
        self.own_bytes = 0;
    }
}
