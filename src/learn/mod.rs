//! Writing new rules at impasses.

pub(crate) mod episodes;
pub(crate) mod fingerprint;
pub(crate) mod operands;
pub(crate) mod subgoal;
