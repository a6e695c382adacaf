//! The functions of the rule language.

use super::Native;

pub(crate) static BUILTINS: &[Native] = &[];
