//! Ruminate is a production-rule system that learns from its impasses.

mod data;
mod learn;
mod memory;
mod program;
mod soar;
mod syntax;
mod text;
mod value;

pub use data::{Data, DataFile, DecimalMark};
pub use program::{Diagnostic, Limits, Severity};
pub use value::{Datum, Fact};
