//! Saying what an agent did, and why.

mod snapshot;
mod words;

pub(crate) use words::counted;
