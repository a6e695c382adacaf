//! The `shortlist` facts, by which rules say which moves they want to see.

use std::cmp::Reverse;

use ruminate::Fact;

use crate::search::shortlist::Criteria;

const ATTRIBUTES: [&str; 4] = ["size", "margin", "leave-weight", "bag-at-most"];
/// For rules that do not say, and for an attribute that is left out.
const USUAL: Criteria = Criteria { size: 100, margin: f32::INFINITY, leave_weight: 1.0 };

/// Each with the fullest bag that it is for. The first that fits applies.
pub struct Shortlists(Vec<(usize, Criteria)>);

impl Shortlists {
    pub fn read(facts: &[Fact]) -> Result<Self, String> {
        let read = |fact| read_one(fact).map_err(|cause| format!("in {fact}, {cause}"));
        let mut all = facts.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        all.sort_by_key(|&(bag, criteria)| (bag, Reverse(criteria.size)));
        Ok(Self(all))
    }

    pub fn criteria(&self, bag: usize) -> Criteria {
        self.0.iter().find(|&&(fullest, _)| bag <= fullest).map_or(USUAL, |&(_, criteria)| criteria)
    }
}

fn read_one(fact: &Fact) -> Result<(usize, Criteria), String> {
    let (mut bag, mut criteria) = (usize::MAX, USUAL);
    for (name, value) in fact.attributes() {
        let number = |least: f64| {
            let number = value.as_f64().filter(|number| (least..=1e6).contains(number));
            number.ok_or_else(|| format!("{name} must be a number from {least} to a million"))
        };
        match name {
            "size" => criteria.size = number(1.0)? as usize,
            "margin" => criteria.margin = number(0.0)? as f32,
            "leave-weight" => criteria.leave_weight = number(0.0)? as f32,
            "bag-at-most" => bag = number(0.0)? as usize,
            _ => return Err(format!("{name} is not one of {}", ATTRIBUTES.join(", "))),
        }
    }
    Ok((bag, criteria))
}
