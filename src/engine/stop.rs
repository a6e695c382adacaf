//! Why a run ends, and the messages that say so.

use std::fmt;

use super::Engine;
use super::event::list;
use crate::matcher::RuleId;
use crate::program::{Diagnostic, Span};

/// Why an agent stopped. It can be run again, for instance after facts have been added or a limit raised.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Stop {
    /// A rule said `halt`.
    Halted,
    /// There is nothing left to do.
    Quiet,
    /// A rule said `fail`.
    Failed(Diagnostic),
    /// A condition or a firing went wrong. The firing had no effect.
    Error(Diagnostic),
    /// An impasse could not be resolved.
    Impasse(Diagnostic),
    /// One of the [`Limits`](crate::Limits) was reached.
    Limit(Diagnostic),
    /// The host asked it to stop.
    Interrupted,
}

impl Stop {
    /// `halted`, `quiet`, `failed`, `error`, `impasse`, `limit` or `interrupted`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Halted => "halted",
            Self::Quiet => "quiet",
            Self::Failed(_) => "failed",
            Self::Error(_) => "error",
            Self::Impasse(_) => "impasse",
            Self::Limit(_) => "limit",
            Self::Interrupted => "interrupted",
        }
    }

    /// Whether the run came to a normal end.
    pub fn is_success(&self) -> bool {
        matches!(self, Self::Halted | Self::Quiet)
    }

    /// The stop as an error if something went wrong, for use with `?`.
    ///
    /// # Errors
    /// Its [`Stop::diagnostic`], if it has one.
    pub fn into_result(self) -> Result<Self, Diagnostic> {
        self.diagnostic().cloned().map_or(Ok(self), Err)
    }

    /// What went wrong, if anything did.
    pub fn diagnostic(&self) -> Option<&Diagnostic> {
        match self {
            Self::Failed(cause) | Self::Error(cause) | Self::Impasse(cause) | Self::Limit(cause) => Some(cause),
            Self::Halted | Self::Quiet | Self::Interrupted => None,
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.diagnostic() {
            Some(cause) => cause.fmt(out),
            None => out.write_str(self.name()),
        }
    }
}

impl Engine {
    #[cold]
    pub(super) fn error_in(&self, rule: RuleId, span: Span, cause: &str, is_limit: bool) -> Stop {
        let rule = &self.rules[rule].source;
        let mut error = Diagnostic::error(format!("in rule `{}`: {cause}", rule.name)).at(
            &self.environment.vocabulary.sources,
            span,
            "",
        );
        if span == Span::NOWHERE {
            error = error.help(format!("the rule was learned in this run:\n{}", self.source_text(rule)));
        }
        if is_limit { Stop::Limit(error) } else { Stop::Error(error) }
    }

    /// The rules' names in backquotes, and a diagnostic that points at the first few.
    pub(super) fn about_rules(&self, rules: &[RuleId], message: impl FnOnce(String) -> String) -> Diagnostic {
        let names: Vec<_> = rules.iter().map(|&rule| format!("`{}`", self.rules[rule].source.name)).collect();
        let point = |error: Diagnostic, &rule: &RuleId| {
            error.at(&self.environment.vocabulary.sources, self.rules[rule].source.name_span, "")
        };
        rules.iter().take(4).fold(Diagnostic::error(message(list(&names))), point)
    }

    #[cold]
    pub(super) fn limit_reached(&self, name: &str, limit: impl fmt::Display) -> Stop {
        let mut busiest: Vec<_> = self
            .rules
            .ids()
            .map(|rule| (self.firings_by_rule.get(rule), rule))
            .filter(|&(firings, _)| firings > 0)
            .collect();
        busiest.sort_by_key(|&(firings, _)| std::cmp::Reverse(firings));
        busiest.truncate(3);
        let mut error = Diagnostic::error(format!("the run reached the {name} limit of {limit}"));
        let mut counts = Vec::new();
        for (firings, rule) in busiest {
            let rule = &self.rules[rule].source;
            counts.push(format!("`{}` ({firings} firing{})", rule.name, if firings == 1 { "" } else { "s" }));
            if counts.len() == 1 {
                error = error.at(&self.environment.vocabulary.sources, rule.name_span, "the busiest rule");
            }
        }
        Stop::Limit(if counts.is_empty() {
            error
        } else {
            error.help(format!("the busiest rules were {}", list(&counts)))
        })
    }

    #[inline]
    pub(super) fn begin_cycle(&mut self) -> Result<(), Stop> {
        if self.counts.cycles >= self.environment.limits.cycles {
            return Err(self.limit_reached("cycles", self.environment.limits.cycles));
        }
        self.counts.cycles += 1;
        self.learning.begin_cycle();
        Ok(())
    }

    pub(super) fn check_decisions(&self) -> Result<(), Stop> {
        let limit = self.environment.limits.decisions;
        if self.counts.decisions >= limit { Err(self.limit_reached("decisions", limit)) } else { Ok(()) }
    }

    pub(super) fn check_goal_depth(&self) -> Result<(), Stop> {
        let limit =
            self.environment.limits.goal_depth.min(self.environment.settings().goal_depth.unwrap_or(usize::MAX));
        if self.goals.len() > limit { Err(self.limit_reached("goal-depth", limit)) } else { Ok(()) }
    }

    #[inline]
    pub(super) fn check_conditions(&mut self) -> Result<(), Stop> {
        let mut context = self.environment.context(&self.memory);
        let Some(fault) = self.matcher.fault(&self.memory, &mut context) else { return Ok(()) };
        let is_limit = context.over_limit;
        Err(self.error_in(fault.rule, fault.span, &fault.cause, is_limit))
    }
}
