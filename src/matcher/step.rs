//! What a node does. Steps name no variables, only places in a token, so equal steps can be shared between rules.

use std::sync::Arc;

use super::network::NodeId;
use crate::memory::working::Attribute;
use crate::program::{Aggregation, Expr, Relation, Variable};
use crate::value::{Symbol, Value};

/// A value in one token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Position {
    /// Of the element that the token follows.
    Attribute,
    Value,
    Computed,
    /// A column of the token's own item.
    AlphaItem(u16),
    /// A column of the item that the token joins.
    Joined(u16),
    /// Of the token's counter: a value of its key, its result, and a number that no other counter has.
    Key(u16),
    Result,
    Counter,
    /// The result of the report that the token joins.
    Reported,
}

impl Position {
    /// Where a joined item or report has the value that the joining token reads here.
    pub fn in_item(self) -> Self {
        match self {
            Self::Joined(column) => Self::AlphaItem(column),
            Self::Reported => Self::Result,
            own => own,
        }
    }
}

/// The columns of an item are its state, its object, and then the values of its attributes.
pub(super) const OWNER_COLUMN: u16 = 0;
pub(super) const OBJECT_COLUMN: u16 = 1;
pub(super) const LAST_COLUMN: u16 = KIND_COLUMN - 1;
/// The attribute that the object hangs by, for an alpha memory of [`ANY_KIND`].
pub(super) const KIND_COLUMN: u16 = u16::MAX;

/// In place of an alpha memory's kind: every attribute that is not hidden. Nothing hangs by this one.
pub(super) const ANY_KIND: Symbol = Symbol::IS;

/// A value in a token, or in its ancestor `up` parents away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Location {
    pub up: u16,
    pub field: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operand {
    Constant(Value),
    At(Location),
}

/// An expression whose variables are places in `inputs`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Formula {
    pub expr: Expr,
    pub inputs: Vec<Location>,
}

impl Formula {
    pub fn input(&self, variable: Variable) -> Location {
        self.inputs[variable.index()]
    }
}

/// A value by which a token is filed or looked up.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    At(Location),
    Computed(Box<Formula>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Check {
    /// With `strict`, values that cannot be compared are an error.
    Compare {
        left: Operand,
        relation: Relation,
        right: Operand,
        strict: bool,
    },
    /// Holds if the relation holds for any of the options.
    AnyOption {
        left: Operand,
        relation: Relation,
        options: Vec<Formula>,
    },
    Test(Formula),
    /// Holds unless the inner check is plainly false.
    Lenient(Box<Check>),
    /// Holds only if the inner check is an error.
    Fails(Box<Check>),
}

/// What the objects of an alpha memory may hang from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Owners {
    Top,
    States,
    /// For one of an attribute's many objects, and for a Soar condition whose object nothing binds.
    Anything,
}

/// The objects that fit a pattern.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct AlphaMemory {
    pub kind: Symbol,
    pub owners: Owners,
    /// Those with a constant come first.
    pub columns: Arc<[AlphaColumn]>,
}

/// One attribute of a pattern.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct AlphaColumn {
    pub attribute: Attribute,
    pub constant: Option<Value>,
    pub comparisons: Vec<(Relation, Value)>,
}

/// Pairs a token with those of another node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Join {
    /// The alpha memory on its right. After a [`Operation::Demand`] there is none, and the reports stand there.
    pub alpha: Option<Step>,
    /// The values that must be equal, on the left and on the right.
    pub keys: [Vec<Source>; 2],
    /// Orderings that the step's checks imply. There are at most two.
    pub bounds: Vec<Bound>,
    pub pairing: Pairing,
}

/// `sides[RIGHT] relation sides[LEFT]`, each read from a token of that input.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Bound {
    pub sides: [Source; 2],
    pub relation: Relation,
    /// Whether values that cannot be compared are an error, and whether huge ones may be.
    pub strict: bool,
    pub may_overflow: bool,
    /// Whether the check behind it may also pass objects, or values of different types, of which it then says nothing.
    pub is_open: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Pairing {
    All,
    /// A left token keeps one partner, which is all that `not` needs to know.
    One,
    /// It takes partners until one is of lasting facts, on which a holding rule's `exists` can safely rest.
    UntilLasting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum GroupKind {
    Negative,
    Exists,
    Accumulate(Aggregation),
    /// Always passes, and reports a doubt whenever its witnesses change.
    Monitor,
}

/// A group's conditions, as a function of the values that they take from outside: its *key*.
/// The checks of its step test its result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Subquery {
    pub kind: GroupKind,
    pub witnesses: Witnesses,
    /// Whether it is asked through [`Operation::Demand`].
    pub reports: bool,
}

/// How a subquery finds its witnesses. For an aggregate, the last step computes the operand.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Witnesses {
    /// Each key has a token, from which these are matched.
    Branches(Vec<Vec<Step>>),
    /// One pattern, which is matched by itself.
    Pattern(Pattern),
}

/// Each match counts for the key that it spells. With `bounds`, it counts for every key that starts so and whose further
/// values it is in those relations to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Pattern {
    pub steps: Vec<Step>,
    pub key: Vec<Source>,
    /// Their left sides are the last values of the key.
    pub bounds: Vec<Bound>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Group {
    pub subquery: Step,
    pub key: Vec<Source>,
}

/// Operands, sources and formulas read the parent token.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    /// Passes on the tokens that pass the checks.
    #[default]
    Filter,
    Alpha(AlphaMemory),
    /// `None` binds.
    Follow {
        object: Operand,
        attribute: Option<Operand>,
        value: Option<Operand>,
    },
    Join(Box<Join>),
    /// Pairs a token with each token of another factor.
    Cross(NodeId),
    Compute(Formula),
    /// Makes a token for each integer from 0 up to, but without, the formula's value.
    Spread(Formula),
    /// Passes a token on while the subquery has a result for its key.
    Group(Box<Group>),
    /// Passes a token on at once, and has the subquery report on its key. A join with the reports comes next.
    Demand(Box<Group>),
    /// It hangs from the root, and belongs to no rule's chain.
    Subquery(Box<Subquery>),
    /// Has a token for each key of its parent that is in demand and has a result.
    Reports,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Step {
    pub operation: Operation,
    /// They read the token that the step would make.
    pub checks: Vec<Check>,
}

impl From<Operation> for Step {
    fn from(operation: Operation) -> Self {
        Self { operation, checks: Vec::new() }
    }
}

impl Subquery {
    pub fn as_pattern(&self) -> Option<&Pattern> {
        if let Witnesses::Pattern(pattern) = &self.witnesses { Some(pattern) } else { None }
    }

    /// Whether it is a pattern with bounds.
    pub fn is_window(&self) -> bool {
        self.as_pattern().is_some_and(|pattern| !pattern.bounds.is_empty())
    }
}
