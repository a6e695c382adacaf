//! Writing new rules at impasses.

pub(crate) mod episodes;
