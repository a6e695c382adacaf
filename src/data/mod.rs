//! Facts from outside the rule language: tables, JSON, and a host's serde types.

mod convert;
mod file;
mod json;
mod load;
mod names;
mod number;
mod reader;
mod table;
mod wanted;

#[cfg(feature = "experiment")]
pub(crate) use file::read_rows;
pub use file::{Data, DataFile};
pub(crate) use load::load;
pub use number::DecimalMark;
