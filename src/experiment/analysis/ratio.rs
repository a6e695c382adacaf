//! A ratio of two columns' totals.

use std::str::FromStr;

use crate::experiment::Error;

/// The total of one column over the total of another, written `[NAME=][FACTOR*]TOP/BOTTOM`.
///
/// `rate=60*depth/seconds` is plies a minute over all rows together, which differs from the mean of each row's rate.
#[derive(Clone, Debug)]
pub struct Ratio {
    pub(super) name: String,
    pub(super) factor: f64,
    pub(super) top: String,
    pub(super) bottom: String,
}

impl FromStr for Ratio {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let wrong = || Error::invalid("a ratio is written like `errors/trials` or `rate=60*words/seconds`");
        let (name, formula) = text.split_once('=').unwrap_or((text, text));
        let (factor, columns) = formula.split_once('*').unwrap_or(("1", formula));
        let factor = factor.trim().parse().ok().filter(|factor: &f64| factor.is_finite()).ok_or_else(wrong)?;
        let (top, bottom) = columns.split_once('/').ok_or_else(wrong)?;
        let [name, top, bottom] = [name, top, bottom].map(|part| part.trim().to_owned());
        if name.is_empty() || top.is_empty() || bottom.is_empty() {
            return Err(wrong());
        }
        Ok(Self { name, factor, top, bottom })
    }
}
