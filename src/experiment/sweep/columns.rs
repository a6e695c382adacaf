//! The names of a sweep's columns.

use std::borrow::Cow;

use super::Sweep;
use super::model::Reports;

const REPORT_PREFIX: &str = "report.";

pub(super) struct Columns {
    /// The sweep's own: the parameters, then `learning`, `run`, `trial`, `seed`, `ended` and the counts.
    pub own: Vec<String>,
    pub reports: Reports,
}

impl Columns {
    pub fn new(sweep: &Sweep, reports: Reports) -> Self {
        let groups: [(bool, &[&str]); 5] = [
            (!sweep.learning.is_empty(), &["learning"]),
            (true, &["run"]),
            (sweep.trials.is_some(), &["trial"]),
            (true, &["seed", "ended"]),
            (sweep.counts, &["decisions", "impasses", "firings", "learned"]),
        ];
        let fixed: Vec<&str> =
            groups.iter().filter(|(present, _)| *present).flat_map(|(_, names)| *names).copied().collect();
        let parameter = |name: &str| if fixed.contains(&name) { format!("param.{name}") } else { name.to_owned() };
        let parameters = sweep.axes.iter().map(|axis| parameter(&axis.name));
        Self { own: parameters.chain(fixed.iter().map(|&name| name.to_owned())).collect(), reports }
    }

    /// The column of a reported attribute. No two attributes get the same one, and none gets one of the sweep's own.
    pub fn of_attribute<'a>(&self, attribute: &'a str) -> Cow<'a, str> {
        if attribute.is_empty() || attribute.starts_with(REPORT_PREFIX) || self.own.iter().any(|name| name == attribute)
        {
            format!("{REPORT_PREFIX}{attribute}").into()
        } else {
            attribute.into()
        }
    }

    /// Those that are known before any run.
    pub fn known(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let reported = self.reports.attributes.iter().map(|attribute| self.of_attribute(attribute));
        self.own.iter().map(Cow::from).chain(reported)
    }
}
