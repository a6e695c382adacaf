//! Actions. Whether one holds or lasts is its rule's [`Persistence`](super::Persistence).
//!
//! | Source | Actions |
//! |---|---|
//! | `add at { town: a }`, `derive at { … }` | `Create`, mounted at `(TOP, at)`; `g` for `local`, `p` for `outer` |
//! | `club: { city: Phoenix }` | a `Create` with no mount, before the action that uses its variable |
//! | `suggest go { to: ?y }` | `Create`, mounted at `(g, SUGGESTED)`, whose first slot is `(NAME, go)` |
//! | `add ?b { hobby: go }`, `derive ?b { … }` | an `Add` for each value |
//! | `remove ?b { hobby: go }`, `remove ?b` | a `Remove` for each value; `Discard` |
//! | Soar's unbound `<o>` | a `Create` with no mount and no slots |
//! | Soar's `+` and `-`, for `^operator` too | `Add` and `Remove` |

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Condition, Expr, Request, Rule, Span, Term, Variable};
use crate::value::Symbol;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Action {
    pub kind: ActionKind,
    pub span: Span,
}

/// Attribute and value. An attribute with several values appears once for each.
pub(crate) type Slots = Vec<(Expr, Expr)>;

/// A new kind goes last, since the places of these count in the names of learned rules.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ActionKind {
    Let(Variable, Expr),
    /// Makes an object and binds the variable to it. A mount hangs it from a state, by a kind.
    Create {
        variable: Variable,
        mount: Option<(Term, Symbol)>,
        slots: Slots,
    },
    Add {
        object: Term,
        attribute: Expr,
        value: Expr,
    },
    Remove {
        object: Term,
        attribute: Expr,
        value: Expr,
    },
    Set {
        object: Term,
        attribute: Expr,
        values: Vec<Expr>,
    },
    Discard(Term),
    /// `suggest ?o`: suggests at `goal` an operator like this one, or the one that this symbol names.
    SuggestLike {
        goal: Term,
        operator: Expr,
    },
    /// `goal` is the rule's own state; an operator of a state above it takes the preference there.
    /// Only binary kinds have a `referent`. A score's is its term, as a [`Target::Value`].
    Prefer {
        goal: Term,
        #[serde(rename = "stance")]
        kind: PreferenceKind,
        operator: Target,
        referent: Option<Target>,
    },
    Remember {
        frame: Expr,
        #[serde(skip_serializing_if = "Option::is_none")]
        parent: Option<Expr>,
        slots: Slots,
    },
    Outcome {
        value: Expr,
        note: Option<Expr>,
    },
    /// A line of output.
    Print(Expr),
    /// Output that ends no line.
    Write(Vec<Expr>),
    Report(Slots),
    Halt,
    Fail(Expr),
    /// `learn rule`. Each capture is a variable of the template, and the variable of this rule that fills it in.
    Learn {
        name: Expr,
        template: Arc<Rule>,
        captures: Vec<(Variable, Variable)>,
    },
    /// Stops the run at the end of this phase; it can go on.
    Interrupt,
    /// Soar's `force-learn` and `dont-learn`.
    AllowLearning {
        goal: Term,
        allowed: bool,
    },
    /// A `recall` has an answer: the state and the kind of the fact that it leaves.
    Request {
        request: Box<Request<Expr>>,
        answer: Option<(Term, Symbol)>,
    },
    Reward(Expr),
    /// What follows `takes` in the rule's heading. It is the first action, and is evaluated before those of its wave.
    Takes(Expr),
    /// Binds the fewest decisions, from this operator on and at most so many, after which the conditions hold.
    Imagine {
        result: Variable,
        operator: Expr,
        most: Expr,
        until: Vec<Condition>,
    },
    /// This and the rest mark [blocks](super::blocks).
    If(Expr),
    ElseIf(Expr),
    Else,
    ForItems {
        item: Variable,
        place: Variable,
        list: Expr,
    },
    ForMatches(Vec<Condition>),
    End,
}

/// The operators that a preference is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Target {
    Value(Expr),
    /// Every operator of this name that has these values, whenever it is suggested.
    Described {
        name: Symbol,
        slots: Slots,
    },
}

/// What a preference says. The rule language's words are first, and Soar's signs second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PreferenceKind {
    /// `dismiss`, `-`
    Dismiss,
    /// `prefer`, `>`
    Best,
    /// `avoid`, `<`
    Worst,
    /// `prefer … over`, binary `>`
    Better,
    /// binary `<`
    Worse,
    /// `either`, `=`
    Indifferent,
    /// binary `=`; with a number it is Soar's numeric preference
    IndifferentTo,
    /// `score … by`
    Score,
    /// `!`
    Require,
    /// `~`
    Prohibit,
}

/// Lists an action's terms and expressions, in the order in which they are evaluated. Those of conditions are left out.
macro_rules! action_parts {
    ($name:ident, $operands:ident, $($mutable:tt)?) => {
        pub fn $name(&$($mutable)? self) -> (Vec<&$($mutable)? Term>, Vec<&$($mutable)? Expr>) {
            fn of_slots(slots: &$($mutable)? Slots) -> Vec<&$($mutable)? Expr> {
                slots.into_iter().flat_map(|(attribute, value)| [attribute, value]).collect()
            }
            fn of_target(target: &$($mutable)? Target) -> Vec<&$($mutable)? Expr> {
                match target {
                    Target::Value(value) => vec![value],
                    Target::Described { slots, .. } => of_slots(slots),
                }
            }
            use std::iter::once;
            match &$($mutable)? self.kind {
                ActionKind::Let(_, expr) | ActionKind::Print(expr) | ActionKind::Fail(expr) => (vec![], vec![expr]),
                ActionKind::Takes(seconds) => (vec![], vec![seconds]),
                ActionKind::Learn { name, .. } => (vec![], vec![name]),
                ActionKind::Reward(amount) => (vec![], vec![amount]),
                ActionKind::Create { mount, slots, .. } => (mount.into_iter().map(|(goal, _)| goal).collect(), of_slots(slots)),
                ActionKind::Add { object, attribute, value } | ActionKind::Remove { object, attribute, value } => {
                    (vec![object], vec![attribute, value])
                }
                ActionKind::Set { object, attribute, values } => (vec![object], once(attribute).chain(values).collect()),
                ActionKind::Discard(term) | ActionKind::AllowLearning { goal: term, .. } => (vec![term], vec![]),
                ActionKind::SuggestLike { goal, operator } => (vec![goal], vec![operator]),
                ActionKind::Prefer { goal, operator, referent, .. } => {
                    (vec![goal], once(operator).chain(referent).flat_map(of_target).collect())
                }
                ActionKind::Remember { frame, parent, slots } => (vec![], once(frame).chain(parent).chain(of_slots(slots)).collect()),
                ActionKind::Request { request, answer } => (answer.into_iter().map(|(goal, _)| goal).collect(), request.$operands()),
                ActionKind::Outcome { value, note } => (vec![], once(value).chain(note).collect()),
                ActionKind::Write(parts) => (vec![], parts.into_iter().collect()),
                ActionKind::Report(slots) => (vec![], of_slots(slots)),
                ActionKind::If(expr) | ActionKind::ElseIf(expr) | ActionKind::ForItems { list: expr, .. } => {
                    (vec![], vec![expr])
                }
                ActionKind::Imagine { operator, most, .. } => (vec![], vec![operator, most]),
                ActionKind::Halt | ActionKind::Interrupt => (vec![], vec![]),
                ActionKind::Else | ActionKind::ForMatches(_) | ActionKind::End => (vec![], vec![]),
            }
        }
    };
}

impl ActionKind {
    /// The values in `score … by expected(…)`.
    pub fn weight(&self) -> Option<&[Expr]> {
        if let Self::Prefer { referent: Some(Target::Value(term)), .. } = self { term.as_weight() } else { None }
    }

    pub fn is_about_reward(&self) -> bool {
        matches!(self, Self::Reward(_)) || self.weight().is_some()
    }

    /// The operators that a preference is about.
    pub fn operators(&self) -> impl Iterator<Item = &Target> {
        let targets = match self {
            Self::Prefer { kind: PreferenceKind::Score, operator, .. } => [Some(operator), None],
            Self::Prefer { operator, referent, .. } => [Some(operator), referent.as_ref()],
            _ => [None, None],
        };
        targets.into_iter().flatten()
    }
}

impl Action {
    pub fn new(kind: ActionKind, span: Span) -> Self {
        Self { kind, span }
    }

    action_parts!(parts, operands,);
    action_parts!(parts_mut, operands_mut, mut);

    /// The variable that this action binds for those after it.
    pub fn binds(&self) -> Option<Variable> {
        match self.kind {
            ActionKind::Let(variable, _) | ActionKind::Create { variable, .. } => Some(variable),
            ActionKind::Imagine { result, .. } => Some(result),
            _ => None,
        }
    }

    /// Visits every variable that this action reads, or binds for its block.
    pub fn each_variable(&self, visit: &mut dyn FnMut(Variable)) {
        let (terms, expressions) = self.parts();
        terms.into_iter().filter_map(|term| term.variable()).for_each(&mut *visit);
        expressions.into_iter().for_each(|expr| expr.each_variable(visit));
        self.item_and_place().for_each(&mut *visit);
        self.conditions().iter().for_each(|condition| condition.each_variable(visit));
        if let ActionKind::Learn { captures, .. } = &self.kind {
            captures.iter().for_each(|&(_, outer)| visit(outer));
        }
    }

    /// Replaces every mention of a variable. One that the action binds must be replaced by a variable.
    pub fn substitute(&mut self, replace: &mut dyn FnMut(Variable) -> Term) {
        let (terms, expressions) = self.parts_mut();
        terms.into_iter().for_each(|term| term.substitute(replace));
        expressions.into_iter().for_each(|expr| expr.substitute(replace));
        match &mut self.kind {
            ActionKind::Let(variable, _) | ActionKind::Create { variable, .. } => {
                *variable = replace(*variable).variable().unwrap_or(*variable);
            }
            ActionKind::ForItems { item, place, .. } => {
                for variable in [item, place] {
                    *variable = replace(*variable).variable().unwrap_or(*variable);
                }
            }
            ActionKind::Imagine { result, until, .. } => {
                until.iter_mut().for_each(|it| it.substitute(replace));
                *result = replace(*result).variable().unwrap_or(*result);
            }
            ActionKind::ForMatches(conditions) => conditions.iter_mut().for_each(|it| it.substitute(replace)),
            ActionKind::Learn { template, captures, .. } => captures.retain_mut(|(inner, outer)| {
                let term = replace(*outer);
                match term {
                    Term::Variable(variable) => *outer = variable,
                    constant => Arc::make_mut(template)
                        .substitute(&mut |other| if other == *inner { constant } else { other.into() }),
                }
                term.variable().is_some()
            }),
            _ => {}
        }
    }
}
