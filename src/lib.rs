//! Ruminate is a production-rule system that learns from its impasses.

mod learn;
mod memory;
mod program;
mod soar;
mod syntax;
mod text;
mod value;

pub use program::{Diagnostic, Limits, Severity};
pub use value::{Datum, Fact};
