//! Collecting the errors and warnings of a load.

use crate::program::{Advice, Diagnostic, Severity, Sources, Span};

/// After this many, more errors would only bury the first.
const MOST_SHOWN: usize = 30;

/// A [`Diagnostic`] that does not yet know its files.
#[derive(Debug)]
pub(super) struct Problem {
    severity: Severity,
    message: String,
    labels: Vec<(Span, String)>,
    advice: Vec<Advice>,
}

impl Problem {
    pub fn error(message: impl Into<String>, span: Span, label: impl Into<String>) -> Self {
        let labels = vec![(span, label.into())];
        Self { severity: Severity::Error, message: message.into(), labels, advice: Vec::new() }
    }

    pub fn warning(message: impl Into<String>, span: Span, label: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message, span, label) }
    }

    pub fn also(mut self, span: Span, label: impl Into<String>) -> Self {
        self.labels.push((span, label.into()));
        self
    }

    pub fn help(mut self, advice: impl Into<Advice>) -> Self {
        self.advice.push(advice.into());
        self
    }

    pub fn maybe_help(mut self, advice: Option<impl Into<Advice>>) -> Self {
        self.advice.extend(advice.map(Into::into));
        self
    }

    pub fn in_rule(mut self, name: &str) -> Self {
        self.message = format!("in rule `{name}`: {}", self.message);
        self
    }

    fn into_diagnostic(self, sources: &Sources) -> Diagnostic {
        let start = if self.severity == Severity::Error { Diagnostic::error } else { Diagnostic::warning };
        let placed =
            self.labels.into_iter().fold(start(self.message), |so_far, (span, text)| so_far.at(sources, span, text));
        self.advice.into_iter().fold(placed, Diagnostic::advise)
    }
}

#[derive(Debug, Default)]
pub(super) struct Report {
    errors: Vec<Problem>,
    warnings: Vec<Problem>,
    /// The rule being read, which every problem then names.
    pub rule: Option<String>,
}

impl Report {
    pub fn add(&mut self, problem: Problem) {
        let list = if problem.severity == Severity::Error { &mut self.errors } else { &mut self.warnings };
        if list.len() <= MOST_SHOWN {
            list.push(match &self.rule {
                Some(name) => problem.in_rule(name),
                None => problem,
            });
        }
    }

    pub fn error_count(&self) -> usize {
        self.errors.len()
    }

    /// Takes back all but the first `count` errors, and gives the message of the first of those.
    pub fn withdraw_errors(&mut self, count: usize) -> String {
        self.errors.drain(count..).next().map(|problem| problem.message).unwrap_or_default()
    }

    /// Whether further errors would not be shown.
    pub fn is_full(&self) -> bool {
        self.errors.len() > MOST_SHOWN
    }

    /// The warnings, or else the errors, in the order of the source.
    pub fn finish(self, sources: &Sources) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
        let is_full = self.is_full();
        let in_order = |mut problems: Vec<Problem>| {
            problems.sort_by_key(|problem| problem.labels[0].0);
            problems.into_iter().take(MOST_SHOWN).map(|problem| problem.into_diagnostic(sources)).collect::<Vec<_>>()
        };
        if self.errors.is_empty() {
            return Ok(in_order(self.warnings));
        }
        let mut errors = in_order(self.errors);
        if is_full {
            errors.push(Diagnostic::error(format!("stopped after {MOST_SHOWN} errors")));
        }
        Err(errors)
    }
}
