//! From rows to estimates and fitted curves.

mod fit;
pub(super) mod key;
mod moments;
mod query;
mod ratio;
mod summary;
pub(super) mod table;

pub use fit::{Curve, Fit};
pub use query::Query;
pub use ratio::Ratio;
pub use summary::{Estimate, Series, Summary};
