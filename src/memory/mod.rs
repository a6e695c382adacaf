//! The three memories: working, semantic and episodic.

pub(crate) mod episodic;
