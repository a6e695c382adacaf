//! Ruminate is a production-rule system that learns from its impasses.

mod agent;
mod arena;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod data;
mod decide;
mod engine;
mod explain;
mod learn;
mod matcher;
mod memory;
mod program;
mod soar;
mod support;
mod syntax;
mod text;
mod value;

pub use agent::{Agent, FactId, LearnedRule, LoadError, Operator, Preference, Program, ProgramBuilder};
pub use data::{Data, DataFile, DecimalMark};
pub use engine::{Counts, Event, EventKind, Impasse, Stop};
pub use program::{Diagnostic, Limits, Severity};
pub use value::{Datum, Fact};
